"""Graded plots: `drawn` reads what a function drew, and `assert_plot` judges it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Names, about
from autograder.checks.toolkit.categories import STRAY, over_categories, readings
from autograder.checks.toolkit.cells import of_cell
from autograder.checks.toolkit.compare import assert_close
from autograder.checks.toolkit.panels import PLOT, Panel, Series, read_panels, sketched
from autograder.checks.toolkit.values import Array, fault
from autograder.checks.toolkit.wording import same_names

PLOT_CHECKS = ("data", "colours", "scales", "aspect", "labels", "title", "legend")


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
    and series, the kind of mark and the wording of titles are free. Over categories or dates, a
    value belongs to its label, in any order.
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
    if target is not None and (upright := over_categories(target)):
        panel, target = best_reading(panel, upright, rtol)
    for passed, name in enumerate(names):
        try:
            require_lettering(panel, name)
            if target is not None:
                with np.errstate(all="ignore"):
                    require_likeness(panel, target, name, rtol)
        except Failure as failure:
            failure.free = frozenset({"wording"})
            return passed, failure
    return None


def best_reading(panel: Panel, target: Panel, rtol: float) -> tuple[Panel, Panel]:
    """Return both plots over the same categories, read so that the most values are right."""

    def merit(pair: tuple[Panel, Panel]) -> tuple[int, ...]:
        xs, ys = pair[0].points.T
        right = np.isfinite(colours_at(*pair, rtol))
        return right.sum(), (xs != STRAY).sum(), np.isin(ys, pair[1].points[:, 1]).sum()

    return max(readings(panel, target), key=merit)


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
            ("y" if panel.is_turned else "x", panel.xscale, target.xscale),
            ("x" if panel.is_turned else "y", panel.yscale, target.yscale),
        ]:
            if found != wanted:
                raise fault(PLOT, f"has the wrong scale on its {axis} axis.", f"Use {wanted}.")
    if check == "data":
        require_images(panel, target, rtol)
    if check in ("data", "colours") and len(target.points):
        colours = colours_at(panel, target, rtol)
        if np.isnan(colours).any():
            explain = missing_values if target.categories else missing_points
            raise explain(panel, target, np.isnan(colours), rtol)
        if target.categories:
            require_groups(panel, target, rtol)
        if check == "colours":
            wanted_colours = colours_at(target, target, rtol)
            assert_close(colours, wanted_colours, name="the colouring", up_to="relabelling")


def require_groups(panel: Panel, target: Panel, rtol: float) -> None:
    """Where a category has several values, each also belongs to its entry in the legend."""

    def holds(among: Array, points: Array) -> bool:
        wanted, found = (in_tolerances(it, target, rtol) for it in (points, among))
        return bool((last_match(wanted, found) >= 0).all())

    def coloured(plot: Panel, index: int) -> Array:
        colours = np.concatenate([series.colours for series in plot.series])
        return np.asarray(plot.points[colours == list(plot.key)[index]])

    def groups(plot: Panel) -> list[Array]:
        bars = [series.points for series in plot.series if series.kind == "bars"]
        return [points for points in bars if len(set(points[:, 0])) == len(points) > 1]

    if len(set(target.points[:, 0])) == len(target.points):
        return
    pairs = same_names(list(panel.key.values()), list(target.key.values()))
    if len(pairs) > 1 and not all(
        holds(coloured(panel, i), coloured(target, j)) for i, j in pairs.items()
    ):
        raise fault(PLOT, "shows values under the wrong entry of its legend.")
    ours, theirs = groups(panel), groups(target)
    if len(ours) == len(theirs) and not all(any(holds(a, b) for a in ours) for b in theirs):
        raise fault(PLOT, "mixes up the bars of different series.")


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
    scaled = np.asarray(np.where(logarithmic, np.arcsinh(units / 1e-8), units) / rtol)
    if target.categories:  # No tolerance reaches from one to the next.
        scaled[:, 0] = 2 * points[:, 0]
    return scaled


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
        for xs in x_values(series):
            found = in_tolerances(np.column_stack([xs, series.points[:, 1]]), target, rtol)
            if (last_match(found, wanted) >= 0).all():
                matches = last_match(wanted, found)
                colours[matches >= 0] = series.colours[matches[matches >= 0]]
                break
    return colours


def x_values(series: Series) -> list[Array]:
    """Return what x may mean. Labels that put the places in another order overrule them."""
    named, places = series.named_x, series.points[:, 0]
    return [named] if np.array_equal(np.sort(named), np.sort(places)) else [named, places]


def missing_values(panel: Panel, target: Panel, missing: Array, rtol: float) -> Failure:
    """Name the slip in a plot over categories or dates."""
    wanted, found = (in_tolerances(it.points, target, rtol) for it in (target, panel))
    absent = last_match(wanted, found) < 0
    if not absent.any():
        return fault(PLOT, "has extra points among the right ones.")
    x, y = target.points[absent.argmax()]
    label = target.categories[int(x)].removesuffix("T00:00:00.000")
    detail = f"It should show {y:.6g}" + (f" for {label!r}." if label else ".")
    if (last_match(wanted[:, [1, 1]], found[:, [1, 1]]) >= 0).all():
        if np.isin(wanted[:, 0], found[:, 0]).all():
            return fault(PLOT, "has the right values at the wrong labels.", detail)
        return fault(PLOT, "has the right values, but its ticks do not name them rightly.", detail)
    if not missing.all():
        return fault(PLOT, "shows only part of the data.", detail)
    return fault(PLOT, "does not show the right data.", detail)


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
