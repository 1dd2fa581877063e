"""Graded plots: `drawn` reads what a function drew, and `assert_plot` judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Names, about
from autograder.checks.toolkit.cells import of_cell
from autograder.checks.toolkit.compare import assert_close
from autograder.checks.toolkit.values import Array, as_array, fault

PLOT = "the plot"
PLOT_CHECKS = ("data", "colours", "scales", "aspect", "labels", "title", "legend")


@dataclass(frozen=True, eq=False)
class Series:
    """The points that one call drew. A bar is the point at the middle of its tip."""

    kind: str  # "line", "markers" or "bars"
    points: Array  # (n, 2)
    named_x: Array  # (n,): x, or the number that the tick label at x shows
    colours: Array  # (n,): equal numbers for equal colours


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

    @property
    def points(self) -> Array:
        """Every point of every series, as (n, 2)."""
        return np.concatenate([np.empty((0, 2)), *(series.points for series in self.series)])


def drawn(subject: object, /, *args: object, **kwargs: object) -> list[Panel]:
    """Return the axes on which something was drawn.

    `subject` is a plotting function to call, a figure or axes, or a notebook. For a notebook, the
    figures are those that its answer cell showed.
    """
    if isinstance(subject, Names):
        return read_panels(of_cell(subject, "figures", *args))
    it = about(subject)
    if it is None:
        raise Failure.with_hint("The answer should be a function that draws, or a figure.")
    return read_panels(it.link.do("draw", subject, *args, kwargs=kwargs, source=it.place))


def read_panels(description: Any) -> list[Panel]:
    """Give types to a description. It comes from the student's process, so it may be anything."""
    try:
        panels = [read_panel(entry) for entry in typed(description, list)]
    except (Failure, KeyError, TypeError, ValueError):
        raise fault(PLOT, "could not be read.") from None
    return [panel for panel in panels if len(panel.points) or panel.images]


def typed(value: object, kind: type) -> Any:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def plotted_numbers(value: object) -> Array:
    return as_array(value, PLOT).real.astype(float)


def read_panel(entry: Any) -> Panel:
    texts = ("xscale", "yscale", "xlabel", "ylabel", "title")
    return Panel(
        series=tuple(map(read_series, typed(typed(entry, dict)["series"], list))),
        images=tuple(map(plotted_numbers, typed(entry["images"], list))),
        legend=tuple(typed(text, str) for text in typed(entry["legend"], list)),
        equal_aspect=typed(entry["equal_aspect"], bool),
        **{key: typed(entry[key], str) for key in texts},
    )


def read_series(entry: Any) -> Series:
    points = plotted_numbers(typed(entry, dict)["points"]).reshape(-1, 2)
    named_x, colours = (
        plotted_numbers(entry[key]).reshape(len(points)) for key in ("named_x", "colours")
    )
    return Series(typed(entry["kind"], str), points, named_x, colours)


def sketched(x: Any, y: Any, xscale: str = "linear", yscale: str = "linear") -> Panel:
    """Return the panel that an author writes as a dict. Each row of a 2-D `y` is a curve."""
    xs, ys = (array.ravel() for array in np.broadcast_arrays(*map(plotted_numbers, (x, y))))
    series = Series("line", np.column_stack([xs, ys]), xs, np.zeros(len(xs)))
    return Panel((series,), xscale=xscale, yscale=yscale)


def assert_plot(
    actual: Sequence[Panel],
    expected: Sequence[Panel | dict[str, Any]] | dict[str, Any] | None = None,
    *,
    check: str | Sequence[str] = ("data", "scales", "labels"),
    rtol: float = 1e-6,
) -> None:
    """Fail unless each expected panel has a panel of its own in `actual` that passes `check`.

    `expected` is another result of `drawn`, or `{"x": ..., "y": ...}` with an optional "xscale"
    and "yscale". Without it, only the checks that need no comparison are made. Further panels
    and series, the kind of mark and the wording of every text are free.
    """
    names = [check] if isinstance(check, str) else list(check)
    if not set(names) <= set(PLOT_CHECKS):
        raise ValueError(f"check must be among {PLOT_CHECKS}, not {check!r}")
    names.sort(key=PLOT_CHECKS.index)
    targets: list[Panel | None] = [None]
    if expected is not None:
        entries = [expected] if isinstance(expected, dict) else expected
        targets = [sketched(**entry) if isinstance(entry, dict) else entry for entry in entries]
    if not targets:
        raise ValueError("the expected plot is empty")
    if not actual:
        raise fault(PLOT, "is empty: nothing visible was drawn.")
    if len(actual) < len(targets):
        raise fault(PLOT, "has too few panels.", f"It has {len(actual)} of {len(targets)}.")
    unused = list(actual)
    for target in targets:
        failures = []
        for panel in unused:
            failure = first_flaw(panel, target, names, rtol)
            if failure is None:
                unused.remove(panel)
                break
            failures.append(failure)
        else:
            # The panel that got furthest is the one that the student meant.
            raise max(failures, key=lambda failure: failure[0])[1]


def first_flaw(
    panel: Panel, target: Panel | None, names: list[str], rtol: float
) -> tuple[int, Failure] | None:
    for passed, name in enumerate(names):
        try:
            require_lettering(panel, name)
            if target is not None:
                with np.errstate(all="ignore"):
                    require_likeness(panel, target, name, rtol)
        except Failure as failure:
            return passed, failure
    return None


def require_lettering(panel: Panel, check: str) -> None:
    """Make the checks that need nothing to compare with."""
    if check == "labels" and not (panel.xlabel and panel.ylabel):
        raise fault(PLOT, f"has no label on its {'y' if panel.xlabel else 'x'} axis.")
    if check == "title" and not panel.title:
        raise fault(PLOT, "has no title.")
    if check == "legend" and not panel.legend:
        raise fault(PLOT, "has no legend.")
    if check == "aspect" and not panel.equal_aspect:
        raise fault(PLOT, "should use the same unit of length on both axes.")


def require_likeness(panel: Panel, target: Panel, check: str, rtol: float) -> None:
    if check == "scales":
        for axis, found, wanted in [
            ("x", panel.xscale, target.xscale),
            ("y", panel.yscale, target.yscale),
        ]:
            if found != wanted:
                raise fault(PLOT, f"has the wrong scale on its {axis} axis.", f"Use {wanted}.")
    if check == "data":
        require_images(panel, target, rtol)
    if check in ("data", "colours") and len(target.points):
        colours = colours_at(panel, target, rtol)
        if np.isnan(colours).any():
            raise missing_points(panel, target, np.isnan(colours), rtol)
        if check == "colours":
            wanted_colours = colours_at(target, target, rtol)
            assert_close(colours, wanted_colours, name="the colouring", up_to="relabelling")


def require_images(panel: Panel, target: Panel, rtol: float) -> None:
    if len(panel.images) < len(target.images):
        raise fault(PLOT, "should show an image.")
    for found, wanted in zip(panel.images, target.images, strict=False):
        assert_close(np.nan_to_num(found), np.nan_to_num(wanted), name="the image", rtol=rtol)


def in_tolerances(points: Array, target: Panel, rtol: float) -> Array:
    """Return coordinates in which points match when they differ by at most 1 along each axis."""
    units = points / (np.where(peak := np.abs(target.points).max(axis=0), peak, 1))
    # A log axis shows small values as plainly as large ones, down to where rounding rules.
    logarithmic = [scale == "log" for scale in (target.xscale, target.yscale)]
    return np.asarray(np.where(logarithmic, np.arcsinh(units / 1e-8), units) / rtol)


def last_match(points: Array, among: Array) -> Array:
    """Return each point's last index in `among` that is within 1 along each axis, or -1."""
    order = np.argsort(among[:, 0])
    starts = np.searchsorted(among[order, 0], points[:, 0] - 1, side="left")
    stops = np.searchsorted(among[order, 0], points[:, 0] + 1, side="right")
    matches = np.full(len(points), -1)
    for step in range((stops - starts).max(initial=0)):
        active = np.flatnonzero(starts + step < stops)
        candidates = order[starts[active] + step]
        close = np.abs(among[candidates, 1] - points[active, 1]) <= 1
        matches[active] = np.maximum(matches[active], np.where(close, candidates, -1))
    return matches


def colours_at(panel: Panel, target: Panel, rtol: float) -> Array:
    """Return the colour in which `panel` shows each point of `target`, or NaN where it does not.

    Points count however they are split among series. A series that strays from the target's points
    is a guide or a wrong curve, and counts for nothing.
    """
    wanted = in_tolerances(target.points, target, rtol)
    colours = np.full(len(wanted), np.nan)
    for series in panel.series:
        for xs in series.named_x, series.points[:, 0]:
            found = in_tolerances(np.column_stack([xs, series.points[:, 1]]), target, rtol)
            if (last_match(found, wanted) >= 0).all():
                matches = last_match(wanted, found)
                colours[matches >= 0] = series.colours[matches[matches >= 0]]
                break
    return colours


def missing_points(panel: Panel, target: Panel, missing: Array, rtol: float) -> Failure:
    """Name the slip that kept the expected points off the plot."""
    wanted = in_tolerances(target.points, target, rtol)

    def absent_from(points: Array) -> Array:
        return last_match(wanted, in_tolerances(points, target, rtol)) < 0

    absent = absent_from(panel.points)
    if not absent.any():
        return fault(PLOT, "has extra points among the right ones.")
    if not absent_from(panel.points[:, ::-1]).any():
        return fault(PLOT, "has its x and y axes swapped.")
    x, y = target.points[absent.argmax()]
    detail = f"It should show the point ({x:.6g}, {y:.6g})."
    heights = in_tolerances(panel.points, target, rtol)[:, [1, 1]]
    if (last_match(wanted[:, [1, 1]], heights) >= 0).all():
        return fault(PLOT, "has the right heights at the wrong x values.", detail)
    if not missing.all():
        return fault(PLOT, "shows only part of the data.", detail)
    return fault(PLOT, "does not show the right data.", detail)
