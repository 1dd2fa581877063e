"""When work is due, for the class and for one student, and what lateness costs."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo

from autograder.course.folder import Course
from autograder.course.settings import LatePolicy
from autograder.gradebook.database import Database, from_stored, to_stored

DAY = timedelta(days=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)  # nbgrader stores an extension as a time after this
Penalty = Callable[[str, float, timedelta], float]  # student, a notebook's score, lateness


def due_date(course: Course, db: Database, assignment: str) -> datetime | None:
    """The class's deadline, in UTC."""
    if course.native:
        due = course.settings.due(assignment)
        return due and due.astimezone(UTC)
    row = db.execute("SELECT duedate FROM assignment WHERE name = ?", [assignment]).fetchone()
    return from_stored(row[0]) if row else None


def extended(course: Course, db: Database, assignment: str) -> dict[str, datetime]:
    """The deadline of each student who has an extension, in UTC."""
    due = due_date(course, db, assignment)
    if due is None:
        return {}
    granted_in_nbgrader = db.execute(
        """SELECT student_id, extension FROM submitted_assignment s JOIN assignment a
        ON a.id = s.assignment_id WHERE a.name = ? AND extension IS NOT NULL""",
        [assignment],
    )
    found = {who: due + ((from_stored(by) or EPOCH) - EPOCH) for who, by in granted_in_nbgrader}
    for student, until, seconds in db.execute(
        "SELECT student, until, seconds FROM autograder_extension WHERE assignment = ?",
        [assignment],
    ):
        # On the course's clock, so that two more days end at the same hour when clocks change.
        later = due.astimezone(course.settings.zone) + timedelta(seconds=seconds or 0)
        found[student] = max(due, from_stored(until) or later.astimezone(UTC))
    return found


def set_extension(
    db: Database, assignment: str, student: str, to: datetime | timedelta | None
) -> None:
    """Replace a student's extension. Call inside `change`."""
    names = [assignment, student]
    db.execute("DELETE FROM autograder_extension WHERE (assignment, student) = (?, ?)", names)
    db.execute(
        """UPDATE submitted_assignment SET extension = NULL
        WHERE assignment_id = (SELECT id FROM assignment WHERE name = ?) AND student_id = ?""",
        names,
    )
    if to is not None:
        terms = [to_stored(to), None] if isinstance(to, datetime) else [None, to.total_seconds()]
        db.execute("INSERT INTO autograder_extension VALUES (?, ?, ?, ?)", [*names, *terms])


def still_open(course: Course, db: Database, assignment: str) -> str:
    """Who can still hand in on time, as a sentence. Empty if nobody can."""
    closed = datetime.now(UTC) - timedelta(minutes=course.settings.late.grace_minutes)
    due = due_date(course, db, assignment)
    if due and due > closed:
        return f"{assignment} is due {shown(course, due)}."
    deadlines = sorted(extended(course, db, assignment).items())
    return " ".join(
        f"{student} has until {shown(course, time)}."
        for student, time in deadlines
        if time > closed
    )


def share_lost(policy: LatePolicy, late: timedelta) -> float:
    if late <= timedelta(minutes=policy.grace_minutes):
        return 0
    if policy.cutoff_days is not None and late > policy.cutoff_days * DAY:
        return 1
    return min(1, policy.per_day * math.ceil(late / DAY))


def penalty_rule(course: Course) -> Penalty | None:
    """What the course takes off for lateness. None if it takes nothing."""
    policy = course.settings.late
    if course.native:
        if not policy.per_day and policy.cutoff_days is None:
            return None
        return lambda student, score, late: score * share_lost(policy, late)
    if course.option("AssignLatePenalties", "plugin_class", None):
        from autograder.course.nbgrader.late import plugin_penalty

        return plugin_penalty(course)
    if course.option("LateSubmissionPlugin", "penalty_method", "none") == "zero":
        return lambda student, score, late: score
    return None


def shown(course: Course, time: datetime) -> str:
    """A time on the course's clock, with its zone."""
    return on_clock(time, course.settings.zone)


def on_clock(time: datetime, zone: tzinfo) -> str:
    return f"{time.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"


def duration(span: timedelta) -> str:
    """Rounded up to the minute, like `1 d 2 h 5 min`."""
    hours, minutes = divmod(math.ceil(span.total_seconds() / 60), 60)
    parts = zip((*divmod(hours, 24), minutes), ("d", "h", "min"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 min"
