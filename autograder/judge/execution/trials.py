"""A check's calls into a notebook, within the limits. The process is then thrown away."""

import time
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.remote.link import Respond
from autograder.judge.execution.plan import explain
from autograder.judge.execution.requests import run_request
from autograder.judge.execution.stages import Seat, Stage
from autograder.records import Limits
from autograder.sandbox.inside.answers.operations import CALLBACK
from autograder.sandbox.outside.watchdog import LEAST_CHARGE, Stopped

AFTER_A_HANG = 20  # later calls get this fraction of the time, so that a hang costs one timeout
QUICK = 0.002  # seconds; a call that is over so soon cannot have filled the scratch folder
MAX_REMEMBERED = 64 * 2**20


class Trial:
    def __init__(self, stage: Stage, limits: Limits, seconds: float, code: str = "") -> None:
        """`code` is run first.

        A trial in place allows little time, so its judgements count only if it had no stop.
        """
        self.stage, self.limits, self.seconds, self.code = stage, limits, seconds, code
        self.seat: Seat | None = None
        self.stops: list[str] = []
        self.calling_back = False

    def ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        """Return the reply. `respond` answers what the notebook asks of the test meanwhile."""
        is_hurried = self.stage.in_place or "time" in self.stops
        seconds = self.seconds / (AFTER_A_HANG if is_hurried else 1)
        try:
            seat = self.seat or self._enter(seconds)
            watchdog = seat.session.watchdog
            if not self.calling_back:  # or it is part of a call, and shares that call's time
                watchdog.allow(min(seconds, (seat.until - watchdog.spent) / 4))
            began = time.monotonic()
            message = self._converse(seat, request, respond)
            if time.monotonic() - began > QUICK and (cause := watchdog.scratch.excess(self.limits)):
                raise Stopped(cause)
        except Stopped as stop:
            self.stops.append(stop.cause)
            self.close(stopped=True)
            text = f"Your code {self.explain(stop.cause)}."
            if seconds < self.seconds and stop.cause == "time":
                text = "Your code ran out of time in an earlier test, and did not finish this one."
            raise Failure.with_hint(text) from None
        return message

    def _enter(self, seconds: float) -> Seat:
        seat = self.seat = self.stage.enter()
        if self.code:
            seat.session.watchdog.allow(seconds)
            seat.process.ask({"op": "new_answer"})
            seat.process.ask(run_request(self.code))
        return seat

    def _converse(self, seat: Seat, request: dict[str, Any], respond: Respond) -> bytes:
        process, watchdog = seat.process, seat.session.watchdog
        process.send(request)
        while (message := process.receive()).startswith(CALLBACK):
            nested, deadline = self.calling_back, watchdog.deadline
            wall, cpu = time.monotonic(), time.process_time()
            self.calling_back = True
            try:
                answer = respond(message)
            finally:  # a call of the reference may have set another deadline
                self.calling_back, watchdog.deadline = nested, deadline
            if self.seat is not seat:
                raise Failure.with_hint("Your code was stopped.")
            if not nested:
                waited = LEAST_CHARGE * (time.monotonic() - wall)
                watchdog.spent += max(time.process_time() - cpu, waited)
            if watchdog.spent > deadline:
                raise Stopped("time")
            process.send(answer)
        return message

    def explain(self, cause: str) -> str:
        return explain(cause, self.limits, self.seconds)

    def close(self, stopped: bool = False) -> None:
        seat, self.seat = self.seat, None
        if seat:
            seat.leave(stopped)


class RememberingTrial(Trial):
    """For the reference, which gets the same requests for every student."""

    def __init__(self, stage: Stage, limits: Limits) -> None:
        super().__init__(stage, limits, limits.call_seconds)
        self.known: dict[tuple[str, bytes], bytes] = {}
        self.new: dict[tuple[str, bytes], bytes] = {}  # of the running test
        self.messages: dict[bytes, bytes] = {}  # so that equal replies are held once
        self.size = 0
        self.skipped: dict[str, Any] | None = None  # the latest call, if it came from memory

    def ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        key = repr({**request, "arguments": None, "files": None}), request.get("arguments", b"")
        sets_state = "seed" in request or "random" in request
        if key in self.known:
            self.skipped = request if sets_state else self.skipped
            return self.known[key]
        if request.get("operation") != "look_up":
            skipped, self.skipped = self.skipped, None
            if skipped and not sets_state:  # it goes on from the draws of that call
                super().ask(skipped, respond)
        message = super().ask(request, respond)
        if self.size < MAX_REMEMBERED:
            self.new[key] = message
        return message

    def end_test(self, stateful: bool) -> None:
        """If replies depended on earlier requests, remember none, and use a fresh fork next."""
        for key, message in () if stateful else self.new.items():
            self.size += len(key[1]) + (0 if message in self.messages else len(message))
            self.known[key] = self.messages.setdefault(message, message)
        self.new, self.skipped = {}, None
        if stateful:
            self.close()
