"""What the text of 04-airfoils says is what its cells find."""

import numpy as np
import pytest
from claims import run
from sklearn.linear_model import LinearRegression

UPPER_GAP, LOWER_SURFACE = "Points 30 to 80 hidden", "Lower surface hidden"


@pytest.fixture(scope="module")
def nb():
    return run("04-airfoils")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def thickness(it, latent):
    """Return each outline's thickness at each pair of points, from the nose to the tail."""
    heights = (it.mean + latent @ it.components[: latent.shape[1]])[:, 1::2]
    return heights[:, 95::-1] - heights[:, 96:]


def median_errors(it, gap, kind):
    return dict(zip(it.sizes, it.medians[gap, kind], strict=True))


def test_the_data_and_the_variance_of_two_components(nb):
    it = nb.after["data"]
    assert len(it.shapes) == nb.number("data-text", "These are # real airfoils")
    assert it.X_train.shape[1] == nb.number("data-text", "$2p = #$")
    assert it.X_train.std(axis=0).reshape(-1, 2)[95:97].max() < 1e-4
    share = it.variances[:2].sum() / it.variances.sum()
    assert 0 < share - nb.number("mode_shapes-text", "hold over # of the variance") < 0.01


def test_the_first_walk_changes_the_thickness_and_the_second_the_camber(nb):
    it = nb.after["mode_meaning"]
    assert it.mode_meaning == "c"
    for walk, mostly_thickness in zip(it.walks, [True, False], strict=False):
        rise = (walk[-1] - walk[0])[:, 1]
        upper, lower = rise[95::-1], rise[96:]
        assert (upper @ lower < 0) == mostly_thickness


def test_the_small_model_overfits_but_its_held_out_error_never_rises(nb):
    it = nb.after["held_out_trend"]
    assert len(it.rows) == nb.number("held_out_trend-text", "fitted to # airfoils")
    training, held_out = it.curves
    assert held_out[-1] > 5 * training[-1]
    assert it.held_out_trend == "a"
    strange = np.random.default_rng(0).normal(size=(20, 384))
    for X in it.X_test, strange:
        for basis in it.fit.components_, it.fit.components_[::-1]:
            errors = [it.rms(it.reconstruct(X, it.fit.mean_, basis, k), X) for k in range(40)]
            assert np.diff(errors).max() < 1e-12


def test_the_error_of_denoising_falls_and_then_rises_to_the_noise(nb):
    it = nb.after["choose_k-picture"]
    assert it.noise == nb.number("choose_k-text", r"$\sigma = #$")
    assert it.chosen == nb.number("denoising", "Beyond about $k = #$")
    from_truth = [it.rms(it.cleaned[k], it.X_test) for k in it.tried]
    best = it.tried.index(it.chosen)
    assert (np.diff(from_truth[: best + 1]) < 0).all() and (np.diff(from_truth[best:]) > 0).all()
    assert from_truth[-1] == nb.about("denoising-text", "end at # when")
    from_scans = [it.rms(it.cleaned[k], it.scans) for k in it.tried]
    assert (np.diff(from_scans) < 0).all() and from_scans[-1] < 1e-12


def test_the_symmetric_airfoils_line_a_straight_edge(nb):
    it = nb.after["latent-picture"]
    assert it.symmetric.sum() == nb.number("latent-text", "the # training airfoils")
    nb.says("latent-picture", f"< {nb.number('latent-text', 'to within #.')}")
    z1, z2 = it.scores[:, :2].T
    above = z2 - np.polyval(np.polyfit(z1[it.symmetric], z2[it.symmetric], 1), z1)
    assert above[it.symmetric].std() < 0.05 * above.std()
    assert np.mean(above * np.sign(above.mean()) < -0.02) < 0.01


def test_the_edge_is_where_the_camber_is_zero_and_not_the_thickness(nb):
    it = nb.after["straight_edge"]
    assert it.straight_edge == "b"
    camber = it.heights.mean(axis=1)
    fit = LinearRegression().fit(it.scores[:, :2], camber)
    assert fit.score(it.scores[:, :2], camber) > 0.95
    assert np.mean(camber < -0.001) < 0.02
    thickest = thickness(it, it.scores).max(axis=1)
    assert thickest[it.symmetric].max() == thickest.max()


def test_a_third_of_each_set_cross_a_little_because_most_trailing_edges_are_sharp(nb):
    nb.says("sampling-picture-text", "About a third of the outlines in each set")
    it = nb.after["sampling-picture"]
    assert np.mean(it.shapes[:, 0, 1] - it.shapes[:, -1, 1] < 1e-4) > 0.6
    for population in it.populations.values():
        crossing = thickness(it, population).min(axis=1) < 0
        assert crossing.mean() == pytest.approx(1 / 3, abs=0.06)


def test_the_figure_counts_by_the_rule_in_the_text_and_separate_samples_fail_most(nb):
    it = nb.after["sampling-picture"]
    limit = nb.number("sampling-picture-text", "**by more than #**")
    shares = []
    for population, ax in zip(it.populations.values(), nb.axes["sampling-picture"], strict=False):
        shares.append(np.mean(thickness(it, population).min(axis=1) < -limit))
        assert f"{shares[-1]:.1%} impossible" in ax.get_title()
    training, separate, joint = shares
    assert separate > 5 * max(training, joint)


def test_impossible_outlines_cross_near_the_trailing_edge(nb):
    nb.says("sampling-picture-text", "cross in the last tenth of the chord")
    it = nb.after["sampling-picture"]
    profiles = thickness(it, np.vstack(list(it.populations.values())))
    worst_places = profiles[profiles.min(axis=1) < -0.001].argmin(axis=1)
    assert np.mean(it.mean[192::2][worst_places] > 0.9) > 0.9


def test_the_scatter_shows_why_outlines_are_impossible(nb):
    it = nb.after["sampling_lesson"]
    assert it.sampling_lesson == "d"
    assert np.allclose(it.sums.sum(axis=1) + it.mean_edge, thickness(it, it.population)[:, -1])
    training, separate = nb.axes["sampling-picture"][:2]
    dots = np.vstack([line.get_xydata() for line in training.lines[:2]])
    assert abs(np.corrcoef(dots.T)[0, 1]) < 1e-9
    red = separate.lines[1].get_xydata()
    assert np.mean(red.sum(axis=1) + it.mean_edge < 0) > 0.9
    assert np.allclose(it.populations["Sampled separately"].std(0), it.latent.std(0), rtol=0.25)


def test_the_first_gap_is_most_of_the_upper_surface(nb):
    it = nb.after["inpaint-picture"]
    assert np.ptp(it.mean[::2][it.gaps[UPPER_GAP]]) > 0.6


def test_the_mean_shape_beats_every_fit_of_the_lower_surface_but_not_of_the_smaller_gap(nb):
    it = nb.after["inpaint-picture"]
    baseline = it.mean_shape_errors[LOWER_SURFACE]
    assert baseline == nb.about("trusting_a_fit", "an error of only #,")
    for kind in "exact points", "noisy scans":
        errors = median_errors(it, LOWER_SURFACE, kind)
        assert min(errors.values()) > baseline
        assert max(errors[3], errors[5]) < errors[10] / 3
        assert median_errors(it, UPPER_GAP, kind)[10] < it.mean_shape_errors[UPPER_GAP] / 2
    drawn = {line.get_label(): line.get_ydata() for line in nb.axes["inpaint-picture"][-1].lines}
    assert drawn[f"{LOWER_SURFACE}: mean shape"][0] == baseline


def test_what_more_components_do_to_the_lower_surface(nb):
    it, answer = nb.after["inpaint-picture"], "trusting_a_fit"
    assert (it.noisy_scans - it.truths).std() == pytest.approx(it.noise, rel=0.02)
    noisy = median_errors(it, LOWER_SURFACE, "noisy scans")
    assert noisy[10] == nb.about(answer, "noisy scans is about #,")
    assert noisy[15] == nb.about(answer, "grows to about # with 15")
    assert noisy[20] == nb.about(answer, "and # with 20")
    exact = median_errors(it, LOWER_SURFACE, "exact points")
    assert exact[10] == nb.about(answer, "from about # with 10")
    assert exact[15] == nb.about(answer, "components to # with 15")


def test_no_curve_of_inpainting_errors_falls_steadily(nb):
    nb.says("point_uncertainty-text", "does not fall steadily")
    assert all(np.diff(curve).max() > 0 for curve in nb.after["inpaint-picture"].medians.values())


def test_the_engineers_fit_is_as_close_as_the_noise_allows(nb):
    it = nb.after["point_uncertainty-picture"]
    fits = np.array(it.refits[LOWER_SURFACE])
    assert it.rms(fits[:, :96], it.rescans[:, :96]) == pytest.approx(it.noise, rel=0.1)


def test_the_upper_surface_hardly_shows_more_thickness_with_less_camber(nb):
    nb.says("trusting_a_fit", "more thickness with less camber")
    it = nb.after["data"]
    weakest = np.linalg.svd(it.components[:10, :192])[0][:, -1]
    assert np.sum(weakest[:2] ** 2) > 0.9
    rise = (weakest @ it.components[:10])[1::2]
    upper, lower = rise[95::-1], rise[96:]
    assert np.linalg.norm(upper) < np.linalg.norm(lower) / 100
    assert (upper - lower).sum() * (upper + lower).sum() < 0


def test_the_smaller_gap_is_about_a_twentieth_as_uncertain(nb):
    nb.says("trusting_a_fit", "about a twentieth as big")
    uncertainty = nb.after["point_uncertainty-picture"].uncertainty
    ratio = uncertainty[LOWER_SURFACE].max() / uncertainty[UPPER_GAP].max()
    assert ratio == pytest.approx(20, rel=0.1)


def test_airfoils_with_nearly_the_same_upper_surface_differ_below(nb):
    it = nb.after["point_uncertainty-picture"]
    twins = it.shapes[it.twins]
    assert it.rms(twins[:, 96:], it.truth[96:]) > 5 * it.rms(twins[:, :96], it.truth[:96])


def test_a_few_points_on_the_lower_surface_pin_it_down(nb):
    nb.says("trusting_a_fit", "measure a few points on the lower surface")
    it = nb.after["inpaint-picture"]
    seen = np.append(it.visible[LOWER_SURFACE], [120, 144, 168])
    fits = [it.inpaint(scan[seen], seen, it.mean, it.components[:10]) for scan in it.noisy_scans]
    assert it.median_error(fits, LOWER_SURFACE) < it.mean_shape_errors[LOWER_SURFACE] / 2


def prior_errors(it):
    titles = "Upper surface, least squares", "Upper surface, prior", "Four points, prior"
    return [dict(zip(it.sizes, it.curves[title], strict=True)) for title in titles]


def test_the_prior_cuts_the_error_and_the_outline_is_an_airfoil_again(nb):
    it = nb.after["inpaint_noisy-picture"]
    plain, with_prior, _ = prior_errors(it)
    assert plain[10] == nb.about("prior_lesson-text", "median error from # to")
    assert with_prior[10] == nb.about("prior_lesson-text", "to #, and the outline")
    assert with_prior[10] < it.mean_shape_errors[LOWER_SURFACE]
    least = [(fit[95::-1, 1] - fit[96:, 1]).min() for _, fit in it.methods.values()]
    assert least[0] < -0.01 and min(least[1:]) > -0.001


def test_four_points_are_two_on_each_surface_and_too_few_for_least_squares(nb):
    nb.says("inpaint_noisy-picture-text", "**four points**, two on each surface")
    assert list(nb.after["inpaint_noisy-picture"].four_points < 96) == [True, True, False, False]


def test_what_the_prior_does_and_what_it_cannot_do(nb):
    it = nb.after["prior_lesson"]
    _, with_prior, four = prior_errors(it)
    plain_miss, prior_miss, _ = (
        it.rms(fit[:96], it.noisy_scans[0][:96]) for _, fit in it.methods.values()
    )
    holds = {
        "a": prior_miss < plain_miss,
        "b": np.diff(list(with_prior.values())).max() < 0,
        "c": min(with_prior.values()) < 2 * it.noise,
        "d": max(four.values()) < min(with_prior.values()) / 2,
    }
    assert {letter for letter in holds if holds[letter]} == set(it.prior_lesson)


def test_with_the_prior_components_that_the_scan_cannot_determine_stay_near_zero(nb):
    it = nb.after["inpaint_noisy-picture"]
    fits = [it.fill_noisy(scan, it.upper_points, 100) for scan in it.noisy_scans]
    z = it.model.transform(np.reshape(fits, (100, -1)))[:, :100] / np.sqrt(it.variances[:100])
    assert z[:, 40:].std() < 0.2 < 0.5 < z[:, :2].std()
