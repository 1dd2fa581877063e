"""What `mark`, `adjust`, `extend` and `excuse` say."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from autograder.cli.show.words import count, listed, points, when
from autograder.course.deadlines import duration
from autograder.course.folder import Course
from autograder.gradebook.standings import GRADED
from autograder.marking.adjust import Adjusted
from autograder.marking.allowances import Excused, Extended
from autograder.marking.sheet_export import SheetWritten
from autograder.marking.sheet_import import Skipped

MOST_LINES = 20
OBSTACLES = {
    "not graded": "run `grade`, then import this sheet again.",
    "answer changed": "the answer has changed since the export.",
    "ruled": "the question was dropped, or given to everyone.",
    "removed": "the question is not in the assignment now.",
}


def sheet_written(assignment: str, path: Path, done: SheetWritten) -> Iterator[str]:
    yield f"Wrote {path}: {count(done.answers, 'answer')} in {count(done.rows, 'row')}."
    if done.ungraded:
        yield f"Left out until you run `grade`: {count(done.ungraded, 'student')}."
    yield f"Fill in the marks ({done.unmarked} to go) and any comments, save as CSV, then run:"
    yield f"  autograder mark {assignment} --import {path}"


def skipped(it: Skipped) -> str:
    problem = OBSTACLES.get(it.obstacle)
    if problem is None:
        comment = f", with the comment {it.standing.comment[:60]!r}" if it.standing.comment else ""
        stays = f"The mark of {points(it.standing.score)} by {it.by}{comment} stays."
        problem = f"it has been marked elsewhere since the export. {stays}"
    return f"{it.student}, {it.question} (line {it.line}): {problem}"


def adjusted(done: Adjusted) -> Iterator[str]:
    name = done.assignment
    if done.max_score != done.max_before:
        yield f"{name} is now out of {done.max_score:g}, and was out of {done.max_before:g}."
    for it in done.differences[:MOST_LINES]:
        status = "" if it.status == GRADED else f" ({it.status})"
        change = f"{points(it.before)} -> {points(it.after)} of {done.max_score:g}"
        yield f"{it.student}: {change}{status}"
    if done.differences[MOST_LINES:]:
        yield f"and {len(done.differences) - MOST_LINES} more."
    if not done.differences:
        yield "Nobody's score has changed."
    yield from listed(f"A mark of their own for {done.question} still holds for", done.overridden)
    if any(it.before != it.after for it in done.differences) or done.max_score != done.max_before:
        yield "If you have given out feedback or exported these marks, do so again."


def extended(course: Course, done: Extended) -> Iterator[str]:
    if done.is_expected:
        yield f"The course has no student {done.student!r} yet. This applies once work arrives."
    if done.assignment is None and isinstance(done.to, timedelta):
        yield f"{done.student} has {duration(done.to)} more on every assignment."
    elif done.assignment is None:
        yield f"{done.student} has no standing extension now."
    for it in done.effects:
        if it.due and (done.assignment or it.penalty != it.penalty_before or it.needs_grading):
            slip = f", counting {count(it.slip_days, 'slip day')} spent" if it.slip_days else ""
            team = " and ".join(it.team)
            yield f"For {team}, {it.assignment} is due {when(course, it.due)}{slip}."
        if it.needs_grading:
            yield f"Another attempt counts now. Next: autograder grade {it.assignment}"
        elif it.penalty != it.penalty_before:
            yield f"The late penalty goes from {it.penalty_before:g} to {it.penalty:g}."


def excused(done: Excused) -> Iterator[str]:
    what = done.assignment or "the whole course"
    if done.excused:
        yield f"{done.student} is excused from {what}. Their work and marks are kept."
    else:
        yield f"{done.student} has no excusal from {what} now."
    yield from listed("Another excusal still holds for", done.still_excused)
