"""Source notebooks through nbgrader's own steps, to the versions that we hand out and grade."""

import contextlib
import copy
import json
import logging
import random
import re
import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import ResourcesDict
from nbgrader import preprocessors as steps
from nbgrader import utils
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import MetadataValidator
from traitlets.utils.importstring import import_item

from autograder.checks.declarations import HIDDEN_FOLLOW
from autograder.course.exercises import with_exercises
from autograder.course.folder import Course
from autograder.course.nbgrader.markers import Markers, markers_of, region
from autograder.course.nbgrader.running import cell_name, run, run_naming_cells
from autograder.errors import UserError
from autograder.records import Cell, Notebook, digest
from autograder.roles import ANSWERS, is_check_text, role_of

QUIET = logging.Logger("nbgrader", logging.CRITICAL)  # its errors arrive as exceptions too


def prepare(course: Course, assignment: str, path: Path) -> Notebook:
    """Return a source notebook with headers, generated tests, and each cell's released text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            source = _read(path)
            _refuse_other_languages(source, path)
            return _prepare(course, assignment, path, source)
    except UserError:
        raise
    except Exception as error:  # nbgrader reports an author's slip with any kind of exception
        raise UserError(f"{path}: {' '.join(str(error).split())[:600]}") from error


def _read(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
    notebook = nbformat.reads(text, as_version=4)
    # nbformat invents a random id where one is missing or repeated; a release must not vary.
    for cell in notebook.cells:
        if cell.get("id", "") not in text:
            del cell["id"]
    return MetadataValidator().upgrade_notebook_metadata(notebook)


def _refuse_other_languages(notebook: Any, path: Path) -> None:
    language = notebook.metadata.get("kernelspec", {}).get("language") or "python"
    if language.lower() != "python":
        raise UserError(
            f"{path} is a notebook in {language}. autograder grades Python notebooks only: "
            "use stock nbgrader for this assignment."
        )


def _prepare(course: Course, assignment: str, path: Path, notebook: Any) -> Notebook:
    resources = ResourcesDict(
        metadata=ResourcesDict(name=path.stem, path=str(path.parent)),
        nbgrader={"assignment": assignment, "notebook": path.stem, "student": "."},
    )

    def apply(step: Any, notebook: Any, **options: Any) -> Any:
        if step.__module__.startswith("nbgrader."):
            worker = step(config=course.config, log=QUIET, **options)
            _give_absolute_paths(worker, course.root, path.parent)
            return run_naming_cells(worker, notebook, resources)
        # nbgrader runs a course's own step in the course's folder. Only the step knows which
        # relative paths it opens, so nothing short of that folder will do.
        with contextlib.chdir(course.root):
            return run(step(config=course.config, log=QUIET, **options), notebook, resources)

    random.seed(digest(assignment, path.stem))  # the salt of hashed AUTOTESTs
    default = GenerateAssignment.preprocessors.default()
    source: Any = None
    for step in course.option("GenerateAssignment", "preprocessors", default):
        step = _step_class(step, course.root)
        if issubclass(step, steps.ClearSolutions):
            source = copy.deepcopy(notebook)
        if issubclass(step, steps.ClearMarkScheme):  # we also allow them in written answers
            notebook = apply(step, notebook, enforce_metadata=False)
        elif not issubclass(step, steps.SaveCells):  # `register` does that, and keeps marks
            notebook = apply(step, notebook)
        if issubclass(step, steps.ClearHiddenTests) and source is not None:
            for original, cell in zip(source.cells, notebook.cells, strict=False):
                if is_check_text(cell.source) and _tests(cell.source) != _tests(original.source):
                    cell.source = f"{cell.source.rstrip()}\n\n\n{HIDDEN_FOLLOW}"
    if source is None or len(source.cells) != len(notebook.cells):
        raise UserError(
            f"{path}: GenerateAssignment.preprocessors must include ClearSolutions, "
            "and no step after it may add or remove cells."
        )
    markers = markers_of(course)
    cells, ids = [], set()
    for position, (original, released) in enumerate(zip(source.cells, notebook.cells, strict=True)):
        name = released.get("id", "")
        if not name or name in ids:
            name = f"cell-{digest(position, released.source)[:8]}"
        ids.add(name)
        try:
            cells.append(_cell(name, original, released, markers))
        except ValueError as error:
            raise ValueError(f"{cell_name(position, original)}: {error}") from None
    return with_exercises(Notebook(path.stem, tuple(cells), _plain(notebook.metadata)))


def _step_class(step: Any, root: Path) -> Any:
    if not isinstance(step, str):
        return step
    if step.startswith("nbgrader."):
        return import_item(step)
    with contextlib.chdir(root):  # a course's own module may open its files when it is imported
        return import_item(step)


def _give_absolute_paths(worker: Any, root: Path, assignment: Path) -> None:
    """Point nbgrader's step at the files that it would look for in the working folder."""
    if isinstance(worker, steps.IncludeHeaderFooter):
        if worker.header:
            worker.header = str(root / worker.header)
        if worker.footer:
            worker.footer = str(root / worker.footer)
    elif isinstance(worker, steps.InstantiateTests):
        own = assignment / worker.autotest_filename
        worker.autotest_filename = str(own if own.exists() else root / worker.autotest_filename)


def _tests(source: str) -> list[str]:
    return re.findall(r"^\s*(?:def test|assert).*", source, re.MULTILINE)


def _cell(name: str, original: Any, released: Any, markers: Markers) -> Cell:
    role = role_of(released.metadata, released.source)
    about = released.metadata.get("nbgrader", {})
    if is_check_text(original.source) and role != "check":
        raise ValueError(
            "it is not marked as autograder tests. Set its type, id and points in the "
            "nbgrader panel."
        )
    markers.refuse_broken(original.source, released.source)
    stored = copy.deepcopy(released)
    if role in ("test", "task"):
        stored.source = original.source
    return Cell(
        cell_type=released.cell_type,
        role=role,
        source=original.source,
        released=released.source,
        id=name,
        grade_id="" if role == "free" else about["grade_id"],
        points=float(about.get("points") or 0),
        worked=markers.worked(original.source) if role in ANSWERS else "",
        scheme="\n".join(region(markers.scheme).findall(original.source)).strip(),
        checksum="" if role == "free" else utils.compute_checksum(stored),
        metadata=_plain(released.metadata),
        # A picture that only a model answer shows must not travel with the stub.
        attachments={
            file: _plain(picture)
            for file, picture in released.get("attachments", {}).items()
            if released.source == original.source or file in released.source
        },
    )


def _plain(node: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(node)))
