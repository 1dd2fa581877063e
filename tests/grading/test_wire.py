"""Values come back with their types, and no message can make the reader work hard or run code."""

import collections
import datetime as dt
import json
import pathlib
import time
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.wire import BUILDERS, LENGTH, WireError, pack, unpack

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
)
LEAVES = st.one_of(
    SCALARS,
    st.binary(max_size=5),
    st.decimals(),
    st.fractions(),
    st.dates(),
    st.times(),
    st.timedeltas(),
    st.datetimes(timezones=st.sampled_from([None, dt.timezone.utc, ZoneInfo("Asia/Kolkata")])),  # noqa: UP017
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(SCALARS, inner),
    max_leaves=10,
)
x, n, f = sp.Symbol("x"), sp.Symbol("n", integer=True, positive=True), sp.Function("f")
DAYS = pd.date_range("2026-03-28", periods=3, name="day")
STANDARD = [
    {1, 2},
    frozenset("a"),
    range(1, 9, 2),
    bytearray(b"ab"),
    1 + 2j,
    collections.Counter("aab"),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=[1]),
    collections.deque([1, 2], 5),
    {"a": 1}.keys(),
    {"a": 1}.items(),
    pathlib.Path("a/b.txt"),
    pathlib.PureWindowsPath("C:/a"),
    dt.datetime(2026, 10, 25, 1, 30, fold=1, tzinfo=ZoneInfo("Europe/London")),
    dt.time(9, tzinfo=dt.timezone(dt.timedelta(hours=2), "CEST")),
    int,
    object,
]
NUMPY = [
    np.float32(1.5),
    np.int8(3),
    np.True_,
    np.str_("é"),
    np.complex64(1j),
    np.datetime64("2026-01"),
    np.timedelta64(3, "h"),
    np.dtype("int16"),
    np.array(["a", "bcd"]),
    np.array([b"a"]),
    np.array(["2026-01-01", "NaT"], "M8[D]"),
    np.array([1, "a", None], object),
    np.array([(1, "a", [1, 2])], [("n", "i2"), ("w", "U3"), ("v", "f4", (2,))]),
    np.rec.array([(1, 2.0)], names="a,b"),
    np.ma.masked_less([1.0, 2.0], 2),
    np.ma.masked,
]
COLUMNS = {
    "floats": [1.5, np.nan, 3],
    "texts": ["a", None, "c"],
    "objects": pd.Series(["a", "b", "c"], dtype=object),
    "mixed": [1, "a", (2, 3)],
    "dates": [dt.date(2026, 1, 1)] * 3,
    "Int64": pd.array([1, None, 2**60], "Int64"),
    "Float32": pd.array([1, None, 3], "Float32"),
    "boolean": pd.array([True, None, False], "boolean"),
    "string": pd.array(["a", None, "c"], "string"),
    "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
    "seconds": pd.to_datetime(["2026-01-01", None, "2026-01-03"]).as_unit("s"),
    "zoned": DAYS.tz_localize("Europe/London"),
    "offset": DAYS.tz_localize(dt.timezone(dt.timedelta(hours=-3))),
    "durations": pd.to_timedelta([1, None, 3], "h"),
    "periods": pd.period_range("2026-01", periods=3, freq="M"),
    "intervals": pd.interval_range(0, 3),
    "bins": pd.cut([1, 5, 9], 2),
    "sparse": pd.arrays.SparseArray([0, 0, 1]),
}
TABLE = pd.DataFrame(COLUMNS)
TABLES = [
    TABLE,
    TABLE.iloc[:0],
    TABLE[[]],
    TABLE[["floats", "floats"]],
    TABLE.set_index(DAYS),
    TABLE.set_index(["category", "zoned"]),
    TABLE.rename_axis(columns="what").set_index("periods"),
    TABLE.groupby("texts")[["floats"]].agg(["mean", "max"]),
    *(TABLE.set_index(name)[["mixed"]] for name in COLUMNS if name not in ("mixed", "sparse")),
]
PANDAS = [
    pd.NA,
    pd.NaT,
    pd.Timestamp("2026-06-01 12:00:00.000000001", tz="America/New_York"),
    pd.Timedelta(1, "ns"),
    pd.Period("2026Q1"),
    pd.Interval(0, 1.5, "both"),
    pd.CategoricalDtype(["a", "b"]),
    pd.Int64Dtype(),
    DAYS,
    pd.array([1, None]),
]
SYMPY = [
    sp.Rational(-1, 3),
    sp.Float("1.1", 40),
    0.1 * x**2 - sp.sqrt(2) * sp.exp(-x / 3) + sp.pi * sp.I,
    sp.Piecewise((x, x > 0), (0, True)),
    sp.Eq(f(x).diff(x, 2), -f(x)),
    sp.Integral(sp.sin(x) / x, (x, 0, sp.oo)),
    sp.Sum(1 / sp.factorial(n), (n, 1, 100)),
    sp.series(sp.cos(x), x, 0, 5),
    sp.solveset(x**2 - 2),
    sp.solveset(x**2 > 1, x, sp.S.Reals),
    sp.Max(x, 1) + sp.Abs(x),
    sp.Matrix([[x, 1], [0, sp.Symbol(r"\theta_{1}")]]),
    sp.ImmutableMatrix([1, 2]),
    sp.true,
    sp.Lambda(x, x + 1),
]
SPARSE = [
    kind(np.array([[0, 1.5], [2, 0], [0, 0]])).asformat(layout)
    for kind in (sparse.coo_matrix, sparse.coo_array)
    for layout in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")
]
SAMPLES = [pack(it) for it in [*STANDARD, *NUMPY, *PANDAS, *SYMPY, *SPARSE[:7], *TABLES[4:]]]
SAMPLES += [pack(TABLE[name]) for name in COLUMNS]
ODD = st.sampled_from(["<f8", "|O", "|b1", "<U9", "V8", "<M8[ns]", "M", "UTC", "../x", 10**12, -1])
FORGED = st.recursive(
    SCALARS | ODD,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from([*BUILDERS, "bytes", "known", "handle", "x"]),
            st.lists(inner, max_size=4),
            max_size=1,
        )
    ),
    max_leaves=10,
)


def forged(tree, blob=b""):
    text = json.dumps(tree).encode()
    return LENGTH.pack(len(text)) + text + blob


def taken_apart(message):
    end = LENGTH.size + LENGTH.unpack(message[: LENGTH.size])[0]
    return json.loads(message[LENGTH.size : end]), message[end:]


def places(node):
    for key, child in enumerate(node) if isinstance(node, list) else node.items():
        yield node, key
        if isinstance(child, list | dict):
            yield from places(child)


@st.composite
def mutated(draw):
    """A true message with a few parts replaced, which reaches deeper than a random one."""
    tree, blob = taken_apart(draw(st.sampled_from(SAMPLES)))
    root, donor = [tree], [taken_apart(draw(st.sampled_from(SAMPLES)))[0]]
    for _ in range(draw(st.integers(0, 2))):
        node, key = draw(st.sampled_from(list(places(root))))
        other, at = draw(st.sampled_from(list(places(donor))))
        node[key] = draw(SCALARS | ODD | st.just(json.loads(json.dumps(other[at]))))
    at, noise = draw(st.integers(0, len(blob))), draw(st.binary(max_size=8))
    return forged(root[0], blob[:at] + noise + blob[at + len(noise) :] + bytes(64))


MESSAGES = st.binary() | st.builds(forged, FORGED, st.binary(max_size=64)) | mutated() | mutated()


@settings(SEEDED, max_examples=100)
@given(VALUES)
def test_plain_values_come_back_equal(value):
    assert repr(unpack(pack(value))) == repr(value)


@settings(SEEDED, max_examples=50)
@given(
    arrays.arrays(
        st.sampled_from(["f8", ">f4", "i1", "u8", "?", "c16", "M8[us]", "m8[D]", "S3"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_come_back_equal(array):
    np.testing.assert_array_equal(unpack(pack(array.T)), array.T, strict=True)


@pytest.mark.parametrize("value", [*STANDARD, *NUMPY, *PANDAS], ids=lambda it: type(it).__name__)
def test_a_value_keeps_its_type(value):
    back = unpack(pack(value))
    assert (type(back), repr(back)) == (type(value), repr(value))


def test_long_numbers_are_exact():
    numbers = [10**5000 + 1, -(2**2000), Fraction(1, 3**900), Decimal("1.10")]
    assert unpack(pack(numbers)) == numbers


@pytest.mark.parametrize("table", TABLES)
def test_tables_come_back_equal(table):
    pd.testing.assert_frame_equal(unpack(pack(table)), table, check_index_type=True)


@pytest.mark.parametrize("name", COLUMNS)
def test_series_come_back_equal(name):
    pd.testing.assert_series_equal(unpack(pack(TABLE[name])), TABLE[name])


@pytest.mark.parametrize("value", SYMPY, ids=str)
def test_expressions_come_back_equal(value):
    back = unpack(pack(value))
    assert (type(back), sp.srepr(back)) == (type(value), sp.srepr(value))


@pytest.mark.parametrize("matrix", SPARSE, ids=lambda it: type(it).__name__)
def test_sparse_matrices_come_back_equal(matrix):
    back = unpack(pack(matrix))
    assert type(back) is type(matrix) and back.toarray().tolist() == matrix.toarray().tolist()


@pytest.mark.parametrize(
    "value",
    [print, sp.Poly(x), sp.Symbol("exec"), sp.Symbol("a()"), sp.Function("load")(x), range(10**12)],
    ids=str,
)
def test_other_objects_stay_behind(value):
    kept = []
    message = pack([value], lambda it: kept.append(it) or [7])
    assert unpack(message, lambda depth, key: f"handle {key}") == ["handle 7"]
    assert kept[0] is value


def test_a_tensor_is_read_as_an_array_without_pytorch():
    values = unpack(forged({"tensor": [{"array": [[1], "<f8", {"bytes": [8]}]}]}, bytes(8)))
    assert isinstance(values, np.ndarray) and values.detach().numpy().tolist() == [0]


def read_or_refuse(message):
    began = time.process_time()
    try:
        value = unpack(message)
    except WireError as error:
        assert "malformed" in str(error)
        value = None
    assert time.process_time() - began < 2
    return value


@pytest.mark.filterwarnings("ignore")
@settings(SEEDED, max_examples=600)
@given(MESSAGES)
def test_any_bytes_give_plain_data_or_one_kind_of_error(message):
    value = read_or_refuse(message)
    assert type(value).__module__.partition(".")[0] in (
        *("builtins", "collections", "datetime", "decimal", "fractions", "pathlib"),
        *("numpy", "pandas", "scipy", "sympy", "autograder"),
    ) or isinstance(value, sp.Function)


def number(value):
    return ["Rational", value, 1]


ONE, INDEX = {"array": [[1], "<f8", {"bytes": [8]}]}, {"array": [[1], "<i8", {"bytes": [8]}]}
BOMBS = {
    "array": {"array": [[10**12], "<f8", {"bytes": [8]}]},
    "empty array": {"array": [[10**12, 0], "<f8", {"bytes": [0]}]},
    "many empty arrays": [{"array": [[10**6, 0], "<f8", {"bytes": [0]}]}] * 100,
    "pointers": {"array": [[1], "|O", {"bytes": [8]}]},
    "empty strings": {"array": [[10**12], "<U0", {"bytes": [0]}]},
    "objects": {"objects": [[10**12], []]},
    "bytes": {"bytes": [-1]},
    "zeros": {"bytearray": [10**12]},
    "depth": json.loads("[" * 200 + "]" * 200),
    "ranges": [{"range": [0, 10**7, 1]}] * 100,
    "rows": {"frame": [{"range index": [0, 10**12, 1, None]}, {"range index": [0, 0, 1, 0]}, []]},
    "collisions": {"set": [(2**61 - 1) * k for k in range(20_000)]},
    "exponent": {"decimal": ["1e999999999"]},
    "fraction from text": {"fraction": ["1e999999999", 1]},
    "zone file": {"datetime": [1, 0, 0, 0, 0, "../../../etc/passwd", 0]},
    "type": {"type": ["eval"]},
    "sparse rows": {"sparse": ["array", [10**11, 1], "csr", ONE, [INDEX, INDEX]]},
    "sparse index": {"sparse": ["array", [0, 0], "csr", ONE, [INDEX, INDEX]]},
    "tower": {"sympy": [["Pow", number(9), ["Pow", number(9), number(9)]]]},
    "power": {"sympy": [["Pow", ["Symbol", "x", {"dict": [[], []]}], number(10**12)]]},
    "factorial": {"sympy": [["factorial", number(10**9)]]},
    "float": {"sympy": [["Float", 1, 10**12, 53]]},
    "matrix": {"sympy": [["MutableDenseMatrix", 10**5, 10**5]]},
    "text as an argument": {"sympy": [["sin", "__import__('os')"]]},
    "text as a number": {"sympy": [["Rational", "1+1", 1]]},
    "code as a name": {"sympy": [["Symbol", "__import__('os')", {"dict": [[], []]}]]},
    "parser": {"sympy": [["sympify", number(1)]]},
}


@pytest.mark.parametrize("kind", BOMBS)
def test_what_would_cost_more_than_its_message_is_refused(kind):
    message = forged(BOMBS[kind], bytes(64))
    tracemalloc.start()
    try:
        assert read_or_refuse(message) is None
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


def test_what_is_too_large_or_circular_is_not_sent():
    loop = []
    loop.append(loop)
    for value in (loop, np.broadcast_to(0.0, (10**6, 10**6)), 1 << 10**7):
        with pytest.raises(WireError):
            pack(value)
