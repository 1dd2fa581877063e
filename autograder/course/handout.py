"""Which notebooks of a source folder belong to the assignment, and which are drafts."""

import re
from collections.abc import Collection
from pathlib import Path

from autograder.course.folder import Course
from autograder.judge.notebook.companions import is_companion
from autograder.judge.notebook.reading import UnreadableNotebook, read_cells
from autograder.records import Record

# What Jupyter, Colab, VS Code and file managers call a new notebook or a copy.
DRAFT = re.compile(
    r"untitled[ -]?\d*|copy of .*|.*(-copy\d+|[ -]copy( \d+| \(\d+\))?| \(\d+\))", re.I
)
MOSTLY = 0.8  # of a notebook's exercises; with so many in common, it is a copy of the other


class Handout(Record, frozen=True):
    """Names are without `.ipynb`."""

    notebooks: tuple[str, ...]
    drafts: tuple[str, ...] = ()  # never released
    unreleased: tuple[str, ...] = ()  # new, and so part of the assignment after the next release


def handout(course: Course, assignment: str, known: Collection[str], releasing: bool) -> Handout:
    """`known` names the notebooks in the gradebook, which stand in for a missing release."""
    folder = course.path("source", assignment)
    names = _notebooks(folder)
    given = set(_notebooks(course.path("release", assignment))) or set(known)
    new = [name for name in names if name not in given]
    drafts = [name for name in new if _is_draft(folder, name, names, given)]
    if len(drafts) == len(names):
        drafts = []
    renamed = bool(given - set(names))
    unreleased = []
    if given and not releasing and not renamed:
        unreleased = [name for name in new if name not in drafts]
    chosen = [name for name in names if name not in drafts and name not in unreleased]
    return Handout(tuple(chosen), tuple(drafts), tuple(unreleased))


def is_handed_out(path: str) -> bool:
    """Return whether students get a companion that has this path in the assignment's folder."""
    return "/" not in path and path[0] != "." and not DRAFT.fullmatch(path.removesuffix(".ipynb"))


def _notebooks(folder: Path) -> list[str]:
    """Companions are given files, but a draft of one is listed like any other draft."""
    paths = sorted(folder.glob("[!.]*.ipynb"))
    return [it.stem for it in paths if not (is_handed_out(it.name) and _is_companion(it))]


def _is_companion(path: Path) -> bool:
    return path.is_file() and is_companion(path.read_bytes())


def _is_draft(folder: Path, name: str, names: list[str], given: set[str]) -> bool:
    if DRAFT.fullmatch(name):
        return True
    originals = [other for other in names if other != name and (other in given or other in name)]
    own = _exercises(folder, name) if originals else set()
    shared = (len(own & _exercises(folder, other)) for other in originals)
    return bool(own) and any(count >= MOSTLY * len(own) for count in shared)


def _exercises(folder: Path, name: str) -> set[tuple[str, str]]:
    try:
        cells = read_cells((folder / f"{name}.ipynb").read_bytes())
    except UnreadableNotebook:  # reading the source will say what is wrong
        return set()
    return {(cell.grade_id, cell.text) for cell in cells if cell.grade_id}
