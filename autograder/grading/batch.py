"""`grade`: hands the attempts that need it to the judges, and stores each result as it comes."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from filelock import Timeout
from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.source import for_judge, settings_fingerprint
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import Gradebook, lock, opened, reading
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing
from autograder.gradebook.versions import NextVersion, read_next, register
from autograder.grading.recording import Recorder, as_last_graded
from autograder.intake.identities import find_student
from autograder.judge.notebook.versions import blank, version
from autograder.judge.workers.environment import environment
from autograder.judge.workers.pool import Pool
from autograder.pages.doubts import is_settled
from autograder.records import Assignment, Cell, Record, Result, Source, Submission, digest
from autograder.sandbox.outside.host import require_confinement

if TYPE_CHECKING:
    from autograder.judge.workers.cluster import Cluster

GIVE_UP = 3  # failures of our own in a row, after which we suspect the machine
log = logging.getLogger(__name__)
Progress = Callable[[int, int], None]  # how many submissions are done, and how many there are


@dataclass(frozen=True)
class Options:
    student: str | None = None
    jobs: int | None = None
    force: bool = False
    dry_run: bool = False
    unconfined: bool = False
    scheduler: str | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)


class Batch(Record, frozen=True):
    assignment: str
    version: NextVersion
    graded: frozenset[int]  # attempts; the others had not changed
    results: dict[int, Result]  # by attempt, of all that were asked for, without their tests
    standings: tuple[Standing, ...]  # of the whole class
    # For a dry run: each student's points on each question, by its key, and the maximum.
    before: dict[str, dict[str, float | None]]
    max_before: float
    titles: dict[str, str]  # of the questions, by key
    settled: frozenset[str]  # students about whose work staff have dealt with the grader's doubts


def grade(
    course: Course, name: str, options: Options, progress: Progress = lambda done, total: None
) -> Batch:
    with contextlib.ExitStack() as stack:
        if options.dry_run:
            book = stack.enter_context(reading(course))
        else:
            stack.enter_context(alone(course))
            book = stack.enter_context(opened(course))
        with book.change(name):
            ledger = book.ledger(name)
            chosen = _chosen(book, name, options.student)
            before, max_before = as_last_graded(book, name) if options.dry_run else ({}, 0)
        latest = read_next(ledger, releasing=False, stated=options.renamed)
        with book.change(name):
            ledger = book.ledger(name)
            register(ledger, latest)
        recorder = Recorder(book, ledger)
        try:
            _run(recorder, chosen, options, progress)
        finally:  # finished work reaches the copies even if the batch is stopped
            with book.change(name):
                ledger, standings = book.ledger(name), book.standings(name)
        if not options.dry_run and (stale := _with_pages(course, name, standings)):
            from autograder.grading.feedback import refresh_pages

            refresh_pages(course, name, stale)
        results = {it.id: _brief(result) for it in chosen if (result := ledger.result(it))}
        titles = {key: it.name for key, it in ledger.all_questions().items()}
        graded = frozenset(recorder.graded)
        flagged = book.flagged(name)
        settled = frozenset(one.label for one in standings if is_settled(ledger, one, flagged))
        return Batch(
            name, latest, graded, results, (*standings,), before, max_before, titles, settled
        )


def _chosen(book: Gradebook, name: str, only: str | None) -> dict[Attempt, Standing]:
    """Return each attempt that counts, with one of the students that it counts for."""
    if only is None:
        standings = book.scorer(name).all()
    else:
        standings = [book.scorer(name).of(find_student(book.students, only))]
    working = [one for one in standings if one.timing.work]
    if not working and only:
        raise UserError(f"{only} has handed in nothing for {name}. Check the id.")
    if not working:
        folder = book.course.path("submitted", name, "<student>")
        raise UserError(
            f"Nobody has submitted {name}: there is no {folder}. "
            f"Run `autograder collect {name}` first."
        )
    active = [one for one in working if only or not one.timing.excusal]
    return {one.timing.work.attempt: one for one in active if one.timing.work}


def result_key(ledger: Ledger, assignment: Assignment) -> Callable[[Attempt], str]:
    """Return what gives the key of an attempt's result: a digest of all that can change it.

    The part before the hyphen leaves out the hidden parts of check cells.
    """
    assert ledger.source
    settings = settings_fingerprint(ledger.course, ledger.name)
    source = _without_checks(assignment.source)
    basis = replace(assignment, source=source, private=(), confined=True)
    questions = [question.key for question in ledger.questions]
    rest = digest(basis, environment(ledger.source), settings, questions)
    whole = digest(assignment.source)[:16]
    return lambda attempt: f"{digest(rest, attempt.files, attempt.notes)[:32]}-{whole}"


def _without_checks(source: Source) -> Source:
    """Keep of each check cell only what students get."""

    def public(cell: Cell) -> Cell:
        return replace(cell, source="", checksum="") if cell.role == "check" else cell

    notebooks = (replace(it, cells=tuple(map(public, it.cells))) for it in source.notebooks)
    return replace(source, notebooks=tuple(notebooks))


def _run(
    recorder: Recorder, chosen: Mapping[Attempt, Standing], options: Options, progress: Progress
) -> None:
    ledger = recorder.ledger
    assert ledger.source
    assignment = for_judge(ledger.course, ledger.source, confined=not options.unconfined)
    key_of = result_key(ledger, assignment)
    done = failures = 0

    def jobs() -> Iterator[tuple[tuple[Attempt, str], Submission]]:
        nonlocal done
        for attempt, one in chosen.items():
            key = key_of(attempt)
            if not options.force and recorder.has(attempt, key):
                done += 1
            elif submission := attempts.submission_of(ledger, attempt):
                earlier = None if options.force else recorder.before_new_tests(attempt, key)
                yield (attempt, key), replace(submission, earlier=earlier)
            else:
                recorder.record_missing_files(attempt, one)
                done += 1

    waiting = jobs()
    if (first := next(waiting, None)) is None:
        return
    with judges_for(assignment, options) as judges:
        for (attempt, key), reply in judges.run(chain([first], waiting)):
            failures = failures + 1 if reply.retry else 0
            if reply.retry and recorder.has(attempt, key):
                label = chosen[attempt].label
                log.warning(f"Kept the earlier result of {label}: {reply.result.reason}")
            else:
                recorder.record(attempt, chosen[attempt], "" if reply.retry else key, reply)
            if failures == GIVE_UP:
                _require_health(judges, assignment)
                failures = 0
            done += 1
            progress(done, len(chosen))


def _brief(result: Result) -> Result:
    return replace(result, marks=())


def _with_pages(course: Course, name: str, standings: Sequence[Standing]) -> list[str]:
    return [one.label for one in standings if course.path("feedback", name, one.label).is_dir()]


@contextlib.contextmanager
def alone(course: Course) -> Iterator[None]:
    """Only one `grade` or `release` runs in a course at a time."""
    guard = lock(course, "grade")
    try:
        guard.acquire(timeout=0)
    except Timeout:
        log.warning("Waiting for another run in this course to finish.")
        guard.acquire()
    try:
        yield
    finally:
        guard.release()


def judges_for(assignment: Assignment, options: Options) -> "Pool | Cluster":
    """Return the judges that the options ask for, to be used in a `with` statement."""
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
    return Cluster(assignment, options.scheduler, log.warning)


def _require_health(judges: "Pool | Cluster", assignment: Assignment) -> None:
    """No submission may end a batch, so ask the judges about one that cannot be to blame."""
    [(_, reply)] = judges.run([(None, Submission(version(assignment.source, blank)))])
    if reply.retry:
        raise UserError(
            f"Grading keeps failing: {reply.result.reason}\n"
            "Finished work is kept. Put that right (try `autograder doctor`), then grade again."
        )
