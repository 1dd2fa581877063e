"""A gradebook that stays open, for the site: many small changes, each saved in milliseconds.

It keeps what it has read until another program writes. It takes no lock but SQLite's, so that no
command holds up a receipt, and for that reason it leaves the copies to `catch_up`.
"""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.course import settings
from autograder.course.folder import NBGRADER_FILE, Course, open_course
from autograder.errors import UserError
from autograder.gradebook import edits, triggers
from autograder.gradebook.book import Gradebook, catch_up, opened
from autograder.gradebook.database import connect, explaining_errors
from autograder.gradebook.ledger import EVERYONE, Ledger
from autograder.gradebook.standings import Standing, Standings


@dataclass
class _Known:
    scorer: Standings
    standings: dict[int, Standing]  # by student
    slip_days: Counter[int]  # spent before
    revision: int
    in_order: list[Standing] | None = None


class LiveBook(Gradebook):
    """One thread uses it at a time, and only inside `reading` or `writing`."""

    def _forget(self) -> None:
        super()._forget()
        vars(self).pop("assignments", None)
        self._open: dict[str, Ledger] = {}
        self._known: dict[str, _Known] = {}

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with explaining_errors(self.course.gradebook):
            if (changes := self._db.outside_changes()) != self._outside_changes:
                self._outside_changes = changes
                self._forget()
            yield

    @contextlib.contextmanager
    def writing(self, by: str) -> Iterator[None]:
        """Make one change, all of it or none, to the gradebook as it is at this moment."""
        self._db.user, before = by, self._db.connection.total_changes
        try:
            with explaining_errors(self.course.gradebook), self._db.transaction(), self.reading():
                yield
        except BaseException:
            if self._db.connection.total_changes != before:  # memory has what was rolled back
                self._forget()
            raise

    def ledger(self, name: str) -> Ledger:
        if name not in self._open:
            ledger = self.stored(name)
            if name in triggers.edited_assignments(self._db):
                with self._db.transaction():
                    edits.take_in(ledger, self.students)
            self._open[name] = ledger
        return self._open[name]

    def scorer(self, name: str) -> Standings:
        return self._up_to_date(name).scorer

    def standing(self, name: str, student: int) -> Standing:
        known = self._up_to_date(name)
        return known.standings.get(student) or known.scorer.of(self.students[student])

    def standings(self, name: str) -> list[Standing]:
        """The list is the same object for as long as nothing in it changes."""
        known = self._up_to_date(name)
        if known.in_order is None:
            known.in_order = sorted(known.standings.values(), key=lambda one: one.label)
        return known.in_order

    def holders(self, name: str, attempt: int) -> list[Standing]:
        """Return where each student who has this attempt stands."""
        keys = self.scorer(name).timetable.holders.get(attempt, ())
        return [self.standing(name, key) for key in sorted(keys)]

    def _up_to_date(self, name: str) -> _Known:
        """Work out again only the standings of the students whose attempts or marks changed."""
        ledger, slip_days = self.ledger(name), self._slip_days_before(name)
        known, revision = self._known.get(name), self._db.revisions[name]
        changed, ledger.changed = ledger.changed, set()
        if known is None or EVERYONE in changed or known.slip_days != slip_days:
            scorer = super().scorer(name)
            standings = {one.student.key: one for one in scorer.all()}
            known = self._known[name] = _Known(scorer, standings, slip_days, revision)
            return known
        if known.revision != revision:
            known.scorer, known.revision = super().scorer(name), revision
        holders = known.scorer.timetable.holders
        for key in {key for attempt in changed for key in holders.get(attempt, ())}:
            if self.students[key].label not in self.course.excluded:
                known.standings[key], known.in_order = known.scorer.of(self.students[key]), None
        return known


class SharedBook:
    """Lends the open gradebook to one thread at a time, under the settings as they are now."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.problem = ""  # what is wrong with the settings; the last good ones are used meanwhile
        self.changed_at = 0.0  # on the monotonic clock; 0 once the copies have been written
        self._lock, self._stack = threading.RLock(), contextlib.ExitStack()
        self._open()

    @contextlib.contextmanager
    def reading(self) -> Iterator[LiveBook]:
        with self._lock, self._current().reading():
            yield self._book

    @contextlib.contextmanager
    def writing(self, by: str = "") -> Iterator[LiveBook]:
        with self._lock, self._current().writing(by or self._user):
            yield self._book
            self.changed_at = time.monotonic()

    def write_copies(self) -> None:
        self.changed_at = 0
        catch_up(self.course)

    def close(self) -> None:
        with self._lock:
            self._stack.close()

    def _open(self) -> None:
        self._stamp = self._settings_stamp()
        with opened(self.course):  # it is created, or upgraded
            self._stack.close()
            self._db = self._stack.enter_context(connect(self.course.gradebook, read_only=False))
        self._file, self._user = self.course.gradebook.stat().st_ino, self._db.user
        self._book = LiveBook(self.course, self._db, details=True)

    def _current(self) -> LiveBook:
        if (stamp := self._settings_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self.course, self.problem = open_course(self.course.home), ""
            except UserError as error:
                self.problem = str(error)
            self._book = LiveBook(self.course, self._db, details=True)
            self.changed_at = time.monotonic()
        if self.course.gradebook.stat().st_ino != self._file:  # a backup has been put in its place
            self._open()
        return self._book

    def _settings_stamp(self) -> list[bytes]:
        paths = (self.course.home / name for name in (settings.FILE, NBGRADER_FILE))
        return [path.read_bytes() for path in paths if path.is_file()]
