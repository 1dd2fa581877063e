"""Stands in for the system's randomness, so that the same work always gets the same draws."""

import functools
import os
import random
import sys
from typing import Any

# Apart, so that a temporary file's name does not change the data that numpy makes after it.
streams = {"numpy": random.Random(0), "system": random.Random(0)}


def seed(number: int) -> None:
    """Fix Python's and numpy's global generators, and those made later without a seed."""
    random.seed(number)
    _seed_streams(number)
    if "numpy" in sys.modules:
        import numpy.random

        numpy.random.seed(number % 2**32)


def numpy_bits(count: int) -> int:
    """Take the place of `numpy.random.bit_generator.randbits`."""
    return streams["numpy"].getrandbits(count)


@functools.cache
def take_over() -> None:
    """Serve numpy, `os.urandom`, `secrets`, `uuid4` and `random.Random()` from the streams.

    There is no way back, so this is for the grader's processes, and never for a student's kernel.
    """
    stock_seed, stock_fork = random.Random.seed, os.fork

    def urandom(size: int, /) -> bytes:
        return streams["system"].getrandbits(8 * size).to_bytes(size, "little")

    @functools.wraps(stock_seed)
    def seed_one(self: random.Random, a: Any = None, version: int = 2) -> None:
        stock_seed(self, streams["system"].getrandbits(128) if a is None else a, version)

    def fork() -> int:
        """Each of a notebook's workers must have draws of its own."""
        number = streams["system"].getrandbits(64)
        if not (pid := stock_fork()):
            random.seed(number)
            _seed_streams(number)
        return pid

    os.urandom, os.fork = urandom, fork
    random.Random.seed = seed_one  # type: ignore[method-assign]
    vars(random).update(_urandom=urandom, seed=vars(random)["_inst"].seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].bit_generator.randbits = numpy_bits


def _seed_streams(number: int) -> None:
    streams["numpy"].seed(number)
    streams["system"].seed(number + 2**64)
