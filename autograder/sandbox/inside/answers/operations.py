"""What either side may do with an object of the other, and the special methods for that."""

import collections
import copy
import dataclasses
import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

CALLBACK = b"\xff"  # begins a message that is a request to the test; no reply begins so
ARITHMETIC = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow"]
ARITHMETIC += ["lshift", "rshift", "and", "or", "xor"]
ORDER = ("lt", "le", "gt", "ge")
COMPARISONS = ("eq", "ne", *ORDER)
OPERATORS = [*COMPARISONS, *ARITHMETIC, *(f"i{name}" for name in ARITHMETIC)]
OPERATORS += ["neg", "pos", "invert", "index", "contains", "getitem", "setitem", "delitem"]
FUNCTIONS: list[Any] = [abs, bool, complex, divmod, float, format, hash, int, iter, len, next]
FUNCTIONS += [repr, reversed, round, str, math.floor, math.ceil, math.trunc]

OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in OPERATORS},
    **{function.__name__: function for function in FUNCTIONS},
    "call": lambda function, /, *args, **kwargs: function(*args, **kwargs),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager, error: manager.__exit__(
        *((None, None, None) if error is None else (type(error), error, None))
    ),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
}
# Each special method's operation, and whether the object is that operation's second operand.
METHODS = {f"__{name}__": (name, False) for name in OPERATIONS}
METHODS |= {f"__r{name}__": (name, True) for name in [*ARITHMETIC, "divmod"]}


def special_methods(kind: type, ignored: Callable[[type], bool] = lambda base: False) -> list[str]:
    """Return the special methods that a class has, but for `object`'s and the ignored bases'."""
    found: dict[str, bool] = {}
    for base in reversed(kind.__mro__[:-1]):
        for name in METHODS.keys() & vars(base).keys():
            found[name] = not ignored(base) and vars(base)[name] is not None
    return sorted(name for name, counts in found.items() if counts)


def forwarder(name: str, send: Callable[..., Any]) -> Callable[..., Any]:
    """Return a special method that calls `send(operation, reflected, self, *args, **kwargs)`."""
    operation, reflected = METHODS[name]

    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if operation == "exit":
            args = args[1:2]  # the exception; a traceback cannot cross
        elif operation == "deepcopy":
            args = ()
        return send(operation, reflected, self, *args, **kwargs)

    return method


def field_names(kind: type) -> list[str]:
    """Return the fields of a dataclass or a named tuple."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ())) if issubclass(kind, tuple) else []


def dataclass_members(fields: list[str]) -> dict[str, Any]:
    """Return what makes `dataclasses.fields` and `asdict` accept a class. No code is generated."""
    members = {"__annotations__": dict.fromkeys(fields, object), "__doc__": "A record."}
    made: Any = dataclasses.dataclass(init=False, repr=False, eq=False)(type("Record", (), members))
    return {name: getattr(made, name) for name in ("__dataclass_fields__", "__dataclass_params__")}


def named_tuple(name: str, fields: list[str]) -> type:
    return collections.namedtuple(name, fields, rename=True)


def describe_signature(function: Any) -> list[list[Any]]:
    """Return each parameter's name and kind, and its default if it has one."""
    return [
        [it.name, int(it.kind), *([] if it.default is it.empty else [it.default])]
        for it in inspect.signature(function).parameters.values()
    ]


def signature(described: list[list[Any]]) -> inspect.Signature:
    empty = inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(name, kind, default=default[0] if default else empty)
            for name, kind, *default in described
        ]
    )
