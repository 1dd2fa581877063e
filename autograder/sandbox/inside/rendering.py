"""Inline figures, drawn once.

IPython draws each figure twice, first to measure it. Here it is drawn with a wide margin, which
is then cut off. Drawing is most of the cost of grading a typical notebook.

Each shortcut here saves a tenth or more of a figure's time, and has a test in
`tests/grading/test_rendering.py` that fails when a new matplotlib stops it from working.
"""

import base64
import contextlib
import functools
import io
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from IPython.core import pylabtools

from autograder.sandbox.inside import sketches

MARGIN = 0.6  # inches
PADDING = 0.1  # as in `savefig`
INLINE = {"bbox_inches": "tight", "base64": True}  # how IPython asks for a picture, by default


def install(shell: Any) -> None:
    stock: Any = pylabtools.print_figure
    undrawn: weakref.WeakSet[Any] = weakref.WeakSet()

    def print_figure(figure: Any, fmt: str = "png", **options: Any) -> Any:
        if not shell.request.get("pictures", True):
            if shell.request["layout"]:
                figure.draw_without_rendering()
            return None
        shell.figures += 1
        if shell.figures > shell.request.get("figures", 1):
            shell.outputs.cut = True
            return None
        if figure in undrawn:  # its first drawing would have moved things, so a painter cannot help
            shell.sketches.append(b"")
            return None
        if fmt == "png" and options == INLINE and figure.axes:
            if shell.request.get("sketches") and (sketch := sketches.sketch_of(figure)):
                shell.sketches.append(sketch)
                undrawn.add(figure)
                return sketches.name_of(sketch)
            # This leans on matplotlib's insides. If they change, or the figure itself is at
            # fault, IPython's own way draws it or raises what a kernel would.
            with contextlib.suppress(Exception):
                if picture := _draw_once(figure):
                    return picture
        return stock(figure, fmt, **options)

    pylabtools.print_figure = print_figure  # type: ignore[assignment]


def paint(shell: Any, sketch: bytes) -> str:
    """Return the picture of a sketch, or "" if drawing it raises, warns or prints."""
    shell.request, shell.figures = {}, 0
    shell.outputs.start(1)
    with contextlib.suppress(Exception):
        draw: Any = pylabtools.print_figure
        picture = draw(sketches.figure_of(sketch), fmt="png", **INLINE)
        return "" if shell.outputs.finish() else str(picture or "")
    return ""


def _draw_once(figure: Any) -> str | None:
    """Return a PNG in base64, or None if the figure reaches beyond the margin."""
    import matplotlib
    import numpy as np
    from matplotlib._tight_bbox import adjust_bbox
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.image import imsave

    engine = figure.get_layout_engine()
    if engine is not None:
        with _remembered_ticks(figure):
            engine.execute(figure)
    box = figure.bbox_inches.padded(MARGIN)
    renderer = RendererAgg(int(box.width * figure.dpi), int(box.height * figure.dpi), figure.dpi)
    with figure._cm_set(layout_engine="none"), _remembered_ticks(figure):
        arguments = (box, renderer) if matplotlib.__version_info__ >= (3, 11) else (box,)
        restore = adjust_bbox(figure, *arguments)
        try:
            figure.draw(renderer)
        finally:
            restore()
    rgba = np.asarray(renderer.buffer_rgba())
    pixels = rgba.view(np.uint32)[..., 0]
    ink = pixels != pixels[1, 1]
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    pad = round(PADDING * figure.dpi)
    if not len(rows):
        return None
    left, top, right, bottom = columns[0] - pad, rows[0] - pad, columns[-1] + pad, rows[-1] + pad
    if min(left, top) < 0 or right >= ink.shape[1] or bottom >= ink.shape[0]:
        return None
    file, inked = io.BytesIO(), rgba[top : bottom + 1, left : right + 1]
    unsigned: Any = {"Software": None}
    imsave(file, inked, format="png", origin="upper", dpi=figure.dpi, metadata=unsigned)
    return base64.b64encode(file.getvalue()).decode()


@contextlib.contextmanager
def _remembered_ticks(figure: Any) -> Iterator[None]:
    """Remember each axis's ticks and their labels, which matplotlib works out several times."""
    replaced: list[tuple[Any, str]] = []

    def remember(owner: Any, name: str, state: Callable[[], object], then: Any = None) -> None:
        known: dict[object, Any] = {}

        def method(*args: Any) -> Any:
            if (key := state()) not in known:
                known.clear()
                known[key] = getattr(type(owner), name)(owner, *args)
                if then:
                    then(known[key])
            return known[key]

        setattr(owner, name, method)
        replaced.append((owner, name))

    def remember_labels(ticks: list[Any]) -> None:
        for tick in ticks:
            remember(tick.label1, "_get_layout", tick.label1.get_text)

    def extent(axis: Any) -> object:
        return (*axis.get_view_interval(), *axis.axes.bbox.size)

    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis) if axes.name == "rectilinear" else ():
            remember(axis, "_update_ticks", functools.partial(extent, axis), remember_labels)
    try:
        yield
    finally:
        for owner, name in replaced:
            vars(owner).pop(name, None)


def warm_up(shell: Any) -> None:
    """Load fonts and fill matplotlib's caches once, instead of in every submission."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    # After each cell, pyplot would also redraw every figure for a screen that is not there.
    FigureCanvasAgg.draw_idle = lambda *args, **kwargs: None  # type: ignore[method-assign]
    draws: list[Any] = [plt.plot, plt.scatter, lambda *rows: plt.imshow(rows)]
    for draw in draws:
        draw([-20, 20], [0, 9])
        plt.title("title")
        shell.display_formatter.format(plt.gcf())
        plt.close()
    shell.events.trigger("post_execute")
    shell.figures = 0


def rehearse(shell: Any) -> None:
    """Load what painters are likely to need, such as the parser of formulas."""
    import matplotlib.pyplot as plt

    # Nobody uses this size of font, so no text that is remembered here can be met again.
    with plt.rc_context({"font.size": 9.87}):
        figure, (left, right) = plt.subplots(1, 2, layout="constrained")
        left.semilogy([1, 100], "o-", label="$x_1$")
        left.legend()
        figure.colorbar(right.scatter([0, 1], [0, 1], c=[0, 1]))
        paint(shell, sketches.sketch_of(figure) or b"")
    plt.close("all")
