"""A known mistake is recognised whatever the student made of what the test leaves free."""

import pytest
from authoring import answer, check, locked
from harness import Lab, make_course

SETUP = "%load_ext autograder\nimport matplotlib.pyplot as plt"
PLOT_TESTS = """
def test_curve(student, reference):
    assert_plot(drawn(student.curve, [3, 1, 2]), drawn(reference.curve, [3, 1, 2]))


@mistake("Do not sort.")
def sorts(y):
    plt.plot(sorted(y))
    plt.gca().set(xlabel="t", ylabel="n")


@mistake("Label the axes.")
def bare(y):
    plt.plot(y)
"""
TABLE_TESTS = """
import pandas as pd


def test_rows(student, reference):
    table = pd.DataFrame({"town": list("abcab"), "ill": [1, 2, 3, 4, 6]})
    assert_close(student.totals(table), reference.totals(table), up_to=["index", "order"])


@mistake("Add, and do not average.")
def averages(table):
    return table.groupby("town", as_index=False).mean()
"""
LIST_TESTS = """
def test_any_order(student):
    assert_close(student.roots(4), [-2, 2, 0], up_to="order")


@mistake("Take the root.")
def unrooted(x):
    return [0, x, -x]
"""
RANKED_TESTS = """
def test_order(student):
    assert_close(student.ranked([2, 3, 1]), [3, 2, 1])


@mistake("The largest comes first.")
def rising(x):
    return sorted(x)
"""


def exercise(name, body, tests):
    solution = f"def {name}(x):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    hidden = f"%%check {name}\n### BEGIN HIDDEN TESTS{tests}### END HIDDEN TESTS"
    return answer(name, solution), check(f"check_{name}", 1, hidden)


LABELS = "plt.gca().set(xlabel='day', ylabel='cases', title='Mine')"
CELLS = [
    locked("setup", SETUP),
    *exercise("curve", f"plt.plot(x); {LABELS}", PLOT_TESTS),
    *exercise("totals", "return x.groupby('town', as_index=False).sum()", TABLE_TESTS),
    *exercise("roots", "return [-(x**0.5), 0, x**0.5]", LIST_TESTS),
    *exercise("ranked", "return sorted(x, reverse=True)", RANKED_TESTS),
]
HINTS = [
    ("curve", f"plt.plot(sorted(x), 'r', label='a'); plt.legend(); {LABELS}", "Do not sort."),
    ("curve", "plt.plot(x, 'g'); plt.title('Mine')", "Label the axes."),
    ("curve", f"plt.plot(x[::-1]); {LABELS}", ""),
    ("curve", f"plt.semilogy(x); {LABELS}", ""),
    ("totals", "return x.groupby('town').mean()[::-1].reset_index()", "Add, and do not average."),
    ("totals", "return x.groupby('town').max()[::-1].reset_index()", ""),
    ("roots", "return [-x, 0, x]", "Take the root."),
    ("ranked", "return x", ""),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"), CELLS, {})).judging() as lab:
        yield lab


@pytest.mark.parametrize(("name", "body", "hint"), HINTS)
def test_the_hint_follows_the_mistake(lab, name, body, hint):
    graded = lab.grade(lab.notebook(**{name: f"def {name}(x):\n    {body}"}))
    [mark] = [it for it in graded.result.marks if it.grade_id == f"check_{name}"]
    assert (mark.score, mark.hint) == (0, hint)
