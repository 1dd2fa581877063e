"""The notebook's side of the toolkit's `repeated`: many calls for one request."""

import _random
import sys
from collections.abc import Callable
from typing import Any

from autograder.sandbox.inside.answers import arguments, entropy, generators


def repeat(
    function: Callable[..., Any], args: Any, kwargs: dict[str, Any], times: int, seed: int
) -> Any:
    """Return the results of `times` calls, with every generator in a state that `seed` chooses.

    The states are put back afterwards. So the results depend on no earlier request, and a judge
    may remember those of the reference.
    """
    found = [
        *generators.held_by(vars(sys.modules["__main__"])),
        *generators.among([*arguments.mutable_parts((args, kwargs)), *_attributes(function)]),
        *entropy.streams.values(),
    ]
    states = [generators.state_of(it) for it in found]
    seeds = _random.Random(seed)
    try:
        for generator in found:
            generators.reseed(generator, seeds.getrandbits(128))
        return _stacked([_kept(function(*args, **kwargs)) for _ in range(times)])
    finally:
        for generator, state in zip(found, states, strict=True):
            generators.set_state(generator, state)


def _stacked(results: list[Any]) -> Any:
    """Make one array of numpy's results if they are all alike, because that is quick to send."""
    if any(type(it).__module__ != "numpy" for it in results):
        return results
    numpy, first = sys.modules["numpy"], results[0]
    forms = {(type(it), getattr(it, "dtype", None), getattr(it, "shape", None)) for it in results}
    is_plain = isinstance(first, numpy.generic) or (type(first) is numpy.ndarray and first.ndim)
    is_alike = len(forms) == 1 and is_plain and first.dtype.kind in "biufc"
    return numpy.array(results) if is_alike else results


def _attributes(function: Any) -> list[Any]:
    """Return the object that is called, or whose method is, and what it holds."""
    owner = getattr(function, "__self__", function)
    return [owner, *getattr(owner, "__dict__", {}).values()]


def _kept(result: Any) -> Any:
    """An answer may fill and return the same list or array each time."""
    is_container = hasattr(result, "__len__") and arguments.form(result)
    return result.copy() if is_container else result
