"""Reads an author's mark scheme as the first items of a rubric."""

import re

from msgspec.structs import replace

from autograder.gradebook.facts import RubricItem
from autograder.marking.numbers import as_number

WORDS = {"half a": 0.5, "half": 0.5, "½": 0.5, "1/2": 0.5, "one": 1, "two": 2, "three": 3}
_POINTS = rf"(?P<points>{'|'.join(WORDS)}|[+−-]?(?:\d+(?:[.,]\d+)?|\.\d+))"
_UNIT = r"\s*(?:points?|marks?|pts?)\b\.?"
_REASON = r":?\s+(?:(?:for|if|when)\b)?\s*(?P<text>.+)"
REST = "The rest of the answer."
_BULLET = re.compile(r"^\s*#*\s*(?:[-*+•]\s+|\d+[.)]\s+|\(?[a-z]\)\s+)?")
# A line may hold several items, as in "1 point for the order, 1 for an example".
_NEXT_ITEM = re.compile(
    rf"[;,.]\s+(?:and\s+)?(?=(?:\d+(?:\.\d+)?|½)(?:{_UNIT}\s*(?::|for\b)|\s+for\b))"
)
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"[*_]*[(\[]{_POINTS}(?:{_UNIT})?[)\]][*_:]*\s*(?P<text>.+)",
        rf"[*_]*{_POINTS}{_UNIT}[*_]*\s*(?:[:–—-]|for\b|if\b)?[*_]*\s*(?P<text>.+)",
        rf"{_POINTS}(?:\s*:|\s+for)\s+(?P<text>.+)",
        rf"(?P<text>.+?)\s+[(\[]{_POINTS}(?:{_UNIT})?[)\]][.;]?",
        rf"(?P<text>.+?)\s*[:–—-]\s+{_POINTS}{_UNIT};?",
        rf"(?P<text>.+?)\s+[(\[]{_POINTS}{_UNIT}[)\]][.;:,]?\s+(?P<note>.+)",
        rf"(?P<text>.+?)\s*[:–—-]\s+{_POINTS}{_UNIT}(?<=\.)\s+(?P<note>.+)",
    )
]
_DEDUCTIONS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_POINTS}{_UNIT}\s+(?:off|less|deducted)\b{_REASON}",
        rf"(?:deduct|subtract|take off|minus|lose)\s+{_POINTS}(?:{_UNIT})?{_REASON}",
    )
]
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z\"“])")


def items_from(scheme: str, points: float) -> tuple[RubricItem, ...]:
    """Students will read an item's first sentence. The rest of it is advice to markers."""
    items: list[RubricItem] = []
    for line in scheme.splitlines():
        text = " ".join(_BULLET.sub("", line).split())
        found = [_item(part, points) for part in _NEXT_ITEM.split(text)]
        if several := _several(text, points):
            items += several
        elif all(found):
            items += filter(None, found)
        elif items and line[:1].isspace():  # a long item goes on
            part = "note" if items[-1].note else "text"
            items[-1] = replace(items[-1], **{part: f"{getattr(items[-1], part)} {text}"})
    if not items:
        items = [RubricItem(0, "Correct.", points), RubricItem(0, "Partly correct.", points / 2)]
    elif all(it.points <= 0 for it in items):
        items.insert(0, RubricItem(0, "Answered.", points))
    elif (rest := round(points - sum(max(0, it.points) for it in items), 6)) > 0:
        items.append(RubricItem(0, f"{REST} See the mark scheme.", rest))
    return tuple(_numbered(item, number) for number, item in enumerate(items, 1))


def _several(text: str, most: float) -> list[RubricItem]:
    """Read "1 point each, up to 2: a; b; c". An item for each of those could exceed the limit."""
    match = re.fullmatch(rf"([1-9]){_UNIT} each, up to ([1-9])(?:{_UNIT})?: (.+)", text)
    if match is None or int(match[2]) > most:
        return []
    each, first = float(match[1]), f"One of these: {match[3]}"
    more = [RubricItem(0, "Another of those.", each)] * (int(int(match[2]) // each) - 1)
    return [RubricItem(0, first, each), *more]


def _item(text: str, most: float) -> RubricItem | None:
    match = next(filter(None, (form.fullmatch(text) for form in (*_DEDUCTIONS, *_FORMS))), None)
    if match is None or re.match(
        r"(?:each(?: for\b|:|$)|per\b|in total\b|total\b)", match["text"], re.IGNORECASE
    ):
        return None
    points = WORDS.get(match["points"].lower()) or as_number(match["points"])
    if points is None or abs(points) > most:
        return None
    points = -abs(points) if match.re in _DEDUCTIONS else points
    return RubricItem(0, match["text"], points, match.groupdict().get("note", ""))


def _numbered(item: RubricItem, number: int) -> RubricItem:
    first, *rest = _SENTENCE_END.split(item.text.strip(), maxsplit=1)
    if re.match(
        r"[a-z]{2,}([ ,:-]|\.?$)|a ", first
    ):  # a word, and not a name in code or mathematics
        first = first[0].upper() + first[1:]
    return RubricItem(
        number,
        f"{first.rstrip('.;, ')}.".replace("?.", "?"),
        item.points,
        " ".join([*rest, item.note]).strip(),
    )
