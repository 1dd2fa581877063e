"""Judge principal components and embeddings, which have many right answers."""

import numpy as np
from numpy.typing import ArrayLike

from autograder.checks.toolkit.values import Array, fault, real_array

DIRECTION_TOLERANCE = 1e-6
# Rounding in a covariance, as a share of its largest eigenvalue. One-pass moments of data that
# lie a thousand standard deviations from the origin stay within it.
COVARIANCE_ROUNDING = 1e-9
NEIGHBOURS = 10


def assert_components(
    actual: object,
    expected: ArrayLike,
    variances: ArrayLike,
    *,
    name: str = "the matrix of components",
    k: int | None = None,
) -> None:
    """Fail unless the rows are the expected ones, up to sign and within a repeated eigenvalue.

    `variances` belong to the rows of `expected`. If the last wanted row may tie with the next
    one, pass every component and its variance, and give the number wanted as `k`.
    """
    basis = np.asarray(expected, dtype=float)
    spectrum = np.asarray(variances, dtype=float)[: len(basis)]
    rows = real_array(actual, basis[:k].shape, name)
    if are_components(rows, basis, spectrum):
        return
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(rows, axis=1)
    if rows.shape[0] == rows.shape[1] and are_components(rows.T, basis, spectrum):
        raise fault(name, "is transposed: each component should be a row.")
    if (np.abs(lengths - 1) > DIRECTION_TOLERANCE).any():
        row = np.abs(lengths - 1).argmax()
        raise fault(
            name,
            "has rows that are not unit vectors.",
            f"Row {row} has length {lengths[row]:.9g}.",
        )
    if are_components(rows[::-1], basis, spectrum):
        raise fault(name, "has its rows in reverse order.")
    strays = stray_rows(rows, basis, spectrum)
    if not strays.size:
        raise fault(name, "has rows that are not at right angles to each other.")
    if are_components(rows[np.argsort(-((rows @ basis.T) ** 2) @ spectrum)], basis, spectrum):
        raise fault(name, "has its rows in the wrong order.")
    found, wanted = (
        np.array2string(matrix[strays[0]], precision=6, threshold=8) for matrix in (rows, basis)
    )
    raise fault(
        name,
        "has rows that point in the wrong direction.",
        f"Row {strays[0]} is {found}, and should be {wanted} or its negative.",
    )


def are_components(rows: Array, basis: Array, spectrum: Array) -> bool:
    with np.errstate(all="ignore"):
        skew = np.abs(rows @ rows.T - np.eye(len(rows)))
    return (
        bool((skew <= 2 * DIRECTION_TOLERANCE).all()) and not stray_rows(rows, basis, spectrum).size
    )


def stray_rows(rows: Array, basis: Array, spectrum: Array) -> Array:
    """Return the indices of rows that lean towards a direction with another variance.

    Rounding turns an eigenvector towards another by about the rounding over the gap between their
    eigenvalues. So equal eigenvalues mix freely, and no threshold decides what is equal.
    """
    overlaps = rows @ basis.T
    # Whatever `basis` does not span counts as one more direction, with no variance.
    outside = np.linalg.norm(rows - overlaps @ basis, axis=1)
    leans = np.column_stack([np.abs(overlaps), outside])
    gaps = np.abs(spectrum[: len(rows), None] - np.append(spectrum, 0))
    rounding = COVARIANCE_ROUNDING * spectrum.max(initial=0)
    return np.flatnonzero(((leans - DIRECTION_TOLERANCE) * gaps > rounding).any(axis=1))


def assert_embedding(
    actual: object,
    expected: ArrayLike,
    X: ArrayLike,
    *,
    name: str = "the embedding",
    slack: float = 0.02,
) -> None:
    """Fail if the trustworthiness of `actual` is more than `slack` below that of `expected`."""
    target = np.asarray(expected, dtype=float)
    found = neighbours_kept(X, real_array(actual, target.shape, name))
    wanted = neighbours_kept(X, target)
    if found < wanted - slack:
        raise fault(
            name,
            "puts points side by side that are far apart in the data.",
            f"Its trustworthiness is {found:.3f}, and should be at least {wanted - slack:.3f}.",
        )


def neighbours_kept(X: ArrayLike, embedding: Array) -> float:
    """Return the trustworthiness.

    This counts the ranks that it needs, which is cheaper than sorting all.
    """
    from scipy.spatial.distance import cdist

    # The scale and position of an embedding are free, and must not cost it precision.
    points = embedding.reshape(len(embedding), -1) / (np.abs(embedding).max() or 1.0)
    n = len(points)
    k = min(NEIGHBOURS, (n - 1) // 2)
    in_data, on_map = (cdist(rows, rows, "sqeuclidean") for rows in (X, points))
    for distances in in_data, on_map:
        np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(on_map, k - 1, axis=1)[:, :k]
    reaches = np.take_along_axis(in_data, nearest, axis=1)
    ranks = 1 + np.array([(in_data < reach[:, None]).sum(axis=1) for reach in reaches.T])
    return float(1 - 2 * np.maximum(ranks - k, 0).sum() / (n * k * (2 * n - 3 * k - 1)))
