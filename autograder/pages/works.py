"""A class's work on one assignment, gathered from the gradebook for pages and marking sheets."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import Database
from autograder.gradebook.marks import Score, read_comments, read_results
from autograder.gradebook.sources import registered_source
from autograder.gradebook.standings import CHANGED, standings
from autograder.pages.work import Question, Work
from autograder.records import Result, Source


def read_works(
    course: Course, db: Database, assignment: str, only: Collection[str] | None = None
) -> tuple[Source, list[Work]]:
    """The assignment as it was last released or graded, and each student's work on it."""
    advice = f"Run `autograder grade {assignment}` first; it keeps every manual mark."
    source = registered_source(db, assignment)
    if source is None:
        raise UserError(f"autograder has not graded {assignment} yet. {advice}")
    results = read_results(db, assignment)
    comments: dict[str, dict[tuple[str, str], str]] = {}
    for (who, notebook, grade_id), text in read_comments(db, assignment).items():
        comments.setdefault(who, {})[notebook, grade_id] = text

    flagged, questions = _flagged(db, assignment), list(_unanswered(source))

    def local(time: datetime | None) -> datetime | None:
        return time and time.astimezone(course.settings.zone)

    works = []
    for standing in standings(course, db, assignment):
        who = standing.student
        if only is not None and who not in only:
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
                tuple(_answered(questions, standing.scores, result)),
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
    return source, works


def _flagged(db: Database, assignment: str) -> set[str]:
    rows = db.execute(
        """SELECT s.student_id FROM assignment a
        JOIN submitted_assignment s ON s.assignment_id = a.id
        JOIN submitted_notebook sn ON sn.assignment_id = s.id WHERE a.name = ? AND sn.flagged""",
        [assignment],
    )
    return {student for (student,) in rows}


def _unanswered(source: Source) -> Iterator[Question]:
    for notebook in source.notebooks:
        stub, tested = "", False
        for cell in notebook.cells:
            if cell.role == "answer":
                stub, tested = cell.released if tested else f"{stub}\n{cell.released}", False
            elif cell.graded:
                yield Question(notebook.name, cell, stub)
                tested |= cell.automatic


def _answered(
    questions: Sequence[Question], scores: Sequence[Score], result: Result | None
) -> Iterator[Question]:
    marks = {(mark.notebook, mark.grade_id): mark for mark in (result.marks if result else ())}
    rows = {(score.notebook, score.grade_id): score for score in scores}
    for question in questions:
        row = rows.get(question.key)
        yield (
            question
            if row is None
            else replace(
                question,
                mark=marks.get(question.key),
                score=None if row.manual is None and row.automatic is None else row.value,
                manual=row.manual,
                extra=row.extra,
                outstanding=row.outstanding,
            )
        )
