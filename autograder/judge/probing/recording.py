"""Runs the author's tests on the solution: to note their calls, or to tamper with those."""

import copy
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.checks.remote import Link
from autograder.checks.remote.handles import about
from autograder.checks.runner import ScoredTest
from autograder.checks.toolkit.values import is_pandas
from autograder.judge.execution.trials import RememberingTrial
from autograder.judge.probing.literals import NotPlain, literal
from autograder.judge.probing.scripts import MAX_ITEMS, NOTEBOOK, Script, Step
from autograder.judge.probing.solution import Solution
from autograder.judge.scoring.checking import Checker

MAX_STEPS = 30
ACTIONS = {"call": "call", "draw": "draw", "len": "len", "iter": "list"}
CHANGING = ("setattr", "setitem", "delitem", "iadd", "isub", "imul", "enter")
TAKEN = {"student", "reference", "notebook", "results", "found", "expected", "np", "pd", "drawn"}


@dataclass(frozen=True)
class Tampering:
    """What to do to each argument of the answer, and to each result by the label of its step."""

    argument: Callable[[Any], Any] = lambda value: value
    result: Callable[[str, Any], Any] = lambda label, value: value
    labels: Collection[str] = ()  # of the results that it changes


@dataclass
class _Draft:
    """A script that the test is still adding to."""

    steps: list[Step] = field(default_factory=list)
    inputs: dict[str, Any] = field(default_factory=dict)
    changes_arguments: bool = False
    is_over: bool = False  # the test did something that a script cannot repeat

    def add_input(self, name: str, value: Any) -> str:
        names = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        free = next(it for it in names if it not in self.inputs and it not in TAKEN)
        is_generator = type(value) is np.random.Generator  # a pasted test has a new one
        self.inputs[free] = np.random.default_rng(0) if is_generator else copy.deepcopy(value)
        return free


@dataclass(frozen=True)
class _Origin:
    """How the test came by a handle."""

    handle: Any  # kept, so that its id stays its own
    draft: _Draft | None  # None for what was only looked up
    owner: int
    path: tuple[str, ...]
    label: str


class Recorder(Link):
    """A link that follows each call of the answer, and what the test does with the result."""

    def __init__(self, tests: "Tests", tampering: Tampering) -> None:
        super().__init__(tests.trial.ask, tests.checker.check.barred)
        self.solution, self.tampering = tests.solution, tampering
        self.drafts: list[_Draft] = []
        self.handles: dict[int, _Origin] = {}

    def do(self, operation: str, *args: Any, **options: Any) -> Any:
        if operation == "look_up":
            value = super().do(operation, *args, **options)
            return self._follow(_Origin(value, None, NOTEBOOK, args[:1], args[0]))
        origin = self.handles.get(id(args[0])) if args else None
        if origin and operation == "getattr":
            return self._attribute(origin, args[1], super().do(operation, *args, **options))
        if origin and origin.draft and operation in CHANGING:
            origin.draft.is_over = True
        is_answer = origin and (origin.draft or self.solution.names.intersection(origin.path))
        if not origin or not is_answer or operation not in ACTIONS:
            return super().do(operation, *args, **options)

        kwargs = dict(options.pop("kwargs", None) or {})
        draft = origin.draft or _Draft()
        step = self._step(origin, draft, ACTIONS[operation], args[1:], kwargs)
        change = self.tampering.argument
        kwargs = {keyword: change(value) for keyword, value in kwargs.items()}
        was_over, draft.is_over = draft.is_over, True  # and stays so if the call raises
        value = super().do(operation, args[0], *map(change, args[1:]), kwargs=kwargs, **options)
        if step and not was_over:
            if operation != "iter":
                self._follow(_Origin(value, draft, len(draft.steps), (), step.label))
            self._add(draft, step)
            if self.terms.write_back and operation == "call":
                self._add_arguments(draft, step, (*args[1:], *kwargs.values()))
        if not step or step.label not in self.tampering.labels:
            return value
        if operation == "iter":
            return iter(self.tampering.result(step.label, list(itertools.islice(value, MAX_ITEMS))))
        return self.tampering.result(step.label, value)

    def _follow(self, origin: _Origin) -> Any:
        if about(origin.handle):
            self.handles[id(origin.handle)] = origin
        return origin.handle

    def _attribute(self, origin: _Origin, name: str, value: Any) -> Any:
        path, label = (*origin.path, name), f"{origin.label}.{name}"
        if about(value) or origin.draft is None:
            return self._follow(_Origin(value, origin.draft, origin.owner, path, label))
        if not origin.draft.is_over:
            self._add(origin.draft, Step(origin.owner, path, "read", label))
        return self.tampering.result(label, value)

    def _step(
        self, origin: _Origin, draft: _Draft, action: str, args: Sequence[Any], kwargs: Any
    ) -> Step | None:
        """Return the step, with its inputs added to the draft; None if they are not plain data."""
        try:
            for value in (*args, *kwargs.values()):
                _require_plain(value)
        except (NotPlain, RecursionError):
            return None
        known = self.solution.parameters.get(origin.path[-1], []) if origin.path else []
        names = itertools.chain(known, itertools.repeat("value"))
        return Step(
            origin.owner,
            origin.path,
            action,
            f"{action}({origin.label})" if action in ("len", "list") else f"{origin.label}()",
            tuple(draft.add_input(name, value) for name, value in zip(names, args, strict=False)),
            tuple((key, draft.add_input(key, value)) for key, value in kwargs.items()),
        )

    def _add(self, draft: _Draft, step: Step) -> None:
        if not draft.steps:
            self.drafts.append(draft)
        draft.steps.append(step)
        draft.is_over = len(draft.steps) >= MAX_STEPS

    def _add_arguments(self, draft: _Draft, step: Step, arguments: Sequence[Any]) -> None:
        """Where an answer may change its arguments, they are results too."""
        draft.changes_arguments = True
        for name, value in zip(step.inputs, arguments, strict=True):
            if type(value) not in (list, dict, set, np.ndarray) and not is_pandas(value):
                continue
            self._add(draft, Step(NOTEBOOK, (name,), "input", name))
            if (new := self.tampering.result(name, value)) is value:
                continue
            if isinstance(value, dict | set):
                value.clear()
                value.update(new)
            else:
                value[:] = new


def _require_plain(value: Any) -> None:
    """An array of numbers is plain, and writing out a large one would be slow."""
    if type(value) is not np.ndarray or value.dtype.char not in "dfl?":
        literal(value)


class Tests:
    """The tests of one check. The solution's replies are remembered, so a second run is quick."""

    def __init__(self, checker: Checker, solution: Solution) -> None:
        self.checker, self.solution = checker, solution
        self.tests = [test for test, _ in checker.proof().tests]
        self.trial = RememberingTrial(checker.stage, checker.limits)

    def scripts(self) -> list[Script]:
        found = []
        for test in self.tests:
            for draft in self._run(test, Tampering())[1].drafts:
                used = {name for step in draft.steps for name in step.inputs}
                inputs = {name: it for name, it in draft.inputs.items() if name in used}
                found.append(Script(tuple(draft.steps), inputs, draft.changes_arguments))
        return found

    def passes(self, test: ScoredTest, tampering: Tampering) -> bool:
        return self._run(test, tampering)[0]

    def _run(self, test: ScoredTest, tampering: Tampering) -> tuple[bool, Recorder]:
        link = Recorder(self, tampering)
        judgement = self.checker.run(test, 0, link)
        self.trial.end_test(link.stateful)
        return judgement.outcome.passed, link

    def close(self) -> None:
        self.trial.close()
        self.checker.reference.close()
