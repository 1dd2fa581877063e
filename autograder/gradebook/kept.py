"""An assignment's facts and standings, kept in memory and changed a few students at a time."""

from collections import Counter
from collections.abc import Mapping

from autograder.gradebook.facts import Aside, Attempt, Fact, Mark, Preview, Student
from autograder.gradebook.ledger import Ledger, with_groups
from autograder.gradebook.results import Summary
from autograder.gradebook.standings import Standing, Standings
from autograder.gradebook.students import Students
from autograder.gradebook.timing import Timetable

FREQUENT = (Attempt, Mark, Aside)  # after any other fact from outside, a ledger is read again


class KeptLedger(Ledger):
    def follow(self, fact: Fact) -> None:
        """Take a `FREQUENT` fact that another program has saved."""
        self._apply(fact)
        if isinstance(fact, Attempt | Mark):
            self.changed.add(fact.attempt if isinstance(fact, Mark) else fact.id)

    def follow_result(self, attempt: int, summary: Summary) -> None:
        self.summaries[attempt] = summary
        self.changed.add(attempt)

    def _apply(self, fact: Fact) -> None:
        super()._apply(fact)
        if isinstance(fact, Preview):  # the queue looks again only at standings that are new
            same = (it.id for it in self.all_attempts.values() if it.files == fact.files)
            self.changed.update(same)


class KeptStandings(Standings):
    """A standing is worked out when it is first asked for, and is one object until it changes."""

    def __init__(self, ledger: Ledger, students: Students, spent: Mapping[int, int]) -> None:
        super().__init__(ledger, students, Timetable(ledger, students, spent))
        self._each: dict[int, Standing] = {}
        self._all: list[Standing] | None = None
        self._spent_after: Counter[int] | None = None

    def of(self, student: Student) -> Standing:
        if student.key not in self._each:
            self._each[student.key] = super().of(student)
        return self._each[student.key]

    def all(self) -> list[Standing]:
        if self._all is None:
            self._all = super().all()
        return self._all

    def spent_after(self) -> Counter[int]:
        """Return the slip days spent on this assignment and on earlier ones."""
        if self._spent_after is None:
            keys = {*self.timetable.spent, *self.timetable.attempts}
            self._spent_after = Counter({key: self._spent_by(key) for key in keys})
        return self._spent_after

    def update(self, attempts: set[int], spent: Mapping[int, int]) -> None:
        """Forget the standings that these attempts, or other slip days before, can change."""
        table, before = self.timetable, self.timetable.spent
        if spent is before and not attempts:
            return
        if spent is not before or not attempts <= table.holders.keys():
            table = self.timetable = Timetable(self.ledger, self.students, spent)
        keys = set[int]()
        if spent is not before:  # a team has only as many days as its poorest member
            poorer = [it for it in {*spent, *before} if spent.get(it, 0) != before.get(it, 0)]
            attempts = attempts | {it.id for key in poorer for it in table.attempts.get(key, ())}
            keys = with_groups(poorer, table.groups)
        keys.update(key for attempt in attempts for key in table.holders.get(attempt, ()))
        for key in keys:
            self._each.pop(key, None)
        self._all = None
        if (after := self._spent_after) is not None:
            moved = {key: days for key in keys if (days := self._spent_by(key)) != after[key]}
            if moved:
                self._spent_after = Counter({**after, **moved})

    def _spent_by(self, key: int) -> int:
        return self.timetable.spent.get(key, 0) + self.timetable.of(key).slip_days
