"""How much it says that two authors share some pieces, given who else has them.

Evidence is in bits: each one halves the chance that two honest students would be so alike.
docs/similarity.md explains the method.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

Prints = NDArray[np.int64]  # the fingerprints of one author's pieces, sorted and distinct
Positions = NDArray[np.intp]
Numbers = NDArray[Any]
Matrix = Any  # one of SciPy's sparse arrays

UNSEEN = 8  # imagined further students, because a tiny class cannot show what is rare
GUESSED = 8  # with each so many pieces, half as many of the unseen would write the same
AS_CLOSE = 0.95  # a third student who shares this much of what a pair shares is as close
ABOVE_USUAL = 2  # close neighbours may share this many times what is usual, and it says nothing
LEAST_BITS, CLEAR_BITS = 0.5, 1.5  # for an answer to count at all, and as one that agrees
FREE_QUOTES = 6  # pieces of a solution's words, beyond a quarter of them, that say nothing
TWIN_SHARE, TWIN_PIECES = 0.85, 200  # for two whole submissions to be one piece of work
SAMPLED_PIECES, SAMPLED_AUTHORS = 128, 200
BLOCK = 256  # rows of a square table that are in memory at once


@dataclass(frozen=True)
class Rates:
    """What sharing pieces of one kind is worth."""

    bits: float  # for each piece that only the two have
    free: float  # so many such pieces say nothing
    # The shares of an answer's pieces at which another starts to be, and is, a version of it.
    cover: tuple[float, float] | None = None


@dataclass(frozen=True)
class Evidence:
    """The bits for every two authors. Short answers recur, so each version is held once."""

    among_versions: Matrix
    version_of: Positions

    def rows(self, authors: Positions) -> Numbers:
        """Return a table with a row for each of these authors, and a column for every author."""
        table: Numbers = self.among_versions[self.version_of[authors]].toarray()
        return table[:, self.version_of]


def incidence(authors: Sequence[Prints]) -> tuple[Matrix, Prints]:
    """Return a matrix with a 1 where an author has a piece, and the piece of each column."""
    pieces, columns = np.unique(np.concatenate(authors), return_inverse=True)
    starts = np.cumsum([0, *map(len, authors)])
    entries = np.ones(len(columns), np.float32), columns, starts
    return sparse.csr_array(entries, shape=(len(authors), len(pieces))), pieces


def blocks(rows: Positions) -> Iterator[Positions]:
    return (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))


def votes(code: Sequence[Prints]) -> Numbers:
    """Return how much each author counts in what is common.

    A minority who hand in nearly the same code throughout share one vote. Otherwise a large ring
    would make its own work look common.
    """
    sizes = np.array([len(it) for it in code])
    step = max(1, int(sizes.mean()) // SAMPLED_PIECES)
    has, _ = incidence([it[it % step == 0] for it in code])
    own, twins = has.sum(axis=1), np.ones(len(code))
    for row, shared in _overlaps(has, has, np.flatnonzero(sizes >= TWIN_PIECES)):
        alike = shared >= TWIN_SHARE * np.minimum(own, own[row])
        twins[row] = np.count_nonzero(alike & (sizes >= max(TWIN_PIECES, sizes[row] / 2)))
    return 1 / np.where(twins <= max(UNSEEN / 2, len(code) / 3), np.maximum(twins, 1), 1)


def between(authors: Sequence[Prints], votes: Numbers, rates: Rates) -> Evidence:
    """Weigh what every two authors share in one answer."""
    numbers: dict[bytes, int] = {}
    version_of = np.array([numbers.setdefault(it.tobytes(), len(numbers)) for it in authors])
    has, _ = incidence([np.frombuffer(it, np.int64) for it in numbers])
    backing, sizes = np.bincount(version_of, votes), np.diff(has.indptr)
    answering = backing[sizes > 0].sum()  # whoever left it blank says nothing of what is common
    rare = has @ sparse.diags(_rarity(has.T @ backing, answering).astype(np.float32))
    usual = _usual_overlap(rare, has, version_of) * answering / (answering + UNSEEN)
    by_piece, parts = has.T.tocsr(), []
    for block in blocks(np.arange(len(sizes))):
        beyond = (rare[block] @ by_piece).toarray() - ABOVE_USUAL * usual - rates.free
        bits = rates.bits * np.maximum(0, beyond)
        if rates.cover:
            for row, shared in enumerate((has[block] @ by_piece).toarray()):
                own = sizes[block[row]]
                bits[row] += _same_answer(shared, own, backing, answering, rates.cover)
        parts.append(sparse.csr_array(np.where(bits >= LEAST_BITS, bits, 0).astype(np.float32)))
    directed = sparse.vstack(parts, format="csr")
    return Evidence(directed.maximum(directed.T).tocsr(), version_of)


def quoting(solution: Prints, authors: Sequence[Prints]) -> Numbers:
    """Weigh each author's share in the words of a solution, however many others have them."""
    shared = np.array([len(np.intersect1d(it, solution, assume_unique=True)) for it in authors])
    return np.asarray(np.maximum(0, shared - FREE_QUOTES - len(solution) / 4))


def cost_of_choosing(bits: Numbers, answered: Numbers) -> Numbers:
    """Return what each pair loses because any few of many answers may agree by chance.

    `bits` has a row for each pair and a column for each question. `answered` says how many of the
    questions both answered.
    """
    agreeing = np.minimum(1, bits / CLEAR_BITS).sum(axis=1)
    rest = np.maximum(answered - agreeing, 0)
    ways = gammaln(agreeing + rest + 1) - gammaln(agreeing + 1) - gammaln(rest + 1)
    return np.asarray(np.minimum(ways / np.log(2), bits.sum(axis=1)))


def _same_answer(
    shared: Numbers, own: int, backing: Numbers, answering: float, cover: tuple[float, float]
) -> Numbers:
    """Return how surprising it is that each other version has so much of this one."""
    bits = np.zeros(len(shared))
    near = np.flatnonzero(shared > AS_CLOSE * cover[0] * own)
    if not len(near):
        return bits
    near = near[np.argsort(shared[near])]
    at_least = np.cumsum(backing[near][::-1])[::-1]
    as_close = np.maximum(2, at_least[np.searchsorted(shared[near], AS_CLOSE * shared[near])])
    unseen = UNSEEN * np.maximum(0.5 ** (own / GUESSED), (as_close - 2) / answering)
    surprise = np.maximum(0, np.log2((answering + UNSEEN) / (as_close + unseen)))
    bits[near] = surprise * np.interp(shared[near] / own, cover, (0, 1))
    return bits


def _rarity(holders: Numbers, answering: float) -> Numbers:
    """Return 1 for a piece that only two have, falling to 0 for one that everybody has."""
    size = answering + UNSEEN
    return np.asarray((np.log(size / np.maximum(holders, 2)) / np.log(size / 2)) ** 2)


def _overlaps(weighted: Matrix, has: Matrix, rows: Positions) -> Iterator[tuple[int, Numbers]]:
    """Yield each of these rows, with the weight of the pieces that it shares with every row."""
    by_piece = has.T.tocsr()
    for block in blocks(rows):
        yield from zip(block, (weighted[block] @ by_piece).toarray(), strict=True)


def _usual_overlap(rare: Matrix, has: Matrix, version_of: Positions) -> float:
    """Return what a typical author shares with their second closest. The closest may be a copy."""
    answered = version_of[np.diff(has.indptr)[version_of] > 0]
    if len(answered) < 3:
        return 0
    by_weight = answered[np.argsort(rare.sum(axis=1)[answered])]
    sample = by_weight[:: max(1, len(answered) // SAMPLED_AUTHORS)]
    overlaps = _overlaps(rare, has, sample)
    return float(np.median([np.partition(it[answered], -3)[-3] for _, it in overlaps]))
