"""The throwaway fork of a notebook's state that a check's tests call into."""

import contextlib
import time
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.remote.link import Respond
from autograder.judge.execution.plan import explain
from autograder.judge.execution.requests import run_request
from autograder.sandbox.inside.answers.operations import CALLBACK
from autograder.sandbox.outside.process import Process, Session, trusted
from autograder.sandbox.outside.watchdog import LEAST_CHARGE, Stopped

AFTER_A_HANG = 20  # later calls get this fraction of the time, so that a hang costs one timeout
QUICK = 0.002  # seconds; a call that is over so soon cannot have filled the scratch folder
MAX_REMEMBERED = 64 * 2**20


class Trial:
    def __init__(
        self,
        session: Session,
        snapshot: Process | None,
        seconds: float,
        code: str = "",
        until: float = float("inf"),
        in_place: bool = False,
    ) -> None:
        """`code` is run first. No call goes on past `until` on the watchdog's clock.

        An `in_place` trial saves a fork by using up the snapshot itself, and allows little time. It
        cannot go on after a stop, so its judgements count only if there was none.
        """
        self.in_place = in_place
        self.session, self.snapshot, self.code = session, snapshot, code
        self.seconds, self.until = seconds, until
        self.process: Process | None = None
        self.stops: list[str] = []
        self.calling_back = False
        self.files: set[tuple[str, int, int]] = set()

    def ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        """Return the reply. `respond` answers what the notebook asks of the test meanwhile."""
        watchdog = self.session.watchdog
        if self.snapshot is None:
            raise Failure.with_hint("The notebook was stopped before it reached this check.")
        seconds = self.seconds / (AFTER_A_HANG if self.in_place or "time" in self.stops else 1)
        try:
            if self.process is None:
                self.files = set(watchdog.scratch.listing(2 * watchdog.limits.files))
                self.process = self.snapshot if self.in_place else self.session.copy(self.snapshot)
                if self.code:
                    watchdog.allow(seconds)
                    self.process.ask({"op": "new_answer"})
                    self.process.ask(run_request(self.code))
            if not self.calling_back:  # or it is part of a call, and shares that call's time
                watchdog.allow(min(seconds, (self.until - watchdog.spent) / 4))
            began = time.monotonic()
            message = self._converse(self.process, request, respond)
            if time.monotonic() - began > QUICK and (
                cause := watchdog.scratch.excess(watchdog.limits)
            ):
                raise Stopped(cause)
        except Stopped as stop:
            self.stops.append(stop.cause)
            self._recover()
            text = f"Your code {self.explain(stop.cause)}."
            if seconds < self.seconds and stop.cause == "time":
                text = "Your code ran out of time in an earlier test, and did not finish this one."
            raise Failure.with_hint(text) from None
        return message

    def _converse(self, process: Process, request: dict[str, Any], respond: Respond) -> bytes:
        watchdog = self.session.watchdog
        process.send(request)
        while (message := process.receive()).startswith(CALLBACK):
            nested, deadline = self.calling_back, watchdog.deadline
            wall, cpu = time.monotonic(), time.process_time()
            self.calling_back = True
            try:
                answer = respond(message)
            finally:  # a call of the reference may have set another deadline
                self.calling_back, watchdog.deadline = nested, deadline
            if self.process is not process:
                raise Failure.with_hint("Your code was stopped.")
            if not nested:
                waited = LEAST_CHARGE * (time.monotonic() - wall)
                watchdog.spent += max(time.process_time() - cpu, waited)
            if watchdog.spent > deadline:
                raise Stopped("time")
            process.send(answer)
        return message

    def explain(self, cause: str) -> str:
        return explain(cause, self.session.watchdog.limits, self.seconds)

    def close(self) -> None:
        if self.process is not None:
            self.session.discard(self.process)
            self.process = None

    def _recover(self) -> None:
        """Leave nothing running, and no file, that the next test could be blamed for."""
        if self.process is None or self.in_place:
            self.snapshot = None
        if self.process is None:
            return
        self.session.discard(self.process, thoroughly=True)
        self.process = None
        watchdog = self.session.watchdog
        with contextlib.suppress(OSError), trusted("the fork server"):
            for _ in range(100):
                found = set(watchdog.scratch.listing(4 * watchdog.limits.files)) - self.files
                known = {path for path, _, changed in self.files if not changed}
                if not (paths := [path for path, _, _ in found if path not in known]):
                    break
                self.session.parent.ask({"op": "remove", "paths": paths})


class RememberingTrial(Trial):
    """For the reference, which gets the same requests for every student."""

    def __init__(self, session: Session, snapshot: Process | None, seconds: float) -> None:
        super().__init__(session, snapshot, seconds)
        self.known: dict[tuple[str, bytes], bytes] = {}
        self.new: dict[tuple[str, bytes], bytes] = {}  # of the running test
        self.messages: dict[bytes, bytes] = {}  # so that equal replies are held once
        self.size = 0

    def ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        key = repr({**request, "arguments": None, "files": None}), request.get("arguments", b"")
        if key in self.known:
            return self.known[key]
        message = super().ask(request, respond)
        if self.size < MAX_REMEMBERED:
            self.new[key] = message
        return message

    def end_test(self, stateful: bool) -> None:
        """If replies depended on earlier requests, remember none, and use a fresh fork next."""
        for key, message in () if stateful else self.new.items():
            self.size += len(key[1]) + (0 if message in self.messages else len(message))
            self.known[key] = self.messages.setdefault(message, message)
        self.new = {}
        if stateful:
            self.close()
