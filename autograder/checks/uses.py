"""Which of a notebook's names an answer depends on, as far as the text of its code shows."""

import ast
import builtins
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from autograder.sandbox.inside.answers.bindings import DEFINITIONS

STUDENT_NAME = re.compile(r"\bstudent\.(\w+)")  # what a test takes from the notebook


@dataclass(frozen=True)
class Use:
    """What one top-level statement does with global names."""

    binds: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()
    alters: frozenset[str] = frozenset()  # as `rows[0] = 1`, `rows.sort()` and `sort(rows)` may
    reads: frozenset[str] = frozenset()  # while it runs
    reads_later: frozenset[str] = frozenset()  # when a function that it defines is called
    attributes: frozenset[str] = frozenset()
    bases: frozenset[str] = frozenset()  # of a class
    is_definition: bool = False


def use_of(node: ast.stmt | ast.Module) -> Use:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = symtable.symtable(ast.unparse(node), "cell", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Use()
    is_definition = isinstance(node, DEFINITIONS)
    now: set[str] = set()
    later: set[str] = set()
    for scope in _scopes(table):
        names = (it for it in scope.get_symbols() if it.is_referenced() and it.is_global())
        is_deferred = is_definition and scope.get_type() == "function"
        (later if is_deferred else now).update(it.get_name() for it in names)
    symbols = table.get_symbols()
    binds = {it.get_name() for it in symbols if it.is_assigned()}
    imports = {it.get_name() for it in symbols if it.is_imported()}
    attributes = set()
    for part in ast.walk(node):
        match part:
            case ast.Attribute(attr=name):
                attributes.add(name)
            case ast.alias(name="*"):
                imports.add("*")
            case ast.AugAssign(target=ast.Name(id=name)) if name in binds and not is_definition:
                now.add(name)
    for alias in node.names if isinstance(node, ast.ImportFrom) else ():
        if alias.asname:  # much as `average = stats.mean`
            binds.add(alias.asname)
            attributes.add(alias.name)
    return Use(
        frozenset(binds),
        frozenset(imports),
        frozenset() if is_definition else frozenset(_altered(node) | _passed(node)),
        frozenset(now),
        frozenset(later),
        frozenset(attributes),
        frozenset(it.id for it in getattr(node, "bases", ()) if isinstance(it, ast.Name)),
        is_definition,
    )


def _altered(node: ast.AST) -> set[str]:
    """Return the names whose objects get an item or attribute set, or a method called."""
    names: set[str] = set()
    for part in ast.walk(node):
        match part:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                names |= _owner(part)
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                names |= _owner(method)
    return names


def _owner(node: ast.expr) -> set[str]:
    """Return the name with which an expression such as `rows[0].size` starts, if it has one."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _passed(node: ast.AST) -> set[str]:
    """Return the names given to a function whose result is not used, so which may change them."""
    names: set[str] = set()
    for part in ast.walk(node):
        match part:
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=arguments)):
                if not hasattr(builtins, name) and name != "display":
                    names.update(it.id for it in arguments if isinstance(it, ast.Name))
    return names


def _scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    waiting = [table]
    while waiting:
        yield (scope := waiting.pop())
        waiting += scope.get_children()


class Dependencies:
    """The statements above a check, in order. `in_files` are names that modules of its own have."""

    def __init__(self, uses: Sequence[Use], in_files: Collection[str] = ()) -> None:
        self.uses, self.in_files = uses, frozenset(in_files)
        modules = {name for it in uses for name in it.imports} - self.in_files
        self.setters: dict[str, list[int]] = defaultdict(list)  # the statements that set each name
        for number, use in enumerate(uses):
            for name in use.binds | (use.alters - modules):
                self.setters[name].append(number)

    def reads(self, number: int, later: bool = True) -> frozenset[str]:
        use = self.uses[number]
        if use.is_definition and not later:
            return use.reads
        return use.reads | use.reads_later | (use.attributes & self.in_files)

    def reached(self, names: Iterable[str], ends: Collection[str] = ()) -> set[str]:
        """Return these names and all that they depend on, without looking behind the `ends`."""
        found, seen = set(names), set[int]()
        waiting = list(found)
        while waiting:
            name = waiting.pop()
            for number in () if name in ends else set(self.setters.get(name, ())) - seen:
                seen.add(number)
                waiting += self.reads(number) - found
                found |= self.reads(number)
        return found

    def dependants(self, names: Iterable[str]) -> set[str]:
        """Return these names and all that depend on them."""
        readers: dict[str, set[str]] = defaultdict(set)
        for name, numbers in self.setters.items():
            for read in frozenset[str]().union(*map(self.reads, numbers)):
                readers[read].add(name)
        found = set(names)
        waiting = list(found)
        while waiting:
            new = readers[waiting.pop()] - found
            waiting += new
            found |= new
        return found
