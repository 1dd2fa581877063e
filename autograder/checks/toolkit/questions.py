"""`assert_choice`: multiple-choice questions and tables of them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import MAX_NESTING, fault, is_pandas, kind_of, unwrapped

TRUTH_WORDS = {"yes": "true", "no": "false"}
ANSWER = "the answer"


def assert_choice(
    actual: object,
    expected: object = None,
    *,
    options: Iterable[object],
    choose: int | None = None,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> None:
    """Fail unless `actual` makes the same choices as `expected`. No message gives them away.

    An answer is one of the `options` ("abcd", a list of words, or `(True, False)`), several of
    them in any order, or a table: a dict whose values are answers, dicts of answers, or lists
    of answers in column order. Without `expected`, only the form is checked, and `rows` and
    `columns` name those that a table must have. With it, `rows` picks the rows to judge.
    `choose` is how many options an answer, or each entry of a table, must name.
    """
    options = list(options)
    allowed = [spelling(option) for option in options]
    if choose is None and set(allowed) == {"true", "false"}:
        choose = 1
    layout = expected
    if expected is None and rows:
        layout = {row: dict.fromkeys(columns) or None for row in rows}
    elif rows:
        actual, layout = only_rows(actual, rows), only_rows(expected, rows)
    wrong = []
    for place, given, wanted in paired_cells(actual, layout, ()):
        name = ANSWER if not place else "the table has an entry that"
        where = f"See {' / '.join(place)}." if place else ""
        chosen = choices_in(given, allowed)
        if not chosen and (choose or not is_empty_selection(given)):
            raise fault(name, "is blank.", where)
        if not chosen <= set(allowed):
            listed = ", ".join(map(str, options))
            raise fault(name, f"is not among the options: {listed}.", where)
        if choose is not None and len(chosen) != choose:
            count = "one option" if choose == 1 else f"{choose} different options"
            raise fault(name, f"should name exactly {count}.", where)
        if wanted is not None and chosen != choices_in(wanted, allowed):
            wrong.append(where)
    # Every cell's form comes first: a typing slip is then never reported as a wrong choice.
    if wrong:
        raise fault(ANSWER, "is not right.", wrong[0])


def spelling(choice: object) -> str:
    """Return one spelling for "B", " b ", "b)", "(b)" and "b."; and for True, "true" and "yes"."""
    text = " ".join(str(choice).casefold().split()).strip("()[]{}.:'\" ")
    return TRUTH_WORDS.get(text, text)


def is_empty_selection(value: object) -> bool:
    """Return whether this says "none of them", which a blank string does not."""
    return isinstance(value, list | tuple | set | frozenset) and not value


def choices_in(value: Any, known: Sequence[str]) -> set[str]:
    """Return the options that a value names. Among single letters, "ac" and "a c" name two."""
    if value is None:
        return set()
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    chosen = set()
    for item in items:
        if kind_of(item) not in ("a string", "a truth value", "a number"):
            raise fault(ANSWER, "should be made of the options, each in quotes.")
        whole = spelling(unwrapped(item))
        words = [whole] if whole in known else re.split(r"[,;]| and ", whole)
        for word in filter(None, map(spelling, words)):
            if word not in known and all(len(option) == 1 for option in known):
                chosen.update(re.findall(r"[^\s()&+/.'\"]", word))
            else:
                chosen.add(word)
    return chosen


def as_builtin(value: Any) -> Any:
    if is_pandas(value):
        return (value.T if value.ndim == 2 else value).to_dict()
    return value.tolist() if isinstance(value, np.ndarray) else value


def only_rows(table: object, rows: Sequence[str]) -> object:
    table, names = as_builtin(table), set(map(spelling, rows))
    if not isinstance(table, dict):
        return table
    return {key: row for key, row in table.items() if spelling(key) in names}


def is_row(value: object, place: tuple[str, ...]) -> bool:
    """Return whether a list holds one answer per column, and not options for one question."""
    return isinstance(value, list | tuple) and any(
        place or kind_of(item) not in ("a string", "a number") for item in value
    )


def paired_cells(
    actual: Any, layout: Any, place: tuple[str, ...]
) -> list[tuple[tuple[str, ...], Any, Any]]:
    """Return (place, given, wanted) for each cell.

    Where `layout` is None, `actual` sets the layout.
    """
    actual, layout = as_builtin(actual), as_builtin(layout)
    where = f"See {' / '.join(place)}." if place else ""
    if layout is None and len(place) < MAX_NESTING:
        if isinstance(actual, dict) and actual:
            layout = dict.fromkeys(actual)
        elif is_row(actual, place):
            layout = [None] * len(actual)
    if isinstance(layout, dict):
        if place and isinstance(actual, list | tuple) and len(actual) == len(layout):
            actual = dict(zip(layout, actual, strict=True))
        if not isinstance(actual, dict):
            raise fault(ANSWER, "should be a table in the form that the question shows.", where)
        given = {spelling(key): value for key, value in actual.items()}
        if len(actual) != len(layout) or given.keys() != set(map(spelling, layout)):
            raise fault(
                ANSWER,
                "should have the rows and columns that the question shows.",
                f"{where} It has {list(actual)!r:.200}, and needs {list(layout)}.".strip(),
            )
        parts = [(str(key), given[spelling(key)], wanted) for key, wanted in layout.items()]
    elif is_row(layout, place):
        if not isinstance(actual, list | tuple) or len(actual) != len(layout):
            raise fault(ANSWER, "should have one entry for each column.", where)
        parts = [(f"entry {i + 1}", actual[i], wanted) for i, wanted in enumerate(layout)]
    else:
        return [(place, actual, layout)]
    return [
        cell for key, part, wanted in parts for cell in paired_cells(part, wanted, (*place, key))
    ]
