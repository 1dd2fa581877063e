"""Plain data as bytes: the only thing that comes back from a student's process.

A message is JSON followed by the raw bytes of its arrays. Reading one builds numbers, strings,
containers, arrays and pandas tables, and runs no code of the sender's. It uses the standard
library alone, because the sender may live in any Python environment.
"""

import json
import math
import numbers
import re
import struct
import sys
from collections.abc import Callable
from typing import Any

MAX_TEXT = 16 * 2**20
MAX_MESSAGE = 128 * 2**20
MAX_DEPTH = 40
MAX_EMPTY_SIDE = 10**6  # an array with no elements costs no bytes, whatever its shape
NUMERIC = re.compile(r"[<>|][biufc]\d{1,2}")
LENGTH = struct.Struct("!I")


class WireError(Exception):
    """A value is too large or deep to send, or a message is malformed."""


def _refuse(value: Any) -> Any:
    raise WireError("this message may hold plain data only")


def pack(value: object, keep: Callable[[Any], Any] = _refuse) -> bytes:
    """Return the value as a message.

    `keep` holds on to any other object, and returns the key by which to ask for it.
    """
    blobs: list[bytes] = []
    room = MAX_MESSAGE
    np, pd = sys.modules.get("numpy"), sys.modules.get("pandas")

    def spend(size: int) -> None:
        nonlocal room
        room -= size
        if room < 0:
            raise WireError("the value is too large to check")

    def each(values: Any, depth: int) -> list[Any]:
        spend(len(values) * (MAX_MESSAGE // MAX_TEXT) * 2)
        return [encode(item, depth + 1) for item in values]

    def encode(value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise WireError("the value is nested too deeply to check")
        if value is None or type(value) in (bool, int, float, str):
            return value
        if np and isinstance(value, np.bool_):
            return bool(value)
        if np and isinstance(value, np.ndarray):
            array = np.asarray(value)
            if array.dtype.kind not in "biufc":
                array = array.astype(str) if array.dtype.kind in "mM" else array
                return {"objects": [array.shape, each(array.ravel(), depth)]}
            spend(array.nbytes)
            blobs.append(array.tobytes())
            return {"array": [array.shape, array.dtype.str]}
        if pd and isinstance(value, pd.DataFrame):
            columns = [column.to_numpy() for _, column in value.items()]
            return {"frame": each([list(value.index), list(value.columns), columns], depth)}
        if pd and isinstance(value, pd.Series):
            return {"series": each([value.to_numpy(), list(value.index), value.name], depth)}
        if pd and isinstance(value, pd.Index):
            return encode(value.to_numpy(), depth + 1)
        if pd and isinstance(value, pd.Timestamp):
            return str(value)
        for kind, plain in [(str, str.__str__), (numbers.Integral, int), (numbers.Real, float)]:
            if isinstance(value, kind):
                return plain(value)
        if isinstance(value, numbers.Complex):
            return {"complex": [float(value.real), float(value.imag)]}
        if isinstance(value, bytes):
            spend(len(value))
            blobs.append(value)
            return {"bytes": [len(value)]}
        if isinstance(value, dict):
            return {"dict": [each(value.keys(), depth), each(value.values(), depth)]}
        if isinstance(value, (list, range)):
            return each(value, depth)
        if isinstance(value, (tuple, set, frozenset)):
            return {"tuple" if isinstance(value, tuple) else "set": each(value, depth)}
        return {"handle": [keep(value)]}

    try:
        text = json.dumps(encode(value, 0), separators=(",", ":")).encode()
    except (ValueError, OverflowError) as error:  # an integer with thousands of digits
        raise WireError("the value is too large to check") from error
    if len(text) > MAX_TEXT or sum(map(len, blobs)) + len(text) + LENGTH.size > MAX_MESSAGE:
        raise WireError("the value is too large to check")
    return b"".join([LENGTH.pack(len(text)), text, *blobs])


def unpack(message: bytes, handle: Callable[[Any], Any] = _refuse) -> Any:
    """Return the value in a message.

    `handle` makes the stand-in for an object that the sender kept. Raises only `WireError`.
    """
    position = 0

    def take(size: int) -> bytes:
        nonlocal position
        if type(size) is not int or not 0 <= size <= len(message) - position:
            raise ValueError("bytes are missing")
        position += size
        return message[position - size : position]

    def decode(node: Any, depth: int) -> Any:
        if depth > 2 * MAX_DEPTH:
            raise ValueError("too deep")
        if isinstance(node, str):  # a lone surrogate could not be stored later
            return node if node.isascii() else node.encode(errors="replace").decode()
        if isinstance(node, list):
            return [decode(item, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, parts)] = node.items()
        return builders[tag](*decode(parts, depth))

    builders: dict[str, Callable[..., Any]] = {
        "array": lambda shape, dtype: _array(shape, dtype, take),
        "objects": _objects,
        "frame": _frame,
        "series": _series,
        "complex": complex,
        "bytes": take,
        "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
        "tuple": lambda *items: items,
        "set": lambda *items: frozenset(items),
        "handle": handle,
    }
    try:
        (size,) = LENGTH.unpack(take(LENGTH.size))
        if size > MAX_TEXT:
            raise ValueError("too long")
        return decode(json.loads(take(size)), 0)
    except ImportError:
        raise  # the reader lacks a library: no fault of the message
    except Exception as error:
        raise WireError("the message is malformed") from error


def _size(shape: list[int]) -> int:
    if len(shape) > 32 or not all(type(side) is int and side >= 0 for side in shape):
        raise ValueError("not a shape")
    if 0 in shape and math.prod(side or 1 for side in shape) > MAX_EMPTY_SIDE:
        raise ValueError("a vast empty array")
    return math.prod(shape)


def _array(shape: list[int], dtype: str, take: Callable[[int], bytes]) -> Any:
    import numpy as np

    if not NUMERIC.fullmatch(dtype):
        raise ValueError("not numeric")
    array = np.frombuffer(take(_size(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape)
    # A truth value can be forged as a byte other than 0 or 1.
    return array.view("u1").astype(bool) if array.dtype.kind == "b" else array.copy()


def _objects(shape: list[int], items: list[Any]) -> Any:
    import numpy as np

    if _size(shape) != len(items):
        raise ValueError("items are missing")
    return np.fromiter(items, object, len(items)).reshape(shape)


def _frame(index: list[Any], names: list[Any], columns: list[Any]) -> Any:
    import pandas as pd

    if any(len(column) != len(index) for column in columns):
        raise ValueError("not a table")
    table = pd.DataFrame(dict(enumerate(columns)), index=range(len(index)))
    return table.set_axis(pd.Index(index)).set_axis(pd.Index(names), axis=1)


def _series(values: Any, index: list[Any], name: Any) -> Any:
    import pandas as pd

    return pd.Series(values, index=pd.Index(index), name=name)
