"""Where each student stands on an assignment: status, total and late penalty.

None of it is stored. It is worked out from the facts and the settings each time.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from autograder.course.penalties import Penalty, penalty_rule
from autograder.course.source import settings_fingerprint
from autograder.errors import UserError
from autograder.gradebook.caching import cached_property
from autograder.gradebook.facts import Attempt, Question, Student
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import Score, marks_by_question, score
from autograder.gradebook.results import Summary
from autograder.gradebook.students import Students
from autograder.gradebook.timing import Timetable, Timing
from autograder.records import Record

GRADED = "graded"
AWAITING = "awaiting manual marks"
MISSING = "missing"
EXCUSED = "excused"
UNGRADED = "not graded"
CHANGED = "changed since grading"  # the attempt that counts, or the assignment


class Standing(Record, frozen=True, gc=False):
    student: Student
    status: str  # one of the above, or the status of a result that is not "graded"
    timing: Timing
    max_score: float
    graded: Attempt | None = None  # the one that counts if it has a result, or else an earlier one
    scores: tuple[Score, ...] = ()  # of the `graded` attempt
    commented: tuple[Score, ...] = ()  # answer cells that have a comment, but no points
    raw_score: float | None = None  # before any penalty; None if there is no score to give out
    penalties: dict[str, float] = {}  # by notebook, as nbgrader keeps them

    @property
    def label(self) -> str:
        return self.student.label

    @property
    def penalty(self) -> float:
        return round(sum(self.penalties.values()), 6)

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else round(self.raw_score - self.penalty, 6)

    @property
    def submitted(self) -> datetime | None:
        return self.timing.work.time if self.timing.work else None

    @property
    def late(self) -> timedelta:
        """Zero if the work was on time, or if that is not known."""
        return timedelta() if self.status == EXCUSED else _lateness(self.timing)

    @property
    def is_current(self) -> bool:
        """Whether `scores` are about the attempt that counts and the assignment as it stands."""
        return self.status not in (MISSING, EXCUSED, UNGRADED, CHANGED)


class Standings:
    def __init__(self, ledger: Ledger, students: Students, timetable: Timetable) -> None:
        self.ledger, self.students, self.timetable = ledger, students, timetable
        self.settings = settings_fingerprint(ledger.course, ledger.name)
        self.graded = [question for question in ledger.questions if question.is_graded]
        self.answers = {it.key: it for it in ledger.questions if it.role == "answer"}
        uncounted = outside_maximum(ledger)
        self.max_score = round(sum(it.points for it in self.graded if it.key not in uncounted), 6)

    def all(self) -> list[Standing]:
        """Return one for each student of the course, in the order of their ids."""
        found = [
            student
            for student in self.students
            if student.key in self.timetable.attempts or self._is_expected(student)
            if student.label not in self.ledger.course.excluded
        ]
        return [self.of(student) for student in sorted(found, key=lambda it: it.label)]

    def _is_expected(self, student: Student) -> bool:
        if student.retired or student.origin == "expected":
            return False
        return student.scope in ("", self.ledger.name)

    def of(self, student: Student) -> Standing:
        ledger, timing = self.ledger, self.timetable.of(student.key)
        work = timing.work
        if work is None:
            return Standing(student, EXCUSED if timing.excusal else MISSING, timing, self.max_score)
        candidates = (work.attempt, *reversed(work.attempts))
        graded = next((one for one in candidates if one.id in ledger.summaries), None)
        if graded is None:
            status = EXCUSED if timing.excusal else UNGRADED
            return Standing(student, status, timing, self.max_score)

        marks = marks_by_question(ledger, student.key, work.attempts)
        scores = tuple([score(ledger, it, graded, marks.get(it.key, ())) for it in self.graded])
        with_comment = sorted(marks.keys() & self.answers.keys())
        commented = tuple(score(ledger, self.answers[it], graded, marks[it]) for it in with_comment)
        summary = ledger.summaries[graded.id]
        if timing.excusal:
            status = EXCUSED
        elif graded is not work.attempt or not self.is_current(graded, summary):
            status = CHANGED
        else:
            status = _status(summary, scores)
        raw_score, penalties = None, {}
        if status in (GRADED, AWAITING):
            raw_score = round(sum([it.value for it in scores]), 6)
            penalties = self._penalties(student, timing, summary, scores)
        return Standing(
            student, status, timing, self.max_score, graded, scores, commented, raw_score, penalties
        )

    def is_current(self, attempt: Attempt, summary: Summary) -> bool:
        """Return whether a result is about the assignment as it now stands."""
        if attempt.lost and summary.is_nbgraders:  # nothing could ever take its place
            return True
        source = self.ledger.version.fingerprint if self.ledger.version else ""
        return summary.source == source and summary.settings in ("", self.settings)

    @cached_property
    def _rule(self) -> Penalty:
        return penalty_rule(self.ledger.course)

    def _penalties(
        self, student: Student, timing: Timing, summary: Summary, scores: Sequence[Score]
    ) -> dict[str, float]:
        late = _lateness(timing)
        is_forgiven = timing.extension is not None and not late
        keeps_nbgraders = summary.is_nbgraders and not self.ledger.course.native
        if is_forgiven or not (late or keeps_nbgraders):
            return {}
        totals: dict[str, float] = defaultdict(float)
        for it in scores:
            totals[it.question.notebook] += it.value
        penalties = {}
        for notebook, total in totals.items():
            if keeps_nbgraders:
                taken = (summary.nbgrader_penalties or {}).get(notebook, 0)
            else:
                taken = self._rule(student.label, total, late)
            penalties[notebook] = round(max(0, min(total, taken)), 6)
        return penalties


def _lateness(timing: Timing) -> timedelta:
    if timing.work is None or timing.work.time is None or timing.due is None:
        return timedelta()
    return max(timedelta(), timing.work.time - timing.due)


def _status(summary: Summary, scores: Sequence[Score]) -> str:
    waiting = [it.question for it in scores if it.outstanding]
    if summary.status != GRADED:
        # It keeps that status until people have settled all that the grader could not.
        unsettled = any(it.is_automatic or it.key not in summary.questions for it in waiting)
        if unsettled or not scores:
            return summary.status
    return AWAITING if waiting else GRADED


def bonus_questions(ledger: Ledger) -> list[Question]:
    names = ledger.course.settings.of(ledger.name).bonus
    return [it for it in ledger.questions if it.is_graded and any(map(it.is_called, names))]


def outside_maximum(ledger: Ledger) -> set[str]:
    """Return the keys of the bonus questions and of those that were dropped."""
    dropped = {key for key, ruling in ledger.rulings.items() if ruling.kind == "drop"}
    return dropped | {question.key for question in bonus_questions(ledger)}


def refuse_unknown_bonus(ledger: Ledger, questions: Sequence[Question]) -> None:
    """A mistyped bonus question would count towards the maximum unnoticed."""
    graded = [question for question in questions if question.is_graded]
    for name in ledger.course.settings.of(ledger.name).bonus:
        if graded and not any(question.is_called(name) for question in graded):
            raise UserError(
                f"course_config.py: assignments[{ledger.name!r}].bonus names {name!r}, which is "
                f"not one of its questions: {', '.join(it.name for it in graded)}. Correct or "
                "remove that name. A new question can be named once it has been released."
            )


def in_section(standings: Sequence[Standing], section: str) -> list[Standing]:
    """Return the students of one section, or with none given, all of them."""
    if not section:
        return list(standings)
    found = [one for one in standings if one.student.is_in(section)]
    if not found:
        known = sorted({one.student.person.section for one in standings} - {""})
        advice = f"The roster has: {'; '.join(known)}." if known else "The roster has no sections."
        raise UserError(f"--section: nobody is in {section!r}. {advice}")
    return found
