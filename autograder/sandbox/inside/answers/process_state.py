"""The environment variables and the global random state, which a test may set for an answer."""

import contextlib
import os
import random
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def environment(changes: dict[str, str | None]) -> Iterator[None]:
    def assign(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})

    before = {name: os.environ.get(name) for name in changes}
    assign(changes)
    try:
        yield
    finally:
        assign(before)


def random_state() -> object:
    state = sys.modules["numpy"].random.get_state() if "numpy.random" in sys.modules else None
    return random.getstate(), state and (state[1].tobytes(), *state[2:])


def set_random_state(own: Any, numpy_state: Any) -> None:
    import numpy.random

    random.setstate(own)
    numpy.random.set_state(numpy_state)
