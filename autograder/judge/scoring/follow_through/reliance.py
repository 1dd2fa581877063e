"""Which wrong earlier answers a check's answer relies on, read from the student's own code."""

import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from autograder.checks.declarations import target_of
from autograder.checks.uses import Dependencies, Use, use_of
from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilding import solved
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.variants import asked_names, homes
from autograder.records import Cell, Notebook
from autograder.roles import checked_names

ABOUT_THE_CELL = re.compile(r"\b(drawn|printed)\(\s*student\s*[,)]")
MAX_STATEMENTS = 5000
Code = tuple[tuple[int, str], ...]  # the position and text of each cell


@dataclass(frozen=True)
class Answer:
    """One name that a check judges."""

    name: str
    file: str  # the exercise file that defines it, or "" for the notebook
    notebook: str
    question: str  # the check's grade id


@dataclass(frozen=True)
class Line:
    """One top-level statement of the student's notebook."""

    position: int  # of its cell; -1 in an exercise file
    text: str
    use: Use


def judged_by(notebook: Notebook, check: Cell) -> list[Answer]:
    home, names = homes(notebook, check), [target_of(it) for it in checked_names(check.source)]
    if names[0] not in home:  # it names a module or a cell, so the tests say what they judge
        exercise = notebook.exercise(check.grade_id)
        own = [it for it in notebook.cells if it.grade_id in exercise.answers]
        defined = set().union(*(texts.global_names(it.worked) for it in own))
        names = sorted(asked_names(notebook, check) & defined) or names
    return [Answer(name, home.get(name, ""), notebook.name, check.grade_id) for name in names]


def is_choice(check: Cell) -> bool:
    """A second try at a choice would be a second guess."""
    return "assert_choice" in check.source


class Reliance:
    """What the check at one position depends on."""

    def __init__(self, rebuilt: Rebuilt, position: int, wrong: Iterable[Answer]) -> None:
        notebook, check = rebuilt.notebook, rebuilt.cells[position].origin
        assert check is not None
        self.rebuilt, self.position = rebuilt, position
        self.judged = judged_by(notebook, check)
        self.lines = _lines(_code(rebuilt, position))
        in_files = {name for name, file in homes(notebook, check).items() if file}
        self.dependencies = Dependencies([it.use for it in self.lines], in_files)
        exercise = notebook.exercise(check.grade_id)
        own = {
            n: it
            for n, it in enumerate(rebuilt.cells)
            if it.origin and it.origin.grade_id in exercise.answers
        }
        judged = {it.name for it in self.judged}
        self.roots = set(judged)
        if not all(it.is_blank for it in own.values()):
            self.roots |= asked_names(notebook, check)
        # Statements that count by what they print or draw.
        cells = own if ABOUT_THE_CELL.search(check.source) else {}
        self.shown = {n for n, it in enumerate(self.lines) if it.position in cells}
        self.roots = self.roots.union(*map(self.dependencies.reads, self.shown))
        # A class cannot inherit from a stand-in.
        bases = {name for it in self.lines for name in it.use.bases}
        reached = set() if is_choice(check) else self.dependencies.reached(self.roots)
        self.answers = [it for it in wrong if it.name in reached - judged - bases]
        if self.answers:  # the solution's version of one must not bring in what this check judges
            code = _code(solved(notebook), notebook.cells.index(check))
            giving = _dependants(code, frozenset(in_files), frozenset(judged))
            self.answers = [it for it in self.answers if it.name not in giving]

    def direct(self, replaced: Collection[Answer]) -> list[Answer]:
        """Return the replaced answers that are used, and not only by another replaced one."""
        reached = self.dependencies.reached(self.roots, {it.name for it in replaced})
        return [it for it in replaced if it.name in reached]

    def stale(self, replaced: Collection[Answer]) -> list[int]:
        """Return the statements that matter, and that ran on what is now to be replaced."""
        found, names = self.dependencies, {it.name for it in replaced}
        needed = found.reached(self.roots, names) - names
        numbers = {n for name in needed for n in found.setters.get(name, ())} | self.shown
        tainted = found.dependants(names)
        numbers = {n for n in numbers if found.reads(n, later=False) & tainted}
        for answer in replaced:  # a later cell may make something else of a value
            below = (n for n in found.setters.get(answer.name, ()) if self._is_below(n, answer))
            numbers |= {n for n in below if not self.lines[n].use.is_definition}
        return sorted(n for n in numbers if self.lines[n].position >= 0)

    def parts(self, position: int, replaced: Collection[Answer]) -> list[str]:
        """Return a cell's text, cut where it goes on to use an answer that it has just set."""
        setters = {n for it in replaced for n in self.dependencies.setters.get(it.name, ())}
        stale, has_set = self.stale(replaced), False
        parts: list[list[str]] = [[]]
        for number, line in enumerate(self.lines):
            if line.position == position:
                if has_set and number in stale and line.text:
                    parts.append([])
                parts[-1].append(line.text)
                has_set = number in setters or (has_set and number not in stale)
        return ["\n".join(part) for part in parts] if parts[1:] else []

    def checked_at(self, answer: Answer) -> int:
        """Return the position of an answer's own check, or -1 if an earlier notebook has it."""
        if answer.notebook != self.rebuilt.notebook.name:
            return -1
        origins = (it.origin.grade_id if it.origin else None for it in self.rebuilt.cells)
        return list(origins).index(answer.question)

    def _is_below(self, number: int, answer: Answer) -> bool:
        return self.lines[number].position > self.checked_at(answer)


def _code(rebuilt: Rebuilt, end: int) -> Code:
    files = [(-1, it) for it in rebuilt.cells if it.origin and it.origin.file]
    cells = [
        (position, it)
        for position, it in enumerate(rebuilt.cells[:end])
        if it.cell_type == "code" and it.runs and not (it.origin and it.origin.automatic)
    ]
    return tuple((position, it.text) for position, it in [*files, *cells])


def _lines(code: Code) -> list[Line]:
    lines = [Line(position, text, use) for position, cell in code for text, use in _uses(cell)]
    return lines if len(lines) <= MAX_STATEMENTS else []


@functools.lru_cache(maxsize=1024)  # the solution is the same for the whole class
def _dependants(code: Code, in_files: frozenset[str], names: frozenset[str]) -> set[str]:
    return Dependencies([it.use for it in _lines(code)], in_files).dependants(names)


@functools.lru_cache(maxsize=1024)  # most cells are the same for the whole class
def _uses(code: str) -> list[tuple[str, Use]]:
    """Statements that share a line stay together: the text goes with the first of them."""
    found = []
    for text in texts.statements(code) or []:
        for number, node in enumerate(getattr(texts.parse(text), "body", [])):
            found.append(("" if number else text, use_of(node)))
    return found
