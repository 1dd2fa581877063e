"""The course's students, with what staff have granted them for the whole term."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from autograder.gradebook.database import Database
from autograder.gradebook.facts import COURSE, NEVER, Excusal, Extension, Student


class Allowances:
    """The extensions and excusals in force, for one assignment or for the course."""

    def __init__(self) -> None:
        self.extensions: dict[int, Extension] = {}
        self.excusals: dict[int, Excusal] = {}

    def apply(self, fact: Extension | Excusal) -> None:
        if isinstance(fact, Extension):
            self.extensions[fact.student] = fact
            if fact.until is None and fact.seconds is None:
                del self.extensions[fact.student]
        elif fact.excused:
            self.excusals[fact.student] = fact
        else:
            self.excusals.pop(fact.student, None)


class Students:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._by_key: dict[int, Student] = {}
        self._by_label: dict[str, Student] = {}
        self.labels_ever: set[str] = set()
        self.allowances = Allowances()
        for fact in db.facts(COURSE, [Student, Extension, Excusal]):
            self._apply(fact)

    def __getitem__(self, key: int) -> Student:
        return self._by_key[key]

    def __iter__(self) -> Iterator[Student]:
        return iter(list(self._by_key.values()))

    def called(self, label: str) -> Student | None:
        return self._by_label.get(label)

    def labelled(self, label: str) -> Student:
        return self._by_label[label]

    def current(self, keys: Iterable[int]) -> tuple[int, ...]:
        """Return the keys, with one key for students who have turned out to be one person."""
        found = set()
        for key in keys:
            while self[key].same_as:
                key = self[key].same_as
            found.add(key)
        return tuple(sorted(found))

    def labels(self, keys: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted(self[key].label for key in keys))

    @property
    def has_roster(self) -> bool:
        return any(student.origin == "roster" for student in self)

    def create(self, label: str, **fields: Any) -> Student:
        student = Student(self.db.next_id(), label, **fields)
        self.add(student)
        return self[student.key]

    def update(self, student: Student, **fields: Any) -> Student:
        if replace(student, **fields) != student:
            self.add(replace(student, **fields, at=NEVER, by=""))
        return self[student.key]

    def add(self, fact: Student | Extension | Excusal) -> None:
        if not isinstance(fact, Student):
            fact = replace(fact, for_the_term=True)
        self._apply(self.db.add(COURSE, fact))

    def _apply(self, fact: Student | Extension | Excusal) -> None:
        if isinstance(fact, Student):
            if earlier := self._by_key.get(fact.key):
                del self._by_label[earlier.label]
            self._by_key[fact.key] = self._by_label[fact.label] = fact
            self.labels_ever.add(fact.label)
        else:
            self.allowances.apply(fact)
