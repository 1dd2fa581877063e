"""Pages for an assignment written for stock nbgrader: two notebooks, plain tests and a task."""

import base64
import json

import pytest
from authoring import answer, cell, notebook, save, text
from hostile import PNG
from starter_class import feedback, words

from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.grading.batch import Options, grade
from autograder.grading.report import write_report
from autograder.marking.sheet_export import export_sheet
from autograder.sandbox.outside.host import obstacle

DOUBLE = "def double(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION"
TESTS = (
    "assert double(2) == 4\n### BEGIN HIDDEN TESTS\n"
    "assert double(7391) == 14782, 'for 7391'\n### END HIDDEN TESTS"
)
TASK = "Draw it.\n### BEGIN MARK SCHEME\nAxes must be labelled.\n### END MARK SCHEME"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    (folder / "nbgrader_config.py").write_text("")
    tests = cell(TESTS, id="tests", grade=True, locked=True, points=3)
    task = cell(TASK, "markdown", "sketch", task=True, locked=True, points=2)
    save(folder / "source/lab/one.ipynb", notebook([answer("double", DOUBLE), tests]))
    save(folder / "source/lab/two.ipynb", notebook([text("![](dot.png)"), task]))
    (folder / "source/lab/dot.png").write_bytes(base64.b64decode(PNG))
    course = open_course(folder)
    release(course, "lab")
    for name in ["one.ipynb", "two.ipynb"]:
        work = json.loads((folder / "release/lab" / name).read_text())
        if name == "one.ipynb":
            work["cells"][0]["source"] = "def double(x):\n    return x * x"
        save(folder / "submitted/ada/lab" / name, work)
    grade(course, "lab", Options(jobs=1, unconfined=bool(obstacle())))
    return course


def test_each_notebook_has_a_page_with_its_own_share_and_no_secret(course):
    one, two = (path.read_text() for path in feedback(course.root, assignment="lab"))
    assert "0 / 5 so far" in words(one) and "This notebook earned 0 of 3 points" in words(one)
    assert "AssertionError" in words(one) and "sketch" not in one
    assert "Draw it." in two and "2 to be marked" in words(two) and PNG in two
    assert "7391" not in one + two and "labelled." not in one + two


def test_staff_see_what_the_hidden_assert_said(course):
    assert "for 7391" in words(write_report(course, "lab").read_text())


def test_a_task_is_not_for_a_sheet(course, tmp_path):
    with pytest.raises(UserError, match="Mark tasks"):
        export_sheet(course, "lab", tmp_path / "sheet.csv")
