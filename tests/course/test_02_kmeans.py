"""The solutions of 02-kmeans, held to published figures and to SciPy and scikit-learn."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.vq import kmeans2, vq
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import OneHotEncoder
from solved import solved


@pytest.fixture(scope="module")
def course():
    return solved("02-kmeans")


@pytest.fixture(params=[(200, 2, 5), (60, 8, 3), (9, 20, 2), (40, 1, 4), (10, 3, 1)], ids=str)
def problem(request):
    n, d, k = request.param
    X = np.random.default_rng(request.param).normal(5, 2, (n, d))
    return X, X[:k].copy()


def nearest_cost(course, X, centroids):
    return course.clustering_cost(X, centroids, vq(X, centroids)[0])


def test_published_centres(course):
    X, _ = make_blobs(10, centers=3, random_state=10)
    runs = [course.kmeans(X, X[i : i + 3], 10) for i in range(8)]
    centroids, _ = min(runs, key=lambda run: course.clustering_cost(X, *run))
    published = [(-0.105567, -5.650137), (2.048619, 5.512261), (5.757454, -9.480736)]
    assert_allclose(sorted(centroids.tolist()), published, atol=1e-6)


def test_costs_of_the_first_guess_and_of_the_best_clustering(course):
    best = course.kmeans(course.blobs, course.first_guess, 20)
    assert_allclose(nearest_cost(course, course.blobs, course.first_guess), 841.325424, atol=1e-6)
    assert_allclose(course.clustering_cost(course.blobs, *best), 286.340646, atol=1e-6)
    assert nearest_cost(course, course.blobs, course.better_centroids) < 350


@pytest.mark.parametrize("n_iter", [1, 2, 30])
def test_kmeans_and_its_cost_match_scikit_learn(course, problem, n_iter):
    X, start = problem
    model = KMeans(len(start), init=start, n_init=1, max_iter=n_iter, tol=0).fit(X)
    centroids, labels = course.kmeans(X, start, n_iter)
    assert_allclose(centroids, model.cluster_centers_)
    assert_array_equal(labels, model.labels_)
    assert_allclose(course.clustering_cost(X, centroids, labels), model.inertia_)
    assert_array_equal(start, X[: len(start)])


def test_an_empty_cluster_and_an_integer_start_match_scipy(course, problem):
    X, start = problem
    start = np.vstack([np.full(X.shape[1], 99), start]).astype(int)
    with pytest.warns(UserWarning, match="empty"):
        expected, _ = kmeans2(X, start.astype(float), iter=3, minit="matrix")
    assert_allclose(course.kmeans(X, start, 3)[0], expected)


def test_the_cost_never_rises(course, problem):
    X, start = problem
    costs = [course.clustering_cost(X, *course.kmeans(X, start, rounds)) for rounds in range(8)]
    assert costs == sorted(costs, reverse=True)


def test_seeding_probabilities_match_scipy(course, problem):
    squares = vq(*problem)[1] ** 2
    assert_allclose(course.seeding_probabilities(*problem), squares / squares.sum(), atol=1e-12)


def test_the_factorisation_has_the_cost_of_the_clustering(course, problem):
    X, start = problem
    W, labels = course.kmeans(X, start, 2)
    Z = course.assignment_matrix(labels, len(W))
    assert_array_equal(Z, OneHotEncoder().fit_transform(labels[:, None]).toarray())
    assert_allclose(np.linalg.norm(X - Z @ W) ** 2, course.clustering_cost(X, W, labels))


def test_the_elbow_plot_keeps_the_best_run(course):
    axes = plt.figure().gca()
    course.plot_elbow(np.array([2, 5]), np.array([[9.0, 7.0, 8.0], [3.0, 4.0, 6.0]]))
    plt.close("all")
    assert axes.lines[0].get_xydata().tolist() == [[2, 7], [5, 3]]


def test_the_excess_cost_is_what_scipys_update_saves_in_each_cluster(course, problem):
    X, start = problem
    means, labels = kmeans2(X, start, iter=1, minit="matrix")
    saved = np.sum((X - start[labels]) ** 2 - (X - means[labels]) ** 2, axis=1)
    assert_allclose(course.excess_cost(X, start, labels), np.bincount(labels, saved), atol=1e-9)
    assert_allclose(course.excess_cost(X, means, labels), 0, atol=1e-9)
