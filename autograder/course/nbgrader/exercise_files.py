"""A source's `.py` files that students complete, each as the answer cell that stands for it."""

import importlib.util
from collections.abc import Collection, Mapping

from nbformat.v4 import new_code_cell, new_notebook
from nbgrader import preprocessors as steps
from nbgrader import utils

from autograder.course.folder import Course
from autograder.course.imports import is_asked_for
from autograder.course.nbgrader.markers import Markers, markers_of, region
from autograder.course.nbgrader.prepare import QUIET
from autograder.errors import UserError
from autograder.judge.notebook.handed_in import file_id
from autograder.records import Cell, Source, digest


def exercise_files(
    course: Course, source: Source, files: Mapping[str, bytes], replaceable: Collection[str]
) -> list[Cell]:
    """Return the used files that have solution markers, and those that are set to be kept."""
    markers, cells = markers_of(course), []
    modules = {name: it for name, it in sorted(files.items()) if name.endswith(".py")}
    in_notebooks = [cell.source for notebook in source.notebooks for cell in notebook.cells]
    for name, content in modules.items():
        is_marked = any(mark.encode() in content for mark in markers.solution)
        others = (it.decode(errors="replace") for other, it in modules.items() if other != name)
        if name in replaceable or (is_marked and is_asked_for(name, [*in_notebooks, *others])):
            try:
                text = importlib.util.decode_source(content)
                released = _stub(course, text, markers) if is_marked else text
            except (RuntimeError, SyntaxError, ValueError) as error:
                raise UserError(f"{course.path('source', source.name) / name}: {error}") from None
            cells.append(_cell(name, text, released, markers))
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


def _cell(name: str, source: str, released: str, markers: Markers) -> Cell:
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
        worked=markers.worked(region(markers.hidden).sub("", source)),
        scheme="\n".join(region(markers.scheme).findall(source)).strip(),
        checksum=utils.compute_checksum(new_code_cell(released, metadata=metadata)),
        metadata=metadata,
        file=name,
    )
