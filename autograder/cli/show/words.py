"""Small phrases that several commands use."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from autograder.course.deadlines import on_clock
from autograder.course.folder import Course
from autograder.gradebook.lateness import Lateness, StillOpen


def some(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def count(amount: float, noun: str) -> str:
    return f"1 {noun}" if amount == 1 else f"{amount:g} {noun}s"


def points(value: float | None) -> str:
    return "none" if value is None else f"{round(value, 3):g}"


def when(course: Course, time: datetime) -> str:
    return on_clock(time, course.settings.zone)


def listed(heading: str, names: Sequence[str], most: int = 50) -> Iterator[str]:
    """Yield one line, or none if there are no names."""
    if names:
        yield f"{heading}: {some(names, most)}."


def untimed(assignment: str, lateness: Lateness) -> Iterator[str]:
    everyone = len(lateness.marked_late)
    yield from listed("Marked LATE with no time, so not penalised", lateness.marked_late, everyone)
    yield from listed("No time of submission, so no late penalty", lateness.untimed, 10)
    if lateness.marked_late or lateness.untimed:
        yield f"  Give the times: autograder collect {assignment} --times FILE"


def still_open(course: Course, assignment: str, waiting: StillOpen) -> str:
    if waiting.due:
        return f"{assignment} is due {when(course, waiting.due)}."
    latest = sorted(waiting.students.items(), key=lambda pair: pair[1], reverse=True)
    sentences = [f"{student} has until {when(course, time)}." for student, time in latest[:3]]
    if latest[3:]:
        sentences.append(f"In all, {len(latest)} students can still hand in without a penalty.")
    return " ".join(sentences)
