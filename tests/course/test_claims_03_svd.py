"""What the text of 03-svd says is what its cells find."""

import numpy as np
import pytest
from claims import run
from numpy.testing import assert_allclose
from sklearn.neighbors import NearestCentroid


@pytest.fixture(scope="module")
def nb():
    return run("03-svd")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def test_the_written_answers_have_the_points_that_the_title_gives(nb):
    written = [points for cell, points in nb.points.items() if not cell.startswith("check_")]
    assert (len(written), sum(written)) == (2, nb.number("title", "of which # are for two"))


def test_the_sizes_of_the_data(nb):
    it = nb.after["picture_outliers"]
    assert it.readings.shape == (nb.number("about_singular_values", "has # rows and 3"), 3)
    assert len(it.wine.data) == nb.number("about_standardize", "of # Italian wines")
    assert it.wine.data.shape[1] == nb.number("about_standardize", "holds # chemical")
    assert len(it.fitted) == nb.number("about_impostors", "components to # digits")
    assert len(it.normal) == nb.number("about_impostors", "from # others")
    assert len(it.model[1]) == nb.number("about_impostors", "We fit # components")
    features = nb.number("about_pca_svd", "With # features")
    assert features**2 * 8 / 1e9 == nb.about("about_pca_svd", "takes # GB")


def test_the_svd_finds_faint_directions_that_the_covariance_loses(nb):
    nb.says("about_pca_svd", "spread is only $10^{-9}$ of the largest")
    it = nb.after["same_components"]
    directions = it.pca_svd(np.random.default_rng(0).normal(size=(20, 6)), 6)[0]
    arms = np.array([1, 5e-9, 4e-9, 3e-9, 2e-9, 1e-9])[:, None] * directions
    X = np.vstack([arms, -arms])
    assert it.same_components(it.pca_svd(X, 6)[0], directions, 1e-5)
    assert not it.same_components(np.linalg.eigh(np.cov(X.T))[1].T[::-1], directions, 0.1)


def test_the_three_steps_are_the_svd_of_their_product(nb):
    it = nb.after["picture_three_steps"]
    U, s, Vt = np.linalg.svd(it.matrix)
    assert_allclose(np.diag(s), it.scaling)
    assert_allclose(np.abs(Vt @ it.first_turn.T), np.eye(2), atol=1e-12)
    assert_allclose(np.abs(U.T @ it.second_turn), np.eye(2), atol=1e-12)


def test_singular_values_of_three_and_zero_make_a_segment(nb):
    it = nb.after["geometry_answers"]
    assert it.geometry_answers["circle"] == "c"
    flat = it.second_turn @ np.diag([3, 0]) @ it.first_turn
    image = (flat @ [np.cos(it.around), np.sin(it.around)]).T
    length = nb.number("about_geometry_answers", "(c) a straight segment of length #")
    assert_allclose(np.ptp(image @ it.second_turn, axis=0), [length, 0], atol=0.01)


def test_without_centring_the_first_row_follows_the_mean(nb):
    it = nb.after["geometry_answers"]
    assert it.geometry_answers["uncentred"] == "b"
    assert abs(it.pca_svd(it.arc, 3)[0][-1, 2]) > 0.9  # as the hint for (c) says
    for shift in 100 * np.eye(3):
        centring, plain = (solver.fit(it.arc + shift).components_[0] for solver in it.solvers)
        assert abs(centring @ it.plane[0]) == pytest.approx(1)
        assert abs(plain @ shift) / 100 > 0.999


def test_the_routes_agree_and_scikit_learn_is_asked_for_the_svd(nb):
    nb.says("about_same_components", "we ask it for the SVD")
    nb.says("picture_same_components", 'svd_solver="full"')
    assert list(nb.after["picture_same_components"].agree.values()) == [True] * 3


def test_each_mean_error_is_the_variance_that_was_dropped(nb):
    it = nb.after["picture_reconstruct"]
    assert it.arc_ratios.sum() < 0.995
    variances = it.arc_shares * it.arc.var(axis=0).sum()
    for k, (_, errors) in it.rebuilt.items():
        assert errors.mean() == pytest.approx(variances[k:].sum())


def test_the_third_singular_value_is_zero_but_for_rounding(nb):
    first, _, third = nb.after["picture_singular_values"].fit.singular_values_
    assert third < 1e-13 * first


def test_the_traps_in_floating_point_are_real(nb):
    assert np.cumsum(np.full(10, 0.1))[-1] == nb.number("about_components_needed", "come to #.")
    nb.says("about_standardize", "a column of 0.1s")
    assert any(np.full(n, 0.1).std() > 0 for n in range(2, 50))


def test_proline_holds_nearly_all_the_variance(nb):
    it = nb.after["picture_standardize"]
    directions, shares = it.fits["As measured"]
    assert shares[0] == nb.about("about_wine_units", "explains # of the variance")
    spread = dict(zip(it.wine.feature_names, it.wine.data.std(axis=0), strict=True))
    assert abs(directions[0, it.wine.feature_names.index("proline")]) > 0.999
    assert spread.pop("proline") == nb.about("wine_units", "is about #,")
    assert spread.pop("magnesium") == nb.about("wine_units", "against # for magnesium")
    assert max(spread.values()) < nb.number("wine_units", "under # for all the rest")


def test_standardising_separates_the_cultivars(nb):
    nb.says("wine_units", "cultivars 2 and 3 overlap heavily")
    it = nb.after["picture_standardize"]
    right = {}
    for name, table in it.versions.items():
        scores = table @ it.fits[name][0].T
        right[name] = (
            NearestCentroid().fit(scores, it.wine.target).predict(scores) == it.wine.target
        )
    assert right["Standardised"].mean() > 0.95
    assert right["As measured"][it.wine.target > 0].mean() < 0.75
    assert np.sum(np.abs(it.fits["Standardised"][0][0]) > 0.2) >= 7


def test_only_the_left_and_right_edges_are_nearly_always_blank(nb):
    nb.says("about_wine_units", "left and right edges of the image are nearly always blank")
    blank = np.mean(nb.after["data"].digits == 0, axis=0).reshape(8, 8)
    assert blank[:, [0, -1]].min() > 0.9
    assert blank[[0, -1]].mean() < 0.6


def test_fitted_digits_have_smaller_errors_than_others(nb):
    it = nb.after["picture_outliers"]
    assert it.reconstruct(it.fitted, *it.model)[1].mean() < 0.97 * it.baseline.mean()


def test_the_detector_misses_only_the_averaged_digits(nb):
    nb.says("about_missed_outliers", "their errors are *smaller* than those of real digits")
    it = nb.after["picture_outliers"]
    assert it.flagged["real digits"] == pytest.approx(0.05, abs=0.03)
    assert min(it.flagged["pixels shuffled"], it.flagged["on their side"]) > 0.95
    assert it.flagged["four digits averaged"] < 0.01
    assert np.median(it.misfit["four digits averaged"]) < np.median(it.misfit["real digits"]) / 2


def test_with_all_components_the_errors_are_zero_but_for_rounding(nb):
    it = nb.after["picture_outliers"]
    basis = it.pca_svd(it.fitted, 64)[0]
    for images in it.suspects.values():
        assert_allclose(it.reconstruct(images, it.model[0], basis)[1], 0, atol=1e-18)


def test_wider_sketches_keep_more_and_scatter_less_and_scikit_learn_does_better(nb):
    nb.says("about_fit_incremental", "does better with the same $m$")
    it = nb.after["picture_randomized_pca"]
    kept = {m: np.array(it.kept)[it.widths == m] for m in (10, 20, 40)}
    assert kept[10].mean() < kept[20].mean() < kept[40].mean()
    assert kept[10].std() > kept[20].std() > kept[40].std()
    assert it.polished.n_components + it.polished.n_oversamples == 20
    assert it.variance_kept(it.polished.components_) > kept[20].max()


def test_streaming_turns_the_last_components_but_keeps_the_variance(nb):
    it = nb.after["picture_fit_incremental"]
    assert it.angles[:4].max() < 3 < it.angles[-4:].min()
    assert not it.same_components(it.at_once.components_, it.streamed.components_)
    exact, streamed = (it.variance_kept(fit.components_) for fit in (it.at_once, it.streamed))
    assert 0 < exact - streamed < 0.005
