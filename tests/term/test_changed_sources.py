"""Marks after real grading, when the source changes under notebooks that students already have."""

import copy
import csv
import json

import pytest
from authoring import answer, cell, check, save, text, written
from classroom import CONFIG, LAB, Room, write_source
from harness import TRUSTED

CELLS = [
    answer("helper", "### BEGIN SOLUTION\ndef half(x):\n    return x / 2\n### END SOLUTION"),
    check("halves", 2, "assert half(4) == 2"),
    answer("uses", "### BEGIN SOLUTION\nvalue = half(int(open('n.txt').read()))\n### END SOLUTION"),
    check("value", 4, "assert value == 3"),
    text("Why does halving twice give a quarter?", "first"),
    written("q1", 2, "The factors multiply."),
    text("A remark that will be deleted.", "remark"),
    text("What does halving do to a mean of several numbers?", "second"),
    written("q2", 2, "It is halved too."),
]
RIGHT = {
    "helper": "def half(x):\n    return x / 2",
    "uses": "value = half(int(open('n.txt').read()))",
    "q1": "Two halves multiply to one quarter.",
    "q2": "The mean is halved as well.",
}


@pytest.fixture
def lab(tmp_path):
    room = Room(tmp_path / "course", tmp_path)
    write_source(room.home, CELLS)
    (room.home / "source" / LAB / "n.txt").write_text("6")
    (room.home / "course_config.py").write_text(CONFIG)
    room.run("release", LAB)
    room.blank = (room.home / "release" / LAB / "lab2.ipynb").read_text()
    return room


def hand_in(room, student, below_q1=None, **answers):
    notebook = json.loads(room.blank)
    for it in notebook["cells"]:
        it["source"] = answers.get(it["id"], it["source"])
    if below_q1:
        notebook["cells"].insert(6, cell(below_q1, "markdown", "own"))
    save(room.course.path("submitted", LAB, student) / "lab2.ipynb", notebook)


def grade(room):
    return room.run("grade", LAB, "--jobs=1", *TRUSTED)


def by_question(room):
    rows = csv.DictReader(room.run("export", LAB, "--by-question").splitlines()[:6])
    return {row["question"]: row["score"] for row in rows if row["question"]}


def test_marks_follow_through_renumbering_renaming_and_deleted_text(lab):
    hand_in(lab, "ada", **RIGHT)
    grade(lab)
    lab.mark("q1", 0.5)
    lab.mark("q2", 1.5)
    cells = copy.deepcopy([it for it in CELLS if it["id"] != "remark"])
    for it in cells:
        about = it["metadata"].get("nbgrader", {})
        about["grade_id"] = {"q1": "q2", "q2": "q3"}.get(it["id"], about.get("grade_id"))
    inserted = [text("Is a half of zero zero?", "new"), {**written("q1", 1, "Yes."), "id": "added"}]
    (lab.home / "source" / LAB / "lab2.ipynb").unlink()
    write_source(lab.home, [*cells[:4], *inserted, *cells[4:]], name="renamed")
    lab.run("release", LAB)
    assert "lost its id" not in grade(lab)
    assert by_question(lab) == {"halves": "2", "value": "4", "q1": "0", "q2": "0.5", "q3": "1.5"}
    assert lab.marks() == {"ada": "graded 8"}


def test_an_override_waits_once_the_student_has_mended_the_helper(lab):
    hand_in(lab, "ada", **RIGHT | {"helper": "def half(x):\n    return x / 3"})
    grade(lab)
    for question, mark in [("q1", 2), ("q2", 2), ("value", 3)]:
        lab.mark(question, mark)
    assert lab.marks() == {"ada": "graded 7"}
    hand_in(lab, "ada", **RIGHT)
    grade(lab)
    assert lab.marks() == {"ada": "awaiting manual marks 9"}
    lab.run("adjust", LAB, "value", "--student=ada", "--automatic")
    assert lab.marks() == {"ada": "graded 10"}


def test_answers_beside_the_stub_get_a_row_each(lab):
    hand_in(lab, "ada", below_q1="They multiply.")
    hand_in(lab, "bob", below_q1="Nonsense.")
    grade(lab)
    lab.run("mark", LAB, "--export", lab.scratch / "sheet.csv")
    with (lab.scratch / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert sorted(row["answer"] for row in csv.DictReader(file)) == [
            "Nonsense.",
            "They multiply.",
        ]
