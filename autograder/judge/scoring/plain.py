"""Scores for plain test cells. docs/nbgrader.md lists where they differ from nbgrader's."""

import builtins
import math
import os
from collections.abc import Callable, Container

from autograder.judge.execution.plan import PlannedCell
from autograder.judge.execution.running import Run
from autograder.judge.notebook import texts
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.scoring.broken import BrokenCheck
from autograder.outcome import Outcome
from autograder.records import AutoMark, Cell, digest


def mark_test(
    notebook: str,
    run: Run,
    step: PlannedCell,
    lines: Container[str],
    reference: Callable[[], CellReport | None],
) -> AutoMark:
    """Mark a plain test cell.

    `reference` runs the solved notebook, which only a doubtful case needs.
    """
    cell, report = step.cell.origin, run.reports.get(step.position)
    assert cell is not None
    score, hint = 0.0, ""
    if step.trouble:
        hint = f"Your code {step.trouble[0].text}."
    elif report is None:
        hint = "This test was not reached."
    elif not report.error:
        score = _score(cell, report, reference)
    if score < cell.points and not (report and report.error == "NotImplementedError"):
        solved = reference()
        if solved is None or solved.error:
            why = f"{solved.error}: {solved.message}" if solved else "it reached a limit"
            raise BrokenCheck(f"fails on the reference solution too ({why})")
    error = (
        report.error if report and isinstance(getattr(builtins, report.error, None), type) else ""
    )
    passed = score >= cell.points and not error and not hint
    outcome = Outcome(
        label=cell.grade_id,
        passed=passed,
        points=cell.points,
        hidden=reached_hidden(run, step),
        reason=f"{error}: {report.message}"[:2000].rstrip(": ") if report and error else hint,
        hint=hint,
        error=error,
        line=report.line[:200] if report and report.line in lines else "",
    )
    wrong = not passed and error != "NotImplementedError"
    behaviour = digest(score, outcome.reason, run.begun.get(step.position))[:12] if wrong else ""
    return AutoMark(notebook, cell.grade_id, score, cell.points, (outcome,), behaviour=behaviour)


def reached_hidden(run: Run, step: PlannedCell) -> bool:
    """Return whether the cell's outputs could show something of its hidden part."""
    cell, report = step.cell.origin, run.reports.get(step.position)
    if cell is None or cell.source == cell.released:
        return False
    rows = os.path.commonprefix([cell.source.split("\n"), cell.released.split("\n")])
    whole = texts.statements(cell.source) or []
    visible = os.path.commonprefix([whole, texts.statements("\n".join(rows)) or []])
    return not (report and report.error and 0 < run.begun[step.position] <= len(visible))


def _score(cell: Cell, report: CellReport, reference: Callable[[], CellReport | None]) -> float:
    """Return the score of a cell that raised nothing."""

    def solved() -> CellReport:
        return reference() or CellReport([], cut=False)

    if report.complained and not solved().complained:
        return 0
    try:
        shown = float(report.last_text or "")
    except ValueError:
        shown = math.nan
    if shown > cell.points:
        raise BrokenCheck(f"ends in {shown:g}, which is more than its {cell.points:g} points")
    if shown >= 0:
        return shown
    # nbgrader gives full marks for any other last value. Where the solution's own value shows
    # that it is meant as the verdict, we go by it.
    if report.truth is False and solved().truth:
        return 0
    number = report.number
    if number is not None and number != cell.points and solved().number == cell.points:
        return 0 if math.isnan(number) else min(max(number, 0), cell.points)
    return cell.points
