"""Stores a judge's reply as the result of an attempt, and notes each score that it changes."""

import logging

from msgspec.structs import replace

from autograder.course.source import settings_fingerprint
from autograder.gradebook import attempts, marks
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Attempt, Change, Event
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Summary, automatic_scores, doubted
from autograder.gradebook.standings import Standing, outside_maximum
from autograder.records import Graded, Result, digest

NO_FILES = "The files that were handed in are gone. Restore attempts/ from a backup."
log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, book: Gradebook, ledger: Ledger) -> None:
        assert ledger.version and ledger.source
        self.book, self.ledger, self.version, self.source = (
            book,
            ledger,
            ledger.version,
            ledger.source,
        )
        self.settings = settings_fingerprint(ledger.course, ledger.name)
        self.graded: set[int] = set()

    def has(self, attempt: Attempt, key: str) -> bool:
        """Return whether the attempt has a result for all that `key` stands for."""
        summary = self.ledger.summaries.get(attempt.id)
        if not summary or (summary.key, summary.source) != (key, self.version.fingerprint):
            return False
        ledger = self.ledger
        return attempts.graded_in(ledger.course, ledger.name, summary.notebooks).is_dir()

    def before_new_tests(self, attempt: Attempt, key: str) -> Graded | None:
        """Return the attempt's grading, if its key differs only in the hidden parts of checks."""
        ledger, summary = self.ledger, self.ledger.summaries.get(attempt.id)
        if not summary or summary.key.partition("-")[0] != key.partition("-")[0]:
            return None
        folder = attempts.graded_in(ledger.course, ledger.name, summary.notebooks)
        try:
            notebooks = {it: (folder / f"{it}.ipynb").read_bytes() for it in ledger.notebooks}
        except OSError:
            return None
        files = {f"{name}.ipynb": content for name, content in notebooks.items()}
        is_intact = digest(files).startswith(summary.notebooks)
        result = ledger.result(attempt)
        return Graded(result, notebooks) if result and is_intact else None

    def record(self, attempt: Attempt, one: Standing, key: str, reply: Graded) -> None:
        """The notebooks are kept first, so that a result never lacks them."""
        ledger, result, kept = self.ledger, reply.result, ""
        if reply.notebooks and not self.book.is_read_only:
            files = {f"{name}.ipynb": content for name, content in reply.notebooks.items()}
            kept = attempts.keep_graded(ledger.course, ledger.name, files)
        scores = automatic_scores(self.source, ledger.questions, result.marks)
        basis = self.version.fingerprint, self.settings, key
        summary = Summary(result.status, scores, *basis, kept, doubted(result.notes))
        with self.book.saving_results(ledger.name):
            self._note_changes(attempt, one, summary)
            ledger.save_result(attempt, summary, result)
        self.graded.add(attempt.id)

    def record_missing_files(self, attempt: Attempt, one: Standing) -> None:
        """A result that still holds is better than none."""
        summary = self.ledger.summaries.get(attempt.id)
        if summary and (summary.source == self.version.fingerprint or summary.is_nbgraders):
            log.warning(f"Kept the earlier result of {one.label}. {NO_FILES}")
            with self.book.saving_results(self.ledger.name):
                kept = replace(summary, settings="")
                self.ledger.save_result(attempt, kept, self.ledger.result(attempt))
        else:
            self.record(attempt, one, "", Graded(Result("unreadable", reason=NO_FILES)))

    def _note_changes(self, attempt: Attempt, one: Standing, summary: Summary) -> None:
        ledger = self.ledger
        earlier = ledger.summaries[one.graded.id].questions if one.graded else {}
        why = "graded a new attempt" if one.graded else "graded"
        if attempt.id in ledger.summaries:
            why = "regraded: the source, settings or libraries changed, or --force"
        changes = []
        for question in ledger.questions:
            old, new = (
                it.get(question.key, marks.NO_RESULT) for it in (earlier, summary.questions)
            )
            if old.score != new.score:
                changes.append(Change(f"{ledger.title(question)} automatic", old.score, new.score))
        if changes:
            ledger.add(Event(tuple(changes), attempt.id, why=why))


def as_last_graded(book: Gradebook, name: str) -> tuple[dict[str, dict[str, float | None]], float]:
    """Return each student's points by question, and the maximum, before any later release."""
    ledger, scorer = book.ledger(name), book.scorer(name)
    questions, uncounted = ledger.all_questions(), outside_maximum(ledger)
    found, most = {}, scorer.max_score
    for one in scorer.all():
        if not (one.graded and one.timing.work):
            continue
        scores = one.scores
        if given := ledger.summaries[one.graded.id].questions:
            own = marks.marks_by_question(ledger, one.student.key, one.timing.work.attempts)
            asked = [replace(questions[key], points=it.points) for key, it in given.items()]
            scores = tuple(marks.score(ledger, it, one.graded, own.get(it.key, ())) for it in asked)
            most = round(sum(it.points for it in asked if it.key not in uncounted), 6)
        found[one.label] = {it.question.key: it.points for it in scores}
    return found, most
