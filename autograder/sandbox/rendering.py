"""Inline figures, drawn once.

IPython draws each figure twice, first to measure it. Here it is drawn with a wide margin, which
is then cut off. Drawing is most of the cost of grading a typical notebook.
"""

import base64
import contextlib
import functools
import io
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from IPython.core import pylabtools

MARGIN = 0.6  # inches
PADDING = 0.1  # as in `savefig`


def install(shell: Any) -> None:
    stock: Any = pylabtools.print_figure

    def print_figure(figure: Any, fmt: str = "png", **options: Any) -> Any:
        shell.figures += 1
        if shell.figures > shell.request.get("figures", 1):
            shell.outputs.cut = True
            return None
        usual = fmt == "png" and options == {"bbox_inches": "tight", "base64": True}
        return (usual and figure.axes and _draw_once(figure)) or stock(figure, fmt, **options)

    pylabtools.print_figure = print_figure  # type: ignore[assignment]


def _draw_once(figure: Any) -> str | None:
    """A PNG in base64, or None if the figure reaches beyond the margin."""
    import numpy as np
    from matplotlib._tight_bbox import adjust_bbox
    from PIL import Image

    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    box = figure.bbox_inches.padded(MARGIN)
    renderer = _renderer(int(box.width * figure.dpi), int(box.height * figure.dpi), figure.dpi)
    renderer.clear()
    with figure._cm_set(layout_engine="none"), _remembered_ticks(figure):
        restore = adjust_bbox(figure, box, renderer)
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
    picture = Image.fromarray(rgba[top : bottom + 1, left : right + 1])
    file = io.BytesIO()
    picture = picture.convert("RGB" if rgba[1, 1, 3] == 255 else "RGBA")
    picture.save(file, "png", compress_level=1, compress_type=zlib.Z_RLE)
    return base64.b64encode(file.getvalue()).decode()


@functools.lru_cache(4)
def _renderer(width: int, height: int, dpi: float) -> Any:
    """Kept, because matplotlib remembers the sizes of texts for each renderer."""
    from matplotlib.backends.backend_agg import RendererAgg

    return RendererAgg(width, height, dpi)


@contextlib.contextmanager
def _remembered_ticks(figure: Any) -> Iterator[None]:
    """One drawing works out each axis's ticks several times over, from the same limits and size."""

    def remembering(axis: Any) -> Callable[[], Any]:
        update = functools.lru_cache(1)(lambda state: type(axis)._update_ticks(axis))
        return lambda: update((*axis.get_view_interval(), *axis.axes.bbox.size))

    flat = [axes for axes in figure.axes if axes.name == "rectilinear"]
    axes = [axis for it in flat for axis in (it.xaxis, it.yaxis)]
    for axis in axes:
        axis._update_ticks = remembering(axis)
    try:
        yield
    finally:
        for axis in axes:
            vars(axis).pop("_update_ticks", None)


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
