"""Takes in what staff or nbgrader's tools put into `submitted/`.

Only content that a folder has never held counts as new. So a stale copy, left by a crash or put
back from a backup, cannot become the newest attempt.
"""

import logging
import os
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.course.files import read_note, read_submission, walk
from autograder.course.folder import Course
from autograder.gradebook import attempts
from autograder.gradebook.database import Copy
from autograder.gradebook.facts import Attempt, Student, TimeGiven
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.students import Students
from autograder.lms.times import read_timestamp_text
from autograder.records import SECRET, TIMESTAMP, Submission, digest

log = logging.getLogger(__name__)


def take_in(ledger: Ledger, students: Students) -> None:
    course, rules = ledger.course, reading_rules(ledger.course)
    changed = {}
    for label in course.submitters(ledger.name):
        stats = folder_stats(course.path("submitted", ledger.name, label)) + rules
        if label not in ledger.copies or ledger.copies[label].stats != stats:
            changed[label] = stats
    held = ledger.attempts_by_student() if changed else {}
    for label, stats in changed.items():
        student = students.called(label)
        own = held.get(student.key, []) if student else []
        _take_in_folder(ledger, students, label, own, stats)


def folder_stats(folder: Path) -> str:
    """Return a digest that changes whenever a file in the folder does, without reading any."""
    listing = []
    try:
        for name, entry in walk(folder, ()):
            info = entry.stat(follow_symlinks=False)
            listing.append((os.fsencode(name), (info.st_size, info.st_mtime_ns, info.st_ctime_ns)))
    except OSError:  # `read_submission` reports it
        listing = []
    return digest(listing)[:16]


def reading_rules(course: Course) -> str:
    """Return a digest of the settings that decide which of a folder's files are read."""
    return digest(course.ignored, course.limits.files, course.limits.submission_mb)[:8]


def _take_in_folder(
    ledger: Ledger, students: Students, label: str, own: list[Attempt], stats: str
) -> None:
    course, copy = ledger.course, ledger.copies.get(label, Copy())
    folder = course.path("submitted", ledger.name, label)
    found, time = read_submission(course, folder), _read_time(course, folder)
    secret = "" if folder.is_symlink() else read_note(folder / SECRET)
    earlier = [ledger.all_attempts.get(number) for number, _ in reversed(copy.held)]
    known = [one for one in (*earlier, *own) if one]
    if known and not found.files and not found.notes:  # as good as deleted, so it is written again
        return ledger.update_copy(label, attempt=0, stats=stats)
    is_handed_in_again = secret not in ("", copy.secret, *(one.address for one in known))
    attempt = None if is_handed_in_again else _same_as(ledger, found, known, copy.attempt)

    if attempt is None:
        attempt = replace(attempts.describe(attempts.BY_HAND, found.files), notes=found.notes)
        before = ledger.all_attempts.get(copy.attempt)
        if before in own and before and time == copy.time and not is_handed_in_again:
            attempt = replace(attempt, mends=before.original)
        else:
            student = _student(students, label)
            attempt = replace(attempt, student=student.key, time=time, address=secret)
        _keep(ledger, attempt, found)
        attempt = ledger.add(attempt)
    else:
        if attempt.files == digest(found.files):  # `attempts/` may not have been restored
            _keep(ledger, attempt, found)
        if attempt in own:
            _take_in_time(ledger, label, attempt, own, time)
        if copy.attempt not in (0, attempt.id) and attempt in earlier:
            log.warning(
                f"{folder} holds an earlier attempt again. That does not make it count: "
                f"see `autograder history {ledger.name} {label}`, and use `prefer`."
            )
    note_held(ledger, label, attempt.id, time, secret, stats)


def note_held(
    ledger: Ledger, label: str, attempt: int, time: datetime | None, secret: str, stats: str
) -> None:
    held = tuple(dict.fromkeys((*ledger.copies.get(label, Copy()).held, (attempt, time))))
    ledger.update_copy(label, attempt=attempt, time=time, secret=secret, stats=stats, held=held)


def _same_as(ledger: Ledger, found: Submission, known: list[Attempt], last: int) -> Attempt | None:
    """Return the known attempt that the folder holds, and if several fit, the one it had `last`."""
    files = digest(found.files)
    known = sorted(known, key=lambda one: one.id != last)
    for attempt in known:
        if (attempt.files, attempt.notes) == (files, found.notes):
            return attempt
    # The limits or `ignore` may leave out some of the files that were collected.
    for attempt in known:
        kept = attempts.kept_in(ledger.course, ledger.name, attempt.files)
        if not attempt.notes and kept.is_dir() and read_submission(ledger.course, kept) == found:
            return attempt
    return None


def _take_in_time(
    ledger: Ledger, label: str, attempt: Attempt, own: list[Attempt], time: datetime | None
) -> None:
    timed, copy = (
        attempts.timed_by(ledger, attempts.in_order(own), attempt),
        ledger.copies.get(label, Copy()),
    )
    if time is None or time == attempts.time_of(ledger, timed):
        return
    if (attempt.id, time) not in copy.held:
        ledger.add(TimeGiven(timed.id, time, why=f"{TIMESTAMP} was edited"))
    elif attempt.id == copy.attempt and time != copy.time:
        log.warning(
            f"{label}'s {TIMESTAMP} has a time that it had before, so it may be a stale copy, and "
            f"is not used. To set that time: autograder collect {ledger.name} --times FILE"
        )


def _student(students: Students, label: str) -> Student:
    student = students.called(label) or students.create(label, origin="folder")
    if student.same_as:
        return students[students.current([student.key])[0]]
    origin = "folder" if student.origin == "expected" else student.origin
    return students.update(student, origin=origin, retired=False)


def _keep(ledger: Ledger, attempt: Attempt, found: Submission) -> None:
    if not ledger.db.read_only:
        attempts.keep(ledger.course, ledger.name, attempt, found.files)


def _read_time(course: Course, folder: Path) -> datetime | None:
    text = "" if folder.is_symlink() else read_note(folder / TIMESTAMP).strip()
    if not text:
        return None
    try:
        return read_timestamp_text(text, course.settings.zone, course.exchange_zone)
    except ValueError as error:  # it must not stop the rest of the class
        log.warning(f"{folder / TIMESTAMP}: {error}.")
        return None
