"""Where each assignment stands, and what to do next."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.gradebook import standings as are
from autograder.gradebook.book import Gradebook, reading
from autograder.gradebook.lateness import Lateness, StillOpen, lateness, still_open
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing
from autograder.gradebook.versions import source_changed
from autograder.grading.feedback import gets_feedback, is_current
from autograder.pages.works import Works
from autograder.records import Record

NextStep = Literal[
    "release again",
    "release",
    "hand out",
    "serve",
    "collect",
    "collect a download",
    "grade",
    "mark",
    "confirm",
    "settle",
    "feedback",
    "export",
    "wait",
    "publish feedback",
]


class AssignmentStatus(Record, frozen=True):
    name: str
    due: datetime | None
    is_due_from_nbgrader: bool  # and not from `course_config.py`
    students: dict[str, list[str]]  # by status
    lateness: Lateness
    uncollected: int  # entries in the exchange
    unlisted: tuple[str, ...]  # students who are not on the roster
    unconfirmed: tuple[tuple[str, str], ...]  # student and question of each override that waits
    next_step: NextStep
    still_open: StillOpen | None


class CourseStatus(Record, frozen=True):
    assignments: tuple[AssignmentStatus, ...]
    without_source: tuple[str, ...]  # assignments that have work, but whose folder is gone


def status(course: Course, assignments: Sequence[str], section: str = "") -> CourseStatus:
    with reading(course, details=False) as book:
        found = tuple(_status(book, name, section) for name in assignments)
        return CourseStatus(found, tuple(book.without_source()))


def _status(book: Gradebook, name: str, section: str) -> AssignmentStatus:
    course, ledger = book.course, book.ledger(name)
    standings = are.in_section(book.standings(name), section)
    by_status = defaultdict(list)
    for one in standings:
        by_status[one.status].append(one.label)
    unlisted = [one.label for one in standings if one.timing.work and not one.student.is_listed]
    unconfirmed = [
        (one.label, ledger.title(it.question))
        for one in standings
        if one.status == are.AWAITING
        for it in one.scores
        if it.outdated and it.automatic is not None
    ]
    waiting = still_open(course, ledger.due, standings)
    return AssignmentStatus(
        name,
        ledger.due,
        course.native and ledger.due != course.settings.due(name),
        by_status,
        lateness(course, standings),
        _uncollected(ledger),
        tuple(unlisted) if book.students.has_roster else (),
        tuple(unconfirmed),
        _next_step(book, ledger, standings, is_open=waiting is not None),
        waiting,
    )


def _next_step(
    book: Gradebook, ledger: Ledger, standings: Sequence[Standing], is_open: bool
) -> NextStep:
    course, name = book.course, ledger.name
    published = bool(course.id) and (exchange_root(course) / course.id / "outbound" / name).is_dir()
    on_site = bool(course.settings.url and ledger.published("assignment"))
    statuses = {one.status for one in standings} - {are.MISSING, are.EXCUSED}
    if source_changed(ledger):
        return "release again"
    if not statuses:
        if not course.path("release", name).is_dir():
            return "release"
        if published or on_site:
            return "collect" if published else "serve"
        return "collect a download" if ledger.due and ledger.due < datetime.now(UTC) else "hand out"
    if statuses & {are.UNGRADED, are.CHANGED}:
        return "grade"
    if are.AWAITING in statuses:
        scores = (it for one in standings if one.status == are.AWAITING for it in one.scores)
        is_to_mark = any(it.outstanding and it.automatic is None for it in scores)
        return "mark" if is_to_mark else "confirm"
    if statuses != {are.GRADED}:
        return "settle"
    works = Works(book, name)
    shown = (one for one in standings if gets_feedback(book, one))
    if not on_site and not all(is_current(works, one) for one in shown):
        return "feedback"
    if not published and (not on_site or ledger.published("feedback")):
        return "export"
    return "wait" if is_open else "publish feedback"


def _uncollected(ledger: Ledger) -> int:
    course = ledger.course
    inbound = (exchange_root(course) / course.id / "inbound").glob("*")
    entries = {path.name for path in inbound if f"+{ledger.name}+" in path.name}
    return len(entries - {attempt.stamp for attempt in ledger.attempts})
