"""Looking for a known mistake in an answer's replies cannot stop the judge, or hold it up."""

import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
import sympy as sp

from autograder.checks.runner import Judgement
from autograder.judge.scoring.mistakes import behaviour, faults, resemblance
from autograder.outcome import Outcome
from autograder.wire import pack


def failed(value, calls=1):
    replies = (pack({"value": value}),) * calls
    return faults([Judgement(Outcome("test", False, 1), replies=replies)])


KINDS = {
    "number": lambda x: x,
    "rows": lambda x: [[x, 2], (3, np.float32(4))],
    "dict": lambda x: {"b": [x], "a": "text"},
    "set": lambda x: {x, 9},
    "numeric table": lambda x: pd.DataFrame({"a": [x, 2], "b": [3, 4]}),
    "mixed table": lambda x: pd.DataFrame({"a": [*range(99), x, *range(99)], "b": "w", "c": True}),
    "times": lambda x: np.array([1.7e18 + round(x) * 1e9]).astype("M8[ns]"),
    "sparse": lambda x: sparse.csr_array([[0, x]]),
    "expression": lambda x: sp.Symbol("x") ** round(x),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_mistake_is_known_by_its_results_but_for_rounding(kind):
    own, same, other = (failed(KINDS[kind](x)) for x in (2.0, 2 + 1e-12, 3.0))
    assert resemblance(own, same) == (1, 1) and behaviour(own) == behaviour(same)
    assert resemblance(own, other) is None and behaviour(own) != behaviour(other)


DISTANT = pd.Series(np.array([2**62], "M8[us]")).dt.tz_localize("UTC")
AWKWARD = {
    "a long range": (range(10**7), 3),
    "many ranges": (range(10**5), 50),
    "a table with rows alone": (pd.DataFrame(index=pd.RangeIndex(10**7)), 1),
    "one long text among numbers": (["a" * 10**4, *[0] * 10**4], 1),
    "small items that are many": (np.zeros(2 * 10**7, "int8"), 1),
    "an array that numpy would print whole": (np.zeros((2,) * 20, "S1"), 1),
    "many dates": (pd.Series(pd.date_range("2026", periods=10**6, freq="s")), 1),
    "a date past the year 9999": (DISTANT.dt.tz_convert("Europe/London"), 1),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_an_awkward_result_is_quickly_told_from_another(kind):
    own = failed(*AWKWARD[kind])
    began = time.process_time()
    assert resemblance(own, own) == (1, 1)
    assert behaviour(own) != behaviour(failed(0))
    assert time.process_time() - began < 10


@pytest.mark.parametrize("kind", [kind for kind in AWKWARD if kind != "many ranges"])
def test_an_awkward_result_takes_little_memory(kind):
    own = failed(*AWKWARD[kind])
    tracemalloc.start()
    try:
        behaviour(own)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()
