import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from autograder.checks.failure import Failure
from autograder.checks.toolkit.plots import assert_plot, last_match, read_panels
from autograder.sandbox.inside.answers.figures import describe

matplotlib.use("agg")
X, Y = np.arange(1, 5), np.array([8.0, 3.0, 2.0, 0.5])
CURVE = {"x": X, "y": Y}


def panels(draw):
    plt.close("all")
    try:
        return read_panels(describe(draw()))
    finally:
        plt.close("all")


def hint_of(draw, expected=CURVE, **options):
    with pytest.raises(Failure) as caught:
        assert_plot(panels(draw), expected, **options)
    return caught.value.hint


RIGHT = {
    "plot": lambda: plt.plot(X, Y, "o-"),
    "backwards": lambda: plt.plot(X[::-1], Y[::-1]),
    "scatter": lambda: plt.scatter(X, Y),
    "hollow": lambda: plt.scatter(X, Y, facecolors="none", edgecolors="k"),
    "one by one": lambda: [plt.plot(x, y, "o") for x, y in zip(X, Y, strict=True)],
    "bar": lambda: plt.bar(X, Y),
    "named bars": lambda: plt.bar([f"PC{x}" for x in X], Y),
    "relabelled": lambda: (plt.plot(Y), plt.xticks(range(4), X)),
    "own ticks": lambda: (plt.plot(X, Y), plt.xticks(X, 10 * X)),
    "step": lambda: plt.step(X, Y),
    "stairs": lambda: plt.stairs(Y, np.arange(5) + 0.5),
    "hist": lambda: plt.hist(X, np.arange(5) + 0.5, weights=Y),
    "stem": lambda: plt.stem(X, Y),
    "errorbar": lambda: plt.errorbar(X, Y, yerr=1, capsize=2),
    "fill": lambda: plt.fill(X, Y),
    "pandas": lambda: pd.Series(Y, X).plot(),
    "pandas bars": lambda: pd.Series(Y, X).plot.bar(),
    "guides": lambda: (
        plt.plot(X, Y),
        plt.axhline(2),
        plt.axvspan(1, 2),
        plt.axline((0, 0), slope=1),
    ),
    "no pyplot": lambda: Figure().subplots().plot(X, Y)[0].axes,
    "twins": lambda: (plt.bar(X[:2], Y[:2]), plt.twinx().plot(X[2:], Y[2:])),
}


@pytest.mark.parametrize("way", RIGHT)
def test_any_call_may_draw_the_data(way):
    assert assert_plot(panels(RIGHT[way]), CURVE, check=("data", "scales")) is None


@pytest.mark.parametrize("way", ["stem", "errorbar", "guides", "bar"])
def test_the_references_decorations_are_not_demanded(way):
    assert assert_plot(panels(RIGHT["scatter"]), panels(RIGHT[way]), check="data") is None


def test_further_series_and_panels_are_free():
    def draw():
        _, (left, right) = plt.subplots(1, 2)
        left.plot(Y, X)
        right.plot(X, Y, [0, 5], [1, 1])
        right.hlines(2, 0, 5)

    assert_plot(panels(draw), CURVE, check="data")
    assert "no label" in hint_of(draw)
    assert "swapped" in hint_of(draw, [CURVE, CURVE], check="data")


@pytest.mark.parametrize(
    ("draw", "hint"),
    [
        (lambda: None, "empty"),
        (plt.subplots, "empty"),
        (lambda: [plt.plot(x, y) for x, y in zip(X, Y, strict=True)], "empty"),
        (lambda: plt.plot(X, Y, visible=False), "empty"),
        (lambda: plt.plot(Y), "wrong x values"),
        (lambda: plt.plot(Y, X), "swapped"),
        (lambda: plt.barh(X, Y), "swapped"),
        (lambda: plt.plot(X, Y * 1.001), "right data"),
        (lambda: plt.plot(X, Y[::-1]), "wrong x values"),
        (lambda: plt.plot(X[:3], Y[:3]), "only part"),
        (lambda: plt.plot(X, [*Y[:3], np.nan]), "only part"),
        (lambda: plt.plot([*X, 5], [*Y, 0]), "extra points"),
        (lambda: plt.semilogy(X, Y), "scale on its y axis"),
        (lambda: (plt.plot(X, Y), plt.xlabel(" ")), "label on its x axis"),
        (lambda: (plt.plot(X, Y), plt.xlabel("k")), "label on its y axis"),
    ],
)
def test_each_slip_is_named(draw, hint):
    assert hint in hint_of(draw)


def test_labels_may_be_shared_or_on_the_figure():
    def draw():
        figure, (top, bottom) = plt.subplots(2, sharex=True)
        top.plot(X, Y, label="curve")
        bottom.set_xlabel("k")
        figure.supylabel("cost")
        figure.suptitle("Elbow")
        figure.legend()

    assert_plot(panels(draw), CURVE, check=("data", "labels", "title", "legend"))
    for check, hint in {"title": "title", "legend": "legend", "aspect": "same unit"}.items():
        assert hint in hint_of(RIGHT["plot"], None, check=check)
    assert_plot(panels(lambda: (plt.plot(X, Y), plt.axis("equal"))), check="aspect")


def test_a_log_axis_shows_small_errors():
    expected = {"x": [1, 2], "y": [1, 1e-7], "yscale": "log"}
    assert_plot(panels(lambda: plt.semilogy([1, 2], [1, 1e-7])), expected, check=("data", "scales"))
    assert "right data" in hint_of(lambda: plt.semilogy([1, 2], [1, 2e-7]), expected)


def test_colours_must_group_the_points_alike():
    groups = np.array([0, 1, 1, 2])
    expected = panels(lambda: plt.scatter(X, Y, c=groups))
    by_group = panels(lambda: [plt.plot(X[groups == g], Y[groups == g], "o") for g in (2, 0, 1)])
    assert_plot(by_group, expected, check="colours")
    assert "colouring" in hint_of(RIGHT["scatter"], expected, check="colours")


def test_images():
    image = np.arange(9.0).reshape(3, 3)
    expected = panels(lambda: (plt.imshow(image), plt.colorbar()))
    assert len(expected) == 1
    assert_plot(panels(lambda: plt.pcolormesh(image)), expected, check="data")
    assert "transposed" in hint_of(lambda: plt.matshow(image.T), expected)
    assert "image" in hint_of(RIGHT["plot"], expected)


@pytest.mark.parametrize("junk", [None, 3, "text", [None], [[1], [2, 3]], {"a": 1}, object()])
def test_a_forged_description_fails_cleanly(junk):
    plt.close("all")
    plt.plot(X, Y)
    (panel,) = describe()
    plt.close("all")
    forgeries = [junk, [panel | {"series": junk}], [panel | {"equal_aspect": junk}]]
    forgeries += [
        [panel | {"series": [panel["series"][0] | {key: junk}]}] for key in ("points", "colours")
    ]
    for forgery in forgeries:
        with pytest.raises(Failure, match="could not be read"):
            read_panels(forgery)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.integers(0, 2**32), st.integers(0, 20))
def test_the_sweep_finds_what_comparing_every_pair_finds(seed, n):
    rng = np.random.default_rng(seed)
    points, among = rng.integers(0, 8, (15, 2)), rng.integers(0, 8, (n, 2))
    close = (np.abs(points[:, None] - among) <= 1).all(axis=2)
    assert list(last_match(points, among)) == [
        max(np.flatnonzero(row), default=-1) for row in close
    ]


def test_the_reason_names_a_point_that_is_really_absent():
    with pytest.raises(Failure, match=r"the point \(3, 2\)"):
        assert_plot(panels(lambda: plt.plot(X, [8, 3, 2.5, 0.5])), CURVE)
