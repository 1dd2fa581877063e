"""Writes the class's written answers to a spreadsheet, without names."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook.book import reading
from autograder.gradebook.facts import Question
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import Score, automatic_of
from autograder.gradebook.standings import CHANGED, UNGRADED, in_section
from autograder.judge.notebook.pictures import without_pictures
from autograder.lms.formulas import as_text
from autograder.marking.sheet_keys import RowKey, answer_part, entered, state_part
from autograder.pages.markup import shorten
from autograder.pages.render import number
from autograder.pages.work import ShownQuestion, model_answer
from autograder.pages.works import Works
from autograder.records import Record

COLUMNS = "key,question,students,answer,mark,out of,comment,mark scheme,note"
MAX_ANSWER = 30_000  # a spreadsheet's cell holds 32,767 characters


class SheetWritten(Record, frozen=True):
    rows: int
    answers: int
    unmarked: int  # rows
    ungraded: int  # students who are left out, because `grade` has yet to see their work


def export_sheet(
    course: Course, assignment: str, path: Path, question: str | None = None, section: str = ""
) -> SheetWritten:
    """Write a row for each distinct answer, those that need a mark first."""
    if path.exists():
        raise UserError(
            f"{path} exists, and may hold marks. Import it or delete it, or give another name."
        )
    now = datetime.now(UTC)
    with reading(course) as book:
        works, ledger = Works(book, assignment), book.ledger(assignment)
        standings = in_section(book.standings(assignment), section)
        current = [one for one in standings if one.is_current]
        pairs = zip(current, works.of(current), strict=True)
        wanted = _written_questions(ledger, question)
        alike: dict[str, list[tuple[Score, ShownQuestion]]] = defaultdict(list)
        for one, work in pairs:
            assert one.graded
            for score, shown in zip(one.scores, work.questions, strict=True):
                given = automatic_of(ledger, one.graded.id, score.question.key)
                is_to_read = given.answer and given.score is None and not score.ruling
                if score.question in wanted and is_to_read:
                    answer = answer_part(assignment, score.question.key, given.answer)
                    alike[str(RowKey(now, answer, state_part(entered(score))))].append(
                        (score, shown)
                    )
        lines = []
        for key, members in alike.items():
            score, shown = members[0]
            # The key breaks ties: the order of the class list would give names away.
            order = (wanted.index(score.question), not score.outstanding, -len(members), key)
            lines.append(
                (order, _line(key, ledger.title(score.question), score, shown, len(members)))
            )
    ungraded = sum(one.status in (CHANGED, UNGRADED) for one in standings)
    if not lines:
        advice = f" Run `autograder grade {assignment}` first." if ungraded else ""
        raise UserError(f"No graded work on {assignment} has an answer to mark.{advice}")
    keep_out_of_git(course, path)
    write_file(path, _as_csv([COLUMNS.split(","), *(line for _, line in sorted(lines))]))
    unmarked = sum(members[0][0].outstanding for members in alike.values())
    return SheetWritten(len(lines), sum(map(len, alike.values())), unmarked, ungraded)


def _written_questions(ledger: Ledger, name: str | None) -> list[Question]:
    written = [question for question in ledger.questions if question.role == "manual"]
    chosen = [question for question in written if name is None or question.is_called(name)]
    if not chosen:
        names = ", ".join(dict.fromkeys(question.name for question in written)) or "none"
        raise UserError(
            f"{ledger.name} has no written answer{f' {name!r}' if name else ''}. It has: {names}. "
            "Mark tasks on the site (`autograder mark`), and change automatic scores there or "
            "with `autograder adjust`."
        )
    return chosen


def _line(key: str, title: str, score: Score, shown: ShownQuestion, students: int) -> list[str]:
    cell, state = shown.cell, entered(score)
    notes = []
    if score.outdated and score.manual is not None:
        notes.append(f"An earlier answer got {number(score.manual)}.")
    if cell.cell_type == "code":
        notes.append("Its output and figures are on the site.")
    elif re.search(r"!\[|<img", shown.answer):
        notes.append("Its pictures are on the site.")
    return [
        key,
        title,
        str(students),
        shorten(shown.answer.strip(), MAX_ANSWER),
        "" if state.score is None else f"{state.score:.15g}",
        f"{cell.points:.15g}",
        state.comment,
        without_pictures(cell.scheme or model_answer(cell)),
        " ".join(notes),
    ]


def _as_csv(lines: Sequence[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, line) for line in lines)
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read UTF-8
