"""Makes a class here for each class that a notebook describes, and handles of those classes."""

import builtins
import contextlib
import sys
import types
import unittest
from dataclasses import replace
from typing import Any

import pytest

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import (
    FIXED,
    About,
    Handle,
    Mirror,
    Notebook,
    Raised,
    judge,
    known,
    send,
)
from autograder.sandbox.inside.answers.operations import (
    COMPARISONS,
    METHODS,
    dataclass_members,
    forwarder,
)
from autograder.wire.standard import typed

MAX_CLASSES = 2000
MAX_FIELDS = 1000
JUDGED = ("__contains__", "__sub__", "__rsub__")
BUILT_IN: dict[str, type] = {"list": list, "dict": dict, "set": set}
BUILT_IN |= {"generator": types.GeneratorType, "function": types.FunctionType}
# No handle may pass for a value of these, nor an exception for one that steers the runner.
NEVER: tuple[str, ...] = (
    "__main__",
    "builtins",
    "abc",
    "typing",
    "numpy",
    "pandas",
    "sympy",
    "scipy.sparse",
)
NEVER += ("autograder", "pytest", "pathlib", "decimal", "fractions", "datetime")
STEERING = (Failure, pytest.exit.Exception, unittest.SkipTest, KeyboardInterrupt, GeneratorExit)


class Classes:
    """The classes and objects that one test has met in one notebook."""

    def __init__(self, link: Notebook) -> None:
        self.link = link
        self.mirrors: dict[str | int, Any] = {}
        self.errors: dict[str | int, type] = {}  # the libraries' own classes
        self.handles: dict[str | int, Any] = {}

    def learn(self, described: list[Any]) -> None:
        for key, module, name, bases, holds, methods, fields in typed(described, list):
            if typed(key, str, int) in self.mirrors:
                continue
            if len(self.mirrors) >= MAX_CLASSES or len(typed(fields, list)) > MAX_FIELDS:
                raise ValueError("too many classes or fields")
            it = About(
                self.link,
                key,
                typed(name, str)[:100],
                typed(module, str)[:100],
                holds if holds in (*FIXED, "value", "items", "fields", "error") else "",
                frozenset(typed(method, str) for method in typed(methods, list)),
                [typed(field, str) for field in fields],
            )
            parents = [self.mirrors[base] for base in typed(bases, list)[:50]]
            make = self._error_class if it.holds == "error" else self._class
            self.mirrors[key] = make(it, parents)

    def class_value(self, key: str | int) -> Any:
        return self.errors.get(key) or self.mirrors[key]

    def handle(self, class_key: str | int, key: str | int, held: Any) -> Any:
        kind = self.mirrors[class_key]
        if type(self.handles.get(typed(key, str, int))) is not kind:
            it = replace(known(kind), key=key, held=held)
            if it.holds == "error":
                made = _blank_error(kind)
                it.held = typed(held, str)
            elif it.holds in FIXED:
                base = getattr(builtins, it.holds)
                made = base.__new__(kind, typed(held, base))
            else:
                made = object.__new__(kind)
            object.__setattr__(made, "_about", it)
            self.handles[key] = made
        return self.handles[key]

    def warning(self, category: Any, text: str) -> Any:
        """Return a warning of a class that `class_value` gave."""
        made = _blank_error(category)
        made.args = (text,)
        if type(category) is Mirror:
            made._about = replace(known(category), held=text)
        return made

    def _class(self, it: About, parents: list[Any]) -> Any:
        inherited = (known(parent).library for parent in parents)
        it.library = _library_class(it) or next(filter(None, inherited), None)
        base = getattr(builtins, it.holds) if it.holds in FIXED else object
        members: dict[str, Any] = {
            "_about": it,
            "__module__": it.module,
            "__hash__": base.__hash__,
            "__repr__": _plain_text if base is object else base.__repr__,
        }
        for name in it.methods & METHODS.keys():
            if name.strip("_") not in COMPARISONS:
                members[name] = forwarder(name, send)
        for name in JUDGED:
            if name in it.methods or it.holds == "items":
                members[name] = forwarder(name, judge)
        if "unhashable" in it.methods:
            members["__hash__"] = None
        if "__array__" in it.methods:
            members["__array__"] = lambda self, *args, **kwargs: send("array", False, self)
        if it.fields and it.holds != "tuple":
            members |= dataclass_members(it.fields)
        if base is not object:
            it.library = None  # it is one already
        bases = [parent for parent in parents if issubclass(parent, Handle)] or [Handle]
        if not any(issubclass(parent, base) for parent in bases):
            bases.append(base)
        return Mirror(it.name, tuple(bases), members)

    def _error_class(self, it: About, parents: list[Any]) -> Any:
        bases = [parent for parent in parents if issubclass(parent, Raised)] or [Raised]
        members = {"_about": it, "__module__": it.module}
        real = _loaded(it)
        if real and can_be_raised(real):
            with contextlib.suppress(TypeError):  # it may not allow a subclass
                extra = [] if any(issubclass(base, real) for base in bases) else [real]
                made = Mirror(it.name, (*bases, *extra), members)
                self.errors[it.key] = real
                return made
        return Mirror(it.name, tuple(bases), members)


def can_be_raised(kind: type) -> bool:
    """Return whether a test may meet this as an answer's exception."""
    ordinary = issubclass(kind, (Exception, SystemExit)) and not issubclass(kind, STEERING)
    return ordinary and "Group" not in kind.__name__ and "autograder" not in kind.__module__


def _blank_error(kind: type) -> Any:
    """Return an instance, without running a library's constructor."""
    for base in kind.__mro__:
        if type(base) is type and base.__module__ == "builtins":
            with contextlib.suppress(TypeError):  # only the one that lays the object out will do
                return base.__new__(kind)  # type: ignore[call-overload]
    raise TypeError("not an exception")


def _plain_text(handle: Any) -> str:
    it = known(handle)
    return it.key if isinstance(it.key, str) else f"<{it.name} object>"


def _loaded(it: About) -> type | None:
    """Return the class of this name in this process. Nothing is imported for it."""
    module = sys.modules.get(it.module) if it.module != "__main__" else None
    found = vars(module).get(it.name) if isinstance(module, types.ModuleType) else None
    return found if type(found) is not Mirror and isinstance(found, type) else None


def _library_class(it: About) -> type | None:
    if it.module == "builtins":
        return BUILT_IN.get(it.name)
    found = _loaded(it)
    if found is None or issubclass(found, BaseException):
        return None
    return None if found.__module__.lstrip("_").startswith(NEVER) else found
