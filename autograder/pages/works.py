"""A class's work on one assignment, gathered from the gradebook for pages and marking sheets."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import RubricItem
from autograder.gradebook.marks import Score
from autograder.gradebook.standings import EXCUSED, Standing, bonus_questions
from autograder.pages.doubts import is_settled
from autograder.pages.terms import lateness, terms
from autograder.pages.work import ShownQuestion, Work
from autograder.records import AutoMark, Source, digest


class Works:
    def __init__(self, book: Gradebook, assignment: str) -> None:
        self.book, self.ledger = book, book.ledger(assignment)
        self.bonus = {question.key for question in bonus_questions(self.ledger)}
        self.flagged = book.flagged(assignment)
        self._advice = f"Run `autograder grade {assignment}` first; it keeps every manual mark."

    @property
    def source(self) -> Source:
        """The assignment as it was last released or graded."""
        if self.ledger.source is None:
            raise UserError(f"autograder has not graded {self.ledger.name} yet. {self._advice}")
        return self.ledger.source

    def of(self, standings: Sequence[Standing]) -> Iterator[Work]:
        """Yield each student's work. A whole class's results need not be in memory at once."""
        blank = list(_unanswered(self.source))
        for one in standings:
            if self.is_nbgraders(one):
                name = self.ledger.name
                raise UserError(f"Only nbgrader has graded {one.label}'s {name}. {self._advice}")
        return (self._work(one, blank) for one in standings)

    def is_nbgraders(self, one: Standing) -> bool:
        """Return whether only stock nbgrader has graded work that we could grade."""
        if not one.is_current or not one.graded or one.graded.lost:
            return False
        return self.ledger.summaries[one.graded.id].is_nbgraders

    def _work(self, one: Standing, blank: Sequence[ShownQuestion]) -> Work:
        # What the grader said of other work, or of an earlier version, is not shown.
        result = self.ledger.result(one.graded) if one.graded and one.is_current else None
        marks = {(mark.notebook, mark.grade_id): mark for mark in (result.marks if result else ())}
        scores = {
            (it.question.notebook, it.question.name): it for it in (*one.scores, *one.commented)
        }
        questions = [
            self._answered(it, scores[it.key], marks.get(it.key)) if it.key in scores else it
            for it in blank
        ]
        reason = result.reason if result else ""
        if result and one.score is not None and (marks or result.status == "grader error"):
            reason = ""  # staff have settled it, and only a fault in the file is still of interest
        work = one.timing.work
        return Work(
            one.label,
            one.student.person.name,
            one.status,
            tuple(questions),
            one.max_score,
            one.score,
            one.penalty,
            self._local(one.submitted),
            self._local(one.timing.due),
            {name: it.comment for name, it in scores.items() if it.comment},
            result.notes if result else (),
            reason,
            untimed=bool(work and work.late and not work.time) and one.status != EXCUSED,
            flagged=one.label in self.flagged,
            settled=is_settled(self.ledger, one, self.flagged),
            lateness=lateness(self.book.course, one),
            terms=terms(self.book, self.ledger, one),
            folders=self._folders(one) if marks else (),
            fingerprint=self.fingerprint(one),
        )

    def _answered(self, question: ShownQuestion, it: Score, mark: AutoMark | None) -> ShownQuestion:
        ruling = it.ruling.kind if it.ruling else ""
        return replace(
            question,
            cell=replace(question.cell, points=0) if ruling == "drop" else question.cell,
            mark=mark,
            score=it.points,
            manual=it.manual,
            extra=it.extra,
            outstanding=it.outstanding,
            bonus=it.question.key in self.bonus,
            ruling=ruling,
            reason=_reason(it),
            items=_items(it),
            adjustment=it.adjustment if it.items else 0,
        )

    def _folders(self, one: Standing) -> tuple[Path, ...]:
        assert one.graded
        course, name = self.ledger.course, self.ledger.name
        graded = attempts.graded_in(course, name, self.ledger.summaries[one.graded.id].notebooks)
        return graded, attempts.kept_in(course, name, one.graded.files)

    def _local(self, time: datetime | None) -> datetime | None:
        return time and time.astimezone(self.book.course.settings.zone)

    def fingerprint(self, one: Standing) -> str:
        """Return a digest of all that a student's feedback is made from."""
        summary = one.graded and self.ledger.summaries[one.graded.id]
        scores = [
            (
                it.value,
                it.manual,
                it.extra,
                it.outstanding,
                it.comment,
                _reason(it),
                it.ruling is None,
                *_items(it),
            )
            for it in (*one.scores, *one.commented)
        ]
        return digest(
            [one.label, one.student.person.name, one.status, one.score, one.max_score],
            [one.submitted, one.timing.due, terms(self.book, self.ledger, one), sorted(self.bonus)],
            summary and [summary.source, summary.notebooks, summary.status],
            scores,
        )[:16]


def _reason(it: Score) -> str:
    if it.manual is not None and it.mark:
        return it.mark.reason
    return it.ruling.why if it.ruling else ""


def _items(it: Score) -> tuple[RubricItem, ...]:
    return tuple(replace(item, note="") for item in it.items)


def _unanswered(source: Source) -> Iterator[ShownQuestion]:
    for notebook in source.notebooks:
        cells = {cell.grade_id: cell for cell in notebook.cells}
        for exercise in notebook.exercises:
            cell = cells[exercise.question]
            stubs = [cells[name].released for name in exercise.answers] if cell.automatic else []
            yield ShownQuestion(notebook.name, cell, "\n".join(stubs))
