"""The numbers by which random vectors are compared.

Equal distributions of each entry are not enough: a shuffle has those of a bootstrap sample. Each
feature is a function of one draw alone, so its values are independent as the draws are.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autograder.checks.toolkit.values import Array

RTOL = 1e-6
ALL_PAIRS = 8  # in a longer vector, only neighbours are paired
POWERS = 60  # of two, by which one entry of a pair may be scaled, either way
HUGE = 1e250  # stands for infinity, and twice it for NaN, so that they are values like any other
TOGETHER = "has entries that do not vary together as they should."
REPEATS = "repeats values too often, or too seldom. Should it draw with replacement, or without?"


@dataclass(frozen=True)
class Feature:
    name: str
    actual: Array
    expected: Array
    slack: Array  # for rounding, of each expected value
    problem: str = ""  # the hint; without it, the values say what is wrong
    choices: int = 1  # if the draws chose this feature among several, the risk is shared by all


def finite(draws: Array) -> Array:
    return np.where(np.isnan(draws), 2 * HUGE, np.clip(draws, -HUGE, HUGE))


def rounding(draws: Array) -> Array:
    """Return how far each number may be off. Zero is allowed as much as a typical size."""
    sizes = np.where(np.abs(draws) < HUGE, np.abs(draws), 0)
    typical = np.quantile(sizes, 0.9, axis=0)
    return RTOL * (sizes + np.where(typical > 0, typical, sizes.max(axis=0)))  # type: ignore[no-any-return]


def count(entries: int) -> int:
    """Return how many features a vector has, at most."""
    return 2 * entries + 3 + 2 * len(_pairs(entries))


def of_vectors(actual: Array, expected: Array, are_codes: bool) -> Iterator[Feature]:
    """Yield the features of two tables with a row for each draw.

    Codes stand for categories. They have an order but no size, so they are never added.
    """
    slack = np.zeros_like(expected) if are_codes else rounding(expected)
    exact, entries = np.zeros(len(expected)), expected.shape[1]
    for n in range(entries):
        yield Feature(f"entry {n}", actual[:, n], expected[:, n], slack[:, n])
    if entries == 1:
        return
    ordered, widest = (np.sort(actual), np.sort(expected)), slack.max(axis=1)
    distinct = [_distinct(it, 0 if are_codes else RTOL) for it in ordered]
    yield Feature("the number of different entries", distinct[0], distinct[1], exact, REPEATS)
    for n in range(entries):
        name = f"entry {n} after sorting"
        yield Feature(name, ordered[0][:, n], ordered[1][:, n], widest, TOGETHER)
    if are_codes:
        for i, j in _pairs(entries):
            own, other = (np.sign(it[:, i] - it[:, j]) for it in (actual, expected))
            yield Feature(f"the order of entries {i} and {j}", own, other, exact, TOGETHER)
        return
    yield Feature("the sum", actual.sum(1), expected.sum(1), slack.sum(1), TOGETHER)
    yield Feature("the range", np.ptp(actual, 1), np.ptp(expected, 1), 2 * widest, TOGETHER)
    spreads = np.diff(np.quantile(expected, [0.05, 0.95], axis=0), axis=0)[0]
    powers = np.frexp(spreads)[1]
    for (i, j), sign in itertools.product(_pairs(entries), (1, -1)):
        # On a common scale, or the larger entry would hide the smaller.
        factor = sign * 2.0 ** np.clip(powers[i] - powers[j], -POWERS, POWERS)
        own, other = (it[:, i] + factor * it[:, j] for it in (actual, expected))
        name, off = f"entry {i} {factor:+g} * entry {j}", slack[:, i] + abs(factor) * slack[:, j]
        yield Feature(name, own, other, off, TOGETHER, 2 * POWERS + 1)


def _pairs(entries: int) -> list[tuple[int, int]]:
    if entries <= ALL_PAIRS:
        return list(itertools.combinations(range(entries), 2))
    return list(itertools.pairwise(range(entries)))


def _distinct(ordered: Array, rtol: float) -> Array:
    gaps = np.diff(ordered) > rtol * np.abs(ordered).max(axis=1, keepdims=True)
    return 1.0 + gaps.sum(axis=1)  # type: ignore[no-any-return]
