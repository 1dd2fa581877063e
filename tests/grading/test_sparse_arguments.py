"""A sparse matrix that is passed to an answer is watched like any other array."""

import numpy as np
import pytest
from scipy import sparse

from autograder.sandbox.inside.answers.arguments import differs, mutable_parts, snapshot
from autograder.sandbox.inside.answers.changes import write_back


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_a_change_is_seen_and_can_be_written_back(layout):
    matrix = sparse.csr_array([[0, 2.0], [np.nan, 0]]).asformat(layout)
    [part] = mutable_parts((matrix, 3))
    before = snapshot(part)
    assert not differs(part, before)
    write_back(part, sparse.csr_array([[0, 5.0], [1, 0]]).asformat(layout))
    assert differs(part, before)
    assert matrix.toarray().tolist() == [[0, 5], [1, 0]]


def test_tidying_the_storage_is_no_change():
    matrix = sparse.csr_array(([1.0, 0.0, 2.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    before = snapshot(matrix)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    assert not differs(matrix, before)
