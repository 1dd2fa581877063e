"""Companion notebooks, which students get as given files and the grader never runs or expects."""

import json
from collections.abc import Iterable

from msgspec.structs import replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.choosing import Ungradable, is_notebook
from autograder.judge.notebook.reading import UnreadableNotebook, Written, read_cells
from autograder.records import Assignment, Submission
from autograder.roles import role_of


def is_companion(content: bytes) -> bool:
    """Return whether a notebook is marked as a companion, and has no answer and no graded cell."""
    if b'"companion"' not in content:
        return False
    try:
        notebook = json.loads(content)
        cells = notebook["cells"]
        return notebook["metadata"]["autograder"]["companion"] is True and all(
            role_of(cell["metadata"], "") in ("free", "locked") for cell in cells
        )
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return False


def without_outputs(content: bytes) -> bytes:
    """Return a companion as students get it."""
    notebook = json.loads(content)
    notebook["metadata"].pop("widgets", None)  # the saved state of widgets has outputs too
    for cell in notebook["cells"]:
        cell["metadata"].pop("execution", None)
        if cell.get("cell_type") == "code":
            cell.update(outputs=[], execution_count=None)
    return f"{json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()


def without_companions(assignment: Assignment, submission: Submission) -> Submission:
    """Leave out the student's copies of companions, unless exercises are answered in them.

    Raise `Ungradable` if a companion was handed in instead of the work.
    """
    source, files = assignment.source, submission.files
    companions = [it for name, it in assignment.files.items() if name.endswith(".ipynb")]
    expected = [f"{it.name}.ipynb" for it in source.notebooks]
    if not companions or files.keys() <= set(expected):
        return submission
    given = list(map(read_cells, companions))
    asked = {name for it in source.notebooks for cell in it.cells for name in texts.asks_for(cell)}
    notebooks = [name for name, content in sorted(files.items()) if is_notebook(name, content)]
    copies = [it for it in notebooks if it not in expected and _is_copy(files[it], given, asked)]
    if copies and copies == notebooks and not source.exercise_files:
        left_out = [note.text for note in submission.notes]
        reason = f"{copies[0]} is a companion, which is not graded, and {expected[0]} is missing."
        raise Ungradable("wrong assignment", " ".join([reason, *left_out]))
    return replace(submission, files={name: it for name, it in files.items() if name not in copies})


def _is_copy(content: bytes, given: list[list[Written]], asked: set[str]) -> bool:
    """An LMS changes a file's name, and an editor may drop its metadata. So its text counts too."""
    try:
        cells = read_cells(content)
    except UnreadableNotebook:
        return False
    ours = {cell.text for companion in given for cell in companion}
    added = [cell for cell in cells if cell.text not in ours]
    if any(cell.grade_id or texts.defines(cell.text) & asked for cell in added):
        return False
    sent = _lines(cells)
    is_alike = any(2 * len(lines & sent) > len(lines) for lines in map(_lines, given))
    return is_alike or is_companion(content)


def _lines(cells: Iterable[Written]) -> set[str]:
    return {line for cell in cells for line in texts.lines(cell.text)}
