"""The speeches, and the reference solutions of 05-factorizations."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from sklearn.decomposition import TruncatedSVD, non_negative_factorization, sparse_encode
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler
from solved import ROOT, solved


@pytest.fixture(scope="module")
def course():
    return solved("05-factorizations")


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_the_airfoils_are_those_of_the_previous_assignment():
    first, second = (ROOT / "source" / name for name in ("04-airfoils", "05-factorizations"))
    assert (first / "airfoils.npz").read_bytes() == (second / "airfoils.npz").read_bytes()


def test_there_are_82_speeches_without_the_transcribers_notes(course):
    assert len(course.speeches) == 82
    assert (course.years[0], course.years[-1]) == (1934, 2026)
    assert (np.diff(course.years) > 0).all()
    assert not any("applause]" in speech["text"].lower() for speech in course.speeches)
    assert (ROOT / "source" / "05-factorizations" / "speeches.json.xz").stat().st_size < 1e6


def test_the_second_lsa_component_follows_the_year(course):
    A = course.tf_idf(course.word_counts)
    lsa = TruncatedSVD(3, random_state=0).fit(A)
    correlation = np.corrcoef(lsa.transform(A)[:, 1], course.years)[0, 1]
    assert abs(correlation) == pytest.approx(0.93, abs=0.01)
    # The model answer quotes these words.
    late, early = course.top_words(np.sign(correlation) * lsa.components_[1], course.vocabulary, 8)
    assert {"shall", "nations", "peace", "world"} <= set(early)
    assert {"tonight", "thank", "jobs"} <= set(late)


def test_soft_threshold_solves_scikit_learns_lasso(course, rng):
    A = rng.normal(size=(6, 9))
    expected = sparse_encode(A, np.eye(9), algorithm="lasso_cd", alpha=0.6)
    assert_allclose(course.soft_threshold(A, 0.6), expected, atol=1e-12)


def test_largest_overlap_matches_scipy(course, rng):
    W = rng.normal(size=(6, 9))
    assert course.largest_overlap(W) == pytest.approx(np.abs(1 - pdist(W, "cosine")).max())


def test_nmf_update_matches_scikit_learn_and_never_raises_the_error(course, rng):
    X, Z, W = rng.random((12, 7)), rng.random((12, 3)), rng.random((3, 7))
    *expected, _ = non_negative_factorization(
        X, Z.copy(), W.copy(), 3, init="custom", solver="mu", max_iter=25, tol=0
    )
    errors = []
    for _ in range(25):
        errors.append(np.linalg.norm(X - Z @ W))
        Z, W = course.nmf_update(X, Z, W)
    assert_allclose(Z, expected[0])
    assert_allclose(W, expected[1])
    assert (np.diff(errors) <= 0).all()


@pytest.mark.parametrize("method", ["PCA", "Sparse PCA", "Dictionary learning", "NMF"])
def test_the_fitted_models_show_their_row_of_the_table(course, method):
    (Z, W), (_, fewer) = course.four_parts[method], course.two_parts[method]
    shown = [
        course.largest_overlap(W) < 0.01,
        np.mean(W == 0) > 1 / 3,
        np.mean(Z == 0) > 1 / 3,
        min(Z.min(), W.min()) >= 0,
        all(course.largest_overlap(np.vstack([W, part])) > 0.9999 for part in fewer),
    ]
    assert shown == course.properties[method]


def test_tf_idf_matches_scikit_learn(course, rng):
    counts = rng.poisson(0.8, (9, 14))
    counts[3] = counts[:, 5] = 0
    assert_allclose(course.tf_idf(counts), TfidfTransformer().fit_transform(counts).toarray())


def test_scale_columns_matches_scikit_learn_and_stores_no_more(course, rng):
    counts = rng.poisson(0.8, (9, 14))
    counts[3] = counts[:, 5] = 0
    scaled = course.scale_columns(scipy.sparse.csr_array(counts))
    assert_allclose(scaled.toarray(), StandardScaler(with_mean=False).fit_transform(counts))
    assert scaled.nnz == np.count_nonzero(counts)


def test_top_words_are_the_two_ends_in_order(course, rng):
    weight_of = dict(zip("abcdefghij", rng.normal(size=10), strict=True))
    ends = course.top_words(np.array([*weight_of.values()]), np.array([*weight_of]), 3)
    for end, reverse in zip(ends, [True, False], strict=True):
        assert list(end) == sorted(weight_of, key=weight_of.get, reverse=reverse)[:3]


def test_autoencoder_gradients_match_finite_differences(course, rng):
    X, E, D = rng.normal(1, 1, (8, 5)), rng.normal(size=(5, 2)), rng.normal(size=(2, 5))

    def loss(weights):
        encoder, decoder = weights[:10].reshape(5, 2), weights[10:].reshape(2, 5)
        return np.mean(np.linalg.norm(X @ encoder @ decoder - X, axis=1) ** 2)

    found, *gradients = course.autoencoder_gradients(X, E, D)
    assert found == pytest.approx(loss(np.append(E, D)))
    assert_allclose(np.append(*gradients), approx_fprime(np.append(E, D), loss), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_autoencoder_finds_the_pca_subspace(course, seed):
    losses, decoders = course.train_autoencoder(course.centred, 2, seed)
    Z, W = course.two_parts["PCA"]
    assert np.degrees(scipy.linalg.subspace_angles(decoders[-1].T, W.T).max()) < 2
    assert losses[-1] == pytest.approx(np.sum((course.centred - Z @ W) ** 2) / 400, rel=0.03)
