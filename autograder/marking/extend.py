"""A later deadline for one student."""

from datetime import UTC, datetime, timedelta

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import deadlines, transfer
from autograder.gradebook.database import Database, change, gradebook
from autograder.gradebook.standings import standings
from autograder.intake.identities import UnknownStudent, find_student
from autograder.lms.people import safe_id


def extend(course: Course, assignment: str, student: str, to: str | timedelta | None) -> list[str]:
    """`to` is a time, or a span after the class's deadline. None takes the extension away."""
    with gradebook(course) as db:
        due = deadlines.due_date(course, db, assignment)
        if due is None:
            where = "`assignments` in course_config.py" if course.native else "formgrader"
            raise UserError(f"{assignment} has no due date to extend. Set one in {where}.")
        student, lines = _student(course, db, student)
        until = _moment(course, to, due) if isinstance(to, str) else to
        before = {one.student: one for one in standings(course, db, assignment)}.get(student)
        with change(db, ""):
            deadlines.set_extension(db, assignment, student, until)
            deadline = deadlines.extended(course, db, assignment).get(student, due)
            text = f"due {deadlines.shown(course, deadline)}"
            transfer.log(db, assignment, student, "extension", text)
        after = {one.student: one for one in standings(course, db, assignment)}.get(student)
    lines.append(f"For {student}, {assignment} is {text}.")
    if before and after and before.penalty != after.penalty:
        lines.append(f"The late penalty goes from {before.penalty:g} to {after.penalty:g}.")
    return lines


def _student(course: Course, db: Database, text: str) -> tuple[str, list[str]]:
    """Without a roster, a student who has yet to hand in is known to nobody."""
    try:
        return find_student(course, db, text), []
    except UnknownStudent as error:
        if db.execute("SELECT 1 FROM autograder_alias").fetchone() or safe_id(text) != text:
            raise
        return text, [str(error), f"The extension applies once work arrives as {text}."]


def _moment(course: Course, text: str, due: datetime) -> datetime:
    try:
        time = course.settings.moment(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f"--until: cannot read {text!r}. Write it like '2027-03-05 17:00'."
        ) from None
    if time < due:
        raise UserError(
            f"--until: {deadlines.shown(course, time)} is before the class's deadline, "
            f"{deadlines.shown(course, due)}. Give a later time."
        )
    return time
