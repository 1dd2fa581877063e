"""Versions of a notebook with chosen answers."""

import json
from collections.abc import Callable

from autograder.judge.notebook.outputs import write_notebook
from autograder.judge.notebook.rebuilt import Placed, Rebuilt
from autograder.records import Cell, Notebook, Source


def blank(cell: Cell) -> str:
    return cell.released


def worked(cell: Cell) -> str:
    return cell.worked or cell.released


def version(source: Source, text: Callable[[Cell], str]) -> dict[str, bytes]:
    """Return the notebooks and exercise files by path, with `text(cell)` in each cell."""
    notebooks = {f"{it.name}.ipynb": notebook_file(it, text) for it in source.notebooks}
    return notebooks | {path: text(cell).encode() for path, cell in source.exercise_files.items()}


def notebook_file(notebook: Notebook, text: Callable[[Cell], str]) -> bytes:
    """Return the notebook as Jupyter saves it."""
    cells = [Placed(it.cell_type, text(it), it, it.attachments) for it in notebook.own_cells]
    document = json.loads(write_notebook(Rebuilt(notebook, cells, []), {}))
    for cell in document["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
    return f"{json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
