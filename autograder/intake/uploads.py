"""Files that are uploaded to the course's site become an attempt."""

import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.attempts import SITE
from autograder.gradebook.facts import Attempt
from autograder.gradebook.live import SharedBook
from autograder.gradebook.standings import Standing
from autograder.gradebook.visibility import hold_for
from autograder.intake.arrivals import released_names
from autograder.lms.archive import LITTER_REASON, Reader
from autograder.lms.uploads import Upload, read_upload

# For one student, or one group, on one assignment.
MOST_IN_A_WHILE, WHILE = 20, timedelta(minutes=10)
MOST_ATTEMPTS = 200
MOST_FULL_SIZE = 10  # times `limits.submission_mb`, for all attempts together
Sent = Sequence[tuple[str, bytes]]  # each file's name and content
# Identical files go into one folder, so they take turns. A large upload holds up few others.
_keeping = [threading.Lock() for _ in range(256)]


class Refused(UserError):
    """Nothing was kept. The message is for the student."""


class TooMany(Refused):
    pass


def hand_in(shared: SharedBook, name: str, student: int, sent: Sent, time: datetime) -> Attempt:
    """The attempt and its files are on the disk when this returns."""
    attempt, files = _unpack(shared.course, name, sent)
    with shared.reading() as book:
        one = book.standing(name, student)
        if again := _sent_twice(
            one, attempt, hold_for(book.ledger(name), one, attempt.files, time)
        ):
            return again
        _refuse_excess(shared.course, one, attempt, time)
    _keep(shared.course, name, attempt, files)
    with shared.writing(one.label) as book:
        ledger, one = book.ledger(name), book.standing(name, student)
        held = hold_for(ledger, one, attempt.files, time)
        attempt = replace(attempt, student=student, time=time, held=held)
        return _sent_twice(one, attempt, held) or ledger.add(attempt)


def mend(shared: SharedBook, name: str, original: Attempt, sent: Sent, by: str) -> Attempt:
    """Add staff's repair of an attempt, which has its time. Files that are not sent stay."""
    attempt, files = _unpack(shared.course, name, sent)
    kept = attempts.files_of(shared.course, name, original)
    notebooks = [path for path in kept if ".ipynb" in path.lower()]
    if attempt.has_notebook and len(notebooks) == 1:  # a browser may have renamed the copy
        del kept[notebooks[0]]
    files = kept | files
    attempt = replace(attempts.describe(SITE, files), mends=original.original)
    if attempt.files == original.files:
        raise Refused("These are the files that the student handed in. Upload your mended copy.")
    _keep(shared.course, name, attempt, files)
    with shared.writing(by) as book:
        return book.ledger(name).add(attempt)


def _keep(course: Course, name: str, attempt: Attempt, files: dict[str, bytes]) -> None:
    with _keeping[hash(attempt.files) % len(_keeping)]:
        attempts.keep(course, name, attempt, files)


def _unpack(course: Course, name: str, sent: Sent) -> tuple[Attempt, dict[str, bytes]]:
    reader = Reader(Path("The upload"))
    entries = [entry for path, content in sent for entry in reader.given(path, content)]
    upload = Upload(SITE, (), entries=entries)
    files = read_upload(reader, upload, released_names(course, name), course.limits)
    left_out = [
        f"{path[:200]} was left out: {reason}."
        for path, reason in reader.left_out
        if reason != LITTER_REASON
    ]
    if not any(files.values()):
        problem = "The file is empty. Save it, and choose it again." if files else "Choose a file."
        raise Refused(" ".join(left_out[:5]) or problem)
    size = sum(map(len, files.values()))
    return replace(attempts.describe(SITE, files), size=size, left_out=(*left_out[:20],)), files


def _sent_twice(one: Standing, new: Attempt, held: str) -> Attempt | None:
    """Return the latest attempt if the new one would add nothing, as after a double click."""
    work = one.timing.work
    if work is None or (work.attempts[-1].files, work.attempts[-1].system) != (new.files, SITE):
        return None
    return work.attempts[-1] if held or work.attempt.files == new.files else None


def _refuse_excess(course: Course, one: Standing, new: Attempt, time: datetime) -> None:
    own = [it for it in one.timing.work.attempts if it.system == SITE] if one.timing.work else []
    if sum(it.at > time - WHILE for it in own) >= MOST_IN_A_WHILE:
        raise TooMany(f"You may hand in {MOST_IN_A_WHILE} times in ten minutes. Wait a little.")
    room = MOST_FULL_SIZE * course.limits.submission_mb
    if len(own) >= MOST_ATTEMPTS or sum(it.size for it in (*own, new)) > room * 2**20:
        raise TooMany(
            f"One assignment keeps {MOST_ATTEMPTS} attempts of yours, and {room} MB. "
            "Send this one to the course's staff."
        )
