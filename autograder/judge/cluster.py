"""Judges on a Dask cluster. Each worker keeps a `Pool`, and gets everything it needs by message."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Self

import msgspec
from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from autograder.errors import UserError
from autograder.judge.environment import environment
from autograder.judge.pool import Job, Pool, Tag
from autograder.records import Assignment, Graded, Result
from autograder.sandbox.host import obstacle


class Judges(WorkerPlugin):
    """Dask installs this on every worker, also on one that joins in the middle of a batch."""

    def __init__(self, assignment: Assignment) -> None:
        self.name = f"autograder-{uuid.uuid4().hex}"
        self.assignment = msgspec.msgpack.encode(assignment)
        self.libraries = environment(assignment.master)
        self.pool: Pool | None = None
        self.refusal = ""

    async def setup(self, worker: Any) -> None:
        assignment = msgspec.msgpack.decode(self.assignment, type=Assignment)
        self.refusal = await asyncio.to_thread(self._unfit, assignment)
        if not self.refusal:
            self.pool = Pool(assignment, worker.state.nthreads)
            # Jobs ask for this resource, so they never reach a worker that was refused.
            await worker.set_resources(**{self.name: worker.state.nthreads})

    def teardown(self, worker: Any) -> None:
        if self.pool:
            self.pool.__exit__()

    def _unfit(self, assignment: Assignment) -> str:
        if assignment.confined and (why := obstacle()):
            return f"it cannot confine submissions ({why})"
        try:
            own = set(environment(assignment.master))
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


def _refusal(name: str, dask_worker: Any) -> str:
    return str(getattr(dask_worker.plugins.get(name), "refusal", ""))


class Cluster:
    def __init__(self, assignment: Assignment, address: str, say: Callable[[str], None]) -> None:
        self.judges, self.say = Judges(assignment), say
        self.refused: set[str] = set()
        try:
            self.client: Any = Client(address, set_as_default=False, timeout=15)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Start one with `dask scheduler`, and give its address, like tcp://host:8786."
            ) from None

    def run(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Graded]]:
        try:
            self.client.register_plugin(self.judges)
        except ImportError as error:
            raise UserError(
                f"Install autograder on the scheduler and each worker: {error}"
            ) from None
        name, waiting, tags = self.judges.name, iter(jobs), dict[str, Tag]()
        running: Any = as_completed(loop=self.client.loop)
        ahead, finished = self._capacity(), 0
        while True:
            while len(tags) < ahead and (pair := next(waiting, None)):
                job = msgspec.msgpack.encode(pair[1])
                future = self.client.submit(_judge, name, job, pure=False, resources={name: 1})
                tags[future.key] = pair[0]
                running.add(future)
            if not tags:
                return
            future = next(running)
            try:
                graded = msgspec.msgpack.decode(future.result(), type=Graded)
            except KilledWorker:
                reason = "Several workers died while they had this submission."
                graded = Graded(Result("grader error", reason=reason), retry=True)
            except (OSError, CancelledError) as error:
                raise UserError(
                    f"Lost the Dask scheduler ({error}). Finished work is kept: run this again."
                ) from None
            yield tags.pop(future.key), graded
            finished += 1
            if finished % ahead == 0:
                ahead = self._capacity()

    def _capacity(self) -> int:
        """How many jobs to keep on the cluster. Reports the workers that were refused."""
        refusals = self.client.run(_refusal, self.judges.name, on_error="ignore")
        for worker, why in refusals.items():
            if why and worker not in self.refused:
                self.refused.add(worker)
                self.say(f"Refused the worker {worker}: {why}.")
        if not refusals:
            self.say("Waiting for a worker to join the cluster.")
        elif all(refusals.values()):
            raise UserError(
                "Every worker was refused. Start workers with this environment, on Linux."
            )
        return max(4, 2 * int(sum(self.client.nthreads().values())))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be gone
            self.client.unregister_worker_plugin(self.judges.name)
        self.client.close()
