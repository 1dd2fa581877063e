"""What the text of 06-manifolds says is what its cells find."""

import json
import re

import numpy as np
import pytest
from claims import run
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr


@pytest.fixture(scope="module")
def nb():
    return run("06-manifolds")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def accuracies(it, kernel):
    """Return the grid search's accuracy for each gamma."""
    scored = zip(it.settings, it.search.cv_results_["mean_test_score"], strict=True)
    return {setting["gamma"]: score for setting, score in scored if setting["kernel"] == kernel}


def test_the_written_answers_have_the_points_that_the_title_gives(nb):
    written = [points for cell, points in nb.points.items() if not cell.startswith("check_")]
    assert (len(written), sum(written)) == (2, nb.number("title", "of which # are for two"))


def test_pca_loses_most_of_the_width_of_the_sheet(nb):
    nb.says("about_geodesic_distances", "most of the sheet's width is lost")
    it = nb.after["data"]
    assert np.sum(it.PCA(2).fit(it.roll).components_[:, 1] ** 2) < 0.2


def test_ten_neighbours_follow_the_spiral_and_forty_take_short_cuts(nb):
    it = nb.after["picture_geodesic_distances"]
    ten, forty = (it.from_start[f"path, {count} neighbours"] for count in (10, 40))
    assert spearmanr(ten, it.t).statistic > 0.98
    assert forty.max() < ten.max() / 2
    assert np.isinf(it.geodesic_distances(it.roll, 1)).any()


def test_the_middle_kernel_links_the_layers_and_the_right_one_links_almost_nothing(nb):
    it = nb.after["picture_gaussian_kernel"]
    _, middle, right = it.kernels.values()
    angles = np.sort(it.t)[::4]
    a_turn_apart = np.abs(angles[:, None] - angles) > np.pi
    assert 0.1 < middle[a_turn_apart].max() < 0.4
    assert np.mean(right > 0.1) < 0.02


def test_plain_dot_products_give_the_picture_of_pca(nb):
    it = nb.after["picture_kernel_pca"]
    scores = it.PCA(2).fit_transform(it.roll)
    assert np.allclose(np.abs(it.views["plain dot products"]), np.abs(scores))


def test_the_sheet_and_its_map_are_about_four_times_as_long_as_wide(nb):
    nb.says("about_boundary_answer", "about four times as long as it was wide")
    flat = nb.axes["picture_unroll"][0].collections[0].get_offsets()
    for points in nb.after["picture_trustworthiness"].sheet, np.asarray(flat):
        length, width = np.ptp(points, axis=0)
        assert length / width == pytest.approx(4, abs=0.6)


def test_unrolling_straightens_one_boundary_and_cuts_up_the_other(nb):
    nb.says("about_boundary_answer", "makes the first boundary straight, but it cuts the second")
    it = nb.after["picture_unroll"]
    (outer_rolled, outer_flat), (side_rolled, side_flat) = it.linear_scores
    assert min(outer_flat, side_rolled) > 0.97 and max(outer_rolled, side_flat) < 0.7
    assert it.roll[:, 1].max() == nb.about("about_boundary_answer", "runs from 0 to #.")


def test_cross_validation_by_hand_is_the_librarys_and_pca_is_no_help(nb):
    nb.says("about_grid", "is right three times in four")
    it = nb.after["cross_validation"]
    assert it.by_hand == list(it.in_one_line)
    assert np.mean(it.by_hand) < it.is_outer.mean() + 0.01


def test_the_example_of_a_grid_search_runs(nb):
    nb.says("about_grid", "tries all four pairings")
    choices, search = re.search(r"```python\n(.*)\n(.*)\n```", nb.text["about_grid"]).groups()
    names = dict(vars(nb.after["cross_validation"]))
    exec(f"{choices}\nbest = {search}", names)
    assert names["best"].keys() == names["choices"].keys()
    assert np.prod([len(values) for values in names["choices"].values()]) == 4


def test_the_example_of_order_and_rank(nb):
    lists = re.findall(r"`(\[[\d, ]+\])`", nb.text["about_trustworthiness"])
    distances, order, ranks = map(json.loads, lists)
    assert (list(np.argsort(distances)), list(np.argsort(order))) == (order, ranks)


def test_only_the_larger_penalty_makes_the_error_rise_for_a_small_gamma(nb):
    nb.says("about_search_kernels", "With a smaller `alpha`, that rise is gone")
    it = nb.after["picture_preimage_error"]
    strong, weak = (dict(zip(it.widths, it.preimage_errors[a], strict=True)) for a in (0.01, 1e-6))
    assert min(strong, key=strong.get) == nb.number("two_gammas", "smallest near #,")
    assert strong[0.0001] > 2 * strong[0.001]
    for error in weak[0.0001], weak[0.001], it.losses[2]:
        assert error == nb.about("two_gammas", "it is about # for both 0.0001 and 0.001")
    assert min(weak, key=weak.get) <= nb.number("two_gammas", "range up to #,")


def test_a_small_gamma_gives_a_small_copy_of_the_map_of_pca(nb):
    nb.says("about_search_kernels", "becomes that of ordinary PCA, only smaller and smaller")
    it = nb.after["picture_kernel_pca"]
    plain = it.views["plain dot products"]
    small = it.kernel_pca(it.gaussian_kernel(it.roll, it.roll, 1e-4), 2)
    assert procrustes(plain, small)[2] < 0.01
    assert small.std() < plain.std() / 50


def test_the_winner_has_about_twice_the_preimage_error(nb):
    nb.says("two_gammas", "about twice as large with either penalty")
    it = nb.after["picture_search_kernels"]
    assert it.best["gamma"] == nb.about("about_two_gammas", "classifier is #.")
    assert it.best["gamma"] == nb.about("two_gammas", "Near the winner, #,")
    for alpha, errors in it.preimage_errors.items():
        error = it.preimage_error(it.seen, it.unseen, it.best["gamma"], alpha)
        assert error / min(errors) == pytest.approx(2, abs=0.25)


def test_the_top_of_the_search_is_flat_and_sigmoid_is_no_better_than_guessing(nb):
    it = nb.after["picture_search_kernels"]
    nb.says("about_search_kernels", "a quarter of the points")
    assert it.is_outer.mean() == pytest.approx(0.75, abs=0.01)
    rbf = accuracies(it, "rbf")
    nb.says("two_gammas", "less than half a percentage point")
    start = nb.number("two_gammas", "From about # to 0.05")
    assert np.ptp([score for gamma, score in rbf.items() if gamma > start]) < 0.005
    following = min(gamma for gamma in rbf if gamma > it.best["gamma"])
    assert rbf[following] == pytest.approx(it.search.best_score_, abs=1e-4)
    assert it.search.best_score_ == nb.about("two_gammas", "rbf (about #)")
    assert max(accuracies(it, "sigmoid").values()) <= it.is_outer.mean()


def test_a_torn_map_gets_a_top_score_and_a_random_one_about_a_half(nb):
    it = nb.after["picture_trustworthiness"]
    true, torn, side = (float(title.rpartition(" ")[2]) for title in it.scored)
    assert min(true, torn) > 0.995 and side < 0.9
    shuffled = np.random.default_rng(0).permutation(it.sheet)
    score = it.trustworthiness(it.roll, shuffled, 10)
    assert score == nb.about("about_trustworthiness", "a random one about #.")


def test_t_sne_scores_highest_and_lda_lowest(nb):
    it = nb.after["picture_comparison"]
    assert len(it.sample) == nb.number("about_comparison", "knows: # handwritten")
    ranked = sorted(it.trust, key=it.trust.get)
    assert (ranked[0], ranked[-1]) == ("LDA", "t-SNE")
    assert it.trust["t-SNE"] == nb.about("which_map", "t-SNE, with about #.")


def test_lle_draws_all_the_zeros_in_one_spot(nb):
    it = nb.after["picture_comparison"]
    Z = it.digit_map("LLE")
    assert pdist(Z[it.sample_labels == 0]).max() < 0.02 * pdist(Z).max()


def test_several_classes_overlap_on_the_map_of_lda(nb):
    nb.says("which_map", "On these digits, its two directions also leave several classes on top")
    it = nb.after["picture_comparison"]
    Z, labels = it.digit_map("LDA"), it.sample_labels
    guesses = it.KNeighborsClassifier(10).fit(Z, labels).predict(Z)
    assert sum(np.mean(guesses[labels == digit] == digit) < 0.75 for digit in range(10)) >= 3


def test_t_sne_keeps_only_the_short_distances(nb):
    nb.says("which_map", "the correlation is lower than that of MDS")
    mds, t_sne = (ax.lines[0].get_data() for ax in nb.axes["picture_shepard"])
    assert np.corrcoef(t_sne)[0, 1] < np.corrcoef(mds)[0, 1]
    in_data, on_map = t_sne[0], t_sne[1] / t_sne[1].max()
    assert np.quantile(on_map[in_data < np.quantile(in_data, 0.02)], 0.95) < 0.15
    middling = on_map[np.abs(in_data - np.median(in_data)) < 2]
    assert middling.min() < 0.2 and middling.max() > 0.8


def test_the_noisy_curve_rises_and_then_falls(nb):
    nb.says("about_rails_answer", "the noisy curve rise and then fall")
    clean, noisy = nb.after["picture_fit_classifier"].curves.values()
    assert max(noisy) > max(noisy[0], noisy[-1]) + 0.03
    assert max(clean) < clean[-1] + 0.01


def test_the_first_component_of_the_rails_keeps_the_variance_and_loses_the_classes(nb):
    it = nb.after["picture_fit_classifier"]
    share = it.rail_models[0][0].explained_variance_ratio_[0]
    assert share > nb.number("about_rails_answer", "keeps over # of the variance")
    assert it.rail_scores[0] < 0.6 and it.rail_scores[1] > 0.95
