"""Read what a student returned: is it there, of the right type and shape, and finite?

Types are tested with `isinstance` before numpy sees a value, because any other object is a handle
whose attributes the student's code answers.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.checks.failure import Failure

Array = NDArray[Any]

NUMBER_TYPES = (int, float, complex, np.number, np.bool_)
KINDS: list[tuple[Any, str]] = [
    (type(None), "None"),
    ((bool, np.bool_), "a truth value"),
    (NUMBER_TYPES, "a number"),
    (str, "a string"),
    (np.ndarray, "an array"),
    (list, "a list"),
    (tuple, "a tuple"),
    (dict, "a dict"),
    ((set, frozenset), "a set"),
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


def is_pandas(value: object, *classes: str) -> bool:
    """Return whether this is a pandas Series or DataFrame. Students need not have pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(
        isinstance(value, getattr(pandas, name)) for name in classes or ("Series", "DataFrame")
    )


def unwrapped(value: Any) -> Any:
    """Return the scalar inside a 0-d array, and any other value as it is."""
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def kind_of(value: object) -> str:
    if is_pandas(value):
        return "a pandas Series" if is_pandas(value, "Series") else "a pandas DataFrame"
    value = unwrapped(value)
    return next((kind for types, kind in KINDS if isinstance(value, types)), OTHER_KIND)


def wrong_type(value: object, wanted: str, name: str) -> Failure:
    if value is None:
        return fault(name, "is None. Is a `return` missing?")
    return fault(name, f"should be {wanted}.", f"It is {kind_of(value)}.")


def holds_only_numbers(value: Any, depth: int = 0) -> bool:
    if isinstance(value, np.ndarray):
        if value.dtype != object:
            return value.dtype.kind in "biufc"
        value = value.ravel().tolist()
    elif is_pandas(value):
        return holds_only_numbers(value.to_numpy(), depth)
    if isinstance(value, list | tuple):
        return depth < MAX_NESTING and all(holds_only_numbers(item, depth + 1) for item in value)
    return isinstance(value, NUMBER_TYPES)


def as_array(value: Any, name: str, wanted: str = "an array of numbers") -> Array:
    """Return a plain array of truth values, integers, floats or complex numbers."""
    if not holds_only_numbers(value):
        if isinstance(unwrapped(value), list | tuple | np.ndarray) and "array" in wanted:
            raise fault(name, "holds something that is not a number.")
        raise wrong_type(value, wanted, name)
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise fault(name, "has masked entries.")
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = np.array(array.tolist())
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
    wanted = f"a tuple ({', '.join(names)})"
    if not isinstance(result, tuple | list):
        raise wrong_type(result, wanted, "the result")
    if len(result) != len(names):
        raise fault("the result", f"should be {wanted}.", f"It has {len(result)} items.")
    return tuple(result)
