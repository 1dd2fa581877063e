"""Sheets with a row for each student: class lists, gradebooks, worksheets and lists of times."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.lms import people
from autograder.lms.columns import KEYS, find_columns, is_data, rate
from autograder.lms.people import LASTING, Kind, Person, fold, words
from autograder.lms.table import Row, Table, read_table
from autograder.lms.times import day_first, read_time
from autograder.lms.worksheet_layout import IDENTIFIER

_NO_VALUE = ("", "-", "n/a", "#n/a", "null")
_NO_STUDENT = ("studenttest", "teststudent", "pointspossible")
_SUMMARIES = ("total", "totals", "grandtotal", "average")
_STAFF = ("instructor", "teacher", "ta", "teachingassistant", "grader", "designer", "observer")
_WANTED = (
    "a column headed Username, Email, Student ID or id. If its heading is another, "
    "pass --heading login=HEADING, --heading email=HEADING or --heading number=HEADING"
)


@dataclass(frozen=True)
class Sheet:
    table: Table
    columns: dict[str, int]  # by the keys in wording.py
    people: dict[Row, Person]
    skipped: tuple[str, ...]  # rows that are no student, as lines to print
    remarks: tuple[str, ...] = ()  # on columns that their headings did not settle, likewise
    named: Mapping[str, str] = field(default_factory=dict)  # the headings that the user gave

    @cached_property
    def is_worksheet(self) -> bool:
        return any(person.values("moodle") for person in self.people.values())

    @cached_property
    def is_canvas_gradebook(self) -> bool:
        return _id_is_canvas(self.columns)


def read_sheet(path: Path, named: Mapping[str, str] = {}) -> Sheet:
    """Read a sheet. `named` gives the heading for any of `KEYS`, or "" if it has no such column."""
    if unknown := [key for key in named if key not in KEYS]:
        raise UserError(f"--heading: {unknown[0]!r} is not a key. Use one of {', '.join(KEYS)}.")
    table = read_table(path, partial(rate, named=named), _WANTED, is_data)
    columns, remarks = find_columns(table, named)
    students, skipped = {}, []
    for row in table.rows:
        person, where = _person(path, row, columns), f"Line {row.line} was skipped"
        pretend = fold(person.name) in _NO_STUDENT or fold(row[0]) in _NO_STUDENT
        if pretend and not (person.values("number") or person.values("email")):
            continue
        if fold(row[columns.get("role")]) in _STAFF:
            skipped.append(f"{where}: {person.name} has the role {row[columns['role']]}.")
        elif row is table.rows[-1] and _is_summary(row, person):
            skipped.append(f"{where}: {row[0]} is not a student.")
        elif person.ids:
            students[row] = person
        elif fold(person.name):
            skipped.append(f"{where}: {person.name} has no login, email address or number.")
    if not students:
        raise UserError(f"{path} has no row with a student's id. It needs {_WANTED}.")
    return Sheet(
        table, columns, _with_all_sections(students), tuple(skipped), tuple(remarks), named
    )


def distinct(sheet: Sheet) -> dict[Row, Person]:
    """Return each person once, as a student of two sections has two rows. No id may be shared."""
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
    """Return when each student handed in. Rows without a time are left out."""
    time, day = sheet.columns.get("time"), sheet.columns.get("day")
    if time is None:
        raise UserError(
            f"{sheet.table.path} has no column of times. "
            "Head one `time`, or pass --heading time=HEADING."
        )
    texts = {
        row: row[time] if day in (None, time) else f"{row[day]} {row[time]}"
        for row in sheet.people
        if row[time].casefold() not in _NO_VALUE
    }
    return read_cell_times(sheet, texts, zone)


def read_cell_times(sheet: Sheet, texts: Mapping[Row, str], zone: tzinfo) -> dict[Row, datetime]:
    """Read a time for each row. One date among them may show whether the day comes first."""
    order, times = day_first(texts.values()), {}
    for row, text in texts.items():
        try:
            times[row] = read_time(text, zone, order)
        except ValueError as error:
            raise UserError(f"{sheet.table.path}, line {row.line}: {error}.") from None
    return times


def _is_summary(row: Row, person: Person) -> bool:
    """Say whether a row is one that a spreadsheet's user added, with a word where an id goes."""
    return fold(row[0]) in _SUMMARIES and [value for _, value in person.ids] == [row[0]]


def _with_all_sections(students: dict[Row, Person]) -> dict[Row, Person]:
    """Give each of a student's rows all their sections, so that the rows are one person."""
    sections = defaultdict(set)
    for person in students.values():
        if person.section:
            sections[person.ids, person.name].add(person.section)
    return {
        row: replace(person, section=", ".join(sorted(sections[person.ids, person.name])))
        for row, person in students.items()
    }


def _id_is_canvas(columns: Mapping[str, int]) -> bool:
    return "id" in columns and ("sis" in columns or {"student", "section"} <= columns.keys())


def _person(path: Path, row: Row, columns: dict[str, int]) -> Person:
    cells = {key: row[column] for key, column in columns.items()}
    group, section = (
        "" if cells.get(key, "").casefold() in _NO_VALUE else cells[key]
        for key in ("group", "section")
    )
    # Moodle writes a sentence there for a student who is in no group, or in several.
    is_sentence = group.endswith("。") or (group.endswith(".") and len(words(group)) > 5)
    if "identifier" in cells and is_sentence:
        group = ""
    person = people.named(_name(cells), _ids(path, row, columns), group)
    return replace(person, section=section)


def _name(cells: Mapping[str, str]) -> str:
    name = cells.get("name") or cells.get("student", "")
    first, last = cells.get("first", ""), cells.get("last", "")
    if first and not last and not set(words(first)) & set(words(name)):
        last = cells.get("name", "")  # beside a first name, `Nom` or `Name` is the surname
    if last or (first and not name):
        return f"{last.replace(',', '')}, {first or name}"
    return name


def _ids(path: Path, row: Row, columns: dict[str, int]) -> list[tuple[Kind, str]]:
    cells = {key: row[column] for key, column in columns.items()}
    kinds: dict[str, Kind] = {"login": "login", "number": "number", "email": "email"}
    kinds["id"] = "canvas" if _id_is_canvas(columns) else "label"
    kinds["canvas"] = "canvas"
    if participant := IDENTIFIER.fullmatch(cells.get("identifier", "")):
        cells["identifier"], kinds["identifier"] = participant[2], "moodle"
    if not kinds.keys() & cells.keys() or {"student", "name"} <= cells.keys():
        kinds["student" if "student" in cells else "name"] = "label"
    ids = [(kind, _id(cells.get(key, ""))) for key, kind in kinds.items()]
    rounded = [pair for pair in ids if re.fullmatch(r"\d([.,]\d+)?E\+\d+", pair[1], re.I)]
    ids = [pair for pair in ids if pair not in rounded and pair[1]]
    if rounded and not any(kind in LASTING for kind, _ in ids):
        raise UserError(
            f"{path}, line {row.line}: a spreadsheet has rounded the id to {rounded[0][1]}. "
            "Use the file as it was downloaded."
        )
    return ids


def _id(cell: str) -> str:
    """Return an id without what Brightspace and spreadsheets put around it."""
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", cell)))
    text = text.lstrip("#'=").strip('"').strip()
    if re.fullmatch(r"\d{1,3}([,\s]\d{3})+(\.0+)?|\d+[.,]0{1,2}", text):
        text = re.sub(r"[.,]0{1,2}$|[,\s]", "", text)
    return text if fold(text) and text.casefold() not in _NO_VALUE else ""
