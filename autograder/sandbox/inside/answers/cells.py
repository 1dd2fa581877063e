"""Remembers each cell's text, and what it printed and drew, for checks of a whole cell."""

import ast
import contextlib
import functools
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.sandbox.inside.answers.bindings import bound_names

MAX_CELLS = 500
MAX_PRINTED = 10**5  # characters of one cell
MAX_FIGURES = 20  # of one cell
MAX_DRAWING_CELLS = 6  # older figures are let go, to save memory


@dataclass
class RunCell:
    source: str
    printed: list[str] = field(default_factory=list)
    room: int = MAX_PRINTED
    figures: list[Any] = field(default_factory=list)


class Cells:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.history: list[RunCell] = []
        self.running: list[RunCell | None] = []  # a cell can run another, as `%%capture` does
        self.first = 0  # earlier cells are found only by a name
        self.tap: object = None
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)
        stock = shell.display_formatter.format

        @functools.wraps(stock)
        def format(value: Any, *args: Any, **kwargs: Any) -> Any:
            self._note_figure(value)
            return stock(value, *args, **kwargs)

        shell.display_formatter.format = format

    def find(self, names: Sequence[str], part: str, exactly: bool) -> RunCell | None:
        """Return the last cell that defines one of the names.

        Failing that, unless `exactly`, return the last cell whose `part` is not empty.
        """
        for cell in reversed(self.history):
            if any(name in cell.source for name in names) and self._names(cell) & set(names):
                return cell
        recent = [] if exactly else self.history[self.first :]
        return next((cell for cell in reversed(recent) if getattr(cell, part)), None)

    def source_of(self, value: Any) -> str:
        """Return the text of a function or class. `inspect` cannot find a cell's classes."""
        if not isinstance(value, type) or value.__module__ != "__main__":
            return inspect.getsource(value)
        for cell in reversed(self.history):
            code, tree = self.parse(cell)
            for node in reversed(list(ast.walk(tree))):
                if isinstance(node, ast.ClassDef) and node.name == value.__name__:
                    first = min([node.lineno, *(it.lineno for it in node.decorator_list)])
                    return "".join(code.splitlines(keepends=True)[first - 1 : node.end_lineno])
        raise OSError("could not find the class's definition")

    def parse(self, cell: RunCell) -> tuple[str, ast.Module]:
        text = cell.source.lstrip()
        body = text.partition("\n")[2] if text.startswith("%%") else text  # as under `%%time`
        with contextlib.suppress(SyntaxError, ValueError):
            code = self.shell.transform_cell(body)
            return code, ast.parse(code)
        return "", ast.parse("")

    def _names(self, cell: RunCell) -> set[str]:
        return bound_names(self.parse(cell)[1], imports=False)

    def _begin(self, info: Any) -> None:
        text = info.raw_cell or ""
        is_test = getattr(self.shell, "request", {}).get("test")  # its text may be hidden
        is_check = text.lstrip().startswith("%%check")
        wanted = text.strip() and not (is_test or is_check or self.running)
        self.running.append(RunCell(text) if wanted else None)
        if wanted:
            self._tap_stdout()

    def _end(self, result: Any) -> None:
        cell = self.running.pop() if self.running else None
        if cell is None:
            return
        self.history = [*self.history[-MAX_CELLS:], cell]
        for old in [it for it in self.history if it.figures][:-MAX_DRAWING_CELLS]:
            old.figures = []

    def _tap_stdout(self) -> None:
        """IPython may wrap the stream for one cell too, so only the newest tap records."""
        write = sys.stdout.write
        if getattr(write, "cells", None) is not self:

            def tap(text: str, *args: Any, **kwargs: Any) -> Any:
                done = stock(text, *args, **kwargs)
                cell = self.running[0] if self.running and self.tap is tap else None
                if cell and cell.room > 0 and text:
                    cell.printed.append(text[: cell.room])
                    cell.room -= len(text)
                return done

            stock, write = write, tap
            vars(tap)["cells"] = self
            with contextlib.suppress(AttributeError):
                sys.stdout.write = tap  # type: ignore[method-assign]
        self.tap = write

    def _note_figure(self, value: Any) -> None:
        module, cell = sys.modules.get("matplotlib.figure"), next(iter(self.running), None)
        if module and cell and isinstance(value, module.Figure) and len(cell.figures) < MAX_FIGURES:
            cell.figures.append(value)
