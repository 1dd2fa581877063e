"""Rewrites a solved answer so that what students must write runs inside a `with` block."""

import ast
import contextlib
from typing import Any

from autograder.sandbox.inside.answers.bindings import DEFINITIONS

SCOPE = "__solution__"  # among the builtins: `with SCOPE(number)`, or `SCOPE.run(number, thunk)`
PAUSES = (ast.Yield, ast.YieldFrom, ast.Await)  # other code runs meanwhile
# These run no solution when they are reached, or must stay where they are.
LEFT_ALONE = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal)


def marked(tree: ast.Module, stub: str) -> ast.Module:
    """Return the answer with a scope around each statement that its stub does not give."""
    given: set[str] = set()
    with contextlib.suppress(SyntaxError):
        given = {_head(it) for it in ast.walk(ast.parse(stub)) if isinstance(it, ast.stmt)}
    last = tree.body[-1] if tree.body else None
    return ast.fix_missing_locations(_Marker(given, last).visit(tree))  # type: ignore[no-any-return]


def _head(statement: ast.stmt) -> str:
    """Return a simple statement's text, or the first line of a compound one."""
    return ast.unparse(statement).partition("\n")[0]


class _Marker(ast.NodeTransformer):
    def __init__(self, given: set[str], last: ast.stmt | None) -> None:
        self.given, self.last = given, last
        self.is_given = True  # the statement that is being visited

    def visit(self, node: Any) -> Any:
        if not isinstance(node, ast.stmt):
            return self._expression(self.generic_visit(node))
        outer, self.is_given = self.is_given, _head(node) in self.given
        is_given = self.is_given
        self.generic_visit(node)
        self.is_given = outer
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_given or is_text or isinstance(node, LEFT_ALONE) or _has(node, PAUSES):
            return node
        if node is self.last and isinstance(node, ast.Expr):  # IPython displays its value
            node.value = _in_scope(node.value)
            return node
        entry = ast.Call(ast.Name(SCOPE, ast.Load()), [ast.Constant(id(node))], [])
        return ast.copy_location(ast.With([ast.withitem(entry)], [node]), node)

    def _expression(self, node: Any) -> Any:
        """Some expressions run when no statement of the solution does."""
        if self.is_given:
            return node
        if isinstance(node, ast.Lambda):
            node.body = _in_scope(node.body)
        elif isinstance(node, ast.GeneratorExp):
            node.elt = _in_scope(node.elt)
        elif isinstance(node, ast.Yield | ast.YieldFrom) and node.value:
            node.value = _in_scope(node.value)
        return node


def _in_scope(value: ast.expr) -> ast.expr:
    names = {it.id for it in ast.walk(value) if isinstance(it, ast.Name)}
    if _has(value, (*PAUSES, ast.NamedExpr)) or names & {"super", "locals", "vars", "eval"}:
        return value  # inside a lambda it would mean something else
    thunk = ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)
    run = ast.Attribute(ast.Name(SCOPE, ast.Load()), "run", ast.Load())
    return ast.copy_location(ast.Call(run, [ast.Constant(id(value)), thunk], []), value)


def _has(node: ast.AST, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(it, kinds) for it in ast.walk(node))
