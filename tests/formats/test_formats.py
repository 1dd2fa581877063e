"""A course stored by each released format opens whole. These archives are never made again.

All hold simulated classes. `1-term.zip` and `2.zip` have the same term, as each format stored it,
with what it exported then and two copies of a marking sheet, of which the first was imported.
`2-site.zip` is a backup of a course that used the site, with an edited rubric and an appeal.
"""

import csv
import io
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from authoring import text, written
from harness import autograder, exported
from nbgrader.api import Gradebook

from autograder.gradebook.database import FORMAT

TERMS = {1: "1-term.zip", 2: "2.zip"}


def test_the_smallest_course_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("1.zip"), tmp_path)

    def marks():
        return [(it["name"], it["status"], it["score"]) for it in exported(tmp_path).values()]

    stored = [
        ("Ada Quill", "graded", "8.55"),
        ("Bob Okoro", "graded", "1.5"),
        ("Cy Voss", "missing", ""),
    ]
    assert marks() == stored
    history = autograder(tmp_path, "history", "01-mean", "ada")
    assert all(part in history for part in ("Blackboard", "extension", "manual none -> 1.5"))
    autograder(tmp_path, "feedback", "01-mean")
    assert "Say why." in (tmp_path / "feedback/bob/01-mean/01-mean.html").read_text()
    autograder(tmp_path, "grade", "01-mean")
    assert marks() == stored


@pytest.fixture(params=range(1, FORMAT + 1))
def term(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(TERMS[request.param]), tmp_path)
    return tmp_path


def assert_as_exported_then(folder):
    assert autograder(folder, "export") == (folder / "totals.csv").read_text()
    assert autograder(folder, "export", "--by-question") == (folder / "questions.csv").read_text()


def score(folder, student):
    row = exported(folder)[student]
    return f"{row['status']} {row['score']}"


def test_a_term_is_read_without_a_change_and_is_the_same_after_one(term):
    before = (term / "gradebook.db").read_bytes()
    assert_as_exported_then(term)
    told = autograder(term, "history", "lab2", "ada")
    assert "staff chose attempt 1" in told and "why manual none -> 2" in told
    assert "mended in submitted/" in autograder(term, "history", "lab2", "ed")
    autograder(term, "report", "lab2")
    assert (term / "gradebook.db").read_bytes() == before

    autograder(term, "feedback", "lab2")
    assert_as_exported_then(term)
    assert autograder(term, "history", "lab2", "ada").startswith(told)
    page = (term / "feedback/ada/lab2/lab2.html").read_text()
    assert all(part in page for part in ("Ada says so.", "Well put.", "Tidy code."))
    with Gradebook(f"sqlite:///{term}/gradebook.db", "course") as book:
        for student, row in exported(term).items():
            if row["score"]:
                work = book.find_submission("lab2", student)
                assert work.score - work.late_submission_penalty == float(row["score"])


def test_a_regrade_changes_only_the_work_that_was_waiting_for_it(term):
    then = {row["student"]: row for row in csv.DictReader(io.StringIO(autograder(term, "export")))}
    autograder(term, "release")
    assert_as_exported_then(term)
    autograder(term, "grade", "lab2")
    assert [who for who, row in exported(term).items() if row != then[who]] == ["jo"]
    assert score(term, "jo") == "graded 1"


def test_a_marking_sheet_that_is_still_out_can_be_imported(term):
    def enter(name, old, new, status=0):
        sheet = term / name
        assert old in sheet.read_text()
        sheet.write_text(sheet.read_text().replace(old, new))
        return autograder(term, "mark", "lab2", "--import", name, status=status)

    enter("second.csv", "Ivy says so.,,", "Ivy says so.,2,")
    enter("first.csv", "Hal says so.,1,", "Hal says so.,0.5,")
    assert "marked elsewhere" in enter("second.csv", "Hal says so.,,", "Hal says so.,2,", status=1)
    assert (score(term, "ivy"), score(term, "hal")) == ("graded 10", "graded 8.5")
    autograder(term, "feedback", "lab2")
    assert "From the first marker." in (term / "feedback/hal/lab2/lab2.html").read_text()


def test_the_marks_of_a_removed_question_come_back_with_it(term):
    source = term / "source/lab2/lab2.ipynb"
    notebook = json.loads(source.read_text())
    notebook["cells"] += [
        text("How would you check that?", "prompt2"),
        written("how", 3, "Add them up."),
    ]
    source.write_text(json.dumps(notebook))
    autograder(term, "grade", "lab2")
    autograder(term, "feedback", "lab2")
    assert exported(term)["ada"]["score"] == "13"
    assert "Say what is added." in (term / "feedback/ada/lab2/lab2.html").read_text()


def test_the_gradebook_is_copied_before_it_is_upgraded(tmp_path):
    def content(name):
        db = sqlite3.connect(tmp_path / name)
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())

    shutil.unpack_archive(Path(__file__).with_name(TERMS[1]), tmp_path)
    before = content("gradebook.db")
    autograder(tmp_path, "extend", "lab2", "kim", "--days=1")
    assert content("gradebook.db.format1") == before and content("gradebook.db")[0] == (FORMAT,)


@pytest.fixture
def old_term(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(TERMS[1]), tmp_path)
    return tmp_path


def test_an_unreleased_edit_is_noticed_in_format_1(old_term):
    assert "source has changed" not in autograder(old_term, "status")
    source = old_term / "source/lab2/lab2.ipynb"
    source.write_text(source.read_text().replace('"points": 2', '"points": 4'))
    assert "source has changed" in autograder(old_term, "status")


@pytest.mark.parametrize("points", [1, 4])
def test_a_mark_of_format_1_waits_if_its_points_had_changed(old_term, points):
    with sqlite3.connect(old_term / "gradebook.db") as db:
        db.execute("UPDATE grade_cells SET max_score = ? WHERE max_score = 2", [points])
    assert score(old_term, "ada").startswith("awaiting")


def test_an_earlier_attempt_that_was_put_back_in_format_1_counts(old_term):
    [first] = [it for it in old_term.glob("attempts/*/*/*.ipynb") if "Gus says" in it.read_text()]
    shutil.copy(first, old_term / "submitted/gus/lab2")
    autograder(old_term, "extend", "lab2", "kim", "--days=1")
    assert "Gus says" in (old_term / "submitted/gus/lab2/lab2.ipynb").read_text()


def test_what_the_site_stored_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("2-site.zip"), tmp_path)
    assert autograder(tmp_path, "export") == (tmp_path / "totals.csv").read_text()
    assert [score(tmp_path, it) for it in ("ada", "cho")] == ["graded 7.5", "graded 6"]
    told = autograder(tmp_path, "history", "lab2", "cho")
    assert all(it in told for it in ("Read it again.", "It stands.", "site, after feedback"))
    autograder(tmp_path, "feedback", "lab2")
    page = (tmp_path / "feedback/ben/lab2/lab2.html").read_text()
    assert all(it in page for it in ("+1.5", "The deviations cancel.", "Give an example."))
