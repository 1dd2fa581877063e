"""Works out whose each attempt is. Marks are on attempts, so they need no moving."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Attempt, Claim, Groups, Owner, Owners, Student
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.students import Students
from autograder.intake.identities import directory_of, free_label, sender_of
from autograder.lms.people import LASTING, Kind, Person, safe_id, words
from autograder.records import Record


class Move(Record, frozen=True):
    assignment: str
    before: tuple[str, ...]
    after: tuple[str, ...]


class Unsettled(Record, frozen=True):
    """An assignment's work whose owner no id confirms."""

    assignment: str
    by_name: tuple[str, ...]
    unmatched: dict[str, str]  # made-up students, each with why no known one was taken
    has_roster: bool
    wants_worksheet: bool  # Moodle's grading worksheet would settle some of it


def settle(book: Gradebook) -> list[Move]:
    """Record every owner that the roster, the downloads and staff's word now imply."""
    students, ledgers = book.students, book.all_stored()
    finder = _Finder(students, ledgers)
    moves = []
    successors: dict[int, set[int]] = defaultdict(set)
    for ledger in ledgers:
        changed = {}
        for attempt, owners in finder.owners_in(ledger):
            owners = tuple(replace(it, students=students.current(it.students)) for it in owners)
            before = ledger.owners_of(attempt)
            after = {student for owner in owners for student in owner.students}
            if owners != ledger.owners.get(attempt.id, (Owner((attempt.student,)),)):
                changed[attempt.id] = owners
            if before and before != after:
                moves.append(Move(ledger.name, students.labels(before), students.labels(after)))
                for student in before - after:
                    successors[student] |= after - before or after
        if changed:
            ledger.add(Owners(changed))
        groups = tuple(replace(it, members=students.current(it.members)) for it in ledger.groups)
        if groups != ledger.groups:
            ledger.add(Groups(groups))
    _retire(students, ledgers, successors)
    return list(dict.fromkeys(moves))


class _Finder:
    def __init__(self, students: Students, ledgers: Sequence[Ledger]) -> None:
        self.students = students
        # Senders of one kind are different people, and so rivals for a name. An id that lasts has
        # rivals in every assignment.
        pools: dict[tuple[Kind, str], dict[str, Person]] = defaultdict(dict)
        for ledger in ledgers:
            for attempt in ledger.attempts:
                for person in attempt.people:
                    pools[_pool(person, ledger.name)][sender_of(person)] = person
        directory = directory_of(students)
        self.matches = {pool: directory.match(people) for pool, people in pools.items()}
        claims = sorted((it for ledger in ledgers for it in ledger.claims), key=lambda it: it.id)
        self.claimed = {it.sender: it for it in claims if len(it.students) == 1}
        self.made_up = {(it.sender, it.scope): it.key for it in students if it.origin == "download"}
        self.expected = {it.label.casefold(): it for it in students if it.origin == "expected"}
        self.taken = {it.label.casefold() for it in students}

    def owners_in(self, ledger: Ledger) -> Iterator[tuple[Attempt, tuple[Owner, ...]]]:
        by_sender = {claim.sender: claim for claim in ledger.claims if not claim.attempts}
        by_attempt = {number: claim for claim in ledger.claims for number in claim.attempts}
        for attempt in ledger.attempts:
            claim = by_attempt.get(attempt.id)
            if attempt.people:
                claims = [claim or by_sender.get(sender_of(it)) for it in attempt.people]
                pairs = zip(attempt.people, claims, strict=True)
                yield attempt, tuple(self._owner(ledger.name, *pair) for pair in pairs)
            elif not attempt.mends:
                yield attempt, (self._owner_of_folder(ledger, attempt, claim, by_sender),)

    def _owner(self, assignment: str, person: Person, claim: Claim | None) -> Owner:
        sender, (kind, scope) = sender_of(person), _pool(person, assignment)
        match = self.matches[kind, scope][sender]
        if claim is None and not scope and not match.student:
            claim = self.claimed.get(sender)  # staff said who this is in another assignment
        if claim and claim.students:
            return Owner(claim.students)
        if match.student and claim is None:
            return Owner((self.students.labelled(match.student).key,), match.by_name)
        sender, scope = claim.sender if claim else sender, "" if kind == "label" else scope
        return Owner((self._make_up(person, sender, scope),), doubt=match.doubt)

    def _owner_of_folder(
        self, ledger: Ledger, attempt: Attempt, claim: Claim | None, by_sender: dict[str, Claim]
    ) -> Owner:
        """Work that was put into a made-up student's folder goes where their sender's work goes."""
        student = self.students[attempt.student]
        if claim and claim.students:
            return Owner(claim.students)
        if claim and not student.is_made_up:
            person = Person(ids=(("label", student.label),))
            return Owner((self._make_up(person, claim.sender, ""),))
        if student.origin == "download" and student.person.ids:
            pool = self.matches.get(_pool(student.person, ledger.name), {})
            if sender_of(student.person) == student.sender and student.sender in pool:
                return self._owner(ledger.name, student.person, by_sender.get(student.sender))
        return Owner((student.key,))

    def _make_up(self, person: Person, sender: str, scope: str) -> int:
        if (sender, scope) not in self.made_up:
            kind, value = person.ids[0]
            label = f"{'-'.join(words(person.name))[:40]}-{value}"
            if kind in ("login", "email", "label", "anonymous"):
                label = value
            if kind == "label":  # a file's name is not known to be a person's
                person = Person(ids=person.ids)
            about = {"origin": "download", "person": person, "sender": sender, "scope": scope}
            if expected := self.expected.pop(safe_id(label).casefold(), None):
                student = self.students.update(expected, **about)
            else:
                student = self.students.create(free_label(label, self.taken), **about)
            self.made_up[sender, scope] = student.key
        return self.made_up[sender, scope]


def _pool(person: Person, assignment: str) -> tuple[Kind, str]:
    kind = person.ids[0][0]
    return kind, "" if kind in LASTING else assignment


def _retire(students: Students, ledgers: Sequence[Ledger], successors: dict[int, set[int]]) -> None:
    """A student who came only with some work leaves the course when none of it is theirs."""
    unlisted = [
        student
        for student in students
        if student.origin in ("download", "folder") and not student.same_as
    ]
    if not unlisted:
        return
    working = {student for ledger in ledgers for student in ledger.attempts_by_student()}
    for student in unlisted:
        students.update(student, retired=student.key not in working)
        is_replaced = student.is_made_up and student.key not in working
        for successor in sorted(successors.get(student.key, ())) if is_replaced else ():
            pass_on_allowances(students, ledgers, student, successor)


def pass_on_allowances(
    students: Students, ledgers: Sequence[Ledger], student: Student, successor: int
) -> None:
    """What staff granted under a made-up id was meant for the person behind it."""
    holders: list[Students | Ledger] = [students, *ledgers]
    for holder in holders:
        for granted in (holder.allowances.extensions, holder.allowances.excusals):
            if student.key in granted and successor not in granted:
                holder.add(replace(granted[student.key], student=successor))


def unsettled(ledger: Ledger, students: Students) -> Unsettled:
    by_name, unmatched, wants_worksheet = set(), {}, False
    for attempt in ledger.attempts:
        for owner in ledger.owners.get(attempt.id, ()):
            for student in (students[key] for key in owner.students):
                if owner.by_name:
                    by_name.add(student.label)
                if student.is_made_up:
                    unmatched[student.label] = owner.doubt
                if attempt.system == "Moodle" and (owner.by_name or student.is_made_up):
                    wants_worksheet = True
    doubts = dict(sorted(unmatched.items()))
    return Unsettled(ledger.name, (*sorted(by_name),), doubts, students.has_roster, wants_worksheet)
