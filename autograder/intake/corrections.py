"""Staff's word on whose some work is, and on which attempt counts."""

from collections.abc import Sequence

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.attempts import Counted
from autograder.gradebook.book import Gradebook, writing
from autograder.gradebook.facts import Attempt, Claim, Group, Groups, Preference, Student
from autograder.gradebook.ledger import Ledger
from autograder.intake.identities import find_student, sender_of
from autograder.intake.ownership import Move, settle
from autograder.records import Record


class Matched(Record, frozen=True):
    assignment: str
    owners: tuple[str, ...]
    moves: tuple[Move, ...]


class Preferred(Record, frozen=True):
    assignment: str
    students: tuple[str, ...]
    number: int


def match(
    course: Course,
    assignment: str,
    holder: str,
    owners: Sequence[str],
    why: str = "",
    number: int | None = None,
) -> Matched:
    """Give the work that `holder` has to `owners`, or with none, to nobody on the roster.

    `number` is one of the attempts, for a holder who has work from several senders.
    """
    with writing(course, assignment) as book:
        ledger, students = book.ledger(assignment), book.students
        student = students.called(holder) or find_student(students, holder)
        named = [find_student(students, owner) for owner in owners]
        if strangers := [it.label for it in named if it.is_made_up]:
            raise UserError(
                f"{strangers[0]} is not on the roster. Load it first: autograder roster FILE"
            )
        keys = tuple(sorted({it.key for it in named}))
        work = book.timetable(assignment).of(student.key).work
        last = ledger.claims[-1] if ledger.claims else None
        is_repeat = last is not None and (last.holder, last.students) == (student.key, keys)
        if is_repeat and (work is None or assignment in book.unfinished):
            return Matched(assignment, students.labels(keys), ())
        if work is None:
            raise UserError(f"No work of {student.label}'s was collected for {assignment}.")
        chosen = (
            _meant(ledger, work, student, keys)
            if number is None
            else _numbered(book, assignment, student, number)
        )
        attempt = ledger.all_attempts[chosen.original]
        for sender, attempts in _senders(ledger, attempt, student):
            ledger.add(Claim(sender, keys, attempts, student.key, why=why))
        _regroup(ledger, student.key, keys, why)
        moves = settle(book)
        return Matched(assignment, students.labels(ledger.owners_of(attempt)), tuple(moves))


def _meant(ledger: Ledger, work: Counted, holder: Student, owners: tuple[int, ...]) -> Attempt:
    """Return an attempt of the sender whose work is to move."""
    own = [
        it
        for it in work.attempts
        if not it.mends and not it.lost and holder.key in ledger.owners_of(it)
    ]
    senders = {_senders(ledger, it, holder)[0][0]: it for it in own}
    if len(senders) < 2 or holder.key in owners:
        return work.attempt
    for claim in reversed(ledger.claims):  # the user is taking back an earlier `match`
        is_reversed = holder.key in claim.students and owners in ((), (claim.holder,))
        if is_reversed and claim.sender in senders:
            return senders[claim.sender]
    raise UserError(
        f"{holder.label} has work from several senders. Say which is meant with --attempt N, as "
        f"`autograder history {ledger.name} {holder.label}` numbers them."
    )


def _senders(
    ledger: Ledger, attempt: Attempt, holder: Student
) -> list[tuple[str, tuple[int, ...]]]:
    """Return what a claim must name: a sender, or some attempts if the sender says too little."""
    owners = ledger.owners.get(attempt.id, ())
    pairs = zip(attempt.people, owners, strict=False)
    people = [it for it, owner in pairs if holder.key in owner.students] or [*attempt.people]
    if people and (attempt.people[1:] or not people[0].values("label")):
        return [(sender_of(person), ()) for person in people]
    # The next file called final.ipynb may well be someone else's.
    origin = [sender_of(person) for person in people], attempt.student, ledger.owners_of(attempt)
    alike = [
        one.id
        for one in ledger.attempts
        if ([sender_of(it) for it in one.people], one.student, ledger.owners_of(one)) == origin
    ]
    return [(f"attempt:{alike[0]}", tuple(alike))]


def _regroup(ledger: Ledger, holder: int, owners: tuple[int, ...], why: str) -> None:
    """Several owners become a group, since the LMS may name any of them on the next upload."""
    groups = []
    for group in ledger.groups:
        if {*group.members} == {*owners}:
            return
        if holder in group.members and (holder in owners or not group.name):
            continue
        rest = tuple(it for it in group.members if len(owners) < 2 or it not in owners)
        groups.append(Group(rest, group.name))
    if len(owners) > 1:
        groups.append(Group(owners))
    if tuple(groups) != ledger.groups:
        ledger.add(Groups(tuple(groups), why=why))


def prefer(course: Course, assignment: str, student: str, number: int, why: str = "") -> Preferred:
    """Let another attempt count, until the student hands in again."""
    with writing(course, assignment) as book:
        ledger, found = book.ledger(assignment), find_student(book.students, student)
        attempt = _numbered(book, assignment, found, number)
        latest = max(ledger.preferences.values(), key=lambda it: it.id, default=None)
        is_repeat = latest and latest.attempt == attempt.id and latest.id > max(ledger.all_attempts)
        if not is_repeat:
            ledger.add(Preference(attempt.id, why=why))
        team = book.timetable(assignment).of(found.key).team
        return Preferred(assignment, book.students.labels(team), number)


def _numbered(book: Gradebook, assignment: str, student: Student, number: int) -> Attempt:
    work = book.timetable(assignment).of(student.key).work
    if work is None or not 1 <= number <= len(work.attempts):
        raise UserError(
            f"{student.label} has no attempt {number}. "
            f"`autograder history {assignment} {student.label}` lists the attempts."
        )
    if work.attempts[number - 1].lost:
        raise UserError(f"The files of attempt {number} were not kept, so it cannot be graded.")
    return work.attempts[number - 1]
