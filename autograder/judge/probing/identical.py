"""Tells when two students' answers must behave alike, so that only one need be tried.

That is so if both consist of the same functions, imports and constants, and nothing else in either
notebook could reach them. In any doubt an answer has no fingerprint, and is tried by itself.
"""

import ast
import re
from collections.abc import Collection

from autograder.judge.notebook import texts
from autograder.judge.notebook.statements import Statement, statements_in
from autograder.judge.notebook.unpacking import Unpacked
from autograder.records import Assignment, digest

# These reach a name, a module or a setting without naming it in a statement of its own.
REACHING = re.compile(
    r"\b(global|globals|vars|exec|eval|setattr|builtins|sys|os|open|mock|seterr|get_ipython|"
    r"getcontext|set_option|set_config|simplefilter|filterwarnings|__(?!init__|len__)\w+__)\b"
    r"|import +\*|^\s*[%!](?!matplotlib|load_ext autograder)",
    re.MULTILINE,
)


def fingerprint(assignment: Assignment, work: Unpacked, notebook: str, grade_id: str) -> str | None:
    [rebuilt] = [it for it in work.notebooks if it.notebook.name == notebook]
    exercise = rebuilt.notebook.exercise(grade_id)
    found: list[Statement] = []
    authors: set[Statement] = set()
    for placed in rebuilt.cells:
        cell = placed.origin
        if cell and cell.grade_id == grade_id:
            break
        if placed.cell_type != "code" or not placed.runs or (cell and cell.role == "check"):
            continue
        is_authors = cell is not None and texts.as_released(cell, placed.text)
        if not is_authors and (REACHING.search(placed.text) or not texts.parse(placed.text)):
            return None
        found += statements_in(placed.text)
        authors.update(statements_in(placed.text) if is_authors else ())
    modules = {name for it in found for name in it.imports}
    if any(_patches(it, modules) for it in found if it not in authors):
        return None
    needed = _needed(found, exercise.names, modules)
    files = {name: it for name, it in work.folder.items() if not name.endswith(".ipynb")}
    trees = [texts.parse(it.text) for it in needed]
    if not needed or files != assignment.files or not all(it and _is_inert(it) for it in trees):
        return None
    return digest(notebook, grade_id, [ast.dump(tree) for tree in trees if tree])


def _needed(found: list[Statement], names: Collection[str], modules: set[str]) -> list[Statement]:
    """Return the statements that bind or alter the names, or anything that those use."""
    wanted, needed = set(names), list[Statement]()
    while True:
        more = [it for it in found if wanted & (it.binds | it.imports | (it.alters - modules))]
        if more == needed:
            return needed
        needed = more
        wanted = wanted.union(*(it.needs for it in needed))


def _patches(statement: Statement, modules: set[str]) -> bool:
    """Return whether a statement, or a function that it defines, assigns into a module."""
    for node in ast.walk(texts.parse(statement.text) or ast.Module([], [])):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            owner = re.match(r"\w*", ast.unparse(node))
            if owner and owner[0] in modules:
                return True
    return False


def _is_inert(node: ast.AST) -> bool:
    """Return whether this defines something that no later use can change."""
    match node:
        case ast.Module(body=body) | ast.ClassDef(body=body, decorator_list=[]):
            return all(map(_is_inert, body))
        case ast.FunctionDef(args=args, decorator_list=[]):
            return all(map(_is_inert, filter(None, (*args.defaults, *args.kw_defaults))))
        case ast.Assign(targets=[ast.Name()], value=inner) | ast.Expr(value=inner):
            return _is_inert(inner)
        case ast.UnaryOp(operand=inner):
            return _is_inert(inner)
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Constant | ast.Pass)
