"""Markers' doubts and students' appeals, and the instructor's replies."""

from autograder.errors import UserError
from autograder.gradebook.facts import Query, Question, Reply
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import Clash
from autograder.gradebook.standings import Standing
from autograder.marking.saving import checked_text


def queries_of(ledger: Ledger, one: Standing) -> list[Query]:
    """Return those about any attempt of this student's, oldest first."""
    own = {it.id for it in one.timing.work.attempts} if one.timing.work else set()
    return [it for it in ledger.queries.values() if it.attempt in own]


def appeals_of(ledger: Ledger, one: Standing) -> dict[str, Query]:
    """Return them by question."""
    return {it.question: it for it in queries_of(ledger, one) if it.kind == "appeal"}


def appealable(ledger: Ledger, one: Standing) -> list[Question]:
    """Each question that has a mark can be appealed once."""
    made = appeals_of(ledger, one)
    marked = (it.question for it in one.scores if one.score is not None and not it.outstanding)
    return [question for question in marked if question.key not in made]


def appeal(ledger: Ledger, one: Standing, question: Question, text: str) -> None:
    if question not in appealable(ledger, one) or not one.graded:
        raise UserError("That question has no mark yet, or it has been appealed already.")
    ledger.add(Query("appeal", question.key, one.graded.id, _words(text, "Give your reason.")))


def raise_doubt(ledger: Ledger, attempt: int, question: Question, text: str) -> None:
    doubt = Query("doubt", question.key, attempt, _words(text, "Say what your doubt is."))
    waiting = (it for it in ledger.queries.values() if it.id not in ledger.replies)
    if not any((it.attempt, it.text) == (attempt, doubt.text) for it in waiting):
        ledger.add(doubt)


def reply(ledger: Ledger, query: Query, text: str) -> None:
    if earlier := ledger.replies.get(query.id):
        raise Clash(f"{earlier.by} has replied to this meanwhile.")
    ledger.add(Reply(query.id, _words(text, "Write a reply.")))


def _words(text: str, request: str) -> str:
    if not text.strip():
        raise UserError(request)
    return checked_text(text, "It")
