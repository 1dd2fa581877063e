"""What `release` leaves out: a proof that it has made already, and runs that can show nothing."""

import json
import os
import shutil
import sys

import pytest
from authoring import answer, cell, check, notebook, save
from harness import CELLS, autograder, make_course

from autograder.authoring import proved
from autograder.authoring.proof import Findings
from autograder.authoring.release import release, release_all
from autograder.authoring.shortcuts import may_need_hidden_part, may_need_pictures
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.records import Cell, Notebook

USES_HELPERS = [*CELLS, cell("import os, own_library as own", id="imports")]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def with_kernel(folder, **environment):
    spec = {"argv": [sys.executable, "-m", "ipykernel"], "env": environment}
    write(folder / "jupyter/kernels/python3/kernel.json", json.dumps(spec))


@pytest.fixture
def proofs(tmp_path, monkeypatch):
    """The names of the assignments that were proved. The course has every kind of input."""
    made = []

    def prove(assignment):
        made.append(assignment.source.name)
        is_broken = "broken.txt" in assignment.files
        return Findings(["It is broken."] if is_broken else [], ["Mind the gap."])

    monkeypatch.setattr("autograder.authoring.release.prove", prove)
    monkeypatch.setattr("autograder.authoring.release.obstacle", lambda: "")
    monkeypatch.setattr(proved, "PACKAGE", tmp_path / "our_code")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "libraries"))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    make_course(tmp_path, USES_HELPERS, {})
    write(tmp_path / "course_config.py", "readable = ['shared']\n")
    for name in ("source/lab/data.csv", "shared/big.csv", "our_code/proof.py"):
        write(tmp_path / name, "1")
    write(tmp_path / "libraries/own_library/core.py", "x = 1")
    write(tmp_path / "libraries/own_library/__init__.py", "")
    with_kernel(tmp_path)
    return made


def released(folder):
    return release(open_course(folder), "lab")


def test_a_second_release_proves_nothing_and_says_the_same(tmp_path, proofs):
    write(tmp_path / "source/lab/old/draft.ipynb", "{}")
    first, second = released(tmp_path), released(tmp_path)
    assert proofs == ["lab"] and (first.was_proved, second.was_proved) == (False, True)
    assert second.remarks == first.remarks and second.files == first.files
    assert "subfolder" in first.remarks[0] and first.remarks[1:] == ("Mind the gap.",)


CHANGES = {
    "a notebook": lambda it: save(it / "source/lab/lab.ipynb", notebook(USES_HELPERS[1:])),
    "a file": lambda it: write(it / "source/lab/data.csv", "2"),
    "a setting": lambda it: write(
        it / "course_config.py", "readable = ['shared']\nlimits = {'cell_seconds': 9}"
    ),
    "shared data": lambda it: write(it / "shared/big.csv", "22"),
    "our code": lambda it: write(it / "our_code/proof.py", "2"),
    "a library's version": lambda it: (it / "libraries/new-1.0.dist-info").mkdir(),
    "a library without one": lambda it: write(it / "libraries/own_library/core.py", "x = 22"),
    "the kernel": lambda it: with_kernel(it, SCALE="2"),
    "a damaged record": lambda it: write(it / ".autograder/proved/lab.json", "{"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_proved_again(tmp_path, proofs, change):
    released(tmp_path)
    CHANGES[change](tmp_path)
    assert not released(tmp_path).was_proved and proofs == ["lab", "lab"]
    assert released(tmp_path).was_proved


def test_the_machines_own_nbgrader_settings_reach_a_second_release(tmp_path, proofs, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    released(tmp_path)
    write(tmp_path / "jupyter/nbgrader_config.py", "c.ClearSolutions.text_stub = 'Write here.'")
    assert not released(tmp_path).was_proved
    assert "Write here." in (tmp_path / "release/lab/lab.ipynb").read_text()


OWN_STEP = """
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import NbGraderPreprocessor

class Greet(NbGraderPreprocessor):
    def preprocess(self, notebook, resources):
        notebook.cells[0].source = open("greeting.txt").read()
        return notebook, resources

c.GenerateAssignment.preprocessors = [Greet, *GenerateAssignment.preprocessors.default()]
"""


def test_a_courses_own_step_runs_in_every_release(tmp_path, proofs):
    write(tmp_path / "nbgrader_config.py", OWN_STEP)
    for greeting, was_proved in [("Hello.", False), ("Welcome.", False), ("Welcome.", True)]:
        write(tmp_path / "greeting.txt", greeting)
        assert released(tmp_path).was_proved == was_proved
        assert greeting in (tmp_path / "release/lab/lab.ipynb").read_text()


def test_a_host_that_confines_otherwise_proves_again(tmp_path, proofs, monkeypatch):
    released(tmp_path)
    monkeypatch.setattr("autograder.authoring.release.obstacle", lambda: "no Landlock")
    assert not released(tmp_path).was_proved


def test_a_second_release_still_mends_the_folders(tmp_path, proofs):
    released(tmp_path)
    paths = [tmp_path / step / "lab/lab.ipynb" for step in ("release", "solutions")]
    before = [path.read_bytes() for path in paths]
    paths[0].write_bytes(before[1])
    shutil.rmtree(tmp_path / "solutions")
    done = released(tmp_path)
    assert done.was_proved and [path.read_bytes() for path in paths] == before
    assert [path for path, _ in done.leftovers[1].moved] == [paths[0]]


def test_a_refusal_is_not_remembered_and_stops_no_other_assignment(tmp_path, proofs):
    names = ["early", "lab", "unreadable"]
    save(tmp_path / "source/early/early.ipynb", notebook(CELLS))
    write(tmp_path / "source/early/broken.txt", "")
    write(tmp_path / "source/unreadable/unreadable.ipynb", "{")
    for _ in range(2):
        early, lab, unreadable = release_all(open_course(tmp_path), names)
        assert "It is broken." in str(early) and "unreadable.ipynb" in str(unreadable)
        assert lab.version.source.name == "lab"
    assert sorted(proofs) == ["early", "early", "lab"]
    assert os.listdir(tmp_path / "release") == ["lab"]


def test_the_command_repeats_a_real_remark_and_can_be_forced(tmp_path):
    make_course(tmp_path, [CELLS[1], CELLS[3], check("free", 1, "assert True")], {})
    first, second = autograder(tmp_path, "release"), autograder(tmp_path, "release")
    assert "The blank notebook earns 1 in free" in first and "Nothing has changed" not in first
    [added] = set(second.splitlines()) ^ set(first.splitlines())
    assert "Nothing has changed" in added
    assert autograder(tmp_path, "release", "--force") == first


def test_a_visible_test_that_needs_the_hidden_part_is_refused(tmp_path):
    tests = (
        "%%check total\ndef test_total(student):\n    assert student.total(np.ones(2)) == two()\n"
        "### BEGIN HIDDEN TESTS\ndef two():\n    return 2\n### END HIDDEN TESTS"
    )
    make_course(tmp_path, [CELLS[1], CELLS[7], check("check_total", 2, tests)], {})
    with pytest.raises(UserError, match="Without the hidden part, .*two"):
        released(tmp_path)


def test_a_test_of_a_shown_figure_is_proved_on_the_figure_as_shown(tmp_path):
    """Only once a scatter plot has been drawn does it have a colour for each point."""
    plot = "### BEGIN SOLUTION\ndots = plt.scatter([1, 2], [1, 2], c=[1, 2])\n### END SOLUTION"
    tests = "%%check dots\ndef test(student):\n    assert len(student.dots.get_facecolors()) == 1"
    cells = [CELLS[1], cell("import matplotlib.pyplot as plt"), answer("dots", plot)]
    make_course(tmp_path, [*cells, check("check_dots", 1, tests)], {})
    with pytest.raises(UserError, match="The solution fails check_dots"):
        released(tmp_path)


VISIBLE = """%%check f
import scipy
DATA = [1]
def helper(): return 1
@pytest.mark.usefixtures("quiet")
def test_one(student, table):
    assert student.f(DATA) == helper() + extra + scipy.linalg.norm(DATA)
"""


@pytest.mark.parametrize(
    ("hidden", "needed"),
    [
        ("", False),
        ("def test_two(student, reference): assert student.f(DATA) == helper()", False),
        ("import math\nSIZES = [1, 2]\nequivalent('x', 'why')\nmistake('m', value=1)", False),
        ("extra = 1", True),
        ("from math import pi as extra", True),
        ("import scipy.linalg", True),
        ("@pytest.fixture\ndef table(): ...", True),
        ("@pytest.fixture\ndef quiet(): ...", True),
        ("@pytest.fixture(autouse=True)\ndef other(): ...", True),
        ("def setup_function(): ...", True),
        ("pytestmark = pytest.mark.changes_arguments", True),
        ("def helper(): return 2", True),
        ("def test_one(student): ...", True),
        ("DATA.append(2)", True),
        ("last = DATA.pop()", True),
        ("np.seterr(all='ignore')", True),
        ("    assert student.f([])", True),
    ],
)
def test_any_doubt_about_the_hidden_part_costs_a_run(hidden, needed):
    assert may_need_hidden_part(Cell("code", "check", VISIBLE + hidden, VISIBLE)) == needed


@pytest.mark.parametrize(
    ("test", "needed"),
    [
        ("assert student.plot(1) == 2", False),
        ("assert_plot(drawn(student.plot, 1), drawn(reference.plot, 1))", False),
        ("assert_plot(drawn(student))", True),
        ("assert_plot(drawn(student.figure))", True),
        ("assert_plot(drawn(student.plot(1)))", True),
        ("assert student.axes.get_xlim()", True),
    ],
)
def test_pictures_are_made_if_a_test_may_look_at_a_shown_figure(test, needed):
    cells = (
        Cell("code", "answer", "", "", worked="def plot(x): ...\nfigure = plot(1)"),
        Cell("code", "check", test, test),
    )
    assert may_need_pictures(Notebook("lab", cells)) == needed
