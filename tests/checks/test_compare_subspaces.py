import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.checks.failure import Failure
from autograder.checks.toolkit.subspaces import assert_components, assert_embedding

BASIS = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
FALLING = [4.0, 3.0, 2.0, 1.0]


def turned(i, j, angle=0.7):
    rows = BASIS.copy()
    rows[[i, j]] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] @ BASIS[[i, j]]
    return rows


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(0, 2**32), st.integers(2, 12), st.integers(1, 8), st.integers(-30, 30))
def test_one_pass_eigenvectors_agree_with_the_svd(seed, n, d, power):
    X = np.random.default_rng(seed).normal(100, 1, (n, d)) * 10.0**power
    mean = X.mean(axis=0)
    _, singular, expected = np.linalg.svd(X - mean, full_matrices=False)
    vectors = np.linalg.eigh(X.T @ X / n - np.outer(mean, mean))[1]
    assert assert_components(vectors.T[::-1][: min(n, d)], expected, singular**2 / n) is None


def test_only_a_repeated_eigenvalue_may_turn():
    assert_components(turned(1, 2), BASIS, [4, 2, 2, 1])
    assert_components(turned(1, 2)[:2], BASIS, [4, 2, 2, 1], k=2)
    assert_components(turned(2, 3)[:3], BASIS[:3], [4, 2, 0])
    with pytest.raises(Failure, match="wrong direction"):
        assert_components(turned(1, 3)[:2], BASIS, [4, 2, 2, 1], k=2)
    with pytest.raises(Failure, match="right angles"):
        assert_components(BASIS[[0, 1, 1, 3]], BASIS, [4, 2, 2, 1])


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
@pytest.mark.parametrize(
    ("actual", "hint"),
    [
        (None, "return"),
        (BASIS[:2], "wrong shape"),
        (BASIS * np.nan, "NaN"),
        (BASIS * 1j, "complex"),
        (BASIS.T, "transposed"),
        (BASIS * 2, "unit vectors"),
        (BASIS * 1e300, "unit vectors"),
        (BASIS[::-1], "reverse order"),
        (BASIS[[1, 0, 2, 3]], "wrong order"),
        (turned(0, 1, 1e-4), "wrong direction"),
    ],
)
def test_each_slip_in_components_is_named(actual, hint, scale):
    with pytest.raises(Failure) as caught:
        assert_components(actual, BASIS, np.multiply(FALLING, scale))
    assert hint in caught.value.hint
    assert not any(character.isdigit() for character in caught.value.hint)


def test_an_embedding_is_judged_by_its_neighbours():
    rng = np.random.default_rng(0)
    flat = rng.uniform(size=(80, 2))
    X = flat @ BASIS[:2]
    for scale in 1e-200, 1, 1e200:
        assert_embedding((flat[:, ::-1] + 5) * -scale, flat, X)
    for wrong in rng.permutation(flat), flat * [1, 0], flat * 0:
        with pytest.raises(Failure, match="trustworthiness"):
            assert_embedding(wrong, flat, X)
    with pytest.raises(Failure, match="shape"):
        assert_embedding(X, flat, X)
