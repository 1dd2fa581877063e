"""Compares pandas tables, with their index and the order of their rows left free if wanted."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.toolkit.freedoms import in_order_of
from autograder.checks.toolkit.times import time_key
from autograder.checks.toolkit.values import (
    Array,
    fault,
    holds_only_numbers,
    is_pandas,
    kind_of,
    require_shape,
    wrong_type,
)

MAX_SEARCHED = 2000  # rows that sorting did not bring together

# Compares the values of two columns. The text says where they are, and is empty for a Series.
CompareColumns = Callable[[Array, Array, str], None]


def column_values(column: Any) -> Array:
    """Return a Series, Index or pandas array as a numpy array, with NaN for whatever is missing."""
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc":
        return np.asarray(column)
    values = np.fromiter(column.astype(object), object, len(column))
    values[np.asarray(pd.isna(values))] = np.nan
    return np.array(values.tolist()) if _are_small_numbers(values) else values


def _are_small_numbers(values: Array) -> bool:
    kinds = set(map(type, values))
    if kinds <= {bool, np.bool_}:
        return bool(kinds)
    is_number = all(issubclass(kind, (int, float, np.number)) for kind in kinds)
    return is_number and not kinds & {bool, np.timedelta64}


def compare_tables(
    actual: Any,
    expected: Any,
    name: str,
    free: set[str],
    tolerance: Callable[[Array], Any],
    compare: CompareColumns,
) -> None:
    """Columns are found by name. `free` may hold "index" and "order"."""
    if not is_pandas(actual) or actual.ndim != expected.ndim:
        raise wrong_type(actual, kind_of(expected), name)
    if expected.ndim == 2 and _looks_transposed(actual, expected):
        require_shape(np.broadcast_to(0, actual.shape), expected.shape, name)
    places, found, wanted = _columns(actual, expected, name)
    if len(actual) != len(expected):
        problem = "has too few rows." if len(actual) < len(expected) else "has too many rows."
        raise fault(name, problem, f"It has {len(actual)}, and should have {len(expected)}.")
    found_index, wanted_index = _levels(actual.index), _levels(expected.index)
    if "index" in free:
        found_index, wanted_index = [], []
    elif len(found_index) != len(wanted_index):
        raise _wrong_index(actual, expected, name, shuffled=False)

    def labels_agree(order: Any) -> bool:
        try:
            for level, labels in zip(found_index, wanted_index, strict=True):
                _require_same_labels(level[order], labels)
        except Failure:
            return False
        return True

    order: Any = slice(None)
    if "order" in free:
        order = _matching([*found_index, *found], [*wanted_index, *wanted], tolerance)
    if not labels_agree(order):
        by_label = _matching(found_index, wanted_index, lambda values: 0)
        if "order" not in free or not labels_agree(by_label):
            raise _wrong_index(actual, expected, name, labels_agree(by_label))
        order = by_label
    for place, column, wanted_column in zip(places, found, wanted, strict=True):
        compare(column[order], wanted_column, place)


def _looks_transposed(actual: Any, expected: Any) -> bool:
    return actual.shape == expected.shape[::-1] and bool(actual.columns.equals(expected.index))


def _columns(actual: Any, expected: Any, name: str) -> tuple[list[str], list[Array], list[Array]]:
    if expected.ndim == 1:
        return [""], [column_values(actual)], [column_values(expected)]
    unused: dict[Any, list[Any]] = {}
    for label, column in actual.items():
        unused.setdefault(_key(label), []).append(column)
    labels = Counter(map(_key, expected.columns))
    if Counter(map(_key, actual.columns)) != labels:
        problem = "has the wrong columns."
        if any(_key(it) in labels and _key(it) not in unused for it in actual.index.names if it):
            problem += " One of them is in its index: see `reset_index`."
        detail = f"They are {list(actual)!r:.200}, and should be {list(expected)!r:.200}."
        raise fault(name, problem, detail)
    found = [column_values(unused[_key(label)].pop(0)) for label in expected.columns]
    places = [f"In the column {label!r}" for label in expected.columns]
    return places, found, [column_values(column) for _, column in expected.items()]


def _levels(index: Any) -> list[Array]:
    return [column_values(index.get_level_values(level)) for level in range(index.nlevels)]


def _require_same_labels(found: Array, wanted: Array) -> None:
    if found.dtype.kind in "iuf" and wanted.dtype.kind == "f":
        same = np.allclose(found, wanted, rtol=1e-12, atol=0, equal_nan=True)
    else:
        same = list(map(_key, found.tolist())) == list(map(_key, wanted.tolist()))
    if not same:
        raise Failure("The labels differ.")


def _wrong_index(actual: Any, expected: Any, name: str, shuffled: bool) -> Failure:
    return fault(
        name,
        "has its rows in the wrong order." if shuffled else "has the wrong index.",
        f"It starts {list(actual.index[:5])}, and should start {list(expected.index[:5])}.",
    )


def _key(value: Any) -> Any:
    """Return something hashable that equal labels or entries share."""
    if type(value) in (str, int, bool):
        return value
    if isinstance(value, (float, np.floating)):
        return None if value != value else float(value)
    if type(value) in (tuple, list):
        return tuple(map(_key, value))
    if (key := time_key(value)) is not None:
        return key
    is_value = type(value).__module__.partition(".")[0] in (
        "numpy",
        "pandas",
        "decimal",
        "fractions",
    )
    return value if is_value and isinstance(value, Hashable) else repr(value)


def _matching(found: list[Array], wanted: list[Array], tolerance: Callable[[Array], Any]) -> Array:
    """Return the order of the found rows in which as many as possible match the wanted ones."""
    exact, inexact = list[Any](), list[Any]()
    for pair in zip(found, wanted, strict=True):
        if all(it.dtype.kind in "iuf" for it in pair) and holds_only_numbers(pair[1]):
            ranks = [np.isnan(it) + 2 * np.sign(np.where(np.isinf(it), it, 0)) for it in pair]
            numbers = [np.where(np.isfinite(it), it, 0) for it in pair]
            exact.append((*ranks, 0.0))
            limit = float(np.max(tolerance(numbers[1]), initial=0))
            (inexact if pair[1].dtype.kind == "f" else exact).append((*numbers, limit))
        else:
            codes: dict[Any, int] = {}
            coded = [[codes.setdefault(_key(it), len(codes)) for it in side] for side in pair]
            exact.append((*map(np.array, coded), 0.0))
    if not exact:
        return np.arange(0)
    rows, targets, limits = (np.array(it, float).T for it in zip(*exact, *inexact, strict=True))
    order = np.empty(len(rows), int)
    order[np.lexsort(targets.T[::-1])] = np.lexsort(rows.T[::-1])
    # Rounding can sort two nearly equal rows either way.
    astray = np.flatnonzero((np.abs(rows[order] - targets) > limits).any(axis=1))
    if 0 < len(astray) <= MAX_SEARCHED:
        numbered = np.column_stack([rows[order[astray]], order[astray]])
        wanted_rows = np.column_stack([targets[astray], np.zeros(len(astray))])
        order[astray] = in_order_of(numbered, wanted_rows, np.append(limits, np.inf))[:, -1]
    return order
