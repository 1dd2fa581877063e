"""Finds the parts of a written answer that a student put beside its cell.

In doubt, a part is included. A marker can ignore a line too many, but two answers that look the
same share one mark.
"""

import re
from dataclasses import replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilt import OwnText, Placed
from autograder.records import Cell
from autograder.roles import ANSWERS

FEW_WORDS = 2  # so few words of one's own may only point elsewhere, as "see above" does


def with_parts_beside(cells: list[Placed], position: int, question: Cell) -> Placed:
    """Return the written answer at this position, with the parts above and below it."""
    answer = cells[position]
    upwards, downwards = cells[:position][::-1], cells[position + 1 :]
    above: list[OwnText] = []
    if answer.is_blank:
        above = _in_question(upwards)
        below = _touching(downwards)
    else:
        if len(_words(answer.text) - _words(question.released)) <= FEW_WORDS:
            above = _touching(upwards)
        below = _continuation(downwards)
    return replace(answer, above=tuple(reversed(above)), below=tuple(below))


def pointer(question: Cell) -> str:
    """Return the line that a graded notebook shows in a blank cell whose answer is beside it."""
    comment = "# " if question.cell_type == "code" else ""
    return f"\n\n{comment}(See the cell beside this one.)"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text[: texts.MAX_PARSED]))


def _added(cells: list[Placed]) -> list[Placed]:
    """Return the added cells that come before the first of the author's that was handed in."""
    found = []
    for placed in cells:
        if placed.origin is None:
            found.append(placed)
        elif not placed.restored:
            break
    return found


def _touching(cells: list[Placed]) -> list[OwnText]:
    """Return the added cells next to an answer, and anything typed into the text beyond them."""
    beyond = next((it for it in cells if it.origin and not it.restored), None)
    return [it.own for it in [*_added(cells), beyond] if it and it.own]


def _continuation(downwards: list[Placed]) -> list[OwnText]:
    """Return the cells that were added directly below an answer."""
    added = _added(downwards)
    withdrawn = next((n for n, it in enumerate(added) if it.withdrawn), None)
    if withdrawn is not None:  # the cell before it is the text of that question
        added = added[: max(0, withdrawn - 1)]
    return [it.own for it in added if it.own]


def _in_question(upwards: list[Placed]) -> list[OwnText]:
    """Return what was added to the question, which may take several cells of text."""
    found: list[OwnText] = []
    waiting: list[OwnText] = []
    for placed in upwards:
        origin = placed.origin
        if origin and (origin.cell_type == "code" or origin.graded or origin.role in ANSWERS):
            break
        if placed.own:
            waiting.append(placed.own)
        if origin:
            found += waiting
            waiting = []
    # What still waits is above the question's first cell, and belongs to what comes before it.
    return max(found, _touching(upwards), key=len)
