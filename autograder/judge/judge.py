"""Grades submissions of one assignment: choose the files, rebuild, run, and fill in the marks."""

import shutil
from collections.abc import Mapping

from autograder.judge.execution.running import Workspace
from autograder.judge.notebook.choosing import Ungradable, choose, is_notebook
from autograder.judge.notebook.outputs import write_notebook
from autograder.judge.notebook.rebuilding import rebuild
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.scorer import Scorer
from autograder.records import RUNTIME, Assignment, Graded, OtherAnswer, Result, Status, Submission
from autograder.sandbox.outside.process import ForkServer, SandboxError

LEAST_FREE = 16 * 2**20  # below this, a submission may have failed for want of space
WORST_FIRST: list[Status] = ["grader error", "needs review"]


class Judge:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.assignment, self.reference = assignment, reference
        self.workspaces = {
            kernel: Workspace(server, "student", assignment.files)
            for kernel, server in servers.items()
        }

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
        scorers = self._score(chosen, {**given, **own}, final=False)
        if any(scorer.doubtful for scorer in scorers):
            # A test needs more than a trial in place, or a process died. Someone else may have
            # killed it; a crash of its own making happens again.
            scorers = self._score(chosen, {**given, **own}, final=True)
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

    def _score(
        self, chosen: list[Rebuilt], files: Mapping[str, bytes], final: bool
    ) -> list[Scorer]:
        scorers = []
        for rebuilt in chosen:
            workspace = self.workspaces[rebuilt.notebook.kernel]
            run = workspace.run(rebuilt, files)
            try:
                if rebuilt is not chosen[-1]:  # for the next notebook, before any hidden input
                    files = workspace.scratch.read()
                scorers.append(Scorer(rebuilt, run, self.reference, final))
                scorers[-1].fill()
                if shutil.disk_usage(workspace.server.home).free < LEAST_FREE:
                    raise SandboxError(
                        f"the disk that holds {workspace.server.home.parent} is full"
                    )
            finally:
                run.session.close()
        return scorers
