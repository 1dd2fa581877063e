"""Arrays, tables, lists and strings, seen alike: as rows to pick, and as numbers and texts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import Array, is_pandas

NUMBERS = (int, float, np.integer, np.floating)
Change = Callable[[Array], Array]


def is_number(value: Any) -> bool:
    return isinstance(value, NUMBERS) and not isinstance(value, bool)


def is_whole(value: Any) -> bool:
    return is_number(value) and isinstance(value, int | np.integer)


def as_numbers(value: Any) -> Array | None:
    """Return a number, or an array, column or even nesting of lists of them, as an array."""
    if is_pandas(value, "Series"):
        value = value.to_numpy() if isinstance(value.dtype, np.dtype) else None
    elif is_number(value):
        value = np.array(value)
    elif type(value) is list and value:
        rows = value if all(type(it) is list for it in value) else [value]
        is_even = len({len(row) for row in rows}) == 1
        if is_even and all(is_number(it) for row in rows for it in row):
            value = np.array(value)
    return value if type(value) is np.ndarray and value.dtype.kind in "iuf" else None


def like(value: Any, numbers: Array) -> Any:
    """Return the numbers in the form that `value` has. This undoes `as_numbers`."""
    if is_pandas(value, "Series"):
        return type(value)(numbers, index=value.index, name=value.name)
    return np.asarray(numbers) if type(value) is np.ndarray else numbers.tolist()


def children(value: Any) -> list[tuple[Any, Any]]:
    """Return the keys and items of a container that is not just numbers."""
    if is_pandas(value, "DataFrame") or type(value) is dict:
        return list(value.items())
    is_column = is_pandas(value, "Series") or (type(value) is np.ndarray and value.ndim == 1)
    if as_numbers(value) is not None or not (is_column or type(value) in (list, tuple)):
        return []
    return list(enumerate(value.tolist() if is_column else value))


def rebuilt(value: Any, changed: dict[Any, Any]) -> Any:
    """Return a copy of a container with other items under some of the keys of `children`."""
    items = dict(children(value)) | changed
    if is_pandas(value, "DataFrame"):
        return type(value)({key: it.array for key, it in items.items()}, index=value.index)
    if is_pandas(value, "Series"):
        has_fractions = any(isinstance(it, float) and it % 1 > 0 for it in changed.values())
        dtype = None if has_fractions or str(value.dtype) == "category" else value.dtype
        return type(value)(list(items.values()), value.index, dtype, value.name)
    if type(value) is np.ndarray:
        return np.array(list(items.values()))
    return items if type(value) is dict else type(value)(items.values())


def with_numbers(value: Any, change: Change) -> Any:
    """Return a copy in which all numbers have been changed, however deep they lie."""
    if (numbers := as_numbers(value)) is not None:
        changed = change(numbers) if numbers.size else numbers
        return value if changed is numbers else like(value, changed)
    inside = children(value)
    changed_items = {key: new for key, it in inside if (new := with_numbers(it, change)) is not it}
    return rebuilt(value, changed_items) if changed_items else value


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a value and all inside it. Items that play the same part get the same name."""
    yield name, value
    for key, item in children(value):
        is_field = type(value) is tuple or is_pandas(value, "DataFrame")
        yield from leaves(f"{name}[{key!r}]" if is_field else f"{name}[...]", item)


def shape(value: Any) -> tuple[int, ...]:
    """Return the lengths along which `take` can pick. A tuple is a record, and has none."""
    if type(value) in (list, np.ndarray) and (numbers := as_numbers(value)) is not None:
        return numbers.shape
    if type(value) is np.ndarray:
        return tuple(value.shape)
    return (len(value),) if type(value) in (list, str, dict, set) or is_pandas(value) else ()


def take(value: Any, axis: int, picks: Sequence[int]) -> Any:
    """Return the chosen rows, columns, items or characters."""
    if type(value) is np.ndarray:
        return np.ascontiguousarray(value.take(np.array(picks, dtype=int), axis))
    if is_pandas(value):
        is_numbered = value.index.tolist() == list(range(len(value)))
        rows = value.iloc[list(picks)]
        return rows.reset_index(drop=True) if is_numbered else rows
    if axis:
        return [take(row, 0, picks) for row in value]
    items: list[Any] = list(value.items()) if type(value) is dict else list(value)
    if type(value) is set:
        items.sort(key=repr)
    chosen = [items[it] for it in picks]
    return "".join(chosen) if type(value) is str else type(value)(chosen)


def size(value: Any) -> int:
    """Return how many numbers, characters and other items a value holds."""
    if (numbers := as_numbers(value)) is not None:
        return numbers.size
    if type(value) in (str, set, frozenset, range):
        return len(value)
    if type(value) is np.ndarray and value.ndim != 1:
        return value.size
    return sum(size(it) for _, it in children(value)) or 1
