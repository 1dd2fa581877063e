"""Finds the tests that the solution passes only with the draws that the reference has too.

A judge fixes all randomness, so a copy of the solution always agrees with the reference. Here it is
graded with other draws: see `sandbox/inside/other_draws.py`.
"""

import json
import time
from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.authoring import luck_advice
from autograder.authoring.luck_advice import Question
from autograder.judge.notebook.versions import version, worked
from autograder.judge.workers.pool import Pool
from autograder.records import Graded, Result, Source, Submission
from autograder.roles import ANSWERS
from autograder.sandbox.inside import other_draws
from autograder.sandbox.inside.draw_scope import LUCK, SEEDED

TRIES = 20
FEW = 2  # tries with other seeds; and in all, if no test or answer cell has luck of its own
QUICK, PATIENT = 10, 60  # seconds after which `release`, or `audit`, starts no further try

CellId = tuple[str, str]  # a notebook's name, and a grade id if the cell has one
Failures = dict[tuple[CellId, str], str]  # the reason, by question and label


@dataclass(frozen=True)
class Watched:
    """A run of the solution that changed no draw, but reported them."""

    drew: dict[CellId, set[str]]  # the kinds of draws, by the cell or test that ran the solution
    failed: Failures  # for another reason than a draw
    proof: Graded | None  # the run without its marks, if it shows that every point is earned


def watch(source: Source, pool: Pool) -> Watched:
    graded = pool.judge(_submission(source, 0, with_seeds=False))
    drew, failed = defaultdict[CellId, set[str]](set), Failures()
    for name, content in graded.notebooks.items():
        for cell in json.loads(content)["cells"]:
            grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id", "")
            for output in cell.get("outputs", []):
                drew[name, grade_id] |= _kinds(output.get("text", ""))
    for (question, label), reason in _failures(graded.result).items():
        drew[question] |= _kinds(reason)
        if not _kinds(reason):
            failed[question, label] = reason
    # A check that a draw has ended passes on the reference, or the status would say so.
    result = graded.result
    is_clean = result.status == "graded" and not any(it.attention for it in result.notes)
    is_whole = all(Question.of(source, it).is_check for it, _ in _failures(result))
    proof = Graded(replace(result, marks=())) if is_clean and is_whole and not failed else None
    return Watched({cell: kinds for cell, kinds in drew.items() if kinds}, failed, proof)


def findings(
    source: Source, pool: Pool, watched: Watched, tries: int = TRIES, seconds: float = PATIENT
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the problems, which stop a release, and the remarks."""
    by_luck, by_seed = _try_other_draws(source, pool, watched, tries, seconds)
    problems, remarks = list[str](), list[str]()
    for cell, tests in _by_question(by_luck).items():
        question = Question.of(source, cell)
        text = luck_advice.on_luck(question, tests, watched.drew)
        (problems if question.is_check else remarks).append(text)
    for cell, tests in _by_question(by_seed).items():
        question = Question.of(source, cell)
        seed = luck_advice.untold_seed(question, watched.drew)
        text = luck_advice.on_seed(question, tests, seed)
        (problems if question.is_check and seed else remarks).append(text)
    return tuple(problems), tuple(remarks)


def untried(watched: Watched, result: Result) -> list[str]:
    """Return a remark on each test that the solution passes, but not while it is watched."""
    failed = _failures(result)
    return [
        f"{cell[1]}: {label!r} could not be tried with other random draws. {reason[:200]}"
        for (cell, label), reason in watched.failed.items()
        if (cell, label) not in failed
    ]


def on_failure(source: Source, watched: Watched, result: Result) -> list[str]:
    """Return advice for the tests that the solution fails, if its answer may be random."""
    failed = {cell for cell, _ in _failures(result)}
    questions = [
        Question.of(source, (notebook.name, cell.grade_id))
        for notebook in source.notebooks
        for cell in notebook.cells
        if (notebook.name, cell.grade_id) in failed
        or f"{cell.grade_id} fails on the reference solution" in result.reason
        if cell.automatic
    ]
    return [luck_advice.on_failure(it) for it in questions if it.may_be_random(watched.drew)]


def _try_other_draws(
    source: Source, pool: Pool, watched: Watched, tries: int, seconds: float
) -> tuple[Failures, Failures]:
    """Return the tests that need the reference's luck, and those that need only its seeds."""

    def new_failures(number: int, with_seeds: bool) -> Failures:
        result = pool.judge(_submission(source, number, with_seeds)).result
        known = watched.failed.keys() | by_luck.keys()
        return {test: why for test, why in _failures(result).items() if test not in known}

    own = {
        (notebook.name, cell.grade_id)
        for notebook in source.notebooks
        for cell in notebook.cells
        if cell.automatic or cell.role in ANSWERS
    }
    if not any(LUCK in kinds for cell, kinds in watched.drew.items() if cell in own):
        tries = min(tries, FEW) if watched.drew else 0
    has_seeds = any(SEEDED in kinds for kinds in watched.drew.values())
    by_luck, by_seed, began = Failures(), Failures(), time.monotonic()
    for number in range(1, tries + 1):
        if number > FEW and time.monotonic() - began > seconds:
            break
        if has_seeds and number <= FEW:  # both kinds change, so a pass clears both
            if not (failures := new_failures(number, with_seeds=True)):
                continue
            by_seed = failures | by_seed
        by_luck |= new_failures(number, with_seeds=False)
    return by_luck, {test: why for test, why in by_seed.items() if test not in by_luck}


def _submission(source: Source, number: int, with_seeds: bool) -> Submission:
    """Return the solution, with a cell on top of each notebook that chooses its draws."""
    files = version(source, worked)
    file_stubs = {path: cell.released for path, cell in source.exercise_files.items()}
    for notebook in source.notebooks:
        answers = [it for it in notebook.own_cells if it.role in ANSWERS and it.cell_type == "code"]
        stubs = {worked(it).strip(): it.released for it in answers}
        code = (
            f"__import__({other_draws.__name__!r}, fromlist=['install'])"
            f".install(get_ipython(), {stubs!r}, {file_stubs!r}, {number}, {with_seeds})"
        )
        path = f"{notebook.name}.ipynb"
        document = json.loads(files[path])
        document["cells"].insert(0, {"cell_type": "code", "metadata": {}, "source": code})
        files[path] = json.dumps(document).encode()
    return Submission(files)


def _failures(result: Result) -> Failures:
    return {
        ((mark.notebook, mark.grade_id), outcome.label): outcome.reason
        for mark in result.marks
        for outcome in mark.outcomes
        if not outcome.passed
    }


def _kinds(text: str) -> set[str]:
    return {kind for kind in (LUCK, SEEDED) if kind in text}


def _by_question(failures: Failures) -> dict[CellId, dict[str, str]]:
    found = defaultdict[CellId, dict[str, str]](dict)
    for (cell, label), reason in failures.items():
        found[cell][label] = reason
    return found
