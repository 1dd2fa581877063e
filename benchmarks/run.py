"""Times autograder beside other graders, through the commands that users type.

Prints one Markdown row for each comparison. Both sides of a row come from the same run.
"""

import argparse
import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import workloads

from autograder.authoring.simulate import KINDS, answered
from autograder.course.files import write_folder
from autograder.course.folder import open_course
from autograder.course.source import read_source
from autograder.sandbox.outside.kernels import ONE_THREAD

ROOT = Path(__file__).parent.parent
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
    if not options.earlier:
        return
    size, sample = options.size, options.stock_sample
    theirs = course(folder / "earlier", "figures", size)
    ours = shutil.copytree(theirs, folder / "ours")

    def both(work, command, repeat=1):
        before = timed(theirs, f"{options.earlier} {command}", repeat, PYTHONPATH="")
        now = timed(ours, f"autograder {command}", repeat)
        row(work, "commit 22c11a7", before, now)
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


def own_course(folder, options):
    for part in ("course_config.py", "nbgrader_config.py"):
        shutil.copy(ROOT / part, folder)
    shutil.copytree(ROOT / "source", folder / "source")
    ours = open_course(folder)
    for name in ours.assignments():
        timed(folder, f"autograder release {name}")
        source = read_source(ours, name)
        for number in range(options.own):
            chance = random.Random(number)
            files = answered(source, chance.choice(KINDS), chance)
            write_folder(ours.path("submitted", name, f"s{number}"), files)
        seconds = timed(folder, f"autograder grade {name}")
        environment = (
            ENVIRONMENT | ONE_THREAD | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        )
        command = [sys.executable, str(Path(__file__).with_name("floor.py")), folder, name]
        runs = [
            subprocess.Popen([*command, n, "2"], env=environment, stdout=subprocess.PIPE)
            for n in "01"
        ]
        floor = sum(float(run.communicate()[0].split()[-1]) for run in runs) / 2
        row(f"`{name}`, {options.own}", "its cells and checks alone", floor, seconds)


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

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--size", type=int, default=200, help="class size for `main`")
    parser.add_argument("--small", type=int, default=30, help="class size for `shapes`")
    parser.add_argument("--own", type=int, default=200, help="class size for `course`")
    parser.add_argument("--pair-sample", type=int, help="time two nbgraders on this many only")
    parser.add_argument("--earlier", help="the `autograder` command of commit 22c11a7")
    parser.add_argument(
        "--stock-sample", type=int, default=20, help="nbgrader's share in `earlier`"
    )
    parser.add_argument("--otter", help="the `otter` command, in an environment of its own")
    parser.add_argument("--otter-sample", type=int, default=10)
    options = parser.parse_args()
    print("| Work | Compared with | Its seconds | Ours | Ratio |\n|---|---|--:|--:|--:|")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch), options)
