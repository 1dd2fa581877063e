"""`extend` and `excuse`: what staff grant one student, for an assignment or for the whole term."""

from datetime import UTC, datetime, timedelta

from autograder.course.deadlines import on_clock
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.book import writing
from autograder.gradebook.facts import Excusal, Extension
from autograder.intake.identities import find_or_expect, find_student
from autograder.records import Record


class Effect(Record, frozen=True):
    """What an extension did on one assignment."""

    assignment: str
    team: tuple[str, ...]  # everyone who shares the deadline
    due: datetime | None
    slip_days: int
    penalty_before: float
    penalty: float
    needs_grading: bool  # another attempt counts now


class Extended(Record, frozen=True):
    student: str
    assignment: str | None  # None: the whole term
    to: datetime | timedelta | None
    is_expected: bool  # nobody of that id is known yet
    effects: tuple[Effect, ...]


class Excused(Record, frozen=True):
    student: str
    assignment: str | None
    excused: bool
    still_excused: tuple[str, ...]  # where another excusal holds after this one is removed


def extend(
    course: Course, assignment: str | None, student: str, to: str | timedelta | None, why: str = ""
) -> Extended:
    """`to` is a time, or a span after the class's deadline. None takes the extension away."""
    names = [assignment] if assignment else course.assignments()
    with writing(course, *names) as book:
        holder = book.ledger(assignment) if assignment else book.students
        until: datetime | timedelta | None = None if isinstance(to, str) else to
        if assignment:
            due = book.ledger(assignment).due
            if due is None:
                where = "`assignments` in course_config.py" if course.native else "formgrader"
                raise UserError(f"{assignment} has no due date to extend. Set one in {where}.")
            until = _moment(course, to, due) if isinstance(to, str) else to
        elif isinstance(to, str):
            raise UserError(
                "--until is for one assignment. For all of them, use --days or --hours."
            )
        found = find_or_expect(book.students, student)
        before = {name: book.scorer(name).of(found) for name in names}
        terms = (
            until if isinstance(until, datetime) else None,
            until.total_seconds() if isinstance(until, timedelta) else None,
        )
        old = holder.allowances.extensions.get(found.key, Extension(found.key))
        if (old.until, old.seconds) != terms or (until and why not in ("", old.why)):
            holder.add(Extension(found.key, *terms, why=why))
        effects = []
        for name in names:
            was, now = before[name], book.scorer(name).of(found)
            team, differs = book.students.labels(now.timing.team), was.status != now.status
            due, days = now.timing.due, now.timing.slip_days
            effects.append(Effect(name, team, due, days, was.penalty, now.penalty, differs))
        return Extended(found.label, assignment, until, found.origin == "expected", (*effects,))


def _moment(course: Course, text: str, due: datetime) -> datetime:
    try:
        time = course.settings.moment(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f"--until: cannot read {text!r}. Write it like '2027-03-05 17:00'."
        ) from None
    if time < due:
        zone = course.settings.zone
        raise UserError(
            f"--until: {on_clock(time, zone)} is before the class's deadline, "
            f"{on_clock(due, zone)}. Give a later time."
        )
    return time


def excuse(
    course: Course, assignment: str | None, student: str, why: str, excused: bool = True
) -> Excused:
    """An excused student keeps their work and marks, but has no score."""
    names = [assignment] if assignment else course.assignments()
    with writing(course, *names) as book:
        holder = book.ledger(assignment) if assignment else book.students
        found = find_student(book.students, student)
        old = holder.allowances.excusals.get(found.key)
        if (old is not None) != excused or (old and old.why != why):
            holder.add(Excusal(found.key, excused, why=why))
        others = [name for name in names if book.timetable(name).of(found.key).excusal]
        return Excused(found.label, assignment, excused, () if excused else tuple(others))
