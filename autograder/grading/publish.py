"""The release, or the feedback, out to students: on the site, and through nbgrader's exchange."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.exchange import TERMS, Terms, exchange_folder, exchange_root
from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import reading, writing
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import AWAITING, CHANGED, UNGRADED, Standing
from autograder.gradebook.versions import source_changed
from autograder.gradebook.visibility import has_feedback
from autograder.grading.feedback import write_feedback
from autograder.grading.publications import (
    require_release,
    show_assignment,
    show_feedback,
    take_off,
)
from autograder.records import Record

NOT_GRADED = b"<!doctype html><title>Feedback</title><p>This notebook is not one that is graded."
Ticket = tuple[str, tuple[str, ...]]


class Published(Record, frozen=True):
    assignment: str
    due: datetime | None
    exchange: Path | None  # None if the course uses the site alone
    is_stale: bool  # the source is newer than the release
    is_again: bool


class FeedbackPublished(Record, frozen=True):
    assignment: str
    students: int
    held_back: dict[str, list[str]]  # students by status
    unaddressed: tuple[str, ...]  # no notebook came from them through the exchange
    awaiting: tuple[str, ...]
    waiting: tuple[str, ...]  # the site shows them theirs once their extension has ended
    through_exchange: bool


def publish(course: Course, assignment: str) -> Published:
    require_release(course, assignment)
    folder = exchange_folder(course) if _uses_exchange(course) else None
    again = bool(folder and _to_exchange(course, assignment, folder))
    with writing(course) as book:
        ledger = book.ledger(assignment)
        again |= ledger.published("assignment") is not None
        if ledger.version or not folder:  # the site cannot grade what only nbgrader has released
            show_assignment(ledger)
        exchange = folder and folder.parent
        return Published(assignment, ledger.due, exchange, source_changed(ledger), again)


def withdraw(course: Course, assignment: str, feedback: bool) -> None:
    with writing(course) as book:
        take_off(book.ledger(assignment), "feedback" if feedback else "assignment")


def _uses_exchange(course: Course) -> bool:
    """A course that has a site uses the exchange too only if it has set one up."""
    is_set = course.settings.exchange != Settings().exchange
    return not course.settings.url or is_set or (exchange_root(course) / course.id).is_dir()


def _to_exchange(course: Course, assignment: str, folder: Path) -> bool:
    """Return whether it was there already."""
    from autograder.course.nbgrader.exchange import run

    again = (folder / "outbound" / assignment).is_dir()
    root = str(folder.parent)
    run(course.config, "ReleaseAssignment", course.id, assignment, root=root, force=True)
    with reading(course, details=False) as book:
        names = [name for name in book.assignments if (folder / "outbound" / name).is_dir()]
        dates = {name: due for name in names if (due := book.ledger(name).due)}
    late = course.settings.late
    if course.prefers_on_time:  # nbgrader's own setting may say so
        late = replace(late, counts="latest on time")
    terms = Terms(course.settings.timezone, dates, late)
    _share(course, folder / TERMS, msgspec.json.encode(terms))
    return again


def publish_feedback(course: Course, assignment: str, now: bool) -> FeedbackPublished:
    with writing(course) as book:
        ledger = book.ledger(assignment)
        folder = exchange_folder(course) if _uses_exchange(course) else None
        if not ledger.published("assignment") and not (folder and folder.is_dir()):
            raise UserError(
                f"{assignment} was not handed out through the site or the exchange. For an LMS, "
                f"use `autograder feedback {assignment} --zip FILE`."
            )
        publication, standings = show_feedback(book, assignment, now), book.standings(assignment)
        on_site = {one.label for one in standings if has_feedback(ledger, one)}
        on_site = on_site if course.settings.url else set()
        waiting = book.students.labels(publication.waiting) if course.settings.url else ()
    if folder and folder.is_dir():
        return _feedback_to_exchange(course, assignment, folder, on_site, waiting)
    awaiting = tuple(one.label for one in standings if one.status == AWAITING)
    return FeedbackPublished(assignment, len(on_site), {}, (), awaiting, waiting, False)


def _feedback_to_exchange(
    course: Course, assignment: str, folder: Path, on_site: set[str], waiting: tuple[str, ...]
) -> FeedbackPublished:
    written = write_feedback(course, assignment)
    shelf = folder / "feedback"
    if not shelf.is_dir():
        shelf.mkdir()
        shelf.chmod(0o2771 if _shared(course) else 0o711)  # students can open, but not list
    served, held_back, unaddressed, awaiting = set(on_site), defaultdict(list), [], []
    with reading(course, details=False) as book:
        ledger = book.ledger(assignment)
        for one, paths in ((it.standing, it.paths) for it in written):
            if one.status in (UNGRADED, CHANGED):
                held_back[one.status].append(one.label)
            elif tickets := _tickets(ledger, one):
                _shelve(course, shelf, sorted(paths[0].parent.glob("*.html")), tickets)
                served.add(one.label)
                if one.status == AWAITING:
                    awaiting.append(one.label)
            elif one.label not in (*on_site, *waiting):
                unaddressed.append(one.label)
    return FeedbackPublished(
        assignment, len(served), held_back, (*unaddressed,), (*awaiting,), waiting, True
    )


def _tickets(ledger: Ledger, one: Standing) -> list[Ticket]:
    """Return the secret and the notebooks' names of each hand-in that the page should answer.

    Those are the student's own hand-ins of the work that counts, or else their latest one.
    """
    work, key = one.timing.work, one.student.key
    if work is None:
        return []
    own = [it for it in work.attempts if it.system in attempts.WITH_SECRET and it.address]
    own = [it for it in own if key in ledger.owners_of(it)]
    content = ledger.all_attempts[work.attempt.original].content
    tickets = []
    for attempt in [it for it in own if it.content == content] or own[-1:]:
        folder = attempts.folder_of(ledger, attempt)
        names = attempt.notebooks
        if attempt.system == attempts.BY_HAND and folder:  # `nbgrader collect` brought it
            names = tuple(notebook.stem for notebook in folder.glob("*.ipynb"))
        if names:
            tickets.append((attempt.address, names))
    return tickets


def _shelve(course: Course, shelf: Path, paths: list[Path], tickets: list[Ticket]) -> None:
    from autograder.course.nbgrader.exchange import feedback_name

    pages = {path.stem: path.read_bytes() for path in paths}
    for secret, notebooks in tickets:
        # The Assignment List offers feedback only if each notebook has some, under the name that
        # the student gave it.
        renamed = b"".join(page for name, page in pages.items() if name not in notebooks)
        for notebook in notebooks:
            page = pages.get(notebook) or renamed or NOT_GRADED
            _share(course, shelf / feedback_name(secret, notebook), page)


def _shared(course: Course) -> bool:
    return bool(course.option("CourseDirectory", "groupshared", False))


def _share(course: Course, path: Path, content: bytes) -> None:
    write_file(path, content)
    path.chmod(0o664 if _shared(course) else 0o644)
