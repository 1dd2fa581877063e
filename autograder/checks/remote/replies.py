"""Turns a notebook's messages into values, handles and exceptions."""

import contextlib
import copy
from collections.abc import Callable, MappingView, Sized
from dataclasses import dataclass, replace
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.remote.classes import Classes, can_be_raised
from autograder.checks.remote.expectations import Expectation
from autograder.checks.remote.handles import (
    FIXED,
    About,
    Notebook,
    Place,
    Raised,
    Unwanted,
    about,
    builtin_error,
    content,
    known,
)
from autograder.checks.remote.lending import Lender
from autograder.sandbox.inside.answers.changes import write_back
from autograder.wire import unpack
from autograder.wire.standard import typed

TOP = 2  # the depth of a reply's value, which is among the values of a dict
MAX_PATH = 4096
SYMBOLIC = b'{"sympy":'
NOT_SYMBOLIC = "The result should be a sympy expression, and not text."


@dataclass(frozen=True)
class Origin:
    """An exception that came from the notebook."""

    error: BaseException
    kind: str  # the nearest built-in type
    message: str
    line: str  # the student's own line that raised it
    own: bool  # whether the answer raised it, and not the test's use of a result
    raised_there: bool  # and not in a function of the test's that the answer called


class Reader:
    """Reads the messages of one test."""

    def __init__(
        self, link: Notebook, lender: Lender, expected: Expectation | None, paths: set[str]
    ) -> None:
        self.paths = paths
        self.classes, self.lender, self.expected = Classes(link), lender, expected
        self.translate: Callable[[str], str] | None = None  # paths, into the test's
        self.numbered = False  # an object has come that only this fork of the notebook knows
        self.left_behind: About | None = None  # the latest result that is a library's object

    def reply(self, message: bytes, place: Place, parts: list[Any], restricted: bool) -> Any:
        reply = typed(self._read(message, place if restricted else None, parts), dict)
        if self.expected and "value" in reply and restricted:
            reply["value"] = self._as_expected(self.expected, place, reply["value"], message)
        return reply

    def question(self, message: bytes) -> tuple[Any, ...]:
        """Return what a stand-in asks: the operation, its side, the key and the arguments."""
        operation, reflected, key, args, kwargs = self._read(message, ("callback", True), [])
        if self.expected and self.expected.learning:
            self.expected.learn(("callback", True), None, False)
        return (
            typed(operation, str),
            reflected is True,
            key,
            typed(args, tuple),
            typed(kwargs, dict),
        )

    def write_back(self, message: bytes, parts: list[Any]) -> None:
        for number, after in self.changes(message, parts).items():
            write_back(parts[typed(number, int)], after)

    def changes(self, message: bytes, parts: list[Any]) -> Any:
        """Return the new content of arguments, or of containers that both sides hold."""
        if self.expected and self.expected.learning:
            self.expected.learn(("argument", True), None, False)
        return typed(self._read(typed(message, bytes), ("argument", True), parts), dict)

    def warnings(self, message: bytes) -> list[Warning]:
        found = []
        for category, text in typed(self._read(typed(message, bytes), None, []), list)[:1000]:
            if not isinstance(category, type) or not issubclass(category, Warning):
                raise TypeError("not a warning")
            found.append(self.classes.warning(category, typed(text, str)))
        return found

    def error(self, message: Any, kind: type[BaseException], text: str) -> BaseException:
        """Return the exception with its causes; failing that, one of its built-in type."""
        with contextlib.suppress(Exception):
            chain = [_exception(it) for it in self._read(typed(message, bytes), None, [])[:3]]
            for error, cause in zip(chain, chain[1:], strict=False):
                error.__cause__ = cause
            return chain[0]
        error = kind.__new__(kind) if can_be_raised(kind) else Exception()
        error.args = (text,)
        return error

    def _read(self, message: bytes, place: Place | None, parts: list[Any]) -> Any:
        def handle(depth: int, form: str, *details: Any) -> Any:
            here = place and (place[0], place[1] or depth > TOP)
            return self._handle(here, form, *details)

        return unpack(message, handle, lambda number: parts[typed(number, int)], self._text)

    def _text(self, text: str) -> str:
        text = self.translate(text) if self.translate else text
        if "/" in text and len(text) < MAX_PATH and (text[0] in "/~" or ".." in text):
            self.paths.add(text)
        return text

    def _handle(self, place: Place | None, form: str, *details: Any) -> Any:
        if form == "value":
            return typed(details[0], int, float, complex)
        if form == "lent":
            return self.lender.lent.get(typed(details[0], int), object())
        described, class_key, *instance = details
        self.classes.learn(described)
        if form == "class":
            made = self.classes.class_value(class_key)
        else:
            made = self.classes.handle(class_key, *instance)
        if (it := about(made)) is None:  # a library's exception class
            return made
        self.numbered |= type(it.key) is int or any(type(row[0]) is int for row in described)
        if place is None:
            return made
        if self.expected and not self.expected.allows_object(place):
            return self._as_plain(made, place)
        if callable(made) or not it.place[0]:
            it.place = place
        is_result = not callable(made) and not it.holds and "__next__" not in it.methods
        if is_result and it.module not in ("__main__", "builtins"):
            self.left_behind = it
        return made

    def _as_plain(self, handle: Any, place: Place) -> Any:
        """Return an object's content if it has any, and else what stops it from judging itself."""
        it = known(handle)
        held = None
        if it.holds in (*FIXED, "value", "items") and not isinstance(handle, type):
            with contextlib.suppress(Exception):  # a mapping of the answer's may not list its keys
                held = content(handle)
        if held is None:
            return Unwanted(replace(it, place=place))
        is_empty = isinstance(held, Sized) and not len(held)
        if not is_empty and not isinstance(held, (str, bytes, int, float)):
            # If the test passes it back, the answer gets its own object again.
            before = held if isinstance(held, MappingView) else copy.copy(held)
            self.lender.replaced[id(held)] = (held, before, handle)
        return held

    def _as_expected(self, expected: Expectation, place: Place, value: Any, message: bytes) -> Any:
        label = place[0]
        if expected.learning:
            expected.learn(place, value, SYMBOLIC in message and not _holds_text(value))
            return value
        # sympy would run a text as code, in this process.
        if label in expected.symbolic and _holds_text(value):
            raise Failure.with_hint(NOT_SYMBOLIC)
        slots = expected.plain_in(label, value)
        items = value if type(value) is not tuple or not slots else list(value)
        for slot in slots:
            items[slot] = self._as_plain(items[slot], (label, True))
        return tuple(items) if slots and type(value) is tuple else value


def _holds_text(value: Any) -> bool:
    if type(value) is str or type(value).__name__ == "str_":
        return True
    if isinstance(value, dict) and not about(value):
        return any(map(_holds_text, value.values()))
    if hasattr(type(value), "tolist") and type(value).__module__.startswith(("numpy", "pandas")):
        may_hold = value.ndim and value.dtype.kind not in "biufcmM"
        return _holds_text(value.tolist()) if may_hold else False
    return type(value) in (list, tuple, set, frozenset) and any(map(_holds_text, value))


def _exception(described: Any) -> BaseException:
    if issubclass(type(described), BaseException):  # the notebook's own, or the test's come back
        if issubclass(type(described), Raised):
            described.__traceback__ = None
        return described  # type: ignore[no-any-return]
    name, *args = typed(described, list)
    kind = builtin_error(name)
    if not can_be_raised(kind):
        raise TypeError("not for a test to meet")
    return kind(*args)
