"""Sends a test's values to a notebook: data as a copy, and code as a stand-in that calls back."""

import contextlib
import io
import itertools
import os
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any
from unittest import mock

import pytest

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Names, Notebook, about, known
from autograder.sandbox.inside.answers.operations import (
    METHODS,
    OPERATIONS,
    describe_signature,
    field_names,
    special_methods,
)

CHECK_MODULES = "check_cell_"  # how the name of each check cell's module begins
COPIED = frozenset([type(None), bool, int, float, complex, bytes, list, tuple, dict, set])
VIEWS: tuple[type, ...] = (object, type({}.keys()), type({}.values()), type({}.items()))
METHOD_TYPES = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
SECRET_KINDS = ("frame", "code", "module", "traceback", "cell")  # they lead to the solution
_keys = itertools.count()  # never used twice, because a notebook may keep an old stand-in


class Lender:
    """The values that one notebook has stand-ins for."""

    def __init__(self, link: Notebook) -> None:
        self.link = link
        self.lent: dict[int, Any] = {}
        self.errors: set[int] = set()  # the ids of the exceptions that callbacks raised
        self.described: dict[int, tuple[Any, ...]] = {}  # by id
        self.replaced: dict[int, tuple[Any, Any, Any]] = {}  # content, its copy, and its handle
        self.translate: Callable[[str], str] | None = None  # paths, into the notebook's

    def dump(self, value: Any) -> bytes:
        data = io.BytesIO()
        pickler = _Pickler(data, protocol=4)
        pickler.lender = self
        try:
            pickler.dump(value)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise Failure(
                f"This cannot be passed to a notebook ({error}). Pass plain data, or a function "
                "or an object of a class that the check defines."
            ) from None
        return data.getvalue()

    def dump_error(self, error: BaseException) -> dict[str, Any]:
        """Return what raises a callback's exception in the notebook."""
        key = next(_keys)
        self.lent[key] = error
        self.errors.add(id(error))
        kind = next(filter(_is_built_in, type(error).__mro__))
        # An assertion's message may hold the expected value.
        if isinstance(error, Exception) and not isinstance(error, AssertionError):
            it = about(error)
            with contextlib.suppress(Failure):
                sent = error if it and it.link is self.link else _Unbuilt(error)
                answer = {"raised": key, "value": self.dump(sent)}
                if it and it.link is not self.link and type(name := known(type(error)).key) is str:
                    answer["kind"] = name
                return answer
        return {"raised": key, "value": self.dump(kind.__new__(kind))}  # type: ignore[call-overload]

    def reference_to(self, value: Any) -> tuple[Any, ...] | None:
        """Return how the notebook finds or stands in for a value; None if it gets a copy."""
        kind = type(value)
        if id(value) in self.replaced:
            _, before, handle = self.replaced[id(value)]
            with contextlib.suppress(ValueError):  # arrays have no one answer to `==`
                value = handle if value == before else value
        elif kind in COPIED or kind is _Unbuilt:
            return None
        if it := about(value):
            return ("kept", it.key) if it.link is self.link else self._lend(value)
        if issubclass(kind, (AssertionError, pytest.fail.Exception)) and str(value):
            return "value", AssertionError()  # for `__exit__`, without the expected value
        if kind is types.ModuleType:
            return "module", value.__name__
        if kind is not str and _stays_here(value):
            return self._lend(value)
        if kind is str or issubclass(kind, os.PathLike):
            return self._path(value)
        if kind is Names or kind.__module__.lstrip("_").startswith(("pytest", "autograder.checks")):
            raise TypeError(f"it is a {kind.__name__}")
        return None

    def serve(self, operation: str, reflected: bool, key: int, args: Any, kwargs: Any) -> Any:
        """Do what a stand-in asks, if it may: a call, an operator, or a public member."""
        if type(key) is not int or id(self.lent.get(key)) not in self.described:
            raise RuntimeError("this came from an earlier test")
        target = self.lent[key]
        _, _, form, *details = self.described[id(target)]
        methods = ["__call__"] if form != "object" else [*details[1], "__copy__", "__deepcopy__"]
        if form == "object" and operation in ("getattr", "setattr"):
            return _member(target, operation, *args)
        if operation == "isinstance" and isinstance(target, type):
            return isinstance(args[0], target)
        if (operation, reflected) not in [METHODS[name] for name in methods]:
            raise TypeError(f"{details[0]!r} does not allow this")
        operands = (*args, target) if reflected else (target, *args)
        return OPERATIONS[operation](*operands, **kwargs)

    def _path(self, value: Any) -> tuple[Any, ...] | None:
        is_foreign = type(value).__module__.partition(".")[0] not in ("builtins", "pathlib")
        text = os.fspath(value)
        moved = self.translate(text) if self.translate and isinstance(text, str) else text
        if moved == text and not is_foreign:
            return None
        return "value", moved if is_foreign else type(value)(moved)

    def _lend(self, value: Any) -> tuple[Any, ...]:
        if id(value) not in self.described:
            form, key = _form(value), next(_keys)
            self.lent[key], self.described[id(value)] = value, ("lent", key, *form)
        return self.described[id(value)]


class _Pickler(pickle.Pickler):
    lender: Lender

    def persistent_id(self, value: Any) -> Any:
        return self.lender.reference_to(value)


class _Unbuilt:
    """Pickles as an exception, without the constructor that only this process has."""

    def __init__(self, error: Exception) -> None:
        self.error = error

    def __reduce__(self) -> Any:
        error = self.error
        if about(error):
            return next(filter(_is_built_in, type(error).__mro__)), (str(error),)
        if _is_local(type(error)):
            return type(error), error.args, vars(error)
        return error.__reduce__()


def _is_built_in(kind: type) -> bool:
    return type(kind) is type and getattr(sys.modules["builtins"], kind.__name__, None) is kind


def _is_local(thing: Any) -> bool:
    """Return whether a notebook cannot import this class or function by its name."""
    module = str(thing.__module__)
    return (
        module.startswith(CHECK_MODULES) or "<" in thing.__qualname__ or module not in sys.modules
    )


def _stays_here(value: Any) -> bool:
    kind = type(value)
    if kind is types.FunctionType or issubclass(kind, type):
        return _is_local(value)
    if kind in METHOD_TYPES:  # a copy of `calls.append` would fill a copy of the list
        owner = value.__self__
        return owner is not None and not isinstance(owner, types.ModuleType) and _has_state(owner)
    if issubclass(kind, BaseException) or (issubclass(kind, tuple) and field_names(kind)):
        return False
    if _is_local(kind) or issubclass(kind, (io.IOBase, mock.NonCallableMock)) or kind in VIEWS:
        return True
    if kind.__module__ == "functools" and hasattr(value, "__wrapped__"):  # such as `lru_cache`
        return _is_local(value)
    return hasattr(kind, "__next__") or kind.__module__ in ("tempfile", "contextlib")


def _has_state(owner: Any) -> bool:
    return _is_local(owner) if isinstance(owner, type) else type(owner).__name__ != "ufunc"


def _form(value: Any) -> tuple[Any, ...]:
    """Return which kind of stand-in the notebook makes, and what it needs for that."""
    kind = type(value)
    if it := about(value):
        if it.module == "builtins" and it.name in SECRET_KINDS:
            raise TypeError(f"it is a {it.name}")
        methods = ["__call__"] if isinstance(value, type) else sorted(it.methods & METHODS.keys())
        return "object", it.name, methods, []
    if kind is types.FunctionType or kind in METHOD_TYPES:
        return "function", value.__name__, value.__doc__, _parameters(value)
    if isinstance(value, type) and issubclass(value, BaseException):
        bases = tuple(base for base in value.__bases__ if issubclass(base, BaseException))
        return "error_class", value.__name__, bases
    if isinstance(value, type) and issubclass(value, tuple) and field_names(value):
        return "named_tuple", value.__name__, field_names(value)
    return "object", kind.__name__, special_methods(kind), field_names(kind)


def _parameters(function: Any) -> Any:
    """Return a function's parameters without their defaults, which may be hidden."""
    with contextlib.suppress(TypeError, ValueError):
        return [[*it[:2], *[None for _ in it[2:]]] for it in describe_signature(function)]
    return None


def _member(target: Any, operation: str, name: str, *value: Any) -> Any:
    is_mock = issubclass(type(target), mock.NonCallableMock)
    if type(name) is not str:
        raise TypeError("an attribute's name must be a string")
    named = operation == "getattr" and name in ("__name__", "__qualname__")
    if (name.startswith("_") and not named) or (is_mock and _is_mock_tool(name)):
        raise AttributeError(f"{name!r} is private to the test")
    if operation == "getattr":
        member = getattr(target, name)
        if (it.name if (it := about(member)) else type(member).__name__) in SECRET_KINDS:
            raise AttributeError(f"{name!r} is private to the test")
        return member
    if isinstance(target, type) or about(target):
        raise AttributeError(f"{name!r} cannot be set")
    return setattr(target, name, *value)


def _is_mock_tool(name: str) -> bool:
    """Return whether a name would let the answer change what a mock has seen."""
    return hasattr(mock.MagicMock, name) or name == "method_calls"
