"""Runs a rebuilt notebook to its end, whatever its cells do."""

import contextlib
import itertools
import os
import select
import signal
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from autograder.judge.execution.plan import Plan, PlannedCell
from autograder.judge.execution.requests import Purpose, Requests
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.sharing import opens_alike
from autograder.records import Notebook
from autograder.sandbox.outside.process import ForkServer, Process, Session, fields
from autograder.sandbox.outside.scratch import Listing, remove
from autograder.sandbox.outside.watchdog import Stopped
from autograder.sandbox.refusals import Refusal

MAX_OUTPUT = 64 * 2**20  # of a whole notebook
_numbers = itertools.count()


@dataclass
class Run:
    session: Session
    plan: Plan
    reports: dict[int, CellReport] = field(default_factory=dict)  # by position, as is the rest
    begun: dict[int, int] = field(default_factory=dict)  # statements started in each cell
    refusals: dict[int, set[Refusal]] = field(default_factory=dict)
    snapshots: dict[int, Process] = field(default_factory=dict)  # at each check cell
    # What a fork does not carry: the files as they were there, and any threads or processes.
    listings: dict[int, list[Listing]] = field(default_factory=dict)
    with_tasks: set[int] = field(default_factory=set)

    def is_faithful(self, check: int) -> bool:
        """Return whether the fork at this check finds all that the notebook had there."""
        if check not in self.snapshots:
            return True
        return check not in self.with_tasks and self.listings[check] == self.listing()

    def listing(self) -> list[Listing]:
        with contextlib.suppress(OSError):
            return self.session.watchdog.scratch.listing(2 * self.plan.limits.files)
        return []


class Workspace:
    """A scratch folder, and the processes from which runs in it are forked."""

    def __init__(
        self, server: ForkServer, name: str, files: Mapping[str, bytes], shares: bool = True
    ) -> None:
        """If it `shares`, set-up cells run once for all the runs that start with `files`."""
        self.server, self.files, self.limits, self.shares = server, files, server.limits, shares
        self.scratch = server.scratch(name)
        self.scratch.fill(files)
        self.plain = server.parent(self.scratch)
        self.shared: dict[str, tuple[Process, list[CellReport]] | None] = {}

    @contextlib.contextmanager
    def running_apart(self, rebuilt: Rebuilt, purpose: Purpose) -> Iterator[Run]:
        """Run in another folder with the same files, while this one is in use."""
        name = f"{self.scratch.root.name}-{next(_numbers)}"
        other = Workspace(self.server, name, self.files, shares=False)
        try:
            with other.running(rebuilt, self.files, purpose) as run:
                yield run
        finally:
            other.plain.close()
            for folder in other.scratch.folders:
                remove(str(folder))

    @contextlib.contextmanager
    def running(
        self,
        rebuilt: Rebuilt,
        files: Mapping[str, bytes],
        purpose: Purpose,
        earlier: Plan | None = None,
    ) -> Iterator[Run]:
        run = self.run(rebuilt, files, purpose, earlier)
        try:
            yield run
        finally:
            run.session.close()

    def run(
        self,
        rebuilt: Rebuilt,
        files: Mapping[str, bytes],
        purpose: Purpose,
        earlier: Plan | None = None,
    ) -> Run:
        """Run the notebook, without what an `earlier` plan left out.

        The caller closes the run's session.
        """
        plan = earlier.copy() if earlier else Plan(rebuilt, self.limits)
        requests = Requests(rebuilt.notebook, purpose, self.limits)
        # A statement that is left out may have been stopped because of a refusal.
        refusals: dict[int, set[Refusal]] = defaultdict(set)
        while True:
            run, done = self._start(rebuilt.notebook, plan, files, purpose)
            session, watchdog, run.refusals = run.session, run.session.watchdog, refusals
            try:
                for step in plan.steps[done:]:
                    if purpose.last is not None and step.position > purpose.last:
                        break
                    if not (seconds := plan.begin(step, watchdog.spent)):
                        break
                    started = watchdog.started
                    try:
                        self._step(run, step, seconds, requests)
                    finally:
                        refusals[step.position] |= watchdog.take_refusals()
                    has_started = step.role != "check" and watchdog.started > started
                    if has_started and watchdog.extra_tasks():
                        plan.left_tasks(watchdog.starter)
            except Stopped as stop:
                plan.blame(stop.cause, watchdog.statements(), watchdog.spent)
                session.close()
            except BaseException:
                session.close()
                raise
            else:
                if purpose.last is None:
                    session.discard(session.main, thoroughly=self._may_have_tasks(run))
                return run

    def _may_have_tasks(self, run: Run) -> bool:
        """Unconfined, the judge is not told when a thread or process starts."""
        return run.session.watchdog.started > len(run.snapshots) or not self.server.confined

    def _step(self, run: Run, step: PlannedCell, seconds: float, requests: Requests) -> None:
        session = run.session
        session.watchdog.next_cell(seconds)
        if step.role == "check":
            if requests.purpose.forks_at(step.position):
                if self._may_have_tasks(run) and session.watchdog.extra_tasks():
                    run.with_tasks.add(step.position)
                run.listings[step.position] = run.listing()
                run.snapshots[step.position] = session.copy(session.main)
            return
        request = requests.of(step.cell) | {"skip": step.skip, "until": step.until}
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
            report = msgspec.structs.replace(report, outputs=[], sketches=[], cut=True)
        run.reports[step.position] = report
        run.begun[step.position] = session.watchdog.statements()

    def _start(
        self, notebook: Notebook, plan: Plan, files: Mapping[str, bytes], purpose: Purpose
    ) -> tuple[Run, int]:
        """Return a fresh process, and the number of steps that it has already behind it."""
        parent, reports, steps = self.plain, list[CellReport](), plan.steps
        opening = _opening(notebook)
        same = [step.cell.text for step in steps[: len(opening)] if not step.trouble] == opening
        may_share = self.shares and opening and same and not purpose.guarded
        if may_share and opens_alike(opening, files, self.files):
            if notebook.name not in self.shared:
                self.shared[notebook.name] = self._share(notebook, steps[: len(opening)])
            parent, reports = self.shared[notebook.name] or (parent, reports)
        self.scratch.fill(files)
        run = Run(Session(parent, self.scratch, self.limits), plan)
        run.reports.update({step.position: it for step, it in zip(steps, reports, strict=False)})
        return run, len(reports)

    def _share(
        self, notebook: Notebook, steps: list[PlannedCell]
    ) -> tuple[Process, list[CellReport]] | None:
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
            reports, requests = [], Requests(notebook, Purpose(), self.limits)
            for step in steps:
                parent.send(requests.of(step.cell))
                reports.append(_report(parent.receive()))
            # No judge rules on this process's calls, so one may have failed only here.
            is_clean = self.scratch.listing() == before and not any(it.error for it in reports)
            if is_clean and parent.ask({"op": "reusable"})["reusable"]:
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
