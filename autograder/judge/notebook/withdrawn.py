"""Keeps the answer to a withdrawn question from spoiling a test that was added later."""

from dataclasses import replace

from autograder.judge.notebook.rebuilt import Placed
from autograder.judge.notebook.statements import statements_in
from autograder.records import Note, Notebook


def without_clashes(notebook: Notebook, cells: list[Placed]) -> tuple[list[Placed], list[Note]]:
    """Turn into comments the withdrawn statements that replace what a new test is about."""
    cells, notes = list(cells), []
    for n, placed in enumerate(cells):
        was_authors = placed.origin is None and placed.own is None
        if not (placed.withdrawn or was_authors) or placed.cell_type != "code":
            continue
        text, kept = placed.text, _answered(cells[:n])
        for statement in statements_in(placed.text):
            for name in sorted(statement.binds & kept):
                readers = _readers(name, cells[n + 1 :])
                tests = [it for it in readers if it.restored and it.origin and it.origin.automatic]
                if not tests:
                    continue
                said = f"A cell of a withdrawn question changes `{name}` above a newer test"
                if tests == readers:
                    comment = "\n".join(f"# {row}" for row in statement.text.split("\n"))
                    text = f"\n{text}\n".replace(f"\n{statement.text}\n", f"\n{comment}\n")[1:-1]
                    notes.append(Note(f"{said}, so that part was not run.", notebook.name))
                else:
                    notes.append(Note(f"{said}.", notebook.name, attention=True))
        cells[n] = replace(placed, text=text)
    return cells, list(dict.fromkeys(notes))


def _answered(above: list[Placed]) -> set[str]:
    """Return the names that the source defines in these cells, and the student's version too."""
    code = [(it.origin, it.text) for it in above if it.origin and it.cell_type == "code"]
    return set().union(*(_bound(cell.source) & _bound(text) for cell, text in code))


def _bound(code: str) -> set[str]:
    return set().union(*(it.binds for it in statements_in(code)))


def _readers(name: str, below: list[Placed]) -> list[Placed]:
    """Return the source's cells that use the name before one of them defines it again."""
    found = []
    for placed in below:
        cell = placed.origin
        if cell is None or cell.cell_type != "code":
            continue
        parts = statements_in(cell.source if cell.automatic else placed.text)
        if any(name in it.needs or name in it.attributes for it in parts):
            found.append(placed)
        elif cell.role != "check" and any(name in it.binds for it in parts):
            break
    return found
