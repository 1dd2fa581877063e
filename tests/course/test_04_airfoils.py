"""The airfoil data, and the reference solutions of 04-airfoils."""

import importlib.util

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from solved import ROOT, solved

UPPER_GAP = np.arange(30, 81)
LOWER_SURFACE = np.arange(96, 192)


@pytest.fixture(scope="module")
def course():
    return solved("04-airfoils")


@pytest.fixture(scope="module")
def script():
    spec = importlib.util.spec_from_file_location("airfoils", ROOT / "data" / "airfoils.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def median_inpainting_error(course, gap, k):
    seen = np.delete(np.arange(192), gap)
    errors = []
    for shape in course.shapes[course.n_train :]:
        filled = course.inpaint(shape[seen], seen, course.mean, course.components[:k])
        errors.append(course.rms(filled[gap], shape[gap]))
    return np.median(errors)


def naca_0012(x):
    return 0.6 * (0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1036 * x**4)


def naca_points():
    x = (1 + np.cos(np.linspace(0, 2 * np.pi, 121))) / 2
    return np.column_stack([x, naca_0012(x) * np.sign(60 - np.arange(121))])


def as_file(points, title="NACA 0012"):
    return "\r\n".join([title, *(f" {x:.7f}\t{y:.7f}" for x, y in points), "A closing remark"])


def test_the_file_is_small_and_a_fifth_is_held_out(course):
    path = ROOT / "source" / "04-airfoils" / "airfoils.npz"
    with np.load(path) as archive:
        assert archive["shapes"].dtype == np.float32
    assert path.stat().st_size < 2.2e6
    assert course.shapes.shape == (1864, 192, 2)
    assert len(set(course.names)) == 1864
    assert np.array_equal(course.X_test, course.shapes[-372:].reshape(372, -1))


def test_outlines_have_unit_chord_and_neither_cross_nor_double_back(course):
    shapes = course.shapes
    assert np.abs((shapes[:, 0] + shapes[:, -1]) / 2 - [1, 0]).max() < 1e-5
    assert np.abs(shapes[:, 95:97]).max() < 2e-4
    assert (shapes[:, 95, 1] > 0).all() and (shapes[:, 96, 1] < 0).all()
    upper, lower = shapes[:, 95::-1], shapes[:, 96:]
    assert (np.diff(upper[..., 0]) >= 0).all() and (np.diff(lower[..., 0]) >= 0).all()
    for top, bottom in zip(upper, lower, strict=True):
        assert (top[:, 1] - np.interp(top[:, 0], *bottom.T)).min() > -1.2e-4


def test_no_airfoil_has_a_twin(course):
    assert not KDTree(course.shapes.reshape(1864, -1)).query_pairs(4.9e-4, p=np.inf)


def test_two_components_hold_92_percent_and_some_columns_hardly_vary(course):
    assert course.variances[:2].sum() / course.variances.sum() == pytest.approx(0.925, abs=1e-3)
    spread = course.X_train.std(axis=0)
    assert spread.min() < 1e-3 * spread.max()


def test_the_script_undoes_a_shift_a_turn_and_a_scale(script):
    moved = (
        100 * naca_points() @ np.array([[np.cos(0.1), np.sin(0.1)], [-np.sin(0.1), np.cos(0.1)]])
    )
    outline = script.resampled(script.read_outline(as_file(moved + [3, -2])))
    script.require_simple(outline)
    half = naca_0012(outline[:, 0].clip(min=0))
    assert_allclose(outline[:, 1], half * np.repeat([1, -1], 96), atol=2e-4)


@pytest.mark.parametrize(
    "text, reason",
    [
        (as_file(naca_points(), "NACA 0012 (C) A. Designer"), "copyright mark"),
        (as_file(np.delete(naca_points(), range(20, 40), axis=0)), "gap between points"),
        (as_file(naca_points()[:-15]), "gap at the trailing edge"),
        (as_file(naca_points()[np.r_[:30, 31, 30, 32:121]]), "doubles back"),
        (as_file(naca_points()[::-1]), "surfaces cross"),
    ],
    ids=["copyright", "gap", "open", "doubles back", "crosses"],
)
def test_the_script_leaves_out_bad_outlines(script, text, reason):
    with pytest.raises(script.Unusable, match=reason):
        script.require_simple(script.resampled(script.read_outline(text)))


def test_mode_shapes_match_scikit_learn(course, rng):
    fit = PCA(3, whiten=True).fit(rng.normal(2, 3, (20, 8)))
    steps = rng.normal(size=5)
    walked = course.mode_shapes(fit.mean_, fit.components_[1], fit.explained_variance_[1], steps)
    assert_allclose(walked, fit.inverse_transform(np.outer(steps, [0, 1, 0])).reshape(5, 4, 2))


def test_the_first_modes_are_thickness_and_camber(course):
    for mode, is_thickness in zip(course.components, [True, False], strict=False):
        rise = mode[1::2]
        apart, together = rise[95::-1] - rise[96:], rise[95::-1] + rise[96:]
        assert (np.linalg.norm(apart) > np.linalg.norm(together)) == is_thickness


@pytest.mark.parametrize("k", [1, 4, 7])
def test_reconstruct_matches_scikit_learn(course, rng, k):
    train, new = rng.normal(2, 3, (30, 7)), rng.normal(-1, 2, (5, 7))
    full, cut = PCA().fit(train), PCA(k).fit(train)
    rebuilt = course.reconstruct(new, full.mean_, full.components_, k)
    assert_allclose(rebuilt, cut.inverse_transform(cut.transform(new)))


def test_the_error_plot_shows_both_curves_on_a_log_axis(course):
    course.plot_errors(np.array([1, 5]), np.array([0.1, 0.01]), np.array([0.2, 0.03]))
    axes = plt.gca()
    plt.close()
    assert [line.get_ydata().tolist() for line in axes.lines] == [[0.1, 0.01], [0.2, 0.03]]
    assert axes.get_yscale() == "log"


def test_the_chosen_k_denoises_held_out_scans_best(course):
    scans = np.random.default_rng(0).normal(course.X_test, 0.003)
    errors = [
        course.rms(course.reconstruct(scans, course.mean, course.components, k), course.X_test)
        for k in [*range(40), 384]
    ]
    assert course.choose_k(course.variances, 0.003) == 15
    assert errors[15] < 1.01 * min(errors) < 0.003 / 4
    assert errors[-1] == pytest.approx(0.003, rel=0.01)


def test_joint_samples_follow_scipys_kernel_density(course, rng):
    Z = rng.exponential(3, (200, 1))
    expected = scipy.stats.gaussian_kde(Z.T, bw_method=0.4).resample(5000, seed=rng)
    found = course.sample_jointly(Z, 5000, 0.4, rng)
    assert scipy.stats.ks_2samp(found[:, 0], expected[0]).pvalue > 1e-3


def test_separate_samples_keep_each_column_but_cross_far_more_often(course, rng):
    def crossed(latent):
        heights = (course.mean + latent @ course.components[:20])[:, 1::2]
        return np.mean((heights[:, 95::-1] - heights[:, 96:]).min(axis=1) < -0.001)

    Z = course.scores[:, :20]
    separate = course.sample_separately(Z, 3000, rng)
    for drawn, column in zip(separate.T, Z.T, strict=True):
        assert scipy.stats.ks_2samp(drawn, column).pvalue > 1e-3
    assert crossed(separate) > 0.1
    assert crossed(course.sample_jointly(Z, 3000, 0.1, rng)) < 0.02


@pytest.mark.parametrize("p, m, k", [(30, 11, 6), (5, 5, 3), (6, 2, 4), (4, 1, 1)])
def test_inpaint_matches_scikit_learn(course, rng, p, m, k):
    centre, modes = rng.normal(size=(p, 2)), rng.normal(size=(p, 2, k))
    points, xy = rng.permutation(p)[:m], rng.normal(size=(m, 2))
    fit = LinearRegression(fit_intercept=False)
    fit.fit(np.vstack(modes[points]), np.hstack(xy - centre[points]))
    filled = course.inpaint(xy, points, centre.ravel(), np.vstack(modes).T)
    assert_allclose(filled, centre + modes @ fit.coef_)


def test_median_inpainting_error_is_near_three_thousandths_of_the_chord(course):
    assert median_inpainting_error(course, UPPER_GAP, 10) == pytest.approx(0.0025, abs=1e-4)


def test_more_components_make_a_hidden_lower_surface_worse(course):
    few, many = (median_inpainting_error(course, LOWER_SURFACE, k) for k in (3, 10))
    assert 0.01 < few < many / 3


def test_point_uncertainty_is_the_spread_of_repeated_scans(course, rng):
    modes, points = scipy.linalg.orth(rng.normal(size=(16, 3))).T, np.array([6, 1, 4])
    scans = rng.normal(0, 0.2, (2000, 3, 2))
    outlines = [course.inpaint(scan, points, np.zeros(16), modes) for scan in scans]
    spread = np.sqrt(np.var(outlines, axis=0).sum(axis=1))
    assert_allclose(course.point_uncertainty(points, modes, 0.2), spread, rtol=0.07)


@pytest.mark.parametrize("p, m, k", [(30, 11, 6), (5, 5, 3), (6, 1, 9), (4, 1, 1)])
def test_inpaint_noisy_is_ridge_regression_on_whitened_coordinates(course, rng, p, m, k):
    centre, modes = rng.normal(size=(p, 2)), rng.normal(size=(p, 2, k))
    points, xy, variances = rng.permutation(p)[:m], rng.normal(size=(m, 2)), rng.uniform(1, 9, k)
    fit = Ridge(alpha=0.7**2, fit_intercept=False)
    fit.fit(np.vstack(modes[points]) * variances**0.5, np.hstack(xy - centre[points]))
    filled = course.inpaint_noisy(xy, points, centre.ravel(), np.vstack(modes).T, variances, 0.7)
    assert_allclose(filled, centre + modes * variances**0.5 @ fit.coef_)


def test_inpaint_noisy_runs_from_least_squares_to_the_mean_shape(course):
    seen = np.delete(np.arange(192), UPPER_GAP)
    given = course.shapes[-1][seen], seen, course.mean, course.components[:10]
    exact, useless = (course.inpaint_noisy(*given, course.variances[:10], it) for it in (1e-9, 1e6))
    assert_allclose(exact, course.inpaint(*given), atol=1e-9)
    assert_allclose(useless.ravel(), course.mean, atol=1e-9)
