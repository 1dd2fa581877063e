"""Grades beside the site, for as long as it runs, and brings the copies up to date in a lull.

One thread, the dispatcher, decides what runs and what pauses. Each task has a thread of its own,
which saves the result and then tells the dispatcher how it ended.
"""

import contextlib
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import partial

from filelock import Timeout

from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import lock
from autograder.gradebook.facts import Preview
from autograder.gradebook.live import SharedBook
from autograder.grading.batch import Options
from autograder.grading.previews import keep_preview
from autograder.grading.queue import Queue, Task, Urgency, in_order
from autograder.grading.recording import NO_FILES, Recorder
from autograder.grading.warm import Basis, WarmJudges, basis_of, purpose_of
from autograder.records import Graded, Result

BY = "the site"
LOOK_SECONDS = 2  # between looks for work that a command has brought
LULL_SECONDS = 15
PAUSE_SECONDS = 30  # after a failure of our own
SLOW_SECONDS = 10  # after which first results may start beside a task
TRIES = 3
log = logging.getLogger(__name__)


class TryAgain(Exception):
    """The judge failed on this task, and the fault may pass."""


class Background:
    """`obstacle` says why this host must not run students' code, if it must not."""

    def __init__(
        self, shared: SharedBook, options: Options, obstacle: str, gives_way: bool
    ) -> None:
        self.gives_way = gives_way
        self.shared, self.obstacle, self.judges = shared, obstacle, WarmJudges(options)
        self.problems: dict[tuple[str, bool], str] = {}  # by `Task.kind`
        self.queue: Sequence[Task] = ()  # with those that are running
        # What other threads leave for the dispatcher.
        self._ended = deque[tuple[Task, Exception | None]]()
        self._expected = deque[str](maxlen=1)
        self._wake, self._stopping = threading.Event(), threading.Event()
        # The dispatcher's own.
        self._running: dict[object, Task] = {}
        self._began: dict[object, float] = {}
        self._paused: dict[object, float] = {}  # until when, for a task or for all of its kind
        self._failures = Counter[object]()
        self._bases: dict[str, Basis] = {}  # of the assignments that have tasks
        self._said: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._own = lock(shared.course, "site")

    def start(self) -> None:
        loops = [self._write_copies] if self.obstacle else [self._write_copies, self._dispatch]
        self._threads = [threading.Thread(target=it, daemon=True) for it in loops]
        for thread in list(self._threads):
            thread.start()

    def wake(self) -> None:
        self._wake.set()

    def warm(self, name: str) -> None:
        """Start judges soon, because a student may be about to hand in."""
        if self.judges.cold(name):
            self._expected.append(name)
            self.wake()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self.judges.close()
        for thread in self._threads:
            thread.join(5)

    def _spawn(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        self._threads = [*(it for it in self._threads if it.is_alive()), thread]

    def _say(self, what: str, error: Exception) -> None:
        """Each fault is tried again and again, and told once."""
        if (text := f"{what}: {error}") not in self._said and not self._stopping.is_set():
            self._said.add(text)
            log.warning(text, exc_info=None if isinstance(error, UserError | OSError) else error)

    def _write_copies(self) -> None:
        while not self._stopping.wait(LOOK_SECONDS):
            changed_at = self.shared.changed_at
            if changed_at and time.monotonic() - changed_at > LULL_SECONDS:
                try:
                    self.shared.write_copies()
                except Exception as error:
                    self._say("submitted/ and nbgrader's tables are behind", error)

    def _dispatch(self) -> None:
        queue = Queue()
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                # In this order, so that a task which has saved its result never starts again.
                while self._ended:
                    self._end(*self._ended.popleft())
                self._look(queue)
                if self._is_the_grader():
                    self._start_tasks()
                if self._expected and not self._running and not self.problems:
                    self._spawn(partial(self._warm, self._expected.pop()))
                self.judges.tidy()
            except Exception as error:  # the next look may go better, and nothing else would grade
                self._say("Grading waits", error)
            self._stopping.wait(0.02)  # many uploads at once need only one look
            self._wake.wait(LOOK_SECONDS)
        self._own.release(force=True)

    def _look(self, queue: Queue) -> None:
        """Take one assignment at a time, so that a whole term never holds up a page."""
        with self.shared.reading() as book:
            names, tasks = book.assignments, []
        for name in names:
            began = time.monotonic()
            try:
                with self.shared.reading() as book:
                    own = queue.of(book, name)
                    basis = basis_of(book.ledger(name)) if own else None
            except UserError as error:
                self._say(f"Grading {name} waits", error)
                continue
            if basis and self._bases.setdefault(name, basis) != basis:  # that may have mended it
                self._bases[name] = basis
                for task in own:
                    self._paused.pop(task.key, None)
                    self._paused.pop(task.kind, None)
            tasks += own
            if time.monotonic() - began > 0.02:  # Python's locks do not take turns
                self._stopping.wait(0.02)
        self.queue = in_order(tasks)
        if self.problems:  # one is over when nothing waits for it
            kinds = {it.kind for it in self.queue}
            self.problems = {it: text for it, text in self.problems.items() if it in kinds}

    def _is_the_grader(self) -> bool:
        """Only one site grades a course. `mark` does so only while `serve` is not there to."""
        if self.gives_way and not self.queue:
            self._own.release(force=True)
        elif not self._own.is_locked:
            with contextlib.suppress(Timeout):
                self._own.acquire(timeout=0)
        return self._own.is_locked

    def _start_tasks(self) -> None:
        now = time.monotonic()
        self._paused = {it: until for it, until in self._paused.items() if until > now}
        for task in self.queue:
            if task.key in self._running or task.key in self._paused or task.kind in self._paused:
                continue
            running = self._running.values()
            if any((it.student, it.visible) == (task.student, task.visible) for it in running):
                continue
            if not self._has_room(task.urgency):
                return
            self._spawn(partial(self._do, task, self._failures[task.key] + 1 >= TRIES))
            self._running[task.key], self._began[task.key] = task, now

    def _has_room(self, urgency: Urgency) -> bool:
        """A task waits only for those that are as urgent, so repeats hold up no first result.

        At most three times `size` run at once. Judges keep the server's priority, since the limits
        on time charge a student for a tenth of any wait for a core.
        """
        size, running = self.judges.size, self._running.values()
        ahead = [it for it in running if it.urgency <= urgency]
        if urgency != Urgency.FIRST:
            if self.judges.options.scheduler:  # a cluster has only its threads, so some stay free
                ahead, size = list(running), max(1, size - urgency)
        elif len(running) < 2 * size:  # a few endless loops must not stop the class
            ahead = [it for it in ahead if time.monotonic() - self._began[it.key] < SLOW_SECONDS]
        return len(ahead) < size and not (urgency == Urgency.MARKS and self._is_a_command_grading())

    def _is_a_command_grading(self) -> bool:
        try:
            with lock(self.shared.course, "grade").acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _end(self, task: Task, error: Exception | None) -> None:
        del self._running[task.key], self._began[task.key]
        now = time.monotonic()
        if error is None:
            del self._failures[task.key]
            self.problems = {it: text for it, text in self.problems.items() if it != task.kind}
        elif isinstance(error, TryAgain):
            self._failures[task.key] += 1
            self._paused[task.key] = now + PAUSE_SECONDS * self._failures[task.key] ** 2
        else:  # the others try first, in case only this task is to blame
            self._paused[task.key] = now + 2 * PAUSE_SECONDS
            if isinstance(error, UserError | OSError):
                self._paused[task.kind] = now + PAUSE_SECONDS
            self.problems = self.problems | {task.kind: str(error) or type(error).__name__}
            self._say(f"Grading {task.assignment} waits", error)

    def _do(self, task: Task, is_last_try: bool) -> None:
        try:
            self._grade(task, is_last_try)
            self._ended.append((task, None))
        except Exception as error:
            self._ended.append((task, error))
        self.wake()

    def _grade(self, task: Task, is_last_try: bool) -> None:
        with self.shared.reading() as book:
            ledger = book.ledger(task.assignment)
            basis = basis_of(ledger)
        reply, key = None, ""
        if submission := attempts.submission_of(ledger, task.attempt):
            with self.judges.using(ledger, basis, purpose_of(task)) as judges:
                reply, key = judges.judge(submission), judges.key_of(task.attempt)
                if reply.retry:
                    judges.require_health()  # a fault of the host is not this work's result
            if reply.retry and not is_last_try:
                raise TryAgain
        if not self._stopping.is_set():
            self._save(task, basis, key, reply)

    def _save(self, task: Task, basis: Basis, key: str, reply: Graded | None) -> None:
        attempt = task.attempt
        with self.shared.writing(BY) as book:
            ledger = book.ledger(task.assignment)
            # It may have been released again meanwhile, or a backup may have been put back.
            same = ledger.all_attempts.get(attempt.id)
            if not same or same.files != attempt.files or basis_of(ledger) != basis:
                return
            assert ledger.version
            one, recorder = book.standing(ledger.name, task.student), Recorder(book, ledger)
            if task.visible:
                shown = reply or Graded(Result("unreadable", reason=NO_FILES))
                kept = keep_preview(ledger.course, ledger.name, shown)
                ledger.add(Preview(attempt.files, ledger.version.fingerprint, kept))
            elif reply is None:
                recorder.record_missing_files(attempt, one)
            elif not recorder.has(attempt, key):  # `grade` may have been quicker
                recorder.record(attempt, one, "" if reply.retry else key, reply)
        if reply is None and not task.visible:  # an earlier result may leave it in the queue
            raise TryAgain

    def _warm(self, name: str) -> None:
        with contextlib.suppress(UserError, OSError):  # the first real task will report it
            with self.shared.reading() as book:
                ledger = book.ledger(name)
                basis = basis_of(ledger)
            for purpose in self.judges.cold(name):
                with self.judges.using(ledger, basis, purpose) as judges:
                    judges.require_health()
