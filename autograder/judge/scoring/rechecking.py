"""Brings an earlier result up to date, when only the hidden parts of check cells have changed.

No hidden test has a part in what a notebook prints or draws, so that is kept. A check that was
passed in full keeps its mark too, unless it has changed. Anything unusual gets a full grading.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec

from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring.scorer import Scorer
from autograder.records import AutoMark, Result, Source, digest


def check_digests(source: Source) -> tuple[str, ...]:
    cells = (cell for notebook in source.notebooks for cell in notebook.cells)
    return tuple(digest(cell.source)[:16] for cell in cells if cell.role == "check")


def can_recheck(source: Source) -> bool:
    """Plain tests share the notebook's names, and notebooks share files, so neither runs alone."""
    [first, *others] = source.notebooks
    return not others and not any(cell.role == "test" for cell in first.cells)


def recheck(
    rebuilt: Rebuilt,
    earlier: Result,
    digests: tuple[str, ...],
    mark: Callable[[Collection[int]], Scorer],
) -> Scorer | None:
    """Return a scorer with the checks that were marked again. `mark` takes their positions."""
    marks = marks_by_position(rebuilt, earlier)
    cells = enumerate(rebuilt.cells)
    checks = [n for n, it in cells if it.origin and it.origin.role == "check"]
    if earlier.status != "graded" or not len(checks) == len(earlier.checks) == len(digests):
        return None
    changed = {n for n, old, new in zip(checks, earlier.checks, digests, strict=True) if old != new}
    failed = {n for n in checks if not _is_clean(marks[n])}
    if not changed:
        return None
    if not changed & failed:
        scorer = mark(changed)
        if not _is_ordinary(scorer):
            return None
        if all(_is_clean(scorer.marks[n]) for n in changed):
            return scorer
    # Follow-through links the checks that are not passed.
    scorer = mark(changed | failed)
    return scorer if _is_ordinary(scorer) else None


def marks_by_position(rebuilt: Rebuilt, result: Result) -> dict[int, AutoMark]:
    by_id = {mark.grade_id: mark for mark in result.marks}
    origins = enumerate(it.origin for it in rebuilt.cells)
    return {n: by_id[it.grade_id] for n, it in origins if it and it.grade_id in by_id}


def with_panels(notebook: bytes, panels: Mapping[int, list[Any]]) -> bytes:
    """Return a graded notebook with other outputs at these positions."""
    document = msgspec.json.decode(notebook)
    for position, outputs in panels.items():
        document["cells"][position]["outputs"] = outputs
    return msgspec.json.encode(document)


def _is_clean(mark: AutoMark) -> bool:
    return all(it.passed for it in mark.outcomes) and not mark.follow_through


def _is_ordinary(scorer: Scorer) -> bool:
    return not (scorer.doubtful or scorer.faults or scorer.notes or any(scorer.refusals.values()))
