"""Keeps the builtins, imports and helpers that the author's code relies on.

Plain tests share one namespace with the student, who may use `max` or `check` for something else.
That is only reported at first. The judge then asks for a run with those names guarded, in which
the author's statements find the originals, while the student's own code keeps its meaning.
"""

import ast
import builtins
import contextlib
import numbers
import re
import types
from collections.abc import Collection, Iterator
from typing import Any

from autograder.sandbox.inside.origins import Origins

ALIAS = "as given"  # a builtin that no code can name
BUILTINS = {name for name in vars(builtins) if not name.startswith("_")}
TOLERANCE = re.compile(r"tol|eps|delta|precision", re.IGNORECASE)
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ABSENT = object()


class Givens:
    def __init__(self, namespace: dict[str, Any], origins: Origins) -> None:
        self.namespace, self.origins = namespace, origins
        self.originals = {name: namespace[name] for name in BUILTINS & namespace.keys()}
        self.variables: set[str] = set()  # builtins' names that the author uses for data
        self.guarded: Collection[str] = ()
        self.rebound: Collection[str] = ()  # by the source's own answers, so far

    def guard(self, names: Collection[str], rebound: Collection[str]) -> None:
        self.guarded, self.rebound = names, rebound
        if names:
            setattr(builtins, ALIAS, _Lookup(self))

    def shadowed(self) -> dict[str, bool]:
        """Return the names that have another meaning, and whether it is the student's function."""
        now = self.namespace
        names = (BUILTINS & now.keys()) - self.variables - self.originals.keys()
        names |= {name for name, it in self.originals.items() if now.get(name, ABSENT) is not it}
        return {name: self.origins.is_own_function(now.get(name)) for name in names}

    def find(self, name: str) -> Any:
        """Return what the name means to the author's code."""
        is_kept = name in self.originals or name in BUILTINS - self.variables
        table = self.originals if is_kept and name not in self.rebound else self.namespace
        if name in table:
            return table[name]
        if not hasattr(builtins, name):
            raise NameError(f"name {name!r} is not defined", name=name)
        return getattr(builtins, name)

    def rewritten(self, statement: ast.stmt) -> ast.stmt:
        """Return a statement of the author's that looks up the guarded names through `find`."""
        if not self.guarded:
            return statement
        names = set(self.guarded) - _bound(statement)
        return ast.fix_missing_locations(_Rewriter(names).visit(statement))  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def adopting(self, statement: ast.stmt) -> Iterator[None]:
        """Keep what this statement of the author's defines."""
        before = self.namespace.copy()
        try:
            yield
        finally:
            now, imported = self.namespace, _imported(statement)
            changed = {name for name, it in now.items() if before.get(name, ABSENT) is not it}
            for name in changed | (imported & now.keys()):
                self._adopt(name, now[name], isinstance(statement, ast.ImportFrom))
            for name in before.keys() - now.keys():
                self.originals.pop(name, None)

    def make_up_for(self, statement: ast.stmt) -> None:
        """Keep what a definition would have given, which the student changed or removed."""
        made: dict[str, Any] = {}
        file = "<the source's cell>"
        self.origins.given_cells.add(file)
        with contextlib.suppress(Exception):
            module = ast.Module([self.rewritten(statement)], [])
            exec(compile(module, file, "exec"), self.namespace, made)
        for name, value in made.items():
            self._adopt(name, value, isinstance(statement, ast.ImportFrom))

    @contextlib.contextmanager
    def swapped(self, script: str) -> Iterator[None]:
        """Put the originals back for a while, for a script whose code cannot be rewritten."""
        used = set(re.findall(r"\w+", script))
        names = [name for name in self.shadowed() if name in self.guarded and name in used]
        theirs = {name: self.namespace[name] for name in names if name in self.namespace}
        self.namespace.update({name: self.find(name) for name in names})
        try:
            yield
        finally:
            self.namespace.update(theirs)

    def _adopt(self, name: str, value: Any, is_imported: bool) -> None:
        if name.startswith("__") or re.fullmatch(r"_(i*\d*)", name):  # IPython's history
            return
        if self.origins.is_own_function(value):
            return
        if _is_tool(value) or (_is_number(value) and (is_imported or TOLERANCE.search(name))):
            self.originals[name] = value
            self.variables.discard(name)
        else:
            self.originals.pop(name, None)
            self.variables |= BUILTINS & {name}


class _Lookup:
    def __init__(self, givens: Givens) -> None:
        self.__find = givens.find

    def __getattr__(self, name: str) -> Any:
        return self.__find(name)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.names:
            return node
        return ast.copy_location(
            ast.Attribute(ast.Name(ALIAS, ast.Load()), node.id, node.ctx), node
        )


def _is_tool(value: Any) -> bool:
    """Return whether it is a module, class or function. Data is the student's to change."""
    kind = type(value)
    if issubclass(kind, (types.ModuleType, type)):
        return True
    if not callable(value):
        return False
    with contextlib.suppress(Exception):
        return kind.__module__ == "unittest.case" or isinstance(value.__name__, str)
    return False


def _is_number(value: Any) -> bool:
    return issubclass(type(value), numbers.Number)


def _imported(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, (ast.Import, ast.ImportFrom)):
        return set()
    return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}


def _bound(statement: ast.stmt) -> set[str]:
    """Return the names that the statement binds or deletes, in any scope."""
    names: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            names |= _imported(node)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(name := getattr(node, "name", None), str):  # def, class, except and case
            names.add(name)
    return names
