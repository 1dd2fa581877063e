"""Marks as a CSV file of our own. `fill.py` puts them into an LMS's gradebook."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from autograder.course.folder import Course
from autograder.gradebook.book import Gradebook, reading
from autograder.gradebook.facts import Student
from autograder.gradebook.lateness import Lateness, lateness
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import AWAITING, GRADED, Standing, in_section, outside_maximum
from autograder.gradebook.versions import source_changed
from autograder.grading.totals import OPEN, Observer, course_totals
from autograder.lms.formulas import as_text
from autograder.records import Record

TOTALS = "student,name,assignment,status,score,max_score,raw_score,late_penalty,submitted,due"
QUESTIONS = "student,name,assignment,notebook,question,status,score,max_score"
Layout = Literal["totals", "questions", "table"]
Values = list[str | float | None]


class Caveat(Record, frozen=True):
    """What the reader of an assignment's scores should know."""

    assignment: str
    lateness: Lateness
    source_changed: bool


class Exported(Record, frozen=True):
    text: str
    caveats: tuple[Caveat, ...]


def caveat(ledger: Ledger, standings: Sequence[Standing]) -> Caveat:
    has_scores = any(one.score is not None for one in standings)
    is_stale = has_scores and source_changed(ledger)
    return Caveat(ledger.name, lateness(ledger.course, standings), is_stale)


def export(
    course: Course, assignments: Sequence[str] = (), layout: Layout = "totals", section: str = ""
) -> Exported:
    """With no `assignments`, export all that are under way."""
    text, caveats = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    with reading(course, details=False) as book:
        # These columns come last, and only in a course that has a use for them.
        further = ["slip_days"] if course.settings.late.slip_days and layout == "totals" else []
        has_sections = any(student.person.section for student in book.students)
        further += ["section"] if has_sections else []

        def write(student: Student, values: Values) -> None:
            own = [student.person.section] if has_sections else []
            writer.writerow(map(_cell, [student.label, student.person.name, *values, *own]))

        def note(name: str, standings: Sequence[Standing]) -> None:
            caveats.append(caveat(book.ledger(name), in_section(standings, section)))

        if layout == "table":
            names = book.assignments
            heading = ["student", "name", *names, "total", "status", "dropped", *further]
            writer.writerow(map(_cell, heading))
            for student, values in _table(book, note):
                if not section or student.is_in(section):
                    write(student, values)
        else:
            writer.writerow([*(TOTALS if layout == "totals" else QUESTIONS).split(","), *further])
            for name in assignments or book.under_way():
                ledger, standings = book.ledger(name), book.standings(name)
                note(name, standings)
                rows = _totals if layout == "totals" else _questions
                for student, values in rows(ledger, in_section(standings, section)):
                    write(student, values)
    return Exported(text.getvalue(), tuple(caveats))


def _totals(ledger: Ledger, standings: Sequence[Standing]) -> Iterator[tuple[Student, Values]]:
    settings = ledger.course.settings
    zone = settings.zone

    def local(time: datetime | None) -> str | None:
        return time.astimezone(zone).isoformat(" ", "seconds") if time else None

    for one in standings:
        penalty = None if one.raw_score is None else one.penalty
        marks = [one.score, one.max_score, one.raw_score, penalty]
        times = [local(one.submitted), local(one.timing.due)]
        slip_days = [one.timing.slip_days] if settings.late.slip_days else []
        yield one.student, [ledger.name, one.status, *marks, *times, *slip_days]


def _questions(ledger: Ledger, standings: Sequence[Standing]) -> Iterator[tuple[Student, Values]]:
    """A student's rows add up to their score and to the maximum."""
    asked = [question for question in ledger.questions if question.is_graded]
    uncounted = outside_maximum(ledger)
    for one in standings:
        for position, question in enumerate(asked):
            status, points = one.status, None
            if one.raw_score is not None:
                score = one.scores[position]
                status, points = AWAITING if score.outstanding else GRADED, score.points
            most = 0 if question.key in uncounted else question.points
            yield one.student, [ledger.name, question.notebook, question.name, status, points, most]
        if one.penalty:
            yield one.student, [ledger.name, "", "late penalty", one.status, -one.penalty, 0]


def _table(book: Gradebook, note: Observer) -> Iterator[tuple[Student, Values]]:
    """A cell that has no final score says why."""
    for total in course_totals(book, note):
        cells = [
            part.score if part.status in (GRADED, OPEN) else part.status
            for part in total.parts.values()
        ]
        yield total.student, [*cells, total.percent, total.status, " ".join(total.dropped)]


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return as_text(" ".join(value.splitlines()))
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")
