"""Tries each check on the mistakes and alternatives that it declares, for `release` and `audit`."""

from collections import Counter, defaultdict
from functools import partial

from autograder.checks.declarations import Variant, read_check
from autograder.judge.notebook.variants import runnable
from autograder.judge.scoring.agreeable import ADVICE, agreeable_answer
from autograder.judge.workers.pool import Pool
from autograder.records import AutoMark, OtherAnswer, Result, Source
from autograder.roles import checked_names


def try_declared(source: Source, pool: Pool, seeds: int) -> tuple[list[str], bool]:
    """Return how the checks misjudge those answers, and whether any could not be run at all."""
    tries: list[tuple[OtherAnswer, Variant, bool]] = []  # each says whether the answer is wrong
    problems: dict[str, list[int]] = defaultdict(list)  # with the seeds that show them
    every = tuple(range(seeds))
    for notebook in source.notebooks:
        for cell in (it for it in notebook.cells if it.role == "check"):
            check = runnable(notebook, cell, read_check(cell.source, cell.released))
            for hint, count in Counter(it.text for it in check.mistakes).items():
                if count > 1:
                    problems[f"{cell.grade_id}: {count} mistakes share the hint {hint!r}"] = []
            attempt = partial(OtherAnswer, notebook.name, cell.grade_id)
            for it in check.alternatives or [Variant("", "", "")]:
                tries.append((attempt(it.code, every), it, False))
            for it in check.mistakes:  # only seed 0 grades students, so it alone gives hints
                tries.append((attempt(it.code), it, True))
                if seeds > 1:
                    tries.append((attempt(it.code, every[1:], quick=True), it, True))
    broken = False
    for (job, variant, wrong), graded in pool.run((it, it[0]) for it in tries):
        if graded.result.status != "graded":
            broken = True
            problems[graded.result.reason] = []
        for seed, mark in zip(job.seeds, graded.result.marks, strict=False):
            if problem := _misjudged(mark, variant, wrong, diagnosed=not job.quick):
                problems[f"{job.grade_id}: {problem}"].append(seed)
    described = [] if broken else _agreeable(source, pool)
    for text, failing in sorted(problems.items()):
        if 0 < len(failing) < seeds:
            text += f" (seeds {', '.join(map(str, sorted(failing)))})"
        described.append(text)
    return described, broken


def _agreeable(source: Source, pool: Pool) -> list[str]:
    """Return the checks on which an object that agrees with everything earns full marks."""
    jobs = []
    for notebook in source.notebooks:
        for cell in (it for it in notebook.cells if it.role == "check" and it.points):
            names = [name.partition(".")[0] for name in checked_names(cell.source)]
            if code := agreeable_answer(names):
                jobs.append(
                    (cell.grade_id, OtherAnswer(notebook.name, cell.grade_id, code, quick=True))
                )
    return sorted(
        f"{grade_id}: {ADVICE}"
        for grade_id, graded in pool.run(jobs)
        if graded.result.status == "graded" and not loses_points(graded.result)
    )


def _misjudged(mark: AutoMark, variant: Variant, wrong: bool, diagnosed: bool) -> str:
    failed = [it for it in mark.outcomes if not it.passed]
    if not wrong:
        if not failed:
            return ""
        return f"the alternative {variant.name} fails {failed[0].label!r}: {failed[0].reason}"
    if not any(it.points for it in failed):
        return f"the mistake {variant.name} earns full marks"
    if any(it.error == "NameError" for it in failed) and not variant.name_error:
        advice = "If that is the mistake, declare it with name_error=True."
        return f"the mistake {variant.name} does not run: {failed[0].reason}. {advice}"
    if diagnosed and mark.hint != variant.text:
        got = f"the hint of {mark.mistake}" if mark.hint else "no hint"
        return f"the mistake {variant.name} gets {got}. Add a test that tells them apart."
    return ""


def loses_points(result: Result) -> bool:
    return any(not it.passed and it.points for mark in result.marks for it in mark.outcomes)
