"""The site's judges. They stay running between submissions, since starting takes seconds."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from autograder.course.source import (
    for_judge,
    given_files,
    settings_fingerprint,
    source_fingerprint,
)
from autograder.errors import UserError
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.grading.batch import Options, judges_for, result_key
from autograder.judge.notebook.visible import visible_part
from autograder.judge.workers.pool import Pool, cores

if TYPE_CHECKING:
    from autograder.judge.workers.cluster import Cluster

MOST_KEPT = 4  # sets of judges that are not in use
IDLE_SECONDS = 3600


def basis_of(ledger: Ledger) -> tuple[object, ...]:
    """Return what a result is about. The judges are replaced when it changes."""
    assert ledger.version and ledger.source
    settings = settings_fingerprint(ledger.course, ledger.name)
    return ledger.version.id, ledger.db.source_digests(ledger.name), settings


@dataclass
class Judges:
    """Those of one version of an assignment, with or without its hidden tests."""

    basis: tuple[object, ...]
    pool: "Pool | Cluster | None" = None
    key_of: Callable[[Attempt], str] = lambda attempt: ""
    users: int = 0
    used_at: float = 0
    starting: threading.Lock = field(default_factory=threading.Lock)
    stack: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)


class WarmJudges:
    def __init__(self, options: Options) -> None:
        self.options, self.size = options, options.jobs or cores()
        self._kept: list[tuple[tuple[str, bool], Judges]] = []  # the latest last
        self._lock, self._closed = threading.Lock(), False

    def has(self, name: str, visible: bool) -> bool:
        return any(purpose == (name, visible) for purpose, _ in self._kept)

    @contextlib.contextmanager
    def using(self, ledger: Ledger, basis: tuple[object, ...], visible: bool) -> Iterator[Judges]:
        purpose = ledger.name, visible
        with self._lock:
            fitting = (it for own, it in self._kept if (own, it.basis) == (purpose, basis))
            if (judges := next(fitting, None)) is None:
                self._kept.append((purpose, judges := Judges(basis)))
            judges.users += 1
        try:
            with judges.starting:
                if judges.pool is None and not self._closed:
                    self._start(judges, ledger, visible)
            yield judges
        finally:
            with self._lock:
                judges.users, judges.used_at = judges.users - 1, time.monotonic()

    def drop(self, judges: Judges) -> None:
        """The next job gets new ones."""
        judges.basis = ()

    def tidy(self) -> None:
        """Stop the judges that are out of date, or that have long been idle."""
        with self._lock:
            latest = dict(self._kept)
            idle = sorted(
                (it for it in self._kept if not it[1].users), key=lambda it: -it[1].used_at
            )
            stopping = [
                (purpose, judges)
                for rank, (purpose, judges) in enumerate(idle)
                if rank >= MOST_KEPT
                or latest[purpose] is not judges
                or time.monotonic() - judges.used_at > IDLE_SECONDS
            ]
            self._kept = [it for it in self._kept if not any(it[1] is old for _, old in stopping)]
        for _, judges in stopping:
            judges.stack.close()

    def close(self) -> None:
        self._closed = True
        for _, judges in list(self._kept):
            with judges.starting:
                judges.stack.close()

    def _start(self, judges: Judges, ledger: Ledger, visible: bool) -> None:
        course, name, source = ledger.course, ledger.name, ledger.source
        assert source and ledger.version
        assignment = for_judge(course, source, confined=True)
        if visible:
            assignment = visible_part(assignment)
        else:
            files = given_files(course, course.path("source", name))
            if source_fingerprint(source, files) != ledger.version.fingerprint:
                raise UserError(
                    f"Files in {course.path('source', name)} have changed since the release. "
                    f"Run `autograder release {name}`, or put them back."
                )
            judges.key_of = result_key(ledger, assignment)
        # First results start beside whatever else is running. A judge starts when it is needed.
        options = replace(self.options, jobs=2 * self.size)
        pool = judges_for(assignment, options)
        judges.stack.enter_context(pool)
        judges.pool = pool
        if self.options.scheduler and not self.options.jobs:
            self.size = max(1, pool.size)
