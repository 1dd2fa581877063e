"""A simulated student's written answer, made from the author's model answer."""

import random
import re
from typing import Literal

from autograder.records import Cell

Quality = Literal["good", "partial", "wrong"]

VAGUE = (
    "I am not sure, but it seems to depend on the data.",
    "Because that is what the result above shows.",
    "It makes no difference, since the result is the same either way.",
)
OPENINGS = ("I think this is the reason.", "From the results above:", "As in the lecture:")
SAME_MEANING = {
    "so": "and therefore",
    "because": "since",
    "only": "just",
    "every": "each",
    "large": "big",
    "larger": "bigger",
    "about": "roughly",
    "but": "yet",
    "shows": "tells us",
}
_PAIRS = """large:small larger:smaller largest:smallest high:low higher:lower more:less most:least
    long:short longer:shorter longest:shortest always:never better:worse best:worst near:far
    rises:falls increases:decreases minimises:maximises minimum:maximum cannot:can same:opposite"""
OPPOSITE = {a: b for pair in _PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
UNCHANGED = r"\$\$.*?\$\$|\$[^$]*\$|```.*?```|`[^`]*`"  # maths and code


def written_answer(cell: Cell, quality: Quality, chance: random.Random) -> str:
    """Return the cell with an answer in it. There are few answers, so students share them."""
    rows, released = cell.worked.split("\n"), cell.released.split("\n")
    given = [row for row in rows if row.strip() and row in released]
    model = "\n".join(row for row in rows if row not in given).strip()
    text = chance.choice(_answers(model, quality))
    match chance.choice(["as it is", "as it is", "opening", "other words"]):
        case "opening":
            text = f"{chance.choice(OPENINGS)}\n\n{text}"
        case "other words":
            text = _with_words(text, SAME_MEANING)
    return "\n".join([*given, "", text]).strip()


def _answers(model: str, quality: Quality) -> list[str]:
    sentences = _sentences(model)
    half = (len(sentences) + 1) // 2
    start, end = "".join(sentences[:half]), "".join(sentences[half:])
    if quality == "good":
        found = [model]
    elif quality == "wrong":
        opposite = _with_words(start, OPPOSITE)
        found = [*VAGUE, *([opposite] * len(VAGUE) if opposite != start else [])]
    elif end:
        found = [start, sentences[0], end]
    else:  # one sentence, of which the first clause is a part
        clause = re.split(r",? (?:so|because|since|and|but) ", model)[0]
        found = [clause] if clause != model and not re.search(UNCHANGED, model, re.S) else []
    return [text.strip() for text in found if text.strip()] or list(VAGUE)


def _sentences(text: str) -> list[str]:
    """Each keeps the space that follows it. The full stop of a list's `1.` ends no sentence."""
    found = re.finditer(rf"{UNCHANGED}|(?P<end>(?<!^\d)[.?!]\s+(?![a-z]))", text, re.S | re.M)
    ends = [it.end() for it in found if it["end"]]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def _with_words(text: str, others: dict[str, str]) -> str:
    return re.sub(rf"{UNCHANGED}|[\w-]+", lambda it: others.get(it[0], it[0]), text, flags=re.S)
