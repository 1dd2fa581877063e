"""Sorts all that a student wrote by the question that it belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from autograder.judge.notebook import texts
from autograder.judge.notebook.handed_in import plain_name
from autograder.judge.notebook.pictures import without_pictures
from autograder.judge.notebook.rebuilt import Placed
from autograder.judge.notebook.unpacking import unpack
from autograder.records import RUNTIME, Assignment, Cell, Record, Source, Submission
from autograder.roles import ANSWERS

# Folders of installed libraries, and hidden ones, hold nobody's work.
INSTALLED = re.compile(r"(^|/)(\.|site-packages/|node_modules/)")
CODE_IN_TEXT = re.compile(r"```[^\n]*+\n((?s:.*?))```|`([^`\n]++)`|^ {4}(.++)", re.MULTILINE)


class Slot(Record, frozen=True, order=True):
    """A place for an answer. Only texts in the same slot are compared."""

    notebook: str
    name: str  # the grade id
    is_code: bool


OTHER_CODE, OTHER_TEXT = Slot("", "", True), Slot("", "", False)


def slot_of(notebook: str, cell: Cell) -> Slot:
    return Slot(notebook, cell.grade_id, cell.cell_type == "code")


def answer_cells(source: Source) -> dict[Slot, Cell]:
    """An exercise file that several notebooks use is in the first one's slot."""
    found: dict[Slot, Cell] = {}
    for notebook in source.notebooks:
        files = {cell.file for cell in found.values()} - {""}
        for cell in notebook.cells:
            if cell.role in ANSWERS and cell.file not in files:
                found[slot_of(notebook.name, cell)] = cell
    return found


def solutions(source: Source) -> dict[Slot, str]:
    """Return the answers as `solutions/` shows them."""
    cells = answer_cells(source).items()
    return {slot: it.worked for slot, it in cells if not texts.is_blank(it, it.worked)}


def handed_out(assignment: Assignment) -> Iterator[tuple[str, bool]]:
    """Yield each text that any release gave to students, and whether it is code."""
    found = []
    for notebook in assignment.source.notebooks:
        found += [(text, is_code) for text in notebook.removed for is_code in (True, False)]
        for cell in notebook.cells:
            found += [(text, cell.cell_type == "code") for text in (cell.released, *cell.earlier)]
    found += [(_decoded(it), _is_code(name)) for name, it in _readable(assignment.files).items()]
    for text, is_code in found:
        yield text, is_code
        if not is_code:
            yield from (("".join(it), True) for it in CODE_IN_TEXT.findall(text))


def written(assignment: Assignment, submission: Submission) -> dict[Slot, str]:
    """Return the student's texts, found as the grader finds them. Raise `Ungradable` if none is."""
    work, cells = unpack(assignment, submission), answer_cells(assignment.source)
    asked = {name: slot for slot, cell in cells.items() for name in texts.asks_for(cell)}
    parts = defaultdict(list)

    def home(code: str) -> Slot | None:
        """Code that defines what one question asks for is its answer, wherever it stands."""
        slots = {asked[name] for name in texts.defines(code) & asked.keys()}
        return slots.pop() if len(slots) == 1 else None

    for rebuilt in work.notebooks:
        for position, placed in enumerate(rebuilt.cells):
            cell, is_code = placed.origin, placed.cell_type == "code"
            if cell and cell.role in ANSWERS:
                slot = slot_of(rebuilt.notebook.name, cell)
                if slot in cells and not placed.is_blank:
                    parts[slot].append(placed.text)
            elif text := _own_text(placed):
                near = _answer_beside(rebuilt.cells, position)
                beside = near and slot_of(rebuilt.notebook.name, near)
                other = OTHER_CODE if is_code else OTHER_TEXT
                parts[(is_code and home(text)) or beside or other].append(text)

    taken = {*assignment.files, *(it.name for it in work.files), *dict(work.overruled)}
    for name, content in _readable(submission.files).items():
        is_changed = name in assignment.replaceable and content != assignment.files.get(name)
        if is_changed or (name not in taken and plain_name(name) != RUNTIME):
            text = _decoded(content)
            slot = (home(text) or OTHER_CODE) if _is_code(name) else OTHER_TEXT
            parts[slot].append(text)
    return {slot: without_pictures("\n\n".join(found)) for slot, found in parts.items()}


def _own_text(placed: Placed) -> str:
    """Return what the student wrote in a cell that is no answer cell."""
    if placed.own:
        return placed.own.text
    cell = placed.origin
    is_edited = cell and cell.role == "free" and cell.cell_type == "code" and not placed.is_blank
    return placed.text if is_edited else ""


def _answer_beside(cells: Sequence[Placed], position: int) -> Cell | None:
    """Return the answer of the same type that only added cells part from this one."""
    is_code = cells[position].cell_type == "code"
    for places in (range(position - 1, -1, -1), range(position + 1, len(cells))):
        cell = next((cells[n].origin for n in places if cells[n].origin), None)
        if (
            cell
            and cell.role in ANSWERS
            and not cell.file
            and (cell.cell_type == "code") == is_code
        ):
            return cell
    return None


def _readable(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the Python and Markdown files. Any other may be data that everyone downloaded."""
    return {
        name: content
        for name, content in sorted(files.items())
        if plain_name(name).endswith((".py", ".md")) and not INSTALLED.search(name)
    }


def _is_code(name: str) -> bool:
    return plain_name(name).endswith(".py")


def _decoded(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
