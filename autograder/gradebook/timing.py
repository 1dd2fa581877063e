"""Each student's deadline, slip days and counting attempt, worked out from the facts."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from autograder.course.deadlines import DAY, later_by, slip_days_spent
from autograder.gradebook.attempts import Counted, count
from autograder.gradebook.facts import Attempt, Excusal, Extension
from autograder.gradebook.ledger import Ledger, with_groups
from autograder.gradebook.students import Students
from autograder.records import Record


class Timing(Record, frozen=True, gc=False):
    work: Counted | None
    team: tuple[int, ...]  # the student, and all who share the work
    due: datetime | None  # with any extension and slip days
    last_chance: datetime | None  # the deadline if every slip day that is left were spent
    extension: Extension | None = None  # the one that gave the deadline; it may be a partner's
    slip_days: int = 0
    slip_days_left: int = 0  # the student's own, after this assignment
    excusal: Excusal | None = None


class Timetable:
    """`spent` has the slip days that each student spent on earlier assignments."""

    def __init__(self, ledger: Ledger, students: Students, spent: Mapping[int, int]) -> None:
        course = ledger.course
        self.ledger, self.spent = ledger, spent
        self.allowances = (ledger.allowances, students.allowances)
        self.due, self.zone, self.policy = ledger.due, course.settings.zone, course.settings.late
        self.most_slip_days = course.settings.of(ledger.name).slip_days
        self.prefers_on_time = course.prefers_on_time
        self.holders, self.groups = ledger.holders(), ledger.group_of()
        self.attempts = ledger.attempts_by_student(self.holders)

    def of(self, student: int) -> Timing:
        attempts = self.attempts.get(student, [])
        work = self._count(student, attempts) if attempts else None
        team, excusal = self._team(student, work), self._excusal(student)
        if self.due is None:
            return Timing(work, team, None, None, excusal=excusal)
        due, extension = self._deadline(self.due, team)
        available, days = 0 if excusal else self._available(team), 0
        if available and work and work.time:
            days = slip_days_spent(self.policy, self.zone, due, work.time, available)
        moved, last_chance = (self._later(due, number) for number in (days, available))
        left = self.policy.slip_days - self.spent.get(student, 0) - days
        return Timing(work, team, moved, last_chance, extension, days, left, excusal)

    def _later(self, due: datetime, days: int) -> datetime:
        return later_by(due, days * DAY, self.zone) if days else due

    def deadline_of(self, student: int) -> datetime | None:
        """Return the deadline that a student has by their own extensions alone."""
        return self.due and self._deadline(self.due, [student])[0]

    def _count(self, student: int, attempts: Sequence[Attempt]) -> Counted:
        latest = count(self.ledger, attempts)
        if not self.prefers_on_time or len(attempts) == 1:
            return latest
        team, limit = self._team(student, latest), None
        if self.due:
            due = self._deadline(self.due, team)[0]
            limit = self._later(due, self._available(team)) + self.policy.grace

        def on_time(time: datetime | None, marked_late: bool | None) -> bool:
            return time <= limit if time and limit else not marked_late

        return count(self.ledger, attempts, on_time)

    def _team(self, student: int, work: Counted | None) -> tuple[int, ...]:
        team = self.holders[work.attempt.id] if work else with_groups([student], self.groups)
        return tuple(sorted(team))

    def _excusal(self, student: int) -> Excusal | None:
        own, for_the_term = self.allowances
        return for_the_term.excusals.get(student) or own.excusals.get(student)

    def _deadline(self, due: datetime, team: Iterable[int]) -> tuple[datetime, Extension | None]:
        """Return the latest deadline that any member has, and the extension that gives it."""
        best: tuple[datetime, Extension | None] = (due, None)
        for allowances in self.allowances:
            for student in team:
                if extension := allowances.extensions.get(student):
                    span = timedelta(seconds=extension.seconds or 0)
                    until = extension.until or later_by(due, span, self.zone)
                    if until > best[0]:
                        best = until, extension
        return best

    def _available(self, team: Iterable[int]) -> int:
        """Every member pays for each slip day, so a group has as many as its poorest member."""
        if not self.policy.slip_days:
            return 0
        active = [student for student in team if not self._excusal(student)]
        left = self.policy.slip_days - max((self.spent.get(it, 0) for it in active), default=0)
        return left if self.most_slip_days is None else min(left, self.most_slip_days)
