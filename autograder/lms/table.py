"""A table in a text file, which can be written back with every other byte as it was."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bs4.dammit import UnicodeDammit

from autograder.errors import UserError

MAX_MB = 50
HEADER_WITHIN = 30  # rows: a title may stand above the headings


@dataclass(frozen=True)
class Row:
    line: int  # counted from 1
    start: int  # offset in the text
    cells: tuple[str, ...]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    headings: tuple[str, ...]
    rows: tuple[Row, ...]  # below the headings, and not empty
    delimiter: str
    text: str
    encoding: str
    mark: bytes  # of byte order

    def with_column(self, column: int, values: Mapping[Row, str]) -> bytes:
        """The file with new `values` in one column."""
        stop = re.escape(self.delimiter)
        field = re.compile(rf'(?: *"(?:[^"]|"")*")?[^{stop}\r\n]*')
        pieces, done = [], 0
        for row in sorted(values, key=lambda row: row.start):
            end = row.start - 1
            for _ in range(min(column + 1, len(row.cells))):
                cell = field.match(self.text, end + 1)
                assert cell  # the pattern also matches nothing
                start, end = cell.span()
            absent = max(0, column + 1 - len(row.cells))  # a spreadsheet may cut a row short
            value = values[row]
            if self.delimiter in value or (not absent and self.text.startswith('"', start)):
                value = f'"{value}"'
            pieces += [self.text[done : end if absent else start], self.delimiter * absent, value]
            done = end
        return self.mark + "".join([*pieces, self.text[done:]]).encode(self.encoding)


def decode(content: bytes) -> tuple[str, str]:
    """Text and its encoding. Blackboard writes UTF-16, and Excel writes Windows-1252."""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def read_table(path: Path, rate: Callable[[tuple[str, ...]], int], wanted: str) -> Table:
    """The headings are the row that `rate` likes best. `wanted` says what it looks for."""
    if path.stat().st_size > MAX_MB * 2**20:
        raise UserError(f"{path} is over {MAX_MB} MB, too large for a class list or a gradebook.")
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive. Save the sheet as CSV, and use that.")
    text, encoding = decode(content)
    candidates = [
        (rate(row.cells), -position, delimiter)
        for delimiter in ",;\t|"
        for position, row in enumerate(_rows(path, text, delimiter, HEADER_WITHIN))
    ]
    rating, position, delimiter = max(candidates, key=lambda one: one[:2], default=(0, 0, ","))
    if not rating:
        raise UserError(f"{path}: no row of headings was found. It needs {wanted}.")
    header, *rows = _rows(path, text, delimiter)[-position:]
    rows = [row for row in rows if row.cells != header.cells]
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise UserError(
                f"{path}, line {row.line}: there are more cells than headings. "
                f"Put double quotes around a cell that holds {delimiter!r}."
            )
    mark = content[: len(content) - len(text.encode(encoding))]
    return Table(path, header.cells, tuple(rows), delimiter, text, encoding, mark)


def _rows(path: Path, text: str, delimiter: str, sample: int | None = None) -> list[Row]:
    """The rows that are not empty, or a `sample` of the first ones."""
    stream = io.StringIO(text, newline="")
    lines = iter(stream.readline, "")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    line, start = 1, 0
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(Row(line, start, tuple(cell.strip() for cell in cells)))
            if len(rows) == sample:
                break
            if not sample and text.count('"', start, stream.tell()) % 2 and "\n" in "".join(cells):
                raise csv.Error("a double quote is never closed")
            line, start = reader.line_num + 1, stream.tell()
    except csv.Error as error:
        if not sample:
            raise UserError(f"{path}, line {line}: {error}. Download the file again.") from None
    return rows
