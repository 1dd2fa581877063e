"""Times autograder beside other graders, through the commands that users type.

Prints one Markdown row for each comparison. Both sides of a row come from the same run.
"""

import argparse
import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import psutil
import workloads
from own_class import OwnClass

from autograder.course.folder import open_course
from autograder.judge.scoring.follow_through.reliance import is_choice
from autograder.sandbox.outside.kernels import ONE_THREAD

ROOT = Path(__file__).parent.parent
EARLIER = "22c11a7"
HEAVY = "06-manifolds"  # a whole class of it would take ten minutes
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
SCORES = """SELECT s.student_id, c.name, g.auto_score FROM grade g JOIN base_cell c
    ON c.id = g.cell_id JOIN submitted_notebook n ON n.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id ORDER BY 1, 2"""


def start(folder, command, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command.split(), cwd=folder, env=ENVIRONMENT | environment, **quiet)


def timed(folder, command, repeat=1, **environment):
    """The best of `repeat` runs."""
    times = []
    for _ in range(repeat):
        began = time.perf_counter()
        assert start(folder, command, **environment).wait() == 0, (folder, command)
        times.append(time.perf_counter() - began)
    return min(times)


def row(work, other, theirs, ours):
    print(f"| {work} | {other} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.2f} |", flush=True)


def scores(folder):
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as db:
        return db.execute(SCORES).fetchall()


def figures(folder):
    return sum(it.read_text().count('"image/png"') for it in folder.glob("autograded/*/*/*.ipynb"))


def course(folder, kind, size):
    """Released by stock nbgrader, so that autograder starts with nothing of its own."""
    workloads.make_course(folder, kind)
    timed(folder, "nbgrader generate_assignment lab")
    for number in range(size):
        workloads.hand_in(folder, number)
    return folder


def side_by_side(folder, kind, size, work):
    theirs = course(folder / f"{kind}{size}", kind, size)
    ours = shutil.copytree(theirs, folder / f"{kind}{size}-ours")
    seconds = timed(ours, "autograder grade lab")
    row(work, "`nbgrader autograde`", timed(theirs, "nbgrader autograde lab"), seconds)
    assert scores(ours) == scores(theirs) and figures(ours) == figures(theirs)
    return theirs, ours, seconds


def main_job(folder, options):
    size = options.size
    theirs, ours, seconds = side_by_side(folder, "figures", size, f"{size} with three figures")

    pair = options.pair_sample or size
    halves = [course(folder / f"half{n}", "figures", pair) for n in range(2)]
    for n, half in enumerate(halves):  # a gradebook each, so that neither waits for the other
        for student in sorted(half.glob("submitted/*"))[n::2]:
            shutil.rmtree(student)
    began = time.perf_counter()
    runs = [start(half, "nbgrader autograde lab", **ONE_THREAD) for half in halves]
    assert [run.wait() for run in runs] == [0, 0]
    other = "two nbgrader processes" + f", scaled up from {pair}" * (pair != size)
    row("The same", other, (time.perf_counter() - began) * size / pair, seconds)

    if options.otter:
        sample = list(workloads.make_otter(theirs, folder / "otter-tests"))[: options.otter_sample]
        command = f"{options.otter} run -a {folder}/otter.zip -o {folder}"
        path = {"PATH": f"{Path(options.otter).parent}:{os.environ['PATH']}"}
        spent = sum(timed(folder, f"{command} {notebook}", **path) for notebook in sample)
        row(
            "The same",
            f"`otter run`, scaled up from {len(sample)}",
            spent * size / len(sample),
            seconds,
        )

    def both(work, stock, own, repeat=1):
        times = timed(theirs, f"nbgrader {stock}", repeat), timed(ours, f"autograder {own}", repeat)
        row(work, f"`nbgrader {stock.removesuffix(' lab')}`", *times)

    both(f"`feedback` for {size}", "generate_feedback lab", "feedback lab")
    both("`grade` again, nothing changed", "autograde lab", "grade lab", 3)
    for copy in (theirs, ours):
        workloads.hand_in(copy, size)
    both("`grade` again, one new submission", "autograde lab", "grade lab")
    both("`--help`", "--help", "--help", 5)


def against_earlier(folder, options):
    """The plain class beside commit 22c11a7, and beside a sample of nbgrader's work."""
    size, sample = options.size, options.stock_sample
    theirs = course(folder / "earlier", "figures", size)
    ours = shutil.copytree(theirs, folder / "ours")

    def both(work, command, repeat=1):
        before = timed(theirs, f"{options.earlier} {command}", repeat, PYTHONPATH="")
        now = timed(ours, f"autograder {command}", repeat)
        row(work, f"commit {EARLIER}", before, now)
        return now

    seconds = both(f"{size} with three figures", "grade lab")
    assert scores(ours) == scores(theirs) and figures(ours) == figures(theirs)
    stock = course(folder / "stock", "figures", sample)
    spent = timed(stock, "nbgrader autograde lab")
    assert scores(stock) == scores(ours)[: len(scores(stock))]
    row(
        "The same", f"`nbgrader autograde`, scaled up from {sample}", spent * size / sample, seconds
    )
    both(f"`feedback` for {size}", "feedback lab")
    both("`grade` again, nothing changed", "grade lab", 3)
    for copy in (theirs, ours):
        workloads.hand_in(copy, size)
    both("`grade` again, one new submission", "grade lab")
    both("`--help`", "--help", 5)


def other_shapes(folder, options):
    size = options.small
    side_by_side(folder, "bare", size, f"{size} without figures")
    side_by_side(folder, "heavy", size, f"{size} with heavy computation")
    side_by_side(folder, "figures", 10, "A class of 10")


def scale(folder, options):
    times = {}
    for size in (200, 2000):
        home, peak = course(folder / f"scale{size}", "figures", size), 0
        began, run = time.perf_counter(), start(home, "autograder grade lab")
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, psutil.Process(run.pid).memory_info().rss)
            time.sleep(0.1)
        times[size] = time.perf_counter() - began
        assert run.returncode == 0
    row(
        f"2,000; coordinator's peak {peak / 2**20:.0f} MB",
        "ten times our 200",
        10 * times[200],
        times[2000],
    )
    stock = timed(home, "nbgrader export")
    for command in ("status", "export"):
        row(
            f"`{command}` for 2,000",
            "`nbgrader export`",
            stock,
            timed(home, f"autograder {command}", 3),
        )
    row("`report` for 2,000", "`nbgrader export`", stock, timed(home, "autograder report lab"))


class Side:
    """One version of the grader, with its own version of an assignment, and a simulated class."""

    def __init__(self, folder, command, root, name, size, like=None):
        shutil.copytree(root / "source" / name, folder / "source" / name)
        shutil.copy(root / "nbgrader_config.py", folder)
        (folder / "course_config.py").touch()
        self.folder, self.command, self.name, self.size = folder, command, name, size
        self.students = OwnClass(folder, name, like)
        for number in range(size):
            self.students.hand_in(number)

    def time(self, *commands):
        lines = (f"{self.command} {it} {self.name}" for it in commands)
        return sum(timed(self.folder, it, PYTHONPATH="") for it in lines)

    def change_hidden_test(self, question):
        """The test is as strict as before, but no grader can know that without running it."""
        [path] = self.folder.glob(f"source/{self.name}/{self.name}.ipynb")
        document = json.loads(path.read_text())
        for cell in document["cells"]:
            if cell["metadata"].get("nbgrader", {}).get("grade_id") == question:
                shown, marker, hidden = "".join(cell["source"]).partition("BEGIN HIDDEN TESTS")
                cell["source"] = shown + marker + hidden.replace("def test_", "def test_now_", 1)
        assert "test_now_" in json.dumps(document)
        path.write_text(json.dumps(document))


class Sampled:
    """A smaller class stands for the whole. A class of two shows what does not grow with it."""

    def __init__(self, folder, command, root, name, size, sample, like=None):
        self.size = size
        sizes = [size] if sample >= size else [2, sample]
        self.sides = [Side(folder / str(it), command, root, name, it, like) for it in sizes]
        self.note = f"scaled up from {sample}" if sample < size else ""

    def time(self, *commands):
        *start, seconds = [side.time(*commands) for side in self.sides]
        if not start:
            return seconds
        return start[0] + (seconds - start[0]) * (self.size - 2) / (self.sides[1].size - 2)


def own_course(folder, options):
    """Our course beside commit 22c11a7, which grades the notebooks that it had."""
    old = folder / "old"
    subprocess.run(["git", "archive", "-o", f"{old}.tar", EARLIER], cwd=ROOT, check=True)
    shutil.unpack_archive(f"{old}.tar", old)
    size, ratios = options.size, {}
    for name in options.assignments or open_course(ROOT).assignments():
        own_sample = options.sample if name == HEAVY else size
        ours = Sampled(folder / name, "autograder", ROOT, name, size, own_sample)
        place, like = folder / f"old-{name}", ours.sides[-1].students
        theirs = Sampled(place, options.earlier, old, name, size, options.sample, like)
        work = f"`{name}`: `grade` and `feedback` for {size}"
        ratios[name] = compare(work, theirs, ours, "grade", "feedback")
        if name == options.regrade:
            regrades(theirs, ours)
    if light := [ratio for name, ratio in ratios.items() if name != HEAVY]:
        print(f"| Their geometric mean, without `{HEAVY}` | | | | {geometric_mean(light):.2f} |")


def compare(work, theirs, ours, *commands):
    before, now = theirs.time(*commands), ours.time(*commands)
    other = ", ".join(filter(None, [f"commit {EARLIER}", theirs.note]))
    row(", ".join(filter(None, [work, ours.note])), other, before, now)
    return before / now


def regrades(theirs, ours):
    """A hidden test changes in the middle one of the checks of code. Then one student is late."""
    old, new = theirs.sides[-1], ours.sides[-1]
    cells = new.students.source.notebooks[0].cells
    checks = [it.grade_id for it in cells if it.role == "check" and not is_choice(it)]
    question = checks[len(checks) // 2]
    for side in (*theirs.sides, *ours.sides):
        side.change_hidden_test(question)
    compare(f"`grade` again, a hidden test of `{question}` changed", theirs, ours, "grade")
    for side in (old, new):
        side.students.hand_in(ours.size)
    row(
        "`grade` again, one new submission",
        f"commit {EARLIER}",
        old.time("grade"),
        new.time("grade"),
    )


def audits(folder, options):
    for name in open_course(ROOT).assignments():
        shutil.copytree(ROOT / "source" / name, folder / "source" / name)
        (folder / "course_config.py").touch()
        row(f"`audit {name}`", "a minute", 60, timed(folder, f"autograder audit {name}"))


PARTS = {
    "main": main_job,
    "earlier": against_earlier,
    "shapes": other_shapes,
    "scale": scale,
    "course": own_course,
    "audit": audits,
}
USUAL = ["earlier", "course"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default {USUAL}")
    parser.add_argument("--size", type=int, default=200, help="of `main`, `earlier` and `course`")
    parser.add_argument("--small", type=int, default=30, help="class size for `shapes`")
    parser.add_argument("--sample", type=int, default=16, help="`course` scales up from this many")
    parser.add_argument("--assignments", nargs="*", help="for `course`; by default all")
    parser.add_argument("--regrade", default="01-pca", help="the one that `course` grades again")
    parser.add_argument("--pair-sample", type=int, help="time two nbgraders on this many only")
    parser.add_argument("--earlier", help="the `autograder` command of commit 22c11a7")
    parser.add_argument(
        "--stock-sample", type=int, default=12, help="nbgrader's share in `earlier`"
    )
    parser.add_argument("--otter", help="the `otter` command, in an environment of its own")
    parser.add_argument("--otter-sample", type=int, default=10)
    options = parser.parse_args()
    parts = options.parts or USUAL
    if not options.earlier and {"earlier", "course"} & set(parts):
        parser.error(f"Install commit {EARLIER} in another environment, and give --earlier.")
    print("| Work | Compared with | Its seconds | Ours | Ratio |\n|---|---|--:|--:|--:|")
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch), options)
