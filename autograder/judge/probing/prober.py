"""A judge's part in probing: run the work, confined as for grading, and search each answer."""

import warnings
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from autograder.judge.execution.requests import Purpose
from autograder.judge.execution.stages import Forks, Stage
from autograder.judge.notebook.choosing import Ungradable
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.unpacking import unpack
from autograder.judge.probing.answers import Answer
from autograder.judge.probing.cases import Untried
from autograder.judge.probing.comparisons import SHAPE
from autograder.judge.probing.jobs import Finding, Probe, Probed
from autograder.judge.probing.oracle import Oracle
from autograder.judge.probing.plain import question_of
from autograder.judge.probing.search import Search
from autograder.judge.probing.solution import read_solution
from autograder.judge.probing.writing import call_code, code_of_test
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.follow_through.reliance import Reliance, judged_by
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.runs import Runner
from autograder.records import Assignment, Cell, Notebook, Result, Submission

APART = "This plain test does not run apart from its notebook, so its inputs are not known."


class Prober:
    def __init__(self, assignment: Assignment, runner: Runner, reference: Reference) -> None:
        self.assignment, self.runner, self.reference = assignment, runner, reference
        self.oracles: dict[tuple[str, str], Oracle] = {}

    def probe(self, job: Probe) -> Probed:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            try:
                found = tuple(
                    self._of_work(job, job.submission) if job.submission else self._of_code(job)
                )
            except Ungradable as problem:
                return Probed(Result(problem.status, reason=problem.reason))
        return Probed(Result("graded"), findings=found)

    def _of_code(self, job: Probe) -> Iterator[Finding]:
        for notebook in self.assignment.source.notebooks:
            for cell in notebook.cells:
                if _is_asked(job, notebook, cell):
                    yield self._finding(job, notebook, cell, None)

    def _of_work(self, job: Probe, submission: Submission) -> Iterator[Finding]:
        """As in grading, a notebook starts with the files that the one before it left."""
        work = unpack(self.assignment, submission)
        files, waiting = work.folder, {name for name, _ in job.questions}
        for rebuilt in work.notebooks:
            if not waiting:
                return
            notebook = rebuilt.notebook
            waiting.discard(notebook.name)
            workspace = self.runner.workspaces[notebook.kernel]
            with workspace.running(rebuilt, files, Purpose(pictures=False)) as run:
                files = workspace.scratch.read() if waiting else {}
                for position, placed in enumerate(rebuilt.cells):
                    if placed.origin and _is_asked(job, notebook, placed.origin):
                        until = run.session.watchdog.spent + run.plan.limits.notebook_seconds
                        stage = Forks(run, position, until)
                        finding = self._finding(job, notebook, placed.origin, stage)
                        yield _with_other_causes(finding, rebuilt, position)

    def _finding(self, job: Probe, notebook: Notebook, cell: Cell, stage: Stage | None) -> Finding:
        question = question_of(notebook, cell)
        key = notebook.name, question.grade_id
        if key not in self.oracles:
            checker = self.reference.checker(notebook, cell)
            self.oracles[key] = Oracle(checker, read_solution(notebook, cell))
        oracle = self.oracles[key]
        answer = Answer(oracle.checker, stage or oracle.checker.stage, job.code)
        try:
            oracle.learn()
            found = Search(oracle, answer, job.bold).run()
        except Untried as reason:
            return Finding(*key, untried=str(reason))
        except BrokenCheck as broken:
            return Finding(*key, untried=f"The check {broken}" if cell is question else APART)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # Inputs can be of any form. One that we cannot handle must not end the other questions.
            return Finding(*key, untried=f"Probing failed on these tests' data: {error!r}")
        finally:
            answer.close()
            oracle.close()
        tried = Finding(*key, len(oracle.cases), shapes_only=SHAPE in oracle.comparisons.values())
        if found is None:
            return tried
        case, difference = found
        test, call = code_of_test(case, question), call_code(case.script)
        return replace(tried, test=test, call=call, difference=difference, doubts=case.doubts)


def _with_other_causes(finding: Finding, rebuilt: Rebuilt, position: int) -> Finding:
    """An answer differs if an earlier one that it uses does, and that may have gone unnoticed."""
    if not finding.test:
        return finding
    above = (it.origin for it in rebuilt.cells[:position] if it.origin)
    checks = (cell for cell in above if cell.role == "check")
    earlier = [it for cell in checks for it in judged_by(rebuilt.notebook, cell)]
    names = list(dict.fromkeys(it.name for it in Reliance(rebuilt, position, earlier).answers))
    return replace(finding, builds_on=tuple(names))


def _is_asked(job: Probe, notebook: Notebook, cell: Cell) -> bool:
    if cell.role != "check":
        return False
    return (notebook.name, question_of(notebook, cell).grade_id) in job.questions
