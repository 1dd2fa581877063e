"""nbgrader's own tables. They are a copy of ours, for formgrader and `nbgrader export`.

They are read and written in SQL, because importing nbgrader takes longer than most commands.
"""

import json
import uuid
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from autograder.gradebook.database import Database, from_stored, to_stored
from autograder.gradebook.facts import Question
from autograder.records import Notebook, Record, Role, Source

Name = tuple[str, str]  # a notebook, and a grade id in it
# nbgrader's kinds of cell row: the table for each, and the roles that have one.
KINDS = {
    "GradeCell": ("grade_cells", ("manual", "test", "check")),
    "SolutionCell": ("solution_cells", ("manual", "answer")),
    "TaskCell": ("task_cells", ("task",)),
}
# Joins a submitted notebook `sn` to its submission `s`, assignment `a` and notebook `n`.
NAMES = """submitted_notebook sn JOIN submitted_assignment s ON s.id = sn.assignment_id
    JOIN assignment a ON a.id = s.assignment_id JOIN notebook n ON n.id = sn.notebook_id"""
POINTS = """coalesce((SELECT max_score FROM grade_cells WHERE id = c.id),
    (SELECT max_score FROM task_cells WHERE id = c.id))"""
_NEW_ID = "lower(hex(randomblob(16)))"


class SubmissionRows(Record, frozen=True):
    """What nbgrader's tables hold of one student's work."""

    time: datetime | None
    extension: datetime | None  # nbgrader stores the span as a time after 1970 began
    # The automatic score, the manual one, extra credit, and whether a person must look.
    grades: dict[Name, tuple[float | None, float | None, float | None, bool]]
    comments: dict[Name, str]
    penalties: dict[str, float]  # by notebook


def default_key(notebook: str, name: str) -> str:
    return f"{notebook}/{name}"


def read_questions(db: Database, assignment: str) -> tuple[Question, ...]:
    """Return the questions of an assignment that only stock nbgrader has released."""
    if not db.has_nbgrader:
        return ()
    rows = db.execute(
        f"""SELECT n.name, c.name, group_concat(c.type), max({POINTS})
        FROM assignment a JOIN notebook n ON n.assignment_id = a.id
        JOIN base_cell c ON c.notebook_id = n.id
        LEFT JOIN source_cell s ON (s.notebook_id, s.name) = (n.id, c.name)
        WHERE a.name = ? GROUP BY n.name, c.name ORDER BY n.name, min(s.rowid)""",
        [assignment],
    )
    return tuple(
        Question(default_key(notebook, name), notebook, name, _role(kinds), points or 0)
        for notebook, name, kinds, points in rows
    )


def _role(kinds: str) -> Role:
    if "TaskCell" in kinds:
        return "task"
    if "GradeCell" not in kinds:
        return "answer"
    return "manual" if "SolutionCell" in kinds else "test"


def read_rows(db: Database, assignment: str, student: str) -> SubmissionRows | None:
    """Return a submission's time, grades and penalties, if it has any grades."""
    rows = db.execute(
        f"""SELECT s.timestamp, n.name, late_submission_penalty, c.name,
        auto_score, manual_score, extra_credit, needs_manual_grade FROM {NAMES}
        JOIN grade g ON g.notebook_id = sn.id JOIN base_cell c ON c.id = g.cell_id
        WHERE (a.name, s.student_id) = (?, ?)""",
        [assignment, student],
    ).fetchall()
    if not rows:
        return None
    grades = {(row[1], row[3]): row[4:] for row in rows}
    penalties = {row[1]: row[2] for row in rows if row[2]}
    return SubmissionRows(from_stored(rows[0][0]), None, grades, {}, penalties)


def read_flags(db: Database, assignment: str) -> dict[str, set[str]]:
    """Return, by student, the notebooks that are flagged in formgrader."""
    found: dict[str, set[str]] = {}
    if db.has_nbgrader:
        query = f"SELECT s.student_id, n.name FROM {NAMES} WHERE a.name = ? AND sn.flagged"
        for student, notebook in db.execute(query, [assignment]):
            found.setdefault(student, set()).add(notebook)
    return found


def known_assignments(db: Database) -> set[str]:
    if not db.has_nbgrader:
        return set()
    return {name for (name,) in db.execute("SELECT name FROM assignment")}


def write_students(
    db: Database, wanted: Mapping[str, tuple[str, str, str]], unwanted: Collection[str]
) -> None:
    """`wanted` has each student's first name, last name and email address."""
    rows = db.execute("SELECT id, first_name, last_name, email FROM student")
    present = {student: tuple(value or "" for value in about) for student, *about in rows}
    db.connection.executemany(
        """INSERT INTO student (id, first_name, last_name, email) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (id) DO UPDATE SET first_name = ?2, last_name = ?3, email = ?4""",
        [
            (student, *(value or None for value in about))
            for student, about in wanted.items()
            if present.get(student) != about
        ],
    )
    db.connection.executemany(
        """DELETE FROM student WHERE id = ?1
        AND NOT EXISTS (SELECT 1 FROM submitted_assignment WHERE student_id = ?1)""",
        [(student,) for student in unwanted if student in present],
    )


def write_due(db: Database, assignment: str, due: datetime | None) -> None:
    query = "UPDATE assignment SET duedate = ?1 WHERE name = ?2 AND duedate IS NOT ?1"
    db.execute(query, [to_stored(due), assignment])


def write_questions(db: Database, course_id: str, source: Source, free: Collection[Name]) -> None:
    """Make the notebooks and cells those of `source`. The `free` ones are worth 0 there."""
    db.execute("INSERT OR IGNORE INTO course (id) VALUES (?)", [course_id])
    assignment = _upsert(db, "assignment", {"name": source.name}, {"course_id": course_id})
    names = [notebook.name for notebook in source.notebooks]
    rows = db.execute("SELECT id, name FROM notebook WHERE assignment_id = ?", [assignment])
    for row, name in rows.fetchall():
        if name not in names:
            _write_cells(db, row, Notebook(name, ()), free)
            db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", [row])
            db.execute("DELETE FROM notebook WHERE id = ?", [row])
    for notebook in source.notebooks:
        kernel = {"kernelspec": json.dumps(notebook.metadata.get("kernelspec", {}))}
        key = {"name": notebook.name, "assignment_id": assignment}
        _write_cells(db, _upsert(db, "notebook", key, kernel), notebook, free)


def _write_cells(db: Database, row: str, notebook: Notebook, free: Collection[Name]) -> None:
    kept = set()
    db.execute("DELETE FROM source_cell WHERE notebook_id = ?", [row])
    for cell in notebook.cells:
        if cell.role == "free":
            continue
        key = {"name": cell.grade_id, "notebook_id": row}
        # Stock nbgrader copies this text into graded notebooks, so checks stay out of it.
        text = cell.source if cell.role in ("test", "task") else cell.released
        locked = cell.role not in ("answer", "manual")
        about = {"cell_type": cell.cell_type, "locked": locked, "checksum": cell.checksum}
        _upsert(db, "source_cell", key, {**about, "source": text})
        points = 0 if (notebook.name, cell.grade_id) in free else cell.points
        for kind, (table, roles) in KINDS.items():
            if cell.role in roles:
                base = _upsert(db, "base_cell", {**key, "type": kind}, {})
                values = {"max_score": points, "cell_type": cell.cell_type}
                _upsert(db, table, {"id": base}, {} if kind == "SolutionCell" else values)
                kept.add(base)
    cells = db.execute("SELECT id, type FROM base_cell WHERE notebook_id = ?", [row])
    for base, kind in cells.fetchall():
        if base not in kept:
            for table in ("grade", "comment"):
                db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [base])
            for table in (KINDS[kind][0], "base_cell"):
                db.execute(f"DELETE FROM {table} WHERE id = ?", [base])


class Submissions:
    """Writes one assignment's submissions. Rows keep their ids, which formgrader's pages hold."""

    def __init__(self, db: Database, assignment: str) -> None:
        self.db = db
        self.assignment = db.value("SELECT id FROM assignment WHERE name = ?", assignment)
        query = "SELECT id, name FROM notebook WHERE assignment_id = ?"
        self.notebooks = {
            (row, name): db.execute(
                "SELECT id, name, type FROM base_cell WHERE notebook_id = ?", [row]
            ).fetchall()
            for row, name in db.execute(query, [self.assignment]).fetchall()
        }

    def write(self, student: str, rows: SubmissionRows, flags: Collection[str]) -> None:
        """`flags` names notebooks to flag. "" stands for all of them."""
        db, key = self.db, {"assignment_id": self.assignment, "student_id": student}
        times = {"timestamp": to_stored(rows.time), "extension": to_stored(rows.extension)}
        submission = _upsert(db, "submitted_assignment", key, times)
        for (notebook_id, notebook), cells in self.notebooks.items():
            key = {"assignment_id": submission, "notebook_id": notebook_id}
            penalty = {"late_submission_penalty": rows.penalties.get(notebook, 0)}
            row = _upsert(db, "submitted_notebook", key, penalty)
            db.execute(
                "UPDATE submitted_notebook SET flagged = coalesce(flagged, 0) OR ? WHERE id = ?",
                [notebook in flags or "" in flags, row],
            )
            db.connection.executemany(
                f"""INSERT INTO grade (id, notebook_id, cell_id,
                    auto_score, manual_score, extra_credit, needs_manual_grade)
                VALUES ({_NEW_ID}, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cell_id, notebook_id)
                DO UPDATE SET auto_score = ?3, manual_score = ?4, extra_credit = ?5,
                    needs_manual_grade = ?6""",
                [
                    (row, cell, *rows.grades[notebook, name])
                    for cell, name, kind in cells
                    if kind != "SolutionCell" and (notebook, name) in rows.grades
                ],
            )
            db.connection.executemany(
                f"""INSERT INTO comment (id, notebook_id, cell_id, manual_comment)
                VALUES ({_NEW_ID}, ?1, ?2, ?3)
                ON CONFLICT (cell_id, notebook_id) DO UPDATE SET manual_comment = ?3""",
                [
                    (row, cell, rows.comments.get((notebook, name)))
                    for cell, name, kind in cells
                    if kind != "GradeCell"
                ],
            )

    def remove(self, student: str) -> None:
        query = "SELECT id FROM submitted_assignment WHERE (assignment_id, student_id) = (?, ?)"
        submission = [self.db.value(query, self.assignment, student)]
        notebooks = "SELECT id FROM submitted_notebook WHERE assignment_id = ?"
        for table in ("grade", "comment"):
            self.db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({notebooks})", submission)
        self.db.execute("DELETE FROM submitted_notebook WHERE assignment_id = ?", submission)
        self.db.execute("DELETE FROM submitted_assignment WHERE id = ?", submission)


def _upsert(db: Database, table: str, key: dict[str, Any], values: dict[str, Any]) -> str:
    """Update or add the row that has `key`, and return its id."""
    row = {"id": uuid.uuid4().hex, **key, **values}
    updates = ", ".join(f"{column} = excluded.{column}" for column in values or key)
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
        f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}",
        list(row.values()),
    )
    match = " AND ".join(f"{column} = ?" for column in key)
    return str(db.value(f"SELECT id FROM {table} WHERE {match}", *key.values()))
