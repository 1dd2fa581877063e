"""`export --into`: marks into the gradebook that an LMS gave out, ready to upload."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, reading
from autograder.gradebook.facts import Student
from autograder.gradebook.standings import EXCUSED, GRADED
from autograder.grading.export import Caveat, caveat
from autograder.grading.totals import FINAL, Part, course_totals
from autograder.intake.rows import RowOwners, owners_of_rows, refuse_other_worksheet
from autograder.lms.gradebooks import Column, NoColumn, find_column
from autograder.lms.sheets import Sheet, read_sheet
from autograder.lms.table import Row
from autograder.records import Record

TOTAL = "total"  # stands for the course total where an assignment is named


@dataclass
class FilledColumn:
    assignment: str
    heading: str
    max_score: float = 0
    values: dict[Row, str] = field(default_factory=dict)
    scales: set[float | None] = field(default_factory=set)  # None: the file gives no maximum
    strangers: list[str] = field(default_factory=list)  # rows that no student fits
    left_alone: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by cause
    cut: list[str] = field(default_factory=list)  # to the maximum
    replaced: list[tuple[str, str, str]] = field(default_factory=list)  # student, old, new
    by_name: tuple[str, ...] = ()
    absent: dict[str, str] = field(default_factory=dict)  # students with work but no row, and why


class Filled(Record, frozen=True):
    content: bytes
    sheet: Sheet
    columns: tuple[FilledColumn, ...]
    without_column: tuple[str, ...]  # assignments
    caveats: tuple[Caveat, ...]


def fill(
    course: Course,
    assignments: Sequence[str],
    path: Path,
    columns: Sequence[str] = (),
    out_of: float | None = None,
    section: str = "",
    headings: Mapping[str, str] = {},
) -> Filled:
    """With no `assignments`, fill the column of each that has one.

    Each of `columns` is `ASSIGNMENT=HEADING`, or a heading alone if there is one assignment.
    """
    sheet = read_sheet(path, headings)
    keep_out_of_git(course, path)
    filled, caveats = {}, []
    with reading(course, details=False) as book:
        found, without = _find_columns(book, sheet, assignments, columns)
        if out_of and len(found) > 1:
            raise UserError("--out-of is about one column. Name its assignment.")
        for name, column in found.items():
            if name == TOTAL and name not in book.assignments:
                parts, owners = _total_parts(book, sheet)
            else:
                ledger, standings = book.ledger(name), book.standings(name)
                refuse_other_worksheet(book, ledger, sheet)
                owners = owners_of_rows(ledger, book.students, sheet)
                parts = {
                    it.student.key: Part(it.status, it.score, it.max_score) for it in standings
                }
                caveats.append(caveat(ledger, standings))
            filled[column.index] = _fill(name, column, parts, owners, out_of, section)
    content = sheet.table.with_columns({index: it.values for index, it in filled.items()})
    return Filled(content, sheet, tuple(filled.values()), tuple(without), tuple(caveats))


def _find_columns(
    book: Gradebook, sheet: Sheet, assignments: Sequence[str], columns: Sequence[str]
) -> tuple[dict[str, Column], list[str]]:
    wanted = _headings_by_assignment(book, assignments, columns)
    named = [*assignments, *wanted]
    names = list(dict.fromkeys(named if assignments else [*book.under_way(), *named]))
    if sheet.is_worksheet and len(names) > 1:
        raise UserError(
            f"{sheet.table.path} is one assignment's worksheet. Name that assignment: "
            f"autograder export ASSIGNMENT --into {sheet.table.path}"
        )
    found: dict[str, Column] = {}
    for name in names:
        try:
            column = find_column(sheet, name, wanted.get(name))
        except NoColumn:
            if name in named or len(names) == 1:
                raise
            continue
        if rivals := [other for other, it in found.items() if it.index == column.index]:
            raise UserError(
                f"{sheet.table.path}: {rivals[0]} and {name} both fit the column "
                f"{column.heading!r}. Pass --column {name}=HEADING."
            )
        found[name] = column
    if not found:
        raise UserError(
            f"{sheet.table.path} has no column named like an assignment that is under way. "
            "Pass --column ASSIGNMENT=HEADING for each."
        )
    return found, [name for name in names if name not in found]


def _headings_by_assignment(
    book: Gradebook, assignments: Sequence[str], columns: Sequence[str]
) -> dict[str, str]:
    wanted = {}
    for text in columns:
        name, sign, heading = text.partition("=")
        if not sign or name not in (*book.assignments, TOTAL):  # a heading may hold the sign
            [name, *others], heading = assignments or book.under_way() or [""], text
            if others or not name or columns[1:]:
                raise UserError(
                    f"--column {text!r}: say which assignment it is for, as in "
                    f"--column {name or 'ASSIGNMENT'}=HEADING. `{TOTAL}` names the course total."
                )
        wanted[name] = heading
    return wanted


def _total_parts(book: Gradebook, sheet: Sheet) -> tuple[dict[int, Part], RowOwners]:
    """Only a final total is written. A row must be the same student's in every assignment."""
    parts = {
        it.student.key: Part(GRADED if it.status == FINAL else it.status, it.percent, 100)
        for it in course_totals(book)
    }
    each = [owners_of_rows(book.ledger(name), book.students, sheet) for name in book.under_way()]
    claims: dict[Row, set[Student]] = defaultdict(set)
    for owners in each:
        for row, student in owners.students.items():
            claims[row].add(student)
    students = {row: [*rivals][0] for row, rivals in claims.items() if len(rivals) == 1}
    doubts = {label: why for owners in each for label, why in owners.doubts.items()}
    by_name = sorted({label for owners in each for label in owners.by_name})
    return parts, RowOwners(students, doubts, tuple(by_name))


def _fill(
    name: str,
    column: Column,
    parts: Mapping[int, Part],
    owners: RowOwners,
    out_of: float | None,
    section: str,
) -> FilledColumn:
    done = FilledColumn(name, column.heading, by_name=owners.by_name, absent=owners.doubts)
    for row, person in column.sheet.people.items():
        student = owners.students.get(row)
        part = parts.get(student.key) if student else None
        if student and section and not student.is_in(section):
            continue
        if student is None or part is None:
            done.strangers.append(f"{person.name or person.ids[0][1]} (line {row.line})")
            continue
        is_final = part.status == GRADED and part.score is not None
        if not is_final and not (part.status == EXCUSED and column.excused):
            done.left_alone[part.status].append(student.label)
        elif closed := column.closed(row):
            done.left_alone[closed].append(student.label)
        else:
            value = (
                _scaled(done, column, row, student, part, out_of) if is_final else column.excused
            )
            done.values[row], old = value, row[column.index]
            if column.number(old) not in (None, column.number(value)):
                done.replaced.append((student.label, old, value))
    return done


def _scaled(
    done: FilledColumn, column: Column, row: Row, student: Student, part: Part, out_of: float | None
) -> str:
    if not part.max_score:
        raise UserError(f"{done.assignment} is worth no points, so there is nothing to scale.")
    most = out_of or column.maximum(row)
    done.max_score = part.max_score
    done.scales.add(most)
    mark = (part.score or 0) * (most or part.max_score) / part.max_score
    if most and mark > most + 0.005 and column.sheet.is_worksheet:  # Moodle would ignore it
        done.cut.append(student.label)
        mark = most
    return column.written(mark)
