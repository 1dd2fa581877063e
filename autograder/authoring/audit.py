"""`audit`: tries an assignment's checks on known mistakes, other right answers and mutants."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from autograder.authoring.mutants import Mutant, mutants
from autograder.checks.declarations import Check, Variant, read_check
from autograder.course.exercises import questions_by_answer
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.sources import for_judge, read_source
from autograder.judge.notebook.versions import version, worked
from autograder.judge.workers.pool import Job, Pool
from autograder.records import (
    Assignment,
    AutoMark,
    Cell,
    Notebook,
    OtherAnswer,
    Result,
    Source,
    Submission,
)
from autograder.sandbox.outside.host import obstacle

SEEDS = 20


@dataclass
class Exercise:
    """An answer cell, with what the audit found out about the tests that judge it."""

    notebook: Notebook
    answer: Cell
    tests: list[Cell]
    tried: int = 0
    equivalent: int = 0
    survivors: list[Mutant] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        return [read_check(it.source, it.released) for it in self.tests if it.role == "check"]


def audit(course: Course, name: str, seeds: int = SEEDS) -> tuple[list[str], bool]:
    """The report's lines, and whether all is well."""
    assignment = for_judge(course, read_source(course, name), confined=not obstacle())
    source = assignment.source
    try:
        found = [exercise for notebook in source.notebooks for exercise in exercises(notebook)]
        with Pool(assignment) as pool:
            problems = declared_answers(source, pool, seeds)
            if not any("reference solution" in it or "cannot be read" in it for it in problems):
                problems += _mutate_checked([it for it in found if it.checks], pool)
    except SyntaxError as error:
        raise UserError(f"A check cell of {name}, line {error.lineno}: {error.msg}") from None
    problems += _mutate_plain(assignment, [it for it in found if not it.checks])

    width = max((len(it.answer.grade_id) for it in found), default=8)
    lines = [
        f"{name}, on {seeds} seeds",
        f"  {'exercise':{width}}  mistakes  alternatives  mutants  equivalent  survive",
    ]
    for it in found:
        counts = [
            sum(len(getattr(check, kind)) for check in it.checks)
            for kind in ("mistakes", "alternatives")
        ]
        lines.append(
            f"  {it.answer.grade_id:{width}}  {counts[0]:8}  {counts[1]:12}  {it.tried:7}  "
            f"{it.equivalent:10}  {len(it.survivors):7}"
        )
    for it in found:
        for mutant in it.survivors:
            lines += [
                f"\nA mutant of {it.answer.grade_id} earns full marks:",
                f"  - {mutant.before}",
            ]
            lines += [f"  + {mutant.after}"] * bool(mutant.after)
            lines += [f'  Add a test, or: equivalent({mutant.name!r}, "why")'] * bool(it.checks)
    lines += [f"\n{problem}" for problem in problems]
    sound = not problems and not any(it.survivors for it in found)
    if sound:
        lines.append(
            "Each mistake loses points and gets its hint; each alternative earns full marks."
        )
    return lines, sound


def exercises(notebook: Notebook) -> Iterator[Exercise]:
    for answer, questions in questions_by_answer(notebook):
        checks = [it for it in questions if it.role == "check"]
        yield Exercise(notebook, answer, checks or questions)


def declared_answers(source: Source, pool: Pool, seeds: int) -> list[str]:
    """What is wrong with the verdicts on the reference, the mistakes and the alternatives."""
    jobs: list[tuple[tuple[OtherAnswer, Variant, bool], Job]] = []
    problems: dict[str, list[int]] = defaultdict(list)
    every = tuple(range(seeds))
    for notebook in source.notebooks:
        for cell in (it for it in notebook.cells if it.role == "check"):
            check = read_check(cell.source, cell.released)
            for hint, count in Counter(it.text for it in check.mistakes).items():
                if count > 1:
                    problems[f"{cell.grade_id}: {count} mistakes share the hint {hint!r}"] = []
            attempt = partial(OtherAnswer, notebook.name, cell.grade_id)
            for it in check.alternatives or [Variant("", "", "")]:
                jobs.append(((job := attempt(it.code, every), it, False), job))
            for it in check.mistakes:  # only seed 0 grades students, so it alone gives hints
                for job in (attempt(it.code), attempt(it.code, every[1:], quick=True)):
                    jobs += [((job, it, True), job)] * bool(job.seeds)
    for (job, variant, wrong), graded in pool.run(jobs):
        if graded.result.reason:
            problems[graded.result.reason] = []
        for seed, mark in zip(job.seeds, graded.result.marks, strict=False):
            if problem := _misjudged(mark, variant, wrong, diagnosed=not job.quick):
                problems[f"{job.grade_id}: {problem}"].append(seed)
    return [
        text + f" (seeds {', '.join(map(str, sorted(failing)))})" * (0 < len(failing) < seeds)
        for text, failing in sorted(problems.items())
    ]


def _misjudged(mark: AutoMark, variant: Variant, wrong: bool, diagnosed: bool) -> str:
    failed = [it for it in mark.outcomes if not it.passed]
    if not wrong:
        what = f"fails {failed[0].label!r}: {failed[0].reason}" if failed else ""
        return what and f"the alternative {variant.name} {what}"
    if not any(it.points for it in failed):
        return f"the mistake {variant.name} earns full marks"
    if any(it.error == "NameError" for it in failed) and "name" not in variant.text.lower():
        return f"the mistake {variant.name} does not run: {failed[0].reason}"
    if diagnosed and mark.hint != variant.text:
        got = f"the hint of {mark.mistake}" if mark.hint else "no hint"
        return f"the mistake {variant.name} gets {got}. Add a test that tells them apart."
    return ""


def _mutate_checked(found: list[Exercise], pool: Pool) -> list[str]:
    changed = [mutants(exercise.answer) for exercise in found]
    jobs = [
        ((n, mutant), OtherAnswer(exercise.notebook.name, test.grade_id, mutant.code, quick=True))
        for n, exercise in enumerate(found)
        for test in exercise.tests
        for mutant in changed[n]
    ]
    results = [(tag, graded.result) for tag, graded in pool.run(jobs)]
    killed = {tag for tag, result in results if _loses_points(result)}
    problems = sorted({result.reason for _, result in results} - {""})
    for n, exercise in enumerate(found):
        recorded = {name for check in exercise.checks for name in check.equivalents}
        alive = [mutant for mutant in changed[n] if (n, mutant) not in killed]
        exercise.tried = len(changed[n])
        exercise.survivors = [mutant for mutant in alive if mutant.name not in recorded]
        exercise.equivalent = len(alive) - len(exercise.survivors)
    living = {
        mutant.name
        for n, some in enumerate(changed)
        for mutant in some
        if (n, mutant) not in killed
    }
    for exercise in found:
        for name in {name for check in exercise.checks for name in check.equivalents} - living:
            problems.append(
                f"{exercise.answer.grade_id}: no such mutant survives. Remove equivalent({name!r})."
            )
    return problems


def _mutate_plain(assignment: Assignment, found: list[Exercise]) -> list[str]:
    """Plain tests share the notebook's namespace, so each mutant is a whole submission."""
    if not found:
        return []
    source = assignment.source
    with Pool(assignment, 1) as pool:
        pool.judge(Submission(version(source, worked)))
        began = time.monotonic()
        result = pool.judge(Submission(version(source, worked))).result
        seconds = 1 + 3 * (time.monotonic() - began)
    if result.status != "graded" or _loses_points(result):
        return [f"The solution does not earn full marks, so no mutant was tried. {result.reason}"]

    def jobs() -> Iterator[tuple[tuple[Exercise, Mutant], Job]]:
        for it in found:
            for mutant in mutants(it.answer):
                texts = {id(it.answer): mutant.code}
                files = version(source, lambda cell, own=texts: own.get(id(cell)) or worked(cell))  # type: ignore[misc]
                yield (it, mutant), Submission(files)

    limits = replace(
        assignment.limits, cell_seconds=min(seconds, assignment.limits.cell_seconds), figures=1
    )
    with Pool(replace(assignment, limits=limits)) as pool:
        for (exercise, mutant), graded in pool.run(jobs()):
            exercise.tried += 1
            if graded.result.status == "graded" and not _loses_points(graded.result):
                exercise.survivors.append(mutant)
    return []


def _loses_points(result: Result) -> bool:
    return any(not it.passed and it.points for mark in result.marks for it in mark.outcomes)
