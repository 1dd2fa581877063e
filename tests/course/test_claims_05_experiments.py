"""What the text of the companion of 05-factorizations says is what its cells find."""

import numpy as np
import pytest
from claims import run
from scipy.spatial.distance import cdist

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def nb():
    return run("05-factorizations", "05-factorizations-experiments")


def spread(profiles):
    return np.sqrt(profiles.var(axis=0).mean())


def test_every_figure_can_be_drawn(nb):
    figures = {ax.figure.figure for axes in nb.axes.values() for ax in axes}
    assert len(figures) == 7
    for figure in figures:
        figure.draw_without_rendering()


def test_the_held_out_airfoils_are_new(nb):
    it = nb.after["setup"]
    assert len(it.held_out) == nb.number("price-text", "measured on # airfoils")
    assert len(it.thickness) == nb.number("costs-look", "few for # airfoils")
    assert cdist(it.thickness, it.held_out).min() > 0


@pytest.mark.parametrize("method", ["Sparse PCA", "Dictionary learning"])
def test_a_vanishing_penalty_gives_pca(nb, method):
    nb.says("sweep-look", "the angle falls to 0°, and the error to PCA's")
    it = nb.after["price"]
    assert it.angles[method][0] < 0.5 < 10 < it.angles[method][2]
    assert it.errors[method][0] == pytest.approx(it.pca_error, rel=0.01)
    nb.says("sweep-look", "The curves on the left are even PCA's own components")
    cosines = it.sweeps[method][0].components_ @ it.pca.components_.T
    assert np.abs(cosines).max(axis=1).min() > 0.99


def test_zeros_are_paid_for_in_error_and_the_first_are_cheap(nb):
    nb.says("sweep-look", "would choose a very weak penalty, with few zeros")
    it = nb.after["price"]
    for method, errors in it.errors.items():
        zeros = np.maximum(it.zeros_in_W[method], it.zeros_in_Z[method])
        assert np.argmin(errors) <= 1 and zeros[np.argmin(errors)] < 0.25
        assert (np.diff(zeros) > 0).all()
    place = it.alphas["Sparse PCA"].index(nb.number("sweep-look", r"at $\alpha = #$"))
    stated = nb.number("sweep-look", "about # of Sparse PCA's")
    assert it.zeros_in_W["Sparse PCA"][place] == pytest.approx(stated, abs=0.05)
    nb.says("sweep-look", "less than a quarter above PCA's")
    assert it.errors["Sparse PCA"][place] < 1.25 * it.pca_error


def test_the_strongest_penalty_costs_nmf_a_part(nb):
    nb.says("sweep-look", "NMF gives up a whole part")
    it = nb.after["price"]
    assert not it.sweeps["NMF"][-1].components_.any(axis=1).all()
    assert it.zeros_in_Z["NMF"][-1] > 0.5
    assert it.errors["NMF"][-1] > 3 * it.errors["NMF"][0]


def test_no_method_overfits(nb):
    nb.says("costs-look", "no held-out error is even a third above its training error")
    for column in nb.after["costs"].costs.values():
        assert column["RMS error, held out"] < 4 / 3 * column["RMS error, training"]


def test_the_error_of_dictionary_learning_comes_from_its_short_recipes(nb):
    nb.says("costs-look", "the same parts leave less than a quarter of that error")
    it = nb.after["costs"]
    *others, worst = sorted(column["RMS error, held out"] for column in it.costs.values())
    costs = it.costs["Dictionary learning"]
    assert worst == costs["RMS error, held out"] > 3 * max(others)
    W = it.fit("Dictionary learning", it.PENALTIES["Dictionary learning"]).components_
    X = it.held_out - it.thickness.mean(axis=0)
    assert np.sqrt(np.mean((X - X @ np.linalg.pinv(W) @ W) ** 2)) < worst / 4
    assert costs["numbers in a recipe"] < nb.number("costs-look", "fewer than # numbers")
    assert it.costs["PCA"]["numbers in a recipe"] == nb.number("costs-look", "PCA's has #,")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_other_methods_need_many_rounds(nb):
    nb.says("costs-look", "needs thousands of them to come this close to PCA's error")
    it = nb.after["costs"]
    pca, *others = it.costs.values()
    assert min(column["rounds to fit"] for column in others) > 10
    assert it.costs["Sparse PCA"]["numbers in W"] < pca["numbers in W"]
    hasty = it.fit("NMF").set_params(max_iter=1000).fit(it.thickness)
    error = it.costs["NMF"]["RMS error, training"]
    assert error < 1.05 * pca["RMS error, training"]
    assert it.encode("NMF", hasty, it.thickness)[1] > 1.02 * error


def test_separate_draws_give_sparse_pca_two_humps(nb):
    it = nb.after["codes"]
    assert np.allclose(it.correlations["PCA"], np.eye(4))
    assert it.correlations["Sparse PCA"].min() > nb.number("codes-look", "are above #.")
    real, separate, joint = (
        it.share_with_two_humps(it.invented["Sparse PCA", w]) for w in it.draws
    )
    assert separate > nb.number("codes-look", "over # of the profiles")
    assert real < nb.number("codes-look", "against under #")
    nb.says("codes-look", "removes most of the double humps")
    assert joint < separate / 2
    for method in "Dictionary learning", "NMF":
        assert it.share_with_two_humps(it.invented[method, "drawn separately"]) < 0.05


def test_separate_draws_shrink_the_spread_and_joint_ones_restore_it(nb):
    nb.says("codes-look", "Only PCA keeps its spread")
    it = nb.after["codes"]
    for method in it.PENALTIES:
        real, separate, joint = (spread(it.invented[method, way]) for way in it.draws)
        assert joint == pytest.approx(real, rel=0.05)
        assert 0.93 < separate / real < 1.07 if method == "PCA" else separate / real < 0.87


def test_a_covariance_is_not_the_whole_distribution(nb):
    nb.says("codes-look", "NMF's recipes get negative entries")
    it = nb.after["codes"]
    assert it.method == "NMF" and it.draws["drawn jointly"].min() < 0
    nb.says("codes-look", "Even PCA's separate draws have that fault")
    real, separate, joint = (np.mean(it.invented["PCA", way].min(axis=1) < 0) for way in it.draws)
    assert min(separate, joint) > 3 * real


def test_two_cones_hold_all_the_points(nb):
    nb.says("cone-look", "two lie at its *edges* or beyond")
    it = nb.after["cone"]
    points = np.arctan2(*it.pairs.T)
    one, two, other = (np.sort(np.arctan2(*model.components_.T)) for model in it.cones.values())
    assert np.quantile(points, 0.25) < one[0] < np.quantile(points, 0.75)
    for low, high in two, other:
        assert low < points.min() + 0.01 and high > points.max() - 0.01
    assert np.abs(two - other).max() > 0.1
    assert max(it.cone_errors[1:]) < 0.005 < it.cone_errors[0]


def test_the_parts_of_images_are_mostly_blank(nb):
    nb.says("images-look", "About half of all the pixels are blank")
    nb.says("images-look", "over half of their entries")
    it = nb.after["images"]
    assert np.mean(it.digits == 0) == pytest.approx(0.5, abs=0.03)
    assert np.mean(it.image_models["NMF"].components_ == 0) > 0.5
    assert np.mean(it.thickness == 0) < 0.01
    assert it.image_errors["PCA"] < it.image_errors["NMF"]
    parts = it.image_models["PCA"].components_
    assert (parts.min(axis=1) < 0).all() and (parts.max(axis=1) > 0).all()


def test_lsa_helps_with_few_labels_and_harms_with_many(nb):
    it = nb.after["classifier"]
    words, two, ten, hundred = it.accuracy.values()
    few = it.label_counts.index(nb.number("classifier-look", "With # labels, ten LSA features"))
    assert ten[few] > max(words[few] + 0.03, hundred[few])
    assert it.A[: it.label_counts[few]].nnz < it.d / 2
    many = it.label_counts.index(nb.number("classifier-look", "With # labels, the words win"))
    assert words[many] > hundred[many] > ten[many]
    assert words[many] == pytest.approx(nb.number("classifier-look", "with about #."), abs=0.02)
    nb.says("classifier-look", "Two components are little better than guessing")
    assert two.max() < it.y_test.mean() + 0.05 and it.y_test.mean() > 0.5


def test_only_the_bent_network_beats_pca(nb):
    nb.says("autoencoder-look", "better than three of PCA's, though not as well as six")
    it = nb.after["autoencoder"]
    errors, network = it.pixel_errors, it.networks["tanh"]
    assert errors["identity"] == pytest.approx(errors["PCA, k = 2"], rel=0.02)
    assert errors["PCA, k = 6"] < errors["tanh"] < errors["PCA, k = 3"]
    weights = sum(layer.size for layer in network.coefs_)
    assert 1 < weights / nb.number("autoencoder-look", "over # weights") < 1.25
    assert network.n_iter_ == nb.number("autoencoder-look", "# passes")


def test_the_two_halves_make_up_the_network(nb):
    it = nb.after["decoder"]
    assert np.allclose(it.from_code(it.to_code(it.X_test)), it.rebuilt["tanh"])
