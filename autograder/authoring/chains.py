"""For `audit`: a right answer must keep its points under each mistake in what it builds on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from autograder.authoring.other_answers import code_for, in_place
from autograder.checks.declarations import Variant, read_check
from autograder.judge.notebook.rebuilding import solved
from autograder.judge.notebook.rebuilt import Placed, Rebuilt
from autograder.judge.notebook.versions import version, worked
from autograder.judge.scoring.follow_through.reliance import Answer, Reliance, judged_by
from autograder.judge.workers.pool import Pool
from autograder.records import Cell, Notebook, OtherAnswer, Source, Submission

SOLUTION = Variant("the solution", "", "")
BLANK = Variant("no answer", "", "")
Choices = dict[str, Variant]  # by the grade id of the check


@dataclass(frozen=True)
class Chain:
    """A right answer to one check, on top of a wrong answer to an earlier one."""

    check: Cell
    right: Variant
    earlier: Answer
    wrong: Variant

    @property
    def choices(self) -> Choices:
        return {self.check.grade_id: self.right, self.earlier.question: self.wrong}


def try_chains(source: Source, pool: Pool) -> tuple[int, list[str]]:
    """Return how many pairs of answers were tried, and those in which the right one lost points."""
    jobs = [
        (chains, Submission(work_with(source, notebook, choices)))
        for notebook in source.notebooks
        for choices, chains in _packed(list(chains_in(notebook, pool)))
    ]
    problems = []
    for chains, graded in pool.run(jobs):
        marks = {(it.notebook, it.grade_id): it for it in graded.result.marks}
        for it in chains:
            mark = marks.get((it.earlier.notebook, it.check.grade_id))
            if mark is None or mark.score != mark.max_score:
                problems.append(
                    f"{it.check.grade_id}: {it.right.name} builds on {it.earlier.name}, and loses "
                    f"points when that has {_named(it.wrong)}. {graded.result.reason}".rstrip()
                )
    return sum(len(chains) for chains, _ in jobs), sorted(problems)


def work_with(source: Source, notebook: Notebook, choices: Choices) -> dict[str, bytes]:
    """Return the files of a student who gave the chosen answers, and the solution elsewhere."""
    return version(source, partial(answer_text, notebook, choices))


def _named(wrong: Variant) -> str:
    return wrong.name if wrong is BLANK else f"the mistake {wrong.name}"


def chains_in(notebook: Notebook, pool: Pool) -> Iterator[Chain]:
    """Yield the chains in which follow-through must restore the points."""
    would_do = cache(partial(_would_do, notebook, pool))
    return (it for it in possible_chains(notebook) if not would_do(it.check.grade_id, it.earlier))


def possible_chains(notebook: Notebook) -> Iterator[Chain]:
    """Yield each right answer on top of each wrong one that its text builds on."""
    checks = {it.grade_id: it for it in notebook.cells if it.role == "check"}
    declared = {name: read_check(it.source, it.released) for name, it in checks.items()}
    above: list[Answer] = []
    for name, check in checks.items():
        for right in (SOLUTION, *declared[name].alternatives) if above else ():
            reliance = Reliance(_with(notebook, {name: right}), notebook.cells.index(check), above)
            for earlier in reliance.direct(reliance.answers):
                is_shared = _cells_of(notebook, earlier.question) & _cells_of(notebook, name)
                wrongs = [*declared[earlier.question].mistakes, *([] if is_shared else [BLANK])]
                yield from (Chain(check, right, earlier, it) for it in wrongs)
        above += judged_by(notebook, check)


def _would_do(notebook: Notebook, pool: Pool, question: str, earlier: Answer) -> bool:
    """Return whether the earlier answer earns the check's points itself, so is never replaced."""
    [check] = [it for it in notebook.cells if it.grade_id == question]
    for it in judged_by(notebook, check):
        job = OtherAnswer(it.notebook, it.question, f"{it.name} = {earlier.name}", quick=True)
        if any(mark.score == mark.max_score for mark in pool.judge(job).result.marks):
            return True
    return False


def _packed(chains: list[Chain]) -> list[tuple[Choices, list[Chain]]]:
    """Put as many chains as will fit into each submission, since each takes a whole run."""
    packs: list[tuple[Choices, list[Chain]]] = []
    for chain in chains:
        fits = (
            pack
            for pack in packs
            if all(pack[0].get(name, it) == it for name, it in chain.choices.items())
        )
        if (pack := next(fits, None)) is None:
            packs.append(pack := ({}, []))
        pack[0].update(chain.choices)
        pack[1].append(chain)
    return packs


def _cells_of(notebook: Notebook, question: str) -> set[str]:
    return set(notebook.exercise(question).answers)


def _with(notebook: Notebook, choices: Choices) -> Rebuilt:
    cells = [
        Placed(it.cell_type, answer_text(notebook, choices, cell), cell, runs=it.runs)
        for cell, it in zip(notebook.cells, solved(notebook).cells, strict=True)
    ]
    return Rebuilt(notebook, cells, [])


def answer_text(notebook: Notebook, choices: Choices, cell: Cell) -> str:
    """Return the cell as a student would have it who gave the chosen answers."""
    text = worked(cell)
    for check in notebook.cells if cell in notebook.cells else ():
        variant = choices.get(check.grade_id, SOLUTION)
        if variant is SOLUTION or cell.grade_id not in _cells_of(notebook, check.grade_id):
            continue
        if variant is BLANK:
            return cell.released
        declared = read_check(check.source, check.released)
        if code := code_for(notebook, cell, check, declared, variant):
            text = in_place(text, code)
    return text
