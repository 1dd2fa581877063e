"""What `submitted/` holds now, without reading files that have not changed."""

import os
from datetime import datetime
from pathlib import Path

from autograder.course.files import read_submission, read_timestamp, walk
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import Database, change, from_stored, to_stored
from autograder.records import Record, digest


class HandedIn(Record, frozen=True):
    files: str  # comparable with `Stored.files`
    time: datetime | None


def handed_in(course: Course, db: Database, assignment: str) -> dict[str, HandedIn]:
    """By student. Call outside `change`."""
    rows = db.execute("SELECT * FROM autograder_seen WHERE assignment = ?", [assignment])
    seen = {row["student"]: row for row in rows}
    found, news = {}, []
    for student in course.submitters(assignment):
        folder = course.path("submitted", assignment, student)
        try:
            listing = [(os.fsencode(name), _stats(entry)) for name, entry in walk(folder, ())]
        except OSError:  # `read_submission` reports it
            listing = []
        stats, row = digest(listing), seen.get(student)
        if row and row["stats"] == stats:
            found[student] = HandedIn(row["files"], from_stored(row["time"]))
            continue
        files = digest(read_submission(course, assignment, student).files)
        found[student] = HandedIn(files, _time(folder))
        news.append([assignment, student, stats, files, to_stored(found[student].time)])
    if news:
        with change(db, ""):
            db.executemany("REPLACE INTO autograder_seen VALUES (?, ?, ?, ?, ?)", news)
    return found


def timestamp_text(time: datetime) -> bytes:
    """The content of nbgrader's `timestamp.txt`."""
    return f"{to_stored(time)} UTC".encode()


def _time(folder: Path) -> datetime | None:
    try:
        return read_timestamp(folder)
    except UserError:  # it is then listed as work with no time, and stops nobody else's export
        return None


def _stats(entry: os.DirEntry[str]) -> tuple[int, ...]:
    info = entry.stat(follow_symlinks=False)
    return info.st_size, info.st_mtime_ns, info.st_ctime_ns
