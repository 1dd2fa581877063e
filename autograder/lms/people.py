"""Who is who: people as an LMS describes them, and which known student each one is.

An id decides. A name decides only where nobody else on either side has it and no id disagrees.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from autograder.lms.wording import PARTICIPANT
from autograder.records import Record

Kind = Literal[
    "login",
    "email",
    "number",  # the institution's student number
    "canvas",
    "brightspace",
    "moodle",  # issued anew by each assignment
    "anonymous",  # likewise, by Canvas
    "label",  # a file's or folder's name, which may be any of the first three, or a name
]
LASTING: tuple[Kind, ...] = ("login", "email", "number", "canvas", "brightspace")
ACCOUNTS: tuple[Kind, ...] = ("login", "email", "label")
MAX_ID = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Person(Record, frozen=True):
    first: str = ""
    last: str = ""
    ids: tuple[tuple[Kind, str], ...] = ()  # the most telling first
    group: str = ""
    section: str = ""  # several are joined by ", "

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    def values(self, kind: Kind) -> list[str]:
        return [value for own, value in self.ids if own == kind]


class Match(Record, frozen=True):
    """The student whom a person is, or else why that cannot be said."""

    student: str | None = None
    by_name: bool = False
    doubt: str = ""


def named(name: str, ids: Iterable[tuple[Kind, str]] = (), group: str = "") -> Person:
    """Return a person called `Ada Quill` or `Quill, Ada`. Empty ids are dropped."""
    name = " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", name)).split())
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return Person(first.strip(), last.strip(), tuple(pair for pair in ids if pair[1]), group)


def words(text: str) -> list[str]:
    """Return the words without case, Latin accents or punctuation, on which systems differ."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return "".join(kept).split()


def fold(text: str) -> str:
    return "".join(words(text))


def safe_id(text: str) -> str:
    """Return `text` as a folder name that is harmless in a shell, a URL and a spreadsheet."""
    return re.sub(r"[^\w.@-]+", "-", text).lstrip(".@-")[:MAX_ID].rstrip(".-") or "student"


def spellings(person: Person) -> set[str]:
    """Return the name with each word first, as the surname leads in some systems and cultures."""
    parts = words(person.name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def same_name(one: Person, other: Person) -> bool:
    """Compare names, allowing for a middle name or for the login that some sites add."""
    few, many = sorted((set(words(one.name)), set(words(other.name))), key=len)
    return bool(few and few <= many) or fold(one.name) in spellings(other)


class Directory:
    """Known students, by id and by name."""

    def __init__(self, people: Mapping[str, Person]) -> None:
        self.people = people
        self._by_key: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student, person in people.items():
            for kind, value in person.ids:
                for key in _keys(kind, value):
                    self._by_key[key].add(student)
            for spelling in spellings(person):
                self._by_name[spelling].add(student)
            if person.name:
                for login in person.values("login"):  # some sites put it before the name
                    self._by_name[fold(login + person.name)].add(student)

    def with_id(self, person: Person) -> set[str]:
        """Return the students who share an id with `person`."""
        found = set()
        for kind, value in person.ids:
            hits = {hit for key in _keys(kind, value) for hit in self._by_key.get(key, ())}
            found |= {hit for hit in hits if _confirmed(person, self.people[hit], kind, value)}
        return found

    def with_name(self, person: Person) -> set[str]:
        return set(self._by_name.get(fold(person.name), ()))

    def identify(self, person: Person) -> Match:
        """Match a person by id alone."""
        hits = sorted(self.with_id(person))
        if len(hits) > 1:
            return Match(doubt=f"the ids fit {' and '.join(hits)}")
        if not hits:
            return Match()
        known = self.people[hits[0]]
        # Students type their own number into some systems, and a slip can give someone else's.
        others = Person(person.first, person.last, tuple(i for i in person.ids if i[0] != "number"))
        only_number_fits = bool(others.ids) and not self.with_id(others)
        may_be_slip = only_number_fits and _both_named(person, known)
        if (may_be_slip or _disagree(person, known)) and not same_name(person, known):
            return Match(doubt=f"one id fits {hits[0]}, but the rest does not")
        return Match(hits[0])

    def match(self, people: Mapping[str, Person]) -> dict[str, Match]:
        """Match people who are all different, by id or else by name."""
        found = {who: self.identify(person) for who, person in people.items()}
        claims = defaultdict(set)  # student -> the people who may be that student
        for who, person in people.items():
            hit = found[who].student
            for student in {hit} if hit else self.with_name(person):
                claims[student].add(who)
        for who, person in people.items():
            if found[who] != Match() or not (namesakes := sorted(self.with_name(person))):
                continue
            if len(namesakes) > 1:
                found[who] = Match(doubt=f"the name fits {' and '.join(namesakes)}")
            elif len(claims[namesakes[0]]) > 1:
                found[who] = Match(doubt=f"the name fits {namesakes[0]}, as does someone else")
            elif _disagree(person, self.people[namesakes[0]]):
                found[who] = Match(doubt=f"the name fits {namesakes[0]}, but the id does not")
            else:
                found[who] = Match(namesakes[0], by_name=True)
        return found


def _keys(kind: Kind, value: str) -> list[tuple[str, str]]:
    value = value.casefold()
    space: str = "account" if kind in ACCOUNTS else kind
    keys = [] if kind == "number" else [(space, value)]
    if kind in ("number", "label") or (kind == "login" and value.isdigit()):
        keys.append(("number", value.lstrip("0")))  # a spreadsheet drops leading zeros
    return keys


def _confirmed(person: Person, known: Person, kind: Kind, value: str) -> bool:
    """Say whether an id that only resembles one of `known`'s, or may be a group's, is theirs."""
    if kind == "moodle":
        hidden = fold(person.name) in ("", *PARTICIPANT) or not known.name
        return hidden or same_name(person, known)
    if value.casefold() in (other.casefold() for _, other in known.ids):
        return True
    return not _both_named(person, known) or same_name(person, known)


def _both_named(*people: Person) -> bool:
    """Say whether all have real names. A label stands in for a name, but may not be one."""
    return all(person.name not in ("", *person.values("label")) for person in people)


def _disagree(one: Person, other: Person) -> bool:
    for kind in LASTING:
        first, second = (
            {value.casefold().lstrip("0") for value in person.values(kind)}
            for person in (one, other)
        )
        if first and second and not first & second:
            return True
    return False
