"""Loads a class list, and the groups that it names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, writing
from autograder.gradebook.edits import welcome_back
from autograder.gradebook.facts import Group, Groups, Student
from autograder.gradebook.students import Students
from autograder.intake.identities import directory_of, free_label
from autograder.intake.ownership import Move, Unsettled, pass_on_allowances, settle, unsettled
from autograder.lms.people import LASTING, Directory, Kind, Match, Person, fold, safe_id, same_name
from autograder.lms.sheets import Sheet, distinct, read_sheet
from autograder.lms.table import Row
from autograder.records import Record

FOR_A_LABEL: tuple[Kind, ...] = ("login", "label", "number", "email", "canvas")  # best first


class Enrolment(Record, frozen=True):
    file: Path
    students: dict[Row, int]
    new: int
    skipped: tuple[str, ...]  # a sentence for each row, and any remark on the columns
    namesakes: tuple[tuple[str, str], ...]  # kept apart, since they have no id in common
    absent: tuple[str, ...]  # known students who are not in the file
    by_name: tuple[str, ...]
    joined: tuple[tuple[str, str], ...]  # a student who was listed twice, and the id that stays


class Grouping(Record, frozen=True):
    assignment: str
    groups: int
    alone: tuple[str, ...]  # students who are in no group
    merged: tuple[str, ...]  # groups whose members had handed in different work


class Loaded(Record, frozen=True):
    enrolment: Enrolment | None
    groupings: tuple[Grouping, ...]
    moves: tuple[Move, ...]
    unsettled: tuple[Unsettled, ...]
    has_unused_groups: bool


def roster(
    course: Course, path: Path, groups_for: Sequence[str] = (), headings: Mapping[str, str] = {}
) -> Loaded:
    """Add or update the students of a file, or with `groups_for`, put them into its groups."""
    sheet = read_sheet(path, headings)
    keep_out_of_git(course, path)
    with writing(course, *course.assignments()) as book:
        students, enrolment = book.students, None
        # A slip in a file of groups must not add a student to a class that is already known.
        if not groups_for or not students.has_roster:
            enrolment = enrol(book, sheet)
        moves = settle(book)
        groups = _read_groups(students, sheet) if groups_for else ()
        groupings = tuple(_set_groups(book, name, groups, path) for name in groups_for)
        doubts = tuple(unsettled(ledger, students) for ledger in book.all_stored())
        is_unused = not groups_for and any(person.group for person in sheet.people.values())
        return Loaded(enrolment, groupings, tuple(moves), doubts, is_unused)


def enrol(book: Gradebook, sheet: Sheet, by_name: bool = False) -> Enrolment:
    """Nobody is removed. A name alone joins a row to a known student only with `by_name`."""
    students = book.students
    people, skipped = distinct(sheet), [*sheet.remarks, *sheet.skipped]
    lasting = {row: _without_participant(person) for row, person in people.items()}
    if not any(person.ids for person in lasting.values()):
        raise UserError(
            f"{sheet.table.path} has participant numbers only. Use a worksheet that shows email "
            "addresses: reveal identities first, or ask for that column in Moodle's settings."
        )
    joined = _join_doubles(book, lasting.values())
    directory = directory_of(students)
    matches = {row: directory.identify(person) for row, person in lasting.items()}
    if by_name:
        named = directory.match({str(row.line): person for row, person in lasting.items()})
        for row, person in lasting.items():
            if matches[row] == Match() and _may_be_known(directory, person):
                matches[row] = named[str(row.line)]
    claims = Counter(match.student for match in matches.values())
    others = {
        it.label.casefold(): it
        for it in students
        if it.label not in directory.people and not it.same_as
    }
    taken = {student.label.casefold() for student in students}
    found, namesakes, names_only = {}, [], []
    for row, person in people.items():
        label, doubt = matches[row].student, matches[row].doubt
        if label and claims[label] > 1:
            doubt = f"it and another line both fit {label}"
        if doubt or not lasting[row].ids:
            skipped.append(f"Line {row.line} was skipped: {doubt or 'it has no lasting id'}.")
            continue
        if label:
            student = students.labelled(label)
            if matches[row].by_name:  # a name is too weak to give a student lasting ids
                person = Person(ids=tuple(it for it in person.ids if it not in lasting[row].ids))
                names_only.append(label)
            welcome_back(students, student.key)
            student = students.update(student, origin="roster", person=_merged(student, person))
        else:
            student = _add(students, person, others, taken)
            namesakes += [(student.label, other) for other in sorted(directory.with_name(person))]
        found[row] = student.key
    labels = set(students.labels(found.values()))
    new, absent = labels - directory.people.keys(), sorted(directory.people.keys() - labels)
    return Enrolment(
        sheet.table.path,
        found,
        len(new),
        tuple(skipped),
        tuple(namesakes),
        tuple(absent),
        tuple(names_only),
        tuple(joined),
    )


def _may_be_known(directory: Directory, person: Person) -> bool:
    """Return whether a known student has this name, and no id that could tell them apart."""
    kinds = {kind for kind, _ in person.ids}
    namesakes = (directory.people[label] for label in directory.with_name(person))
    return any(not kinds & {kind for kind, _ in it.ids} for it in namesakes)


def _join_doubles(book: Gradebook, people: Iterable[Person]) -> list[tuple[str, str]]:
    """Two class lists with no id in common add a student twice. A row with both ids joins them."""
    students, joined = book.students, []
    directory = directory_of(students)
    for person in people:
        fitting = sorted(map(students.labelled, directory.with_id(person)), key=lambda it: it.key)
        if len(fitting) != 2 or any(it.retired for it in fitting):
            continue
        first, second = fitting
        kinds = [{kind for kind, _ in it.person.ids if kind in LASTING} for it in fitting]
        if all(same_name(person, it.person) for it in fitting) and not kinds[0] & kinds[1]:
            students.update(first, person=_merged(first, second.person))
            students.update(second, retired=True, same_as=first.key)
            pass_on_allowances(students, book.all_stored(), second, first.key)
            joined.append((second.label, first.label))
    return joined


def _without_participant(person: Person) -> Person:
    """A participant number says nothing about who somebody was in another assignment."""
    return Person(person.first, person.last, tuple(it for it in person.ids if it[0] != "moodle"))


def _add(
    students: Students, person: Person, others: dict[str, Student], taken: set[str]
) -> Student:
    """A made-up student who has the very id that is wanted becomes the real one."""
    wanted = next(value for kind in FOR_A_LABEL for value in person.values(kind))
    about = {"origin": "roster", "person": replace(person, group="")}
    # An extension may have been granted under any of the student's ids.
    labels = [safe_id(value).casefold() for kind in FOR_A_LABEL for value in person.values(kind)]
    expected = [it for it in labels if it in others and others[it].origin == "expected"]
    if made_up := others.pop(labels[0] if labels[0] in others else [*expected, ""][0], None):
        taken.discard(made_up.label.casefold())
        label = free_label(wanted, taken)
        return students.update(made_up, label=label, sender="", scope="", retired=False, **about)
    return students.create(free_label(wanted, taken), **about)


def _merged(student: Student, person: Person) -> Person:
    """What the row does not say stays as it is."""
    known = student.person
    new = [
        (kind, value)
        for kind, value in person.ids
        if (kind, value) not in known.ids
        # A spreadsheet drops leading zeros.
        if kind not in LASTING or value not in (it.lstrip("0") for it in known.values(kind))
    ]
    named = person if person.name else known
    section = person.section or known.section
    return Person(named.first, named.last, (*new, *known.ids), section=section)


def _read_groups(students: Students, sheet: Sheet) -> tuple[Group, ...]:
    path, directory = sheet.table.path, directory_of(students)
    if "group" not in sheet.columns:
        raise UserError(f"{path} has no column of groups. Head one `group`.")
    rows = {row: person for row, person in sheet.people.items() if person.group}
    people = {str(person): _without_participant(person) for person in rows.values()}
    matches = directory.match(people)
    names: dict[str, str] = {}  # as each group was first spelled
    members: dict[str, list[int]] = defaultdict(list)
    group_of: dict[int, str] = {}
    for row, person in rows.items():
        match, group = matches[str(person)], fold(person.group) or person.group
        if not match.student:
            raise UserError(
                f"{path}, line {row.line}: {match.doubt or 'nobody on the roster fits'}. Correct "
                "the line, or load the student first: autograder roster FILE"
            )
        key = students.labelled(match.student).key
        if group_of.setdefault(key, group) != group:
            raise UserError(f"{path}, line {row.line}: {match.student} is in two groups. Keep one.")
        names.setdefault(group, person.group)
        members[group].append(key)
    return tuple(Group(tuple(sorted(set(keys))), names[it]) for it, keys in members.items())


def _set_groups(book: Gradebook, name: str, groups: tuple[Group, ...], path: Path) -> Grouping:
    """The file replaces the groups of an earlier file."""
    ledger, grouped = book.ledger(name), {key for group in groups for key in group.members}
    matched = [it for it in ledger.groups if not it.name and not grouped & {*it.members}]
    held = ledger.attempts_by_student()
    merged = [
        group.name
        for group in groups
        if len({held[key][-1].content for key in group.members if key in held}) > 1
    ]
    if ledger.groups != (*groups, *matched):
        ledger.add(Groups((*groups, *matched), why=f"from {path.name}"))
    in_groups = ledger.group_of()
    alone = [it.key for it in book.students if it.is_listed and it.key not in in_groups]
    return Grouping(name, len(groups), book.students.labels(alone), tuple(merged))
