"""`assert_distribution` passes right draws, fails wrong ones, and keeps to its stated risk."""

import copy
import math
import random
import statistics
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from autograder.checks.failure import Failure
from autograder.checks.toolkit import assert_distribution, bands, distributions, repeated
from autograder.sandbox.inside.answers.repeating import repeat

N = 2000
DIE = dict.fromkeys(range(1, 7), 1 / 6)
DATA = np.array([0.1, 0.2, 0.7, 1.3, 2.9, 3.1, 4.4, 8.0])
LETTERS = np.array(list("abcd"))


def shuffles(rng, items):
    return rng.permuted(np.tile(items, (N, 1)), axis=1)


def correlated(rng, r):
    return rng.multivariate_normal([0, 0], [[1, r], [r, 1]], N) * [1e-4, 1e5]


def with_nans(rng, share):
    return np.where(rng.random(N) < share, np.nan, rng.random(N))


def sampled(make, *args):
    return lambda rng: make(rng, *args)


def normal(rng):
    return rng.normal(size=N)


def resamples(rng):
    return rng.choice(DATA, (N, 8))


def tenths(rng):
    return rng.integers(-3, 4, N) / 10


def words(rng):
    return rng.choice(LETTERS, N).tolist()


RIGHT = {
    "numbers": (normal, normal),
    "a list": (lambda rng: [Decimal(it) for it in normal(rng)], normal),
    "a series": (lambda rng: pd.Series(normal(rng)), normal),
    "rounded ties": (lambda rng: tenths(rng) + 0.7 - 0.7 + 1e-17, tenths),
    "single precision": (lambda rng: resamples(rng).astype("f4"), resamples),
    "heavy tails": (lambda rng: rng.standard_cauchy(N), lambda rng: normal(rng) / normal(rng)),
    "some NaN": (sampled(with_nans, 0.1), sampled(with_nans, 0.1)),
    "a rare NaN": (sampled(with_nans, 0.001), sampled(with_nans, 0)),
    "pairs": (sampled(correlated, 0.5), sampled(correlated, 0.5)),
    "matrices": (lambda rng: rng.random((N, 2, 3)), lambda rng: list(rng.random((N, 2, 3)))),
    "words": (lambda rng: rng.choice(LETTERS, N), words),
    "shuffled words": (sampled(shuffles, LETTERS), lambda rng: shuffles(rng, LETTERS).tolist()),
    "all different": (lambda rng: [*map(str, normal(rng))], lambda rng: [*map(str, normal(rng))]),
    "a law": (normal, stats.norm()),
    "a law of one number at a time": (normal, statistics.NormalDist()),
    "a function": (lambda rng: rng.exponential(size=N), lambda x: 1 - math.exp(-max(x, 0))),
    "a discrete law": (lambda rng: rng.poisson(2, N) * 0.1 * 10 - 1e-15, stats.poisson(2)),
    "chances": (lambda rng: rng.integers(1, 7, N), DIE),
    "rounded keys": (lambda rng: rng.choice([0.1 + 0.2, 1], N), {0.3: 0.5, 1: 0.5}),
    "truth values": (lambda rng: rng.random(N) < 0.2, {True: 0.2, False: 0.8}),
    "tuples as keys": (sampled(shuffles, [1, 2]), {(1, 2): 0.5, (2, 1): 0.5}),
}
WRONG = {
    "is the same in every draw": [
        (lambda rng: [0.0] * N, normal),
        (lambda rng: [0.0] * N, stats.norm()),
        (lambda rng: [3] * N, DIE),
        (lambda rng: ["a"] * N, words),
        (lambda rng: np.tile(DATA, (N, 1)), resamples),
    ],
    "tends to be too large": [(lambda rng: normal(rng) + 0.5, normal)],
    "tends to be too small": [(lambda rng: normal(rng) - 0.3, stats.norm())],
    "varies too much": [(lambda rng: 2 * normal(rng), normal)],
    "varies too little": [(lambda rng: normal(rng) / 1.5, stats.norm())],
    "with replacement, or without": [
        (sampled(shuffles, DATA), resamples),
        (lambda rng: rng.choice(LETTERS, (N, 4)), sampled(shuffles, LETTERS)),
    ],
    "do not vary together": [(sampled(correlated, 0), sampled(correlated, 0.8))],
    "a value that it never should": [
        (lambda rng: [*rng.integers(1, 7, N - 1), 7], DIE),
        (lambda rng: [*rng.random(N - 1), 1.01], stats.uniform()),
    ],
    "some values too often": [
        (lambda rng: rng.integers(1, 6, N), DIE),
        (lambda rng: rng.choice(LETTERS[:3], N), words),
    ],
    "wrong number of draws": [(lambda rng: normal(rng)[:3], normal), (lambda rng: [], DIE)],
    "wrong shape": [
        (lambda rng: resamples(rng)[:, 1:], resamples),
        (lambda rng: [*resamples(rng)[1:], DATA[1:]], resamples),
        (words, sampled(shuffles, LETTERS)),
    ],
    "should be a single number": [(resamples, normal)],
    "`return` missing": [
        (lambda rng: [None] * N, normal),
        (lambda rng: [None] * N, words),
        (lambda rng: [None] * N, DIE),
    ],
    "should be a number": [(words, normal), (lambda rng: [*normal(rng)[1:], "1"], normal)],
    "should be a list or an array of draws": [(lambda rng: 0.5, normal)],
    "NaN": [(sampled(with_nans, 0.1), sampled(with_nans, 0))],
}


def compare(actual, expected):
    rng = np.random.default_rng(0)
    is_sampled = callable(expected) and expected.__code__.co_varnames[0] == "rng"
    assert_distribution(actual(rng), expected(rng) if is_sampled else expected, draws=N)


@pytest.mark.parametrize("kind", RIGHT)
def test_right_draws_pass(kind):
    assert compare(*RIGHT[kind]) is None


@pytest.mark.parametrize(("hint", "pair"), [(it, pair) for it in WRONG for pair in WRONG[it]])
def test_wrong_draws_get_a_hint_without_a_number(hint, pair):
    with pytest.raises(Failure) as failure:
        compare(*pair)
    assert hint in failure.value.hint
    assert not any(map(str.isdigit, failure.value.hint))


@pytest.mark.parametrize(
    ("arguments", "options", "advice"),
    [
        (([1] * N, DIE), {}, "draws=2000"),
        (([1] * 99, [1] * 99), {}, "at least 500"),
        (([1] * N, {1: 0.5}), {"draws": N}, "add up to 1"),
        (([[1]] * N, [[1], [1, 2]] * (N // 2)), {}, "one shape"),
        ((np.ones((N, 201)), np.ones((N, 201))), {}, "1 to 200 entries"),
    ],
)
def test_an_authors_slip_is_explained(arguments, options, advice):
    with pytest.raises(Failure, match=advice):
        assert_distribution(*arguments, **options)


def test_repeated_calls_need_no_count_and_may_be_fewer_than_the_expected():
    rng = np.random.default_rng(0)
    assert_distribution(repeated(500, rng.integers, 1, 7), DIE)
    assert_distribution(repeated(500, rng.normal), normal(rng))
    with pytest.raises(Failure, match="not its result"):
        repeated(500, rng.normal())


@pytest.mark.parametrize("draws", [500, 10_000])
def test_each_limit_has_its_share_of_the_risk_by_the_binomial_law(draws):
    least, most = bands.limits(draws, distributions.RISK)
    counts, share = np.arange(1, draws + 1), distributions.RISK / (2 * draws)
    np.testing.assert_allclose(stats.binom.sf(counts - 1, draws, least[1:]), share, rtol=1e-3)
    assert stats.binom.cdf(counts - 1, draws, most[:-1].clip(0, 1)).max() <= share * 1.001


def mirrored(rng):
    """One seed may give two right answers draws that are as far apart as they can be."""
    draws = rng.random(500)
    return draws, 1 - draws


@pytest.mark.parametrize(
    "make",
    [
        mirrored,
        lambda rng: (rng.normal(size=500), stats.norm()),
        lambda rng: (rng.integers(1, 7, 500), DIE),
        lambda rng: rng.choice(DATA, (2, 500, 3)),
    ],
)
def test_right_draws_fail_less_often_than_a_risk_that_is_large_enough_to_see(make, monkeypatch):
    monkeypatch.setattr(distributions, "RISK", 0.1)
    rng, failed = np.random.default_rng(0), 0
    for _ in range(100):
        try:
            assert_distribution(*make(rng), draws=500)
        except Failure:
            failed += 1
    assert failed <= 10


@pytest.mark.parametrize(
    "generator",
    [
        random.Random(0),
        np.random.RandomState(0),
        *(
            np.random.Generator(getattr(np.random, name)(0))
            for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
        ),
    ],
)
def test_a_batch_depends_on_its_seed_alone_and_leaves_a_generator_as_it_was(generator):
    def batch(seed):
        return list(repeat(lambda rng: rng.random(), (generator,), {}, 500, seed))

    twin, first = copy.deepcopy(generator), batch(1)
    assert generator.random() == twin.random()
    assert batch(1) == first and not set(batch(2)) & set(first)
    assert_distribution(first, stats.uniform(), draws=500)


def test_a_list_that_the_answer_fills_again_is_kept_as_it_was_each_time():
    items = [1, 2, 3]
    shuffled = repeat(lambda: random.shuffle(items) or items, (), {}, 100, 0)
    assert len(set(map(tuple, shuffled))) == 6
