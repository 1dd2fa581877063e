"""Tell which labels of two plots name the same thing, though they are worded differently."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import lru_cache

MAX_REWORDED = 400  # Labels that are not plainly equal are compared each with each.
NUMBER = r"(?<![\w.])-\d+(?:\.\d+)?|\d+(?:\.\d+)?"
MONTHS = [f"{date(2000, month, 1):%B}".lower() for month in range(1, 13)]
CODES = {"false": 0, "no": 0, "true": 1, "yes": 1} | {
    name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])
}
DATE_FORMS = (
    "%Y|%Y %m|%m %Y|%m %y|%m|%d|%H|%H %M|%a|%A|%a %d|%m %d|%d %m|%Y %m %d|%d %m %Y|%m %d %Y|"
    "%d %m %y|%m %d %y|%a %d %m|%a %m %d|%m %d %H %M|%d %m %H %M|%Y Q{0}|Q{0} %Y|Q{0}"
)

Words = tuple[str | float, ...]


def number(label: str) -> float | None:
    try:
        return float(label.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def moment(label: str) -> datetime | None:
    """Return the date that a label gives in ISO form, as pandas and `str` write it."""
    try:
        is_iso = re.match(r"\d{4}-\d\d-\d\d", label)
        return datetime.fromisoformat(label).replace(tzinfo=None) if is_iso else None
    except ValueError:
        return None


def is_worded(label: str) -> bool:
    """Return whether a label is more than a number, a range, a date or a truth value."""
    has_letters = any(map(str.isalpha, label)) and label not in ("True", "False")
    return has_letters and number(label) is None and not moment(label)


def plain(label: str) -> object:
    if (value := number(label)) is not None:
        return f"{value:.10g}"
    return moment(label) or "".join(label.casefold().split())


@lru_cache(4 * MAX_REWORDED)
def words(label: str) -> Words:
    found = re.findall(rf"{NUMBER}|[^\W\d_]+", label.casefold())
    return tuple(word if word[-1].isalpha() else float(word) for word in found)


@lru_cache(4 * MAX_REWORDED)
def coded(label: str) -> Words:
    """Return the words, with numbers in place of months and truth values."""
    return tuple(CODES.get(str(word), word) for word in words(label))


@lru_cache(4 * MAX_REWORDED)
def writings(label: str) -> set[Words]:
    """Return the usual ways to write a date, or the month or year that it lies in."""
    if when := moment(label):
        forms = DATE_FORMS.format((when.month + 2) // 3).split("|")
    elif re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", label):
        when, forms = datetime.strptime(label, "%Y-%m"), ["%m", "%m %Y", "%m %y"]
    else:
        return set()
    return {coded(when.strftime(form)) for form in forms}


def same_date(one: str, other: str) -> bool:
    return coded(one) in writings(other) or coded(other) in writings(one)


def shortens(short: Words, long: Words) -> bool:
    """Return whether `short` is the initials of `long`, or some of its words or their starts."""
    if len(long) > 1 and short == ("".join(str(word)[0] for word in long),):
        return True
    rest = iter(long)
    return bool(short) and all(any(begins(word, it) for it in rest) for word in short)


def begins(start: str | float, word: str | float) -> bool:
    both_text = isinstance(start, str) and isinstance(word, str)
    return str(word).startswith(str(start)) if both_text else start == word


def telling_words(labels: Sequence[str]) -> dict[str, Words]:
    """Return each label's words but for those that all share, such as "group". Dates have none."""
    found = {label: () if writings(label) else words(label) for label in labels if label}
    shared = set.intersection(*map(set, found.values())) if len(found) > 1 else set()
    return {
        label: tuple(it for it in own if it not in shared or not isinstance(it, str))
        for label, own in found.items()
    }


def same_names(found: Sequence[str], wanted: Sequence[str]) -> dict[int, int]:
    """Return, by index, the wanted label that each found label stands for. The closest wins."""
    pairs: dict[int, int] = {}
    for key in (str, plain):
        index = {key(label): j for j, label in reversed(list(enumerate(wanted))) if label}
        pairs = {i: index[key(it)] for i, it in enumerate(found) if key(it) in index} | pairs
    if len(pairs) == len(found) or max(len(found), len(wanted)) > MAX_REWORDED:
        return pairs
    ours, theirs = telling_words(found), telling_words(wanted)

    def abridged(one: str, other: str) -> bool:
        return shortens(ours[one], theirs[other]) or shortens(theirs[other], ours[one])

    likenesses: list[Callable[[str, str], bool]] = [
        lambda one, other: bool(coded(one)) and coded(one) == coded(other),
        same_date,
        lambda one, other: len(ours[one]) == len(theirs[other]) and abridged(one, other),
        abridged,
    ]
    for alike in likenesses:
        taken = {wanted[j] for j in pairs.values()}
        free = [j for j, label in enumerate(wanted) if label and label not in taken]
        unpaired = [i for i, label in enumerate(found) if label and i not in pairs]
        options = {i: [j for j in free if alike(found[i], wanted[j])] for i in unpaired}
        sure = {i: them[0] for i, them in options.items() if len(them) == 1}
        claims = list(sure.values())
        pairs |= {i: j for i, j in sure.items() if claims.count(j) == 1}
    return pairs
