"""Finds a notebook's random generators, and reads and sets their states.

This runs while an exercise's `barred` is in force, so it calls only compiled code of `random`
and numpy.
"""

import _random
import functools
import random
import sys
import types
from collections.abc import Iterable
from typing import Any

from autograder.sandbox.inside.answers.ownership import MAX_ITEMS, OwnCode

MAX_REFERENCES = 20_000  # a notebook with more holds nested data, which takes long to search
METHODS = (types.MethodType, types.BuiltinMethodType)


def global_ones() -> dict[str, Any]:
    """Return the generators behind the functions of `random` and `numpy.random`."""
    found = {"random": vars(random)["_inst"]}
    if "numpy.random" in sys.modules:
        found["numpy"] = sys.modules["numpy.random"].mtrand._rand
    return found


def held_by(namespace: dict[str, Any]) -> list[Any]:
    """Return the global generators, and all that a notebook's variables and code refer to."""
    references = OwnCode(namespace).references()
    values = [it[-1] for _, it in zip(range(MAX_REFERENCES), references, strict=False)]
    return among([*global_ones().values(), *namespace.values(), *values])


def among(values: Iterable[Any]) -> list[Any]:
    """Return the generators that these values are or hold, once each."""
    found = {}
    for value in (part for it in values for part in _parts(it)):
        kind: Any = type(value)
        if family := _family(kind):
            generator = value.bit_generator if family == "Generator" else value
            found[id(generator)] = generator
    return list(found.values())


@functools.cache
def _family(kind: Any) -> str:
    """Go by names, because a barred class is not in its module."""
    for base in kind.__mro__:
        if f"{base.__module__}.".startswith(("random.", "numpy.random.")):
            if base.__name__ == "SystemRandom":  # it has no state
                break
            if base.__name__ in ("Random", "RandomState", "Generator", "BitGenerator"):
                return str(base.__name__)
    return ""


def _parts(value: Any) -> Iterable[Any]:
    kind = type(value)
    if kind in METHODS:  # as after `draw = rng.normal`
        return [value.__self__]
    if kind is tuple and len(value) <= MAX_ITEMS:
        return value  # type: ignore[no-any-return]
    if f"{kind.__module__}".startswith(("scipy.stats", "sklearn")):
        return [getattr(value, "random_state", None)]
    return [value]


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return _random.Random.getstate(generator), getattr(generator, "gauss_next", None)
    return generator.get_state(legacy=False) if hasattr(generator, "get_state") else generator.state


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        _random.Random.setstate(generator, state[0])
        vars(generator)["gauss_next"] = state[1]
    elif hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        generator.state = state


def fingerprint(state: Any) -> int:
    """Return a number that changes with every draw."""
    if isinstance(state, dict):
        return hash(tuple(fingerprint(part) for part in state.values()))
    if isinstance(state, tuple):
        return hash((state[0], state[1] or 0.0))
    return hash(state.tobytes() if hasattr(state, "tobytes") else state)


def reseed(generator: Any, number: int) -> None:
    """Put a generator of any kind into a state that `number` chooses."""
    source = _random.Random(number)
    if isinstance(generator, random.Random):
        return set_state(generator, (source.getstate(), None))
    state = state_of(generator)
    inner = state["state"]
    for name in sorted(inner.keys() & {"state", "key", "counter"}):
        if isinstance(old := inner[name], int):
            inner[name] = source.getrandbits(128)
        else:
            content = source.getrandbits(8 * old.nbytes).to_bytes(old.nbytes, "little")
            inner[name] = sys.modules["numpy"].frombuffer(content, old.dtype)
    # Numbers that were made ahead of their use belong to the old state.
    emptied = {"has_gauss": 0, "has_uint32": 0, "buffer_pos": 4, "pos": 624}
    for part in (state, inner):
        part |= {name: value for name, value in emptied.items() if name in part}
    return set_state(generator, state)
