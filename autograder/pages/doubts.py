"""Whether staff have dealt with the doubts that the grader had about a student's work."""

from collections.abc import Container

from autograder.gradebook.attempts import result_digest
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import AWAITING, GRADED, Standing


def doubtful(book: LiveBook, ledger: Ledger) -> list[Standing]:
    """Return the scored work that staff have yet to look at. A group's is there once."""
    flagged = book.flagged(ledger.name)
    found = {
        one.graded.id: one
        for one in book.standings(ledger.name)
        if one.graded and one.is_current and one.status in (GRADED, AWAITING)
        if ledger.summaries[one.graded.id].doubts and not is_settled(ledger, one, flagged)
    }
    return list(found.values())


def is_settled(ledger: Ledger, one: Standing, flagged: Container[str]) -> bool:
    """Return whether staff have said so, or have decided every point that the work lost."""
    if not one.graded or one.score is None:
        return False
    summary, copy = ledger.summaries[one.graded.id], ledger.copies.get(one.label)
    if not summary.doubts:
        return False
    result = result_digest(one.graded, summary)
    if result in ledger.checked or (copy and copy.result == result and one.label not in flagged):
        return True
    automatic = [it for it in one.scores if it.question.is_automatic]
    by_hand = [it for it in automatic if it.manual is not None and not it.outstanding]
    return bool(by_hand) and all(
        it in by_hand or it.ruling or (it.automatic or 0) >= it.question.points for it in automatic
    )
