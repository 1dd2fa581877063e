"""The folders in which the judge runs a test."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from autograder.checks.remote import Link
from autograder.checks.remote.sharing import SharedFolders
from autograder.judge.execution.guard import Guard, guarded
from autograder.sandbox.outside.scratch import remove


@contextlib.contextmanager
def empty_folders(
    home: Path, shares_work: bool, student: Link, check_text: str
) -> Iterator[SharedFolders]:
    """Work in empty folders below `home`, which no notebook can read."""
    roots = {name: str(home / "test" / name) for name in ("tmp", "work")}
    for root in roots.values():
        os.makedirs(root, exist_ok=True)
    temporary, tempfile.tempdir = tempfile.tempdir, roots["tmp"]
    guard = Guard(student, f"{home / 'test'}{os.sep}", check_text)
    try:
        with contextlib.chdir(roots["work"]), guarded(guard):
            yield SharedFolders(roots, shares_work)
    finally:
        tempfile.tempdir = temporary
        for root in roots.values():
            if os.path.isdir(root) and os.listdir(root):
                remove(root)
