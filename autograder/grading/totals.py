"""Each student's total for the course: a weighted mean, without their lowest assignments."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from autograder.course.settings import Settings
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Student
from autograder.gradebook.lateness import can_still_hand_in
from autograder.gradebook.standings import EXCUSED, GRADED, MISSING, Standing
from autograder.records import Record

OPEN = "open"  # nothing is handed in yet, but there is still time
FINAL, SO_FAR, WAITING = "final", "so far", "waiting"
# Gets each assignment's standings in turn, since a whole term's are too many to keep.
Observer = Callable[[str, Sequence[Standing]], None]


class Part(Record, frozen=True, gc=False):
    """One assignment in a student's total."""

    status: str
    score: float | None = None  # only a final score
    max_score: float = 0


class Total(Record, frozen=True):
    student: Student
    parts: dict[str, Part]  # by assignment
    status: str  # FINAL, SO_FAR while an assignment is open, WAITING for staff, or EXCUSED
    percent: float | None = None
    dropped: tuple[str, ...] = ()


def parts_of(book: Gradebook, name: str, standings: Sequence[Standing]) -> dict[int, Part]:
    """Return each student's part by key. Key 0 has the part of a student who is not among them."""
    course, is_due = book.course, book.ledger(name).due is not None
    most = standings[0].max_score if standings else 0
    # With no deadline, missing work counts as 0 once the assignment is being graded. Nobody is
    # missing before anything has been collected.
    has_begun = any(one.graded if not is_due else one.timing.work for one in standings)

    def missing(deadline: datetime | None) -> Part:
        is_open = not has_begun or can_still_hand_in(course, deadline)
        return Part(OPEN if is_open else MISSING, None, most)

    parts = {0: missing(book.ledger(name).due)}
    for one in standings:
        score = one.score if one.status == GRADED else None
        part = Part(one.status, score, most)
        parts[one.student.key] = missing(one.timing.last_chance) if one.status == MISSING else part
    return parts


def course_totals(book: Gradebook, observe: Observer | None = None) -> list[Total]:
    """Return every student's total, in the order of their ids."""
    book.refuse_lost_source()
    columns = {}
    students: dict[int, Student] = {}
    for name in book.assignments:
        standings = book.standings(name)
        if observe:
            observe(name, standings)
        students |= {one.student.key: one.student for one in standings}
        columns[name] = parts_of(book, name, standings)
    totals = []
    for student in sorted(students.values(), key=lambda it: it.label):
        parts = {name: column.get(student.key, column[0]) for name, column in columns.items()}
        totals.append(total_of(book.course.settings, student, parts))
    return totals


def total_of(settings: Settings, student: Student, parts: Mapping[str, Part]) -> Total:
    """Excused assignments are left out, and missing ones count as 0."""
    weights = {name: settings.of(name).weight for name in parts}
    counting = {name: it for name, it in parts.items() if weights[name] and it.status != EXCUSED}
    if not counting:
        return Total(student, dict(parts), EXCUSED)
    if any(part.status not in (GRADED, MISSING, OPEN) for part in counting.values()):
        return Total(student, dict(parts), WAITING)
    shares = {
        name: (part.score or 0) / part.max_score
        for name, part in counting.items()
        if part.status != OPEN and part.max_score
    }
    # Of two that are equally low, dropping the heavier helps more.
    lowest_first = sorted(shares, key=lambda name: (round(shares[name], 9), -weights[name]))
    dropped = lowest_first[: max(0, min(settings.drop_lowest, len(shares) - 1))]
    kept = [name for name in shares if name not in dropped]
    status = SO_FAR if any(part.status == OPEN for part in counting.values()) else FINAL
    if not kept:
        return Total(student, dict(parts), status)
    mean = sum(weights[it] * shares[it] for it in kept) / sum(weights[it] for it in kept)
    return Total(student, dict(parts), status, round(100 * mean, 6), tuple(dropped))
