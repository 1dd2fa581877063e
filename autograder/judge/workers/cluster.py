"""Judges on a Dask cluster. Each worker keeps a `Pool`, and gets everything it needs by message."""

import asyncio
import contextlib
import queue
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, Self

import msgspec
from distributed import Client, KilledWorker, Status, WorkerPlugin, get_worker
from distributed.client import ClosedClientError

from autograder.errors import UserError
from autograder.judge.workers.environment import environment
from autograder.judge.workers.pool import Job, Pool, Tag
from autograder.records import Assignment, Graded, Result
from autograder.sandbox.outside.host import obstacle

RECOUNT_SECONDS = 5  # between looks at which workers there are


class Judges(WorkerPlugin):
    """Dask installs this on every worker, also on one that joins in the middle of a batch."""

    def __init__(self, assignment: Assignment) -> None:
        self.name = f"autograder-{uuid.uuid4().hex}"
        self.assignment = msgspec.msgpack.encode(assignment)
        self.libraries = environment(assignment.source)
        self.pool: Pool | None = None
        self.refusal = ""

    async def setup(self, worker: Any) -> None:
        assignment = msgspec.msgpack.decode(self.assignment, type=Assignment)
        self.refusal = await asyncio.to_thread(self._unfit, assignment)
        if not self.refusal:
            self.pool = Pool(assignment, worker.state.nthreads)
            # Jobs ask for this resource, so they never reach a worker that was refused.
            await worker.set_resources(**{self.name: worker.state.nthreads})
            # The scheduler looks again at jobs that found no worker only when a worker resumes.
            if worker.status == Status.running:
                worker.status = Status.paused
                worker.status = Status.running

    def teardown(self, worker: Any) -> None:
        if self.pool:
            self.pool.__exit__()

    def _unfit(self, assignment: Assignment) -> str:
        if assignment.confined and (why := obstacle()):
            return f"it cannot confine submissions ({why})"
        try:
            own = set(environment(assignment.source))
        except (UserError, ImportError) as error:
            return str(error)
        lacks, has = sorted(set(self.libraries) - own), sorted(own - set(self.libraries))
        parts = [
            f"{verb} {', '.join(names[:5])}"
            for verb, names in [("lacks", lacks), ("has", has)]
            if names
        ]
        return (
            f"its libraries differ from this machine's: it {' and '.join(parts)}" if parts else ""
        )


def _judge(name: str, job: bytes) -> bytes:
    judges: Any = get_worker().plugins[name]
    graded = judges.pool.judge(msgspec.msgpack.decode(job, type=Job))
    return msgspec.msgpack.encode(graded)


def _graded(future: Any) -> Graded:
    try:
        return msgspec.msgpack.decode(future.result(), type=Graded)
    except KilledWorker:
        reason = "Several workers died while they had this submission."
        return Graded(Result("grader error", reason=reason), retry=True)


def _refusal(name: str, dask_worker: Any) -> str:
    return str(getattr(dask_worker.plugins.get(name), "refusal", ""))


class Cluster:
    def __init__(self, assignment: Assignment, address: str, say: Callable[[str], None]) -> None:
        self.judges, self.say = Judges(assignment), say
        self.said: set[str] = set()
        try:
            self.client: Any = Client(address, set_as_default=False, timeout=15)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Start one with `dask scheduler`, and give its address, like tcp://host:8786."
            ) from None

    @property
    def size(self) -> int:
        return int(sum(self.client.nthreads().values()))

    def judge(self, job: Job) -> Graded:
        [(_, graded)] = self.run([(None, job)])
        return graded

    def run(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Graded]]:
        name, waiting, running = self.judges.name, iter(jobs), dict[Any, Tag]()
        finished: queue.Queue[Any] = queue.Queue()
        try:
            ahead, checked = self._capacity(first=True), time.monotonic()
            while True:
                for tag, job in islice(waiting, max(0, ahead - len(running))):
                    message = msgspec.msgpack.encode(job)
                    future = self.client.submit(
                        _judge, name, message, pure=False, resources={name: 1}
                    )
                    running[future] = tag
                    future.add_done_callback(finished.put)
                if not running:
                    return
                with contextlib.suppress(queue.Empty):
                    future = finished.get(timeout=RECOUNT_SECONDS)
                    yield running.pop(future), _graded(future)
                if time.monotonic() - checked > RECOUNT_SECONDS:
                    ahead, checked = self._capacity(), time.monotonic()
        except (OSError, CancelledError, ClosedClientError) as error:
            raise UserError(
                f"Lost the Dask scheduler ({error}). Finished work is kept: run this again."
            ) from None

    def _capacity(self, first: bool = False) -> int:
        """Return how many jobs to keep on the cluster.

        Report refused workers, and the lack of any.
        """
        refusals = self.client.run(_refusal, self.judges.name, on_error="ignore")
        news = [f"Refused the worker {worker}: {why}." for worker, why in refusals.items() if why]
        if all(refusals.values()) and not (first and refusals):
            news.append("Waiting for a suitable worker to join the cluster.")
        for text in news:
            if text not in self.said:
                self.said.add(text)
                self.say(text)
        if first and refusals and all(refusals.values()):
            raise UserError("Every worker was refused. Give them this environment, on Linux.")
        return max(4, 2 * self.size)

    def __enter__(self) -> Self:
        try:
            self.client.register_plugin(self.judges)
        except ImportError as error:
            raise UserError(
                f"Install autograder on the scheduler and each worker: {error}"
            ) from None
        return self

    def __exit__(self, *error: Any) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be gone
            self.client.unregister_worker_plugin(self.judges.name)
        self.client.close()
