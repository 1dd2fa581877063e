"""Answers to 06-manifolds, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def geodesic_distances(X, n_neighbors):
    """Right: library."""
    return shortest_path(kneighbors_graph(X, n_neighbors, mode="distance"), directed=False)


def geodesic_distances(X, n_neighbors):
    """Right: Floyd-Warshall."""
    G = kneighbors_graph(X, n_neighbors, mode="distance").toarray()
    G = np.maximum(G, G.T)
    G[G == 0] = np.inf
    np.fill_diagonal(G, 0)
    for j in range(len(X)):
        G = np.minimum(G, G[:, [j]] + G[j])
    return G


def geodesic_distances(X, n_neighbors):
    """Wrong: symmetrises too late."""
    G = shortest_path(kneighbors_graph(X, n_neighbors, mode="distance"))
    return np.minimum(G, G.T)


def geodesic_distances(X, n_neighbors):
    """Wrong: a dense graph loses tiny edges."""
    return shortest_path(
        kneighbors_graph(X, n_neighbors, mode="distance").toarray(), directed=False
    )


def gaussian_kernel(A, B, gamma):
    """Right: broadcast."""
    return np.exp(-gamma * ((A[:, None] - B) ** 2).sum(2))


def gaussian_kernel(A, B, gamma):
    """Right: library."""
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(A, B, gamma=gamma)


def gaussian_kernel(A, B, gamma):
    """Wrong: not squared."""
    return np.exp(-gamma * np.linalg.norm(A[:, None] - B, axis=2))


def gaussian_kernel(A, B, gamma):
    """Wrong: takes equal shapes for equal data."""
    B = A if A.shape == B.shape else B
    return np.exp(-gamma * ((A[:, None] - B) ** 2).sum(2))


def kernel_pca(K, k):
    """Right: eigh."""
    H = np.eye(len(K)) - 1 / len(K)
    C = H @ K @ H
    v, U = np.linalg.eigh(C)
    return U[:, ::-1][:, :k] * v[::-1][:k] ** 0.5


def kernel_pca(K, k):
    """Right: eigsh."""
    from scipy.sparse.linalg import eigsh

    H = np.eye(len(K)) - 1 / len(K)
    C = H @ K @ H
    v, U = eigsh(C, k, which="LA")
    return (U * v**0.5)[:, ::-1]


def kernel_pca(K, k):
    """Wrong: SVD takes negative values."""
    H = np.eye(len(K)) - 1 / len(K)
    C = H @ K @ H
    U, s, _ = np.linalg.svd(C)
    return U[:, :k] * s[:k] ** 0.5


def kernel_pca(K, k):
    """Wrong: floors values."""
    H = np.eye(len(K)) - 1 / len(K)
    C = H @ K @ H
    v, U = np.linalg.eigh(C)
    return U[:, ::-1][:, :k] * np.maximum(v[::-1][:k], 1e-10) ** 0.5


def unroll(X):
    """Right: own functions."""
    return kernel_pca(-0.5 * geodesic_distances(X, 7) ** 2, 2)


def unroll(X):
    """Right: Isomap."""
    from sklearn.manifold import Isomap

    return Isomap(n_neighbors=8).fit_transform(X)


def unroll(X):
    """Wrong: radius in fixed units."""
    from sklearn.manifold import Isomap

    return Isomap(n_neighbors=None, radius=4).fit_transform(X)


def unroll(X):
    """Wrong: loses proportions."""
    Z = kernel_pca(-0.5 * geodesic_distances(X, 7) ** 2, 2)
    return Z / Z.std(0)


def preimage_error(train, held_out, gamma, alpha):
    """Right: direct."""
    from sklearn.decomposition import KernelPCA

    m = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True).fit(train)
    return ((m.inverse_transform(m.transform(held_out)) - held_out) ** 2).sum(1).mean()


def preimage_error(train, held_out, gamma, alpha):
    """Right: norm."""
    from sklearn.decomposition import KernelPCA

    m = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True)
    m.fit_transform(train)
    return np.linalg.norm(m.inverse_transform(m.transform(held_out)) - held_out) ** 2 / len(
        held_out
    )


def preimage_error(train, held_out, gamma, alpha):
    """Wrong: mean over entries."""
    from sklearn.decomposition import KernelPCA

    m = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True).fit(train)
    return ((m.inverse_transform(m.transform(held_out)) - held_out) ** 2).mean()


def preimage_error(train, held_out, gamma, alpha):
    """Wrong: refits."""
    from sklearn.decomposition import KernelPCA

    m = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True).fit(train)
    return ((m.inverse_transform(m.fit_transform(held_out)) - held_out) ** 2).sum(1).mean()


def search_kernels(X, y, gammas):
    """Right: one grid."""
    from sklearn.decomposition import KernelPCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline

    p = Pipeline([("a", KernelPCA(2)), ("b", LogisticRegression())])
    return GridSearchCV(p, {"a__kernel": ["rbf", "sigmoid"], "a__gamma": gammas}, cv=3).fit(X, y)


def search_kernels(X, y, gammas):
    """Right: two grids."""
    from sklearn.decomposition import KernelPCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline

    p = Pipeline([("a", KernelPCA(2)), ("b", LogisticRegression())])
    return GridSearchCV(
        p,
        [{"a__kernel": [k], "a__gamma": list(gammas)} for k in ("sigmoid", "rbf")],
        cv=3,
        scoring="accuracy",
    ).fit(X, y)


def search_kernels(X, y, gammas):
    """Wrong: five folds."""
    from sklearn.decomposition import KernelPCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline

    p = Pipeline([("a", KernelPCA(2)), ("b", LogisticRegression())])
    return GridSearchCV(p, {"a__kernel": ["rbf", "sigmoid"], "a__gamma": gammas}).fit(X, y)


def search_kernels(X, y, gammas):
    """Wrong: balanced accuracy."""
    from sklearn.decomposition import KernelPCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline

    p = Pipeline([("a", KernelPCA(2)), ("b", LogisticRegression())])
    return GridSearchCV(
        p, {"a__kernel": ["rbf", "sigmoid"], "a__gamma": gammas}, cv=3, scoring="balanced_accuracy"
    ).fit(X, y)


def trustworthiness(X, Z, k):
    """Right: double argsort."""
    n = len(X)
    a, b = (np.linalg.norm(P[:, None] - P, axis=2).argsort(1) for P in (X, Z))
    r = np.take_along_axis(a.argsort(1), b[:, 1 : k + 1], 1)
    return 1 - 2 * np.maximum(r - k, 0).sum() / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Right: index."""
    n = len(X)
    a, b = (np.linalg.norm(P[:, None] - P, axis=2).argsort(1) for P in (X, Z))
    r = np.array([list(a[i]).index(j) for i in range(n) for j in b[i, 1 : k + 1]])
    return 1 - 2 * np.maximum(r - k, 0).sum() / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Wrong: counts the point itself."""
    n = len(X)
    a, b = (np.linalg.norm(P[:, None] - P, axis=2).argsort(1) for P in (X, Z))
    r = np.take_along_axis(a.argsort(1), b[:, :k], 1)
    return 1 - 2 * np.maximum(r - k, 0).sum() / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Wrong: continuity."""
    n = len(X)
    a, b = (np.linalg.norm(P[:, None] - P, axis=2).argsort(1) for P in (X, Z))
    r = np.take_along_axis(b.argsort(1), a[:, 1 : k + 1], 1)
    return 1 - 2 * np.maximum(r - k, 0).sum() / (n * k * (2 * n - 3 * k - 1))


def plot_shepard(X, Z):
    """Right: scatter."""
    from scipy.spatial.distance import pdist

    plt.scatter(pdist(X), pdist(Z), s=1)
    plt.xlabel("data")
    plt.ylabel("map")


def plot_shepard(X, Z):
    """Right: dots and a diagonal."""
    from scipy.spatial.distance import pdist

    plt.plot(pdist(X), pdist(Z), ",")
    plt.plot([0, pdist(X).max()], [0, pdist(X).max()])
    plt.xlabel("data")
    plt.ylabel("map")


def plot_shepard(X, Z):
    """Wrong: sorted apart."""
    from scipy.spatial.distance import pdist

    plt.scatter(np.sort(pdist(X)), np.sort(pdist(Z)), s=1)
    plt.xlabel("data")
    plt.ylabel("map")


def plot_shepard(X, Z):
    """Wrong: swapped."""
    from scipy.spatial.distance import pdist

    plt.scatter(pdist(Z), pdist(X), s=1)
    plt.xlabel("data")
    plt.ylabel("map")
