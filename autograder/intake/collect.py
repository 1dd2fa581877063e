"""`collect`: attempts into the gradebook, from an LMS download, a folder or the exchange."""

import contextlib
import zoneinfo
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.course.source import read_source
from autograder.errors import UserError
from autograder.gradebook.attempts import BY_HAND
from autograder.gradebook.book import Gradebook, opened, writing
from autograder.gradebook.facts import Attempt, Collection, Reread, Undoing
from autograder.gradebook.lateness import Lateness, lateness
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing
from autograder.intake.arrivals import Arrival, Delivery, read_download, read_exchange
from autograder.intake.identities import directory_of, sender_of
from autograder.intake.ownership import Move, Unsettled, settle, unsettled
from autograder.intake.roster import Enrolment, enrol
from autograder.intake.rows import refuse_other_worksheet
from autograder.intake.times import TimesRead, give_times
from autograder.intake.worksheet import Allowed, claim_groups, grant_deadlines
from autograder.lms.allowances import read_allowances
from autograder.lms.people import fold, spellings
from autograder.lms.sheets import read_sheet, read_times
from autograder.records import Record, Source


class Doubt(Record, frozen=True):
    """Staff may want another attempt to count, or other students to share it."""

    student: str
    kind: Literal[
        "no notebook", "earlier has a notebook", "earlier counts", "replaces", "other name"
    ]
    name: str = ""  # under which the work was handed in


class Collected(Record, frozen=True):
    assignment: str
    delivery: Delivery | None
    enrolment: Enrolment | None
    moves: tuple[Move, ...]
    times: tuple[TimesRead, ...]
    allowed: Allowed | None
    unsettled: Unsettled
    doubts: tuple[Doubt, ...]
    lateness: Lateness
    students: int  # who have work
    new: int
    resubmitted: int


class Undone(Record, frozen=True):
    assignment: str
    collection: Collection
    already: bool  # it had been undone before


def collect(
    course: Course,
    assignment: str,
    source: Path | None = None,
    *,
    times: Path | None = None,
    worksheet: Path | None = None,
    timezone: str | None = None,
    force: bool = False,
    headings: Mapping[str, str] = {},
) -> Collected:
    """Collect `source`, or else the exchange unless a sheet is all that is given."""
    if headings and times and worksheet:
        raise UserError("--heading is about one file. Give --worksheet and --times in two runs.")
    zone = _zone(timezone) if timezone else course.settings.zone
    sheets = [read_sheet(path, headings) for path in (worksheet, times) if path]
    timed = [it for it in sheets if "time" in it.columns or it.table.path == times]
    supplied = [(sheet, read_times(sheet, zone)) for sheet in timed]
    if worksheet and not sheets[0].is_worksheet:
        raise UserError(
            f"{worksheet} is not a Moodle grading worksheet: it has no Identifier column. "
            "Load a class list with `autograder roster FILE`."
        )
    allowances = read_allowances(sheets[0], zone) if worksheet else {}
    keep_out_of_git(course, source, times, worksheet)
    with opened(course) as book:
        delivery = None
        if source or not sheets:  # before the change, which would keep other commands waiting
            delivery = _read(book, assignment, source, zone, force)
        with book.change(assignment):
            ledger, students = book.ledger(assignment), book.students
            before, added = book.timetable(assignment), ledger.added
            counted = {it.attempt.id for key in before.attempts if (it := before.of(key).work)}
            enrolment = allowed = None
            with book.collecting():
                arrivals = delivery.arrivals if delivery else ()
                present, brought = _record(ledger, arrivals, rezone=bool(timezone))
                name = (source or worksheet or times or Path("the exchange")).name
                if brought:
                    ledger.add(Collection(brought, why=name))
                for sheet in sheets:
                    refuse_other_worksheet(book, ledger, sheet)
                if worksheet:
                    enrolment = enrol(book, sheets[0], by_name=True)
                    claim_groups(ledger, sheets[0], enrolment.students)
                moves = settle(book)
                if worksheet:
                    allowed = grant_deadlines(book, ledger, sheets[0], allowances)
                read = [give_times(book, ledger, *it, present, bool(timezone)) for it in supplied]
                if ledger.added > added and not brought:
                    ledger.add(Collection(why=name))
            standings = book.scorer(assignment).all()
            works = [one.timing.work for one in standings if one.timing.work]
            fresh = [work for work in works if work.attempt.id not in counted]
            again = sum(any(one.id in counted for one in work.attempts) for work in fresh)
            return Collected(
                assignment,
                delivery,
                enrolment,
                tuple(moves),
                tuple(read),
                allowed,
                unsettled(ledger, students),
                tuple(
                    doubt for one in standings for doubt in _doubts(ledger, one, present, counted)
                ),
                lateness(course, standings),
                len(works),
                len(fresh) - again,
                again,
            )


def undo(course: Course, assignment: str) -> Undone:
    """Take back the last `collect`. Its files and marks are kept, in case it is collected again."""
    with writing(course, assignment) as book:
        ledger = book.ledger(assignment)
        if (last := ledger.collection) is None:
            raise UserError(f"There is no `collect` of {assignment} to undo.")
        already = last.run in ledger.undone_runs
        if not already:
            ledger.add(Undoing(last.run, why=last.why))
            settle(book)
        return Undone(assignment, last, already)


def _zone(name: str) -> tzinfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(f"--timezone: write a zone like Europe/London, not {name!r}.") from None


def _read(book: Gradebook, name: str, source: Path | None, zone: tzinfo, force: bool) -> Delivery:
    with book.change(name):
        directory = directory_of(book.students, with_made_up=True)
        stamps = {attempt.stamp for attempt in book.ledger(name).attempts}
    if source is None:
        return read_exchange(book.course, name, zone, stamps)
    sources = {} if force else _sources(book, name)
    return read_download(book.course, name, source, zone, directory, sources)


def _sources(book: Gradebook, assignment: str) -> dict[str, Source]:
    found = {name: it for name in book.assignments if (it := book.stored_source(name))}
    if assignment not in found:  # stock nbgrader released it
        with contextlib.suppress(UserError):  # `grade` will say what is wrong with the source
            found[assignment] = read_source(book.course, assignment)
    return found


def _record(
    ledger: Ledger, arrivals: Sequence[Arrival], rezone: bool
) -> tuple[set[int], tuple[int, ...]]:
    """Add the attempts that are new. Return the ids of all that arrived, and of those brought."""
    known = {key: one for one in ledger.all_attempts.values() for key in _keys(one)}
    stamps = {one.stamp for one in known.values()}
    # Canvas's file number is the same before and after it reveals the sender.
    numbered = {(one.serial, one.files): one for one in known.values() if one.serial}
    present, brought = set(), []
    for arrival in arrivals:
        new = arrival.attempt
        old = next((known[key] for key in _keys(new) if key in known), None)
        other = numbered.get((new.serial, new.files))
        if old is None and other and _is_anonymous(other) != _is_anonymous(new):
            old = numbered.pop((new.serial, new.files))
        if old is None:
            is_edited = arrival.changed and new.stamp in stamps
            old = ledger.add(replace(new, time=arrival.changed) if is_edited else new)
            brought.append(old.id)
        elif not _is_anonymous(new):
            time = new.time if rezone and not arrival.changed else old.time
            if (new.people, time, new.address) != (old.people, old.time, old.address):
                ledger.add(Reread(old.id, new.people, time, new.address))
        if old.id in ledger.undone:
            brought.append(old.id)
        known |= dict.fromkeys(_keys(new), ledger.all_attempts[old.id])
        present.add(old.id)
    return present, tuple(brought)


def _keys(attempt: Attempt) -> list[tuple[object, ...]]:
    return [(sender_of(it), attempt.serial, attempt.stamp, attempt.files) for it in attempt.people]


def _is_anonymous(attempt: Attempt) -> bool:
    return attempt.people[0].ids[0][0] == "anonymous"


def _doubts(ledger: Ledger, one: Standing, present: set[int], before: set[int]) -> Iterator[Doubt]:
    """`present` has the attempts in the download, and `before` those that counted until now."""
    work = one.timing.work
    if work is None or not any(attempt.id in present for attempt in work.attempts):
        return
    counted = ledger.all_attempts[work.attempt.original]
    if not work.attempt.has_notebook:
        has_other = any(attempt.has_notebook for attempt in work.attempts)
        yield Doubt(one.label, "earlier has a notebook" if has_other else "no notebook")
    elif not any(it.id in present and it.content == counted.content for it in work.attempts):
        yield Doubt(one.label, "earlier counts")
    replaced = [it for it in work.attempts if it.id in before and it is not work.attempt]
    if any(it.system == BY_HAND for it in replaced):
        yield Doubt(one.label, "replaces")
    if counted.system == "Canvas" and not one.timing.team[1:] and not one.student.is_made_up:
        name, known = counted.people[0].name, one.student.person
        if name and known.name and fold(name) not in spellings(known):
            yield Doubt(one.label, "other name", name)
