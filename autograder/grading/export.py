"""Marks as a CSV file of our own. `fill.py` puts them into an LMS's gradebook."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import datetime

from autograder.course.folder import Course
from autograder.gradebook.database import Database, gradebook
from autograder.gradebook.deadlines import penalty_rule
from autograder.gradebook.standings import AWAITING, GRADED, MISSING, Standing, questions, standings
from autograder.lms.formulas import as_text

TOTALS = "student,name,assignment,status,score,max_score,raw_score,late_penalty,submitted,due"
QUESTIONS = "student,name,assignment,notebook,question,status,score,max_score"
Row = list[str | float | None]


def export_csv(course: Course, assignments: list[str], by_question: bool = False) -> str:
    return export(course, assignments, by_question)[0]


def export(course: Course, assignments: list[str], by_question: bool) -> tuple[str, list[str]]:
    """The CSV text, and what its reader should know."""
    text, remarks = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((QUESTIONS if by_question else TOTALS).split(","))
    with gradebook(course) as db:
        for assignment in assignments:
            found = standings(course, db, assignment)
            rows = (
                _questions(db, assignment, found)
                if by_question
                else _totals(course, assignment, found)
            )
            writer.writerows(map(_cell, row) for row in rows)
            remarks += untimed(course, assignment, found)
    return text.getvalue(), remarks


def under_way(course: Course) -> list[str]:
    """The assignments that have been released in this gradebook, or have submissions."""
    with gradebook(course) as db:
        registered = {name for (name,) in db.execute("SELECT name FROM assignment")}
    return [name for name in course.assignments() if name in registered or course.submitters(name)]


def untimed(course: Course, assignment: str, found: Sequence[Standing]) -> list[str]:
    """Lines about work that may owe a late penalty, but has no time to work one out from."""
    unknown = [one for one in found if one.status != MISSING and one.submitted is None]
    late = [one.student for one in unknown if one.marked_late]
    silent = [one.student for one in unknown if one.due and one.marked_late is None]
    lines = []
    if late:
        lines.append(f"Marked LATE with no time, so not penalised: {', '.join(late)}.")
    if silent and penalty_rule(course):
        lines.append(f"No time of submission, so no late penalty: {some(silent)}.")
    return lines and [*lines, f"  Give the times: autograder collect {assignment} --times FILE"]


def some(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _totals(course: Course, assignment: str, found: Sequence[Standing]) -> Iterator[Row]:
    def local(time: datetime | None) -> str | None:
        return time.astimezone(course.settings.zone).isoformat(" ", "seconds") if time else None

    for one in found:
        penalty = None if one.raw_score is None else one.penalty
        marks = [one.score, one.max_score, one.raw_score, penalty]
        times = [local(one.submitted), local(one.due)]
        yield [one.student, one.name, assignment, one.status, *marks, *times]


def _questions(db: Database, assignment: str, found: Sequence[Standing]) -> Iterator[Row]:
    asked = questions(db, assignment)
    for one in found:
        who = [one.student, one.name, assignment]
        scores = {(score.notebook, score.grade_id): score for score in one.scores}
        for notebook, name, points in asked:
            score = scores.get((notebook, name))
            if score is None or one.raw_score is None:
                yield [*who, notebook, name, one.status, None, points]
            elif score.outstanding:
                given = None if score.manual is None and not score.value else score.value
                yield [*who, notebook, name, AWAITING, given, points]
            else:
                yield [*who, notebook, name, GRADED, score.value, points]
        if one.penalty:  # so that a student's rows add up to the total
            yield [*who, "", "late penalty", one.status, -one.penalty, 0]


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return as_text(" ".join(value.splitlines()))
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")
