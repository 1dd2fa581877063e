"""What it means when a locked cell differs from the source's."""

import difflib
import hashlib

from autograder.judge.notebook import texts
from autograder.judge.notebook.reading import Written
from autograder.judge.notebook.releases import grade_ids
from autograder.records import Cell


def is_earlier_release(cell: Cell, own: Written) -> bool:
    """Return whether nbgrader's checksum shows that the cell is as some release had it."""
    graded, solution, locked = cell.automatic, False, True
    points = cell.points if graded else ""
    summed = (
        f"{own.text}{cell.cell_type}{graded}{solution}{locked}{grade_id}{points}".encode()
        for grade_id in grade_ids(cell)
    )
    return any(own.checksum == hashlib.md5(it, usedforsecurity=False).hexdigest() for it in summed)


def added_lines(cell: Cell, text: str) -> str:
    """Return the statements that a student added. A changed statement is not an added one."""

    def split(text: str) -> list[str]:
        found = texts.statements(text) if cell.cell_type == "code" else None
        return [texts.tidy(part) for part in found or text.split("\n") if part.strip()]

    sent = split(text)[:500]
    versions = [split(version) for version in (cell.released, *cell.earlier)]
    given = max(versions, key=lambda version: texts.overlap(set(version), set(sent)))
    lost = [part for part in given if part not in sent]
    rebound = set().union(*map(texts.defines, lost))

    def is_new(part: str) -> bool:
        if texts.IMPORT.match(part):
            return True
        alike = difflib.get_close_matches(part[:300], [it[:300] for it in lost], 1, 0.7)
        return not alike and not texts.defines(part) & rebound

    return "\n".join(part for part in sent if part not in given and is_new(part))
