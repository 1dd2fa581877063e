"""The solved notebooks, run once in processes of their own, and the checks that call into them."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from autograder.judge.execution.requests import Purpose, is_authors_code, up_to_check
from autograder.judge.execution.running import Workspace
from autograder.judge.execution.shelf import Shelf
from autograder.judge.execution.stages import Forks, Reruns
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.notebook.rebuilding import solved
from autograder.judge.scoring.broken import BrokenCheck
from autograder.records import Assignment, Cell, Notebook
from autograder.sandbox.outside.process import ForkServer, SandboxError
from autograder.sandbox.refusals import Refusal

if TYPE_CHECKING:  # pytest is loaded only for assignments that have check cells
    from autograder.checks.runner import Suite
    from autograder.judge.scoring.checking import Checker

NO_VERDICT = CellReport([], cut=False)
READS_FIGURES = re.compile(r"\.get_\w+|getp\b|canvas|plotcheck")


def check_key(notebook: str, grade_id: str) -> str:
    return f"{notebook}/{grade_id}"


def marking_purpose(assignment: Assignment, notebook: Notebook) -> Purpose:
    """Laying a figure out is most of the cost of drawing it, so only tests that look pay for it."""
    code = [it.source for it in notebook.cells if is_authors_code(it)]
    code += [it.decode(errors="replace") for n, it in assignment.files.items() if n.endswith(".py")]
    has_tests = any(cell.role == "test" for cell in notebook.cells)
    layout = has_tests and any(map(READS_FIGURES.search, code))
    return Purpose(hidden=True, pictures=False, layout=layout, forks=False)


class Solved:
    """One solved notebook, after its run."""

    def __init__(self, assignment: Assignment, notebook: Notebook, workspace: Workspace) -> None:
        self.notebook, self.workspace = notebook, workspace
        self.has_skeleton = assignment.has_skeleton
        self.purpose = marking_purpose(assignment, notebook)
        self.run = workspace.run(
            solved(notebook), workspace.files, replace(self.purpose, forks=True)
        )
        if self.run.plan.crashed:
            raise SandboxError(f"the solved notebook {notebook.name} crashed")
        self.positions = {cell.id: position for position, cell in enumerate(notebook.cells)}

    def report(self, cell: Cell) -> CellReport | None:
        return self.run.reports.get(self.positions[cell.id])

    def refusals(self, cell: Cell) -> set[Refusal]:
        return self.run.refusals.get(self.positions[cell.id], set())

    def verdict(self, cell: Cell) -> CellReport:
        """Return how a plain test ended. A source whose answers are stubs says nothing."""
        report = self.report(cell)
        if report is None or any(it.error == "NotImplementedError" for it in self._up_to(cell)):
            return NO_VERDICT
        return NO_VERDICT if self.has_skeleton and report.error else report

    def require_pass(self, cell: Cell) -> None:
        position, report = self.positions[cell.id], self.verdict(cell)
        if self.run.plan.trouble_at(position) or position not in self.run.reports:
            if not self.has_stubs:
                raise BrokenCheck("fails on the reference solution too: it reached a limit")
        elif report.error and not report.swallowed:
            raise BrokenCheck(
                f"fails on the reference solution too ({report.error}: {report.message})."
                f"{self.earlier_error(cell)} Mend the source and grade again, or settle it for "
                "everyone with `autograder adjust`."
            )

    def earlier_error(self, cell: Cell) -> str:
        """Return a sentence on the first error above this cell, which may be the cause."""
        for position, report in sorted(self.run.reports.items()):
            if report.error and position < self.positions[cell.id]:
                name = self.notebook.cells[position].grade_id
                where = f"cell {position + 1} ({name})" if name else f"cell {position + 1}"
                return f" The first error is in {where}: {report.error}: {report.message}."
        return ""

    @cached_property
    def has_stubs(self) -> bool:
        return any(it.error == "NotImplementedError" for it in self.run.reports.values())

    @cached_property
    def rebound(self) -> dict[str, tuple[str, ...]]:
        """By cell id, the builtins and helpers to which the solution gives another meaning."""
        reports = self.run.reports.items()
        return {self.notebook.cells[n].id: tuple(it.shadowed) for n, it in reports if it.shadowed}

    @cached_property
    def agreeable(self) -> set[str]:
        """The ids of the tests that compare an object that equals anything, even when solved."""
        purpose = replace(self.purpose, inspected=True)
        with self.workspace.running_apart(solved(self.notebook), purpose) as run:
            return {self.notebook.cells[n].id for n, it in run.reports.items() if it.agreeable}

    def _up_to(self, cell: Cell) -> list[CellReport]:
        return [it for n, it in self.run.reports.items() if n <= self.positions[cell.id]]


class Reference:
    def __init__(
        self,
        assignment: Assignment,
        servers: Mapping[str, ForkServer],
        suite: "Suite | None",
        shelf: Shelf,
    ) -> None:
        self.assignment, self.servers, self.suite, self.shelf = assignment, servers, suite, shelf
        self.files = assignment.files
        self.notebooks: dict[str, Solved] = {}
        self.checkers: dict[str, Checker] = {}

    def checker(self, notebook: Notebook, cell: Cell) -> "Checker":
        key = check_key(notebook.name, cell.grade_id)
        if key not in self.checkers:
            self.checkers[key] = self._new_checker(key, cell, self.solved(notebook))
        return self.checkers[key]

    def _new_checker(self, key: str, cell: Cell, about: Solved) -> "Checker":
        """Forks serve unless the solution needs something that they lack."""
        from autograder.judge.scoring.checking import Checker

        assert self.suite is not None
        position, server = about.positions[cell.id], about.workspace.server
        checker = Checker(self.suite, key, cell, Forks(about.run, position), server, self.shelf)
        if about.run.is_faithful(position):
            return checker
        with contextlib.suppress(BrokenCheck, SandboxError):
            checker.proof()
            return checker
        checker.reference.close(stopped=True)
        rerun = partial(
            about.workspace.running_apart, solved(about.notebook), up_to_check(position)
        )
        return Checker(self.suite, key, cell, Reruns(rerun), server, self.shelf)

    def solved(self, notebook: Notebook) -> Solved:
        """Earlier notebooks run first, since they may leave files for this one."""
        for position, it in enumerate(self.assignment.source.notebooks):
            if it.name not in self.notebooks:
                name = f"reference{position}"
                workspace = Workspace(self.servers[it.kernel], name, self.files, shares=False)
                self.notebooks[it.name] = Solved(self.assignment, it, workspace)
                self.files = workspace.scratch.read()
            if it is notebook:
                break
        return self.notebooks[notebook.name]
