"""What a student sees of an attempt before feedback is published."""

import ast

from autograder.checks.declarations import HIDDEN_FOLLOW
from autograder.judge.notebook import texts
from autograder.outcome import Outcome
from autograder.pages.work import title
from autograder.records import AutoMark, Cell, Note, Notebook, Record, Result, Source, Status

# An answer that has no other code than this names an option, or a value that could be guessed.
LITERALS = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.unaryop)
TYPED_IN = (ast.Module, ast.Assign, ast.Expr, ast.Name, ast.expr_context, *LITERALS)


class EarlyQuestion(Record, frozen=True):
    title: str
    outcomes: tuple[Outcome, ...] = ()
    hidden_follow: bool = False
    is_written: bool = False
    is_blank: bool = False  # of a written answer
    score: float | None = None  # only where results are shown at once
    points: float = 0
    hint: str = ""


class Early(Record, frozen=True):
    status: Status
    reason: str
    notes: tuple[Note, ...]
    questions: tuple[EarlyQuestion, ...]

    @property
    def scored(self) -> list[EarlyQuestion]:
        return [it for it in self.questions if it.score is not None]


def early(source: Source, visible: Result, whole: Result | None) -> Early:
    """`whole` is the result of all tests, if the assignment shows that at once."""
    shown, marked = (
        {(it.notebook, it.grade_id): it for it in (result.marks if result else ())}
        for result in (visible, whole)
    )
    questions = []
    for notebook in source.notebooks:
        for cell in notebook.cells:
            key = notebook.name, cell.grade_id
            if key in shown and cell.role != "task":
                is_open = cell.automatic and not is_choice(notebook, cell)
                question = _question(cell, shown[key], marked.get(key) if is_open else None)
                questions.append(question)
    reason = "" if visible.status == "grader error" else visible.reason
    notes = tuple(it for it in visible.notes if not it.is_trick)
    return Early(visible.status, reason, notes, tuple(questions))


def is_choice(notebook: Notebook, question: Cell) -> bool:
    """Return whether a few attempts with their results could find the answer by trial."""
    own = notebook.exercise(question.grade_id).answers
    answers = [it for it in notebook.cells if it.grade_id in own]
    return "assert_choice" in question.source or any(map(_is_typed_in, answers))


def _is_typed_in(answer: Cell) -> bool:
    given = texts.statements(answer.released) or []
    solution = [it for it in texts.statements(answer.source) or [] if it not in given]
    try:
        tree = ast.parse("\n".join(solution))
    except SyntaxError:
        return False
    return bool(solution) and all(isinstance(it, TYPED_IN) for it in ast.walk(tree))


def _question(cell: Cell, visible: AutoMark, whole: AutoMark | None) -> EarlyQuestion:
    if not cell.automatic:
        return EarlyQuestion(title(cell), is_written=True, is_blank=visible.score == 0)
    if whole and whole.score is not None:
        outcomes = tuple(it.for_student() for it in whole.outcomes)
        return EarlyQuestion(
            title(cell), outcomes, score=whole.score, points=whole.max_score, hint=whole.hint
        )
    if cell.role == "check":
        return EarlyQuestion(title(cell), visible.outcomes, HIDDEN_FOLLOW in cell.released)
    has_code = texts.statements(cell.released) != []
    return EarlyQuestion(
        title(cell), visible.outcomes if has_code else (), cell.source != cell.released
    )
