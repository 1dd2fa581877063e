"""Describe what a plotting function drew, as plain data, whichever matplotlib calls it made."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.sandbox.inside.answers.ticks import describe_axis, tick_numbers


def describe(returned: object = None) -> list[dict[str, Any]]:
    """Return a dict for each axes of the open pyplot figures and the figures in `returned`."""
    return describe_only([*open_figures(), returned])


def describe_only(artists: object) -> list[dict[str, Any]]:
    """Return a dict for each axes of the figures that these artists belong to."""
    if "matplotlib.figure" not in sys.modules:
        return []
    panels: list[dict[str, Any]] = []
    for figure in dict.fromkeys(figures_in(artists)):
        by_place: dict[object, dict[str, Any]] = {}
        for axes in figure.axes:
            if not axes.get_visible() or axes.get_label() == "<colorbar>":
                continue
            panel = describe_axes(axes)
            # A reader sees twin axes as one plot.
            place = (axes.figure, axes.get_position(original=True).bounds)
            host = by_place.setdefault((place, panel["xscale"], panel["yscale"]), panel)
            if host is not panel:
                host["series"] += panel["series"]
                host["images"] += panel["images"]
                host.update({key: panel[key] for key in panel if not host[key]})
        panels += by_place.values()
    return panels


def open_figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []


def figures_in(returned: object) -> list[Any]:
    """Return the figures of a Figure, Axes or other artist, or of a tuple or array of them."""
    from matplotlib.artist import Artist

    if isinstance(returned, np.ndarray) and returned.dtype == object:
        returned = returned.ravel().tolist()
    if isinstance(returned, list | tuple):
        return [figure for item in returned for figure in figures_in(item)]
    if isinstance(getattr(returned, "figure", None), Artist):  # such as seaborn's grids
        returned = returned.figure  # type: ignore[attr-defined]
    if isinstance(returned, Artist) and returned.figure is not None:
        return [returned.figure.figure]  # The second step leads out of a subfigure.
    return []


def describe_axes(axes: Any) -> dict[str, Any]:
    from matplotlib.collections import QuadMesh

    figure = axes.figure
    meshes = [mesh for mesh in axes.collections if isinstance(mesh, QuadMesh)]
    legends = [legend for legend in [axes.get_legend(), *figure.legends] if legend]
    titles = [axes.get_title(side) for side in ("center", "left", "right")]
    ticks = tick_numbers(axes.xaxis)
    return {
        "title": first_text([*titles, figure.get_suptitle()]),
        "xlabel": axis_label(axes, "x"),
        "ylabel": axis_label(axes, "y"),
        "xscale": str(axes.get_xscale()),
        "yscale": str(axes.get_yscale()),
        "equal_aspect": bool(axes.get_aspect() in (1, "equal")),
        "legend": [text.get_text() for legend in legends for text in legend.get_texts()],
        "key": [entry for legend in legends for entry in key_of(legend)],
        "series": [
            describe_series(axes, kind, points, colours, ticks)
            for kind, points, colours in [*lines(axes), *markers(axes), *shapes(axes)]
        ],
        "images": [filled(im.get_array()) for im in [*axes.images, *meshes] if im.get_visible()],
    }


def first_text(texts: list[str]) -> str:
    return next((str(text) for text in texts if text.strip()), "")


def axis_label(axes: Any, letter: str) -> str:
    """Return the label on this axis, on one that is shared with it, or on the whole figure."""
    shared = getattr(axes, f"get_shared_{letter}_axes")().get_siblings(axes)
    labels = [getattr(owner, f"get_{letter}label")() for owner in [axes, *shared]]
    return first_text([*labels, getattr(axes.figure, f"get_sup{letter}label")()])


def key_of(legend: Any) -> Iterator[list[Any]]:
    """Yield the colour and the text of each entry."""
    for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
        read = getattr(handle, "get_facecolor", None) or getattr(handle, "get_color", None)
        if read and len(codes := colour_codes(read())):
            yield [float(codes[0]), str(text.get_text())]


def colour_codes(colours: Any) -> Any:
    from matplotlib.colors import to_rgba_array

    return np.round(to_rgba_array(colours)[:, :3] * 255) @ [65536, 256, 1]


def filled(values: Any) -> Any:
    return np.array(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))


def describe_series(
    axes: Any, kind: str, points: Any, colours: Any, ticks: dict[float, float]
) -> dict[str, Any]:
    points = filled(points).reshape(-1, 2)
    shown = np.isfinite(points).all(axis=1)
    points = points[shown]
    named = [ticks.get(round(x, 9), x) for x in points[:, 0].tolist()] if ticks else points[:, 0]
    return {
        "kind": kind.removeprefix("sideways "),
        "sideways": kind == "sideways bars",
        "x": describe_axis(axes.xaxis, points[:, 0]),
        "y": describe_axis(axes.yaxis, points[:, 1]),
        "points": points,
        "named_x": np.array(named, dtype=float),
        "colours": np.resize(colour_codes(colours), len(shown))[shown],
    }


def decorations(axes: Any) -> set[Any]:
    """Return the stalks of a stem plot and the whiskers of error bars, which are not its data."""
    from matplotlib.container import ErrorbarContainer, StemContainer

    found = set()
    for container in axes.containers:
        if isinstance(container, StemContainer):
            found.update([container.stemlines, container.baseline])
        elif isinstance(container, ErrorbarContainer):
            found.update([*container.lines[1], *container.lines[2]])
    return found


def lines(axes: Any) -> Iterator[tuple[str, Any, Any]]:
    from matplotlib.collections import LineCollection

    skipped = decorations(axes)
    for line in axes.lines:
        # axhline and its kin are placed relative to the axes: they are guides.
        if line in skipped or not line.get_visible() or line.get_transform() != axes.transData:
            continue
        points = line.get_xydata()
        joined = line.get_linestyle() != "None" and len(points) > 1
        if joined or str(line.get_marker()).strip().lower() not in ("none", ""):
            yield "line" if joined else "markers", points, [line.get_color()]
    for bundle in axes.collections:
        if isinstance(bundle, LineCollection) and bundle not in skipped and bundle.get_visible():
            for segment in bundle.get_segments():
                yield "line", segment, bundle.get_edgecolor()[:1]


def markers(axes: Any) -> Iterator[tuple[str, Any, Any]]:
    from matplotlib.collections import PathCollection

    for cloud in axes.collections:
        if isinstance(cloud, PathCollection) and cloud.get_visible():
            cloud.update_scalarmappable()  # Otherwise `c=labels` has no colours until drawn.
            faces = cloud.get_facecolor()
            yield "markers", cloud.get_offsets(), faces if len(faces) else cloud.get_edgecolor()


def shapes(axes: Any) -> Iterator[tuple[str, Any, Any]]:
    from matplotlib.container import BarContainer
    from matplotlib.patches import Polygon, StepPatch

    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            shown = [bar for bar in bars if bar.get_visible() and bar.axes is axes]
            if sideways := bars.orientation == "horizontal":
                tips = [(bar.get_width(), bar.get_center()[1]) for bar in shown]
            else:
                tips = [(bar.get_center()[0], bar.get_height()) for bar in shown]
            yield (
                "sideways bars" if sideways else "bars",
                tips,
                [bar.get_facecolor() for bar in shown],
            )
    for patch in axes.patches:
        if not patch.get_visible() or patch.get_data_transform() != axes.transData:
            continue
        if isinstance(patch, StepPatch):
            heights, edges, _ = patch.get_data()
            centres = (edges[:-1] + edges[1:]) / 2
            yield "bars", np.column_stack([centres, heights]), [patch.get_edgecolor()]
        elif isinstance(patch, Polygon):
            yield "line", patch.get_xy(), [patch.get_facecolor()]
