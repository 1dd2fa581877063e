"""Questions about the text of cells. They must stay quick on any input."""

import ast
import functools
import re
import warnings

from autograder.records import Cell
from autograder.roles import ANSWERS
from autograder.sandbox.inside.answers.bindings import bound_names

MAX_PARSED = 100_000
DEFINITION = re.compile(r"^(?:(?:async +)?def|class) +(\w+)|^(\w+) *(?::[^=\n]{0,80})?=(?!=)", re.M)
IMPORT = re.compile(r"(import|from)\s")
MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!].*$", re.M)
STUB_LINES = {"# YOUR CODE HERE", "raise NotImplementedError()", "YOUR ANSWER HERE"}


def tidy(text: str) -> str:
    """Return the text without the blank lines and trailing spaces that editors add and remove."""
    return "\n".join(filter(None, map(str.rstrip, text.split("\n"))))


def lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""} - STUB_LINES


def overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one), len(other), 1)


def as_released(cell: Cell, text: str) -> bool:
    """Return whether `text` is what this or an earlier release had in the cell."""
    return text == cell.released or tidy(text) in map(tidy, (cell.released, *cell.earlier))


def is_blank(cell: Cell, text: str) -> bool:
    return not text.strip() or as_released(cell, text)


def defines(text: str) -> set[str]:
    return {function or variable for function, variable in DEFINITION.findall(text)}


def asks_for(cell: Cell) -> set[str]:
    """Return the names by which an answer to this cell can be recognised."""
    if cell.role not in ANSWERS or cell.cell_type != "code":
        return set()
    return _asked(cell.source, cell.grade_id)


@functools.cache
def _asked(source: str, grade_id: str) -> set[str]:
    found = DEFINITION.findall(source)
    if any(grade_id in names for names in found):
        return {grade_id}
    return {function for function, _ in found if function}


def parse(text: str) -> ast.Module | None:
    """Return the syntax tree, with `pass` for each magic, or None if the text is not Python."""
    if len(text) > MAX_PARSED:
        return None
    for candidate in (text, MAGIC.sub(r"\1pass", text)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(candidate)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def statements(text: str) -> list[str] | None:
    """Return the text of each top-level statement or magic, or None if it is not Python."""
    tree = parse(text)
    if tree is None:
        return None
    rows = text.split("\n")
    spans = {
        (min(it.lineno for it in [node, *getattr(node, "decorator_list", [])]), node.end_lineno)
        for node in tree.body
    }
    return ["\n".join(rows[first - 1 : last]) for first, last in sorted(spans)]


def global_names(code: str) -> set[str]:
    """Return the global names that the code assigns, or defines as functions or classes."""
    tree = parse(code)
    return defines(code) if tree is None else bound_names(tree, imports=False)


def used_names(code: str) -> set[str]:
    """Return the names that the code reads. In code that cannot be parsed, every word counts."""
    tree = parse(code)
    if tree is None:
        return set(re.findall(r"\w+", code))
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
