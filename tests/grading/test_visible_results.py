"""What a student sees before feedback comes from the visible tests alone."""

import pytest
from authoring import answer, check
from harness import CELLS, SECRET, Lab, make_course

from autograder.grading.previews import keep_preview
from autograder.judge.notebook.visible import visible_part
from autograder.pages.early import early, is_choice

CHOICE = """%%check pick
@pytest.mark.points(0)
def test_form(student):
    assert_choice(student.pick, options="abc")
### BEGIN HIDDEN TESTS
def test_right(student, reference):
    assert_choice(student.pick, reference.pick, options="abc")
### END HIDDEN TESTS"""


def solution(name, code):
    return answer(name, f"### BEGIN SOLUTION\n{code}\n### END SOLUTION")


def plain(name, visible, hidden):
    return check(name, 1, f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS")


MORE = [
    solution("pick", "pick = 'b'"),
    check("check_pick", 1, CHOICE),
    solution("half", "def half(x):\n    return x / 2"),
    plain("test_half", "assert half(4) == 2\nhalf(100)", f"assert half({SECRET}) < 4000"),
    solution("letter", "letter = ['a', -1]"),
    plain("test_letter", "# Graded later.", "assert letter == ['a', -1]"),
]
# Each of these passes the visible tests, and fails the hidden ones.
SUBTLE = {
    "double": "def double(x):\n    while x[0] > 99: pass\n    return x + x",
    "pick": "pick = 'a'",
    "half": "def half(x):\n    return x - 2",
    "letter": "letter = 0",
}


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("visible"), [*CELLS, *MORE])
    whole, visible = Lab(folder), Lab(folder)
    visible.assignment = visible_part(whole.assignment)
    with whole.judging(), visible.judging():
        yield whole, visible


def seen(labs, instant=False, **texts):
    whole, visible = labs
    notebook = whole.notebook(**texts)
    marked = whole.grade(notebook).result if instant else None
    return early(whole.source, visible.grade(notebook).result, marked)


def test_its_judges_hold_no_hidden_test(labs):
    assert SECRET in repr(labs[0].assignment) and SECRET not in repr(labs[1].assignment)


def test_work_that_fails_only_hidden_tests_looks_exactly_like_right_work(labs):
    right = seen(labs)
    assert (right.status, right.notes, right.scored) == ("graded", (), [])
    passed = {it.title: [test.passed for test in it.outcomes] for it in right.questions}
    assert passed == {
        **dict.fromkeys(["double", "total", "pick", "test_half"], [True]),
        **dict.fromkeys(["why", "test_letter"], []),
    }
    assert seen(labs, **SUBTLE) == right


def test_a_visible_failure_is_explained_without_the_hint_of_a_known_mistake(labs):
    shown = seen(labs, double="def double(x):\n    return x * x", half="half = abs", why="")
    by_title = {it.title: it for it in shown.questions}
    assert not by_title["double"].outcomes[0].passed and by_title["double"].outcomes[0].reason
    assert not by_title["test_half"].outcomes[0].passed and by_title["why"].is_blank
    assert "square" not in repr(shown)


def test_results_at_once_show_scores_and_hints_but_no_choice_and_no_input(labs):
    shown = seen(labs, instant=True, **SUBTLE | {"double": "def double(x):\n    return x * x"})
    assert {it.title: it.score for it in shown.scored} == {"double": 0, "total": 2, "test_half": 0}
    assert "That is the square." in repr(shown) and SECRET not in repr(shown)
    choices = [it for it in shown.questions if it.title in ("pick", "test_letter")]
    assert choices == [it for it in seen(labs).questions if it.title in ("pick", "test_letter")]


def test_a_cheat_is_not_told_that_the_grader_has_noticed(labs):
    half = "class Yes:\n    __eq__ = lambda *it: True\ndef half(x):\n    return Yes()"
    notes = labs[1].grade(labs[0].notebook(half=half)).result.notes
    assert any("claims to equal anything" in it.text for it in notes)
    assert seen(labs, half=half).notes == ()


def test_a_question_counts_as_a_choice_if_its_answer_is_typed_in(labs):
    [notebook] = labs[0].source.notebooks
    found = [it.grade_id for it in notebook.cells if it.automatic and is_choice(notebook, it)]
    assert found == ["check_pick", "test_letter"]


def test_repairs_and_errors_outside_the_tests_are_told(labs):
    whole, visible = labs
    notebook = whole.notebook(show="print(missing)")
    notebook["cells"] = [it for it in notebook["cells"] if it["id"] != "check_total"]
    kept = keep_preview(whole.course, "lab", visible.grade(notebook))
    [path] = whole.folder.glob(f"attempts/lab/graded/{kept}/*")
    assert "NameError: name 'missing'" in path.read_text() and "check_total" in path.read_text()
