"""One student's attempts, and everything that has changed their marks."""

from collections.abc import Sequence
from datetime import datetime

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.attempts import time_of
from autograder.gradebook.book import reading
from autograder.gradebook.facts import Attempt, Fact, Question
from autograder.gradebook.history import facts_about, facts_for_the_term
from autograder.gradebook.standings import Standing, bonus_questions
from autograder.grading.totals import Total, course_totals
from autograder.intake.identities import find_student
from autograder.records import Record


class History(Record, frozen=True):
    assignment: str
    standing: Standing
    times: dict[int, datetime | None]  # of each attempt, by id
    undone: tuple[Attempt, ...]  # attempts whose collection was undone
    facts: tuple[Fact, ...]  # oldest first
    titles: dict[str, str]  # of the questions, by key
    bonus: tuple[Question, ...]
    labels: dict[int, str]  # of the students, by key


class TermHistory(Record, frozen=True):
    total: Total
    slip_days: dict[str, int]  # spent, by assignment
    facts: tuple[Fact, ...]  # those for the whole term


def history(course: Course, assignment: str, student: str) -> History:
    with reading(course) as book:
        ledger = book.ledger(assignment)
        one = book.scorer(assignment).of(find_student(book.students, student))
        facts = facts_about(ledger, one.student, one.timing.team)
        own = [ledger.all_attempts[fact.id] for fact in facts if isinstance(fact, Attempt)]
        held = one.timing.work.attempts if one.timing.work else ()
        return History(
            assignment,
            one,
            {attempt.id: time_of(ledger, attempt) for attempt in (*own, *held)},
            tuple(attempt for attempt in own if attempt.original in ledger.undone),
            tuple(facts),
            {key: ledger.title(it) for key, it in ledger.all_questions().items()},
            tuple(bonus_questions(ledger)),
            {it.key: it.label for it in book.students},
        )


def term_history(course: Course, student: str) -> TermHistory:
    with reading(course, details=False) as book:
        spent: dict[str, dict[int, int]] = {}

        def note(name: str, standings: Sequence[Standing]) -> None:
            spent[name] = {it.student.key: it.timing.slip_days for it in standings}

        totals = course_totals(book, note)
        found = find_student(book.students, student)
        total = next((it for it in totals if it.student.key == found.key), None)
        if total is None:
            raise UserError(f"{found.label} has no part in any assignment yet.")
        days = {name: it[found.key] for name, it in spent.items() if it.get(found.key)}
        return TermHistory(total, days, tuple(facts_for_the_term(book.students, found)))
