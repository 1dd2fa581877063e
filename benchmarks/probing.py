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
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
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

    @property
    def kind(self) -> str:
        return "right" if self.label.startswith("Right") else "wrong"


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


def probe(root: Path, answers: list[Answer]) -> dict[Answer, Finding | None]:
    """Return the finding for each answer to one assignment, or None if it loses points anyway."""
    course, name = open_course(root), answers[0].assignment
    found: dict[Answer, Finding | None] = {}
    with Pool(for_judge(course, read_source(course, name), confined=True), 1) as pool:
        for answer in answers:
            question = f"check_{answer.function}"
            result = pool.judge(OtherAnswer(name, question, answer.code, quick=True)).result
            if result.status != "graded":
                raise SystemExit(f"{name}, {answer.function}: {result.reason}")
            found[answer] = None
            if result.score == result.marks[0].max_score:
                job = Probe(((name, question),), code=answer.code)
                [found[answer]] = findings(job, pool.judge(job))
    return found


def outcome(finding: Finding | None) -> str:
    if finding is None:
        return "lost points"
    if finding.untried:
        return "not tried"
    return "listed" if finding.test else "not listed"


def show(answer: Answer, finding: Finding | None, with_test: bool) -> None:
    """Print a wrong answer that earned full marks, or a right one that is not simply cleared."""
    if outcome(finding) == ("not listed" if answer.kind == "right" else "lost points"):
        return
    print(f"{outcome(finding):11} {answer.function}: {answer.label}", flush=True)
    if finding and (why := finding.difference or finding.untried):
        print(f"{'':11} {why}", flush=True)
    if finding and finding.test and with_test:
        print(finding.test, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default="", help="assignments or functions that begin like this")
    parser.add_argument("--jobs", type=int, default=2, help="assignments to try at a time")
    parser.add_argument("--tests", action="store_true", help="print each listed answer's test")
    options = parser.parse_args()
    counts = {"right": Counter[str](), "wrong": Counter[str]()}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as workers:
        folder = options.folder
        batches: dict[tuple[Path, str], list[Answer]] = defaultdict(list)
        for root, answers in (
            [(ROOT, read_answers(folder))] if folder else blind_sets(Path(scratch))
        ):
            for it in answers:
                if it.assignment.startswith(options.only) or it.function.startswith(options.only):
                    batches[root, it.assignment].append(it)
        if not batches:
            raise SystemExit("No answers. Name each file like fresh_01_pca.py.")
        # The later assignments take longest, so they start first.
        order = sorted(batches, key=lambda key: key[1], reverse=True)
        for found in workers.map(probe, [root for root, _ in order], map(batches.get, order)):
            for answer, finding in found.items():
                counts[answer.kind][outcome(finding)] += 1
                show(answer, finding, options.tests)
    for kind, count in counts.items():
        full = count.total() - count["lost points"]
        share = count["listed"] / (full or 1)
        print(
            f"\n{count.total()} {kind} answers: {full} earn full marks. Of those, "
            f"{count['listed']} ({share:.1%}) are listed, and {count['not tried']} not tried."
        )


if __name__ == "__main__":
    main()
