"""`assert_close` on tables, dates, exact numbers, sparse matrices and expressions."""

import collections
import dataclasses
import datetime as dt
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.checks.failure import Failure
from autograder.checks.toolkit.compare import assert_close

x, positive_x, f = sp.Symbol("x"), sp.Symbol("x", positive=True), sp.Function("f")
DAYS = pd.to_datetime(["2026-01-01", None, "2026-06-01"])
NOON = pd.Timestamp("2026-06-01 12:00", tz="UTC")
TABLE = pd.DataFrame(
    {
        "x": [0.5, np.nan, 0.25],
        "n": pd.array([1, None, 1], "Int64"),
        "ok": pd.array([True, False, None], "boolean"),
        "word": ["a", None, "a"],
        "kind": pd.Categorical(["u", "v", None]),
        "day": DAYS,
        "wait": pd.to_timedelta([1, 2, None], "h"),
        "month": pd.period_range("2026-01", periods=3, freq="M"),
        "bin": pd.cut([1, 5, 9], 2),
    }
)
RECORDS = np.array([(1, "a", 0.5)], [("n", int), ("w", "U1"), ("x", float)])
LARGE = sparse.eye(10**5, format="csr")
Pair = dataclasses.make_dataclass("Pair", ["a", "b"])


@pytest.mark.parametrize(
    "value",
    [
        *(np.nan, pd.NA, pd.NaT, np.datetime64("NaT"), [1, np.nan], (pd.NA, 1), [pd.NA, 1], DAYS),
        *(TABLE, TABLE.iloc[:0], TABLE[["x", "x"]], TABLE.dtypes, TABLE.T, TABLE.describe()),
        *(TABLE[name] for name in TABLE),
        *(TABLE[name].array for name in TABLE),
        *(TABLE.set_index(name) for name in TABLE),
        TABLE.set_index(["word", "day"]),
        TABLE.groupby("word")[["x"]].agg(["mean", "max"]),
        *(
            DAYS.to_numpy(),
            RECORDS,
            np.ma.masked_less([1.0, 2.0], 2),
            sparse.eye(2),
            10**400,
            [10**400],
        ),
        *(dt.time(9), Path("a"), b"a", range(3), collections.deque("ab"), Pair(1, [np.nan])),
        *(sp.Matrix([[x, 1]]), sp.eye(2), sp.Eq(f(x), 1), sp.FiniteSet(1, 2), sp.oo, {x: 1}),
    ],
    ids=lambda it: type(it).__name__,
)
@pytest.mark.parametrize("up_to", [None, "order"])
def test_a_value_is_close_to_itself(value, up_to):
    assert assert_close(value, value, up_to=up_to) is None


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (pd.NA, np.nan),
        (TABLE.astype({"day": "M8[s]", "n": float, "kind": object, "wait": "m8[ms]"}), TABLE),
        (TABLE.astype({"day": "M8[s]"}).set_index("day"), TABLE.set_index("day")),
        (TABLE.n, [1, np.nan, 1]),
        (TABLE.columns[:2], ["x", "n"]),
        (DAYS.to_numpy("M8[D]"), DAYS.to_numpy("M8[ns]")),
        (np.datetime64("2026-01-01T00"), dt.date(2026, 1, 1)),
        (pd.Timedelta("1h"), dt.timedelta(hours=1)),
        (NOON.to_pydatetime(), NOON),
        ([Fraction(1, 3), Decimal("0.5"), sp.sqrt(2)], [1 / 3, 0.5, 2**0.5]),
        (0.1, Decimal("0.10")),
        (LARGE.tocoo() * (1 + 1e-9), LARGE),
        (sparse.eye(2), np.eye(2)),
        (sp.eye(2), np.eye(2)),
        (0.5 * (x + 1) ** 2, x**2 / 2 + x + sp.S.Half),
        (sp.sin(x) ** 2 + sp.cos(x) ** 2, sp.S.One),
        (sp.sqrt(x**2), positive_x),
        (f(x) * (x + 1), f(x) * x + f(x)),
        (sp.Eq(2, x), sp.Eq(x, 2)),
        (collections.Counter("aab"), {"a": 2, "b": 1}),
    ],
)
def test_other_forms_of_a_value_pass(actual, expected):
    assert assert_close(actual, expected) is None


@pytest.mark.parametrize(
    ("actual", "expected", "hint"),
    [
        (None, np.nan, "`return` missing"),
        (0.0, np.nan, "is wrong"),
        ([np.nan, 1], [1, np.nan], "wrong places"),
        (TABLE.fillna({"x": 0}), TABLE, "wrong places"),
        (TABLE.fillna({"word": "nan"}), TABLE, "is wrong"),
        (TABLE.fillna({"ok": False}), TABLE, "wrong places"),
        (TABLE.assign(day=DAYS + pd.Timedelta(1, "ns")), TABLE, "is wrong"),
        (TABLE.assign(day=DAYS.astype(str)), TABLE, "a date"),
        (TABLE.assign(month=TABLE.month + 1), TABLE, "is wrong"),
        (TABLE.set_index("day")[::-1], TABLE.set_index("day"), "wrong order"),
        (TABLE.set_index("word"), TABLE, "reset_index"),
        (TABLE.reset_index(), TABLE, "wrong columns"),
        (TABLE[1:], TABLE, "too few rows"),
        (NOON.tz_localize(None), NOON, "no time zone"),
        (NOON.tz_convert("Asia/Tokyo"), NOON, "wrong time zone"),
        (3600, dt.timedelta(hours=1), "a duration"),
        (np.timedelta64(3, "h"), 3, "a number"),
        (10**30 + 1, 10**30, "is wrong"),
        ([1.0, 2.0], np.ma.masked_less([1.0, 2.0], 2), "masked array"),
        (np.eye(2), sparse.eye(2), "sparse"),
        (LARGE + sparse.eye(10**5, k=1), LARGE, "wrong values"),
        (sparse.coo_array((10**6, 10**6)), np.eye(2), "shape"),
        (Pair(1, 2), Pair(1, 3), "is wrong"),
        (RECORDS[["n", "w"]], RECORDS, "wrong fields"),
        (sp.Abs(x), x, "is wrong"),
        (sp.Symbol("y"), x, "is wrong"),
        ("x", x, "sympy expression"),
        (sp.Derivative(x**2, x), 2 * x, "not worked out"),
        (x < 2, x <= 2, "is wrong"),
        (sp.Matrix([x, 1]), sp.Matrix([[x, 1]]), "transposed"),
    ],
)
def test_each_slip_is_named(actual, expected, hint):
    with pytest.raises(Failure) as caught:
        assert_close(actual, expected)
    assert hint in caught.value.hint


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_each_freedom_of_a_table_forgives_itself_and_no_more(rng):
    table = TABLE.sample(12, replace=True, random_state=rng).assign(y=rng.integers(0, 3, 12) / 7)
    noisy = table.assign(x=table.x + rng.normal(0, 1e-12, 12))[table.columns[::-1]]
    shuffled = noisy.iloc[np.roll(np.argsort(table.y.to_numpy()), 5)]
    forms = {
        ("index",): noisy.set_axis(range(5, 17)),
        ("order",): shuffled,
        ("index", "order", "column order"): shuffled.set_axis(range(5, 17)),
    }
    for free, form in forms.items():
        assert_close(form, table, up_to=free)
        for wrong in (form.assign(y=form.y + np.eye(12)[0]), form.iloc[[0] * 12]):
            with pytest.raises(Failure):
                assert_close(wrong, table, up_to=free)
    with pytest.raises(Failure, match="index"):
        assert_close(forms["index",], table, up_to="order")


def test_any_items_may_come_in_any_order():
    assert_close([("b", 2.0 + 1e-9), ("a", 1)], [("a", 1), ("b", 2)], up_to="order")
    assert_close([-sp.sqrt(x), sp.sqrt(x)], [sp.sqrt(x), -sp.sqrt(x)], up_to="order")
    assert_close([np.nan, 1], [1, np.nan], up_to="order")
    with pytest.raises(Failure):
        assert_close([("a", 2), ("b", 1)], [("a", 1), ("b", 2)], up_to="order")
