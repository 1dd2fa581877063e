"""Decides which inputs have one right result, and what that is.

An input is kept if it is like the author's, if the solution and every alternative agree on it, and
if the result does not hang on rounding, on chance, or on how a tie is broken.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from autograder.judge.probing import values
from autograder.judge.probing.answers import Answer
from autograder.judge.probing.candidates import candidates, is_small
from autograder.judge.probing.cases import Case, Untried
from autograder.judge.probing.comparisons import SHAPE, Comparison, Part, compared
from autograder.judge.probing.contract import Contract
from autograder.judge.probing.freedoms import Freedoms, results_by_part
from autograder.judge.probing.recording import Tests
from autograder.judge.probing.scripts import Ran, Script
from autograder.judge.probing.solution import Solution
from autograder.judge.probing.steadiness import Steadiness
from autograder.judge.scoring.checking import Checker

MAX_CASES = 500
MAX_COSTLY = 100  # where a call draws, or fits a model
MAX_STOPPED = 5
MAX_SEEDS = 60
MAX_SEED_ITEMS = 20_000
NO_CALLS = "Its tests make no call with plain data, or only through `repeated`, so nothing varies."
NO_RESULTS = "Its tests read no result that is plain data, or the alternatives differ in each."
OUTSIDE = "Unlike here, in the tests' own inputs {}."
REFUSED = "The solution refuses this input."
ON_AN_EDGE = "The result turns on a tie or on an exact value."
NOT_JUDGED = "The tests do not fix the values of `{}`."


class Oracle:
    def __init__(self, checker: Checker, solution: Solution) -> None:
        self.checker, self.text = checker, solution
        self.solution = Answer(checker, checker.stage)
        codes = [it.code for it in checker.check.alternatives]
        self.alternatives = [Answer(checker, checker.stage, code) for code in codes]
        self.verdicts: dict[tuple[Any, ...], Case | None] = {}

    def learn(self) -> None:
        """Study the author's tests, once. Raise `Untried` if they give nothing to work with."""
        if self._obstacle:
            raise Untried(self._obstacle)

    @cached_property
    def _obstacle(self) -> str:
        try:
            self._study()
        except Untried as reason:
            return str(reason)
        return ""

    def _study(self) -> None:
        tests = Tests(self.checker, self.text)
        try:
            scripts = [it for it in tests.scripts() if it.inputs]
            self.contracts = {
                label: Contract([it for it in scripts if it.root == label], self.text)
                for label in dict.fromkeys(it.root for it in scripts)
            }
            self.runs = self._run_seeds(scripts)
            results = results_by_part(self.runs)
            freedoms = Freedoms(tests, results)
            self.comparisons = {part: freedoms.comparison(part) for part in results}
            self.steadiness = Steadiness(self.solution, self.contracts, tests)
        finally:
            tests.close()
        self._loosen()
        self.steadiness.learn_orders(self._own_cases())

    def _run_seeds(self, scripts: Sequence[Script]) -> dict[Script, Ran]:
        small = [it for it in scripts if sum(map(values.size, it.inputs.values())) < MAX_SEED_ITEMS]
        seeds = list({it.key: it for it in small}.values())
        seeds = seeds[:: 1 + len(seeds) // MAX_SEEDS]
        runs = zip(seeds, self.solution.warm_up(seeds), strict=True)
        if not (found := {script: ran for script, ran in runs if not ran.problem}):
            raise Untried(NO_CALLS)
        return found

    def _loosen(self) -> None:
        """Compare less where chance or an alternative gives another result on the tests' inputs."""
        seeds = list(self.runs)
        again = [self.solution.run(it, "again") for it in seeds]
        others = [it.warm_up(seeds) for it in self.alternatives]
        for _ in range(2):  # to the shape, and then to nothing
            differing: set[Part] = set()
            for number, seed in enumerate(seeds):
                case = Case(seed, self.runs[seed], self.comparisons)
                differing.update(case.differences(again[number]))
                if self.steadiness.is_steady(case, breaks_ties=True):
                    differing.update(*(case.differences(it[number]) for it in others))
            for part in differing:
                if self.comparisons[part].view in ("np.shape", "plot"):
                    del self.comparisons[part]
                else:
                    self.comparisons[part] = SHAPE
        if not self.comparisons:
            raise Untried(NO_RESULTS)

    @cached_property
    def seeds(self) -> list[Case]:
        """The author's own inputs that have one right result."""
        return [kept for case in self._own_cases() if (kept := self.kept(case))]

    def _own_cases(self) -> list[Case]:
        return [Case(script, ran, self.comparisons) for script, ran in self.runs.items()]

    @cached_property
    def cases(self) -> list[Case]:
        """The new inputs that are like the author's, the smallest first. Not all will be `kept`."""
        return self._choose(bold=False)

    @cached_property
    def bold_cases(self) -> list[Case]:
        """Any inputs on which the solution has a result, the least doubtful first."""
        own = [case for it in self.runs if is_small(it) and (case := self.solve(it, bold=True))]
        return sorted(
            own + self._choose(bold=True), key=lambda it: (len(it.doubts), it.script.size)
        )

    def _choose(self, bold: bool) -> list[Case]:
        steps = [step for script in self.runs for step in script.steps]
        is_costly = any(it.action in ("draw", "read") for it in steps)
        limit = (MAX_COSTLY if is_costly else MAX_CASES) * (2 if bold else 1)
        cases: list[Case] = []
        stopped: set[str] = set()  # the variations on which the solution hung or died
        for label, contract in self.contracts.items():
            found = candidates([it for it in self.runs if it.root == label], contract)
            allowed = (it for it in found if bold or set(self._broken(it[0])) <= contract.weak)
            for script, base in itertools.islice(allowed, limit // len(self.contracts)):
                stops = self.solution.stops
                if script.variation in stopped or len(stopped) >= MAX_STOPPED:
                    continue
                if case := self.solve(script, bold, base):
                    cases.append(case)
                if self.solution.stops > stops:
                    stopped.add(script.variation)
        return sorted(cases, key=lambda it: it.script.size)

    def contract(self, script: Script) -> Contract:
        return self.contracts[script.root]

    def _broken(self, script: Script) -> list[str]:
        return self.contract(script).broken(script.inputs)

    def solve(self, script: Script, bold: bool = False, base: Script | None = None) -> Case | None:
        """Return the solution's result, if it has one. Only a bold case may break the contract."""
        broken = self._broken(script)
        is_weak = base is not None and set(broken) <= self.contract(script).weak
        if broken and not bold and not is_weak:
            return None
        case = Case(script, self.solution.run(script), self.comparisons)
        if bold and case.expected.is_refusal and len(script.steps) == 1:
            return replace(case, comparisons={}, doubts=(REFUSED,), is_bold=True)
        if case.expected.problem or self._is_undefined(case):
            return None
        if broken and base and is_weak and not case.differences(self.solution.run(base)):
            broken = []
        if broken and not bold:
            return None
        case = replace(case, doubts=tuple(OUTSIDE.format(it) for it in broken), is_bold=bold)
        return self._tightened(case) if bold else case

    def kept(self, case: Case) -> Case | None:
        """Return the case if its result is the one right result, as far as can be told.

        This costs several calls, so it is asked only where some answer differs.
        """
        if (key := (case.script.key, case.is_bold, case.doubts)) not in self.verdicts:
            found = self.steadiness.steadied(case)
            if found is None and case.is_bold and self.steadiness.is_one_sided(case):
                found = replace(case, doubts=(*case.doubts, ON_AN_EDGE))
            if found and any(found.differences(it.run(case.script)) for it in self.alternatives):
                found = None
            self.verdicts[key] = found
        found = self.verdicts[key]
        return found and replace(found, script=case.script)

    def _is_undefined(self, case: Case) -> bool:
        """NaN or infinity means that the input makes no sense, unless the tests expect such too."""
        return not self._expects_undefined and _has_undefined(case.expected)

    @cached_property
    def _expects_undefined(self) -> bool:
        return any(map(_has_undefined, self.runs.values()))

    def _tightened(self, case: Case) -> Case:
        """Compare the values that the tests ignore, where all right answers agree on them."""
        if SHAPE not in case.comparisons.values():
            return case
        others = [it.run(case.script, "again") for it in (self.solution, *self.alternatives)]
        for _, part in compared(case.script, case.comparisons):
            exact = replace(case, comparisons={**case.comparisons, part: Comparison()})
            if case.comparisons[part] == SHAPE and not any(map(exact.differences, others)):
                name = part[0] if part[1] is None else f"{part[0]}[{part[1]!r}]"
                case = replace(exact, doubts=(*case.doubts, NOT_JUDGED.format(name)))
        return case

    def close(self) -> None:
        for answer in (self.solution, *self.alternatives):
            answer.close()


def _has_undefined(ran: Ran) -> bool:
    found = (values.as_numbers(it) for result in ran.results for _, it in values.leaves("", result))
    return any(it is not None and not np.isfinite(it).all() for it in found)
