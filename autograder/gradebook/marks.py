"""Results and marks, into and out of the gradebook."""

from collections import defaultdict
from datetime import datetime

import msgspec

from autograder.gradebook.database import Database, set_cause, to_stored
from autograder.gradebook.register import add_missing_rows, upsert
from autograder.records import Record, Result


class Score(Record, frozen=True):
    """Where one question of one submission stands now."""

    row: str  # id in nbgrader's `grade` table
    notebook: str
    grade_id: str
    max_score: float
    automatic: float | None
    manual: float | None
    extra: float | None
    outstanding: bool  # a person has yet to give or to confirm the mark

    @property
    def value(self) -> float:
        given = self.manual if self.manual is not None else self.automatic
        return (given or 0) + (self.extra or 0)


class Stored(Record, frozen=True):
    """What the stored result of a submission was computed from."""

    key: str  # everything that can change the result; empty if it must be computed again
    files: str  # the submitted files alone


def _rows(table: str, student: str | None) -> str:
    return f"""
        FROM assignment a JOIN submitted_assignment s ON s.assignment_id = a.id
        JOIN submitted_notebook sn ON sn.assignment_id = s.id
        JOIN notebook n ON n.id = sn.notebook_id
        JOIN {table} g ON g.notebook_id = sn.id JOIN base_cell c ON c.id = g.cell_id
        LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id
        WHERE a.name = :assignment {"" if student is None else "AND s.student_id = :student"}"""


def read_scores(
    db: Database, assignment: str, student: str | None = None
) -> dict[str, list[Score]]:
    """Each question's score, by student."""
    scores = defaultdict(list)
    for who, *fields, outstanding in db.execute(
        f"""SELECT s.student_id, g.id, n.name, c.name, coalesce(gc.max_score, tc.max_score, 0),
        auto_score, manual_score, extra_credit, needs_manual_grade {_rows("grade", student)}""",
        {"assignment": assignment, "student": student},
    ):
        scores[who].append(Score(*fields, outstanding=bool(outstanding)))  # type: ignore[misc]
    return dict(scores)


def read_comments(db: Database, assignment: str) -> dict[tuple[str, str, str], str]:
    """Markers' comments, by student, notebook and grade id."""
    rows = db.execute(
        f"""SELECT s.student_id, n.name, c.name, manual_comment {_rows("comment", None)}
        AND manual_comment != ''""",
        {"assignment": assignment},
    )
    return {(student, notebook, cell): text for student, notebook, cell, text in rows}


def read_results(db: Database, assignment: str, student: str | None = None) -> dict[str, Result]:
    """The judge's results, by student. Work that only stock nbgrader graded has none."""
    rows = db.execute(
        "SELECT student, record FROM autograder_result WHERE assignment = ?"
        + ("" if student is None else " AND student = ?"),
        [assignment] if student is None else [assignment, student],
    )
    return {who: msgspec.json.decode(record, type=Result) for who, record in rows}


def read_stored(db: Database, assignment: str) -> dict[str, Stored]:
    rows = db.execute(
        """SELECT student, key, files FROM autograder_result r JOIN assignment a
        ON a.name = r.assignment JOIN submitted_assignment s
        ON (s.assignment_id, s.student_id) = (a.id, r.student) WHERE a.name = ?""",
        [assignment],
    )
    return {student: Stored(key, files) for student, key, files in rows}


def record_time(db: Database, assignment: str, student: str, time: datetime | None) -> str:
    """Note when a student handed in, and return the id of the submission's row."""
    db.execute("INSERT OR IGNORE INTO student (id) VALUES (?)", [student])
    parent = db.execute("SELECT id FROM assignment WHERE name = ?", [assignment]).fetchone()[0]
    key = {"assignment_id": parent, "student_id": student}
    return upsert(db, "submitted_assignment", key, {"timestamp": to_stored(time)})


def record_result(
    db: Database,
    assignment: str,
    student: str,
    time: datetime | None,
    stored: Stored,
    result: Result,
) -> None:
    """Replace a student's automatic marks, and leave manual ones. Call inside `change`."""
    names = {"assignment": assignment, "student": student}
    before = db.execute(
        "SELECT files, record FROM autograder_result WHERE (assignment, student) = (?, ?)",
        [assignment, student],
    ).fetchone()
    earlier = db.execute(f"SELECT s.timestamp {_rows('grade', student)} LIMIT 1", names).fetchone()
    if before:
        resubmitted = before["files"] != stored.files
    else:  # stock nbgrader may have graded it, and then only the time tells
        resubmitted = bool(earlier) and earlier[0] != to_stored(time)
    again = "regraded: the source, settings or libraries changed, or --force"
    set_cause(db, "graded a new submission" if resubmitted else again if earlier else "graded")
    old_marks = msgspec.json.decode(before["record"], type=Result).marks if before else ()
    old_answers = {(mark.notebook, mark.grade_id): mark.answer for mark in old_marks}

    submission = record_time(db, assignment, student, time)
    add_missing_rows(db, "id", submission)
    marks = {(mark.notebook, mark.grade_id): mark for mark in result.marks}
    doubts = {note.notebook for note in result.notes if note.attention}
    for score in read_scores(db, assignment, student).get(student, []):
        mark = marks.get((score.notebook, score.grade_id))
        automatic = mark.score if mark else None
        if score.manual is None:
            outstanding = automatic is None
        else:
            same = mark and mark.answer == old_answers.get((score.notebook, score.grade_id))
            outstanding = score.outstanding or (resubmitted and not same)
            if outstanding:
                doubts.add(score.notebook)
        db.execute(
            "UPDATE grade SET auto_score = ?, needs_manual_grade = ? WHERE id = ?",
            [automatic, outstanding, score.row],
        )
    for notebook in doubts:
        db.execute(
            """UPDATE submitted_notebook SET flagged = 1 WHERE assignment_id = ?1
            AND (?2 = '' OR notebook_id IN (SELECT id FROM notebook WHERE name = ?2))""",
            [submission, notebook],
        )
    db.execute(
        "REPLACE INTO autograder_result VALUES (?, ?, ?, ?, ?, ?)",
        [
            assignment,
            student,
            stored.key,
            stored.files,
            result.status,
            msgspec.json.encode(result).decode(),
        ],
    )
