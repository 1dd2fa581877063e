"""What a sample says about its distribution, with a bound that holds for any number of draws.

Sort n independent draws. The chance of a value up to the k-th of them has the law
Beta(k, n - k + 1) if the distribution is continuous, and ties only make it larger. The chance of a
value below the k-th has that law too, and ties only make it smaller. So a quantile of each law,
with a union bound over k, gives a band that holds the whole distribution function. It is a little
wider than the Dvoretzky-Kiefer-Wolfowitz band in the middle, and far narrower in the tails, where a
wrong spread shows.

Two samples differ if their bands do not meet. That needs no independence between the samples,
which may come from one seed.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import Array


@dataclass(frozen=True)
class Gap:
    """An event whose share of the answer's draws cannot be put down to chance."""

    value: Any
    seen: float
    expected: float


@functools.lru_cache(maxsize=32)
def limits(draws: int, risk: float) -> tuple[Array, Array]:
    """Return the least and the greatest chance of an event, for each count from 0 to `draws`.

    The limits for all the counts hold together, but for a chance of `risk`.
    """
    from scipy.special import betaincinv

    counts = np.arange(1, draws + 1)
    least = np.append(0, betaincinv(counts, draws - counts + 1, risk / (2 * draws)))
    return least, np.nextafter(1 - least[::-1], 2)  # rounded up


def between_samples(actual: Array, expected: Array, slack: Array, risk: float) -> Gap | None:
    """Return where two samples of numbers differ most surely, if they do.

    Each expected number may be off by its `slack`, or rounding would split a tie.
    """
    least, most = limits(len(actual), risk / 2)
    least_expected, most_expected = limits(len(expected), risk / 2)
    actual, lows, highs = np.sort(actual), np.sort(expected - slack), np.sort(expected + slack)
    # The k-th expected value shows that at least k lie up to it, and fewer than k below it.
    ranks = np.arange(len(expected))
    too_few = least_expected[ranks + 1] - most[np.searchsorted(actual, highs, "right")]
    too_many = least[np.searchsorted(actual, lows, "left")] - most_expected[ranks]
    if not max(too_few.max(), too_many.max()) > 0:
        return None
    if too_few.max() > too_many.max():
        value = highs[too_few.argmax()]
    else:
        value = actual[np.searchsorted(actual, lows[too_many.argmax()]) - 1]
    return Gap(value, np.mean(actual <= value), np.mean(expected <= value))


def from_law(actual: Array, cdf: Callable[[Array], Any], slack: Array, risk: float) -> Gap | None:
    """Return where a sample of numbers differs most surely from a distribution function."""
    least, most = limits(len(actual), risk)
    lows, highs = np.sort(actual - slack), np.sort(actual + slack)
    too_many, too_few = least[1:] - cdf(highs), cdf(lows) - most[:-1]
    if not max(too_few.max(), too_many.max()) > 0:
        return None
    value = lows[too_few.argmax()] if too_few.max() > too_many.max() else highs[too_many.argmax()]
    return Gap(value, np.mean(actual <= value), float(cdf(np.array([value]))[0]))


def between_counts(actual: dict[Any, int], expected: dict[Any, int], risk: float) -> Gap | None:
    """Return a category whose share differs between two samples.

    There may be any number of categories. But one that is too rare to be told from an absent one
    cannot differ, and the rare ones pool into fewer groups than there are draws. So the union
    bound needs no more terms than that.
    """
    sizes = sum(actual.values()), sum(expected.values())
    least, most = limits(sizes[0], risk * sizes[0] / max(sizes) / 2)
    least_expected, most_expected = limits(sizes[1], risk * sizes[1] / max(sizes) / 2)
    for category in {**actual, **expected}:
        own, other = actual.get(category, 0), expected.get(category, 0)
        if least[own] > most_expected[other] or most[own] < least_expected[other]:
            return Gap(category, own / sizes[0], other / sizes[1])
    return None


def from_chances(actual: dict[Any, int], chances: dict[Any, float], risk: float) -> Gap | None:
    """Return a category whose share differs from its stated chance."""
    draws = sum(actual.values())
    least, most = limits(draws, risk * min(1, draws / len(chances)))
    for category in {**actual, **chances}:
        count, chance = actual.get(category, 0), chances.get(category, 0)
        if not least[count] <= chance <= most[count]:
            return Gap(category, count / draws, chance)
    return None
