"""What a Moodle worksheet says of each student's own deadline, and of work that is a draft."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

from autograder.errors import UserError
from autograder.lms.columns import ask_for
from autograder.lms.people import fold, words
from autograder.lms.sheets import Sheet, read_cell_times
from autograder.lms.table import Row
from autograder.lms.wording import ENGLISH_STATUSES, NOT_SUBMITTED
from autograder.lms.worksheet_layout import NEVER, is_english

_PART_OF_A_DATE = re.compile(r"\d{4}|\d[:./]\d")  # unlike "2 days 3 hours late"
_LABEL = re.compile(r"\D*?[:：]\s*")


@dataclass(frozen=True)
class Allowance:
    deadline: datetime | None  # the later of an extension and the row's due date
    draft: bool  # the student has not submitted the work, or not since it was reopened


def read_allowances(sheet: Sheet, zone: tzinfo) -> dict[Row, Allowance]:
    """Return an allowance for each student of a worksheet, and none for any other sheet."""
    if not sheet.is_worksheet:
        return {}
    status, due = sheet.columns.get("status"), sheet.columns.get("due")
    if status is None and not is_english(sheet.table) and "status" not in sheet.named:
        raise ask_for(sheet.table, "status", "each submission's status")
    extended = {row: text for row in sheet.people if (text := _extension(sheet, row, row[status]))}
    extensions = read_cell_times(sheet, extended, zone)
    dated = {row: row[due] for row in sheet.people if row[due] not in NEVER}
    due_dates = read_cell_times(sheet, dated, zone)
    allowances = {}
    for row in sheet.people:
        deadlines = [times[row] for times in (extensions, due_dates) if row in times]
        allowances[row] = Allowance(max(deadlines, default=None), _is_draft(row[status]))
    return allowances


def _parts(status: str) -> list[str]:
    return re.split(r"\s+[-–](?=\s|$)\s*", status)


def _extension(sheet: Sheet, row: Row, status: str) -> str:
    """Return the date of an extension as it is written. Moodle puts no other date in a status."""
    parts = _parts(status)
    dated = [part for part in parts if _PART_OF_A_DATE.search(part) or "extension" in words(part)]
    if not dated:
        return ""
    text = " ".join(dated)  # a site's format for dates may hold a dash
    if fold(parts[0]) in ENGLISH_STATUSES and "extension" not in words(text):
        raise UserError(
            f"{sheet.table.path}, line {row.line}: cannot tell what {text!r} means. Delete it, or "
            "write it like `Extension granted until: 2027-03-05 17:00`."
        )
    label = _LABEL.match(text)
    return (text[label.end() :] if label else "") or text


def _is_draft(status: str) -> bool:
    state = _parts(status)[0]
    # Only the draft's wording has brackets, which is how it is known in other languages.
    has_brackets = re.fullmatch(r"\D+[(（]\D+[)）]", state)
    return bool(has_brackets) or not NOT_SUBMITTED.isdisjoint([*words(state)[:1], fold(state)])
