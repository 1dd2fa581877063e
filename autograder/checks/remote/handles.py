"""Handles: what a test holds in place of an object that stayed in the notebook."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

import pytest

from autograder.checks.failure import Failure
from autograder.sandbox.inside.answers.operations import (
    ARITHMETIC,
    COMPARISONS,
    METHODS,
    OPERATIONS,
    ORDER,
    forwarder,
    signature,
)

Place = tuple[str, bool]  # what the test asked for, and whether the object was inside the result
# Other special names stay local: through `__array_interface__`, a reply could name an address.
OF_CLASSES = {"__doc__", "__slots__", "__annotations__", "__members__", "__abstractmethods__"}
OF_OBJECTS = {"__name__", "__qualname__", "__module__", "__dict__", "__wrapped__", "__code__"}
OF_OBJECTS |= {"__defaults__", "__kwdefaults__", "__closure__", "__self__", *OF_CLASSES}
FIXED = ("tuple", "frozenset", "str", "bytes", "int", "float")
MATCHERS = type(pytest.approx(0)).__mro__[-2]
NUMERIC = {"__float__", "__int__", "__index__", "__complex__"}
OTHER_TYPE = "The result is an object of another type than the exercise asks for."


class Notebook(Protocol):
    """What a handle needs of its link."""

    def do(self, operation: str, *args: Any, **options: Any) -> Any: ...
    def may_judge(self, operation: str) -> bool: ...


class Undefined(Failure, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


@dataclass
class About:
    """What is known here about an object or a class of the notebook."""

    link: Notebook
    key: str | int
    name: str  # of the class
    module: str = ""
    holds: str = ""  # a FIXED type, "value", "items", "fields", "error", or nothing
    methods: frozenset[str] = frozenset()
    fields: list[str] = field(default_factory=list)
    library: type | None = None  # the nearest class that this process has too
    held: Any = None  # the content of a FIXED type or a value, or an exception's message
    place: Place = ("", False)


@dataclass
class Fields:
    """The content of a dataclass or of an enum's member."""

    values: dict[str, Any]


def about(value: Any) -> About | None:
    """Return what is known of a handle; None for any other value."""
    if type(value) is Mirror:
        return type.__getattribute__(value, "_about")  # type: ignore[no-any-return]
    if issubclass(type(value), (Handle, Raised, Unwanted)):
        return object.__getattribute__(value, "_about")  # type: ignore[no-any-return]
    return None


def known(handle: Any) -> About:
    found = about(handle)
    assert found is not None
    return found


def content(value: Any) -> Any:
    """Return what a container, a dataclass or an enum's member holds. Return others as they are."""
    it = about(value) if issubclass(type(value), Handle) else None
    if it is None or not it.holds:
        return value
    if it.holds in FIXED:
        return it.held
    held = it.held if it.holds == "value" else it.link.do("content", value)
    if about(held) or (it.holds == "fields" and type(held) is not dict):
        raise Failure.with_hint(OTHER_TYPE)
    return Fields(held) if it.holds == "fields" else held


def send(operation: str, reflected: bool, handle: Any, /, *args: Any, **kwargs: Any) -> Any:
    it = known(handle)
    operands = (*args, handle) if reflected else (handle, *args)
    return it.link.do(operation, *operands, kwargs=kwargs, source=it.place)


def judge(operation: str, reflected: bool, handle: Any, other: Any) -> Any:
    """Compare, subtract or search, without letting the answer rule on an expected value.

    The object's own method decides between two of its notebook's objects. It sees another value
    only if the test asks the same of the solution's object, and so is a test of that method.
    """
    it, theirs = known(handle), about(other)
    if type(other) is Unwanted:
        raise Failure.with_hint(OTHER_TYPE)
    family = {"eq": ["eq"], "ne": ["eq", "ne"], "sub": ["sub", "rsub"]}.get(operation, [operation])
    own = any(f"__{name}__" in it.methods for name in (ORDER if operation in ORDER else family))
    foreign = isinstance(other, MATCHERS) or (theirs is not None and theirs.link is not it.link)
    if own and not foreign and (theirs or it.link.may_judge(operation)):
        return send(operation, reflected, handle, other)
    if it.holds:
        if it.holds == "fields" and theirs and not foreign and type(other) is not type(handle):
            return NotImplemented
        operands = content(handle), other if operation == "contains" else _comparable(other, it)
        if operation in ("eq", "ne") or it.holds != "fields":
            return OPERATIONS[operation](*(operands[::-1] if reflected else operands))
    if operation == "contains":
        return any(item is other or item == other for item in handle)
    if theirs and foreign:
        raise Failure(
            f"A {it.name} of one notebook cannot be compared with an object of the other. Compare "
            "their attributes, or what their methods return.",
            OTHER_TYPE,
        )
    if own and operation not in ("eq", "ne"):
        raise Failure.with_hint(OTHER_TYPE)
    return NotImplemented


def _comparable(other: Any, it: About) -> Any:
    if it.holds == "fields" and not about(other) and hasattr(other, "__dataclass_fields__"):
        fields = other.__dataclass_fields__.values()  # a dataclass of the test's own
        return Fields({part.name: getattr(other, part.name) for part in fields if part.compare})
    return content(other)


def _attribute(handle: Any, name: str, forwarded: Iterable[str], local: Any) -> Any:
    if name == "__signature__":
        try:
            return signature(known(handle).link.do("signature", handle))
        except (TypeError, ValueError):
            raise AttributeError(name) from None
    if name.startswith("__") and name not in forwarded:
        return local(handle, name)
    return known(handle).link.do("getattr", handle, name, label=f".{name}")


def _set(handle: Any, name: str, *value: Any) -> None:
    known(handle).link.do("setattr", handle, name, *value)


class Handle:
    """Each class of the notebook has a subclass of this, with the special methods that it has."""

    __array_ufunc__ = None  # so that `array * handle` asks the handle
    __setattr__ = __delattr__ = _set
    __copy__, __deepcopy__ = forwarder("__copy__", send), forwarder("__deepcopy__", send)

    def __getattribute__(self, name: str) -> Any:
        it = known(self)
        if name == "__class__" and it.library:  # which `isinstance` asks for
            return it.library
        if name == "__dict__" and it.name == "module":  # too much to send whole
            return Members(it.link, self, {})
        if it.holds == "tuple" and name in it.fields[: len(it.held)]:
            return it.held[it.fields.index(name)]
        return _attribute(self, name, OF_OBJECTS, object.__getattribute__)

    def __dir__(self) -> Any:
        return known(self).link.do("dir", self)


for _name in COMPARISONS:
    setattr(Handle, f"__{_name}__", forwarder(f"__{_name}__", judge))


class Raised(Exception):
    """An exception of the notebook's, whose class is not a built-in one."""

    def __getattribute__(self, name: str) -> Any:
        if name in ("with_traceback", "add_note"):
            return object.__getattribute__(self, name)
        return _attribute(self, name, (), object.__getattribute__)

    def __str__(self) -> str:
        return str(known(self).held)

    def __repr__(self) -> str:
        return f"{known(self).name}({known(self).held!r})"


class Members(Mapping[str, Any]):
    """The `__dict__` of a class, module or notebook, where `monkeypatch` finds what to restore."""

    def __init__(self, link: Notebook, owner: Any, local: Mapping[str, Any]) -> None:
        self.link, self.owner, self.local = link, owner, local

    def __getitem__(self, name: str) -> Any:
        if name in METHODS:  # `collections.abc` looks for these
            return self.local[name]
        try:
            return self.link.do("member", self.owner, name, label=name)
        except Undefined:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        yield from self.link.do("members", self.owner)

    def __len__(self) -> int:
        return len(list(iter(self)))


class Mirror(type):
    """The type of a notebook's classes here. Calling one makes an object in the notebook."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> "Mirror":
        if "_about" not in members:
            raise Failure(
                f"A test cannot inherit from a notebook's class, as `{name}` does. Define it in a "
                f"read-only cell, and use `student.{name}`."
            )
        return super().__new__(cls, name, bases, members)

    def __getattribute__(cls, name: str) -> Any:
        if name == "__dict__":
            return Members(known(cls).link, cls, type.__getattribute__(cls, name))
        return _attribute(cls, name, OF_CLASSES, type.__getattribute__)

    def __dir__(cls) -> Any:
        return known(cls).link.do("dir", cls)

    def __bool__(cls) -> bool:
        return True

    def __contains__(cls, member: object) -> bool:
        return any(item is member for item in send("iter", False, cls))

    __setattr__ = __delattr__ = _set
    __call__ = forwarder("__call__", send)
    # An enum is a collection of its members.
    __iter__, __len__ = forwarder("__iter__", send), forwarder("__len__", send)
    __getitem__ = forwarder("__getitem__", send)


class Unwanted:
    """An object where the solution gives a plain value.

    A test may read it as a collection, convert it, or pass it back. None of these shows it an
    expected value, so it cannot rule on itself.
    """

    __array_ufunc__ = None

    def __init__(self, it: About) -> None:
        self._about = it

    def __getattr__(self, name: str) -> Any:
        if name in ("__array__", "keys") and name in self._about.methods:
            return lambda *args, **kwargs: self._convert(name.strip("_"))
        raise Undefined(f"{OTHER_TYPE} Its type is `{self._about.name}`.", OTHER_TYPE)

    def _refuse(self, *_: object) -> NoReturn:
        raise Failure(f"{OTHER_TYPE} Its type is `{self._about.name}`.", OTHER_TYPE)

    def _convert(self, form: str, *args: object) -> Any:
        it = self._about
        return it.link.do("convert", self, form, *args, source=it.place, wanted=False)

    def _number(self, form: str) -> Any:
        return self._convert(form) if self._about.methods & NUMERIC else self._refuse()

    def __float__(self) -> Any:
        return self._number("float")

    def __int__(self) -> Any:
        return self._number("int")

    def __complex__(self) -> Any:
        return self._number("complex")

    def __str__(self) -> Any:
        return self._convert("str") if self._about.methods & {"__str__", "__repr__"} else repr(self)

    def __format__(self, style: str) -> Any:
        return self._convert("format", style) if style else str(self)

    def __eq__(self, other: object) -> Any:
        """`pytest.approx` takes any array, mapping or sequence, by its items."""
        methods = self._about.methods
        if not isinstance(other, MATCHERS) or not methods & {"__array__", "__len__"}:
            self._refuse()
        if "__array__" in methods:
            return other == self._convert("array")
        return other == (dict(self) if "keys" in methods else list(self))

    def _read(self, operation: str, *args: object) -> Any:
        methods = self._about.methods
        is_sequence = operation == "iter" and "__getitem__" in methods
        if f"__{operation}__" not in methods and not is_sequence:
            if operation == "len":  # `list` asks for it, and does without
                raise TypeError(f"object of type {self._about.name!r} has no len()")
            self._refuse()
        return self._about.link.do(operation, self, *args, source=self._about.place, wanted=False)

    def __iter__(self) -> Any:
        return self._read("iter")

    def __next__(self) -> Any:
        return self._read("next")

    def __len__(self) -> Any:
        return self._read("len")

    def __getitem__(self, key: object) -> Any:
        return self._read("getitem", key)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        return self._refuse() if args or kwargs else self._read("call")  # a defaultdict's factory

    def __bool__(self) -> bool:
        # `return re.match(...)` is a usual way to say yes.
        return (self._about.module, self._about.name) == ("re", "Match") or self._refuse()

    def __repr__(self) -> str:
        return f"<{self._about.name} object>"

    __hash__ = object.__hash__


for _name in ["ne", *ORDER, "neg", "abs", "round", *ARITHMETIC, *(f"r{it}" for it in ARITHMETIC)]:
    setattr(Unwanted, f"__{_name}__", Unwanted._refuse)


class Names:
    """The `student` or `reference` fixture."""

    _link: Notebook

    def __init__(self, link: Notebook) -> None:
        object.__setattr__(self, "_link", link)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._link.do("look_up", name, label=name)

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return Members(self._link, None, {})

    def __dir__(self) -> list[str]:
        return list(self.__dict__)

    def __setattr__(self, name: str, value: Any) -> None:
        self._link.do("bind", name, value)

    def __delattr__(self, name: str) -> None:
        self._link.do("bind", name)

    def __repr__(self) -> str:
        return "notebook"


def builtin_error(name: object) -> type[BaseException]:
    """Return the built-in exception of this name, or `Exception`."""
    kind = getattr(builtins, name, None) if isinstance(name, str) else None
    return kind if isinstance(kind, type) and issubclass(kind, BaseException) else Exception
