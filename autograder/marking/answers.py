"""The class's answers to one question, with identical ones together, and which to mark next."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from autograder.errors import UserError
from autograder.gradebook.facts import Attempt, Query, Question, RubricItem, Turn
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.marks import Score, automatic_of
from autograder.gradebook.standings import EXCUSED, Standing
from autograder.pages.answer import automatic_mark, graded_path, outputs_digest
from autograder.records import Record, digest

TURN = timedelta(minutes=15)  # for which an answer is kept from other markers
MAX_COMMENTS = 30
FILE_PICTURE = re.compile(r"!\[[^\]]*\](?!\((?:attachment|data):)|<img", re.IGNORECASE)


class NotReady(UserError):
    """The work has no result that a mark could be about."""


class Member(Record, frozen=True, gc=False):
    """One attempt that has an answer, and the students whom it counts for."""

    attempt: Attempt
    score: Score
    standings: tuple[Standing, ...]


class Answer(Record, frozen=True, gc=False):
    """Identical answers that have the same mark. They are marked as one."""

    members: tuple[Member, ...]
    identity: tuple[object, ...]  # equal for identical answers, whatever their marks

    @property
    def attempt(self) -> Attempt:
        return self.members[0].attempt

    @property
    def score(self) -> Score:
        return self.members[0].score

    @property
    def ids(self) -> set[int]:
        return {member.attempt.id for member in self.members}

    @property
    def students(self) -> int:
        return sum(len(member.standings) for member in self.members)


class _Text(Record, frozen=True, gc=False):
    text: str
    words: frozenset[str]


@dataclass
class _Kept:
    """What one request has worked out about a question, for the next."""

    texts: dict[str, _Text] = field(default_factory=dict)  # by fingerprint
    answers: list[Answer] = field(default_factory=list)
    standings: list[Standing] | None = None  # that the answers came from
    queries: int = 0  # how many there were then


class Answers:
    """Use it within one reading or change of the gradebook."""

    def __init__(self, book: LiveBook, name: str, question: Question) -> None:
        self.book, self.ledger, self.question = book, book.ledger(name), question
        self._kept = kept = _kept_for(name, question.key)
        standings, queries = book.standings(name), len(self.ledger.queries)
        if kept.standings is not standings or kept.queries != queries:
            kept.answers = self._grouped(members_with(book, name, question))
            kept.standings, kept.queries = standings, queries
        self.all = kept.answers

    def of(self, attempt: int) -> Answer:
        """Return the answer that counts now for whoever handed in this attempt, with them first."""
        one = standing_with(self.book, self.ledger.name, attempt)
        assert one.graded
        for answer in self.all:
            if one.graded.id in answer.ids:
                members = sorted(answer.members, key=lambda it: it.attempt is not one.graded)
                return Answer(tuple(members), answer.identity)
        raise NotReady("The grader found no answers in this work. Settle it on its own page.")

    def twins(self, answer: Answer) -> list[Answer]:
        """Return the identical answers that are marked apart from this one."""
        same = (it for it in self.all if it.identity == answer.identity)
        return [it for it in same if it.ids != answer.ids]

    def marked_twin(self, answer: Answer) -> Answer | None:
        """Return an identical answer that was marked before this one came."""
        twins = self.twins(answer)
        marked = (it for it in twins if it.score.manual is not None and not it.score.outdated)
        return max(marked, key=lambda it: it.students, default=None)

    def free(self, marker: str) -> list[Answer]:
        """Return those that need a mark, and are with neither another marker nor the instructor."""
        taken = self.with_others(marker).keys() | self.doubted()
        return [it for it in self.all if it.score.outstanding and taken.isdisjoint(it.ids)]

    def doubted(self) -> set[int]:
        """Return the attempts of all students whose answer has been passed to the instructor."""
        doubts = (it for it in self.queries() if it.kind == "doubt")
        return {number for it in doubts for number in self._counting(it)}

    def queries(self, answer: Answer | None = None) -> list[Query]:
        """Return the doubts and appeals that have no reply yet, on one answer or on all."""
        waiting = (it for it in open_queries(self.ledger) if it.question == self.question.key)
        return [it for it in waiting if answer is None or self.is_about(it, answer)]

    def is_about(self, query: Query, answer: Answer) -> bool:
        return query.question == self.question.key and bool(self._counting(query) & answer.ids)

    def having(self, item: RubricItem) -> int:
        return sum(len(it.members) for it in self.all if item in it.score.items)

    def with_others(self, marker: str) -> dict[int, str]:
        """Return, by attempt, who else has it in front of them."""
        since, key = datetime.now(UTC) - TURN, self.question.key
        turns = (it for it in self.ledger.turns.values() if it.question == key and it.at > since)
        return {it.attempt: it.by for it in turns if it.marker != marker}

    def take_next(self, marker: str, last: Answer | None) -> Answer | None:
        """Give the marker the free answer that is most like their last, or else the commonest."""
        turn, free = self.ledger.turns.get(marker), self.free(marker)
        passed = turn.passed if turn and turn.question == self.question.key else ()
        if last and last.score.outstanding:
            passed = (*passed[-200:], last.attempt.id)
        fresh = [it for it in free if it.ids.isdisjoint(passed)]
        if not fresh:  # go round again
            passed = passed[-1:]
            fresh = [it for it in free if it.ids.isdisjoint(passed)] or free
        words = self.text(last.members[0]).words if last else frozenset()

        def rank(answer: Answer) -> tuple[float, int, str]:
            own = self.text(answer.members[0]).words
            common = len(own & words)
            # The digest breaks ties, since the order of the class list would give names away.
            return (
                common / (len(own) + len(words) - common or 1),
                answer.students,
                answer.attempt.files,
            )

        chosen = max(fresh, key=rank, default=None)
        self.take(marker, chosen, passed)
        return chosen

    def take(self, marker: str, answer: Answer | None, passed: Sequence[int] = ()) -> None:
        attempt = answer.attempt.id if answer else 0
        self.ledger.add(Turn(self.question.key, attempt, marker, tuple(passed)))

    def comments(self) -> list[str]:
        """Return the comments that stand on this question, the most used first."""
        newest = sorted(self.all, key=lambda it: -it.score.latest)
        used = Counter(it.score.comment for it in newest if it.score.comment)
        return [text for text, _ in used.most_common(MAX_COMMENTS)]

    def text(self, member: Member) -> _Text:
        key = self._fingerprint(member) or self.ledger.summaries[member.attempt.id].notebooks
        if key not in self._kept.texts:
            mark = automatic_mark(self.ledger, member.attempt, self.question)
            text = mark.answer if mark else ""
            self._kept.texts[key] = _Text(
                text, frozenset(re.findall(r"\w{3,}", text[:5000].lower()))
            )
        return self._kept.texts[key]

    def _grouped(self, members: Sequence[Member]) -> list[Answer]:
        """An appeal is one student's own, so what is said on it must reach no classmate."""
        appeals = (it for it in self.ledger.queries.values() if it.kind == "appeal")
        own = (it for it in appeals if it.question == self.question.key)
        appealed = {number for it in own for number in self._counting(it)}
        shared = Counter(self._fingerprint(it) for it in members)
        groups: dict[tuple[tuple[object, ...], object], list[Member]] = defaultdict(list)
        for it in members:
            identity = self._identity(it, is_shared=shared[self._fingerprint(it)] > 1)
            score = it.score
            state = score.manual, score.extra, score.outdated, score.comment, score.items
            groups[identity, it.attempt.id if it.attempt.id in appealed else state].append(it)
        return [Answer(tuple(group), identity) for (identity, _), group in groups.items()]

    def _counting(self, query: Query) -> set[int]:
        """A query stays with its student, whichever attempt counts by now."""
        holders = self.book.holders(self.ledger.name, query.attempt)
        return {one.graded.id for one in holders if one.graded}

    def _fingerprint(self, member: Member) -> str:
        return automatic_of(self.ledger, member.attempt.id, self.question.key).answer

    def _identity(self, member: Member, is_shared: bool) -> tuple[object, ...]:
        attempt, question = member.attempt, self.question
        if question.role != "manual" or member.score.automatic is not None or not is_shared:
            return (attempt.id,)
        text = self.text(member).text
        if not text or FILE_PICTURE.search(text):
            return (attempt.files,)
        path = graded_path(self.ledger, attempt, question.notebook)
        return self._fingerprint(member), outputs_digest(path, question.name, text)


@functools.lru_cache(maxsize=8)  # only the latest questions keep theirs
def _kept_for(assignment: str, question: str) -> _Kept:
    return _Kept()


def members_with(book: LiveBook, name: str, question: Question) -> list[Member]:
    """Return the attempts that count, and in which the grader found this question."""
    summaries, position = book.ledger(name).summaries, book.scorer(name).graded.index(question)
    holders: dict[int, list[Standing]] = defaultdict(list)
    for one in book.standings(name):
        if one.graded and one.is_current and question.key in summaries[one.graded.id].questions:
            holders[one.graded.id].append(one)
    return [
        Member(first.graded, first.scores[position], (first, *rest))
        for first, *rest in holders.values()
        if first.graded
    ]


def standing_with(book: LiveBook, name: str, attempt: int) -> Standing:
    """Return where the owner of an attempt stands, if their work can be marked."""
    holders = book.holders(name, attempt)
    ready = [one for one in holders if one.is_current and one.graded]
    if ready:
        return min(ready, key=lambda one: bool(one.graded and one.graded.id != attempt))
    if not holders or all(one.status == EXCUSED for one in holders):
        raise NotReady("This work does not count: it was taken back, or its student is excused.")
    raise NotReady(
        "The student's work or the assignment has changed, and must be graded before it is marked. "
        f"If the site does not grade {name}, run `autograder grade {name}`."
    )


def open_queries(ledger: Ledger) -> list[Query]:
    return [it for it in ledger.queries.values() if it.id not in ledger.replies]


def about(ledger: Ledger, member: Member) -> str:
    """Return a digest of what a marker is shown. A mark is saved only while that is unchanged."""
    attempt, question, ruling = member.attempt, member.score.question, member.score.ruling
    given = automatic_of(ledger, attempt.id, question.key)
    shown = attempt.files
    if question.role == "manual":
        mark = automatic_mark(ledger, attempt, question)
        if mark and not FILE_PICTURE.search(mark.answer):
            path = graded_path(ledger, attempt, question.notebook)
            shown = outputs_digest(path, question.name, mark.answer)
    return digest(given, shown, question.points, question.wording, ruling and ruling.id)[:16]
