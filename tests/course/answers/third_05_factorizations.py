"""Answers to 05-factorizations, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def soft_threshold(A, t):
    """Right: subtracts the clipped array."""
    A = np.asarray(A, dtype=float)
    return A - np.clip(A, -t, t)


def soft_threshold(A, t):
    """Right: selects among the three cases."""
    A = np.asarray(A, dtype=float)
    return np.select([A > t, A < -t], [A - t, A + t], default=0.0)


def soft_threshold(A, t):
    """Wrong: piecewise keeps the dtype, so integers with a fractional t are truncated."""
    return np.piecewise(A, [A > t, A < -t], [lambda a: a - t, lambda a: a + t, 0])


def soft_threshold(A, t):
    """Wrong: the shrinking factor is 0 / 0 for a zero entry when t is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return A * np.maximum(1 - np.divide(t, np.abs(A)), 0)


def largest_overlap(W):
    """Right: from scipy's cosine distances."""
    from scipy.spatial.distance import pdist

    return np.abs(1 - pdist(W.astype(float), "cosine")).max()


def largest_overlap(W):
    """Right: a loop over the pairs."""
    from itertools import combinations

    norm = np.linalg.norm
    return max(abs(a @ b) / norm(a) / norm(b) for a, b in combinations(W.astype(float), 2))


def largest_overlap(W):
    """Wrong: removes the diagonal by value, and with it any pair of parallel rows."""
    U = W / np.linalg.norm(W, axis=1, keepdims=True)
    cosines = np.abs(U @ U.T)
    cosines[np.isclose(cosines, 1)] = 0
    return cosines.max()


def largest_overlap(W):
    """Wrong: takes the absolute value after the maximum, so misses opposed rows."""
    U = W / np.linalg.norm(W, axis=1, keepdims=True)
    return abs((U @ U.T)[np.triu_indices(len(W), 1)].max())


def nmf_update(X, Z, W):
    """Right: in place on float copies, with the allowed 1e-12."""
    Z, W = Z.astype(float), W.astype(float)
    Z *= (X @ W.T) / (Z @ (W @ W.T) + 1e-12)
    W *= (Z.T @ X) / ((Z.T @ Z) @ W + 1e-12)
    return Z, W


def nmf_update(X, Z, W):
    """Right: one helper, applied to the problem and to its transpose."""

    def step(data, left, right):
        return left * data.dot(right.T) / left.dot(right).dot(right.T)

    X, W = X.astype(float), W.astype(float)
    new_Z = step(X, Z.astype(float), W)
    return new_Z, step(X.T, W.T, new_Z.T).T


def nmf_update(X, Z, W):
    """Wrong: updates one part of Z at a time, so later parts see the new earlier ones."""
    Z = Z.astype(float)
    for j in range(Z.shape[1]):
        Z[:, j] *= (X @ W[j]) / (Z @ W @ W[j])
    return Z, W * (Z.T @ X) / (Z.T @ Z @ W)


def nmf_update(X, Z, W):
    """Wrong: writes into copies, which truncates integer factors."""
    new_Z, new_W = Z.copy(), W.copy()
    new_Z[:] = Z * (X @ W.T) / (Z @ W @ W.T)
    new_W[:] = W * (new_Z.T @ X) / (new_Z.T @ new_Z @ W)
    return new_Z, new_W


def tf_idf(counts):
    """Right: a difference of logarithms, and a loop over the rows."""
    A = counts * (1 + np.log1p(len(counts)) - np.log1p(np.count_nonzero(counts, axis=0)))
    return np.array([row / np.sqrt(row @ row) if row.any() else row for row in A])


def tf_idf(counts):
    """Right: divides only where the length is positive."""
    A = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(axis=0))))
    lengths = np.linalg.norm(A, axis=1, keepdims=True)
    return np.divide(A, lengths, out=np.zeros(A.shape), where=lengths > 0)


def tf_idf(counts):
    """Wrong: leaves the empty documents out of n."""
    n = np.count_nonzero(counts.sum(axis=1))
    A = counts * (1 + np.log((1 + n) / (1 + (counts > 0).sum(axis=0))))
    lengths = np.linalg.norm(A, axis=1, keepdims=True)
    return A / np.where(lengths == 0, 1, lengths)


def tf_idf(counts):
    """Wrong: counts the documents that use a word more than once."""
    A = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 1).sum(axis=0))))
    lengths = np.linalg.norm(A, axis=1, keepdims=True)
    return A / np.where(lengths == 0, 1, lengths)


def scale_columns(S):
    """Right: follows the hint, in floats."""
    S = S.astype(float)
    sigma = np.sqrt(S.power(2).mean(axis=0) - S.mean(axis=0) ** 2)
    sigma[sigma == 0] = 1
    return S.multiply(1 / sigma)


def scale_columns(S):
    """Right: sums by bincount, and divides the stored entries of a copy."""
    result = S.astype(float, copy=True)
    result.sum_duplicates()
    n, d = S.shape
    first = np.bincount(result.indices, result.data, d) / n
    second = np.bincount(result.indices, result.data**2, d) / n
    sigma = np.sqrt(second - first**2)
    result.data /= np.where(sigma > 0, sigma, 1)[result.indices]
    return result


def scale_columns(S):
    """Right: multiplies by a sparse diagonal matrix."""
    S = S.astype(float)
    n = S.shape[0]
    variance = S.multiply(S).sum(axis=0) / n - (S.sum(axis=0) / n) ** 2
    factors = np.zeros(S.shape[1])
    factors[variance > 0] = variance[variance > 0] ** -0.5
    return S @ sparse.diags(factors)


def scale_columns(S):
    """Right: column by column in CSC form, counting the zeros apart."""
    result = sparse.csc_matrix(S, dtype=float, copy=True)
    result.sum_duplicates()
    n = S.shape[0]
    for start, stop in zip(result.indptr[:-1], result.indptr[1:]):
        values = result.data[start:stop]
        if values.any():
            middle = values.sum() / n
            values /= np.sqrt((np.sum((values - middle) ** 2) + (n - len(values)) * middle**2) / n)
    return result


def scale_columns(S):
    """Wrong: scales by a dense d by d diagonal, larger than the dense table when that is wide."""
    S = S.astype(float)
    sigma = np.sqrt(S.power(2).mean(axis=0) - S.mean(axis=0) ** 2)
    sigma[sigma == 0] = 1
    return S @ sparse.csr_array(np.diag(1 / sigma))


def scale_columns(S):
    """Wrong: takes a column whose mean is zero for a column of zeros, and leaves it unscaled."""
    S = S.astype(float)
    middle = S.mean(axis=0)
    sigma = np.sqrt(S.power(2).mean(axis=0) - middle**2)
    sigma[middle == 0] = 1
    return S.multiply(1 / sigma)


def scale_columns(S):
    """Wrong: writes into the data of a copy, which truncates an integer table."""
    sigma = np.sqrt(S.power(2).mean(axis=0) - S.mean(axis=0) ** 2)
    sigma[sigma == 0] = 1
    result = S.copy()
    result.data[:] = result.data / sigma[result.indices]
    return result


def scale_columns(S):
    """Wrong: leaves a column unscaled if its standard deviation is under 1e-8."""
    S = S.astype(float)
    sigma = np.sqrt(S.power(2).mean(axis=0) - S.mean(axis=0) ** 2)
    sigma[np.isclose(sigma, 0)] = 1
    return S.multiply(1 / sigma)


def top_words(weights, words, n):
    """Right: heapq picks both ends."""
    import heapq

    places = range(len(weights))
    highest = heapq.nlargest(n, places, key=lambda i: weights[i])
    lowest = heapq.nsmallest(n, places, key=lambda i: weights[i])
    return [words[i] for i in highest], [words[i] for i in lowest]


def top_words(weights, words, n):
    """Right: sorts pairs of weight and word."""
    ordered = [word for _, word in sorted(zip(weights, words))]
    return ordered[::-1][:n], ordered[:n]


def top_words(weights, words, n):
    """Wrong: looks words up by weight, so equal weights give one word twice."""
    word_of = dict(zip(weights, words))
    ordered = [word_of[weight] for weight in sorted(weights)]
    return ordered[::-1][:n], ordered[:n]


def top_words(weights, words, n):
    """Wrong: the backward slice is empty when n = d."""
    order = np.argsort(weights)
    return words[order[: len(order) - n - 1 : -1]], words[order[:n]]


def autoencoder_gradients(X, E, D):
    """Right: works from the matrix of second moments."""
    X = X.astype(float)
    C = X.T @ X / len(X)
    M = E.astype(float) @ D - np.eye(X.shape[1])
    return np.sum((X @ M) ** 2) / len(X), 2 * C @ M @ D.T, 2 * E.T @ C @ M


def autoencoder_gradients(X, E, D):
    """Right: adds up sample by sample."""
    loss, grad_E, grad_D = 0.0, np.zeros(E.shape), np.zeros(D.shape)
    for x in X.astype(float):
        z = x @ E
        miss = z @ D - x
        loss += miss @ miss
        grad_D += 2 * np.outer(z, miss)
        grad_E += 2 * np.outer(x, D @ miss)
    return loss / len(X), grad_E / len(X), grad_D / len(X)


def autoencoder_gradients(X, E, D):
    """Wrong: takes twice the mean over all entries, which is the loss only for d = 2."""
    R = X @ E @ D - X
    G = 2 * R / len(X)
    return 2 * np.mean(R**2), X.T @ G @ D.T, (X @ E).T @ G


def autoencoder_gradients(X, E, D):
    """Wrong: scales the residual in place, which fails when all three arguments hold integers."""
    Z = X @ E
    G = Z @ D - X
    loss = np.sum(G**2) / len(X)
    G *= 2 / len(X)
    return loss, X.T @ G @ D.T, Z.T @ G
