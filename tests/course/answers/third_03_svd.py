"""Answers to 03-svd, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def pca_svd(X, k):
    """Right: the left singular vectors of the transposed data."""
    V, s, _ = np.linalg.svd((X - X.mean(axis=0)).T, full_matrices=False)
    return V[:, :k].T, (s[:k] / np.linalg.norm(s)) ** 2


def pca_svd(X, k):
    """Right: scipy's other SVD driver, with the total from the entries."""
    from scipy.linalg import svd

    D = X - X.mean(axis=0)
    _, s, Vt = svd(D, full_matrices=False, lapack_driver="gesvd")
    return Vt[:k], s[:k] ** 2 / np.sum(D**2)


def pca_svd(X, k):
    """Right: builds the full n by n matrix U, which only costs memory."""
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0))
    return Vt[:k], s[:k] ** 2 / np.sum(s**2)


def pca_svd(X, k):
    """Wrong: cuts k down to the rank, so returns too few rows for collinear features."""
    D = X - X.mean(axis=0)
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    k = min(k, np.linalg.matrix_rank(D))
    return Vt[:k], s[:k] ** 2 / np.sum(s**2)


def same_components(A, B, tol=1e-6):
    """Right: allclose without a relative tolerance, row by row."""
    if A.shape != B.shape:
        return False
    return all(
        np.allclose(a, b, rtol=0, atol=tol) or np.allclose(a, -b, rtol=0, atol=tol)
        for a, b in zip(A, B)
    )


def same_components(A, B, tol=1e-6):
    """Right: the smaller of two maximum norms."""
    if np.shape(A) != np.shape(B):
        return False
    gaps = [np.linalg.norm(A - sign * B, np.inf, axis=1) for sign in (1.0, -1.0)]
    return np.min(gaps, axis=0).max() <= tol


def same_components(A, B, tol=1e-6):
    """Wrong: fixes each sign by the largest entry, which is unstable when two nearly tie."""
    if A.shape != B.shape:
        return False

    def fixed(M):
        return M * np.sign(M[np.arange(len(M)), np.abs(M).argmax(axis=1)])[:, None]

    return bool(np.abs(fixed(A) - fixed(B)).max() <= tol)


def same_components(A, B, tol=1e-6):
    """Wrong: compares the Euclidean length of the difference with tol, not its largest entry."""
    if A.shape != B.shape:
        return False
    gaps = np.minimum(np.linalg.norm(A - B, axis=1), np.linalg.norm(A + B, axis=1))
    return bool(np.all(gaps <= tol))


def reconstruct(X, mean, components):
    """Right: a projection matrix."""
    D = X.astype(float) - mean
    kept = D @ (components.T @ components)
    return kept + mean, np.einsum("ij,ij->i", D - kept, D - kept)


def reconstruct(X, mean, components):
    """Right: a loop over the rows."""
    rebuilt, errors = [], []
    for x in X.astype(float):
        x_hat = mean + sum(np.dot(x - mean, w) * w for w in components)
        rebuilt.append(x_hat)
        errors.append(np.linalg.norm(x - x_hat) ** 2)
    return np.array(rebuilt), np.array(errors)


def reconstruct(X, mean, components):
    """Wrong: squares the sum of the absolute misses."""
    X_hat = mean + (X - mean) @ components.T @ components
    return X_hat, np.abs(X - X_hat).sum(axis=1) ** 2


def reconstruct(X, mean, components):
    """Wrong: fills an array like X, which truncates for integer X."""
    X_hat = np.empty_like(X)
    for i, x in enumerate(X):
        X_hat[i] = mean + components.T @ (components @ (x - mean))
    return X_hat, ((X - X_hat) ** 2).sum(axis=1)


def standardize(X):
    """Right: skips the columns whose entries are all equal."""
    Z = np.zeros(X.shape)
    for j, column in enumerate(X.T):
        if len(set(column)) > 1:
            Z[:, j] = (column - column.mean()) / column.std()
    return Z


def standardize(X):
    """Right: subtracts the first row, which makes a constant column exactly zero."""
    D = X.astype(float) - X[0]
    spread = D.std(axis=0)
    return np.divide(D - D.mean(axis=0), spread, out=np.zeros(D.shape), where=spread > 0)


def standardize(X):
    """Wrong: allclose takes a column such as 1e6 + (0, 1, 2) for constant."""
    Z = np.zeros(X.shape)
    for j, column in enumerate(X.T):
        if not np.allclose(column, column[0], atol=0):
            Z[:, j] = (column - column.mean()) / column.std()
    return Z


def standardize(X):
    """Wrong: compares each spread with the largest, so zeroes a tiny column beside a big one."""
    spread = X.std(axis=0)
    varies = (spread > 1e-12 * spread.max()) & (X != X[0]).any(axis=0)
    return np.where(varies, (X - X.mean(axis=0)) / np.where(varies, spread, 1), 0.0)


def components_needed(ratios, share):
    """Right: a running total."""
    total = 0.0
    for k, ratio in enumerate(ratios, start=1):
        total += ratio
        if total >= share:
            return k
    return len(ratios)


def components_needed(ratios, share):
    """Right: counts the totals before the last that fall short."""
    return 1 + np.count_nonzero(np.cumsum(ratios)[:-1] < share)


def components_needed(ratios, share):
    """Wrong: a share of 1 always gives every component, even when the last ratios are zero."""
    if share >= 1:
        return len(ratios)
    return min(int(np.searchsorted(np.cumsum(ratios), share)) + 1, len(ratios))


def components_needed(ratios, share):
    """Wrong: rounds the totals to four places, so 0.94996 counts as 0.95."""
    return int(np.argmax(np.round(np.cumsum(ratios), 4) >= share)) + 1


def flag_outliers(errors, normal_errors, rate):
    """Right: a list of comparisons with the quantile."""
    threshold = np.quantile(normal_errors, 1 - rate)
    return [bool(error > threshold) for error in errors]


def flag_outliers(errors, normal_errors, rate):
    """Right: interpolates the sorted errors."""
    ordered = np.sort(normal_errors)
    m = len(ordered)
    return errors > np.interp((1 - rate) * (m - 1), np.arange(m), ordered)


def flag_outliers(errors, normal_errors, rate):
    """Wrong: truncates the percentile to a whole number, which is off for a rate of 0.025."""
    return errors > np.percentile(normal_errors, int(100 * (1 - rate)))


def flag_outliers(errors, normal_errors, rate):
    """Wrong: lets np.quantile reorder the caller's normal errors."""
    return errors > np.quantile(normal_errors, 1 - rate, overwrite_input=True)


def randomized_pca(X, k, omega):
    """Right: scipy's economic QR and SVD."""
    from scipy import linalg

    D = X - X.mean(axis=0)
    Q, _ = linalg.qr(D @ omega, mode="economic")
    return linalg.svd(Q.T @ D, full_matrices=False)[2][:k]


def randomized_pca(X, k, omega):
    """Right: takes the basis from an SVD of the sketch."""
    D = X - X.mean(axis=0)
    Q = np.linalg.svd(D @ omega, full_matrices=False)[0]
    return np.linalg.svd(D.T @ Q, full_matrices=False)[0][:, :k].T


def randomized_pca(X, k, omega):
    """Wrong: centres into an array like X, which truncates integer data."""
    D = np.empty_like(X)
    D[:] = X - X.mean(axis=0)
    Q = np.linalg.qr(D @ omega)[0]
    return np.linalg.svd(Q.T @ D, full_matrices=False)[2][:k]


def randomized_pca(X, k, omega):
    """Wrong: centres the caller's float X in place."""
    D = np.asarray(X, dtype=float)
    D -= D.mean(axis=0)
    Q = np.linalg.qr(D @ omega)[0]
    return np.linalg.svd(Q.T @ D, full_matrices=False)[2][:k]


def fit_incremental(batches, k):
    """Right: folds partial_fit over the batches."""
    from functools import reduce

    return reduce(lambda model, batch: model.partial_fit(batch), batches, IncrementalPCA(k))


def fit_incremental(batches, k):
    """Right: takes the first batch from an iterator, and then the rest."""
    stream = iter(batches)
    model = IncrementalPCA(n_components=k).partial_fit(next(stream))
    for batch in stream:
        model.partial_fit(np.array(batch, dtype=float))
    return model


def fit_incremental(batches, k):
    """Wrong: starts with fit, which splits a first batch of over 5 d rows into several updates."""
    model = IncrementalPCA(n_components=k)
    for i, batch in enumerate(batches):
        if i == 0:
            model.fit(batch)
        else:
            model.partial_fit(batch)
    return model


def fit_incremental(batches, k):
    """Wrong: skips a batch of exactly k rows."""
    model = IncrementalPCA(n_components=k)
    for batch in batches:
        if len(batch) > k:
            model.partial_fit(batch)
    return model
