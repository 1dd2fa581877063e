"""Saves what a marker decided, and only if it is about what they saw."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook import marks
from autograder.gradebook.attempts import result_digest
from autograder.gradebook.facts import Checked, Mark, Question
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.marks import Clash, Score
from autograder.gradebook.standings import Standing
from autograder.marking.answers import Answer, Member, about, standing_with
from autograder.marking.numbers import read_within
from autograder.marking.rubrics import find_item, settle_rubric
from autograder.marking.sheet_keys import tidy
from autograder.records import Record, digest

MAX_TEXT = 10_000
WHY = "marked on the site"


class AnswerChanged(UserError):
    pass


class Seen(Record, frozen=True):
    """What the marker's page showed."""

    about: str
    latest: int  # the id of the newest mark


class Typed(Record, frozen=True):
    """A marker's form, as they filled it in."""

    items: tuple[str, ...] = ()  # their codes
    none: bool = False  # they said that no item applies
    points: str = ""  # the adjustment; for an automatic question, the score
    extra: str = ""
    comment: str = ""
    reason: str = ""
    alone: bool = False  # identical answers do not get this mark


def save(ledger: Ledger, answer: Answer, seen: Seen, typed: Typed) -> int:
    """Return the number by which the save can be undone."""
    score = answer.score
    _require_same_answer(ledger, answer, seen)
    changes = (
        _override(score, typed) if score.question.is_automatic else _by_rubric(ledger, score, typed)
    )
    extra = read_within(
        typed.extra, "Extra credit", 0, max(score.question.points, score.extra or 0)
    )
    changes |= {"comment": checked_text(typed.comment, "A comment"), "extra": extra or None}
    if not score.mark and changes == {"score": None, "comment": "", "extra": None}:
        raise UserError("Type a score or a comment. The automatic score needs no saving.")
    if score.mark and not score.outdated and replace(score.mark, **changes) == score.mark:
        return score.mark.together  # nothing is new, as when a reply was lost and it is sent again
    return _give(ledger, answer, seen, typed.alone, changes)


def clear(ledger: Ledger, answer: Answer, seen: Seen, alone: bool) -> int:
    """Return to the automatic score, or to no mark. The comment stays."""
    _require_same_answer(ledger, answer, seen)
    return _give(ledger, answer, seen, alone, {"score": None, "extra": None})


def undo(book: LiveBook, name: str, question: Question, together: int) -> int:
    """Put back what stood before one save, and return an attempt that it was about."""
    ledger = book.ledger(name)
    given = [it for own in ledger.marks.values() for it in own if it.together == together]
    given = [
        it for it in given if together and (it.question, it.by) == (question.key, ledger.db.user)
    ]
    if not given:
        raise UserError("You can undo only a mark that you gave.")
    for mark in given:
        one = standing_with(book, name, mark.attempt)
        assert one.graded and one.timing.work
        own = marks.marks_by_question(ledger, one.student.key, one.timing.work.attempts)[
            question.key
        ]
        if own[0].id != mark.id:
            raise Clash(f"{own[0].by} has changed this mark since, so it was not undone.")
        attempt = ledger.all_attempts[mark.attempt]
        seen, before = (marks.own_score(ledger, question, attempt, it) for it in (own, own[1:]))
        automatic = marks.automatic_of(ledger, attempt.id, question.key)
        if before.mark and marks.is_on(ledger, before.mark, attempt, automatic):
            marks.restore(ledger, attempt, seen, before.mark, why="undone")
        else:
            blank = {"score": None, "extra": None, "comment": before.comment}
            marks.give(ledger, attempt, seen, **blank, why="undone")
    return given[0].attempt


def state_of(one: Standing) -> str:
    """Return a digest of the work and all its marks, as the page that settles it shows them."""
    scores = [(it.question.key, it.question.points, it.automatic, it.latest) for it in one.scores]
    return digest(one.graded and one.graded.files, scores)[:16]


def require_unchanged(one: Standing, state: str) -> None:
    if state != state_of(one):
        raise Clash(
            "The work or its marks have changed meanwhile. Reload the page, and look again."
        )


def settle(
    ledger: Ledger, one: Standing, state: str, points: Mapping[str, str], reason: str
) -> None:
    """Give marks, by the questions' keys, to work that the grader could not score."""
    assert one.graded
    require_unchanged(one, state)
    reason = _required_reason(reason)
    for seen in one.scores:
        question = seen.question
        given = read_within(points.get(question.key, ""), question.name, 0, question.points)
        if given is not None and (given != seen.manual or seen.outdated):
            marks.give(
                ledger, one.graded, seen, score=given, adjusted=True, reason=reason, why=reason
            )


def accept_result(ledger: Ledger, one: Standing, state: str) -> None:
    """Say that the grader's doubts about this work need nothing more."""
    assert one.graded
    require_unchanged(one, state)
    ledger.add(Checked(result_digest(one.graded, ledger.summaries[one.graded.id])))


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_TEXT:
        raise UserError(f"{what} may have {MAX_TEXT:,} characters, and this has {len(text):,}.")
    return tidy(text)


def _require_same_answer(ledger: Ledger, answer: Answer, seen: Seen) -> None:
    if about(ledger, answer.members[0]) != seen.about:
        raise AnswerChanged(
            "The answer, its automatic score or the question changed while you were marking. "
            "Read it as it is now, and save again."
        )
    if answer.score.ruling and answer.score.ruling.kind == "drop":
        raise UserError("This question is dropped for everyone, so it takes no mark.")


def _by_rubric(ledger: Ledger, score: Score, typed: Typed) -> dict[str, Any]:
    question = score.question
    items = sorted(
        {find_item(ledger, question, code) for code in typed.items}, key=lambda it: it.id
    )
    base = marks.rubric_score(question, items, 0)
    adjustment = read_within(typed.points, "The adjustment", -base, question.points - base)
    if not items and not typed.none and adjustment is None:
        raise UserError("Choose the items that apply, or say that none does.")
    settle_rubric(ledger, question)
    return {
        "score": marks.rubric_score(question, items, adjustment or 0),
        "out_of": question.points,
        "items": tuple(it.id for it in items),
        "adjustment": adjustment or 0,
    }


def _override(score: Score, typed: Typed) -> dict[str, Any]:
    given = read_within(typed.points, "The score", 0, score.question.points)
    if given is None and (score.outstanding or score.manual is not None):
        raise UserError("Type the score, or use the button that takes the mark back.")
    if given is None:
        return {"score": None}
    reason = _required_reason(typed.reason)
    out_of = score.question.points
    return {"score": given, "out_of": out_of, "adjusted": True, "reason": reason}


def _required_reason(text: str) -> str:
    if not text.strip():
        raise UserError("Give a reason. The student reads it.")
    return " ".join(checked_text(text, "A reason").split())


def _give(ledger: Ledger, answer: Answer, seen: Seen, alone: bool, changes: dict[str, Any]) -> int:
    if answer.score.latest != seen.latest:
        other = _newest(ledger, answer.members[0])
        raise Clash(
            f"{other.by if other else 'Somebody'} has marked this answer meanwhile, and that mark "
            "stands."
        )
    members: Sequence[Member] = answer.members[:1] if alone else answer.members
    together, why = ledger.db.next_id(), changes.get("reason", WHY)
    for it in members:
        marks.give(ledger, it.attempt, it.score, **changes, together=together, why=why)
    return together


def _newest(ledger: Ledger, member: Member) -> Mark | None:
    given = (mark for own in ledger.marks.values() for mark in own)
    return next((mark for mark in given if mark.id == member.score.latest), None)
