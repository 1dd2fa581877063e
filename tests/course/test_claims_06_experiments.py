"""What the text of the companion of 06-manifolds says is what its cells find."""

import numpy as np
import pytest
from claims import run
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import pdist

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def nb():
    return run("06-manifolds", "06-manifolds-experiments")


def islands(Z):
    """Count the groups of five points or more that a gap of 3% of the map's width keeps apart."""
    groups = fclusterdata(Z, 0.03 * np.ptp(Z, axis=0).max(), criterion="distance")
    return np.count_nonzero(np.bincount(groups) >= 5)


def test_every_figure_can_be_drawn(nb):
    figures = {ax.figure.figure for axes in nb.axes.values() for ax in axes}
    assert len(figures) == 4
    for figure in figures:
        figure.draw_without_rendering()


def test_lle_unrolls_with_ten_neighbours_and_folds_with_forty(nb):
    nb.says("roll-look", "With 40 neighbours, some of them lie on the next layer")
    it = nb.after["roll"]
    assert it.trust["LLE, 10 neighbours"] > 0.98 and it.trust["LLE, 40 neighbours"] < 0.93
    for count in 10, 40:
        near = it.NearestNeighbors(n_neighbors=count).fit(it.roll).kneighbors()[1]
        assert (np.abs(it.t[near] - it.t[:, None]).max() > np.pi) == (count == 40)
    nb.says("roll-look", "gives both axes of its map the same variance")
    first, second = it.maps["LLE, 10 neighbours"].var(axis=0)
    assert first == pytest.approx(second, rel=0.01)


def test_mds_leaves_the_sheet_rolled_up(nb):
    nb.says("roll-look", "its map is still rolled up")
    it = nb.after["roll"]
    assert np.corrcoef(pdist(it.maps["MDS"]), pdist(it.roll))[0, 1] > 0.75
    assert it.proportions["MDS"] < 0.5


def test_t_sne_keeps_neighbours_and_makes_islands(nb):
    it = nb.after["roll"]
    least = min(score for name, score in it.trust.items() if name.startswith("t-SNE"))
    assert least > nb.number("roll-look", "with T above #,")
    nb.says("roll-look", "breaks the sheet into many islands")
    assert islands(it.maps["t-SNE, perplexity 5"]) > 5 * islands(it.sheet)


def test_no_map_has_the_proportions_of_the_sheet(nb):
    it = nb.after["roll"]
    limit = nb.number("roll-look", "None of the five maps reaches r = #.")
    assert [it.proportions[name] < limit for name in it.methods] == [True] * 5


def test_pca_gives_t_sne_better_neighbours(nb):
    nb.says("before_tsne-look", "keeps over half of the digits'")
    it = nb.after["before_tsne"]
    assert len(it.noisy) == nb.number("before_tsne-text", "on # of the enlarged")
    assert it.clean_trust[15] > max(it.clean_trust[50], it.clean_trust[784]) + 0.04
    assert round(784 / 15, -1) == nb.number("before_tsne-look", "about # times fewer")
    W = it.PCA(15, random_state=0).fit(it.noisy).components_
    signal, noise = (
        (A @ W.T).var(0).sum() / A.var(0).sum() for A in (it.clean, it.noisy - it.clean)
    )
    assert signal > 0.5 and 1 - noise > nb.number("before_tsne-look", "drops over # of the noise")


def saving(it, name, measure):
    return it.results[name, "pixels"][measure] / it.results[name, "PCA"][measure]


def test_pca_saves_softmax_far_more_work_than_the_forest(nb):
    it = nb.after["classifiers"]
    fewer = 784 / it.pca.n_components_
    assert fewer == pytest.approx(nb.number("classifiers-look", "about # times fewer"), abs=2)
    assert saving(it, "softmax", "size") == pytest.approx(fewer)
    assert saving(it, "softmax", "work") > nb.number("classifiers-look", "factor of over #.")
    assert 1 < saving(it, "forest", "work") < nb.number("classifiers-look", "of less than #,")
    limit = nb.number("classifiers-look", "less than # percentage points") / 100
    for name in "softmax", "forest":
        before, after = (it.results[name, given]["accuracy"] for given in it.inputs)
        assert abs(after - before) < limit


def forest_size_and_work(it, X, **settings):
    forest = it.RandomForestClassifier(random_state=0, **settings)
    return it.size_and_work(forest.fit(X[it.train], it.digit_labels[it.train]))


def test_the_trees_grow_because_each_node_has_few_features_to_try(nb):
    nb.says("classifiers-look", "With so few features to choose from at a node")
    it = nb.after["classifiers"]
    assert saving(it, "forest", "size") < 0.8
    size, _ = forest_size_and_work(it, it.inputs["PCA"], max_features=None)
    assert size < 0.8 * it.results["forest", "PCA"]["size"]


def test_the_forest_gains_little_on_the_original_pixels(nb):
    nb.says("classifiers-look", "On the 64 original pixels, its work falls by less than half")
    it = nb.after["classifiers"]
    scores = it.PCA(0.95).fit(it.digits[it.train]).transform(it.digits)
    assert 0.5 < forest_size_and_work(it, scores)[1] / forest_size_and_work(it, it.digits)[1] < 1
    assert len(np.unique(scores[:, 0])) > 50 * len(np.unique(it.digits))


def test_the_ones_lie_apart_and_few_digits_stray(nb):
    nb.says("thumbnails-look", "Why do they lie in more than one place?")
    it = nb.after["thumbnails"]
    ones = it.digit_labels == 1
    groups = fclusterdata(it.digit_map[ones], 0.05, criterion="distance")
    large = [group for group in set(groups) if np.sum(groups == group) >= 10]
    nb.says("thumbnails-look", "give the one a foot")
    feet = [it.digits[ones][groups == group, -8:].sum(axis=1).mean() for group in large]
    assert max(feet) > 1.4 * min(feet)
    assert 0 < it.is_stray.mean() < nb.number("thumbnails-look", "Fewer than # of the digits")
    assert it.is_stray[it.shown].any() and set(it.digit_labels[it.shown]) == set(range(10))
