"""What the text of 02-kmeans says is what its cells find."""

import numpy as np
import pytest
from claims import run
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def nb():
    return run("02-kmeans")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def test_the_costs_of_the_guesses_and_of_the_best_clustering(nb):
    it = nb.after["eye-picture"]
    assert it.guess_cost == nb.about("eye-text", "costs about #.")
    best = it.KMeans(3, n_init=20, tol=0, random_state=0).fit(it.blobs).inertia_
    assert best == nb.about("eye-think", "costs #. Take")
    assert best < it.eye_cost < nb.number("eye-text", "cost less than #")
    assert (it.eye_labels != it.guess_labels).any()


def test_the_dots_are_the_means_and_no_guessed_centre_lies_on_one(nb):
    it = nb.after["excess-table"]
    assert_allclose(it.eye_means, [it.blobs[it.eye_labels == j].mean(axis=0) for j in range(3)])
    for clustering in it.guesses.values():
        assert it.excess_cost(it.blobs, *clustering).min() > 0.1


def test_the_first_guess_needs_new_labels_too_and_then_new_means(nb):
    nb.says("eye-think", "it still costs more than that")
    it = nb.after["kmeans"]
    means, new_labels = it.kmeans(it.blobs, it.first_guess, 1)
    left = it.guess_cost - it.excess_cost(it.blobs, it.first_guess, it.guess_labels).sum()
    assert left == pytest.approx(it.clustering_cost(it.blobs, means, it.guess_labels))
    assert left > 2 * nb.number("eye-think", "costs #. Take")
    assert it.clustering_cost(it.blobs, means, new_labels) < left
    assert it.excess_cost(it.blobs, means, new_labels).sum() > 1


def test_the_help_with_broadcasting(nb):
    it = nb.after["broadcasting-help"]
    assert it.differences.shape == (len(it.A), len(it.B), 2) == (4, 3, 2)
    assert np.array_equal(it.differences, [[a - b for b in it.B] for a in it.A])
    with pytest.raises(ValueError, match="broadcast"):
        it.A - it.B


def test_the_curve_never_goes_up(nb):
    nb.says("descent-question", "The curve never goes up")
    costs = nb.after["kmeans-picture"].history_costs
    assert np.diff(costs).max() < 1e-9
    assert costs[-1] == pytest.approx(costs[-2])


def test_k_means_plus_plus_ends_badly_less_often_but_not_never(nb):
    it = nb.after["local_minima"]
    assert it.local_minima == "bc"
    best = min(it.ending_costs["random"])
    poor = {
        method: np.mean(np.array(costs) > 2 * best) for method, costs in it.ending_costs.items()
    }
    assert 0 < poor["k-means++"] < poor["random"]
    assert poor["random"] >= 0.25


def test_more_rounds_would_not_help_the_worst_run(nb):
    it = nb.after["seeding-picture"]
    centroids, labels = it.endings["random"][it.ranking[-1]]
    later_centroids, later_labels = it.kmeans(it.islands, centroids, 1)
    assert_allclose(later_centroids, centroids)
    assert np.array_equal(later_labels, labels)


def test_the_elbow_is_at_four_and_each_wrong_choice_has_a_true_reason(nb):
    it, question = nb.after["elbow_choice"], "elbow-question"
    assert it.elbow_choice == "b"
    assert it.mystery.shape == (nb.number("elbow-data-text", "are # points in ten"), 10)
    ks, costs = nb.axes["elbow-picture"][0].lines[0].get_data()
    gains = dict(zip(ks[1:], -np.diff(costs), strict=True))
    elbow = nb.number(question, "**b.** #,")
    assert max(gains[k] for k in gains if k > elbow) < gains[elbow] / 10
    assert max(gains, key=gains.get) == nb.number(question, "**a.** #,")
    assert ks[costs.argmin()] == nb.number(question, "**d.** #,")


def test_pca_rebuilds_the_digits_with_about_half_the_error(nb):
    nb.says("factor-question", "about half the error")
    it = nb.after["factor-picture"]
    errors = [np.sum((it.digits - rebuilt) ** 2) for rebuilt in (it.by_pca, it.by_kmeans)]
    assert errors[0] / errors[1] == pytest.approx(0.5, abs=0.05)
    assert len(np.unique(it.by_kmeans, axis=0)) == 10


def test_only_k_means_stays_within_the_range_of_the_pixels(nb):
    nb.says("kmeans_beside_pca", "stay within the range of the pixels")
    it = nb.after["factor-picture"]
    assert np.abs(it.by_kmeans - 8).max() < 8 + 1e-9
    assert np.abs(it.by_pca - 8).max() > 9


def test_the_digits_show_each_row_of_the_table(nb):
    it = nb.after["which_method"]

    def by_kmeans(X, k):
        fit = it.KMeans(k, n_init=1, tol=0, random_state=0).fit(X)
        return it.assignment_matrix(fit.labels_, k), fit.cluster_centers_

    def by_pca(X, k):
        fit = it.PCA(k, svd_solver="full").fit(X)
        return fit.transform(X), fit.components_

    shown = {}
    centred, units = it.digits - it.digits.mean(axis=0), np.where(np.arange(64) == 20, 1000, 1)
    for method, factorise, X in ("k-means", by_kmeans, it.digits), ("PCA", by_pca, centred):
        (Z, W), (_, more), (other_Z, _) = factorise(X, 3), factorise(X, 4), factorise(X * units, 3)
        shown[method] = {
            "one entry": (np.count_nonzero(Z, axis=1) == 1).all(),
            "orthonormal": np.allclose(W @ W.T, np.eye(3)),
            "averages": np.allclose(W, [X[column > 0].mean(axis=0) for column in Z.T]),
            "nested": all(np.isclose(more, row).all(axis=1).any() for row in W),
            "least squares": np.allclose(np.linalg.lstsq(Z, X)[0], W),
            "unit-free": np.allclose(Z @ Z.T, other_Z @ other_Z.T),
        }
    for method, properties in shown.items():
        assert properties == {key: who in (method, "both") for key, who in it.which_method.items()}
