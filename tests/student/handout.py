"""A small release, and a real kernel to run it in."""

import contextlib
import json
import os

import nbclient
import nbformat
from authoring import answer, cell, check, locked, notebook

from autograder.authoring.runtime import with_runtime
from autograder.checks.declarations import HIDDEN_FOLLOW

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
SETUP = "%load_ext autograder\nimport numpy as np"
CHECK_DOUBLE = """%%check double
def test_two(student):
    \"""Twice two\"""
    assert_close(student.double(2), 4)
"""
CHECK_LETTER = f"""%%check letter
@pytest.mark.points(0)
def test_form(student):
    \"""One of the letters\"""
    assert_choice(student.letter, options="abcd", choose=1)
{HIDDEN_FOLLOW}
"""
TEXTS = {
    "setup": SETUP,
    "double": "def double(x):\n    raise NotImplementedError()",
    "figure": "for row in double(np.eye(2)):\n    last = row",
    "caption": "print(last)",
    "letter": STUB,
    "use": "print(letter)",
    "end": "print('the end')",
}


def cells(**changed):
    texts = TEXTS | changed
    return [
        locked("setup", texts["setup"]),
        answer("double", texts["double"]),
        check("check_double", 1, CHECK_DOUBLE),
        cell(texts["figure"], id="figure"),
        cell(texts["caption"], id="caption"),
        answer("letter", texts["letter"]),
        check("check_letter", 1, CHECK_LETTER),
        cell(texts["use"], id="use"),
        cell(texts["end"], id="end"),
    ]


def hand_out(folder, cells, files=None):
    """Write the notebook as `release` would hand it out, and return its path."""
    given = {"lab.ipynb": json.dumps(notebook(cells)).encode(), **(files or {})}
    for name, content in with_runtime(given).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "lab.ipynb"


def run_all(path, env=None, **options):
    """Return the cells that ran, by id. Like Jupyter's Run All, it stops at an error."""
    document = nbformat.read(path, 4)
    client = nbclient.NotebookClient(
        document, resources={"metadata": {"path": str(path.parent)}}, **options
    )
    kept = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    with contextlib.suppress(nbclient.exceptions.CellExecutionError):
        client.execute(env=kept | (env or {}))
    return {it.id: it for it in document.cells if it.get("execution_count")}


def shown(cell):
    """Return all the text that a cell shows."""
    parts = (
        it.get("text") or "\n".join(it.get("traceback", [])) or it.data.get("text/plain", "")
        for it in cell.outputs
    )
    return "\n".join(part.strip() for part in parts)


def errors(ran):
    return [it.ename for cell in ran.values() for it in cell.outputs if it.output_type == "error"]
