"""The gradebook file: our tables beside nbgrader's, so that one transaction covers both.

A reader gets temporary tables of the same names, which SQLite looks in first. So the code that
takes in changes, or migrates an old format, also serves a reader, and the file stays as it was.
"""

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from autograder.course.folder import account_name
from autograder.errors import UserError
from autograder.gradebook.facts import NEVER, AnyFact, Aside, Fact, Mark
from autograder.gradebook.results import Summary
from autograder.records import Record, Result, Source

FORMAT = 2
BUSY_SECONDS = 60
UNSAVED = 2**40  # a reader's facts have ids from here, which no saved fact will ever reach
TABLES = {
    "autograder_fact": "id INTEGER PRIMARY KEY, assignment TEXT, kind TEXT, record TEXT",
    # The latest result of each attempt: a `Summary`, and the judge's whole `Result`.
    "autograder_grading": """assignment TEXT, attempt INTEGER, summary TEXT, record TEXT,
        PRIMARY KEY (assignment, attempt)""",
    # The `Source` of the latest version, with digests of the files and the code that it came from.
    "autograder_source": "assignment TEXT PRIMARY KEY, inputs TEXT, reader TEXT, record TEXT",
    # What the copies hold for each student. The row with no student is about the assignment.
    "autograder_copy": """assignment TEXT, student TEXT, record TEXT,
        PRIMARY KEY (assignment, student)""",
    # What other programs changed in nbgrader's tables. Triggers add the rows.
    "autograder_edit": """id INTEGER PRIMARY KEY, time TEXT, kind TEXT, assignment TEXT,
        student TEXT, notebook TEXT, question TEXT, value TEXT""",
}
SomeFact = TypeVar("SomeFact", bound=Fact)
_FACTS = msgspec.json.Decoder(AnyFact)
_ASIDES = ", ".join(f"'{kind.__name__}'" for kind in Aside.__subclasses__())
_SUMMARIES = msgspec.json.Decoder(Summary)


class Copy(Record, frozen=True, gc=False):
    """What `submitted/`, `autograded/` and nbgrader's rows hold for one student."""

    attempt: int = 0  # in `submitted/`
    time: datetime | None = None
    secret: str = ""
    stats: str = ""  # digest of that folder's names, sizes and times
    held: tuple[tuple[int, datetime | None], ...] = ()  # every attempt and time that it has had
    shown: int = 0  # the attempt in `autograded/` and in the rows, which formgrader shows
    graded: str = ""  # digest of what `autograded/` holds
    rows: str = ""  # digest of what the rows hold
    result: str = ""  # digest of the result whose doubts have been flagged there
    penalty: float = 0


class Synced(Record, frozen=True):
    """How far an assignment's copies have been brought."""

    state: str = ""  # digest of the facts and settings that they follow
    version: int = 0  # the version whose questions nbgrader's tables have
    questions: str = ""  # digest of those rows


class Database:
    def __init__(self, connection: sqlite3.Connection, read_only: bool) -> None:
        self.connection, self.read_only = connection, read_only
        self.execute = connection.execute
        self.user = account_name()
        self.run = 0  # the collection that new facts belong to
        self.revisions = Counter[str]()  # by assignment: the new facts that may move a deadline
        self._last_id = 0
        self._visible = 0  # a reader does not see facts that are saved while it reads
        self._schemas = ["main"]
        with self.transaction():
            self.format = int(self.value("PRAGMA user_version"))
            self.has_nbgrader = bool(self.value("SELECT 1 FROM sqlite_master WHERE name = 'grade'"))
            if read_only:
                self._add_temporary_tables()

    def _add_temporary_tables(self) -> None:
        self.create_tables()
        self._last_id, self._schemas = UNSAVED, ["temp"]
        if self.format == FORMAT:
            self._schemas = ["main", "temp"]
            self._visible = self.value("SELECT max(id) FROM main.autograder_fact") or 0
            for table in ("autograder_copy", "autograder_edit"):
                self.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")

    def create_tables(self) -> None:
        schema = "temp" if self.read_only else "main"
        for table, columns in TABLES.items():
            self.execute(f"CREATE TABLE {schema}.{table} ({columns})")
        self.execute(
            f"CREATE INDEX {schema}.autograder_kinds ON autograder_fact (assignment, kind)"
        )

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside happens, or nothing does. An inner one joins the outer."""
        if self.connection.in_transaction:
            yield
            return
        self.execute("BEGIN" if self.read_only else "BEGIN IMMEDIATE")
        if not self.read_only:
            self._last_id = 0  # another process may have added facts
        try:
            yield
            self.commit()
        finally:
            self.connection.rollback()

    def commit(self) -> None:
        self.connection.commit()

    def value(self, query: str, *values: object) -> Any:
        row = self.execute(query, values).fetchone()
        return row[0] if row else None

    def outside_changes(self) -> int:
        """Return a number that changes whenever another connection has saved something."""
        return int(self.value("PRAGMA data_version"))

    def next_id(self) -> int:
        assert self.connection.in_transaction
        if not self._last_id:
            self._last_id = self.value("SELECT max(id) FROM autograder_fact") or 0
        return self._last_id + 1

    def add(self, assignment: str, fact: SomeFact) -> SomeFact:
        """Append a fact, and return it with its id, its time and who gave it."""
        self._last_id = self.next_id()
        at = datetime.now(UTC) if fact.at == NEVER else fact.at
        fact = replace(fact, id=self._last_id, at=at, by=fact.by or self.user, run=self.run)
        row = [fact.id, assignment, type(fact).__name__, _json(fact)]
        self.execute("INSERT INTO autograder_fact VALUES (?, ?, ?, ?)", row)
        if not isinstance(fact, Aside | Mark):
            self.revisions[assignment] += 1
        return fact

    def facts(self, assignment: str, kinds: Sequence[type[Fact]]) -> list[Any]:
        """Return an assignment's facts of these kinds, oldest first."""
        names = ", ".join(f"'{kind.__name__}'" for kind in kinds)
        where = f"assignment = ? AND kind IN ({names})"
        if self.read_only:
            where += f" AND (id <= {self._visible} OR id > {UNSAVED})"
        rows = self._rows("record", "autograder_fact", where, assignment)
        return sorted((_FACTS.decode(record) for (record,) in rows), key=lambda fact: fact.id)

    def latest_facts(self) -> dict[str, int]:
        """Return, by assignment, the id of the last fact that anything is worked out from."""
        where = f"kind NOT IN ({_ASIDES}) GROUP BY assignment"
        return dict(self._rows("assignment, max(id)", "autograder_fact", where))

    def summaries(self, assignment: str) -> dict[int, Summary]:
        rows = self._rows("attempt, summary", "autograder_grading", "assignment = ?", assignment)
        return {attempt: _SUMMARIES.decode(summary) for attempt, summary in rows}

    def result(self, assignment: str, attempt: int) -> Result | None:
        """Return the judge's whole result. Work that stock nbgrader graded has none."""
        where = "(assignment, attempt) = (?, ?)"
        rows = [*self._rows("record", "autograder_grading", where, assignment, attempt)]
        return msgspec.json.decode(rows[-1][0], type=Result) if rows and rows[-1][0] else None

    def save_result(
        self, assignment: str, attempt: int, summary: Summary, result: Result | None
    ) -> None:
        row = [assignment, attempt, _json(summary), result and _json(result)]
        self.execute("REPLACE INTO autograder_grading VALUES (?, ?, ?, ?)", row)

    def source(self, assignment: str) -> Source | None:
        rows = [*self._rows("record", "autograder_source", "assignment = ?", assignment)]
        return msgspec.json.decode(rows[-1][0], type=Source) if rows else None

    def source_digests(self, assignment: str) -> tuple[str, str]:
        """Return the digests of the source's files and of the code that read them, if known."""
        rows = [*self._rows("inputs, reader", "autograder_source", "assignment = ?", assignment)]
        return tuple(rows[-1]) if rows else ("", "")

    def save_source(self, source: Source, inputs: str, reader: str) -> None:
        row = [source.name, inputs, reader, _json(source)]
        self.execute("REPLACE INTO autograder_source VALUES (?, ?, ?, ?)", row)

    def copies(self, assignment: str) -> dict[str, Copy]:
        query = "SELECT student, record FROM autograder_copy WHERE assignment = ? AND student != ''"
        decode = msgspec.json.Decoder(Copy).decode
        return {student: decode(record) for student, record in self.execute(query, [assignment])}

    def synced(self, assignment: str) -> Synced:
        query = "SELECT record FROM autograder_copy WHERE (assignment, student) = (?, '')"
        return msgspec.json.decode(self.value(query, assignment) or "{}", type=Synced)

    def save_copy(self, assignment: str, student: str, copy: Copy | Synced) -> None:
        row = [assignment, student, _json(copy)]
        self.execute("REPLACE INTO autograder_copy VALUES (?, ?, ?)", row)

    def _rows(self, columns: str, table: str, where: str, *values: object) -> Iterable[Any]:
        """Yield the saved rows, then a reader's own, which take their place."""
        for schema in self._schemas:
            yield from self.execute(f"SELECT {columns} FROM {schema}.{table} WHERE {where}", values)


@contextlib.contextmanager
def connect(path: Path, read_only: bool) -> Iterator[Database]:
    """A reader of a gradebook that does not exist yet gets an empty one."""
    # Even a reader opens it to write, if it may: SQLite must roll back what a crash left half done.
    address = f"{path.as_uri()}?mode=rw" if path.exists() else ":memory:"
    with explaining_errors(path):
        connection = sqlite3.connect(
            address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        with contextlib.closing(connection):
            if read_only:
                connection.set_authorizer(_refuse_writes)
            db = Database(connection, read_only)
            if db.format > FORMAT:
                raise UserError(f"{path} was written by a newer autograder. Upgrade this one.")
            yield db


@contextlib.contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path}: {error}. What was already saved is intact. Check that you may write to it, "
            "free some disk space, close other programs that hold the file, or run "
            "`nbgrader db upgrade`; then try again."
        ) from error


def to_stored(time: datetime | None) -> str | None:
    """Return a time as nbgrader stores it: in UTC, with no zone."""
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f") if time else None


def from_stored(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def _refuse_writes(action: int, *about: str | None) -> int:
    writes = action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
    return sqlite3.SQLITE_DENY if writes and about[2] == "main" else sqlite3.SQLITE_OK


def _json(record: Record) -> str:
    return msgspec.json.encode(record).decode()
