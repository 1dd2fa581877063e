"""The cells of an Excel workbook, as the text that a CSV file would hold."""

import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from autograder.errors import UserError

MAX_MB = 100  # unpacked
MAX_CELLS = 5_000_000
_EXACT_DIGITS = 15  # Excel rounds a longer number


def read_workbook(path: Path) -> dict[str, list[tuple[str, ...]]]:
    """Return the rows of each visible sheet, by the sheet's name."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MB * 2**20:
                raise _too_large(path)
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            return _sheets(path)
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file
        raise UserError(
            f"{path} is not an .xlsx workbook, or it is damaged. "
            "Save the sheet as CSV, and use that."
        ) from None


def _sheets(path: Path) -> dict[str, list[tuple[str, ...]]]:
    sheets: dict[str, list[tuple[str, ...]]] = {}
    count = 0
    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            # Some programs record a wrong size, which would cut rows off.
            sheet.reset_dimensions()
            rows = sheets[sheet.title] = []
            for cells in sheet.iter_rows():
                count += len(cells) + 1
                if count > MAX_CELLS:
                    raise _too_large(path)
                rows.append(tuple(_text(cell.value, cell.number_format) for cell in cells))
    return sheets


def _text(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
        # A date without a time must not become midnight.
        if is_datetime(number_format) == "date" and value.time() == datetime.min.time():
            return str(value.date())
        return str(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return unescape(str(value)).strip()
    if "%" in number_format:
        return f"{value * 100:g}%"
    text = f"{value:.{_EXACT_DIGITS}G}"
    if text.isdigit() and re.fullmatch("0+", number_format):
        return text.zfill(len(number_format))  # as a student number is shown
    return text


def _too_large(path: Path) -> UserError:
    return UserError(f"{path} is too large. Save the one sheet as CSV, and use that.")
