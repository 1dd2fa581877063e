"""A small course for tests of grading, and ways to drive it."""

import contextlib
import csv
import io
import json
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from authoring import answer, cell, check, locked, notebook, save, text, written

from autograder.course.folder import open_course
from autograder.course.source import for_judge, read_source
from autograder.judge.notebook.versions import blank, version, worked
from autograder.judge.workers.pool import Pool
from autograder.records import Submission
from autograder.sandbox.outside.host import obstacle

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("autograder"))
OBSTACLE = obstacle()
needs_confinement = pytest.mark.skipif(bool(OBSTACLE), reason=f"confinement test: {OBSTACLE}")
TRUSTED = ["--unconfined"] if OBSTACLE else []

SECRET = "7391.25"  # a hidden input, which no student may see
DOUBLE = "def double(x):\n    return 2 * x"
LIMITS = {
    "cell_seconds": 1,
    "call_seconds": 1,
    "notebook_seconds": 30,
    "memory_mb": 200,
    "disk_mb": 5,
    "files": 200,
    "processes": 8,
    "output_kb": 10,
    "figures": 3,
}
CHECK_DOUBLE = f"""
%%check double
def test_small(student):
    \"""Small numbers\"""
    assert_close(student.double(np.array([1.0, 2.0])), [2, 4])


### BEGIN HIDDEN TESTS
@pytest.mark.points(3)
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 6])
def test_large(student, reference, size):
    \"""Large numbers\"""
    x = np.full(size, {SECRET})
    assert_close(student.double(x), reference.double(x))


@mistake("That is the square.")
def square(x):
    return x * x
### END HIDDEN TESTS
"""
CHECK_TOTAL = """
%%check total
def test_total(student):
    assert_close(student.total(np.array([1.0, 2.0, 4.0])), 7)
"""
CELLS = [
    text("# Doubling and adding\n\nTwo short exercises and a question.", "intro"),
    locked("setup", "%load_ext autograder\nimport numpy as np\n\nnumbers = np.arange(4.0)"),
    text("First, double every entry of an array.", "first"),
    answer(
        "double",
        "def double(x):\n    ### BEGIN SOLUTION\n    doubled = x + x\n"
        "    return doubled\n    ### END SOLUTION",
    ),
    check("check_double", 4, CHECK_DOUBLE),
    cell("print('twice the numbers:', double(numbers))", id="show"),
    text("Second, add up the entries of an array.", "second"),
    answer(
        "total", "def total(x):\n    ### BEGIN SOLUTION\n    return x.sum()\n    ### END SOLUTION"
    ),
    check("check_total", 2, CHECK_TOTAL),
    text("Why does doubling the entries double their total?", "question"),
    written(
        "why",
        1,
        "### BEGIN SOLUTION\nSums are linear.\n### BEGIN MARK SCHEME\n"
        "Accept the distributive law.\n### END MARK SCHEME\n### END SOLUTION",
    ),
]


def make_course(folder, cells=CELLS, limits=LIMITS, config=None):
    """With `config`, a stock nbgrader course. The assignment and its notebook are `lab`."""
    save(folder / "source/lab/lab.ipynb", notebook(cells))
    if config is None:
        (folder / "course_config.py").write_text(f"limits = {limits!r}\n")
        (folder / "nbgrader_config.py").write_text((ROOT / "nbgrader_config.py").read_text())
    else:
        (folder / "nbgrader_config.py").write_text(f"c = get_config()\n{config}\n")
    return folder


def autograder(folder, *arguments, status=0, command=(COMMAND,), **options):
    if arguments[0] == "grade" and "env" not in options:
        arguments = (*arguments, *TRUSTED)
    done = subprocess.run(
        [*command, *arguments], cwd=folder, capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr if status else done.stdout


def exported(folder, *arguments):
    return {
        row["student"]: row
        for row in csv.DictReader(io.StringIO(autograder(folder, "export", *arguments)))
    }


def finished(folder):
    """How many results the gradebook has so far."""
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db", timeout=60)) as db:
        return db.execute("SELECT count(*) FROM autograder_grading").fetchone()[0]


class Lab:
    """A course's assignment, with a warm judge."""

    def __init__(self, folder, name="lab"):
        self.folder, self.course = folder, open_course(folder)
        self.source = read_source(self.course, name)
        self.assignment = for_judge(self.course, self.source, confined=not OBSTACLE)

    @contextlib.contextmanager
    def judging(self):
        with Pool(self.assignment, 1) as self.pool:
            yield self

    def notebook(self, solved=True, **texts):
        """The solved notebook as JSON, with other text in the cells named by id."""
        base = worked if solved else blank
        files = version(self.source, lambda cell: texts.get(cell.id, base(cell)))
        return json.loads(next(iter(files.values())))

    def grade(self, document=None, files=None):
        files = files or {}
        if document is not None:
            files = {"lab.ipynb": json.dumps(document).encode(), **files}
        return self.pool.judge(Submission(files))

    def submit(self, student, document):
        save(self.course.path("submitted", self.source.name, student) / "lab.ipynb", document)


def scores(graded):
    assert graded.result.status == "graded", graded.result.reason
    return {mark.grade_id: mark.score for mark in graded.result.marks if mark.outcomes}


def notes(graded):
    return " ".join(note.text for note in graded.result.notes)


def flagged(graded):
    return any(note.attention for note in graded.result.notes)


def seen_by_student(graded):
    outcomes = [it.for_student() for mark in graded.result.marks for it in mark.outcomes]
    return b"".join(graded.notebooks.values()).decode() + repr(outcomes) + notes(graded)


def processes_in(folder):
    """Live processes whose working folder is below `folder`."""
    below = str(folder).removeprefix("/tmp")  # a notebook sees the host's /tmp under another name
    found = psutil.process_iter(["cwd", "status"])
    return [it for it in found if below in str(it.info["cwd"]) and it.info["status"] != "zombie"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found
