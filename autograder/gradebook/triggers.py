"""Notes what other programs change in nbgrader's tables, until `edits` takes it in."""

import contextlib
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from autograder.gradebook.database import Database, from_stored
from autograder.gradebook.facts import NEVER
from autograder.gradebook.nbgrader_rows import NAMES, POINTS
from autograder.records import Record

NOTE = """INSERT INTO autograder_edit (time, kind, assignment, student, notebook, question, value)
    SELECT strftime('%Y-%m-%d %H:%M:%f', 'now'), '{kind}', {rest}"""

# For each table: the names that a row is about, and where they are found. `{r}` is the row.
_CELL = f"""a.name, s.student_id, n.name, c.name, {{value}} FROM {{table}} {NAMES}
    JOIN base_cell c WHERE sn.id = {{r}}.notebook_id AND c.id = {{r}}.cell_id"""
ABOUT = {
    "grade": _CELL,
    "comment": _CELL,
    "submitted_notebook": """a.name, s.student_id, '', '', {value} FROM submitted_assignment s
        JOIN assignment a ON a.id = s.assignment_id WHERE s.id = {r}.assignment_id""",
    "submitted_assignment": """a.name, {r}.student_id, '', '', {value} FROM {table} assignment a
        WHERE a.id = {r}.assignment_id""",
    "assignment": "{r}.name, '', '', '', {value} FROM {table} (SELECT 1) WHERE 1",
    "student": "'', {r}.id, '', '', {value} FROM {table} (SELECT 1) WHERE 1",
    "base_cell": """a.name, '', '', '', {value} FROM notebook n
        JOIN assignment a ON a.id = n.assignment_id WHERE n.id = {r}.notebook_id""",
}
MARK = ("manual_score", "extra_credit", "needs_manual_grade")
STUDENT = ("first_name", "last_name", "email")
# The kind of edit, its table, the events that make one, and the columns that it carries.
WATCHED: list[tuple[str, str, str, tuple[str, ...]]] = [
    ("student", "student", "INSERT UPDATE", STUDENT),
    ("removed", "student", "DELETE", ()),
    ("due", "assignment", "INSERT UPDATE", ("duedate",)),
    ("questions", "base_cell", "INSERT DELETE", ()),
    ("graded", "submitted_assignment", "INSERT UPDATE", ("timestamp",)),
    ("extension", "submitted_assignment", "INSERT UPDATE", ("extension",)),
    ("deleted", "submitted_assignment", "DELETE", ()),
    ("penalty", "submitted_notebook", "UPDATE", ("late_submission_penalty",)),
    ("graded", "grade", "UPDATE", ("auto_score",)),
    ("mark", "grade", "UPDATE", MARK),
    ("comment", "comment", "UPDATE", ("manual_comment",)),
]
# nbgrader has no index that finds a submission's rows.
INDEXES = {
    "autograder_grades": "grade (notebook_id)",
    "autograder_comments": "comment (notebook_id)",
    "autograder_notebooks": "submitted_notebook (assignment_id)",
    "autograder_submissions": "submitted_assignment (student_id)",
}


class Edit(Record, frozen=True):
    id: int
    time: datetime
    kind: str
    student: str
    notebook: str
    question: str
    old: list[Any] | None  # the columns before; None if the row is new to us
    new: list[Any]


def install(db: Database) -> None:
    for name, target in INDEXES.items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {target}")
    for kind, table, events, columns in WATCHED:
        for event in events.split():
            row, old, when = "OLD" if event == "DELETE" else "NEW", "NULL", ""
            if event == "UPDATE":
                old = _array("OLD", columns)
                when = "WHEN " + " OR ".join(f"OLD.{it} IS NOT NEW.{it}" for it in columns)
            db.execute(
                f"""CREATE TRIGGER autograder_{kind}_{table}_{event.lower()} AFTER {event}
                ON {table} {when} BEGIN {_note(kind, table, row, old, columns, "")}; END"""
            )


def note_existing(db: Database, kind: str, where: str = "1") -> None:
    """Note the rows that were there before the triggers, as if they had just been made.

    `where` may name the row as `r`, and its assignment as `a`.
    """
    table, columns = next((it[1], it[3]) for it in WATCHED if it[0] == kind)
    db.execute(f"{_note(kind, table, 'r', 'NULL', columns, f'{table} r JOIN')} AND ({where})")


def _note(kind: str, table: str, row: str, old: str, columns: tuple[str, ...], join: str) -> str:
    points = [POINTS, f"{row}.auto_score"] if kind == "mark" else []
    value = f"json_array({old}, {_array(row, columns, *points)})"
    return NOTE.format(kind=kind, rest=ABOUT[table].format(r=row, value=value, table=join))


def _array(row: str, columns: tuple[str, ...], *more: str) -> str:
    return f"json_array({', '.join([*(f'{row}.{column}' for column in columns), *more])})"


def edited_assignments(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT DISTINCT assignment FROM autograder_edit")}


def take_edits(db: Database, assignment: str) -> list[Edit]:
    """Return an assignment's edits, oldest first, and forget them. Call this in a transaction."""
    rows = db.execute(
        """SELECT id, time, kind, student, notebook, question, value FROM autograder_edit
        WHERE assignment = ? ORDER BY id""",
        [assignment],
    ).fetchall()
    if rows:
        db.execute("DELETE FROM autograder_edit WHERE assignment = ?", [assignment])
    return [
        Edit(number, from_stored(time) or NEVER, kind, student, notebook, name, *_columns(value))
        for number, time, kind, student, notebook, name, value in rows
    ]


def _columns(value: str) -> list[Any]:
    """SQLite writes an infinite number in a way that is not JSON."""
    infinite = re.compile(r'("(?:[^"\\]|\\.)*")|Inf')
    return list(json.loads(infinite.sub(lambda found: found[1] or "Infinity", value)))


@contextlib.contextmanager
def own_writes(db: Database) -> Iterator[None]:
    """What we write to nbgrader's tables in here is no edit. Call this in a transaction."""
    last = db.value("SELECT max(id) FROM autograder_edit") or 0
    yield
    db.execute("DELETE FROM autograder_edit WHERE id > ?", [last])
