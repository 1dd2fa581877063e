"""Gives each plain test cell a twin that is a check, so that its calls can be recorded too.

The twin only ever runs on the solution. It earns nothing, and no student's notebook gets it.
"""

import ast
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from autograder.judge.notebook import texts
from autograder.records import Assignment, Cell, Notebook

SUFFIX = " as a check"  # no grade id has a space


def with_twins(assignment: Assignment) -> Assignment:
    """Return the assignment that judges need for probing."""
    notebooks = tuple(map(_with_twins, assignment.source.notebooks))
    return replace(assignment, source=replace(assignment.source, notebooks=notebooks))


def question_of(notebook: Notebook, check: Cell) -> Cell:
    """Return the plain test whose twin this is, or else the check itself."""
    return next(it for it in notebook.cells if it.grade_id == check.grade_id.removesuffix(SUFFIX))


def _with_twins(notebook: Notebook) -> Notebook:
    cells: list[Cell] = []
    exercises = {it.question: it for it in notebook.exercises}
    for cell in notebook.cells:
        if cell.role == "test":
            name = f"{cell.grade_id}{SUFFIX}"
            exercises[name] = replace(exercises[cell.grade_id], question=name, points=0)
            text = _as_check(cell, cells, exercises[name].names)
            cells.append(Cell("code", "check", text, text, f"{cell.id}-twin", name))
        cells.append(cell)
    return replace(notebook, cells=tuple(cells), exercises=tuple(exercises.values()))


def _as_check(test: Cell, above: Sequence[Cell], names: Sequence[str]) -> str:
    code = [it.worked or it.source for it in above if it.cell_type == "code" and it.role != "check"]
    trees = [tree for text in (*code, test.source) if (tree := texts.parse(text))]
    imports = dict(it for tree in trees for it in _imports(tree))
    defined = set(imports).union(*map(texts.global_names, code))
    lines = []
    for name in sorted(defined & texts.used_names(test.source)):
        # Libraries are used here. The answer, and a module that only the notebook has, are there.
        take = f"{name} = student.{name}"
        if name in imports and name not in names:
            take = f"try:\n    {imports[name]}\nexcept ImportError:\n    {take}"
        lines.append(take)
    own = texts.parse(test.source) or ast.Module([], [])
    taken = ast.parse("\n".join(lines)).body
    body = [it for it in own.body if not any(name in names for name, _ in _imports(it))]
    function = ast.parse("def test(student): pass").body[0]
    vars(function)["body"] = [*taken, *body, ast.Pass()]
    return f"%%check {' '.join(names) or 'nothing'}\n{ast.unparse(function)}"


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each name that a cell or a statement imports at its top level, with that import."""
    for node in tree.body if isinstance(tree, ast.Module) else [tree]:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            yield (
                alias.asname or alias.name.partition(".")[0],
                f"{start}import {ast.unparse(alias)}",
            )
