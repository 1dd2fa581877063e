"""The site's judges. They stay running between submissions, since starting takes seconds."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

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
from autograder.grading.queue import Task, Urgency
from autograder.judge.notebook.versions import blank, version
from autograder.judge.notebook.visible import visible_part
from autograder.judge.workers.pool import Pool, cores
from autograder.records import Graded, Submission

if TYPE_CHECKING:
    from autograder.judge.workers.cluster import Cluster

MOST_KEPT = 6  # sets of judges that are not in use; an assignment has up to three
IDLE_SECONDS = 3600
STOPPING = "The site is stopping."
Basis = tuple[object, ...]
# First results have judges of their own, so that repeats cannot take all those that have started.
Purpose = Literal["first results", "repeats", "marks"]
VISIBLE: tuple[Purpose, ...] = ("first results", "repeats")


def purpose_of(task: Task) -> Purpose:
    if not task.visible:
        return "marks"
    return "first results" if task.urgency == Urgency.FIRST else "repeats"


def basis_of(ledger: Ledger) -> Basis:
    """Return what a result is about. The judges are replaced when it changes."""
    assert ledger.version and ledger.source
    settings = settings_fingerprint(ledger.course, ledger.name)
    return ledger.version.id, ledger.db.source_digests(ledger.name), settings


class Judges:
    """Those of one version of an assignment, with or without its hidden tests."""

    pool: "Pool | Cluster"

    def __init__(self, name: str, purpose: Purpose, basis: Basis) -> None:
        self.kind, self.basis = (name, purpose), basis
        self.key_of: Callable[[Attempt], str] = lambda attempt: ""
        self.users, self.used_at = 0, 0.0
        self.is_retired = False  # no new job comes to them
        self._lock, self._stack = threading.Lock(), contextlib.ExitStack()
        self._is_started = self._is_stopped = False

    def start(self, ledger: Ledger, options: Options) -> None:
        with self._lock:
            if self._is_stopped:
                raise UserError(STOPPING)
            if not self._is_started:
                self._start(ledger, options)
                self._is_started = True

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            self._stack.close()

    def judge(self, submission: Submission) -> Graded:
        return self.pool.judge(submission)

    def require_health(self) -> None:
        """Ask them about work that cannot be to blame."""
        if (reply := self.judge(self._blank)).retry:
            raise UserError(
                f"Grading keeps failing: {reply.result.reason} Try `autograder doctor`."
            )

    def _start(self, ledger: Ledger, options: Options) -> None:
        course, source, (name, purpose) = ledger.course, ledger.source, self.kind
        assert source and ledger.version
        assignment = for_judge(course, source, confined=True)
        if purpose in VISIBLE:
            assignment = visible_part(assignment)
        else:
            files = given_files(course, course.path("source", name))
            if source_fingerprint(source, files) != ledger.version.fingerprint:
                raise UserError(
                    f"Files in {course.path('source', name)} have changed since the release. "
                    f"Run `autograder release {name}`, or put them back."
                )
            self.key_of = result_key(ledger, assignment)
        self._blank = Submission(version(source, blank))
        self.pool = judges_for(assignment, options)
        self._stack.enter_context(self.pool)


class WarmJudges:
    def __init__(self, options: Options) -> None:
        self.options, self.size = options, options.jobs or cores()
        self._kept: list[Judges] = []
        self._lock, self._closed = threading.Lock(), False

    def has(self, name: str, visible: bool) -> bool:
        return any(it.kind[0] == name and (it.kind[1] in VISIBLE) == visible for it in self._kept)

    def cold(self, name: str) -> list[Purpose]:
        """Return what an upload could need, if it can start without others having to stop."""
        kinds = [it.kind for it in self._kept]
        return [it for it in VISIBLE if (name, it) not in kinds][: max(0, MOST_KEPT - len(kinds))]

    @contextlib.contextmanager
    def using(self, ledger: Ledger, basis: Basis, purpose: Purpose) -> Iterator[Judges]:
        judges = self._take(Judges(ledger.name, purpose, basis))
        try:
            # So that no task waits for a judge. Each process starts only when it is needed.
            judges.start(ledger, replace(self.options, jobs=2 * self.size))
            if self.options.scheduler and not self.options.jobs:  # workers come and go
                self.size = max(1, judges.pool.size)
            yield judges
        except Exception:  # such as a cluster that is gone; the next job gets new ones
            judges.is_retired = True
            raise
        finally:
            with self._lock:
                judges.users, judges.used_at = judges.users - 1, time.monotonic()

    def tidy(self) -> None:
        """Stop the judges that are out of date, or that have long been idle."""
        with self._lock:
            idle = sorted((it for it in self._kept if not it.users), key=lambda it: -it.used_at)
            since = time.monotonic() - IDLE_SECONDS
            useful = [it for it in idle if not it.is_retired and it.used_at > since][:MOST_KEPT]
            stopping = [it for it in idle if it not in useful]
            self._kept = [it for it in self._kept if it not in stopping]
        for judges in stopping:
            judges.stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for judges in self._kept:
            judges.stop()

    def _take(self, new: Judges) -> Judges:
        """Return the judges that are like `new`, or else keep that in place of earlier ones."""
        with self._lock:
            if self._closed:
                raise UserError(STOPPING)
            judges = next(
                (it for it in self._kept if it.kind == new.kind and not it.is_retired), new
            )
            if judges.basis != new.basis:
                judges.is_retired, judges = True, new
            if judges is new:
                self._kept.append(new)
            judges.users += 1
        return judges
