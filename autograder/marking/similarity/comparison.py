"""Compares every author's answers with every other's, and adds up the evidence."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from scipy import sparse

from autograder.marking.similarity import evidence
from autograder.marking.similarity.answers import MAX_ANSWER, Slot
from autograder.marking.similarity.evidence import UNSEEN, Evidence, Positions, Prints, Rates
from autograder.marking.similarity.pieces import Kind, name_pieces, pieces_of
from autograder.records import Record

LEAST_THRESHOLD = 8
SOLUTION_VOTES = 2  # the author's answer is a natural one, even if few in the class gave it
RATES: dict[str, Rates] = {
    "code": Rates(bits=0.25, free=15, cover=(0.6, 1)),
    "prose": Rates(bits=0.5, free=6, cover=(0.3, 0.7)),
    "comments": Rates(bits=0.5, free=6),
    "names": Rates(bits=1.5, free=2),
}
NOTHING: Prints = np.zeros(0, np.int64)

Answers = Mapping[Slot, str]
# Names and comments are habits. They have no slot, so that each counts once in a whole submission.
Topic = tuple[Kind | Literal["wrong results"], Slot | None]
FAULTS: Topic = ("wrong results", None)


class Entry(Record, frozen=True):
    """One author's work."""

    answers: dict[Slot, str]
    faults: dict[Slot, str] = {}  # the same text for answers that give the same wrong results

    @property
    def is_too_long(self) -> bool:
        return any(len(text) >= MAX_ANSWER for text in self.answers.values())


class Match(Record, frozen=True):
    """Two entries, by position. The solutions follow the entries."""

    one: int
    other: int
    score: float
    parts: dict[Topic, float]  # where the evidence lies, the most first

    @property
    def pair(self) -> tuple[int, int]:
        return self.one, self.other


class Comparison:
    def __init__(
        self,
        entries: Sequence[Entry],
        solutions: Sequence[Answers],
        given: Iterable[tuple[str, bool]],
    ) -> None:
        """`given` has each text that was handed out, and whether it is code."""
        self.entries, self.size = entries, len(entries)
        self.answers = [*(it.answers for it in entries), *solutions]
        self.prints = _prints(self.answers, _given_pieces(given))
        self.few = max(3, math.isqrt(self.size))  # what at most so many have is called rare
        self._faults: dict[tuple[Slot, str], list[int]] = defaultdict(list)
        for number, entry in enumerate(entries):
            for fault in entry.faults.items():
                self._faults[fault].append(number)

        code = [it for (kind, _), it in self.prints.items() if kind == "code"]
        whole = [np.unique(np.hstack([NOTHING, *(it[n] for it in code)])) for n in range(self.size)]
        shares = [SOLUTION_VOTES / len(solutions) for _ in solutions]
        votes = np.append(evidence.votes(whole), shares)
        self._evidence = {
            topic: evidence.between(prints, votes, RATES[topic[0]])
            for topic, prints in self.prints.items()
        }
        self._answered = {
            topic: np.array([len(it) > 0 for it in prints]) for topic, prints in self.prints.items()
        }
        self._quoted = {
            (topic, number): evidence.quoting(prints[number], prints)
            for topic, prints in self.prints.items()
            if topic[0] in ("prose", "comments")
            for number in range(self.size, len(self.answers))
        }
        self._evidence[FAULTS] = self._weigh_faults()

    @property
    def threshold(self) -> float:
        """The more pairs a class has, the more alike its most alike honest pair is."""
        return max(LEAST_THRESHOLD, round(2.5 * math.log2(self.size + UNSEEN) - 6.5, 1))

    def matches(self, least: float) -> list[Match]:
        """Return the pairs that score at least so much, the highest first."""
        blocks = evidence.blocks(np.arange(self.size))
        found = [match for block in blocks for match in self._matches(block, least)]
        return sorted(found, key=lambda it: (-it.score, it.one, it.other))

    def same_fault(self, match: Match, slot: Slot) -> int:
        """Return how few entries give the same wrong results as these two, or else 0."""
        fault = self.entries[match.one].faults.get(slot, "")
        holders = self._faults.get((slot, fault), [])
        return len(holders) if match.other in holders and len(holders) <= self.few else 0

    def _matches(self, block: Positions, least: float) -> Iterator[Match]:
        topics = list(self._evidence)
        total = sum((self._bits(it, block) for it in topics), np.zeros((), np.float32))
        rows, others = np.nonzero((total >= least) & (np.arange(total.shape[1]) > block[:, None]))
        if not len(rows):
            return
        ones, (wanted, places) = block[rows], np.unique(block[rows], return_inverse=True)
        table = np.column_stack([self._bits(it, wanted)[places, others] for it in topics])
        scores = table.sum(axis=1, dtype=float)
        for kind in ("code", "prose"):  # a student may copy all of one, and none of the other
            columns = [n for n, topic in enumerate(topics) if topic[0] == kind]
            answered = (self._answered[topics[n]] for n in columns)
            both = sum((it[ones] & it[others] for it in answered), np.zeros(len(rows)))
            scores -= evidence.cost_of_choosing(table[:, columns], both)
        scores = scores.round(1)
        for n in np.flatnonzero(scores >= least):
            ranked = sorted(zip(topics, table[n].tolist(), strict=True), key=lambda it: -it[1])
            parts = {topic: bits for topic, bits in ranked if bits}
            yield Match(int(ones[n]), int(others[n]), float(scores[n]), parts)

    def _bits(self, topic: Topic, rows: Positions) -> evidence.Numbers:
        table = self._evidence[topic].rows(rows)
        for number in range(self.size, len(self.answers)):
            if (quoted := self._quoted.get((topic, number))) is not None:
                table[:, number] = np.maximum(table[:, number], quoted[rows])
        return table

    def _weigh_faults(self) -> Evidence:
        """One mistake can show in several questions, so each further one counts half as much."""
        found = defaultdict(list)
        for (slot, _), holders in self._faults.items():
            if 1 < len(holders) <= self.few and ("code", slot) in self._evidence:
                bits = math.log2((self.size + UNSEEN) / len(holders))
                counted = self._evidence["code", slot].rows(np.array(holders))
                for (row, one), (_, other) in itertools.combinations(enumerate(holders), 2):
                    # The same code has the same results anyway. It says more if it is wrong.
                    found[one, other].append(max(bits - counted[row, other], bits / 4))
        total = sparse.dok_array((len(self.answers), len(self.answers)), dtype=np.float32)
        for pair, each in found.items():
            total[pair] = sum(bits / 2**n for n, bits in enumerate(sorted(each, reverse=True)))
        return Evidence(total.tocsr(), np.arange(len(self.answers)))


def topic_of(kind: Kind, slot: Slot) -> Topic:
    return kind, slot if kind in ("code", "prose") else None


def _prints(
    authors: Sequence[Answers], given: Mapping[Kind, set[int]]
) -> dict[Topic, list[Prints]]:
    """Return each author's pieces on each topic, without those that were handed out."""
    prints: dict[Topic, list[Prints]] = defaultdict(lambda: [NOTHING] * len(authors))
    for number, answers in enumerate(authors):
        own: dict[Topic, set[int]] = defaultdict(set)
        for slot, text in answers.items():
            for kind, pieces in pieces_of(text, slot.is_code).items():
                own[topic_of(kind, slot)] |= {it[0] for it in pieces} - given[kind]
        for topic, found in own.items():
            prints[topic][number] = np.sort(np.fromiter(found, np.int64, len(found)))
    return dict(prints)


def _given_pieces(given: Iterable[tuple[str, bool]]) -> dict[Kind, set[int]]:
    found: dict[Kind, set[int]] = defaultdict(set)
    for text, is_code in given:
        found["names"] |= name_pieces(text)
        for kind, pieces in pieces_of(text, is_code).items():
            found[kind].update(it[0] for it in pieces)
    # A question's words may be quoted in a comment, and a comment's in a written answer.
    found["prose"] = found["comments"] = found["prose"] | found["comments"]
    return found
