"""Answers to 02-kmeans, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def clustering_cost(X, centroids, labels):
    """Right: adds up cluster by cluster."""
    return sum(np.sum((X[labels == j].astype(float) - c) ** 2) for j, c in enumerate(centroids))


def clustering_cost(X, centroids, labels):
    """Right: picks entries of the table of squared distances."""
    from scipy.spatial.distance import cdist

    return cdist(X, centroids, "sqeuclidean")[np.arange(len(X)), labels].sum()


def clustering_cost(X, centroids, labels):
    """Wrong: counts distinct labels, so misses the last cluster if an earlier one is empty."""
    return sum(np.sum((X[labels == j] - centroids[j]) ** 2) for j in range(len(set(labels))))


def clustering_cost(X, centroids, labels):
    """Wrong: gathers the centroids in an array like X, which truncates them for integer X."""
    rebuilt = np.zeros_like(X)
    for j, centroid in enumerate(centroids):
        rebuilt[labels == j] = centroid
    return np.sum((X - rebuilt) ** 2)


def excess_cost(X, centres, labels):
    """Right: a loop that skips empty clusters."""
    result = []
    for j, centre in enumerate(centres):
        points = X[labels == j]
        result.append(len(points) * np.sum((points.mean(0) - centre) ** 2) if len(points) else 0.0)
    return result


def excess_cost(X, centres, labels):
    """Right: the squared sum of the residuals, divided by the count."""
    sums = np.zeros(centres.shape)
    np.add.at(sums, labels, X.astype(float) - centres[labels])
    counts = np.bincount(labels, minlength=len(centres))
    return (sums**2).sum(axis=1) / np.maximum(counts, 1)


def excess_cost(X, centres, labels):
    """Right: the cost about the centre minus the cost about the mean."""
    result = np.zeros(len(centres))
    for j in np.unique(labels):
        points = X[labels == j].astype(float)
        result[j] = np.sum((points - centres[j]) ** 2) - np.sum((points - points.mean(0)) ** 2)
    return result


def excess_cost(X, centres, labels):
    """Right: means from a one-hot matrix."""
    Z = (labels[:, None] == np.arange(len(centres))).astype(float)
    counts = Z.sum(axis=0)
    means = Z.T @ X / np.where(counts > 0, counts, 1)[:, None]
    return counts * np.linalg.norm(means - centres, axis=1) ** 2


def excess_cost(X, centres, labels):
    """Wrong: keeps the means in a copy of the centres, so integer centres truncate them."""
    means = centres.copy()
    for j in np.unique(labels):
        means[j] = X[labels == j].mean(axis=0)
    return np.bincount(labels, minlength=len(centres)) * ((means - centres) ** 2).sum(axis=1)


def excess_cost(X, centres, labels):
    """Wrong: the result is too short when the last cluster is empty."""
    return np.array(
        [
            n * np.sum((X[labels == j].mean(axis=0) - centres[j]) ** 2) if n else 0.0
            for j, n in enumerate(np.bincount(labels))
        ]
    )


def excess_cost(X, centres, labels):
    """Wrong: gives a cluster of one point no excess."""
    result = np.zeros(len(centres))
    for j in range(len(centres)):
        points = X[labels == j]
        if len(points) > 1:
            result[j] = len(points) * np.sum((points.mean(axis=0) - centres[j]) ** 2)
    return result


def excess_cost(X, centres, labels):
    """Wrong: takes a centre allclose to the mean as exact, which fails far from the origin."""
    result = np.zeros(len(centres))
    for j in np.unique(labels):
        middle = X[labels == j].mean(axis=0)
        if not np.allclose(middle, centres[j]):
            result[j] = np.sum(labels == j) * np.sum((middle - centres[j]) ** 2)
    return result


def kmeans(X, centroids, n_iter):
    """Right: cdist, and an early stop only at an exact fixed point."""
    from scipy.spatial.distance import cdist

    centroids = np.array(centroids, dtype=float)
    for _ in range(n_iter):
        labels, before = cdist(X, centroids).argmin(axis=1), centroids.copy()
        for j in np.unique(labels):
            centroids[j] = X[labels == j].mean(axis=0)
        if np.array_equal(before, centroids):
            break
    return centroids, cdist(X, centroids).argmin(axis=1)


def kmeans(X, centroids, n_iter):
    """Right: a k-d tree assigns, and sums and counts update."""
    from scipy.spatial import cKDTree

    centroids = centroids.astype(float)
    for _ in range(n_iter):
        labels = cKDTree(centroids).query(X)[1]
        sums = np.zeros(centroids.shape)
        np.add.at(sums, labels, X)
        counts = np.bincount(labels, minlength=len(centroids))[:, None]
        centroids = np.where(counts > 0, sums / np.maximum(counts, 1), centroids)
    return centroids, cKDTree(centroids).query(X)[1]


def kmeans(X, centroids, n_iter):
    """Wrong: stops when the centroids are allclose, which is too soon in small units."""

    def assign(centroids):
        return ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)

    centroids = centroids.astype(float)
    for _ in range(n_iter):
        labels, before = assign(centroids), centroids.copy()
        for j in np.unique(labels):
            centroids[j] = X[labels == j].mean(axis=0)
        if np.allclose(before, centroids):
            break
    return centroids, assign(centroids)


def kmeans(X, centroids, n_iter):
    """Wrong: tests points.any(), so a cluster with all its points at the origin seems empty."""

    def assign(centroids):
        return ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)

    centroids = centroids.astype(float)
    for _ in range(n_iter):
        labels = assign(centroids)
        for j in range(len(centroids)):
            points = X[labels == j]
            if points.any():
                centroids[j] = points.mean(axis=0)
    return centroids, assign(centroids)


def seeding_probabilities(X, centroids):
    """Right: a running minimum over the centroids."""
    best = np.full(len(X), np.inf)
    for centroid in centroids.astype(float):
        best = np.minimum(best, ((X - centroid) ** 2).sum(axis=1))
    return best / best.sum()


def seeding_probabilities(X, centroids):
    """Right: scikit-learn's nearest distances."""
    from sklearn.neighbors import KDTree

    gaps = KDTree(centroids).query(X)[0].ravel()
    return gaps**2 / np.sum(gaps**2)


def seeding_probabilities(X, centroids):
    """Wrong: squares the Manhattan distance."""
    gaps = np.abs(X[:, None] - centroids).sum(axis=2).min(axis=1)
    return gaps**2 / np.sum(gaps**2)


def seeding_probabilities(X, centroids):
    """Wrong: starts the minimum at 1e9, which caps distances beyond about 32,000."""
    best = np.full(len(X), 1e9)
    for centroid in centroids:
        best = np.minimum(best, ((X - centroid) ** 2).sum(axis=1))
    return best / best.sum()


def plot_elbow(ks, costs):
    """Right: bars of the row minima."""
    _, ax = plt.subplots()
    ax.bar(ks, [min(row) for row in costs])
    ax.set(xlabel="k", ylabel="lowest cost", xticks=ks)


def plot_elbow(ks, costs):
    """Right: a line in order of k, with markers on top."""
    order = np.argsort(ks)
    best = np.sort(costs, axis=1)[order, 0]
    plt.figure()
    plt.plot(ks[order], best, color="grey")
    plt.scatter(ks[order], best)
    plt.xlabel("clusters")
    plt.ylabel("J*")
    plt.show()


def plot_elbow(ks, costs):
    """Wrong: carries the minimum forward, which hides a k whose best run is worse than the last."""
    plt.plot(ks, np.minimum.accumulate(costs.min(axis=1)), "o-")
    plt.xlabel("k")
    plt.ylabel("cost")


def plot_elbow(ks, costs):
    """Wrong: sorts the caller's costs in place."""
    costs.sort(axis=1)
    plt.plot(ks, costs[:, 0], "o-")
    plt.xlabel("k")
    plt.ylabel("cost")


def assignment_matrix(labels, k):
    """Right: nested lists of ones and zeros."""
    return [[1 if label == j else 0 for j in range(k)] for label in labels]


def assignment_matrix(labels, k):
    """Right: scikit-learn's encoder with all k categories."""
    from sklearn.preprocessing import OneHotEncoder

    return OneHotEncoder(categories=[list(range(k))]).fit_transform(labels[:, None]).toarray()


def assignment_matrix(labels, k):
    """Wrong: label_binarize returns a single column for k = 2."""
    from sklearn.preprocessing import label_binarize

    return label_binarize(labels, classes=range(k))


def assignment_matrix(labels, k):
    """Wrong: renumbers the labels, so columns shift past an empty cluster."""
    return np.eye(k)[np.unique(labels, return_inverse=True)[1]]
