"""Brings the gradebook's questions in line with the source, and keeps every manual mark."""

import json
from typing import Any

import msgspec

from autograder.course.folder import Course
from autograder.gradebook.database import Database, new_id
from autograder.records import Notebook, Source

# nbgrader's kinds of cell row: the table for each, and the roles that have one.
KINDS = {
    "GradeCell": ("grade_cells", ("manual", "test", "check")),
    "SolutionCell": ("solution_cells", ("manual", "answer")),
    "TaskCell": ("task_cells", ("task",)),
}

# Each submitted notebook of an assignment, beside each of its cell rows.
_CELLS = """
    FROM submitted_notebook sn JOIN submitted_assignment s ON s.id = sn.assignment_id
    JOIN assignment a ON a.id = s.assignment_id JOIN notebook n ON n.id = sn.notebook_id
    JOIN base_cell c ON c.notebook_id = n.id"""
_NEW_ID = "lower(hex(randomblob(16)))"


def register(db: Database, course: Course, source: Source, source_digest: str) -> None:
    """Call inside `change`. `source_digest` is the `source_key` from before the source was read."""
    course_id = course.id or "default_course"
    db.execute("INSERT OR IGNORE INTO course (id) VALUES (?)", [course_id])
    assignment = upsert(db, "assignment", {"name": source.name}, {"course_id": course_id})
    names = [notebook.name for notebook in source.notebooks]
    for row in db.execute(
        "SELECT * FROM notebook WHERE assignment_id = ?", [assignment]
    ).fetchall():
        if row["name"] not in names:
            _sync_cells(db, row["id"], Notebook(row["name"], ()))
            db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", [row["id"]])
            db.execute("DELETE FROM notebook WHERE id = ?", [row["id"]])
    for notebook in source.notebooks:
        kernel = {"kernelspec": json.dumps(notebook.metadata.get("kernelspec", {}))}
        key = {"name": notebook.name, "assignment_id": assignment}
        _sync_cells(db, upsert(db, "notebook", key, kernel), notebook)
    add_missing_rows(db, "assignment_id", assignment)
    _unpark(db, source.name)
    db.execute(
        "REPLACE INTO autograder_master VALUES (?, ?, ?)",
        [source.name, source_digest, msgspec.json.encode(source).decode()],
    )


def upsert(db: Database, table: str, key: dict[str, Any], values: dict[str, Any]) -> str:
    """Update or add the row of one of nbgrader's tables that has `key`, and return its id."""
    row = {"id": new_id(), **key, **values}
    updates = ", ".join(f"{column} = excluded.{column}" for column in values or key)
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
        f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}",
        list(row.values()),
    )
    match = " AND ".join(f"{column} = ?" for column in key)
    return str(db.execute(f"SELECT id FROM {table} WHERE {match}", [*key.values()]).fetchone()[0])


def add_missing_rows(db: Database, column: str, value: str) -> None:
    """Give the submissions whose `column` is `value` an empty row for each notebook and cell."""
    db.execute(
        f"""INSERT OR IGNORE INTO submitted_notebook (id, assignment_id, notebook_id, flagged)
        SELECT {_NEW_ID}, s.id, n.id, 0 FROM submitted_assignment s
        JOIN notebook n ON n.assignment_id = s.assignment_id WHERE s.{column} = ?""",
        [value],
    )
    db.execute(
        f"""INSERT OR IGNORE INTO grade (id, notebook_id, cell_id, needs_manual_grade)
        SELECT {_NEW_ID}, sn.id, c.id, 1 {_CELLS}
        WHERE s.{column} = ? AND c.type != 'SolutionCell'""",
        [value],
    )
    db.execute(
        f"""INSERT OR IGNORE INTO comment (id, notebook_id, cell_id)
        SELECT {_NEW_ID}, sn.id, c.id {_CELLS} WHERE s.{column} = ? AND c.type != 'GradeCell'""",
        [value],
    )


def _sync_cells(db: Database, notebook_id: str, notebook: Notebook) -> None:
    kept = set()
    db.execute("DELETE FROM source_cell WHERE notebook_id = ?", [notebook_id])
    for cell in notebook.cells:
        if cell.role == "free":
            continue
        key = {"name": cell.grade_id, "notebook_id": notebook_id}
        # Stock nbgrader copies this text into graded notebooks, so checks stay out of it.
        text = cell.source if cell.role in ("test", "task") else cell.released
        locked = cell.role not in ("answer", "manual")
        about = {"cell_type": cell.cell_type, "locked": locked, "checksum": cell.checksum}
        upsert(db, "source_cell", key, {**about, "source": text})
        for kind, (table, roles) in KINDS.items():
            if cell.role in roles:
                row = upsert(db, "base_cell", {**key, "type": kind}, {})
                points = {"max_score": cell.points, "cell_type": cell.cell_type}
                upsert(db, table, {"id": row}, {} if kind == "SolutionCell" else points)
                kept.add(row)
    cells = db.execute("SELECT id, type FROM base_cell WHERE notebook_id = ?", [notebook_id])
    for row, kind in cells.fetchall():
        if row not in kept:
            _drop(db, row, KINDS[kind][0])


def _drop(db: Database, cell: str, table: str) -> None:
    db.execute(
        f"""INSERT INTO autograder_parked
        SELECT a.name, s.student_id, n.name, c.name, manual_score, extra_credit, manual_comment
        {_CELLS} LEFT JOIN grade g ON g.notebook_id = sn.id AND g.cell_id = c.id
        LEFT JOIN comment m ON m.notebook_id = sn.id AND m.cell_id = c.id
        WHERE c.id = ? AND coalesce(manual_score, extra_credit, manual_comment) IS NOT NULL""",
        [cell],
    )
    db.execute(  # so that the history shows the marks going
        "UPDATE grade SET auto_score = NULL, manual_score = NULL, extra_credit = NULL "
        "WHERE cell_id = ?",
        [cell],
    )
    for name, column in [
        ("grade", "cell_id"),
        ("comment", "cell_id"),
        (table, "id"),
        ("base_cell", "id"),
    ]:
        db.execute(f"DELETE FROM {name} WHERE {column} = ?", [cell])


def _unpark(db: Database, assignment: str) -> None:
    rows = db.execute(
        f"""SELECT p.rowid AS parked, p.*, sn.id AS submitted, c.id AS cell {_CELLS}
        JOIN autograder_parked p ON (p.assignment, p.student, p.notebook, p.question)
            = (a.name, s.student_id, n.name, c.name) WHERE a.name = ?""",
        [assignment],
    ).fetchall()
    for row in map(dict, rows):
        where = "WHERE notebook_id = :submitted AND cell_id = :cell"
        restored = 0
        if row["manual_score"] is not None or row["extra_credit"] is not None:
            # The answer may have changed meanwhile, so a person confirms the mark.
            marks = "manual_score = :manual_score, extra_credit = :extra_credit"
            restored += db.execute(f"UPDATE grade SET {marks} {where}", row).rowcount
        if row["comment"] is not None:
            restored += db.execute(
                f"UPDATE comment SET manual_comment = :comment {where}", row
            ).rowcount
        if restored:
            db.execute("DELETE FROM autograder_parked WHERE rowid = :parked", row)
