"""Answers to 04-airfoils, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def inpaint(observed_xy, observed_points, mean, components):
    """Right: lstsq."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.lstsq(A, b)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: normal equations."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.inv(A.T @ A) @ A.T @ b
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: pinv and einsum."""
    W = components.reshape(len(components), -1, 2)
    m = mean.reshape(-1, 2)
    z = (observed_xy - m[observed_points]).ravel() @ np.linalg.pinv(
        W[:, observed_points].reshape(len(W), -1)
    )
    return m + np.einsum("k,kpc->pc", z, W)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: QR, x before y."""
    o = np.r_[2 * observed_points, 2 * observed_points + 1]
    Q, R = np.linalg.qr(components[:, o].T)
    z = np.linalg.solve(R, Q.T @ (observed_xy.T.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2).tolist()


def inpaint(observed_xy, observed_points, mean, components):
    """Right: np.matrix."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = (np.matrix(A).I * np.matrix(b).T).T
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: sorts points but not values."""
    observed_points = np.sort(observed_points)
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.lstsq(A, b)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: pastes back."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    x = mean + np.linalg.lstsq(A, b)[0] @ components
    x[o] = observed_xy.ravel()
    return x.reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: tiny ridge."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.solve(A.T @ A + 1e-10 * np.eye(A.shape[1]), A.T @ b)
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: shortcut."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = b @ A
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: cuts weak directions."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.lstsq(A, b, rcond=1e-3)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: y only."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.lstsq(A[1::2], b[1::2])[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: truncates for an integer mean."""
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    x = mean.copy()
    x[:] = mean + np.linalg.lstsq(A, b)[0] @ components
    return x.reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: ten components at most."""
    components = components[:10]
    o = [2 * i + c for i in observed_points for c in (0, 1)]
    A = components[:, o].T
    b = observed_xy.ravel() - mean[o]
    z = np.linalg.lstsq(A, b)[0]
    return (mean + z @ components).reshape(-1, 2)


def mode_shapes(mean, component, variance, steps):
    """Right: outer."""
    return (mean + np.outer(steps, component) * variance**0.5).reshape(len(steps), -1, 2)


def mode_shapes(mean, component, variance, steps):
    """Right: lists."""
    return [
        list(zip(x[::2], x[1::2])) for x in (mean + t * variance**0.5 * component for t in steps)
    ]


def mode_shapes(mean, component, variance, steps):
    """Wrong: squeezes one step."""
    return (mean + np.outer(steps, component) * variance**0.5).reshape(len(steps), -1, 2).squeeze()


def mode_shapes(mean, component, variance, steps):
    """Wrong: no root."""
    return (mean + np.outer(steps, component) * variance).reshape(len(steps), -1, 2)


def plot_errors(ks, train_errors, test_errors):
    """Right: semilogy."""
    plt.figure()
    plt.semilogy(ks, train_errors, ks, test_errors)
    plt.legend(["train", "test"])
    plt.xlabel("k")
    plt.ylabel("e")


def plot_errors(ks, train_errors, test_errors):
    """Right: scatter."""
    _, a = plt.subplots()
    a.scatter(ks, test_errors, label="new")
    a.scatter(ks, train_errors, label="seen")
    a.set(yscale="log", xlabel="k", ylabel="e")
    a.legend()


def plot_errors(ks, train_errors, test_errors):
    """Wrong: loglog."""
    plt.figure()
    plt.loglog(ks, train_errors, ks, test_errors)
    plt.legend(["train", "test"])
    plt.xlabel("k")
    plt.ylabel("e")


def plot_errors(ks, train_errors, test_errors):
    """Unmarked: the legend is swapped, but no check reads its wording."""
    plt.figure()
    plt.semilogy(ks, train_errors, ks, test_errors)
    plt.legend(["test", "train"])
    plt.xlabel("k")
    plt.ylabel("e")


def choose_k(variances, noise):
    """Right: count."""
    return (variances > noise**2).sum()


def choose_k(variances, noise):
    """Right: argmin."""
    return np.argmin([k * noise**2 + variances[k:].sum() for k in range(len(variances) + 1)])


def choose_k(variances, noise):
    """Wrong: largest tie."""
    return (variances >= noise**2).sum()


def choose_k(variances, noise):
    """Wrong: never K."""
    return np.argmin([k * noise**2 + variances[k:].sum() for k in range(len(variances))])


def sample_separately(Z, n, rng):
    """Right: choice."""
    return np.column_stack([rng.choice(c, n) for c in Z.T])


def sample_separately(Z, n, rng):
    """Right: uniform indices."""
    return np.take_along_axis(Z, (rng.random((n, Z.shape[1])) * len(Z)).astype(int), 0)


def sample_separately(Z, n, rng):
    """Wrong: never the last row."""
    return np.take_along_axis(Z, rng.integers(0, len(Z) - 1, (n, Z.shape[1])), 0)


def sample_separately(Z, n, rng):
    """Wrong: unique values."""
    return np.column_stack([rng.choice(np.unique(c), n) for c in Z.T])


def sample_jointly(Z, n, bandwidth, rng):
    """Right: normal."""
    return rng.normal(rng.choice(Z, n), bandwidth * Z.std(0))


def sample_jointly(Z, n, bandwidth, rng):
    """Right: multivariate."""
    return Z[rng.integers(len(Z), size=n)] + rng.multivariate_normal(
        np.zeros(Z.shape[1]), np.eye(Z.shape[1]), n
    ) * bandwidth * Z.std(0, ddof=1)


def sample_jointly(Z, n, bandwidth, rng):
    """Wrong: one nudge per row."""
    return rng.choice(Z, n) + bandwidth * Z.std(0) * rng.normal(size=(n, 1))


def sample_jointly(Z, n, bandwidth, rng):
    """Wrong: uniform nudge."""
    return rng.choice(Z, n) + bandwidth * Z.std(0) * rng.uniform(-(3**0.5), 3**0.5, (n, Z.shape[1]))


def point_uncertainty(observed_points, components, noise):
    """Right: formula."""
    A = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    return noise * np.sqrt(
        np.diag(components.T @ np.linalg.inv(A @ A.T) @ components).reshape(-1, 2).sum(1)
    )


def point_uncertainty(observed_points, components, noise):
    """Right: pinv."""
    A = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    return noise * np.sqrt(((np.linalg.pinv(A) @ components) ** 2).sum(0).reshape(-1, 2).sum(1))


def point_uncertainty(observed_points, components, noise):
    """Wrong: adds deviations."""
    A = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    return noise * np.sqrt(np.diag(components.T @ np.linalg.inv(A @ A.T) @ components)).reshape(
        -1, 2
    ).sum(1)


def point_uncertainty(observed_points, components, noise):
    """Wrong: tiny ridge."""
    A = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    return noise * np.sqrt(
        np.diag(components.T @ np.linalg.inv(A @ A.T + 1e-10 * np.eye(len(A))) @ components)
        .reshape(-1, 2)
        .sum(1)
    )


def inpaint(observed_xy, observed_points, mean, components):
    """Right: Normal equations, explicitly allowed."""
    o = [2 * int(i) + c for i in observed_points for c in (0, 1)]
    W = components[:, o].astype(float)
    z = np.linalg.inv(W @ W.T) @ W @ (observed_xy.ravel() - mean[o])
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: pinv, with all x followed by all y on both sides."""
    o = np.r_[2 * observed_points, 2 * observed_points + 1]
    z = (observed_xy.T.ravel() - mean[o]) @ np.linalg.pinv(components[:, o])
    x = mean + z @ components
    return np.column_stack([x[::2], x[1::2]])


def inpaint(observed_xy, observed_points, mean, components):
    """Right: Three-axis einsum and solve."""
    M = mean.reshape(-1, 2).astype(float)
    W = components.reshape(len(components), len(M), 2).astype(float)
    Wo = W[:, observed_points]
    z = np.linalg.solve(
        np.einsum("amc,bmc->ab", Wo, Wo),
        np.einsum("amc,mc->a", Wo, observed_xy - M[observed_points]),
    )
    return M + np.einsum("a,apc->pc", z, W)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: QR and back substitution."""
    from scipy.linalg import solve_triangular

    o = np.arange(len(mean)).reshape(-1, 2)[observed_points].ravel()
    Q, R = np.linalg.qr(components[:, o].T)
    z = solve_triangular(R, Q.T @ (observed_xy.ravel() - mean[o]))
    return (mean + components.T @ z).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: Builds equations in a loop, scipy lstsq, list of tuples."""
    from scipy.linalg import lstsq

    A, b = ([], [])
    for xy, i in zip(observed_xy, observed_points):
        for c in range(2):
            A.append(components[:, 2 * i + c])
            b.append(float(xy[c]) - mean[2 * i + c])
    x = mean + lstsq(np.array(A, float), b)[0] @ components
    return list(zip(x[::2], x[1::2]))


def inpaint(observed_xy, observed_points, mean, components):
    """Right: Sorts points and measurements together, then solves by SVD."""
    order = np.argsort(observed_points)
    o = (2 * observed_points[order, None] + np.arange(2)).ravel()
    U, s, Vt = np.linalg.svd(components[:, o], full_matrices=False)
    z = U @ (Vt @ (observed_xy[order].ravel() - mean[o]) / s)
    return (mean + z @ components).reshape(-1, 2).tolist()


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: A boolean mask loses the order of the observed points."""
    mask = np.zeros(len(mean) // 2, bool)
    mask[observed_points] = True
    o = np.repeat(mask, 2)
    z = np.linalg.lstsq(components[:, o].T, observed_xy.ravel() - mean[o], rcond=None)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: Adds a small ridge penalty, which matters for small or badly determined
    components."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    W = components[:, o]
    z = np.linalg.solve(W @ W.T + 1e-09 * np.eye(len(W)), W @ (observed_xy.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: Pastes noisy measurements back in."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    z = np.linalg.lstsq(components[:, o].T, observed_xy.ravel() - mean[o], rcond=None)[0]
    out = (mean + z @ components).reshape(-1, 2)
    out[observed_points] = observed_xy
    return out


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: Uses the orthonormal shortcut when every point is seen, but rows need not be
    orthonormal."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    r = observed_xy.ravel() - mean[o]
    if len(o) == len(mean):
        z = components[:, o] @ r
    else:
        z = np.linalg.lstsq(components[:, o].T, r, rcond=None)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: A coarse cutoff discards weakly determined directions."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    z = (observed_xy.ravel() - mean[o]) @ np.linalg.pinv(components[:, o], 0.001)
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: Subtracts the mean from the caller's observed_xy through a view."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    r = np.asarray(observed_xy, float).reshape(-1)
    r -= mean[o]
    z = np.linalg.lstsq(components[:, o].T, r, rcond=None)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: Keeps at most m components, though m points give 2m equations and all k must be
    used."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    W = components[: len(observed_points)]
    z = np.linalg.lstsq(W[:, o].T, observed_xy.ravel() - mean[o], rcond=None)[0]
    return (mean + z @ W).reshape(-1, 2)
