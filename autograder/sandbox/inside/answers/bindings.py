"""Which names code sets. `checks/stops.py` uses this, so it must load on an old Python."""

from __future__ import annotations

import ast

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def bound_names(code: ast.AST, *, imports: bool) -> set[str]:
    """Return the global names that code assigns or defines, and with `imports` those it imports."""
    names, waiting = set(), [code]
    while waiting:
        node = waiting.pop()
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias) and imports:
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.comprehension):  # its variable is its own, unlike one set by `:=`
            waiting += node.ifs
        elif not isinstance(node, ast.Lambda):
            waiting += ast.iter_child_nodes(node)
    return names
