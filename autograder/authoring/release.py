"""`release`: proves assignments' checks, then writes the student and solution versions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool

from autograder.authoring.advice import advice
from autograder.authoring.leaks import leaks, repeated_lines, slips
from autograder.authoring.proof import prove
from autograder.authoring.proved import Proved, forget, proof_key, recall, remember
from autograder.authoring.runtime import uninstalled, with_runtime
from autograder.course.folder import Course
from autograder.course.generated import Leftovers, write_generated
from autograder.course.source import for_judge
from autograder.errors import UserError
from autograder.gradebook.book import reading, writing
from autograder.gradebook.standings import bonus_questions
from autograder.gradebook.versions import NextVersion, added_since, read_next, register
from autograder.grading.batch import Progress, alone
from autograder.judge.notebook.versions import blank, version, worked
from autograder.judge.workers.pool import cores
from autograder.records import Assignment, Record
from autograder.sandbox.outside.host import obstacle


class Released(Record, frozen=True):
    version: NextVersion
    files: tuple[str, ...]  # that students get
    bonus: float  # points
    remarks: tuple[str, ...]  # on the tests
    leftovers: tuple[Leftovers, ...]
    was_proved: bool  # by an earlier release, and nothing has changed since
    unasked: dict[str, int]  # by new answer, how many students handed in before it was there


class Sound(Record, frozen=True):
    """An assignment that has passed its proof."""

    assignment: Assignment
    remarks: tuple[str, ...]
    was_proved: bool


def release(course: Course, name: str, renamed: Mapping[str, str] = {}) -> Released:
    """Release one assignment, or raise its refusal."""
    [done] = release_all(course, [name], renamed)
    if isinstance(done, UserError):
        raise done
    return done


def release_all(
    course: Course,
    names: Sequence[str],
    renamed: Mapping[str, str] = {},
    force: bool = False,
    progress: Progress = lambda done, total: None,
) -> Iterator[Released | UserError]:
    """Yield each assignment's release, or its refusal. For a refused one, nothing has changed."""
    course.refuse_overlaps()
    with alone(course):
        versions, verdicts = dict[str, NextVersion](), dict[str, Sound | UserError]()
        for name in names:
            try:
                versions[name] = _read(course, name, renamed)
            except UserError as refusal:
                verdicts[name] = refusal
            if force:
                forget(course, name)
        verdict_on = partial(_verdict, course, not obstacle())
        # Ctrl-C need not wait for these threads, as it would for those of `concurrent.futures`.
        with ThreadPool(cores()) as threads:
            # A course's last assignments tend to be its longest, and must not be left to run alone.
            for name, verdict in threads.imap_unordered(verdict_on, reversed(versions.values())):
                verdicts[name] = verdict
                progress(len(verdicts), len(names))
        for name in names:
            verdict = verdicts[name]
            if isinstance(verdict, UserError):
                yield verdict
                continue
            try:
                yield _write(course, versions[name], verdict)
            except UserError as refusal:
                yield refusal


def _read(course: Course, name: str, renamed: Mapping[str, str]) -> NextVersion:
    with reading(course, details=False) as book:
        ledger = book.ledger(name)
        if course.native and not ledger.version:  # it may be an assignment under a new name
            book.refuse_lost_source()
        return read_next(ledger, releasing=True, stated=renamed)


def _verdict(course: Course, confined: bool, latest: NextVersion) -> tuple[str, Sound | UserError]:
    name = latest.source.name
    try:
        assignment = for_judge(course, latest.source, confined)
        key = proof_key(course, assignment)
        if proved := recall(course, name, key):
            return name, Sound(assignment, proved.remarks, was_proved=True)
        remarks = _examine(course, assignment)
    except UserError as refusal:
        return name, refusal
    remember(course, name, Proved(key, remarks))
    return name, Sound(assignment, remarks, was_proved=False)


def _examine(course: Course, assignment: Assignment) -> tuple[str, ...]:
    """Return the remarks on an assignment, or refuse it."""
    source = assignment.source
    problems, remarks = [*leaks(assignment), *slips(source)], list[str]()
    if course.native:
        problems += repeated_lines(source)
    else:  # a course written for stock nbgrader may repeat a solution's line on purpose
        remarks += repeated_lines(source)
    if not problems:
        found = prove(assignment)
        problems, remarks = found.problems, remarks + found.remarks
    if problems:
        problems = [*uninstalled(source, folders(assignment)[1]), *problems]
        listed = "".join(f"\n  {problem}" for problem in problems)
        raise UserError(f"{course.path('source', source.name)} was not released:{listed}")
    return tuple(remarks)


def _write(course: Course, latest: NextVersion, sound: Sound) -> Released:
    name = latest.source.name
    # The gradebook comes first, so that no score stays final once students have new files.
    with writing(course, name) as book:
        ledger = book.ledger(name)
        known = ledger.all_questions()
        register(ledger, latest)
        bonus = sum(question.points for question in bonus_questions(ledger))
        works = (it.timing.work for it in book.standings(name))
        added = (it for work in works if work for it in added_since(ledger, work.attempt))
        unasked = Counter(it.name for it in added if it.key not in known)
    students, solutions = folders(sound.assignment)
    leftovers = (
        write_generated(course, "solution", name, solutions),
        write_generated(course, "release", name, students),
    )
    remarks = (*advice(course, sound.assignment), *sound.remarks)
    files = tuple(sorted(students))
    return Released(latest, files, bonus, remarks, leftovers, sound.was_proved, unasked)


def folders(assignment: Assignment) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Return the files of the release, and of the worked solutions."""
    files, source = assignment.files, assignment.source
    students, solutions = files | version(source, blank), files | version(source, worked)
    return with_runtime(students), with_runtime(solutions)
