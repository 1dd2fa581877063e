"""A simulated class, built from an assignment's own solutions, alternatives and mistakes."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from autograder.checks.declarations import read_check
from autograder.course.exercises import questions_by_answer
from autograder.course.files import TIMESTAMP
from autograder.judge.notebook.texts import defines, statements, used_names
from autograder.judge.notebook.variants import pieces
from autograder.judge.notebook.versions import version, worked
from autograder.records import Cell, Notebook, Source

KINDS = ["right"] * 6 + ["different"] * 6 + ["mistaken"] * 11 + ["unfinished"] * 4
KINDS += ["late", "pasted", "truncated"]
VAGUE = ["I am not sure, but it seems to depend on the data.", "Because the variance is larger."]


def simulate(source: Source, due: datetime | None) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Yield each student's id, which says what kind of work it is, and their files."""
    for number, kind in enumerate(KINDS, 1):
        chance = random.Random(f"{source.name} {number}")
        files = answered(source, kind, chance)
        first = next(iter(files))
        if kind == "pasted":  # into a new notebook, which loses every id
            notebook = json.loads(files.pop(first))
            for position, cell in enumerate(notebook["cells"]):
                cell.update(metadata={}, id=f"new{position}")
            files["Untitled.ipynb"] = json.dumps(notebook).encode()
            for path in source.exercise_files:  # as a browser names a second download
                files[f"{path.removesuffix('.py')} (1).py"] = files.pop(path)
        elif kind == "truncated":
            files[first] = files[first][: len(files[first]) // 2]
        hours = 30 if kind == "late" else -chance.uniform(1, 100)
        time = (due or datetime.now(UTC)).astimezone(UTC) + timedelta(hours=hours)
        yield (
            f"sim{number:02}-{kind}",
            {**files, TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S} UTC".encode()},
        )


def answered(source: Source, kind: str, chance: random.Random) -> dict[str, bytes]:
    chosen: dict[int, str] = {}
    for notebook in source.notebooks:
        found = questions_by_answer(notebook)
        unlucky = chance.sample(range(len(found)), min(len(found), chance.randint(1, 3)))
        stop = chance.randrange(max(1, len(found)))
        for position, (cell, questions) in enumerate(found):
            variants: list[str] = []
            if kind == "different":
                variants = _variants(notebook, cell, questions, wrong=False)
            elif kind == "mistaken" and position in unlucky:
                variants = _variants(notebook, cell, questions, wrong=True)
                chosen[id(cell)] = cell.released
            if variants:  # the first mistakes that an author thinks of are the common ones
                weights = [1 / (rank + 1) for rank in range(len(variants))]
                chosen[id(cell)] = in_place(cell.worked, chance.choices(variants, weights)[0])
            elif kind == "unfinished" and position >= stop:
                chosen[id(cell)] = cell.released
        for cell in notebook.cells:
            if cell.role == "manual" and kind == "unfinished":
                chosen[id(cell)] = cell.released
            elif cell.role == "manual" and kind == "mistaken" and cell.cell_type == "markdown":
                chosen[id(cell)] = chance.choice([*VAGUE, cell.worked])
    return version(source, lambda cell: chosen.get(id(cell)) or worked(cell))


def _variants(notebook: Notebook, answer: Cell, questions: list[Cell], wrong: bool) -> list[str]:
    """Return the code of the mistakes, or of the alternatives, that belong in this answer."""
    found = []
    for question in (it for it in questions if it.role == "check"):
        check = read_check(question.source, question.released)
        for variant in check.mistakes if wrong else check.alternatives:
            found.append(pieces(notebook, question, check, variant).get(answer.file, ""))
    # A check's variants replace one name, so they do not belong in a helper's cell.
    return [code for code in found if defines(code) & defines(answer.worked)]


def in_place(answer: str, code: str) -> str:
    """Return an answer's text with `code` for its solution, keeping its other definitions."""
    parts = statements(answer) or []
    replaced = [n for n, part in enumerate(parts) if defines(part) & defines(code)]
    place = replaced[-1] + 1 if replaced else len(parts)  # what follows may use the answer
    if defines(code) & used_names(code):  # it builds on the solution, as a subclass does
        replaced = []
    before = [part for n, part in enumerate(parts[:place]) if n not in replaced]
    return "\n\n".join([*before, code, *parts[place:]])
