"""Two answers with their shared parts marked, and how many submissions have each part."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from autograder.marking.similarity.answers import Slot
from autograder.marking.similarity.comparison import Comparison, Match, Topic, topic_of
from autograder.marking.similarity.evidence import Matrix, Prints, incidence
from autograder.marking.similarity.pieces import Kind, Piece, pieces_of
from autograder.pages.similarity import SideBySide, Stretch

MAX_SHOWN = 6000  # characters of one answer
CONTEXT = 200  # characters that a long answer keeps on each side of a shared part
UNSHARED = np.iinfo(np.int32).max


class Marker:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._indexes: dict[Topic, tuple[Matrix, Prints]] = {}

    def answers(self, match: Match, titles: dict[Slot, str]) -> Iterator[SideBySide]:
        """Yield the answers that gave evidence, those with the most first."""
        one, other = (self.comparison.answers[it] for it in match.pair)
        slots = [slot for slot in titles if slot in one and slot in other]
        weights = {slot: match.parts.get(topic_of(_main_kind(slot), slot), 0) for slot in slots}
        has_habits = any(slot is None for _, slot in match.parts)
        for slot in sorted(slots, key=lambda it: -weights[it]):
            same_fault = self.comparison.same_fault(match, slot)
            if weights[slot] or same_fault or has_habits:
                shown = self._side_by_side(match, slot, titles[slot], same_fault)
                if weights[slot] or same_fault or any(it.kind == "rare" for it in shown.one):
                    yield shown

    def _side_by_side(self, match: Match, slot: Slot, title: str, same_fault: int) -> SideBySide:
        comparison = self.comparison
        texts = [comparison.answers[it][slot] for it in match.pair]
        pieces = [pieces_of(text, slot.is_code) for text in texts]
        holders: dict[Kind, dict[int, int]] = {}
        have_all, is_shared = np.ones(comparison.size, bool), False
        for kind in pieces[0]:
            has, columns = self._index(topic_of(kind, slot))
            mine, theirs = ({it[0] for it in found[kind]} for found in pieces)
            # The index has no column for what was handed out.
            shared = np.intersect1d(np.array(list(mine & theirs), np.int64), columns)
            held = has[:, np.searchsorted(columns, shared)]
            holders[kind] = dict(zip(shared.tolist(), map(int, held.sum(axis=0)), strict=True))
            have_all &= held.sum(axis=1) == len(shared)
            is_shared |= bool(len(shared))
        one, other = (
            tuple(_shortened(list(self._stretches(text, found, holders))))
            for text, found in zip(texts, pieces, strict=True)
        )
        count = int(have_all.sum()) if is_shared else 0
        return SideBySide(title, slot.is_code, one, other, count, same_fault)

    def _index(self, topic: Topic) -> tuple[Matrix, Prints]:
        if topic not in self._indexes:
            has, columns = incidence(self.comparison.prints[topic][: self.comparison.size])
            self._indexes[topic] = has.tocsc(), columns
        return self._indexes[topic]

    def _stretches(
        self, text: str, pieces: dict[Kind, list[Piece]], holders: dict[Kind, dict[int, int]]
    ) -> Iterator[Stretch]:
        """A character is as rare as the rarest shared piece that covers it."""
        fewest = np.full(len(text), UNSHARED)
        for kind, found in pieces.items():
            for piece, start, end in found:
                count = holders[kind].get(piece)
                if count and (kind != "names" or count <= self.comparison.few):
                    fewest[start:end] = np.minimum(fewest[start:end], count)
        levels = (fewest != UNSHARED).astype(int) + (fewest <= self.comparison.few)
        edges = [0, *(np.flatnonzero(np.diff(levels)) + 1), len(text)] if text else []
        for start, end in itertools.pairwise(edges):
            if levels[start]:
                count = int(fewest[start:end].min())
                yield Stretch(text[start:end], "rare" if levels[start] == 2 else "common", count)
            else:
                yield Stretch(text[start:end])


def _main_kind(slot: Slot) -> Kind:
    return "code" if slot.is_code else "prose"


def _shortened(stretches: Sequence[Stretch]) -> Iterator[Stretch]:
    """Of a long answer, keep the start of each rare part with what is around it."""
    text = "".join(it.text for it in stretches)
    if len(text) <= MAX_SHOWN:
        yield from stretches
        return
    edges = [0, *itertools.accumulate(len(it.text) for it in stretches)]
    spans = list(zip(stretches, edges, edges[1:], strict=False))
    kept = np.zeros(len(text), bool)
    for _, start, end in sorted(spans, key=lambda it: (it[0].kind != "rare", -len(it[0].text))):
        if (room := MAX_SHOWN - int(kept.sum())) < 3 * CONTEXT:
            break
        first = max(0, start - CONTEXT)
        kept[first : min(end + CONTEXT, first + room)] = True
    in_gap = False
    for stretch, start, end in spans:
        cuts = [start, *(np.flatnonzero(np.diff(kept[start:end])) + start + 1), end]
        for first, last in itertools.pairwise(cuts):
            if kept[first]:
                yield Stretch(text[first:last], stretch.kind, stretch.holders)
            elif not in_gap:
                yield Stretch("", "gap")
            in_gap = not kept[first]
