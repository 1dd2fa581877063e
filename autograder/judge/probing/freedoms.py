"""Finds out what the author's tests leave free in a result, by changing the solution's results.

If the tests still pass when the first row is negated, then signs are free. So this works for any
test, however it compares, and authors declare nothing.
"""

import datetime
import itertools
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from autograder.checks.remote.handles import about
from autograder.checks.runner import ScoredTest
from autograder.checks.toolkit.values import Array, is_pandas
from autograder.judge.probing import values
from autograder.judge.probing.comparisons import PLOT, RTOL, SHAPE, Comparison, Part, magnitude
from autograder.judge.probing.literals import NotPlain, literal
from autograder.judge.probing.recording import Tampering, Tests
from autograder.judge.probing.scripts import Ran, Script, content_of

MAX_PARTS = 8  # a longer tuple or dict is a collection, and is compared as one
MAX_PAIRED = 4
TOLERANCES = (RTOL, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
Edit = Callable[[Any], Any]


def results_by_part(runs: Mapping[Script, Ran]) -> dict[Part, list[Any]]:
    """Return the solution's plain results. A tuple or dict of fixed form is split up."""
    by_label: dict[str, list[Any]] = {}
    plots: set[str] = set()
    for script, ran in runs.items():
        for step, result in zip(script.steps, ran.results, strict=True):
            by_label.setdefault(step.label, []).append(result)
            plots |= {step.label} if step.action == "draw" else set()
    found: dict[Part, list[Any]] = {(label, None): [] for label in sorted(plots)}
    for label, results in by_label.items():
        forms = {_keys(it) for it in results}
        keys = forms.pop() if len(forms) == 1 else ()
        for key in keys or [None]:
            items = [it if key is None else it[key] for it in results]
            if any(it is not None for it in items) and all(map(_is_plain, items)):
                found.setdefault((label, key), items)
    return found


def _keys(result: Any) -> tuple[Any, ...]:
    if type(result) not in (tuple, dict) or len(result) > MAX_PARTS:
        return ()
    if type(result) is tuple:
        return tuple(range(len(result)))
    return tuple(result) if all(type(key) is str for key in result) else ()


def _is_plain(value: Any) -> bool:
    try:
        literal(value)
    except NotPlain:
        return False
    return True


class Freedoms:
    def __init__(self, tests: Tests, results: Mapping[Part, list[Any]]) -> None:
        self.tests, self.results = tests, results
        # The tests that notice when a part is plainly wrong.
        self.judges = {part: self._judges(part) for part in results if results[part]}
        self.free: dict[Part, list[Comparison]] = {part: [] for part in self.judges}
        for family in (SIGNS, ORDERS, SCALES, MIXES, INDEXES):
            self._try_family(family)

    def comparison(self, part: Part) -> Comparison:
        if part not in self.judges:
            return PLOT
        rtol = self._tolerance(part) if self.judges[part] else None
        joined = _joined(self.free[part])
        if rtol is None or joined is None:
            return SHAPE
        typical = statistics.median(map(magnitude, self.results[part]))
        least = float(f"{typical:.1g}") if rtol > RTOL and typical < np.inf else 0
        return replace(joined, rtol=rtol, least=0 if joined.up_to else least)

    def _judges(self, part: Part) -> list[ScoredTest]:
        return [it for it in self.tests.tests if self._verdict(it, {part: _spoiled}) is False]

    def _verdict(self, test: ScoredTest, edits: Mapping[Part, Edit]) -> bool | None:
        """Return whether the test passes with the edits; None if some edit changed nothing."""
        changed: set[Part] = set()

        def edited(label: str, result: Any) -> Any:
            for part in (it for it in edits if it[0] == label):
                if (new := _edited(result, part[1], edits[part])) is not None:
                    changed.add(part)
                    result = new
            return result

        passed = self.tests.passes(test, Tampering(result=edited, labels=[it[0] for it in edits]))
        return None if passed and changed != edits.keys() else passed

    def _share(self, edits: Mapping[Part, Edit]) -> float:
        """Return the share of the tests that judge these parts, and accept the edits."""
        tests = [it for it in self.tests.tests if any(it in self.judges[part] for part in edits)]
        verdicts = [self._verdict(test, edits) for test in tests]
        return verdicts.count(True) / max(1, len(verdicts) - verdicts.count(None))

    def _try_family(self, family: Mapping[Edit, Comparison]) -> None:
        """Some freedoms show only in pairs: a component's sign goes with that of its scores."""
        choices = {
            part: [it for it in family if any(_edited(r, None, it) is not None for r in results)]
            for part, results in self.results.items()
            if self.judges.get(part)
        }
        parts = [part for part in choices if choices[part]]
        pairs = itertools.combinations(parts[:MAX_PAIRED], 2)
        settled: set[Part] = set()
        alone: set[Part] = set()
        for group in [*((part,) for part in parts), *pairs]:
            if settled.issuperset(group) or alone.intersection(group):
                continue
            combinations = itertools.product(*(choices[part] for part in group))
            edits = [dict(zip(group, it, strict=True)) for it in combinations]
            share, best = max(((self._share(it), it) for it in edits), key=lambda it: it[0])
            if share >= 0.5:
                for part in set(group) - settled:
                    self.free[part].append(family[best[part]])
                settled.update(group)
                alone.update(group if len(group) == 1 and share == 1 else ())

    def _tolerance(self, part: Part) -> float | None:
        for rtol in TOLERANCES:
            edit = partial(values.with_numbers, change=partial(_off_by, 2 * rtol))
            if self._share({part: edit}) < 0.5:
                return rtol
        return None


def _joined(free: Sequence[Comparison]) -> Comparison | None:
    """Return one comparison that allows all these freedoms, if there is one."""
    names = {name for it in free for name in it.up_to}
    if len({it.view for it in free}) > 1:
        return None
    for allowed in ({"order"}, {"order", "index"}, {"sign"}, {"relabelling"}):
        if names <= allowed:
            return Comparison(free[0].view if free else "", tuple(sorted(names)))
    for widest in ("subspace", "order and scale"):
        if widest in names and (widest == "subspace" or names <= {"order", widest}):
            return Comparison(free[0].view, (widest,))
    return None


def _edited(result: Any, key: Any, edit: Edit) -> Any:
    """Return the result with one item edited, or None if that changes nothing."""
    if it := about(result):
        if it.holds not in ("tuple", "items"):
            return None
        result = content_of(result)
    try:
        old = result if key is None else result[key]
        new = edit(old)
    except (TypeError, ValueError, LookupError, AttributeError):  # the edit is for other values
        return None
    if new is old or (not is_pandas(old) and np.array_equal(_flat(new), _flat(old))):
        return None
    return new if key is None else values.rebuilt(result, {key: new})


def _flat(value: Any) -> Any:
    return value if type(value) is np.ndarray else repr(value)


def _off_by(share: float, numbers: Array) -> Array:
    if numbers.dtype.kind != "f":
        return numbers
    pattern = np.cos(np.arange(numbers.size)).reshape(numbers.shape)
    return np.asarray(numbers + share * pattern * magnitude(numbers))


def _spoiled(value: Any) -> Any:
    """Return a value of the same form that no freedom could excuse."""
    if (numbers := values.as_numbers(value)) is not None:
        ramp = 1 + np.arange(numbers.size).reshape(numbers.shape)
        if numbers.dtype.kind != "f":
            return values.like(value, numbers + ramp.astype(numbers.dtype))
        return values.like(value, numbers + np.cos(ramp) * (magnitude(numbers) or 1))
    if isinstance(value, bool | np.bool_):
        return not value
    if type(value) is np.ndarray and value.dtype.kind in "bc":
        return ~value if value.dtype.kind == "b" else value + 1 + np.abs(value).max(initial=0)
    if isinstance(value, str):
        return f"x{value}"
    if isinstance(value, datetime.date | datetime.timedelta):
        return value + datetime.timedelta(days=1)
    if isinstance(value, set | frozenset):
        return value | {"x"}
    if inside := values.children(value):
        return values.rebuilt(value, {key: _spoiled(it) for key, it in inside})
    return 2 * value + 1 if isinstance(value, complex | Decimal | Fraction) else value


def _first_times(factor: float, axis: int, value: Any) -> Any:
    """Return an array with its first row or column multiplied. A vector is one row."""
    numbers = values.as_numbers(value)
    if numbers is None or numbers.dtype.kind != "f" or numbers.ndim not in (1 + axis, 2):
        return value
    changed = numbers.copy()
    np.atleast_2d(changed.T if axis else changed)[0] *= factor
    return values.like(value, changed)


def _mixed(axis: int, value: Any) -> Any:
    """Return an array with its first two rows or columns turned within their plane."""
    changed = np.array(value, dtype=float)
    rows = changed.T if axis else changed
    rows[:2] = np.array([[0.8, 0.6], [-0.6, 0.8]]) @ rows[:2, :]
    return changed


def _swapped(axis: int, value: Any) -> Any:
    if isinstance(value, str | dict | set) or values.shape(value)[axis] < 2:
        return value
    return values.take(value, axis, [1, 0, *range(2, values.shape(value)[axis])])


def _relabelled(value: Any) -> Any:
    numbers = values.as_numbers(value)
    if numbers is None or numbers.ndim != 1 or numbers.dtype.kind == "f" or not numbers.any():
        return value
    return values.like(value, np.where((numbers == 0) | (numbers == 1), 1 - numbers, numbers))


def _reindexed(value: Any) -> Any:
    return value.set_axis(range(7, 7 + len(value))) if is_pandas(value) else value


def _by_axis(edits: Sequence[Edit], up_to: str) -> Iterator[tuple[Edit, Comparison]]:
    for edit, view in zip(edits, ["", "np.transpose"], strict=True):
        yield edit, Comparison(view, (up_to,))


SIGNS = dict(_by_axis([partial(_first_times, -1, axis) for axis in (0, 1)], "sign"))
ORDERS = dict(_by_axis([partial(_swapped, axis) for axis in (0, 1)], "order"))
ORDERS[_relabelled] = Comparison(up_to=("relabelling",))
SCALES = dict(
    _by_axis([partial(_first_times, 2, 0), partial(_first_times, 0.5, 1)], "order and scale")
)
MIXES = dict(_by_axis([partial(_mixed, axis) for axis in (0, 1)], "subspace"))
INDEXES: dict[Edit, Comparison] = {_reindexed: Comparison(up_to=("index",))}
