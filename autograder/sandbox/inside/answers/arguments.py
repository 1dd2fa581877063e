"""Finds the parts of a call's arguments that can change, and notices when they have."""

import collections
import random
import sys
from typing import Any

DICTS = (dict, collections.Counter, collections.OrderedDict, collections.defaultdict)
LISTS = (list, collections.deque)
SCALARS = frozenset([type(None), bool, int, float, str, bytes])


def form(value: Any) -> str:
    """Return the kind of a value that can change, such as "list" or "table"; "" for the rest."""
    kind, np, pd = type(value), sys.modules.get("numpy"), sys.modules.get("pandas")
    forms = [
        (LISTS, "list"),
        (DICTS, "dict"),
        ((set,), "set"),
        ((bytearray,), "bytes"),
        ((pd.DataFrame, pd.Series) if pd else (), "table"),
        ((random.Random, np.random.Generator, np.random.RandomState) if np else (), "generator"),
    ]
    if np and issubclass(kind, np.ndarray):
        return "array"
    sparse = sys.modules.get("scipy.sparse")
    if sparse and issubclass(kind, (sparse.spmatrix, sparse.sparray)) and value.ndim <= 2:
        return "sparse"
    return next((name for kinds, name in forms if kind in kinds), "")


def mutable_parts(value: Any, opaque: Any = ()) -> list[Any]:
    """Return each part of a value that has a `form`. Parts whose id is in `opaque` are left out."""
    found: dict[int, Any] = {}
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if id(part) in found or id(part) in opaque:
            continue
        if type(part) is not tuple:
            if not form(part):
                continue
            found[id(part)] = part
        if type(part) in (tuple, *LISTS, *DICTS):
            items = part.values() if type(part) in DICTS else part
            waiting += [item for item in items if type(item) not in SCALARS]
    return list(found.values())


def snapshot(part: Any) -> Any:
    """Return a shallow copy; for a random generator, its state."""
    if (kind := form(part)) != "generator":
        return part.copy() if kind else None  # a stand-in has no state here
    if isinstance(part, random.Random):
        return part.getstate()
    return str(part.get_state() if hasattr(part, "get_state") else part.bit_generator.state)


def differs(part: Any, before: Any) -> bool:
    """Return whether a part has changed since its snapshot."""
    kind = form(part)
    if kind == "array":
        return bool(part.shape != before.shape or part.tobytes() != before.tobytes())
    if kind == "sparse":
        return _entries(part) != _entries(before)
    if kind == "table":
        return not before.equals(part)
    if kind == "dict":
        part, before = [*part, *part.values()], [*before, *before.values()]
    if kind in ("list", "dict"):
        pairs = zip(part, before, strict=False)
        return len(part) != len(before) or any(a is not b and _unlike(a, b) for a, b in pairs)
    return bool(snapshot(part) != before)


def _entries(matrix: Any) -> tuple[Any, ...]:
    """Return what a sparse matrix holds. SciPy may rearrange its storage while reading it."""
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    places = [it.astype("int64").tobytes() for it in (rows.indptr, rows.indices)]
    return rows.shape, places, rows.data.tobytes()


def _unlike(now: Any, before: Any) -> bool:
    """Return whether an item that took another's place holds something else."""
    if type(now) is not type(before):
        return True
    if type(now) is tuple:
        return differs(list(now), list(before))
    return differs(now, before) if form(now) else type(now) not in SCALARS or now != before
