"""Answers to 02-kmeans, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def clustering_cost(X, centroids, labels):
    """Right: indexing."""
    return ((X - centroids[labels]) ** 2).sum()


def clustering_cost(X, centroids, labels):
    """Right: math.dist."""
    import math

    return sum(math.dist(x, centroids[j]) ** 2 for x, j in zip(X, labels))


def clustering_cost(X, centroids, labels):
    """Right: one-hot."""
    return np.linalg.norm(X - np.eye(len(centroids))[labels] @ centroids) ** 2


def clustering_cost(X, centroids, labels):
    """Right: cdist."""
    from scipy.spatial.distance import cdist

    return cdist(X, centroids, "sqeuclidean")[range(len(X)), labels].sum()


def clustering_cost(X, centroids, labels):
    """Right: expanded square."""
    M = centroids[labels]
    return np.vdot(X, X) - 2 * np.vdot(X, M) + np.vdot(M, M)


def clustering_cost(X, centroids, labels):
    """Wrong: nearest centroid."""
    return ((X[:, None] - centroids) ** 2).sum(2).min(1).sum()


def clustering_cost(X, centroids, labels):
    """Wrong: own means."""
    return sum(((X[labels == j] - X[labels == j].mean(0)) ** 2).sum() for j in set(labels))


def clustering_cost(X, centroids, labels):
    """Wrong: renumbers past an empty cluster."""
    return sum(((X[labels == j] - c) ** 2).sum() for j, c in zip(np.unique(labels), centroids))


def clustering_cost(X, centroids, labels):
    """Wrong: counts clusters from labels."""
    return sum(((X[labels == j] - centroids[j]) ** 2).sum() for j in range(len(set(labels))))


def clustering_cost(X, centroids, labels):
    """Wrong: two features only."""
    return ((X - centroids[labels])[:, :2] ** 2).sum()


def clustering_cost(X, centroids, labels):
    """Wrong: rounds."""
    return round(float(((X - centroids[labels]) ** 2).sum()), 8)


def clustering_cost(X, centroids, labels):
    """Wrong: spectral norm."""
    return np.linalg.norm(X - centroids[labels], 2) ** 2


def clustering_cost(X, centroids, labels):
    """Wrong: truncates centroids for integer X."""
    return ((X - centroids[labels].astype(X.dtype)) ** 2).sum()


def kmeans(X, centroids, n_iter):
    """Right: skeleton."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Right: lists."""
    import math

    def near(C):
        return [min(range(len(C)), key=lambda j: math.dist(x, C[j])) for x in X]

    C = centroids.tolist()
    for _ in range(n_iter):
        L = np.array(near(C))
        C = [X[j == L].mean(0).tolist() if j in L else c for j, c in enumerate(C)]
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Right: one-hot and cdist."""
    from scipy.spatial.distance import cdist

    C = centroids * 1.0
    for _ in range(n_iter):
        Z = np.eye(len(C))[cdist(X, C).argmin(1)]
        n = Z.sum(0)[:, None]
        C = np.where(n > 0, Z.T @ X / np.maximum(n, 1), C)
    return C, cdist(X, C).argmin(1)


def kmeans(X, centroids, n_iter):
    """Right: last centroid wins ties."""

    def near(C):
        return len(C) - 1 - ((X[:, None] - C[::-1]) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Right: expanded square, exact early stop."""

    def near(C):
        return ((C * C).sum(1) - 2 * X @ C.T).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        old = C.copy()
        for j in set(L):
            C[j] = X[j == L].mean(0)
        if (old == C).all():
            break
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: stale labels."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    L = near(C)
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, L


def kmeans(X, centroids, n_iter):
    """Wrong: integer start truncates."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.copy()
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: changes a float start."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = np.asarray(centroids, float)
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: allclose stops early in small units."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        old = C.copy()
        for j in set(L):
            C[j] = X[j == L].mean(0)
        if np.allclose(old, C):
            break
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: at least one round."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    n_iter = n_iter or 1
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: empty cluster goes back to its start."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        C = np.array([X[j == L].mean(0) if j in L else c for j, c in enumerate(centroids)])
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: Manhattan distance."""

    def near(C):
        return abs(X[:, None] - C).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: a cluster of one never moves."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        C = np.array([X[j == L].mean(0) if (j == L).sum() > 1 else c for j, c in enumerate(C)])
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: any() takes points at the origin for empty."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        C = np.array([X[j == L].mean(0) if X[j == L].any() else c for j, c in enumerate(C)])
    return C, near(C)


def kmeans(X, centroids, n_iter):
    """Wrong: any() of indices misses a cluster of row 0."""

    def near(C):
        return ((X[:, None] - C) ** 2).sum(2).argmin(1)

    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        C = np.array(
            [X[j == L].mean(0) if np.flatnonzero(j == L).any() else c for j, c in enumerate(C)]
        )
    return C, near(C)


def seeding_probabilities(X, centroids):
    """Right: broadcast."""
    d = ((X[:, None] - centroids) ** 2).sum(2).min(1)
    return d / d.sum()


def seeding_probabilities(X, centroids):
    """Right: tree."""
    from scipy.spatial import KDTree

    d = KDTree(centroids).query(X)[0] ** 2
    return list(d / d.sum())


def seeding_probabilities(X, centroids):
    """Wrong: epsilon."""
    d = ((X[:, None] - centroids) ** 2).sum(2).min(1)
    return d / (d.sum() + 1e-12)


def seeding_probabilities(X, centroids):
    """Wrong: last centroid only."""
    d = ((X - centroids[-1]) ** 2).sum(1)
    return d / d.sum()


def plot_elbow(ks, costs):
    """Right: line."""
    plt.plot(ks, costs.min(1), "o-")
    plt.xlabel("k")
    plt.ylabel("J")


def plot_elbow(ks, costs):
    """Right: bars named by k."""
    plt.bar([str(k) for k in ks], costs.min(1))
    plt.xlabel("k")
    plt.ylabel("J")


def plot_elbow(ks, costs):
    """Wrong: ignores ks."""
    plt.plot(range(1, len(ks) + 1), costs.min(1))
    plt.xlabel("k")
    plt.ylabel("J")


def plot_elbow(ks, costs):
    """Wrong: best run overall."""
    plt.plot(ks, costs[:, costs.sum(0).argmin()])
    plt.xlabel("k")
    plt.ylabel("J")


def assignment_matrix(labels, k):
    """Right: identity."""
    return np.eye(k, dtype=int)[labels]


def assignment_matrix(labels, k):
    """Right: truth values are 0 and 1."""
    return labels[:, None] == np.arange(k)


def assignment_matrix(labels, k):
    """Wrong: ignores k."""
    return np.eye(labels.max() + 1)[labels]


def assignment_matrix(labels, k):
    """Wrong: renumbers."""
    return np.eye(k)[np.unique(labels, return_inverse=True)[1]]


def clustering_cost(X, centroids, labels):
    """Right: Plain double loop."""
    total = 0.0
    for x, l in zip(X.tolist(), labels.tolist()):
        for a, b in zip(x, centroids[l].tolist()):
            total += (a - b) ** 2
    return total


def clustering_cost(X, centroids, labels):
    """Right: One-hot matrix and Frobenius norm."""
    return np.linalg.norm(X - np.eye(len(centroids))[labels] @ centroids, "fro") ** 2


def clustering_cost(X, centroids, labels):
    """Right: Picks the labelled entries of cdist."""
    from scipy.spatial.distance import cdist

    return cdist(X, centroids, "sqeuclidean")[np.arange(len(X)), labels].sum()


def clustering_cost(X, centroids, labels):
    """Right: Within-cluster scatter plus n times the squared offset of the mean."""
    J = 0.0
    for j in np.unique(labels):
        P = X[labels == j]
        J += len(P) * (P.var(0).sum() + ((P.mean(0) - centroids[j]) ** 2).sum())
    return J


def clustering_cost(X, centroids, labels):
    """Right: einsum of float residuals."""
    R = np.subtract(X, np.take(centroids, labels, axis=0), dtype=float)
    return np.einsum("ij,ij->", R, R)


def clustering_cost(X, centroids, labels):
    """Right: math.dist and fsum."""
    import math

    return math.fsum((math.dist(x, centroids[l]) ** 2 for x, l in zip(X, labels)))


def clustering_cost(X, centroids, labels):
    """Wrong: Pairs the labels present with the first centroids; wrong with an empty cluster."""
    return sum((((X[labels == l] - c) ** 2).sum() for l, c in zip(np.unique(labels), centroids)))


def clustering_cost(X, centroids, labels):
    """Wrong: Count times mean is NaN for an empty cluster."""
    return sum(
        (
            (labels == j).sum() * np.mean(((X[labels == j] - c) ** 2).sum(1))
            for j, c in enumerate(centroids)
        )
    )


def clustering_cost(X, centroids, labels):
    """Wrong: Uses the nearest centroid instead of the given label."""
    return ((X[:, None] - centroids) ** 2).sum(2).min(1).sum()


def clustering_cost(X, centroids, labels):
    """Wrong: Truncates centroids when X holds integers."""
    R = np.zeros_like(X)
    R[:] = centroids[labels]
    return float(((X - R) ** 2).sum())


def clustering_cost(X, centroids, labels):
    """Wrong: Skips singleton clusters, though the centroid need not be their mean."""
    J = 0.0
    for j, c in enumerate(centroids):
        P = X[labels == j]
        if len(P) > 1:
            J += ((P - c) ** 2).sum()
    return J


def clustering_cost(X, centroids, labels):
    """Wrong: Shifts labels to start at 0; wrong when cluster 0 is empty."""
    return np.sum((X - centroids[labels - labels.min()]) ** 2)


def clustering_cost(X, centroids, labels):
    """Wrong: Rounding loses the cost in small units."""
    return round(float(np.sum((X - centroids[labels]) ** 2)), 8)


def kmeans(X, centroids, n_iter):
    """Right: Pure Python lists."""
    P = X.astype(float).tolist()
    C = centroids.astype(float).tolist()

    def assign():
        return [
            min(range(len(C)), key=lambda j: sum(((a - b) ** 2 for a, b in zip(p, C[j]))))
            for p in P
        ]

    for _ in range(n_iter):
        L = assign()
        for j in range(len(C)):
            mine = [p for p, l in zip(P, L) if l == j]
            if mine:
                C[j] = [sum(col) / len(mine) for col in zip(*mine)]
    return (C, assign())


def kmeans(X, centroids, n_iter):
    """Right: cdist and a one-hot update."""
    from scipy.spatial.distance import cdist

    C = centroids.astype(float)
    for _ in range(n_iter):
        Z = np.eye(len(C))[cdist(X, C).argmin(1)]
        n = Z.sum(0)[:, None]
        C = np.where(n > 0, Z.T @ X / np.maximum(n, 1), C)
    return (C, cdist(X, C).argmin(1))


def kmeans(X, centroids, n_iter):
    """Right: k-d tree and np.add.at."""
    from scipy.spatial import cKDTree

    C = np.array(centroids, float)
    for _ in range(n_iter):
        L = cKDTree(C).query(X)[1]
        S = np.zeros_like(C)
        np.add.at(S, L, X)
        n = np.bincount(L, minlength=len(C))
        C[n > 0] = S[n > 0] / n[n > 0, None]
    return (C, cKDTree(C).query(X)[1])


def kmeans(X, centroids, n_iter):
    """Right: Stops only at an exact fixed point, which changes nothing."""
    C = centroids * 1.0
    near = lambda C: np.linalg.norm(X[:, None] - C, axis=2).argmin(1)
    for _ in range(n_iter):
        L = near(C)
        new = np.array([X[j == L].mean(0) if j in L else C[j] for j in range(len(C))])
        if np.array_equal(new, C):
            break
        C = new
    return [C, near(C).astype(np.int32)]


def kmeans(X, centroids, n_iter):
    """Right: Exact ties go to the last centroid, which is free."""
    C = centroids.astype(float)

    def assign():
        best, L = (np.full(len(X), np.inf), np.zeros(len(X), int))
        for j, c in enumerate(C):
            d = ((X - c) ** 2).sum(1)
            L[d <= best] = j
            best = np.minimum(best, d)
        return L

    for _ in range(n_iter):
        L = assign()
        for j in set(L):
            C[j] = X[j == L].mean(0)
    return (C, assign())


def kmeans(X, centroids, n_iter):
    """Right: einsum distances and weighted averages, tuples returned."""
    C = [c.astype(float) for c in centroids]
    for t in range(n_iter + 1):
        R = X[:, None, :] - np.array(C)
        L = np.einsum("nkd,nkd->nk", R, R).argmin(1)
        if t < n_iter:
            C = [
                np.average(X, axis=0, weights=(j == L) * 1.0) if (j == L).any() else c
                for j, c in enumerate(C)
            ]
    return (tuple(C), tuple(L))


def kmeans(X, centroids, n_iter):
    """Wrong: allclose stops early in tiny units or far from the origin."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    for _ in range(n_iter):
        L, old = (near(C), C.copy())
        for j in np.unique(L):
            C[j] = X[j == L].mean(0)
        if np.allclose(old, C):
            break
    return (C, near(C))


def kmeans(X, centroids, n_iter):
    """Wrong: An empty cluster returns to its starting centroid instead of keeping the current
    one."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in range(len(C)):
            C[j] = X[j == L].mean(0) if (j == L).any() else centroids[j]
    return (C, near(C))


def kmeans(X, centroids, n_iter):
    """Wrong: Returned labels belong to the centroids before the last update."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    L = near(C)
    for _ in range(n_iter):
        L = near(C)
        for j in np.unique(L):
            C[j] = X[j == L].mean(0)
    return (C, L)


def kmeans(X, centroids, n_iter):
    """Wrong: Old labels start as zeros, so it quits without updating if all points go to
    cluster 0 (e.g. k = 1)."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    old = np.zeros(len(X), int)
    for _ in range(n_iter):
        L = near(C)
        if (old == L).all():
            break
        old = L
        for j in np.unique(L):
            C[j] = X[j == L].mean(0)
    return (C, near(C))


def kmeans(X, centroids, n_iter):
    """Wrong: Tests members.any(), so a cluster whose points are all at the origin counts as
    empty."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in range(len(C)):
            members = X[j == L]
            if members.any():
                C[j] = members.mean(0)
    return (C, near(C))


def kmeans(X, centroids, n_iter):
    """Wrong: Tests the indices with any(), so a cluster holding only row 0 is not updated."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = centroids.astype(float)
    for _ in range(n_iter):
        L = near(C)
        for j in range(len(C)):
            idx = np.where(j == L)[0]
            if np.any(idx):
                C[j] = X[idx].mean(0)
    return (C, near(C))


def kmeans(X, centroids, n_iter):
    """Wrong: Centroids take X's dtype, so means of integer data are truncated."""
    near = lambda C: ((X[:, None] - C) ** 2).sum(2).argmin(1)
    C = np.array(centroids, dtype=X.dtype)
    for _ in range(n_iter):
        L = near(C)
        for j in np.unique(L):
            C[j] = X[j == L].mean(0)
    return (C, near(C))
