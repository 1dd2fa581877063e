"""The files of attempts in `attempts/`, and which of a student's attempts counts."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from autograder.course.files import read_submission, walk, write_file, write_folder
from autograder.course.folder import Course
from autograder.gradebook.facts import Attempt, Fact
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Summary
from autograder.records import Record, Submission, digest

FOLDER = "attempts"
BY_HAND = "submitted/"  # the system of an attempt that was found in that folder
SITE = "site"  # and of one that was uploaded to the course's site
WITH_SECRET = ("exchange", BY_HAND)  # systems whose address is the key to feedback in the exchange
OnTime = Callable[[datetime | None, bool | None], bool]  # given the time and the LMS's verdict


class Counted(Record, frozen=True, gc=False):
    """A student's attempts at one assignment, and the one that counts."""

    attempts: tuple[Attempt, ...]  # oldest first
    attempt: Attempt
    time: datetime | None
    late: bool | None  # the LMS's verdict
    secret: str  # the exchange's key to its feedback


def count(ledger: Ledger, attempts: Sequence[Attempt], on_time: OnTime | None = None) -> Counted:
    """Choose among one student's attempts. With `on_time`, a late one counts only if all are."""
    ordered = in_order(attempts)
    chosen = _choose(ledger, ordered, on_time) if ordered[1:] else ordered[0]
    timed = timed_by(ledger, ordered, chosen)
    content = ledger.all_attempts[chosen.original].content
    from_exchange = (one for one in ordered if one.system in WITH_SECRET)
    secret = next((one.address for one in from_exchange if one.content == content), "")
    # The same files need no second result.
    same = (one for one in ordered if (one.files, one.notes) == (chosen.files, chosen.notes))
    chosen = min(same, key=lambda one: one.id not in ledger.summaries)
    return Counted(tuple(ordered), chosen, time_of(ledger, timed), timed.late, secret)


def _choose(ledger: Ledger, ordered: list[Attempt], on_time: OnTime | None) -> Attempt:
    originals = [one for one in ordered if not one.mends]
    originals = [one for one in originals if not one.lost] or originals
    originals = [one for one in originals if not is_held(ledger, one)] or originals
    # After a restore, a copy of a later attempt is first taken for a mend of the one before it.
    collected = {one.files for one in originals if one.system != BY_HAND}
    mends = [one for one in ordered if one.mends and one.files not in collected]
    preferences = [ledger.preferences[one.id] for one in ordered if one.id in ledger.preferences]
    preference = max(preferences, key=_id, default=None)
    if preference and all(one.id < preference.id for one in originals):
        chosen = ledger.all_attempts[preference.attempt]
        mends = [one for one in mends if one.id > preference.id]
    else:
        timed = {one.id: timed_by(ledger, ordered, one) for one in originals} if on_time else {}
        punctual = [
            one
            for one in originals
            if on_time and on_time(time_of(ledger, timed[one.id]), timed[one.id].late)
        ]
        chosen = (punctual or originals)[-1]
    # A mend lasts until something new is handed in, and the same work again is nothing new.
    content = ledger.all_attempts[chosen.original].content
    mends = [one for one in mends if ledger.all_attempts[one.mends].content == content]
    return max(mends, key=_id, default=chosen)


def is_held(ledger: Ledger, attempt: Attempt) -> bool:
    """Return whether the attempt cannot count until staff say so."""
    return bool(attempt.held) and attempt.id not in ledger.preferences


def in_order(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Sort by when they were handed in, where a download says so, and else by arrival.

    A mended copy follows the attempt that it mends.
    """
    if len(attempts) == 1:
        return list(attempts)
    originals: list[Attempt] = []
    for attempt in (one for one in attempts if not one.mends):
        later = (n for n, other in enumerate(originals) if _came_before(attempt, other))
        originals.insert(next(later, len(originals)), attempt)
    place = {attempt.id: n for n, attempt in enumerate(originals)}
    return sorted(attempts, key=lambda one: (place[one.original], one.id))


def _id(fact: Fact) -> int:
    return fact.id


def _came_before(one: Attempt, other: Attempt) -> bool:
    # What staff put there is meant to count, whatever its time. An upload is added as it is made.
    if one.system in (BY_HAND, SITE):
        return False
    if one.serial and other.serial:
        return one.serial < other.serial
    return one.time is not None and other.time is not None and one.time < other.time


def timed_by(ledger: Ledger, ordered: Sequence[Attempt], attempt: Attempt) -> Attempt:
    """Return the attempt whose time this one has: the first with the same work."""
    original = ledger.all_attempts[attempt.original]
    same = [one for one in ordered if one.content == original.content and not one.mends]
    if not same[1:]:
        return original
    if same[0].late is False:  # Canvas gives no time, but says that the first was not late
        return same[0]
    return next((one for one in same if time_of(ledger, one)), same[0])


def time_of(ledger: Ledger, attempt: Attempt) -> datetime | None:
    return ledger.times.get(attempt.original) or ledger.all_attempts[attempt.original].time


def describe(system: str, files: Mapping[str, bytes]) -> Attempt:
    """Return an attempt with these files, and nothing else known."""
    return Attempt(
        system,
        digest(files),
        digest(sorted(files.values())),
        has_notebook=any(".ipynb" in name.lower() for name in files),
    )


def kept_in(course: Course, assignment: str, files: str) -> Path:
    return course.root / FOLDER / assignment / files[:16]


def graded_in(course: Course, assignment: str, notebooks: str) -> Path:
    return course.root / FOLDER / assignment / "graded" / notebooks


def keep(course: Course, assignment: str, attempt: Attempt, files: Mapping[str, bytes]) -> None:
    """Keep an attempt's files. Do this before the attempt goes into the gradebook."""
    _keep(course, kept_in(course, assignment, attempt.files), files, durable=True)


def keep_graded(course: Course, assignment: str, notebooks: Mapping[str, bytes]) -> str:
    """Keep graded notebooks, given by file name, and return their digest."""
    name = digest(notebooks)[:16]
    _keep(course, graded_in(course, assignment, name), notebooks, durable=False)
    return name


def _keep(course: Course, folder: Path, files: Mapping[str, bytes], durable: bool) -> None:
    if not (ignore := course.root / FOLDER / ".gitignore").exists():
        write_file(ignore, b"*\n")
    if not folder.is_dir():
        write_folder(folder, files, durable)


def sizes_of(course: Course, assignment: str, attempt: Attempt) -> dict[str, int]:
    """Return the size of each file as it was handed in, or nothing if they were not kept."""
    folder = kept_in(course, assignment, attempt.files)
    return {name: it.stat().st_size for name, it in walk(folder, ())} if folder.is_dir() else {}


def files_of(course: Course, assignment: str, attempt: Attempt) -> dict[str, bytes]:
    folder = kept_in(course, assignment, attempt.files)
    return {name: (folder / name).read_bytes() for name in sizes_of(course, assignment, attempt)}


def folder_of(ledger: Ledger, attempt: Attempt) -> Path | None:
    """Return where an attempt's files are. A reader may have seen them only in `submitted/`."""
    course, name = ledger.course, ledger.name
    if (kept := kept_in(course, name, attempt.files)).is_dir():
        return kept
    labels = (label for label, copy in ledger.copies.items() if copy.attempt == attempt.id)
    folders = (course.path("submitted", name, label) for label in labels)
    return next((folder for folder in folders if folder.is_dir()), None)


def submission_of(ledger: Ledger, attempt: Attempt) -> Submission | None:
    """Return what a judge gets of an attempt, under the limits as they are now."""
    if (folder := folder_of(ledger, attempt)) is None:
        return None
    read = read_submission(ledger.course, folder)
    return Submission(read.files, tuple(dict.fromkeys((*attempt.notes, *read.notes))))


def keep_autograded(ledger: Ledger, label: str) -> str:
    """Keep the notebooks that an earlier grader left in `autograded/`, and return their digest."""
    if ledger.db.read_only:
        return ""
    paths = ledger.course.path("autograded", ledger.name, label).glob("*.ipynb")
    notebooks = {path.name: path.read_bytes() for path in paths if path.is_file()}
    return keep_graded(ledger.course, ledger.name, notebooks) if notebooks else ""


def graded_digest(attempt: Attempt, notebooks: str, time: datetime | None) -> str:
    """Return a digest of all that a folder in `autograded/` is made from."""
    return digest(attempt.files, notebooks, time)[:16]


def add_lost(ledger: Ledger, student: int, files: str, time: datetime | None) -> Attempt:
    """Add an attempt to hold the marks of work whose files were replaced or deleted."""
    return ledger.add(Attempt(BY_HAND, files, files, student=student, time=time, lost=True))


def result_digest(attempt: Attempt, summary: Summary) -> str:
    return digest(attempt.id, summary.notebooks, summary.doubts)[:8]
