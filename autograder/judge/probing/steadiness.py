"""Whether the solution's result on an input is the one right result.

It is not if it changes when the input is nudged: then it hangs on rounding, or on how a tie is
broken, and another right answer may well give another.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from autograder.checks.runner import ScoredTest
from autograder.judge.probing import values
from autograder.judge.probing.answers import Answer
from autograder.judge.probing.cases import Case
from autograder.judge.probing.comparisons import Comparison, compared, item
from autograder.judge.probing.contract import Contract
from autograder.judge.probing.recording import Tampering, Tests
from autograder.judge.probing.scripts import Script
from autograder.judge.probing.variations import nudged

# A result that keeps six digits under this nudge also keeps them under a textbook formula, which
# may square the effect of rounding.
NUDGE = 1e-10


class Steadiness:
    def __init__(self, solution: Answer, contracts: Mapping[str, Contract], tests: Tests) -> None:
        self.solution, self.contracts = solution, contracts
        self.fixes_ties = _fixes_ties(tests)
        self.ignores_order: set[str] = set()

    def learn_orders(self, seeds: Sequence[Case]) -> None:
        """Note the lists whose order changes no result on the author's inputs.

        Where it does change one, as in picking the commonest word, there is a tie.
        """
        verdicts: dict[str, bool] = {}
        for case in seeds:
            for name, twin in _reversals(case.script):
                is_same = not case.differences(self.solution.run(twin))
                verdicts[name] = verdicts.get(name, True) and is_same
        self.ignores_order = {name for name in verdicts if verdicts[name]}

    def steadied(self, case: Case) -> Case | None:
        """Return the case if its result is well defined. Ties may leave the order free."""
        if case.differences(case.expected) or not self.is_steady(case, breaks_ties=False):
            return None
        if self.fixes_ties or self.is_steady(case, breaks_ties=True):
            return case
        in_any_order = {
            part: Comparison(up_to=("order",))
            for number, part in compared(case.script, case.comparisons)
            if case.comparisons[part] == Comparison()
            if _is_ranking(item(case.expected.results[number], part))
        }
        case = replace(case, comparisons={**case.comparisons, **in_any_order})
        return case if in_any_order and self.is_steady(case, breaks_ties=True) else None

    def is_steady(self, case: Case, breaks_ties: bool) -> bool:
        return all(self._agreements(case, breaks_ties))

    def is_one_sided(self, case: Case) -> bool:
        """At a threshold, a nudge to one side leaves the result alone. None does so for noise."""
        again = self.solution.run(case.script, "again")
        return not case.differences(again) and any(self._agreements(case, breaks_ties=False))

    def _agreements(self, case: Case, breaks_ties: bool) -> Iterator[bool]:
        """Yield whether the solution gives the same result on each of some nearly equal inputs."""
        script = case.script
        real = {name: self._as_real(script, name) for name in script.inputs}
        for share in NUDGE, -NUDGE:
            change = partial(nudged, share=share, breaks_ties=breaks_ties)
            inputs = {name: values.with_numbers(it, change) for name, it in real.items()}
            yield not case.differences(self.solution.run(script.given(inputs), f"{share}"))
        for name, twin in _reversals(script) if breaks_ties else ():
            if name in self.ignores_order:
                yield not case.differences(self.solution.run(twin))

    def _as_real(self, script: Script, name: str) -> Any:
        """Return an array of integers as real numbers, if the tests pass those there too."""
        value = script.inputs[name]
        is_count = f"`{name}` holds whole numbers" in self.contracts[script.root].terms
        if is_count or not values.shape(value) or values.as_numbers(value) is None:
            return value
        return values.with_numbers(value, lambda it: it.astype(float))


def _fixes_ties(tests: Tests) -> bool:
    """Return whether some test demands a result that only an exact tie, or zero, gives."""

    def passes(test: ScoredTest, share: float, breaks_ties: bool) -> bool:
        change = partial(nudged, share=share, breaks_ties=breaks_ties)
        return tests.passes(test, Tampering(partial(values.with_numbers, change=change)))

    return any(
        not passes(test, NUDGE, True) and passes(test, NUDGE, False) and passes(test, -NUDGE, False)
        for test in tests.tests
    )


def _reversals(script: Script) -> Iterator[tuple[str, Script]]:
    """Yield the script with each list, dict or table in reverse order."""
    for name, value in script.inputs.items():
        if (lengths := values.shape(value)) and lengths[0] > 1 and type(value) is not str:
            yield name, script.given({name: values.take(value, 0, range(lengths[0])[::-1])})


def _is_ranking(result: Any) -> bool:
    return len(values.shape(result)) == 1 and type(result) in (list, np.ndarray)
