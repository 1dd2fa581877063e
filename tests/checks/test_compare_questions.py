import numpy as np
import pandas as pd
import pytest

from autograder.checks.failure import Failure
from autograder.checks.toolkit.questions import assert_choice

TABLE = {"PCA": {"nested": True, "sparse": False}, "NMF": {"nested": False, "sparse": True}}
FORM = {"options": (True, False), "rows": ["PCA", "NMF"], "columns": ["nested", "sparse"]}


def hint_of(*answers, **options):
    with pytest.raises(Failure) as caught:
        assert_choice(*answers, **options)
    return caught.value.hint


@pytest.mark.parametrize("answer", ["b", " B ", "b)", "(b)", "B.", ["b"], {"B"}, np.array("b")])
def test_spellings_of_a_letter(answer):
    assert_choice(answer, options="abcd")
    assert_choice(answer, "b", options="abcd")
    assert hint_of(answer, "a", options="abcd") == hint_of(answer, "c", options="abcd")


@pytest.mark.parametrize(
    "answer", ["ca", "a, c", "A and C", "(a) (c)", "a c", ("c", "a)"), {"a", "c"}]
)
@pytest.mark.parametrize("expected", ["ac", ["a", "c"], {"a", "c"}])
def test_several_letters_are_a_set(answer, expected):
    assert_choice(answer, expected, options="abcd")
    for wrong in "a", "abc", []:
        assert hint_of(wrong, expected, options="abcd") == "The answer is not right."


@pytest.mark.parametrize("answer", [None, "", " ", "e", "?", 1, True, ..., object(), [["a"], None]])
def test_what_is_no_choice_fails_without_the_answer(answer):
    assert "not right" not in hint_of(answer, options="abcd")
    assert hint_of(answer, "a", options="abcd")


def test_words_as_options():
    options = ["kernel PCA", "PCA", "t-SNE"]
    assert_choice("Kernel  pca", "kernel PCA", options=options)
    assert_choice("t-sne, pca", {"PCA", "t-SNE"}, options=options)
    assert "not right" in hint_of("PCA", "kernel PCA", options=options)


@pytest.mark.parametrize(
    "answer",
    [
        TABLE,
        {"nmf": {"Sparse": "yes", "nested": "No"}, "pca": {"nested": np.True_, "sparse": "false"}},
        {"PCA": [True, False], "NMF": (False, True)},
        pd.DataFrame(TABLE).T,
    ],
)
def test_spellings_of_a_table(answer):
    assert_choice(answer, **FORM)
    assert_choice(answer, options=(True, False))
    assert assert_choice(answer, TABLE, options=(True, False)) is None


@pytest.mark.parametrize(
    ("row", "hint"),
    [
        ([True, True], "The answer is not right."),
        ([True, False], "The answer is not right."),
        ([True, None], "blank"),
        ([False, "maybe"], "options"),
        ([False, 1.0], "options"),
        ([False], "form"),
        ({"nested": False}, "rows and columns"),
    ],
)
def test_a_wrong_table(row, hint):
    assert hint in hint_of({"PCA": [True, False], "NMF": row}, TABLE, options=(True, False))


def test_a_row_keeps_its_order_and_a_set_does_not():
    assert "not right" in hint_of({"r": ["b", "a"]}, {"r": ["a", "b"]}, options="ab")
    assert "not right" in hint_of([False, True], [True, False], options=(True, False))
    assert_choice({"r": ["b", "a"]}, {"r": {"a", "b"}}, options="ab")


def test_the_form_of_a_table():
    assert "rows and columns" in hint_of({"PCA": [True, False]}, **FORM)
    assert "table" in hint_of("a", **FORM)


def test_one_row_is_judged_whatever_the_others_hold():
    answer = {"pca ": [True, False], "NMF": None}
    assert_choice(answer, TABLE, options=(True, False), rows=["PCA"])
    for wrong in answer, {"PCA": [True, False]}, {"NMF": [True, True]}, "a":
        assert hint_of(wrong, TABLE, options=(True, False), rows=["NMF"])


@pytest.mark.parametrize("answer", ["abcd", "a, b", ["a", "c"]])
def test_more_options_than_were_asked_for(answer):
    assert_choice(answer, options="abcd")
    assert "exactly one option" in hint_of(answer, options="abcd", choose=1)
    assert "exactly one option" in hint_of({"r": set(answer) - set(", ")}, options="abcd", choose=1)


def test_two_options_must_be_two_different_ones():
    assert_choice("da", "ad", options="abcd", choose=2)
    for answer in "a", "aa", "abc":
        assert "exactly 2 different options" in hint_of(answer, options="abcd", choose=2)
    assert "blank" in hint_of([], options="abcd", choose=2)


def test_nothing_is_both_true_and_false():
    assert "exactly one option" in hint_of("yes, no", options=(True, False))
