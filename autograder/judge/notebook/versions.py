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
    """Return the notebooks by file name, with `text(cell)` in each cell, as Jupyter saves them."""
    return {f"{notebook.name}.ipynb": _file(notebook, text) for notebook in source.notebooks}


def _file(notebook: Notebook, text: Callable[[Cell], str]) -> bytes:
    cells = [Placed(it.cell_type, text(it), it, it.attachments) for it in notebook.cells]
    document = json.loads(write_notebook(Rebuilt(notebook, cells, []), {}))
    for cell in document["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
    return f"{json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
