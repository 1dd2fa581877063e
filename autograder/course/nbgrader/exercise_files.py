"""A source's `.py` files that students complete, each as the answer cell that stands for it."""

import importlib.util
from collections.abc import Collection, Mapping

from nbformat.v4 import new_code_cell, new_notebook
from nbgrader import preprocessors as steps
from nbgrader import utils

from autograder.course.folder import Course
from autograder.course.nbgrader.markers import Markers, markers_of, region
from autograder.course.nbgrader.prepare import QUIET
from autograder.errors import UserError
from autograder.judge.notebook.handed_in import file_id
from autograder.records import Cell, digest


def exercise_files(
    course: Course, assignment: str, files: Mapping[str, bytes], replaceable: Collection[str]
) -> list[Cell]:
    """Return the files that have solution markers, or whose submitted version is set to count."""
    markers, cells = markers_of(course), []
    for name, content in sorted(files.items()):
        is_marked = any(mark.encode() in content for mark in markers.solution)
        if not name.endswith(".py") or not (is_marked or name in replaceable):
            continue
        try:
            source = importlib.util.decode_source(content)
            released = _stub(course, source, markers) if is_marked else source
        except (RuntimeError, SyntaxError, ValueError) as error:
            path = course.path("source", assignment) / name
            raise UserError(f"{path}: {error}") from None
        shown = region(markers.hidden).sub("", source)
        cells.append(_cell(name, source, released, markers.worked(shown), markers))
    return cells


def _stub(course: Course, source: str, markers: Markers) -> str:
    if markers.solution[0] not in source:  # nbgrader would make a stub of the whole file
        markers.refuse_broken(source, source)
    notebook = new_notebook(cells=[new_code_cell(source)])
    for step in (steps.ClearSolutions, steps.ClearHiddenTests, steps.ClearMarkScheme):
        worker = step(config=course.config, log=QUIET, enforce_metadata=False)
        notebook, _ = worker.preprocess(notebook, {})
    released: str = notebook.cells[0].source
    markers.refuse_broken(source, released)
    return released


def _cell(name: str, source: str, released: str, worked: str, markers: Markers) -> Cell:
    about = {"grade": False, "locked": False, "solution": True, "task": False}
    metadata = {
        "nbgrader": {**about, "grade_id": file_id(name), "schema_version": 3},
        "autograder": {"file": name},
    }
    return Cell(
        cell_type="code",
        role="answer",
        source=source,
        released=released,
        id=f"file-{digest(name)[:8]}",
        grade_id=file_id(name),
        worked=worked,
        scheme="\n".join(region(markers.scheme).findall(source)).strip(),
        checksum=utils.compute_checksum(new_code_cell(released, metadata=metadata)),
        metadata=metadata,
        file=name,
    )
