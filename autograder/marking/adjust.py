"""`adjust`: staff set a student's mark, or rule on a question for the whole class."""

import difflib
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import marks
from autograder.gradebook.book import Gradebook, writing
from autograder.gradebook.facts import Attempt, Question, Ruling
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import Score
from autograder.gradebook.standings import CHANGED, UNGRADED, Standing, outside_maximum
from autograder.intake.identities import find_student
from autograder.records import Record


class Difference(Record, frozen=True):
    student: str
    before: float | None
    after: float | None
    status: str


class Adjusted(Record, frozen=True):
    assignment: str
    question: str  # empty for the whole assignment
    max_before: float
    max_score: float
    differences: tuple[Difference, ...]  # of the student's group, or of all whose totals changed
    overridden: tuple[str, ...] = ()  # students whose own marks still replace the automatic score


def adjust(
    course: Course,
    assignment: str,
    question: str | None,
    student: str,
    points: float | Literal["full"] | None,
    why: str,
) -> Adjusted:
    """Set one student's mark. None returns to the automatic score.

    With no question, `points` is the total, and each question gets the same share of its points.
    """
    with writing(course, assignment) as book:
        ledger, found = book.ledger(assignment), find_student(book.students, student)
        asked = find_question(ledger, question) if question else None
        one = book.scorer(assignment).of(found)
        _require_result(assignment, one)
        assert one.graded
        team = [book.students[key] for key in one.timing.team]
        before = [book.scorer(assignment).of(member) for member in team]
        _refuse_dropped(ledger, asked)
        scores = [it for it in one.scores if asked is None or it.question == asked]
        if points is None:
            _take_back(ledger, one, scores, asked is not None, why)
        else:
            share = _share(asked, one, points)
            total = None if asked else share * one.max_score
            _set(ledger, one.graded, scores, share, total, why)
        after = [book.scorer(assignment).of(member) for member in team]
        differences = map(_difference, before, after)
        title = ledger.title(asked) if asked else ""
        return Adjusted(assignment, title, one.max_score, one.max_score, tuple(differences))


def _set(
    ledger: Ledger,
    attempt: Attempt,
    scores: Sequence[Score],
    share: float,
    total: float | None,
    why: str,
) -> None:
    """A total replaces everything, and a mark for one question leaves its extra credit."""
    uncounted = set() if total is None else outside_maximum(ledger)
    for seen in scores:
        if seen.ruling and seen.ruling.kind == "drop":
            continue
        given = 0 if seen.question.key in uncounted else round(share * seen.question.points, 9)
        extra = seen.extra if total is None else None
        about = {"adjusted": True, "reason": why, "total": total}
        is_same = (seen.manual, seen.extra) == (given, extra) and not seen.outdated
        if not (is_same and seen.mark and seen.mark == replace(seen.mark, **about)):
            marks.give(ledger, attempt, seen, score=given, extra=extra, why=why, **about)


def _take_back(
    ledger: Ledger, one: Standing, scores: Sequence[Score], is_named: bool, why: str
) -> None:
    """A named question returns to the grader's score, or if it has none, to a marker's.

    A total gives way to the marks that stood before it.
    """
    attempt = one.graded
    assert attempt and one.timing.work
    earlier = marks.marks_by_question(ledger, one.student.key, one.timing.work.attempts)
    for seen in scores:
        if seen.mark is None or (seen.mark.score is None and not seen.mark.extra):
            continue
        given = marks.automatic_of(ledger, attempt.id, seen.question.key)
        own = [it for it in earlier[seen.question.key] if marks.is_on(ledger, it, attempt, given)]
        if not is_named:
            is_undone, before = seen.mark.total is not None, [it for it in own if it.total is None]
        elif given.score is None:
            is_undone, before = seen.mark.adjusted, [it for it in own if not it.adjusted]
        else:
            is_undone, before = True, []
        if is_undone and before:
            marks.restore(ledger, attempt, seen, before[0], comment=seen.comment, why=why)
        elif is_undone:
            marks.give(ledger, attempt, seen, score=None, extra=None, why=why)


def _require_result(assignment: str, one: Standing) -> None:
    """A mark names the automatic outcome that it replaces, so there must be one."""
    if one.status in (UNGRADED, CHANGED):
        raise UserError(
            f"{one.label}'s work is {one.status}. Run `autograder grade {assignment}` first."
        )
    if one.timing.excusal:
        raise UserError(
            f"{one.label} is excused from {assignment}, and has no marks. "
            f"To change that: autograder excuse {assignment} {one.label} --remove"
        )
    if not one.is_current:
        raise UserError(
            f"{one.label} has handed in nothing for {assignment}. Collect whatever they gave you, "
            f"even a scan named {one.label}.pdf, and grade it first. Or use `autograder excuse`."
        )


def _refuse_dropped(ledger: Ledger, asked: Question | None) -> None:
    ruling = ledger.rulings.get(asked.key) if asked else None
    if asked and ruling and ruling.kind == "drop":
        raise UserError(
            f"{asked.name} is dropped for everyone. To count it again: "
            f"autograder adjust {ledger.name} {asked.name} --automatic"
        )


def _share(asked: Question | None, one: Standing, points: float | Literal["full"]) -> float:
    if points == "full":
        return 1
    most, what = (asked.points, asked.name) if asked else (one.max_score, "The assignment")
    if not 0 <= points <= most:
        raise UserError(f"--points: {what} is worth {most:g}. Give a number from 0 to {most:g}.")
    return points / most if most else 0


def rule(
    course: Course, assignment: str, question: str, kind: Literal["full", "drop", "none"], why: str
) -> Adjusted:
    """Give a question to everyone, drop it, or take either back. No mark is deleted."""
    with writing(course, assignment) as book:
        ledger = book.ledger(assignment)
        if ledger.version is None:
            raise UserError(f"Run `autograder grade {assignment}` first. It keeps every mark.")
        asked, before = find_question(ledger, question), _totals(book, assignment)
        max_before = book.scorer(assignment).max_score
        old = ledger.rulings.get(asked.key)
        if kind != (old.kind if old else "none") or (old and kind != "none" and why != old.why):
            ledger.add(Ruling(asked.key, kind, why=why))
        after = _totals(book, assignment)
        changed = [
            _difference(before[label], now)
            for label, now in after.items()
            if (now.score, now.status) != (before[label].score, before[label].status)
        ]
        overridden = [
            label
            for label, now in after.items()
            for it in now.scores
            if it.question == asked and it.manual is not None and it.automatic is not None
        ]
        most = book.scorer(assignment).max_score
        return Adjusted(
            assignment, ledger.title(asked), max_before, most, (*changed,), (*overridden,)
        )


def _totals(book: Gradebook, assignment: str) -> dict[str, Standing]:
    return {one.label: one for one in book.scorer(assignment).all()}


def _difference(before: Standing, after: Standing) -> Difference:
    return Difference(after.label, before.score, after.score, after.status)


def find_question(ledger: Ledger, text: str) -> Question:
    graded = [question for question in ledger.questions if question.is_graded]
    found = [it for it in graded if text in (it.name, f"{it.notebook}/{it.name}")]
    found = found or [question for question in graded if question.is_called(text)]
    if len(found) == 1:
        return found[0]
    titles = [ledger.title(question) for question in found or graded]
    if found:
        raise UserError(f"{text!r} fits {' and '.join(titles)}. Give one of those.")
    close = difflib.get_close_matches(text, titles, 1)
    advice = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(titles) or 'none yet'}."
    raise UserError(f"{ledger.name} has no question {text!r}. {advice}")
