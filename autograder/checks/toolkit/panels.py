"""What a plot shows, as read from its description or from an author's sketch."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.toolkit.values import Array, as_array, fault
from autograder.wire.standard import typed

PLOT = "the plot"


@dataclass(frozen=True, eq=False)
class Axis:
    """The places on an axis that stand for a category or a date."""

    names: dict[float, str] = field(default_factory=dict)
    dated: bool = False


@dataclass(frozen=True, eq=False)
class Series:
    """The points that one call drew. A bar is the point at the middle of its tip."""

    kind: str  # "line", "markers" or "bars"
    points: Array  # (n, 2)
    named_x: Array  # (n,): x, or the number that the tick label at x shows
    colours: Array  # (n,): equal numbers for equal colours
    x: Axis = Axis()
    y: Axis = Axis()
    sideways: bool = False  # bars that grow along x

    def turned(self) -> "Series":
        points, sideways = self.points[:, ::-1], self.kind == "bars" and not self.sideways
        return Series(self.kind, points, points[:, 0], self.colours, self.y, self.x, sideways)


@dataclass(frozen=True, eq=False)
class Panel:
    """One axes with something drawn on it."""

    series: tuple[Series, ...] = ()
    images: tuple[Array, ...] = ()
    xscale: str = "linear"
    yscale: str = "linear"
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    legend: tuple[str, ...] = ()
    equal_aspect: bool = False
    key: dict[float, str] = field(default_factory=dict)  # what the legend calls each colour
    categories: tuple[str, ...] = ()  # once it is redrawn over them, the label at x = 0, 1, ...
    is_turned: bool = False

    def turned(self) -> "Panel":
        """Return the panel with its series and scales mirrored, so that x is y."""
        series = tuple(series.turned() for series in self.series)
        return replace(self, series=series, xscale=self.yscale, yscale=self.xscale, is_turned=True)

    @property
    def points(self) -> Array:
        """Every point of every series, as (n, 2)."""
        return np.concatenate([np.empty((0, 2)), *(series.points for series in self.series)])


def read_panels(description: Any) -> list[Panel]:
    """Give types to a description. It comes from the student's process, so it may be anything."""
    try:
        panels = [read_panel(entry) for entry in typed(description, list)]
    except (Failure, KeyError, TypeError, ValueError):
        raise fault(PLOT, "could not be read.") from None
    return [panel for panel in panels if len(panel.points) or panel.images]


def plotted_numbers(value: object) -> Array:
    return as_array(value, PLOT).real.astype(float)


def read_panel(entry: Any) -> Panel:
    texts = ("xscale", "yscale", "xlabel", "ylabel", "title")
    return Panel(
        series=tuple(map(read_series, typed(typed(entry, dict)["series"], list))),
        images=tuple(map(plotted_numbers, typed(entry["images"], list))),
        legend=tuple(typed(text, str) for text in typed(entry["legend"], list)),
        equal_aspect=typed(entry["equal_aspect"], bool),
        key=read_key(entry["key"]),
        **{key: typed(entry[key], str) for key in texts},
    )


def read_key(entries: Any) -> dict[float, str]:
    """A colour that several entries share tells nothing."""
    pairs = [(typed(colour, float), typed(text, str)) for colour, text in typed(entries, list)]
    uses = Counter(colour for colour, _ in set(pairs))
    return {colour: text for colour, text in pairs if uses[colour] == 1}


def read_axis(entry: Any) -> Axis:
    places = plotted_numbers(typed(entry, dict)["places"]).ravel().round(9).tolist()
    texts = [typed(text, str).strip() for text in typed(entry["texts"], list)]
    names = {place: text for place, text in zip(places, texts, strict=True) if text}
    return Axis(names, typed(entry["dated"], bool))


def read_series(entry: Any) -> Series:
    points = plotted_numbers(typed(entry, dict)["points"]).reshape(-1, 2)
    named_x, colours = (
        plotted_numbers(entry[key]).reshape(len(points)) for key in ("named_x", "colours")
    )
    x, y, sideways = read_axis(entry["x"]), read_axis(entry["y"]), typed(entry["sideways"], bool)
    return Series(typed(entry["kind"], str), points, named_x, colours, x, y, sideways)


def sketched(x: Any, y: Any, xscale: str = "linear", yscale: str = "linear") -> Panel:
    """Return the panel that an author writes as a dict. Each row of a 2-D `y` is a curve."""
    axis, given = Axis(), np.asarray(x)
    if given.dtype.kind in "UM" or any(isinstance(it, str | date) for it in given.flat):
        dated = not isinstance(given.flat[0], str)
        axis = Axis({float(place): str(it) for place, it in enumerate(given.flat)}, dated)
        x = np.arange(given.size).reshape(given.shape)
    xs, ys = (array.ravel() for array in np.broadcast_arrays(*map(plotted_numbers, (x, y))))
    series = Series("line", np.column_stack([xs, ys]), xs, np.zeros(len(xs)), axis)
    return Panel((series,), xscale=xscale, yscale=yscale)
