"""`assert_close`: compare a student's value with the expected one, and name the slip."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograder.checks.failure import Failure
from autograder.checks.toolkit.freedoms import (
    in_order_of,
    require_same_groups,
    require_same_subspace,
    unit_rows,
    with_signs_of,
)
from autograder.checks.toolkit.values import (
    OTHER_KIND,
    Array,
    as_array,
    as_floats,
    as_real,
    fault,
    holds_only_numbers,
    is_pandas,
    kind_of,
    require_finite,
    require_shape,
    unwrapped,
    wrong_type,
)

FREEDOMS = ("sign", "subspace", "relabelling", "order", "order and scale")


@dataclass(frozen=True)
class Leeway:
    """How far an answer may be from the expected one."""

    up_to: str | None
    rtol: float
    scale: ArrayLike | None

    def tolerance(self, expected: Array) -> Array:
        if self.scale is not None:
            return np.asarray(self.rtol * np.abs(self.scale))
        # All zeros say nothing about the data's scale, so 1 stands in for it.
        largest = np.abs(as_floats(expected)).max(initial=0) or 1.0
        if expected.dtype.kind in "iu" and self.rtol <= 1e-6:
            # A count that is off by one is wrong, however large it is.
            return np.asarray(min(self.rtol * largest, max(0.25, 1e-14 * largest)))
        return np.asarray(self.rtol * largest)


def assert_close(
    actual: object,
    expected: object,
    *,
    name: str = "the result",
    up_to: str | None = None,
    rtol: float = 1e-6,
    scale: ArrayLike | None = None,
) -> None:
    """Fail unless `actual` equals `expected` within `rtol * scale`.

    `scale` is a number, or an array with a scale for each entry or column. It defaults to the
    largest expected magnitude, so give it where the expected value is zero but for rounding.
    Each item of a tuple or dict, and each column of a table, has its own default.
    """
    if up_to is not None and up_to not in FREEDOMS:
        raise ValueError(f"up_to must be one of {FREEDOMS}, not {up_to!r}")
    # A student's huge values may overflow on the way to their verdict.
    with np.errstate(all="ignore"):
        compare_values(actual, expected, name, Leeway(up_to, rtol, scale))


def compare_values(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    actual, expected = unwrapped(actual), unwrapped(expected)
    if is_pandas(expected):
        compare_tables(actual, expected, name, leeway)
    elif isinstance(expected, dict):
        compare_dicts(actual, expected, name, leeway)
    elif is_numeric(expected, leeway):
        compare_numbers(actual, as_array(expected, "the expected value"), name, leeway)
    elif isinstance(expected, tuple | list | np.ndarray):
        compare_sequences(actual, expected, name, leeway)
    else:
        compare_exactly(actual, expected, name)


def is_numeric(expected: Any, leeway: Leeway) -> bool:
    """Return whether to compare this as one array, and not item by item."""
    if not holds_only_numbers(expected):
        return False
    if isinstance(expected, tuple):
        return leeway.up_to is not None and all(np.isscalar(item) for item in expected)
    try:
        np.shape(expected)
    except ValueError:
        return False
    return True


def compare_exactly(actual: Any, expected: Any, name: str) -> None:
    """Compare strings, sets, None, and the dates in a table."""
    kind = kind_of(expected)
    if kind_of(actual) != kind or (kind == OTHER_KIND and type(actual) is not type(expected)):
        raise wrong_type(actual, kind, name)
    if actual != expected:
        raise fault(name, "is wrong.", f"It is {actual!r:.200}, and should be {expected!r:.200}.")


def compare_sequences(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    if is_pandas(actual, "Series"):
        actual = actual.tolist()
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
    for index, (item, wanted) in enumerate(zip(actual, expected, strict=True)):
        compare_part(item, wanted, name, f"At index {index}", leeway)


def compare_dicts(actual: Any, expected: dict[Any, Any], name: str, leeway: Leeway) -> None:
    if not isinstance(actual, dict):
        raise wrong_type(actual, "a dict", name)
    if actual.keys() != expected.keys():
        raise fault(
            name,
            "has the wrong keys.",
            f"They are {list(actual)!r:.200}, and should be {list(expected)!r:.200}.",
        )
    for key, wanted in expected.items():
        compare_part(actual[key], wanted, name, f"Under the key {key!r}", leeway)


def compare_tables(actual: Any, expected: Any, name: str, leeway: Leeway) -> None:
    """Compare two tables. Rows must come in the same order. Columns are found by name."""
    if not is_pandas(actual) or actual.ndim != expected.ndim:
        raise wrong_type(actual, kind_of(expected), name)
    if actual.shape != expected.shape:
        require_shape(np.broadcast_to(0, actual.shape), expected.shape, name)
    if expected.ndim == 2 and set(actual.columns) != set(expected.columns):
        raise fault(
            name,
            "has the wrong columns.",
            f"They are {list(actual)!r:.200}, and should be {list(expected)!r:.200}.",
        )
    if not actual.index.equals(expected.index):
        shuffled = set(actual.index) == set(expected.index)
        if not (shuffled and leeway.up_to == "order" and expected.index.is_unique):
            raise fault(
                name,
                "has its rows in the wrong order." if shuffled else "has the wrong index.",
                f"It starts {list(actual.index[:5])}, and should start {list(expected.index[:5])}.",
            )
        actual = actual.loc[expected.index]
    if leeway.up_to == "order":
        leeway = Leeway(None, leeway.rtol, leeway.scale)
    if expected.ndim == 1:
        compare_values(actual.to_numpy(), expected.to_numpy(), name, leeway)
        return
    for column in expected.columns:
        found, wanted = actual[column].to_numpy(), expected[column].to_numpy()
        compare_part(found, wanted, name, f"In the column {column!r}", leeway)


def compare_part(actual: Any, expected: Any, name: str, place: str, leeway: Leeway) -> None:
    """Compare one part of a value. Its place may come from the input, so the hint omits it."""
    part = name if name.startswith("part of ") else f"part of {name}"
    try:
        compare_values(actual, expected, part, leeway)
    except Failure as failure:
        raise Failure(f"{place}: {failure.reason}", failure.hint) from None


def compare_numbers(value: object, expected: Array, name: str, leeway: Leeway) -> None:
    is_truth = expected.dtype == bool
    single = "True or False" if is_truth else "a number"
    several = "an array of truth values" if is_truth else "an array of numbers"
    wanted = several if expected.ndim else single
    actual = as_array(value, name, wanted)
    # An array of truth values may stand in for zeros and ones, but never the other way round.
    if actual.size and (actual.dtype == bool) != is_truth and (is_truth or not expected.ndim):
        raise wrong_type(value, wanted, name)
    if is_truth and actual.ndim and not expected.ndim:
        raise wrong_type(value, "a single True or False", name)
    require_shape(actual, expected.shape, name)
    if not expected.size:
        return
    if is_truth and not expected.ndim and actual != expected:
        raise fault(name, "is wrong.", f"It is {actual}, and should be {expected}.")

    actual = as_floats(actual)
    infinite = np.isinf(expected)
    if infinite.any():
        if (actual[infinite] != expected[infinite]).any():
            raise fault(name, "has wrong values.", "Some should be infinite.")
        actual, expected = np.where(infinite, 0, actual), np.where(infinite, 0, expected)
    require_finite(actual, name)
    require_finite(expected, "the expected value")
    if leeway.up_to == "order and scale":
        actual, expected = unit_rows(actual), unit_rows(as_floats(expected))
    tolerance = leeway.tolerance(expected)
    if expected.dtype.kind != "c":
        actual = as_real(actual, tolerance, name)
    compare_arrays(actual, as_floats(expected), tolerance, name, leeway)


def compare_arrays(
    actual: Array, expected: Array, tolerance: Array, name: str, leeway: Leeway
) -> None:
    if leeway.up_to == "subspace":
        return require_same_subspace(actual, expected, leeway.rtol, name)
    if leeway.up_to == "relabelling":
        return require_same_groups(actual, expected, name)

    def aligned(array: Array) -> Array:
        if leeway.up_to == "sign":
            return with_signs_of(array, expected)
        if leeway.up_to is not None and array.ndim:
            return in_order_of(array, expected, tolerance)
        return array

    def fits(array: Array) -> bool:
        return bool((np.abs(aligned(array) - expected) <= tolerance).all())

    if fits(actual):
        return None
    nearest = aligned(actual)
    problem = next(
        (
            problem
            for problem, corrected in corrections(actual, nearest, expected)
            if fits(corrected)
        ),
        "has wrong values." if expected.ndim else "is wrong.",
    )
    detail = where_it_differs(nearest, expected, tolerance)
    raise fault(name, problem, f"{detail} (Up to {leeway.up_to}.)" if leeway.up_to else detail)


def corrections(actual: Array, nearest: Array, expected: Array) -> list[tuple[str, Array]]:
    """Return common slips, each with what `actual` would be without it."""
    slips = [("has the wrong sign.", -actual)]
    if actual.ndim == 2 and actual.shape[0] == actual.shape[1]:
        slips.append(("is transposed.", actual.T))
    slips += [("is in reverse order.", np.flip(actual, axis)) for axis in range(actual.ndim)]
    # Any one number is a multiple of any other, so a factor needs two to mean something.
    if np.count_nonzero(expected) > 1:
        peak = np.abs(expected).argmax()
        factor = nearest.flat[peak] / expected.flat[peak]
        if factor != 0 and np.isfinite(factor):
            slips.append(("is off by a constant factor.", actual / factor))
    return slips


def where_it_differs(actual: Array, expected: Array, tolerance: Array) -> str:
    if not expected.ndim:
        return f"It is {actual:.9g}, and should be {expected:.9g}."
    excess = np.abs(actual - expected) - tolerance
    worst = np.unravel_index(excess.argmax(), excess.shape)
    return (
        f"{np.count_nonzero(excess > 0)} of {excess.size} entries differ. The furthest, at "
        f"{[int(i) for i in worst]}, is {actual[worst]:.9g}, and should be {expected[worst]:.9g}."
    )
