"""One more try of a check's tests, with the solution's versions of some earlier answers."""

import contextlib
import dataclasses
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import groupby
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.runner import Judgement
from autograder.judge.execution.plan import Plan
from autograder.judge.execution.requests import Requests, up_to_check
from autograder.judge.execution.stages import Seat, Stage
from autograder.judge.execution.trials import Trial
from autograder.judge.scoring.checking import Checker
from autograder.judge.scoring.follow_through.borrowing import Borrower, Usage
from autograder.judge.scoring.follow_through.reliance import Answer, Reliance
from autograder.judge.scoring.follow_through.solutions import Solutions

# The request that runs a cell or a part of one, or else the answers whose checks stand here.
Step = dict[str, Any] | list[Answer]


def first_to_run_again(reliance: Reliance, replaced: Sequence[Answer]) -> int:
    """Return the position from which cells must run with the solution's answers in place."""
    stale = [reliance.lines[number].position for number in reliance.stale(replaced)]
    checks = [position for it in replaced if (position := reliance.checked_at(it)) >= 0]
    return min([*stale, *checks, reliance.position])


def steps_to_run(
    reliance: Reliance, replaced: Sequence[Answer], plan: Plan, layout: bool
) -> Iterator[Step]:
    """Yield what brings the notebook from `first_to_run_again` to the check."""
    notebook, start = reliance.rebuilt.notebook, first_to_run_again(reliance, replaced)
    requests = Requests(notebook, up_to_check(reliance.position, layout), plan.limits)
    stale = reliance.stale(replaced)
    for step in (it for it in plan.steps if start <= it.position < reliance.position):
        waiting = [it for it in replaced if reliance.checked_at(it) >= step.position]
        earlier = [it for it in replaced if reliance.checked_at(it) < 0 and step.position == start]
        request = requests.of(step.cell)
        if step.role == "check":
            yield [it for it in waiting if reliance.checked_at(it) == step.position] + earlier
        elif any(reliance.lines[number].position == step.position for number in stale):
            # What was left out of such a cell may have reached its limit through the mistake.
            for text in reliance.parts(step.position, replaced) or [request["source"]]:
                yield waiting + earlier
                yield request | {"source": text}
        elif step.until != 0:
            yield earlier
            yield request | {"skip": step.skip, "until": step.until}


class Try:
    def __init__(
        self,
        checker: Checker,
        stage: Stage,
        reliance: Reliance,
        replaced: Sequence[Answer],
        solutions: Callable[[str], Solutions],
    ) -> None:
        self.checker, self.reliance, self.replaced = checker, reliance, replaced
        self.solutions, self.usage = solutions, Usage()
        self.trial = Trial(stage, checker.limits, checker.seconds)

    def run(self, steps: Sequence[Step], own_lines: Container[str]) -> list[Judgement] | None:
        """Return None if the notebook did not get as far as the check."""
        judgements: list[Judgement] = []
        waiting = list(self.checker.proof().tests)
        try:
            while waiting:
                with self._borrowing(steps, own_lines) as student:
                    while waiting and student.is_whole:
                        judgements.append(self.checker.run(*waiting.pop(0), student))
                    self.usage.timed_out |= student.overran
        except Failure:
            return None
        finally:
            self.usage.timed_out |= "time" in self.trial.stops
        return [_without_values(it) for it in judgements]

    @contextlib.contextmanager
    def _borrowing(self, steps: Sequence[Step], own_lines: Container[str]) -> Iterator[Borrower]:
        with contextlib.ExitStack() as stack:
            seats: dict[tuple[Answer, ...], Seat] = {}
            for notebook, answers in groupby(self.replaced, lambda it: it.notebook):
                groups = [tuple(it) for _, it in groupby(answers, lambda it: it.question)]
                solutions = self.solutions(notebook)
                solutions.prepare([group[0].question for group in groups])
                seats |= {it: stack.enter_context(solutions.fork(it[0].question)) for it in groups}
            stack.callback(self.trial.close, stopped=True)
            student = Borrower(self.trial, seats, own_lines, self.usage)
            self._set_up(student, steps)
            stack.callback(self._hurry_after_a_hang, student)
            yield student

    def _set_up(self, student: Borrower, steps: Sequence[Step]) -> None:
        spared = [it.name for it in self.reliance.judged]
        seconds, self.trial.seconds = self.trial.seconds, self.checker.limits.cell_seconds
        stops, self.trial.stops = self.trial.stops, []
        try:
            for step in steps:
                if isinstance(step, list):
                    student.put_in_place({*step, *student.code}, spared)
                else:
                    student.do("run_cell", step)
            student.put_in_place(student.code if steps else self.replaced, spared)
        finally:
            self.trial.seconds, self.trial.stops = seconds, stops + self.trial.stops
        student.bar(self.checker.check.barred)

    def _hurry_after_a_hang(self, student: Borrower) -> None:
        if any("time" in source.trial.stops for source in student.sources):
            self.trial.stops.append("time")


def _without_values(judgement: Judgement) -> Judgement:
    """Whatever an answer returned or printed may have come from the solution, so nobody sees it."""
    outcome = dataclasses.replace(judgement.outcome, reason="", output="")
    return dataclasses.replace(judgement, outcome=outcome)
