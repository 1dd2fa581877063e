"""The column of an LMS's gradebook that takes an assignment's marks."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from autograder.errors import UserError
from autograder.lms.people import fold, words
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row

_ITEMS = [  # Canvas, Blackboard, Brightspace
    re.compile(r"(?P<title>.+?)[\s_]*\(\d+\)", re.S),
    re.compile(r"(?P<title>.+?)[\s_]*\[[^\]\d]*(?P<most>\d[\d.,]*)(?P<form>[^\]]*)\].*", re.S),
    re.compile(
        r"(?P<title>.+?)[\s_]+Points[\s_]Grade\b(?:.*?MaxPoints:\s*(?P<most>\d[\d.,]*))?.*",
        re.S | re.I,
    ),
]


@dataclass(frozen=True)
class Column:
    sheet: Sheet
    index: int
    decimal_comma: bool

    @property
    def heading(self) -> str:
        return self.sheet.table.headings[self.index]

    def maximum(self, row: Row) -> float | None:
        """None if the file does not say."""
        text = self._common_maximum
        if self.sheet.is_worksheet:
            text = row[self._named.get("maximumgrade")] or row[self._named.get("scale")]
        if not text:
            return None
        most = self.number(text)
        if not most or most < 0:
            raise UserError(
                f"{self.sheet.table.path}: the column {self.heading!r} is out of {text!r}, so "
                "marks cannot be scaled to it. Give it points in the LMS, or pass --out-of N."
            )
        return most

    def closed(self, row: Row) -> str:
        """Why the cell must stay as it is, if it must."""
        if fold(row[self._named.get("gradecanbechanged")]) in ("no", "false"):
            return "the LMS has locked the mark"
        excuse = fold(row[self.index]) in ("ex", "na", "exempt", "excused")
        return f"the cell says {row[self.index]}" if excuse else ""

    def number(self, text: str) -> float | None:
        text = "".join(unicodedata.normalize("NFKC", text).split())
        if re.fullmatch(r"\d[.,]\d+E[+-]\d\d?", text, re.I):
            return float(text.replace(",", "."))
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and ("," in text) != self.decimal_comma:
            text = re.sub("[.,]", "", text)  # a thousands separator
        parts = re.fullmatch(r"(-?[\d.,]*?\d)(?:[.,](\d*))?", text)
        return float(f"{re.sub('[.,]', '', parts[1])}.{parts[2] or 0}") if parts else None

    def written(self, mark: float) -> str:
        return f"{mark:.2f}".replace(".", "," if self.decimal_comma else ".")

    @cached_property
    def _named(self) -> dict[str, int]:
        return {fold(heading): i for i, heading in enumerate(self.sheet.table.headings)}

    @cached_property
    def _common_maximum(self) -> str:
        """From the heading, or from Canvas's row of maximums."""
        others = (row for row in self.sheet.table.rows if row not in self.sheet.people)
        rows = (row[self.index] for row in others if "pointspossible" in map(fold, row.cells))
        return _item(self.heading).get("most") or next(rows, "")


def find_column(sheet: Sheet, assignment: str, wanted: str | None) -> Column:
    """The column that is headed `wanted`, or else is named like the assignment."""
    headings, path = sheet.table.headings, sheet.table.path
    others = {i: h for i, h in enumerate(headings) if h and i not in sheet.columns.values()}
    name = wanted or ("Grade" if sheet.is_worksheet else assignment)
    found = [i for i, heading in others.items() if heading == name.strip()] if wanted else []
    found = found or [i for i, heading in others.items() if _key(_title(heading)) == _key(name)]
    if len(found) != 1:
        problem = "several columns are" if found else "no column is"
        items = [i for i, heading in others.items() if _item(heading)]
        choices = "".join(f"\n  {others[i]}" for i in found or items or others)
        raise UserError(
            f"{path}: {problem} named like {name!r}. Pass --column with one of:{choices or ' none'}"
        )
    item = _item(headings[found[0]])
    if fold(item.get("form") or "") not in ("", "score"):
        raise UserError(
            f"{path}: the column {headings[found[0]]!r} does not show points. "
            "Set its primary display to Score in the LMS, and download the file again."
        )
    return Column(sheet, found[0], _decimal_comma(sheet, list(others)))


def _item(heading: str) -> dict[str, str | None]:
    matches = (pattern.fullmatch(unicodedata.normalize("NFKC", heading)) for pattern in _ITEMS)
    return next((match.groupdict() for match in matches if match), {})


def _title(heading: str) -> str:
    return _item(heading).get("title") or heading


def _key(title: str) -> list[str]:
    """Equal for `01-mean` and `1 Mean`, but not for `Lab 1.1` and `Lab 11`."""
    pieces = re.findall(r"\d+|\D+", " ".join(words(title)))
    return [piece.lstrip("0") or "0" for text in pieces if (piece := text.replace(" ", ""))]


def _decimal_comma(sheet: Sheet, columns: list[int]) -> bool:
    for row in sheet.table.rows:
        for column in columns:
            if number := re.fullmatch(r"[\d.,]*\d([.,])(\d\d?|\d{4,})", row[column]):
                return number[1] == ","
    return sheet.table.delimiter == ";"
