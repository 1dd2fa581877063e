"""A script is one call of the answer with plain inputs, and what a test reads of its result."""

import copy
import functools
import itertools
from dataclasses import dataclass, replace
from typing import Any

from autograder.checks.explaining import explain
from autograder.checks.remote import Link, Names
from autograder.checks.remote.handles import Fields, about
from autograder.checks.remote.link import Terms
from autograder.checks.runner import CHANGED
from autograder.checks.toolkit import drawn
from autograder.checks.toolkit.values import is_sympy, plain
from autograder.judge.probing import values
from autograder.judge.probing.literals import literal
from autograder.sandbox.outside.process import SandboxError

NOTEBOOK = -1  # in place of the number of a step
MAX_ITEMS = 200  # that are read from a generator, which may be endless
Inputs = dict[str, Any]


@dataclass(frozen=True)
class Step:
    owner: int  # the step whose result this one uses
    path: tuple[str, ...]  # of attributes, from that result
    action: str  # call, draw, read, len, list; or "input", to see what became of the one in `path`
    label: str  # as in `Dock().take()`; steps with one label have results of one kind
    args: tuple[str, ...] = ()  # names of inputs
    kwargs: tuple[tuple[str, str], ...] = ()  # each keyword, and the name of its input

    @property
    def inputs(self) -> tuple[str, ...]:
        return *self.args, *(name for _, name in self.kwargs)


@dataclass(frozen=True, eq=False)
class Script:
    steps: tuple[Step, ...]
    inputs: Inputs
    changes_arguments: bool = False
    variation: str = ""  # how the inputs differ from the author's

    @property
    def root(self) -> str:
        """The label of the call of the answer."""
        return self.steps[0].label

    @functools.cached_property
    def texts(self) -> dict[str, str]:
        return {name: literal(value) for name, value in self.inputs.items()}

    @functools.cached_property
    def key(self) -> tuple[Any, ...]:
        return self.steps, *self.texts.values()

    @functools.cached_property
    def size(self) -> tuple[int, int]:
        """How many items the inputs hold, and how much there is to read."""
        items = sum(map(values.size, self.inputs.values()))
        return items, sum(map(len, self.texts.values()))

    def given(self, inputs: Inputs, variation: str = "") -> "Script":
        return replace(self, inputs=self.inputs | inputs, variation=variation or self.variation)


@dataclass(frozen=True)
class Ran:
    results: tuple[Any, ...] = ()  # of each step
    problem: str = ""  # what ended the script early
    error: str = ""  # the nearest built-in type, if that was the answer's exception
    is_refusal: bool = False  # a `raise` statement of the answer's own raised it


def perform(script: Script, link: Link, draw: str = "") -> Ran:
    """Run a script in a notebook. Each `draw` gives the notebook other random numbers."""
    inputs = copy.deepcopy(script.inputs)
    results: list[Any] = []
    link.open(Terms(write_back=script.changes_arguments))
    link.begin(f"probe {draw}")
    try:
        for step in script.steps:
            owner = Names(link) if step.owner == NOTEBOOK else results[step.owner]
            results.append(_result(step, owner, inputs))
        pairs = zip(script.steps, results, strict=True)
        contents = tuple(it if step.action == "draw" else content_of(it) for step, it in pairs)
    except SandboxError:
        raise
    except (Exception, SystemExit) as error:
        said = explain(link.fatal or error, link)
        is_refusal = said.get("line", "").startswith("raise ")
        return Ran((), said["reason"], said.get("error", ""), is_refusal)
    finally:
        link.close()
    return Ran(problem=CHANGED) if link.changed else Ran(contents)


def _result(step: Step, owner: Any, inputs: Inputs) -> Any:
    if step.action == "input":
        return inputs[step.path[0]]
    subject = functools.reduce(getattr, step.path, owner)
    args = [inputs[name] for name in step.args]
    kwargs = {keyword: inputs[name] for keyword, name in step.kwargs}
    match step.action:
        case "call":
            return subject(*args, **kwargs)
        case "draw":
            return drawn(subject, *args, **kwargs)
        case "len":
            return len(subject)
        case "list":
            return list(itertools.islice(subject, MAX_ITEMS))
    return subject


class Opaque:
    """Takes the place of an object that stayed in the notebook, so that no comparison calls it."""


def content_of(result: Any) -> Any:
    """Return a result as plain data: a named tuple as a tuple, a dataclass as a dict."""
    opened = itertools.count()  # an object may hold itself

    def content(value: Any) -> Any:
        if about(value) and next(opened) >= MAX_ITEMS:
            return Opaque()
        value = plain(value)
        if isinstance(value, Fields):
            value = value.values
        if about(value) or is_sympy(value):
            return Opaque()
        if isinstance(value, dict):
            return {key: content(it) for key, it in value.items()}
        return type(value)(map(content, value)) if type(value) in (list, tuple) else value

    return content(result)
