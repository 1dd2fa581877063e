"""The folders in which the judge runs a test, and a guard on the paths that an answer names."""

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.checks.remote import Link
from autograder.checks.remote.sharing import Desk
from autograder.sandbox.outside.scratch import remove

# Each of these events has one or two paths as its first arguments.
ON_PATHS = {"open", "shutil.rmtree", "sqlite3.connect", "os.listdir", "os.scandir", "os.chdir"}
ON_PATHS |= {"os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.link", "os.symlink"}
ON_PATHS |= {"os.chmod", "os.truncate"}
_guarded: list[tuple[Link, str]] = []  # the running test's student, and the folder of its desk


@contextlib.contextmanager
def cleared_desk(home: Path, shares_work: bool, student: Link) -> Iterator[Desk]:
    """Work in empty folders below `home`, which no notebook can read."""
    roots = {name: str(home / "desk" / name) for name in ("tmp", "work")}
    for root in roots.values():
        os.makedirs(root, exist_ok=True)
    _install_guard()
    temporary, tempfile.tempdir = tempfile.tempdir, roots["tmp"]
    _guarded.append((student, f"{home / 'desk'}{os.sep}"))
    try:
        with contextlib.chdir(roots["work"]):
            yield Desk(roots, shares_work)
    finally:
        _guarded.clear()
        student.paths.clear()
        tempfile.tempdir = temporary
        for root in roots.values():
            if os.path.isdir(root) and os.listdir(root):
                remove(root)


@functools.cache
def _install_guard() -> None:
    sys.addaudithook(_guard)


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    """Refuse to follow a path out of the desk if it came from the answer.

    A test may well read the file whose name an answer returns, and the judge can read anything.
    """
    if event not in ON_PATHS or not _guarded or not _guarded[0][0].paths:
        return
    student, desk = _guarded[0]
    for argument in arguments[:2]:
        if isinstance(argument, (str, os.PathLike)):
            path = os.path.abspath(argument)
            if not f"{path}{os.sep}".startswith(desk) and _came_from(student, path, desk):
                raise PermissionError(f"the test may not use {argument}, which the answer named")


def _came_from(student: Link, path: str, desk: str) -> bool:
    if path.startswith(tuple(f"{folder}{os.sep}" for folder in sys.path if "-packages" in folder)):
        return False  # a library is being imported
    if path.startswith(os.path.dirname(os.__file__)) and path.endswith((".py", ".pyc")):
        return False
    for text in student.paths:
        named = os.path.normpath(os.path.expanduser(text))
        # Without the steps upwards, a relative path is what must follow some folder.
        tail = os.sep + named.replace(f"..{os.sep}", "").lstrip(os.sep)
        if f"{tail}{os.sep}" in f"{path}{os.sep}" or tail in (os.sep, f"{os.sep}.."):
            return True
    return False
