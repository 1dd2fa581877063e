"""The notebook that gets graded: the current source, with the student's work put into it."""

from collections import defaultdict
from dataclasses import replace

from msgspec.structs import replace as replace_field

from autograder.judge.notebook import texts
from autograder.judge.notebook.beside import pointer, with_parts_beside
from autograder.judge.notebook.handed_in import with_file_cells
from autograder.judge.notebook.locked import added_lines, is_earlier_release
from autograder.judge.notebook.matching import Pairing, match
from autograder.judge.notebook.reading import Written
from autograder.judge.notebook.rebuilt import OwnText, Placed, Rebuilt
from autograder.judge.notebook.releases import grade_ids, with_current_ids
from autograder.judge.notebook.withdrawn import without_clashes
from autograder.records import Cell, Note, Notebook
from autograder.roles import ANSWERS, is_check_text


def solved(notebook: Notebook) -> Rebuilt:
    """Return the reference notebook."""
    cells = [
        Placed(it.cell_type, it.released if it.automatic else it.source, it, runs=not it.file)
        for it in notebook.cells
    ]
    return Rebuilt(notebook, cells, [])


def rebuild(notebook: Notebook, written: list[Written]) -> Rebuilt:
    """Return the notebook with the student's cells. Its exercise files are still as released."""
    plain = replace_field(notebook, cells=notebook.own_cells)
    renamed = with_current_ids(plain.cells, _rejoin(written))
    builder = _Builder(plain, match(plain, renamed.cells))
    for cell in renamed.uncertain:
        if cell.role in ANSWERS:
            builder.note("Was renamed, and may hold the answer to another question", cell, True)
    built = builder.build()
    cells, notes = without_clashes(notebook, built.cells)
    return Rebuilt(notebook, with_file_cells(notebook, cells), built.notes + notes)


def _rejoin(written: list[Written]) -> list[Written]:
    """Join the halves of a split cell. The second may have no metadata, but its indent shows."""
    cells: list[Written] = []
    for cell in written:
        continues = cell.text.lstrip("\n")[:1] in (" ", "\t") and not cell.grade_id
        if continues and cells and cell.cell_type == cells[-1].cell_type == "code":
            joined = f"{cells[-1].text}\n{cell.text}"
            if not is_check_text(joined) and len(joined) < 10_000 and texts.statements(joined):
                cells[-1] = replace(cells[-1], text=joined)
                continue
        cells.append(cell)
    return cells


class _Builder:
    def __init__(self, notebook: Notebook, matches: list[Pairing]) -> None:
        self.notebook, self.source, self.matches = notebook, notebook.cells, matches
        self.removed = set(map(texts.tidy, notebook.removed)) - {""}
        self.repairs: dict[tuple[str, bool], list[str]] = defaultdict(list)

    def note(self, text: str, cell: Cell, attention: bool = False) -> None:
        number = next(n for n, it in enumerate(self.source, 1) if it is cell)
        self.repairs[text, attention].append(cell.grade_id or f"cell {number} of the release")

    def build(self) -> Rebuilt:
        claims: dict[int, list[Pairing]] = defaultdict(list)
        for it in self.matches:
            if it.origin is not None:
                claims[it.origin].append(it)
        slots = [
            _with_saved(self.fill(cell, claims[n]), claims[n]) for n, cell in enumerate(self.source)
        ]
        # The student's own cells run in place: after their neighbour, before a restored test.
        added: dict[int, list[Placed]] = defaultdict(list)
        previous = -1
        for it in self.matches:
            own = it.written
            is_old_code = it.origin is None and own.cell_type == "code" and self.was_authors(own)
            if is_old_code or (it.origin is None and self.is_withdrawn(own)):
                previous = self.end_of_question(previous, claims)
            if it.origin is not None:
                previous = it.origin if it.in_order else previous
            elif own.text.strip() and not own.is_test and not is_check_text(own.text):
                place = previous + 1
                while place < len(slots) and not claims[place] and not self.source[place].automatic:
                    place += 1
                added[place].append(self.added_cell(own))
        cells = [it for n, slot in enumerate([*slots, []]) for it in (*added[n], *slot)]
        self.find_written_answers(cells)
        self.find_stray_code(cells)
        self.find_cut_answers(cells, [it for n, it in enumerate(self.source) if claims[n][1:]])
        notes = [
            Note(f"{text}: {', '.join(dict.fromkeys(names))}.", self.notebook.name, attention)
            for (text, attention), names in self.repairs.items()
        ]
        return Rebuilt(self.notebook, cells, notes)

    def is_withdrawn(self, own: Written) -> bool:
        return bool(own.grade_id) and all(own.grade_id != it.grade_id for it in self.source)

    def was_authors(self, own: Written) -> bool:
        return texts.tidy(own.text) in self.removed

    def end_of_question(self, previous: int, claims: dict[int, list[Pairing]]) -> int:
        """Return the position of the last test that was added to the question at `previous`."""
        for n in range(previous + 1, len(self.source)):
            if claims[n] or self.source[n].role in ANSWERS:
                break
            if self.source[n].automatic:
                previous = n
        return previous

    def added_cell(self, own: Written) -> Placed:
        text = None if self.was_authors(own) else OwnText(own.text, own.attachments)
        placed = Placed(own.cell_type, own.text, None, own.attachments, saved=own.saved)
        return replace(placed, withdrawn=self.is_withdrawn(own), own=text)

    def fill(self, cell: Cell, claims: list[Pairing]) -> list[Placed]:
        """Return what takes a source cell's place, given the submitted cells that came from it."""
        released = Placed(cell.cell_type, cell.released, cell, cell.attachments)
        is_code = cell.cell_type == "code" and bool(cell.grade_id or cell.released.strip())
        matters = is_code or cell.role in ANSWERS
        if not claims:
            if matters:
                self.note("Missing, so restored as released", cell, cell.role in ANSWERS)
            return [replace(released, restored=True)]
        own = self.join(cell, claims)
        kept = [it for it in claims if it.origin is not None]
        ids = grade_ids(cell)
        if any(it.how == "merge" for it in kept) and matters:
            self.note("Separated from the cell that it was merged with", cell)
        elif cell.grade_id and matters and all(it.written.grade_id not in ids for it in kept):
            self.note("Had lost its id, and was recognised by its text or place", cell)
        if matters and not any(it.in_order for it in kept):
            self.note("Moved back to its place", cell, cell.cell_type == "code")
        untouched = texts.as_released(cell, own.text)
        if own.cell_type != cell.cell_type and (untouched or cell.role != "free"):
            self.note(f"Turned back into {cell.cell_type}", cell)
            own = replace(own, cell_type=cell.cell_type)
        if untouched and not (own.attachments.keys() - cell.attachments.keys()):
            return [released]
        typed = _typed_into(cell, own)
        if cell.role in (*ANSWERS, "free"):
            pictures = {**cell.attachments, **own.attachments}
            return [Placed(own.cell_type, own.text, cell, pictures, own=typed)]
        if is_earlier_release(cell, own):
            return [released]
        extra = added_lines(cell, own.text)
        if extra and cell.cell_type == "code" and cell.role == "locked":
            self.note("Lines were added to a locked cell, and run after it", cell, attention=True)
            return [released, Placed("code", extra, own=OwnText(extra))]
        self.note("A locked cell was edited, and has been restored", cell, attention=True)
        if extra and cell.cell_type == "markdown":  # it may be the answer to this question
            return [released, Placed("markdown", extra, own=typed)]
        return [replace(released, own=typed)]

    def join(self, cell: Cell, claims: list[Pairing]) -> Written:
        """Make one cell from the copies and pieces that carry its id.

        Some become cells of their own.
        """
        if len(claims) == 1:
            return claims[0].written
        self.note("Was split or duplicated", cell)
        ranked = sorted(claims, key=lambda it: not it.in_order)
        distinct = list({texts.tidy(it.written.text): it for it in reversed(ranked)}.values())
        pieces = [it for it in claims if any(it is other for other in distinct)]
        changed = [it for it in pieces if not texts.is_blank(cell, it.written.text)]
        whole = any(texts.as_released(cell, it.written.text) for it in pieces)
        if cell.role not in ANSWERS and whole:  # the others are copies, used as new cells
            for it in changed:
                it.origin, it.written = None, replace(it.written, is_test=False)
            return replace(ranked[0].written, text=cell.released)
        pieces = changed or pieces[:1]
        if cell.cell_type == "code" and cell.role in (*ANSWERS, "free"):
            names = [texts.defines(it.written.text) & texts.asks_for(cell) for it in pieces]
            if sum(map(bool, names)) > 1 and sum(map(len, names)) > len(set().union(*names)):
                self.note("Has more than one version; the last above its check counts", cell, True)
            if any(it.in_order for it in pieces):
                for it in pieces:
                    if not it.in_order:  # pasted elsewhere: it runs there
                        it.origin = None
                pieces = [it for it in pieces if it.origin is not None]
        elif cell.role == "manual" and len(pieces) > 1:
            self.note("The answer was in several cells, which are shown together", cell, True)
        glue = "\n" if cell.cell_type == "code" else "\n\n"
        pictures = {name: it for piece in pieces for name, it in piece.written.attachments.items()}
        text = glue.join(it.written.text for it in pieces)
        return replace(pieces[0].written, text=text, attachments=pictures)

    def find_written_answers(self, cells: list[Placed]) -> None:
        """Give each written answer the parts that the student put beside its cell."""
        for n, it in enumerate(cells):
            cell = it.origin
            if not cell or cell.role != "manual":
                continue
            answer = with_parts_beside(cells, n, cell)
            beside = [cells[k] for k in (n + 1, n - 1) if 0 <= k < len(cells)]
            needs_pointer = texts.is_blank(cell, it.text) and any(
                map(_may_be_written_answer, beside)
            )
            has_parts = bool(answer.above or answer.below)
            if needs_pointer or (has_parts and it.is_blank):
                self.note("Left blank, but the cell beside it may be the answer", cell, True)
            elif has_parts:
                self.note("The cell beside it is shown as part of the answer", cell)
            cells[n] = replace(answer, text=it.text + pointer(cell)) if needs_pointer else answer

    def find_cut_answers(self, cells: list[Placed], joined: list[Cell]) -> None:
        """Flag each answer that is not Python, if splitting or merging cells may be the cause."""
        added = [it.text for it in cells if not it.origin and len(it.text) < 2000][:50]
        prose = "\n".join(it.released for it in self.source if it.cell_type != "code")
        for it in cells:
            cell, text = it.origin, it.text
            if not cell or cell.role != "answer" or it.cell_type != "code":
                continue
            if texts.is_blank(cell, text) or (texts.parse(text) and "\n%%check" not in text):
                continue
            own = texts.lines(text) - texts.lines(cell.released)
            is_merged = "\n%%check" in text or bool(own & texts.lines(prose))
            wholes = ("\n".join(two) for part in added for two in [(text, part), (part, text)])
            is_split = cell in joined or (len(text) < 10_000 and any(map(texts.parse, wholes)))
            if is_merged or is_split:
                self.note("Is not Python, perhaps because cells were split or merged", cell, True)

    def find_stray_code(self, cells: list[Placed]) -> None:
        """Handle each answer cell that is blank because its code was written somewhere else."""
        for n, it in enumerate(cells):
            cell = it.origin
            if not cell or cell.role != "answer" or not texts.is_blank(cell, it.text):
                continue
            names = texts.asks_for(cell)
            found = [
                other
                for other in cells
                if other.cell_type == "code"
                and not (other.origin and texts.as_released(other.origin, other.text))
                and names & texts.defines(other.text)
            ]
            if not found:
                continue
            check = next((k for k in range(n, len(cells)) if _is_test(cells[k])), len(cells))
            place = next(k for k, other in enumerate(cells) if other is found[0])
            if place < n:
                cells[n] = replace(it, runs=False)
            elif place > check:
                wanted = [
                    s for s in texts.statements(found[0].text) or [] if names & texts.defines(s)
                ]
                cells[n] = replace(it, text="\n".join(wanted) or it.text)
            self.note("Left blank, and answered in another cell", cell, attention=place > check)


def _with_saved(slot: list[Placed], claims: list[Pairing]) -> list[Placed]:
    """Give a source cell the saved output of the submitted cells that make it up."""
    saved = dict.fromkeys(it.written.saved for it in claims if it.origin is not None)
    return [replace(slot[0], saved="\n".join(filter(None, saved))), *slot[1:]]


def _may_be_written_answer(cell: Placed) -> bool:
    """Return whether this is a cell that the student added, or a question that they typed into."""
    if cell.origin is None:
        return True
    return (
        cell.origin.role == "free"
        and cell.cell_type != "code"
        and cell.text != cell.origin.released
    )


def _typed_into(cell: Cell, own: Written) -> OwnText | None:
    """Return the lines and pictures that a student added to the author's text, or changed."""
    if cell.cell_type == "code" or cell.role in ANSWERS:
        return None
    given = {row.strip() for text in (cell.released, *cell.earlier) for row in text.split("\n")}
    text = "\n".join(
        row for row in own.text.split("\n") if row.strip() and row.strip() not in given
    )
    pictures = {name: it for name, it in own.attachments.items() if name not in cell.attachments}
    return OwnText(text, pictures) if text or pictures else None


def _is_test(cell: Placed) -> bool:
    return cell.origin is not None and cell.origin.automatic
