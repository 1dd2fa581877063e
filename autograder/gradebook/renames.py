"""Tells which cell of a changed source is which earlier question, so that marks follow it."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from autograder.gradebook.facts import Question
from autograder.gradebook.nbgrader_rows import default_key
from autograder.records import Cell, Source, digest

# How much of the wording two questions share.
SURELY, LIKELY, PERHAPS = 0.9, 0.6, 0.35
MOST_WORDS = 400


@dataclass(frozen=True, eq=False)
class Place:
    """A question with what identifies it. One that only stock nbgrader released has no cell."""

    question: Question
    cell: Cell | None = None
    wording: tuple[str, ...] = ()  # the words of the cell, and of the text above a written answer

    @property
    def cell_id(self) -> str:
        """The id that Jupyter gave the cell. One that we made up only stands for its position."""
        return "" if not self.cell or self.cell.id.startswith("cell-") else self.cell.id


def places(source: Source) -> list[Place]:
    found = []
    for notebook in source.notebooks:
        above = ""
        for cell in notebook.cells:
            if cell.grade_id:
                key = default_key(notebook.name, cell.grade_id)
                words = (f"{above} {cell.source}" if cell.role == "manual" else cell.source).split()
                about = notebook.name, cell.grade_id, cell.role, cell.points, digest(words)[:8]
                found.append(Place(Question(key, *about), cell, tuple(words)))
            above = cell.source
    return found


def pair_notebooks(old: Sequence[Place], new: Sequence[Place]) -> dict[str, str]:
    """Return the new name of each earlier notebook that is still there."""
    before, after = _names_by_notebook(old), _names_by_notebook(new)
    paired = {name: name for name in before if name in after}
    gone, added = before.keys() - paired, after.keys() - paired
    shared = [(len(before[a] & after[b]) / len(before[a]), a, b) for a in gone for b in added]
    for share, earlier, later in sorted(shared, reverse=True):
        rivals = [it for it in shared if it[0] == share and (it[1] == earlier) != (it[2] == later)]
        is_free = earlier not in paired and later not in paired.values()
        if is_free and not rivals and (share >= 0.5 or len(shared) == 1):
            paired[earlier] = later
    return paired


def _names_by_notebook(found: Sequence[Place]) -> dict[str, set[str]]:
    names = defaultdict(set)
    for place in found:
        names[place.question.notebook].add(place.question.name)
    return names


class Renames:
    """`stated` has the pairs that the user gave. An earlier question with None is gone."""

    def __init__(
        self, old: Sequence[Place], new: Sequence[Place], stated: Mapping[Place, Place | None]
    ) -> None:
        self.earlier = {later: before for before, later in stated.items() if later}
        self.gone = [place for place in old if place not in stated]
        self.added = [place for place in new if place not in self.earlier]
        self.notebooks = pair_notebooks(old, new)

        self._old = list(old)
        # The wording comes before the id, because inserting a question often renumbers the rest.
        self._pair_by(lambda it: it.wording and (self._home(it), it.question.role, it.wording))
        self._pair_by(lambda it: it.cell_id and (self._home(it), it.cell_id), LIKELY)
        for before in list(self.gone):
            alike = self._alike(before, self.added, SURELY)
            if len(alike) == 1 and len(self._alike(alike[0], self.gone, SURELY)) == 1:
                self._pair(before, alike[0])
        rest, sure = list(self.gone), set(self.earlier)
        self._pair_by(lambda it: (self._home(it), it.question.name))
        # These keep their id, but it may now be another question's.
        self.suspect = [
            (before, later)
            for later, before in self.earlier.items()
            if later not in sure and _is_suspect(before, later, rest)
        ]
        self._pair_by(lambda it: (it.question.role, it.question.name), LIKELY)

    def _home(self, place: Place) -> str:
        """Return the present name of a question's notebook."""
        name = place.question.notebook
        return self.notebooks.get(name, "") if place in self._old else name

    def candidates(self, before: Place) -> list[Place]:
        """Return the new questions that may be this vanished one under another name."""
        same_kind = [it for it in self.added if it.question.role == before.question.role]
        if not before.wording:
            return same_kind
        alike = self._alike(before, same_kind, PERHAPS)
        return [it for it in same_kind if it in alike or (it.cell_id or None) == before.cell_id]

    def _pair_by(self, key: Callable[[Place], Hashable], least: float = 0) -> None:
        before, after = _unique(self.gone, key), _unique(self.added, key)
        for value in [value for value in before if value in after]:
            if _likeness(before[value], after[value]) >= least:
                self._pair(before[value], after[value])

    def _pair(self, before: Place, later: Place) -> None:
        self.earlier[later] = before
        self.gone.remove(before)
        self.added.remove(later)

    @staticmethod
    def _alike(place: Place, others: Iterable[Place], least: float) -> list[Place]:
        same_kind = (it for it in others if it.question.role == place.question.role)
        return [it for it in same_kind if _likeness(place, it) >= least]


def _is_suspect(before: Place, later: Place, rivals: Sequence[Place]) -> bool:
    """Return whether the wording has little in common, or is more like another question's."""
    if not before.cell or not later.cell or not before.wording:
        return False
    own = _likeness(before, later)
    if any(_likeness(rival, later) >= max(LIKELY, own + 0.1) for rival in rivals):
        return True
    if later.cell.source and before.cell.source == later.cell.source:
        return False
    # Tests are rewritten freely, so only a new cell in their place is a new question.
    is_new_cell = bool(before.cell_id and later.cell_id) and before.cell_id != later.cell_id
    return own < PERHAPS and (later.question.role in ("manual", "task") or is_new_cell)


def _unique(found: Collection[Place], key: Callable[[Place], Hashable]) -> dict[Hashable, Place]:
    groups = defaultdict(list)
    for place in found:
        groups[key(place)].append(place)
    return {value: group[0] for value, group in groups.items() if value and len(group) == 1}


def _likeness(one: Place, other: Place) -> float:
    if not one.wording or not other.wording:
        return 0
    words = one.wording[:MOST_WORDS], other.wording[:MOST_WORDS]
    return difflib.SequenceMatcher(None, *words, autojunk=False).ratio()
