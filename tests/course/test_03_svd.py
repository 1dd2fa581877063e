"""Hold the solutions of 03-svd to published figures, and to scikit-learn on random inputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd
from solved import solved
from strictly import assert_strictly_close

SHAPES = [(50, 6, 3), (7, 20, 4), (30, 1, 1), (12, 5, 5)]


@pytest.fixture(scope="module")
def svd():
    return solved("03-svd")


def cloud(n, d):
    rng = np.random.default_rng([n, d])
    return rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + rng.uniform(-9, 9, d)


def assert_same_rows(actual, expected):
    signs = np.sign(np.sum(actual * expected, axis=1, keepdims=True))
    assert_strictly_close(actual * signs, expected, atol=1e-8)


def test_published_figures_of_the_arc(svd):
    components, ratios = svd.pca_svd(svd.arc, 2)
    assert_allclose(ratios, [0.84248607, 0.14631839], atol=1e-8)
    assert_same_rows(components[:1], np.array([[0.93636116, 0.29854881, 0.18465208]]))
    _, errors = svd.reconstruct(svd.arc, svd.arc.mean(axis=0), components)
    assert errors.mean() == pytest.approx(0.01017034, abs=1e-8)


def test_published_singular_values_of_collinear_features(svd):
    components, ratios = svd.pca_svd(svd.readings, 3)
    singular_values = np.sqrt(ratios * 200 * svd.readings.var(axis=0).sum())
    assert_allclose(singular_values, [80.2201472, 9.62128427, 0], atol=1e-7)
    assert_same_rows(components[2:], np.array([[1, 1, -2]]) / np.sqrt(6))


def test_the_answers_about_singular_values_are_true(svd):
    once, twice = (PCA(svd_solver="full").fit(np.tile(svd.readings, (n, 1))) for n in (1, 2))
    s, scores = once.singular_values_[0], once.transform(svd.readings)
    formulas = {"a": s / 200, "b": s / 200**0.5, "c": s**2 / 200, "d": s**2 / 200**2}
    assert formulas[svd.spectrum_answers["variance"]] == pytest.approx(scores[:, 0].var())

    vanishing = {
        "a": svd.readings[:, 2].std(),
        "b": scores[:, 2].std(),
        "c": np.abs(np.corrcoef(svd.readings.T)[2, :2]).max(),
        "d": np.abs(once.components_[:2, 2]).max(),
    }
    assert [key for key in vanishing if vanishing[key] < 1e-9] == [svd.spectrum_answers["third"]]

    factors = {"a": (1, 1), "b": (2, 2), "c": (2, 1), "d": (2**0.5, 1)}
    variance = twice.transform(np.tile(svd.readings, (2, 1)))[:, 0].var()
    growth = twice.singular_values_[0] / s, variance / scores[:, 0].var()
    assert growth == pytest.approx(factors[svd.spectrum_answers["doubled"]])


@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_fit_and_reconstruction_match_scikit_learn(svd, n, d, k):
    X, new = cloud(n, d), cloud(9, d)
    model = PCA(k, svd_solver="full").fit(X)
    components, ratios = svd.pca_svd(X, k)
    assert_same_rows(components, model.components_)
    assert_strictly_close(ratios, model.explained_variance_ratio_)

    rebuilt, errors = svd.reconstruct(new, model.mean_, components)
    expected = model.inverse_transform(model.transform(new))
    assert_strictly_close(rebuilt, expected)
    assert_strictly_close(errors, np.linalg.norm(new - expected, axis=1) ** 2, atol=1e-9)


def test_three_routes_give_the_same_components(svd):
    X = cloud(40, 5)
    components, _ = svd.pca_svd(X, 5)
    assert svd.same_components(components, np.linalg.eigh(np.cov(X.T))[1].T[::-1])
    assert svd.same_components(components, PCA().fit(X).components_)


def test_same_components_forgives_only_the_sign_of_a_row(svd):
    A = np.array([[0.6, 0.8], [0.8, -0.6]])
    assert svd.same_components(A, A * [[-1], [1]])
    assert svd.same_components(A, A + 9e-7)
    assert svd.same_components(A, A + 2e-6, tol=1e-5)
    for other in A * [-1, 1], A[::-1], A[:1], A + 2e-6:
        assert not svd.same_components(A, other)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.8, 0.95, 0.99])
def test_components_needed_matches_scikit_learn(svd, share):
    _, ratios = svd.pca_svd(svd.digits, 64)
    assert svd.components_needed(ratios, share) == PCA(share).fit(svd.digits).n_components_


def test_components_needed_at_the_edges(svd):
    assert svd.components_needed(np.array([0.5, 0.25, 0.25]), 0.75) == 2
    assert svd.components_needed(np.full(10, 0.1), 1.0) == 10


def test_standardize_matches_scikit_learn(svd):
    for X in svd.wine.data, svd.digits, np.column_stack([cloud(30, 3), np.full(30, 0.1)]):
        assert_allclose(svd.standardize(X), StandardScaler().fit_transform(X), atol=1e-9)


def test_proline_dominates_the_wines_until_they_are_standardised(svd):
    (first,), (share,) = svd.pca_svd(svd.wine.data, 1)
    assert svd.wine.feature_names[np.abs(first).argmax()] == "proline"
    assert share == pytest.approx(0.998, abs=5e-4)
    assert np.abs(svd.pca_svd(svd.standardize(svd.wine.data), 1)[0]).max() < 0.5


def test_normal_samples_are_flagged_at_the_given_rate(svd):
    errors = np.random.default_rng(0).exponential(size=1000)
    flags = svd.flag_outliers(errors, errors, 0.05)
    assert set(np.flatnonzero(flags)) == set(np.argsort(errors)[-50:])


def test_randomized_pca_matches_scikit_learn_on_the_same_sketch(svd):
    X = cloud(60, 15)
    omega = np.random.RandomState(3).normal(size=(15, 6))
    *_, expected = randomized_svd(
        X - X.mean(axis=0), 4, n_oversamples=2, n_iter=0, transpose=False, random_state=3
    )
    assert_same_rows(svd.randomized_pca(X, 4, omega), expected)


def test_incremental_fit_from_a_memory_map(svd, tmp_path):
    X = cloud(120, 6)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for k, whole in (6, PCA(6)), (2, IncrementalPCA(2, batch_size=30)):
        model = svd.fit_incremental((mapped[i : i + 30] for i in range(0, 120, 30)), k)
        assert_same_rows(model.components_, whole.fit(X).components_)
