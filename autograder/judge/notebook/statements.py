"""A cell's top-level statements, each with the names that it changes and reads."""

import ast
import functools
from dataclasses import dataclass

from autograder.checks.uses import altered, owner
from autograder.judge.notebook import texts
from autograder.sandbox.inside.answers.bindings import DEFINITIONS


@dataclass(frozen=True)
class Statement:
    text: str
    binds: frozenset[str]  # by assignment, definition or `del`
    imports: frozenset[str]
    alters: frozenset[str]  # as `rows[0] = 1` and `rows.sort()` do
    reads: frozenset[str]
    attributes: frozenset[str]
    is_definition: bool

    @property
    def touches(self) -> frozenset[str]:
        return self.binds | self.imports | self.alters


@functools.lru_cache(maxsize=1024)  # most cells are the same for the whole class
def statements_in(code: str) -> tuple[Statement, ...]:
    """Return nothing for code that is not Python."""
    return tuple(map(_statement, texts.statements(code) or []))


def _statement(text: str) -> Statement:
    tree = texts.parse(text) or ast.Module([], [])
    is_definition = any(isinstance(it, DEFINITIONS) for it in tree.body)
    binds, imports = texts.global_names(text), set()
    for node in () if is_definition else ast.walk(tree):
        match node:
            case ast.alias(name=name, asname=alias):
                imports.add(alias or name.partition(".")[0])
            case ast.Name(ctx=ast.Del()):
                binds.add(node.id)
    reads = texts.used_names(text)
    reads |= {n for it in ast.walk(tree) if isinstance(it, ast.AugAssign) for n in owner(it.target)}
    attributes = {it.attr for it in ast.walk(tree) if isinstance(it, ast.Attribute)}
    return Statement(
        text,
        frozenset(binds),
        frozenset(imports),
        frozenset() if is_definition else frozenset(altered(tree)),
        frozenset(reads),
        frozenset(attributes),
        is_definition,
    )
