"""A gradebook that stays open, for the site: many small changes, each saved in milliseconds.

It keeps what it has read, and follows what other programs write. It takes no lock but SQLite's, so
that no command holds up a receipt for long, and for that reason it leaves the copies to `catch_up`.
"""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator

from autograder.course import settings
from autograder.course.folder import NBGRADER_FILE, Course, open_course
from autograder.errors import UserError
from autograder.gradebook import edits, news, triggers
from autograder.gradebook.book import Gradebook, catch_up, opened
from autograder.gradebook.database import connect, explaining_errors
from autograder.gradebook.facts import COURSE, Aside
from autograder.gradebook.kept import FREQUENT, KeptLedger, KeptStandings
from autograder.gradebook.ledger import EVERYONE, Ledger
from autograder.gradebook.standings import Standing

NONE_SPENT = Counter[int]()


class LiveBook(Gradebook):
    """One thread uses it at a time, and only inside `reading` or `writing`."""

    def _forget(self) -> None:
        super()._forget()
        self._open: dict[str, KeptLedger] = {}
        self._known: dict[str, KeptStandings] = {}
        self._position: news.Position | None = None  # that memory has reached
        self._edited: set[str] = set()  # where nbgrader's tools have left edits

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """All that is read in here is of one moment, so no other connection can save meanwhile."""
        connection = self._db.connection
        if connection.in_transaction:
            yield
            return
        with explaining_errors(self.course.gradebook):
            connection.execute("BEGIN")
            try:
                self._follow()
                if not self._edited:
                    before = connection.total_changes
                    yield
                    assert connection.total_changes == before, "A change needs `writing`."
                    return
            finally:
                connection.rollback()
        with self.writing(edits.BY):
            yield

    @contextlib.contextmanager
    def writing(self, by: str) -> Iterator[None]:
        """Make one change, all of it or none, to the gradebook as it is at this moment."""
        db, before = self._db, self._db.connection.total_changes
        try:
            with explaining_errors(self.course.gradebook), db.transaction():
                self._follow()
                self._take_in_edits()
                db.user = by
                yield
                self._position = news.position(db)
        except BaseException:
            if db.connection.total_changes != before:  # memory has what was rolled back
                self._forget()
            raise

    def stored(self, name: str) -> KeptLedger:
        if name not in self._open:
            self._open[name] = KeptLedger(self.course, self._db, name)
        return self._open[name]

    def ledger(self, name: str) -> Ledger:
        return self.stored(name)

    def scorer(self, name: str) -> KeptStandings:
        ledger, spent = self.stored(name), self._slip_days_before(name)
        known = self._known.pop(name, None)  # if this fails, nothing stale is left
        if known is None or EVERYONE in ledger.changed:
            known = KeptStandings(ledger, self.students, spent)
        else:
            known.update(ledger.changed, spent)
        self._known[name], ledger.changed = known, set()
        return known

    def standing(self, name: str, student: int) -> Standing:
        return self.scorer(name).of(self.students[student])

    def standings(self, name: str) -> list[Standing]:
        """The list is the same object for as long as nothing in it changes."""
        return self.scorer(name).all()

    def holders(self, name: str, attempt: int) -> list[Standing]:
        """Return where each student who has this attempt stands."""
        scorer = self.scorer(name)
        keys = sorted(scorer.timetable.holders.get(attempt, ()))
        return [scorer.of(self.students[key]) for key in keys]

    def _slip_days_before(self, name: str) -> Counter[int]:
        if not self.course.settings.late.slip_days or not (own := self._due(name)):
            return NONE_SPENT
        dues = ((due, it) for it in self.assignments if (due := self._due(it)))
        previous = max((it for it in dues if it < (own, name)), default=None)
        return self.scorer(previous[1]).spent_after() if previous else NONE_SPENT

    def _follow(self) -> None:
        """Bring memory up to what other connections have saved."""
        db, changes, then = self._db, self._db.outside_changes(), self._position
        if then and changes == self._outside_changes:
            return
        now, self._position = news.position(db), None  # if this fails, all is read again
        found = news.between(db, then, now) if then else None
        if found is None or any(it == COURSE and not isinstance(f, Aside) for it, f in found.facts):
            self._forget()
        else:
            self._take(found)
        vars(self).pop("assignments", None)
        self._edited = triggers.edited_assignments(db) & {COURSE, *self.assignments}
        self._position, self._outside_changes = now, changes

    def _take(self, found: news.News) -> None:
        stale = found.sources | {name for name, it in found.facts if not isinstance(it, FREQUENT)}
        stale.update(name for name, it in self._open.items() if not it.version)  # nbgrader's own
        for name in stale:
            for kept in (self._open, self._known, self._dues):
                kept.pop(name, None)
        for name, fact in found.facts:
            if name == COURSE:
                vars(self).pop("access", None)
            elif name in self._open:
                self._open[name].follow(fact)
        for name, attempt, summary in found.results:
            if name in self._open:
                self._open[name].follow_result(attempt, summary)
        for ledger in self._open.values():
            vars(ledger).pop("copies", None)

    def _take_in_edits(self) -> None:
        db, students = self._db, self._db.revisions[COURSE]
        db.user = edits.BY
        if COURSE in self._edited:
            edits.take_in_students(db, self.students)
        for name in sorted(self._edited - {COURSE}):
            self._taken_in.discard(name)  # nbgrader may have graded a new folder of `submitted/`
            super().ledger(name)
        if db.revisions[COURSE] != students:
            self._known.clear()
        self._edited = set()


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
        try:
            with self._lock:
                course, self.changed_at = self._current().course, 0
            catch_up(course)
        except BaseException:
            self.changed_at = time.monotonic()
            raise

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
