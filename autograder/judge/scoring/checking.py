"""Runs the check cells of one notebook against a student's snapshots and the reference's."""

import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

from autograder.checks.declarations import Check, Variant
from autograder.checks.remote import Link
from autograder.checks.runner import Judgement, ScoredTest, Suite, shares
from autograder.judge.execution.trials import RememberingTrial, Trial
from autograder.judge.scoring import mistakes
from autograder.judge.scoring.broken import BrokenCheck
from autograder.records import AutoMark, Cell
from autograder.sandbox.outside.process import Process, SandboxError, Session


@dataclass
class Proof:
    """What the reference and the known mistakes do on a check's tests, for one seed."""

    tests: list[tuple[ScoredTest, float]]  # those that count, with their points
    seconds: float  # that the reference took
    mistakes: dict[Variant, list[Judgement]] = field(default_factory=dict)


class Checker:
    """One check cell, with the reference notebook's state at that cell."""

    def __init__(
        self, suite: Suite, key: str, cell: Cell, session: Session, snapshot: Process | None
    ) -> None:
        self.suite, self.key, self.cell = suite, key, cell
        self.session, self.snapshot = session, snapshot
        self.seconds = session.watchdog.limits.call_seconds
        self.reference = RememberingTrial(session, snapshot, self.seconds)
        self.proofs: dict[int, Proof | BrokenCheck] = {}

    @property
    def check(self) -> Check:
        return self.suite.checks[self.key]

    def proof(self) -> Proof:
        seed = self.suite.seed
        if seed not in self.proofs:
            try:
                self.proofs[seed] = self._prove()
            except BrokenCheck as broken:
                self.proofs[seed] = broken
        proof = self.proofs[seed]
        if isinstance(proof, BrokenCheck):
            raise proof
        return proof

    def _prove(self) -> Proof:
        if self.key in self.suite.broken:
            raise BrokenCheck(f"cannot be read:\n{self.suite.broken[self.key]}")
        tests = sorted(self.suite.tests[self.key], key=lambda test: test.hidden)
        trial = Trial(self.session, self.snapshot, self.seconds)
        began = time.monotonic()
        counted = []
        try:
            for test in tests:
                judgement = self.run(test, 0, Link(trial.ask, self.check.barred))
                if "crash" in trial.stops:
                    raise SandboxError("the reference solution's process died")
                if not judgement.outcome.passed and not judgement.skipped:
                    problem = judgement.outcome.reason
                    if self.suite.seed:
                        problem += f" (seed {self.suite.seed})"
                    raise BrokenCheck(
                        f"fails on the reference solution, in {judgement.case}: {problem}"
                    )
                if judgement.outcome.passed:
                    counted.append(test)
        finally:
            trial.close()
        if self.cell.points and not any(test.weight for test in counted):
            raise BrokenCheck("has no test that earns points")
        points = shares(counted, self.cell.points)
        return Proof(list(zip(counted, points, strict=True)), time.monotonic() - began)

    def run(self, test: ScoredTest, points: float, student: Link) -> Judgement:
        # With no lines of its own, a failure in the reference cannot quote the solution.
        judgement = self.suite.run(test, student, Link(self.reference.ask, (), ()), points)
        self.reference.reset()
        if self.reference.stops:
            cause = self.reference.stops.pop()
            raise SandboxError(f"the reference solution of {self.cell.grade_id} stopped: {cause}")
        return judgement

    def run_all(self, trial: Trial, lines: Container[str], hidden: bool) -> list[Judgement]:
        tests = [(test, points) for test, points in self.proof().tests if test.hidden == hidden]
        student = Link(trial.ask, self.check.barred, lines)
        return [self.run(test, points, student) for test, points in tests]

    def attempt(
        self, code: str, seeds: Sequence[int] = (0,), quick: bool = False
    ) -> list[list[Judgement]]:
        """Return each seed's judgements on the reference notebook with `code` as its answer."""
        seconds = self.proof().seconds
        seconds = min(self.seconds, 0.2 + 5 * seconds) if quick else self.seconds
        trial = Trial(self.session, self.snapshot, seconds, code)
        student, runs = Link(trial.ask, self.check.barred), list[list[Judgement]]()
        try:
            for seed in seeds:
                self.suite.seed = seed
                runs.append([])
                tests = self.proof().tests  # with no code, the proof is all that is asked
                for test, points in tests if code else ():
                    runs[-1].append(self.run(test, points, student))
                    if quick and points and not runs[-1][-1].outcome.passed:
                        break
        finally:
            self.suite.seed = 0
            trial.close()
        return runs

    def mark(self, notebook: str, judgements: list[Judgement], diagnose: bool = True) -> AutoMark:
        outcomes = [replace(it.outcome, points=round(it.outcome.points, 6)) for it in judgements]
        score = round(sum(it.outcome.points for it in judgements if it.outcome.passed), 6)
        wrong = diagnose and any(not it.outcome.passed and not it.unanswered for it in judgements)
        known = self._recognise(judgements) if wrong else None
        return AutoMark(
            notebook,
            self.cell.grade_id,
            score,
            self.cell.points,
            tuple(outcomes),
            mistake=known.name if known else "",
            hint=known.text if known else "",
            behaviour=mistakes.behaviour(judgements) if wrong else "",
        )

    def _recognise(self, judgements: list[Judgement]) -> Variant | None:
        known = self.proof().mistakes
        for variant in self.check.mistakes:
            if variant not in known:
                [known[variant]] = self.attempt(variant.code)
        scores = {it: mistakes.resemblance(judgements, results) for it, results in known.items()}
        return max(filter(scores.get, scores), key=lambda it: scores[it] or (), default=None)
