"""Which mark holds for a question, whether it is still about the answer, and giving a new one."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook.facts import NEVER, Attempt, Mark, Question, Rubric, RubricItem, Ruling
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Automatic
from autograder.records import Record

NO_RESULT = Automatic(None, 0)


class Clash(UserError):
    """Somebody else marked the answer first."""


class Score(Record, frozen=True, gc=False):
    """Where one question of one attempt stands."""

    question: Question
    automatic: float | None = None  # the grader's score, or what a ruling gives everyone
    manual: float | None = None  # out of the question's points as they are now
    extra: float | None = None
    outdated: bool = False  # the mark was about another answer, attempt or automatic score
    mark: Mark | None = None
    ruling: Ruling | None = None
    latest: int = 0  # id of the newest mark on the question, which a new one must name
    items: tuple[
        RubricItem, ...
    ] = ()  # that `manual` is made of, with their points as they are now
    adjustment: float = 0  # the rest of it

    @property
    def value(self) -> float:
        given = self.manual if self.manual is not None else self.automatic
        return (given or 0) + (self.extra or 0)

    @property
    def points(self) -> float | None:
        """The value, or None while there is no score at all."""
        return None if self.manual is None and self.automatic is None else self.value

    @property
    def outstanding(self) -> bool:
        """Whether a person has yet to give or to confirm the mark."""
        return self.outdated or (self.manual is None and self.automatic is None)

    @property
    def comment(self) -> str:
        return self.mark.comment if self.mark else ""


def marks_by_question(
    ledger: Ledger, student: int, attempts: Sequence[Attempt]
) -> dict[str, list[Mark]]:
    """Return the marks on any of a student's attempts, newest first."""
    marks = [mark for attempt in attempts for mark in ledger.marks.get(attempt.id, ())]
    found: dict[str, list[Mark]] = {}
    for mark in sorted(marks, key=lambda mark: -mark.id):
        if mark.only in (0, student):
            found.setdefault(mark.question, []).append(mark)
    return found


def own_score(
    ledger: Ledger,
    question: Question,
    attempt: Attempt,
    marks: Sequence[Mark],
    until: datetime | None = None,
) -> Score:
    """Return the score before any ruling, now or at an earlier time.

    `marks` are the student's on the question, newest first.
    """
    if until:
        marks = [mark for mark in marks if mark.at <= until]
    given = automatic_of(ledger, attempt.id, question.key)
    automatic = given.score
    if automatic and given.points != question.points:
        automatic = _scaled(automatic, given.points, question.points)
    found = Score(question, automatic)
    return _with_mark(ledger, found, attempt, given, marks, until) if marks else found


def score(ledger: Ledger, question: Question, attempt: Attempt, marks: Sequence[Mark]) -> Score:
    found = own_score(ledger, question, attempt, marks)
    ruling = ledger.rulings.get(question.key)
    if ruling is None or ruling.kind == "none":
        return found
    found = replace(found, ruling=ruling, automatic=question.points)
    unmarked = replace(found, manual=None, outdated=False, items=(), adjustment=0)
    if ruling.kind == "drop":
        return replace(unmarked, automatic=0, extra=None)
    if found.mark and found.mark.ruling == ruling.id:
        return found
    return replace(unmarked, extra=None if found.outdated else found.extra)


def _with_mark(
    ledger: Ledger,
    found: Score,
    attempt: Attempt,
    given: Automatic,
    marks: Sequence[Mark],
    until: datetime | None,
) -> Score:
    question, latest = found.question, marks[0].id
    on_this = next((mark for mark in marks if is_on(ledger, mark, attempt, given)), None)
    mark = on_this or marks[0]
    is_blank = question.role == "manual" and given.score == 0
    if is_blank and not on_this and mark.automatic is None:
        return Score(question, found.automatic, latest=latest)  # what was marked is gone
    manual, items, adjustment = mark.score, tuple[RubricItem, ...](), 0.0
    if mark.items is not None:
        rubrics = reversed(ledger.rubrics.get(question.key, ()))
        rubric = next((it for it in rubrics if until is None or it.at <= until), None)
        offered = items_of(rubric, question) if rubric else ()
        items = tuple(it for it in offered if it.id in mark.items and not it.removed)
        adjustment = _scaled(mark.adjustment, mark.out_of, question.points)
        manual = rubric_score(question, items, adjustment)
    elif manual is not None and mark.out_of != question.points:
        manual = _scaled(manual, mark.out_of, question.points)
    is_given = manual is not None or bool(mark.extra)
    outdated = is_given and not (on_this and _still_holds(mark, question, given))
    if outdated and manual == found.automatic and not mark.extra:
        # The grader now gives what the person gave.
        return Score(question, found.automatic, None, mark.extra, False, mark, latest=latest)
    return Score(
        question,
        found.automatic,
        manual,
        mark.extra,
        outdated,
        mark,
        None,
        latest,
        items,
        adjustment,
    )


def items_of(rubric: Rubric, question: Question) -> tuple[RubricItem, ...]:
    """Return the items, with their shares of the points that the question has now."""
    if rubric.out_of == question.points:
        return rubric.items
    return tuple(
        replace(it, points=_scaled(it.points, rubric.out_of, question.points))
        for it in rubric.items
    )


def rubric_score(question: Question, items: Sequence[RubricItem], adjustment: float) -> float:
    """Items alone never pass the question's points or fall below 0. The adjustment comes after."""

    def within(points: float) -> float:
        return min(max(points, 0), question.points)

    return round(within(within(sum(it.points for it in items)) + adjustment), 6)


def is_on(ledger: Ledger, mark: Mark, attempt: Attempt, given: Automatic) -> bool:
    """Return whether the mark was given on these files, or on this very written answer."""
    if mark.attempt == attempt.id or ledger.all_attempts[mark.attempt].files == attempt.files:
        return True
    # A mark from stock nbgrader learns its answer when we grade the attempt that it is on.
    answer = mark.answer or automatic_of(ledger, mark.attempt, mark.question).answer
    return given.score is None and bool(answer) and answer == given.answer


def _still_holds(mark: Mark, question: Question, given: Automatic) -> bool:
    if mark.unconfirmed or (question.points and not mark.out_of):
        return False
    if mark.answer and given.answer and mark.answer != given.answer:
        return False
    return mark.automatic == given.share or (given.score is None and not question.is_automatic)


def _scaled(points: float, out_of: float, now_out_of: float) -> float:
    return round(points * now_out_of / out_of, 6) if out_of else points


def automatic_of(ledger: Ledger, attempt: int, question: str) -> Automatic:
    summary = ledger.summaries.get(attempt)
    return summary.questions.get(question, NO_RESULT) if summary else NO_RESULT


def give(ledger: Ledger, attempt: Attempt, seen: Score, **changes: Any) -> Mark:
    """Append a mark with `changes`, for the answer that was `seen`.

    A new `score`, even None, is about this attempt. A comment alone confirms nothing.
    """
    question, mark = seen.question, seen.mark
    if mark is None or "score" in changes:
        given = automatic_of(ledger, attempt.id, question.key)
        mark = Mark(
            question.key,
            attempt.id,
            given.answer,
            given.share,
            out_of=question.points,
            extra=seen.extra,
            comment=seen.comment,
            ruling=seen.ruling.id if seen.ruling else 0,
        )
    return _append(ledger, attempt, seen, mark, gives_score="score" in changes, **changes)


def restore(ledger: Ledger, attempt: Attempt, seen: Score, mark: Mark, **changes: Any) -> Mark:
    """Append an earlier mark again, about what it was about then."""
    return _append(ledger, attempt, seen, mark, gives_score=True, **changes)


def _append(ledger: Ledger, attempt: Attempt, seen: Score, mark: Mark, **changes: Any) -> Mark:
    for other in ledger.marks.get(attempt.id, ()):
        if other.question == mark.question and other.id > seen.latest and not other.only:
            name = seen.question.name
            raise Clash(f"{other.by} has marked {name} meanwhile. Read that mark first.")
    unsigned = replace(mark, at=NEVER, by="", why="", sheet="", together=0, replaces=seen.latest)
    return ledger.add(replace(unsigned, **changes))
