"""Small changes to a reference solution, each of which its tests should notice."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.judge.notebook import texts
from autograder.records import Cell

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
PAIRS = """min:max argmin:argmax minimum:maximum sum:mean any:all sin:cos std:var zeros:ones
    zeros_like:ones_like floor:ceil log:exp cumsum:cumprod sort:argsort hstack:vstack
    semilogy:semilogx transform:inverse_transform"""
SWAPS = {a: b for pair in PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
DROPPABLE = {"abs", "sqrt", "copy", "sort", "sorted", "transpose", "square", "cumsum", "flip"}


@dataclass(frozen=True)
class Mutant:
    code: str  # the whole cell
    before: str  # the statement's first line
    after: str  # empty if it was dropped

    @property
    def name(self) -> str:
        """What `equivalent(...)` calls it."""
        return self.after or f"without {self.before}"


def mutants(cell: Cell) -> list[Mutant]:
    """Return mutants of the lines that a student has to write. A cell that uses magics has none."""
    try:
        tree = ast.parse(cell.worked)
    except SyntaxError:
        return []
    rows, given = cell.worked.split("\n"), texts.lines(cell.released)
    found = {ast.unparse(tree): Mutant("", "", "")}
    for block in _blocks(tree):
        for position, statement in enumerate(block):
            if rows[statement.lineno - 1].strip() in given or _is_scaffolding(statement):
                continue
            for changed in _statements(statement):
                # Mutants run over the solved notebook, where the name would still be bound.
                if block is tree.body and isinstance(changed, ast.Pass) and _binds(statement):
                    continue
                block[position] = changed
                code = ast.unparse(ast.fix_missing_locations(tree))
                after = "" if isinstance(changed, ast.Pass) else _head(changed)
                found.setdefault(code, Mutant(code, _head(statement), after))
            block[position] = statement
    return list(found.values())[1:]


def _blocks(tree: ast.AST) -> list[list[ast.stmt]]:
    parts = [getattr(node, name, None) for node in ast.walk(tree) for name in ("body", "orelse")]
    return [part for part in parts if isinstance(part, list)]


def _head(statement: ast.stmt) -> str:
    return ast.unparse(statement).partition("\n")[0]


def _binds(statement: ast.stmt) -> bool:
    return bool(texts.defines(_head(statement)))


def _is_scaffolding(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    kinds = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Pass)
    return is_text or isinstance(statement, kinds)


def _statements(statement: ast.stmt) -> Iterator[ast.stmt]:
    yield ast.Pass()
    yield from _variants(statement)


def _variants(node: Any) -> Iterator[Any]:
    """Yield copies of `node` with one change each, leaving its nested statements alone."""
    yield from _changes(node)
    if isinstance(node, ast.UnaryOp) and ast.unparse(node) == "-1":
        yield ast.Constant(0)  # and not -2, which `reshape` takes for -1
        return
    for name, value in ast.iter_fields(node):
        for position, child in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(child, ast.AST) and not isinstance(child, (ast.stmt, ast.JoinedStr)):
                for changed in _variants(child):
                    if isinstance(value, list):
                        changed = [*value[:position], changed, *value[position + 1 :]]
                    yield _with(node, **{name: changed})


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    yield from (operator() for operator in OPERATORS.get(type(node), []))
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (_number(value + step) for step in (1, -1))
        case ast.Constant(value=float(value)):
            yield ast.Constant(2 * value or 1.0)
        case ast.UnaryOp(operand=inner) | ast.Attribute(attr="T", value=inner):
            yield inner
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.MatMult() as operator):
            yield node.left
            if not isinstance(operator, ast.Sub):
                yield _with(node, left=node.right, right=node.left)
        case ast.Subscript(slice=ast.Tuple(elts=[first, second])):
            yield _with(node, slice=ast.Tuple([second, first], ast.Load()))
        case ast.Slice(lower=lower, upper=upper) if lower or upper:
            yield _with(node, lower=upper, upper=lower)
            if upper:
                yield _with(node, upper=ast.BinOp(upper, ast.Add(), ast.Constant(1)))
        case ast.Call():
            yield from _calls(node)


def _calls(call: ast.Call) -> Iterator[ast.AST]:
    function = call.func
    field = "attr" if isinstance(function, ast.Attribute) else "id"
    name = getattr(function, field, "")
    if name in SWAPS:
        yield _with(call, func=_with(function, **{field: SWAPS[name]}))
    if name in DROPPABLE and (call.args or isinstance(function, ast.Attribute)):
        yield call.args[0] if call.args else getattr(function, "value", call)
    for keyword in call.keywords:
        if keyword.arg in ("axis", "dtype", "keepdims", "ddof"):
            yield _with(call, keywords=[it for it in call.keywords if it is not keyword])


def _number(value: int) -> ast.expr:
    return ast.Constant(value) if value >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-value))


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
