"""Finds the student whom a user, a download or a sheet means."""

import difflib
import itertools

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook.facts import Student
from autograder.gradebook.students import Students
from autograder.lms.people import Directory, Person, safe_id


class UnknownStudent(UserError):
    pass


def sender_of(person: Person) -> str:
    """Return what tells this person from others in the same download."""
    kind, value = person.ids[0]
    if kind in ("login", "email", "label"):
        return f"account:{value.casefold()}"
    return f"{kind}:{value}"


def as_person(student: Student) -> Person:
    """A made-up student is known by their label alone, since their sender's ids fit nobody."""
    ids = () if student.is_made_up else student.person.ids
    return replace(student.person, ids=(*ids, ("label", student.label)))


def directory_of(students: Students, with_made_up: bool = False) -> Directory:
    """Return the students by label."""
    present = [student for student in students if not student.retired]
    if not with_made_up:
        present = [student for student in present if not student.is_made_up]
    return Directory({student.label: as_person(student) for student in present})


def find_student(students: Students, text: str) -> Student:
    """Return the student who has this id, login, email address, number or name."""
    student = students.called(text)
    if student and not student.retired:
        return student
    directory = directory_of(students, with_made_up=True)
    wanted = Person(last=text, ids=(("label", text),))
    found = sorted(directory.with_id(wanted) or directory.with_name(wanted))
    if len(found) == 1:
        return students.labelled(found[0])
    if found:
        raise UserError(f"{text!r} fits {' and '.join(found)}. Give one of those ids.")
    close = difflib.get_close_matches(text, directory.people, 1)
    advice = f"Did you mean {close[0]}?" if close else "`autograder roster FILE` adds students."
    raise UnknownStudent(f"The course has no student {text!r}. {advice}")


def find_or_expect(students: Students, text: str) -> Student:
    """Without a roster, a student who has yet to hand in is known to nobody, so add them."""
    try:
        return find_student(students, text)
    except UnknownStudent:
        if students.has_roster or safe_id(text) != text or students.called(text):
            raise
        return students.create(text, origin="expected")


def free_label(wanted: str, taken: set[str]) -> str:
    """Return a safe id that differs from those `taken` in more than case, and add it to them."""
    base = safe_id(wanted)
    choices = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    label = next(choice for choice in choices if choice.casefold() not in taken)
    taken.add(label.casefold())
    return label
