"""The column of an LMS's gradebook that takes an assignment's marks."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from autograder.errors import UserError
from autograder.lms.columns import ask_for
from autograder.lms.people import fold, words
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row
from autograder.lms.wording import NO

_ITEMS = [  # Canvas, Blackboard, Brightspace
    re.compile(r"(?P<title>.+?)[\s_]*\(\d+\)", re.S),
    re.compile(r"(?P<title>.+?)[\s_]*\[[^\]\d]*(?P<most>\d[\d.,]*)(?P<form>[^\]]*)\].*", re.S),
    re.compile(
        r"(?P<title>.+?)[\s_]+Points[\s_]Grade\b(?:.*?MaxPoints:\s*(?P<most>\d[\d.,]*))?.*",
        re.S | re.I,
    ),
]
_MAY_HOLD_MARKS = ("grade", "maximum")


class NoColumn(UserError):
    """The gradebook has no column for an assignment."""


@dataclass(frozen=True)
class Column:
    sheet: Sheet
    index: int
    decimal_comma: bool

    @property
    def heading(self) -> str:
        return self.sheet.table.headings[self.index]

    @property
    def excused(self) -> str:
        """The text that marks an excused student in this file, or "" if the LMS has none."""
        return "EX" if self.sheet.is_canvas_gradebook else ""

    def maximum(self, row: Row) -> float | None:
        """Return what the column is out of, or None if the file does not say."""
        text = self._common_maximum
        if "maximum" in self.sheet.columns:
            text = row[self.sheet.columns["maximum"]]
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
        """Say why the cell must stay as it is, if it must."""
        if fold(row[self.sheet.columns.get("changeable")]) in NO:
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
    def _common_maximum(self) -> str:
        """The maximum in the heading, or in Canvas's row of maximums."""
        if most := _item(self.heading).get("most"):
            return most
        others = [row for row in self.sheet.table.rows if row not in self.sheet.people]
        for row in others:
            if "pointspossible" in map(fold, row.cells):
                return row[self.index]
        # In another language, it is the row above the students that has a label and no id.
        first_line = min(row.line for row in self.sheet.people)
        for row in others:
            if self.sheet.is_canvas_gradebook and row.line < first_line and row[0]:
                return row[self.index]
        return ""


def find_column(sheet: Sheet, assignment: str, wanted: str | None) -> Column:
    """Return the column that is headed `wanted`, or else is named like the assignment.

    Raises NoColumn if there is none. A Moodle worksheet has one column for any assignment.
    """
    sheet.table.require_text()
    headings, path = sheet.table.headings, sheet.table.path
    taken = {i for key, i in sheet.columns.items() if key not in _MAY_HOLD_MARKS}
    others = {i: heading for i, heading in enumerate(headings) if heading and i not in taken}
    decimal_comma = _decimal_comma(sheet, list(others))
    if not wanted and "grade" in sheet.columns:
        return Column(sheet, sheet.columns["grade"], decimal_comma)
    if not wanted and sheet.is_worksheet:
        raise ask_for(sheet.table, "grade", "the grades")
    name = wanted or assignment
    found = [i for i, heading in others.items() if heading == name.strip()] if wanted else []
    found = found or [i for i, heading in others.items() if _key(_title(heading)) == _key(name)]
    if len(found) != 1:
        problem = "several columns are" if found else "no column is"
        items = [i for i, heading in others.items() if _item(heading)]
        choices = "".join(f"\n  {others[i]}" for i in found or items or others)
        error = UserError if found else NoColumn
        raise error(
            f"{path}: {problem} named like {name!r}. Pass --column with one of:{choices or ' none'}"
        )
    item = _item(headings[found[0]])
    if fold(item.get("form") or "") not in ("", "score"):
        raise UserError(
            f"{path}: the column {headings[found[0]]!r} does not show points. "
            "Set its primary display to Score in the LMS, and download the file again."
        )
    return Column(sheet, found[0], decimal_comma)


def _item(heading: str) -> dict[str, str | None]:
    matches = (pattern.fullmatch(unicodedata.normalize("NFKC", heading)) for pattern in _ITEMS)
    return next((match.groupdict() for match in matches if match), {})


def _title(heading: str) -> str:
    return _item(heading).get("title") or heading


def _key(title: str) -> list[str]:
    """Return a key that is equal for `01-mean` and `1 Mean`, but not for `Lab 1.1` and `Lab 11`."""
    pieces = re.findall(r"\d+|\D+", " ".join(words(title)))
    pieces = [piece.replace(" ", "") for piece in pieces]
    return [piece.lstrip("0") or "0" for piece in pieces if piece]


def _decimal_comma(sheet: Sheet, columns: list[int]) -> bool:
    for row in sheet.table.rows:
        for column in columns:
            if number := re.fullmatch(r"[\d.,]*\d([.,])(\d\d?|\d{4,})", row[column]):
                return number[1] == ","
    return sheet.table.delimiter == ";"
