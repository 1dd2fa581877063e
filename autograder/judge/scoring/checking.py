"""Runs the check cells of one notebook against a student's snapshots and the reference's."""

import contextlib
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from autograder.checks.declarations import HIDDEN_FOLLOW, Check, Variant
from autograder.checks.explaining import unknown_barred
from autograder.checks.failure import Failure
from autograder.checks.remote import Link
from autograder.checks.remote.expectations import Expectation
from autograder.checks.runner import Judgement, ScoredTest, Suite, shares
from autograder.judge.execution.folders import empty_folders
from autograder.judge.execution.own_limits import own_limits
from autograder.judge.execution.shelf import Shelf
from autograder.judge.execution.stages import Stage
from autograder.judge.execution.trials import AFTER_A_HANG, RememberingTrial, Trial
from autograder.judge.scoring import mistakes
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.mistakes import Fault
from autograder.records import AutoMark, Cell
from autograder.sandbox.outside.process import ForkServer, SandboxError


@dataclass
class Proof:
    """What the reference and the known mistakes do on a check's tests, for one seed."""

    tests: list[tuple[ScoredTest, float]]  # those that count, with their points
    seconds: float  # that the reference took
    expected: dict[int, Expectation]  # by the id of the test
    mistakes: dict[Variant, list[Fault | None]] = field(default_factory=dict)


class Checker:
    """One check cell, with the reference notebook's state at that cell."""

    def __init__(
        self, suite: Suite, key: str, cell: Cell, stage: Stage, server: ForkServer, shelf: Shelf
    ) -> None:
        self.suite, self.key, self.cell, self.stage = suite, key, cell, stage
        self.limits, self.home, self.shelf = server.limits, server.home, shelf
        self.seconds = self.limits.call_seconds
        self.reference = RememberingTrial(stage, self.limits)
        self.shares_folder = False  # the tests use files in the notebook's own folder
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
        while True:
            began = time.monotonic()
            counted, expected, failed = self._try_solution()
            if failed is None:
                break
            # What the tests need shows in how they fail without it.
            if failed.missed_changes and self.key not in self.suite.changing:
                self.suite.changing.add(self.key)
            elif not self.shares_folder:
                self.shares_folder = True
            else:
                problem = failed.outcome.reason
                if self.suite.seed:
                    problem += f" (seed {self.suite.seed})"
                if failed.advice:
                    problem += f"\n    {failed.advice}"
                raise BrokenCheck(f"fails on the reference solution, in {failed.case}: {problem}")
        is_whole = HIDDEN_FOLLOW not in self.cell.source
        if self.cell.points and is_whole and not any(test.weight for test in counted):
            raise BrokenCheck("has no test that earns points")
        points = shares(counted, self.cell.points)
        return Proof(list(zip(counted, points, strict=True)), time.monotonic() - began, expected)

    def _try_solution(self) -> tuple[list[ScoredTest], dict[int, Expectation], Judgement | None]:
        """Return the tests that pass, what the solution did in them, and the first that fails."""
        trial = Trial(self.stage, self.limits, self.seconds)
        student, counted, expected = Link(trial.ask, self.check.barred), [], {}
        try:
            with contextlib.suppress(Failure):  # the first test will report it
                student.tell({"op": "remember_folder"})
            for test in sorted(self.suite.tests[self.key], key=lambda test: test.hidden):
                expected[id(test)] = Expectation()
                judgement = self._run(test, 0, student, expected[id(test)], 0)
                expected[id(test)].learning = False
                if "crash" in trial.stops:
                    raise SandboxError("the reference solution's process died")
                if judgement.outcome.passed:
                    counted.append(test)
                elif not judgement.skipped:
                    return counted, expected, judgement
        finally:
            if trial.seat:  # other answers are tried here too, and must not find this one's files
                with contextlib.suppress(Failure):
                    student.tell({"op": "restore_folder"})
            trial.close()
        return counted, expected, None

    def run(self, test: ScoredTest, points: float, student: Link) -> Judgement:
        proof = self.proof()
        seconds = self.seconds / (AFTER_A_HANG if student.overran else 1) + 3 * proof.seconds
        return self._run(test, points, student, proof.expected[id(test)], seconds)

    def _run(
        self, test: ScoredTest, points: float, student: Link, expected: Expectation, seconds: float
    ) -> Judgement:
        # With no lines of its own, a failure in the reference cannot quote the solution.
        reference = Link(self.reference.ask, (), ())
        with (
            empty_folders(self.home, self.shares_folder, student, self.check.module) as shared,
            own_limits(student, seconds, self.limits.memory_mb),
        ):
            judgement = self.suite.run(test, student, reference, points, expected, shared)
        self.reference.end_test(reference.stateful)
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
        if problem := unknown_barred(Link(self.reference.ask, self.check.barred)):
            raise BrokenCheck(problem)
        return self._attempt(code, seeds, quick)

    def _attempt(
        self, code: str, seeds: Sequence[int] = (0,), quick: bool = False
    ) -> list[list[Judgement]]:
        seconds = self.proof().seconds
        seconds = min(self.seconds, 0.2 + 5 * seconds) if quick else self.seconds
        trial = Trial(self.stage, self.limits, seconds, code)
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
        faults = mistakes.faults(judgements)
        known = self._recognise(faults) if wrong else None
        return AutoMark(
            notebook,
            self.cell.grade_id,
            score,
            self.cell.points,
            tuple(outcomes),
            mistake=known.name if known else "",
            hint=known.text if known else "",
            behaviour=mistakes.behaviour(faults) if wrong else "",
        )

    def _recognise(self, faults: list[Fault | None]) -> Variant | None:
        known = self.proof().mistakes
        for variant in self.check.mistakes:
            if variant not in known:
                known[variant] = mistakes.faults(self._try_mistake(variant))
        scores = {it: mistakes.resemblance(faults, results) for it, results in known.items()}
        return max(filter(scores.get, scores), key=lambda it: scores[it] or (), default=None)

    def _try_mistake(self, mistake: Variant) -> list[Judgement]:
        """The first judge of a pool that needs this does it for all."""
        if found := self.shelf.get(self.key, mistake.code):
            return msgspec.msgpack.decode(found, type=list[Judgement])
        [judgements] = self._attempt(mistake.code)
        with contextlib.suppress(UnicodeError):
            self.shelf.put(msgspec.msgpack.encode(judgements), self.key, mistake.code)
        return judgements
