"""Recognises a known mistake by its results, and fingerprints the wrong answers that match none."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.checks.runner import Judgement
from autograder.judge.scoring.outlines import Outline, outlines
from autograder.records import digest


def resemblance(
    student: Sequence[Judgement], mistake: Sequence[Judgement]
) -> tuple[int, ...] | None:
    """Return a rank for how well two answers' failures agree, or None if the faults differ.

    Most failures must agree, not all: where the mathematics leaves a choice, such as the basis of a
    repeated eigenvalue, two ways of making one mistake give different numbers. What a test leaves
    free, such as the wording of a plot, only decides between mistakes that agree equally well.
    """
    pairs = list(zip(student, mistake, strict=True))
    if any(own.outcome.passed and not known.outcome.passed for own, known in pairs):
        return None
    failed = [(own, known) for own, known in pairs if not own.outcome.passed]
    close = exact = 0
    for own, known in failed:
        if not known.outcome.passed and own.case == known.case:
            results = _results(own), _results(known)
            exact += _alike(*results, signed=True)
            if free := own.free & known.free:
                results = _results(own, free), _results(known, free)
            close += _alike(*results, signed=False)
    most_agree = 2 * close > len(failed)
    half_agree = close > 0 and 2 * close == len(failed)
    same_tests_fail = all(not known.outcome.passed for _, known in failed)
    return (close, exact) if most_agree or (half_agree and same_tests_fail) else None


def behaviour(judgements: Sequence[Judgement]) -> str:
    failed = (it for it in judgements if not it.outcome.passed)
    failures = [(it.case, _rounded(_results(it, it.free))) for it in failed]
    return digest(repr(failures))[:12] if failures else ""


def _results(judgement: Judgement, free: frozenset[str] = frozenset()) -> list[Outline]:
    """Where only a plot's data are kept, the hint tells a missing label from a wrong scale."""
    hints = [judgement.outcome.hint] if len(judgement.replies) < 2 or "wording" in free else []
    return [*hints, *outlines(judgement.replies, free)]


def _alike(one: Outline, other: Outline, signed: bool) -> bool:
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        if one.shape != other.shape:
            return False
        if not signed and one.ndim:
            one, other = np.abs(one), np.abs(other)
        with np.errstate(all="ignore"):
            return bool(np.allclose(one, other, 1e-6, 1e-6 * _scale(other), equal_nan=True))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(
            _alike(a, b, signed) for a, b in zip(one, other, strict=True)
        )
    return isinstance(one, str) and isinstance(other, str) and one == other


def _rounded(value: Outline) -> Any:
    if isinstance(value, np.ndarray):
        scale = _scale(value) or 1
        shown = np.round(value.ravel()[:1000] / scale, 5) + 0.0
        return value.shape, f"{scale:.4e}", shown.tolist()
    return [_rounded(item) for item in value] if isinstance(value, list) else value


def _scale(numbers: Any) -> float:
    return float(np.abs(numbers[np.isfinite(numbers)]).max(initial=0))
