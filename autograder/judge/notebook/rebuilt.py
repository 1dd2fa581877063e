"""The notebook that gets graded, as records. `rebuilding` makes it."""

from dataclasses import dataclass, field
from typing import Any

from autograder.judge.notebook import texts
from autograder.records import Cell, Note, Notebook
from autograder.roles import ANSWERS


@dataclass(frozen=True)
class Placed:
    cell_type: str
    text: str
    origin: Cell | None = None  # None for a cell that the student added
    attachments: dict[str, Any] = field(default_factory=dict)
    runs: bool = True


@dataclass(frozen=True)
class Rebuilt:
    notebook: Notebook
    cells: list[Placed]
    notes: list[Note]

    @property
    def work(self) -> list[str]:
        """The answers that differ from their stubs."""
        return [
            it.text
            for it in self.cells
            if it.origin and it.origin.role in ANSWERS and not texts.is_blank(it.origin, it.text)
        ]
