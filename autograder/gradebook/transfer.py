"""Gives one student's graded work to another, once it is known whose it is. Call in `change`."""

import contextlib
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime

from autograder.course.folder import Course, Step
from autograder.gradebook.database import Database, new_id, to_stored

_STEPS: tuple[Step, ...] = ("submitted", "autograded", "feedback")
_OURS = ("autograder_result", "autograder_parked")


def submission_id(db: Database, assignment: str, student: str) -> str | None:
    row = db.execute(
        """SELECT s.id FROM submitted_assignment s JOIN assignment a ON a.id = s.assignment_id
        WHERE a.name = ? AND s.student_id = ?""",
        [assignment, student],
    ).fetchone()
    return row[0] if row else None


def copy_work(course: Course, db: Database, assignment: str, old: str, new: str) -> None:
    """Files, marks, comments and history. `new` has none yet. Feedback is written afresh."""
    for step in _STEPS[:2]:
        source, target = (course.path(step, assignment, who) for who in (old, new))
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    for table in (*_OURS, "autograder_history"):
        _copy(db, table, {"assignment": assignment, "student": old}, {"student": new})
    log(db, assignment, new, "identity", f"the work was first collected as {old}")
    if (submission := submission_id(db, assignment, old)) is None:
        return
    heir = {"student_id": new, "extension": None}  # an extension is the student's, not the work's
    for _, copy in _copy(db, "submitted_assignment", {"id": submission}, heir):
        where, parent = {"assignment_id": submission}, {"assignment_id": copy}
        for notebook, its_copy in _copy(db, "submitted_notebook", where, parent):
            for table in ("grade", "comment"):
                _copy(db, table, {"notebook_id": notebook}, {"notebook_id": its_copy})


def marking(db: Database, assignment: str, student: str) -> list[str]:
    """The marks and comments that people gave, as text."""
    rows = db.execute(
        """SELECT c.name, given FROM (
            SELECT notebook_id, cell_id, manual_score AS given FROM grade
            UNION ALL SELECT notebook_id, cell_id, extra_credit FROM grade
            UNION ALL SELECT notebook_id, cell_id, nullif(manual_comment, '') FROM comment) g
        JOIN submitted_notebook sn ON sn.id = g.notebook_id JOIN base_cell c ON c.id = g.cell_id
        WHERE sn.assignment_id = ? AND given IS NOT NULL""",
        [submission_id(db, assignment, student)],
    )
    return [f"{question}: {given}" for question, given in rows]


def drop_work(course: Course, db: Database, assignment: str, student: str) -> None:
    submission = [submission_id(db, assignment, student)]
    notebooks = "SELECT id FROM submitted_notebook WHERE assignment_id = ?"
    for table in ("grade", "comment"):
        db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({notebooks})", submission)
    db.execute("DELETE FROM submitted_notebook WHERE assignment_id = ?", submission)
    db.execute("DELETE FROM submitted_assignment WHERE id = ?", submission)
    for table in (*_OURS, "autograder_holding", "autograder_seen"):
        db.execute(
            f"DELETE FROM {table} WHERE (assignment, student) = (?, ?)", [assignment, student]
        )
    for step in _STEPS:
        folder = course.path(step, assignment, student)
        shutil.rmtree(folder, ignore_errors=True)
        if folder.parent.name == student:
            with contextlib.suppress(OSError):  # it may hold other assignments
                folder.parent.rmdir()


def log(db: Database, assignment: str, student: str, kind: str, text: str) -> None:
    """Add an event that is not itself a change of a mark to the history."""
    db.execute(
        "INSERT INTO autograder_history VALUES (?, ?, ?, '', '', ?, NULL, NULL, ?)",
        [to_stored(datetime.now(UTC)), assignment, student, kind, text],
    )


def _copy(
    db: Database, table: str, where: dict[str, str], values: Mapping[str, str | None]
) -> list[tuple[str, str]]:
    """Copy rows with other `values`. Returns the old and new ids, in a table that has ids."""
    match = " AND ".join(f"{column} = ?" for column in where)
    ids = []
    for old in db.execute(f"SELECT * FROM {table} WHERE {match}", [*where.values()]).fetchall():
        row = {**old, **values}
        if "id" in row:
            row["id"] = new_id()
            ids.append((old["id"], row["id"]))
        db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return ids
