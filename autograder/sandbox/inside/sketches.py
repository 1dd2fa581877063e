"""A sketch is all that decides how a figure looks, as bytes. Equal figures have equal sketches.

The student's process makes one in a twentieth of the time that drawing takes. It is a pickle, and
so as dangerous as the student's code: only a confined painter opens it, and opens no other.
`judge/execution/gallery.py` is the other end.
"""

import copyreg
import hashlib
import io
import pickle
import types
import warnings
from typing import Any

MAX_SKETCH = 4 * 2**20
# A painter has the same code as the student's process only for these.
LIBRARIES = {"matplotlib", "mpl_toolkits", "numpy", "cycler", "dateutil"}
LIBRARIES |= {"builtins", "collections", "copyreg", "datetime", "functools", "itertools"}


def name_of(sketch: bytes) -> str:
    """Return the text that stands in a cell's output until the picture takes its place."""
    return f"sketch-{hashlib.sha256(sketch).hexdigest()}"


def sketch_of(figure: Any) -> bytes | None:
    """Return None if the figure is too large, or holds code that a painter lacks."""
    import matplotlib
    from matplotlib.colors import get_named_colors_mapping
    from matplotlib.font_manager import fontManager

    # Drawing also reads these. seaborn, for one, gives the colour "b" another meaning.
    settings = {key: it for key, it in dict.items(matplotlib.rcParams) if key != "backend"}
    shared = settings, dict(get_named_colors_mapping()), len(fontManager.ttflist)
    page = _Page()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _Sketcher(page).dump((shared, figure.dpi, figure))
    except Exception:
        return None
    return page.getvalue()


def figure_of(sketch: bytes) -> Any:
    """Return the figure, and make this process's settings those that it was made under."""
    import matplotlib
    from matplotlib.colors import get_named_colors_mapping
    from matplotlib.font_manager import fontManager

    (settings, colours, fonts), dpi, figure = pickle.loads(sketch)
    if fonts != len(fontManager.ttflist):
        raise LookupError("the notebook has added a font")
    dict.update(matplotlib.rcParams, settings)
    named: Any = get_named_colors_mapping()
    named.update(colours)
    named.cache.clear()
    figure.dpi = dpi  # a pickle keeps only the one that the figure began with
    return figure


class _Page(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MAX_SKETCH:
            raise OverflowError
        return super().write(data)


class _Sketcher(pickle.Pickler):
    def __init__(self, page: _Page) -> None:
        from matplotlib.transforms import TransformNode

        super().__init__(page, protocol=5)
        self.transform = TransformNode

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, self.transform):
            # It knows its parents by their addresses, which differ from run to run.
            state: Any = value.__getstate__()
            state["_parents"] = dict(enumerate(filter(None, state["_parents"].values())))
            return vars(copyreg)["__newobj__"], (type(value),), state
        is_code = isinstance(value, (type, types.FunctionType))
        if is_code and value.__module__.partition(".")[0] not in LIBRARIES:
            raise pickle.PicklingError
        return NotImplemented
