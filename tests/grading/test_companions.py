"""A companion notebook is handed out, and the grader neither runs nor expects it."""

import json
import shutil

import pytest
from authoring import answer, cell, notebook, save, text
from harness import DOUBLE, SECRET, Lab, autograder, exported, make_course, notes, scores

from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.course.handout import handout
from autograder.errors import UserError
from autograder.judge.notebook.companions import is_companion
from autograder.judge.notebook.sharing import opens_alike
from autograder.judge.notebook.unpacking import unpack
from autograder.records import Submission

FULL = {"check_double": 4, "check_total": 2}


def companion(*more, marked=True):
    cells = [text("# Experiments\n\nNone of this is graded."), cell("import sympy\n\nsize = 3")]
    document = notebook([*cells, cell("raise SystemError('it was run')"), *more])
    document["cells"][1].update(
        execution_count=7, outputs=[{"output_type": "stream", "name": "stdout", "text": "saved"}]
    )
    if marked:
        document["metadata"] |= {"autograder": {"companion": True}, "widgets": {"state": "saved"}}
    return document


def encoded(document):
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("course"), limits={})
    save(folder / "source/lab/more.ipynb", companion())
    assert "Students get autograder.py, lab.ipynb, more.ipynb" in autograder(folder, "release")
    with Lab(folder).judging() as judged:
        yield judged


@pytest.fixture
def course(lab, tmp_path):
    return shutil.copytree(lab.folder, tmp_path / "course")


@pytest.mark.parametrize("step", ["release", "solutions"])
def test_it_is_handed_out_without_outputs_and_with_its_packages(lab, step):
    content = (lab.folder / step / "lab/more.ipynb").read_bytes()
    assert is_companion(content) and b"saved" not in content
    assert [it.get("execution_count") for it in json.loads(content)["cells"]] == [None] * 3
    assert "sympy" in (lab.folder / step / "lab/requirements.txt").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"more.ipynb": companion(cell("size = 4"))},
        {"ada_more (1).ipynb": companion(marked=False)},
        {"older.ipynb": {**companion(), "cells": [cell("print('an older text')")]}},
    ],
    ids=["left out", "changed", "renamed and unmarked", "older"],
)
def test_handing_it_in_or_not_changes_nothing(lab, files):
    files = {name: encoded(it) for name, it in files.items()}
    graded = lab.grade(lab.notebook(), files)
    assert (scores(graded), notes(graded), list(graded.notebooks)) == (FULL, "", ["lab"])
    work = unpack(lab.assignment, Submission({"lab.ipynb": encoded(lab.notebook()), **files}))
    assert opens_alike([], work.folder, lab.assignment.files)


@pytest.mark.parametrize("name", ["more.ipynb", "lab.ipynb"])
def test_handing_in_only_the_companion_is_no_zero(lab, name):
    result = lab.grade(files={name: encoded(companion())}).result
    assert result.status == "wrong assignment"
    assert name == "lab.ipynb" or "is a companion" in result.reason


def test_answers_in_the_companion_are_not_lost(lab):
    graded = lab.grade(lab.notebook(solved=False), {"more.ipynb": encoded(companion(cell(DOUBLE)))})
    assert scores(graded)["check_double"] == 4
    assert "Graded more.ipynb" in notes(graded)


def test_work_that_has_the_companion_pasted_in_is_graded(lab):
    document = companion(*lab.notebook()["cells"])
    assert scores(lab.grade(files={"both.ipynb": encoded(document)})) == FULL


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (f"x = np.full(size, {SECRET})", "hidden code"),
        ('"""Large numbers"""\ndef f():\n    ### BEGIN SOLUTION\n    return 1', "hidden code"),
        ("### BEGIN MARK SCHEME\n# 1 point", "students get all of a companion"),
    ],
)
def test_a_companion_may_give_nothing_away(course, source, said):
    save(course / "source/lab/more.ipynb", companion(cell(source)))
    with pytest.raises(UserError, match=rf"more\.ipynb .*{said}"):
        release(open_course(course), "lab")


def test_drafts_and_marked_notebooks_with_exercises_are_no_companions(course):
    save(course / "source/lab/more-Copy1.ipynb", companion())
    save(course / "source/lab/old/more.ipynb", companion())
    save(course / "source/lab/part2.ipynb", companion(answer("triple", "triple = 3")))
    found = handout(open_course(course), "lab", (), releasing=True)
    assert (found.notebooks, found.drafts) == (("lab", "part2"), ("more-Copy1",))
    assert list(Lab(course).assignment.files) == ["more.ipynb"]


def test_companions_alone_are_no_assignment(course):
    (course / "source/lab/lab.ipynb").unlink()
    assert "has only companion notebooks" in autograder(course, "release", status=1)


def test_a_student_checks_and_submits_without_it(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    with (course / "course_config.py").open("a") as settings:
        settings.write(f"course_id = 'maths'\nexchange = {str(tmp_path / 'exchange')!r}\n")
    (tmp_path / "exchange").mkdir()
    (desk := tmp_path / "desk").mkdir()
    autograder(course, "publish", "lab")
    autograder(desk, "fetch", "--exchange", "../exchange")
    shutil.copy(course / "solutions/lab/lab.ipynb", desk / "lab")
    assert "more.ipynb" not in autograder(desk / "lab", "check")
    (desk / "lab/more.ipynb").unlink()
    assert "more.ipynb" not in autograder(desk, "submit", "lab")
    autograder(course, "collect", "lab")
    autograder(course, "grade", "lab")
    [row] = exported(course, "lab").values()
    assert float(row["score"]) >= sum(FULL.values())
