"""Runs a rebuilt notebook to its end, whatever its cells do.

When a statement reaches a limit or kills its process, the notebook starts again without that
statement. Randomness is fixed, so the rest turns out the same, and honest work pays nothing.
"""

import contextlib
import os
import select
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from autograder.judge import texts
from autograder.judge.outputs import Report
from autograder.judge.rebuilding import Placed, Rebuilt
from autograder.records import Limits, Notebook
from autograder.sandbox.process import ForkServer, Process, Session, fields
from autograder.sandbox.warden import Stopped

MAX_SKIPS = 3  # statements left out of one cell, before the whole cell is
MAX_OUTPUT = 64 * 2**20  # of a whole notebook
RESTART_COST = 2.0  # seconds charged for each new start, so that their number is bounded


def explain(cause: str, limits: Limits, seconds: float) -> str:
    """Completes "Your code ..."."""
    return {
        "time": f"ran for more than {seconds:.3g} seconds",
        "memory": f"needed more than {limits.memory_mb} MB of memory",
        "disk": f"wrote more than {limits.disk_mb} MB to disk",
        "files": "made or opened too many files",
        "processes": f"started more than {limits.processes} threads or processes",
        "crash": "crashed Python, or made it exit",
    }[cause]


@dataclass
class Step:
    """A code cell, and the statements that are left out of it."""

    position: int
    cell: Placed
    skip: list[int] = field(default_factory=list)
    until: int | None = None
    trouble: list[str] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.cell.origin.role if self.cell.origin else "free"

    def request(self, limits: Limits, figures: int) -> dict[str, Any]:
        test = self.cell.origin if self.role == "test" else None
        hidden = test is not None and test.source != test.released
        source = test.source if test else self.cell.text
        return run_request(source, limits.output_kb * 1000, figures) | {
            "test": test is not None,
            "hidden": hidden,
            "skip": self.skip,
            "until": self.until,
        }

    def leave_out(self, statement: int, why: str) -> None:
        self.trouble.append(why)
        if self.role == "test" and self.until is None:
            self.until = statement
        elif len(self.skip) < MAX_SKIPS - 1 and statement not in self.skip:
            self.skip.append(statement)
        elif self.until is None and statement not in self.skip:
            self.until = min(self.skip)
        else:
            self.until = 0


def run_request(source: str, text_room: int = 0, figures: int = 0) -> dict[str, Any]:
    defaults = {"test": False, "hidden": False, "skip": [], "until": None}
    return {"op": "run", "source": source, "text_room": text_room, "figures": figures, **defaults}


@dataclass
class Run:
    session: Session
    steps: list[Step]
    reports: dict[int, Report] = field(default_factory=dict)
    begun: dict[int, int] = field(default_factory=dict)  # statements started in each cell
    snapshots: dict[int, Process] = field(default_factory=dict)  # at each check cell
    crashed: bool = False
    abandoned: int | None = None  # the position from which nothing was run


class Bench:
    """A scratch folder, and the processes from which runs in it are forked."""

    def __init__(self, server: ForkServer, name: str, files: Mapping[str, bytes]) -> None:
        self.server, self.files, self.limits = server, files, server.limits
        self.scratch = server.scratch(name)
        self.scratch.fill(files)
        self.plain = server.parent(self.scratch)
        self.shared: dict[str, tuple[Process, list[Report]] | None] = {}

    def run(self, rebuilt: Rebuilt, files: Mapping[str, bytes], reference: bool = False) -> Run:
        steps = [
            Step(position, cell)
            for position, cell in enumerate(rebuilt.cells)
            if cell.cell_type == "code" and cell.runs
        ]
        budget, crashed = self.limits.notebook_seconds, False
        cleared: set[tuple[int, int]] = set()  # statements that started tasks, but did no harm
        on_trial: tuple[Step, int, int] | None = None
        while True:
            run, done = self._start(rebuilt.notebook, steps, files, reference)
            run.crashed, suspect = crashed, None
            try:
                for step in steps[done:]:
                    # Each runaway takes a share of what is left, so some always remains.
                    left = budget - run.session.warden.spent
                    seconds = min(self.limits.cell_seconds, left / 4)
                    if left < self.limits.notebook_seconds / 100:
                        run.abandoned = step.position
                        break
                    started = run.session.warden.started
                    self._step(run, step, seconds, 0 if reference else self.limits.figures)
                    if step.role != "check" and run.session.warden.started > started:
                        culprit = step, max(0, run.session.warden.starter - 1)
                        if (
                            step.position,
                            culprit[1],
                        ) not in cleared and run.session.warden.extra_tasks():
                            suspect = culprit
            except Stopped as stop:
                statement = max(0, run.session.warden.statements() - 1)
                budget -= run.session.warden.spent + min(
                    RESTART_COST, self.limits.cell_seconds / 15
                )
                crashed |= stop.cause == "crash"
                run.session.close()
                why = explain(stop.cause, self.limits, seconds)
                if on_trial and on_trial[2] == step.position:  # it happened without the suspect
                    innocent, number, _ = on_trial
                    innocent.skip.remove(number)
                    innocent.trouble.pop()
                    cleared.add((innocent.position, number))
                    suspect = None
                on_trial = None
                if suspect:  # a thread or process from an earlier cell may be the real cause
                    suspect[0].skip.append(suspect[1])
                    suspect[0].trouble.append(f"started a thread or process that {why}")
                    on_trial = (*suspect, step.position)
                elif step.role == "check":
                    steps.remove(step)
                else:
                    step.leave_out(statement, why)
            except BaseException:
                run.session.close()
                raise
            else:
                run.session.discard(
                    run.session.main,
                    thoroughly=run.session.warden.started > len(run.snapshots)
                    or not self.server.confined,
                )
                return run

    def _step(self, run: Run, step: Step, seconds: float, figures: int) -> None:
        session = run.session
        session.warden.next_cell(seconds)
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
        run.begun[step.position] = session.warden.statements()

    def _start(
        self, notebook: Notebook, steps: list[Step], files: Mapping[str, bytes], reference: bool
    ) -> tuple[Run, int]:
        """A fresh process, and the number of steps that it has already behind it."""
        parent, reports = self.plain, list[Report]()
        opening = _opening(notebook)
        same = [step.cell.text for step in steps[: len(opening)] if not step.trouble] == opening
        if opening and same and files == self.files and not reference:
            if notebook.name not in self.shared:
                self.shared[notebook.name] = self._share(steps[: len(opening)])
            parent, reports = self.shared[notebook.name] or (parent, reports)
        self.scratch.fill(files)
        run = Run(Session(parent, self.scratch, self.limits), steps)
        run.reports.update({step.position: it for step, it in zip(steps, reports, strict=False)})
        return run, len(reports)

    def _share(self, steps: list[Step]) -> tuple[Process, list[Report]] | None:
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
    """The code that comes before the first answer or test."""
    opening = []
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.role not in ("free", "locked"):
            break
        if cell.cell_type == "code":
            opening.append(cell.released)
    return opening


def _report(message: bytes) -> Report:
    try:
        return msgspec.convert(fields(message), Report)
    except msgspec.ValidationError:
        raise Stopped("crash") from None


def own_lines(rebuilt: Rebuilt) -> set[str]:
    """Lines that the student has seen, and that can therefore be quoted back to them."""
    return set().union(*(texts.lines(cell.text) for cell in rebuilt.cells))
