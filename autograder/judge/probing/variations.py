"""Other inputs for a script: other shapes, types, scales, offsets, ties, repeats and layouts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import Array, is_pandas
from autograder.judge.probing import values
from autograder.judge.probing.comparisons import magnitude
from autograder.judge.probing.contract import Axis, Contract
from autograder.judge.probing.scripts import Inputs

Varied = tuple[str, Any]  # what is new about a value, and the value
STEP = 1e3  # the factor by which scales always vary
FURTHER = 1e6  # how far they go beyond the author's, if those are already extreme


class Variations:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        arrays = (values.as_numbers(it) for seen in contract.seen.values() for it in seen)
        sizes = [magnitude(it) for it in arrays if it is not None and it.dtype.kind == "f"]
        sizes = [it for it in sizes if 0 < it < np.inf]
        self.tiny, self.huge = min(sizes, default=1.0), max(sizes, default=1.0)

    def of(self, inputs: Inputs) -> Iterator[tuple[str, Inputs]]:
        """Yield what is new, and the inputs that change."""
        for group in self.contract.linked(inputs):
            yield from self._along(inputs, group)
        yield from self._together(inputs)
        for name, value in inputs.items():
            yield from ((how, {name: new}) for how, new in self._values(name, value))
            for other, theirs in inputs.items():
                if other != name and _are_alike(value, theirs):
                    yield "equal arguments", {name: theirs}
                    near = values.with_numbers(theirs, partial(nudged, share=1e-10))
                    yield "nearly equal arguments", {name: near}

    def _along(self, inputs: Inputs, group: Sequence[Axis]) -> Iterator[tuple[str, Inputs]]:
        """Pick rows of all the inputs that must have the same length."""
        length = length_of(inputs, group)
        every = list(range(length))
        yield "nothing", picked(inputs, group, [])
        if not length:
            return
        others = {it for value in inputs.values() for it in values.shape(value)}
        for count in sorted({1, 2, 3, length - 1, *others}):
            if 0 < count < length:
                how = "a single entry" if count == 1 else "another size"
                yield how, picked(inputs, group, every[:count])
        longer = picked(inputs, group, [*every, *every, 0])
        yield "repeats", longer
        yield "another size", {name: _jittered(it) for name, it in longer.items()}
        yield "repeats", picked(inputs, group, [0, *every])
        yield "repeats", picked(inputs, group, [*every, length - 1])
        yield "equal entries", picked(inputs, group, [0] * length)
        yield "another order", picked(inputs, group, every[::-1])
        yield "another order", picked(inputs, group, [*every[1::2], *every[::2]])

    def _together(self, inputs: Inputs) -> Iterator[tuple[str, Inputs]]:
        """Change the unit, or the origin, of all the real numbers at once."""
        arrays = {name: values.as_numbers(it) for name, it in inputs.items()}
        real = {name: it for name, it in arrays.items() if it is not None and it.dtype.kind == "f"}
        for chosen in real, {name: it for name, it in real.items() if it.ndim}:
            peak = max(map(magnitude, chosen.values()), default=0)
            for how, change in self._units(peak) if len(chosen) > 1 else ():
                yield how, {name: values.with_numbers(inputs[name], change) for name in chosen}

    def _units(self, peak: float) -> Iterator[tuple[str, values.Change]]:
        if not 0 < peak < np.inf:
            return
        small, large = [1 / STEP], [STEP]
        if self.tiny < 1 / STEP:
            small += [1 / FURTHER, self.tiny / FURTHER / peak]
        if self.huge > 10 * STEP:
            large += [self.huge * STEP / peak]
        for how, factors in ("very small values", small), ("very large values", large):
            for factor in factors:
                yield how, partial(np.multiply, 10.0 ** round(np.log10(factor)))
        yield "values far from zero", partial(np.add, float(f"{30 * peak:.0e}"))

    def _values(self, name: str, value: Any) -> Iterator[Varied]:
        numbers = values.as_numbers(value)
        if isinstance(value, bool):
            yield "the other truth value", not value
        elif isinstance(value, str):
            yield from _texts(value)
        elif values.is_number(value):
            yield from self._numbers(value)
        elif numbers is not None and numbers.size and numbers.ndim:
            yield from ((how, values.like(value, it)) for how, it in self._arrays(numbers))
        inside = values.children(value)
        is_record = type(value) is tuple or is_pandas(value, "DataFrame")
        for key, item in inside if is_record else [*inside[:1], *inside[1:][-1:]]:
            for how, new in self._items(name, item, is_column=is_pandas(item)):
                yield how, values.rebuilt(value, {key: new})
        if len(inside) > 1 and not is_record:
            yield "ties", values.rebuilt(value, {inside[-1][0]: inside[0][1]})
        if is_pandas(value) and value.index.tolist() == list(range(len(value))):
            yield "another index", value.set_axis(range(2 * len(value), 0, -2))
        if is_pandas(value, "DataFrame"):
            yield "another order of columns", value[value.columns[::-1]]
        if not values.shape(value) or type(value) is str:
            for other in self.contract.seen.get(name, [])[:20]:
                yield "another combination", other

    def _items(self, name: str, item: Any, is_column: bool) -> Iterator[Varied]:
        yield from self._values(f"{name} item", item) if not is_column else self._column(item)
        if values.shape(item) and not is_column:
            yield "nothing", values.take(item, 0, [])
            yield "a single entry", values.take(item, 0, range(min(1, len(item))))

    def _column(self, column: Any) -> Iterator[Varied]:
        for how, new in self._values("", column):
            if new.index.equals(column.index):
                yield how, new
        yield "equal entries", column.iloc[[0] * len(column)].set_axis(column.index)
        yield "missing values", column.mask(np.arange(len(column)) == 0)

    def _numbers(self, value: Any) -> Iterator[Varied]:
        yield "zero", 0 * abs(value)
        yield "another sign", -value
        for edge in self.contract.solution.numbers[:12]:
            for step in (0, 1, -1) if values.is_whole(edge) else (0,):
                if values.is_whole(edge) or not values.is_whole(value):
                    yield "a value at an edge", type(value)(edge + step)
        if values.is_whole(value):
            yield from (("another number", it) for it in (1, 2, value - 1, value + 1, 2 * value))
            yield "a fraction", value + 0.5
        elif np.isfinite(value):
            yield from (("another number", it) for it in (value / 2, 3 * value, 1.0))
            yield "an integer", round(value)
            yield from ((how, float(change(value))) for how, change in self._units(abs(value)))

    def _arrays(self, array: Array) -> Iterator[tuple[str, Array]]:
        peak, is_real = magnitude(array), array.dtype.kind == "f"
        if not peak < 1e15 and not is_real:
            return
        yield "another sign", -array
        yield "negative values", -np.abs(array) - (peak if is_real else 1)
        yield "both signs", array - np.sort(array, axis=None)[array.size // 2]
        yield "only zeros", np.zeros_like(array)
        yield "equal entries", np.full_like(array, array.flat[0])
        yield "ties", np.where(array == array.min(), array.max(), array)
        yield "another order", np.sort(array, axis=0)
        for axis in range(min(array.ndim, 2)):
            for place in 0, -1:
                yield "zeros", _with_slice(array, axis, place, 0)
                yield "ties", _with_slice(array, axis, place, array.take(~place, axis))
        if array.ndim > 1:
            yield "Fortran order", np.asfortranarray(array)
            # A tenth is not exact in binary, so the column's mean is rounded.
            constant = np.ldexp(0.1, np.frexp(peak)[1]) if is_real else 1
            yield "a constant column", _with_slice(array, 1, 0, constant)
        if is_real:
            yield from self._reals(array, peak)
            return
        yield "real numbers", array.astype(float)
        yield "fractions", array + np.cos(np.arange(array.size)).reshape(array.shape).round(1) / 4
        yield "large values", array * 10
        yield "other values", array + 1
        if array.ndim == 1:  # these may be labels
            yield "unequal groups", np.where(np.arange(len(array)) % 2, array.min(), array)
            yield "other values", array.max() - array

    def _reals(self, array: Array, peak: float) -> Iterator[tuple[str, Array]]:
        yield from ((how, change(array)) for how, change in self._units(peak))
        if not 0 < peak < np.inf or not np.isfinite(array).all():
            return
        yield "integers", np.rint(array * (1 if 5 < peak < 1e4 else 20 / peak)).astype(int)
        yield "ties", np.rint(array * 2 / peak) * peak / 2
        yield "other values", _jittered(array)
        for axis in range(min(array.ndim, 2)):
            for factor in 1e-4, 30:
                scaled = factor * array.take(-1, axis)
                yield "entries of unequal size", _with_slice(array, axis, -1, scaled)


def length_of(inputs: Inputs, group: Sequence[Axis]) -> int:
    name, axis = group[0]
    return values.shape(inputs[name])[axis]


def picked(inputs: Inputs, group: Sequence[Axis], picks: Sequence[int]) -> Inputs:
    """Return the inputs that have one of these axes, with only the chosen entries along it."""
    changed: Inputs = {}
    for name, axis in group:
        changed[name] = values.take(changed.get(name, inputs[name]), axis, picks)
    return changed


def nudged(numbers: Array, share: float, breaks_ties: bool = False) -> Array:
    """Return real numbers, each moved by up to a share of itself.

    Unless it `breaks_ties`, equal numbers stay equal and zeros stay zero.
    """
    if numbers.dtype.kind != "f":
        return numbers
    sizes = np.where(np.isfinite(numbers), np.abs(numbers), 0).astype(float)
    if not breaks_ties:
        return np.asarray(numbers * (1 + share * np.cos(1e4 * np.frexp(sizes)[0])))
    noise = np.random.default_rng(0).uniform(-1, 1, numbers.shape)
    least = sizes[sizes > 0].min() if sizes.any() else 1
    return np.asarray(numbers + share * noise * np.maximum(sizes, least))


def _jittered(value: Any) -> Any:
    return values.with_numbers(value, partial(nudged, share=0.3, breaks_ties=True))


def _are_alike(one: Any, other: Any) -> bool:
    def form(value: Any) -> tuple[Any, ...]:
        return type(value), values.shape(value), values.as_numbers(value) is None

    return form(one) == form(other)


def _with_slice(array: Array, axis: int, place: int, entries: Any) -> Array:
    changed = array.copy()
    np.moveaxis(changed, axis, 0)[place] = entries
    return changed


TEXTS: list[tuple[str, Callable[[str], str]]] = [
    ("capitals", str.upper),
    ("capitals", str.title),
    ("small letters", str.lower),
    ("spare spaces", lambda text: f" {text} "),
    ("spare spaces", lambda text: text.replace(" ", "  ")),
    ("other white space", lambda text: text.replace(" ", "\t")),
    ("punctuation", lambda text: f"{text.replace(' ', ', ', 1)}!"),
    ("digits", lambda text: f"{text}2"),
    ("accents", lambda text: text.replace("e", "é")),
    ("repeats", lambda text: f"{text} {text}"),
    ("one word", lambda text: text.partition(" ")[0]),
    ("another order", lambda text: " ".join(text.split(" ")[::-1])),
    ("a mirrored text", lambda text: text + text[::-1]),
]


def _texts(text: str) -> Iterator[Varied]:
    return ((how, change(text)) for how, change in TEXTS)
