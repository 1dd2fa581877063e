"""What the text of 01-pca says is what its cells find."""

import numpy as np
import pytest
from claims import run
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import NearestCentroid


@pytest.fixture(scope="module")
def nb():
    return run("01-pca")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def test_the_sizes_of_the_data(nb):
    it = nb.after["data"]
    assert it.digits.shape == (nb.number("data-text", "and # handwritten digits"), 64)
    assert (len(it.ten_points), len(it.cloud)) == (10, 1000)
    assert (it.digits.min(), it.digits.max()) == (0, nb.number("noise-text", "from 0 to #"))


def test_the_digits_could_fill_almost_none_of_the_cells(nb):
    n, d = nb.after["data"].digits.shape
    assert n == nb.number("contrast-text", "In the plane, # points")
    assert 2.0**d / 1e19 == nb.about("contrast-text", r"about $# \times 10^{19}$ cells")
    assert np.log10(2.0**d / n) == nb.about("contrast-text", "at most one in $10^{#}$")
    assert 2.0**d / n > 1e16


def test_in_a_large_cube_the_nearest_point_is_almost_as_far_as_the_farthest(nb):
    it = nb.after["far_neighbours"]
    assert it.far_neighbours == "c"
    assert (np.diff(it.contrasts) < 0).all()
    distances = np.sort(squareform(pdist(np.random.default_rng(0).random((60, 1000)))))
    assert (distances[:, 1] > 0.85 * distances[:, -1]).all()
    assert distances[:, 1].min() > 10


def test_doubling_the_direction_makes_the_variance_four_times_as_large(nb):
    it = nb.after["project-picture"]
    variance = dict(zip(it.directions, np.var(it.shadows, axis=1), strict=True))
    assert variance[2, 0] == nb.about("why_unit_length", "(2, 0) gives #")
    assert variance[1, 0] == nb.about("why_unit_length", "four times the # of (1, 0)")
    assert variance[2, 0] == pytest.approx(4 * variance[1, 0])


def test_the_right_hand_panel_overshoots(nb):
    nb.says("why_unit_length", "overshoot as in the right-hand panel")
    left, right = np.linalg.norm(list(nb.after["line-picture"].versions.values()), axis=2)
    assert (right > left).all()


def test_the_covariance_of_the_pixels_has_stripes_and_blank_rows(nb):
    C = nb.after["covariance-picture"].pixel_covariance
    strongest = max(range(1, 64), key=lambda offset: np.diag(C, offset).mean())
    assert strongest == nb.number("covariance-think", "red stripes # places")
    assert not C.any(axis=1).all()


def test_what_holds_for_every_variance_curve(nb):
    it = nb.after["angle_facts"]
    facts = []
    for X in it.cloud, it.ten_points:
        it.plot_variance_by_angle(X, np.arange(180))
        curve = it.plt.gca().lines[0].get_ydata()
        it.plt.close()
        turned = np.roll(curve, 90)
        holds = {
            "a": abs(curve.argmax() - curve.argmin()) == 90,
            "b": curve.argmax() == 45,
            "c": np.allclose(curve, turned),
            "d": np.ptp(curve + turned) < 1e-9,
        }
        facts.append({letter for letter in holds if holds[letter]})
    assert facts[0] & facts[1] == set(it.angle_facts)


def test_the_cost_of_a_grid_of_angles(nb):
    angles = nb.number("eigen-text", "In the plane, # angles")
    assert angles * nb.number("eigen-text", "in steps of #°") == 180
    assert angles**4 / 1e9 * 1000 == nb.about("eigen-text", "takes # milliseconds for $d = 5$")
    assert angles**9 / 1e9 / 86400 == nb.about("eigen-text", "and # days for $d = 10$")
    assert 63 * np.log10(angles) == nb.about("eigen-text", "about $10^{#}$ points")


def test_the_gradient_at_the_peak_points_out_of_the_sphere(nb):
    nb.says("eigen-text", r"$\nabla f = 2\,C u$")
    it = nb.after["sorted_eigenpairs"]
    C = it.sample_covariance(it.ten_points)
    values, vectors = it.sorted_eigenpairs(C)
    gradient = approx_fprime(vectors[0], lambda u: u @ C @ u)
    assert_allclose(gradient, values[0] * 2 * vectors[0], rtol=1e-5)


def test_a_negative_correlation_moves_the_eigenvalues_apart(nb):
    it = nb.after["negative_correlation"]
    assert it.negative_correlation == "b"
    for rho in -0.1, -0.5, -1:
        values, vectors = it.sorted_eigenpairs(np.array([[1, rho], [rho, 1]]))
        assert_allclose(values, [1 - rho, 1 + rho], atol=1e-12)
        assert abs(vectors[0] @ [1, -1]) == pytest.approx(np.sqrt(2))


def test_two_scores_pull_several_digits_apart(nb):
    nb.says("scores-question", "two scores already pull several digits apart")
    it = nb.after["pca-picture"]
    plane, labels = it.digit_scores[:, :2], it.digit_labels
    guesses = NearestCentroid().fit(plane, labels).predict(plane)
    assert sum(np.mean(guesses[labels == digit] == digit) > 0.7 for digit in range(10)) >= 3


def test_the_scores_are_uncorrelated_but_not_independent(nb):
    it = nb.after["uncorrelated_scores"]
    assert it.uncorrelated_scores == "d"
    assert_allclose(it.score_covariance, np.diag(np.diag(it.score_covariance)), atol=1e-8)
    assert np.trace(it.score_covariance) < 0.7 * np.trace(it.pixel_covariance)
    first, second = it.digit_scores[:, :2].T
    spreads = [part.std() for part in np.array_split(second[first.argsort()], 6)]
    assert max(spreads) > 1.5 * min(spreads)


def test_whitening_makes_the_cloud_round_and_can_be_undone(nb):
    it = nb.after["whiten-picture"]
    assert_allclose(it.sample_covariance(it.white_cloud), np.eye(2), atol=1e-9)
    assert_allclose(it.stages["Restored"], it.cloud, atol=1e-9)


def test_whitening_magnifies_the_noise_in_the_last_components(nb):
    it, answer = nb.after["noise-picture"], "whitening_and_noise"
    noise = (it.noisy_digits - it.digits).std()
    assert noise == nb.about("noise-text", "standard deviation #,")
    spread = it.moved.std(axis=0)
    assert len(spread) == nb.number("noise-question", "stop at # of the 64")
    assert spread[0] < nb.number(answer, "under # for the first")
    assert spread[-1] == nb.about(answer, "about # for the 61st")
    assert it.digit_variances[int(nb.number(answer, "30 or # whose")) - 1] > 100 * noise**2
    nb.says(answer, "three pixels are blank in every digit")
    assert np.sum(~it.digits.any(axis=0)) == np.sum(it.digit_variances < 1e-9) == 3
