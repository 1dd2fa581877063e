"""Which student each row of an LMS's sheet is."""

from collections import defaultdict

from autograder.errors import UserError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Student
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.students import Students
from autograder.intake.identities import as_person, sender_of
from autograder.lms.people import Directory, Match, Person, fold
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row
from autograder.records import Record


class RowOwners(Record, frozen=True):
    students: dict[Row, Student]
    doubts: dict[str, str]  # why a student who handed in has no row, by label
    by_name: tuple[str, ...]  # those of them who were matched by name alone


def group_rows(sheet: Sheet) -> dict[str, list[Row]]:
    """Return the members of each group of a Moodle worksheet, by the group's folded name."""
    groups = defaultdict(list)
    for row, person in sheet.people.items():
        if person.group and sheet.is_worksheet:
            groups[fold(person.group)].append(row)
    return dict(groups)


def refuse_other_worksheet(book: Gradebook, ledger: Ledger, sheet: Sheet) -> None:
    """A worksheet does not name its assignment, but its numbers are that assignment's own."""
    numbers = {number for person in sheet.people.values() for number in person.values("moodle")}
    senders, groups = _moodle_senders(ledger), group_rows(sheet)
    if not numbers or any(
        numbers & {*it.values("moodle")} or fold(it.name) in groups for it in senders
    ):
        return
    if senders:
        raise UserError(
            f"{sheet.table.path} has none of the participants that were collected for "
            f"{ledger.name}. Download the grading worksheet of that assignment."
        )
    for other in book.all_stored():
        if any(numbers & {*it.values("moodle")} for it in _moodle_senders(other)):
            raise UserError(
                f"{sheet.table.path} is the worksheet of {other.name}, not of {ledger.name}."
            )


def _moodle_senders(ledger: Ledger) -> list[Person]:
    return [attempt.people[0] for attempt in ledger.attempts if attempt.system == "Moodle"]


def owners_of_rows(ledger: Ledger, students: Students, sheet: Sheet) -> RowOwners:
    people, certain = _with_senders(ledger, students)
    handed_in = set(students.labels(ledger.attempts_by_student())) - ledger.course.excluded
    twins: dict[Person, list[Row]] = defaultdict(list)  # a student of two sections has two rows
    for row, person in sheet.people.items():
        twins[person].append(row)
    lines = {f"line {rows[0].line}": rows for rows in twins.values()}
    directory = Directory({line: sheet.people[rows[0]] for line, rows in lines.items()})
    matches, groups = directory.match(people), group_rows(sheet)

    claims: dict[Row, list[str]] = defaultdict(list)
    for label, person in people.items():
        rows = lines.get(matches[label].student or "", [])
        numbers = set(person.values("moodle")) if sheet.is_worksheet else set()
        if numbers and fold(person.name) in groups:
            rows, matches[label] = groups[fold(person.name)], Match()
        elif numbers and not any(numbers & {*sheet.people[r].values("moodle")} for r in rows):
            doubt = matches[label].doubt or "no row has the participant's number"
            rows, matches[label] = [], Match(doubt=doubt)
        for row in rows:
            claims[row].append(label)
    found: dict[Row, str] = {}
    doubts: dict[str, str] = {}
    for row, labels in claims.items():
        workers = [label for label in labels if label in handed_in]
        if len(labels) == 1 or not workers or (len(workers) == 1 and workers[0] in certain):
            found[row] = (workers or labels)[0]
        else:
            doubts |= dict.fromkeys(workers, f"line {row.line} fits {' and '.join(labels)}")
    for label in handed_in - {*found.values(), *doubts}:
        doubts[label] = matches.get(label, Match()).doubt or "no row fits"
    by_name = sorted({label for label in found.values() if matches[label].by_name} & handed_in)
    owners = {row: students.labelled(label) for row, label in found.items()}
    return RowOwners(owners, dict(sorted(doubts.items())), tuple(by_name))


def _with_senders(ledger: Ledger, students: Students) -> tuple[dict[str, Person], set[str]]:
    """Return students with the ids that this download gave, and those whose ids are sure."""
    people, certain = {}, set()
    for student in students:
        if not student.retired and student.scope in ("", ledger.name):
            person = as_person(student)
            lasting = tuple(pair for pair in person.ids if pair[0] != "moodle")
            people[student.label] = Person(person.first, person.last, lasting)
            if not student.is_made_up:
                certain.add(student.label)
    # Where staff overruled the download, its ids may be another person's.
    overruled = {claim.sender for claim in ledger.claims}
    for attempt in ledger.attempts:
        if any(attempt.id in claim.attempts for claim in ledger.claims):
            continue
        for sent, owner in zip(attempt.people, ledger.owners.get(attempt.id, ()), strict=False):
            label = students[owner.students[0]].label if owner.students else ""
            if label not in people or sender_of(sent) in overruled:
                continue
            named = people[label] if people[label].name else sent
            ids = tuple(dict.fromkeys(people[label].ids + sent.ids))
            people[label] = Person(named.first, named.last, ids)
            if sent.ids[0][0] in ("moodle", "canvas"):
                certain.add(label)
    return people, certain
