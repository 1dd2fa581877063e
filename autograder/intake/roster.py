"""The class list, and staff's word on whose work is whose."""

from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.attempts import read_attempts, read_holdings, save_attempt
from autograder.gradebook.database import Database, change, gradebook, lock
from autograder.grading.export import some
from autograder.intake import identities
from autograder.intake.placement import place, unsettled
from autograder.lms.people import LASTING, Directory, Kind, Person, fold
from autograder.lms.sheets import Sheet, distinct, read_sheet
from autograder.lms.table import Row

_FOR_AN_ID: tuple[Kind, ...] = ("login", "label", "number", "email", "canvas")  # best first


def roster(course: Course, path: Path) -> list[str]:
    """Add or update the students of a file. Nobody is removed."""
    sheet = read_sheet(path)
    with lock(course, "grade"), gradebook(course) as db:
        with change(db, ""):
            _, lines = enrol(course, db, sheet)
        owners, moves = place(course, db)
        lines += moves
        for assignment, attempts in read_attempts(db).items():
            lines += unsettled(db, assignment, owners[assignment], attempts)
    return lines


def enrol(course: Course, db: Database, sheet: Sheet) -> tuple[dict[Row, str], list[str]]:
    """Each row's student, and lines to print. A name never joins a row to a known student."""
    directory = Directory(identities.known_students(course, db))
    people, lines = distinct(sheet), list(sheet.skipped)
    # A participant number says nothing about who somebody was in another assignment.
    lasting = {
        row: Person(p.first, p.last, tuple(pair for pair in p.ids if pair[0] != "moodle"))
        for row, p in people.items()
    }
    if not any(person.ids for person in lasting.values()):
        raise UserError(
            f"{sheet.table.path} has participant numbers only. Use a worksheet that shows email "
            "addresses: reveal identities first, or ask for that column in Moodle's settings."
        )
    matches = {row: directory.identify(person) for row, person in lasting.items()}
    claims = Counter(match.student for match in matches.values())
    taken = {student.casefold() for student in directory.people}
    found, namesakes = {}, []
    for row, person in people.items():
        student, doubt = matches[row].student, matches[row].doubt
        if student and claims[student] > 1:
            doubt = f"it and another line both fit {student}"
        if doubt or not lasting[row].ids:
            lines.append(f"Line {row.line} was skipped: {doubt or 'it has no lasting id'}.")
            continue
        if student is None:
            wanted = next(value for kind in _FOR_AN_ID for value in person.values(kind))
            student = identities.free_id(wanted, taken)
            db.execute("DELETE FROM autograder_unlisted WHERE student = ?", [student])
            namesakes += [f"{student} and {other}" for other in directory.with_name(person)]
        identities.save_student(db, student, person)
        known = directory.people.get(student, Person())
        for kind, value in person.ids:
            if kind not in LASTING or not any(v.lstrip("0") == value for v in known.values(kind)):
                db.execute("REPLACE INTO autograder_alias VALUES (?, ?, ?)", [student, kind, value])
        found[row] = student
    if namesakes:
        lines.append(f"Same name but no id in common, so kept apart: {some(namesakes)}.")
    if absent := sorted(directory.people.keys() - found.values()):
        lines.append(f"Not in this file, and kept: {some(absent)}.")
    new = len(set(found.values()) - directory.people.keys())
    return found, [f"Students in {sheet.table.path.name}: {len(found)} ({new} new).", *lines]


def enrol_with_groups(course: Course, db: Database, assignment: str, sheet: Sheet) -> list[str]:
    """A Moodle worksheet also says who is in each group, for this assignment only."""
    students, lines = enrol(course, db, sheet)
    groups = identities.group_rows(sheet)
    for attempt in read_attempts(db)[assignment].values():
        rows = groups.get(fold(identities.person_of(attempt).name), [])
        members = [students[row] for row in rows if row in students]
        if attempt.system == "Moodle" and members:
            identities.state_owners(db, assignment, attempt.sender, members)
    return lines


def match(course: Course, assignment: str, holder: str, students: list[str]) -> list[str]:
    """Give the work that `holder` has to `students`, or with none, to nobody on the roster."""
    with lock(course, "grade"), gradebook(course) as db:
        holder = identities.find_student(course, db, holder)
        holding = read_holdings(db, assignment).get(holder)
        if holding is None:
            raise UserError(f"No work of {holder}'s was collected for {assignment}.")
        heirs = {identities.find_student(course, db, student) for student in students}
        if strangers := sorted(heirs - identities.known_students(course, db).keys()):
            raise UserError(
                f"{strangers[0]} is not on the roster. Load it first: autograder roster FILE"
            )
        attempts = read_attempts(db)[assignment]
        sender = attempts[holding.counted].sender
        with change(db, ""):
            if identities.person_of(attempts[holding.counted]).values("label"):
                # The next file called final.ipynb may well be someone else's.
                theirs = [one for one in attempts.values() if one.sender == sender]
                sender = f"attempt:{holding.counted}"
                for attempt in theirs:
                    save_attempt(db, assignment, replace(attempt, sender=sender))
            identities.state_owners(db, assignment, sender, heirs)
        owners, lines = place(course, db)
    now = " and ".join(owners[assignment][sender].students)
    return [*lines, f"The work now belongs to {now}. Next: autograder grade {assignment}"]
