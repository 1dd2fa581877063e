"""The fixtures of a check cell, as a pytest plugin."""

import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from autograder.checks.remote import Names

SUITE: pytest.StashKey[Any] = pytest.StashKey()


class Factory:
    """pytest's own keeps one folder for a whole session, and here that serves many students."""

    def __init__(self, base: Path) -> None:
        self.base = base

    def getbasetemp(self) -> Path:
        return self.base

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        number = len(list(self.base.iterdir())) if numbered else ""
        (path := self.base / f"{basename}{number}").mkdir()
        return path


@pytest.fixture(scope="session")
def student(request: pytest.FixtureRequest) -> Names:
    return Names(request.config.stash[SUITE].links["student"])


@pytest.fixture(scope="session")
def reference(request: pytest.FixtureRequest) -> Names:
    return Names(request.config.stash[SUITE].links["reference"])


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    seed = request.config.stash[SUITE].seed
    return np.random.default_rng([zlib.crc32(request.node.name.encode()), seed])


@pytest.fixture(scope="session")
def tmp_path_factory() -> Iterator[Factory]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Factory(Path(name).resolve())


@pytest.fixture
def tmp_path(tmp_path_factory: Factory) -> Path:
    return tmp_path_factory.mktemp("test")
