"""Inline figures, drawn once.

IPython draws each figure twice, first to measure it. Here it is drawn with a wide margin, which
is then cut off. Drawing is most of the cost of grading a typical notebook.
"""

import base64
import io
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
    from matplotlib.backends.backend_agg import RendererAgg
    from PIL import Image

    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    box = figure.bbox_inches.padded(MARGIN)
    renderer: Any = RendererAgg(
        int(box.width * figure.dpi), int(box.height * figure.dpi), figure.dpi
    )
    with figure._cm_set(layout_engine="none"):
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
    picture.convert("RGB" if rgba[1, 1, 3] == 255 else "RGBA").save(file, "png", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()


def warm_up(shell: Any) -> None:
    """Load fonts and fill matplotlib's caches once, instead of in every submission."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots()
    axes.plot([0, 1], label="line")
    axes.scatter([0], [1])
    axes.set(title="title", xlabel="$x_1$")
    axes.legend()
    shell.display_formatter.format(figure)
    plt.close(figure)
    shell.events.trigger("post_execute")
    shell.figures = 0
