"""A marker sees all of a written answer, wherever the student put it."""

import json

import pytest
from authoring import cell, notebook, text, written
from harness import Lab, flagged, make_course, notes

from autograder.records import digest

STUB = "YOUR ANSWER HERE"
FIRST = "Why is the first principal component the direction of largest variance?"
SECOND = "Why does whitening the data also make the noise in it much stronger?"
ANSWER = "It follows from the Rayleigh quotient."
CELLS = [
    text(FIRST, "ask1"),
    written("a1", 1, "One."),
    cell(SECOND, "markdown", "ask2", locked=True),
    text("Hint: think of the smallest variance.", "hint"),
    written("a2", 1, "Two."),
    text("Now print the variances.", "ask3"),
    cell("print(1)", id="a3", grade=True, solution=True, points=1),
    cell("Keep it tidy.", "markdown", "tidy", task=True, locked=True, points=1),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"), CELLS, {})).judging() as lab:
        yield lab


def grade(lab, added=(), without=(), **texts):
    """Grade the blank notebook with other texts, and with cells added at given positions."""
    document = lab.notebook(solved=False, **texts)
    for position, new in reversed(added):
        document["cells"].insert(position, new)
    document["cells"] = [it for it in document["cells"] if it.get("id") not in without]
    return lab.grade(document)


def shown(graded):
    """Return the text of each written answer that was not scored as blank."""
    marks = graded.result.marks
    return {it.grade_id: it.answer for it in marks if it.score is None and it.grade_id != "tidy"}


def picture(data):
    return {**text("![](attachment:image.png)"), "attachments": {"image.png": {"image/png": data}}}


@pytest.mark.parametrize(
    ("added", "texts", "expected"),
    [
        ([(2, text("Below."))], {}, {"a1": "Below."}),
        ([(1, text("Above."))], {}, {"a1": "Above."}),
        ([(1, text("A")), (2, cell("b = 1")), (2, text("C"))], {}, {"a1": "A\n\nb = 1\n\nC"}),
        ([(3, text("Above the hint."))], {}, {"a2": "Above the hint."}),
        ([(7, cell("print(2)"))], {}, {"a3": "print(2)"}),
        ([], {"ask1": f"{FIRST}\n\nTyped."}, {"a1": "Typed."}),
        ([], {"ask1": f"{FIRST} Yes."}, {"a1": f"{FIRST} Yes."}),
        ([], {"a1": ANSWER, "ask2": f"{SECOND} No."}, {"a1": ANSWER, "a2": f"{SECOND} No."}),
        ([], {"a1": ANSWER, "ask2": f"{SECOND}\nTyped."}, {"a1": ANSWER, "a2": "Typed."}),
        ([(2, text("Below."))], {"a1": ""}, {"a1": "Below."}),
    ],
)
def test_an_answer_beside_a_blank_cell_is_shown(lab, added, texts, expected):
    graded = grade(lab, added, **texts)
    assert shown(graded) == expected and flagged(graded)


@pytest.mark.parametrize(
    ("own", "position", "expected"),
    [
        (ANSWER, 2, f"{ANSWER}\n\nMore."),
        ("YOUR ANSWER", 2, "YOUR ANSWER\n\nMore."),
        ("YOUR ANSWER", 1, "More.\n\nYOUR ANSWER"),
        ("See above.", 1, "More.\n\nSee above."),
    ],
)
def test_an_answer_may_go_on_in_another_cell(lab, own, position, expected):
    graded = grade(lab, [(position, text("More."))], a1=own)
    assert shown(graded) == {"a1": expected} and "a1" in notes(graded)


@pytest.mark.parametrize("own", [STUB, ANSWER])
def test_different_pictures_are_different_answers(lab, own):
    answers = {
        shown(grade(lab, [(2, picture(first)), (2, picture("CCCC"))], a1=own))["a1"]
        for first in ("AAAA", "BBBB")
    }
    assert len(answers) == 2


def test_an_ordinary_answer_keeps_the_text_that_its_mark_is_tied_to(lab):
    document = lab.notebook(a1=f"{ANSWER}\n")
    pictures = document["cells"][4]["attachments"] = picture("AAAA")["attachments"]
    graded = lab.grade(document)
    assert [it.answer for it in graded.result.marks] == [
        f"{ANSWER}\n",
        f"Two.\n\n<!-- {digest(pictures)[:12]} -->",
        "print(1)",
        f"{ANSWER}\n\n\nTwo.\n\nprint(1)",
    ]
    assert notes(graded) == ""


def test_a_task_keeps_the_text_that_its_mark_is_tied_to(lab):
    task = grade(lab, [(2, text("Below."))]).result.marks[-1]
    assert task.answer == f"{STUB}\n\n(See the cell beside this one.)\n\nBelow."


@pytest.mark.parametrize(("position", "without"), [(4, ["a2"]), (4, []), (5, [])])
def test_a_pasted_copy_of_another_answer_cell_answers_the_question_above_it(lab, position, without):
    copy = {**written("a1", 1, "Mine."), "id": "copy"}
    assert shown(grade(lab, [(position, copy)], without, a1=ANSWER)) == {
        "a1": ANSWER,
        "a2": "Mine.",
    }


def test_a_missing_question_does_not_take_the_answer_to_the_one_before(lab):
    graded = grade(lab, [(2, text("Below."))], ["ask2", "hint", "a2"])
    assert shown(graded)["a1"] == "Below."


def test_a_withdrawn_question_is_no_part_of_the_answer_above_it(lab):
    withdrawn = [(2, text("An old question.")), (2, written("old", 1, "An old answer."))]
    assert shown(grade(lab, withdrawn, a1=ANSWER)) == {"a1": ANSWER}


def test_two_files_with_different_answers_beside_the_cell_are_flagged(lab):
    files = {}
    for name in ("lab", "other"):
        cells = lab.notebook(solved=False)["cells"]
        cells.insert(2, text(f"The answer in {name}."))
        files[f"{name}.ipynb"] = json.dumps(notebook(cells)).encode()
    assert "other.ipynb holds other answers" in notes(lab.grade(files=files))
