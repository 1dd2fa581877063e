"""Recognises a known mistake by its results, and fingerprints the wrong answers that match none."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.checks.runner import Judgement
from autograder.checks.toolkit.values import is_pandas, is_sympy
from autograder.records import digest
from autograder.wire import WireError, unpack

# Temporary names, and the notebook's own folder, differ from one run to the next.
FOLDERS = re.compile(r"(/[\w.-]{1,100}){0,12}/(work\b|tmp\w{8}\b)|\btmp\w{8}\b")


def resemblance(
    student: Sequence[Judgement], mistake: Sequence[Judgement]
) -> tuple[int, ...] | None:
    """Return a rank for how well two answers' failures agree, or None if the faults differ.

    Most failures must agree, not all: where the mathematics leaves a choice, such as the basis of a
    repeated eigenvalue, two ways of making one mistake give different numbers.
    """
    pairs = list(zip(student, mistake, strict=True))
    if any(own.outcome.passed and not known.outcome.passed for own, known in pairs):
        return None
    failed = [(own, known) for own, known in pairs if not own.outcome.passed]
    close = exact = 0
    for own, known in failed:
        if not known.outcome.passed and own.case == known.case:
            results = _results(own), _results(known)
            close += _alike(*results, signed=False)
            exact += _alike(*results, signed=True)
    most_agree = 2 * close > len(failed)
    half_agree = close > 0 and 2 * close == len(failed)
    same_tests_fail = all(not known.outcome.passed for _, known in failed)
    return (close, exact) if most_agree or (half_agree and same_tests_fail) else None


def behaviour(judgements: Sequence[Judgement]) -> str:
    failures = [(it.case, _rounded(_results(it))) for it in judgements if not it.outcome.passed]
    return digest(repr(failures))[:12] if failures else ""


def _results(judgement: Judgement) -> list[Any]:
    results: list[Any] = [judgement.outcome.hint] if len(judgement.replies) < 2 else []
    for message in judgement.replies:
        try:
            reply = unpack(message, _object, text=_without_folders)
        except (WireError, ImportError):
            reply = None
        keys = ("value", "changed", "error", "message", "barred", "missing", "stdout", "files")
        if isinstance(reply, dict):
            reply["changed"] = _after(reply)
        results.append([reply.get(key) for key in keys] if isinstance(reply, dict) else None)
    return results


def _without_folders(text: str) -> str:
    return FOLDERS.sub("folder", text) if "tmp" in text or "/work" in text else text


def _after(reply: dict[str, Any]) -> Any:
    """Return what became of the arguments, or else whether they changed."""
    with contextlib.suppress(WireError, ImportError, KeyError):
        return unpack(reply["after"], _object, text=_without_folders)
    return reply.get("changed") is True


def _object(depth: int, form: str, *details: Any) -> Any:
    """Return the content of a named tuple or the like, and one text for any other object."""
    held = details[-1] if form in ("object", "value") else None
    return "an object" if held is None else held


def _text(value: Any) -> str:
    try:
        return repr(value)
    except Exception:  # such as an integer with thousands of digits
        return type(value).__name__


def _numbers(value: Any) -> Any:
    """Return the value as an array of floats, or None."""
    if value is None or isinstance(value, (str, bytes, dict, set, frozenset)):
        return None
    try:
        array = np.asarray(value)
        return array.real.astype(float) if array.dtype.kind in "biufc" else None
    except (ValueError, TypeError, OverflowError):
        return None


def _alike(one: Any, other: Any, signed: bool) -> bool:
    first, second = _numbers(one), _numbers(other)
    if first is not None and second is not None:
        if first.shape != second.shape:
            return False
        if not signed and first.ndim:
            first, second = np.abs(first), np.abs(second)
        scale = np.abs(second[np.isfinite(second)]).max(initial=0)
        with np.errstate(all="ignore"):
            return bool(np.allclose(first, second, 1e-6, 1e-6 * scale, equal_nan=True))
    one, other = _plain(one), _plain(other)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(
            _alike(a, b, signed) for a, b in zip(one, other, strict=True)
        )
    return _text(one) == _text(other)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted(map(list, value.items()), key=lambda item: _text(item[0]))
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=_text)
    if is_pandas(value):  # its text leaves rows out
        with contextlib.suppress(Exception):  # such as a date that is out of range
            return [list(value.index), value.to_numpy(object).tolist(), list(value.axes[-1])]
    if is_sympy(value):  # printing one can take long
        return value.tolist() if is_sympy(value, "MatrixBase") else f"expression {hash(value)}"
    if hasattr(type(value), "tocoo"):
        entries = value.tocoo()
        return [list(value.shape), entries.row, entries.col, entries.data]
    if isinstance(value, str):
        return value.strip().lower()
    return list(value) if isinstance(value, tuple) else value


def _rounded(value: Any) -> Any:
    numbers = _numbers(value)
    if numbers is not None:
        scale = np.abs(numbers[np.isfinite(numbers)]).max(initial=0) or 1
        shown = np.round(numbers.ravel()[:1000] / scale, 5) + 0.0
        return numbers.shape, f"{scale:.4e}", shown.tolist()
    value = _plain(value)
    return [_rounded(item) for item in value] if isinstance(value, list) else _text(value)
