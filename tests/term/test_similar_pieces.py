"""What a disguise may change, without changing the pieces that are compared."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.marking.similarity.pieces import code_pieces, prose_pieces

CODE = """def spread(rows, k):
    total = np.sum(rows ** 2, axis=0) + 1
    best = sorted(total)[:k]
    if best:
        return max(best) - self.low, 'x'
"""


def shape(text):
    return {it[0] for it in code_pieces(text)["code"]}


def wording(text):
    return {it[0] for it in prose_pieces(text)}


@pytest.mark.parametrize(
    "old, new",
    [
        ("rows", "données"),
        ("total", "sum"),
        ("np.", "numpy."),
        ("self.low", "self.floor"),
        (" + 1", " + 1.0  # one more"),
        (" + 1", " \\\n        + 1"),
        ("axis=0)", "\n        axis = 0,\n    )"),
        ("max(best) - self.low, 'x'", '((max(best) - self.low), "y")'),
        ("    best =", '    """A docstring."""\n    pass\n    best ='),
        (" + 1\n   ", " + 1;"),
        ("best:\n       ", "best:"),
        ("k):", "k)"),
        ("\n", "\r\n"),
        ("    ", "\t"),
    ],
)
def test_a_disguise_leaves_the_shape(old, new):
    assert old in CODE
    assert shape(CODE.replace(old, new)) == shape(CODE)


@pytest.mark.parametrize("old, new", [("sum", "mean"), ("axis", "out"), ("max", "min"), ("2", "3")])
def test_other_code_has_another_shape(old, new):
    assert shape(CODE) - shape(CODE.replace(old, new))


def test_order_and_dead_lines_take_nothing_away():
    first, total, best, *rest = CODE.split("\n")
    assert shape("\n".join([first, best, "    unused = [1, 2]", total, *rest])) > shape(CODE)


def test_prose_is_the_same_in_any_case_width_and_punctuation():
    plain = wording("the mean of the rows moves to the origin")
    assert len(plain) == 6
    assert wording("The **ｍｅａｎ** of the ro\u200bws,\n moves to the origin!") == plain


@pytest.mark.parametrize(
    "text",
    [
        "中心化以后每一列的平均值都变成零而数据点之间的距离完全没有改变所以形状不变",
        "中心化するとそれぞれの列の平均はゼロになりますが点の間の距離は変わりません",
        "เมื่อลบค่าเฉลี่ยออกจากข้อมูลแล้วระยะห่างระหว่างจุดทุกจุดจะไม่เปลี่ยนแปลงเลยแม้แต่น้อย",
    ],
)
def test_text_without_spaces_is_found_inside_other_text(text):
    assert len(wording(text)) >= 8
    assert len(wording(text) - wording(text[5:8] + text + text[:3])) <= 2


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("ab1_. \n\r\t\\'\"#()[]{}:;=$中é\ud800\0") | st.text())
def test_every_piece_of_any_text_lies_within_it(text):
    for pieces in (*code_pieces(text).values(), prose_pieces(text)):
        assert all(0 <= start < end <= len(text) for _, start, end in pieces)
