"""Tells the student's own code from that of libraries, and finds what it refers to."""

import functools
import operator
import os
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

Reference = tuple[Callable[[Any, Any, Any], None], Any, Any, Any]  # setter, owner, key, value
MAX_ITEMS = 1000  # a larger list or dict is data


class OwnCode:
    """The notebook's cells, and the modules in its folder."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.folder = os.getcwd()

    def has(self, frame: types.FrameType) -> bool:
        return self._is_own(frame.f_globals)

    def namespaces(self) -> list[dict[str, Any]]:
        modules = [it for it in list(sys.modules.values()) if type(it) is types.ModuleType]
        found = [vars(it) for it in modules if vars(it) is not self.namespace]
        return [self.namespace, *filter(self._is_own, found)]

    def code(self) -> Iterator[types.CodeType]:
        values = [value for *_, value in self.references()]
        waiting = [it.__code__ for it in values if self._is_own_function(it)]
        while waiting:
            yield (code := waiting.pop())
            waiting += [it for it in code.co_consts if type(it) is types.CodeType]

    def references(self) -> Iterator[Reference]:
        """Yield each place in which the student's code holds a value."""
        waiting: list[Any] = list(self.namespaces())
        homes = {it.get("__name__") for it in waiting}
        seen = set(map(id, waiting))
        roots = set(seen)
        while waiting:
            owner = waiting.pop()
            for reference in self._places(owner, homes, id(owner) in roots):
                yield reference
                if id(value := reference[-1]) not in seen:
                    seen.add(id(value))
                    waiting.append(value)

    def _places(self, owner: Any, homes: set[Any], is_namespace: bool) -> list[Reference]:
        kind = type(owner)
        if is_namespace:  # IPython keeps the built-in names and its history here too
            items = [it for it in owner.items() if it[0] not in ("__builtins__", "_oh", "Out")]
            return [(operator.setitem, owner, key, value) for key, value in items]
        if kind in (dict, list) and len(owner) <= MAX_ITEMS:
            pairs = owner.items() if kind is dict else enumerate(owner)
            return [(operator.setitem, owner, key, value) for key, value in pairs]
        if kind is types.FunctionType:
            cells = [it for it in owner.__closure__ or () if "empty" not in repr(it)]
            places: list[Reference] = [
                (setattr, it, "cell_contents", it.cell_contents) for it in cells
            ]
            if not self._is_own_function(owner):  # a library's decorator may hold an own function
                return [(_keep, *it[1:]) for it in places if self._is_own_function(it[-1])]
            places += [(_set_default, owner, *it) for it in enumerate(owner.__defaults__ or ())]
            return [*places, (_keep, owner, "", owner.__kwdefaults__)]
        if kind is functools.partial:
            return [(_set_partial, owner, "", owner.func)]
        if kind in (staticmethod, classmethod, property) or kind.__module__ == "functools":
            names = ("__wrapped__", "fget", "fset")
            return [(_keep, owner, name, getattr(owner, name, None)) for name in names]
        if issubclass(kind, type) and owner.__module__ in homes:
            return [(setattr, owner, key, value) for key, value in vars(owner).items()]
        if kind.__module__ in homes and kind.__dictoffset__:
            return [(_keep, owner, "", object.__getattribute__(owner, "__dict__"))]
        return []

    def _is_own_function(self, value: Any) -> bool:
        return type(value) is types.FunctionType and self._is_own(value.__globals__)

    def _is_own(self, namespace: dict[str, Any]) -> bool:
        # No built-in function is used here, because a barred one would ask this again.
        file = namespace.get("__file__") or ""
        in_folder = f"{file}".startswith(self.folder + os.sep) and "-packages" not in file
        return namespace is self.namespace or in_folder


def _keep(owner: Any, key: Any, value: Any) -> None:
    """Leave alone a place that cannot be changed."""


def _set_default(function: Any, position: int, value: Any) -> None:
    defaults = list(function.__defaults__)
    defaults[position] = value
    function.__defaults__ = tuple(defaults)


def _set_partial(partial: Any, key: str, value: Any) -> None:
    partial.__setstate__((value, partial.args, partial.keywords, vars(partial)))
