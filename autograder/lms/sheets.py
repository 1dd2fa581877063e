"""Sheets with a row for each student: class lists, gradebooks, worksheets and lists of times."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

from autograder.errors import UserError
from autograder.lms.people import LASTING, Kind, Person, fold, named
from autograder.lms.table import Row, Table, read_table
from autograder.lms.times import day_first, read_time

# What each column may be called, as `fold` leaves it. An earlier spelling wins.
HEADINGS = {
    "login": "sisloginid username loginid login netid userid user",
    "number": "sisuserid orgdefinedid idnumber studentnumber studentno studentid sid "
    "matriculationnumber number",
    "email": "emailaddress email mail",
    "id": "id",
    "identifier": "identifier",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "name": "fullname name studentname",
    "student": "student",
    "section": "section",
    "sis": "sisloginid sisuserid",  # with the two above, it shows that `ID` is Canvas's own
    "group": "group",
    "role": "role",
    "time": "lastmodifiedsubmission submissiontime submittedat datesubmitted submissiondate "
    "timesubmitted timestamp submitted datetime time date",
    "day": "date",
}
_NO_VALUE = ("", "-", "n/a", "#n/a", "null")
_NO_STUDENT = ("studenttest", "teststudent", "pointspossible")
_STAFF = ("instructor", "teacher", "ta", "teachingassistant", "grader", "designer", "observer")
_WANTED = (
    "a column headed Username, Email, Student ID or id. "
    "If the LMS wrote other headings, set its language to English and download the file again"
)


@dataclass(frozen=True)
class Sheet:
    table: Table
    columns: dict[str, int]  # by the keys of HEADINGS
    people: dict[Row, Person]
    skipped: tuple[str, ...]  # rows that are no student, as lines to print

    @cached_property
    def is_worksheet(self) -> bool:
        return any(person.values("moodle") for person in self.people.values())


def read_sheet(path: Path) -> Sheet:
    table = read_table(path, lambda cells: _rate(_columns(cells)), _WANTED)
    columns = _columns(table.headings)
    people, skipped = {}, []
    for row in table.rows:
        person, where = _person(path, row, columns), f"Line {row.line} was skipped"
        pretend = fold(person.name) in _NO_STUDENT or fold(row[0]) in _NO_STUDENT
        if pretend and not (person.values("number") or person.values("email")):
            continue
        if fold(row[columns.get("role")]) in _STAFF:
            skipped.append(f"{where}: {person.name} has the role {row[columns['role']]}.")
        elif person.ids:
            people[row] = person
        elif fold(person.name):
            skipped.append(f"{where}: {person.name} has no login, email address or number.")
    if not people:
        raise UserError(f"{path} has no row with a student's id. It needs {_WANTED}.")
    return Sheet(table, columns, people, tuple(skipped))


def distinct(sheet: Sheet) -> dict[Row, Person]:
    """Each person once, as a student of two sections has two rows. No id may be shared."""
    owners: dict[tuple[Kind, str], Row] = {}
    found = {}
    for row, person in sheet.people.items():
        for kind, value in person.ids:
            first = owners.setdefault((kind, value.casefold()), row)
            if (sheet.people[first].ids, sheet.people[first].name) != (person.ids, person.name):
                raise UserError(
                    f"{sheet.table.path}, lines {first.line} and {row.line}: two students have "
                    f"the {kind} {value}. Correct one of them."
                )
        if first is row:
            found[row] = person
    return found


def read_times(sheet: Sheet, zone: tzinfo) -> dict[Row, datetime]:
    """When each student handed in. Rows without a time are left out."""
    path, time, day = sheet.table.path, sheet.columns.get("time"), sheet.columns.get("day")
    if time is None:
        raise UserError(f"{path} has no column of times. Head one `time`.")
    texts = {
        row: row[time] if day in (None, time) else f"{row[day]} {row[time]}"
        for row in sheet.people
        if row[time].casefold() not in _NO_VALUE
    }
    order, times = day_first(texts.values()), {}
    for row, text in texts.items():
        try:
            times[row] = read_time(text, zone, order)
        except ValueError as error:
            raise UserError(f"{path}, line {row.line}: {error}.") from None
    return times


def _columns(headings: tuple[str, ...]) -> dict[str, int]:
    folded = [fold(heading) for heading in headings]
    found = {}
    for column, spellings in HEADINGS.items():
        if present := [spelling for spelling in spellings.split() if spelling in folded]:
            found[column] = folded.index(present[0])
    return found


def _rate(columns: dict[str, int]) -> int:
    identifying = {"login", "number", "email", "id", "identifier", "student", "name"}
    return len(columns) if identifying & columns.keys() else 0


def _person(path: Path, row: Row, columns: dict[str, int]) -> Person:
    cells = {column: row[position] for column, position in columns.items()}
    kinds: dict[str, Kind] = {"login": "login", "number": "number", "email": "email"}
    name = cells.get("name") or cells.get("student", "")
    if "id" in cells and "section" in cells and cells.keys() & {"student", "sis"}:
        kinds["id"] = "canvas"
    elif "id" in cells:
        kinds["id"] = "label"
    if participant := re.fullmatch(r"\D+?\s*(\d+)", cells.get("identifier", "")):
        cells["identifier"], kinds["identifier"] = participant[1], "moodle"
    if not kinds.keys() & cells.keys() or {"student", "name"} <= cells.keys():
        kinds["student" if "student" in cells else "name"] = "label"
    ids = [(kind, _id(cells.get(column, ""))) for column, kind in kinds.items()]
    rounded = [pair for pair in ids if re.fullmatch(r"\d([.,]\d+)?E\+\d+", pair[1], re.I)]
    ids = [pair for pair in ids if pair not in rounded and pair[1]]
    if rounded and not any(kind in LASTING for kind, _ in ids):
        raise UserError(
            f"{path}, line {row.line}: a spreadsheet has rounded the id to {rounded[0][1]}. "
            "Use the file as it was downloaded."
        )
    group = "" if cells.get("group") in _NO_VALUE else cells.get("group", "")
    if cells.get("last") or (cells.get("first") and not name):
        name = f"{cells.get('last', '').replace(',', '')}, {cells.get('first') or name}"
    return named(name, ids, group)


def _id(cell: str) -> str:
    """Without what Brightspace and spreadsheets put around an id."""
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", cell)))
    text = text.lstrip("#'=").strip('"').strip()
    if re.fullmatch(r"\d{1,3}([,\s]\d{3})+(\.0+)?|\d+[.,]0{1,2}", text):
        text = re.sub(r"[.,]0{1,2}$|[,\s]", "", text)
    return text if fold(text) and text.casefold() not in _NO_VALUE else ""
