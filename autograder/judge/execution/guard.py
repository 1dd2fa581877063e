"""Keeps a test from running an answer's code in the judge, or following its paths out of bounds.

The judge is not confined, and a test may well load the file, or use the text, that an answer made.
"""

import contextlib
import functools
import itertools
import os
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any, NoReturn

from autograder.checks.remote import Link
from autograder.checks.remote.lending import CHECK_MODULES

# Each of these events has one or two paths as its first arguments.
ON_PATHS = {"open", "shutil.rmtree", "sqlite3.connect", "os.listdir", "os.scandir", "os.chdir"}
ON_PATHS |= {"os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.link", "os.symlink"}
ON_PATHS |= {"os.chmod", "os.truncate"}
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"}
WATCHED = {*ON_PATHS, *STARTS, "compile", "exec", "import", "ctypes.dlopen", "pickle.find_class"}
LOADERS = ("importlib._bootstrap", "_frozen_importlib", "zipimport", "runpy")
RUN_TEXT = (CHECK_MODULES, "doctest", "timeit", "code.", "runpy")
PARSERS = ("sympy.parsing", "sympy.core.sympify", "sympy.core.singleton")
INSTEAD = (
    "Do it in the notebook: write a helper in a read-only cell, and call it as `student.helper()`."
)


@dataclass
class Guard:
    student: Link
    folder: str  # holds the test's own folders, and ends in a separator
    check_text: str
    compiled: str = ""  # the latest text

    def see(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        if event in ON_PATHS:
            for path in _paths(arguments[: 1 if event == "open" else 2]):
                self._see_path(path, caller)
        elif event in ("import", "ctypes.dlopen"):
            file = arguments[1:2] if event == "import" else arguments[:1]
            if any(os.path.isfile(it) and self._is_inside(it) for it in _paths(file)):
                self._refuse("load a file of the notebook's as code")
        elif event == "compile":
            text = arguments[0]
            self.compiled = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
        elif event == "exec":
            if self._runs_other_text(caller) and not _is_importing(caller):
                self._refuse("run text as code, unless the text is written in the check")
        elif not _is_importing(caller):
            if event == "pickle.find_class":
                self._refuse("load a pickle")
            if _first_outside(caller, ("subprocess", "os.")).startswith(CHECK_MODULES):
                self._refuse("start a program")
            raise PermissionError("a test may not start a program")  # a library does without

    def _see_path(self, path: str, caller: FrameType) -> None:
        if self._is_inside(path):
            if _module(caller).startswith(LOADERS):
                self._refuse("load a file of the notebook's as code")
        elif self.student.paths and not _is_library(path) and self._came_from_answer(path):
            raise PermissionError(f"the test may not use {path}, which the answer named")

    def _runs_other_text(self, caller: FrameType) -> bool:
        if _module(caller).startswith(PARSERS):
            is_direct = _first_outside(caller, PARSERS).startswith(CHECK_MODULES)
            frames = (frame for frame, _ in traceback.walk_stack(caller))
            parser = next((it for it in frames if it.f_code.co_name == "parse_expr"), None)
            return is_direct and not (parser and str(parser.f_locals["s"]) in self.check_text)
        return _module(caller).startswith(RUN_TEXT) and self.compiled.strip() not in self.check_text

    def _is_inside(self, path: str) -> bool:
        return f"{path}{os.sep}".startswith(self.folder)

    def _came_from_answer(self, path: str) -> bool:
        for text in self.student.paths:
            named = os.path.normpath(os.path.expanduser(text))
            # Without the steps upwards, a relative path is what must follow some folder.
            tail = os.sep + named.replace(f"..{os.sep}", "").lstrip(os.sep)
            if f"{tail}{os.sep}" in f"{path}{os.sep}" or tail in (os.sep, f"{os.sep}.."):
                return True
        return False

    def _refuse(self, what: str) -> NoReturn:
        detail = f"A test may not {what}, because an answer's code could then run unconfined."
        self.student.fail("The test could not use the result.", detail=f"{detail} {INSTEAD}")


_active: list[Guard] = []


@contextlib.contextmanager
def guarded(guard: Guard) -> Iterator[None]:
    _install()
    search_path = list(sys.path)
    _active.append(guard)
    try:
        yield
    finally:
        _active.clear()
        guard.student.paths.clear()
        sys.path[:] = search_path


@functools.cache
def _install() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _active and event in WATCHED:
            _active[0].see(event, arguments, sys._getframe(1))

    sys.addaudithook(hook)


def _paths(arguments: tuple[Any, ...]) -> list[str]:
    named = [it for it in arguments if isinstance(it, (str, bytes, os.PathLike))]
    return [os.path.abspath(os.fsdecode(it)) for it in named]


def _module(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."


def _callers(frame: FrameType) -> Iterator[FrameType]:
    """Yield the frames up to that of the runner."""
    frames = (it for it, _ in traceback.walk_stack(frame))
    return itertools.takewhile(lambda it: _module(it) != "autograder.checks.runner.", frames)


def _first_outside(frame: FrameType, modules: tuple[str, ...]) -> str:
    return next((it for it in map(_module, _callers(frame)) if not it.startswith(modules)), "")


def _is_importing(frame: FrameType) -> bool:
    """Return whether a library, or the check's own module, is being loaded."""
    return any(
        it.f_code.co_name == "<module>"
        and "__file__" in it.f_globals
        and it.f_code.co_filename == it.f_globals["__file__"]
        for it in _callers(frame)
    )


def _is_library(path: str) -> bool:
    if path.startswith(tuple(f"{folder}{os.sep}" for folder in sys.path if "-packages" in folder)):
        return True
    return path.startswith(os.path.dirname(os.__file__)) and path.endswith((".py", ".pyc"))
