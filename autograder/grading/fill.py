"""`export --into`: marks into the gradebook that an LMS gave out, ready to upload."""

from collections import defaultdict
from pathlib import Path

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import gradebook
from autograder.gradebook.standings import GRADED, MISSING, standings
from autograder.grading.export import some, untimed
from autograder.intake.identities import refuse_other_worksheet, rows_of_students
from autograder.lms.gradebooks import Column, find_column
from autograder.lms.sheets import read_sheet
from autograder.lms.table import Row


def fill(
    course: Course, assignment: str, path: Path, heading: str | None, out_of: float | None
) -> tuple[bytes, list[str]]:
    """The filled-in file, and lines on every student who got no mark in it."""
    sheet = read_sheet(path)
    column = find_column(sheet, assignment, heading)
    with gradebook(course) as db:
        refuse_other_worksheet(db, assignment, sheet)
        found = {one.student: one for one in standings(course, db, assignment)}
        students, doubts, by_name = rows_of_students(course, db, assignment, sheet)
    values: dict[Row, str] = {}
    notes: dict[str, list[str]] = defaultdict(list)
    scales = set()
    for row, person in sheet.people.items():
        one = found.get(students.get(row, ""))
        if one is None:
            who = person.name or person.ids[0][1]
            notes["Left alone, no submission fits"].append(f"{who} (line {row.line})")
        elif one.status != GRADED or one.score is None:
            notes[f"Left alone, {one.status}"].append(one.student)
        elif closed := column.closed(row):
            notes[f"Left alone, {closed}"].append(one.student)
        elif not one.max_score:
            raise UserError(f"{assignment} is worth no points, so there is nothing to scale.")
        else:
            most = out_of or column.maximum(row)
            scales.add(f"scaled from {one.max_score:g} to {most:g}" if most else _unscaled(column))
            mark = one.score * (most or one.max_score) / one.max_score
            if most and mark > most + 0.005 and sheet.is_worksheet:
                notes["Cut to the maximum, as Moodle ignores a higher mark"].append(one.student)
                mark = most
            values[row] = column.written(mark)
            if column.number(row[column.index]) not in (None, column.number(values[row])):
                change = f"{one.student} ({row[column.index]} to {values[row]})"
                notes["Replaced another mark"].append(change)
    how = "".join(f", {scale}" for scale in sorted(scales))
    lines = [f"Filled {len(values)} of {len(sheet.people)} rows of {column.heading!r}{how}."]
    lines += [*sheet.skipped, *(f"{note}: {', '.join(who)}." for note, who in notes.items())]
    lines += [f"Matched by name alone: {some(by_name)}."] * bool(by_name)
    doubts = {who: why for who, why in doubts.items() if who in found}
    if doubts:
        lines.append("Handed in, but NOT in the file:")
        lines += [f"  {student}: {why}" for student, why in sorted(doubts.items())]
        lines.append(
            f"  Load a class list with names and ids (autograder roster FILE), then say whose "
            f"each is: autograder match {assignment} ID STUDENT"
        )
    lines += untimed(course, assignment, [one for one in found.values() if one.status != MISSING])
    return sheet.table.with_column(column.index, values), lines


def _unscaled(column: Column) -> str:
    return f"not scaled: {column.sheet.table.path.name} gives no maximum (see --out-of)"
