"""After a student edits a file, a real kernel's next cell has the new code."""

import nbformat
import pytest
from nbclient import NotebookClient

FIRST = "LIMIT = 1\ndef f():\n    return 1\ndef gone():\n    pass\n"
SECOND = "LIMIT = 2\ndef f():\n    return 2\n"
# What the notebook runs first, and what then prints True.
USES = {
    "module": ("import {0}", "{0}.f() == 2 and not hasattr({0}, 'gone')"),
    "names": ("from {0} import f, LIMIT, gone", "(f(), LIMIT) == (2, 2) and 'gone' not in dir()"),
    "alias": ("from {0} import f as g\nother = 1", "(g(), other) == (2, 1)"),
    "through_another": ("from via import f", "f() == 2"),
    "run": ("%run {0}.py\nkept = 1", "(f(), kept) == (2, 1)"),
    "forgotten": ("from {0} import f\nkept = 1\ndel sys.modules['{0}']", "(f(), kept) == (2, 1)"),
}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    (folder / "via.py").write_text("from through_another_work import f\n")
    texts = [
        "import sys\nfrom autograder.checks.reloading import Reloader\nReloader(get_ipython())"
    ]
    for name, (first, then) in USES.items():
        (folder / f"{name}_work.py").write_text(FIRST)
        steps = first.format(f"{name}_work").split("\n")
        edit = f"with open('{name}_work.py', 'w') as file: file.write({SECOND!r})"
        texts += [*steps, edit, f"print({then.format(f'{name}_work')})  # {name}"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(it) for it in texts])
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    cells = (it for it in notebook.cells if it.source.startswith("print"))
    return {it.source.split("# ")[-1]: "".join(out.text for out in it.outputs) for it in cells}


@pytest.mark.parametrize("name", USES)
def test_an_edit_reaches_the_notebook_and_is_announced(printed, name):
    assert printed[name] == f"{name}_work.py has changed, and was loaded again.\nTrue\n"
