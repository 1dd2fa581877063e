"""Works out which answer cells each question judges. Everything else reads the result."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace

from autograder.judge.notebook import texts
from autograder.records import Cell, Exercise, Notebook
from autograder.roles import ANSWERS, checked_names

STUDENT_NAME = re.compile(r"\bstudent\.(\w+)")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def with_exercises(notebook: Notebook) -> Notebook:
    """Return the notebook with an exercise for each graded cell."""
    cells = notebook.cells
    # Cells are known by their position here. This holds the names that each code answer defines.
    defined = {
        n: _defined(cell.source)
        for n, cell in enumerate(cells)
        if cell.role in ANSWERS and cell.cell_type == "code"
    }
    judged = {n: _judged(cells, defined, n) for n, cell in enumerate(cells) if cell.automatic}
    _add_helpers(cells, defined, judged)
    exercises = []
    for n, cell in enumerate(cells):
        answers: tuple[str, ...] = ()
        names: set[str] = set()
        if cell.role == "manual":
            answers, names = (cell.grade_id,), texts.asks_for(cell)
        elif cell.automatic:
            answers = tuple(cells[answer].grade_id for answer in sorted(judged[n]))
            names = set().union(*judged[n].values())
        if cell.graded:
            exercises.append(Exercise(cell.grade_id, cell.points, answers, tuple(sorted(names))))
    return replace(notebook, exercises=tuple(exercises))


def questions_by_answer(notebook: Notebook) -> list[tuple[Cell, list[Cell]]]:
    """Return each cell of code for tests to try, with the check and test cells that judge it."""
    cells = {cell.grade_id: cell for cell in notebook.cells}
    return [
        (cell, [cells[it.question] for it in notebook.exercises if cell.grade_id in it.answers])
        for cell in notebook.cells
        if cell.role == "answer" and cell.cell_type == "code"
    ]


def _judged(
    cells: tuple[Cell, ...], defined: dict[int, set[str]], question: int
) -> dict[int, set[str]]:
    """Return the answers that a check or test is about, each with the names taken from it."""
    source = cells[question].source
    above = [n for n in defined if n < question]
    nearest = _nearest(cells, question)

    def find(names: set[str]) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {}
        for name in names:
            if owners := [n for n in above if name in defined[n]]:
                found.setdefault(owners[-1], set()).add(name)
        return found

    if cells[question].role == "check":
        names = set(checked_names(source))
        by_id = {n: set[str]() for n in above if cells[n].grade_id in names}
        found = find(names) or by_id or find(set(STUDENT_NAME.findall(source)))
    else:
        found = find(_used(source) - _defined(source))
        # A test of a new answer often calls older ones, which have had tests of their own.
        new = {n: names for n, names in found.items() if n > _previous_test(cells, question)}
        found = new or found
    return found or {n: texts.asks_for(cells[n]) for n in nearest}


def _previous_test(cells: tuple[Cell, ...], position: int) -> int:
    return max((n for n in range(position) if cells[n].automatic), default=-1)


def _nearest(cells: tuple[Cell, ...], question: int) -> list[int]:
    """Return the last answers above a question that have no check or test between them."""
    answers = [
        n for n in range(question) if cells[n].role == "answer" and cells[n].cell_type == "code"
    ]
    start = _previous_test(cells, answers[-1]) if answers else -1
    return [n for n in answers if n > start]


def _add_helpers(
    cells: tuple[Cell, ...], defined: dict[int, set[str]], judged: dict[int, dict[int, set[str]]]
) -> None:
    """Give an answer that no question names to the first question that uses it, or the next."""
    for helper in reversed(defined):  # from the end, because a helper may have its own helper
        if cells[helper].role != "answer" or any(helper in it for it in judged.values()):
            continue
        later = [question for question in judged if question > helper]
        users = (
            question
            for question in later
            if any(defined[helper] & _used(cells[n].source) for n in (question, *judged[question]))
        )
        if later:
            judged[next(users, later[0])][helper] = set()


def _defined(code: str) -> set[str]:
    """Return the global names that the code assigns, or defines as functions or classes."""
    tree = texts.parse(code)
    return set(_global_names(tree)) if tree else texts.defines(code)


def _global_names(tree: ast.AST) -> Iterator[str]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, SCOPES):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, COMPREHENSIONS):
            waiting += ast.iter_child_nodes(node)


def _used(code: str) -> set[str]:
    """Return the names that the code reads. In code that cannot be parsed, every word counts."""
    tree = texts.parse(code)
    if tree is None:
        return set(re.findall(r"\w+", code))
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
