"""The solutions of 01-pca, held to published figures and to SciPy and scikit-learn."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.spatial.distance import pdist
from scipy.stats import variation
from sklearn.covariance import empirical_covariance
from sklearn.decomposition import PCA
from solved import solved
from strictly import assert_strictly_close


@pytest.fixture(scope="module")
def course():
    return solved("01-pca")


@pytest.fixture(params=[(50, 2), (200, 7), (6, 15), (9, 9), (12, 1)], ids=str)
def X(request):
    rng = np.random.default_rng(request.param)
    d = request.param[1]
    return rng.normal(3, 1, request.param) @ rng.normal(size=(d, d))


@pytest.fixture
def axes():
    yield plt.figure().gca()
    plt.close("all")


def test_published_covariance(course):
    published = [[0.99315313, 0.82347589], [0.82347589, 1.01281397]]
    assert_allclose(course.sample_covariance(course.cloud), published, atol=1e-8)


@pytest.mark.parametrize(
    ("u", "published"), [((1, 0), 0.60233644), ((1, 1), 0.42054014), ((2, 0), 2.40934576)]
)
def test_published_variances_of_projections(course, u, published):
    assert_allclose(course.project(course.ten_points, np.array(u)).var(), published, atol=1e-8)


def test_published_pca_of_an_arc(course):
    random = np.random.RandomState(4)
    angles = random.rand(60) * 3 * np.pi / 2 - 0.5
    x = np.cos(angles) + np.sin(angles) / 2 + 0.05 * random.randn(60)
    y = 0.7 * np.sin(angles) + 0.05 * random.randn(60)
    arc = np.column_stack([x, y, 0.1 * x + 0.3 * y + 0.1 * random.randn(60)])
    _, components, variances = course.pca(arc, 3)
    assert_allclose(variances[:2] / variances.sum(), [0.84248607, 0.14631839], atol=1e-8)
    assert_allclose(abs(components[0]), [0.93636116, 0.29854881, 0.18465208], atol=1e-8)
    assert_allclose(variances[2], 0.01017034, atol=1e-8)


def test_contrast_matches_scipy(course, X):
    assert_allclose(course.distance_contrast(X), variation(pdist(X)))


def test_projections_match_least_squares(course, X):
    u = np.arange(2.0, X.shape[1] + 2)
    along = np.linalg.lstsq(u[:, None], X.T, rcond=None)[0][0]
    assert_allclose(course.project(X, u), along * np.sum(u**2))
    assert_allclose(course.project_onto_line(X, u), along[:, None] * u)


def test_covariance_matches_scikit_learn(course, X):
    assert_strictly_close(course.sample_covariance(X), empirical_covariance(X))


def test_eigenpairs_match_scipy(course, X):
    C = empirical_covariance(X)
    values, vectors = course.sorted_eigenpairs(C)
    assert_allclose(values, eigh(C, eigvals_only=True)[::-1], atol=1e-10)
    assert_allclose(vectors @ C @ vectors.T, np.diag(values), atol=1e-10)
    assert_allclose(vectors @ vectors.T, np.eye(len(C)), atol=1e-10)


def test_pca_matches_scikit_learn(course, X):
    n, d = X.shape
    for k in 1, min(n - 1, d):
        model = PCA(k, svd_solver="full").fit(X)
        scores, components, variances = course.pca(X, k)
        signs = np.sign(np.sum(components * model.components_, axis=1))
        assert_allclose(components * signs[:, None], model.components_, atol=1e-8)
        assert_allclose(scores * signs, model.transform(X), atol=1e-8)
        assert_allclose(variances, model.explained_variance_ * (n - 1) / n)


def test_whitening_matches_scikit_learn(course, X):
    model = PCA(min(3, X.shape[1]), whiten=True).fit(X[:-2])
    fit = model.mean_, model.components_, model.explained_variance_
    Y = model.transform(X)
    assert_allclose(course.whiten(X, *fit), Y, atol=1e-9)
    assert_allclose(course.unwhiten(Y, *fit), model.inverse_transform(Y), atol=1e-9)


def test_the_variance_curve_runs_between_the_eigenvalues(course, axes):
    course.plot_variance_by_angle(course.cloud, np.arange(0, 180, 0.25))
    angles, heights = axes.lines[0].get_data()
    assert_allclose([heights.max(), heights.min()], course.pca(course.cloud, 2)[2], rtol=1e-4)
    assert angles[heights.argmin()] - angles[heights.argmax()] == 90
    assert_allclose(heights[:360] + heights[360:], course.cloud.var(axis=0).sum())


def test_the_scree_plot_matches_scikit_learn(course, axes):
    course.plot_scree(course.pca(course.digits, 64)[2])
    ratios = PCA().fit(course.digits).explained_variance_ratio_
    assert_allclose(axes.containers[0].datavalues, ratios, atol=1e-12)
    assert_allclose(axes.lines[0].get_ydata(), ratios.cumsum())


def test_the_model_answer_on_whitening_is_true_of_the_digits(course):
    variances = course.pca(course.digits, 64)[2]
    assert np.sum(variances < 1e-10) == np.sum(~course.digits.any(axis=0)) == 3
    assert 0.1 / np.sqrt(variances[0]) < 0.01
    assert round(0.1 / np.sqrt(variances[60])) == 5
