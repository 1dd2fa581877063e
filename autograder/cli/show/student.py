"""What a student reads after `fetch`, `check` and `submit`."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from autograder.course.deadlines import duration, on_clock
from autograder.student.check import CellRun, Checked

if TYPE_CHECKING:  # it loads nbgrader, which `check` does not need
    from autograder.student.exchange import Fetched, Receipt, Remembered, Unfinished


def cell_run(run: CellRun) -> Iterator[str]:
    if run.panel:
        yield run.panel
    elif run.ending == "raised":
        message = f": {run.message}" if run.message else ""
        yield f"✗ {run.name} raised {run.error}{message}"
    elif run.ending == "waited":
        yield f"✗ {run.name}: {run.message}"
    elif run.ending == "not ready":
        yield f"✗ {run.message}"
    elif run.ending == "timed out":
        yield f"✗ {run.name} ran for over {run.seconds} s (see --timeout). The rest did not run."
    elif run.ending == "crashed":
        yield f"✗ {run.name} crashed Python. The rest did not run."
    elif run.is_check:
        yield f"✓ {run.name}"


def checked(result: Checked) -> Iterator[str]:
    if not result.ready:
        yield f"\n{result.path.name} was not checked."
        return
    others = f" Other cells that failed: {result.errors}." if result.errors else ""
    checks = result.checks - result.recorded
    recorded = f" Recorded, and judged later: {result.recorded}." if result.recorded else ""
    yield f"\n{result.path.name}: {result.passed} of {checks} checks passed.{recorded}{others}"
    yield "Only the visible tests ran. Grading adds hidden tests, and staff mark written answers."


def fetched(assignments: "Iterable[Fetched]") -> Iterator[str]:
    nothing = True
    for it in assignments:
        nothing = False
        when = f", due {on_clock(it.due, it.zone)}" if it.due else ""
        yield f"{'Fetched' if it.is_new else 'You have'} {os.path.relpath(it.folder)}{when}."
        for page in it.feedback:
            yield f"Feedback: {os.path.relpath(page)}"
    if nothing:
        yield "Nothing has been published yet."


def remembered(it: "Remembered") -> Iterator[str]:
    if it.written:
        yield f"{it.written.name} now names the exchange, so you can leave out --exchange here."
    elif it.usual != it.used:
        yield (
            f"`submit NAME` and `fetch NAME` will use {it.used} for what you fetched from it. "
            f"All else in this folder, JupyterLab's Assignment List too, still uses {it.usual}."
        )


def receipt(it: "Receipt") -> Iterator[str]:
    for notebook in it.unfinished:
        yield f"Warning: {_unfinished(notebook)}"
    if it.due and it.time > it.due:
        lateness = f"{duration(it.time - it.due)} after the deadline, {on_clock(it.due, it.zone)}"
        relief = "an extension or slip days" if it.policy.slip_days else "an extension"
        cost = f" Without {relief}, that costs {it.share_lost:.0%} of the score."
        yield f"Warning: This is {lateness}.{cost if it.share_lost else ''}"
    when = on_clock(it.time, it.zone)
    yield f"Receipt: {it.student} handed in {it.assignment} to {it.course} on {when}."
    for name, checksum in it.checksums.items():
        yield f"  {name}  sha256 {checksum}"
    yield f"A copy is in {it.copy}. You can hand in again: the {it.policy.counts} counts."


def _unfinished(notebook: "Unfinished") -> str:
    name = notebook.path.name
    if notebook.problem == "missing":
        return f"{name} is not there. If you renamed it, give it that name again."
    if notebook.problem == "unreadable":
        return f"{notebook.path} is not a notebook. Open it in Jupyter and save it."
    if notebook.problem == "unchanged":
        return f"{name} is still as it was handed out. Did you save it?"
    return f"{name} has no answer for {', '.join(notebook.blank)}. Did you save it?"
