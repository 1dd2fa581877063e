"""A cell's top-level statements, each with its text and what it does with global names."""

import ast
import functools
from dataclasses import dataclass

from autograder.checks.uses import Use, use_of
from autograder.judge.notebook import texts


@dataclass(frozen=True)
class Statement(Use):
    """Statements that share a line count as one."""

    text: str = ""

    @property
    def touches(self) -> frozenset[str]:
        return self.binds | self.imports | self.alters

    @property
    def needs(self) -> frozenset[str]:
        return self.reads | self.reads_later


@functools.lru_cache(maxsize=1024)  # most cells are the same for the whole class
def statements_in(code: str) -> tuple[Statement, ...]:
    """Return nothing for code that is not Python."""
    return tuple(map(_statement, texts.statements(code) or []))


def _statement(text: str) -> Statement:
    tree = texts.parse(text) or ast.Module([], [])
    return Statement(**vars(use_of(tree.body[0] if len(tree.body) == 1 else tree)), text=text)
