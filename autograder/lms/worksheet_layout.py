"""The columns of a Moodle grading worksheet in any language, told by their order and content.

Moodle writes them in this order, and those in brackets only for some assignments:

    identifier, [name, other ids], status, [opens, due, cutoff], [group], [marker],
    grade, maximum, [workflow state], changeable, time, [online text], marked, [comments]
"""

import re
from collections.abc import Collection, Mapping

from autograder.lms.people import fold
from autograder.lms.table import Cells, Table
from autograder.lms.wording import PARTICIPANT

IDENTIFIER = re.compile(r"(\D+?)\s*(\d+)")
NEVER = ("", "-")
_WITH_PARTS = re.compile(r"\D+ -( |$)")  # a status like "Submitted for grading - Graded"
_NUMBER = re.compile(r"\d[\d.,]*")


def is_participant(cells: Cells) -> bool:
    """Say whether a row looks like one of a worksheet's."""
    identifier = IDENTIFIER.fullmatch(cells[0])
    if not identifier:
        return False
    has_time = any(cell == "-" or is_date(cell) for cell in cells[5:])
    return has_time or fold(identifier[1]) in PARTICIPANT


def is_date(cell: str) -> bool:
    """Say whether a cell looks like a date with a time, in any language."""
    has_clock = re.search(r"\d(:| ?h ?)\d\d|\d{4}\D+\d\d?\.\d\d", cell)
    return bool(has_clock) and len(cell) < 80 and len(re.findall(r"\d+", cell)) >= 4


def identifier_column(table: Table, ids: Collection[int]) -> int | None:
    """Return the column of participant numbers. The headings of the columns `ids` say otherwise.

    Logins like `s123` have the same shape, so the word or the layout must be Moodle's too.
    """
    columns = contents(table)
    has_layout = "marked" in by_layout(table, {})
    for column, cells in enumerate(columns):
        prefixes = {fold(match[1]) for cell in cells if (match := IDENTIFIER.fullmatch(cell))}
        if len(prefixes) != 1:
            continue
        signs = [prefixes <= PARTICIPANT, has_layout and column == 0]
        if all(signs) or (any(signs) and column not in ids):
            return column
    return None


def is_english(table: Table) -> bool:
    """Say whether a worksheet's headings are English, so that an unknown one is none of ours."""
    return "identifier" in map(fold, table.headings)


def contents(table: Table) -> list[set[str]]:
    """Return what each column holds in the participants' rows."""
    rows = [row for row in table.rows if any(map(IDENTIFIER.fullmatch, row.cells[:1]))]
    return [{row[column] for row in rows or table.rows} for column in range(len(table.headings))]


def by_layout(table: Table, known: Mapping[str, int]) -> dict[str, int]:
    """Return the columns that their place leaves in no doubt, given the `known` ones."""
    columns = contents(table)
    found = _grade_columns(columns)
    if found is None or known.get("identifier", 0) != 0:
        return {}
    grade, changeable = found
    layout = {"grade": grade, "maximum": grade + 1, "changeable": changeable}
    times = [i for i in range(changeable + 1, len(columns)) if _holds_times(columns[i])]
    if len(times) > 1:
        layout["time"], layout["marked"] = times[:2]
    status = known["status"] if "status" in known else _status(columns[:grade])
    if status is None:
        return layout
    layout["status"] = status
    if status > 1 and "name" not in known:
        layout["name"] = 1
    rest = list(range(status + 1, grade))
    if len(rest) >= 3 and all(_holds_dates(columns[i]) for i in rest[:3]):
        layout["opens"], layout["due"], layout["cutoff"] = rest[:3]
        rest = rest[3:]
    # A marker's column comes only with a workflow state, and alone it looks like the group's.
    has_workflow = changeable == grade + 3
    fits_group = len(rest) == (2 if has_workflow else 1) and not _holds_dates(columns[rest[0]])
    if fits_group and not is_english(table):
        layout["group"] = rest[0]
    return layout


def _grade_columns(columns: list[set[str]]) -> tuple[int, int] | None:
    """Return the column of grades, and the one that says whether they can be changed."""
    for changeable in reversed(range(4, len(columns) - 1)):
        if not (_holds_yes_or_no(columns[changeable]) and _holds_times(columns[changeable + 1])):
            continue
        for maximum in (changeable - 1, changeable - 2):
            if _holds_maximum(columns[maximum], columns[maximum - 1]):
                return maximum - 1, changeable
    return None


def _status(columns: list[set[str]]) -> int | None:
    """Return the column of statuses among those before the grades, if only one can be it."""
    dates = [i for i, cells in enumerate(columns) if _holds_times(cells)]
    # No status is blank.
    texts = [i for i in range(1, len(columns)) if i not in dates and all(columns[i])]
    if dates:
        return max((i for i in texts if i < dates[0]), default=None)
    emails = [i for i in texts if any("@" in cell for cell in columns[i])]
    after_ids = [i for i in texts if i > max(emails, default=1)] or texts[:1]
    with_parts = [i for i in after_ids if any(map(_WITH_PARTS.match, columns[i]))]
    without_digits = [i for i in after_ids if not re.search(r"\d", "".join(columns[i]))]
    likely = with_parts or without_digits
    return likely[0] if len(likely) == 1 else None


def _holds_times(cells: set[str]) -> bool:
    return any(cells) and _holds_dates(cells)


def _holds_dates(cells: set[str]) -> bool:
    """Unlike `_holds_times`, this is true of a blank column."""
    return all(cell in NEVER or (is_date(cell) and not _WITH_PARTS.match(cell)) for cell in cells)


def _holds_yes_or_no(cells: set[str]) -> bool:
    return len(cells) <= 2 and all(fold(cell) and re.fullmatch(r"\D{1,12}", cell) for cell in cells)


def _holds_maximum(cells: set[str], grades: set[str]) -> bool:
    if len(cells) != 1:
        return False
    (maximum,) = cells
    if "\n" in maximum:  # a scale has a line for each of its grades
        return True
    return all(_NUMBER.fullmatch(cell) for cell in {maximum, *filter(None, grades)})
