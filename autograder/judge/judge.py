"""Grades submissions of one assignment: choose the files, rebuild, run, and fill in the marks."""

from collections.abc import Mapping

from autograder.judge.notebook.choosing import Ungradable, choose, is_notebook
from autograder.judge.notebook.outputs import write_notebook
from autograder.judge.notebook.rebuilding import rebuild
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.runs import Runner
from autograder.records import RUNTIME, Assignment, Graded, OtherAnswer, Result, Status, Submission
from autograder.sandbox.outside.process import ForkServer

WORST_FIRST: list[Status] = ["grader error", "needs review"]


class Judge:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.assignment, self.reference = assignment, reference
        self.runner = Runner(assignment, servers, reference)

    def grade(self, submission: Submission) -> Graded:
        source, given = self.assignment.source, self.assignment.files
        own = {
            name: content
            for name, content in submission.files.items()
            if not is_notebook(name, content) and name != RUNTIME
            if name not in given or name in self.assignment.replaceable
        }
        try:
            chosen = choose(source, submission, sorted(own.keys() - given.keys()))
        except Ungradable as problem:  # with blank notebooks, so that a marker can still open it
            blank = {it.name: write_notebook(rebuild(it, []), {}) for it in source.notebooks}
            return Graded(Result(problem.status, reason=problem.reason), blank)
        scorers = self.runner.score(chosen, {**given, **own})
        faults = list(dict.fromkeys(fault for scorer in scorers for fault in scorer.faults))
        notes = [note for scorer in scorers for note in (*scorer.rebuilt.notes, *scorer.notes)]
        statuses = [status for status, _ in faults]
        result = Result(
            min(statuses, key=WORST_FIRST.index, default="graded"),
            tuple(mark for scorer in scorers for _, mark in sorted(scorer.marks.items())),
            (*submission.notes, *notes),
            "\n".join(reason for _, reason in faults),
        )
        return Graded(result, {scorer.notebook.name: scorer.file() for scorer in scorers})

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
