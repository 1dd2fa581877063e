"""Answers to 01-pca, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def distance_contrast(X):
    """Right: collects the distances from each row to the later rows."""
    X = X.astype(float)
    gaps = np.concatenate([np.linalg.norm(X[i + 1 :] - X[i], axis=1) for i in range(len(X) - 1)])
    return gaps.std() / gaps.mean()


def distance_contrast(X):
    """Right: scipy's coefficient of variation of pdist."""
    from scipy.spatial.distance import pdist
    from scipy.stats import variation

    return variation(pdist(X))


def distance_contrast(X):
    """Wrong: keeps the nonzero entries of the upper triangle, so equal rows make no pair."""
    from scipy.spatial.distance import cdist

    table = np.triu(cdist(X, X))
    gaps = table[np.nonzero(table)]
    return np.std(gaps) / np.mean(gaps)


def distance_contrast(X):
    """Wrong: adds 1e-12 to the mean, which matters for data in units of 1e-12."""
    from scipy.spatial.distance import pdist

    gaps = pdist(X)
    return gaps.std() / (gaps.mean() + 1e-12)


def project(X, u):
    """Right: einsum in floats."""
    return np.einsum("ij,j->i", X.astype(float), u.astype(float))


def project(X, u):
    """Right: a list of Python sums."""
    return [sum(float(a) * float(b) for a, b in zip(row, u)) for row in X]


def project(X, u):
    """Wrong: squeeze leaves a scalar for a single row."""
    return np.squeeze(X @ u.reshape(-1, 1))


def project(X, u):
    """Wrong: the result takes the dtype of X, so integer X with fractional u is truncated."""
    z = np.zeros_like(X[:, 0])
    for i in range(len(X)):
        z[i] = np.dot(X[i], u)
    return z


def project_onto_line(X, u):
    """Right: multiplies by the projection matrix."""
    unit = u / np.linalg.norm(u)
    return X @ np.outer(unit, unit)


def project_onto_line(X, u):
    """Right: least squares for each row's multiple of u."""
    t = np.linalg.lstsq(u.reshape(-1, 1).astype(float), X.T.astype(float), rcond=None)[0]
    return t.T * u


def project_onto_line(X, u):
    """Wrong: normalises the caller's float u in place."""
    u = np.asarray(u, dtype=float)
    u /= np.linalg.norm(u)
    return np.outer(X @ u, u)


def project_onto_line(X, u):
    """Wrong: takes a short u, such as one of length 1e-5, for zero."""
    length = float(u @ u)
    if np.isclose(length, 0):
        return np.zeros(X.shape)
    return np.outer(X @ u / length, u)


def sample_covariance(X):
    """Right: adds up outer products of the centred rows."""
    n, d = X.shape
    C = np.zeros((d, d))
    for row in X - X.mean(axis=0):
        C += np.outer(row, row)
    return C / n


def sample_covariance(X):
    """Right: fills the entries one by one."""
    d = X.shape[1]
    m = X.mean(axis=0)
    return [[np.mean((X[:, j] - m[j]) * (X[:, k] - m[k])) for k in range(d)] for j in range(d)]


def sample_covariance(X):
    """Wrong: goes through the correlation matrix, which is NaN for a constant column."""
    spread = X.std(axis=0)
    Z = (X - X.mean(axis=0)) / spread
    return Z.T @ Z / len(X) * np.outer(spread, spread)


def sample_covariance(X):
    """Wrong: centres a copy column by column, which truncates integer data."""
    D = X.copy()
    for j in range(X.shape[1]):
        D[:, j] = D[:, j] - D[:, j].mean()
    return D.T @ D / len(D)


def plot_variance_by_angle(X, degrees):
    """Right: scatters the variance of each projection."""
    angles = np.deg2rad(degrees.astype(float))
    _, ax = plt.subplots()
    ax.scatter(degrees, [np.var(X[:, 0] * np.cos(a) + X[:, 1] * np.sin(a)) for a in angles])
    ax.set(xlabel="angle (degrees)", ylabel="variance")


def plot_variance_by_angle(X, degrees):
    """Right: the double-angle formula, drawn in order of angle with a grid."""
    (a, b), (_, c) = np.cov(X.T, bias=True)
    x = np.sort(degrees).astype(float)
    twice = np.radians(2 * x)
    plt.figure()
    plt.plot(x, (a + c) / 2 + (a - c) / 2 * np.cos(twice) + b * np.sin(twice), ".-")
    plt.grid(True)
    plt.xlabel("theta in degrees")
    plt.ylabel("v(theta)")
    plt.show()


def plot_variance_by_angle(X, degrees):
    """Wrong: leaves out the factor 2 of the mixed term."""
    C = sample_covariance(X)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    plt.plot(degrees, C[0][0] * cos**2 + C[0][1] * cos * sin + C[1][1] * sin**2)
    plt.xlabel("angle")
    plt.ylabel("variance")


def plot_variance_by_angle(X, degrees):
    """Wrong: plots the mean square, which is the variance only for centred data."""
    U = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    plt.plot(degrees, np.mean((X @ U) ** 2, axis=0))
    plt.xlabel("angle")
    plt.ylabel("variance")


def sorted_eigenpairs(C):
    """Right: the SVD of a covariance matrix is its eigendecomposition."""
    _, values, vectors = np.linalg.svd(C)
    return values, vectors


def sorted_eigenpairs(C):
    """Right: eigh of the negated matrix comes in the right order."""
    values, vectors = np.linalg.eigh(-C.astype(float))
    return -values, vectors.T


def sorted_eigenpairs(C):
    """Wrong: a dict keyed by eigenvalue gives one vector twice when a value repeats."""
    values, vectors = np.linalg.eigh(C)
    vector_of = dict(zip(values, vectors.T))
    values = sorted(values, reverse=True)
    return np.array(values), np.array([vector_of[v] for v in values])


def sorted_eigenpairs(C):
    """Wrong: sets eigenvalues under 1e-10 to zero, which wipes out data in small units."""
    values, vectors = np.linalg.eigh(C)
    values[values < 1e-10] = 0
    return values[::-1], vectors.T[::-1]


def pca(X, k):
    """Right: a thin SVD, with each component's largest entry made positive."""
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    signs = np.sign(Vt[np.arange(k), np.abs(Vt[:k]).argmax(axis=1)])
    return U[:, :k] * s[:k] * signs, Vt[:k] * signs[:, None], s[:k] ** 2 / len(X)


def pca(X, k):
    """Right: asks scipy for the top k eigenvectors, and measures the scores' variances."""
    from scipy.linalg import eigh

    D = X - X.mean(axis=0)
    d = X.shape[1]
    W = eigh(D.T @ D / len(D), subset_by_index=[d - k, d - 1])[1].T[::-1]
    Z = D @ W.T
    return Z, W, Z.var(axis=0)


def pca(X, k):
    """Wrong: drops components of no variance, and so returns fewer than k."""
    values, vectors = map(np.asarray, sorted_eigenpairs(sample_covariance(X)))
    keep = values > 1e-12 * values[0]
    W = vectors[keep][:k]
    return (X - X.mean(axis=0)) @ W.T, W, values[keep][:k]


def pca(X, k):
    """Wrong: np.cov gives a scalar for one feature, and eigh then fails."""
    values, vectors = np.linalg.eigh(np.cov(X, rowvar=False, bias=True))
    W = vectors[:, ::-1][:, :k].T
    return (X - X.mean(axis=0)) @ W.T, W, values[::-1][:k]


def plot_scree(variances):
    """Right: bars for the shares and a line for the total."""
    shares = variances / np.sum(variances)
    j = np.arange(1, len(shares) + 1)
    fig, ax = plt.subplots()
    ax.bar(j, shares, label="share")
    ax.plot(j, np.cumsum(shares), "ro-", label="running total")
    ax.set(xlabel="component", ylabel="fraction of the variance", ylim=(0, 1.05))
    ax.legend()
    return fig


def plot_scree(variances):
    """Right: markers and a step line, with a guide at 0.9."""
    j = range(1, len(variances) + 1)
    total = float(np.sum(variances))
    plt.figure()
    plt.scatter(j, variances / total, label="each")
    plt.step(j, np.cumsum(variances) / total, where="mid", label="cumulative")
    plt.axhline(0.9, color="grey", linestyle=":")
    plt.xlabel("j")
    plt.ylabel("explained share")
    plt.legend()


def plot_scree(variances):
    """Wrong: leaves out the components whose variance is zero."""
    shares = variances[variances > 0] / variances.sum()
    j = np.arange(1, len(shares) + 1)
    plt.plot(j, shares, label="share")
    plt.plot(j, shares.cumsum(), label="total")
    plt.xlabel("component")
    plt.ylabel("share")
    plt.legend()


def plot_scree(variances):
    """Wrong: rounds the shares to two places before it adds them up."""
    shares = np.round(variances / variances.sum(), 2)
    j = np.arange(1, len(shares) + 1)
    plt.plot(j, shares, "o-", label="share")
    plt.plot(j, shares.cumsum(), "o-", label="total")
    plt.xlabel("component")
    plt.ylabel("share")
    plt.legend()


def whiten(X, mean, components, variances):
    """Right: the formula with a diagonal matrix."""
    return (X.astype(float) - mean) @ components.T @ np.diag(1 / np.sqrt(variances))


def whiten(X, mean, components, variances):
    """Right: one column for each component."""
    D = X.astype(float) - mean
    return np.column_stack([D @ w / float(v) ** 0.5 for w, v in zip(components, variances)])


def whiten(X, mean, components, variances):
    """Wrong: floors the variances at 1e-12, though smaller ones are allowed."""
    return (X - mean) @ components.T / np.sqrt(np.maximum(variances, 1e-12))


def whiten(X, mean, components, variances):
    """Wrong: np.reciprocal of integer variances is zero."""
    return (X - mean) @ components.T * np.sqrt(np.reciprocal(variances))


def unwhiten(Y, mean, components, variances):
    """Right: undoes the whitening with the pseudo-inverse of the components."""
    return (Y * np.sqrt(variances)) @ np.linalg.pinv(components.T) + mean


def unwhiten(Y, mean, components, variances):
    """Right: starts at the mean and adds one component at a time."""
    X = np.tile(mean.astype(float), (len(Y), 1))
    for j in range(len(components)):
        X += np.sqrt(variances[j]) * np.outer(Y[:, j], components[j])
    return X


def unwhiten(Y, mean, components, variances):
    """Wrong: inverts the components, which needs k = d."""
    return (Y * np.sqrt(variances)) @ np.linalg.inv(components.T) + mean


def unwhiten(Y, mean, components, variances):
    """Wrong: rescales the caller's float Y in place."""
    Z = np.asarray(Y, dtype=float)
    Z *= np.sqrt(variances)
    return Z @ components + mean
