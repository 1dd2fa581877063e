"""Runs a rebuilt notebook to its end, whatever its cells do."""

import contextlib
import os
import select
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from autograder.judge.execution.plan import Plan, PlannedCell
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.records import Notebook
from autograder.sandbox.outside.process import ForkServer, Process, Session, fields
from autograder.sandbox.outside.watchdog import Stopped

MAX_OUTPUT = 64 * 2**20  # of a whole notebook


@dataclass
class Run:
    session: Session
    plan: Plan
    reports: dict[int, CellReport] = field(default_factory=dict)
    begun: dict[int, int] = field(default_factory=dict)  # statements started in each cell
    snapshots: dict[int, Process] = field(default_factory=dict)  # at each check cell


class Workspace:
    """A scratch folder, and the processes from which runs in it are forked."""

    def __init__(self, server: ForkServer, name: str, files: Mapping[str, bytes]) -> None:
        self.server, self.files, self.limits = server, files, server.limits
        self.scratch = server.scratch(name)
        self.scratch.fill(files)
        self.plain = server.parent(self.scratch)
        self.shared: dict[str, tuple[Process, list[CellReport]] | None] = {}

    def run(self, rebuilt: Rebuilt, files: Mapping[str, bytes], reference: bool = False) -> Run:
        """Run the notebook.

        The caller closes the run's session. The reference draws and shares nothing.
        """
        plan = Plan(rebuilt, self.limits)
        while True:
            run, done = self._start(rebuilt.notebook, plan, files, reference)
            session, watchdog = run.session, run.session.watchdog
            try:
                for step in plan.steps[done:]:
                    if not (seconds := plan.begin(step, watchdog.spent)):
                        break
                    started = watchdog.started
                    self._step(run, step, seconds, 0 if reference else self.limits.figures)
                    if (
                        step.role != "check"
                        and watchdog.started > started
                        and watchdog.extra_tasks()
                    ):
                        plan.left_tasks(watchdog.starter)
            except Stopped as stop:
                plan.blame(stop.cause, watchdog.statements(), watchdog.spent)
                session.close()
            except BaseException:
                session.close()
                raise
            else:
                started_tasks = watchdog.started > len(run.snapshots) or not self.server.confined
                session.discard(session.main, thoroughly=started_tasks)
                return run

    def _step(self, run: Run, step: PlannedCell, seconds: float, figures: int) -> None:
        session = run.session
        session.watchdog.next_cell(seconds)
        if step.role == "check":
            run.snapshots[step.position] = session.copy(session.main)
            return
        request = step.request(self.limits, figures)
        if step.until == 0:
            request["source"] = ""
        session.main.send(request)
        message = session.main.receive()
        report = _report(message)
        cause = self.scratch.excess(self.limits)
        if cause or report.exhausted in ("memory", "disk", "files"):
            raise Stopped(cause or report.exhausted)
        session.output += len(message)
        if session.output > MAX_OUTPUT and len(message) > 10_000:
            report = msgspec.structs.replace(report, outputs=[], cut=True)
        run.reports[step.position] = report
        run.begun[step.position] = session.watchdog.statements()

    def _start(
        self, notebook: Notebook, plan: Plan, files: Mapping[str, bytes], reference: bool
    ) -> tuple[Run, int]:
        """Return a fresh process, and the number of steps that it has already behind it."""
        parent, reports, steps = self.plain, list[CellReport](), plan.steps
        opening = _opening(notebook)
        same = [step.cell.text for step in steps[: len(opening)] if not step.trouble] == opening
        if opening and same and files == self.files and not reference:
            if notebook.name not in self.shared:
                self.shared[notebook.name] = self._share(steps[: len(opening)])
            parent, reports = self.shared[notebook.name] or (parent, reports)
        self.scratch.fill(files)
        run = Run(Session(parent, self.scratch, self.limits), plan)
        run.reports.update({step.position: it for step, it in zip(steps, reports, strict=False)})
        return run, len(reports)

    def _share(self, steps: list[PlannedCell]) -> tuple[Process, list[CellReport]] | None:
        """Run the cells that every student starts with, once, if a fork can carry their effect."""

        def wait(descriptor: int, event: int) -> None:
            poll = select.poll()
            poll.register(descriptor, event)
            if not poll.poll(1000 * self.limits.cell_seconds):
                raise Stopped("time")

        self.scratch.fill(self.files)
        before = self.scratch.listing()
        parent = self.server.parent(self.scratch)
        parent.channel.watch(wait)
        with contextlib.suppress(Stopped):
            reports = []
            for step in steps:
                parent.send(step.request(self.limits, self.limits.figures))
                reports.append(_report(parent.receive()))
            if parent.ask({"op": "reusable"})["reusable"] and self.scratch.listing() == before:
                parent.channel.watch(None)
                return parent, reports
        parent.close()
        with contextlib.suppress(OSError):
            os.kill(parent.pid, signal.SIGKILL)
        return None


def _opening(notebook: Notebook) -> list[str]:
    """Return the code that comes before the first answer or test."""
    opening = []
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.role not in ("free", "locked"):
            break
        if cell.cell_type == "code":
            opening.append(cell.released)
    return opening


def _report(message: bytes) -> CellReport:
    try:
        return msgspec.convert(fields(message), CellReport)
    except msgspec.ValidationError:
        raise Stopped("crash") from None
