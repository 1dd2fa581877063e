"""The standard library's values. Only the exact types cross: a subclass has methods of its own."""

import collections
import datetime
import decimal
import fractions
import pathlib
import re
from collections.abc import Callable, Sequence
from typing import Any

Split = tuple[str, Sequence[Any]] | None  # with an empty tag, the one part takes the value's place

MAX_BITS = 2**20
MAX_FRACTION_BITS = 2**16  # reducing a fraction takes quadratic time
MAX_DIGITS = 10**5
MAX_RANGE = 10**7
MAX_COLLISIONS = 10**6
ZONE = re.compile(r"[\w+-]{1,40}(/[\w+-]{1,40}){0,3}")
SCALARS = (bool, int, float, complex, str, bytes, type(None))
CONTAINERS = (list, tuple, dict, set, frozenset)
TYPES = {kind.__name__: kind for kind in (*SCALARS, *CONTAINERS, object)}


def split(value: Any) -> Split:
    splitter = SPLITTERS.get(type(value))
    return splitter(value) if splitter else None


def _items(value: Any) -> list[Any]:
    return [list(value), list(value.values())]


def _split_integer(value: int) -> Split:
    if value.bit_length() > MAX_BITS:
        raise OverflowError
    return "int", [value.to_bytes(value.bit_length() // 8 + 1, "big", signed=True)]


def _split_range(value: range) -> Split:
    return None if value[MAX_RANGE:] else ("range", [value.start, value.stop, value.step])


def _split_fraction(value: fractions.Fraction) -> Split:
    parts = [value.numerator, value.denominator]
    return ("fraction", parts) if max(map(int.bit_length, parts)) <= MAX_FRACTION_BITS else None


def _split_defaultdict(value: Any) -> Split:
    factory = value.default_factory
    return "defaultdict", [factory if callable(factory) else None, *_items(value)]


def _clock(value: Any) -> list[Any]:
    zone = value.tzinfo
    if zone is not None:
        offset = value.utcoffset()
        zone = zone_key(zone) if hasattr(zone, "key") else None
        if zone is None and offset is not None:
            zone = datetime.timezone(offset, value.tzname() or "")
    return [value.hour, value.minute, value.second, value.microsecond, zone, value.fold]


def zone_key(zone: Any) -> str | None:
    """Return a time zone's name in the IANA database, if it has one."""
    key = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return key if isinstance(key, str) and ZONE.fullmatch(key) else None


def time_zone(zone: Any) -> Any:
    if zone is None or type(zone) is datetime.timezone:
        return zone
    import zoneinfo

    if not ZONE.fullmatch(zone):
        raise ValueError("not a time zone")
    return zoneinfo.ZoneInfo(zone)


SPLITTERS: dict[type, Callable[[Any], Split]] = {
    dict: lambda value: ("dict", _items(value)),
    tuple: lambda value: ("tuple", value),
    set: lambda value: ("set", list(value)),
    frozenset: lambda value: ("frozenset", list(value)),
    int: _split_integer,
    complex: lambda value: ("complex", [value.real, value.imag]),
    bytearray: lambda value: ("bytearray", [bytes(value)]),
    range: _split_range,
    slice: lambda value: ("slice", [value.start, value.stop, value.step]),
    type: lambda value: ("type", [value.__name__]) if value in TYPES.values() else None,
    type(NotImplemented): lambda value: ("not implemented", []),
    type({}.keys()): lambda value: ("keys", list(value)),
    type({}.values()): lambda value: ("values", list(value)),
    type({}.items()): lambda value: ("items", _items(dict(value))),
    collections.Counter: lambda value: ("counter", _items(value)),
    collections.OrderedDict: lambda value: ("ordered", _items(value)),
    collections.defaultdict: _split_defaultdict,
    collections.deque: lambda value: ("deque", [value.maxlen, *value]),
    decimal.Decimal: lambda value: (
        ("decimal", [str(value)]) if _is_modest(value, str(value)) else None
    ),
    fractions.Fraction: _split_fraction,
    datetime.date: lambda value: ("date", [value.toordinal()]),
    datetime.time: lambda value: ("time", _clock(value)),
    datetime.datetime: lambda value: ("datetime", [value.toordinal(), *_clock(value)]),
    datetime.timedelta: lambda value: (
        "timedelta",
        [value.days, value.seconds, value.microseconds],
    ),
    datetime.timezone: lambda value: ("timezone", [value.utcoffset(None), value.tzname(None)]),
    type(pathlib.Path()): lambda value: ("path", [str(value)]),
    pathlib.PurePosixPath: lambda value: ("posix path", [str(value)]),
    pathlib.PureWindowsPath: lambda value: ("windows path", [str(value)]),
}


def typed(value: Any, *kinds: type) -> Any:
    """Return the value, which must be of one of these very types."""
    if type(value) not in kinds:
        raise TypeError("a part has the wrong type")
    return value


def _spread(keys: Any) -> Any:
    """Return the keys, unless so many share a hash that a table of them takes quadratic time."""
    if len(keys) ** 2 > MAX_COLLISIONS:
        counts = collections.Counter(map(hash, keys)).values()
        if sum(count * (count - 1) for count in counts) > MAX_COLLISIONS + 10 * len(keys):
            raise ValueError("the keys collide")
    return keys


def _dict(keys: Any, values: Any) -> dict[Any, Any]:
    return dict(zip(_spread(typed(keys, list)), typed(values, list), strict=True))


def _integer(data: bytes) -> int:
    if len(typed(data, bytes)) > MAX_BITS // 8 + 1:
        raise ValueError("too many digits")
    return int.from_bytes(data, "big", signed=True)


def _is_modest(number: decimal.Decimal, text: str) -> bool:
    """Return whether turning this into an integer or a fraction is quick."""
    return len(text) <= MAX_DIGITS and abs(number.adjusted()) <= MAX_DIGITS


def _decimal(text: str) -> decimal.Decimal:
    number = decimal.Decimal(typed(text, str))
    if not _is_modest(number, text):
        raise ValueError("too many digits")
    return number


def _fraction(numerator: int, denominator: int) -> fractions.Fraction:
    if max(typed(it, int).bit_length() for it in (numerator, denominator)) > MAX_FRACTION_BITS:
        raise ValueError("too many digits")
    return fractions.Fraction(numerator, denominator)


def _time(*parts: Any) -> datetime.time:
    hour, minute, second, microsecond, zone, fold = parts
    return datetime.time(hour, minute, second, microsecond, time_zone(zone), fold=fold)


def _timezone(offset: datetime.timedelta, name: str) -> datetime.timezone:
    unnamed = datetime.timezone(offset)
    return unnamed if name in ("", unnamed.tzname(None)) else datetime.timezone(offset, name)


BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": _dict,
    "tuple": lambda *items: items,
    "set": lambda *items: set(_spread(items)),
    "frozenset": lambda *items: frozenset(_spread(items)),
    "int": _integer,
    "complex": lambda real, imaginary: complex(typed(real, float), typed(imaginary, float)),
    "bytearray": lambda data: bytearray(typed(data, bytes)),
    "range": range,
    "slice": slice,
    "type": TYPES.__getitem__,
    "not implemented": lambda: NotImplemented,
    "keys": lambda *keys: dict.fromkeys(_spread(keys)).keys(),
    "values": lambda *values: dict(enumerate(values)).values(),
    "items": lambda keys, values: _dict(keys, values).items(),
    "counter": lambda keys, values: collections.Counter(_dict(keys, values)),
    "ordered": lambda keys, values: collections.OrderedDict(_dict(keys, values)),
    "defaultdict": lambda make, keys, values: collections.defaultdict(
        make if callable(make) else None, _dict(keys, values)
    ),
    "deque": lambda longest, *items: collections.deque(items, longest),
    "decimal": _decimal,
    "fraction": _fraction,
    "date": datetime.date.fromordinal,
    "time": _time,
    "datetime": lambda day, *clock: datetime.datetime.combine(
        datetime.date.fromordinal(day), _time(*clock)
    ),
    "timedelta": datetime.timedelta,
    "timezone": _timezone,
    "path": lambda text: pathlib.Path(typed(text, str)),
    "posix path": lambda text: pathlib.PurePosixPath(typed(text, str)),
    "windows path": lambda text: pathlib.PureWindowsPath(typed(text, str)),
}
IMPLIED: dict[str, Callable[..., int]] = {"range": lambda *parts: len(range(*parts))}
