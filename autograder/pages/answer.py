"""The parts of the source, and of a graded notebook, that a marker needs for one question."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt, Question
from autograder.gradebook.ledger import Ledger
from autograder.judge.notebook.pictures import without_pictures
from autograder.pages.markup import Sanitiser, code
from autograder.pages.notebook import Shown, read_graded, sanitiser_for, show, shown_cells
from autograder.pages.work import model_answer
from autograder.records import AutoMark, Cell, Note, Notebook, Record, digest
from autograder.roles import ANSWERS


class ShownAnswer(Record, frozen=True):
    """Staff only."""

    cell: Cell
    prompt: Markup
    scheme: Markup
    model: Markup
    cells: tuple[Shown, ...]  # of the graded notebook
    rest: Markup  # the answer's whole text, if those cells lack some of it
    mark: AutoMark | None
    notes: tuple[Note, ...]


def notebook_of(ledger: Ledger, question: Question) -> Notebook:
    if ledger.source is None:
        raise UserError(f"Run `autograder grade {ledger.name}` first. It keeps every manual mark.")
    return next(it for it in ledger.source.notebooks if it.name == question.notebook)


def cell_of(ledger: Ledger, question: Question) -> Cell:
    return next(it for it in notebook_of(ledger, question).cells if it.grade_id == question.name)


def automatic_mark(ledger: Ledger, attempt: Attempt, question: Question) -> AutoMark | None:
    result, name = ledger.result(attempt), (question.notebook, question.name)
    return next(
        (it for it in (result.marks if result else ()) if (it.notebook, it.grade_id) == name), None
    )


def graded_path(ledger: Ledger, attempt: Attempt, notebook: str) -> Path:
    folder = attempts.graded_in(ledger.course, ledger.name, ledger.summaries[attempt.id].notebooks)
    return folder / f"{notebook}.ipynb"


def sanitiser(ledger: Ledger, attempt: Attempt, notebook: Notebook) -> Sanitiser:
    course, name = ledger.course, ledger.name
    folders = [course.path("source", name), attempts.kept_in(course, name, attempt.files)]
    return sanitiser_for(folders, notebook)


class AnswerPage:
    """It reads the gradebook when it is made, and does the slower rest in `shown`."""

    def __init__(self, ledger: Ledger, attempt: Attempt, question: Question) -> None:
        self.notebook, self.cell = notebook_of(ledger, question), cell_of(ledger, question)
        self.path = graded_path(ledger, attempt, question.notebook)
        self.mark, result = automatic_mark(ledger, attempt, question), ledger.result(attempt)
        self.notes = tuple(it for it in (result.notes if result else ()) if it.attention)
        self.safe = sanitiser(ledger, attempt, self.notebook)
        # A student's text could use up the room that one sanitiser has for markup.
        self.staffs = sanitiser_for([ledger.course.path("source", ledger.name)], self.notebook)

    def shown(self) -> ShownAnswer:
        cell, text, rest = self.cell, self.mark.answer if self.mark else "", Markup()
        prompt = self.staffs.markdown(_prompt(self.notebook, cell))
        scheme, model = self._text(cell.scheme), self._text(model_answer(cell))
        if cell.role == "task":
            cells = shown_cells(self.path, self.notebook, self.safe)
        elif cell.automatic:
            cells, rest = [], code(text)
        else:
            own = _own_cells(read_graded(self.path), cell.grade_id, text)
            cells = show(own, self.notebook, self.safe)
            words = {word for it in own for word in without_pictures(it["source"]).split()}
            if any(word not in words for word in text.partition("\n\n<!--")[0].split()):
                rest = self._text(text)
        return ShownAnswer(cell, prompt, scheme, model, (*cells,), rest, self.mark, self.notes)

    def _text(self, text: str) -> Markup:
        if not text or self.cell.cell_type == "markdown":
            return self.safe.markdown(text)
        return Markup('<pre class="code">{}</pre>').format(code(text))


@functools.lru_cache(maxsize=16384)  # a graded notebook's folder is named by its content
def outputs_digest(path: Path, grade_id: str, text: str) -> str:
    """The same code can draw different figures, since it builds on the student's other answers."""
    outputs = [it.get("outputs", []) for it in _own_cells(read_graded(path), grade_id, text)]
    return digest([{**it, "execution_count": 0} for it in itertools.chain(*outputs)])[:16]


def _own_cells(cells: Sequence[Any], grade_id: str, text: str) -> list[Any]:
    """Return the answer's cell, and those that the student added beside it for the same answer."""
    ids = [it["metadata"].get("nbgrader", {}).get("grade_id") for it in cells]
    if grade_id not in ids:
        return []
    position = ids.index(grade_id)

    def beside(others: Sequence[Any]) -> list[Any]:
        added = itertools.takewhile(
            lambda it: it.get("id", "").startswith("added-by-student"), others
        )
        return [it for it in added if without_pictures(it["source"]).strip() in text]

    above, below = beside(cells[:position][::-1]), beside(cells[position + 1 :])
    own = {**cells[position], "source": "".join(cells[position]["source"])}  # nbgrader saves lines
    return [*reversed(above), own, *below]


def _prompt(notebook: Notebook, question: Cell) -> str:
    """Return the author's last text above the answer."""
    if question.role == "task":
        return question.released
    answers = notebook.exercise(question.grade_id).answers
    own = {*answers, question.grade_id}
    above = itertools.takewhile(lambda it: it.grade_id not in own, notebook.own_cells)
    texts = [it.released for it in above if it.cell_type == "markdown" and it.role not in ANSWERS]
    return texts[-1] if texts else ""
