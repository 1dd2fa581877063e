"""Reads the work of a class, this year's or an earlier one's. Nothing is written."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.course.folder import Course, is_course, open_course
from autograder.course.source import for_judge, read_source
from autograder.errors import UserError
from autograder.gradebook.attempts import submission_of
from autograder.gradebook.book import Gradebook, reading
from autograder.gradebook.facts import Student
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.renames import Renames, places
from autograder.gradebook.standings import EXCUSED, Standing
from autograder.judge.notebook import texts
from autograder.judge.notebook.choosing import Ungradable
from autograder.marking.similarity import answers
from autograder.marking.similarity.answers import OTHER_CODE, OTHER_TEXT, Slot
from autograder.marking.similarity.comparison import Entry
from autograder.pages.similarity import Author
from autograder.records import Assignment, AutoMark, Record, Source

LEAST_LIKENESS = 0.1  # the share of its lines that an earlier assignment must have in this one
log = logging.getLogger(__name__)


class Member(Record, frozen=True):
    """The attempt that counts for one student or group."""

    author: Author
    students: tuple[Student, ...]
    entry: Entry
    team: tuple[str, ...]  # all who share the attempt, even if another one counts for them


class Cohort(Record, frozen=True):
    label: str  # empty for this course
    assignment: Assignment
    members: tuple[Member, ...]
    solutions: dict[Slot, str]
    unread: tuple[str, ...]


def read_cohort(book: Gradebook, name: str) -> Cohort:
    """Work is read from its files, so it need not have been graded."""
    cohort = _read(book, name, "")
    return _in_slots(cohort, cohort.assignment.source)


def _read(book: Gradebook, name: str, label: str) -> Cohort:
    ledger, zone = book.ledger(name), book.course.settings.zone
    assignment = for_judge(book.course, _source(book, name), confined=True)
    teams: dict[int, list[Standing]] = {}
    for one in book.standings(name):
        if one.timing.work:
            teams.setdefault(one.timing.work.attempt.id, []).append(one)
    members, unread = [], []
    for team in teams.values():
        first, students = team[0], tuple(one.student for one in team)
        author = Author(
            tuple(it.label for it in students),
            tuple(it.person.name for it in students if it.person.name),
            label,
            first.submitted and first.submitted.astimezone(zone),
            all(one.status == EXCUSED for one in team),
        )
        if entry := _entry(ledger, assignment, first):
            members.append(Member(author, students, entry, book.students.labels(first.timing.team)))
        else:
            unread.append(author.label)
    solutions = answers.solutions(assignment.source)
    return Cohort(label, assignment, tuple(members), solutions, tuple(unread))


def _source(book: Gradebook, name: str) -> Source:
    """Return the assignment as we last released or graded it, or else as its source stands."""
    return book.ledger(name).source or read_source(book.course, name)


def _entry(ledger: Ledger, assignment: Assignment, one: Standing) -> Entry | None:
    assert one.timing.work
    attempt = one.timing.work.attempt
    if (submission := submission_of(ledger, attempt)) is None:
        return None
    try:
        written = answers.written(assignment, submission)
    except Ungradable:
        return None
    except Exception as error:  # as in grading, a fault on one submission must not stop the rest
        log.warning(f"Reading the work of {one.label} failed: {type(error).__name__}.")
        return None
    result = ledger.result(attempt) if attempt.id in ledger.summaries else None
    faults = _faults(assignment.source, result.marks if result else ())
    return Entry(written, dict(faults))


def _faults(source: Source, marks: Sequence[AutoMark]) -> Iterator[tuple[Slot, str]]:
    """Yield the wrong results that the author did not foresee.

    Crashes are left out, and so are plain tests, which only say that an assertion failed.
    """
    checks = {
        (nb.name, it.grade_id) for nb in source.notebooks for it in nb.cells if it.role == "check"
    }
    judged = {
        (notebook.name, it.question): Slot(notebook.name, it.answers[-1], True, *it.names[:1])
        for notebook in source.notebooks
        for it in notebook.exercises
        if it.answers and (notebook.name, it.question) in checks
    }
    for mark in marks:
        crashed = any(it.error for it in mark.outcomes)
        slot = judged.get((mark.notebook, mark.grade_id))
        if slot and mark.behaviour and not mark.mistake and not crashed:
            yield slot, mark.behaviour


def read_earlier(folders: Sequence[Path], course: Course, source: Source) -> list[Cohort]:
    """Return the work on this assignment in each earlier course, under today's questions."""
    found: list[Cohort] = []
    homes = list(dict.fromkeys(folder.resolve() for folder in folders))
    for home in homes:
        if not is_course(home) and not (home / "source").is_dir():
            raise UserError(f"--earlier: {home} is not a course. Name an earlier course's folder.")
        earlier = open_course(home)
        if earlier.gradebook.resolve() == course.gradebook.resolve():
            raise UserError(
                f"--earlier: {home} uses this course's gradebook. Name an earlier course's folder. "
                "If it is one, correct the paths in its nbgrader_config.py."
            )
        is_unique = [it.name for it in homes].count(home.name) == 1
        with reading(earlier) as book:
            name = _counterpart(book, source)
            cohort = _read(book, name, home.name if is_unique else str(home))
        found.append(_in_slots(cohort, source, _moved(cohort.assignment.source, source)))
    return found


def _counterpart(book: Gradebook, source: Source) -> str:
    """Return the earlier assignment that is most like this one. Names change between years."""
    lines = _lines(source)

    def likeness(name: str) -> float:
        theirs = _lines(book.stored(name).source or _source(book, name))
        return len(lines & theirs) / max(1, len(lines), len(theirs))

    if source.name in book.assignments and likeness(source.name) >= 0.5:
        return source.name
    ranked = [(likeness(name), name == source.name, name) for name in book.assignments]
    best, _, name = max(ranked, default=(0, False, ""))
    if best >= LEAST_LIKENESS:
        return name
    if source.name in book.assignments:
        return source.name
    raise UserError(
        f"--earlier: {book.course.home} has no assignment like {source.name}. Leave it out."
    )


def _lines(source: Source) -> set[str]:
    cells = (cell for notebook in source.notebooks for cell in notebook.cells)
    return set().union(*(texts.lines(cell.worked or cell.released) for cell in cells))


def _moved(old_source: Source, source: Source) -> dict[Slot, Slot]:
    """Return the slot that each earlier question has now."""
    before, now = answers.answer_cells(old_source), answers.answer_cells(source)
    moved = {OTHER_CODE: OTHER_CODE, OTHER_TEXT: OTHER_TEXT}
    renames = Renames(places(old_source), places(source), {})
    for later, earlier in renames.earlier.items():
        if earlier.cell and later.cell:
            slot = answers.slot_of(later.question.notebook, later.cell)
            moved[answers.slot_of(earlier.question.notebook, earlier.cell)] = slot
    for old, cell in before.items():  # what a question asks for says more than its id
        alike = [new for new, it in now.items() if texts.asks_for(it) & texts.asks_for(cell)]
        if len(alike) == 1:
            moved[old] = alike[0]
    return moved


def _in_slots(cohort: Cohort, source: Source, moved: Mapping[Slot, Slot] | None = None) -> Cohort:
    """Put each answer into its slot in `source`. One whose question is gone is dropped."""
    slots = answers.titles(source)

    def home(slot: Slot) -> Slot | None:
        return slot if moved is None else moved.get(slot)

    def sorted_in(written: dict[Slot, str]) -> dict[Slot, str]:
        parts = defaultdict(list)
        for slot, text in written.items():
            parts[home(slot)].append(text)
        return answers.by_function({k: "\n\n".join(v) for k, v in parts.items() if k}, slots)

    members = []
    for member in cohort.members:
        written, faults = sorted_in(member.entry.answers), {}
        for slot, fault in member.entry.faults.items():
            if whole := home(replace(slot, function="")):
                function = replace(whole, function=slot.function)
                faults[function if function in written else whole] = fault
        faults = {slot: fault for slot, fault in faults.items() if slot in written}
        members.append(replace(member, entry=Entry(written, faults)))
    return replace(cohort, members=tuple(members), solutions=sorted_in(cohort.solutions))
