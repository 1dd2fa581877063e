"""What the proof can leave out, as far as the text of the tests shows. In doubt, nothing."""

import ast
import re

from autograder.checks.declarations import read_check
from autograder.judge.notebook.statements import Statement, statements_in
from autograder.judge.scoring.reference import READS_FIGURES
from autograder.records import Cell, Notebook

# pytest applies these to tests that never name them.
FOR_EVERY_TEST = re.compile(
    r"autouse|pytestmark|pytest_|\bset_?up|\btear_?down|import \*|fixture\([^)]*name", re.I
)
DRAWN = re.compile(r"\bdrawn\b(?:\(\s*(?:student|reference)\.(\w+)\s*[,)])?")
FUNCTION = re.compile(r"^def (\w+)", re.MULTILINE)


def may_need_pictures(notebook: Notebook) -> bool:
    """Return whether a test may look at a figure that a cell has shown.

    Making the picture changes the figure, so such a test must be proved as students are graded.
    """
    answers = "\n".join(it.worked for it in notebook.cells if it.role == "answer")
    tests = "\n".join(it.source for it in notebook.cells if it.automatic)
    only_functions = set(DRAWN.findall(tests)) <= set(FUNCTION.findall(answers))
    return not only_functions or bool(READS_FIGURES.search(tests))


def may_need_hidden_part(check: Cell) -> bool:
    """Return whether a check's visible tests may go otherwise once its hidden part is taken out."""
    try:
        whole = read_check(check.source, check.released)
        shown = read_check(check.released, check.released)
    except SyntaxError:
        return True
    statements, visible = statements_in(whole.module), statements_in(shown.module)
    if not visible or not shown.visible <= whole.visible or not set(visible) <= set(statements):
        return True
    named = _names_in(shown.module)
    defined = {name for it in visible for name in it.touches}
    hidden = (it for it in statements if it not in visible)
    return any(it.touches & named or _has_side_effects(it, defined) for it in hidden)


def _has_side_effects(statement: Statement, defined: set[str]) -> bool:
    """`defined` has the names of the visible part's own helpers and data."""
    if FOR_EVERY_TEST.search(statement.text):
        return True
    if statement.is_definition or statement.text.startswith(("equivalent(", "barred(")):
        return False
    only_sets_names = bool(statement.binds or statement.imports) and not statement.alters
    return not only_sets_names or bool(statement.reads & defined)


def _names_in(module: str) -> set[str]:
    """A test can also ask for a fixture by an argument's name, or by a string."""
    names = set()
    for node in ast.walk(ast.parse(module)):
        match node:
            case ast.Name(id=name) | ast.arg(arg=name) | ast.Constant(value=str(name)):
                names.add(name)
    return names
