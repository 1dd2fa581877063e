"""Which student each sender is, and which rows of a sheet each student has."""

import difflib
import itertools
import json
from collections import defaultdict
from collections.abc import Collection, Mapping

import msgspec

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.attempts import Attempt, read_attempts, read_holdings
from autograder.gradebook.database import Database
from autograder.lms.people import LASTING, Directory, Kind, Match, Person, fold, safe_id, words
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row
from autograder.records import Record


class UnknownStudent(UserError):
    pass


class Owner(Record, frozen=True):
    """Whose a sender's work is."""

    students: tuple[str, ...]
    by_name: bool = False
    unlisted: bool = False  # the student was made up, because nobody on the roster fits
    doubt: str = ""


def sender_of(person: Person) -> str:
    kind, value = person.ids[0]
    if kind in ("login", "email", "label"):
        return f"account:{value.casefold()}"
    return f"{kind}:{value}"


def person_of(attempt: Attempt) -> Person:
    return msgspec.json.decode(attempt.person, type=Person)


def known_students(course: Course, db: Database, unlisted: bool = False) -> dict[str, Person]:
    """Students of the roster, of nbgrader's gradebook, and of folders put into `submitted/`."""
    ids: dict[str, list[tuple[Kind, str]]] = defaultdict(list)
    for student, kind, value in db.execute("SELECT * FROM autograder_alias"):
        ids[student].append((kind, value))
    found = {
        student: Person(ids=(("label", student),))
        for assignment in course.assignments()
        for student in course.submitters(assignment)
    }
    for student, first, last, email in db.execute(
        "SELECT id, first_name, last_name, email FROM student"
    ):
        own = [*ids[student], ("label", student)]
        own += [("email", email)] if email else []
        found[student] = Person(first or "", last or "", tuple(own))
    made_up = set() if unlisted else set(_unlisted(db).values())
    return {student: person for student, person in found.items() if student not in made_up}


def find_student(course: Course, db: Database, text: str) -> str:
    """The student whom a user means by an id, a login, an email address, a number or a name."""
    directory = Directory(known_students(course, db, unlisted=True))
    if text in directory.people:
        return text
    wanted = Person(last=text, ids=(("label", text),))
    found = sorted(directory.with_id(wanted) or directory.with_name(wanted))
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"{text!r} fits {' and '.join(found)}. Give one of those ids.")
    close = difflib.get_close_matches(text, directory.people, 1)
    advice = f"Did you mean {close[0]}?" if close else "`autograder roster FILE` adds students."
    raise UnknownStudent(f"The course has no student {text!r}. {advice}")


def owners(course: Course, db: Database) -> dict[str, dict[str, Owner]]:
    """By assignment and sender. It adds the students that it makes up, so call it in `change`."""
    directory = Directory(known_students(course, db))
    senders = {name: _senders(attempts) for name, attempts in read_attempts(db).items()}
    # Senders of one kind are different people, and so rivals for a name. An id that lasts has
    # rivals in every assignment.
    pools: dict[tuple[Kind, str], dict[str, Person]] = defaultdict(dict)
    for assignment, people in senders.items():
        for sender, person in people.items():
            pools[_pool(person, assignment)][sender] = person
    matches = {pool: directory.match(people) for pool, people in pools.items()}
    stated, unlisted = _stated(db), _unlisted(db)
    elsewhere = {sender: who for (_, sender), who in stated.items() if len(who) == 1}
    taken = {student.casefold() for student in (*directory.people, *unlisted.values())}

    found: dict[str, dict[str, Owner]] = defaultdict(dict)
    for assignment, people in senders.items():
        for sender, person in people.items():
            kind, scope = _pool(person, assignment)
            match, said = matches[kind, scope][sender], stated.get((assignment, sender))
            if said is None and not scope and not match.student:
                said = elsewhere.get(sender)
            if said:
                found[assignment][sender] = Owner(said)
            elif match.student and said is None:
                found[assignment][sender] = Owner((match.student,), match.by_name)
            else:
                key = (sender, "" if kind == "label" else scope)
                if key not in unlisted:
                    unlisted[key] = free_id(_made_up_id(person), taken)
                    row = [*key, unlisted[key]]
                    db.execute("INSERT INTO autograder_unlisted VALUES (?, ?, ?)", row)
                save_student(db, unlisted[key], person if kind != "label" else Person())
                found[assignment][sender] = Owner((unlisted[key],), False, True, match.doubt)
    return found


def free_id(wanted: str, taken: set[str]) -> str:
    """A safe id that differs from those `taken` in more than case. It is added to them."""
    base = safe_id(wanted)
    choices = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    student = next(choice for choice in choices if choice.casefold() not in taken)
    taken.add(student.casefold())
    return student


def save_student(db: Database, student: str, person: Person) -> None:
    """Add or update nbgrader's row. What `person` does not say stays as it is."""
    db.execute("INSERT OR IGNORE INTO student (id) VALUES (?)", [student])
    if person.name:
        names = [person.first, person.last, student]
        db.execute("UPDATE student SET first_name = ?, last_name = ? WHERE id = ?", names)
    for email in person.values("email"):
        db.execute("UPDATE student SET email = ? WHERE id = ?", [email, student])


def state_owners(db: Database, assignment: str, sender: str, students: Collection[str]) -> None:
    """Record staff's word on whose work it is. No students: nobody's on the roster."""
    row = [assignment, sender, json.dumps(sorted(students))]
    db.execute("REPLACE INTO autograder_match VALUES (?, ?, ?)", row)


def group_rows(sheet: Sheet) -> dict[str, list[Row]]:
    """The members of each group of a Moodle worksheet, by the group's folded name."""
    groups = defaultdict(list)
    for row, person in sheet.people.items():
        if person.group and sheet.is_worksheet:
            groups[fold(person.group)].append(row)
    return dict(groups)


def refuse_other_worksheet(db: Database, assignment: str, sheet: Sheet) -> None:
    """A worksheet does not name its assignment, but its numbers are that assignment's own."""
    attempts = read_attempts(db)[assignment].values()
    senders = [person_of(one) for one in attempts if one.system == "Moodle"]
    numbers = {number for person in sheet.people.values() for number in person.values("moodle")}
    groups = group_rows(sheet)
    fits = (numbers & {*one.values("moodle")} or fold(one.name) in groups for one in senders)
    if senders and numbers and not any(fits):
        raise UserError(
            f"{sheet.table.path} has none of the participants that were collected for "
            f"{assignment}. Download the grading worksheet of that assignment."
        )


def rows_of_students(
    course: Course, db: Database, assignment: str, sheet: Sheet
) -> tuple[dict[Row, str], dict[str, str], list[str]]:
    """Each row's student; why a student who handed in has no row; who was matched by name."""
    people, certain = _with_senders(course, db, assignment)
    graded = db.execute(
        """SELECT student_id FROM submitted_assignment s
        JOIN assignment a ON a.id = s.assignment_id WHERE a.name = ?""",
        [assignment],
    )
    handed_in = {*course.submitters(assignment), *(student for (student,) in graded)}
    twins: dict[Person, list[Row]] = defaultdict(list)  # a student of two sections has two rows
    for row, person in sheet.people.items():
        twins[person].append(row)
    lines = {f"line {rows[0].line}": rows for rows in twins.values()}
    directory = Directory({line: sheet.people[rows[0]] for line, rows in lines.items()})
    matches, groups = directory.match(people), group_rows(sheet)

    claims: dict[Row, list[str]] = defaultdict(list)
    for student, person in people.items():
        rows = lines.get(matches[student].student or "", [])
        numbers = set(person.values("moodle")) if sheet.is_worksheet else set()
        if numbers and fold(person.name) in groups:
            rows, matches[student] = groups[fold(person.name)], Match()
        elif numbers and not any(numbers & {*sheet.people[r].values("moodle")} for r in rows):
            doubt = matches[student].doubt or "no row has the participant's number"
            rows, matches[student] = [], Match(doubt=doubt)
        for row in rows:
            claims[row].append(student)
    found: dict[Row, str] = {}
    doubts: dict[str, str] = {}
    for row, students in claims.items():
        workers = [student for student in students if student in handed_in]
        if len(students) == 1 or not workers or (len(workers) == 1 and workers[0] in certain):
            found[row] = (workers or students)[0]
        else:
            doubts |= dict.fromkeys(workers, f"line {row.line} fits {' and '.join(students)}")
    for student in handed_in - {*found.values(), *doubts}:
        doubts[student] = matches.get(student, Match()).doubt or "no row fits"
    by_name = sorted({s for s in found.values() if matches[s].by_name} & handed_in)
    return found, doubts, by_name


def _with_senders(
    course: Course, db: Database, assignment: str
) -> tuple[dict[str, Person], set[str]]:
    """Students with the ids that this assignment's download gave, and those whose ids are sure."""
    unlisted, stated = _unlisted(db), _stated(db)
    absent = {student for (_, scope), student in unlisted.items() if scope not in ("", assignment)}
    people = {
        student: Person(p.first, p.last, tuple(pair for pair in p.ids if pair[0] != "moodle"))
        for student, p in known_students(course, db, unlisted=True).items()
        if student not in absent
    }
    made_up = set(unlisted.values())
    certain, attempts = people.keys() - made_up, read_attempts(db)[assignment]
    for student, holding in read_holdings(db, assignment).items():
        own = {key: attempts[key] for key in holding.attempts}
        for sender, sent in _senders(own).items():
            if (assignment, sender) in stated or student not in people:
                continue  # staff overruled the download, so its ids may be another person's
            named = people[student] if people[student].name else sent
            people[student] = Person(named.first, named.last, people[student].ids + sent.ids)
            if sent.ids[0][0] in ("moodle", "canvas"):
                certain.add(student)
    return people, certain


def _senders(attempts: Mapping[int, Attempt]) -> dict[str, Person]:
    return {attempt.sender: person_of(attempt) for attempt in attempts.values()}


def _pool(person: Person, assignment: str) -> tuple[Kind, str]:
    kind = person.ids[0][0]
    return kind, "" if kind in LASTING else assignment


def _made_up_id(person: Person) -> str:
    kind, value = person.ids[0]
    if kind in ("login", "email", "label", "anonymous"):
        return value
    return f"{'-'.join(words(person.name))[:40]}-{value}"


def _stated(db: Database) -> dict[tuple[str, str], tuple[str, ...]]:
    rows = db.execute("SELECT * FROM autograder_match ORDER BY rowid")
    return {(assignment, sender): tuple(json.loads(who)) for assignment, sender, who in rows}


def _unlisted(db: Database) -> dict[tuple[str, str], str]:
    rows = db.execute("SELECT sender, assignment, student FROM autograder_unlisted")
    return {(sender, scope): student for sender, scope, student in rows}
