"""Chooses the scripts to try, among all that variations could give, and makes them smaller."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from autograder.checks.toolkit.values import Array
from autograder.judge.probing import values
from autograder.judge.probing.contract import Contract
from autograder.judge.probing.literals import NotPlain
from autograder.judge.probing.scripts import Inputs, Script
from autograder.judge.probing.variations import Variations, length_of, picked

MAX_ITEMS = 600  # in the inputs of a script; a test to paste must hold them all
MAX_BASES = 30
HANDY = 12  # entries along an axis, to which a large input is cut before it is varied
TWICE = 4  # one in so many candidates is varied twice
Candidate = tuple[Script, Script]  # and the script that it was varied from


def candidates(seeds: Sequence[Script], contract: Contract) -> Iterator[Candidate]:
    """Yield different scripts in a fixed order, in which each kind of variation has its turn."""
    chance, variations = random.Random(0), Variations(contract)
    bases = [it for seed in seeds if (it := _handy(seed, contract))]
    bases = chance.sample(bases, min(MAX_BASES, len(bases)))
    kinds: dict[tuple[str, ...], list[tuple[Script, str, Inputs]]] = {}
    for base in bases:
        for how, changed in _varied(variations, base):
            kinds.setdefault((how, *changed), []).append((base, how, changed))
    for found in kinds.values():
        chance.shuffle(found)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*kinds.values()))
    seen = {it.key for it in seeds if is_small(it)}
    for number, (base, how, changed) in enumerate(filter(None, turns)):
        scripts = [(base.given(changed, how), base)]
        if number % TWICE == 0 and (further := _varied(variations, scripts[0][0])):
            second, changed = chance.choice(further)
            both = how if how == second else f"{how}, and {second}"
            scripts.append((scripts[0][0].given(changed, both), base))
        for script, origin in scripts + [(_mended(it, contract), base) for it, _ in scripts]:
            if is_small(script) and script.key not in seen:
                seen.add(script.key)
                yield script, origin


def smaller(script: Script, contract: Contract) -> Iterator[Script]:
    """Yield scripts with less to read, the boldest cuts first."""
    changes: list[Inputs] = []
    for group in contract.linked(script.inputs):
        length = length_of(script.inputs, group)
        every, half = range(length), length // 2
        cuts = [every[:1], every[:2], every[:half], every[half:]]
        cuts_of_one = [[*every[:it], *every[it + 1 :]] for it in every[::-1][:HANDY]]
        changes += [picked(script.inputs, group, it) for it in [*cuts, *cuts_of_one] if it]
    for name, value in script.inputs.items():
        if values.is_whole(value):
            changes += [{name: it} for it in (1, 2, value // 2, value - 1) if 0 < it < value]
        for digits in 1, 2, 3:
            changes.append({name: values.with_numbers(value, partial(_rounded, digits))})
    for changed in changes:
        cut = script.given(changed)
        yield from (
            it for it in dict.fromkeys([cut, _mended(cut, contract)]) if _is_less(it, script)
        )


def _mended(script: Script, contract: Contract) -> Script:
    with np.errstate(all="ignore"):
        changed = contract.mended(script.inputs)
    return script.given(changed) if changed else script


def _is_less(script: Script, other: Script) -> bool:
    def total(it: Script) -> int:
        return sum(abs(value) for value in it.inputs.values() if values.is_whole(value))

    return (script.size, total(script)) < (other.size, total(other))


def _rounded(digits: int, numbers: Array) -> Array:
    if numbers.dtype.kind != "f":
        return numbers
    rounded: Callable[[Array], Array] = np.vectorize(lambda it: float(f"{it:.{digits}g}"))
    changed = np.empty_like(numbers)  # in the same layout
    changed[...] = rounded(numbers)
    return changed


def _varied(variations: Variations, script: Script) -> list[tuple[str, Inputs]]:
    with np.errstate(all="ignore"):
        return list(variations.of(script.inputs))


def _items(script: Script) -> int:
    return sum(map(values.size, script.inputs.values()))


def is_small(script: Script) -> bool:
    try:
        return _items(script) <= MAX_ITEMS and bool(script.key)
    except NotPlain:
        return False


def _handy(script: Script, contract: Contract) -> Script | None:
    """Return the script, cut down if it is large and the contract allows that."""
    for group in contract.linked(script.inputs):
        if _items(script) > MAX_ITEMS / 2 and length_of(script.inputs, group) > HANDY:
            cut = _mended(script.given(picked(script.inputs, group, range(HANDY))), contract)
            script = script if contract.broken(cut.inputs) else cut
    return script if is_small(script) else None
