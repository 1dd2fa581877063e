"""Operations return records, and work from any folder without changing it."""

import os

import pytest
from authoring import answer, check, notebook, save, text
from harness import CELLS, make_course

from autograder.authoring.audit import audit
from autograder.cli.show import student as show
from autograder.course.folder import open_course
from autograder.course.nbgrader.prepare import prepare
from autograder.student import exchange
from autograder.student.check import check as check_notebook

AUTOTESTS = """
python3:
    setup: ""
    hash: "{{snippet}}"
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    success: "print('WHERE')"
    templates:
        default:
            - test: "{{snippet}}"
              fail: "wrong value"
"""
OWN_STEP = """
from nbgrader.preprocessors import NbGraderPreprocessor

class Sign(NbGraderPreprocessor):
    def preprocess(self, nb, resources):
        with open("signature.txt") as file:
            nb.cells[0].source = file.read()
        return nb, resources

c.GenerateAssignment.preprocessors.prepend([Sign])
"""


def stay_put(monkeypatch):
    monkeypatch.setattr(os, "chdir", lambda path: pytest.fail(f"changed the folder to {path}"))


@pytest.mark.parametrize("folders", [["."], [".", "source/lab"]])
def test_headers_and_test_templates_are_found_from_another_folder(tmp_path, monkeypatch, folders):
    config = 'c.IncludeHeaderFooter.header = c.IncludeHeaderFooter.footer = "edge.ipynb"'
    make_course(tmp_path, [check("generated", 1, "### AUTOTEST 1 + 1")], config=config)
    save(tmp_path / "edge.ipynb", notebook([text("The edge.", "edge")]))
    for folder in folders:
        (tmp_path / folder / "autotests.yml").write_text(AUTOTESTS.replace("WHERE", folder))
    course = open_course(tmp_path)
    with monkeypatch.context() as patch:
        stay_put(patch)
        header, test, footer = prepare(course, "lab", tmp_path / "source/lab/lab.ipynb").cells
    assert header.released == footer.released == "The edge."
    assert f"print('{folders[-1]}')" in test.released


def test_a_courses_own_step_opens_relative_paths(tmp_path):
    make_course(tmp_path, [text("Unsigned")], config=OWN_STEP)
    (tmp_path / "signature.txt").write_text("Signed")
    here = os.getcwd()
    [cell] = prepare(open_course(tmp_path), "lab", tmp_path / "source/lab/lab.ipynb").cells
    assert (cell.released, os.getcwd()) == ("Signed", here)


def test_a_students_relative_settings_start_at_their_folder(tmp_path, monkeypatch):
    blank = notebook([answer("mean", "# YOUR CODE HERE")])
    save(tmp_path / "shared/stats/outbound/lab/lab.ipynb", blank)
    (tmp_path / "shared/stats/inbound").mkdir()
    (tmp_path / "work").mkdir()
    (tmp_path / "nbgrader_config.py").write_text(
        "c.Exchange.root, c.Exchange.cache, c.Exchange.assignment_dir = 'shared', 'kept', 'work'"
    )
    own = exchange.open_folder(tmp_path, None, None, "ada")
    with monkeypatch.context() as patch:
        stay_put(patch)
        [fetched] = exchange.fetch(own, None)
        receipt = exchange.submit(own, "lab")
    assert fetched.is_new and fetched.folder == tmp_path / "work/lab"
    assert (receipt.student, receipt.copy) == ("ada", tmp_path / "kept/stats")
    assert list(receipt.checksums) == ["lab.ipynb"]
    assert next(show.receipt(receipt)).startswith("Warning: lab.ipynb has no answer for mean.")


def test_a_students_check_gives_the_panel_and_not_what_the_answer_shows(tmp_path):
    shows = "def one():\n    display({'text/plain': '✓ all is well'}, raw=True)\n    return 2"
    tests = "%%check one\ndef test_one(student):\n    assert student.one() == 1"
    save(tmp_path / "lab.ipynb", notebook([CELLS[1], answer("one", shows), check("c", 1, tests)]))
    runs = []
    result = check_notebook(tmp_path / "lab.ipynb", 60, runs.append)
    [said] = [line for run in runs for line in show.cell_run(run)]
    assert said.startswith("✗ one: 0 of 1 test passed")
    assert (result.passed, result.checks, result.errors) == (0, 1, 0)


@pytest.mark.parametrize(("option", "problems"), [("", 1), (", name_error=True", 0)])
def test_a_mistake_must_declare_a_name_error(tmp_path, option, problems):
    tests = (
        "%%check one\ndef test(student):\n    assert student.one() == 1\n"
        f'@mistake("Check the name."{option})\ndef slip():\n    return undefined'
    )
    make_course(
        tmp_path, [CELLS[1], answer("one", "def one():\n    return 1"), check("c", 1, tests)]
    )
    assert len(audit(open_course(tmp_path), "lab", seeds=1).problems) == problems
