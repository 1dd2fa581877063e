"""Compares numbers and arrays of them, and names the slip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from autograder.checks.toolkit.freedoms import (
    in_order_of,
    require_same_groups,
    require_same_subspace,
    unit_rows,
    with_signs_of,
)
from autograder.checks.toolkit.values import (
    Array,
    as_array,
    as_floats,
    as_real,
    fault,
    require_finite,
    require_shape,
    wrong_type,
)


@dataclass(frozen=True)
class Leeway:
    """How far an answer may be from the expected one."""

    up_to: str | None
    rtol: float
    scale: ArrayLike | None
    free_index: bool = False  # of a table

    def tolerance(self, expected: Array) -> Array:
        if self.scale is not None:
            return np.asarray(self.rtol * np.abs(self.scale))
        # All zeros say nothing about the data's scale, so 1 stands in for it.
        largest = np.abs(as_floats(expected)).max(initial=0) or 1.0
        if expected.dtype.kind in "iu" and self.rtol <= 1e-6:
            # A count that is off by one is wrong, however large it is.
            return np.asarray(min(self.rtol * largest, max(0.25, 1e-14 * largest)))
        return np.asarray(self.rtol * largest)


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
    missing = np.isnan(expected)
    if missing.any() and leeway.up_to in ("order", "relabelling"):
        # NaN takes part as a value that no other is near.
        far = 3 * np.abs(as_floats(expected)[np.isfinite(expected)]).max(initial=0) or 1.0
        if np.count_nonzero(np.isnan(actual)) != np.count_nonzero(missing):
            raise fault(name, "has the wrong number of missing values.")
        actual, expected = np.where(np.isnan(actual), far, actual), np.where(missing, far, expected)
    elif missing.any():
        if (astray := np.isnan(actual) != missing).any():
            place = [int(it) for it in np.argwhere(astray)[0]]
            raise fault(name, "has its missing values in the wrong places.", f"See {place}.")
        actual, expected = np.where(missing, 0, actual), np.where(missing, 0, expected)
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
