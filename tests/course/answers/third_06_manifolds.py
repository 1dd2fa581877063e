"""Answers to 06-manifolds, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def geodesic_distances(X, n_neighbors):
    """Right: Floyd and Warshall's algorithm in numpy."""
    D = cdist(X, X)
    G = np.full(D.shape, np.inf)
    for i, order in enumerate(np.argsort(D, axis=1)):
        near = order[: n_neighbors + 1]
        G[i, near] = G[near, i] = D[i, near]
    for via in range(len(X)):
        G = np.minimum(G, G[:, [via]] + G[[via]])
    return G


def geodesic_distances(X, n_neighbors):
    """Right: a k-d tree, a sparse graph and Dijkstra's algorithm."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import dijkstra
    from scipy.spatial import cKDTree

    n = len(X)
    lengths, near = cKDTree(X).query(X, n_neighbors + 1)
    rows = np.repeat(np.arange(n), n_neighbors)
    graph = csr_matrix((lengths[:, 1:].ravel(), (rows, near[:, 1:].ravel())), shape=(n, n))
    return dijkstra(graph, directed=False)


def geodesic_distances(X, n_neighbors):
    """Wrong: Isomap joins the pieces of a broken graph, so np.inf never appears."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return Isomap(n_neighbors=n_neighbors, n_components=1).fit(X).dist_matrix_


def geodesic_distances(X, n_neighbors):
    """Wrong: passes a dense graph, which loses very short edges."""
    graph = kneighbors_graph(X, n_neighbors, mode="distance").toarray()
    return shortest_path(graph, directed=False)


def gaussian_kernel(A, B, gamma):
    """Right: one row at a time."""
    return np.array([np.exp(-gamma * np.sum((B - a) ** 2, axis=1)) for a in A.astype(float)])


def gaussian_kernel(A, B, gamma):
    """Right: scales the points first."""
    root = np.sqrt(gamma)
    return np.exp(-cdist(root * A, root * B, "sqeuclidean"))


def gaussian_kernel(A, B, gamma):
    """Wrong: sets the diagonal to 1 whenever A and B have as many rows."""
    K = np.exp(-gamma * cdist(A, B) ** 2)
    if len(A) == len(B):
        np.fill_diagonal(K, 1)
    return K


def gaussian_kernel(A, B, gamma):
    """Wrong: keeps squared distances in A's dtype, so truncates them for integer A and float B."""
    squares = np.zeros((len(A), len(B)), dtype=A.dtype)
    for i, a in enumerate(A):
        squares[i] = np.sum((B - a) ** 2, axis=1)
    return np.exp(-gamma * squares)


def kernel_pca(K, k):
    """Right: centres by means, and asks scipy for the top k eigenpairs."""
    from scipy.linalg import eigh

    n = len(K)
    centred = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
    values, vectors = eigh(centred, subset_by_index=[n - k, n - 1])
    return (vectors * np.sqrt(values))[:, ::-1]


def kernel_pca(K, k):
    """Right: projects the centred kernel on its scaled eigenvectors."""
    H = np.eye(len(K)) - 1 / len(K)
    centred = H @ K @ H
    values, vectors = np.linalg.eigh(centred)
    return np.column_stack([centred @ vectors[:, -j] / values[-j] ** 0.5 for j in range(1, k + 1)])


def kernel_pca(K, k):
    """Wrong: eigsh finds the eigenvalues of largest size, strongly negative ones too."""
    from scipy.sparse.linalg import eigsh

    H = np.eye(len(K)) - 1 / len(K)
    values, vectors = eigsh(H @ K @ H, k)
    order = np.argsort(-values)
    return vectors[:, order] * np.sqrt(np.abs(values[order]))


def kernel_pca(K, k):
    """Wrong: floors the eigenvalues at 1e-10, which is wrong for a kernel in small units."""
    H = np.eye(len(K)) - 1 / len(K)
    values, vectors = np.linalg.eigh(H @ K @ H)
    return (vectors * np.sqrt(np.maximum(values, 1e-10)))[:, ::-1][:, :k]


def unroll(X):
    """Right: Isomap with 7 neighbours, on data brought to unit size."""
    D = X - X.mean(axis=0)
    return Isomap(n_neighbors=7, n_components=2).fit_transform(D / D.std())


def unroll(X):
    """Right: classical scaling of geodesic distances with 8 neighbours."""
    G = np.asarray(geodesic_distances(X, 8))
    return kernel_pca(-0.5 * (G / G.max()) ** 2, 2)


def unroll(X):
    """Wrong: a fixed radius suits only one unit of length."""
    return Isomap(n_neighbors=None, radius=3.5, n_components=2).fit_transform(X)


def unroll(X):
    """Wrong: takes the angle about the y axis, so fails for a roll that is moved or turned."""
    radius = np.hypot(X[:, 0], X[:, 2])
    return np.column_stack([radius**2 / 2, X[:, 1]])


def preimage_error(train, held_out, gamma, alpha):
    """Right: scikit-learn's mean squared error, times the number of features."""
    from sklearn.metrics import mean_squared_error

    model = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True)
    rebuilt = model.fit(train).inverse_transform(model.transform(held_out))
    return mean_squared_error(held_out, rebuilt) * held_out.shape[1]


def preimage_error(train, held_out, gamma, alpha):
    """Right: fits the kernel ridge regression from scores to data itself."""
    from sklearn.kernel_ridge import KernelRidge

    model = KernelPCA(n_components=2, kernel="rbf", gamma=gamma)
    back = KernelRidge(alpha=alpha, kernel="rbf", gamma=gamma)
    back.fit(model.fit_transform(train), train.astype(float))
    rebuilt = back.predict(model.transform(held_out)).reshape(held_out.shape)
    return np.linalg.norm(held_out - rebuilt) ** 2 / len(held_out)


def preimage_error(train, held_out, gamma, alpha):
    """Wrong: multiplies the mean over entries by 3, not by d."""
    model = KernelPCA(2, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True)
    rebuilt = model.fit(train).inverse_transform(model.transform(held_out))
    return 3 * np.mean((held_out - rebuilt) ** 2)


def preimage_error(train, held_out, gamma, alpha):
    """Wrong: keeps d - 1 components, not two."""
    model = KernelPCA(
        train.shape[1] - 1, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True
    )
    rebuilt = model.fit(train).inverse_transform(model.transform(held_out))
    return np.mean(np.sum((held_out - rebuilt) ** 2, axis=1))


def search_kernels(X, y, gammas):
    """Right: named steps, and one grid for each kernel."""
    from sklearn.pipeline import Pipeline

    model = Pipeline([("map", KernelPCA(n_components=2)), ("clf", LogisticRegression())])
    grid = [{"map__kernel": [name], "map__gamma": list(gammas)} for name in ("sigmoid", "rbf")]
    return GridSearchCV(model, grid, cv=3).fit(X, y)


def search_kernels(X, y, gammas):
    """Right: spells out the stratified folds and the accuracy."""
    model = make_pipeline(KernelPCA(2), LogisticRegression())
    grid = {"kernelpca__gamma": gammas, "kernelpca__kernel": ("rbf", "sigmoid")}
    search = GridSearchCV(model, grid, scoring="accuracy", cv=StratifiedKFold(3))
    search.fit(X, y)
    return search


def search_kernels(X, y, gammas):
    """Wrong: plain folds, where cv=3 gives stratified ones."""
    from sklearn.model_selection import KFold

    model = make_pipeline(KernelPCA(2), LogisticRegression())
    grid = {"kernelpca__gamma": gammas, "kernelpca__kernel": ["rbf", "sigmoid"]}
    return GridSearchCV(model, grid, cv=KFold(3)).fit(X, y)


def search_kernels(X, y, gammas):
    """Wrong: scores by balanced accuracy, which differs for classes of unequal size."""
    model = make_pipeline(KernelPCA(2), LogisticRegression())
    grid = {"kernelpca__gamma": gammas, "kernelpca__kernel": ["rbf", "sigmoid"]}
    return GridSearchCV(model, grid, cv=3, scoring="balanced_accuracy").fit(X, y)


def trustworthiness(X, Z, k):
    """Right: a rank is the number of points that are strictly nearer."""
    n, data, flat = len(X), cdist(X, X), cdist(Z, Z)
    penalty = 0
    for i in range(n):
        for j in np.argsort(flat[i])[1 : k + 1]:
            penalty += max(0, np.sum(data[i] < data[i, j]) - k)
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Right: scipy's ordinal ranks and a mask."""
    from scipy.stats import rankdata

    n = len(X)
    data, flat = (rankdata(cdist(A, A), method="ordinal", axis=1) - 1.0 for A in (X, Z))
    return 1 - 2 * np.sum((data - k)[(flat <= k) & (data > k)]) / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Wrong: ranks the data by Manhattan distance."""
    n = len(X)
    ranks = np.abs(X[:, None] - X).sum(axis=2).argsort(axis=1).argsort(axis=1)
    near = cdist(Z, Z).argsort(axis=1)[:, 1 : k + 1]
    penalty = np.maximum(np.take_along_axis(ranks, near, axis=1) - k, 0).sum()
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(X, Z, k):
    """Wrong: hides each point from itself with 1e9, which large squared distances exceed."""
    n = len(X)
    data, flat = cdist(X, X, "sqeuclidean"), cdist(Z, Z, "sqeuclidean")
    np.fill_diagonal(data, 1e9)
    np.fill_diagonal(flat, 1e9)
    ranks = data.argsort(axis=1).argsort(axis=1) + 1
    penalty = np.maximum(np.take_along_axis(ranks, flat.argsort(axis=1)[:, :k], 1) - k, 0).sum()
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def plot_shepard(X, Z):
    """Right: small markers from the lower triangles."""
    pairs = np.tril_indices(len(X), -1)
    _, ax = plt.subplots()
    ax.plot(cdist(X, X)[pairs], cdist(Z, Z)[pairs], ".", markersize=2)
    ax.set(xlabel="distance in the data", ylabel="distance on the map")


def plot_shepard(X, Z):
    """Right: one scatter call for each point's later partners."""
    X, Z = X.astype(float), Z.astype(float)
    plt.figure()
    for i in range(len(X) - 1):
        gaps = [np.linalg.norm(A[i + 1 :] - A[i], axis=1) for A in (X, Z)]
        plt.scatter(*gaps, s=2, color="C0")
    plt.xlabel("data")
    plt.ylabel("map")


def plot_shepard(X, Z):
    """Wrong: sorts each list of distances by itself, which breaks up the pairs."""
    plt.scatter(np.sort(pdist(X)), np.sort(pdist(Z)), s=2)
    plt.xlabel("data")
    plt.ylabel("map")


def plot_shepard(X, Z):
    """Wrong: drops the pairs that fall on one spot of the map."""
    data, flat = cdist(X, X), np.triu(cdist(Z, Z))
    plt.scatter(data[flat > 0], flat[flat > 0], s=2)
    plt.xlabel("data")
    plt.ylabel("map")
