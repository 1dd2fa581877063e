"""What the site keeps in memory is always what a fresh reader would find."""

import contextlib
import random
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from class_site import ROSTER
from classroom import BLANK, LAB, Judges, sql

from autograder.course.source import for_judge
from autograder.errors import UserError
from autograder.gradebook import attempts, marks
from autograder.gradebook.book import catch_up, opened, reading
from autograder.gradebook.facts import Extension, Preference, Preview
from autograder.gradebook.live import SharedBook
from autograder.grading.queue import Queue
from autograder.grading.recording import Recorder
from autograder.intake.uploads import hand_in
from autograder.marking import rubrics

NAMES, PEOPLE = [LAB, "lab3", "lab4"], ["ada", "ben", "cho", "dev"]
DUES = {name: datetime(2021, 3, 4 + 7 * n, tzinfo=UTC) for n, name in enumerate(NAMES)}


@pytest.fixture
def books(room):
    """Two sites' gradebooks, on a course with slip days."""
    shutil.copytree(room.home / "source/lab3", room.home / "source/lab4")
    dues = {name: {"due": f"{due:%Y-%m-%d %H:%M}+00:00"} for name, due in DUES.items()}
    room.configure(f"assignments = {dues}\nlate['slip_days'] = 3")
    room.roster(ROSTER)
    for name in NAMES:
        room.run("release", name)
        room.run("publish", name)
    both = [SharedBook(room.course), SharedBook(room.course)]
    yield both
    for it in both:
        it.close()


def upload(shared, who, content, name=LAB, hours=-1):
    with shared.reading() as book:
        key = book.students.labelled(who).key
    time = DUES[name] + timedelta(hours=hours)
    return hand_in(shared, name, key, [("lab2.ipynb", content.encode())], time)


def assert_fresh(shared, queue, room, names=NAMES):
    with shared.reading() as book:
        kept = [(book.standings(it), queue.of(book, it)) for it in names]
    with reading(room.course) as book:
        assert [it for it, _ in kept] == [book.standings(it) for it in names]
    with contextlib.closing(SharedBook(room.course)) as new, new.reading() as book:
        assert [it for _, it in kept] == [Queue().of(book, it) for it in names]


class Steps:
    """Each public method is something that may happen next."""

    def __init__(self, room, books, chance):
        self.room, self.books, self.chance, self.pick = room, books, chance, chance.choice

    def _work(self):
        return f"{self.pick('268')} {self.pick(['yes', 'no', BLANK])}"

    @contextlib.contextmanager
    def _somebody(self, name):
        with self.pick(self.books).writing("mo") as book:
            working = [it for it in book.standings(name) if it.timing.work]
            yield book, book.ledger(name), self.pick(working)

    def upload(self, name):
        hours = self.pick([-5, -1, 3, 30, 60, 200]) + self.chance.random()
        upload(self.pick(self.books), self.pick(PEOPLE), self._work(), name, hours)

    def result(self, name):
        with self._somebody(name) as (book, ledger, one):
            attempt = self.pick(one.timing.work.attempts[-2:])
            judges = Judges(for_judge(ledger.course, ledger.source, True))
            reply = judges.judge(attempts.submission_of(ledger, attempt))
            Recorder(book, ledger).record(attempt, one, "key", reply)

    def preview(self, name):
        with self._somebody(name) as (_, ledger, one):
            files = self.pick(one.timing.work.attempts).files
            ledger.add(Preview(files, ledger.version.fingerprint, "kept"))

    def mark(self, name):
        with self._somebody(name) as (_, ledger, one):
            for seen in one.scores:
                given = {"score": self.pick([0, 1, None])}
                if not seen.question.is_automatic:
                    rubrics.settle_rubric(ledger, seen.question)
                    given = {"score": 0, "items": (self.pick([1, 2]),)}
                marks.give(ledger, one.graded, seen, **given)

    def rubric(self, name):
        with self._somebody(name) as (_, ledger, _):
            question = ledger.questions[-1]
            code = self.pick(["", *map(rubrics.item_code, rubrics.rubric(ledger, question))])
            rubrics.save_item(
                ledger, question, code, str(self.chance.random()), self.pick("012"), ""
            )

    def decision(self, name):
        with self._somebody(name) as (_, ledger, one):
            later = Extension(one.student.key, seconds=self.pick([None, 86400]))
            ledger.add(self.pick([later, Preference(self.pick(one.timing.work.attempts).id)]))

    def refused(self, name):
        with pytest.raises(UserError), self._somebody(name) as (book, ledger, one):
            ledger.add(Extension(one.student.key, seconds=9 * 86400))
            book.standings(NAMES[-1])
            raise UserError("It is rolled back.")

    def command(self, name):
        who = self.pick(PEOPLE)
        arguments = [
            ("grade", name),
            ("extend", name, who, f"--days={self.pick('12')}"),
            ("excuse", name, who),
            ("publish", name, "--feedback", "--now"),
        ]
        self.room.run(*self.pick(arguments))

    def collect(self, name):
        self.room.collect({f"{self.pick([*PEOPLE, 'eve'])}/lab2.ipynb": self._work()}, name)

    def groups(self, name):
        rows = "".join(f"{who},{self.pick('ABC')}\n" for who in PEOPLE)
        self.room.roster(f"login,group\n{rows}", "--groups", name)

    def release(self, name):
        (self.room.home / "source" / name / "most.txt").write_text(self.pick("58"))
        self.room.run("release", name)

    def settings(self, name):
        counts = self.pick(["latest", "latest on time"])
        self.room.configure(f"late.update(slip_days={self.pick('0134')}, counts={counts!r})")

    def formgrader(self, name):
        self.room.mark("why", self.pick([0, 1, 2]), self.pick(PEOPLE), assignment=name)

    def copies(self, name):
        self.pick(self.books).write_copies()


WEIGHTS = {"upload": 12, "result": 8, "mark": 5, "preview": 3, "command": 2}
STEPS = [it for it in vars(Steps) if it[0] != "_" for _ in range(WEIGHTS.get(it, 1))]


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(it, marks=pytest.mark.slow) for it in range(2, 12))]
)
def test_kept_standings_and_queue_equal_fresh_ones_and_the_copies_come_level(room, books, seed):
    chance, queues = random.Random(seed), {it: Queue() for it in books}
    steps = Steps(room, books, chance)
    for name in NAMES:
        steps.upload(name)
    for _ in range(80):
        getattr(steps, chance.choice(STEPS))(chance.choice(NAMES))
        shared = chance.choice(books)  # so the other falls behind by several steps
        assert_fresh(shared, queues[shared], room, chance.sample(NAMES, 2))

    books[0].write_copies()
    with opened(room.course) as book, book.change():
        assert not book.unfinished
    with books[1].reading() as book:
        standings = {name: book.standings(name) for name in NAMES}
    with room.nbgrader() as theirs:
        for name, own in standings.items():
            working = {it.label: it.timing.work.attempt for it in own if it.timing.work}
            kept = {who: attempts.files_of(room.course, name, it) for who, it in working.items()}
            assert room.work(name) == {who: it["lab2.ipynb"].decode() for who, it in kept.items()}
            for one in (it for it in own if it.raw_score is not None):
                assert theirs.find_submission(name, one.label).score == one.raw_score


def test_a_partner_who_spends_slip_days_moves_the_groups_later_deadline(room, books):
    room.roster("login,group\nada,One\nben,One\n", "--groups", "lab4")
    queue = Queue()
    upload(books[0], "ben", "8", "lab4", hours=30)
    assert_fresh(books[0], queue, room)
    upload(books[1], "ada", "8", LAB, hours=30)
    assert_fresh(books[0], queue, room)
    with books[0].reading() as book:
        assert book.standing("lab4", book.students.labelled("ben").key).late == timedelta(hours=6)


def test_a_save_beside_the_site_changes_only_the_standing_that_it_is_about(books):
    upload(books[0], "ada", "8")
    with books[0].reading() as book:
        before = book.standings(LAB), book.standings("lab3")
    upload(books[1], "ben", "6")
    with books[0].reading() as book:
        pairs = zip(before[0], book.standings(LAB), strict=True)
        assert [new.label for old, new in pairs if new is not old] == ["ben"]
        assert book.standings("lab3") is before[1]


@pytest.mark.parametrize("put_back", [shutil.copyfile, shutil.move])
def test_a_backup_that_is_put_back_is_read_afresh(room, books, put_back):
    backup, queue = shutil.copy(room.course.gradebook, room.scratch), Queue()
    upload(books[0], "ada", "8")
    assert_fresh(books[0], queue, room)
    put_back(backup, room.course.gradebook)
    for who in ["ben", "cho"]:  # the first takes the id that ada's had
        upload(books[1], who, "6")
    assert_fresh(books[0], queue, room)
    assert room.marks()["ada"] == "missing"


def test_the_copies_follow_the_settings_as_they_are_now(room, books):
    room.configure("assignments['lab2']['due'] = '2021-04-01 12:00+00:00'")
    books[0].write_copies()
    with room.nbgrader() as theirs:
        assert theirs.find_assignment(LAB).duedate == datetime(2021, 4, 1, 12)


def test_nothing_is_saved_in_the_middle_of_a_reading(room, books):
    with books[0].reading(), contextlib.closing(sqlite3.connect(room.course.gradebook, 0)) as other:
        other.execute("UPDATE student SET first_name = 'Other'")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.commit()
    sql(room.home, "UPDATE student SET first_name = 'Adele' WHERE id = 'ada'")
    with books[0].reading() as book:
        assert book.students.labelled("ada").person.first == "Adele"


def test_a_reading_and_a_change_in_another_thread_do_not_wait_for_each_other(room, monkeypatch):
    """The change cannot save until the reading ends, and both need the students."""
    monkeypatch.setattr("autograder.gradebook.database.BUSY_SECONDS", 3)
    shared, changing, reading = SharedBook(room.course), threading.Event(), threading.Event()
    monkeypatch.setattr(
        "autograder.gradebook.formats.convert_students",
        lambda db, students: changing.set() or reading.wait(10),
    )
    with contextlib.closing(shared), ThreadPoolExecutor(1) as threads:
        change = threads.submit(catch_up, room.course)
        assert changing.wait(10)
        with shared.reading() as book:
            reading.set()
            assert book.students is not None
        assert change.exception() is None
