"""The release, or the feedback, out to students through nbgrader's exchange."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.exchange import TERMS, Terms, exchange_folder
from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import reading
from autograder.gradebook.lateness import StillOpen, still_open
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import AWAITING, CHANGED, UNGRADED, Standing
from autograder.gradebook.versions import source_changed
from autograder.grading.feedback import write_feedback
from autograder.records import Record

NOT_GRADED = b"<!doctype html><title>Feedback</title><p>This notebook is not one that is graded."
Ticket = tuple[str, tuple[str, ...]]


class Published(Record, frozen=True):
    assignment: str
    due: datetime | None
    exchange: Path
    is_stale: bool  # the source is newer than the release
    is_again: bool


class FeedbackPublished(Record, frozen=True):
    assignment: str
    students: int
    held_back: dict[str, list[str]]  # students by status
    unaddressed: tuple[str, ...]  # no notebook came from them through the exchange
    awaiting: tuple[str, ...]


class TooEarly(UserError):
    """A deadline is still open."""

    def __init__(self, waiting: StillOpen) -> None:
        super().__init__(
            "Feedback could help whoever is still working. Wait, or publish it anyway with --now."
        )
        self.waiting = waiting


def publish(course: Course, assignment: str) -> Published:
    from autograder.course.nbgrader.exchange import run

    folder, release = exchange_folder(course), course.path("release", assignment)
    if not any(release.glob("*.ipynb")):
        raise UserError(f"{release} has no notebook. Run `autograder release {assignment}` first.")
    again = (folder / "outbound" / assignment).is_dir()
    root = str(folder.parent)
    run(course.config, "ReleaseAssignment", course.id, assignment, root=root, force=True)
    with reading(course, details=False) as book:
        names = [name for name in book.assignments if (folder / "outbound" / name).is_dir()]
        dates = {name: due for name in names if (due := book.ledger(name).due)}
        stale = source_changed(book.ledger(assignment))
    late = course.settings.late
    if course.prefers_on_time:  # nbgrader's own setting may say so
        late = replace(late, counts="latest on time")
    terms = Terms(course.settings.timezone, dates, late)
    _share(course, folder / TERMS, msgspec.json.encode(terms))
    return Published(assignment, dates.get(assignment), folder.parent, stale, again)


def publish_feedback(course: Course, assignment: str, now: bool) -> FeedbackPublished:
    folder = exchange_folder(course)
    if not folder.is_dir():
        raise UserError(
            f"Nothing was handed out through {folder}. For an LMS, use "
            f"`autograder feedback {assignment} --zip FILE`."
        )
    with reading(course, details=False) as book:
        waiting = still_open(course, book.ledger(assignment).due, book.standings(assignment))
    if waiting and not now:
        raise TooEarly(waiting)
    written = write_feedback(course, assignment)
    shelf = folder / "feedback"
    if not shelf.is_dir():
        shelf.mkdir()
        shelf.chmod(0o2771 if _shared(course) else 0o711)  # students can open, but not list
    count, held_back, unaddressed, awaiting = 0, defaultdict(list), [], []
    with reading(course, details=False) as book:
        ledger = book.ledger(assignment)
        for one, paths in ((it.standing, it.paths) for it in written):
            if one.status in (UNGRADED, CHANGED):
                held_back[one.status].append(one.label)
            elif tickets := _tickets(ledger, one):
                _shelve(course, shelf, sorted(paths[0].parent.glob("*.html")), tickets)
                count += 1
                if one.status == AWAITING:
                    awaiting.append(one.label)
            else:
                unaddressed.append(one.label)
    return FeedbackPublished(assignment, count, held_back, (*unaddressed,), (*awaiting,))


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
