"""`report --probe` lists answers for staff, and changes nothing."""

import json

import pytest
from bs4 import BeautifulSoup
from exercises_to_probe import CHOICE, LARGEST, MEAN, SETUP, exercise
from harness import Lab, autograder, make_course, needs_confinement

from autograder.errors import UserError
from autograder.grading import probing
from autograder.judge.notebook.unpacking import unpack
from autograder.judge.probing.identical import fingerprint
from autograder.records import Submission

CELLS = [SETUP, *LARGEST, *CHOICE, *MEAN]
FROM_ZERO = "def largest(numbers):\n    return max([0, *numbers])"
CLASS = {
    "ada": {},
    "ben": {"largest": FROM_ZERO},
    "cai": {"largest": f"# mine\n{FROM_ZERO}", "choice": "choice = 'a'"},
    "dev": {"largest": "def largest(xs):\n    return sorted([0] + xs)[-1]"},
    "eve": {"largest": "def largest(xs):\n    return max(xs) if xs[1:] else '<script>'.no"},
    "fay": {"largest": "def largest(xs):\n    return min(xs)"},
    "gus": {"mean": "def mean(xs):\n    return sum(xs) // len(xs)"},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(make_course(tmp_path_factory.mktemp("course"), CELLS, {}))


@pytest.fixture(scope="module")
def graded(lab):
    for student, texts in CLASS.items():
        lab.submit(student, lab.notebook(**texts))
    autograder(lab.folder, "grade", "lab")
    autograder(lab.folder, "feedback", "lab")
    return lab.folder


def contents(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and "reports" not in it.parts)
    return {it: it.read_bytes() for it in files if not it.name.endswith(("-shm", "-wal", ".lock"))}


def section(folder):
    page = BeautifulSoup((folder / "reports/lab.html").read_text(), "html.parser")
    return page.select_one("#probed")


@pytest.mark.slow
@needs_confinement
def test_the_report_groups_the_answers_and_changes_nothing(graded):
    autograder(graded, "report", "lab")
    assert section(graded) is None
    before = contents(graded)
    autograder(graded, "report", "lab", "--probe")
    assert contents(graded) == before

    found = section(graded)
    groups = [
        [it["data-student"] for it in group.select("button")] for group in found.select(".group")
    ]
    assert groups == [["ben", "cai", "dev"], ["eve"], ["gus"]]
    assert "student.largest(numbers)" in found.select_one(".paste").text
    assert not found.select("script")
    table = " ".join(found.select_one("table").get_text(" ").split())
    assert "largest 6 6 " in table  # fay lost points
    assert "choice 6 0 – – Its tests make no call with plain data" in table


@pytest.mark.slow
@needs_confinement
def test_identical_answers_are_tried_once(graded, lab, monkeypatch):
    tried, run = [], probing.Pool.judge
    monkeypatch.setattr(
        probing.Pool, "judge", lambda pool, job: tried.append(job) or run(pool, job)
    )
    found = probing.probe_class(lab.course, "lab")
    assert sum(it.finding.grade_id == "check_largest" for it in found) == 6
    assert sum(("lab", "check_largest") in job.questions for job in tried) == 4


def test_probing_needs_confinement(lab, monkeypatch):
    monkeypatch.setattr(probing, "obstacle", lambda: "no Landlock")
    with pytest.raises(UserError, match="cannot confine"):
        probing.probe_class(lab.course, "lab")


def print_of(lab, files=None, **texts):
    sent = {"lab.ipynb": json.dumps(lab.notebook(**texts)).encode(), **(files or {})}
    return fingerprint(lab.assignment, unpack(lab.assignment, Submission(sent)), "lab", "test_mean")


def test_comments_and_unrelated_answers_leave_an_answer_identical(lab):
    mean = "def mean(x):\n    return sum(x) / len(x)"
    assert print_of(lab, mean=mean) == print_of(lab, mean=f"{mean}  # easy", largest=FROM_ZERO)
    assert print_of(lab, mean=mean) not in (None, print_of(lab))
    shadowed = print_of(lab, mean=mean, largest="def sum(x): return 0")
    assert shadowed not in (None, print_of(lab, mean=mean))


@pytest.mark.parametrize(
    "texts",
    [
        {"mean": "seen = []\ndef mean(x): return seen"},
        {"mean": "def mean(x, seen=[]): return seen"},
        {"largest": "np.sum = max"},
        {"largest": "def f():\n    global mean\n    mean = max"},
        {"largest": "from statistics import *"},
        {"largest": "%run other.py"},
        {"files": {"helper.py": b""}},
    ],
)
def test_an_answer_that_other_code_could_change_is_tried_by_itself(lab, texts):
    assert print_of(lab, **texts) is None


@pytest.mark.slow
@needs_confinement
def test_an_answer_that_builds_on_another_names_it(tmp_path):
    test = "def test_lists(student):\n    assert student.twice([3, 9, 4]) == 18"
    twice = exercise("twice", "numbers", "return 2 * largest(numbers)", test)
    lab = Lab(make_course(tmp_path, [SETUP, *LARGEST, *twice], {}))
    lab.submit("ben", lab.notebook(largest=FROM_ZERO))
    autograder(tmp_path, "grade", "lab")
    autograder(tmp_path, "report", "lab", "--probe")
    groups = {it.b.text: it.select(".causes code") for it in section(tmp_path).select(".group")}
    assert {name: [it.text for it in causes] for name, causes in groups.items()} == {
        "largest": [],
        "twice": ["largest"],
    }
