"""Plain data as bytes: the only thing that comes back from a student's process.

A message is JSON followed by the raw bytes of its arrays. A value that JSON lacks is written as
`{tag: parts}`. Each family of types has a module, whose `split` gives the tag and the parts, and
whose `BUILDERS` join them again. Reading builds only those types, and runs no code or text of the
sender's. A library is imported only when a value needs it.
"""

import json
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from autograder.wire import arrays, contents, standard, symbolic, tables

MAX_TEXT = 16 * 2**20
MAX_MESSAGE = 128 * 2**20
MAX_DEPTH = 150
MAX_IMPLIED = 2**25  # items that cost no bytes, such as those of a range
LENGTH = struct.Struct("!I")
FAMILIES = (standard, arrays, tables, symbolic)
BUILDERS = {tag: build for family in FAMILIES for tag, build in family.BUILDERS.items()}
IMPLIED = {tag: count for family in FAMILIES for tag, count in family.IMPLIED.items()}
UNCHANGED = {type(None), bool, float}  # by JSON
TOO_LARGE = "the value is too large to check"


class WireError(Exception):
    """A value is too large or deep to send, or a message is malformed."""


def pack(
    value: object,
    keep: Callable[[Any], list[Any]] | None = None,
    known: Callable[[Any], int | None] | None = None,
) -> bytes:
    """Return the value as a message.

    `keep` holds on to any other object, and returns the parts that describe it. `known` returns
    the number of a value that the reader has itself, or None.
    """
    writer = _Writer(keep, known)
    try:
        text = json.dumps(writer.encode(value, 0), separators=(",", ":")).encode()
    except RecursionError:
        raise WireError("the value is nested too deeply to check") from None
    if len(text) > MAX_TEXT or sum(map(len, writer.blobs)) + len(text) + LENGTH.size > MAX_MESSAGE:
        raise WireError(TOO_LARGE)
    return b"".join([LENGTH.pack(len(text)), text, *writer.blobs])


def unpack(
    message: bytes,
    handle: Callable[..., Any] | None = None,
    known: Callable[[int], Any] | None = None,
    text: Callable[[str], str] | None = None,
    *,
    builders: Mapping[str, Callable[..., Any]] = BUILDERS,
    most_implied: int = MAX_IMPLIED,
) -> Any:
    """Return the value in a message. Raises only `WireError`, or `ImportError` for a library.

    `handle(depth, *parts)` stands in for an object that the sender kept. `known` returns a value of
    the reader's own by its number. `text` sees each string, and may replace it. A reader with
    no limit on its time should have fewer `builders`, or allow fewer items that cost no bytes.
    """
    reader = _Reader(message, handle, known, text, builders, most_implied)
    try:
        (size,) = LENGTH.unpack(reader.take(LENGTH.size))
        if size > MAX_TEXT:
            raise ValueError("too long")
        return reader.decode(json.loads(reader.take(size)), 0)
    except ImportError:
        raise  # the reader lacks a library: no fault of the message
    except Exception as error:
        raise WireError("the message is malformed") from error


class _Writer:
    def __init__(self, keep: Any, known: Any) -> None:
        self.keep, self.known = keep, known
        self.blobs: list[bytes | memoryview] = []
        self.room = MAX_MESSAGE
        self.implied = 0

    def encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str or kind in UNCHANGED or (kind is int and value.bit_length() < 2000):
            return value
        if self.known and (number := self.known(value)) is not None:
            return {"known": [number, self._by_value(value, depth + 1)]}
        return self._by_value(value, depth)

    def _by_value(self, value: Any, depth: int) -> Any:
        if type(value) is list:
            return self._each(value, depth)
        if type(value) is bytes:
            self._spend(len(value))
            self.blobs.append(value)
            return {"bytes": [len(value)]}
        for family in FAMILIES:
            try:
                found = family.split(value)
            except OverflowError:
                raise WireError(TOO_LARGE) from None
            if found:
                tag, parts = found
                self.implied += IMPLIED[tag](*parts) if tag in IMPLIED else 0
                if self.implied > MAX_IMPLIED:
                    raise WireError(TOO_LARGE)
                return self.encode(parts[0], depth) if not tag else {tag: self._each(parts, depth)}
        if self.keep:
            return {"handle": self._each(self.keep(value), depth, step=0)}
        if (content := contents.content(value)) is not None:
            return self.encode(content, depth)
        raise WireError("this message may hold plain data only")

    def _each(self, values: Any, depth: int, step: int = 1) -> list[Any]:
        if depth >= MAX_DEPTH:
            raise WireError("the value is nested too deeply to check")
        self._spend(len(values) * (MAX_MESSAGE // MAX_TEXT) * 2)
        return [self.encode(item, depth + step) for item in values]

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise WireError(TOO_LARGE)


@dataclass
class _Reader:
    message: bytes
    handle: Any
    known: Any
    text: Any
    builders: Mapping[str, Callable[..., Any]]
    most_implied: int
    position: int = 0
    implied: int = 0

    def take(self, size: int) -> bytes:
        if type(size) is not int or not 0 <= size <= len(self.message) - self.position:
            raise ValueError("bytes are missing")
        self.position += size
        return self.message[self.position - size : self.position]

    def decode(self, node: Any, depth: int) -> Any:
        kind = type(node)
        if kind is str:  # a lone surrogate could not be stored later
            node = node if node.isascii() else node.encode(errors="replace").decode()
            return self.text(node) if self.text else node
        if kind is not list and kind is not dict:
            return node
        if depth > MAX_DEPTH:
            raise ValueError("too deep")
        if kind is list:
            return [self.decode(item, depth + 1) for item in node]
        [(tag, parts)] = node.items()
        if type(parts) is not list:
            raise ValueError("not parts")
        if tag == "bytes":
            return self.take(*parts)
        if tag == "known":
            number, value = parts[0], self.decode(parts[1], depth)
            return self.known(number) if self.known else value
        if tag == "handle":  # what an object holds is as deep as it would be without the object
            return self.handle(depth, *[self.decode(part, depth) for part in parts])
        parts = self.decode(parts, depth)
        if tag in IMPLIED:
            self.implied += max(0, IMPLIED[tag](*parts))
            if self.implied > self.most_implied:
                raise ValueError("too large")
        return self.builders[tag](*parts)
