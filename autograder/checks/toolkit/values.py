"""Read what a student returned: is it there, of the right type and shape, and finite?

Types are tested with `isinstance` before numpy sees a value, because any other object is a handle
whose attributes the student's code answers.
"""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import pathlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Fields, about, content
from autograder.wire import arrays

Array = NDArray[Any]

NUMBER_TYPES = (int, float, complex, np.number, np.bool_, decimal.Decimal, fractions.Fraction)
LISTED: set[type] = {range, collections.deque, type({}.values()), type({}.items()), type({}.keys())}
KINDS: list[tuple[Any, str]] = [
    (type(None), "None"),
    ((bool, np.bool_), "a truth value"),
    ((datetime.date, np.datetime64), "a date or a time"),
    ((datetime.timedelta, np.timedelta64), "a duration"),
    (NUMBER_TYPES, "a number"),
    (str, "a string"),
    (np.ndarray, "an array"),
    (list, "a list"),
    (tuple, "a tuple"),
    (dict, "a dict"),
    ((set, frozenset), "a set"),
    (pathlib.PurePath, "a path"),
    (Fields, "a record"),
]
OTHER_KIND = "some other object"
# Deeper nesting than any array has: a list that contains itself stops here.
MAX_NESTING = 32


def fault(name: str, problem: str, detail: str = "") -> Failure:
    """Return a failure whose hint is "<name> <problem>". Only `detail` may quote values."""
    if name.isidentifier():
        name = f"`{name}`"
    elif name.startswith(("the ", "part of ")):
        name = name[0].upper() + name[1:]
    hint = f"{name} {problem}"
    return Failure(f"{hint} {detail}".strip(), hint)


def _is_of(library: str, value: object, classes: tuple[str, ...]) -> bool:
    """Nothing is imported, because students need not have the library."""
    module = sys.modules.get(library)
    return module is not None and any(
        issubclass(type(value), getattr(module, it)) for it in classes
    )


def is_pandas(value: object, *classes: str) -> bool:
    return _is_of("pandas", value, classes or ("Series", "DataFrame"))


def is_sympy(value: object, *classes: str) -> bool:
    return _is_of("sympy", value, classes or ("Basic", "MatrixBase"))


def is_sparse(value: object) -> bool:
    return _is_of("scipy.sparse", value, ("spmatrix", "sparray"))


def is_column(value: object) -> bool:
    """Return whether this is a pandas Index, or one of the arrays that hold a column."""
    return is_pandas(value, "Index") or _is_of("pandas.api.extensions", value, ("ExtensionArray",))


def is_missing(value: Any) -> bool:
    """Return whether this is NaN, NA or NaT."""
    if type(value) in (np.datetime64, np.timedelta64):
        return bool(np.isnat(value))
    if issubclass(type(value), (float, np.floating)):
        return bool(np.isnan(value))
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def plain(value: Any) -> Any:
    """Return a value in the form in which it is compared. A handle gives its content, if any."""
    if about(value):
        value = content(value)
    kind = type(value)
    if about(value) or kind in (int, float, str, list):
        return value
    if kind in LISTED:
        return list(value)
    if dataclasses.is_dataclass(kind) and kind is not Fields:
        return Fields(
            {it.name: getattr(value, it.name) for it in dataclasses.fields(kind) if it.compare}
        )
    if issubclass(kind, enum.Enum) and not issubclass(kind, (int, str)):
        return Fields({"name": value.name})
    if _is_of("torch", value, ("Tensor",)) and (parts := arrays.split(value)):
        value = parts[1][0]
    return unwrapped(value)


def unwrapped(value: Any) -> Any:
    """Return the scalar inside a 0-d array, and any other value as it is."""
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def kind_of(value: object) -> str:
    if is_pandas(value):
        return "a pandas Series" if is_pandas(value, "Series") else "a pandas DataFrame"
    if is_sympy(value) or is_sparse(value):
        return "a sympy expression" if is_sympy(value) else "a sparse matrix"
    value = unwrapped(value)
    return next((kind for types, kind in KINDS if issubclass(type(value), types)), OTHER_KIND)


def wrong_type(value: object, wanted: str, name: str) -> Failure:
    if value is None:
        return fault(name, "is None. Is a `return` missing?")
    kind = f"of the type `{it.name}`" if (it := about(value)) else kind_of(value)
    return fault(name, f"should be {wanted}.", f"It is {kind}.")


def holds_only_numbers(value: Any, depth: int = 0) -> bool:
    if type(value) in (float, int):
        return True
    value = plain(value)
    if about(value):
        return False
    if isinstance(value, np.ndarray):
        if value.dtype != object:
            return value.dtype.kind in "biufc"
        value = value.ravel().tolist()
    elif is_pandas(value) or is_column(value):
        return holds_only_numbers(value.to_numpy(), depth)
    if isinstance(value, list | tuple):
        return depth < MAX_NESTING and all(holds_only_numbers(item, depth + 1) for item in value)
    if is_sympy(value):
        items = list(value) if is_sympy(value, "MatrixBase") else [value]
        return all(
            getattr(item, "is_number", False) and not item.has(*_unworked()) for item in items
        )
    if isinstance(value, np.timedelta64):  # which numpy counts among the integers
        return False
    return isinstance(value, NUMBER_TYPES) or (depth > 0 and value is _pandas_na())


def _unworked() -> tuple[type, ...]:
    sympy = sys.modules["sympy"]
    return sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative


def _pandas_na() -> object:
    return getattr(sys.modules.get("pandas"), "NA", Ellipsis)


def _as_python(number: Any) -> Any:
    if isinstance(number, (list, tuple, np.ndarray)):  # in an array of objects
        return [_as_python(item) for item in number]
    if isinstance(number, (int, float, complex, np.number, np.bool_)):
        return number
    value = complex("nan") if is_missing(number) else complex(number)
    return value if value.imag else value.real


def as_array(value: Any, name: str, wanted: str = "an array of numbers") -> Array:
    """Return a plain array of truth values, integers, floats or complex numbers."""
    value = plain(value)
    if not holds_only_numbers(value):
        if isinstance(unwrapped(value), list | tuple | np.ndarray) and "array" in wanted:
            raise fault(name, "holds something that is not a number.")
        raise wrong_type(value, wanted, name)
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise fault(name, "has masked entries.")
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = np.array(_as_python(array.tolist()))
        return array.astype(float) if array.dtype == object else array
    except ValueError:
        raise fault(name, "has rows of different lengths.") from None
    except (OverflowError, TypeError):
        raise fault(name, "holds a number that is too large.") from None


def as_floats(array: Array) -> Array:
    """Return the array in double precision, so that differences of integers do not wrap round."""
    return array.astype(complex if array.dtype.kind == "c" else float, copy=False)


def require_shape(array: Array, shape: tuple[int, ...], name: str) -> None:
    if array.shape == shape:
        return
    if not shape:
        problem = "should be a single number, not an array."
    elif not array.shape:
        problem = "should be an array, not a single number."
    elif array.shape == shape[::-1]:
        problem = "has the wrong shape: it looks transposed."
    elif array.ndim != len(shape) and array.squeeze().shape == tuple(n for n in shape if n != 1):
        slip = "has an extra" if array.ndim > len(shape) else "lacks an"
        problem = f"has the wrong shape: it {slip} axis of length 1."
    else:
        problem = "has the wrong shape."
    raise fault(name, problem, f"Its shape is {array.shape}, and should be {shape}.")


def require_finite(array: Array, name: str) -> None:
    if not np.isfinite(array).all():
        raise fault(
            name,
            "holds NaN or infinity. Look for a division by zero, or a mean of nothing.",
            f"{np.count_nonzero(~np.isfinite(array))} of {array.size} values are not finite.",
        )


def as_real(array: Array, tolerance: Array | float, name: str) -> Array:
    """Drop an imaginary part that is only rounding, as `np.linalg.eig` leaves one."""
    if array.dtype.kind == "c" and (np.abs(array.imag) > tolerance).any():
        raise fault(name, "holds complex numbers, and should be real.")
    return array.real


def real_array(value: object, shape: tuple[int, ...], name: str) -> Array:
    """Return a finite float array of this shape, or the first reason why `value` is not one."""
    array = as_floats(as_array(value, name))
    require_shape(array, shape, name)
    require_finite(array, name)
    return as_real(array, 1e-6 * np.abs(array).max(initial=0), name)


def unpack(result: object, *names: str) -> tuple[Any, ...]:
    """Split a returned tuple or list into one value for each name."""
    result = content(result) if about(result) else result
    wanted = f"a tuple ({', '.join(names)})"
    if not isinstance(result, tuple | list):
        raise wrong_type(result, wanted, "the result")
    if len(result) != len(names):
        raise fault("the result", f"should be {wanted}.", f"It has {len(result)} items.")
    return tuple(result)
