"""Where each student stands on an assignment: status, total and late penalty."""

from datetime import datetime

from autograder.course.database import Database
from autograder.course.folder import Course
from autograder.course.marks import Score, read_scores
from autograder.records import Record


class Standing(Record):
    student: str
    name: str
    status: str
    scores: tuple[Score, ...]
    max_score: float
    raw_score: float | None  # before any penalty; None if the work was not graded
    penalty: float = 0
    submitted: datetime | None = None
    due: datetime | None = None  # with any extension

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else round(self.raw_score - self.penalty, 6)


def standings(course: Course, db: Database, assignment: str) -> list[Standing]:
    """One for each student of the course, by id. Call outside `change`."""
    statuses = dict(
        db.execute(
            "SELECT student, status FROM autograder_result WHERE assignment = ?", [assignment]
        ).fetchall()
    )
    found = []
    for student, scores in sorted(read_scores(db, assignment).items()):
        status, waiting = statuses.get(student, "graded"), any(s.outstanding for s in scores)
        total = None if waiting and status != "graded" else sum(s.value for s in scores)
        if total is not None:
            status = "awaiting manual marks" if waiting else "graded"
        found.append(
            Standing(student, "", status, tuple(scores), sum(s.max_score for s in scores), total)
        )
    return found
