"""Where a check's tests get a process that is in the notebook's state at that check."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from autograder.checks.failure import Failure
from autograder.judge.execution.plan import RESTARTS
from autograder.judge.execution.running import Run
from autograder.sandbox.outside.process import Process, Session, trusted
from autograder.sandbox.outside.scratch import Listing
from autograder.sandbox.outside.watchdog import Stopped
from autograder.sandbox.refusals import Refusal

NOT_REACHED = "The notebook was stopped before it reached this check."


@dataclass(frozen=True)
class Seat:
    """One process, for as many tests as it survives."""

    session: Session
    process: Process
    until: float  # no call goes on past this, on the watchdog's clock
    leave: Callable[[bool], None]  # takes whether it was stopped


class Forks:
    """Forks of the one that sleeps at the check. They have its memory, but none of its threads."""

    def __init__(
        self, run: Run, position: int, until: float = math.inf, in_place: bool = False
    ) -> None:
        """`in_place` saves a fork by using up the sleeping one, so nothing can follow a stop."""
        self.session, self.snapshot = run.session, run.snapshots.get(position)
        self.until, self.in_place = until, in_place

    def enter(self) -> Seat:
        snapshot, self.snapshot = self.snapshot, None  # it stays so if the fork fails
        if snapshot is None:
            raise Failure.with_hint(NOT_REACHED)
        watchdog = self.session.watchdog
        files = set(watchdog.scratch.listing(2 * watchdog.limits.files))
        process = snapshot if self.in_place else self.session.copy(snapshot)
        self.snapshot = None if self.in_place else snapshot

        def leave(stopped: bool) -> None:
            self.session.discard(process, thoroughly=stopped)
            if stopped:
                self._remove_others(files)

        return Seat(self.session, process, self.until, leave)

    def _remove_others(self, files: set[Listing]) -> None:
        """Leave no file that the next test could be blamed for."""
        watchdog = self.session.watchdog
        known = {path for path, _, changed in files if not changed}
        with contextlib.suppress(OSError), trusted("the fork server"):
            for _ in range(100):
                found = set(watchdog.scratch.listing(4 * watchdog.limits.files)) - files
                if not (paths := [path for path, _, _ in found if path not in known]):
                    break
                self.session.parent.ask({"op": "remove", "paths": paths})


class Reruns:
    """The notebook's own process, run again as far as the check: slow, but true to Jupyter."""

    in_place = False

    def __init__(
        self,
        rerun: Callable[[], contextlib.AbstractContextManager[Run]],
        seconds: float = math.inf,
    ) -> None:
        self.rerun, self.seconds = rerun, seconds  # that are left for all its runs and tests
        self.refusals: set[Refusal] = set()
        self.ran_out = False

    def enter(self) -> Seat:
        if self.seconds <= 0:
            self.ran_out = True
            raise Stopped("time")
        stack = contextlib.ExitStack()
        run = stack.enter_context(self.rerun())
        watchdog, limits = run.session.watchdog, run.plan.limits

        def leave(stopped: bool) -> None:
            with stack:
                self.refusals |= watchdog.take_refusals()
                self.seconds -= watchdog.spent + limits.notebook_seconds / RESTARTS

        return Seat(run.session, run.session.main, watchdog.spent + limits.notebook_seconds, leave)


class Once:
    """One process, which its owner ends. Nothing takes its place after a stop."""

    in_place = False

    def __init__(self, seat: Seat) -> None:
        self.seats = [replace(seat, leave=lambda stopped: None)]

    def enter(self) -> Seat:
        if not self.seats:
            raise Failure.with_hint("Your code was stopped.")
        return self.seats.pop()


Stage = Forks | Reruns | Once
