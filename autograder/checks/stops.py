"""Cells that stop early: what they say, and whether Run All goes on past them.

A kernel drops the queued cells when one ends in an error. Unfinished and wrong answers are
expected, so their errors are shown and then taken off the cell's result. Any other error stops
Run All, as it always does. Like `needs`, this module must load on an old Python.
"""

from __future__ import annotations

import ast
import inspect
import os
import re
import traceback
from collections.abc import Collection
from types import FrameType
from typing import Any

from autograder.checks.needs import Needs
from autograder.checks.reloading import Reloader
from autograder.sandbox.inside.answers.bindings import bound_names

RAISE = "`raise NotImplementedError()`"


class Notice(Exception):
    """An error that Jupyter shows as its message alone. It stops Run All."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def is_marking() -> bool:
    """Return whether errors decide a mark or a verdict, as they do for nbgrader's Validate."""
    return bool(os.environ.get("NBGRADER_EXECUTION") or os.environ.get("NBGRADER_VALIDATING"))


class Stops:
    """Watches the cells of one kernel."""

    def __init__(self, shell: Any, needs: Needs, exercises: Collection[str]) -> None:
        self.shell, self.needs, self.exercises = shell, needs, exercises
        self.under_grader = getattr(shell, "under_grader", False)
        self.reloader = None if self.under_grader else Reloader(shell)
        self.blocked = False  # the set-up cell stopped for want of something
        self.unset: dict[str, tuple[str, object]] = {}  # why, and the value that the name kept
        self.failing: set[str] = set()  # the checks that failed when they last ran
        self.cell = ""  # the text of the running cell
        self.excused = ""  # why it stopped, if its error was put into our own words
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def take_errors(self) -> None:
        kinds = (NotImplementedError, NameError, ImportError, FileNotFoundError)
        self.shell.set_custom_exc(kinds, self._show)

    def why_unset(self, name: str) -> str:
        """If a cell stopped short of setting the name, return the end of "because its cell"."""
        why, value = self.unset.get(name, ("", None))
        return why if self.shell.user_ns.get(name) is value else ""

    def waiting_for_set_up(self) -> str:
        if is_marking() and (lack := self.needs.lack()):  # Validate shows no set-up cell
            return lack.message
        return "This cell waits for the set-up. Do what the first code cell says."

    def _say(self, text: str, error: BaseException) -> None:
        """Show `text` in place of the error's traceback."""
        if is_marking() and not self.under_grader:  # nbgrader reports a cell's error output
            error._render_traceback_ = lambda: [text]  # type: ignore[attr-defined]
            self.shell.showtraceback((type(error), error, error.__traceback__))
        else:
            print(text)

    def _before(self, info: Any) -> None:
        self.cell, self.excused = info.raw_cell, ""

    def _show(self, _: Any, kind: Any, error: Any, trace: Any, tb_offset: Any = None) -> None:
        text, self.excused = self._excuse(error) or ("", "")
        # A cell that asserts may be a plain test, whose error belongs in the graded notebook.
        if text and not (self.under_grader and "assert" in self.cell):
            self._say(text, error)
        else:
            self.shell.showtraceback((kind, error, trace), tb_offset=tb_offset)

    def _excuse(self, error: BaseException) -> tuple[str, str] | None:
        """Return what to say, and why the cell stopped, if the cause is a stub or elsewhere."""
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        function = frames[-1].f_code.co_name
        if isinstance(error, NotImplementedError):
            return self._stub(frames[-1]) if not error.args and self._is_own(frames[-1]) else None
        if self.blocked:
            return self.waiting_for_set_up(), "waited for the set-up"
        if isinstance(error, ModuleNotFoundError):
            for package in self.needs.packages:
                if package.module == error.name:
                    text = f"This cell needs {package.name}. Run `%pip install {package.name}`."
                    return text, f"needed {package.name}"
        # In a function, a name that is not defined is far more often the function's own mistake.
        if isinstance(error, NameError) and function.startswith("<"):
            name = getattr(error, "name", "")
            if why := self.why_unset(name):
                text = f"`{name}` is not defined, because the cell that sets it {why}."
                return f"{text}\nStart with that cell.", f"needed `{name}`"
            if name in self.exercises:
                return f"This cell needs your answer `{name}`.", f"needed `{name}`"
        return None

    def _is_own(self, frame: FrameType) -> bool:
        """Return whether the code is in a cell, or in a function of a file beside the notebook."""
        if frame.f_globals is self.shell.user_global_ns:
            return True
        code, files = frame.f_code, self.reloader.loaded if self.reloader else {}
        return code.co_filename in files and not code.co_name.startswith("<")

    def _stub(self, frame: FrameType) -> tuple[str, str]:
        code, in_cell = frame.f_code, frame.f_globals is self.shell.user_global_ns
        is_function = code.co_flags & inspect.CO_OPTIMIZED  # and not the body of a class
        if not code.co_name.startswith("<") and (is_function or not in_cell):
            name = getattr(code, "co_qualname", code.co_name).replace(".<locals>", "")
            stub = f"`{name}`" if in_cell else f"`{name}` in {os.path.basename(code.co_filename)}"
            text = f"This cell waits for {stub}, which still has the line {RAISE}."
            why = f"stopped while {stub} was unfinished"
            return f"{text}\nFinish it, then run this cell again.", why
        if [type(it) for it in self._statements(self.cell)] == [ast.Raise]:
            return "This cell holds no answer yet.", "has no answer yet"
        text = f"This cell stops at {RAISE}.\nOnce it holds your answer, delete that line."
        return text, f"stops at {RAISE}"

    def _after(self, result: Any) -> None:
        if result is None or not result.info.store_history:  # it is part of another cell
            return
        cell, error = result.info.raw_cell, result.error_before_exec or result.error_in_exec
        if error is None and not self.unset:
            return
        done, left = self._names(cell, error)
        if result.error_before_exec:  # a syntax error, so only the text can tell
            left = {name for name in self.exercises if _sets(cell, name)}
        for name in done:
            self.unset.pop(name, None)
        why = self.excused or f"stopped with {type(error).__name__}"
        self.unset.update({name: (why, self.shell.user_ns.get(name)) for name in left})
        if self._is_expected(cell, error) and not is_marking() and not self.under_grader:
            result.error_before_exec = result.error_in_exec = None

    def _is_expected(self, cell: str, error: BaseException | None) -> bool:
        """Return whether an unfinished or wrong answer may be behind the error."""
        if not isinstance(error, Exception) or isinstance(error, Notice):
            return False
        has_answer = not set(re.findall(r"\w+", cell)).isdisjoint(self.exercises)
        return has_answer or bool(self.excused or self.failing) or isinstance(error, AssertionError)

    def _names(self, cell: str, error: BaseException | None) -> tuple[set[str], set[str]]:
        """Return the names that the cell has set, and the others that it would have set."""
        steps = traceback.walk_tb(error.__traceback__ if error else None)
        lines = [line for frame, line in steps if frame.f_globals is self.shell.user_global_ns]
        done: set[str] = set()
        left: set[str] = set()
        for statement in self._statements(cell):
            has_run = error is None or bool(lines) and (statement.end_lineno or 0) < lines[0]
            (done if has_run else left).update(bound_names(statement, imports=True))
        return done, left - done

    def _statements(self, cell: str) -> list[ast.stmt]:
        try:
            return ast.parse(str(self.shell.transform_cell(cell))).body
        except Exception:  # IPython has shown it already
            return []


def _sets(cell: str, name: str) -> bool:
    """Return whether a line starts to define the name. The cell need not be valid Python."""
    word = re.escape(name)
    pattern = rf"^((async )?def|class) +{word}\b|^(\w+, *)*{word}(, *\w+)* *[:=]"
    return bool(re.search(pattern, cell, re.MULTILINE))
