"""What a check cell declares, read from its text without running it."""

import ast
import copy
import textwrap
from collections import Counter
from dataclasses import dataclass, replace

from autograder.sandbox.inside.answers.bindings import DEFINITIONS

PRELUDE = "from autograder.checks.toolkit import *"  # takes the place of the `%%check` line
HIDDEN_FOLLOW = "# Hidden tests follow when this is graded."
SHORT = 40  # characters of a variant's name


@dataclass(frozen=True)
class Variant:
    """Another answer to the exercise: a known mistake, or another right one."""

    name: str
    text: str  # its hint or label
    code: str  # defines the exercise's name, as a student's cell would
    name_error: bool = False  # the mistake is to use a name that is not defined
    written: str = ""  # the code, with a function or class under the name that the author gave it
    declared: str = ""  # its lines in the check cell


@dataclass(frozen=True)
class Check:
    names: tuple[str, ...]  # after `%%check`
    module: str  # the cell as a pytest module, line for line, without the variants
    visible: frozenset[str]  # the tests that students have exactly as they are here
    barred: tuple[str, ...]
    mistakes: tuple[Variant, ...]
    alternatives: tuple[Variant, ...]
    equivalents: dict[str, str]  # mutant: reason

    @property
    def targets(self) -> list[str]:
        return [target_of(name) for name in self.names]


def target_of(checked: str) -> str:
    """Return the name that an answer defines: `mean` for `%%check mean` or `%%check stats.mean`."""
    return checked.removesuffix(".py").rpartition(".")[2]


def read_check(source: str, released: str) -> Check:
    """Return what the cell declares.

    Raise `SyntaxError`, with the line in the cell, for a cell that cannot be read.
    """
    names, module = _split(source)
    tree, rows, targets = ast.parse(module), module.split("\n"), [target_of(it) for it in names]
    declarations: list[ast.stmt] = []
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
                variant = _variant(node, call, targets)
                variants[kind].append(replace(variant, declared="\n".join(rows[_span(node)])))
                declarations.append(node)
    # A variant uses the notebook's names, so the check's own module could not even define it.
    tests = [node for node in tree.body if node not in declarations]
    called = _free_names(tests) - set(targets)
    for node in declarations:
        if getattr(node, "name", "") not in called and node in tree.body:
            rows[_span(node)] = [""] * len(rows[_span(node)])
            tree.body.remove(node)
    return Check(
        names,
        "\n".join(rows),
        _visible(tree, ast.parse(_split(released)[1])),
        tuple(barred),
        _told_apart(variants["mistake"]),
        _told_apart(variants["alternative"]),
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


def _span(node: ast.stmt) -> slice:
    first = min(it.lineno for it in [node, *getattr(node, "decorator_list", [])])
    return slice(first - 1, node.end_lineno)


def _free_names(nodes: list[ast.stmt]) -> set[str]:
    """Return the names that the statements read and never bind."""
    parts = [part for node in nodes for part in ast.walk(node)]
    names = [it for it in parts if isinstance(it, ast.Name)]
    bound = {it.id for it in names if isinstance(it.ctx, ast.Store)}
    return {it.id for it in names} - bound - {it.arg for it in parts if isinstance(it, ast.arg)}


def _variant(node: ast.stmt, call: ast.Call, targets: list[str]) -> Variant:
    [text] = _texts(call, 1)
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    name_error = getattr(options.pop("name_error", None), "value", None) is True
    by_text = '"' + textwrap.shorten(text, SHORT, placeholder="...") + '"'
    if isinstance(node, DEFINITIONS):
        own = copy.copy(node)
        own.decorator_list = [other for other in node.decorator_list if other is not call]
        written = ast.unparse(own)
        if node.name in targets:
            return Variant(by_text, text, written, name_error, written)
        own.name = targets[0]
        return Variant(node.name, text, ast.unparse(own), name_error, written)
    if list(options) == ["value"]:
        value = ast.unparse(options["value"])
        name, code = value if len(value) < SHORT else by_text, f"{targets[0]} = {value}"
        return Variant(name, text, code, name_error, code)
    given = getattr(options.get("code"), "value", None)
    if len(options) != 1 or not isinstance(given, str):
        advice = "on a function or class, or give it value=, or code= with a string"
        raise _problem(call, f"put {ast.unparse(call.func)}(...) {advice}")
    code = textwrap.dedent(given).strip("\n")
    return Variant(by_text, text, code, name_error, code)


def _told_apart(variants: list[Variant]) -> tuple[Variant, ...]:
    """Reports count mistakes by name, so those that share one go by their whole text."""
    uses = Counter(it.name for it in variants)
    return tuple(replace(it, name=f'"{it.text}"') if uses[it.name] > 1 else it for it in variants)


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
