"""`audit`: tries an assignment's checks on known mistakes, other right answers and mutants."""

import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.authoring import luck
from autograder.authoring.chains import try_chains
from autograder.authoring.declared import loses_points, try_declared
from autograder.authoring.mutants import Mutant, mutants
from autograder.authoring.offers import Survivor, mutated_work, offers
from autograder.checks.declarations import Check, read_check
from autograder.course.exercises import questions_by_answer
from autograder.course.folder import Course
from autograder.course.source import for_judge, read_source
from autograder.errors import UserError
from autograder.judge.notebook.versions import version, worked
from autograder.judge.probing.jobs import Finding
from autograder.judge.workers.pool import Pool
from autograder.records import (
    Assignment,
    Cell,
    Notebook,
    OtherAnswer,
    Source,
    Submission,
)
from autograder.sandbox.outside.host import obstacle

SEEDS = 20


@dataclass(frozen=True)
class AuditedAnswer:
    """What the audit found out about the tests that judge one answer."""

    grade_id: str  # or the path of an exercise file
    has_check: bool  # False if only plain tests judge it
    mistakes: int
    alternatives: int
    mutants: int
    equivalent: int
    survivors: tuple[Mutant, ...]
    offers: dict[Mutant, Finding]  # what came of the search for a test that kills each


@dataclass(frozen=True)
class Audit:
    assignment: str
    seeds: int
    answers: tuple[AuditedAnswer, ...]
    problems: tuple[str, ...]
    chains: int  # right answers that were tried on top of a wrong earlier one
    remarks: tuple[str, ...]

    @property
    def sound(self) -> bool:
        return not self.problems and not any(it.survivors for it in self.answers)


@dataclass
class _Target:
    """An answer cell whose mutants are tried, and how they have fared so far."""

    notebook: Notebook
    answer: Cell
    checks: dict[str, Check]  # by grade id
    tried: int = 0
    alive: list[Mutant] = field(default_factory=list)
    offers: dict[Mutant, Finding] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.answer.file or self.answer.grade_id

    @property
    def is_quick(self) -> bool:
        """Whether a mutant can be tried by running it over the solved notebook."""
        return bool(self.checks) and not self.answer.file

    @property
    def equivalents(self) -> set[str]:
        return {name for check in self.checks.values() for name in check.equivalents}

    @property
    def survivors(self) -> tuple[Mutant, ...]:
        return tuple(it for it in self.alive if it.name not in self.equivalents)

    def record(self) -> AuditedAnswer:
        return AuditedAnswer(
            self.name,
            has_check=bool(self.checks),
            mistakes=sum(len(it.mistakes) for it in self.checks.values()),
            alternatives=sum(len(it.alternatives) for it in self.checks.values()),
            mutants=self.tried,
            equivalent=len(self.alive) - len(self.survivors),
            survivors=self.survivors,
            offers=self.offers,
        )


def audit(course: Course, name: str, seeds: int = SEEDS) -> Audit:
    assignment = for_judge(course, read_source(course, name), confined=not obstacle())
    source = assignment.source
    chains = 0
    try:
        targets = _targets(source)
        with Pool(assignment) as pool:
            problems, broken = try_declared(source, pool, seeds)
            by_luck, remarks = luck.findings(source, pool, luck.watch(source, pool), seeds)
            problems += by_luck
            if not broken:
                problems += _mutate_quickly([it for it in targets if it.is_quick], pool)
            if not broken and assignment.follow_through:
                chains, lost = try_chains(source, pool)
                problems += lost
    except SyntaxError as error:
        raise UserError(f"A check cell of {name}, line {error.lineno}: {error.msg}") from None
    if not broken:
        problems += _mutate_wholly(assignment, targets) or _unused_equivalents(targets)
        _offer_tests(assignment, targets)
    answers = tuple(it.record() for it in targets)
    return Audit(name, seeds, answers, tuple(problems), chains, remarks)


def _targets(source: Source) -> list[_Target]:
    found: dict[object, _Target] = {}
    for notebook in source.notebooks:
        for answer, questions in questions_by_answer(notebook):
            key = answer.file or (notebook.name, answer.grade_id)  # notebooks may share a file
            target = found.setdefault(key, _Target(notebook, answer, {}))
            for cell in (it for it in questions if it.role == "check"):
                target.checks[cell.grade_id] = read_check(cell.source, cell.released)
    return list(found.values())


def _mutate_quickly(targets: list[_Target], pool: Pool) -> list[str]:
    changed = [mutants(target.answer) for target in targets]
    jobs = [
        ((n, mutant), OtherAnswer(target.notebook.name, grade_id, mutant.code, quick=True))
        for n, target in enumerate(targets)
        for grade_id in target.checks
        for mutant in changed[n]
    ]
    results = [(tag, graded.result) for tag, graded in pool.run(jobs)]
    killed = {tag for tag, result in results if loses_points(result)}
    problems = sorted({result.reason for _, result in results} - {""})
    for n, target in enumerate(targets):
        target.tried = len(changed[n])
        target.alive = [mutant for mutant in changed[n] if (n, mutant) not in killed]
    return problems


def _unused_equivalents(targets: list[_Target]) -> list[str]:
    living = {mutant.name for target in targets for mutant in target.alive}
    return [
        f"{target.name}: no such mutant survives. Remove equivalent({name!r})."
        for target in targets
        for name in sorted(target.equivalents - living)
    ]


def _mutate_wholly(assignment: Assignment, targets: list[_Target]) -> list[str]:
    """Grade mutants as whole submissions.

    Plain tests and files need that. So does a mutant that survived the quick try, because it may
    have lived on a name that the solution had left behind.
    """
    for target in targets:
        if not target.is_quick:
            target.alive = mutants(target.answer)
            target.tried = len(target.alive)
    waiting = [
        (target, mutant)
        for target in targets
        for mutant in target.alive
        if not (target.is_quick and mutant.name in target.equivalents)
    ]
    if not waiting:
        return []
    source = assignment.source
    with Pool(assignment, 1) as pool:
        pool.judge(Submission(version(source, worked)))
        began = time.monotonic()
        result = pool.judge(Submission(version(source, worked))).result
        seconds = 1 + 3 * (time.monotonic() - began)
    if result.status != "graded" or loses_points(result):
        for target in targets:
            target.tried, target.alive = 0, []
        return [f"The solution does not earn full marks, so no mutant was tried. {result.reason}"]

    jobs = (
        ((target, mutant), mutated_work(source, target.answer, mutant))
        for target, mutant in waiting
    )
    limits = replace(
        assignment.limits,
        cell_seconds=min(seconds, assignment.limits.cell_seconds),
        call_seconds=min(seconds, assignment.limits.call_seconds),
        figures=1,
    )
    with Pool(replace(assignment, limits=limits)) as pool:
        for (target, mutant), graded in pool.run(jobs):
            if graded.result.status != "graded" or loses_points(graded.result):
                target.alive.remove(mutant)
    return []


def _offer_tests(assignment: Assignment, targets: list[_Target]) -> None:
    waiting = [(target, mutant) for target in targets for mutant in target.survivors]
    found = offers(assignment, [Survivor(target.answer, mutant) for target, mutant in waiting])
    for (target, mutant), finding in zip(waiting, found, strict=True):
        if finding:
            target.offers[mutant] = finding
