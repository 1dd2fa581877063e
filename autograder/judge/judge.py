"""Grades submissions of one assignment: choose the files, rebuild, run, and fill in the marks."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.judge.notebook.answers import answer_fingerprint
from autograder.judge.notebook.choosing import Ungradable
from autograder.judge.notebook.examples import example
from autograder.judge.notebook.outputs import write_notebook
from autograder.judge.notebook.pictures import without_pictures
from autograder.judge.notebook.rebuilding import rebuild
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.unpacking import Unpacked, unpack
from autograder.judge.notebook.variants import runnable
from autograder.judge.probing.jobs import Probe
from autograder.judge.scoring import rechecking
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.reference import Reference, check_key
from autograder.judge.scoring.runs import Runner
from autograder.records import (
    Assignment,
    AutoMark,
    Graded,
    Note,
    OtherAnswer,
    Result,
    Status,
    Submission,
)
from autograder.sandbox.outside.process import ForkServer

if TYPE_CHECKING:  # it loads pytest, which only assignments with check cells need
    from autograder.judge.probing.prober import Prober

WORST_FIRST: list[Status] = ["grader error", "needs review"]


class Judge:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.assignment, self.reference = assignment, reference
        self.runner = Runner(assignment, servers, reference)
        self.digests = rechecking.check_digests(assignment.source)
        checks = reference.suite.checks if reference.suite else {}
        for notebook in assignment.source.notebooks:
            for cell in notebook.cells:
                if (key := check_key(notebook.name, cell.grade_id)) in checks:
                    checks[key] = runnable(notebook, cell, checks[key])

    @cached_property
    def prober(self) -> "Prober":
        from autograder.judge.probing.prober import Prober

        return Prober(self.assignment, self.runner, self.reference)

    def do(self, job: Submission | OtherAnswer | Probe) -> Graded:
        if isinstance(job, Probe):
            return self.prober.probe(job)
        return self.grade(job) if isinstance(job, Submission) else self.attempt(job)

    def grade(self, submission: Submission) -> Graded:
        source = self.assignment.source
        try:
            work = unpack(self.assignment, submission)
        except Ungradable as problem:  # with blank notebooks, so that a marker can still open it
            blank = {it.name: write_notebook(rebuild(it, []), {}) for it in source.notebooks}
            return Graded(Result(problem.status, reason=problem.reason), blank)
        if graded := self._recheck(submission, work):
            return graded
        scorers = self.runner.score(work.notebooks, work.folder)
        faults = list(dict.fromkeys(fault for scorer in scorers for fault in scorer.faults))
        notes = [note for scorer in scorers for note in (*scorer.rebuilt.notes, *scorer.notes)]
        statuses = [status for status, _ in faults]
        marks = tuple(mark for it in scorers for mark in _marks(it.rebuilt, it.marks))
        result = Result(
            min(statuses, key=WORST_FIRST.index, default="graded"),
            marks,
            (*submission.notes, *work.notes(_lost_points(marks)), *notes),
            "\n".join(reason for _, reason in faults),
            self.digests,
        )
        return Graded(result, {scorer.notebook.name: scorer.file() for scorer in scorers})

    def _recheck(self, submission: Submission, work: Unpacked) -> Graded | None:
        """Return the earlier grading brought up to date, if that can be done."""
        earlier, rebuilt = submission.earlier, work.notebooks[0]
        if earlier is None or not rechecking.can_recheck(self.assignment.source):
            return None

        def notes(marks: Iterable[AutoMark]) -> tuple[Note, ...]:
            return (*submission.notes, *work.notes(_lost_points(marks)), *rebuilt.notes)

        if earlier.result.notes != notes(earlier.result.marks):  # its run met a limit or a doubt
            return None
        mark = partial(self.runner.score_checks, rebuilt, work.folder)
        if not (scorer := rechecking.recheck(rebuilt, earlier.result, self.digests, mark)):
            return None
        kept = rechecking.marks_by_position(rebuilt, earlier.result)
        marks = tuple(_marks(rebuilt, kept | scorer.marks))
        name, panels = rebuilt.notebook.name, {n: scorer.outputs[n] for n in scorer.marks}
        return Graded(
            Result("graded", marks, notes(marks), checks=self.digests),
            {name: rechecking.with_panels(earlier.notebooks[name], panels)},
        )

    def attempt(self, attempt: OtherAnswer) -> Graded:
        [notebook] = [it for it in self.assignment.source.notebooks if it.name == attempt.notebook]
        [cell] = [it for it in notebook.cells if it.grade_id == attempt.grade_id]
        checker = self.reference.checker(notebook, cell)
        try:
            runs = checker.attempt(attempt.code, attempt.seeds, attempt.quick)
        except BrokenCheck as broken:
            return Graded(Result("grader error", reason=f"{cell.grade_id} {broken}"))
        marks = [checker.mark(notebook.name, it, diagnose=not attempt.quick) for it in runs]
        return Graded(Result("graded", tuple(marks)))


def _lost_points(marks: Iterable[AutoMark]) -> bool:
    return any(mark.outcomes and mark.score != mark.max_score for mark in marks)


def _marks(rebuilt: Rebuilt, marks: Mapping[int, AutoMark]) -> Iterator[AutoMark]:
    """Yield a notebook's marks in order, each with its answer as staff will read it."""
    for position, mark in sorted(marks.items()):
        cell, short = rebuilt.cells[position].origin, without_pictures(mark.answer)
        if cell and short != mark.answer:
            fingerprint = answer_fingerprint(mark.answer, cell.cell_type == "markdown")
            mark = replace(mark, answer=short, fingerprint=fingerprint)
        if cell and cell.role == "check" and mark.behaviour and not mark.mistake:
            mark = replace(mark, example=example(rebuilt, position, marks.values()))
        yield mark
