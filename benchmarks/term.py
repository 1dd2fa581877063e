"""Times the commands of a term on a large simulated course, beside an earlier release.

The earlier release builds the course through its own `collect` and `grade`. One notebook is really
graded, and its result stands in for every student's, since grading 60,000 would take hours.
"""

import argparse
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODEL = "01-pca"
# Run by the earlier release, commit 22c11a7, whose modules these are.
GRADE = """
import sys
from pathlib import Path
from msgspec.structs import replace
from autograder.commands import grade
from autograder.course.folder import open_course
from autograder.judge.pool import Pool
from autograder.records import Submission

class Replaying(Pool):
    def run(self, jobs):
        solved = {it.name: it.read_bytes() for it in Path(sys.argv[2]).glob("*.ipynb")}
        reply = self.judge(Submission(solved))
        reply = replace(reply, notebooks=dict.fromkeys(reply.notebooks, b'{"cells": []}'))
        return ((tag, reply) for tag, _ in jobs)

grade.Pool = Replaying
grade.grade(open_course(Path()), sys.argv[1], grade.Options(jobs=1))
"""


def run(folder, *command):
    """Return the seconds that a command takes, and its peak memory in MB."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def build(folder, earlier, students, assignments):
    names = [f"lab{number:02}" for number in range(assignments)]
    dues = {name: {"due": "2021-03-04 17:00"} for name in names}
    (folder / "course_config.py").write_text(f"assignments = {dues}\nlate = {{'per_day': 0.1}}")
    rows = [f"s{number},Student Number{number}" for number in range(students)]
    (folder / "roster.csv").write_text("\n".join(["login,name", *rows]))
    for name in names:
        shutil.copytree(ROOT / "source" / MODEL, folder / "source" / name)
    run(folder, earlier, "roster", "roster.csv")
    for name in names:
        with zipfile.ZipFile(folder / "download.zip", "w") as download:
            for number in range(students):
                day = 5 if number % 10 == 0 else 3  # one in ten is late
                file = f"{name}_s{number}_attempt_2021-03-0{day}-12-00-00_{MODEL}.ipynb"
                download.writestr(file, f"The work of student {number}.")
        run(folder, earlier, "collect", name, "download.zip")
        python = Path(earlier).with_name("python")
        run(folder, python, "-c", GRADE, name, ROOT / "solutions" / MODEL)
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as db, db:
        db.execute(
            "UPDATE grade SET manual_score = 1, needs_manual_grade = 0 WHERE auto_score IS NULL"
        )
    run(folder, earlier, "status")  # it stores penalties, and what it saw in submitted/


def compare(folder, earlier):
    ours = str(Path(sys.executable).with_name("autograder"))
    commands = [["status"], ["export"], ["export", "lab00"], ["history", "lab00", "s1"]]
    theirs = [min(run(folder, earlier, *command) for _ in range(2)) for command in commands]
    print("| Command | Gradebook | 22c11a7, s | Ours, s | Ours / theirs | Our peak, MB |")
    print("|---|---|--:|--:|--:|--:|")

    def rows(state):
        for command, (before, _) in zip(commands, theirs, strict=True):
            seconds, memory = min(run(folder, ours, *command) for _ in range(2))
            figures = f"{before:.1f} | {seconds:.1f} | {seconds / before:.2f} | {memory:.0f}"
            print(f"| `{' '.join(command)}` | {state} | {figures} |", flush=True)

    def alone(state, *command):
        seconds, memory = run(folder, ours, *command)
        print(f"| `{' '.join(command)}` | {state} | | {seconds:.1f} | | {memory:.0f} |", flush=True)

    rows("format 1")
    alone("being upgraded", "extend", "lab00", "s0", "--days=1")
    rows("format 2")
    alone("format 2", "export", "--table")
    alone("format 2", "extend", "lab00", "s10", "--days=1")
    alone("format 2", "collect", "lab11", "download.zip")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="the `autograder` command of commit 22c11a7")
    parser.add_argument("--students", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch), options.earlier, options.students, 12)
        compare(Path(scratch), options.earlier)
