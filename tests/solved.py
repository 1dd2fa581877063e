"""The reference solutions of this course, as ordinary Python objects."""

import contextlib
import functools
import json
import re
from pathlib import Path
from types import SimpleNamespace

import matplotlib

ROOT = Path(__file__).parent.parent


def without_magics(source):
    return re.sub(r"(?m)^( *)%\w.*", r"\1pass", source)


@functools.cache
def solved(assignment):
    """Run the set-up and answer cells of a source notebook, and return their names."""
    matplotlib.use("agg")
    folder = ROOT / "source" / assignment
    names = {"__name__": assignment}
    for cell in json.loads((folder / f"{assignment}.ipynb").read_bytes())["cells"]:
        role = cell["metadata"].get("nbgrader", {})
        wanted = (role.get("solution") or role.get("locked")) and not role.get("grade")
        if cell["cell_type"] == "code" and wanted:
            with contextlib.chdir(folder):
                exec(without_magics("".join(cell["source"])), names)
    return SimpleNamespace(**names)
