"""A course written for stock nbgrader just works, and gets nbgrader's scores."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from authoring import answer, cell, check, locked, notebook, save, text, written
from harness import Lab, autograder, exported, make_course, scores, seen_by_student

CONFIG = """
c.CourseDirectory.source_directory = "master"
c.CourseDirectory.submitted_directory = "in"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.ClearSolutions.begin_solution_delimeter = "START ANSWER"
c.ClearSolutions.end_solution_delimeter = "STOP ANSWER"
c.IncludeHeaderFooter.header = "header.ipynb"
c.ExecutePreprocessor.timeout = 3
"""
AUTOTESTS = """
python3:
    setup: "from hashlib import sha1"
    hash: 'sha1({{snippet}}.encode("utf-8")+b"{{salt}}").hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == \"""{{value}}\""", "{{message}}"'
    success: "print('Success!')"
    templates:
        default:
            - test: "{{snippet}}"
              fail: "wrong value"
"""
FIRST = [
    locked("setup", "import helper\nnumbers = [int(n) for n in open('data/numbers.txt')]"),
    answer(
        "area", "def area(r):\n    # START ANSWER\n    return helper.PI * r * r\n    # STOP ANSWER"
    ),
    check(
        "area_test",
        2,
        "assert area(1) == 3\n### BEGIN HIDDEN TESTS\nassert area(917) == 3 * 917**2, area(917)\n"
        "### END HIDDEN TESTS",
    ),
    check("partial", 3, "sum(area(n) == 3 * n * n for n in numbers)"),
    check("generated", 1, "### HASHED AUTOTEST area(2)"),
    check("free", 1, "assert numbers"),
    cell("open('saved.txt', 'w').write(str(area(1)))"),
    cell(
        "Tidy code.\n=== BEGIN MARK SCHEME ===\nBe kind.\n=== END MARK SCHEME ===",
        "markdown",
        "style",
        task=True,
        locked=True,
        points=1,
    ),
]
SECOND = [
    answer("own", "# START ANSWER\nvalue = 5\n# STOP ANSWER"),
    check("own_test", 1, "assert value == 5 and open('saved.txt').read() == '3'"),
    written("essay", 2, "Anything."),
]


def nbgrader(folder, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "nbgrader", *arguments]
    subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, check=True, capture_output=True
    )


def hand_in(folder, student, area, own):
    target = shutil.copytree(folder / "release/lab", folder / "in/lab" / student)
    for name, code in [("one", area), ("two", own)]:
        document = json.loads((target / f"{name}.ipynb").read_text())
        [own_cell] = [it for it in document["cells"] if it["id"] in ("area", "own")]
        own_cell["source"] = code
        save(target / f"{name}.ipynb", document)
    (target / "mine.py").write_text("value = 5")
    (target / "helper.py").write_text("PI = 4")  # the source's own copy replaces it


def stored(folder):
    from nbgrader.api import Grade, Gradebook

    with Gradebook(f"sqlite:///{folder}/marks.db") as book:
        return {(it.student.id, it.name): (it.auto_score, it.score) for it in book.db.query(Grade)}


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """Released and graded by stock nbgrader."""
    folder = tmp_path_factory.mktemp("stock")
    (folder / "nbgrader_config.py").write_text(f"c = get_config()\n{CONFIG}")
    (folder / "autotests.yml").write_text(AUTOTESTS)
    save(folder / "header.ipynb", notebook([text("Write your name here.", "header")]))
    save(folder / "master/lab/one.ipynb", notebook(FIRST))
    save(folder / "master/lab/two.ipynb", notebook(SECOND))
    (folder / "master/lab/helper.py").write_text("PI = 3")
    (folder / "master/lab/data").mkdir()
    (folder / "master/lab/data/numbers.txt").write_text("1\n2\n3")
    nbgrader(folder, "generate_assignment", "lab")
    hand_in(folder, "ada", "def area(r):\n    return helper.PI * r**2", "from mine import value")
    hand_in(
        folder, "bob", "def area(r):\n    return 3 * r", "import time\ntime.sleep(20)\nvalue = 4"
    )
    nbgrader(folder, "autograde", "lab")
    return folder


def test_scores_equal_nbgraders_on_its_gradebook(stock, tmp_path):
    from nbgrader.api import Gradebook

    course = shutil.copytree(stock, tmp_path / "course")
    with Gradebook(f"sqlite:///{course}/marks.db") as book:
        grade = book.find_grade("style", "one", "lab", "ada")
        grade.manual_score, grade.needs_manual_grade = 0.5, False
        book.db.commit()
    theirs = stored(course)
    assert theirs["bob", "partial"] == (1, 1)
    assert "more than 3 seconds" in autograder(course, "grade", "lab")
    assert stored(course) == theirs
    assert [exported(course)["ada"][key] for key in ("status", "score")] == ["graded", "8.5"]
    autograder(course, "feedback", "lab")
    page = (course / "feedback/lab/bob/one.html").read_text()
    assert "area_test" in page and "917" not in page and "Be kind" not in page

    assert "blank notebook earns 1 in free" in autograder(course, "release")
    for name in ("one", "two"):
        ours, real = (
            json.loads((it / f"release/lab/{name}.ipynb").read_text()) for it in (course, stock)
        )
        same = [
            [it for it in version["cells"] if it["id"] != "generated"] for version in (ours, real)
        ]
        assert same[0] == same[1]
    nbgrader(course, "autograde", "lab", "--force", "--student=ada")
    assert stored(course) == theirs


VERDICTS = [
    locked("setup", "import fractions, sys, unittest, warnings\nimport numpy as np"),
    answer("f", "def f():\n    return 1"),
    check("numpy", 2, "np.float64(2 * f())"),
    check("truth", 2, "f() == 1"),
    check("nan", 2, "2.0 if f() else float('nan')"),
    check("stderr", 2, "if not f():\n    print('wrong', file=sys.stderr)"),
    check("shown", 2, "fractions.Fraction(1, 4)"),
    check(
        "unittest",
        2,
        "class T(unittest.TestCase):\n    def test(self):\n        assert f()\n"
        "unittest.main(argv=[''], exit=False)",
    ),
    check(
        "mixed",
        2,
        "assert f(), 'told'\n### BEGIN HIDDEN TESTS\nassert f() != 917\n### END HIDDEN TESTS",
    ),
]


def test_where_nbgraders_rule_is_a_fault(tmp_path):
    with Lab(make_course(tmp_path, VERDICTS, config="")).judging() as lab:
        noisy = "def f():\n    warnings.warn('!')\n    print('!', file=sys.stderr)\n    return 1"
        assert set(scores(lab.grade(lab.notebook(f=noisy))).values()) == {2}
        wrong = lab.grade(lab.notebook(f="def f():\n    return 0"))
    assert [name for name, score in scores(wrong).items() if score] == ["shown"]
    assert "told" in seen_by_student(wrong) and "917" not in seen_by_student(wrong)


def test_a_plain_test_that_the_solution_fails_is_our_error(tmp_path):
    cells = [answer("x", "x = 1"), check("typo", 1, "assert y == 1")]
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        assert lab.grade(lab.notebook()).result.status == "grader error"


def test_libraries_come_from_the_kernelspec(tmp_path, monkeypatch):
    """The other environment has IPython and a library of its own, but not autograder."""
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env/lib").glob("*/site-packages")
    (packages / "only_here.py").write_text("value = 7")
    (packages / "rest.pth").write_text(sysconfig.get_path("purelib"))
    argv = [str(tmp_path / "env/bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    save(tmp_path / "kernels/other/kernel.json", {"argv": argv, "language": "python"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    course = make_course(tmp_path / "course", config="")
    cells = [answer("x", "from only_here import value"), check("t", 1, "assert value == 7")]
    save(course / "source/lab/lab.ipynb", notebook(cells, kernel="other"))
    with Lab(course).judging() as lab:
        assert scores(lab.grade(lab.notebook())) == {"t": 1}


def test_another_language_is_refused(tmp_path):
    course, document = make_course(tmp_path, config=""), notebook([answer("x", "x <- 1")], "ir")
    document["metadata"]["kernelspec"]["language"] = "R"
    save(course / "source/lab/lab.ipynb", document)
    save(course / "submitted/ada/lab/lab.ipynb", document)
    assert "Python notebooks only" in autograder(course, "grade", "lab", status=1)


def test_shared_data_is_readable_once_it_is_named(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/value").write_text("7")
    reading = f"x = open({str(tmp_path / 'data/value')!r}).read()"
    cells = [answer("x", reading), check("t", 1, "assert x == '7'")]
    config = "c.Autograder.readable = ['../data']\nc.Autograder.limits = {'figures': 5}"
    with Lab(make_course(tmp_path / "course", cells, config=config)).judging() as lab:
        assert scores(lab.grade(lab.notebook())) == {"t": 1}
        assert (lab.course.limits.figures, lab.course.limits.cell_seconds) == (5, 30)


def test_a_source_without_solutions_still_grades(tmp_path):
    cells = [answer("x", "raise NotImplementedError()"), check("t", 1, "assert x == 1")]
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        assert [scores(lab.grade(lab.notebook(x=f"x = {n}")))["t"] for n in (1, 2)] == [1, 0]
