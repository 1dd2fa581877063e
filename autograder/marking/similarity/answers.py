"""Sorts all that a student wrote by the question that it belongs to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from autograder.judge.notebook import texts
from autograder.judge.notebook.handed_in import plain_name
from autograder.judge.notebook.pictures import without_pictures
from autograder.judge.notebook.rebuilt import Placed
from autograder.judge.notebook.unpacking import unpack
from autograder.records import RUNTIME, Assignment, Cell, Record, Source, Submission
from autograder.roles import ANSWERS

MAX_ANSWER = 200_000  # characters that are compared
# Folders of installed libraries, and hidden ones, hold nobody's work.
INSTALLED = re.compile(r"(^|/)(\.|site-packages/|node_modules/)")
DEFINITION = re.compile(r"^([ \t]*+)(?:async +)?(?:def|class) +(\w++)", re.MULTILINE)
CODE_IN_TEXT = re.compile(r"```[^\n]*+\n((?s:.*?))```|`([^`\n]++)`|^ {4}(.++)", re.MULTILINE)


class Slot(Record, frozen=True):
    """A place for an answer. Only texts in the same slot are compared."""

    notebook: str
    name: str  # the grade id
    is_code: bool
    function: str = ""  # of an exercise file, which holds many answers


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


def titles(source: Source) -> dict[Slot, str]:
    """Return every slot, in the order of the assignment, with the name that staff know it by."""
    found = {}
    for slot, cell in answer_cells(source).items():
        name = f"{slot.notebook}/{slot.name}" if source.notebooks[1:] else slot.name
        found[slot] = cell.file or name
        for _, function in DEFINITION.findall(cell.released) if cell.file else ():
            found[replace(slot, function=function)] = f"{cell.file}: {function}"
    return found | {OTHER_CODE: "other code", OTHER_TEXT: "other text"}


def by_function(answers: Mapping[Slot, str], slots: Collection[Slot]) -> dict[Slot, str]:
    """Move each function that an exercise file asks for to its own slot. Helpers stay behind."""
    files = {replace(it, function="") for it in slots if it.function}
    parts = defaultdict(list)
    for slot, text in answers.items():
        start, current, depth = 0, slot, 0
        for found in DEFINITION.finditer(text) if slot in files else ():
            own = replace(slot, function=found[2])
            if own in slots or len(found[1]) <= depth:
                parts[current].append(text[start : found.start()])
                start, current, depth = found.start(), own if own in slots else slot, len(found[1])
        parts[current].append(text[start:])
    return {slot: "".join(each) for slot, each in parts.items()}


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
    return {
        slot: without_pictures("\n\n".join(found))[:MAX_ANSWER] for slot, found in parts.items()
    }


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
    return content[: 4 * MAX_ANSWER].decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
