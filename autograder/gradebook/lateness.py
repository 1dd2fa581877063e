"""Who is late, and whose lateness cannot be told."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from autograder.course.folder import Course
from autograder.course.penalties import has_penalty
from autograder.gradebook.standings import EXCUSED, Standing
from autograder.records import Record


class Lateness(Record, frozen=True):
    late: dict[str, timedelta]
    # Work that may owe a penalty, but has no time to work one out from.
    marked_late: tuple[str, ...]  # by the LMS
    untimed: tuple[str, ...]


class StillOpen(Record, frozen=True):
    """Who can still hand in without a penalty."""

    due: datetime | None  # the class's deadline, if it has not passed
    students: dict[str, datetime]  # otherwise those who have a later one, or slip days left


def lateness(course: Course, standings: Sequence[Standing]) -> Lateness:
    marked_late, untimed = [], []
    for one in standings:
        work = one.timing.work
        if work and work.time is None and one.status != EXCUSED:
            if work.late:
                marked_late.append(one.label)
            elif work.late is None and one.timing.due:
                untimed.append(one.label)
    late = {one.label: one.late for one in standings if one.late > course.settings.late.grace}
    return Lateness(late, tuple(marked_late), tuple(untimed) if has_penalty(course) else ())


def can_still_hand_in(course: Course, time: datetime | None) -> bool:
    return time is not None and time + course.settings.late.grace > datetime.now(UTC)


def still_open(
    course: Course, due: datetime | None, standings: Sequence[Standing]
) -> StillOpen | None:
    if can_still_hand_in(course, due):
        return StillOpen(due, {})
    students = {
        one.label: one.timing.last_chance
        for one in standings
        if one.timing.last_chance and one.status != EXCUSED
        if can_still_hand_in(course, one.timing.last_chance)
    }
    return StillOpen(None, students) if students else None
