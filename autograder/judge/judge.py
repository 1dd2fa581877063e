"""Grades submissions of one assignment: choose the files, rebuild, run, and fill in the marks."""

import shutil
from collections.abc import Mapping

from autograder.judge.execution.running import Bench
from autograder.judge.notebook.choosing import Ungradable, choose, is_notebook
from autograder.judge.notebook.outputs import write_notebook
from autograder.judge.notebook.rebuilding import Rebuilt, rebuild
from autograder.judge.scoring.reference import BrokenCheck, Reference
from autograder.judge.scoring.sheet import Sheet
from autograder.records import RUNTIME, Assignment, Graded, OtherAnswer, Result, Submission
from autograder.sandbox.outside.process import ForkServer, SandboxError

LEAST_FREE = 16 * 2**20  # below this, a submission may have failed for want of space


class Judge:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.assignment, self.reference = assignment, reference
        self.benches = {
            kernel: Bench(server, "student", assignment.files) for kernel, server in servers.items()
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
        sheets = self._sheets(chosen, {**given, **own}, final=False)
        if any(sheet.doubtful for sheet in sheets):
            # A test needs more than a hasty trial, or a process died. Someone else may have
            # killed it; a crash of its own making happens again.
            sheets = self._sheets(chosen, {**given, **own}, final=True)
        faults = list(dict.fromkeys(fault for sheet in sheets for fault in sheet.faults))
        notes = [note for sheet in sheets for note in (*sheet.rebuilt.notes, *sheet.notes)]
        result = Result(
            min(faults)[0] if faults else "graded",
            tuple(mark for sheet in sheets for _, mark in sorted(sheet.marks.items())),
            (*submission.notes, *notes),
            "\n".join(reason for _, reason in faults),
        )
        return Graded(result, {sheet.notebook.name: sheet.file() for sheet in sheets})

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

    def _sheets(
        self, chosen: list[Rebuilt], files: Mapping[str, bytes], final: bool
    ) -> list[Sheet]:
        sheets = []
        for rebuilt in chosen:
            bench = self.benches[rebuilt.notebook.kernel]
            run = bench.run(rebuilt, files)
            try:
                if rebuilt is not chosen[-1]:  # for the next notebook, before any hidden input
                    files = bench.scratch.read()
                sheets.append(Sheet(rebuilt, run, self.reference, final))
                sheets[-1].fill()
                if shutil.disk_usage(bench.server.home).free < LEAST_FREE:
                    raise SandboxError(f"the disk that holds {bench.server.home.parent} is full")
            finally:
                run.session.close()
        return sheets
