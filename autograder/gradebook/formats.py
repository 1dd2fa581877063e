"""Opens a gradebook of any format: none, stock nbgrader's (format 0), format 1 or the present one.

The format is SQLite's `user_version`. A reader converts an old one in memory, each time. A writer
keeps a copy of the file, and converts it for good in one transaction.
"""

import contextlib
import filecmp
import logging
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from autograder.course.files import move_aside
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import format1, triggers
from autograder.gradebook.database import FORMAT, Database
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.students import Students

log = logging.getLogger(__name__)


def create_if_missing(course: Course) -> bool:
    path = course.gradebook
    if path.exists() and path.stat().st_size:
        return False
    from autograder.gradebook.schema import create_gradebook

    create_gradebook(path)
    return True


def begin(db: Database, course: Course) -> None:
    """Note what nbgrader's tables hold beyond our own, so that it is taken in like any edit."""
    if db.format == FORMAT or not db.has_nbgrader:
        return
    conditions = {
        "student": "1",
        "due": "1",
        "graded": "1",
        "extension": "r.extension IS NOT NULL",
        "mark": "coalesce(r.manual_score, r.extra_credit) IS NOT NULL",
        "comment": "r.manual_comment != ''",
    }
    further = format1.unconverted(course) if db.format == 1 else {}
    with db.transaction():
        for kind, condition in conditions.items():
            triggers.note_existing(db, kind, f"{condition} AND {further.get(kind, 1)}")


def convert_students(db: Database, students: Students) -> None:
    if db.format == 1:
        format1.convert_students(db, students)


def convert_assignment(ledger: Ledger, students: Students, details: bool) -> bool:
    """Return whether there was anything to convert. If so, `submitted/` has been taken in too."""
    if ledger.db.format == 1:
        format1.convert_assignment(ledger, students, details)
    return ledger.db.format == 1


@contextlib.contextmanager
def upgrading(db: Database, course: Course, is_new: bool) -> Iterator[list[str]]:
    """Yield the names of the assignments to open, so that each is converted."""
    if db.format == FORMAT:
        yield []
        return
    if not db.has_nbgrader:
        raise UserError(
            f"{course.gradebook} is not a gradebook. Move it away, or restore a backup."
        )
    if not is_new and db.value("SELECT 1 FROM assignment UNION SELECT 1 FROM student"):
        copy = _keep_copy(db, course.gradebook)
        log.warning(f"Upgrading the gradebook to format {FORMAT}. The old one is kept as {copy}.")
    with db.transaction():
        db.create_tables()
        begin(db, course)
        yield format1.assignments(db) if db.format == 1 else []
        if db.format == 1:
            format1.drop_tables(db)
        triggers.install(db)
        db.execute(f"PRAGMA user_version = {FORMAT}")
    db.format = FORMAT


def _keep_copy(db: Database, path: Path) -> Path:
    wanted, draft = (path.with_name(f"{path.name}.{end}") for end in (f"format{db.format}", "part"))
    draft.unlink(missing_ok=True)
    draft.touch(mode=path.stat().st_mode & 0o777 | 0o600)
    with contextlib.closing(sqlite3.connect(draft)) as copy:
        db.connection.backup(copy)
    if wanted.exists() and filecmp.cmp(wanted, draft, shallow=False):
        return draft.replace(wanted)
    return move_aside(draft, wanted)
