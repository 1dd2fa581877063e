"""After a change to hidden tests alone, an earlier grading is mended to be what a new one gives."""

import json

import pytest
from authoring import answer, cell, check, locked
from harness import LIMITS, Lab, autograder, exported, make_course

from autograder.records import Submission

ROOMY = LIMITS | {"cell_seconds": 20, "call_seconds": 20, "notebook_seconds": 300}
CLOCK = "import time\nprint(time.time_ns())"  # tells whether the outputs were made anew


def exercise(name, body, hidden):
    code = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    tests = f"""%%check {name}
def test_seen(student, x=1):
    assert student.{name}(x) == {body}

### BEGIN HIDDEN TESTS
def test_unseen(student, x={hidden}):
    assert student.{name}(x) == {body}
### END HIDDEN TESTS"""
    return [answer(name, code), check(f"check_{name}", 2, tests)]


def course(folder, double=2, triple=2, given="numbers = 1"):
    cells = [locked("setup", f"%load_ext autograder\n{given}"), cell(CLOCK, id="clock")]
    cells += exercise("double", "2 * x", double) + exercise("triple", "3 * x", triple)
    return make_course(folder, [*cells, *exercise("half", "x / 2", 2)], ROOMY)


BUILDS_ON_IT = "def triple(x):\n    return double(x) + x"
WORK = {
    "right": {},
    "wrong elsewhere": {"half": "def half(x):\n    return x"},
    "found out now": {"double": "def double(x):\n    return min(2 * x, 4)"},
    "found out, with an echo": {
        "double": "def double(x):\n    return 2 * x if x == 1 else x * x",
        "triple": BUILDS_ON_IT,
    },
    "cleared now": {
        "double": "def double(x):\n    return 2 * x - (x == 2)",
        "triple": BUILDS_ON_IT,
    },
    "wrong as ever": {"double": "def double(x):\n    return x", "triple": BUILDS_ON_IT},
    "blank": {"double": "", "triple": ""},
    "refused": {"double": "input()\ndef double(x):\n    return 2 * x"},
    "crashes now": {
        "double": "import os\ndef double(x):\n    return 2 * x if x < 3 else os._exit(1)"
    },
}
IN_FULL = {"refused", "crashes now"}


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    before = Lab(course(tmp_path_factory.mktemp("before")))
    after = Lab(course(tmp_path_factory.mktemp("after"), double=5))
    with before.judging(), after.judging():
        yield before, after


def without_clock(graded):
    cells = json.loads(graded.notebooks["lab"])["cells"]
    return cells.pop(1), cells


@pytest.mark.parametrize("kind", WORK)
def test_a_mended_grading_is_the_same_as_a_new_one(labs, kind):
    before, after = labs
    files = {"lab.ipynb": json.dumps(before.notebook(**WORK[kind])).encode()}
    earlier, new = before.pool.judge(Submission(files)), after.pool.judge(Submission(files))
    mended = after.pool.judge(Submission(files, earlier=earlier))
    assert mended.result == new.result != earlier.result
    assert without_clock(mended)[1] == without_clock(new)[1]
    assert (without_clock(mended)[0] == without_clock(earlier)[0]) == (kind not in IN_FULL)


def test_grade_mends_only_after_a_change_to_hidden_tests(tmp_path):
    lab = Lab(course(tmp_path))
    lab.submit("ann", lab.notebook(**WORK["found out now"]))

    def grade(*options, **source):
        autograder(course(tmp_path, **source), "grade", "lab", *options)
        graded = json.loads((tmp_path / "autograded/ann/lab/lab.ipynb").read_text())
        return graded["cells"][1]["outputs"]

    autograder(tmp_path, "release", "lab")
    first = grade()
    autograder(course(tmp_path, double=5), "release", "lab")
    assert grade(double=5) == first
    assert float(exported(tmp_path, "lab")["ann"]["score"]) == 5
    forced = grade("--force", double=6)
    assert first != forced != grade(double=7, given="numbers = 2")
