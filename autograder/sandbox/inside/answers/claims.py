"""Finds out an object that agrees with whatever it is compared with."""

import contextlib
from typing import Any, NoReturn

from autograder.sandbox.inside.answers.operations import METHODS

MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
JUDGING = (*MIRRORED, "contains", "sub")


class _Looked(BaseException):
    pass


def _trip(*_: Any) -> NoReturn:
    raise _Looked


# An honest method looks at its operand before it agrees, and that ends the probe at once.
_Probe = type("Probe", (), dict.fromkeys([*METHODS, "__getattribute__"], _trip))


def agrees_blindly(operation: str, operands: Any, result: Any) -> bool:
    """Return whether a result that would pass a test came without a look at the other operand."""
    if operation not in JUDGING or not _agrees(operation, result):
        return False
    left, right = operands
    reflected = "rsub" if operation == "sub" else MIRRORED.get(operation)
    sides = [(left, operation), *([(right, reflected)] if reflected else [])]
    return any(_is_blind(value, name, operation) for value, name in sides)


def equals_anything(value: Any) -> bool:
    with contextlib.suppress(Exception):
        return _agrees("eq", value == object())
    return False


def _is_blind(value: Any, name: str, operation: str) -> bool:
    method = getattr(type(value), f"__{name}__", None)
    # `functools.total_ordering` says "greater" wherever the student's `__lt__` only says "no".
    if method is None or getattr(method, "__module__", "") == "functools":
        return False
    with contextlib.suppress(Exception, _Looked):
        return _agrees(operation, method(value, _Probe()))
    return False


def _agrees(operation: str, result: Any) -> bool:
    if operation == "sub":
        return isinstance(result, (int, float)) and abs(result) < 1e-12
    is_truth = isinstance(result, int) or type(result).__name__ in ("bool", "bool_")
    return is_truth and bool(result) != (operation == "ne")
