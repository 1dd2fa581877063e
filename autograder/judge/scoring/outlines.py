"""Reduces an answer's replies to numbers and texts, which `mistakes` compares.

No test's time limit covers this, and a timer would let the hint depend on the machine. So the work
is counted, and a reply that would take too much of it is known only by its fingerprint.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, MappingView, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from autograder.checks.toolkit.values import is_pandas
from autograder.records import digest
from autograder.wire import BUILDERS, LENGTH, unpack

Outline: TypeAlias = "NDArray[np.float64] | list[Outline] | str"

KEYS = ("value", "changed", "error", "message", "barred", "missing", "stdout", "files")
# Temporary names, and the notebook's own folder, differ from one run to the next.
FOLDERS = re.compile(r"(/[\w.-]{1,100}){0,12}/(work\b|tmp\w{8}\b)|\btmp\w{8}\b")
# These are compared as they were sent. Building them can take long.
QUICK_BUILDERS: dict[str, Callable[..., Any]] = {
    **BUILDERS,
    "sympy": lambda tree: f"expression {digest(repr(tree))}",
    "sparse": lambda kind, shape, layout, data, places: [shape, places, data],
    "diagonals": lambda kind, *parts: list(parts),
}
# Work is counted in bytes of a numeric array. The costs are rough, and relative to such a byte.
MAX_WORK = 2**26  # for one test
COST_OF_JSON = 64  # a character
COST_OF_ITEM = 256  # that is looked at by itself
MOST_IMPLIED = 10**5  # items that cost no bytes, beyond one for each byte of the message


def outlines(replies: Sequence[bytes], free: frozenset[str] = frozenset()) -> list[Outline]:
    """`free` is that of a `Failure`. Replies that differ only in that have the same outline."""
    return list(map(_Outliner(free).reply, replies))


class _Outliner:
    def __init__(self, free: frozenset[str]) -> None:
        self.room, self.free = MAX_WORK, free

    def reply(self, message: bytes) -> Outline:
        try:
            reply = self._read(message)
            if "after" in reply:  # what became of the arguments says more than that they changed
                reply["changed"] = self._read(reply["after"])
            reply.setdefault("changed", False)
            return [self._outline(reply.get(key)) for key in KEYS]
        except Exception:  # it is vast or malformed, or a library objects, as to a distant date
            return digest(message)

    def _spend(self, work: int) -> None:
        if work > self.room:
            raise OverflowError
        self.room -= work

    def _read(self, message: bytes) -> Any:
        self._spend(len(message) + COST_OF_JSON * LENGTH.unpack_from(message)[0])
        most = MOST_IMPLIED + len(message)
        return unpack(
            message, _object, text=_without_folders, builders=QUICK_BUILDERS, most_implied=most
        )

    def _outline(self, value: Any) -> Outline:
        if isinstance(value, str):
            return value.strip().lower()
        if isinstance(value, float) or (isinstance(value, int) and value.bit_length() <= 64):
            return np.array(value, float)
        if isinstance(value, (complex, np.generic, np.ndarray)):
            return self._array(np.asarray(value))
        if isinstance(value, dict) and "wording" in self.free and "series" in value:
            return self._panel(value)
        if isinstance(value, dict):
            items = sorted(value.items(), key=lambda item: _text(item[0]))
            return [self._each(item) for item in items]
        if isinstance(value, (set, frozenset)):
            return list(map(self._outline, sorted(value, key=_text)))
        if isinstance(value, (list, tuple, range, deque, MappingView)):
            return self._in_order(self._each(value))
        if isinstance(value, slice):
            return self._each([value.start, value.stop, value.step])
        if hasattr(value, "to_numpy") and hasattr(value, "shape"):
            return self._table(value)
        return _text(value)

    def _each(self, values: Any) -> Outline:
        """Return one array if the values are numbers, or rows of the same shape."""
        self._spend(COST_OF_ITEM * len(values))
        parts: list[Any] = list(map(self._outline, values))
        shapes = {it.shape if isinstance(it, np.ndarray) else None for it in parts}
        if None in shapes or len(shapes) > 1:
            return parts
        self._spend(sum(it.nbytes for it in parts))
        return np.array(parts, float)

    def _array(self, array: Any) -> Outline:
        if array.dtype.kind in "biufc":
            self._spend(8 * array.size)
            return self._in_order(np.asarray(array.real, float))
        self._spend(COST_OF_ITEM * array.size)
        items = array.astype(str) if array.dtype.kind in "mM" else array  # times have no tolerance
        return [self._each(array.shape), self._each(items.ravel().tolist())]

    def _table(self, table: Any) -> Outline:
        """Numbers are compared without their labels."""
        kinds: Iterable[Any] = table.dtypes if is_pandas(table, "DataFrame") else [table.dtype]
        if all(isinstance(kind, np.dtype) and kind.kind in "biufc" for kind in kinds):
            self._spend(8 * table.size)
            if (numbers := table.to_numpy()).dtype.kind != "O":  # as truth values among others are
                return self._array(numbers)
        self._spend(COST_OF_ITEM * table.size)
        labels = table.axes["index" in self.free :] if is_pandas(table) else []
        rows = table.to_numpy(object)
        if "order" in self.free:
            rows = rows[np.argsort(list(map(_text, rows.tolist())))]
        return [self._array(rows), *map(self._table, labels)]

    def _in_order(self, outline: Outline) -> Outline:
        """Sort the rows or items, if their order is free."""
        if "order" not in self.free or isinstance(outline, str):
            return outline
        if isinstance(outline, list):
            return sorted(outline, key=_text)
        if outline.size < 2:
            return outline
        self._spend(COST_OF_ITEM * outline.size)
        # Rounding errors must not decide which of two rows comes first.
        return outline[np.lexsort(outline.reshape(len(outline), -1).astype("f").T[::-1])]

    def _panel(self, panel: dict[str, Any]) -> Outline:
        """Return a plot's data, and which points share a colour."""
        series = panel["series"]
        colours = np.concatenate([[], *(it["colours"] for it in series)])
        _, firsts, kinds = np.unique(colours, return_index=True, return_inverse=True)
        data = [[it["points"], it["x"]["texts"], it["y"]["texts"]] for it in series]
        return self._each([data, firsts[kinds], panel["images"]])


def _without_folders(text: str) -> str:
    return FOLDERS.sub("folder", text) if "tmp" in text or "/work" in text else text


def _object(depth: int, form: str, *details: Any) -> Any:
    """Return the content of a named tuple or the like, and one text for any other object."""
    held = details[-1] if form in ("object", "value") else None
    return "an object" if held is None else held


def _text(value: Any) -> str:
    try:
        return repr(value)
    except Exception:  # such as an integer with thousands of digits
        return type(value).__name__
