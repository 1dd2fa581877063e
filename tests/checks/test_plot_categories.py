"""Over categories or dates, a value belongs to its label."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from test_plots import hint_of, panels

from autograder.checks.toolkit.plots import assert_plot

NAMES, VALUES = ["north", "south", "east"], [11, 22, 55]
TABLE = pd.DataFrame({"men": [1, 2, 5], "women": [3, 2, 4]}, NAMES)
WAYS = {
    "bar": plt.bar,
    "barh": plt.barh,
    "line": plt.plot,
    "dots": lambda names, values: plt.scatter(values, names),
    "pandas bar": lambda names, values: pd.Series(values, names).plot.bar(rot=45),
    "pandas barh": lambda names, values: pd.Series(values, names).plot.barh(),
    "pandas line": lambda names, values: pd.Series(values, names).plot(),
    "ticks": lambda names, values: plt.bar([2, 4, 6], values, tick_label=names, align="edge"),
}


def passes(draw, expected, **options):
    actual = panels(draw)
    wanted = expected if isinstance(expected, dict) else panels(expected)
    try:
        assert_plot(actual, wanted, check=("data", "scales"), **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("way", WAYS)
def test_any_order_and_orientation_on_either_side(way):
    for ours, theirs in [(WAYS[way], plt.bar), (plt.bar, WAYS[way])]:
        expected = panels(lambda draw=theirs: draw(NAMES, VALUES))
        assert_plot(panels(lambda d=ours: d(NAMES[::-1], VALUES[::-1])), expected, check="data")
        hint = hint_of(lambda draw=ours: draw(NAMES[::-1], VALUES), expected)
        assert hint == "The plot has the right values at the wrong labels."
        assert "do not name" in hint_of(lambda draw=ours: draw(list("xyz"), VALUES), expected)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (NAMES, ["North", " SOUTH", "East"]),
        (NAMES, ["N", "S", "E"]),
        (NAMES, ["north\n(n=4)", "south\n(n=9)", "east\n(n=2)"]),
        (NAMES, ["north", "south", "orient"]),
        (["A+", "A", "A-"], ["a+", "a", "a-"]),
        (["smoker", "non-smoker", "other"], ["Smokers", "Non-smokers", "Others"]),
        (["PC1", "PC2", "PC3"], ["Component 1", "Component 2", "Component 3"]),
        (["2020", "2021", "2022"], [2020, 2021, 2022]),
        ([2020, 2021, 2022], ["2020.0", "2021.0", "2022.0"]),
        ([0, 1, 2], [0, 1, 2]),
        ([1, 2, 3], ["Jan", "Feb", "March"]),
        (["(0, 10]", "(10, 20]", "(20, 30]"], ["0-10", "10-20", "20-30"]),
        (pd.date_range("2024-03-01", periods=3), pd.date_range("2024-03-01", periods=3)),
        (pd.date_range("2024-03-01", periods=3), ["1 Mar", "2 Mar", "3 Mar"]),
        (pd.period_range("2024-03", periods=3, freq="M"), ["Mar 2024", "Apr 2024", "May 2024"]),
    ],
)
def test_wording_is_free_and_the_pairing_is_not(theirs, ours):
    def expected():
        pd.Series(VALUES, theirs).plot.bar()

    for way in ("bar", "pandas barh"):
        assert passes(lambda draw=WAYS[way]: draw(ours[::-1], VALUES[::-1]), expected)
        assert not passes(lambda draw=WAYS[way]: draw(ours[::-1], VALUES), expected)


@pytest.mark.parametrize(
    ("theirs", "draw", "right"),
    [
        (NAMES, lambda: plt.bar(range(3), VALUES), True),
        (NAMES, lambda: plt.bar(range(3), VALUES[::-1]), False),
        (NAMES, lambda: (plt.bar(NAMES[::-1], VALUES[::-1]), plt.xticks([])), True),
        (NAMES, lambda: (plt.bar(NAMES, VALUES), plt.xticks(range(3), NAMES[::-1])), False),
        (NAMES, lambda: (plt.bar(NAMES, VALUES), plt.plot([-0.5, 2.5], [9, 9])), True),
        (NAMES, lambda: plt.legend(plt.bar([2, 1, 0], VALUES, color=list("rgb")), NAMES), True),
        (NAMES, lambda: plt.legend(plt.bar([0, 1, 2], VALUES, color=list("rgb")), "sne"), False),
        (NAMES, lambda: plt.bar(NAMES[:2], VALUES[:2]), False),
        (NAMES, lambda: plt.bar([*NAMES, "west"], [*VALUES, 1]), False),
        (NAMES, lambda: plt.barh(NAMES, VALUES, log=True), False),
        (NAMES, lambda: plt.imshow([[1]]), False),
        ([0, 1, 2], lambda: plt.bar(["Mon", "Tue", "Wed"], VALUES), True),
        ([0, 1, 2], lambda: plt.bar(["Wed", "Tue", "Mon"], VALUES[::-1]), True),
        ([0, 1, 2], lambda: plt.bar(["Wed", "Tue", "Mon"], VALUES), False),
        ([3, 2, 1], lambda: plt.bar(["first", "second", "third"], VALUES[::-1]), True),
        (["PC3", "PC2", "PC1"], lambda: plt.bar([1, 2, 3], VALUES), False),
        ([2020, 2021, 2022], lambda: plt.bar(["x", "y", "z"], VALUES), False),
        ([1, 2, 3], lambda: plt.plot(VALUES), False),
        ([2020, 2021, 2022], lambda: plt.bar([2021, 2022, 2023], VALUES), False),
        ([2020, 2021, 2022], lambda: plt.bar(["2020", "2021", "2023"], VALUES), False),
    ],
)
def test_labels_left_off_or_changed(theirs, draw, right):
    assert passes(draw, lambda: pd.Series(VALUES, theirs).plot.bar()) == right


def test_grouped_bars():
    def by_hand(first, second, legend=()):
        plt.bar(np.arange(3), first, 0.3)
        plt.bar(np.arange(3) + 0.3, second, 0.3)
        plt.xticks(range(3), NAMES)
        plt.legend(legend)

    expected = TABLE.plot.bar
    assert passes(TABLE.iloc[::-1, ::-1].plot.barh, expected)
    assert passes(TABLE.plot, expected)
    assert passes(lambda: by_hand(TABLE.women, TABLE.men, ["Women", "Men"]), expected)
    assert not passes(lambda: by_hand(TABLE.women, TABLE.men, ["Men", "Women"]), expected)
    assert not passes(lambda: by_hand([3, 2, 5], [1, 2, 4]), expected)
    assert not passes(TABLE.set_axis(NAMES[::-1]).plot.bar, expected)


def test_a_long_line_and_a_wide_tolerance():
    long = pd.Series(np.arange(26.0) ** 2, list("abcdefghijklmnopqrstuvwxyz"))
    assert passes(long.plot, long.plot.bar) and passes(long.plot.bar, long.plot)
    assert passes(long[::-1].plot, long.plot.bar) and passes(long[::-1].plot.bar, long.plot)
    assert not passes(long.set_axis(long.index[::-1]).plot, long.plot.bar)
    swapped = long.rename({"y": "z", "z": "y"})
    assert not passes(swapped.plot.bar, long.plot.bar, rtol=0.05)


def test_a_sketch_may_name_categories():
    assert passes(lambda: plt.barh(NAMES[::-1], VALUES[::-1]), {"x": NAMES, "y": VALUES})
    assert not passes(lambda: plt.bar(NAMES[::-1], VALUES), {"x": NAMES, "y": VALUES})


def test_sideways_bars_are_named_by_their_numbers():
    years = pd.Series(VALUES, [2020, 2021, 2022])
    assert passes(years[::-1].plot.barh, lambda: plt.barh(years.index, VALUES))
    assert not passes(years.plot.barh, lambda: plt.barh(years.index[::-1], VALUES))


def test_categories_on_both_axes():
    def expected():
        plt.scatter(NAMES, ["low", "high", "high"])

    assert passes(lambda: plt.scatter(NAMES[::-1], ["high", "high", "low"]), expected)
    assert not passes(lambda: plt.scatter(NAMES, ["high", "low", "low"]), expected)


def test_labels_overrule_places_against_numbers():
    assert not passes(lambda: plt.bar(["2", "1", "0"], VALUES), {"x": [0, 1, 2], "y": VALUES})


def test_a_curve_with_labelled_ticks_stays_a_curve():
    x = np.linspace(0, np.pi, 9)

    def expected():
        plt.plot(x, np.sin(x))
        plt.xticks([0, np.pi], ["0", "π"])

    assert passes(lambda: plt.plot(x, np.sin(x)), expected)
    assert not passes(lambda: plt.plot(np.sin(x)), expected)


ENDS = [pd.offsets.MonthEnd(), pd.offsets.QuarterEnd(startingMonth=12)]  # pandas 2.2 renamed them


@pytest.mark.parametrize("step", ["min", "h", "D", "B", "W", "MS", "YS", *ENDS], ids=str)
def test_dates_are_the_same_in_pandas_and_matplotlib(step):
    days = pd.date_range("2024-01-01", periods=9, freq=step)
    series = pd.Series(np.arange(8.0) ** 2, days[:-1])
    for expected in (series.plot, series.plot.bar, {"x": series.index, "y": series}):
        assert passes(lambda: plt.plot(series), expected)
        assert not passes(lambda: plt.plot(days[1:], series), expected)
    assert passes(series.plot, lambda: plt.plot(series))
    assert not passes(lambda: plt.plot(series.to_numpy()), series.plot)
