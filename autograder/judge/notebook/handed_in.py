"""Which submitted file is the answer to each exercise file, and which given files were changed."""

import importlib.util
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import PurePosixPath

from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilt import Placed, Rebuilt
from autograder.judge.notebook.releases import grade_ids
from autograder.records import Assignment, Cell, Note, Notebook, Source, digest

MAX_SHOWN = 200_000  # characters of a file that the graded notebook holds
MAX_CANDIDATES = 200
# What LMSs, browsers, Jupyter and editors add to a file's name.
ADDED = re.compile(r"^copy of |(-[0-9a-f-]{36}|-\d+| ?\(\d+\)|[ _-]+copy ?\d*)++(?=\.\w+$)")


@dataclass(frozen=True)
class HandedIn:
    """The student's version of an exercise file."""

    cell: Cell
    name: str  # under which it was submitted; empty if it was not
    content: bytes
    notes: tuple[Note, ...] = ()

    @property
    def text(self) -> str:
        return _text(self.content)

    @property
    def is_worked(self) -> bool:
        return not texts.is_blank(self.cell, self.text)


def file_id(path: str) -> str:
    """Return the grade id of an exercise file. formgrader's scripts cannot use a dot or a slash."""
    return re.sub(r"[^\w-]", "_", path)


def plain_name(path: str) -> str:
    """Return a file's name without its folder, its case, and what was added to it on the way."""
    name = PurePosixPath(path).name.casefold()
    return ADDED.sub("", re.sub(r"\.py\.txt$", ".py", name))


def content_digest(content: bytes) -> str:
    """Return a digest that stays the same when an editor only saves the file again."""
    return digest(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip())[:16]


def find_files(source: Source, files: Mapping[str, bytes]) -> list[HandedIn]:
    """Return the answer to each exercise file, from the files that are the student's own."""
    cells = list(source.exercise_files.values())
    found: dict[str, list[tuple[tuple[int, ...], HandedIn]]] = {it.file: [] for it in cells}
    names = [name for name in files if plain_name(name).endswith(".py")] if cells else []
    for name in sorted(names, key=lambda it: (it not in found, it.count("/"), it))[:MAX_CANDIDATES]:
        defined = texts.defines(_text(files[name]))
        fit, cell = max(((_fit(it, name, defined), it) for it in cells), key=lambda it: it[0])
        if fit[0]:
            found[cell.file].append((fit, HandedIn(cell, name, files[name])))
    return [_best(cell, found[cell.file]) for cell in cells]


def _fit(cell: Cell, name: str, defined: set[str]) -> tuple[int, ...]:
    """Return a rank. It starts with 3 for the right path, 2 for the name, 1 for the code, or 0."""
    wanted, sent = PurePosixPath(cell.file.casefold()), PurePosixPath(name.casefold())
    asked = texts.defines(cell.released)
    folders = len(commonprefix([wanted.parts[-2::-1], sent.parts[-2::-1]]))
    shared = len(asked & defined)
    kind = 0
    if name == cell.file:
        kind = 3
    elif plain_name(name) == plain_name(cell.file) or file_id(name) in grade_ids(cell):
        kind = 2
    elif 2 * shared > len(asked):
        kind = 1
    return (
        kind,
        wanted.stem in sent.name,
        folders,
        shared,
    )  # there may be a task-1.py and a task-2.py


def _best(cell: Cell, found: list[tuple[tuple[int, ...], HandedIn]]) -> HandedIn:
    if not found:
        note = Note(f"{cell.file} was not handed in.", attention=True)
        return HandedIn(cell, "", cell.released.encode(), (note,))
    fit, best = max(found, key=lambda it: (it[1].is_worked, it[0]))
    rivals = [
        it.name
        for other, it in found
        if other[0] >= min(fit[0], 2) and it.is_worked
        if texts.tidy(it.text) != texts.tidy(best.text)
    ]
    notes = []
    if rivals:
        text = f"Graded {best.name} as {cell.file}, but {', '.join(rivals)} holds other answers."
        notes.append(Note(text.replace(f"{cell.file} as {cell.file}", cell.file), attention=True))
    elif best.name != cell.file:
        notes.append(Note(f"Graded {best.name} as {cell.file}.", attention=fit[0] == 1))
    return replace(best, notes=(*notes, *_why_unusable(best)))


def or_from_a_cell(file: HandedIn, notebooks: Collection[Rebuilt]) -> HandedIn:
    """Return the file that a `%%writefile` cell makes, if no worked one was handed in."""
    path = file.cell.file
    writes = re.compile(rf"\s*%%writefile +(?:\./)?{re.escape(path)} *\n(.*)", re.DOTALL)
    cells = (it for rebuilt in notebooks for it in rebuilt.cells if it.cell_type == "code")
    bodies = [found[1] for it in cells if (found := writes.match(it.text))]
    if file.is_worked or not bodies:
        return file
    note = Note(f"{path} was taken from the cell that writes it.")
    return HandedIn(file.cell, path, bodies[-1].encode(), (note,))


def _why_unusable(file: HandedIn) -> Iterator[Note]:
    """Nothing in such a file can be imported, so its tests can only say that names are missing."""
    if not file.content.strip() or b"\0" in file.content:  # the upload may have gone wrong
        yield Note(f"{file.name} is empty, or is not a text file.", attention=True)
        return
    if len(file.content) > texts.MAX_PARSED:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(file.content, file.cell.file, "exec", dont_inherit=True)
    except SyntaxError as error:
        where = f" on line {error.lineno}" if error.lineno else ""
        yield Note(f"{file.cell.file} has a syntax error{where}: {error.msg.rstrip('.')}.")
    except (ValueError, RecursionError, MemoryError):
        yield Note(f"{file.cell.file} cannot be read as Python.")


def _text(content: bytes) -> str:
    try:
        text = importlib.util.decode_source(content)
    except (SyntaxError, ValueError, LookupError):
        text = content.decode(errors="replace")
    return text[:MAX_SHOWN].encode(errors="replace").decode()


def with_file_cells(notebook: Notebook, cells: list[Placed]) -> list[Placed]:
    """Put each cell that stands for a file above the cell that follows it in the source."""
    cells, place = list(cells), len(cells)
    places = {id(it.origin): n for n, it in enumerate(cells)}
    for cell in reversed(notebook.cells):
        if cell.file:
            cells.insert(place, Placed("code", cell.released, cell, runs=False, restored=True))
        else:
            place = places[id(cell)]
    return cells


def with_files(rebuilt: Rebuilt, files: Collection[HandedIn]) -> Rebuilt:
    """Return the notebook with the student's text in the cells that stand for files."""
    sent = {it.cell.file: it.text for it in files if it.name}
    cells = [
        replace(it, text=sent[it.origin.file], restored=False)
        if it.origin and it.origin.file in sent
        else it
        for it in rebuilt.cells
    ]
    return replace(rebuilt, cells=cells)


def overruled(assignment: Assignment, files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Yield the name of each changed copy of a given file, and the name of that file."""
    given = assignment.files
    modules = {plain_name(name): name for name in given if name.endswith(".py")}
    for name, content in files.items():
        original = name if name in given else modules.get(plain_name(name), "")
        if not original or original in assignment.replaceable or content == given[original]:
            continue
        if original != name and (original in files or plain_name(name) == "__init__.py"):
            continue
        known = {content_digest(given[original]), *assignment.source.given.get(original, ())}
        if content_digest(content) not in known:
            yield name, original
