"""What the site has yet to run. It is worked out from the gradebook, so a restart loses none."""

from collections.abc import Iterator
from enum import IntEnum

from autograder.gradebook.attempts import SITE
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import CHANGED, UNGRADED, Standing
from autograder.gradebook.visibility import instant_attempts
from autograder.records import Record


class Urgency(IntEnum):
    FIRST = 0  # the visible tests, for a student who has seen no result on this assignment
    REPEAT = 1  # the visible tests again, or results that are shown at once
    MARKS = 2  # all tests, whose results nobody is waiting for


class Task(Record, frozen=True, gc=False):
    assignment: str
    attempt: Attempt
    student: int
    visible: bool  # whether only the visible tests run
    urgency: Urgency
    turn: int = 0  # how many results this student has had; those with fewer go first

    @property
    def key(self) -> tuple[str, str | int]:
        return self.assignment, self.attempt.files if self.visible else self.attempt.id


class Queue:
    def __init__(self) -> None:
        # By assignment: its tasks, and the standings and number of previews that they came from.
        self._known: dict[str, tuple[list[Task], list[Standing], int]] = {}

    def waiting(self, book: LiveBook) -> list[Task]:
        """Return the most urgent first."""
        tasks = {it.key: it for name in book.assignments for it in self._of(book, name)}
        return sorted(tasks.values(), key=lambda it: (it.urgency, it.turn, it.attempt.id))

    def _of(self, book: LiveBook, name: str) -> list[Task]:
        ledger = book.ledger(name)
        is_on_site = ledger.published("assignment") is not None
        if not ledger.version or not (
            is_on_site or any(it.system == SITE for it in ledger.attempts)
        ):
            return []
        standings, known = book.standings(name), self._known.get(name)
        if not known or known[1] is not standings or known[2] != len(ledger.previews):
            tasks = [task for one in standings for task in _tasks(ledger, one, is_on_site)]
            known = self._known[name] = tasks, standings, len(ledger.previews)
        return known[0]


def _tasks(ledger: Ledger, one: Standing, is_on_site: bool) -> Iterator[Task]:
    name, work, student = ledger.name, one.timing.work, one.student.key
    if work is None:
        return
    uploads = [it for it in work.attempts if it.system == SITE and not it.mends]
    turn = sum(it.files in ledger.previews for it in uploads)
    # An upload that a newer one has replaced is not run.
    if uploads and uploads[-1].files not in ledger.previews:
        yield Task(
            name, uploads[-1], student, True, Urgency.REPEAT if turn else Urgency.FIRST, turn
        )
    is_ours = is_on_site or work.attempt.system == SITE
    is_nbgraders = one.is_current and ledger.summaries[work.attempt.id].is_nbgraders
    if (one.status in (UNGRADED, CHANGED) or is_nbgraders) and is_ours and not work.attempt.lost:
        yield Task(name, work.attempt, student, False, Urgency.MARKS)
    for attempt in instant_attempts(ledger, one):
        if not any(it.files == attempt.files and it.id in ledger.summaries for it in uploads):
            yield Task(name, attempt, student, False, Urgency.REPEAT, turn + 1)
