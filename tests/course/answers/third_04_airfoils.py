"""Answers to 04-airfoils, model-written and model-labelled from the student's text alone.

This is data: each function is run by itself in the reference notebook, whose names it may use.
"""


def mode_shapes(mean, component, variance, steps):
    """Right: a list with one outline for each step."""
    return [(mean + t * variance**0.5 * component).reshape(-1, 2) for t in steps]


def mode_shapes(mean, component, variance, steps):
    """Right: moves x and y apart, and stacks them."""
    walk = np.sqrt(variance) * steps[:, None]
    return np.dstack([mean[::2] + walk * component[::2], mean[1::2] + walk * component[1::2]])


def mode_shapes(mean, component, variance, steps):
    """Wrong: the result takes the mean's dtype, which truncates for an integer mean."""
    result = np.repeat(mean[None], len(steps), axis=0)
    for i, t in enumerate(steps):
        result[i] = mean + t * np.sqrt(variance) * component
    return result.reshape(len(steps), -1, 2)


def mode_shapes(mean, component, variance, steps):
    """Wrong: squeeze drops the first axis for a single step."""
    rows = mean + np.sqrt(variance) * np.outer(steps, component)
    return np.squeeze(rows.reshape(len(steps), -1, 2))


def plot_errors(ks, train_errors, test_errors):
    """Right: one semilogy call, and a legend from a list."""
    plt.figure()
    plt.semilogy(ks, np.column_stack([train_errors, test_errors]), marker="o")
    plt.legend(["training", "held out"])
    plt.xlabel("k")
    plt.ylabel("RMS error")
    plt.show()


def plot_errors(ks, train_errors, test_errors):
    """Right: markers, with the legend on the figure."""
    fig, ax = plt.subplots()
    ax.scatter(ks, test_errors, label="held out")
    ax.scatter(ks, train_errors, label="training")
    ax.set(yscale="log", xlabel="components", ylabel="RMS")
    fig.legend()


def plot_errors(ks, train_errors, test_errors):
    """Right: draws on the current figure, not a new one."""
    plt.semilogy(ks, train_errors, label="training")
    plt.semilogy(ks, test_errors, label="held out")
    plt.xlabel("k")
    plt.ylabel("RMS error")
    plt.legend()


def plot_errors(ks, train_errors, test_errors):
    """Wrong: plots against 1, 2, 3 and so on, not against ks."""
    _, ax = plt.subplots()
    x = range(1, len(ks) + 1)
    ax.semilogy(x, train_errors, label="training")
    ax.semilogy(x, test_errors, label="held out")
    ax.set(xlabel="k", ylabel="RMS error")
    ax.legend()


def choose_k(variances, noise):
    """Right: evaluates E for every k."""
    return min(range(len(variances) + 1), key=lambda k: k * noise**2 + np.sum(variances[k:]))


def choose_k(variances, noise):
    """Right: stops at the first variance that does not beat the noise."""
    for k, variance in enumerate(variances):
        if variance <= noise**2:
            return k
    return len(variances)


def choose_k(variances, noise):
    """Wrong: argmax gives 0 when every variance beats the noise."""
    return int(np.argmax(variances <= noise**2))


def choose_k(variances, noise):
    """Wrong: settles ties by isclose, which ties everything in small units."""
    E = np.array([k * noise**2 + variances[k:].sum() for k in range(len(variances) + 1)])
    return int(np.flatnonzero(np.isclose(E, E.min()))[0])


def sample_separately(Z, n, rng):
    """Right: a row number for every entry, from uniform draws."""
    rows = (rng.random((n, Z.shape[1])) * len(Z)).astype(int)
    return np.take_along_axis(Z, rows, axis=0)


def sample_separately(Z, n, rng):
    """Right: one choice for each column."""
    return np.array([rng.choice(column, size=n) for column in Z.T]).T


def sample_separately(Z, n, rng):
    """Wrong: draws whole rows and shuffles the columns, so picks depend on each other."""
    return rng.permuted(Z[rng.integers(len(Z), size=n)], axis=0)


def sample_separately(Z, n, rng):
    """Wrong: picks among the distinct values, so repeated values lose their weight."""
    return np.column_stack([rng.choice(np.unique(column), n) for column in Z.T])


def sample_jointly(Z, n, bandwidth, rng):
    """Right: normal draws about chosen rows, with N - 1."""
    return rng.normal(rng.choice(Z, size=n, axis=0), bandwidth * Z.std(axis=0, ddof=1))


def sample_jointly(Z, n, bandwidth, rng):
    """Right: one sample at a time."""
    spread = Z.std(axis=0)
    samples = np.empty((n, Z.shape[1]))
    for i in range(n):
        samples[i] = Z[rng.integers(len(Z))] + bandwidth * spread * rng.standard_normal(len(spread))
    return samples


def sample_jointly(Z, n, bandwidth, rng):
    """Wrong: takes the spread from the chosen rows, so a single sample is not nudged."""
    rows = Z[rng.integers(len(Z), size=n)]
    return rows + bandwidth * rows.std(axis=0) * rng.standard_normal(rows.shape)


def sample_jointly(Z, n, bandwidth, rng):
    """Wrong: nudges with the full covariance, so correlated columns get correlated nudges."""
    C = np.atleast_2d(np.cov(Z.T))
    nudges = rng.multivariate_normal(np.zeros(Z.shape[1]), C, size=n)
    return Z[rng.integers(len(Z), size=n)] + bandwidth * nudges


def inpaint(observed_xy, observed_points, mean, components):
    """Right: all x and then all y, by the pseudo-inverse."""
    o = np.concatenate([2 * observed_points, 2 * observed_points + 1])
    z = (observed_xy.T.ravel().astype(float) - mean[o]) @ np.linalg.pinv(components[:, o])
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Right: the normal equations, on arrays of points."""
    modes, base = components.reshape(len(components), -1, 2).astype(float), mean.reshape(-1, 2)
    seen = modes[:, observed_points]
    miss = observed_xy.astype(float) - base[observed_points]
    z = np.linalg.solve(np.einsum("ipc,jpc->ij", seen, seen), np.einsum("ipc,pc->i", seen, miss))
    return base + np.tensordot(z, modes, 1)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: a mask puts the points in rising order, but not their measurements."""
    mask = np.repeat(np.isin(np.arange(len(mean) // 2), observed_points), 2)
    z = np.linalg.lstsq(components[:, mask].T, observed_xy.ravel() - mean[mask], rcond=None)[0]
    return (mean + z @ components).reshape(-1, 2)


def inpaint(observed_xy, observed_points, mean, components):
    """Wrong: adds a ridge of 1e-8, which biases modes that are faint at the observed points."""
    o = np.column_stack([2 * observed_points, 2 * observed_points + 1]).ravel()
    W = components[:, o]
    z = np.linalg.solve(W @ W.T + 1e-8 * np.eye(len(W)), W @ (observed_xy.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2)


def point_uncertainty(observed_points, components, noise):
    """Right: the lengths of the rows of the map from measurements to outline."""
    o = np.concatenate([2 * observed_points, 2 * observed_points + 1])
    gain = components.T @ np.linalg.pinv(components[:, o].T)
    return noise * np.linalg.norm(gain.reshape(components.shape[1] // 2, -1), axis=1)


def point_uncertainty(observed_points, components, noise):
    """Right: the trace of each point's 2 by 2 covariance."""
    W = components.astype(float)
    Wo = W[:, [2 * i + c for i in observed_points for c in (0, 1)]]
    S = noise**2 * np.linalg.inv(Wo @ Wo.T)
    blocks = [W[:, i : i + 2] for i in range(0, W.shape[1], 2)]
    return [np.sqrt(np.trace(block.T @ S @ block)) for block in blocks]


def point_uncertainty(observed_points, components, noise):
    """Wrong: uses only the diagonal of the latent covariance."""
    Wo = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    spread = noise**2 * np.diag(np.linalg.inv(Wo @ Wo.T)) @ components**2
    return np.sqrt(spread[::2] + spread[1::2])


def point_uncertainty(observed_points, components, noise):
    """Wrong: pinv with a cut-off of 1e-6 drops just the directions that are most uncertain."""
    Wo = components[:, np.r_[2 * observed_points, 2 * observed_points + 1]]
    S = noise**2 * np.linalg.pinv(Wo @ Wo.T, 1e-6)
    spread = np.diag(components.T @ S @ components)
    return np.sqrt(spread[::2] + spread[1::2])


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Right: stacks k more equations under the measurements."""
    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    A = np.vstack([components[:, o].T, np.diag(sigma / np.sqrt(variances))])
    b = np.concatenate([observed_xy.ravel().astype(float) - mean[o], np.zeros(len(variances))])
    return (mean + np.linalg.lstsq(A, b, rcond=None)[0] @ components).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Right: the normal equations, divided by the variance of the noise."""
    o = np.r_[2 * observed_points, 2 * observed_points + 1]
    W = components[:, o] / sigma
    miss = (observed_xy.T.ravel().astype(float) - mean[o]) / sigma
    z = np.linalg.inv(W @ W.T + np.diag(1 / variances)) @ W @ miss
    return (mean + z @ components).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Right: conditions a Gaussian, with a 2m by 2m system."""
    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    cross = (components.T * variances.astype(float)) @ components[:, o]
    miss = observed_xy.ravel().astype(float) - mean[o]
    weights = np.linalg.solve(cross[o] + sigma**2 * np.eye(len(o)), miss)
    return (mean + cross @ weights).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Right: scikit-learn's ridge regression on whitened coordinates."""
    from sklearn.linear_model import Ridge

    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    modes = np.sqrt(variances)[:, None] * components
    ridge = Ridge(alpha=float(sigma) ** 2, fit_intercept=False)
    ridge.fit(modes[:, o].T, observed_xy.ravel().astype(float) - mean[o])
    return (mean + ridge.coef_ @ modes).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Wrong: the penalty matrix takes the variances' dtype, so is truncated for integers."""
    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    W = components[:, o]
    penalty = np.diag(variances)
    np.fill_diagonal(penalty, sigma**2 / variances)
    z = np.linalg.solve(W @ W.T + penalty, W @ (observed_xy.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Wrong: adds 1e-12 to the variances, which weakens the prior in small units."""
    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    W = components[:, o]
    penalty = np.diag(sigma**2 / (variances + 1e-12))
    z = np.linalg.solve(W @ W.T + penalty, W @ (observed_xy.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Wrong: sorts the positions, but not the measurements."""
    o = np.sort(np.r_[2 * observed_points, 2 * observed_points + 1])
    W = components[:, o]
    A = W @ W.T + np.diag(sigma**2 / variances)
    z = np.linalg.solve(A, W @ (observed_xy.ravel() - mean[o]))
    return (mean + z @ components).reshape(-1, 2)


def inpaint_noisy(observed_xy, observed_points, mean, components, variances, sigma):
    """Wrong: subtracts the mean from a view of the caller's float measurements."""
    o = (2 * observed_points[:, None] + [0, 1]).ravel()
    miss = np.asarray(observed_xy, dtype=float).reshape(-1)
    miss -= mean[o]
    W = components[:, o]
    z = np.linalg.solve(W @ W.T + np.diag(sigma**2 / variances), W @ miss)
    return (mean + z @ components).reshape(-1, 2)
