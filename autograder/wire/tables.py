"""pandas: tables, indexes, columns with their types, and the scalars in them."""

import contextlib
import datetime
import importlib.util
import re
import sys
from collections.abc import Callable
from typing import Any

from autograder.wire.arrays import array_of
from autograder.wire.standard import Split, time_zone, typed, zone_key

FREQUENCY = re.compile(r"-?\d{0,9}[A-Za-z]{1,4}(-\w{1,5}){0,3}")
ARROW = re.compile(r"(u?int\d\d?|float|double|bool|(large_)?string|date32\[day\])\[pyarrow\]")


def split(value: Any) -> Split:
    pd, kind = sys.modules.get("pandas"), type(value)
    if pd is None:
        return None
    if issubclass(kind, pd.DataFrame):
        return "frame", [value.index, value.columns, [_values(it) for _, it in value.items()]]
    if issubclass(kind, pd.Series):
        return "series", [_values(value), value.index, value.name]
    if issubclass(kind, pd.Index):
        return _split_index(pd, value)
    if issubclass(kind, pd.api.extensions.ExtensionArray):
        return _split_column(pd, value)
    if issubclass(kind, pd.api.extensions.ExtensionDtype):
        return "column type", [pd.array([], dtype=value)]
    if value is pd.NA or value is pd.NaT:
        return "missing", [value is pd.NaT]
    if issubclass(kind, pd.Timestamp):
        return "timestamp", [value.asm8, _zone(value.tz)]
    if issubclass(kind, pd.Timedelta):
        return "duration", [value.asm8]
    if issubclass(kind, pd.Period):
        return "period", [value.ordinal, value.freqstr]
    if issubclass(kind, pd.Interval):
        return "interval", [value.left, value.right, value.closed]
    return None


def _values(column: Any) -> Any:
    is_numpy = isinstance(column.dtype, sys.modules["numpy"].dtype)
    return column.to_numpy() if is_numpy else column.array


def _zone(zone: Any) -> Any:
    """Return a zone's name or its fixed offset. With neither, the instants are given in UTC."""
    if zone is None or type(zone) is datetime.timezone:
        return zone
    offset = zone.utcoffset(None)
    return datetime.timezone(offset) if offset is not None else zone_key(zone) or "UTC"


def _split_index(pd: Any, index: Any) -> Split:
    if isinstance(index, pd.RangeIndex):
        return "range index", [index.start, index.stop, index.step, index.name]
    if isinstance(index, pd.MultiIndex):
        return "multi-index", [list(index.levels), list(index.codes), list(index.names)]
    regular = isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex))
    return "index", [_values(index), index.name, index.freqstr if regular else None]


def _split_column(pd: Any, column: Any) -> Split:
    dtype, arrays = column.dtype, pd.arrays
    if isinstance(dtype, pd.CategoricalDtype):
        return "categories", [column.codes, column.categories, bool(column.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "instants", [column.tz_convert(None).to_numpy(), _zone(dtype.tz)]
    if isinstance(dtype, pd.PeriodDtype):
        return "periods", [column.asi8, column.freqstr]
    if isinstance(dtype, pd.IntervalDtype):
        return "intervals", [column.left, column.right, column.closed]
    if isinstance(column, (arrays.IntegerArray, arrays.FloatingArray, arrays.BooleanArray)):
        blank = dtype.numpy_dtype.type(0)
        return "nullable", [column.to_numpy(dtype.numpy_dtype, na_value=blank), column.isna()]
    if isinstance(dtype, pd.SparseDtype):
        return "sparse column", [column.to_dense(), dtype.fill_value]
    if isinstance(dtype, pd.StringDtype):
        texts = column.to_numpy(object, na_value=None).tolist()
        return "strings", [texts, dtype.storage == "python", dtype.na_value is pd.NA]
    if ARROW.fullmatch(str(dtype)):
        return "arrow", [column.to_numpy(object, na_value=None).tolist(), str(dtype)]
    return "column", [sys.modules["numpy"].asarray(column)]


def _pandas() -> Any:
    import pandas

    return pandas


def _has_arrow() -> bool:
    return importlib.util.find_spec("pyarrow") is not None


def _column(values: Any) -> Any:
    if isinstance(values, _pandas().api.extensions.ExtensionArray):
        return values
    return array_of(values, "biufcSUmMO", 1)


def _labels(index: Any) -> Any:
    if not issubclass(type(index), _pandas().Index):
        raise TypeError("not an index")
    return index


def _frequency(text: str) -> str:
    if not FREQUENCY.fullmatch(text):
        raise ValueError("not a frequency")
    return text


def _series(values: Any, index: Any, name: Any = None) -> Any:
    # Without its type, pandas would guess one for a column of objects.
    return _pandas().Series(_column(values), index=_labels(index), name=name, dtype=values.dtype)


def _frame(index: Any, names: Any, columns: list[Any]) -> Any:
    pd = _pandas()
    rows = pd.RangeIndex(len(_labels(index)))
    data = {place: _series(column, rows) for place, column in enumerate(typed(columns, list))}
    table = pd.DataFrame(data, index=rows)
    table.index, table.columns = index, _labels(names)
    return table


def _index(values: Any, name: Any, frequency: str | None) -> Any:
    index = _pandas().Index(_column(values), dtype=values.dtype, name=name, tupleize_cols=False)
    if frequency is not None:
        with contextlib.suppress(ValueError):  # a calendar's holidays are not in its name
            index.freq = _frequency(frequency)
    return index


def _multi_index(levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    levels = [_labels(level) for level in typed(levels, list)]
    codes = [array_of(it, "i", 1) for it in typed(codes, list)]
    return _pandas().MultiIndex(levels, codes, names=typed(names, list), verify_integrity=True)


def _categories(codes: Any, categories: Any, ordered: bool) -> Any:
    make = _pandas().Categorical.from_codes
    return make(array_of(codes, "i", 1), _labels(categories), typed(ordered, bool))


def _instants(values: Any, zone: Any) -> Any:
    instants = _pandas().DatetimeIndex(array_of(values, "M", 1)).tz_localize("UTC")
    return instants.tz_convert(_pandas_zone(zone)).array


def _pandas_zone(zone: Any) -> Any:
    time_zone(zone)  # pandas also takes "dateutil/" and the path of any file
    return zone


def _timestamp(instant: Any, zone: Any) -> Any:
    import numpy as np

    stamp = _pandas().Timestamp(typed(instant, np.datetime64))
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(_pandas_zone(zone))


def _duration(length: Any) -> Any:
    import numpy as np

    return _pandas().Timedelta(typed(length, np.timedelta64))


def _periods(ordinals: Any, frequency: str) -> Any:
    pd = _pandas()
    dtype = pd.PeriodDtype(_frequency(frequency))
    return pd.arrays.PeriodArray(array_of(ordinals, "i", 1), dtype=dtype)


def _nullable(values: Any, missing: Any) -> Any:
    arrays = _pandas().arrays
    makers = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}
    make = makers.get(array_of(values, "biuf", 1).dtype.kind, arrays.IntegerArray)
    return make(values, array_of(missing, "b", 1))


def _strings(texts: list[Any], in_python: bool, uses_na: bool) -> Any:
    pd = _pandas()
    texts = [typed(text, str, type(None)) for text in typed(texts, list)]
    storage = "python" if in_python is True or not _has_arrow() else "pyarrow"
    if uses_na is True:
        return pd.array(texts, dtype=pd.StringDtype(storage))
    if int(pd.__version__.partition(".")[0]) < 3:  # where `object` is the usual type of text
        return pd.Series(texts, dtype=object).to_numpy()
    return pd.array(texts, dtype=pd.StringDtype(storage, na_value=float("nan")))


def _arrow(items: list[Any], name: str) -> Any:
    if not ARROW.fullmatch(name):
        raise ValueError("not a column type")
    kinds = (bool, int, float, str, datetime.date, type(None))
    items = [typed(item, *kinds) for item in typed(items, list)]
    pd = _pandas()
    if not _has_arrow():
        return pd.array(items)
    import pyarrow  # type: ignore[import-not-found,import-untyped,unused-ignore]

    return pd.array(items, pd.ArrowDtype(pyarrow.type_for_alias(name.removesuffix("[pyarrow]"))))


BUILDERS: dict[str, Callable[..., Any]] = {
    "frame": _frame,
    "series": _series,
    "index": _index,
    "range index": lambda start, stop, step, name: _pandas().RangeIndex(
        start, stop, step, name=name
    ),
    "multi-index": _multi_index,
    "column": lambda values: _pandas().array(_column(values), dtype=values.dtype),
    "column type": lambda column: _column(column).dtype,
    "categories": _categories,
    "instants": _instants,
    "periods": _periods,
    "intervals": lambda left, right, closed: _pandas().arrays.IntervalArray.from_arrays(
        _labels(left), _labels(right), typed(closed, str)
    ),
    "nullable": _nullable,
    "sparse column": lambda values, fill: _pandas().arrays.SparseArray(
        array_of(values, ndim=1), fill_value=fill
    ),
    "strings": _strings,
    "arrow": _arrow,
    "missing": lambda is_time: _pandas().NaT if is_time is True else _pandas().NA,
    "timestamp": _timestamp,
    "duration": _duration,
    "period": lambda ordinal, frequency: _pandas().Period(
        ordinal=typed(ordinal, int), freq=_frequency(frequency)
    ),
    "interval": lambda left, right, closed: _pandas().Interval(left, right, typed(closed, str)),
}
IMPLIED: dict[str, Callable[..., int]] = {
    "range index": lambda start, stop, step, name: len(range(start, stop, step))
}
