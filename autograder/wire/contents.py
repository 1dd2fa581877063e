"""What an object holds, as a type that crosses. None of its own comparisons is used for that.

In each table, the more special types come first.
"""

import array
import collections
import pathlib
import sys
from collections.abc import Callable, ItemsView, Mapping, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

# The comparisons of these can be worked out from their content.
BASES: dict[type, Callable[[Any], Any]] = {
    collections.Counter: lambda value: collections.Counter(dict(dict.items(value))),
    collections.OrderedDict: lambda value: collections.OrderedDict(
        collections.OrderedDict.items(value)
    ),
    collections.defaultdict: lambda value: collections.defaultdict(
        value.default_factory, dict.items(value)
    ),
    dict: lambda value: dict(dict.items(value)),
    list: list.copy,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    set: lambda value: set(set.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
    collections.deque: lambda value: collections.deque(collections.deque.__iter__(value)),
    collections.UserDict: lambda value: dict(value.data),
    collections.UserList: lambda value: list(value.data),
    collections.ChainMap: dict,
    type(type.__dict__): dict,
    str: str.__str__,
    int: int.__index__,
    float: float.__float__,
    bytes: lambda value: bytes(memoryview(value)),
}
# These never change.
VALUES: dict[type, Callable[[Any], Any]] = {
    complex: lambda value: complex(*complex.__getnewargs__(value)),  # type: ignore[attr-defined]
    Decimal: Decimal,
    Fraction: lambda value: Fraction(*Fraction.as_integer_ratio(value)),
    datetime: lambda value: datetime.combine(datetime.date(value), datetime.timetz(value)),
    date: lambda value: date.fromordinal(date.toordinal(value)),
    time: lambda value: datetime.combine(date.min, value).timetz(),
    timedelta: timedelta.__pos__,
    pathlib.Path: lambda value: pathlib.Path(pathlib.PurePath.__str__(value)),
    pathlib.PureWindowsPath: lambda value: pathlib.PureWindowsPath(pathlib.PurePath.__str__(value)),
    pathlib.PurePath: lambda value: pathlib.PurePosixPath(pathlib.PurePath.__str__(value)),
}
# These hold what a plain collection does, but have their own rules for `==` and `in`.
LOOKALIKES: dict[type, Callable[[Any], Any]] = {
    bytearray: lambda value: bytearray(memoryview(value)),
    array.array: array.array.tolist,
    memoryview: lambda it: it.tobytes() if (it.format, it.ndim) == ("B", 1) else it.tolist(),
    collections.UserString: lambda value: str.__str__(value.data),
    Mapping: dict,
    ItemsView: lambda value: dict(iter(value)).items(),
    Set: lambda value: dict.fromkeys(value).keys(),  # which equals a set, and keeps the order
}
READERS = BASES | VALUES | LOOKALIKES


def _readers() -> dict[type, Callable[[Any], Any]]:
    if (sympy := sys.modules.get("sympy")) is None:
        return READERS
    return READERS | {
        sympy.Symbol: lambda value: sympy.Symbol(value.name, **value.assumptions0),
        sympy.MatrixBase: lambda value: sympy.Matrix(*value.shape, value.flat()),
    }


def base_of(kind: type) -> type | None:
    """Return the type by which an instance is read, if there is one."""
    # If one of these did not cross, nor would its content.
    if kind in VALUES or str(kind.__module__).startswith("sympy."):
        return None
    return next((base for base in _readers() if issubclass(kind, base)), None)


def content(value: Any) -> Any:
    """Return what an object holds; None if it has no content."""
    base = base_of(type(value))
    return _readers()[base](value) if base else None
