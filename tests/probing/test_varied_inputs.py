"""The inputs that probing makes: what they keep of the author's, and how they are written."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.judge.probing.candidates import candidates, smaller
from autograder.judge.probing.contract import Contract
from autograder.judge.probing.literals import NotPlain, imports_for, literal
from autograder.judge.probing.scripts import NOTEBOOK, Script, Step
from autograder.judge.probing.solution import Solution

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "when": pd.to_datetime(["2026-05-04 07:10", None, "2026-05-05 08:00"]),
        "shop": ["b", None, "a"],
        "kind": pd.Categorical(["x", "y", "x"]),
        "count": pd.array([1, None, 3], dtype="Int64"),
        "price": [2.5, np.nan, 1.0],
        "open": [True, False, True],
    }
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
PLAIN = st.recursive(
    SCALARS | st.dates() | st.timedeltas(),
    lambda it: st.lists(it) | st.tuples(it) | st.tuples(it, it) | st.dictionaries(st.text(), it),
    max_leaves=12,
)
ODD = [
    np.asfortranarray(RNG.normal(size=(9, 7))),
    np.zeros((0, 3)),
    np.array([1, 2], dtype="uint8"),
    np.array([np.nan, -np.inf], dtype="float32"),
    np.array(["a b", "c"]),
    np.array([[True], [False]]),
    np.array([1j, 2]),
    np.array(2.5),
    np.int64(3),
    {1, "a"},
    decimal.Decimal("1.10"),
    TABLE,
    TABLE.set_index("shop"),
    TABLE["price"].iloc[::-1],
]


def built(value):
    code, names = literal(value), {"np": np}
    exec("\n".join(imports_for(code)), names)
    return eval(code, names)


def scripts(*examples):
    return [Script((Step(NOTEBOOK, ("f",), "call", "f()", tuple(it)),), it) for it in examples]


def varied(*examples, words=()):
    seeds = scripts(*examples)
    contract = Contract(seeds, Solution(frozenset(), {}, (), frozenset(words)))
    found = (script for script, _ in candidates(seeds, contract))
    return [it for it in found if not contract.broken(it.inputs)]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(PLAIN)
def test_code_builds_the_same_value(value):
    assert repr(built(value)) == repr(value)


@pytest.mark.parametrize("value", ODD, ids=lambda it: type(it).__name__)
def test_code_keeps_types_and_layouts(value):
    again = built(value)
    assert type(again) is type(value) and literal(again) == literal(value)
    if isinstance(value, np.ndarray):
        np.testing.assert_array_equal(again, value, strict=True)
        assert again.flags.f_contiguous == value.flags.f_contiguous
    elif isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(again, value)


@pytest.mark.parametrize("value", [len, [object()], datetime.datetime.now(datetime.UTC)])
def test_other_values_are_refused(value):
    with pytest.raises(NotPlain):
        literal(value)


def test_labels_stay_in_range_and_in_step_with_their_points():
    examples = [
        {"X": RNG.normal(size=(n, d)), "labels": RNG.permutation(np.arange(n) % k), "k": k}
        for n, d, k in [(9, 2, 3), (6, 5, 2), (8, 3, 4)]
    ]
    found = varied(*examples)
    for X, labels, k in (it.inputs.values() for it in found):
        assert len(X) == len(labels) and labels.dtype.kind == "i"
        assert 0 <= labels.min() <= labels.max() < k
    kinds = {"another size", "integers", "very small values", "values far from zero", "ties"}
    assert {it.variation for it in found} >= {*kinds, "repeats", "Fortran order"}


def test_words_never_become_numbers():
    found = varied({"weights": np.array([0.5, -1.0, 2.0]), "words": np.array(["a", "b", "c"])})
    assert {it.inputs["words"].dtype.kind for it in found} == {"U"}


def test_shares_stay_shares_and_options_stay_options():
    examples = [
        {"p": np.sort(RNG.dirichlet(np.ones(n))), "how": how} for n, how in [(9, "up"), (7, "down")]
    ]
    found = varied(*examples, words=["up"])
    assert len({len(it.inputs["p"]) for it in found}) > 4
    for p, how in (it.inputs.values() for it in found):
        assert p.sum() == pytest.approx(1) and (np.diff(p) >= 0).all() and how in ("up", "down")


@pytest.mark.parametrize(
    "value",
    [
        *ODD,
        [],
        "",
        {},
        None,
        10**30,
        [10**30, 1],
        float("inf"),
        [[1, 2], [3]],
        [np.eye(2), np.ones((3, 2))],
        [("a", 1), ("b", 2.5)],
        {"a": [1, 2], "b": None},
        [{"x": 1}, {"x": 2}],
        np.array([["a", "b"], ["c", "d"]]),
        np.full((2, 2), np.nan),
        np.array([np.inf, 1e308]),
        TABLE["shop"],
        TABLE["when"],
        TABLE.iloc[:0],
    ],
    ids=lambda it: type(it).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_any_plain_input_can_be_varied_and_cut_and_is_left_alone(value):
    before = literal(value)
    seeds = scripts({"value": value, "other": [1, 2], "k": 2})
    contract = Contract(seeds, Solution(frozenset(), {}, (0.5, 3), frozenset()))
    keys = []
    for script, _ in candidates(seeds, contract):
        contract.broken(script.inputs)
        keys.append(script.key)
    assert keys and len(set(keys)) == len(keys)
    assert all(it.size <= seeds[0].size for it in smaller(seeds[0], contract))
    assert literal(value) == before


def test_flags_and_counts_with_gaps_stay_flags_and_counts():
    table = pd.DataFrame({"ill": [1, np.nan, 0, 1], "days": [3, 0, np.nan, 12], "kg": [6.0] * 4})
    found = pd.concat(it.inputs["table"] for it in varied({"table": table}))
    assert set(found["ill"].dropna()) == {0, 1}
    assert not (found["days"].dropna() % 1).any() and (found["kg"] % 1).any()
