"""The notebook that gets graded, as records. `rebuilding` makes it."""

from dataclasses import dataclass, field
from typing import Any

from autograder.judge.notebook import texts
from autograder.records import Cell, Note, Notebook
from autograder.roles import ANSWERS


@dataclass(frozen=True)
class OwnText:
    """What a student wrote in an added cell, or typed into the author's text."""

    text: str
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Placed:
    cell_type: str
    text: str
    origin: Cell | None = None  # None for a cell that the student added
    attachments: dict[str, Any] = field(default_factory=dict)
    runs: bool = True
    restored: bool = False  # the student's notebook did not have it
    withdrawn: bool = False  # it has the id of a question that the source does not have
    own: OwnText | None = None  # never set for an answer cell
    saved: str = ""  # the output that the student's file held, as text; it proves nothing
    # A written answer may go on outside its cell.
    above: tuple[OwnText, ...] = ()
    below: tuple[OwnText, ...] = ()

    @property
    def is_blank(self) -> bool:
        """Whether the cell itself holds no work of the student's."""
        if self.origin is None or self.attachments != self.origin.attachments:
            return False
        return texts.is_blank(self.origin, self.text)


@dataclass(frozen=True)
class Rebuilt:
    notebook: Notebook
    cells: list[Placed]
    notes: list[Note]
    file: str = ""  # the submitted file that it was made from, if there is one

    @property
    def work(self) -> list[str]:
        """The answers that differ from their stubs."""
        return [
            "\n".join([it.text, *(part.text for part in (*it.above, *it.below))])
            for it in self.cells
            if it.origin and it.origin.role in ANSWERS
            if it.above or it.below or not texts.is_blank(it.origin, it.text)
        ]
