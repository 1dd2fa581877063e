"""Enters the marks and comments of a marking sheet.

A cell that the marker did not touch changes nothing. A cell that somebody else has also changed
since the export is a clash, and its row is listed instead of entered.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook import marks
from autograder.gradebook.book import writing
from autograder.gradebook.facts import EARLIER_FORMAT, Attempt, Mark, Question, SheetRow
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import EXCUSED, Standing
from autograder.lms.formulas import as_typed
from autograder.lms.table import read_table
from autograder.marking.numbers import as_number
from autograder.marking.sheet_keys import Entered, answer_part, entered, read_key, state_part, tidy
from autograder.records import Record

MAX_PROBLEMS = 20
Obstacle = Literal["not graded", "answer changed", "clash", "ruled", "removed"]


class Skipped(Record, frozen=True):
    student: str
    question: str
    line: int
    obstacle: Obstacle
    standing: Entered = Entered()  # in a clash, what stays
    by: str = ""


class SheetEntered(Record, frozen=True):
    changed: int  # answers
    awaited: int  # answers that still need a mark
    skipped: tuple[Skipped, ...]
    corrected: tuple[tuple[int, float, float], ...]  # line, what this file gave before, and now


class _Answer(Record, frozen=True):
    """An answer that a student gave in one of their attempts."""

    standing: Standing
    attempt: Attempt
    question: Question


class _Target(Record, frozen=True):
    """What a row is about: each answer, with what the sheet showed for it."""

    answers: tuple[tuple[_Answer, Entered], ...]
    out_of: float
    is_old: bool = False  # from format 1


class _Filled(Record, frozen=True):
    line: int
    key: str
    target: _Target
    typed: Entered


def import_sheet(course: Course, assignment: str, path: Path) -> SheetEntered:
    """Enter a sheet's marks and comments: none of them, if any row is not valid."""
    rows = list(_read(path))
    keep_out_of_git(course, path)
    with writing(course, assignment) as book:
        ledger = book.ledger(assignment)
        finder = _Finder(ledger, book.scorer(assignment).all())
        # The same file may correct itself, which another marker's copy of the sheet may not.
        where = path.resolve()
        if where.is_relative_to(course.root.resolve()):
            where = Path(os.path.relpath(where, course.root.resolve()))
        filled, why = _validate(path, rows, finder), f"marking sheet {where}"
        is_same_file = not any(_lacks_its_mark(ledger, row, why) for row in filled)
        changed, corrected, skipped = 0, [], []
        for row in filled:
            entering = _Entering(ledger, row, why, is_same_file)
            changed += entering.changed
            corrected += entering.corrected
            skipped += entering.skipped
        scored = [one for one in book.scorer(assignment).all() if one.score is not None]
        awaited = sum(it.outstanding for one in scored for it in one.scores)
        return SheetEntered(changed, awaited, tuple(skipped), tuple(corrected))


class _Finder:
    def __init__(self, ledger: Ledger, standings: Sequence[Standing]) -> None:
        self.ledger = ledger
        self.old_rows = {row.key: row for row in ledger.sheet_rows}
        self.answers: dict[str, list[_Answer]] = defaultdict(list)
        questions = ledger.all_questions()
        for one in standings:
            found = {}
            # The attempt that is shown comes last, and so stands for an answer that it shares.
            for attempt in (*one.timing.work.attempts, one.graded) if one.timing.work else ():
                summary = attempt and ledger.summaries.get(attempt.id)
                for key, given in summary.questions.items() if summary and attempt else ():
                    if given.answer and attempt:
                        part = answer_part(ledger.name, key, given.answer)
                        found[part] = _Answer(one, attempt, questions[key])
            for part, answer in found.items():
                self.answers[part].append(answer)

    def target(self, text: str) -> _Target | None:
        if text in self.old_rows:
            return self._old_target(self.old_rows[text])
        key = read_key(text)
        if key is None or key.answer not in self.answers:
            return None
        answers = self.answers[key.answer]
        answers = [it for it in answers if not self._was_left_out(it, key.time)] or answers
        out_of = self._points_at(answers[0].question, key.time)
        shown = [(it, entered(_score(self.ledger, it, out_of, key.time))) for it in answers]
        fitting = [pair for pair in shown if state_part(pair[1]) == key.state]
        # If nobody fits, the gradebook was restored to before the marks that the sheet shows.
        return _Target(tuple(fitting or ((it, Entered()) for it in answers)), out_of)

    def _was_left_out(self, answer: _Answer, time: datetime) -> bool:
        """Return whether the answer is not one to mark, and already was not at that time."""
        one, ledger = answer.standing, self.ledger
        assert one.timing.work
        if one.is_current and one.graded is answer.attempt:
            return False
        attempts = one.timing.work.attempts
        preferences = [ledger.preferences[it.id] for it in attempts if it.id in ledger.preferences]
        return all(it.at <= time for it in (*attempts, *preferences, *ledger.versions))

    def _old_target(self, row: SheetRow) -> _Target | None:
        answers = self.answers.get(answer_part(self.ledger.name, row.question, row.answer))
        if not answers:
            return None
        shown, out_of = (
            Entered(row.score, row.comment),
            self._points_at(answers[0].question, row.at),
        )
        fitting = [
            (it, shown)
            for it in answers
            if it.standing.student.key in row.students
            or entered(_score(self.ledger, it, out_of, row.at)) == shown
        ]
        return _Target(tuple(fitting or ((it, shown) for it in answers)), out_of, is_old=True)

    def _points_at(self, question: Question, time: datetime) -> float:
        versions = [it for it in self.ledger.versions if it.at <= time or it.by == EARLIER_FORMAT]
        then = versions[-1].questions if versions else ()
        return next((it.points for it in then if it.key == question.key), question.points)


def _marks(ledger: Ledger, answer: _Answer) -> list[Mark]:
    one = answer.standing
    assert one.timing.work
    by_question = marks.marks_by_question(ledger, one.student.key, one.timing.work.attempts)
    return by_question.get(answer.question.key, [])


def _score(ledger: Ledger, answer: _Answer, out_of: float, until: datetime | None) -> marks.Score:
    """Return how the answer stood at that time, or stands now, if it were worth `out_of`."""
    question = replace(answer.question, points=out_of)
    return marks.own_score(ledger, question, answer.attempt, _marks(ledger, answer), until)


def _lacks_its_mark(ledger: Ledger, row: _Filled, why: str) -> bool:
    """If a file of this name filled a row that is empty now, this is another marker's copy."""
    if row.typed.score is not None:
        return False
    given = (mark for answer, _ in row.target.answers for mark in _marks(ledger, answer))
    return any(_is_from(mark, row, why) and mark.gives_score for mark in given)


def _is_from(mark: Mark, row: _Filled, why: str) -> bool:
    is_old = row.target.is_old and mark.by == EARLIER_FORMAT
    return mark.why == why and (mark.sheet == row.key or is_old)


class _Entering:
    """Enters one row, for each student who gave its answer."""

    def __init__(self, ledger: Ledger, row: _Filled, why: str, is_same_file: bool) -> None:
        self.ledger, self.row, self.why, self.is_same_file = ledger, row, why, is_same_file
        self.corrected: list[tuple[int, float, float]] = []
        self.line, self.key, self.target, self.typed = row.line, row.key, row.target, row.typed
        self.changed = 0
        self.skipped: list[Skipped] = []
        entered_on = set()
        for answer, shown in row.target.answers:
            # The members of a group share the mark that the first of them gets.
            if answer.attempt.id in entered_on or self._enter(answer, shown):
                entered_on.add(answer.attempt.id)
                self.changed += 1

    def _enter(self, answer: _Answer, shown: Entered) -> bool:
        ledger, one, typed = self.ledger, answer.standing, self.typed
        base = self._last_entered(answer, shown) if self.is_same_file else shown
        touched = [it for it in ("score", "comment") if not _same(typed, base, it)]
        # An empty mark keeps the one that is there. Format 1 forgot what its sheets had shown.
        if typed.score is None and "score" in touched:
            touched.remove("score")
        if self.target.is_old and not typed.comment and "comment" in touched:
            touched.remove("comment")
        if not touched or one.status == EXCUSED:
            return False
        seen = _score(ledger, answer, self.target.out_of, None)
        now = entered(seen)
        wanted = [it for it in touched if not _same(typed, now, it)]
        if not wanted:
            return False
        obstacle = self._obstacle(answer)
        if not obstacle and not all(_same(now, base, it) for it in wanted):
            obstacle = "clash"
        if obstacle:
            by = seen.mark.by if seen.mark else ""
            title = ledger.title(answer.question)
            self.skipped.append(Skipped(one.label, title, self.line, obstacle, now, by))
            return False
        if "score" in wanted and base.score != shown.score and not self.corrected:
            self.corrected.append((self.line, base.score or 0, typed.score or 0))
        changes: dict[str, Any] = {it: getattr(typed, it) for it in wanted}
        marks.give(ledger, answer.attempt, seen, **changes, sheet=self.key, why=self.why)
        return True

    def _last_entered(self, answer: _Answer, shown: Entered) -> Entered:
        """Return what the sheet showed, with what this very file has entered since."""
        before = Entered()
        for mark in reversed(_marks(self.ledger, answer)):
            now = Entered(mark.score, tidy(mark.comment))
            if _is_from(mark, self.row, self.why):
                if mark.gives_score:
                    shown = replace(shown, score=now.score)
                if now.comment != before.comment:
                    shown = replace(shown, comment=now.comment)
            before = now
        return shown

    def _obstacle(self, answer: _Answer) -> Obstacle | None:
        one, key = answer.standing, answer.question.key
        ruling = self.ledger.rulings.get(key)
        if answer.question not in self.ledger.questions:
            return "removed"
        if ruling and ruling.kind != "none":
            return "ruled"
        if answer.attempt is not one.graded:
            return "answer changed"
        return None if one.is_current else "not graded"


def _same(one: Entered, other: Entered, field: str) -> bool:
    if field == "comment":
        return one.comment == other.comment
    if one.score is None or other.score is None:
        return one.score is other.score
    return math.isclose(one.score, other.score, abs_tol=1e-6)


def _read(path: Path) -> Iterator[tuple[int, str, str, str]]:
    """Yield each row's line in the file, key, mark and comment."""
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
        if key or mark or comment:
            yield row.line, key.lower(), mark, tidy(as_typed(comment))


def _validate(
    path: Path, rows: Sequence[tuple[int, str, str, str]], finder: _Finder
) -> list[_Filled]:
    found: dict[str, _Filled] = {}
    problems = []
    for line, key, mark, comment in rows:
        try:
            if (target := finder.target(key)) is None:
                if read_key(key) and not mark and not comment:
                    continue  # its answer is gone, and nothing is lost
                raise ValueError(
                    f"the key {key!r} fits no graded answer to {finder.ledger.name} in this course"
                )
            typed = Entered(_number(mark, target.out_of), comment)
            if found.setdefault(key, _Filled(line, key, target, typed)).typed != typed:
                raise ValueError("an earlier row has the same key, and another mark or comment")
        except ValueError as problem:
            problems.append(f"  line {line}: {problem}")
    if problems:
        rest = [f"  and {len(problems) - MAX_PROBLEMS} more"] if problems[MAX_PROBLEMS:] else []
        lines = [f"{path}: nothing was imported. Put these right first:", *problems[:MAX_PROBLEMS]]
        if not any(finder.target(row[1]) for row in rows):
            rest.append("No row fits. Is this the sheet of another assignment?")
        raise UserError("\n".join(lines + rest))
    return list(found.values())


def _number(typed: str, most: float) -> float | None:
    if not typed:
        return None
    mark = as_number(typed)
    if mark is None or mark < 0:
        raise ValueError(f"the mark {typed!r} is not a number from 0 to {most:g}")
    if mark > most:
        raise ValueError(f"the mark {typed} is more than the question's {most:g}")
    return mark
