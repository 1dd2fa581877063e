"""Tells a student when a test failed because their answer's cell had stopped short."""

import dataclasses

from msgspec.structs import replace

from autograder.judge.execution.running import Run
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.records import AutoMark


def with_first_cause(mark: AutoMark, position: int, rebuilt: Rebuilt, shown: Run) -> AutoMark:
    """If an error kept an answer from being defined, name that error, not what followed from it."""
    exercise = rebuilt.notebook.exercise(mark.grade_id)
    above = [(rebuilt.cells[n], it) for n, it in sorted(shown.reports.items()) if n < position]
    if not above or any(outcome.passed for outcome in mark.outcomes):
        return mark
    undefined = [name for name in exercise.names if name in above[-1][1].undefined]
    in_file = any(it.file for it in rebuilt.notebook.cells if it.grade_id in exercise.answers)
    errors = [
        report
        for placed, report in above
        if report.error and report.error != "NotImplementedError"
        if (placed.origin and placed.origin.grade_id in exercise.answers)
        or (in_file and report.line)
    ]
    if not undefined or not errors:
        return mark
    error = errors[0]
    cause = f"{error.error}: {error.message[:200]}".rstrip(": .")
    text = f"Your answer stopped with an error before `{undefined[0]}` was defined. {cause}."
    outcomes = tuple(
        dataclasses.replace(it, hint=text, reason=text, error="", line=error.line[:200])
        for it in mark.outcomes
    )
    return replace(mark, outcomes=outcomes, mistake="", hint="", behaviour="")
