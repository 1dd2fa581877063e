"""Finds planted copies in simulated classes, beside copydetect. docs/similarity.md has the method.

The constants were chosen on 02-kmeans and 03-svd, with seeds below 10 and the disguises in
`TUNED_ON`. Nothing else that is measured here had a say in them.
"""

import argparse
import base64
import contextlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from copying.planted import HELD_OUT, SOLUTIONS, TUNED_ON, simulate
from copying.prose import POINTS
from msgspec.structs import replace
from term import run

from autograder.course.files import write_folder
from autograder.course.folder import open_course
from autograder.course.source import read_source
from autograder.gradebook.book import reading
from autograder.grading import batch
from autograder.judge.notebook.versions import version, worked
from autograder.marking.similarity.answers import answer_cells
from autograder.marking.similarity.search import Search, find_similar
from autograder.records import Submission

ROOT = Path(__file__).parent.parent
FIRST_SEED = 100


@contextlib.contextmanager
def course_with(source, students, picture=b""):
    """Yield a course in which these students have handed in their notebooks."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "source" / source.name, Path(scratch, "source", source.name))
        Path(scratch, "course_config.py").touch()
        course = open_course(Path(scratch))
        output = {"output_type": "display_data", "metadata": {}}
        output["data"] = {"image/png": base64.b64encode(picture).decode()}
        saved = f'"outputs": [{json.dumps(output)}]'.encode()
        for student, own in students.items():
            files = version(source, lambda cell, own=own: own.get(cell.grade_id, cell.released))
            files = {name: it.replace(b'"outputs": []', saved, 1) for name, it in files.items()}
            write_folder(course.path("submitted", source.name, student), files)
        yield course


def ours(source, students):
    """Return the pairs that `autograder similar` lists, in its order."""
    with course_with(source, students) as course, reading(course) as book:
        pairs = find_similar(book, source.name, Search()).pairs
    return [(it.one.label, it.other.label) for it in pairs]


def theirs(python, source, students):
    """Return copydetect's ranking under each of its settings. It gets the solutions too."""
    cells = answer_cells(source).values()
    authors = students | {SOLUTIONS: {it.grade_id: it.worked for it in cells}}
    kinds, files = {"py": "code"}, {}
    if any(it.grade_id in POINTS for it in cells):
        kinds["txt"] = "markdown"
    for end, kind in kinds.items():
        given = [it.released for it in source.notebooks[0].cells if it.cell_type == kind]
        files[f"given/release.{end}"] = "\n\n".join(given).encode()
        for name, own in authors.items():
            texts = [own.get(it.grade_id, "") for it in cells if it.cell_type == kind]
            files[f"work/{name}.{end}"] = "\n\n".join(texts).encode()
    with tempfile.TemporaryDirectory() as scratch:
        write_folder(Path(scratch, "class"), files)
        command = [python, ROOT / "benchmarks/copying/rival.py", Path(scratch, "class")]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def missed(ranking, planted):
    """Count by kind the planted pairs that are not among the first, as many as were planted."""
    first = set(map(frozenset, ranking[: len(planted)]))
    return Counter(kind for pair, kind in planted.items() if pair not in first)


def accuracy(sources, python, sizes, seeds, kinds):
    counts, own, rival = Counter(), Counter(), defaultdict(Counter)
    by_class, false_alarms = defaultdict(Counter), 0
    for source, size, seed in _classes(sources, sizes, seeds):
        students, planted = simulate(ROOT, source, size, seed, kinds)
        listed = ours(source, students)
        counts.update(planted.values())
        own += (lost := missed(listed, planted))
        by_class[source.name, size].update(planted=len(planted), missed=lost.total())
        false_alarms += sum(frozenset(it) not in planted for it in listed)
        for setting, ranking in (theirs(python, source, students) if python else {}).items():
            rival[setting] += missed(ranking, planted)
    best = min(rival, key=lambda it: rival[it].total(), default="")
    print("| Copy | Planted pairs | We miss | copydetect misses |\n|---|--:|--:|--:|")
    for kind in kinds:
        print(f"| {kind} | {counts[kind]} | {own[kind]} | {rival[best][kind] if best else ''} |")
    print(f"| all | {counts.total()} | {own.total()} | {rival[best].total() if best else ''} |\n")
    print(f"{1 - own.total() / counts.total():.1%} of the planted pairs lead our list.")
    print(f"We list {false_alarms} honest pairs in {len(by_class) * seeds} classes.")
    print(f"copydetect's best setting: {best or 'not run'}.")
    found = (
        f"{name}/{size}: {it['missed']} of {it['planted']}" for (name, size), it in by_class.items()
    )
    print(f"Our misses by assignment and size: {', '.join(found)}.\n", flush=True)


def honest_classes(sources, seeds):
    print("| Honest students | Class | Classes | Pairs listed | Most in one class |")
    print("|---|--:|--:|--:|--:|")
    for varied in (True, False):
        for size in (3, 30, 150):
            counts = [
                len(ours(source, simulate(ROOT, source, size, seed, {}, varied)[0]))
                for source, _, seed in _classes(sources, [size], seeds)
            ]
            kind = "with habits" if varied else "only names and comments differ"
            print(
                f"| {kind} | {size} | {len(counts)} | {sum(counts)} | {max(counts)} |", flush=True
            )
    print()


def _classes(sources, sizes, seeds):
    numbers = range(FIRST_SEED, FIRST_SEED + seeds)
    return [(source, size, seed) for source in sources for size in sizes for seed in numbers]


class Replaying(batch.Pool):
    """Grades the solutions once, and gives everyone that result. It is only there to be read."""

    def __init__(self, assignment, size):
        super().__init__(assignment, size)
        self.solved = Submission(version(assignment.source, worked))

    def run(self, jobs):
        reply = self.judge(self.solved)
        reply = replace(reply, notebooks=dict.fromkeys(reply.notebooks, b'{"cells": []}'))
        return ((tag, reply) for tag, _ in jobs)


def speed(source, size):
    students, planted = simulate(ROOT, source, size, FIRST_SEED, TUNED_ON)
    with course_with(source, students, random.Random(0).randbytes(200_000)) as course:
        with mock.patch.object(batch, "Pool", Replaying):
            batch.grade(course, source.name, batch.Options(jobs=1))
        print(f"| {size} students, {source.name} | Seconds | Peak MB | Written, kB |")
        print("|---|--:|--:|--:|")
        for command in ("report", "similar"):
            path = course.root / command
            arguments = ["-m", "autograder", command, source.name, "-o", path]
            seconds, memory = run(course.root, sys.executable, *arguments)
            print(f"| `{command}` | {seconds:.1f} | {memory:.0f} | {path.stat().st_size // 1000} |")
        listed = [row.split(",")[:2] for row in path.read_text().splitlines()[1:]]
    lost, honest = missed(listed, planted), sum(frozenset(it) not in planted for it in listed)
    print(f"\nOf {len(planted)} planted pairs, it misses {dict(lost)}. It lists {honest} others.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["copies", "held-out", "honest", "speed"]
    parser.add_argument("--copydetect", metavar="PYTHON", help="a Python that has copydetect")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--seeds", type=int, default=2, help="classes of each assignment and size")
    parser.add_argument("--students", type=int, default=2000, help="for the timing")
    options = parser.parse_args()
    chosen, home = options.only or parts, open_course(ROOT)
    sources = [read_source(home, name) for name in home.assignments()]
    for part, kinds in (("copies", TUNED_ON), ("held-out", HELD_OUT)):
        if part in chosen:
            accuracy(sources, options.copydetect, (40, 150), options.seeds, kinds)
    if "honest" in chosen:
        honest_classes(sources, options.seeds)
    if "speed" in chosen:
        speed(sources[0], options.students)
