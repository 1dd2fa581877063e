"""Runs one of nbgrader's steps on a notebook, and says in which cell an author's slip is."""

import copy
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors as steps
from nbgrader.nbgraderformat import ValidationError

CELL_BY_CELL = (
    steps.CheckCellMetadata,
    steps.ClearSolutions,
    steps.ClearHiddenTests,
    steps.ClearMarkScheme,
)
WRONG_TYPE = {
    "Solution region detected": '"Autograded answer" or "Manually graded answer", with an id',
    "Hidden test region detected": '"Autograder tests", with an id and points',
}


def run(worker: Any, notebook: Any, resources: Any) -> Any:
    return worker(notebook, resources)[0] if worker.enabled else notebook


def run_naming_cells(worker: Any, notebook: Any, resources: Any) -> Any:
    """Run one of nbgrader's steps. Its errors name no cell, so each is then tried alone."""
    cells = copy.deepcopy(notebook.cells) if isinstance(worker, CELL_BY_CELL) else []
    try:
        return run(worker, notebook, resources)
    except FileNotFoundError as error:
        if not isinstance(worker, steps.InstantiateTests):
            raise ValueError(f"it needs {error.filename}, which does not exist.") from None
        raise ValueError(
            f"it has AUTOTEST lines, but no {Path(worker.autotest_filename).name} says how to "
            "expand them. Put that file in the course's folder, or beside the notebook."
        ) from None
    except (RuntimeError, ValidationError) as error:
        for position, cell in enumerate(cells):
            name = cell_name(position, cell)
            try:
                run(worker, nbformat.NotebookNode(notebook, cells=[cell]), resources)
            except (RuntimeError, ValidationError) as own:
                raise ValueError(f"{name}: {_cause(own)}") from None
        raise ValueError(_cause(error)) from None


def cell_name(position: int, cell: Any) -> str:
    start = cell.source.strip().partition("\n")[0][:60]
    grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
    return f"cell {position + 1} ({grade_id or f'`{start}`'})"


def _cause(error: BaseException) -> str:
    if isinstance(error, ValidationError):  # nbgrader puts a general sentence in its place
        error = error.__context__ or error
    text = str(getattr(error, "message", error))
    for start, kind in WRONG_TYPE.items():
        if text.startswith(start):
            return f"its markers need a cell of the type {kind}. Set that in the nbgrader panel."
    return text
