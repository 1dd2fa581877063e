"""Draws each distinct figure of a class once.

Where a given cell shows a figure, the student's process sends a sketch of it. Once the notebook has
ended, the judge puts a picture in each sketch's place. A new sketch goes to a painter: a fresh,
confined process that is given nothing else. So a picture depends on its sketch alone, and goes only
to those who sent the very same bytes. Nothing comes back to the student's process.

If a painter meets anything unusual, the notebook runs again and draws for itself.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

import msgspec

from autograder.judge.execution.requests import Purpose
from autograder.judge.execution.running import MAX_OUTPUT, Run, Workspace
from autograder.judge.execution.shelf import Shelf
from autograder.judge.notebook.outputs import CellReport, Display
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.sandbox.inside.sketches import name_of
from autograder.sandbox.outside.process import Session, trusted
from autograder.sandbox.outside.watchdog import Stopped

# Drawing settles a figure's ticks, limits and layout, and calls back. These could notice, or set
# something that drawing reads and a sketch lacks. The exceptions are common in other libraries.
NOTICES_DRAWING = re.compile(
    r"\.get_(?!params|feature_names|dummies|traced_memory)|\.axis\(\)|\.[xy]lim\(\)|\.[xy]ticks\(\)"
    r"|\.(bbox|viewLim|callbacks|properties|findobj|trans[A-Z]\w*\.)"
    r"|\b(getp|canvas|plotcheck|set_epoch|setlocale|seterr)\b"
)
MAX_CELL = 4 * 2**20  # well below the limit on a cell's pictures, which only drawing enforces
PATIENCE = 20  # new sketches of one cell, before it matters whether any come again
COST_OF_FAILURE = 10  # in new sketches; the notebook runs again


def notices_drawing(rebuilt: Rebuilt, files: Mapping[str, bytes]) -> bool:
    """Return whether any code of the student's or the author's might tell a drawn figure."""
    code = [it.text for it in rebuilt.cells if it.cell_type == "code"]
    code += [it.source for it in rebuilt.notebook.cells if it.automatic]
    code += [it.decode(errors="replace") for name, it in files.items() if name.endswith(".py")]
    return any(map(NOTICES_DRAWING.search, code))


class Gallery:
    """Makes the shown runs of one workspace."""

    def __init__(self, workspace: Workspace, kernel: str, shelf: Shelf) -> None:
        self.workspace, self.kernel, self.shelf = workspace, kernel, shelf
        # By notebook: how many have run here, and how many of those had to run again.
        self.runs, self.repeats = Counter[str](), Counter[str]()
        # By notebook and cell id:
        self.new: Counter[tuple[str, str]] = Counter()
        self.known: Counter[tuple[str, str]] = Counter()
        self.seconds = 0.0  # that are left for painting this run's sketches

    @contextlib.contextmanager
    def showing(self, rebuilt: Rebuilt, files: Mapping[str, bytes]) -> Iterator[Run]:
        if cells := self._worth_sketching(rebuilt, files):
            with self.workspace.running(rebuilt, files, Purpose(sketched=cells)) as run:
                if self._put_pictures(rebuilt, run):
                    yield run
                    return
            self.repeats[rebuilt.notebook.name] += 1
        with self.workspace.running(rebuilt, files, Purpose()) as run:
            yield run

    def _worth_sketching(self, rebuilt: Rebuilt, files: Mapping[str, bytes]) -> frozenset[str]:
        """A painter takes longer than the notebook would, so it pays only if figures recur."""
        name = rebuilt.notebook.name
        self.runs[name] += 1
        is_first = self.runs[name] == 1  # and it may be the only one
        is_futile = self.repeats[name] > 3 + self.runs[name] / 4
        if is_first or is_futile or notices_drawing(rebuilt, files):
            return frozenset()
        keys = [(name, it.id) for it in rebuilt.notebook.cells]
        return frozenset(it[1] for it in keys if self.new[it] < PATIENCE + 2 * self.known[it])

    def _put_pictures(self, rebuilt: Rebuilt, run: Run) -> bool:
        """Return whether the outputs are now as if the notebook had drawn its figures."""
        limits, size = self.workspace.limits, run.session.output
        if sum(len(it.sketches) for it in run.reports.values()) > limits.figures:
            return False  # only code that was written to do so sends more
        self.seconds = limits.cell_seconds
        for position, report in run.reports.items():
            origin = rebuilt.cells[position].origin
            if report.sketches:
                cell = rebuilt.notebook.name, origin.id if origin else ""
                is_done = self._put_in_cell(cell, report)
                size += (own := len(msgspec.json.encode(report.outputs)))
                if not is_done or own > MAX_CELL:
                    self.new[cell] += COST_OF_FAILURE
                    return False
        return size <= MAX_OUTPUT

    def _put_in_cell(self, cell: tuple[str, str], report: CellReport) -> bool:
        """A sketch that is not among the outputs was captured or cleared, or is an empty one.

        That says that a figure was shown for a second time.
        """
        shown = [it.data for it in report.outputs if isinstance(it, Display)]
        for sketch in dict.fromkeys(report.sketches):
            name = name_of(sketch)
            places = [it for it in shown if it.get("image/png") == name]
            if not places or not (picture := self._picture(cell, name, sketch)):
                return False
            for place in places:
                place["image/png"] = picture
        return True

    def _picture(self, cell: tuple[str, str], name: str, sketch: bytes) -> str:
        if found := self.shelf.get(self.kernel, name):
            self.known[cell] += 1
            return found.decode()
        self.new[cell] += 1
        if picture := self._paint(sketch):
            self.shelf.put(picture.encode(), self.kernel, name)
        return picture

    @cached_property
    def studio(self) -> Workspace:
        """An empty folder, and the process that painters are forked from. It runs no cell."""
        studio = Workspace(self.workspace.server, "painter", {}, shares=False)
        with trusted("the fork server"):
            studio.plain.ask({"op": "rehearse"})
        return studio

    def _paint(self, sketch: bytes) -> str:
        studio = self.studio
        studio.scratch.fill({})
        with contextlib.closing(Session(studio.plain, studio.scratch, studio.limits)) as session:
            session.watchdog.allow(self.seconds)
            try:
                picture = session.main.ask({"op": "paint", "sketch": sketch}).get("picture")
            except Stopped:
                return ""
            self.seconds -= session.watchdog.spent
        is_picture = type(picture) is str and picture.isascii() and len(picture) <= MAX_CELL
        return str(picture) if is_picture else ""
