"""How far the marking of an assignment is, and how its markers differ."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from autograder.gradebook.facts import Question, RubricItem
from autograder.gradebook.live import LiveBook
from autograder.marking.answers import Member, members_with
from autograder.records import Record

FEW = 5  # with fewer marks on either side, a difference says nothing
CLEAR = 2  # standard errors


class MarkerShare(Record, frozen=True):
    """One marker's marks on one question. Identical answers count once for each hand-in."""

    marker: str
    marked: int
    mean: float
    others: float | None  # the mean of everyone else's marks
    is_apart: bool  # by more than chance would explain, if answers had been dealt at random
    automatic: float | None  # the share of the automatic points that these students earned
    items: dict[int, float]  # by id, the share of the answers that got it


class Progress(Record, frozen=True):
    question: Question
    answers: int
    waiting: int
    by_hand: int
    markers: tuple[MarkerShare, ...]
    items: tuple[RubricItem, ...]  # those that anybody has


def progress(book: LiveBook, name: str) -> list[Progress]:
    return [_progress(it, members_with(book, name, it)) for it in book.scorer(name).graded]


def _progress(question: Question, members: Sequence[Member]) -> Progress:
    by_marker = defaultdict(list)
    for it in members:
        if it.score.mark and it.score.manual is not None and not it.score.outdated:
            by_marker[it.score.mark.by].append(it)
    marked = [it for own in by_marker.values() for it in own]
    shares = [
        _share(
            marker, own, [it for other, rest in by_marker.items() if other != marker for it in rest]
        )
        for marker, own in sorted(by_marker.items())
    ]
    items = sorted({item for it in marked for item in it.score.items}, key=lambda it: it.id)
    waiting = sum(it.score.outstanding for it in members)
    return Progress(question, len(members), waiting, len(marked), (*shares,), (*items,))


def _share(marker: str, own: Sequence[Member], others: Sequence[Member]) -> MarkerShare:
    automatic = [it for one in own for it in one.standings[0].scores if it.question.is_automatic]
    most = sum(it.question.points for it in automatic)
    used = Counter(item.id for it in own for item in it.score.items)
    return MarkerShare(
        marker,
        len(own),
        statistics.fmean(it.score.manual or 0 for it in own),
        statistics.fmean(it.score.manual or 0 for it in others) if others else None,
        _is_apart(_decisions(own), _decisions(others)),
        sum(it.automatic or 0 for it in automatic) / most if most else None,
        {item: count / len(own) for item, count in used.items()},
    )


def _decisions(members: Sequence[Member]) -> list[float]:
    """Return the marks, with one for all the identical answers that one save marked."""
    marks = ((it.score.mark, it.score.manual or 0) for it in members)
    return list({mark.together or mark.id: score for mark, score in marks if mark}.values())


def _is_apart(own: Sequence[float], others: Sequence[float]) -> bool:
    if min(len(own), len(others)) < FEW:
        return False
    error = sum(statistics.variance(it) / len(it) for it in (own, others)) ** 0.5
    return bool(abs(statistics.fmean(own) - statistics.fmean(others)) > CLEAR * error + 1e-9)
