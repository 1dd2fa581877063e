"""Recognises a known mistake by its results, and fingerprints the wrong answers that match none."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.checks.runner import Judgement
from autograder.judge.scoring.outlines import Outline, outlines
from autograder.records import digest


class Fault:
    """A failed test. Its results are outlined once, however many others it is compared with."""

    def __init__(self, judgement: Judgement) -> None:
        self.judgement, self.case, self.free = judgement, judgement.case, judgement.free
        self.outlined: dict[frozenset[str], list[Outline]] = {}

    def results(self, free: frozenset[str] = frozenset()) -> list[Outline]:
        """Where only a plot's data are kept, the hint tells a missing label from a wrong scale."""
        if free not in self.outlined:
            replies, hint = self.judgement.replies, self.judgement.outcome.hint
            hints = [hint] if len(replies) < 2 or "wording" in free else []
            self.outlined[free] = [*hints, *outlines(replies, free)]
        return self.outlined[free]


def faults(judgements: Sequence[Judgement]) -> list[Fault | None]:
    """Return None for each test that was passed."""
    return [None if it.outcome.passed else Fault(it) for it in judgements]


def resemblance(
    student: Sequence[Fault | None], mistake: Sequence[Fault | None]
) -> tuple[int, ...] | None:
    """Return a rank for how well two answers' failures agree, or None if the faults differ.

    Most failures must agree, not all: where the mathematics leaves a choice, such as the basis of a
    repeated eigenvalue, two ways of making one mistake give different numbers. What a test leaves
    free, such as the wording of a plot, only decides between mistakes that agree equally well.
    """
    pairs = list(zip(student, mistake, strict=True))
    if any(known and not own for own, known in pairs):
        return None
    failed = [(own, known) for own, known in pairs if own]
    close = exact = 0
    for own, known in failed:
        if known and own.case == known.case:
            exact += _alike(own.results(), known.results(), signed=True)
            free = own.free & known.free
            close += _alike(own.results(free), known.results(free), signed=False)
    most_agree = 2 * close > len(failed)
    half_agree = close > 0 and 2 * close == len(failed)
    same_tests_fail = all(known for _, known in failed)
    return (close, exact) if most_agree or (half_agree and same_tests_fail) else None


def behaviour(found: Sequence[Fault | None]) -> str:
    failures = [(it.case, _rounded(it.results(it.free))) for it in found if it]
    return digest(repr(failures))[:12] if failures else ""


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
