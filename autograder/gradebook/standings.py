"""Where each student stands on an assignment: status, total and late penalty.

Penalties are worked out afresh from the current deadline and total, and then written to
nbgrader's tables, so that its gradebook agrees with ours.
"""

import sqlite3
from collections import defaultdict
from datetime import datetime, timedelta

from msgspec.structs import replace

from autograder.course.files import TIMESTAMP, write_file
from autograder.course.folder import Course
from autograder.gradebook import deadlines
from autograder.gradebook.database import Database, change, from_stored, set_cause, to_stored
from autograder.gradebook.marks import Score, read_scores
from autograder.gradebook.submitted import HandedIn, handed_in, timestamp_text
from autograder.records import Record

GRADED = "graded"
AWAITING = "awaiting manual marks"
MISSING = "missing"
UNGRADED = "not graded"
CHANGED = "changed since grading"  # the submission or the source


class Standing(Record, frozen=True):
    student: str
    name: str
    status: str  # one of the above, or the status of a result that is not "graded"
    scores: tuple[Score, ...]
    max_score: float
    raw_score: float | None  # before any penalty; None if the work was not graded
    penalty: float = 0
    submitted: datetime | None = None
    due: datetime | None = None  # with any extension
    marked_late: bool | None = None  # the LMS's verdict, where it gives one

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else round(self.raw_score - self.penalty, 6)

    @property
    def late(self) -> timedelta:
        """Zero if the work was on time, or if that is not known."""
        if self.submitted is None or self.due is None:
            return timedelta()
        return max(timedelta(), self.submitted - self.due)


def standings(course: Course, db: Database, assignment: str) -> list[Standing]:
    """One for each student of the course, by id. Call outside `change`."""
    work = handed_in(course, db, assignment)
    scores = read_scores(db, assignment)
    rows = _by_student(
        db,
        assignment,
        """SELECT student_id, s.* FROM submitted_assignment s
        JOIN assignment a ON a.id = s.assignment_id WHERE a.name = ?""",
    )
    results = _by_student(
        db,
        assignment,
        "SELECT student, key, files, status FROM autograder_result WHERE assignment = ?",
    )
    verdicts = _by_student(
        db,
        assignment,
        "SELECT student, late FROM autograder_holding WHERE assignment = ? AND late IS NOT NULL",
    )
    names = _names(db, assignment)
    due = deadlines.due_date(course, db, assignment)
    extended = deadlines.extended(course, db, assignment)
    rule = deadlines.penalty_rule(course)
    most = round(sum(points for _, _, points in questions(db, assignment)), 6)
    excluded = str(course.option("CourseDirectory", "student_id_exclude", "")).split(",")

    found, penalties = [], {}
    for student in sorted({*names, *work, *rows} - {*excluded}):
        own, row, now = tuple(scores.get(student, ())), rows.get(student), work.get(student)
        status = _status(own, now, row, results.get(student))
        standing = Standing(
            student,
            names.get(student, ""),
            status,
            own,
            most,
            round(sum(score.value for score in own), 6) if status in (GRADED, AWAITING) else None,
            submitted=now.time if now else from_stored(row["timestamp"] if row else None),
            due=extended.get(student, due),
            marked_late=bool(verdicts[student]["late"]) if student in verdicts else None,
        )
        if rule and standing.late and standing.raw_score is not None:
            penalties[student] = _penalties(rule, standing)
            standing = replace(standing, penalty=round(sum(penalties[student].values()), 6))
        found.append(standing)
    _settle(course, db, assignment, due, {one.student: one for one in found}, rows, penalties)
    return found


def questions(db: Database, assignment: str) -> list[tuple[str, str, float]]:
    """Each question's notebook, grade id and points, in the order of the source."""
    rows = db.execute(
        """SELECT n.name, c.name, coalesce(gc.max_score, tc.max_score) AS points
        FROM assignment a JOIN notebook n ON n.assignment_id = a.id
        JOIN base_cell c ON c.notebook_id = n.id
        LEFT JOIN source_cell s ON (s.notebook_id, s.name) = (n.id, c.name)
        LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id
        WHERE a.name = ? AND points IS NOT NULL ORDER BY n.name, s.rowid""",
        [assignment],
    )
    return [(notebook, name, points) for notebook, name, points in rows]


def _by_student(db: Database, assignment: str, query: str) -> dict[str, sqlite3.Row]:
    return {row[0]: row for row in db.execute(query, [assignment])}


def _names(db: Database, assignment: str) -> dict[str, str]:
    """Everyone but those known only by a number that another assignment issued."""
    rows = db.execute(
        """SELECT id, first_name, last_name FROM student WHERE id NOT IN (
            SELECT student FROM autograder_unlisted WHERE assignment NOT IN ('', ?))""",
        [assignment],
    )
    return {student: " ".join(filter(None, name)) for student, *name in rows}


def _status(
    scores: tuple[Score, ...],
    work: HandedIn | None,
    row: sqlite3.Row | None,
    result: sqlite3.Row | None,
) -> str:
    if row is None or not (result or scores):
        return UNGRADED if work else MISSING
    waiting = any(score.outstanding for score in scores)
    if result is None:  # stock nbgrader graded it, and then only the time tells
        if work and work.time != from_stored(row["timestamp"]):
            return CHANGED
    elif result["key"] == "outdated" or (work and work.files != result["files"]):
        return CHANGED
    elif result["status"] != GRADED and (waiting or not scores):
        return str(result["status"])
    return AWAITING if waiting else GRADED


def _penalties(rule: deadlines.Penalty, standing: Standing) -> dict[str, float]:
    """By notebook, as nbgrader keeps them."""
    totals: dict[str, float] = defaultdict(float)
    for score in standing.scores:
        totals[score.notebook] += score.value
    return {
        notebook: round(max(0, min(total, rule(standing.student, total, standing.late))), 6)
        for notebook, total in totals.items()
    }


def _settle(
    course: Course,
    db: Database,
    assignment: str,
    due: datetime | None,
    found: dict[str, Standing],
    rows: dict[str, sqlite3.Row],
    penalties: dict[str, dict[str, float]],
) -> None:
    """Bring nbgrader's tables in line. Nothing is written where they already are."""
    updates: list[tuple[str, str, str, object, str]] = []  # table, column, row, value, cause
    for row in db.execute("SELECT * FROM assignment WHERE name = ?", [assignment]):
        if from_stored(row["duedate"]) != due:
            updates.append(("assignment", "duedate", row["id"], to_stored(due), ""))
    for student in rows.keys() & found.keys():
        row, one = rows[student], found[student]
        extension = (
            deadlines.EPOCH + (one.due - due) if one.due and due and one.due != due else None
        )
        if from_stored(row["extension"]) != extension:
            updates.append(
                ("submitted_assignment", "extension", row["id"], to_stored(extension), "")
            )
        if one.status not in (CHANGED, UNGRADED) and from_stored(row["timestamp"]) != one.submitted:
            time = to_stored(one.submitted)
            updates.append(("submitted_assignment", "timestamp", row["id"], time, ""))
            graded = course.path("autograded", assignment, student)
            if one.submitted and graded.is_dir():  # formgrader compares the two
                write_file(graded / TIMESTAMP, timestamp_text(one.submitted))
    for key, student, notebook, stored in db.execute(
        """SELECT sn.id, student_id, n.name, late_submission_penalty FROM assignment a
        JOIN submitted_assignment s ON s.assignment_id = a.id
        JOIN submitted_notebook sn ON sn.assignment_id = s.id
        JOIN notebook n ON n.id = sn.notebook_id WHERE a.name = ?""",
        [assignment],
    ):
        penalty = penalties.get(student, {}).get(notebook, 0)
        if student in found and found[student].status != CHANGED and penalty != (stored or 0):
            cause = _cause(course, found[student])
            updates.append(("submitted_notebook", "late_submission_penalty", key, penalty, cause))
    if updates:
        with change(db, ""):
            for table, column, key, value, cause in updates:
                set_cause(db, cause)
                db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", [value, key])


def _cause(course: Course, standing: Standing) -> str:
    if standing.due is None or standing.submitted is None or standing.raw_score is None:
        return "there is no deadline, no time of submission or no score"
    late = f"{deadlines.duration(standing.late)} late" if standing.late else "on time"
    deadline = deadlines.shown(course, standing.due)
    return f"{late} for the deadline of {deadline}, with a total of {standing.raw_score:g}"
