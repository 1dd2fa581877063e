"""Hold the solutions of 06-manifolds to published figures, and to scikit-learn and SciPy."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.spatial import procrustes
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap, trustworthiness
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from solved import solved
from strictly import assert_strictly_close

SHAPES = [(60, 3), (15, 20), (40, 2)]


@pytest.fixture(scope="module")
def manifolds():
    return solved("06-manifolds")


def cloud(n, d):
    return np.random.default_rng([n, d]).normal(2, 1, (n, d))


def assert_same_columns(actual, expected):
    signs = np.sign(np.sum(actual * expected, axis=0))
    assert_strictly_close(actual * signs, expected, atol=1e-8)


def test_published_winner_of_the_grid_search(manifolds):
    gammas = np.linspace(0.03, 0.05, 10)
    search = manifolds.search_kernels(manifolds.roll, manifolds.t > 6.9, gammas)
    assert search.best_params_ == {
        "kernelpca__kernel": "rbf",
        "kernelpca__gamma": pytest.approx(0.043333, abs=1e-6),
    }
    # The model answer says that the next gamma ties with it.
    assert (
        np.count_nonzero(np.isclose(search.cv_results_["mean_test_score"], search.best_score_)) > 1
    )


@pytest.mark.parametrize(("n", "d"), SHAPES)
def test_geodesics_and_classical_scaling_make_isomap(manifolds, n, d):
    X = cloud(n, d)
    isomap = Isomap(n_neighbors=6).fit(X)
    distances = manifolds.geodesic_distances(X, 6)
    assert_strictly_close(distances, isomap.dist_matrix_)
    assert_same_columns(manifolds.kernel_pca(-(distances**2) / 2, 2), isomap.embedding_)


def test_there_is_no_path_between_islands(manifolds):
    distances = manifolds.geodesic_distances(np.array([[0], [1], [50], [52]]), 1)
    assert distances[[0, 2]].tolist() == [[0, 1, np.inf, np.inf], [np.inf, np.inf, 0, 2]]


@pytest.mark.parametrize(("n", "d"), SHAPES)
def test_kernel_pca_matches_scikit_learn(manifolds, n, d):
    X, other = cloud(n, d), cloud(7, d)
    expected = rbf_kernel(X, other, gamma=0.1)
    assert_strictly_close(manifolds.gaussian_kernel(X, other, 0.1), expected)
    scores = manifolds.kernel_pca(manifolds.gaussian_kernel(X, X, 0.1), 3)
    assert_same_columns(scores, KernelPCA(3, kernel="rbf", gamma=0.1).fit_transform(X))
    assert_same_columns(manifolds.kernel_pca(X @ X.T, 2), PCA(2).fit_transform(X))


def test_unroll_recovers_the_sheet(manifolds):
    sheet = np.column_stack([manifolds.t**2 / 2, manifolds.roll[:, 1]])
    *_, disparity = procrustes(sheet, manifolds.unroll(manifolds.roll))
    assert disparity < 0.01


@pytest.mark.parametrize(("n", "d"), SHAPES)
def test_the_preimage_is_a_kernel_ridge_regression(manifolds, n, d):
    train, held_out = cloud(n, d), cloud(9, d)
    forward = KernelPCA(2, kernel="rbf", gamma=0.2)
    back = KernelRidge(0.05, kernel="rbf", gamma=0.2).fit(forward.fit_transform(train), train)
    expected = np.linalg.norm(held_out - back.predict(forward.transform(held_out))) ** 2 / 9
    assert manifolds.preimage_error(train, held_out, 0.2, 0.05) == pytest.approx(expected)


def test_the_preimage_prefers_a_smaller_gamma_than_the_classifier(manifolds):
    halves = np.split(manifolds.roll, 2)
    small, winner = (manifolds.preimage_error(*halves, gamma, 0.01) for gamma in (0.002, 0.0433))
    assert winner / small == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(("n", "d"), SHAPES)
@pytest.mark.parametrize("k", [1, 7])
def test_trustworthiness_matches_scikit_learn(manifolds, n, d, k):
    X = cloud(n, d)
    expected = trustworthiness(X, X[:, :1], n_neighbors=k)
    assert manifolds.trustworthiness(X, X[:, :1], k) == pytest.approx(expected)


def test_the_shepard_diagram_has_a_dot_for_each_pair(manifolds):
    figure = plt.figure()
    manifolds.plot_shepard(np.array([[0, 0], [3, 0], [0, 4]]), np.array([[0], [1], [3]]))
    plt.close(figure)
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[3, 1], [4, 3], [5, 2]]


def test_only_the_chosen_boundary_is_flat_on_the_roll_and_on_the_sheet(manifolds):
    x, y, z = manifolds.roll.T
    sheet = np.column_stack([manifolds.t**2 / 2, y])
    labels = {"a": np.hypot(x, z) < 8, "b": z > 0, "c": (y > 5) & (y < 15), "d": y > 10}
    is_flat = {}
    for letter, label in labels.items():
        scores = [
            LogisticRegression().fit(A, label).score(A, label) for A in (manifolds.roll, sheet)
        ]
        assert not any(0.7 < score < 0.95 for score in scores)
        is_flat[letter] = [score > 0.95 for score in scores]
    # The hints say where each wrong choice fails.
    assert is_flat == {"a": [0, 1], "b": [1, 0], "c": [0, 0], "d": [1, 1]}
    assert all(is_flat[manifolds.boundary_answer])


def test_only_the_chosen_change_rescues_the_rails(manifolds):
    rng, y = np.random.default_rng(0), np.arange(2200) % 2
    X = np.column_stack([rng.normal(0, 4, 2200), rng.normal(2 * y, 0.3)])
    changes = {
        "a": (PCA(1), 5, 2000),
        "b": (PCA(1), 1, 200),
        "c": (LinearDiscriminantAnalysis(n_components=1), 5, 200),
        "d": (PCA(1, whiten=True), 5, 200),
    }
    for letter, (step, neighbours, n) in changes.items():
        model = make_pipeline(step, KNeighborsClassifier(neighbours)).fit(X[:n], y[:n])
        assert (model.score(X[2000:], y[2000:]) > 0.9) == (letter == manifolds.rails_answer)
