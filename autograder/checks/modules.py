"""A check cell's module, which starts afresh whenever a test has changed anything in it."""

import contextlib
import hashlib
import pickle
import sys
import types
from typing import Any

import pytest

from autograder.sandbox.inside.answers import entropy

# The last line of each module. pytest has rewritten its assertions, and keeps no copy of the code.
KEEP_CODE = "\n__code__ = __import__('sys')._getframe().f_code\n"


class CheckModule:
    def __init__(self, items: list[Any]) -> None:
        self.items = items
        self.at_first = _fingerprint(items)

    def refresh(self) -> None:
        """Make `items` as they were when collected: constants, parameters and all."""
        if self.at_first and _fingerprint(self.items) == self.at_first:
            return
        first = self.items[0]
        old, fresh = first.module, types.ModuleType(first.module.__name__)
        code, fresh.__file__ = old.__code__, old.__file__
        sys.modules[fresh.__name__] = fresh
        entropy.seed(0)
        exec(code, vars(fresh))
        node = pytest.Module.from_parent(first.getparent(pytest.Module).parent, path=first.path)
        node.obj = fresh
        marks = getattr(fresh, "pytestmark", [])
        for mark in marks if isinstance(marks, list) else [marks]:
            node.add_marker(mark)
        items = list(first.session.genitems(node))
        if len(items) != len(self.items):
            raise RuntimeError("a check cell has other tests each time that it is run")
        vars(old).clear()  # pytest holds on to every module that it has seen
        self.items, self.at_first = items, _fingerprint(items)


class _Fingerprinter(pickle.Pickler):
    """Pickles values, and also the state that functions and classes of the module hold."""

    def __init__(self, module: str) -> None:
        self.digest = hashlib.blake2b()
        super().__init__(types.SimpleNamespace(write=self.digest.update), protocol=5)
        self.module = module
        self.seen: set[int] = set()
        self.waiting: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        kind = type(value)
        is_pytests = kind.__module__.lstrip("_").startswith("pytest")
        is_wrapper = kind.__module__ == "functools" and hasattr(value, "cache_info")
        by_name = (type, types.FunctionType, types.ModuleType, types.GetSetDescriptorType)
        by_name += (types.MemberDescriptorType, staticmethod, classmethod, property)  # type: ignore[assignment]
        if not (is_pytests or is_wrapper or issubclass(kind, by_name)):
            return None
        if id(value) not in self.seen:
            self.seen.add(id(value))
            self.waiting += self._state(value)
        return id(value)

    def _state(self, value: Any) -> list[Any]:
        if isinstance(value, types.ModuleType):
            return []
        state = [value.cache_info()] if hasattr(type(value), "cache_info") else []
        if isinstance(value, types.FunctionType):
            if value.__module__ == self.module or "<" in value.__qualname__:
                state += [value.__defaults__, value.__kwdefaults__, vars(value)]
                state += [cell.cell_contents for cell in value.__closure__ or ()]
        elif isinstance(value, type):
            state += _own_values(vars(value)) if value.__module__ == self.module else []
        else:
            state += [getattr(value, name, None) for name in ("__wrapped__", "fget")]
        return state


def _own_values(namespace: Any) -> list[Any]:
    return [item for item in namespace.items() if not item[0].startswith(("__", "_abc_"))]


def _fingerprint(items: list[Any]) -> bytes:
    """Return a digest of all that tests can change; nothing if some of it cannot be read."""
    module = items[0].module
    reader = _Fingerprinter(module.__name__)
    parameters = [item.callspec.params for item in items if hasattr(item, "callspec")]
    instances = [vars(item.instance) for item in items if item.cls]
    reader.waiting.append([_own_values(vars(module)), parameters, instances])
    with contextlib.suppress(Exception):  # such as a generator
        while reader.waiting:
            batch, reader.waiting = reader.waiting, []
            reader.dump(batch)
        return reader.digest.digest()
    return b""
