"""The gradebook file: nbgrader's tables, with ours beside them so that one transaction covers both.

It is read and written in SQL, because importing nbgrader's models takes longer than most commands.
"""

import contextlib
import sqlite3
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime

from filelock import FileLock

from autograder.course.folder import Course
from autograder.errors import UserError

Database = sqlite3.Connection
BUSY_SECONDS = 60

# Triggers write the history, so that it also has the marks that formgrader changes.
_LOG = """
    INSERT INTO autograder_history
    SELECT strftime('%Y-%m-%d %H:%M:%f', 'now'), a.name, s.student_id, n.name, {question},
           '{kind}', OLD.{column}, NEW.{column},
           coalesce((SELECT cause FROM autograder_cause), 'formgrader or another nbgrader tool')
    FROM submitted_notebook sn JOIN submitted_assignment s ON s.id = sn.assignment_id
    JOIN assignment a ON a.id = s.assignment_id JOIN notebook n ON n.id = sn.notebook_id
    WHERE sn.id = NEW.{notebook}"""
_QUESTION = "(SELECT name FROM base_cell WHERE id = NEW.cell_id)"
_WATCHED = [
    ("grade", "auto_score", "automatic", _QUESTION, "notebook_id"),
    ("grade", "manual_score", "manual", _QUESTION, "notebook_id"),
    ("grade", "extra_credit", "extra credit", _QUESTION, "notebook_id"),
    ("submitted_notebook", "late_submission_penalty", "late penalty", "''", "id"),
]

# Entry n takes a gradebook from format n to n + 1. A released entry never changes.
MIGRATIONS = [
    [
        "CREATE TABLE autograder_cause (cause TEXT NOT NULL)",
        """CREATE TABLE autograder_master (
            assignment TEXT PRIMARY KEY, key TEXT NOT NULL, record TEXT NOT NULL)""",
        """CREATE TABLE autograder_result (
            assignment TEXT, student TEXT, key TEXT NOT NULL, files TEXT NOT NULL,
            status TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student))""",
        """CREATE TABLE autograder_history (
            time TEXT, assignment TEXT, student TEXT, notebook TEXT, question TEXT,
            kind TEXT, old REAL, new REAL, cause TEXT)""",
        # Manual marks and comments of dropped questions, which return if the question does.
        """CREATE TABLE autograder_parked (
            assignment TEXT, student TEXT, notebook TEXT, question TEXT,
            manual_score REAL, extra_credit REAL, comment TEXT)""",
        # What identifies a student to an LMS: a login, an email address, a number.
        """CREATE TABLE autograder_alias (
            student TEXT, kind TEXT, value TEXT, PRIMARY KEY (student, kind, value))""",
        # Students made up for senders who are not on the roster. `assignment` is set where the
        # sender's number means nothing outside it.
        """CREATE TABLE autograder_unlisted (
            sender TEXT, assignment TEXT, student TEXT NOT NULL,
            PRIMARY KEY (sender, assignment))""",
        # Whose work a sender's is, where staff have said so.
        """CREATE TABLE autograder_match (
            assignment TEXT, sender TEXT, students TEXT NOT NULL,
            PRIMARY KEY (assignment, sender))""",
        """CREATE TABLE autograder_attempt (
            id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, record TEXT NOT NULL)""",
        # Each student's attempts, and the one that `submitted/` holds.
        """CREATE TABLE autograder_holding (
            assignment TEXT, student TEXT, late INTEGER, record TEXT NOT NULL,
            PRIMARY KEY (assignment, student))""",
        """CREATE TABLE autograder_extension (
            assignment TEXT, student TEXT, until TEXT, seconds REAL,
            PRIMARY KEY (assignment, student))""",
        # What a folder in `submitted/` held when its files last had these sizes and times.
        """CREATE TABLE autograder_seen (
            assignment TEXT, student TEXT, stats TEXT, files TEXT, time TEXT,
            PRIMARY KEY (assignment, student))""",
        # Marks from before a change of the source are not exported as if they were current.
        """CREATE TRIGGER autograder_outdate BEFORE INSERT ON autograder_master
            WHEN NEW.record != (
                SELECT record FROM autograder_master WHERE assignment = NEW.assignment) BEGIN
            UPDATE autograder_result SET key = 'outdated' WHERE assignment = NEW.assignment; END""",
        "CREATE INDEX autograder_events ON autograder_history (assignment, student)",
        # nbgrader has no index that finds a submission's rows.
        "CREATE INDEX autograder_grades ON grade (notebook_id)",
        "CREATE INDEX autograder_comments ON comment (notebook_id)",
        "CREATE INDEX autograder_notebooks ON submitted_notebook (assignment_id)",
        *(
            f"""CREATE TRIGGER autograder_log_{column} AFTER UPDATE OF {column} ON {table}
            WHEN OLD.{column} IS NOT NEW.{column} BEGIN
            {_LOG.format(question=question, kind=kind, column=column, notebook=notebook)}; END"""
            for table, column, kind, question, notebook in _WATCHED
        ),
    ],
]


@contextlib.contextmanager
def gradebook(course: Course) -> Iterator[Database]:
    """The course's gradebook, created or brought up to date first. Write to it in `change`."""
    path = course.gradebook
    if not path.exists() or not path.stat().st_size:
        from autograder.course.nbgrader.schema import create_gradebook

        with lock(course, "gradebook"):
            if not path.exists() or not path.stat().st_size:
                create_gradebook(path)
    try:
        with contextlib.closing(
            sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
        ) as db:
            db.row_factory = sqlite3.Row
            _migrate(db, course)
            yield db
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path}: {error}. What was already saved is intact. Free some disk space, close "
            "other programs that hold the file, or run `nbgrader db upgrade`; then try again."
        ) from error


@contextlib.contextmanager
def change(db: Database, cause: str) -> Iterator[None]:
    """One transaction. Each mark that changes in it goes into the history with `cause`."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        set_cause(db, cause)
        yield
        db.execute("DELETE FROM autograder_cause")


def set_cause(db: Database, cause: str) -> None:
    db.execute("REPLACE INTO autograder_cause (rowid, cause) VALUES (1, ?)", [cause])


def lock(course: Course, name: str) -> FileLock:
    """A lock that the system frees when its holder dies."""
    return FileLock(course.root / ".autograder" / f"{name}.lock")


def new_id() -> str:
    return uuid.uuid4().hex


def to_stored(time: datetime | None) -> str | None:
    """A time as nbgrader stores it: in UTC, with no zone."""
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f") if time else None


def from_stored(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def _migrate(db: Database, course: Course) -> None:
    if _format(db) > len(MIGRATIONS):
        raise UserError(f"{course.gradebook} was written by a newer autograder. Upgrade this one.")
    if _format(db) < len(MIGRATIONS):
        with db:
            db.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[_format(db) :]:
                for statement in migration:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _format(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
