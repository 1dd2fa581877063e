"""A class's work on one assignment, gathered from the gradebook for pages and marking sheets."""

from collections.abc import Sequence
from datetime import datetime

from autograder.course.database import Database
from autograder.course.folder import Course
from autograder.course.marks import Score, read_comments, read_results
from autograder.course.masters import registered_master
from autograder.course.standings import CHANGED, standings
from autograder.errors import UserError
from autograder.pages.work import Question, Work
from autograder.records import Master, Result


def read_works(
    course: Course, db: Database, assignment: str, student: str | None = None
) -> tuple[Master, list[Work]]:
    """The assignment as it was last released or graded, and each student's work on it."""
    advice = f"Run `autograder grade {assignment}` first; it keeps every manual mark."
    master = registered_master(db, assignment)
    if master is None:
        raise UserError(f"autograder has not graded {assignment} yet. {advice}")
    results = read_results(db, assignment, student)
    comments: dict[str, dict[tuple[str, str], str]] = {}
    for (who, notebook, grade_id), text in read_comments(db, assignment).items():
        comments.setdefault(who, {})[notebook, grade_id] = text

    flagged = _flagged(db, assignment)

    def local(time: datetime | None) -> datetime | None:
        return time and time.astimezone(course.settings.zone)

    works = []
    for standing in standings(course, db, assignment):
        who = standing.student
        if student not in (None, who):
            continue
        result = results.get(who)
        by_nbgrader = result is None and any(s.automatic is not None for s in standing.scores)
        if by_nbgrader and course.path("submitted", assignment, who).is_dir():
            raise UserError(f"Only nbgrader has graded {who}'s work on {assignment}. {advice}")
        if standing.status == CHANGED:  # what the grader said is about something else
            result = None
        works.append(
            Work(
                who,
                standing.name,
                standing.status,
                _questions(master, standing.scores, result),
                standing.max_score,
                standing.score,
                standing.penalty,
                local(standing.submitted),
                local(standing.due),
                comments.get(who, {}),
                result.notes if result else (),
                result.reason if result else "",
                untimed=bool(standing.marked_late) and standing.submitted is None,
                flagged=who in flagged,
            )
        )
    return master, works


def _flagged(db: Database, assignment: str) -> set[str]:
    rows = db.execute(
        """SELECT s.student_id FROM assignment a
        JOIN submitted_assignment s ON s.assignment_id = a.id
        JOIN submitted_notebook sn ON sn.assignment_id = s.id WHERE a.name = ? AND sn.flagged""",
        [assignment],
    )
    return {student for (student,) in rows}


def _questions(
    master: Master, scores: Sequence[Score], result: Result | None
) -> tuple[Question, ...]:
    marks = {(mark.notebook, mark.grade_id): mark for mark in (result.marks if result else ())}
    rows = {(score.notebook, score.grade_id): score for score in scores}
    questions = []
    for notebook in master.notebooks:
        for cell in notebook.cells:
            if not cell.graded:
                continue
            key = (notebook.name, cell.grade_id)
            if (row := rows.get(key)) is None:
                questions.append(Question(notebook.name, cell))
                continue
            given = row.manual is not None or row.automatic is not None
            questions.append(
                Question(
                    notebook.name,
                    cell,
                    marks.get(key),
                    row.value if given else None,
                    row.manual,
                    row.extra,
                    row.outstanding,
                )
            )
    return tuple(questions)
