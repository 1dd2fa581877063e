"""The reference solutions of this course, as ordinary Python objects."""

import contextlib
import functools
import json
from pathlib import Path
from types import SimpleNamespace

import matplotlib

ROOT = Path(__file__).parent.parent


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
            lines = "".join(cell["source"]).splitlines()
            with contextlib.chdir(folder):
                exec("\n".join(line for line in lines if not line.startswith("%")), names)
    return SimpleNamespace(**names)
