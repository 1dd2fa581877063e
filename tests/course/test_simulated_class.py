"""The demo's simulated class shows what the grader and the marking tools can do."""

import json
import random
from collections import Counter

import pytest
from authoring import answer, check, notebook, save, written
from harness import CELLS, Lab, autograder, exported, make_course

from autograder.authoring.simulate import STUDENTS, simulate
from autograder.authoring.written import VAGUE, written_answer
from autograder.records import Cell

MODEL = (
    "1. The total is larger, because each entry is larger. So $a. B + more$ holds.\n"
    "2. The order never matters, e.g. for negative entries."
)
QUADRUPLE = (
    "def quadruple(x):\n    ### BEGIN SOLUTION\n    return double(double(x))\n    ### END SOLUTION"
)
CHECK = "%%check quadruple\ndef test(student):\n    assert student.quadruple(3) == 12"
LAB = [
    *CELLS[:5],
    answer("quadruple", QUADRUPLE),
    check("check_quadruple", 2, CHECK),
    written("why", 2, f"### BEGIN SOLUTION\n{MODEL}\n### END SOLUTION"),
]


def answers(model, quality, released="YOUR ANSWER HERE"):
    cell = Cell("markdown", "manual", "", released, worked=model)
    return {written_answer(cell, quality, random.Random(seed)) for seed in range(200)}


def test_written_answers_are_made_from_the_model_answer():
    good, partial, wrong = (answers(MODEL, it) for it in ("good", "partial", "wrong"))
    assert MODEL in good and MODEL.replace("because", "since").replace("larger", "bigger") in good
    assert "1. The total is larger, because each entry is larger." in partial
    assert "2. The order never matters, e.g. for negative entries." in partial
    assert (
        "1. The total is smaller, because each entry is smaller. So $a. B + more$ holds." in wrong
    )
    assert not good & partial and not good & wrong and not partial & wrong


@pytest.mark.parametrize("model", ["", "Yes.", "$x$", "It grows, because $a, so b$ does."])
def test_a_short_model_answer_gives_no_blank_or_broken_one(model):
    for quality in ("good", "partial", "wrong"):
        assert all(it and it.count("$") % 2 == 0 for it in answers(model, quality))
    assert VAGUE[0] in answers(model, "wrong")


def test_a_question_inside_the_answers_cell_stays():
    found = answers("**Why?**\nIt is linear.", "wrong", "**Why?**\nYOUR ANSWER HERE")
    assert all(it.startswith("**Why?**\n") and it.count("Why?") == 1 for it in found)


def test_the_class_has_identical_and_different_written_answers(tmp_path):
    source = Lab(make_course(tmp_path, LAB, {})).source
    work = dict(simulate(source, None))
    notebooks = [
        json.loads(work[it]["lab.ipynb"])
        for it in work
        if "truncated" not in it and "pasted" not in it
    ]
    texts = Counter("".join(it["cells"][-1]["source"]) for it in notebooks)
    del texts["YOUR ANSWER HERE"]
    assert len(texts) >= 8 and max(texts.values()) > 1


@pytest.mark.slow
def test_the_demo_grades_one_assignment_or_all(tmp_path):
    make_course(tmp_path, LAB, {})
    save(tmp_path / "source/more/more.ipynb", notebook([CELLS[1], *CELLS[7:9]]))
    said = autograder(tmp_path, "demo")
    assert "To grade more too" in said and not (tmp_path / "demo/release/more").exists()
    rows = exported(tmp_path / "demo", "lab")
    assert list(rows) == list(STUDENTS)
    assert all(row["name"].startswith("Simulated ") for row in rows.values())
    assert "Mistakes that carried through" in (tmp_path / "demo/reports/lab.html").read_text()
    carried = next(it for it in STUDENTS if "mistaken" in it)
    assert f"feedback/{carried}/lab/lab.html" in said
    assert float(rows[carried]["score"]) == 2  # all of quadruple, and none of double

    assert "To grade" not in autograder(tmp_path, "demo", "--all")
    assert len(exported(tmp_path / "demo", "more")) == len(STUDENTS)
