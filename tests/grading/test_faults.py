"""Faults of our own lose nothing, and never become a student's zero."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from authoring import check
from harness import (
    CELLS,
    COMMAND,
    DOUBLE,
    TRUSTED,
    Lab,
    autograder,
    exported,
    finished,
    make_course,
    processes_in,
    wait_for,
)

CLASS = 8
SLOW = "import time\ntime.sleep(0.15)\n"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    lab = Lab(make_course(tmp_path_factory.mktemp("course"), limits={}))
    autograder(lab.folder, "release")
    for n in range(CLASS):
        lab.submit(f"s{n}", lab.notebook(double=f"{SLOW}{DOUBLE} + {n % 2}"))
    return lab.folder


@pytest.fixture
def course(template, tmp_path):
    (tmp_path / "scratch").mkdir()
    return shutil.copytree(template, tmp_path / "course")


def start(course):
    environment = {**os.environ, "TMPDIR": str(course.parent / "scratch")}
    command = [COMMAND, "grade", "lab", "--jobs=1", *TRUSTED]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=course, env=environment, **pipes)


def assert_all_right(course):
    found = {student: float(row["score"]) for student, row in exported(course).items()}
    assert found == {f"s{n}": 2 if n % 2 else 6 for n in range(CLASS)}
    wait_for(lambda: not processes_in(course.parent))


@pytest.mark.parametrize("depth", range(4), ids=["judge", "server", "parent", "submission"])
def test_a_killed_process_is_replaced(course, depth):
    run = start(course)
    wait_for(lambda: finished(course) >= 2)

    def kill():
        with contextlib.suppress(psutil.Error):
            level = [psutil.Process(run.pid)]
            for _ in range(depth + 1):
                level = [child for process in level for child in process.children()]
            return [process.kill() for process in level]

    wait_for(kill)
    assert "Nobody needs attention" in run.communicate()[0]
    assert_all_right(course)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_keeps_its_work_and_the_next_run_completes_it(course, number):
    run = start(course)
    wait_for(lambda: finished(course) >= 2)
    run.send_signal(number)
    assert "Traceback" not in run.communicate()[0]
    wait_for(lambda: not processes_in(course.parent))
    wait_for(lambda: not list(course.parent.glob("scratch/autograder-*")))
    done = finished(course)
    assert f"graded {CLASS - done}, {done} unchanged" in autograder(course, "grade", "lab")
    assert_all_right(course)


def test_two_runs_at_once_grade_each_submission_once(course):
    said = [run.communicate()[0] for run in [start(course), start(course)]]
    assert sorted("graded 0" in text for text in said) == [False, True]
    assert_all_right(course)


def test_a_mark_entered_during_a_run_survives(course):
    from nbgrader.api import Gradebook

    autograder(course, "grade", "lab", "--student=s7")
    (course / "submitted/s7/lab/notes.txt").write_text("handed in again")
    with Gradebook(f"sqlite:///{course}/gradebook.db", "course") as book:
        run = start(course)
        wait_for(lambda: finished(course) >= 2)
        grade = book.find_grade("why", "lab", "lab", "s7")
        grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
        run.communicate()
    row = exported(course)["s7"]
    assert (row["status"], float(row["score"])) == ("graded", 3)


def test_a_disk_that_takes_no_more_is_an_error_and_loses_nothing(course):
    autograder(course, "grade", "lab", "--student=s0")

    def fill():  # files cannot grow past this, just as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "gradebook.db" in autograder(course, "grade", "lab", status=1, preexec_fn=fill)
    assert float(exported(course)["s0"]["score"]) == 6
    autograder(course, "grade", "lab")
    assert_all_right(course)


@pytest.mark.parametrize(
    "body",
    [
        "def test(student):\n    assert studnet.total",
        "def test(:",
        "import no_such_module",
        "x = 1",
    ],
    ids=["typo", "syntax", "import", "no test"],
)
def test_a_bug_in_a_check_is_our_error(tmp_path, body):
    cells = [*CELLS[:8], check("check_total", 2, f"%%check total\n{body}")]
    with Lab(make_course(tmp_path, cells)).judging() as lab:
        result = lab.grade(lab.notebook()).result
    assert result.status == "grader error" and "check_total" in result.reason
    assert [mark.score for mark in result.marks] == [4, None]


def test_a_host_that_cannot_confine_refuses_to_grade(course, tmp_path):
    host = {"env": {**os.environ, "AUTOGRADER_LANDLOCK_ABI": "0"}}
    said = autograder(course, "grade", "lab", status=1, **host)
    assert all(way in said for way in ("Linux", "WSL2", "container", "--unconfined"))
    assert finished(course) == 0
    assert "cannot confine" in autograder(course, "doctor", status=1, **host)
    autograder(course, "grade", "lab", "--unconfined", **host)
    assert_all_right(course)
    assert "Open the class report" in autograder(tmp_path, "demo", **host)


def test_submissions_that_kill_their_judge_do_not_end_the_batch(tmp_path):
    fragile = "%%check total\ndef test(student):\n    assert student.total(np.ones(2)) or die()\n"
    fragile += "def die():\n    __import__('os')._exit(1)"
    lab = Lab(make_course(tmp_path, [*CELLS[:8], check("check_total", 2, fragile)], {}))
    for student in "abc":
        lab.submit(student, lab.notebook(total="def total(x):\n    return 0"))
    lab.submit("d", lab.notebook())
    autograder(tmp_path, "grade", "lab", "--jobs=1")
    found = [(row["status"], row["score"]) for row in exported(tmp_path).values()]
    assert found == [("grader error", "")] * 3 + [("graded", "6")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_awkward_file_names_do_not_end_the_batch(course):
    folder = course / "submitted/s0/lab"
    (folder / os.fsdecode(b"\xff" * 250)).write_text("not UTF-8")
    (folder / "lab.ipynb").rename(folder / "work.ipynb")
    deep = folder.joinpath("lab.ipynb", *["d" * 250] * 14)
    deep.mkdir(parents=True)
    for parent in (deep, folder / "lab.ipynb"):
        (parent / "file").write_text("x")
    assert "path is too long" in autograder(course, "grade", "lab")
    assert_all_right(course)
