"""Which of the submitted files holds the work for each notebook of the assignment."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.reading import UnreadableNotebook, Written, read_cells
from autograder.judge.notebook.rebuilding import rebuild
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.releases import grade_ids
from autograder.records import Note, Notebook, Source, Status, Submission
from autograder.roles import ANSWERS

MAX_NOTEBOOKS = 50
NOTEBOOK_START = re.compile(
    rb'(\xef\xbb\xbf)?\s*{\s*"(cells"\s*:\s*\[\s*{\s*"(attachments|cell_type)|nbformat)"'
)


class Ungradable(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


@dataclass(frozen=True)
class Candidate:
    file: str
    likeness: float
    rebuilt: Rebuilt


def is_notebook(name: str, content: bytes) -> bool:
    """Tell a notebook by its name or its start, since downloads and mail change the ending."""
    return name.lower().endswith(".ipynb") or bool(NOTEBOOK_START.match(content))


def resemblance(source: Source, files: Mapping[str, bytes]) -> float | None:
    """Return how like the assignment the most alike notebook is, or None if none can be read.

    The value is 0 for another assignment's notebook, and at most 1.
    """
    found: list[float] = []
    for name in (_notebooks(files) or sorted(files))[:MAX_NOTEBOOKS]:
        with contextlib.suppress(UnreadableNotebook):
            cells = read_cells(files[name])
            found += [_likeness(notebook, cells) for notebook in source.notebooks]
    return max(found, default=None)


def _notebooks(files: Mapping[str, bytes]) -> list[str]:
    names = [name for name, content in files.items() if is_notebook(name, content)]
    return sorted(names, key=lambda name: (len(name), name))


def choose(
    source: Source, submission: Submission, others: list[str], in_files: bool = False
) -> list[Rebuilt]:
    """Return a rebuilt notebook for each of the source's.

    `others` are the student's other files. `in_files` says that an exercise file has work in it.
    """
    names = _notebooks(submission.files)
    # A notebook that only tests files need not be handed in.
    needed = [it.name for it in source.notebooks if not in_files or _has_answers(it)]
    if in_files:
        others = [name for name in others if needed and not name.endswith(".py")]
    candidates: dict[str, list[Candidate]] = {notebook.name: [] for notebook in source.notebooks}
    broken, foreign = [], []
    # With no notebook, the other files are read, so that we can say what they are.
    for name in (names or others)[:MAX_NOTEBOOKS]:
        try:
            cells = read_cells(submission.files[name])
        except UnreadableNotebook as problem:
            broken.append(f"{name} {problem}")
            continue
        likeness, _, notebook = max(
            ((_likeness(it, cells), name == f"{it.name}.ipynb", it) for it in source.notebooks),
            key=lambda ranked: (ranked[0] > 0.5 and ranked[1], *ranked[:2]),
        )
        if likeness:
            candidates[notebook.name].append(Candidate(name, likeness, rebuild(notebook, cells)))
        else:
            foreign.append(name)

    lacking = [name for name in needed if not any(it.rebuilt.work for it in candidates[name])]
    left_out = [note.text for note in submission.notes]
    if lacking and (broken or any(".ipynb" in note.file.lower() for note in submission.notes)):
        raise Ungradable("unreadable", " ".join([*(f"{text}." for text in broken[:5]), *left_out]))
    if foreign and not all(candidates[name] for name in needed):
        reason = f"{foreign[0]} has none of the exercises of {source.name}."
        raise Ungradable("wrong assignment", reason)
    if not any(candidates.values()) and not in_files:
        raise Ungradable("unreadable", " ".join(["The submission holds no notebook.", *left_out]))

    chosen = [_best(notebook, candidates[notebook.name]) for notebook in source.notebooks]
    ignored = [*broken, *(f"{name} is not part of this assignment" for name in foreign)]
    chosen[0].notes.extend(Note(f"{text}, and was not graded.", attention=True) for text in ignored)
    if lacking and others and not any(it.work for it in chosen):
        text = f"No exercise is answered in the notebook. The work may be in {others[0]}."
        chosen[0].notes.append(Note(text, attention=True))
    return chosen


def _has_answers(notebook: Notebook) -> bool:
    return any(cell.role in (*ANSWERS, "task") for cell in notebook.own_cells)


def _best(notebook: Notebook, found: list[Candidate]) -> Rebuilt:
    expected = f"{notebook.name}.ipynb"
    if not found:
        blank = rebuild(notebook, [])
        matters = _has_answers(notebook) or notebook.cells == notebook.own_cells
        blank.notes[:] = [Note(f"{expected} was not handed in.", notebook.name, matters)]
        return blank
    best = max(found, key=lambda it: (len(it.rebuilt.work), it.file == expected))
    rivals = [it.file for it in found if it.rebuilt.work and it.rebuilt.work != best.rebuilt.work]
    if rivals:
        text = f"Graded {best.file}, but {', '.join(rivals)} holds other answers."
        best.rebuilt.notes.append(Note(text, notebook.name, attention=True))
    elif best.file != expected:
        best.rebuilt.notes.append(Note(f"Graded {best.file} as {expected}.", notebook.name))
    if best.likeness < 0.25:
        text = f"{best.file} has little in common with the release. Is it the right notebook?"
        best.rebuilt.notes.append(Note(text, notebook.name, attention=True))
    return replace(best.rebuilt, file=best.file)


def _likeness(notebook: Notebook, cells: list[Written]) -> float:
    """Return a number from 0 for another assignment to 1.

    Ids prove little: courses reuse `q1` and `setup`.
    """
    sent = set().union(*(texts.lines(cell.text) for cell in cells))

    def share(roles: tuple[str, ...], otherwise: float) -> float:
        found = total = 0
        for cell in notebook.own_cells:
            if cell.role in roles:
                versions = [texts.lines(text) for text in (cell.released, *cell.earlier)]
                best = max(versions, key=lambda version: len(version & sent) / (len(version) or 1))
                found, total = found + len(best & sent), total + len(best)
        return found / total if total else otherwise

    questions = [cell for cell in notebook.own_cells if cell.graded or cell.role == "answer"]
    ours = set().union(*map(grade_ids, questions))
    theirs = {cell.grade_id for cell in cells} - {""}
    prose = share(("free", "locked"), bool(ours & theirs))
    exercises = share(("answer", "manual", "task", "test", "check"), prose)
    if exercises >= 0.5:
        return exercises
    if len(theirs.difference(*map(grade_ids, notebook.cells))) > len(theirs & ours):
        return 0
    defined = set().union(*(texts.defines(it.text) for it in cells if it.cell_type == "code"))
    asked = set().union(*map(texts.asks_for, notebook.own_cells))
    if asked & defined or prose >= 0.8 or (theirs & ours and prose >= 0.5 and not asked):
        return max(exercises, 0.01)
    return 0
