"""The solved notebooks, run once in processes of their own, and the checks that call into them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from autograder.judge.execution.running import Run, Workspace
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.notebook.rebuilding import solved
from autograder.records import Assignment, Cell, Notebook
from autograder.sandbox.outside.process import ForkServer, SandboxError

if TYPE_CHECKING:  # pytest is loaded only for assignments that have check cells
    from autograder.checks.runner import Suite
    from autograder.judge.scoring.checking import Checker


def check_key(notebook: str, grade_id: str) -> str:
    return f"{notebook}/{grade_id}"


class Reference:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], suite: "Suite | None"
    ) -> None:
        self.source, self.servers, self.suite = assignment.source, servers, suite
        self.files = assignment.files
        self.runs: dict[str, Run] = {}
        self.checkers: dict[str, Checker] = {}

    def report(self, notebook: Notebook, cell: Cell) -> CellReport | None:
        """Return how a plain test cell went; None if it reached a limit."""
        run, position = self._run(notebook), notebook.cells.index(cell)
        # A source whose answers are stubs proves nothing about its tests.
        earlier = [it for place, it in run.reports.items() if place <= position]
        if any(report.error == "NotImplementedError" for report in earlier):
            return CellReport([], cut=False)
        stopped = any(step.trouble for step in run.plan.steps if step.position == position)
        return None if stopped else run.reports.get(position)

    def checker(self, notebook: Notebook, cell: Cell) -> "Checker":
        from autograder.judge.scoring.checking import Checker

        key = check_key(notebook.name, cell.grade_id)
        if key not in self.checkers:
            assert self.suite is not None
            run = self._run(notebook)
            snapshot = run.snapshots.get(notebook.cells.index(cell))
            self.checkers[key] = Checker(self.suite, key, cell, run.session, snapshot)
        return self.checkers[key]

    def _run(self, notebook: Notebook) -> Run:
        """Run a solved notebook.

        Earlier ones run first, since they may leave files for this one.
        """
        for position, it in enumerate(self.source.notebooks):
            if it.name not in self.runs:
                workspace = Workspace(self.servers[it.kernel], f"reference{position}", self.files)
                self.runs[it.name] = workspace.run(solved(it), self.files, reference=True)
                if self.runs[it.name].plan.crashed:
                    raise SandboxError(f"the solved notebook {it.name} crashed")
                self.files = workspace.scratch.read()
            if it is notebook:
                break
        return self.runs[notebook.name]
