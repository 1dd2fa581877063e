"""What a release would give away, and slips in a source that can be seen without running it."""

import ast
import re
from collections.abc import Iterator

from autograder.checks.declarations import Check, read_check
from autograder.course.imports import taken_from
from autograder.judge.notebook import texts
from autograder.judge.notebook.reading import read_cells
from autograder.judge.notebook.variants import homes
from autograder.records import Assignment, Cell, Notebook, Source

TELLING = 25  # characters; a shorter line can be anywhere by chance
MARKER = re.compile(r"^[ \t]*#\W*begin (solution|hidden test|mark scheme)s?\W*$", re.I | re.M)


def cells_of(source: Source) -> list[Cell]:
    """Return every cell, and each exercise file once."""
    own = [cell for notebook in source.notebooks for cell in notebook.own_cells]
    return [*own, *source.exercise_files.values()]


def leaks(assignment: Assignment) -> Iterator[str]:
    """Yield each file that students would get, and that holds something hidden."""
    cells = cells_of(assignment.source)
    secrets = [line for cell in cells for line in sorted(_secrets(cell, cells))]
    stubs = {path: it.released.encode() for path, it in assignment.source.exercise_files.items()}
    for name, content in (assignment.files | stubs).items():
        if b"\0" in content[:1000]:
            continue
        text, is_module = content.decode(errors="replace"), name.endswith(".py")
        if is_companion := name.endswith(".ipynb"):
            text = "\n".join(cell.text for cell in read_cells(content))
        found = list(dict.fromkeys(line for line in secrets if line in text))
        # A helper module may share one line with a solution by chance.
        if len(found) > (1 if is_module else 0) or "BEGIN SOLUTION" in text:
            example = f" (`{found[0]}`)" if found else ""
            advice = "Move it"
            if is_module and "BEGIN SOLUTION" in text:
                advice = "If it is an exercise, import it in a notebook. If not, move it"
            yield f"{name} would give students hidden code{example}. {advice}."
        elif is_companion and (marker := MARKER.search(text)):
            yield f"{name} has `{marker[0].strip()}`, but students get all of a companion. Move it."
        elif is_module and (marker := MARKER.search(text)):
            yield (
                f"{name} has `{marker[0].strip()}`, but students would get all of it. Only a file "
                "with `### BEGIN SOLUTION` and `### END SOLUTION` is an exercise."
            )


def repeated_lines(source: Source) -> Iterator[str]:
    cells = cells_of(source)
    for cell in cells:
        # Tests have many lines in common, hidden or not.
        others = [it for it in cells if not (cell.automatic and it.automatic)]
        shown = set().union(*(texts.lines(it.released) for it in others))
        for line in sorted(_secrets(cell, cells) & shown):
            name = cell.file or cell.grade_id
            yield f"Students can read this line of {name} in another cell: {line}"


def _secrets(cell: Cell, cells: list[Cell]) -> set[str]:
    removed = texts.lines(cell.source) - texts.lines(cell.released)
    if cell.role == "check":
        removed -= _harmless(cell, cells)
    common = ("import ", "from ", "#", "@pytest", "def test", "raise ")
    return {line for line in removed if len(line) >= TELLING and not line.startswith(common)}


def _harmless(cell: Cell, cells: list[Cell]) -> set[str]:
    """Return the lines of a check's mistakes, and those that its alternatives keep from a stub."""
    try:
        check = read_check(cell.source, cell.released)
    except SyntaxError:  # `slips` says so
        return texts.lines(cell.source)
    stubs = set().union(*(texts.lines(it.released) for it in cells if it.role == "answer"))
    wrong = set().union(*(texts.lines(it.declared) for it in check.mistakes))
    return wrong.union(*(texts.lines(it.declared) & stubs for it in check.alternatives))


def slips(source: Source) -> Iterator[str]:
    for path, file in source.exercise_files.items():
        if texts.parse(file.worked) and not texts.parse(file.released):
            yield (
                f"{path} is not valid Python once its solutions are taken out, so students could "
                "not import it. Put the markers around whole statements."
            )
    for notebook in source.notebooks:
        loaded = False
        for cell in notebook.own_cells:
            loaded |= cell.cell_type == "code" and "_ext autograder" in cell.released
            if cell.role != "check":
                continue
            if not loaded:
                yield f"{cell.grade_id} needs `%load_ext autograder` in a cell above it."
                loaded = True
            try:
                check = read_check(cell.source, cell.released)
                shown = read_check(cell.released, cell.released)
            except SyntaxError as error:
                yield f"{cell.grade_id}, line {error.lineno}: {error.msg}"
                continue
            if shown.mistakes or shown.alternatives or shown.equivalents:
                yield f"{cell.grade_id} shows other answers. Move them to its hidden part."
            yield from _slips_with_files(notebook, cell, check)


def _slips_with_files(notebook: Notebook, cell: Cell, check: Check) -> Iterator[str]:
    for file in (it for it in notebook.cells if it.file):
        if taken_from(file, check.module):
            yield (
                f"{cell.grade_id} imports from {file.file}, which a check cannot see. Import it in "
                "a cell above, and reach it through `student`, as any other answer."
            )
        if not any(check.targets[0] in _modules(file, it) for it in notebook.cells):
            continue
        home = homes(notebook, cell)
        for variant in (*check.mistakes, *check.alternatives):
            if not texts.global_names(variant.written) & home.keys() and "del " not in variant.code:
                yield (
                    f"{cell.grade_id} checks a whole file, so {variant.name} must have the name "
                    "of the function or class that it replaces."
                )


def _modules(file: Cell, cell: Cell) -> set[str]:
    """Return the names that a cell gives to the file's module."""
    tree = texts.parse(cell.source) if cell.cell_type == "code" else None
    imports = [it for it in ast.walk(tree) if isinstance(it, ast.alias)] if tree else []
    inside = texts.global_names(file.worked)
    names = {it.asname or it.name.partition(".")[0] for it in imports if it.name not in inside}
    return names & taken_from(file, cell.source) if names else names
