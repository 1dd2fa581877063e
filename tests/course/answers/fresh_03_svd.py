"""Answers to 03-svd, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def pca_svd(X, k):
    """Right: thin SVD."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return W[:k], (s**2 / (s @ s))[:k]


def pca_svd(X, k):
    """Right: scipy, lists."""
    from scipy.linalg import svd

    _, s, W = svd(X - X.mean(0), full_matrices=False, lapack_driver="gesvd")
    return [(-W[:k]).tolist(), [a * a / sum(s * s) for a in s[:k]]]


def pca_svd(X, k):
    """Right: transposed."""
    D = X - X.mean(0)
    U = np.linalg.svd(D.T, full_matrices=False)[0][:, :k]
    return U.T, (D @ U).var(0) / X.var(0).sum()


def pca_svd(X, k):
    """Right: QR first."""
    _, s, W = np.linalg.svd(np.linalg.qr(X - X.mean(0), mode="r"), full_matrices=False)
    return W[:k], s[:k] ** 2 / (s @ s)


def pca_svd(X, k):
    """Right: np.matrix."""
    M = np.matrix(X)
    _, s, W = np.linalg.svd(M - M.mean(0), full_matrices=False)
    return W[:k], s[:k] ** 2 / (s @ s)


def pca_svd(X, k):
    """Wrong: share of the kept."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    s = s[:k]
    return W[:k], s**2 / (s @ s)


def pca_svd(X, k):
    """Wrong: not squared."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return W[:k], s[:k] / s.sum()


def pca_svd(X, k):
    """Wrong: epsilon."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return W[:k], s[:k] ** 2 / (s @ s + 1e-12)


def pca_svd(X, k):
    """Wrong: mixed divisors."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return W[:k], s[:k] ** 2 / (len(X) - 1) / X.var(0).sum()


def pca_svd(X, k):
    """Wrong: cuts k at the rank."""
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    k = min(k, (s > 1e-10 * s[0]).sum())
    return W[:k], s[:k] ** 2 / (s @ s)


def pca_svd(X, k):
    """Wrong: centres in place."""
    X = np.asarray(X, float)
    X -= X.mean(0)
    _, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return W[:k], s[:k] ** 2 / (s @ s)


def pca_svd(X, k):
    """Wrong: one overall mean."""
    _, s, W = np.linalg.svd(X - X.mean(), full_matrices=False)
    return W[:k], s[:k] ** 2 / (s @ s)


def pca_svd(X, k):
    """Wrong: no SVD, so it loses faint directions."""
    D = X - X.mean(0)
    v, V = np.linalg.eigh(D.T @ D)
    return V.T[::-1][:k], v[::-1][:k] / v.sum()


def same_components(A, B, tol=1e-6):
    """Right: maxima."""
    return A.shape == B.shape and (np.minimum(abs(A - B).max(1), abs(A + B).max(1)) <= tol).all()


def same_components(A, B, tol=1e-6):
    """Right: allclose with no rtol."""
    return A.shape == B.shape and all(
        any(np.allclose(a, s * b, rtol=0, atol=tol) for s in (1, -1)) for a, b in zip(A, B)
    )


def same_components(A, B, tol=1e-6):
    """Right: Chebyshev."""
    from scipy.spatial.distance import chebyshev as c

    return A.shape == B.shape and all(min(c(a, b), c(a, -b)) <= tol for a, b in zip(A, B))


def same_components(A, B, tol=1e-6):
    """Right: sign of the dot product."""
    return (
        A.shape == B.shape
        and abs(A - B * np.where((A * B).sum(1) < 0, -1, 1)[:, None]).max() <= tol
    )


def same_components(A, B, tol=1e-6):
    """Right: counts bad rows."""
    return A.shape == B.shape and not sum(
        (abs(a - b) > tol).any() and (abs(a + b) > tol).any() for a, b in zip(A, B)
    )


def same_components(A, B, tol=1e-6):
    """Wrong: absolute values."""
    return A.shape == B.shape and abs(abs(A) - abs(B)).max() <= tol


def same_components(A, B, tol=1e-6):
    """Wrong: hidden rtol."""
    return A.shape == B.shape and all(
        any(np.allclose(a, s * b, atol=tol) for s in (1, -1)) for a, b in zip(A, B)
    )


def same_components(A, B, tol=1e-6):
    """Wrong: strict."""
    return A.shape == B.shape and (np.minimum(abs(A - B).max(1), abs(A + B).max(1)) < tol).all()


def same_components(A, B, tol=1e-6):
    """Wrong: Euclidean."""
    return A.shape == B.shape and all(
        min(np.linalg.norm(a - b), np.linalg.norm(a + b)) <= tol for a, b in zip(A, B)
    )


def same_components(A, B, tol=1e-6):
    """Wrong: sign from the first entry."""
    return A.shape == B.shape and abs(A - B * np.where(A[:, :1] * B[:, :1] < 0, -1, 1)).max() <= tol


def same_components(A, B, tol=1e-6):
    """Wrong: sign from each one's largest entry."""

    def f(M):
        return np.array([r * np.sign(r[abs(r).argmax()]) for r in M])

    return A.shape == B.shape and abs(f(A) - f(B)).max() <= tol


def same_components(A, B, tol=1e-6):
    """Wrong: compares row counts only."""
    return len(A) == len(B) and (np.minimum(abs(A - B).max(1), abs(A + B).max(1)) <= tol).all()


def same_components(A, B, tol=1e-6):
    """Wrong: cosine."""
    return A.shape == B.shape and (1 - abs((A * B).sum(1)) <= tol).all()


def same_components(A, B, tol=1e-6):
    """Wrong: abs of the maximum."""
    return (
        A.shape == B.shape and (np.minimum(abs((A - B).max(1)), abs((A + B).max(1))) <= tol).all()
    )


def reconstruct(X, mean, components):
    """Right: direct."""
    R = mean + (X - mean) @ components.T @ components
    return R, ((X - R) ** 2).sum(1)


def reconstruct(X, mean, components):
    """Right: Pythagoras."""
    D = X - mean
    Z = D @ components.T
    return mean + Z @ components, (D * D).sum(1) - (Z * Z).sum(1)


def reconstruct(X, mean, components):
    """Wrong: own mean."""
    m = X.mean(0)
    R = m + (X - m) @ components.T @ components
    return R, ((X - R) ** 2).sum(1)


def reconstruct(X, mean, components):
    """Wrong: mean error."""
    R = mean + (X - mean) @ components.T @ components
    return R, ((X - R) ** 2).mean(1)


def standardize(X):
    """Right: range test."""
    return np.where(np.ptp(X, axis=0) > 0, (X - X.mean(0)) / np.where(X.std(0) > 0, X.std(0), 1), 0)


def standardize(X):
    """Right: columns."""
    return np.array([(c - c.mean()) / c.std() if len(set(c)) > 1 else 0 * c for c in X.T]).T


def standardize(X):
    """Wrong: a constant 0.1 has a rounding spread."""
    s = X.std(0)
    return (X - X.mean(0)) / np.where(s == 0, 1, s)


def standardize(X):
    """Wrong: absolute floor."""
    s = X.std(0)
    return (X - X.mean(0)) / np.where(s < 1e-12, np.inf, s)


def components_needed(ratios, share):
    """Right: search."""
    return min(np.searchsorted(ratios.cumsum(), share) + 1, len(ratios))


def components_needed(ratios, share):
    """Right: generator."""
    return next((i + 1 for i, t in enumerate(np.cumsum(ratios)) if t >= share), len(ratios))


def components_needed(ratios, share):
    """Wrong: argmax of all False."""
    return np.argmax(ratios.cumsum() >= share) + 1


def components_needed(ratios, share):
    """Wrong: strict."""
    return min((ratios.cumsum() <= share).sum() + 1, len(ratios))


def flag_outliers(errors, normal_errors, rate):
    """Right: quantile."""
    return errors > np.quantile(normal_errors, 1 - rate)


def flag_outliers(errors, normal_errors, rate):
    """Right: percentile."""
    t = np.percentile(normal_errors, 100 * (1 - rate))
    return [bool(e > t) for e in errors]


def flag_outliers(errors, normal_errors, rate):
    """Wrong: not strict."""
    return errors >= np.quantile(normal_errors, 1 - rate)


def flag_outliers(errors, normal_errors, rate):
    """Wrong: no interpolation."""
    return errors > np.quantile(normal_errors, 1 - rate, method="higher")


def randomized_pca(X, k, omega):
    """Right: QR."""
    D = X - X.mean(0)
    return np.linalg.svd(np.linalg.qr(D @ omega)[0].T @ D)[2][:k]


def randomized_pca(X, k, omega):
    """Right: basis by SVD."""
    D = X - X.mean(0)
    Q = np.linalg.svd(D @ omega, full_matrices=False)[0]
    return np.linalg.svd(D.T @ Q)[0].T[:k]


def randomized_pca(X, k, omega):
    """Wrong: k columns only."""
    D = X - X.mean(0)
    return np.linalg.svd(np.linalg.qr(D @ omega[:, :k])[0].T @ D)[2][:k]


def randomized_pca(X, k, omega):
    """Wrong: sketch not centred."""
    D = X - X.mean(0)
    return np.linalg.svd(np.linalg.qr(X @ omega)[0].T @ D)[2][:k]


def fit_incremental(batches, k):
    """Right: loop."""
    from sklearn.decomposition import IncrementalPCA

    m = IncrementalPCA(k)
    for b in batches:
        m.partial_fit(b)
    return m


def fit_incremental(batches, k):
    """Right: reduce."""
    from functools import reduce

    from sklearn.decomposition import IncrementalPCA

    m = IncrementalPCA(k)
    return reduce(lambda m, b: m.partial_fit(b), batches, m)


def fit_incremental(batches, k):
    """Right: holds every batch, but loops once and joins none."""
    from sklearn.decomposition import IncrementalPCA

    m = IncrementalPCA(k)
    for b in list(batches):
        m.partial_fit(b)
    return m


def fit_incremental(batches, k):
    """Wrong: centres each batch."""
    from sklearn.decomposition import IncrementalPCA

    m = IncrementalPCA(k)
    for b in batches:
        m.partial_fit(b - b.mean(0))
    return m


def pca_svd(X, k):
    """Right: scipy's gesvd driver."""
    from scipy import linalg

    _, s, Vt = linalg.svd(X - X.mean(0), full_matrices=False, lapack_driver="gesvd")
    return (Vt[:k], (s[:k] / linalg.norm(s)) ** 2)


def pca_svd(X, k):
    """Right: Left vectors of the transposed centred data."""
    U, s, _ = np.linalg.svd((X - X.mean(0)).T, full_matrices=False)
    return (U[:, :k].T, s[:k] ** 2 / (s @ s))


def pca_svd(X, k):
    """Right: QR and then the SVD of R."""
    R = np.linalg.qr(X - X.mean(0), mode="r")
    _, s, Vt = np.linalg.svd(R, full_matrices=False)
    return (Vt[:k], s[:k] ** 2 / np.sum(R * R))


def pca_svd(X, k):
    """Right: Ratios from the variances of scores and features."""
    D = X - X.mean(0)
    W = np.linalg.svd(D, full_matrices=False)[2][:k]
    return (W, (D @ W.T).var(0, ddof=1) / D.var(0, ddof=1).sum())


def pca_svd(X, k):
    """Right: Lists, with a sign convention."""
    _, s, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    total = sum(float(v) ** 2 for v in s)
    return [
        [(v if max(v, key=abs) > 0 else -v).tolist() for v in Vt[:k]],
        [float(v) ** 2 / total for v in s[:k]],
    ]


def pca_svd(X, k):
    """Right: Scales the whole centred matrix to unit norm, so s squared is the ratio."""
    D = X.astype(float)
    D -= D.mean(0)
    D /= np.linalg.norm(D)
    _, s, Vt = np.linalg.svd(D, False)
    return (Vt[:k].copy(), np.square(s)[:k])


def pca_svd(X, k):
    """Wrong: An epsilon in the denominator spoils small-scale data."""
    _, s, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return (Vt[:k], s[:k] ** 2 / (np.sum(s**2) + 1e-12))


def pca_svd(X, k):
    """Right: first labelled wrong, but any textbook formula passes. The full n by n U cannot
    be held for a million rows."""
    _, s, Vt = np.linalg.svd(X - X.mean(0))
    return (Vt[:k], (s**2 / np.sum(s**2))[:k])


def pca_svd(X, k):
    """Wrong: Decomposes the covariance rather than the centred data: loses faint directions and
    needs d by d memory."""
    D = X - X.mean(0)
    _, w, Vt = np.linalg.svd(D.T @ D)
    return (Vt[:k], w[:k] / w.sum())


def pca_svd(X, k):
    """Wrong: Cuts at the rank, returning fewer than k rows."""
    D = X - X.mean(0)
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    k = min(k, np.linalg.matrix_rank(D))
    return (Vt[:k], s[:k] ** 2 / np.sum(s**2))


def pca_svd(X, k):
    """Wrong: The sign fix zeroes a component whose first entry is 0 (constant first column)."""
    _, s, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return (Vt[:k] * np.sign(Vt[:k, :1]), s[:k] ** 2 / np.sum(s**2))


def pca_svd(X, k):
    """Wrong: Centres the caller's float array in place."""
    D = np.asarray(X, dtype=np.float64)
    D -= D.mean(0)
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    return (Vt[:k], s[:k] ** 2 / np.sum(s**2))


def pca_svd(X, k):
    """Wrong: Skips centring when the mean looks like 0, which is wrong on tiny scales."""
    m = X.mean(0)
    D = X if np.allclose(m, 0) else X - m
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    return (Vt[:k], s[:k] ** 2 / np.sum(s**2))


def same_components(A, B, tol=1e-06):
    """Right: Plain loops over entries."""
    if A.shape != B.shape:
        return False
    for a, b in zip(A.tolist(), B.tolist()):
        if not any(all((abs(x - s * y) <= tol for x, y in zip(a, b))) for s in (1, -1)):
            return False
    return True


def same_components(A, B, tol=1e-06):
    """Right: allclose with rtol = 0 for each row."""
    if A.shape != B.shape:
        return False
    return all(
        (
            np.allclose(a, b, rtol=0, atol=tol) or np.allclose(a, -b, rtol=0, atol=tol)
            for a, b in zip(A, B)
        )
    )


def same_components(A, B, tol=1e-06):
    """Right: Stacks both signs and returns a numpy bool."""
    if A.shape != B.shape:
        return False
    return np.abs(np.stack([A - B, A + B])).max(2).min(0).max() <= tol


def same_components(A, B, tol=1e-06):
    """Right: scipy's Chebyshev distance."""
    if A.shape != B.shape:
        return False
    from scipy.spatial.distance import chebyshev

    return not [
        i for i in range(len(A)) if min(chebyshev(A[i], B[i]), chebyshev(A[i], -B[i])) > tol
    ]


def same_components(A, B, tol=1e-06):
    """Right: Infinity norms of rows."""
    if A.shape != B.shape:
        return False
    ok = (np.linalg.norm(A - B, np.inf, axis=1) <= tol) | (
        np.linalg.norm(A + B, np.inf, axis=1) <= tol
    )
    return int(ok.sum()) == len(A)


def same_components(A, B, tol=1e-06):
    """Right: Aligns by dot product, the only sign that can pass for unit rows and a small tol."""
    if A.shape != B.shape:
        return False
    s = np.where(np.einsum("ij,ij->i", A, B) < 0, -1.0, 1.0)
    return bool((np.abs(A - s[:, None] * B) <= tol).all())


def same_components(A, B, tol=1e-06):
    """Wrong: allclose adds its default relative tolerance."""
    if A.shape != B.shape:
        return False
    return all((np.allclose(a, b, atol=tol) or np.allclose(a, -b, atol=tol) for a, b in zip(A, B)))


def same_components(A, B, tol=1e-06):
    """Wrong: Lets each entry choose its own sign."""
    if A.shape != B.shape:
        return False
    return bool(np.minimum(abs(A - B), abs(A + B)).max() <= tol)


def same_components(A, B, tol=1e-06):
    """Wrong: Strict inequality rejects a difference of exactly tol."""
    if A.shape != B.shape:
        return False
    return bool((np.minimum(abs(A - B).max(1), abs(A + B).max(1)) < tol).all())


def same_components(A, B, tol=1e-06):
    """Wrong: Euclidean norm instead of the largest entry."""
    if A.shape != B.shape:
        return False
    return bool(
        (np.minimum(np.linalg.norm(A - B, axis=1), np.linalg.norm(A + B, axis=1)) <= tol).all()
    )


def same_components(A, B, tol=1e-06):
    """Wrong: Takes the sign from the first entry, which may be zero or noise."""
    if A.shape != B.shape:
        return False
    s = np.where(A[:, :1] * B[:, :1] < 0, -1, 1)
    return bool(abs(A - s * B).max() <= tol)


def same_components(A, B, tol=1e-06):
    """Wrong: Canonical sign by each matrix's own largest entry fails when opposite entries
    nearly tie."""
    if A.shape != B.shape:
        return False

    def fix(M):
        return M * np.sign(M[np.arange(len(M)), abs(M).argmax(1)])[:, None]

    return bool(abs(fix(A) - fix(B)).max() <= tol)


def same_components(A, B, tol=1e-06):
    """Wrong: math.isclose has a relative tolerance of 1e-9, which overrides a smaller tol."""
    if A.shape != B.shape:
        return False
    import math

    return all(
        (
            any((all((math.isclose(x, s * y, abs_tol=tol) for x, y in zip(a, b))) for s in (1, -1)))
            for a, b in zip(A, B)
        )
    )
