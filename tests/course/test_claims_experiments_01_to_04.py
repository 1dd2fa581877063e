"""The companions of 01, 03 and 04 run for a student, and their text says what their cells find."""

import shutil

import nbclient
import nbformat
import numpy as np
import pytest
from claims import run
from harness import ROOT
from solved import solved

pytestmark = pytest.mark.slow


def experiments(assignment):
    return run(assignment, f"{assignment}-experiments")


@pytest.fixture(scope="module")
def pca():
    return experiments("01-pca")


@pytest.fixture(scope="module")
def svd():
    return experiments("03-svd")


@pytest.fixture(scope="module")
def airfoils():
    return experiments("04-airfoils")


@pytest.mark.parametrize(
    ("assignment", "figures"), [("01-pca", 4), ("03-svd", 3), ("04-airfoils", 6)]
)
def test_it_runs_in_a_kernel_without_errors_or_warnings(assignment, figures, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    folder = shutil.copytree(ROOT / "release" / assignment, tmp_path / assignment)
    name = f"{assignment}-experiments.ipynb"
    assert name in (folder / f"{assignment}.ipynb").read_text(encoding="utf-8")
    notebook = nbformat.read(folder / name, 4)
    nbformat.validate(notebook)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    outputs = [it for cell in notebook.cells for it in cell.get("outputs", [])]
    for widgets in notebook.metadata.get("widgets", {}).values():  # a slider keeps its own errors
        outputs += [
            it for one in widgets["state"].values() for it in one["state"].get("outputs", [])
        ]
    assert not [it for it in outputs if it["output_type"] == "error" or it.get("name") == "stderr"]
    assert sum("image/png" in it.get("data", {}) for it in outputs) == figures


def test_pca_keeps_the_variance_and_loses_the_classes(pca):
    it = pca.after["labels-picture"]
    by_pca, by_lda = (numbers[:, 0] for numbers in it.reduced.values())
    assert by_pca.var() / it.points.var(axis=0).sum() > pca.number("labels-think", "over # of")
    assert abs(np.corrcoef(by_pca, it.labels)[0, 1]) < 0.1
    assert abs(np.corrcoef(by_lda, it.labels)[0, 1]) > 0.9


def test_how_empty_the_cube_is(pca):
    it, text = pca.after["empty-picture"], "digits-text"
    assert it.in_ball[it.dimensions.index(10)] < pca.number(text, "holds under # of")
    assert it.near_wall[it.dimensions.index(64)] > pca.number(text, "in 64 over # of")
    assert it.counts[-1] == 1000 * it.counts[0]
    closer = pca.number(text, "about # times as close")
    assert it.gaps[2][0] / it.gaps[2][-1] == pytest.approx(closer, rel=0.1)
    saved = pca.number(text, "only about # off")
    assert 1 - it.gaps[64][-1] / it.gaps[64][0] == pytest.approx(saved, abs=0.02)


def test_real_digits_have_nearer_neighbours_than_shuffled_ones(pca):
    it = pca.after["digits-picture"]
    assert len(it.digits) == pca.number("digits-text", "from # digits")
    assert np.allclose(it.shuffled.var(axis=0), it.digits.var(axis=0))
    real, shuffled = it.nearest.values()
    assert np.median(real) < 0.6 * np.median(shuffled)


def test_random_directions_find_the_peak_only_in_few_dimensions(pca):
    best, text = pca.after["search-picture"].best_so_far, "search-think"
    tries = int(pca.number(text, "In the plane, # tries"))
    assert 0 <= 1 - best[2][tries - 1] < pca.number(text, "within # of the peak")
    assert len(best[64]) == pca.number(text, "pixels, # tries")
    assert best[64][-1] < pca.number(text, "do not reach # of it")


def test_every_solver_keeps_nearly_as_much_as_the_full_svd(svd):
    kept = svd.after["solvers-picture"].kept
    shares = np.divide(list(kept.values()), kept["full SVD"])
    assert shares.min() > svd.number("solvers-think", "keeps over # of")
    assert shares.max() < 1 + 1e-9


def test_outliers_turn_the_component_of_pca_but_not_that_of_mcd(svd):
    it, text = svd.after["rows-picture"], "rows-think"
    shares = np.divide(it.bad_counts, len(it.cloud))
    [plain] = np.array(it.tilts["PCA"])[shares == svd.number(text, "With # of outliers")]
    assert plain > svd.number(text, "turned by over #°")
    withstood = np.array(it.tilts["MCD"])[shares <= svd.number(text, "as many as #.")]
    assert withstood.max() < svd.number(text, "within #° of")
    assert it.tilts["MCD"][list(shares).index(0.5)] > 45


def test_outliers_in_the_training_data_look_normal(svd):
    it = svd.after["rows-picture"]
    for name, caught in ("PCA", 0), ("MCD", 10):
        centre, (along, across) = it.lines[name]
        distances = np.abs((it.cloud - centre) @ [-across, along])
        assert np.sum(np.argsort(distances)[-10:] < 10) == caught


def test_pursuit_repairs_the_images_until_too_many_pixels_are_spoilt(svd):
    it = svd.after["entries-picture"]
    assert np.linalg.matrix_rank(it.clean) == svd.number("entries-text", "has rank #.")
    hit = (it.results[0.05]["spoilt"] != it.clean).any(axis=1)
    assert hit.mean() > svd.number("entries-text", "Over # of the images")
    plain, robust = (
        dict(zip(it.shares, it.errors[name], strict=True)) for name in ("PCA, k = 3", "pursuit")
    )
    assert plain[0.05] == svd.about("entries-think", "RMS error of about #.")
    assert robust[0.05] < 1e-9 and robust[0.4] > 0.5


def test_a_slider_counts_standard_deviations_and_its_limits_are_unequal(airfoils):
    it = airfoils.after["design-picture"]
    assert np.allclose(it.latent.std(axis=0, ddof=1), 1)
    heights = it.model.inverse_transform(np.outer([-3, 3], np.eye(60)[0]))[:, 1::2]
    thin, thick = sorted((heights[:, 95::-1] - heights[:, 96:]).min(axis=1))
    assert thin < -0.001 < thick


def test_a_noisier_scanner_calls_for_fewer_components_as_choose_k_predicts(airfoils):
    it, course = airfoils.after["noise-picture"], solved("04-airfoils")
    best = [it.ks[curve.argmin()] for curve in it.curves.values()]
    assert best == sorted(best, reverse=True)
    assert best[0] == airfoils.number("noise-think", "falls from # for")
    assert best[-1] == airfoils.number("noise-think", "to # for the worst")
    for noise, curve in it.curves.items():
        assert curve[course.choose_k(course.variances, noise) - 1] < 1.03 * curve.min()
    left_over = [curve.min() / noise for noise, curve in it.curves.items()]
    assert left_over == sorted(left_over, reverse=True)


def test_five_components_capture_much_that_two_miss(airfoils):
    it = airfoils.after["scan-picture"]
    two, five = (np.linalg.norm(it.cleaned(it.X_test[3:4], k) - it.X_test[3]) for k in (2, 5))
    assert five < two / 3


def test_no_k_removes_the_wobble(airfoils):
    it = airfoils.after["wobble-picture"]
    assert np.sqrt(np.mean(it.drift**2)) == pytest.approx(1)
    removed = 1 - it.wobbly_curve.min() / airfoils.number("wobble-text", "RMS error is #,")
    assert removed < airfoils.number("wobble-think", "removes even # of")
