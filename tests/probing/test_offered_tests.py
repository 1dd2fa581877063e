"""`audit` offers a test for a mutant that survives, and the test works as it is printed."""

import re

import pytest
from authoring import answer, check, locked
from exercises_to_probe import CHOICE, SETUP, exercise, solved
from harness import autograder, make_course

pytestmark = pytest.mark.slow

OFFER = re.compile(
    r"hidden tests of (\w+)\.\n(?:  .*\n)*\n((?s:### BEGIN.*?END HIDDEN TESTS|.*?(?=\n\n  Add a)))"
)
END = "### END HIDDEN TESTS"
GRADE = exercise(
    "passed",
    "score",
    "return score >= 50",
    """
def test_far_from_the_line(student):
    assert student.passed(90) is True and student.passed(10) is False


@alternative("The other way round")
def not_failed(score):
    return not score < 50
""",
)
SPREAD = exercise(
    "spread",
    "x",
    "return np.abs(x).max(), x.sum()",
    """
def test_only_the_first(student):
    assert_close(student.spread(np.array([1.0, 5.0, 2.0]))[0], 5)


@alternative("Without numpy")
def built_in(x):
    return max(map(abs, x)), sum(x)


@mistake("That is the smallest.")
def smallest(x):
    return np.abs(x).min(), x.sum()
""",
)
VISIBLE = [
    solved("area", "def area(w, h):", "return w * h"),
    check("check_area", 1, "%%check area\ndef test(student):\n    assert student.area(2, 2) == 4"),
]
ROOT = exercise(
    "root",
    "x",
    'if x < 0:\n    raise ValueError("negative")\nreturn x**0.5',
    "def test_squares(student):\n    assert student.root(9) == 3 and student.root(16) == 4",
)
PLAIN = [
    solved("doubled", "def doubled(x):", "return x * 2.0"),
    check("test_doubled", 1, "assert np.allclose(doubled(np.array([2.0])), [4])"),
    solved("is_long", "def is_long(words):", "return len(words) > 2"),
    check("test_is_long", 1, "assert is_long(list('abcde')) and not is_long(['a'])"),
]


def with_offers(cells, said):
    """Paste each printed test where the audit says."""
    cells = [dict(cell) for cell in cells]
    for question, test in OFFER.findall(said):
        [cell] = [it for it in cells if it.get("id") == question]
        if test.endswith(END):
            cell["source"] += f"\n{test}"
        else:
            cell["source"] = cell["source"].replace(END, f"{test}\n{END}")
    return cells


def test_the_offered_tests_release_and_kill_every_mutant(tmp_path):
    cells = [SETUP, *GRADE, *SPREAD, *VISIBLE, *ROOT, *PLAIN]
    said = autograder(make_course(tmp_path, cells, {}), "audit", "--seeds=1", status=1)
    offered = said.count("This test catches it") + said.count("catches this one too")
    assert offered == said.count("earns full marks:") > 8, said
    assert "The tests do not fix the values of `spread()[1]`." in said
    assert "pytest.raises(ValueError)" in said

    make_course(tmp_path, with_offers(cells, said), {})
    assert "each alternative earns full marks" in autograder(tmp_path, "audit", "--seeds=1")
    autograder(tmp_path, "release")
    assert "test_varied" not in (tmp_path / "release/lab/lab.ipynb").read_text()


def test_a_mutant_of_an_exercise_file_gets_a_test(tmp_path):
    tests = "%%check shapes.area\ndef test(student):\n    assert student.shapes.area(2, 2) == 4"
    cells = [SETUP, locked("imports", "import shapes"), check("check_area", 1, tests)]
    make_course(tmp_path, cells, {})
    (tmp_path / "source/lab/shapes.py").write_text(VISIBLE[0]["source"])
    said = autograder(tmp_path, "audit", "--seeds=1", status=1)
    assert "student.shapes.area(w, h)" in said
    make_course(tmp_path, with_offers(cells, said), {})
    autograder(tmp_path, "audit", "--seeds=1")


def test_the_audit_says_why_it_has_no_test(tmp_path):
    same = exercise(
        "big", "x", "return max(x, 0) * 1", "def test(student): assert student.big(3) == 3"
    )
    value = answer("choice", "### BEGIN SOLUTION\nchoice = 'b' if 3 > 1 else 'a'\n### END SOLUTION")
    make_course(tmp_path, [SETUP, *same, value, CHOICE[1]], {})
    said = autograder(tmp_path, "audit", "--seeds=1", status=1)
    assert "+ return max(x, 0) / 1\n  It agrees with the solution on every other input" in said
    assert "No other inputs were tried. Its tests make no call with plain data" in said
