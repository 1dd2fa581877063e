"""Run a source notebook, so that tests can compare what its text says with what its cells find."""

import contextlib
import io
import json
import re
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import matplotlib
import matplotlib.pyplot as plt
import pytest
from solved import ROOT, without_magics

NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?%?)"


@dataclass(frozen=True)
class Run:
    """A notebook that has been run. Each dict has cell ids as its keys."""

    text: dict[str, str]
    points: dict[str, float]
    after: dict[str, SimpleNamespace]  # the notebook's names, as they stood after the cell
    axes: dict[str, list[plt.Axes]]  # of all the figures that the cell made

    def says(self, cell, words):
        """Fail unless the cell holds these words, so that a test cannot outlive its claim."""
        assert words in self.text[cell], f"The cell {cell} no longer says: {words}"

    def number(self, cell, words):
        """Return the number that the cell has in place of the # in these words."""
        return self._read(cell, words)[0]

    def about(self, cell, words):
        """Return an object equal to whatever rounds to that number."""
        value, last_place = self._read(cell, words)
        # A little over half a place, so that a value on the boundary may round either way.
        return pytest.approx(value, abs=0.6 * last_place)

    def _read(self, cell, words):
        found = re.search(NUMBER.join(map(re.escape, words.split("#"))), self.text[cell])
        assert found, f"The cell {cell} no longer says: {words}"
        unit = 0.01 if found[1].endswith("%") else 1
        digits = found[1].removesuffix("%").replace(",", "")
        return float(digits) * unit, 10.0 ** -len(digits.partition(".")[2]) * unit

    def assert_points_add_up(self):
        """Compare the points in the title, the headings and the questions with the cells' own."""
        assert sum(self.points.values()) == self.number("title", "**Points:** #")
        cells = list(self.text)
        headings = [cell for cell in cells if re.search(r"^## ", self.text[cell], re.MULTILINE)]
        for place, cell in enumerate(cells):
            if stated := re.search(r"\*\*[\w ]+ \((\d+) points?\)", self.text[cell]):
                graded = next(it for it in cells[place:] if it in self.points)
                assert self.points[graded] == int(stated[1]), cell
        for heading, following in zip(headings, headings[1:], strict=False):
            if stated := re.search(r"^## .*\(([\d +]+) points\)", self.text[heading], re.MULTILINE):
                section = cells[cells.index(heading) : cells.index(following)]
                earned = [self.points[it] for it in section if it in self.points]
                parts = [int(part) for part in stated[1].split("+")]
                # A heading counts either its whole section, or the exercises that open it.
                assert sum(parts) == sum(earned) or parts == earned[: len(parts)], heading


def run(assignment, notebook=None):
    """Run every code cell but the checks and the sliders. Figures are built and never drawn."""
    matplotlib.use("agg")
    folder = ROOT / "source" / assignment
    names = {"__name__": assignment}
    result = Run({}, {}, {}, {})
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        matplotlib.rc_context(),
    ):
        for cell in json.loads((folder / f"{notebook or assignment}.ipynb").read_bytes())["cells"]:
            source = result.text[cell["id"]] = "".join(cell["source"])
            role = cell["metadata"].get("nbgrader", {})
            if role.get("grade"):
                result.points[cell["id"]] = role["points"]
            elif cell["cell_type"] == "code" and "ipywidgets" not in source:
                result.axes[cell["id"]] = _execute(source, names)
                result.after[cell["id"]] = SimpleNamespace(**names)
    return result


def _execute(source, names):
    """Run one cell, and return the axes of the figures that it shows."""
    axes = []

    def show():
        for number in plt.get_fignums():
            axes.extend(plt.figure(number).axes)
        plt.close("all")

    plt.close("all")
    with mock.patch.object(plt, "show", show):
        exec(without_magics(source), names)
    return axes
