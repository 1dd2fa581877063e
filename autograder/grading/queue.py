"""What the site has yet to run. It is worked out from the gradebook, so a restart loses none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from operator import attrgetter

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
    MARKS = 2  # what nobody is waiting for: all tests, or the visible ones after a new release


class Task(Record, frozen=True, gc=False):
    assignment: str
    attempt: Attempt
    student: int
    visible: bool  # whether only the visible tests run
    urgency: Urgency
    turn: int  # how many results this student has had; those with fewer go first
    since: int  # the attempt that began the wait, so that a new upload keeps its student's place

    @property
    def key(self) -> tuple[str, str | int]:
        return self.assignment, self.attempt.files if self.visible else self.attempt.id

    @property
    def kind(self) -> tuple[str, bool]:
        """Tasks of one kind have the same judges."""
        return self.assignment, self.visible


class Queue:
    def __init__(self) -> None:
        # By assignment, and by student: the tasks, with the standings that they came from.
        self._whole: dict[str, tuple[list[Standing], list[Task]]] = {}
        self._each: dict[str, dict[int, tuple[Standing, list[Task]]]] = defaultdict(dict)

    def waiting(self, book: LiveBook) -> list[Task]:
        return in_order(task for name in book.assignments for task in self.of(book, name))

    def of(self, book: LiveBook, name: str) -> list[Task]:
        ledger = book.ledger(name)
        is_on_site = ledger.published("assignment") is not None
        if not ledger.version or not (
            is_on_site or any(it.system == SITE for it in ledger.all_attempts.values())
        ):
            return []
        standings, each = book.standings(name), self._each[name]
        if name not in self._whole or self._whole[name][0] is not standings:
            tasks = []
            for one in standings:
                known = each.get(one.student.key)
                if known is None or known[0] is not one:
                    known = each[one.student.key] = one, list(_tasks(ledger, one, is_on_site))
                tasks += known[1]
            self._whole[name] = standings, tasks
        return self._whole[name][1]


def in_order(tasks: Iterable[Task]) -> list[Task]:
    """Return the most urgent first. What several students wait for is run once."""
    first: dict[object, Task] = {}
    for task in sorted(tasks, key=attrgetter("urgency", "turn", "since")):
        first.setdefault(task.key, task)
    return list(first.values())


def _tasks(ledger: Ledger, one: Standing, is_on_site: bool) -> Iterator[Task]:
    name, work, student = ledger.name, one.timing.work, one.student.key
    if work is None or ledger.version is None:
        return
    uploads = [it for it in work.attempts if it.system == SITE and not it.mends]
    answered = [number for number, it in enumerate(uploads, 1) if it.files in ledger.previews]
    turn = len(answered)
    for last in uploads[-1:]:  # an upload that a newer one has replaced is not run
        if (preview := ledger.previews.get(last.files)) is None:
            since = uploads[max(answered, default=0)].id
            yield Task(
                name, last, student, True, Urgency.REPEAT if turn else Urgency.FIRST, turn, since
            )
        elif preview.source != ledger.version.fingerprint and not ledger.published("feedback"):
            yield Task(name, last, student, True, Urgency.MARKS, turn, last.id)
    is_ours = is_on_site or work.attempt.system == SITE
    is_nbgraders = one.is_current and ledger.summaries[work.attempt.id].is_nbgraders
    if (one.status in (UNGRADED, CHANGED) or is_nbgraders) and is_ours and not work.attempt.lost:
        yield Task(name, work.attempt, student, False, Urgency.MARKS, 0, work.attempt.id)
    for attempt in instant_attempts(ledger, one):
        if not any(it.files == attempt.files and it.id in ledger.summaries for it in uploads):
            yield Task(name, attempt, student, False, Urgency.REPEAT, turn + 1, attempt.id)
