"""Finds a ready test for each mutant that survives the audit."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.authoring.mutants import Mutant
from autograder.course.exercises import questions_by_answer
from autograder.judge.notebook.versions import version, worked
from autograder.judge.probing.jobs import Finding, Probe, findings
from autograder.judge.probing.plain import with_twins
from autograder.judge.workers.pool import Pool
from autograder.records import Assignment, Cell, Source, Submission


@dataclass(frozen=True)
class Survivor:
    answer: Cell
    mutant: Mutant


def offers(assignment: Assignment, survivors: Sequence[Survivor]) -> list[Finding | None]:
    """Return the best finding for each; None if no question judges its answer."""
    jobs = [(n, _job(assignment.source, it)) for n, it in enumerate(survivors)]
    best: list[Finding | None] = [None] * len(survivors)
    with Pool(with_twins(assignment)) as pool:
        for (n, job), reply in pool.run((it, it[1]) for it in jobs if it[1].questions):
            best[n] = min(findings(job, reply), key=_worst_last)
    return best


def mutated_work(source: Source, answer: Cell, mutant: Mutant) -> Submission:
    def text(cell: Cell) -> str:
        return mutant.code if _is_same(cell, answer) else worked(cell)

    return Submission(version(source, text))


def _job(source: Source, survivor: Survivor) -> Probe:
    answer = survivor.answer
    questions = tuple(
        (notebook.name, question.grade_id)
        for notebook in source.notebooks
        for cell, judges in questions_by_answer(notebook)
        if _is_same(cell, answer)
        for question in judges
        if question.points
    )
    if answer.file:
        return Probe(questions, mutated_work(source, answer, survivor.mutant), bold=True)
    return Probe(questions, code=survivor.mutant.code, bold=True)


def _is_same(cell: Cell, answer: Cell) -> bool:
    """An exercise file has a cell in each notebook that uses it."""
    return cell.file == answer.file if answer.file else cell is answer


def _worst_last(finding: Finding) -> tuple[bool, bool, int, int]:
    return not finding.test, bool(finding.untried), len(finding.doubts), len(finding.test)
