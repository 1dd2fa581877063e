"""A simulated class, built from an assignment's own solutions, alternatives and mistakes."""

import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from autograder.authoring.chains import BLANK, Chain, answer_text, possible_chains
from autograder.authoring.other_answers import in_place, other_answers
from autograder.authoring.written import Quality, written_answer
from autograder.course.exercises import questions_by_answer
from autograder.course.files import timestamp_text
from autograder.judge.notebook.versions import version, worked
from autograder.records import TIMESTAMP, Notebook, Source

KINDS = ["right"] * 3 + ["different"] * 4 + ["mistaken"] * 8 + ["unfinished"] * 2
KINDS += ["late", "pasted", "truncated"]
# Each student's id says what kind of work they hand in.
STUDENTS = {f"sim{number:02}-{kind}": kind for number, kind in enumerate(KINDS, 1)}
SURNAMES = """Alder Birch Cedar Damson Elm Fir Ginkgo Hazel Ilex Juniper Kauri Larch Maple Nutmeg
    Oak Pine Quince Rowan Spruce Teak"""
CARRYING = 4  # mistaken students whose mistake carries into a later answer that is right
QUALITIES: dict[str, list[Quality]] = {
    "right": ["good"],
    "mistaken": ["good", "partial", "partial", "wrong", "wrong", "wrong"],
}
USUAL_QUALITIES: list[Quality] = ["good", "partial", "partial", "wrong"]

Texts = dict[int, str]  # by the `id` of the cell


def class_list() -> bytes:
    """Return the simulated students as a CSV file for `roster`."""
    rows = ["Username,First name,Last name,Email,Section"]
    sections = itertools.cycle(["Lab A", "Lab B"])
    for student, surname in zip(STUDENTS, SURNAMES.split(), strict=True):
        rows.append(f"{student},Simulated,{surname},{student}@example.org,{next(sections)}")
    return "".join(f"{row}\n" for row in rows).encode()


def simulate(source: Source, due: datetime | None) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Yield each student's id and files."""
    carried = _carried_mistakes(source)
    for student, kind in STUDENTS.items():
        chance = random.Random(f"{source.name} {student}")
        code = next(carried, None) if kind == "mistaken" else None
        files = answered(source, kind, chance, code)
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
        time = (due or datetime.now(UTC)) + timedelta(hours=hours)
        yield student, {**files, TIMESTAMP: timestamp_text(time.replace(microsecond=0))}


def answered(
    source: Source, kind: str, chance: random.Random, code: Texts | None = None
) -> dict[str, bytes]:
    """Return the files of one student of this kind. `code` takes the place of their own."""
    chosen = dict(code or {})
    for notebook in source.notebooks:
        if code is None:
            chosen |= _code_answers(notebook, kind, chance)
        for cell in (it for it in notebook.cells if it.role == "manual"):
            if kind == "unfinished":
                chosen[id(cell)] = cell.released
            elif cell.cell_type == "markdown":
                quality = chance.choice(QUALITIES.get(kind, USUAL_QUALITIES))
                chosen[id(cell)] = written_answer(cell, quality, chance)
    return version(source, lambda cell: chosen.get(id(cell)) or worked(cell))


def _code_answers(notebook: Notebook, kind: str, chance: random.Random) -> Texts:
    found, chosen = questions_by_answer(notebook), Texts()
    unlucky = chance.sample(range(len(found)), min(len(found), chance.randint(1, 3)))
    stop = chance.randrange(max(1, len(found)))
    for position, (cell, questions) in enumerate(found):
        is_wrong = kind == "mistaken" and position in unlucky
        others = []
        if is_wrong or kind == "different":
            others = other_answers(notebook, cell, questions, wrong=is_wrong)
        if others:  # the first mistakes that an author thinks of are the common ones
            weights = [1 / (rank + 1) for rank in range(len(others))]
            chosen[id(cell)] = in_place(cell.worked, chance.choices(others, weights)[0])
        elif is_wrong or (kind == "unfinished" and position >= stop):
            chosen[id(cell)] = cell.released
    return chosen


def _carried_mistakes(source: Source) -> Iterator[Texts]:
    """Yield the code of a few students who build a right answer on a wrong one.

    Not every mistake shows in the later answer, so each student gets another pair if there is one.
    """
    by_pair = defaultdict[tuple[str, ...], list[tuple[Notebook, Chain]]](list)
    for notebook in source.notebooks:
        for chain in possible_chains(notebook):
            if chain.wrong is not BLANK:
                pair = notebook.name, chain.check.grade_id, chain.earlier.question
                by_pair[pair].append((notebook, chain))
    in_turn = filter(None, itertools.chain(*itertools.zip_longest(*by_pair.values())))
    for notebook, chain in itertools.islice(in_turn, CARRYING):
        answers = (it for it in notebook.cells if it.role == "answer")
        yield {id(it): answer_text(notebook, chain.choices, it) for it in answers}
