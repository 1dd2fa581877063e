"""What the text of 05-factorizations says is what its cells find."""

import numpy as np
import pytest
from claims import run


@pytest.fixture(scope="module")
def nb():
    return run("05-factorizations")


def test_the_points_add_up(nb):
    nb.assert_points_add_up()


def stretches(part):
    """Count the runs of stations at which a part is not zero."""
    return np.count_nonzero(np.diff((part != 0).astype(int), prepend=0) == 1)


def error(it, method):
    Z, W = it.four_parts[method]
    return np.linalg.norm((it.thickness if method == "NMF" else it.centred) - Z @ W)


def test_the_sizes_of_the_data(nb):
    it = nb.after["data"]
    assert len(it.thickness) == nb.number("data-text", "We take # wing sections")
    assert len(it.stations) == nb.number("data-text", "at # stations")
    assert len(it.speeches) == nb.number("data-text", "load # State of the Union")
    assert it.years.min() == nb.number("data-text", "States from # to")
    assert it.years.max() == nb.number("data-text", "to # (Gerhard")
    assert np.ptp(it.years) == nb.number("title", "on # years")


def test_no_parts_fit_better_than_those_of_pca(nb):
    it = nb.after["methods"]
    assert min(it.four_parts, key=lambda method: error(it, method)) == "PCA"


def test_sparse_pca_comes_back_with_parts_of_length_one(nb):
    nb.says("methods-text", "rescales Sparse PCA's parts to length 1")
    Z, W = nb.after["methods"].four_parts["Sparse PCA"]
    assert np.allclose(np.linalg.norm(W, axis=1), 1)
    assert np.linalg.norm(Z, axis=0).min() > 1


def test_the_penalties_make_many_zeros_and_nmf_makes_a_few(nb):
    nb.says("soft_threshold-text", "NMF has a few zeros too")
    it = nb.after["largest_overlap-picture"]
    in_W, in_Z = (
        dict(zip(it.four_parts, it.measures[f"share of zeros in {factor}"], strict=True))
        for factor in "WZ"
    )
    assert min(in_W["Sparse PCA"], in_Z["Dictionary learning"]) > 0.4
    assert 0 < in_W["NMF"] < 0.2 and 0 < in_Z["NMF"] < 0.2
    assert in_W["PCA"] == in_Z["PCA"] == 0


def test_two_runs_of_nmf_fit_about_equally_well_with_other_parts(nb):
    nb.says("properties-text", "fit about equally well")
    it = nb.after["nmf_update-picture"]
    (history, parts), (other_history, other_parts) = it.runs
    assert history[-1] == pytest.approx(other_history[-1], rel=0.1)
    assert max(np.diff(history).max(), np.diff(other_history).max()) < 0
    for others in other_parts, it.four_parts["NMF"][1]:
        nearest = [max(it.largest_overlap(np.array([a, b])) for b in others) for a in parts]
        assert min(nearest) < 0.99


def test_sparse_parts_are_local_with_four_but_not_with_two(nb):
    nb.says("choosing", "With $k = 4$, each part here is zero outside one stretch")
    nb.says("choosing", "one covers almost the whole chord and the other covers two stretches")
    it = nb.after["methods"]
    four = it.four_parts["Sparse PCA"][1]
    assert [stretches(part) for part in four] == [1] * 4
    assert np.mean(four != 0, axis=1).max() < 0.65
    lobed, wide = sorted(it.two_parts["Sparse PCA"][1], key=np.count_nonzero)
    assert np.mean(wide != 0) > 0.9
    assert stretches(lobed) == 2


def test_what_each_choice_of_method_gives_up(nb):
    it = nb.after["largest_overlap"]
    assert it.largest_overlap(it.four_parts["Sparse PCA"][1]) > 0.1
    assert error(it, "Sparse PCA") > 1.1 * error(it, "PCA")
    nb.says("choosing", "all but the first thicken it in some places and thin it in others")
    parts = it.four_parts["PCA"][1]
    assert parts.all()
    assert [part.min() < 0 < part.max() for part in parts] == [False, True, True, True]
    nb.says("choosing", "its parts here span most of the chord")
    assert np.mean(it.four_parts["NMF"][1] > 0, axis=1).min() > 0.7


def test_tf_idf_brings_out_the_words_of_the_year(nb):
    it = nb.after["tf_idf-picture"]
    assert it.vocabulary[it.word_counts[it.which].argmax()] == "people"
    heaviest = it.vocabulary[it.weighted_counts[it.which].argsort()[-2:]]
    assert set(heaviest) == {"saddam", "hussein"}


def test_scaling_keeps_the_zeros_and_centring_costs_more_than_a_dense_table(nb):
    nb.says("scale_columns-text", "most of the table is zeros")
    nb.says("lsa-text", "centred table take *more* memory as a sparse array than as a dense one")
    it = nb.after["scale_columns-sizes"]
    assert it.versions["scaled"].nnz == it.versions["counts"].nnz < it.word_counts.size / 4
    assert np.count_nonzero(it.weighted_counts) == it.versions["counts"].nnz
    assert it.megabytes["scaled"] < 8 * it.word_counts.size / 1e6 < it.megabytes["centred"]


def test_the_hint_for_testing_a_gradient_works(nb):
    nb.says("autoencoder_gradients-text", "add $h = 10^{-6}$ to that weight")
    it = nb.after["autoencoder_gradients"]
    E, D = np.random.default_rng(0).normal(0, 0.1, (2, 2, 50))
    loss, _, grad_D = it.autoencoder_gradients(it.centred, E.T, D)
    D[1, 7] += 1e-6
    change = it.autoencoder_gradients(it.centred, E.T, D)[0] - loss
    assert change == pytest.approx(1e-6 * grad_D[1, 7], rel=1e-3)


def test_the_first_component_is_the_average_speech(nb):
    nb.says("reading_lsa-text", "Every speech has a large value on component 1")
    it = nb.after["top_words-picture"]
    sign = np.sign(it.positions[0, 0])
    weights, average = sign * it.lsa.components_[0], it.weighted_counts.mean(axis=0)
    assert (sign * it.positions[:, 0]).min() > 0.4
    assert weights.min() > 0
    assert weights @ average / np.linalg.norm(average) > 0.99
    presidents = np.array([speech["president"] for speech in it.speeches])
    for word in "people", "America", "world":
        nb.says("reading_lsa", f'"{word}"')
        assert word.lower() in np.ravel(it.ends[0])
        uses = it.word_counts[:, list(it.vocabulary).index(word.lower())]
        assert set(presidents[uses > 0]) == set(presidents)


def test_the_drift_over_the_years_is_the_largest_difference_among_the_speeches(nb):
    nb.says("reading_lsa", "That drift is the largest difference among the rows")
    it = nb.after["lsa-picture"]
    first_scores = it.PCA(1, svd_solver="full").fit_transform(it.weighted_counts)[:, 0]
    correlations = np.abs(np.corrcoef([it.years, first_scores, *it.positions.T])[0, 1:])
    assert list(correlations > 0.9) == [True, False, True, False]
    assert all(word.isalpha() for word in it.vocabulary)


def test_the_quoted_words_are_at_the_ends_of_the_second_component(nb):
    it = nb.after["top_words-picture"]
    late, early = it.ends[1]
    if np.corrcoef(it.years, it.positions[:, 1])[0, 1] < 0:
        late, early = early, late
    for end, words in (early, "nations peace world shall"), (late, "jobs tonight thank just"):
        for word in words.split():
            nb.says("reading_lsa", f'"{word}"')
            assert word in end


def test_the_autoencoder_finds_the_plane_of_pca_but_never_its_components(nb):
    it = nb.after["autoencoder_lesson"]
    assert it.autoencoder_lesson == "b"
    assert it.losses[-1] == pytest.approx(it.pca_loss, rel=0.01)
    assert it.angles[-1] < 1
    nb.says("check_autoencoder_lesson", "train for ten times as many steps")
    _, decoders = it.train_autoencoder(it.centred, 2, seed=1, steps=10 * len(it.losses))
    for decoder in it.decoders[-1], decoders[-1]:
        cosines = decoder @ it.pca_parts.T / np.linalg.norm(decoder, axis=1, keepdims=True)
        assert np.abs(cosines).max() < 0.9


def test_every_method_covers_the_two_main_directions_but_not_the_weaker_ones(nb):
    nb.says("closing", "cover the two directions with the most variance")
    it = nb.after["methods"]
    directions = it.four_parts["PCA"][1].T
    for method in "Sparse PCA", "Dictionary learning", "NMF":
        parts = it.four_parts[method][1].T
        assert np.degrees(it.subspace_angles(parts, directions[:, :2])).max() < 6
        assert np.degrees(it.subspace_angles(parts, directions)).max() > 6
