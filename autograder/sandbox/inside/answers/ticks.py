"""Read what the places on an axis stand for: numbers, categories or dates."""

import re
from typing import Any

import numpy as np


def tick_numbers(axis: Any) -> dict[float, float]:
    """Return the number in each tick's own label: bars named "PC1", "PC2" stand at 0 and 1."""
    from matplotlib.category import StrCategoryLocator
    from matplotlib.ticker import FixedLocator

    if not isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
        return {}
    places = axis.get_majorticklocs()
    texts = axis.get_major_formatter().format_ticks(places)
    numbers = [re.findall(r"-?\d+(?:\.\d+)?", str(text)) for text in texts]
    return {
        round(float(place), 9): float(found[0])
        for place, found in zip(places, numbers, strict=True)
        if len(found) == 1
    }


def describe_axis(axis: Any, used: Any) -> dict[str, Any]:
    """Return the places that have names. On an axis of dates, all the `used` places have."""
    places = np.unique(used)
    texts = dates(axis, places)
    dated = bool(texts)
    if not dated:
        places, texts = labels(axis)
    return {"places": np.array(places, dtype=float), "texts": list(map(str, texts)), "dated": dated}


def labels(axis: Any) -> tuple[Any, list[str]]:
    from matplotlib.category import StrCategoryFormatter
    from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter

    formatter = axis.get_major_formatter()
    fixed = isinstance(axis.get_major_locator(), FixedLocator)
    if isinstance(formatter, StrCategoryFormatter):  # It knows the categories without a tick too.
        places = list(formatter._units.values())
    elif isinstance(formatter, FixedFormatter) or (fixed and isinstance(formatter, FuncFormatter)):
        places = axis.get_majorticklocs()
    else:
        return [], []
    return places, formatter.format_ticks(places)


def dates(axis: Any, places: Any) -> list[str]:
    """Return each place as a date in ISO form, or nothing if the axis is not one of dates."""
    from matplotlib.dates import ConciseDateConverter, DateConverter, get_epoch

    converter = axis.get_converter() if hasattr(axis, "get_converter") else axis.converter
    kind = type(converter).__name__
    if kind == "PeriodConverter":  # pandas counts regular dates in periods
        frequency = getattr(axis, "freq", None) or getattr(axis.axes, "freq", None)
        return periods(places, frequency) if frequency else []
    if isinstance(converter, DateConverter | ConciseDateConverter) or "DateConverter" in kind:
        since = np.round(places * 86_400_000).astype("timedelta64[ms]")
        return list(np.datetime_as_string(np.datetime64(get_epoch(), "ms") + since))
    return []


def periods(places: Any, frequency: Any) -> list[str]:
    import pandas as pd

    spans = pd.arrays.PeriodArray(np.round(places).astype("int64"), pd.PeriodDtype(frequency))
    if spans.freqstr[0] in "MQYA":  # The plot does not tell a month's first day from its last.
        return list(map(str, spans))
    days = spans.end_time.normalize() if spans.freqstr[0] == "W" else spans.start_time
    return list(np.datetime_as_string(days.to_numpy(), "ms"))
