"""What the exercise seems to promise about its inputs: all that holds for each of the author's.

A statement such as "`u` has length 1" may hold by chance. That costs some inputs, where the
opposite error would list right answers.
"""

import itertools
import string
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import Array, is_missing, is_pandas
from autograder.judge.probing import values
from autograder.judge.probing.scripts import Inputs, Script
from autograder.judge.probing.solution import Solution

Statement = tuple[str, bool]  # a sentence, and whether it holds
Axis = tuple[str, int]  # of an input
NEAR = 1e-9
FEW = 12  # entries, that may all be positive only because the author wrote 1, 2, 3
SHORT = 5  # entries, that may be in order for the same reason
FIXED = 4  # the longest axis that may be meant to have just that length, as a point in space has
ORDERS = ("is in rising order", "is in falling order")
TEXTS: dict[str, Callable[[str], bool]] = {
    "has no capitals": lambda text: text == text.lower(),
    "has no small letters": lambda text: text == text.upper(),
    "has no digits": lambda text: not any(map(str.isdigit, text)),
    "has no spaces": lambda text: not any(map(str.isspace, text)),
    "has no spare spaces": lambda text: "  " not in text and text == text.strip(),
    "has no punctuation": lambda text: set(text).isdisjoint(string.punctuation),
    "is ASCII": str.isascii,
}
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "is at most": lambda a, b: a <= b,
    "is less than": lambda a, b: a < b,
    "is at most half of": lambda a, b: 2 * a <= b,
    "is less than half of": lambda a, b: 2 * a < b,
    "is at most twice": lambda a, b: a <= 2 * b,
}
MENDS: dict[str, values.Change] = {
    ORDERS[0]: np.sort,
    ORDERS[1]: lambda it: np.sort(it)[::-1].copy(),
    "has length 1": lambda it: it / np.linalg.norm(it),
    "adds up to 1": lambda it: it / it.sum(),
    "has rows of length 1": lambda it: it / np.linalg.norm(it, axis=1, keepdims=True),
    "has rows that add up to 1": lambda it: it / it.sum(axis=1, keepdims=True),
    "has orthonormal rows": lambda it: np.ascontiguousarray(np.linalg.qr(it.T)[0].T),
    "is symmetric": lambda it: np.triu(it) + np.triu(it, 1).T if len(it) == len(it.T) else it,
}


class Contract:
    def __init__(self, scripts: Sequence[Script], solution: Solution) -> None:
        examples = [it.inputs for it in scripts]
        self.draws = any(step.action == "draw" for it in scripts for step in it.steps)
        self.seen: dict[str, list[Any]] = {}  # the values that each input, or part of one, has had
        for inputs in examples:
            for name, value in _leaves(inputs):
                self.seen.setdefault(name, []).append(value)
        self.examples, self.solution = examples, solution
        said = [it for inputs in examples for it in self._statements(inputs)]
        self.terms = {text for text, _ in said} - {text for text, holds in said if not holds}
        self.weak = set(self._weak())
        for name, seen in self.seen.items():
            if all(map(values.shape, seen)) and sum(map(values.size, seen)) < FEW:
                self.terms -= {f"`{name}` is never negative", f"`{name}` is at most 1"}

    def broken(self, inputs: Inputs) -> list[str]:
        """Return what holds for all the author's inputs, and not for these."""
        said = self._statements(inputs)
        return list(dict.fromkeys(text for text, holds in said if not holds and text in self.terms))

    def mended(self, inputs: Inputs) -> Inputs:
        """Return the arrays that can be brought back within the contract, as by sorting them."""
        changed: Inputs = {}
        for name, value in inputs.items():
            numbers = first = values.as_numbers(value)
            if numbers is None or not numbers.size or numbers.ndim not in (1, 2):
                continue
            holds = dict(_of_array(numbers))
            for text, mend in MENDS.items():
                if f"`{name}` {text}" in self.terms and not holds.get(text, True):
                    numbers = mend(numbers)
            if numbers is not first:
                changed[name] = values.like(value, numbers)
        return changed

    def linked(self, inputs: Inputs) -> list[list[Axis]]:
        """Return the axes in groups whose lengths are always equal, and must change together."""
        groups: list[list[Axis]] = []
        for axis, length in _axes(inputs).items():
            for group in groups:
                pairs = [(it.get(axis), it.get(group[0])) for it in map(_axes, self.examples)]
                is_equal = length == _axes(inputs)[group[0]]
                if is_equal and all(a == b for a, b in pairs if None not in (a, b)):
                    group.append(axis)
                    break
            else:
                groups.append([axis])
        return groups

    def _weak(self) -> Iterator[str]:
        """Yield the terms that give way where the solution's result stays the same without them."""
        for name, seen in self.seen.items():
            yield from (f"`{name}` {text}" for text in TEXTS)
            if max(map(values.size, seen)) <= SHORT:
                yield from (f"`{name}` {text}" for text in ORDERS)

    def _statements(self, inputs: Inputs) -> Iterator[Statement]:
        for name, value in _leaves(inputs):
            with np.errstate(all="ignore"):
                said = list(self._about(name, value))
            yield from ((f"`{name}` {text}", bool(holds)) for text, holds in said)
        measures = list(_measures(inputs))
        for (one, a, first), (other, b, second) in itertools.permutations(measures, 2):
            if one != other:
                yield from ((f"{first} {it} {second}", f(a, b)) for it, f in RELATIONS.items())
            elif len(values.shape(inputs[one])) > 1:
                yield f"{first} equals {second}", a == b
        yield from _between(inputs)

    def _about(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        seen, lengths = self.seen.get(name, []), values.shape(value)
        yield "is not missing", value is not None and not is_missing(value)
        if type(value) is np.ndarray or is_pandas(value):
            yield "is not empty", all(lengths)
        for axis, length in enumerate(lengths):
            others = {it[axis] for it in map(values.shape, seen) if len(it) > axis}
            is_fixed = len(others) == 1 and (axis or (len(seen) > 2 and max(others) <= FIXED))
            if self.draws:  # a line through one point is invisible
                yield f"has several entries along axis {axis}", length >= min([3, *others])
            if is_fixed and type(value) is not str:
                yield f"has {max(others)} entries along axis {axis}", length in others
        if type(value) is dict and len(seen) > 1 and all(type(it) is dict for it in seen):
            yield "has the same keys", value.keys() == seen[0].keys()
        if isinstance(value, str):
            yield from ((text, holds(value)) for text, holds in TEXTS.items())
            options = [it for it in seen if isinstance(it, str)]
            if any(it.strip() and it in self.solution.words for it in options):
                yield "is one of the same few words", value in options
            if "[" in name:
                yield "is not empty", value
        elif (numbers := values.as_numbers(value)) is not None and numbers.size:
            yield "holds whole numbers", numbers.dtype.kind != "f"
            yield "is finite", np.isfinite(numbers).all()
            if numbers.ndim:  # a missing value turns flags and counts into reals
                known = numbers[np.isfinite(numbers)]
                yield "holds only 0 and 1", np.isin(known, (0, 1)).all()
                if any(map(_has_gaps, seen)):
                    yield "has no fractions", not (known % 1).any()
            yield "is never negative", not (numbers < 0).any()
            yield "is never positive", not (numbers > 0).any()
            yield "is at most 1", not (np.abs(numbers) > 1).any()
            yield from _of_array(numbers) if numbers.ndim else self._of_number(value, seen)
        elif len(lengths) == 1 and not is_pandas(value, "DataFrame"):
            items = [it for _, it in values.children(value)]
            if len(items) > 1 and type(value) is not dict and len(set(map(type, items))) == 1:
                yield from _in_order(items)

    def _of_number(self, value: Any, seen: list[Any]) -> Iterator[tuple[str, Any]]:
        yield "is above 0", value > 0
        yield "is below 1", value < 1
        if values.is_whole(value) and seen and all(map(values.is_whole, seen)):
            known = [*seen, *self.solution.numbers]
            low, high = min(*seen, 1), max(known) + 1
            yield f"is between {low} and {high}", low <= value <= high


def _leaves(inputs: Inputs) -> Iterator[tuple[str, Any]]:
    return (it for name, value in inputs.items() for it in values.leaves(name, value))


def _has_gaps(value: Any) -> bool:
    return (numbers := values.as_numbers(value)) is not None and bool(np.isnan(numbers).any())


def _axes(inputs: Inputs) -> dict[Axis, int]:
    return {
        (name, axis): length
        for name, value in inputs.items()
        for axis, length in enumerate(values.shape(value))
    }


def _measures(inputs: Inputs) -> Iterator[tuple[str, float, str]]:
    """Yield the numbers that may bound each other: each with its input, and in words."""
    for (name, axis), length in _axes(inputs).items():
        if type(inputs[name]) is not str:
            yield name, length, f"`{name}.shape[{axis}]`" if axis else f"`len({name})`"
    for name, value in inputs.items():
        if values.is_whole(value):
            yield name, int(value), f"`{name}`"
        elif (indices := _indices(value)) is not None:
            yield name, int(indices.max()), f"`max({name})`"


def _indices(value: Any) -> Array | None:
    numbers = values.as_numbers(value)
    if numbers is None or numbers.ndim != 1 or numbers.dtype.kind == "f" or not numbers.size:
        return None
    return numbers if numbers.min() >= 0 else None


def _between(inputs: Inputs) -> Iterator[Statement]:
    for (one, a), (other, b) in itertools.permutations(inputs.items(), 2):
        if values.is_number(a) and values.is_number(b):
            yield f"`{one}` is at most `{other}`", a <= b
            yield f"`{one}` is less than `{other}`", a < b
        elif (values.is_whole(a) or type(a) is str) and type(b) in (list, dict, set):
            yield f"`{one}` is in `{other}`", any(type(it) is type(a) and it == a for it in b)
        elif len(values.shape(a)) == 1 and values.shape(b) and type(a) in (list, np.ndarray):
            # Repeats are fair in data, but not in names for its entries, or positions in it.
            items = list(a)
            is_names = all(isinstance(it, str) for it in items)
            if is_names or (_indices(a) is not None and max(items) < max(values.shape(b))):
                yield f"`{one}` has no repeats", len(set(items)) == len(items)


def _in_order(items: Any) -> Iterator[tuple[str, Any]]:
    try:
        pairs = list(itertools.pairwise(items))
        yield ORDERS[0], all(a <= b for a, b in pairs)
        yield ORDERS[1], all(a >= b for a, b in pairs)
    except (TypeError, ValueError):  # such items have no order
        return


def _of_array(array: Array) -> Iterator[tuple[str, Any]]:
    numbers = array.astype(float)

    def is_one(totals: Any) -> bool:
        return bool((np.abs(totals - 1) < NEAR).all())

    if numbers.ndim == 1:
        yield from _in_order(numbers)
        yield "has length 1", is_one(numbers @ numbers)
        yield "adds up to 1", is_one(numbers.sum())
        if array.dtype.kind != "f" and len(array) > 1:
            yield "uses each label from 0 up", len(set(array)) == array.max() + 1
    elif numbers.ndim == 2:
        peak = np.abs(numbers).max()
        for rows, word in (numbers, "rows"), (numbers.T, "columns"):
            yield f"has {word} of length 1", is_one((rows**2).sum(axis=1))
            yield f"has {word} that add up to 1", is_one(rows.sum(axis=1))
            yield f"has {word} that add up to 0", (np.abs(rows.sum(axis=1)) <= NEAR * peak).all()
            is_few = len(rows) <= rows.shape[1]
            yield (
                f"has orthonormal {word}",
                is_few and is_one(rows @ rows.T + 1 - np.eye(len(rows))),
            )
        is_square = numbers.shape[0] == numbers.shape[1]
        is_symmetric = is_square and (np.abs(numbers - numbers.T) <= NEAR * peak).all()
        yield "is symmetric", is_symmetric
        yield "has zeros on its diagonal", is_square and not numbers.diagonal().any()
        yield "is triangular", not np.tril(numbers, -1).any() or not np.triu(numbers, 1).any()
        is_definite = (
            is_symmetric and peak < np.inf and np.linalg.eigvalsh(numbers)[0] >= -NEAR * peak
        )
        yield "has no negative eigenvalue", is_definite
