"""What a check cell declares, read from its text without running it."""

import ast
import copy
from dataclasses import dataclass

PRELUDE = "from autograder.checks.toolkit import *"  # takes the place of the `%%check` line
HIDDEN_FOLLOW = "# Hidden tests follow when this is graded."


@dataclass(frozen=True)
class Variant:
    """Another answer to the exercise: a known mistake, or another right one."""

    name: str
    text: str  # its hint or label
    code: str  # defines the exercise's name, as a student's cell would
    name_error: bool = False  # the mistake is to use a name that is not defined


@dataclass(frozen=True)
class Check:
    names: tuple[str, ...]  # after `%%check`
    module: str  # the cell as a pytest module, line for line
    visible: frozenset[str]  # the tests that students have exactly as they are here
    barred: tuple[str, ...]
    mistakes: tuple[Variant, ...]
    alternatives: tuple[Variant, ...]
    equivalents: dict[str, str]  # mutant: reason


def read_check(source: str, released: str) -> Check:
    """Return what the cell declares.

    Raise `SyntaxError`, with the line in the cell, for a cell that cannot be read.
    """
    names, module = _split(source)
    tree = ast.parse(module)
    barred: list[str] = []
    equivalents: dict[str, str] = {}
    variants: dict[str, list[Variant]] = {"mistake": [], "alternative": []}
    for node in tree.body:
        calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
        for call in calls:
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
                continue
            kind = call.func.id
            if kind == "barred":
                barred += _texts(call, None)
            elif kind == "equivalent":
                mutant, reason = _texts(call, 2)
                equivalents[mutant] = reason
            elif kind in variants:
                variants[kind].append(_variant(node, call, names[0]))
    return Check(
        names,
        module,
        _visible(tree, ast.parse(_split(released)[1])),
        tuple(barred),
        tuple(variants["mistake"]),
        tuple(variants["alternative"]),
        equivalents,
    )


def _split(cell: str) -> tuple[tuple[str, ...], str]:
    first, _, body = cell.lstrip().partition("\n")
    names = tuple(first.split()[1:])
    if not names:
        raise SyntaxError("name the exercise, as in `%%check project`", ("", 1, 0, first))
    return names, f"{PRELUDE}\n{body}"


def _problem(node: ast.AST, message: str) -> SyntaxError:
    return SyntaxError(message, ("", getattr(node, "lineno", 1), 0, ""))


def _texts(call: ast.Call, count: int | None) -> list[str]:
    texts = [getattr(argument, "value", None) for argument in call.args]
    if count not in (None, len(texts)) or not all(isinstance(text, str) for text in texts):
        wanted = {None: "strings", 1: "one string", 2: "two strings"}[count]
        raise _problem(call, f"{ast.unparse(call.func)}(...) takes {wanted}, written out in full")
    return [str(text) for text in texts]


def _variant(node: ast.stmt, call: ast.Call, target: str) -> Variant:
    [text] = _texts(call, 1)
    options = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    name_error = options.pop("name_error", "") == "True"
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        renamed = copy.deepcopy(node)
        renamed.name = target
        renamed.decorator_list = [
            copy.deepcopy(other) for other in node.decorator_list if other is not call
        ]
        return Variant(node.name, text, ast.unparse(renamed), name_error)
    if list(options) != ["value"]:
        raise _problem(call, f"put {ast.unparse(call.func)}(...) on a function, or give it value=")
    value = options["value"]
    name = value if len(value) < 40 else f"line {node.lineno}"
    return Variant(name, text, f"{target} = {value}", name_error)


def _visible(tree: ast.Module, released: ast.Module) -> frozenset[str]:
    shown = {ast.dump(node) for node in released.body}
    hidden = [node for node in tree.body if ast.dump(node) not in shown]
    # Hidden code that changes a visible helper or constant could feed any test a hidden input.
    helpers = {name for node in released.body for name in _touched(node)} - {"np", "pytest"}
    if any(
        name in helpers and not name.lower().startswith("test") and name != "equivalent"
        for node in hidden
        for name in _touched(node)
    ):
        return frozenset()
    named = [node for node in tree.body if isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    return frozenset({node.name for node in named} - {getattr(it, "name", "") for it in hidden})


def _touched(node: ast.stmt) -> set[str]:
    """Return the names that a top-level statement binds, or whose objects it may change."""
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return {node.name}
    touched = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            touched.add(part.id)
        stored = isinstance(part, (ast.Attribute, ast.Subscript)) and isinstance(
            part.ctx, ast.Store
        )
        called = isinstance(node, ast.Expr) and part is getattr(node.value, "func", None)
        if (stored or called) and isinstance(owner := getattr(part, "value", None), ast.Name):
            touched.add(owner.id)
    return touched
