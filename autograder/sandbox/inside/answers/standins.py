"""Stand-ins for the functions and objects that a test passes. The originals stay with the judge."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from autograder.sandbox.inside.answers.operations import (
    dataclass_members,
    forwarder,
    named_tuple,
    signature,
)

# Has the judge do an operation: (operation, reflected, key, args, kwargs).
CallBack = Callable[..., Any]


class StandIns:
    def __init__(self) -> None:
        self.made: dict[int, Any] = {}
        self.keys: dict[int, int] = {}
        self.kinds: dict[object, type] = {}
        self.call_back: CallBack | None = None
        self.lock = threading.RLock()  # the answer's threads share one channel
        self.pid = os.getpid()

    @contextlib.contextmanager
    def connected(self, call_back: CallBack) -> Iterator[None]:
        outer, self.call_back, self.pid = self.call_back, call_back, os.getpid()
        try:
            yield
        finally:
            with self.lock:
                self.call_back = outer

    def get(self, key: int, form: str, *details: Any) -> Any:
        if key not in self.made:
            self.add(key, getattr(self, f"_{form}")(key, *details))
        return self.made[key]

    def add(self, key: int, value: Any) -> None:
        self.made[key], self.keys[id(value)] = value, key

    def _send(self, operation: str, reflected: bool, key: int, args: Any, kwargs: Any) -> Any:
        if os.getpid() != self.pid:
            raise RuntimeError("what a test passes cannot be used in another process")
        with self.lock:
            if self.call_back is None:
                raise RuntimeError("this came from a test, and can be used only while it runs")
            return self.call_back(operation, reflected, key, args, kwargs)

    def _function(self, key: int, name: str, doc: str | None, parameters: Any) -> Any:
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            return self._send("call", False, key, args, kwargs)

        stand_in.__name__ = stand_in.__qualname__ = name
        stand_in.__doc__ = doc
        if parameters is not None:
            stand_in.__signature__ = signature(parameters)  # type: ignore[attr-defined]
        return stand_in

    def _object(self, key: int, name: str, methods: list[str], fields: list[str]) -> Any:
        shape = (name, *methods, *fields)
        if shape not in self.kinds:
            self.kinds[shape] = type(name, (), self._members(methods, fields))
        return self.kinds[shape]()

    def _members(self, methods: list[str], fields: list[str]) -> dict[str, Any]:
        def send(operation: str, reflected: bool, it: Any, /, *args: Any, **kwargs: Any) -> Any:
            return self._send(operation, reflected, self.keys[id(it)], args, kwargs)

        def get(it: Any, name: str) -> Any:
            if name.startswith("_") and name not in ("__name__", "__qualname__"):
                raise AttributeError(f"{name!r} is private to the test")
            return send("getattr", False, it, name)

        return {
            **{name: forwarder(name, send) for name in [*methods, "__copy__", "__deepcopy__"]},
            **(dataclass_members(fields) if fields else {}),
            "__getattr__": get,
            "__setattr__": lambda it, name, value: send("setattr", False, it, name, value),
            "__instancecheck__": lambda it, value: send("isinstance", True, it, value),
        }

    def _error_class(self, key: int, name: str, bases: tuple[type, ...]) -> type:
        return type(name, bases, {})

    def _named_tuple(self, key: int, name: str, fields: list[str]) -> type:
        return named_tuple(name, fields)
