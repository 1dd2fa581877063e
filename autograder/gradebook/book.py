"""The way into the gradebook: `reading` and `writing`.

Both first take in what others changed in the copies: nbgrader's tables and `submitted/`. A reader
does that in memory. A writer saves it, makes its own change in one transaction, and then brings
the copies up to date in a step that is safe to repeat.
"""

import contextlib
import weakref
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from filelock import FileLock
from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.course.source import settings_fingerprint
from autograder.errors import UserError
from autograder.gradebook import edits, formats, submitted, table_copies, triggers
from autograder.gradebook.access import Access
from autograder.gradebook.caching import cached_property
from autograder.gradebook.database import Database, connect
from autograder.gradebook.facts import COURSE
from autograder.gradebook.folder_copies import FolderCopies
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.nbgrader_rows import known_assignments, read_flags
from autograder.gradebook.policy import note_settings
from autograder.gradebook.standings import Standing, Standings, refuse_unknown_bonus
from autograder.gradebook.students import Students
from autograder.gradebook.timing import Timetable
from autograder.records import Source, digest


class Gradebook:
    """A reader of format 1 gets whole results and the history only if it asks for `details`."""

    def __init__(self, course: Course, db: Database, details: bool) -> None:
        self.course, self._db, self._details = course, db, details
        self.unfinished: list[str] = []  # assignments whose copies were behind before this change
        self._outside_changes = db.outside_changes()
        self._forget()

    def _forget(self) -> None:
        for name in ("students", "access"):
            vars(self).pop(name, None)
        # A ledger is kept only while it is in use, so that a whole term never has to fit in memory.
        self._ledgers = weakref.WeakValueDictionary[str, Ledger]()
        self._taken_in: set[str] = set()
        # These are kept with the revisions that they were worked out at.
        self._dues: dict[str, tuple[int, datetime | None]] = {}
        self._slip_days: dict[str, tuple[list[int], Counter[int]]] = {}

    @property
    def is_read_only(self) -> bool:
        return self._db.read_only

    @cached_property
    def assignments(self) -> list[str]:
        return self.course.assignments()

    @cached_property
    def students(self) -> Students:
        with self._db.transaction():
            students = Students(self._db)
            formats.convert_students(self._db, students)
            edits.take_in_students(self._db, students)
        return students

    @cached_property
    def access(self) -> Access:
        return Access(self._db)

    def ledger(self, name: str) -> Ledger:
        """Return an assignment's facts, with what others have changed in its copies."""
        ledger = self.stored(name)
        with self._db.transaction():
            if name not in self._taken_in:
                if not formats.convert_assignment(ledger, self.students, self._details):
                    submitted.take_in(ledger, self.students)
                self._taken_in.add(name)
            edits.take_in(ledger, self.students)
        return ledger

    def stored(self, name: str) -> Ledger:
        """Return an assignment's facts without looking at its copies, which takes longer."""
        ledger = self._ledgers.get(name) or Ledger(self.course, self._db, name)
        self._ledgers[name] = ledger
        return ledger

    def stored_source(self, name: str) -> Source | None:
        return self._db.source(name)

    def all_stored(self) -> list[Ledger]:
        """Return every assignment that has facts, even one whose source is gone."""
        return [self.stored(name) for name in sorted(self._db.latest_facts().keys() - {COURSE})]

    def without_source(self) -> list[str]:
        """Return the assignments that have work, but whose source folder is gone or renamed.

        A weight of 0 in the settings says that this is meant.
        """
        names = self._db.latest_facts().keys() - {COURSE, *self.assignments}
        counting = [name for name in sorted(names) if self.course.settings.of(name).weight]
        return [name for name in counting if self.stored(name).attempts]

    def refuse_lost_source(self) -> None:
        for name in self.without_source():
            raise UserError(
                f"{name} has work, but {self.course.path('source', name)} is gone. "
                "Work and marks are kept under the folder's name, so if you renamed it, name it "
                f"back. If it does not count, set assignments[{name!r}] = {{'weight': 0}} in "
                "course_config.py."
            )

    def timetable(self, name: str) -> Timetable:
        return Timetable(self.ledger(name), self.students, self._slip_days_before(name))

    def standings(self, name: str) -> list[Standing]:
        """Return where each student stands, in the order of their ids."""
        ledger = self.ledger(name)
        refuse_unknown_bonus(ledger, ledger.questions)
        return self.scorer(name).all()

    def scorer(self, name: str) -> Standings:
        return Standings(self.ledger(name), self.students, self.timetable(name))

    def _slip_days_before(self, name: str) -> Counter[int]:
        """Slip days are spent in the order of the deadlines."""
        spent, revisions = Counter[int](), self._db.revisions
        if not self.course.settings.late.slip_days or not (own := self._due(name)):
            return spent
        dues = sorted((due, it) for it in self.assignments if (due := self._due(it)))
        basis = [revisions[COURSE]]
        for earlier in (it for due, it in dues if (due, it) < (own, name)):
            basis = [*basis, revisions[earlier]]
            if earlier not in self._slip_days or self._slip_days[earlier][0] != basis:
                table = Timetable(self.ledger(earlier), self.students, spent)
                more = Counter({it: table.of(it).slip_days for it in table.attempts})
                self._slip_days[earlier] = basis, spent + more
            spent = self._slip_days[earlier][1]
        return spent

    def _due(self, name: str) -> datetime | None:
        if name not in self._dues or self._dues[name][0] != self._db.revisions[name]:
            due = self.ledger(name).due
            self._dues[name] = self._db.revisions[name], due
        return self._dues[name][1]

    def under_way(self) -> list[str]:
        """Return the assignments that have been released, or that have submissions."""
        known = known_assignments(self._db)
        return [
            name
            for name in self.assignments
            if name in known or self.course.submitters(name) or self.stored(name).attempts
        ]

    def flagged(self, name: str) -> set[str]:
        """Return the students whose work is flagged in formgrader."""
        return set(read_flags(self._db, name))

    @contextlib.contextmanager
    def change(self, *assignments: str) -> Iterator[None]:
        """Make one change, all of it or none, and then write the copies.

        The copies of the named assignments are always looked at, and others if they are behind.
        """
        if self._db.read_only:
            with self._db.transaction():
                yield
            return
        with lock(self.course, "gradebook"):
            self._forget()
            self._outside_changes = self._db.outside_changes()
            self.unfinished = self._behind(())
            for name in self._behind(assignments):
                self.ledger(name)
            try:
                with self._db.transaction():
                    yield
            except UserError:  # the change is refused, but an earlier one may have been stopped
                self._forget()
                self._write_copies(self.unfinished)
                raise
            self._write_copies(self._behind(assignments))

    @contextlib.contextmanager
    def saving_results(self, name: str) -> Iterator[None]:
        """Make one small change, and leave the copies to the next `change`."""
        with self._db.transaction():
            self._db.save_copy(name, "", replace(self._db.synced(name), state=""))
            yield

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        """The facts that are added in here can be undone together."""
        self._db.run = self._db.next_id()
        try:
            yield
        finally:
            self._db.run = 0

    def _behind(self, named: tuple[str, ...]) -> list[str]:
        edited, latest = triggers.edited_assignments(self._db), self._db.latest_facts()
        return [
            name
            for name in self.assignments
            if name in named
            or name in edited
            or (name in latest and self._db.synced(name).state != self._state(name, latest))
        ]

    def _state(self, name: str, latest: dict[str, int]) -> str:
        """Return a digest of all that an assignment's copies follow."""
        course = self.course
        facts = [latest.get(it) for it in (name, COURSE)]
        if course.settings.late.slip_days:
            facts.append(max(latest.values(), default=0))
        settings = course.settings, course.prefers_on_time, settings_fingerprint(course, name)
        return digest(facts, settings)[:16]

    def _write_copies(self, names: list[str]) -> None:
        db = self._db
        for name in names:
            with db.transaction():
                note_settings(self.ledger(name))
        for name in names:
            ledger, standings = self.ledger(name), self.scorer(name).all()
            folders = FolderCopies(ledger)
            folders.write(standings)
            with db.transaction():
                if edits.take_in(ledger, self.students):  # formgrader was used meanwhile
                    standings = self.scorer(name).all()
                for note in folders.notes:
                    note()
                synced = db.synced(name)
                with triggers.own_writes(db):
                    now = table_copies.write_assignment(ledger, self.students, standings, synced)
                self._write_students()
                # The site and `grade` save without the lock, so the copies may be behind already.
                is_level = db.outside_changes() == self._outside_changes
                now = replace(now, state=self._state(name, db.latest_facts()) if is_level else "")
                if now != synced:
                    db.save_copy(name, "", now)
        if not names:
            self._write_students()

    def _write_students(self) -> None:
        with self._db.transaction():
            edits.take_in_students(self._db, self.students)
            with triggers.own_writes(self._db):
                table_copies.write_students(self._db, self.students)


@contextlib.contextmanager
def reading(course: Course, details: bool = True) -> Iterator[Gradebook]:
    """Open the gradebook so that nothing on disk changes, whatever is done with it."""
    with connect(course.gradebook, read_only=True) as db:
        formats.begin(db, course)
        yield Gradebook(course, db, details)


@contextlib.contextmanager
def opened(course: Course) -> Iterator[Gradebook]:
    """Open the gradebook for several changes. It is created, or upgraded, first."""
    course.refuse_overlaps()
    keep_out_of_git(course)
    with contextlib.ExitStack() as stack:
        with lock(course, "gradebook"):
            is_new = formats.create_if_missing(course)
            db = stack.enter_context(connect(course.gradebook, read_only=False))
            db.user = course.user or db.user
            book = Gradebook(course, db, details=True)
            with formats.upgrading(db, course, is_new) as names:
                _ = book.students
                for name in names:
                    book.ledger(name)
        yield book


@contextlib.contextmanager
def writing(course: Course, *assignments: str) -> Iterator[Gradebook]:
    """Open the gradebook for one change."""
    with opened(course) as book, book.change(*assignments):
        yield book


def catch_up(course: Course, *assignments: str) -> None:
    """Save what others changed in the copies, and bring the copies up to date."""
    with writing(course, *assignments):
        pass


def lock(course: Course, name: str) -> FileLock:
    """Return a lock that the system frees when its holder dies."""
    return FileLock(course.root / ".autograder" / f"{name}.lock")
