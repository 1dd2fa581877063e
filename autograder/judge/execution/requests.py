"""What a run is for, and so what the notebook's process is told about each cell."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilt import Placed
from autograder.records import Cell, Limits, Notebook
from autograder.roles import ANSWERS


@dataclass(frozen=True)
class Purpose:
    """The default is the shown run: what the student will read, with no hidden test."""

    hidden: bool = False  # plain test cells have their hidden parts
    pictures: bool = True
    sketched: frozenset[str] = frozenset()  # ids of the given cells that leave drawing to a painter
    layout: bool = True  # figures are laid out, even if no picture is made of them
    forks: bool = True  # one is left at each check cell
    checks: frozenset[int] | None = None  # or only at these positions
    last: int | None = None  # the position at which to stop; its process is left running
    guarded: tuple[str, ...] = ()  # names that the author's code sees as the source has them
    rebound: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # exceptions, by cell id
    inspected: bool = False  # the objects that tests compare are tried out

    def forks_at(self, position: int) -> bool:
        return self.forks and (self.checks is None or position in self.checks)


def up_to_check(position: int, layout: bool = True) -> Purpose:
    """A run whose own process then takes the check's tests, visible ones too."""
    return Purpose(pictures=False, layout=layout, forks=False, last=position)


def run_request(source: str) -> dict[str, Any]:
    """Return a request to run code of our own, whose outputs nobody reads."""
    return {
        "op": "run",
        "source": source,
        "skip": [],  # numbers of statements to leave out
        "until": None,  # and of the one at which to stop
        "text_room": 0,
        "figures": 0,
        "pictures": False,
        "sketches": False,
        "layout": False,
        "expected": [],  # names that the answers should define
        "test": False,
        "words": [],  # of the test, and of the helpers that it may use
        "inspected": False,
        "watched": False,  # whether the author's names are kept, for plain tests
        "authors": False,  # whether the cell is as the source has it
        "definitions": "",  # otherwise, the source's text, whose imports and helpers still count
        "guarded": [],
        "rebound": [],
    }


class Requests:
    def __init__(self, notebook: Notebook, purpose: Purpose, limits: Limits) -> None:
        self.notebook, self.purpose = notebook, purpose
        self.common = {
            "text_room": limits.output_kb * 1000,
            "figures": limits.figures,
            "pictures": purpose.pictures,
            "layout": purpose.layout,
            "expected": sorted({name for it in notebook.exercises for name in it.names}),
            "watched": any(cell.role == "test" for cell in notebook.cells),
            "guarded": list(purpose.guarded),
        }

    def text(self, placed: Placed) -> str:
        origin = placed.origin
        if origin and origin.role == "test":
            return origin.source if self.purpose.hidden else origin.released
        return placed.text

    def of(self, placed: Placed) -> dict[str, Any]:
        origin, text = placed.origin, self.text(placed)
        request = run_request(text) | self.common
        if origin is None:
            return request
        request["rebound"] = list(self.purpose.rebound.get(origin.id, ()))
        is_unchanged = origin.role == "test" or text in (origin.released, origin.source)
        request["authors"] = is_unchanged and origin.role not in ANSWERS
        request["sketches"] = request["authors"] and origin.id in self.purpose.sketched
        if request["watched"] and not request["authors"]:
            is_answer = origin.role in ANSWERS
            request["definitions"] = _imports(origin.released) if is_answer else origin.released
        if origin.role == "test":
            request |= {"test": True, "inspected": self.purpose.inspected}
            if self.purpose.hidden or not has_hidden_tests(self.notebook):  # marks may come of it
                words = words_in(text).union(*map(_helper_words, self._above(origin)))
                request["words"] = sorted(words)
        return request

    def _above(self, test: Cell) -> list[str]:
        """Return the author's code that has run before this test."""
        cells = self.notebook.cells[: self.notebook.cells.index(test)]
        return [
            it.source if self.purpose.hidden else it.released for it in cells if is_authors_code(it)
        ]


def has_hidden_tests(notebook: Notebook) -> bool:
    """Return whether a plain test cell has a hidden part."""
    return any(it.role == "test" and it.source != it.released for it in notebook.cells)


def is_authors_code(cell: Cell) -> bool:
    return cell.cell_type == "code" and cell.role in ("free", "locked", "test")


@functools.cache
def words_in(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d]\w*", code))


@functools.cache
def _helper_words(code: str) -> frozenset[str]:
    statements = texts.statements(code) or []
    return words_in("\n".join(it for it in statements if re.match(r"@|def |class ", it)))


@functools.cache
def _imports(code: str) -> str:
    return "\n".join(it for it in texts.statements(code) or [] if texts.IMPORT.match(it))
