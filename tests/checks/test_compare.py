import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.checks.failure import Failure
from autograder.checks.toolkit.compare import assert_close
from autograder.checks.toolkit.values import unpack

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)
scales = st.integers(-200, 200).map(lambda power: 10.0**power)
M = np.array([[1.0, 2.0, 4.0], [3.0, 5.0, 9.0], [8.0, 7.0, 6.0]])
TABLE = pd.DataFrame({"n": [1e9, 2e9], "x": [0.1, 0.2], "w": ["a", "b"]}, index=["p", "q"])


class Agreeable:
    """Like a handle, it would say anything to pass."""

    def __eq__(self, other):
        return True

    def __getattr__(self, name):
        raise RuntimeError(f"asked for {name}")


def failure_of(actual, expected, **options):
    with pytest.raises(Failure) as caught:
        assert_close(actual, expected, **options)
    return caught.value


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (M.tolist(), M),
        (list(M), M),
        (M.view(np.matrix), M),
        (np.ma.array(M), M),
        (M.astype(object), M),
        (M.astype(np.float32), M),
        (M.astype(np.uint8), M),
        (M + 1e-17j, M),
        (pd.DataFrame(M), M),
        (np.array(2.0), 2),
        (np.int64(2), 2.0),
        (np.True_, True),
        (np.array(False), False),
        (np.eye(2, dtype=bool), np.eye(2)),
        ([M, 2], (M, 2.0)),
        (np.array([1, 2]), (1, 2)),
        ([[1], [2, 3]], [[1.0], [2.0, 3.0]]),
        (np.array(["a", "b"]), ["a", "b"]),
        (np.str_("a"), "a"),
        ({"b": [1], "a": 2}, {"a": 2, "b": np.ones(1)}),
        (frozenset("ab"), {"a", "b"}),
        ([], np.empty(0)),
        (1e-15, 0.0),
        ([np.inf, 1], [np.inf, 1.0]),
        (1 + 2j, 1 + 2j),
        (None, None),
        (TABLE[["w", "x", "n"]], TABLE),
        (TABLE["x"] * (1 + 1e-12), TABLE["x"]),
    ],
)
def test_stand_ins_pass(actual, expected):
    assert assert_close(actual, expected) is None


@pytest.mark.parametrize(
    ("actual", "expected", "hint"),
    [
        (None, M, "`return` missing"),
        (None, True, "`return` missing"),
        (None, (M, M), "`return` missing"),
        (None, TABLE, "`return` missing"),
        ("3", 3, "should be a number"),
        (["1", "2"], [1, 2], "not a number"),
        (True, 1, "should be a number"),
        (1.0, True, "True or False"),
        (1, True, "True or False"),
        ([True], True, "single True or False"),
        ([1, 0], [True, False], "truth values"),
        (False, True, "is wrong"),
        ([[1, 2], [3]], M, "different lengths"),
        (10**400, 1.0, "too large"),
        (np.ma.masked_less(M, 2), M, "masked"),
        (M[:2].T, M[:2], "transposed"),
        (M.T, M, "is transposed"),
        (M[:, :1], M[:, 0], "extra axis"),
        (M[0], M[:1], "lacks an axis"),
        (1.0, np.ones(3), "not a single number"),
        ([], 5.0, "single number"),
        (M[:2], M, "wrong shape"),
        (np.nan, 1.0, "NaN"),
        (np.inf, 1.0, "NaN or infinity"),
        (1.0, np.inf, "wrong values"),
        (M + 1j, M, "complex"),
        (-M, M, "wrong sign"),
        (M[::-1], M, "reverse order"),
        (M * 1.01, M, "constant factor"),
        (3.0, 2.0, "is wrong"),
        (M * 0, M, "wrong values"),
        (10**9 + 1, 10**9, "is wrong"),
        (np.array([1e308, -1e308]), [-1e308, 1.0], "wrong values"),
        ((1e9, 0.2), (1e9, 0.1), "Part of the result"),
        ((M,), (M, M), "number of items"),
        ({"a": 1}, {"b": 1}, "wrong keys"),
        ("b", "a", "is wrong"),
        (TABLE.assign(x=[0.1, 0.3]), TABLE, "wrong values"),
        (TABLE.assign(w=["a", "c"]), TABLE, "is wrong"),
        (TABLE[::-1], TABLE, "wrong order"),
        (TABLE.reset_index(drop=True), TABLE, "wrong index"),
        (TABLE.rename(columns={"x": "y"}), TABLE, "wrong columns"),
        (TABLE.T, TABLE, "transposed"),
        (TABLE["x"].to_numpy(), TABLE["x"], "pandas Series"),
    ],
)
def test_each_slip_is_named(actual, expected, hint):
    assert hint in failure_of(actual, expected).hint


@pytest.mark.parametrize("expected", [1.0, True, "a", M, (1, 2), ["a"], {"a": 1}, {1}, TABLE, None])
def test_a_handle_is_a_wrong_type_and_is_never_asked_anything(expected):
    class Handle(Agreeable):
        pass

    for actual in Handle(), [Handle()], (Handle(), Handle()), {"a": Handle()}:
        assert "Handle" not in failure_of(actual, expected).hint


def test_a_list_that_holds_itself_fails():
    loop = []
    loop.append(loop)
    assert "not a number" in failure_of(loop, M).hint


def test_the_reason_says_where_and_by_how_much():
    wrong = M.copy()
    wrong[1, 2] = 9.5
    reason = failure_of(wrong, M, name="scores").reason
    assert reason.startswith("`scores` has wrong values. 1 of 9 entries")
    assert "[1, 2], is 9.5, and should be 9." in reason


@seeded
@given(generators, scales)
def test_the_tolerance_follows_the_scale(rng, scale):
    expected = rng.normal(size=(4, 3)) * scale
    assert_close(expected * (1 + rng.normal(size=(4, 3)) * 1e-9), expected)
    assert "factor" in failure_of(expected * 1.0001, expected).hint
    failure_of(np.zeros((4, 3)), expected)


@seeded
@given(generators)
def test_one_pass_moments_pass(rng):
    X = rng.normal(1000, 1, (30, 3))
    mean = X.mean(axis=0)
    assert_close(X.T @ X / 30 - np.outer(mean, mean), np.cov(X.T, bias=True))


def test_a_scale_for_each_entry():
    assert_close([1e9, 2e-3], [1e9, 1e-3])
    failure_of([1e9, 2e-3], [1e9, 1e-3], scale=[1e9, 1e-3])
    assert_close(3e-17, -1e-17, scale=1)


@seeded
@given(generators, scales)
def test_each_freedom_forgives_itself_and_no_more(rng, scale):
    rows = rng.normal(size=(3, 5)) * scale
    bent = rows.copy()
    bent[1, 2] += 0.1 * scale
    order = rng.permutation(3)
    for up_to, change in {
        "sign": lambda A: A * [[1], [-1], [-1]],
        "order": lambda A: A[order],
        "order and scale": lambda A: A[order] * [[1e-3], [2], [50]],
        "subspace": lambda A: np.array([[1, 2, 0], [0, 1, 3], [1, 0, 1]]) @ A,
    }.items():
        assert_close(change(rows), rows, up_to=up_to)
        failure_of(change(bent), rows, up_to=up_to)
        failure_of(rows[[0, 0, 1]], rows, up_to=up_to)
        failure_of(rows * 0, rows, up_to=up_to)
    failure_of(rows * [1, -1, 1, 1, 1], rows, up_to="sign")
    failure_of(-rows, rows, up_to="order and scale")


def test_freedoms_of_flat_values():
    assert_close([-1, 2], [1, -2], up_to="sign")
    assert_close([3, 1, 2], (1, 2, 3), up_to="order")
    assert_close(["b", "a"], ["a", "b"], up_to="order")
    assert_close(TABLE[::-1], TABLE, up_to="order")
    failure_of([1, 2], [1, -2], up_to="sign")
    failure_of(TABLE.assign(x=[0.2, 0.1]), TABLE, up_to="order")
    with pytest.raises(ValueError, match="up_to"):
        assert_close(1, 1, up_to="signs")


def test_relabelling_neither_merges_nor_splits():
    assert_close([5, 5, 0, 1], [0, 0, 1, 2], up_to="relabelling")
    assert (
        "2 and 3 belong apart" in failure_of([0, 0, 1, 1], [0, 0, 1, 2], up_to="relabelling").reason
    )
    assert "belong together" in failure_of([0, 3, 1, 2], [0, 0, 1, 2], up_to="relabelling").reason


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.just("SECRET")
anything = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.just("SECRET"), inner)
    ),
    max_leaves=6,
)


@settings(seeded, max_examples=300)
@given(
    anything,
    st.sampled_from([77.25, [77.25, 31.5], (77.25, [31.5]), {"SECRET": 77.25}, ["HIDDEN"]]),
    st.sampled_from([None, "sign", "order"]),
)
def test_any_wrong_value_fails_with_a_hint_that_quotes_nothing(actual, expected, up_to):
    hint = failure_of(actual, expected, up_to=up_to).hint
    assert hint
    assert not re.search(r"SECRET|HIDDEN|\d", hint.replace("length 1", ""))


def test_unpack():
    assert unpack([1, 2], "a", "b") == (1, 2)
    for result, hint in [(None, "return"), ((1,), r"\(a, b\)"), (np.eye(2), "tuple")]:
        with pytest.raises(Failure, match=hint):
            unpack(result, "a", "b")
