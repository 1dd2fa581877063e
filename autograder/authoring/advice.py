"""What an author may not have meant. None of it stops a release."""

import re
from collections.abc import Iterator

from autograder.course.folder import Course
from autograder.course.imports import taken_from
from autograder.judge.notebook import texts
from autograder.judge.notebook.statements import statements_in
from autograder.marking.schemes import REST, items_from
from autograder.records import Assignment, Cell
from autograder.roles import ANSWERS

RELOADS = re.compile(r"_ext +(autograder|autoreload)|\breload\(|%run\b")


def advice(course: Course, assignment: Assignment) -> Iterator[str]:
    source = assignment.source
    for name in course.nested_notebooks(source.name):
        yield (
            f"{name} is in a subfolder, so students do not get it. To hand it out, move it beside "
            "the other notebooks."
        )
    cells = [cell for notebook in source.notebooks for cell in notebook.cells]
    for cell in cells:
        if not cell.file and (heading := _lost_heading(cell)):
            yield (
                f"{cell.grade_id} has no solution markers, so students get none of it, not even "
                f"`{heading}`. To keep that line, put `### BEGIN SOLUTION` below it and "
                "`### END SOLUTION` after the answer."
            )
        items = items_from(cell.scheme, cell.points) if cell.scheme else ()
        for rest in (it.points for it in items if it.text == REST):
            yield (
                f"The mark scheme of {cell.grade_id} names no rubric item for {rest:g} of its "
                f"{cell.points:g} points. Write each part as `1 point for ...`, on its own line."
            )
    code = [it.source for it in cells if it.cell_type == "code"]
    for path, file in source.exercise_files.items():
        if any(taken_from(file, it) for it in code) and not any(map(RELOADS.search, code)):
            yield (
                f"A kernel imports {path} only once, so tests would miss a student's edits. Put "
                "`%load_ext autograder` above the import: it loads an edited file again."
            )
        if any(it.text.startswith("raise ") for it in statements_in(file.released)):
            yield (
                f"{path} has a solution outside any function, so nothing can be imported from it "
                "until a student has written that part."
            )


def _lost_heading(cell: Cell) -> str:
    """Return the first `def` or `class` line of an answer that is all replaced by the stub."""
    is_unmarked = cell.role in ANSWERS and cell.cell_type == "code" and cell.worked == cell.source
    if not is_unmarked:
        return ""
    definitions = (it.text for it in statements_in(cell.source) if it.is_definition)
    rows = (row for text in definitions for row in text.split("\n") if texts.defines(row))
    return next((row for row in rows if row not in cell.released), "")
