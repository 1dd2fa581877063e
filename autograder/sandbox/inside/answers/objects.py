"""The objects that stay in the notebook, and what the judge is told about them."""

import dataclasses
import enum
import numbers
import sys
import types
from collections.abc import Callable
from typing import Any

from autograder.sandbox.inside.answers.operations import field_names, special_methods
from autograder.sandbox.inside.errors import MAX_OUTPUT
from autograder.wire import contents

Key = str | int
FIXED = (tuple, frozenset, str, bytes, int, float)  # their content never changes
JUDGING = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__", "__sub__"}
JUDGING.add("__rsub__")
# Their text holds an address or a path, which differs from run to run.
UNSHOWN: set[type] = {types.FunctionType, types.MethodType, types.BuiltinFunctionType}
UNSHOWN |= {types.GeneratorType, types.ModuleType}


class Objects:
    """An object is known by a key: its name in the notebook or in a library, or else a number.

    A name means the same in every fork of the notebook, and a number does not.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.kept: dict[Key, Any] = {}
        self.keys: dict[int, Key] = {}
        self.classes: dict[Key, list[Any]] = {}

    def find(self, key: Key) -> Any:
        if key in self.kept:
            return self.kept[key]
        module, colon, name = str(key).rpartition(":")
        return vars(sys.modules[module])[name] if colon else self.namespace[name]

    def key(self, value: Any, name: str = "") -> Key:
        if id(value) not in self.keys:
            key: Key = len(self.kept)
            if issubclass(type(value), type):
                name, module = value.__name__, str(value.__module__)
                found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
                if found is value or module == "builtins":  # which lacks `function`, for one
                    key = f"{module}:{name}"
            if name and self.namespace.get(name) is value:
                key = name
            key = len(self.kept) if key in self.kept else key
            self.kept[key], self.keys[id(value)] = value, key
        return self.keys[id(value)]

    def describer(self, name: str = "") -> Callable[[Any], list[Any]]:
        """Return what describes the objects of one message. `name` is what was asked for."""
        told: set[Key] = set()

        def describe(value: Any) -> list[Any]:
            is_class = issubclass(type(value), type)
            kind = value if is_class else type(value)
            if not is_class and (number := _foreign_number(value)) is not None:
                return ["value", number]
            new = [] if self.key(kind) in told else kind.__mro__[-2::-1]
            classes = [self._class(base) for base in new if self.key(base) not in told]
            told.update(described[0] for described in classes)
            if is_class:
                return ["class", classes, self.key(kind)]
            if issubclass(kind, BaseException):
                held: Any = message_of(value)
            else:
                is_fixed = issubclass(kind, (*FIXED, *contents.VALUES))
                held = contents.content(value) if is_fixed else None
            return ["object", classes, self.key(kind), self.key(value, name), held]

        return describe

    def _class(self, kind: type) -> list[Any]:
        key = self.key(kind)
        if key not in self.classes:
            bases = [self.key(base) for base in kind.__bases__ if base is not object]
            names = [str(kind.__module__), kind.__name__]
            self.classes[key] = [
                key,
                *names,
                bases,
                _holds(kind),
                _methods(kind),
                field_names(kind),
            ]
        return self.classes[key]


def message_of(error: BaseException) -> str:
    try:
        return str(error)[: 10 * MAX_OUTPUT]
    except Exception:
        return ""


def content(value: Any) -> Any:
    """Return what decides whether a container, a dataclass or an enum's member equals another."""
    if _holds(type(value)) != "fields":
        return contents.content(value)
    if isinstance(value, enum.Enum):
        return {"name": value.name}
    return {it.name: getattr(value, it.name) for it in dataclasses.fields(value) if it.compare}


def _holds(kind: type) -> str:
    if issubclass(kind, BaseException):
        return "error"
    if issubclass(kind, FIXED):
        return next(base.__name__ for base in FIXED if issubclass(kind, base))
    if base := contents.base_of(kind):
        return "value" if base in contents.VALUES else "items"
    compared = dataclasses.is_dataclass(kind) and kind.__eq__ is not object.__eq__
    return "fields" if compared or issubclass(kind, enum.Enum) else ""


def _methods(kind: type) -> list[str]:
    """Return the special methods that the judge must ask for, and cannot work out from content."""
    own = special_methods(kind, lambda base: base in contents.BASES)
    every = own if issubclass(kind, FIXED) else special_methods(kind)
    methods = {name for name in every if name in own or name not in JUDGING}
    code = getattr(kind.__eq__, "__code__", None)
    if dataclasses.is_dataclass(kind) and code and code.co_filename == "<string>":
        methods.discard("__eq__")  # generated, so it compares the fields
    if kind in UNSHOWN:
        methods -= {"__repr__", *JUDGING}
    if kind.__hash__ is None:
        methods.add("unhashable")
    methods.update(name for name in ("__array__", "keys") if hasattr(kind, name))
    return sorted(methods)


def _foreign_number(value: Any) -> Any:
    """Return a number of a library such as mpmath as Python's own."""
    kind = type(value)
    if kind.__module__.partition(".")[0] not in ("mpmath", "gmpy2"):
        return None
    pairs = [(numbers.Integral, int), (numbers.Real, float), (numbers.Complex, complex)]
    return next((plain(value) for family, plain in pairs if issubclass(kind, family)), None)
