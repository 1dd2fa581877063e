"""Marking in a spreadsheet: the class's answers go out without names, and marks come back.

A row has a key and nothing else that tells whose it is. The course remembers which students each
key stands for and what their answer, mark and comment were, so that a sheet never marks an answer
that it did not show, nor undoes what somebody entered in formgrader meanwhile.
"""

import contextlib
import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import Database, change, gradebook, lock
from autograder.gradebook.standings import CHANGED, UNGRADED
from autograder.lms.formulas import as_text, as_typed
from autograder.lms.table import read_table
from autograder.pages.markup import shorten
from autograder.pages.render import number
from autograder.pages.work import Question, Work, model_answer
from autograder.pages.works import read_works
from autograder.records import Record, Source, digest

COLUMNS = [
    "key",
    "question",
    "students",
    "answer",
    "mark",
    "out of",
    "comment",
    "mark scheme",
    "note",
]
MAX_ANSWER = 30_000  # a spreadsheet's cell holds 32,767 characters
MAX_PROBLEMS = 20


class State(Record, frozen=True):
    """A student's answer to one question, and what a person made of it."""

    answer: str  # a fingerprint
    mark: float | None
    comment: str


class Row(Record, frozen=True):
    notebook: str
    grade_id: str
    seen: dict[str, State]  # by student, when the row was exported or last imported


class Entry(Record, frozen=True):
    """What a marker typed in a row."""

    mark: float | None
    comment: str


class Exported(Record, frozen=True):
    rows: int
    answers: int
    unmarked: int  # rows
    ungraded: int  # students who are left out, because `grade` has yet to see their work


class Imported(Record, frozen=True):
    changed: int  # answers
    awaited: int  # answers that still need a mark
    skipped: tuple[str, ...]


def export_sheet(
    course: Course, assignment: str, path: Path, question: str | None = None
) -> Exported:
    """One row for each distinct answer, those that need a mark first."""
    if path.exists():
        raise UserError(
            f"{path} exists, and may hold marks. Import it or delete it, or give another name."
        )
    with gradebook(course) as db, _remembered(course, assignment) as known:
        source, works = read_works(course, db, assignment)
        wanted = _manual_questions(source, question)
        alike: dict[object, list[tuple[Work, Question]]] = defaultdict(list)
        for work in works:
            for asked in work.questions:
                if asked.key in wanted and asked.mark and not asked.blank:
                    alike[asked.key, _state(work, asked), asked.outstanding].append((work, asked))
        lines = []
        for members in alike.values():
            work, asked = members[0]
            row = Row(*asked.key, {work.student: _state(work, asked) for work, asked in members})
            key = f"r{digest(assignment, row)[:11]}"  # a letter first, or it may pass for a number
            known[key] = row
            # The key breaks ties: the order of the class list would give names away.
            order = (wanted.index(asked.key), not asked.outstanding, -len(members), key)
            lines.append((order, _line(key, source, work, asked, len(members))))
        ungraded = sum(work.status in (CHANGED, UNGRADED) for work in works)
        if not lines:
            advice = f" Run `autograder grade {assignment}` first." * bool(ungraded)
            raise UserError(f"No graded work on {assignment} has an answer to mark.{advice}")
        write_file(path, _write([COLUMNS, *(line for _, line in sorted(lines))]))
    unmarked = sum(members[0][1].outstanding for members in alike.values())
    return Exported(len(lines), sum(map(len, alike.values())), unmarked, ungraded)


def import_sheet(course: Course, assignment: str, path: Path) -> Imported:
    """Enter a sheet's marks and comments: none of them, if any row is not valid."""
    changed, skipped = 0, []
    with _remembered(course, assignment) as known, gradebook(course) as db:
        source, works = read_works(course, db, assignment)
        entries = _entries(path, known, source)
        now = {(w.student, q.key): (w, q) for w in works for q in w.questions if q.mark}
        with change(db, f"marking sheet {path.name}"):
            for key, entry in entries.items():
                row = known[key]
                for student, seen in row.seen.items():
                    if entry == Entry(None, seen.comment):
                        continue
                    found = now.get((student, (row.notebook, row.grade_id)))
                    state = found and _state(*found)
                    mark = seen.mark if entry.mark is None else entry.mark
                    wanted = State(seen.answer, mark, entry.comment)
                    about = f"{student}, {row.grade_id} (row {key})"
                    if not found or not state:
                        skipped.append(f"{about}: run `grade`, then import this sheet again.")
                    elif state.answer != seen.answer:
                        skipped.append(f"{about}: the answer has changed since the export.")
                    elif state in (seen, wanted):
                        confirms = entry.mark is not None and found[1].outstanding
                        if state != wanted or confirms:
                            _enter(db, assignment, student, row, entry)
                            changed += 1
                        row.seen[student] = wanted
                    elif wanted != seen:
                        skipped.append(f"{about}: it has been marked elsewhere since the export.")
        works = read_works(course, db, assignment)[1]
    awaited = sum(len(work.awaited) for work in works if work.score is not None)
    return Imported(changed, awaited, tuple(skipped))


@contextlib.contextmanager
def _remembered(course: Course, assignment: str) -> Iterator[dict[str, Row]]:
    path = course.root / ".autograder" / "sheets" / f"{assignment}.json"
    with lock(course, "sheets"):
        rows = msgspec.json.decode(path.read_bytes(), type=dict[str, Row]) if path.exists() else {}
        yield rows
        write_file(path, msgspec.json.encode(rows))


def _manual_questions(source: Source, name: str | None) -> list[tuple[str, str]]:
    keys = [(n.name, c.grade_id) for n in source.notebooks for c in n.cells if c.role == "manual"]
    chosen = [key for key in keys if name in (None, key[1], "/".join(key))]
    if not chosen:
        names = ", ".join(dict.fromkeys(grade_id for _, grade_id in keys)) or "none"
        raise UserError(
            f"{source.name} has no written answer{f' {name!r}' if name else ''}. It has: {names}. "
            "Mark tasks, and change automatic scores, in formgrader: `autograder mark`."
        )
    return chosen


def _state(work: Work, question: Question) -> State:
    # Spacing means something in code, and nothing in prose.
    prose = question.cell.cell_type == "markdown"
    answer = question.answer.split() if prose else question.answer.strip()
    return State(digest(answer), question.manual, _tidy(work.comments.get(question.key, "")))


def _tidy(comment: str) -> str:
    return "\n".join(comment.strip().splitlines())


def _line(key: str, source: Source, work: Work, question: Question, students: int) -> list[str]:
    cell, mark = question.cell, question.manual
    notes = []
    if question.changed and mark is not None:
        notes.append(f"An earlier answer got {number(mark)}.")
    if cell.cell_type == "code":
        notes.append("Its output and figures are in formgrader.")
    elif re.search(r"!\[|<img", question.answer):
        notes.append("Its pictures are in formgrader.")
    return [
        key,
        "/".join(question.key) if len(source.notebooks) > 1 else cell.grade_id,
        str(students),
        shorten(question.answer.strip(), MAX_ANSWER),
        "" if mark is None or question.changed else f"{mark:.15g}",
        f"{cell.points:.15g}",
        work.comments.get(question.key, ""),
        cell.scheme or model_answer(cell),
        " ".join(notes),
    ]


def _write(lines: Sequence[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, line) for line in lines)
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read UTF-8


def _read(path: Path) -> Iterator[tuple[int, str, str, str]]:
    """Each row's line in the file, key, mark and comment."""
    needed = ("key", "mark", "comment")
    table = read_table(
        path,
        lambda cells: {cell.casefold() for cell in cells}.issuperset(needed),
        "the columns key, mark and comment, as `autograder mark --export` writes them",
    )
    headings = [heading.casefold() for heading in table.headings]
    if twice := [name for name in needed if headings.count(name) > 1]:
        raise UserError(f"{path} has two columns headed {twice[0]}. Rename or delete one.")
    for row in table.rows:
        key, mark, comment = (row[headings.index(name)] for name in needed)
        yield row.line, key.lower(), mark, as_typed(comment)


def _entries(path: Path, known: dict[str, Row], source: Source) -> dict[str, Entry]:
    points = {(n.name, c.grade_id): c.points for n in source.notebooks for c in n.cells}
    entries: dict[str, Entry] = {}
    problems = []
    for line, key, typed, comment in _read(path):
        if not (key or typed or comment):
            continue
        try:
            if key not in known:
                raise ValueError(
                    f"the key {key!r} is from no sheet of {source.name} in this course"
                )
            most = points.get((known[key].notebook, known[key].grade_id), float("inf"))
            entry = Entry(_mark(typed, most), _tidy(comment))
            if entries.setdefault(key, entry) != entry:
                raise ValueError(f"an earlier row has the key {key} and another mark or comment")
        except ValueError as problem:
            problems.append(f"  {key or f'line {line}'}: {problem}")
    if problems:
        listed = "\n".join(problems[:MAX_PROBLEMS])
        rest = f"\n  and {len(problems) - MAX_PROBLEMS} more" * (len(problems) > MAX_PROBLEMS)
        raise UserError(f"{path}: nothing was imported. Put these right first:\n{listed}{rest}")
    return entries


def _mark(typed: str, most: float) -> float | None:
    if not typed:
        return None
    if not re.fullmatch(r"([0-9]+([.,][0-9]*)?|[.,][0-9]+)(E[+-][0-9]+)?", typed):
        raise ValueError(f"the mark {typed!r} is not a number from 0 to {number(most)}")
    mark = float(typed.replace(",", "."))
    if mark > most:
        raise ValueError(f"the mark {typed} is more than the question's {number(most)}")
    return mark


def _enter(db: Database, assignment: str, student: str, row: Row, entry: Entry) -> None:
    """As formgrader saves them."""
    where = """WHERE notebook_id = (
        SELECT sn.id FROM assignment a JOIN submitted_assignment s ON s.assignment_id = a.id
        JOIN submitted_notebook sn ON sn.assignment_id = s.id
        JOIN notebook n ON n.id = sn.notebook_id
        WHERE a.name = ? AND s.student_id = ? AND n.name = ?
    ) AND (SELECT name FROM base_cell WHERE id = cell_id) = ?"""
    names = [assignment, student, row.notebook, row.grade_id]
    if entry.mark is not None:
        db.execute(
            f"UPDATE grade SET manual_score = ?, needs_manual_grade = 0 {where}",
            [entry.mark, *names],
        )
    db.execute(f"UPDATE comment SET manual_comment = ? {where}", [entry.comment or None, *names])
