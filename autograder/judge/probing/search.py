"""Looks for the smallest input on which one answer differs from the solution."""

from collections.abc import Sequence
from dataclasses import replace

from autograder.judge.probing.answers import Answer
from autograder.judge.probing.candidates import smaller
from autograder.judge.probing.cases import Case, Untried
from autograder.judge.probing.comparisons import Part
from autograder.judge.probing.oracle import Oracle

MAX_STOPS = 3  # on inputs that are then not kept
MAX_SHRINKS = 150  # smaller inputs that are tried
BUDGET = 3  # times the limit on one call, for all the calls of one answer
UNLIKE = (
    "The answer's results are not the solution's even on the tests' own inputs. It uses a freedom "
    "that only the tests understand, is random, or builds on an answer that lost points."
)
NO_CASES = "No other input is like the tests' own and has one clear result."
TOO_SLOW = "The answer is too slow, or was stopped too often, to try on every input."


class Search:
    def __init__(self, oracle: Oracle, answer: Answer, bold: bool) -> None:
        self.oracle, self.answer, self.bold = oracle, answer, bold
        self.ignored: set[Part] = set()

    def run(self) -> tuple[Case, str] | None:
        """Return the case, and the difference in words. Raise `Untried` if there is no telling."""
        if not self.bold and not any(map(self.oracle.kept, self.oracle.cases)):
            raise Untried(NO_CASES)
        self._calibrate()
        found = self._first(self.oracle.cases)
        if found is None and self.bold:
            found = self._first(self.oracle.bold_cases)
        return found

    def _calibrate(self) -> None:
        """The answer passed the tests, so wherever it differs on their inputs it is free to."""
        seeds = self.oracle.seeds
        for case, ran in zip(seeds, self.answer.warm_up([it.script for it in seeds]), strict=True):
            if not self.bold:
                self.ignored.update(case.differences(ran))
        if self.answer.stops:
            raise Untried(TOO_SLOW)
        if self.ignored >= self.oracle.comparisons.keys():
            raise Untried(UNLIKE)

    def _first(self, cases: Sequence[Case]) -> tuple[Case, str] | None:
        for tried in cases:
            if self._is_spent():
                raise Untried(TOO_SLOW)
            stops = self.answer.stops
            if (found := self._fails(tried)) is None:
                continue
            if self.answer.stops > stops:  # each further try could cost as much again
                return found
            for case in self._shrunk(found[0]), found[0]:
                # A pasted test meets the answer with another past, and other random numbers.
                self.answer.close()
                if confirmed := self._fails(case, "again"):
                    return confirmed
        return None

    def _is_spent(self) -> bool:
        answer = self.answer
        return answer.stops >= MAX_STOPS or answer.spent > BUDGET * answer.limits.call_seconds

    def _fails(self, case: Case, draw: str = "") -> tuple[Case, str] | None:
        """Return the case as it is kept, and how the answer differs on it, if it does."""
        ran = self.answer.run(case.script, draw)
        if not case.differences(ran).keys() - self.ignored or not (kept := self.oracle.kept(case)):
            return None
        fixed = {part: it for part, it in kept.comparisons.items() if part not in self.ignored}
        kept = replace(kept, comparisons=fixed)
        return next(((kept, text) for text in kept.differences(ran).values()), None)

    def _shrunk(self, case: Case) -> Case:
        contract, stops = self.oracle.contract(case.script), self._stops()
        waiting = smaller(case.script, contract)
        for _ in range(MAX_SHRINKS):
            if (script := next(waiting, None)) is None or self._is_spent():
                break
            less = self.oracle.solve(script, case.is_bold)
            found = self._fails(less) if less and set(less.doubts) <= set(case.doubts) else None
            if self._stops() > stops:
                break
            if found and set(found[0].doubts) <= set(case.doubts):
                case, waiting = found[0], smaller(script, contract)
        return case

    def _stops(self) -> int:
        return self.answer.stops + self.oracle.solution.stops
