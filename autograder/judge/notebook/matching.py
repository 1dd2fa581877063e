"""Which source cell each submitted cell came from: by id, then by text, then by place."""

import bisect
from collections import Counter
from dataclasses import dataclass, replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.reading import Written
from autograder.records import Cell, Notebook
from autograder.roles import ANSWERS, checked_names, is_check_text


@dataclass
class Pairing:
    written: Written
    origin: int | None = None  # position in the source; None for a cell of the student's own
    how: str = ""  # "id", "text", "place" or "merge"
    in_order: bool = True


def match(notebook: Notebook, written: list[Written]) -> list[Pairing]:
    cells = notebook.cells
    matches = [Pairing(cell) for cell in written]
    _by_id(cells, matches)
    _by_text(cells, matches)
    _free_pasted_copies(cells, matches)
    if _unclaimed(cells, matches):
        matches = _unmerge(cells, matches)
        _by_text(cells, matches)
        _by_content(cells, matches)
        _mark_order(matches)
        _by_place(cells, matches)
    _mark_order(matches)
    return matches


def _unclaimed(cells: tuple[Cell, ...], matches: list[Pairing]) -> list[int]:
    return sorted(set(range(len(cells))) - {it.origin for it in matches})


def _by_id(cells: tuple[Cell, ...], matches: list[Pairing]) -> None:
    grade_ids = {cell.grade_id: n for n, cell in enumerate(cells) if cell.grade_id}
    ids = {cell.id: n for n, cell in enumerate(cells)}
    for it in matches:
        it.origin, it.how = grade_ids.get(it.written.grade_id), "id"
        if it.origin is None and not it.written.grade_id:
            it.origin = ids.get(it.written.id)


def _by_text(cells: tuple[Cell, ...], matches: list[Pairing]) -> None:
    """Recognise the cells that are exactly as released.

    Stubs look alike, so their text says nothing.
    """
    waiting: dict[str, list[int]] = {}
    for n in _unclaimed(cells, matches):
        for text in {texts.tidy(text) for text in (cells[n].released, *cells[n].earlier)}:
            if texts.lines(text):
                waiting.setdefault(text, []).append(n)
    last = -1
    for it in matches:
        if it.origin is None and (places := waiting.get(texts.tidy(it.written.text))):
            it.origin, it.how = next((n for n in places if n > last), places[0]), "text"
            places.remove(it.origin)
        last = last if it.origin is None else it.origin


def _free_pasted_copies(cells: tuple[Cell, ...], matches: list[Pairing]) -> None:
    """Treat a copy of an answer cell as a new cell, if it answers another question."""
    answered = {it.origin for it in matches if _has_answer(cells, it)}
    copies = Counter(it.origin for it in matches)
    at_home: set[int] = set()
    away: list[Pairing] = []
    previous = -1
    for it in matches:
        if it.origin is None:
            continue
        # The cells that the student deleted along with an answer cell do not count as distance.
        following = next((n for n in range(previous + 1, len(cells)) if copies[n]), len(cells) - 1)
        nearby = range(max(0, previous), following + 1)
        by_blank = any(cells[n].role in ANSWERS and n not in answered for n in nearby)
        if it.origin in nearby:
            at_home.add(it.origin)
        elif by_blank and copies[it.origin] > 1 and _has_answer(cells, it):
            away.append(it)
            continue
        previous = it.origin
    for it in away:
        # One that defines the names of its original is another version of that answer.
        assert it.origin is not None
        cell = cells[it.origin]
        is_version = cell.role == "answer" and texts.asks_for(cell) & texts.defines(it.written.text)
        if it.origin in at_home and not is_version:
            it.origin = None


def _has_answer(cells: tuple[Cell, ...], it: Pairing) -> bool:
    cell = None if it.origin is None else cells[it.origin]
    return cell is not None and cell.role in ANSWERS and not texts.is_blank(cell, it.written.text)


def _unmerge(cells: tuple[Cell, ...], matches: list[Pairing]) -> list[Pairing]:
    """Cut a missing cell's released text out of the cell that it was merged into."""

    def cut(position: int, origin: int) -> bool:
        it, wanted = matches[position], texts.tidy(cells[origin].released).split("\n")
        if wanted[0] not in it.written.text:
            return False
        rows = it.written.text.split("\n")
        kept = [n for n, row in enumerate(rows) if row.strip()]
        before, found, _ = f"\n{texts.tidy(it.written.text)}\n".partition(
            "\n".join(["", *wanted, ""])
        )
        if not found or len(wanted) == len(kept):
            return False
        first = before.count("\n")
        start, end = kept[first], kept[first + len(wanted) - 1] + 1
        head, own, tail = (
            Pairing(replace(it.written, text="\n".join(part).strip("\n"), id="", is_test=False))
            for part in (rows[:start], rows[start:end], rows[end:])
        )
        own.origin, own.how = origin, "merge"
        if it.origin is not None and it.origin != origin:
            rest = (
                head
                if (it.origin < origin and head.written.text) or not tail.written.text
                else tail
            )
            rest.origin, rest.how = it.origin, it.how
        matches[position : position + 1] = [part for part in (head, own, tail) if part.written.text]
        return True

    def fixed(n: int) -> bool:
        return cells[n].role not in ANSWERS and len(cells[n].released.strip()) > 10

    for origin in filter(fixed, _unclaimed(cells, matches)):
        for position, it in enumerate(matches):
            untouched = it.origin is not None and texts.as_released(
                cells[it.origin], it.written.text
            )
            if not untouched and cut(position, origin):
                break
    # The merged cell may have kept the id of the fixed part, and swallowed an answer.
    for n in _unclaimed(cells, matches):
        for position, it in enumerate(matches):
            beside = it.origin if it.origin in (n - 1, n + 1) and cells[n].role in ANSWERS else None
            if beside is not None and fixed(beside) and cut(position, beside):
                break
    return matches


def _by_content(cells: tuple[Cell, ...], matches: list[Pairing]) -> None:
    loose = [(it, texts.lines(it.written.text)) for it in matches if it.origin is None]
    for n in _unclaimed(cells, matches):
        cell, released = cells[n], texts.lines(cells[n].released)
        best, score = None, 0.5
        for it, lines in loose:
            if it.origin is not None:
                continue
            likeness = texts.overlap(released, lines)
            if names := texts.asks_for(cell):
                likeness = 1 + likeness if names & texts.defines(it.written.text) else 0
            elif checked := checked_names(it.written.text):
                likeness = 1 if checked[:1] == checked_names(cell.released)[:1] else 0
            if likeness > score:
                best, score = it, likeness
        if best:
            best.origin, best.how = n, "text"


def _by_place(cells: tuple[Cell, ...], matches: list[Pairing]) -> None:
    """Between two known cells, loose cells stand for the missing ones of their type."""
    missing = [n for n in _unclaimed(cells, matches) if cells[n].role in (*ANSWERS, "free")]
    written = {n for n, cell in enumerate(cells) if cell.role == "manual"}
    blank = written - {it.origin for it in matches if _has_answer(cells, it)}
    previous, loose = -1, list[Pairing]()
    for it in [*matches, Pairing(Written("raw", ""), len(cells))]:
        if it.origin is None:
            if (
                it.written.text.strip()
                and not it.written.is_test
                and not is_check_text(it.written.text)
            ):
                loose.append(it)
        elif it.in_order:
            gap = [n for n in missing if previous < n < it.origin]
            if previous in blank and len(loose) < len(gap):  # they may answer that question
                gap = [n for n in gap if cells[n].role == "answer"]
            for kind in ("code", "markdown"):
                _pair(cells, [n for n in gap if cells[n].cell_type == kind], loose, kind)
            left = [it for it in loose if it.origin is None]
            empty = [n for n in gap if n not in {it.origin for it in loose}]
            if len(left) == len(empty) == 1 and cells[empty[0]].role == "manual":
                left[0].origin, left[0].how = empty[0], "place"
            previous, loose = it.origin, []


def _pair(cells: tuple[Cell, ...], gap: list[int], loose: list[Pairing], kind: str) -> None:
    loose = [it for it in loose if it.written.cell_type == kind]
    answers = [n for n in gap if cells[n].role in ANSWERS]
    # A free code cell is restored and the student's runs after it, so neither can be lost.
    if len(gap) != len(loose) or (kind == "code" and not answers):
        gap = answers
    if len(gap) == 1 and kind == "markdown":
        gap = gap * len(loose)
    if len(gap) == len(loose):
        for origin, it in zip(gap, loose, strict=True):
            if cells[origin].role in ANSWERS or kind == "markdown":
                it.origin, it.how = origin, "place"


def _mark_order(matches: list[Pairing]) -> None:
    """The longest run of cells that follow the source's order stayed; the others were moved."""
    ends: list[int] = []
    chains: list[tuple[Pairing, object]] = []
    for it in matches:
        it.in_order = it.origin is None
        if it.origin is not None:
            length = bisect.bisect_right(ends, it.origin)
            ends[length : length + 1] = [it.origin]
            chains[length : length + 1] = [(it, chains[length - 1] if length else None)]
    chain: object = chains[-1] if chains else None
    while isinstance(chain, tuple):
        chain[0].in_order, chain = True, chain[1]
