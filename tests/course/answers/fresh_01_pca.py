"""Answers to 01-pca, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def project(X, u):
    """Right: matrix product."""
    return X @ u


def project(X, u):
    """Right: lists and loops."""
    return [sum(a * b for a, b in zip(r, u)) for r in X]


def project(X, u):
    """Right: einsum."""
    return np.einsum("ij,j->i", X, u)


def project(X, u):
    """Right: np.matrix, flattened."""
    return (np.matrix(X) * np.matrix(u).T).A1


def project(X, u):
    """Right: broadcast and sum."""
    return (X * u).sum(1)


def project(X, u):
    """Wrong: normalises u."""
    return X @ u / np.linalg.norm(u)


def project(X, u):
    """Wrong: centres X."""
    return (X - X.mean(0)) @ u


def project(X, u):
    """Wrong: one row gives a scalar."""
    return np.squeeze(X @ u[:, None])


def project(X, u):
    """Wrong: truncates when X holds integers."""
    z = np.zeros(len(X), X.dtype)
    z[:] = X @ u
    return z


def project(X, u):
    """Wrong: rounds, so small units vanish."""
    return np.round(X @ u, 10)


def project(X, u):
    """Wrong: guesses the layout, wrongly when square."""
    return u @ X if len(X) == len(u) else X @ u


def project(X, u):
    """Wrong: overwrites X."""
    X *= u
    return X.sum(1)


def project(X, u):
    """Wrong: casts u to the type of X."""
    return X @ u.astype(X.dtype)


def project(X, u):
    """Wrong: single precision."""
    return X.astype("float32") @ u.astype("float32")


def sample_covariance(X):
    """Right: centred product."""
    D = X - X.mean(0)
    return D.T @ D / len(X)


def sample_covariance(X):
    """Right: outer products."""
    m = X.mean(0)
    return sum(np.outer(x - m, x - m) for x in X) / len(X)


def sample_covariance(X):
    """Right: nested lists."""
    return [[np.mean((a - a.mean()) * (b - b.mean())) for a in X.T] for b in X.T]


def sample_covariance(X):
    """Right: textbook moments."""
    X = X.astype(float)
    m = X.mean(0)
    return X.T @ X / len(X) - np.outer(m, m)


def sample_covariance(X):
    """Right: np.matrix and a centring matrix."""
    n = len(X)
    M = np.matrix(X)
    return M.T * (np.eye(n) - 1 / n) * M / n


def sample_covariance(X):
    """Wrong: divides by n - 1."""
    D = X - X.mean(0)
    return D.T @ D / (len(X) - 1)


def sample_covariance(X):
    """Wrong: scalar when d is 1."""
    D = X - X.mean(0)
    return np.squeeze(D.T @ D / len(X))


def sample_covariance(X):
    """Wrong: centres the caller's floats."""
    X = np.asarray(X, float)
    X -= X.mean(0)
    return X.T @ X / len(X)


def sample_covariance(X):
    """Wrong: truncates centred integers."""
    D = X.copy()
    D[:] = X - X.mean(0)
    return D.T @ D / len(X)


def sample_covariance(X):
    """Wrong: a ridge swamps small units."""
    D = X - X.mean(0)
    return D.T @ D / len(X) + 1e-10 * np.eye(X.shape[1])


def sample_covariance(X):
    """Wrong: calls np.cov."""
    return np.atleast_2d(np.cov(X.T, bias=True))


def sample_covariance(X):
    """Wrong: transposes wide data."""
    X = X.T if X.shape[1] > len(X) else X
    D = X - X.mean(0)
    return D.T @ D / len(X)


def sample_covariance(X):
    """Wrong: NaN for a constant column."""
    s = X.std(0)
    return np.atleast_2d(np.corrcoef(X.T)) * np.outer(s, s)


def pca(X, k):
    """Right: earlier functions."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    return (X - X.mean(0)) @ W[:k].T, W[:k], v[:k]


def pca(X, k):
    """Right: SVD."""
    U, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return U[:, :k] * s[:k], W[:k], s[:k] ** 2 / len(X)


def pca(X, k):
    """Right: scipy subset."""
    from scipy.linalg import eigh

    D = X - X.mean(0)
    d = D.shape[1]
    v, V = eigh(D.T @ D / len(D), subset_by_index=[d - k, d - 1])
    V = V[:, ::-1]
    return D @ V, V.T, v[::-1]


def pca(X, k):
    """Right: eig, then QR, as lists."""
    D = X - X.mean(0)
    v, V = np.linalg.eig(D.T @ D)
    Q = np.linalg.qr(V[:, np.argsort(-v.real)[:k]].real)[0]
    return [(D @ Q).tolist(), Q.T.tolist(), (D @ Q).var(0).tolist()]


def pca(X, k):
    """Right: np.matrix, signs flipped."""
    D = np.matrix(X - X.mean(0))
    _, s, W = np.linalg.svd(D.T * D / len(X))
    return -D * W[:k].T, -W[:k], s[:k]


def pca(X, k):
    """Wrong: variances over n - 1."""
    U, s, W = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return U[:, :k] * s[:k], W[:k], s[:k] ** 2 / (len(X) - 1)


def pca(X, k):
    """Wrong: scores not centred."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    return X @ W[:k].T, W[:k], v[:k]


def pca(X, k):
    """Wrong: drops zero variances."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    k = min(k, (v > 1e-12 * v[0]).sum())
    return (X - X.mean(0)) @ W[:k].T, W[:k], v[:k]


def pca(X, k):
    """Wrong: Gram trick fails at zero variance."""
    D = X - X.mean(0)
    v, U = sorted_eigenpairs(D @ D.T)
    W = U[:k] @ D
    W /= np.linalg.norm(W, axis=1)[:, None]
    return D @ W.T, W, v[:k] / len(X)


def pca(X, k):
    """Wrong: flips components but not scores."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    W = W[:k]
    return (X - X.mean(0)) @ W.T, W * np.where(W[:, :1] < 0, -1, 1), v[:k]


def pca(X, k):
    """Wrong: index() repeats a vector for tied values."""
    v, V = np.linalg.eigh(sample_covariance(X))
    t = sorted(v)[::-1][:k]
    W = V.T[[list(v).index(a) for a in t]]
    return (X - X.mean(0)) @ W.T, W, t


def pca(X, k):
    """Wrong: absolute floor on variances."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    return (X - X.mean(0)) @ W[:k].T, W[:k], np.where(v < 1e-10, 0, v)[:k]


def pca(X, k):
    """Wrong: sign of a zero entry wipes a component."""
    v, W = sorted_eigenpairs(sample_covariance(X))
    W = W[:k] * np.sign(W[:k, :1])
    return (X - X.mean(0)) @ W.T, W, v[:k]


def pca(X, k):
    """Wrong: uses scikit-learn."""
    from sklearn.decomposition import PCA

    p = PCA(k).fit(X)
    Z = p.transform(X)
    return Z, p.components_, Z.var(0)


def distance_contrast(X):
    """Right: pdist."""
    from scipy.spatial.distance import pdist

    d = pdist(X)
    return d.std() / d.mean()


def distance_contrast(X):
    """Right: loops."""
    d = [np.linalg.norm(X[i] - X[j]) for i in range(len(X)) for j in range(i)]
    return np.std(d) / np.mean(d)


def distance_contrast(X):
    """Wrong: drops equal rows."""
    d = np.linalg.norm(X[:, None] - X, axis=2)
    d = d[d > 0]
    return d.std() / d.mean()


def distance_contrast(X):
    """Wrong: epsilon in the divisor."""
    from scipy.spatial.distance import pdist

    d = pdist(X)
    return d.std() / (d.mean() + 1e-9)


def project_onto_line(X, u):
    """Right: outer."""
    return np.outer(X @ u, u) / (u @ u)


def project_onto_line(X, u):
    """Right: pinv."""
    return X @ np.linalg.pinv(u[None]) @ u[None]


def project_onto_line(X, u):
    """Wrong: epsilon in the divisor."""
    return np.outer(X @ u, u) / (u @ u + 1e-12)


def project_onto_line(X, u):
    """Wrong: normalises the caller's u."""
    u = np.asarray(u, float)
    u /= np.linalg.norm(u)
    return np.outer(X @ u, u)


def plot_variance_by_angle(X, degrees):
    """Right: scatter."""
    t = np.radians(degrees)
    plt.scatter(degrees, (X @ [np.cos(t), np.sin(t)]).var(0))
    plt.xlabel("a")
    plt.ylabel("v")
    plt.show()


def plot_variance_by_angle(X, degrees):
    """Right: bars."""
    t = np.radians(degrees)
    _, ax = plt.subplots()
    ax.bar(degrees, (X @ [np.cos(t), np.sin(t)]).var(0))
    ax.set(xlabel="a", ylabel="v")


def plot_variance_by_angle(X, degrees):
    """Wrong: n - 1."""
    t = np.radians(degrees)
    plt.plot(degrees, (X @ [np.cos(t), np.sin(t)]).var(0, ddof=1))
    plt.xlabel("a")
    plt.ylabel("v")


def plot_variance_by_angle(X, degrees):
    """Wrong: not centred."""
    t = np.radians(degrees)
    plt.plot(degrees, ((X @ [np.cos(t), np.sin(t)]) ** 2).mean(0))
    plt.xlabel("a")
    plt.ylabel("v")


def sorted_eigenpairs(C):
    """Right: eigh of the negative."""
    v, V = np.linalg.eigh(-C)
    return -v, V.T


def sorted_eigenpairs(C):
    """Right: SVD."""
    _, s, W = np.linalg.svd(C)
    return s, W


def sorted_eigenpairs(C):
    """Right: eig is a textbook formula, though it may not be orthogonal on ties."""
    v, V = np.linalg.eig(C)
    o = np.argsort(-v.real)
    return v.real[o], V.real.T[o]


def sorted_eigenpairs(C):
    """Wrong: sorts rounded values."""
    v, V = np.linalg.eigh(C)
    o = np.argsort(-v.round(8))
    return v[o], V.T[o]


def plot_scree(variances):
    """Right: bars and line."""
    r = variances / variances.sum()
    j = np.arange(len(r)) + 1
    plt.bar(j, r, label="r")
    plt.plot(j, r.cumsum(), label="t")
    plt.xlabel("j")
    plt.ylabel("s")
    plt.legend()


def plot_scree(variances):
    """Right: steps, a guide and a figure legend."""
    r = variances / variances.sum()
    j = np.arange(len(r)) + 1
    f, a = plt.subplots()
    a.plot(j, r, "o")
    a.step(j, r.cumsum(), where="mid")
    a.axhline(0.9)
    a.set(xlabel="j", ylabel="s")
    f.legend(["r", "t"])


def plot_scree(variances):
    """Wrong: counts from 0."""
    r = variances / variances.sum()
    plt.plot(r, label="r")
    plt.plot(r.cumsum(), label="t")
    plt.xlabel("j")
    plt.ylabel("s")
    plt.legend()


def plot_scree(variances):
    """Wrong: drops zero variances."""
    r = variances[variances > 0] / variances.sum()
    j = np.arange(len(r)) + 1
    plt.plot(j, r, label="r")
    plt.plot(j, r.cumsum(), label="t")
    plt.xlabel("j")
    plt.ylabel("s")
    plt.legend()


def whiten(X, mean, components, variances):
    """Right: broadcast."""
    return (X - mean) @ components.T / variances**0.5


def whiten(X, mean, components, variances):
    """Right: solve."""
    return np.linalg.solve(np.diag(np.sqrt(variances)), components @ (X - mean).T).T


def whiten(X, mean, components, variances):
    """Wrong: floors variances."""
    return (X - mean) @ components.T / np.maximum(variances, 1e-12) ** 0.5


def whiten(X, mean, components, variances):
    """Wrong: squeezes one row."""
    return np.squeeze((X - mean) @ components.T / variances**0.5)


def unwhiten(Y, mean, components, variances):
    """Right: broadcast."""
    return Y * variances**0.5 @ components + mean


def unwhiten(Y, mean, components, variances):
    """Right: pinv."""
    return Y @ np.linalg.pinv(components.T / variances**0.5) + mean


def unwhiten(Y, mean, components, variances):
    """Wrong: changes Y."""
    Y = np.asarray(Y, float)
    Y *= variances**0.5
    return Y @ components + mean


def unwhiten(Y, mean, components, variances):
    """Wrong: adds epsilon."""
    return Y * (variances + 1e-12) ** 0.5 @ components + mean


def project(X, u):
    """Right: Plain Python loops; a list may stand in for an array."""
    out = []
    for row in X:
        s = 0.0
        for a, b in zip(row, u):
            s += float(a) * float(b)
        out.append(s)
    return out


def project(X, u):
    """Right: einsum in float64."""
    return np.einsum("ij,j->i", X, u, dtype=np.float64)


def project(X, u):
    """Right: Accumulates weighted columns in a fresh float array."""
    z = np.zeros(len(X))
    for j, w in enumerate(u):
        z += float(w) * X[:, j]
    return z


def project(X, u):
    """Right: Exact sums, returned as a tuple of n numbers."""
    import math

    return tuple(math.fsum(r) for r in X.astype(float) * u)


def project(X, u):
    """Right: Column-vector product, flattened to (n,)."""
    return (np.asarray(X, float) @ u.reshape(-1, 1)).ravel()


def project(X, u):
    """Right: Normalises and scales back, with a zero u handled."""
    from scipy.linalg import norm

    v = np.array(u, dtype=float)
    length = norm(v)
    if length == 0:
        return np.zeros(X.shape[0])
    return length * np.inner(X, v / length)


def project(X, u):
    """Wrong: squeeze gives shape () rather than (1,) for one row."""
    return np.squeeze(X @ u[:, None])


def project(X, u):
    """Wrong: The result takes X's dtype, so integer X with fractional u is truncated."""
    z = np.zeros_like(X[:, 0])
    for i in range(len(X)):
        z[i] = X[i] @ u
    return z


def project(X, u):
    """Wrong: Guesses orientation, so a square X is transposed."""
    if X.shape[0] == len(u):
        return u @ X
    return X @ u


def project(X, u):
    """Wrong: Rounding to 10 decimals destroys data in tiny units."""
    return np.round(X @ u, 10)


def project(X, u):
    """Wrong: Overwrites the caller's float X."""
    X = np.asarray(X, dtype=float)
    X *= u
    return X.sum(axis=1)


def project(X, u):
    """Wrong: Normalises and scales back: NaN for u = 0, which this exercise does not exclude."""
    length = np.linalg.norm(u)
    return X @ (u / length) * length


def project(X, u):
    """Wrong: Skips small weights of u, which must be used exactly as given."""
    keep = ~np.isclose(u, 0)
    return X[:, keep] @ u[keep]


def sample_covariance(X):
    """Right: Entry by entry from the definition, as nested lists."""
    n, d = X.shape
    m = [sum(float(v) for v in X[:, j]) / n for j in range(d)]
    return [
        [sum((X[i, j] - m[j]) * (X[i, k] - m[k]) for i in range(n)) / n for k in range(d)]
        for j in range(d)
    ]


def sample_covariance(X):
    """Right: Sum of outer products of centred rows."""
    m = X.mean(axis=0)
    return sum(np.outer(x - m, x - m) for x in X) / len(X)


def sample_covariance(X):
    """Right: Welford's running update."""
    d = X.shape[1]
    m, S = (np.zeros(d), np.zeros((d, d)))
    for t, x in enumerate(X, 1):
        delta = x - m
        m = m + delta / t
        S += np.outer(delta, delta) * (t - 1) / t
    return S / len(X)


def sample_covariance(X):
    """Right: Rebuilt from the SVD of the centred data."""
    _, s, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return Vt.T * s**2 @ Vt / len(X)


def sample_covariance(X):
    """Right: einsum; np.cov is only mentioned in a comment."""
    D = X - np.average(X, axis=0)
    cov = np.einsum("ij,ik->jk", D, D)
    return cov / D.shape[0]


def sample_covariance(X):
    """Right: R factor of the centred data: R'R = D'D."""
    R = np.linalg.qr(X - X.mean(0), mode="r")
    return R.T.dot(R) / X.shape[0]


def sample_covariance(X):
    """Wrong: Centres the caller's float array in place."""
    D = X.astype(float, copy=False)
    D -= D.mean(0)
    return D.T @ D / len(D)


def sample_covariance(X):
    """Wrong: Centred values are truncated for integer X."""
    D = np.empty_like(X)
    for j in range(X.shape[1]):
        D[:, j] = X[:, j] - X[:, j].mean()
    return D.T @ D / len(X)


def sample_covariance(X):
    """Wrong: Goes through correlations: NaN for a constant feature."""
    s = X.std(0)
    Z = (X - X.mean(0)) / s
    return Z.T @ Z / len(X) * np.outer(s, s)


def sample_covariance(X):
    """Wrong: Calls the forbidden np.cov under an alias."""
    from numpy import cov as covariance

    return np.atleast_2d(covariance(X, rowvar=False, ddof=0))


def sample_covariance(X):
    """Wrong: Zeroes small entries with an absolute threshold; fails in tiny units."""
    D = X - X.mean(0)
    C = D.T @ D / len(X)
    C[np.abs(C) < 1e-12] = 0
    return C


def sample_covariance(X):
    """Wrong: Transposes wide data although rows are samples."""
    if X.shape[1] > X.shape[0]:
        X = X.T
    D = X - X.mean(0)
    return D.T @ D / len(D)


def sample_covariance(X):
    """Wrong: Shape is () rather than (1, 1) when d is 1."""
    D = X - X.mean(0)
    return np.squeeze((D[:, :, None] * D[:, None, :]).mean(0))


def pca(X, k):
    """Right: eigh of the covariance, returning a list of lists."""
    D = X - X.mean(0)
    w, V = np.linalg.eigh(D.T @ D / len(X))
    W = V[:, ::-1][:, :k].T
    return [(D @ W.T).tolist(), W.tolist(), w[::-1][:k].tolist()]


def pca(X, k):
    """Right: Thin SVD with scores U S."""
    U, s, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return (U[:, :k] * s[:k], Vt[:k], s[:k] ** 2 / len(X))


def pca(X, k):
    """Right: scipy eigh of only the top k, variances from the scores."""
    from scipy.linalg import eigh

    n, d = X.shape
    D = X - X.mean(0)
    _, V = eigh(D.T @ D / n, subset_by_index=[d - k, d - 1])
    V = np.fliplr(V)
    Z = D @ V
    return (Z, V.T, Z.var(axis=0))


def pca(X, k):
    """Right: SVD of the covariance, a sign convention, and a namedtuple."""
    from collections import namedtuple

    D = X - X.mean(0)
    _, w, Vt = np.linalg.svd(np.cov(X.T, bias=True).reshape(X.shape[1], -1))
    W = np.array([v if v[np.abs(v).argmax()] > 0 else -v for v in Vt[:k]])
    return namedtuple("Result", "scores components variances")(D @ W.T, W, w[:k])


def pca(X, k):
    """Right: Real Schur form of a symmetric matrix gives orthonormal eigenvectors."""
    from scipy.linalg import schur

    D = X - X.mean(0)
    T, Q = schur(D.T @ D / len(D))
    order = sorted(range(len(T)), key=lambda j: -T[j, j])[:k]
    W = Q.T[order]
    return (np.einsum("nd,kd->nk", D, W), W, np.maximum(np.diag(T)[order], 0))


def pca(X, k):
    """Right: QR first, then the SVD of the small factor."""
    D = X - X.mean(0)
    _, s, Vt = np.linalg.svd(np.linalg.qr(D, mode="r"))
    return (D @ Vt[:k].T, Vt[:k], tuple(v * v / len(X) for v in s[:k]))


def pca(X, k):
    """Right: first labelled wrong, but any textbook formula passes. General eig: vectors of a
    repeated (zero) eigenvalue are not orthonormal."""
    D = X - X.mean(0)
    w, V = np.linalg.eig(D.T @ D / len(X))
    o = np.argsort(-w.real)[:k]
    W = V.real[:, o].T
    return (D @ W.T, W, w.real[o])


def pca(X, k):
    """Wrong: Gram trick gives invalid components when a requested variance is zero."""
    D = X - X.mean(0)
    w, U = np.linalg.eigh(D @ D.T / len(X))
    W = U[:, ::-1][:, :k].T @ D
    W /= np.linalg.norm(W, axis=1, keepdims=True)
    return (D @ W.T, W, w[::-1][:k])


def pca(X, k):
    """Wrong: Drops zero-variance directions, returning fewer than k."""
    D = X - X.mean(0)
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    k = min(k, int((s > 1e-10 * s[0]).sum()))
    return (D @ Vt[:k].T, Vt[:k], s[:k] ** 2 / len(X))


def pca(X, k):
    """Wrong: Looks eigenvectors up by value, so exactly tied eigenvalues repeat one vector."""
    D = X - X.mean(0)
    w, V = np.linalg.eigh(D.T @ D / len(X))
    top = sorted(w, reverse=True)[:k]
    W = np.array([V[:, list(w).index(v)] for v in top])
    return (D @ W.T, W, np.array(top))


def pca(X, k):
    """Wrong: A ridge left in the variances is wrong in small units."""
    D = X - X.mean(0)
    w, V = np.linalg.eigh(D.T @ D / len(X) + 1e-10 * np.eye(X.shape[1]))
    W = V.T[::-1][:k]
    return (D @ W.T, W, w[::-1][:k])


def pca(X, k):
    """Wrong: np.cov is 0-d for one feature, so the allowed d = 1 crashes."""
    w, V = np.linalg.eigh(np.cov(X, rowvar=False, bias=True))
    W = V.T[::-1][:k]
    return ((X - X.mean(0)) @ W.T, W, w[::-1][:k])


def pca(X, k):
    """Wrong: Divides by the longer side, which is not N when there are more features than
    samples."""
    D = X - X.mean(0)
    _, s, Vt = np.linalg.svd(D, full_matrices=False)
    return (D @ Vt[:k].T, Vt[:k], s[:k] ** 2 / max(X.shape))
