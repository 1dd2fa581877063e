"""Gives a caller's arguments the changes that the other side made to its copies of them."""

import contextlib
import random
from typing import Any

from autograder.sandbox.inside.answers.aliases import refill
from autograder.sandbox.inside.answers.arguments import form
from autograder.wire.standard import typed


def write_back(part: Any, after: Any) -> None:
    """Raise `TypeError` if `after` is not of the argument's kind."""
    kind = form(part)
    if kind == "generator":
        return _move_on(part)
    if form(after) != kind:
        raise TypeError("an argument changed its type")
    if kind == "array":
        with contextlib.suppress(ValueError):  # the test made it read-only
            if part.size == after.size:
                part.shape = after.shape
            part[...] = after
    elif kind == "sparse":
        part.__init__(after)
    elif kind == "table":
        part.__init__(typed(after, type(part)))
    else:
        refill(part, after)
    return None


def _move_on(generator: Any) -> None:
    """Let the next call draw other numbers. An answer must not choose what a test draws next."""
    import numpy as np

    if isinstance(generator, random.Random):
        generator.seed(generator.getrandbits(64))
    elif isinstance(generator, np.random.RandomState):
        generator.seed(generator.randint(2**31))
    else:
        source = generator.bit_generator
        source.state = type(source)(int(generator.integers(2**63))).state
