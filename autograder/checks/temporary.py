"""`tmp_path` and `tmp_path_factory`, in the temporary folder of the running test.

pytest's own choose one folder for a whole session, and here a session serves many students.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest


class Factory:
    def __init__(self, base: Path) -> None:
        self.base = base

    def getbasetemp(self) -> Path:
        return self.base

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        number = len(list(self.base.iterdir())) if numbered else ""
        (path := self.base / f"{basename}{number}").mkdir()
        return path


class TemporaryPaths:
    """A pytest plugin."""

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> Iterator[Factory]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            yield Factory(Path(name).resolve())

    @pytest.fixture
    def tmp_path(self, tmp_path_factory: Factory) -> Path:
        return tmp_path_factory.mktemp("test")
