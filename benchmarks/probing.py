"""How many wrong answers with full marks does probing find, and how many right ones does it list?

    python benchmarks/probing.py            # the blind sets, on the checks that they first met
    python benchmarks/probing.py FOLDER     # any answers like tests/course/answers/, on today's

The first form reads the earlier checks and answers from git's history.
"""

import argparse
import ast
import io
import subprocess
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import open_course
from autograder.course.source import for_judge, read_source
from autograder.judge.probing.jobs import Finding, Probe, findings
from autograder.judge.workers.pool import Pool
from autograder.records import OtherAnswer

ROOT = Path(__file__).parent.parent
ANSWERS = "tests/course/answers"
FIRST, SECOND = "99aa724", "5623f6f"  # the commits that added the two blind sets


@dataclass(frozen=True)
class Answer:
    assignment: str
    function: str
    label: str  # begins with Right or Wrong
    code: str


def read_answers(folder: Path) -> list[Answer]:
    found = []
    for path in sorted(folder.glob("*_[0-9][0-9]_*.py")):
        assignment = path.stem.partition("_")[2].replace("_", "-")
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                label = " ".join((ast.get_docstring(node) or "").split())
                found.append(Answer(assignment, node.name, label, ast.unparse(node)))
    return found


def checkout(commit: str, folder: Path) -> Path:
    paths = ["source", ANSWERS, "course_config.py", "nbgrader_config.py"]
    archive = subprocess.check_output(["git", "archive", commit, *paths], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder / commit, filter="data")
    return folder / commit


def blind_sets(folder: Path) -> list[tuple[Path, list[Answer]]]:
    """Return each set with the course as it stood before that set tightened its checks.

    The labels are those of the second commit, which had corrected three of the first set's.
    """
    first, before = checkout(FIRST, folder), checkout(f"{SECOND}~1", folder)
    old = read_answers(before / ANSWERS)
    new = [it for it in read_answers(checkout(SECOND, folder) / ANSWERS) if it not in old]
    return [(first, old), (before, new)]


def probe(root: Path, answers: list[Answer], jobs: int) -> Iterator[tuple[Answer, Finding | None]]:
    """Yield each answer with its finding, or with None if it loses points anyway."""
    course, found = open_course(root), dict[Answer, Finding | None]()
    for name in sorted({it.assignment for it in answers}):
        own = [it for it in answers if it.assignment == name]
        with Pool(for_judge(course, read_source(course, name), confined=True), jobs) as pool:
            tries = [
                (it, OtherAnswer(name, f"check_{it.function}", it.code, quick=True)) for it in own
            ]
            probes = {}
            for answer, graded in pool.run(tries):
                if graded.result.status != "graded":
                    raise SystemExit(f"{answer.function}: {graded.result.reason}")
                [mark], found[answer] = graded.result.marks, None
                if mark.score == mark.max_score:
                    probes[answer] = Probe(((name, mark.grade_id),), code=answer.code)
            for answer, reply in pool.run((it, probes[it]) for it in own if it in probes):
                [found[answer]] = findings(probes[answer], reply)
        yield from ((it, found[it]) for it in own)


def outcome(finding: Finding | None) -> str:
    if finding is None:
        return "lost points"
    if finding.untried:
        return "not tried"
    return "listed" if finding.test else "not listed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default="", help="assignments or functions that begin like this")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--tests", action="store_true", help="print each listed answer's test")
    options = parser.parse_args()
    counts = {"right": Counter[str](), "wrong": Counter[str]()}
    with tempfile.TemporaryDirectory() as folder:
        if options.folder:
            sets = [(ROOT, read_answers(options.folder))]
        else:
            sets = blind_sets(Path(folder))
        for root, answers in sets:
            chosen = [
                it
                for it in answers
                if it.assignment.startswith(options.only) or it.function.startswith(options.only)
            ]
            for answer, finding in probe(root, chosen, options.jobs):
                kind, result = (
                    "right" if answer.label.startswith("Right") else "wrong",
                    outcome(finding),
                )
                counts[kind][result] += 1
                if result != ("not listed" if kind == "right" else "lost points"):
                    print(f"{result:11} {answer.function}: {answer.label}", flush=True)
                    if finding and (finding.difference or finding.untried):
                        print(f"{'':11} {finding.difference or finding.untried}")
                    if finding and finding.test and options.tests:
                        print(finding.test)
    if not any(counts.values()):
        raise SystemExit("No answers. Name each file like fresh_01_pca.py.")
    for kind, count in counts.items():
        full = count.total() - count["lost points"]
        share = count["listed"] / (full or 1)
        print(
            f"\n{count.total()} {kind} answers: {full} earn full marks. Of those, "
            f"{count['listed']} ({share:.1%}) are listed, and {count['not tried']} not tried."
        )


if __name__ == "__main__":
    main()
