"""Dates, times and durations, compared without regard to their type or resolution."""

import datetime
import sys
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import fault, wrong_type

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
KINDS = {"instant": "a date or a time", "duration": "a duration"}


def time_key(value: Any) -> tuple[str, int, Any] | None:
    """Return the kind, the nanoseconds and the offset from UTC; None if this is no such value."""
    kind = type(value)
    if kind in (np.datetime64, np.timedelta64):
        if np.isnat(value):
            return None
        coarse = value.astype(f"{value.dtype.kind}8[us]")
        rest = int((value - coarse).astype("m8[ns]").astype(int))
        name = "instant" if kind is np.datetime64 else "duration"
        return name, 1000 * int(coarse.astype("i8")) + rest, None
    pd = sys.modules.get("pandas")
    if pd and kind in (pd.Timestamp, pd.Timedelta):
        key = time_key(value.asm8)
        return key and (*key[:2], value.utcoffset() if kind is pd.Timestamp else None)
    if kind is datetime.timedelta:
        return "duration", 1000 * (value // MICROSECOND), None
    if kind is datetime.date:
        value = datetime.datetime.combine(value, datetime.time())
    if type(value) is datetime.datetime:
        offset = value.utcoffset()
        since = value.replace(tzinfo=None) - EPOCH - (offset or datetime.timedelta())
        return "instant", 1000 * (since // MICROSECOND), offset
    return None


def compare_times(actual: Any, expected: Any, name: str) -> None:
    found, wanted = time_key(actual), time_key(expected)
    assert wanted is not None
    if found is None or found[0] != wanted[0]:
        raise wrong_type(actual, KINDS[wanted[0]], name)
    detail = f"It is {actual}, and should be {expected}."
    if (found[2] is None) != (wanted[2] is None):
        problem = "should have no time zone." if wanted[2] is None else "has no time zone."
        raise fault(name, problem, detail)
    if found != wanted:
        raise fault(
            name, "is in the wrong time zone." if found[1] == wanted[1] else "is wrong.", detail
        )
