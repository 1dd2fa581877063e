"""An answer that scripts are run on: the solution, an alternative, a mutant or a student's."""

import contextlib
from collections.abc import Sequence
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.remote import Link
from autograder.checks.remote.link import Respond
from autograder.judge.execution.stages import Stage
from autograder.judge.execution.trials import Trial
from autograder.judge.probing.scripts import Ran, Script, perform
from autograder.judge.scoring.checking import Checker

LEAST_SECONDS = 1.0
MARGIN = 10  # times its slowest call on the author's inputs, which are no smaller


class Answer:
    """It runs in one fork, and in a fresh one after a stop."""

    def __init__(self, checker: Checker, stage: Stage, code: str = "") -> None:
        self.limits, self.barred = checker.limits, checker.check.barred
        self.trial = Trial(stage, self.limits, self.limits.call_seconds, code)
        self.stops = 0
        self.is_first = False  # the next call is the first of its script
        self.spent = 0.0  # seconds, as the limits count them
        self.names: dict[bytes, bytes] = {}  # the fork's reply to each look-up

    def run(self, script: Script, draw: str = "") -> Ran:
        trial = self.trial
        link = Link(self._ask, self.barred)
        if trial.seat is None:
            self.names.clear()
            with contextlib.suppress(Failure):  # the script will report it
                link.tell({"op": "close_folders"})  # any request starts the fork
        before = trial.seat.session.watchdog.spent if trial.seat else 0
        ran = perform(script, link, draw) if not trial.stops else Ran()
        if trial.stops:
            self.stops += 1
            words = "does not finish" if "time" in trial.stops else trial.explain(trial.stops[0])
            trial.stops.clear()  # or later calls would be hurried
            return Ran(problem=f"The code {words}.")
        if trial.seat:
            self.spent += trial.seat.session.watchdog.spent - before
        return ran

    def _ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        """Half of all requests look up the same name, so it is looked up once."""
        if request.get("operation") != "look_up":
            is_first, self.is_first = self.is_first, False
            return self.trial.ask({**request, "first": is_first}, respond)
        self.is_first = request.get("first", False)
        if request["arguments"] not in self.names:
            self.names[request["arguments"]] = self.trial.ask(request, respond)
        return self.names[request["arguments"]]

    def warm_up(self, scripts: Sequence[Script]) -> list[Ran]:
        """Run the author's own scripts, and from then on allow little more time than those took."""
        runs, slowest = list[Ran](), 0.0
        for script in scripts:
            before = self.spent
            # After a stop, the rest count as stopped too, and cost nothing.
            runs.append(runs[-1] if self.stops else self.run(script))
            slowest = max(slowest, self.spent - before)
        self.trial.seconds = min(self.limits.call_seconds, LEAST_SECONDS + MARGIN * slowest)
        return runs

    def close(self) -> None:
        """End the fork. A later script gets a fresh one."""
        self.trial.close()
