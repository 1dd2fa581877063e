"""Grades beside the site, for as long as it runs, and brings the copies up to date in a lull."""

import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from filelock import Timeout

from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import lock
from autograder.gradebook.facts import Preview
from autograder.gradebook.live import LiveBook, SharedBook
from autograder.grading.batch import Options
from autograder.grading.previews import keep_preview
from autograder.grading.queue import Queue, Task, Urgency
from autograder.grading.recording import NO_FILES, Recorder
from autograder.grading.warm import WarmJudges, basis_of
from autograder.judge.notebook.versions import blank, version
from autograder.records import Graded, Result, Submission

BY = "the site"
LOOK_SECONDS = 2  # between looks for work that a command has brought
LULL_SECONDS = 15
PAUSE_SECONDS = 30  # after a failure of our own
TRIES = 3
log = logging.getLogger(__name__)


class Background:
    """`obstacle` says why this host must not run students' code, if it must not."""

    def __init__(
        self, shared: SharedBook, options: Options, obstacle: str, gives_way: bool
    ) -> None:
        self.gives_way = gives_way
        self.shared, self.obstacle, self.judges = shared, obstacle, WarmJudges(options)
        self.problems: dict[tuple[str, bool], str] = {}  # by assignment and `Task.visible`
        self.queue: Sequence[Task] = ()  # with those that are running
        self._running: dict[object, Task] = {}
        self._paused: dict[object, float] = {}  # until when, for a task or for all of its kind
        self._tried_on: dict[tuple[str, bool], object] = {}  # the basis of the latest try
        self._failures = Counter[object]()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self._own = lock(shared.course, "site")

    def start(self) -> None:
        self._spawn(self._write_copies)
        if not self.obstacle:
            self._spawn(self._dispatch)

    def wake(self) -> None:
        self._wake.set()

    def warm(self, name: str) -> None:
        """Start a judge now, because a student is about to hand in."""
        if not self.obstacle and not self.judges.has(name, visible=True):
            self._spawn(partial(self._warm, name))

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self.judges.close()
        for thread in list(self._threads):
            thread.join(5)

    def _spawn(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        self._threads = [*(it for it in self._threads if it.is_alive()), thread]

    def _write_copies(self) -> None:
        while not self._stopping.wait(LOOK_SECONDS):
            changed_at = self.shared.changed_at
            if changed_at and time.monotonic() - changed_at > LULL_SECONDS:
                try:
                    self.shared.write_copies()
                except (UserError, OSError) as error:
                    log.warning(f"submitted/ and nbgrader's tables are behind: {error}")

    def _dispatch(self) -> None:
        queue = Queue()
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                with self.shared.reading() as book:
                    self.queue = queue.waiting(book)
                    self._resume_if_released(book)
                    if self._is_the_grader():
                        self._start_tasks()
                self.judges.tidy()
            except Exception as error:  # the next look may go better, and nothing else would grade
                log.warning(f"Grading waits: {error}", exc_info=not isinstance(error, UserError))
            self._wake.wait(LOOK_SECONDS)
            self._stopping.wait(0.02)  # many uploads at once need only one look
        self._own.release(force=True)

    def _resume_if_released(self, book: LiveBook) -> None:
        """A new release may have mended what grading was waiting for."""
        for name, visible in list(self.problems):
            if self._tried_on.get((name, visible)) != basis_of(book.ledger(name)):
                self._paused.pop((name, visible), None)

    def _is_the_grader(self) -> bool:
        """Only one site grades a course. `mark` does so only while `serve` is not there to."""
        if self.gives_way and not self.queue:
            self._own.release(force=True)
        elif not self._own.is_locked:
            with contextlib.suppress(Timeout):
                self._own.acquire(timeout=0)
        return self._own.is_locked

    def _start_tasks(self) -> None:
        """A task waits only for those that are as urgent, so repeats hold up no first result."""
        now, size = time.monotonic(), self.judges.size
        if self.judges.options.scheduler:  # a cluster cannot run more than its threads
            room = {it: max(1, size - it) for it in Urgency}
        else:
            room = dict.fromkeys(Urgency, size)
        for task in self.queue:
            running = list(self._running.values())
            pauses = (self._paused.get(it, 0) for it in (task.key, (task.assignment, task.visible)))
            has_one = any(
                (it.student, it.visible) == (task.student, task.visible) for it in running
            )
            if task.key in self._running or max(pauses) > now or has_one:
                continue
            if sum(it.urgency <= task.urgency for it in running) >= room[task.urgency]:
                return
            if task.urgency == Urgency.MARKS and self._is_a_command_grading():
                return
            self._running[task.key] = task
            self._spawn(partial(self._do, task))

    def _is_a_command_grading(self) -> bool:
        try:
            with lock(self.shared.course, "grade").acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _do(self, task: Task) -> None:
        kind = task.assignment, task.visible
        try:
            self._grade(task)
            self.problems.pop(kind, None)
        except Exception as error:
            is_known = isinstance(error, UserError | OSError)
            self._paused[kind if is_known else task.key] = time.monotonic() + PAUSE_SECONDS
            if not self._stopping.is_set():
                self.problems[kind] = str(error) or type(error).__name__
                log.warning(f"Grading {task.assignment} waits: {error}", exc_info=not is_known)
        finally:
            del self._running[task.key]
            self.wake()

    def _grade(self, task: Task) -> None:
        with self.shared.reading() as book:
            ledger = book.ledger(task.assignment)
            basis = self._tried_on[task.assignment, task.visible] = basis_of(ledger)
        submission = attempts.submission_of(ledger, task.attempt)
        reply, key = None, ""
        if submission:
            with self.judges.using(ledger, basis, task.visible) as judges:
                assert judges.pool
                try:
                    reply, key = judges.pool.judge(submission), judges.key_of(task.attempt)
                except UserError:  # the cluster is gone
                    self.judges.drop(judges)
                    raise
        if self._stopping.is_set() or (reply and reply.retry and self._tries_again(task)):
            return
        with self.shared.writing(BY) as book:
            ledger = book.ledger(task.assignment)
            if basis_of(ledger) != basis or not ledger.version:  # it was released again meanwhile
                return
            if task.visible:
                shown = reply or Graded(Result("unreadable", reason=NO_FILES))
                kept = keep_preview(ledger.course, ledger.name, shown)
                ledger.add(Preview(task.attempt.files, ledger.version.fingerprint, kept))
            elif reply:
                one = book.standing(task.assignment, task.student)
                Recorder(book, ledger).record(task.attempt, one, "" if reply.retry else key, reply)
            else:
                one = book.standing(task.assignment, task.student)
                Recorder(book, ledger).record_missing_files(task.attempt, one)
                self._paused[task.key] = time.monotonic() + 100 * PAUSE_SECONDS

    def _tries_again(self, task: Task) -> bool:
        """The fault may pass. If it does not, the result says that it is the grader's."""
        self._failures[task.key] += 1
        if self._failures[task.key] % TRIES == 0:
            return False
        self._paused[task.key] = time.monotonic() + PAUSE_SECONDS
        return True

    def _warm(self, name: str) -> None:
        with contextlib.suppress(UserError, OSError):  # the first real task will report it
            with self.shared.reading() as book:
                ledger = book.ledger(name)
                basis = basis_of(ledger)
            assert ledger.source
            with self.judges.using(ledger, basis, visible=True) as judges:
                if judges.pool:
                    judges.pool.judge(Submission(version(ledger.source, blank)))
