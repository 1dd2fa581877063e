"""Which column of a sheet holds what: as the user says, or by its heading, or by its content."""

import re
from collections.abc import Mapping

from autograder.errors import UserError
from autograder.lms import worksheet_layout
from autograder.lms.people import fold
from autograder.lms.table import Cells, Table
from autograder.lms.wording import HEADINGS, WORKSHEET_HEADINGS

KEYS = tuple(key for key in (*HEADINGS, *WORKSHEET_HEADINGS) if key != "sis")  # for --heading
_IDS = {"login", "number", "email", "id", "canvas"}
_NAMES = {"name", "student", "first", "last"}
_EMAIL = re.compile(r"[^\s@,;|]+@[^\s@,;|]+\.\w+")


def rate(cells: Cells, named: Mapping[str, str]) -> int:
    """Say how much a row looks like the headings of a list of students."""
    keys = set(_by_heading(cells, HEADINGS))
    keys |= {key for key, heading in named.items() if heading and _headed(cells, heading)}
    return len(keys) if keys & {*_IDS, "identifier", "student", "name"} else 0


def is_data(cells: Cells) -> bool:
    """Say whether a row is surely about a student."""
    return any(map(_EMAIL.fullmatch, cells)) or worksheet_layout.is_participant(cells)


def find_columns(table: Table, named: Mapping[str, str]) -> tuple[dict[str, int], list[str]]:
    """Return the columns by key, and remarks on those that headings did not settle."""
    columns = _as_named(table, named)

    def add(found: Mapping[str, int]) -> None:
        taken = set(columns.values())
        for key, column in found.items():
            if key not in columns and key not in named and column not in taken:
                columns[key] = column

    headed = _by_heading(table.headings, HEADINGS)
    identifier = worksheet_layout.identifier_column(table, headed.values())
    if identifier is not None and "identifier" not in headed:
        add({"identifier": identifier})
    add(headed)
    if "canvas" in columns:
        _read_user_id_as_number(table, columns, named)
    is_worksheet = "identifier" in columns
    if is_worksheet:
        add(_by_heading(table.headings, WORKSHEET_HEADINGS))
        add(worksheet_layout.by_layout(table, columns))
        _refuse_unknown_times(table, columns, named)
    remarks = []
    # Beside a known id, an address under an unknown heading may be an adviser's.
    if not columns.keys() & ({"email"} if is_worksheet else _IDS) and "email" not in named:
        add(_emails(table, columns))
        if "email" in columns:
            remarks.append(f"Email addresses were read from {table.headings[columns['email']]!r}.")
            if not columns.keys() & _NAMES:
                remarks.append(
                    "No column of names is known. If there is one, pass --heading name=HEADING, "
                    "or --heading first=HEADING --heading last=HEADING."
                )
    return columns, remarks


def ask_for(table: Table, key: str, what: str) -> UserError:
    """Return the error that asks the user to name a column."""
    return UserError(
        f"{table.path}: cannot tell which column has {what}. Pass --heading {key}=HEADING, "
        f"or --heading {key}= if there is none. {_listed(table)}"
    )


def _listed(table: Table) -> str:
    return f"The headings are: {', '.join(filter(None, table.headings))}."


def _by_heading(headings: Cells, spellings: Mapping[str, str]) -> dict[str, int]:
    folded = [fold(heading) for heading in headings]
    found = {}
    for key, choices in spellings.items():
        if present := [choice for choice in choices.split() if choice in folded]:
            found[key] = folded.index(present[0])
    return found


def _headed(headings: Cells, wanted: str) -> list[int]:
    exact = [i for i, heading in enumerate(headings) if heading == wanted.strip()]
    return exact or [i for i, one in enumerate(headings) if one and fold(one) == fold(wanted)]


def _as_named(table: Table, named: Mapping[str, str]) -> dict[str, int]:
    """An empty heading says that the sheet has no such column."""
    columns = {}
    for key, heading in named.items():
        if not heading:
            continue
        found = _headed(table.headings, heading)
        if len(found) != 1:
            problem = "several columns are" if found else "no column is"
            raise UserError(
                f"{table.path}: {problem} headed {heading!r} (--heading {key}). {_listed(table)}"
            )
        columns[key] = found[0]
    return columns


def _read_user_id_as_number(
    table: Table, columns: dict[str, int], named: Mapping[str, str]
) -> None:
    """In Canvas's list of groups, `user_id` is the student number and not a login."""
    for column in _headed(table.headings, "user_id"):
        if columns.get("login") == column and "login" not in named:
            del columns["login"]
        if column not in columns.values() and "number" not in named:
            columns.setdefault("number", column)


def _emails(table: Table, known: Mapping[str, int]) -> dict[str, int]:
    # In a worksheet, students and markers write the later columns.
    end = known.get("status", known.get("grade", len(table.headings)))
    found: dict[Cells, int] = {}  # logins may be the same addresses
    for column in range(end):
        cells = tuple(row[column] for row in table.rows)
        addresses = [cell for cell in cells if _EMAIL.fullmatch(cell)]
        if column not in known.values() and 2 * len(addresses) > len(list(filter(None, cells))):
            found.setdefault(cells, column)
    if len(found) > 1:
        raise ask_for(table, "email", "the students' email addresses")
    return {"email": min(found.values())} if found else {}


def _refuse_unknown_times(table: Table, known: Mapping[str, int], named: Mapping[str, str]) -> None:
    """A column of times that went unread could hide late work, or a later deadline."""
    settled = {*known, *named}
    for column, cells in enumerate(worksheet_layout.contents(table)):
        if column in known.values() or not any(map(worksheet_layout.is_date, cells)):
            continue
        if "time" not in settled:
            raise ask_for(table, "time", "the times of submission")
        if column < known.get("time", 0) and not {"due", "status"} <= settled:
            if "status" not in settled:
                raise ask_for(table, "status", "each submission's status")
            raise ask_for(table, "due", "each student's due date")
