"""`grade`: hands the submissions that need it to the judges, and stores each result as it comes."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from filelock import Timeout
from msgspec.structs import replace

from autograder.course.files import TIMESTAMP, read_submission, read_timestamp, write_folder
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import marks
from autograder.gradebook.database import Database, change, gradebook, lock
from autograder.gradebook.marks import Score, Stored
from autograder.gradebook.register import register
from autograder.gradebook.sources import current_source, for_judge
from autograder.gradebook.standings import Standing, standings
from autograder.judge.notebook.versions import blank, version
from autograder.judge.workers.environment import environment
from autograder.judge.workers.pool import Pool
from autograder.records import RUNTIME, Assignment, Graded, Note, Result, Submission, digest
from autograder.sandbox.outside.host import require_confinement

if TYPE_CHECKING:
    from autograder.judge.workers.cluster import Cluster

GIVE_UP = 3  # failures of our own in a row, after which we suspect the machine


@dataclass(frozen=True)
class Options:
    student: str | None = None
    jobs: int | None = None
    force: bool = False
    dry_run: bool = False
    unconfined: bool = False
    scheduler: str | None = None


@dataclass(frozen=True)
class Batch:
    graded: list[str]  # the others had not changed
    results: dict[str, Result]
    before: dict[str, list[Score]]
    after: dict[str, list[Score]]
    standings: list[Standing]  # empty after a dry run


@dataclass(frozen=True)
class Ticket:
    student: str
    stored: Stored
    submission: Submission


def grade(
    course: Course,
    name: str,
    options: Options,
    progress: Callable[[int, int], None] = lambda done, total: None,
    say: Callable[[str], None] = print,
) -> Batch:
    students = _students(course, name, options.student)
    with _alone(course, say), gradebook(course) as stored_db, contextlib.ExitStack() as stack:
        db = stack.enter_context(_copy(stored_db)) if options.dry_run else stored_db
        before = marks.read_scores(db, name)
        source, source_digest = current_source(course, db, name)
        with change(db, "the assignment's questions changed"):
            register(db, course, source, source_digest)
        assignment = for_judge(course, source, confined=not options.unconfined)
        known = marks.read_stored(db, name)
        basis = digest(replace(assignment, private=(), confined=True), environment(source))
        graded: list[str] = []
        skipped = failures = 0

        def tickets() -> Iterator[tuple[Ticket, Submission]]:
            nonlocal skipped
            for student in students:
                submission = read_submission(course, name, student)
                files = digest(submission.files)
                stored = Stored(digest(basis, files, submission.notes), files)
                folder = course.path("autograded", name, student)
                intact = all((folder / f"{it.name}.ipynb").exists() for it in source.notebooks)
                if options.force or known.get(student) != stored or not intact:
                    yield Ticket(student, stored, submission), submission
                else:
                    skipped += 1

        waiting = tickets()
        if first := next(waiting, None):
            with _judges(assignment, options, say) as judges:
                for ticket, reply in judges.run(chain([first], waiting)):
                    failures = failures + 1 if reply.retry else 0
                    earlier = known.get(ticket.student)
                    if reply.retry and earlier and earlier == ticket.stored:
                        say(f"Kept the earlier result of {ticket.student}: {reply.result.reason}")
                    else:
                        _store(course, db, assignment, ticket, reply, options.dry_run)
                        graded.append(ticket.student)
                    if failures == GIVE_UP:
                        _require_health(judges, assignment)
                        failures = 0
                    progress(len(graded) + skipped, len(students))
        stale = {it for it in graded if course.path("feedback", name, it).is_dir()}
        if stale and not options.dry_run:
            from autograder.grading.feedback import refresh_feedback

            refresh_feedback(course, name, stale)
        chosen = set(students)
        results = marks.read_results(db, name, options.student)
        return Batch(
            sorted(graded),
            {student: result for student, result in results.items() if student in chosen},
            before,
            marks.read_scores(db, name),
            [] if options.dry_run else standings(course, db, name),
        )


def _students(course: Course, name: str, only: str | None) -> list[str]:
    students = course.submitters(name)
    if only is not None and only not in students:
        raise UserError(f"{course.path('submitted', name, only)} does not exist. Check the id.")
    if not students:
        folder = course.path("submitted", name, "<student>")
        raise UserError(
            f"Nobody has submitted {name}: there is no {folder}. "
            f"Run `autograder collect {name}` first."
        )
    return students if only is None else [only]


@contextlib.contextmanager
def _alone(course: Course, say: Callable[[str], None]) -> Iterator[None]:
    guard = lock(course, "grade")
    try:
        guard.acquire(timeout=0)
    except Timeout:
        say("Waiting for another run in this course to finish.")
        guard.acquire()
    try:
        yield
    finally:
        guard.release()


def _copy(db: Database) -> "contextlib.closing[Database]":
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.row_factory = db.row_factory
    db.backup(copy)
    return contextlib.closing(copy)


def _judges(
    assignment: Assignment, options: Options, say: Callable[[str], None]
) -> "Pool | Cluster":
    if options.scheduler is None:
        if assignment.confined:
            require_confinement()
        return Pool(assignment, options.jobs)
    try:
        from autograder.judge.workers.cluster import Cluster
    except ImportError:
        raise UserError(
            "--scheduler needs Dask. Install autograder with its `dask` extra."
        ) from None
    return Cluster(assignment, options.scheduler, say)


def _require_health(judges: "Pool | Cluster", assignment: Assignment) -> None:
    """No submission may end a batch, so ask the judges about one that cannot be to blame."""
    [(_, reply)] = judges.run([(None, Submission(version(assignment.source, blank)))])
    if reply.retry:
        raise UserError(
            f"Grading keeps failing: {reply.result.reason}\n"
            "Finished work is kept. Put that right (try `autograder doctor`), then grade again."
        )


def _store(
    course: Course,
    db: Database,
    assignment: Assignment,
    ticket: Ticket,
    reply: Graded,
    dry_run: bool,
) -> None:
    """The notebooks first: if we are killed in between, the gradebook still asks for this work."""
    name, student, result = assignment.source.name, ticket.student, reply.result
    submitted = course.path("submitted", name, student)
    time: datetime | None = None
    try:
        time = read_timestamp(submitted)
    except UserError:
        note = Note(f"{TIMESTAMP} cannot be read, so lateness is unknown.", attention=True)
        result = replace(result, notes=(*result.notes, note))
    if not dry_run:
        files = _graded_folder(assignment, ticket.submission, reply)
        if time:
            files[TIMESTAMP] = (submitted / TIMESTAMP).read_bytes()
        write_folder(course.path("autograded", name, student), files)
    with change(db, "graded"):
        stored = replace(ticket.stored, key="") if reply.retry else ticket.stored
        marks.record_result(db, name, student, time, stored, result)


def _graded_folder(
    assignment: Assignment, submission: Submission, reply: Graded
) -> dict[str, bytes]:
    """The graded notebooks, the student's own files, and the source's that its text refers to."""
    cells = [cell for notebook in assignment.source.notebooks for cell in notebook.cells]
    prose = "\n".join(cell.released for cell in cells if cell.cell_type == "markdown")
    files = {
        path: content
        for path, content in submission.files.items()
        if not path.lower().endswith(".ipynb") and path not in assignment.files and path != RUNTIME
    }
    files |= {path: content for path, content in assignment.files.items() if path in prose}
    files |= {f"{notebook}.ipynb": content for notebook, content in reply.notebooks.items()}
    # A student's file or folder may have taken the name of one of ours.
    return {
        path: content
        for path, content in files.items()
        if not any(str(folder) in files for folder in PurePosixPath(path).parents)
    }
