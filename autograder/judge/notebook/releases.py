"""Gives the cells of an earlier release the ids that they have now.

After questions are renumbered, `q2` means one question in an old notebook and another in a new
one. So all the ids of a notebook are settled together: each id goes to a different source cell,
in the way that best agrees with the cells' texts and neighbours.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from autograder.judge.notebook import texts
from autograder.judge.notebook.reading import Written
from autograder.records import Cell
from autograder.roles import ANSWERS

# How much each kind of evidence counts towards giving an id to a source cell.
BOTH_IDS = 10  # some release gave the cell this cell id together with this grade id
ONLY_FORMER = 10  # the id is no longer in use, and only one cell ever had it
TEXT = 4
BELOW_ITS_QUESTION = 3
NEIGHBOUR = 1
IN_EVERY_RELEASE = 0.5  # a cell that has former ids is not new, so every student was given it
RELEASE = 0.001  # only settles ties


class Label(NamedTuple):
    """What a submitted cell is known by: its grade id, or else its cell id."""

    is_grade_id: bool
    name: str


Reading = dict[Label, int]  # the position in the source that each label stands for
Evidence = dict[tuple[Label, int], float]


@dataclass(frozen=True)
class Renamed:
    cells: list[Written]
    uncertain: list[Cell]  # source cells for which another reading is just as likely


def grade_ids(cell: Cell) -> set[str]:
    """Return the grade ids that any release gave the cell. An empty one means that it had none."""
    return {grade_id for _, grade_id in _ids(cell)}


def with_current_ids(source: tuple[Cell, ...], written: list[Written]) -> Renamed:
    if not any(cell.former_ids for cell in source):
        return Renamed(written, [])
    meanings: dict[Label, set[int]] = defaultdict(set)
    for n, cell in enumerate(source):
        for cell_id, grade_id in _ids(cell):
            for label in (Label(False, cell_id), Label(True, grade_id)):
                if label.name:
                    meanings[label].add(n)
    reading, uncertain = _read(source, _weigh(source, written, meanings))
    cells = []
    for k, it in enumerate(written):
        label = _label(it)
        if label in reading:
            cell = source[reading[label]]
            it = replace(it, id=cell.id, grade_id=cell.grade_id if it.grade_id else "")
        elif meanings[label]:  # its question was withdrawn, and another has its id now
            # Or the student pasted one release's cell beside the same cell of another release.
            beside = {reading.get(_label(other)) for other in written[max(0, k - 1) : k + 2]}
            uncertain |= meanings[label] & beside
            it = replace(it, id="", grade_id=f"{it.grade_id} (withdrawn)" if it.grade_id else "")
        cells.append(it)
    return Renamed(cells, [source[n] for n in sorted(uncertain)])


def _ids(cell: Cell) -> list[tuple[str, str]]:
    return [(cell.id, cell.grade_id), *cell.former_ids]


def _label(cell: Written) -> Label:
    return Label(True, cell.grade_id) if cell.grade_id else Label(False, cell.id)


def _read(source: tuple[Cell, ...], evidence: Evidence) -> tuple[Reading, set[int]]:
    """Return the best reading, and the source cells that it is not sure about."""

    def age(label: Label, n: int) -> int:
        """Return 1 if only earlier releases used the label so, -1 if only later ones, or else 0."""
        now, *former = [ids[1] if label.is_grade_id else ids[0] for ids in _ids(source[n])]
        if label.name != now:
            return 1
        return -1 if former and now not in former else 0

    def best(preference: float) -> Reading:
        return _assign({pair: it + preference * age(*pair) for pair, it in evidence.items()})

    old, new = best(RELEASE), best(-RELEASE)
    # Where the evidence leaves a choice, the cells that it does settle say which release this is.
    settled = old.items() & new.items()
    votes = sum(age(label, n) for label, n in settled)
    if votes:
        return old if votes > 0 else new, set()
    return new, {n for _, n in old.items() ^ new.items()}


def _assign(evidence: Evidence) -> Reading:
    """Return the reading with the most evidence in which no two grade ids or cell ids collide."""
    labels = list(dict.fromkeys(label for label, _ in evidence))
    places = list(dict.fromkeys((label.is_grade_id, n) for label, n in evidence))
    if len(labels) == len(places) == len(evidence):  # no id has two meanings
        return dict(evidence.keys())
    from scipy.optimize import linear_sum_assignment

    table = [
        [evidence.get((label, n), 0) if kind == label.is_grade_id else 0 for kind, n in places]
        for label in labels
    ]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return {
        labels[row]: places[column][1]
        for row, column in zip(rows, columns, strict=True)
        if table[row][column]
    }


def _weigh(
    source: tuple[Cell, ...], written: list[Written], meanings: dict[Label, set[int]]
) -> Evidence:
    """Return the evidence for each meaning that each submitted label can have."""
    known = _landmarks(source, written, meanings)
    # The student's own cells are left out, because they say nothing about distances.
    given = [k for k, it in enumerate(written) if k in known or meanings[_label(it)]]
    origins = [known.get(k) for k in given]
    from_above = _count_on(origins, -1, 1)
    from_below = _count_on(origins[::-1], len(source), -1)[::-1]
    evidence: Evidence = {}
    for k, above, below in zip(given, from_above, from_below, strict=True):
        it, label = written[k], _label(written[k])
        for n in sorted(meanings[label]):
            cell = source[n]
            weight = 1 + TEXT * _text_evidence(cell, it.text)
            if (it.id, it.grade_id) in _ids(cell):
                weight += BOTH_IDS
            if meanings[label] == {n} and label.name not in (cell.id, cell.grade_id):
                weight += ONLY_FORMER
            if known.get(k) == n:
                weight += TEXT
            if above.expected == n:
                follows_text = above.landmark >= 0 and source[above.landmark].cell_type != "code"
                asks = follows_text and source[above.landmark].role not in ANSWERS
                weight += BELOW_ITS_QUESTION if asks else NEIGHBOUR
            if below.expected == n:
                weight += NEIGHBOUR
            if cell.former_ids:
                weight += IN_EVERY_RELEASE
            evidence[label, n] = max(weight, evidence.get((label, n), 0))
    return evidence


class Slot(NamedTuple):
    landmark: int  # the source position of the nearest cell that is recognised for certain
    expected: int  # the source position that is reached by counting cells from there


def _count_on(origins: list[int | None], edge: int, step: int) -> list[Slot]:
    places, landmark, distance = [], edge, 0
    for origin in origins:
        distance += step
        places.append(Slot(landmark, landmark + distance))
        if origin is not None:
            landmark, distance = origin, 0
    return places


def _landmarks(
    source: tuple[Cell, ...], written: list[Written], meanings: dict[Label, set[int]]
) -> dict[int, int]:
    """Return the source position of each submitted cell that can have come from only one."""
    by_text: dict[str, set[int]] = defaultdict(set)
    by_wording: dict[str, set[int]] = defaultdict(set)
    for n, cell in enumerate(source):
        for text in filter(texts.lines, (cell.released, *cell.earlier)):
            by_text[texts.tidy(text)].add(n)
            by_wording[_without_numbers(text)].add(n)
    known = {}
    for k, it in enumerate(written):
        clues = [by_text[texts.tidy(it.text)], by_wording[_without_numbers(it.text)]]
        clues.insert(0 if it.grade_id else 2, meanings[_label(it)])
        if certain := next((clue for clue in clues if len(clue) == 1), None):
            [known[k]] = certain
    return known


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "", texts.tidy(text))


def _text_evidence(cell: Cell, text: str) -> float:
    """Return up to 1 for the released lines that the text has, and 1 for defining its names."""
    versions = (cell.released, *cell.earlier)
    sent = texts.lines(text)
    kept = max(len(lines & sent) / (len(lines) or 1) for lines in map(texts.lines, versions))
    names = texts.asks_for(cell).union(*map(texts.defines, versions))
    return kept + 1 if names & texts.defines(text) else kept
