"""Tells an author why a test depends on random draws, and what to write instead."""

import re
import textwrap
from collections.abc import Container, Mapping
from dataclasses import dataclass

from autograder.judge.notebook.versions import worked
from autograder.records import Cell, Notebook, Source
from autograder.roles import ANSWERS, checked_names

Drew = Container[tuple[str, str]]  # the cells and tests in which the solution drew
RANDOM = re.compile(r"random|\brng\b|secrets|uuid4|\.(sample|rvs|fit\w*)\(|shuffle|_split\(", re.I)
SEED = re.compile(
    r"(?:\b(?:seed|default_rng|RandomState|Random|PCG64|MT19937|Philox|SFC64)\(\s*"
    r"|\b(?:seed|random_state|rng)\s*=\s*)(\d+)\b",
    re.IGNORECASE,
)
ON_SEEDS = re.compile(r"seed|random.?state|rng|\bRandom\(|generator", re.IGNORECASE)
PAGE = 'See "A random answer" in docs/authors.md.'


@dataclass(frozen=True)
class Question:
    notebook: Notebook
    cell: Cell
    answers: tuple[Cell, ...]

    @classmethod
    def of(cls, source: Source, name: tuple[str, str]) -> "Question":
        """Find a question by its notebook's name and its grade id."""
        [notebook] = [it for it in source.notebooks if it.name == name[0]]
        cells = {cell.grade_id: cell for cell in notebook.cells}
        answers = notebook.exercise(name[1]).answers
        return cls(notebook, cells[name[1]], tuple(cells[it] for it in answers))

    @property
    def is_check(self) -> bool:
        return self.cell.role == "check"

    def test_drew(self, drew: Drew) -> bool:
        return (self.notebook.name, self.cell.grade_id) in drew

    def answer_drew(self, drew: Drew) -> bool:
        return any((self.notebook.name, it.grade_id) in drew for it in self.answers)

    def may_be_random(self, drew: Drew) -> bool:
        """A check that fails on the reference is never watched, so its answer's text must do."""
        is_written = self.is_check and any(RANDOM.search(_solution(it)) for it in self.answers)
        return is_written or self.test_drew(drew) or self.answer_drew(drew)


def on_luck(question: Question, tests: Mapping[str, str], drew: Drew) -> str:
    if question.test_drew(drew):
        advice = _instead(question)
    elif question.answer_drew(drew):
        advice = (
            "The answer cell draws when it runs. Test what holds for every draw, ask for many "
            "draws or a function and use `assert_distribution`, or have the question state a seed "
            "for the answer cell to set."
        )
    else:
        advice = (
            "An earlier answer's draws reach it. Work the expected value out from the student's "
            "own data. If that data is given, make it with a generator of its own, such as "
            "`np.random.default_rng(0)`, which no answer uses."
        )
    first = (
        f"{_named(question, tests)} on luck: the solution itself fails with other random draws, "
        "and so would a right answer."
    )
    return _lines(first, _example(tests), f"{advice} {PAGE}")


def on_seed(question: Question, tests: Mapping[str, str], untold: str) -> str:
    if untold:
        first = (
            f"{_named(question, tests)} on the seed {untold}, which only the solution has. State "
            "the seed in the question, with the calls to make, or take it out of the solution."
        )
    else:
        first = (
            f"{_named(question, tests)} on how the answer uses its seed or generator. That is "
            "fair only if the question says which random calls to make, and in which order."
        )
    return _lines(first, f"To leave the draws free: {_instead(question)} {PAGE}")


def on_failure(question: Question) -> str:
    first = (
        f"{question.cell.grade_id}: if its answer is random, numbers from one run will not come "
        "again."
    )
    return _lines(first, f"{_instead(question)} {PAGE}")


def untold_seed(question: Question, drew: Drew) -> str:
    """Return a seed that the solution sets, and that no text or stub gives to students."""
    cells = question.notebook.cells
    answers = question.answers
    if not question.test_drew(drew) and not question.answer_drew(drew):
        answers = tuple(it for it in cells[: cells.index(question.cell)] if it.role in ANSWERS)
    shown = [it.released for it in cells if it.cell_type != "code" or it.role in ANSWERS]
    told = {number for text in shown for number in _near_seeds(text)}
    seeds = (seed for it in answers for seed in SEED.findall(_solution(it)))
    return next((seed for seed in seeds if seed not in told), "")


def _near_seeds(text: str) -> list[str]:
    """Return the whole numbers of each paragraph that speaks of seeds."""
    paragraphs = filter(ON_SEEDS.search, re.split(r"\n\s*\n", text))
    return re.findall(r"(?<![\w.])\d+\b(?!\.\d)", "\n".join(paragraphs))


def _solution(answer: Cell) -> str:
    given = set(answer.released.splitlines())
    return "\n".join(line for line in worked(answer).splitlines() if line not in given)


def _instead(question: Question) -> str:
    if not question.is_check:
        return "Assert what holds for every draw, or use `assert_distribution` in a `%%check` cell."
    name = checked_names(question.cell.source)[0]
    return (
        "Test what holds for every draw, or compare many draws, as in `assert_distribution("
        f"repeated(2000, student.{name}, ...), repeated(2000, reference.{name}, ...))`."
    )


def _named(question: Question, tests: Mapping[str, str]) -> str:
    if not question.is_check:
        return f"{question.cell.grade_id} depends"
    verb = "depends" if len(tests) == 1 else "depend"
    return f"{question.cell.grade_id}: {', '.join(map(repr, tests))} {verb}"


def _example(tests: Mapping[str, str]) -> str:
    reason = textwrap.shorten(next(iter(tests.values())), 300, placeholder=" ...")
    return reason and f"With other draws: {reason}"


def _lines(*lines: str) -> str:
    return "\n    ".join(filter(None, lines))
