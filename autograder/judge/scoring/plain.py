"""Scores for plain test cells. docs/nbgrader.md lists where they differ from nbgrader's."""

import builtins
import math
import os
from dataclasses import replace

from autograder.judge.execution.running import Run
from autograder.judge.notebook import texts
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.reference import Solved
from autograder.outcome import Outcome
from autograder.records import AutoMark, Cell, digest


def mark_test(
    cell: Cell, position: int, shown: Run, marking: Run, lines: set[str], solved: Solved
) -> AutoMark:
    """Take the score from the marking run, and any words for the student from the shown one."""
    report, trouble = marking.reports.get(position), marking.plan.trouble_at(position)
    verdict = solved.verdict(cell)
    error = _error(report, verdict)
    score, hint = 0.0, ""
    if trouble:
        hint = f"Your code {trouble[0].text}."
    elif report is None:
        hint = "This test was not reached."
    elif not error:
        score = _score(cell, report, verdict)
    if score < cell.points and error != "NotImplementedError":
        solved.require_pass(cell)
    passed = score >= cell.points and not error and not hint
    kind = error if isinstance(getattr(builtins, error, None), type) else ""
    if report and kind and not report.line:  # none of the student's code was running
        hint, kind = f"The test stopped with {kind}.", ""
    outcome = Outcome(
        label=cell.grade_id,
        passed=passed,
        points=cell.points,
        hidden=cell.source != cell.released or (marking is not shown and not passed),
        reason=_reason(report) if report and error else hint,
        hint=hint,
        error=kind,
        line=report.line[:200] if report and error and report.line in lines else "",
    )
    if not passed and _fails_in_the_open(cell, position, shown, marking):
        seen = shown.reports[position]
        outcome = replace(outcome, hidden=False, reason=_reason(seen) if error else hint)
    wrong = not passed and error != "NotImplementedError"
    behaviour = digest(score, outcome.reason, marking.begun.get(position))[:12] if wrong else ""
    notebook = solved.notebook.name
    return AutoMark(notebook, cell.grade_id, score, cell.points, (outcome,), behaviour=behaviour)


def visible_statements(cell: Cell) -> int:
    """Return how many statements a test cell has before the first one that is not as released."""
    rows = os.path.commonprefix([cell.source.split("\n"), cell.released.split("\n")])
    whole = texts.statements(cell.source) or []
    return len(os.path.commonprefix([whole, texts.statements("\n".join(rows)) or []]))


def _fails_in_the_open(cell: Cell, position: int, shown: Run, marking: Run) -> bool:
    """Return whether the test fails just the same without its hidden part."""
    seen, report = shown.reports.get(position), marking.reports.get(position)
    if seen is None or report is None or seen.error != report.error:
        return False
    if cell.source == cell.released:
        ends = [(it.complained, it.truth, it.last_text) for it in (seen, report)]
        return ends[0] == ends[1] and shown.begun[position] == marking.begun[position]
    return bool(seen.error) and 0 < marking.begun[position] <= visible_statements(cell)


def _reason(report: CellReport) -> str:
    return f"{report.error}: {report.message}"[:2000].rstrip(": ")


def _error(report: CellReport | None, solved: CellReport) -> str:
    """An error that is shown but does not end the cell counts, unless the solution has it too."""
    if report is None or (report.swallowed and solved.swallowed and solved.error == report.error):
        return ""
    return report.error


def _score(cell: Cell, report: CellReport, solved: CellReport) -> float:
    """Return the score of a cell that raised nothing."""
    if report.complained and not solved.complained:
        return 0
    try:
        shown = float(report.last_text or "")
    except ValueError:
        shown = math.nan
    if not math.isnan(shown) and report.number is not None:
        shown = report.number  # `%precision` may have rounded the text
    if shown > cell.points:
        raise BrokenCheck(f"ends in {shown:g}, which is more than its {cell.points:g} points")
    if shown >= 0:
        return shown
    # nbgrader gives full marks for any other last value. Where the solution's own value shows
    # that it is meant as the verdict, we go by it.
    if report.truth is False and solved.truth:
        return 0
    number = report.number
    if number is not None and number != cell.points and solved.number == cell.points:
        return 0 if math.isnan(number) else min(max(number, 0), cell.points)
    return cell.points
