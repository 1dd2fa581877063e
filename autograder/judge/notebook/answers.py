"""The student's text that a mark is about.

A person's mark is tied to a fingerprint of this text. If the text of an unchanged answer changes
here, every mark that was given to it waits for confirmation.
"""

from dataclasses import replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.beside import pointer
from autograder.judge.notebook.rebuilt import OwnText, Placed, Rebuilt
from autograder.records import Cell, Exercise, digest


def answer_text(rebuilt: Rebuilt, position: int, question: Cell) -> str:
    """Return the student's work on the graded cell at this position."""
    if question.role == "manual":
        return _written(rebuilt.cells[position], question)
    if question.role == "task":
        work = (it for it in rebuilt.cells if _is_task_work(it))
        return "\n\n".join(it.own.text if it.withdrawn and it.own else it.text for it in work)
    return _code(rebuilt.cells[:position], rebuilt.notebook.exercise(question.grade_id))


def answer_fingerprint(text: str, is_prose: bool) -> str:
    """Spacing means something in code, and nothing in prose."""
    return digest(text.split() if is_prose else text.strip())[:16]


def _written(placed: Placed, question: Cell) -> str:
    parts = [OwnText(placed.text, placed.attachments)]
    if placed.above or placed.below:
        own = replace(placed, text=placed.text.removesuffix(pointer(question)))
        inside = [] if own.is_blank else [OwnText(own.text, own.attachments)]
        parts = [*placed.above, *inside, *placed.below]
    return "\n\n".join(map(_with_pictures, parts))


def _with_pictures(part: OwnText) -> str:
    """Return the text with a fingerprint of its pictures, which may all be called image.png."""
    if not part.attachments:
        return part.text
    return f"{part.text}\n\n<!-- {digest(part.attachments)[:12]} -->"


def _code(above: list[Placed], exercise: Exercise) -> str:
    """Return the exercise's answer cells, with the student's other code that belongs to them."""
    sections: list[list[Placed]] = [[]]  # the code between one check or test and the next
    for placed in above:
        if placed.origin and placed.origin.automatic:
            sections.append([])
        elif placed.cell_type == "code":
            sections[-1].append(placed)

    def is_answer(placed: Placed) -> bool:
        return placed.origin is not None and placed.origin.grade_id in exercise.answers

    found = []
    for section in sections:
        near = section is sections[-1] or any(map(is_answer, section))
        for placed in section:
            added = near and placed.origin is None
            if is_answer(placed) or added or _own_names(placed).intersection(exercise.names):
                found.append(placed.text)
    return "\n\n".join(found)


def _own_names(placed: Placed) -> set[str]:
    """Return the names that the student's version of a cell defines, and the author's does not."""
    if _untouched(placed):
        return set()
    return texts.defines(placed.text) - texts.defines(placed.origin.source if placed.origin else "")


def _is_task_work(placed: Placed) -> bool:
    """A file with no marked solution is left out, because marks were given without its text."""
    cell = placed.origin
    return not _untouched(placed) and not (cell and cell.file and cell.source == cell.released)


def _untouched(placed: Placed) -> bool:
    if placed.origin is None:
        return placed.own is None
    return texts.as_released(placed.origin, placed.text)
