"""Takes in what formgrader and nbgrader's other tools changed in nbgrader's tables."""

import logging
import math
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from autograder.course import settings
from autograder.course.files import read_note
from autograder.gradebook import attempts, marks
from autograder.gradebook.database import Database, Synced, from_stored
from autograder.gradebook.facts import (
    COURSE,
    NEVER,
    Attempt,
    Deadline,
    Excusal,
    Extension,
    Question,
    Student,
)
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.nbgrader_rows import SubmissionRows, default_key, read_rows
from autograder.gradebook.results import Automatic, Summary
from autograder.gradebook.students import Students
from autograder.gradebook.triggers import Edit, take_edits
from autograder.records import TIMESTAMP, digest

BY = "nbgrader"  # its tools do not say who used them
WHY = "formgrader or another nbgrader tool"
log = logging.getLogger(__name__)


def take_in_students(db: Database, students: Students) -> None:
    for edit in take_edits(db, COURSE):
        student = students.called(edit.student)
        if edit.kind == "removed":
            if student:
                students.add(Excusal(student.key, at=edit.time, by=BY, why=f"removed in {WHY}"))
            continue
        student = student or students.create(edit.student, origin="nbgrader")
        first, last, email = (value or "" for value in edit.new)
        person = student.person
        if first or last:
            person = replace(person, first=first, last=last)
        if email and person.values("email")[:1] != [email]:
            person = replace(person, ids=(("email", email), *person.ids))
        is_added = student.retired or student.origin == "expected"
        origin = "nbgrader" if is_added else student.origin
        students.update(student, person=person, origin=origin, retired=False)
        welcome_back(students, student.key)


def welcome_back(students: Students, key: int) -> None:
    """A student who was removed through nbgrader, and is listed again, is back in the course."""
    excusal = students.allowances.excusals.get(key)
    if excusal and excusal.by == BY:
        students.add(Excusal(key, False, why="listed again"))


def take_in(ledger: Ledger, students: Students) -> bool:
    """Turn an assignment's edits into facts, and return whether there were any."""
    edits = take_edits(ledger.db, ledger.name)
    if edits:
        _Edits(ledger, students).take(edits)
    return bool(edits)


class _Edits:
    def __init__(self, ledger: Ledger, students: Students) -> None:
        self.ledger, self.students = ledger, students
        self.held = ledger.attempts_by_student()
        self.synced = ledger.db.synced(ledger.name)
        self.read: set[str] = set()  # students whose automatic scores have been looked at
        # The edits name questions as nbgrader's tables do, and those may be a version behind.
        shown = (it.questions for it in ledger.versions if it.id == self.synced.version)
        self.questions = {(it.notebook, it.name): it for it in next(shown, ledger.questions)}

    def take(self, edits: list[Edit]) -> None:
        ledger = self.ledger
        for edit in edits:
            if edit.kind == "due":
                self._due(edit)
            elif edit.kind == "questions":
                self.synced = replace(self.synced, questions="")
            else:
                self._about_student(edit)
        ledger.db.save_copy(ledger.name, "", Synced("", self.synced.version, self.synced.questions))

    def _about_student(self, edit: Edit) -> None:
        ledger, label = self.ledger, edit.student
        student = self.students.called(label) or self.students.create(label, origin="nbgrader")
        if edit.kind == "extension":
            self._extension(edit, student)
        elif edit.kind != "deleted":
            shown = self._shown(label)
            is_nbgraders = shown and ledger.summaries[shown.id].is_nbgraders
            if edit.kind == "graded" or not shown or (edit.kind == "penalty" and is_nbgraders):
                self._scores(student)
            if edit.kind in ("mark", "comment"):
                self._mark(edit, student)
        if label in ledger.copies and ledger.copies[label].rows:
            ledger.update_copy(label, rows="edited")

    def _shown(self, label: str) -> Attempt | None:
        copy = self.ledger.copies.get(label)
        return self.ledger.all_attempts.get(copy.shown) if copy else None

    def _due(self, edit: Edit) -> None:
        """The date holds until `course_config.py` next changes its own."""
        ledger, due = self.ledger, from_stored(edit.new[0])
        setting, file = ledger.course.settings.due(ledger.name), ledger.course.home / settings.FILE
        if edit.old is None and (due is None or setting is not None):
            return
        if ledger.deadline and file.exists() and file.stat().st_mtime > edit.time.timestamp():
            setting = ledger.deadline.setting
        ledger.add(Deadline(due, setting, at=edit.time, by=BY, why=WHY))

    def _extension(self, edit: Edit, student: Student) -> None:
        stored, due = from_stored(edit.new[0]), self.ledger.due
        extension = Extension(student.key, at=edit.time, by=BY, why=WHY)
        if stored and due and self.ledger.course.native:  # nbgrader ignores changes of the clocks
            extension = replace(extension, until=due + (stored - NEVER))
        elif stored:
            extension = replace(extension, seconds=(stored - NEVER).total_seconds())
        if stored or edit.old:
            self.ledger.add(extension)

    def _scores(self, student: Student) -> None:
        """Take stock nbgrader's scores as the result of an attempt that we have not graded."""
        ledger, label = self.ledger, student.label
        if label in self.read or not (rows := read_rows(ledger.db, ledger.name, label)):
            return
        self.read.add(label)
        attempt = self._attempt_graded(student, rows)
        earlier = ledger.summaries.get(attempt.id)
        if earlier and not earlier.is_nbgraders:
            return
        questions = {
            question.key: Automatic(rows.grades[name][0], question.points)
            for name, question in self.questions.items()
            if name in rows.grades
        }
        source = ledger.version.fingerprint if ledger.version else ""
        summary = Summary("graded", questions, source, nbgrader_penalties=rows.penalties)
        notebooks = attempts.keep_autograded(ledger, label)
        ledger.save_result(attempt, replace(summary, notebooks=notebooks), None)
        graded = attempts.graded_digest(attempt, notebooks, rows.time)
        ledger.update_copy(label, shown=attempt.id, graded=graded)

    def _attempt_graded(self, student: Student, rows: SubmissionRows) -> Attempt:
        """nbgrader tells a student's submissions apart by their time alone."""
        ledger, label = self.ledger, student.label
        copy = ledger.copies.get(label)
        if copy and copy.attempt:
            submitted, graded = (
                read_note(ledger.course.path(step, ledger.name, label) / TIMESTAMP)
                for step in ("submitted", "autograded")
            )
            if copy.time == rows.time or (submitted and submitted == graded):
                return ledger.all_attempts[copy.attempt]
        own = self.held.setdefault(student.key, [])
        at_that_time = [one for one in own if attempts.time_of(ledger, one) == rows.time]
        shown = self._shown(label)
        if shown in own and shown:
            timed = attempts.timed_by(ledger, attempts.in_order(own), shown)
            if rows.time in (attempts.time_of(ledger, it) for it in (shown, timed)):
                return shown
        if not at_that_time:
            own.append(attempts.add_lost(ledger, student.key, digest(label, rows.time), rows.time))
        return (at_that_time or own)[-1]

    def _mark(self, edit: Edit, student: Student) -> None:
        ledger, attempt = self.ledger, self._shown(student.label)
        if attempt is None:
            return
        name = edit.notebook, edit.question
        question = self.questions.get(name) or Question(default_key(*name), *name, "manual")
        own = {one.id: one for one in (*self.held.get(student.key, ()), attempt)}
        given = marks.marks_by_question(ledger, student.key, [*own.values()]).get(question.key, ())
        seen = marks.score(ledger, question, attempt, given)
        changes: dict[str, Any] = {}
        if edit.kind == "comment":
            changes = {"comment": edit.new[0] or ""}
        else:
            changes = _mark_changes(edit, ledger.summaries[attempt.id].is_nbgraders)
            if not all(_is_number(changes.get(it)) for it in ("score", "extra")):
                log.warning(
                    f"{student.label}'s mark for {question.name} is no number, and is not used."
                )
                return
            if "score" in changes and not seen.ruling:
                changes |= self._seen_before_regrade(edit, attempt, question)
        if changes and changes != {"comment": seen.comment}:
            time = min(edit.time, datetime.now(UTC))
            marks.give(ledger, attempt, seen, **changes, at=time, by=BY, why=WHY)

    def _seen_before_regrade(
        self, edit: Edit, attempt: Attempt, question: Question
    ) -> dict[str, float]:
        """The mark is about the automatic score in its row, which a regrade may have changed."""
        *_, points, automatic = edit.new
        shown = Automatic(automatic, points or question.points).share
        now = marks.automatic_of(self.ledger, attempt.id, question.key).share
        is_changed = shown is not None and now is not None and abs(shown - now) > 0.001
        return {"automatic": shown or 0} if is_changed else {}


def _is_number(value: object) -> bool:
    return value is None or (isinstance(value, int | float) and math.isfinite(value))


def _mark_changes(edit: Edit, graded_by_nbgrader: bool) -> dict[str, Any]:
    """Return only what the edit changed, since the rest of its row may be out of date."""
    manual, extra, waits, points, _ = edit.new
    old_manual, old_extra, waited = edit.old or (None, None, False)
    changes: dict[str, Any] = {}
    if extra != old_extra:
        changes["extra"] = extra
    is_confirmed = waited and not waits and (manual is not None or extra is not None)
    if manual != old_manual or is_confirmed:
        changes["score"] = manual
        if points:  # a bonus question has none in nbgrader's tables
            changes["out_of"] = points
    # Stock nbgrader asks for each manual mark to be confirmed when it grades again.
    is_doubted = waits and not waited and manual is not None and graded_by_nbgrader
    if is_doubted and (edit.old is None or manual == old_manual):
        changes["unconfirmed"] = True
    return changes
