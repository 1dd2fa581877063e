"""The coordinator's end of its judges: one process for each core, replaced if it dies."""

import contextlib
import os
import queue
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import msgspec

from autograder.errors import UserError
from autograder.judge.probing.jobs import Probe, Probed
from autograder.records import Assignment, Graded, OtherAnswer, Result, Submission
from autograder.sandbox.outside.kernels import ONE_THREAD, find_kernel

Job = Submission | OtherAnswer | Probe
Tag = TypeVar("Tag")
TRIES = 3
WORKER = "autograder.judge.workers.worker"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def read_reply(job: Job, message: bytes) -> Graded:
    return msgspec.msgpack.decode(message, type=Probed if isinstance(job, Probe) else Graded)


class JudgeProcess:
    def __init__(self, assignment: Assignment, shelf: int) -> None:
        self.assignment, self.shelf = assignment, shelf
        self.running: tuple[subprocess.Popen[bytes], socket.socket, Connection] | None = None
        self.closed = False
        self.lock = threading.Lock()

    def judge(self, job: Job) -> Graded:
        for _ in range(TRIES):
            try:
                connection = self.start()
                with contextlib.suppress(BrokenPipeError):  # it may have left its reason
                    connection.send_bytes(msgspec.msgpack.encode(job))
                graded = read_reply(job, connection.recv_bytes())
            except (EOFError, OSError):
                reason = "The judge's process died, or a check ran past limits.notebook_seconds."
                graded = Graded(Result("grader error", reason=reason), retry=True)
            if not graded.retry:
                break
            self._stop()
        return graded

    def start(self) -> Connection:
        with self.lock:
            if self.closed:
                raise EOFError
            if self.running is not None:
                return self.running[2]
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", WORKER, str(self.shelf)],
                    pass_fds=[self.shelf],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    env={**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0"},
                    start_new_session=True,  # Ctrl-C is for the coordinator
                )
            connection = Connection(os.dup(ours.fileno()))
            self.running = process, ours, connection
        connection.send_bytes(msgspec.msgpack.encode(self.assignment))
        return connection

    def close(self) -> None:
        self.closed = True
        self._stop()

    def _stop(self) -> None:
        with self.lock:
            running, self.running = self.running, None
        if running:
            process, end, _ = running
            with end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            process.kill()
            process.wait()


class Pool:
    """Judges on this machine. They start when the first job needs them."""

    def __init__(self, assignment: Assignment, size: int | None = None) -> None:
        if sys.platform == "win32":
            raise UserError("Running notebooks for grading needs Linux, WSL2 or macOS.")
        for notebook in assignment.source.notebooks:
            find_kernel(notebook.kernel)
        self.size = size or cores()
        self.shelf = tempfile.TemporaryFile()  # noqa: SIM115
        self.judges = [JudgeProcess(assignment, self.shelf.fileno()) for _ in range(self.size)]
        self.idle: queue.LifoQueue[JudgeProcess] = queue.LifoQueue()
        for judge in self.judges:
            self.idle.put(judge)
        self.threads = ThreadPoolExecutor(self.size)

    def judge(self, job: Job) -> Graded:
        judge = self.idle.get()
        try:
            return judge.judge(job)
        finally:
            self.idle.put(judge)

    def run(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Graded]]:
        return as_finished(jobs, lambda job: self.threads.submit(self.judge, job), 2 * self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        for judge in self.judges:
            judge.close()
        self.threads.shutdown(cancel_futures=True)
        self.shelf.close()


def as_finished(
    jobs: Iterable[tuple[Tag, Job]], submit: Callable[[Job], "Future[Graded]"], ahead: int
) -> Iterator[tuple[Tag, Graded]]:
    """Yield results as they come.

    Only `ahead` jobs are in memory at once, however large the class.
    """
    waiting, running = iter(jobs), dict[Future[Graded], Tag]()
    while True:
        running.update({submit(job): tag for tag, job in islice(waiting, ahead - len(running))})
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()
