"""Writes plain data as the Python code that builds it. Only such data is varied or compared."""

import datetime
import decimal
import fractions
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograder.checks.remote.handles import about
from autograder.checks.toolkit.values import is_pandas

WIDTH = 88
IMPORTS = {
    "datetime.": "import datetime",
    "Decimal(": "from decimal import Decimal",
    "Fraction(": "from fractions import Fraction",
    "pd.": "import pandas as pd",
}
BY_REPR = (type(None), bool, int, str, bytes, range, decimal.Decimal, fractions.Fraction)
BY_REPR_IF_NAIVE = (datetime.date, datetime.time, datetime.datetime, datetime.timedelta)


class NotPlain(Exception):
    """A value that no short code builds, such as a function, a path or a notebook's object."""


def literal(value: Any) -> str:
    """Return code for the value. It may use `np`, and what `imports_for` gives."""
    kind = type(value)
    if about(value):
        raise NotPlain
    if kind in BY_REPR or (kind in BY_REPR_IF_NAIVE and not getattr(value, "tzinfo", None)):
        return repr(value)
    if kind is float:
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if kind is complex:
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if kind is list:
        return listed("[", map(literal, value), "]")
    if kind is tuple:
        return listed("(", map(literal, value), ",)" if len(value) == 1 else ")")
    if kind is dict:
        return listed("{", (f"{literal(key)}: {literal(it)}" for key, it in value.items()), "}")
    if kind in (set, frozenset):
        return listed(f"{kind.__name__}([", sorted(map(literal, value)), "])")
    if kind is np.ndarray:
        return _array(value)
    if isinstance(value, np.number | np.bool_ | np.str_) and value.dtype.kind != "m":
        name = "bool_" if value.dtype.kind == "b" else kind.__name__
        return f"np.{name}({literal(value.item())})"
    if kind is np.random.Generator:  # recording puts this one in the place of any other
        return "np.random.default_rng(0)"
    return _of_pandas(value)


def imports_for(code: str) -> list[str]:
    return [line for sign, line in IMPORTS.items() if sign in code]


def listed(opening: str, items: Iterable[str], closing: str) -> str:
    """Return the items between brackets, on as few lines as they need."""
    parts = list(items)
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(line) <= WIDTH - 16 and "\n" not in line:
        return line
    if len(parts) == 1 and parts[0].endswith("\n]"):
        return line
    rows: list[str] = []
    for part in parts:
        is_flat = rows and "\n" not in rows[-1] + part and not part.startswith(("[", "(", "{"))
        if is_flat and len(rows[-1] + part) < WIDTH - 16:
            rows[-1] += f" {part},"
        else:
            rows.append(f"{part},")
    body = "\n".join(rows).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing.lstrip(',')}"


def _array(array: Any) -> str:
    if array.dtype.kind not in "biufcU" or array.dtype.char in "gG":
        raise NotPlain
    dtype = "str" if array.dtype.kind == "U" else repr(array.dtype.name)
    if not array.size:
        return f"np.zeros({array.shape}, dtype={dtype})"
    items, options = array.tolist(), ""
    if array.dtype.kind != "U" and np.array(items).dtype != array.dtype:
        options += f", dtype={dtype}"
    if array.flags.f_contiguous and not array.flags.c_contiguous:
        options += ', order="F"'
    return listed("np.array(", [literal(items)], f"{options})")


def _of_pandas(value: Any) -> str:
    if not type(value).__module__.startswith("pandas"):
        raise NotPlain
    if is_pandas(value, "Timestamp", "Timedelta") and not getattr(value, "tzinfo", None):
        return f"pd.{type(value).__name__}({str(value)!r})"
    if type(value).__name__ in ("NAType", "NaTType"):
        return "pd.NA" if type(value).__name__ == "NAType" else "pd.NaT"
    if is_pandas(value, "Series"):
        named = "" if value.name is None else f".rename({literal(value.name)})"
        return f"{_column(value)}{named}{_index(value.index)}"
    if is_pandas(value, "DataFrame") and value.columns.is_unique and value.columns.nlevels == 1:
        columns = (f"{literal(name)}: {_column(value[name])}" for name in value.columns.tolist())
        return listed("pd.DataFrame({", columns, "})") + _index(value.index)
    raise NotPlain


def _column(column: Any, maker: str = "pd.Series") -> str:
    items, dtype = literal(column.tolist()), repr(str(column.dtype))
    if str(column.dtype) == "category":
        categories = literal(column.dtype.categories.tolist())
        dtype = f"pd.CategoricalDtype({categories}, {column.dtype.ordered})"
    return listed(f"{maker}(", [items, f"dtype={dtype}"], ")")


def _index(index: Any) -> str:
    if index.nlevels > 1:
        raise NotPlain
    if index.name is None and index.tolist() == list(range(len(index))):
        return ""
    named = "" if index.name is None else f".rename({literal(index.name)})"
    return f".set_axis({_column(index, 'pd.Index')}{named})"
