"""A table in a text file or a workbook. Text is written back with every other byte as it was."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bs4.dammit import UnicodeDammit

from autograder.errors import UserError

MAX_MB = 50
HEADER_WITHIN = 30  # rows: a title may stand above the headings

Cells = tuple[str, ...]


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
    is_workbook: bool = False

    def require_text(self) -> None:
        """Refuse a workbook as a file to write marks into."""
        if self.is_workbook:
            raise UserError(
                f"{self.path} is a workbook, and marks can only be filled into a text file. "
                "Download the gradebook as CSV, and use that."
            )

    def with_columns(self, values: Mapping[int, Mapping[Row, str]]) -> bytes:
        """Return the file with new `values`, which are given by column and then by row."""
        self.require_text()
        changes: dict[Row, dict[int, str]] = {}
        for column, cells in values.items():
            for row, value in cells.items():
                changes.setdefault(row, {})[column] = value
        pieces, done = [], 0
        for row in sorted(changes, key=lambda row: row.start):
            fields = self._fields(row)
            pieces.append(self.text[done : row.start])
            done = row.start + len(self.delimiter.join(fields))
            for column, value in changes[row].items():
                while len(fields) <= column:  # a spreadsheet may cut a row short
                    fields.append("")
                if fields[column].startswith('"') or set(value) & {self.delimiter, *'"\r\n'}:
                    value = '"' + value.replace('"', '""') + '"'
                fields[column] = value
            pieces.append(self.delimiter.join(fields))
        return self.mark + "".join([*pieces, self.text[done:]]).encode(self.encoding)

    def _fields(self, row: Row) -> list[str]:
        """Return a row's cells as they are written, with their quotes and spaces."""
        pattern = re.compile(rf'(?: *"(?:[^"]|"")*")?[^{re.escape(self.delimiter)}\r\n]*')
        fields, start = [], row.start
        for _ in row.cells:
            field = pattern.match(self.text, start)
            assert field  # the pattern also matches nothing
            fields.append(field[0])
            start = field.end() + 1
        return fields


def decode(content: bytes) -> tuple[str, str]:
    """Return the text and its encoding. Blackboard writes UTF-16, and Excel Windows-1252."""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def read_table(
    path: Path,
    rate: Callable[[Cells], int],
    wanted: str,
    is_data: Callable[[Cells], bool] = lambda cells: False,
) -> Table:
    """Read a table whose headings are the row that `rate` likes best. `wanted` describes them.

    If it likes no row, the headings are the row above the first one that `is_data`.
    """
    if path.stat().st_size > MAX_MB * 2**20:
        raise UserError(f"{path} is over {MAX_MB} MB, too large for a class list or a gradebook.")
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(
            f"{path} is an old or a locked workbook. Save the sheet as CSV, and use that."
        )
    if content.startswith(b"PK\x03\x04"):
        table = _from_workbook(path, rate, is_data)
    else:
        table = _from_text(path, content, rate, is_data)
    if table is None:
        raise UserError(f"{path}: no row of headings was found. It needs {wanted}.")
    return table


@dataclass(frozen=True)
class _Header:
    position: int  # among the rows that are not empty
    rating: int
    width: int = 0  # decides between headers that `rate` does not know


def _header(
    rows: Sequence[Row], rate: Callable[[Cells], int], is_data: Callable[[Cells], bool]
) -> _Header | None:
    sample = [row.cells for row in rows[:HEADER_WITHIN]]
    ratings = [0 if is_data(cells) else rate(cells) for cells in sample]
    if any(ratings):
        return _Header(ratings.index(max(ratings)), max(ratings))
    first = next((position for position, cells in enumerate(sample) if is_data(cells)), 0)
    if first == 0:
        return None
    width = len(list(filter(None, sample[first - 1])))
    if width < len(list(filter(None, sample[first]))):
        return None  # that row is a title
    return _Header(first - 1, 0, width)


def _from_workbook(
    path: Path, rate: Callable[[Cells], int], is_data: Callable[[Cells], bool]
) -> Table | None:
    from autograder.lms.workbook import read_workbook  # openpyxl is slow to import

    tables = {}
    for name, lines in read_workbook(path).items():
        rows = [Row(line, 0, cells) for line, cells in enumerate(lines, 1) if any(cells)]
        if header := _header(rows, rate, is_data):
            headings = rows[header.position].cells
            below = tuple(row for row in rows[header.position :] if row.cells != headings)
            tables[name] = Table(path, headings, below, "", "", "", b"", is_workbook=True)
    if len(tables) > 1:
        raise UserError(
            f"{path} has several sheets that may be meant: {', '.join(tables)}. "
            "Save the right one as CSV, and use that."
        )
    return next(iter(tables.values()), None)


def _from_text(
    path: Path, content: bytes, rate: Callable[[Cells], int], is_data: Callable[[Cells], bool]
) -> Table | None:
    text, encoding = decode(content)
    headers = {}
    for delimiter in ",;\t|":
        if found := _header(_rows(path, text, delimiter, HEADER_WITHIN), rate, is_data):
            headers[delimiter] = found
    if not headers:
        return None
    delimiter, best = max(
        headers.items(), key=lambda one: (one[1].rating, one[1].width, -one[1].position)
    )
    header, *rows = _rows(path, text, delimiter)[best.position :]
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
    """Return the rows that are not empty, or a `sample` of the first ones."""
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
