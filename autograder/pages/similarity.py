"""Pairs of similar work, as every page sees them. `marking/similarity` finds them. Staff only."""

from datetime import datetime
from typing import Literal

from autograder.records import Record

SOLUTIONS = "(solutions)"


class Author(Record, frozen=True):
    """Who handed in one piece of work. With no students, it stands for the solutions."""

    students: tuple[str, ...] = ()  # several for a group
    names: tuple[str, ...] = ()  # of those whose names are known
    course: str = ""  # the folder's name, if it is an earlier course
    submitted: datetime | None = None
    excused: bool = False

    @property
    def label(self) -> str:
        """A group goes by its first member."""
        own = self.students[0] if self.students else SOLUTIONS
        return f"{self.course}/{own}" if self.course else own


class Stretch(Record, frozen=True, gc=False):
    """A part of an answer's text."""

    text: str
    # "rare" and "common" are in both answers. "gap" stands for text that is left out.
    kind: Literal["own", "common", "rare", "gap"] = "own"
    holders: int = 0  # how many submissions have it, if it is shared


class SideBySide(Record, frozen=True):
    """Two answers to one question."""

    title: str
    is_code: bool
    one: tuple[Stretch, ...]
    other: tuple[Stretch, ...]
    holders: int  # how many submissions have all that these two share
    same_fault: int = 0  # how many give the same wrong results, if these two do


class Pair(Record, frozen=True):
    one: Author  # always of this course
    other: Author
    score: float
    shared: tuple[str, ...]  # questions, and "names", "comments" or "wrong results"; most first
    ring: int = 0  # the same for pairs that link three or more submissions
    answers: tuple[SideBySide, ...] = ()  # only for the pairs that are shown in full


class Similarity(Record, frozen=True):
    pairs: tuple[Pair, ...]  # the most alike first
    compared: int  # submissions, with the earlier ones
    threshold: float  # the least score that is listed
    earlier: tuple[tuple[str, str, int], ...] = ()  # each course, its assignment and submissions
    unread: tuple[str, ...] = ()  # whose work could not be read
    cut: tuple[str, ...] = ()  # who has an answer too long to be compared to its end
    repeating: tuple[str, ...] = ()  # who has work in an earlier course too
    only: str = ""  # the student or the section, if only their pairs are listed

    @property
    def rings(self) -> dict[int, list[Author]]:
        found: dict[int, dict[Author, None]] = {}
        for pair in self.pairs:
            if pair.ring:
                found.setdefault(pair.ring, {}).update({pair.one: None, pair.other: None})
        return {number: list(authors) for number, authors in found.items()}
