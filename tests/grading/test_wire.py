import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.wire import LENGTH, WireError, pack, unpack

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
)
VALUES = st.recursive(
    SCALARS | st.binary(max_size=5),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(SCALARS, inner),
    max_leaves=10,
)
TAGS = st.sampled_from(
    [
        "array",
        "objects",
        "frame",
        "series",
        "complex",
        "bytes",
        "dict",
        "tuple",
        "set",
        "handle",
        "x",
    ]
)
FORGED = st.recursive(
    SCALARS | st.sampled_from(["<f8", "|O", "|b1", "<U9", "V8", 10**12, -1]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TAGS, st.lists(inner, max_size=3), max_size=1)
    ),
    max_leaves=10,
)


def forged(tree, blob=b""):
    text = json.dumps(tree).encode()
    return LENGTH.pack(len(text)) + text + blob


@settings(SEEDED, max_examples=100)
@given(VALUES)
def test_plain_values_come_back_equal(value):
    assert repr(unpack(pack(value))) == repr(value)


@settings(SEEDED, max_examples=50)
@given(
    arrays.arrays(
        st.sampled_from(["f8", ">f4", "i1", "u8", "?", "c16"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_come_back_equal(array):
    np.testing.assert_array_equal(unpack(pack(array.T)), array.T, strict=True)


def test_tables_come_back_equal():
    table = pd.DataFrame({"a": [1.5, 2.5], "b": ["x", "y"], "c": [1, 2]}, index=["p", "q"])
    pd.testing.assert_frame_equal(unpack(pack(table)), table)
    pd.testing.assert_series_equal(unpack(pack(table["a"])), table["a"])


def test_other_objects_stay_behind():
    kept = []
    message = pack([print, np.float32(2)], lambda it: kept.append(it) or 0)
    assert (unpack(message, lambda key: f"handle {key}"), kept) == (["handle 0", 2.0], [print])


@SEEDED
@given(st.binary() | st.builds(forged, FORGED, st.binary(max_size=64)))
def test_any_bytes_give_plain_data_or_one_kind_of_error(message):
    try:
        value = unpack(message)
    except WireError as error:
        assert "malformed" in str(error)
    else:
        assert pack(value)


@pytest.mark.parametrize(
    "tree",
    [
        {"array": [[10**12], "<f8"]},
        {"array": [[10**12, 0], "<f8"]},
        {"array": [[1], "|O"]},
        {"objects": [[10**12], []]},
        {"bytes": [-1]},
        json.loads("[" * 200 + "]" * 200),
    ],
)
def test_claims_that_would_cost_more_than_the_message_are_refused(tree):
    with pytest.raises(WireError):
        unpack(forged(tree, bytes(8)))


def test_what_is_too_large_or_circular_is_not_sent():
    loop = []
    loop.append(loop)
    for value in (loop, np.broadcast_to(0.0, (10**6, 10**6)), range(10**12), 10**5000):
        with pytest.raises(WireError):
            pack(value)
