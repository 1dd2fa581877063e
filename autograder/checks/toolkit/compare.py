"""`assert_close`: compare a student's value with the expected one, and name the slip."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Fields, about
from autograder.checks.toolkit.numeric import Leeway, compare_numbers
from autograder.checks.toolkit.symbolic import compare_symbolic
from autograder.checks.toolkit.tables import column_values, compare_tables
from autograder.checks.toolkit.times import compare_times, time_key
from autograder.checks.toolkit.values import (
    OTHER_KIND,
    Array,
    as_array,
    fault,
    holds_only_numbers,
    is_column,
    is_missing,
    is_pandas,
    is_sparse,
    is_sympy,
    kind_of,
    plain,
    require_shape,
    wrong_type,
)

FREEDOMS = ("sign", "subspace", "relabelling", "order", "order and scale")
OF_TABLES = ("index", "column order")  # columns are always found by name
EXACT_IN_FLOATS = 2**53
MAX_DENSE = 10**6


def assert_close(
    actual: object,
    expected: object,
    *,
    name: str = "the result",
    up_to: str | Collection[str] | None = None,
    rtol: float = 1e-6,
    scale: ArrayLike | None = None,
) -> None:
    """Fail unless `actual` equals `expected` within `rtol * scale`.

    `scale` is a number, or an array with a scale for each entry or column. It defaults to the
    largest expected magnitude, so give it where the expected value is zero but for rounding.
    Each item of a tuple or dict, and each column of a table, has its own default.

    For a table, `up_to` may be "index", "order" (of the rows), or a list of both.
    """
    free = {up_to} if isinstance(up_to, str) else set(up_to or ())
    others = list(free - set(OF_TABLES))
    if len(others) > 1 or not set(others) <= set(FREEDOMS):
        raise ValueError(f"up_to may name one of {FREEDOMS}, and any of {OF_TABLES}; not {up_to!r}")
    leeway = Leeway(others[0] if others else None, rtol, scale, "index" in free)
    try:
        # A student's huge values may overflow on the way to their verdict.
        with np.errstate(all="ignore"):
            compare_values(actual, expected, name, leeway)
    except Failure as failure:
        failure.free = frozenset(free & {"order", "index"})
        raise


def compare_values(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    actual, expected = plain(actual), plain(expected)
    if it := about(expected):
        raise Failure(
            f"The expected value has the type `{it.name}`, which stays in its notebook. Compare "
            "its attributes or what its methods return, or read it with list()."
        )
    if about(actual):
        raise wrong_type(actual, kind_of(expected), name)
    if is_missing(expected) or is_missing(actual):
        return compare_missing(actual, expected, name)
    actual = column_values(actual) if is_column(actual) else actual
    expected = column_values(expected) if is_column(expected) else expected
    if is_sparse(actual) or is_sparse(expected):
        actual, expected = as_dense(actual, expected, name, leeway)
    if isinstance(expected, np.ma.MaskedArray) and not expected.dtype.names:
        actual, expected = unmasked(actual, expected, name)

    if is_pandas(expected):
        compare_pandas(actual, expected, name, leeway)
    elif isinstance(expected, Fields | dict) or field_names(expected):
        compare_records(actual, expected, name, leeway)
    elif is_sympy(expected, "MatrixBase"):
        compare_matrices(actual, expected, name, leeway)
    elif is_sympy(expected):
        compare_symbolic(actual, expected, name, leeway.rtol)
    elif time_key(expected):
        compare_times(actual, expected, name)
    elif type(expected) is type(actual) is int and is_vast(expected, leeway):
        compare_exactly(actual, expected, name)
    elif is_numeric(expected, leeway):
        compare_numbers(actual, as_array(expected, "the expected value"), name, leeway)
    elif isinstance(expected, tuple | list | np.ndarray):
        compare_sequences(actual, expected, name, leeway)
    else:
        compare_exactly(actual, expected, name)
    return None


def is_vast(expected: Any, leeway: Leeway) -> bool:
    """Return whether this is a count that floats cannot hold, and that must be right exactly."""
    exact = leeway.rtol <= 1e-6 and leeway.scale is None
    return exact and type(expected) is int and abs(expected) > EXACT_IN_FLOATS


def is_numeric(expected: Any, leeway: Leeway) -> bool:
    """Return whether to compare this as one array, and not item by item."""
    if not holds_only_numbers(expected):
        return False
    if isinstance(expected, list) and any(is_vast(item, leeway) for item in expected):
        return False
    if isinstance(expected, tuple):
        return leeway.up_to is not None and all(np.isscalar(item) for item in expected)
    try:
        np.shape(expected)
    except ValueError:
        return False
    return True


def compare_missing(actual: Any, expected: Any, name: str) -> None:
    if actual is None:
        raise wrong_type(actual, "NaN", name)
    if not is_missing(expected):
        problem = "is NaN or missing. Look for a division by zero, or a mean of nothing."
        raise fault(name, problem, f"It should be {shown(expected)}.")
    if not is_missing(actual):
        raise fault(name, "is wrong.", f"It is {shown(actual)}, and should be {expected!r}.")


def shown(value: Any) -> str:
    with contextlib.suppress(ValueError):
        return f"{value!r:.200}"
    return "a number with thousands of digits"


def compare_exactly(actual: Any, expected: Any, name: str) -> None:
    """Compare strings, sets, None, paths and the like."""
    kind = kind_of(expected)
    if kind_of(actual) != kind or (kind == OTHER_KIND and type(actual) is not type(expected)):
        raise wrong_type(actual, kind, name)
    if actual != expected:
        raise fault(name, "is wrong.", f"It is {shown(actual)}, and should be {shown(expected)}.")


def compare_sequences(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    if is_pandas(actual, "Series"):
        actual = column_values(actual)
    if not isinstance(actual, tuple | list | np.ndarray):
        raise wrong_type(actual, kind_of(expected), name)
    if len(actual) != len(expected):
        raise fault(
            name,
            "has the wrong number of items.",
            f"It has {len(actual)}, and should have {len(expected)}.",
        )
    if leeway.up_to == "order" and all(isinstance(item, str) for item in [*actual, *expected]):
        actual, expected = sorted(actual), sorted(expected)
    elif leeway.up_to == "order" and not isinstance(expected, tuple):
        actual = reordered(list(actual), list(expected), leeway)
    for index, (item, wanted) in enumerate(zip(actual, expected, strict=True)):
        if not (type(item) is type(wanted) is str and item == wanted):
            compare_part(item, wanted, name, f"At index {index}", leeway)


def reordered(actual: list[Any], expected: list[Any], leeway: Leeway) -> list[Any]:
    """Return the items, each in the place of an expected one that it matches if there is any."""

    def matches(item: Any, wanted: Any) -> bool:
        with contextlib.suppress(Failure):
            compare_values(item, wanted, "the item", leeway)
            return True
        return False

    # Where both sort alike, each search ends at the first item that is left.
    left, found = sorted(actual, key=shown), {}
    for place in sorted(range(len(expected)), key=lambda place: shown(expected[place])):
        match = next((n for n, item in enumerate(left) if matches(item, expected[place])), None)
        if match is None:
            break
        found[place] = left.pop(match)
    return [found[place] if place in found else left.pop(0) for place in range(len(expected))]


def field_names(value: Any) -> tuple[str, ...]:
    return (value.dtype.names or ()) if isinstance(value, np.ndarray | np.void) else ()


def compare_records(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    """Compare dicts, dataclasses or structured arrays, part by part."""

    def parts(value: Any) -> Any:
        if field_names(value):
            return {field: value[field] for field in field_names(value)}
        return value.values if isinstance(value, Fields) else value

    found, wanted = parts(actual), parts(expected)
    if not isinstance(found, dict):
        raise wrong_type(actual, "a dict" if isinstance(expected, dict) else "a record", name)
    if found.keys() != wanted.keys():
        raise fault(
            name,
            "has the wrong keys." if isinstance(expected, dict) else "has the wrong fields.",
            f"They are {shown(list(found))}, and should be {shown(list(wanted))}.",
        )
    for key, part in wanted.items():
        compare_part(found[key], part, name, f"Under the key {key!r}", leeway)


def compare_pandas(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    free = {"order"} if leeway.up_to == "order" else set()
    within = replace(leeway, up_to=None) if free else leeway

    def compare(found: Array, wanted: Array, place: str) -> None:
        if place:
            compare_part(found, wanted, name, place, within)
        else:
            compare_values(found, wanted, name, within)

    free |= {"index"} if leeway.free_index else set()
    compare_tables(actual, expected, name, free, leeway.tolerance, compare)


def compare_matrices(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    if is_sympy(actual, "MatrixBase"):
        require_shape(np.broadcast_to(0, actual.shape), expected.shape, name)
        actual = actual.tolist()
    if not expected.free_symbols and holds_only_numbers(expected):
        compare_numbers(actual, as_array(expected, "the expected value"), name, leeway)
    else:
        compare_sequences(actual, expected.tolist(), name, leeway)


def as_dense(actual: Any, expected: Any, name: str, leeway: Leeway) -> tuple[Any, Any]:
    """Return arrays to compare; for large matrices, of the entries that either one holds."""
    if not is_sparse(actual):
        raise wrong_type(actual, "a sparse matrix", name)
    if not is_sparse(expected) and not holds_only_numbers(expected):
        raise wrong_type(actual, kind_of(expected), name)
    shape = expected.shape if is_sparse(expected) else np.shape(expected)
    require_shape(np.broadcast_to(0, actual.shape), shape, name)
    if not is_sparse(expected):
        return actual.toarray(), expected
    if np.prod(shape, dtype=float) <= MAX_DENSE or len(shape) == 1:
        return actual.toarray(), expected.toarray()
    if leeway.up_to:
        raise ValueError("up_to cannot be used with a sparse matrix of over a million entries")
    matrices = actual.tocsr(), expected.tocsr()
    rows, columns = ((matrices[0] != 0) + (matrices[1] != 0)).nonzero()
    if not len(rows):
        return [], []
    return np.ravel(matrices[0][rows, columns]), np.ravel(matrices[1][rows, columns])


def unmasked(actual: Any, expected: Any, name: str) -> tuple[Any, Any]:
    """Return the entries that are not masked, which must be the same ones."""
    if not np.ma.is_masked(expected):
        return actual, np.asarray(expected)
    if not isinstance(actual, np.ma.MaskedArray):
        raise wrong_type(actual, "a masked array", name)
    require_shape(actual, expected.shape, name)
    if (np.ma.getmaskarray(actual) != np.ma.getmaskarray(expected)).any():
        raise fault(name, "has the wrong entries masked.")
    return actual.compressed(), expected.compressed()


def compare_part(actual: Any, expected: Any, name: str, place: str, leeway: Leeway) -> None:
    """Compare one part of a value. Its place may come from the input, so the hint omits it."""
    part = name if name.startswith("part of ") else f"part of {name}"
    try:
        compare_values(actual, expected, part, leeway)
    except Failure as failure:
        raise Failure(f"{place}: {failure.reason}", failure.hint) from None
