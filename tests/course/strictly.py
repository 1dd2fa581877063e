"""A comparison that does not broadcast. numpy's own has `strict=True` only from version 2."""

from numpy.testing import assert_allclose


def assert_strictly_close(actual, expected, **tolerances):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert_allclose(actual, expected, **tolerances)
