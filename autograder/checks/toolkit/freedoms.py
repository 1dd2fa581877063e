"""What the mathematics leaves free: the meanings of `assert_close(..., up_to=...)`."""

import numpy as np

from autograder.checks.toolkit.values import Array, fault


def unit_rows(array: Array) -> Array:
    """Return each row at length 1. A row of zeros stays as it is."""
    # Dividing by the peak first keeps the squares of tiny and huge rows within range.
    peaks = np.abs(array).max(axis=-1, keepdims=True)
    rows = array / np.where(peaks > 0, peaks, 1)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1))


def with_signs_of(actual: Array, expected: Array) -> Array:
    """Return `actual`, with each row negated if that brings it nearer to the expected row."""
    rows, targets = np.atleast_1d(actual), np.atleast_1d(expected)
    agreement = (unit_rows(rows) * unit_rows(targets).conj()).real.sum(axis=-1, keepdims=True)
    return np.where(agreement < 0, -rows, rows).reshape(actual.shape)


def in_order_of(actual: Array, expected: Array, tolerance: Array) -> Array:
    """Return the rows of `actual`, ordered so that as many as possible match their expected row."""
    from scipy.optimize import linear_sum_assignment

    rows, targets = actual.reshape(len(actual), -1), expected.reshape(len(actual), -1)
    limits = np.broadcast_to(tolerance, expected.shape).reshape(targets.shape)
    misses = [
        (np.abs(rows - target) > limit).any(axis=1)
        for target, limit in zip(targets, limits, strict=True)
    ]
    return np.asarray(actual[linear_sum_assignment(np.array(misses))[1]])


def row_basis(array: Array) -> Array:
    """Return orthonormal rows that span the rows of `array`."""
    _, strengths, basis = np.linalg.svd(unit_rows(np.atleast_2d(array)), full_matrices=False)
    return np.asarray(basis[strengths > 1e-10])


def require_same_subspace(actual: Array, expected: Array, rtol: float, name: str) -> None:
    found, wanted = row_basis(actual), row_basis(expected)
    if len(found) != len(wanted):
        raise fault(
            name,
            "has rows that span a subspace of the wrong dimension.",
            f"They span {len(found)} dimensions, and should span {len(wanted)}.",
        )
    outside = found - found @ wanted.conj().T @ wanted
    sine = np.linalg.norm(outside, 2) if len(found) else 0.0
    if sine > rtol:
        raise fault(
            name,
            "has rows that span the wrong subspace.",
            f"It is up to {np.degrees(np.arcsin(min(sine, 1.0))):.3g} degrees from the right one.",
        )


def require_same_groups(actual: Array, expected: Array, name: str) -> None:
    """Two labellings agree when renaming the labels, one to one, turns one into the other."""
    for labels, others, relation in (expected, actual, "together"), (actual, expected, "apart"):
        _, firsts, groups = np.unique(labels.ravel(), return_index=True, return_inverse=True)
        leaders = firsts[groups]
        strays = np.flatnonzero(others.ravel() != others.ravel()[leaders])
        if strays.size:
            raise fault(
                name,
                "puts the points in the wrong groups, however the groups are numbered.",
                f"Points {leaders[strays[0]]} and {strays[0]} belong {relation}.",
            )
