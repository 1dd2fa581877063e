"""Answers to 05-factorizations, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def soft_threshold(A, t):
    """Right: clip."""
    return A - np.clip(A, -t, t)


def soft_threshold(A, t):
    """Right: where."""
    return np.where(t < A, A - t, np.where(-t > A, A + t, 0))


def soft_threshold(A, t):
    """Wrong: NaN at zero."""
    return A / abs(A) * np.maximum(abs(A) - t, 0)


def soft_threshold(A, t):
    """Wrong: truncates integers."""
    return (A - np.clip(A, -t, t)).astype(A.dtype)


def largest_overlap(W):
    """Right: pdist."""
    from scipy.spatial.distance import pdist

    return abs(1 - pdist(W, "cosine")).max()


def largest_overlap(W):
    """Right: triangle."""
    U = W / np.linalg.norm(W, axis=1)[:, None]
    return abs(np.triu(U @ U.T, 1)).max()


def largest_overlap(W):
    """Wrong: drops parallel pairs."""
    U = W / np.linalg.norm(W, axis=1)[:, None]
    c = abs(U @ U.T)
    return c[c < 1 - 1e-12].max(initial=0)


def largest_overlap(W):
    """Wrong: epsilon."""
    U = W / (np.linalg.norm(W, axis=1)[:, None] + 1e-10)
    return abs(np.triu(U @ U.T, 1)).max()


def nmf_update(X, Z, W):
    """Right: direct."""
    Z = Z * (X @ W.T) / (Z @ W @ W.T)
    return Z, W * (Z.T @ X) / (Z.T @ Z @ W)


def nmf_update(X, Z, W):
    """Right: allowed epsilon."""
    Z = Z * (X @ W.T) / (Z @ W @ W.T + 1e-9)
    return [Z, W * (Z.T @ X) / (Z.T @ Z @ W + 1e-9)]


def nmf_update(X, Z, W):
    """Wrong: old Z."""
    return Z * (X @ W.T) / (Z @ W @ W.T), W * (Z.T @ X) / (Z.T @ Z @ W)


def nmf_update(X, Z, W):
    """Wrong: W first."""
    W = W * (Z.T @ X) / (Z.T @ Z @ W)
    return Z * (X @ W.T) / (Z @ W @ W.T), W


def tf_idf(counts):
    """Right: where."""
    A = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(0))))
    s = np.linalg.norm(A, axis=1)[:, None]
    return A / np.where(s > 0, s, 1)


def tf_idf(counts):
    """Right: nan_to_num."""
    A = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(0))))
    s = np.linalg.norm(A, axis=1)[:, None]
    return np.nan_to_num(A / s)


def tf_idf(counts):
    """Wrong: NaN row."""
    A = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(0))))
    s = np.linalg.norm(A, axis=1)[:, None]
    return A / s


def tf_idf(counts):
    """Wrong: empty documents not counted."""
    A = counts * (1 + np.log((1 + counts.any(1).sum()) / (1 + (counts > 0).sum(0))))
    return np.nan_to_num(A / np.linalg.norm(A, axis=1)[:, None])


def top_words(weights, words, n):
    """Right: argsort."""
    w = words[weights.argsort()]
    return w[::-1][:n], w[:n]


def top_words(weights, words, n):
    """Right: sorted pairs."""
    w = [str(b) for _, b in sorted(zip(weights, words))]
    return tuple(w[::-1][:n]), tuple(w[:n])


def top_words(weights, words, n):
    """Wrong: highest reversed."""
    w = words[weights.argsort()]
    return w[-n:], w[:n]


def top_words(weights, words, n):
    """Wrong: a dict loses equal weights."""
    d = dict(zip(weights, words))
    w = [d[a] for a in sorted(weights)]
    return w[::-1][:n], w[:n]


def autoencoder_gradients(X, E, D):
    """Right: chain rule."""
    R = X @ E @ D - X
    G = 2 * R / len(X)
    return (R * R).sum() / len(X), X.T @ G @ D.T, (X @ E).T @ G


def autoencoder_gradients(X, E, D):
    """Right: second moments."""
    C = X.T @ X / len(X)
    M = E @ D - np.eye(len(C))
    return np.trace(M.T @ C @ M), 2 * C @ M @ D.T, 2 * E.T @ C @ M


def autoencoder_gradients(X, E, D):
    """Wrong: centres."""
    X = X - X.mean(0)
    R = X @ E @ D - X
    G = 2 * R / len(X)
    return (R * R).sum() / len(X), X.T @ G @ D.T, (X @ E).T @ G


def autoencoder_gradients(X, E, D):
    """Wrong: tied weights."""
    R = X @ E @ D - X
    G = 2 * R / len(X)
    return (R * R).sum() / len(X), X.T @ G @ E, (X @ E).T @ G
