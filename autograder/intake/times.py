"""Gives each time in a worksheet, or in a file of times, to the one attempt that it is about."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path

from autograder.errors import UserError
from autograder.gradebook.attempts import Counted, time_of, timed_by
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Attempt, TimeGiven
from autograder.gradebook.ledger import Ledger
from autograder.intake.rows import owners_of_rows
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row
from autograder.records import Record


class TimesRead(Record, frozen=True):
    file: Path
    remarks: tuple[str, ...]
    students: int
    unused: tuple[tuple[int, str], ...]  # lines, with whom they name, that fit no one submission
    refused: tuple[str, ...]  # students whose time is late, though the LMS says on time
    early: tuple[str, ...]  # students whose time is on time, though the LMS says LATE


def give_times(
    book: Gradebook,
    ledger: Ledger,
    sheet: Sheet,
    times: Mapping[Row, datetime],
    present: Collection[int],
    rezone: bool,
) -> TimesRead:
    """`present` has the attempts of the download that came with the sheet, if one did."""
    owners, table = (
        owners_of_rows(ledger, book.students, sheet).students,
        book.timetable(ledger.name),
    )
    # The members of a group have a row each, about the same attempts.
    rows: dict[int, list[Row]] = defaultdict(list)
    works, unused = {}, []
    for row in times:
        work = table.of(owners[row].key).work if row in owners else None
        if work:
            works[work.attempt.id] = work
            rows[work.attempt.id].append(row)
        else:
            unused.append((row.line, sheet.people[row].name or sheet.people[row].ids[0][1]))
    has_verdicts = any(attempt.late for attempt in ledger.attempts)
    refused: list[str] = []
    early: list[str] = []
    for number, work in works.items():
        given: dict[int, datetime] = {}
        for row in sorted(rows[number], key=times.__getitem__, reverse=True):
            time = times[row]
            attempt = stated = _numbered(sheet, row, work)
            if sheet.is_worksheet:
                attempt = _last_upload(work, present)
                # The same files uploaded again keep their earlier time.
                if attempt and not rezone:
                    time = min(time, ledger.times.get(attempt.id, time))
            elif not stated:
                attempt = _attempt_at(ledger, work, time, given)
            if attempt is None or attempt.original in given:
                continue
            if not stated and has_verdicts and _contradicts(ledger, attempt, time):
                (early if attempt.late else refused).append(owners[row].label)
                if not attempt.late:
                    continue
            given[attempt.original] = time
        for original, time in given.items():
            if time != time_of(ledger, ledger.all_attempts[original]):
                ledger.add(TimeGiven(original, time, why=f"from {sheet.table.path.name}"))
    count = len({owners[row].key for own in rows.values() for row in own})
    remarks = () if sheet.is_worksheet else (*sheet.remarks, *sheet.skipped)
    listed = tuple(unused), tuple(sorted(refused)), tuple(sorted(early))
    return TimesRead(sheet.table.path, remarks, count, *listed)


def _numbered(sheet: Sheet, row: Row, work: Counted) -> Attempt | None:
    text = row[sheet.columns.get("attempt")]
    if not text or sheet.is_worksheet:
        return None
    text = text.removesuffix(".0")  # as a workbook has it
    if not text.isdecimal() or not 1 <= int(text) <= len(work.attempts):
        raise UserError(
            f"{sheet.table.path}, line {row.line}: that student has no attempt {text!r}. "
            "Give its number in `autograder history`, or leave the cell empty."
        )
    return work.attempts[int(text) - 1]


def _last_upload(work: Counted, present: Collection[int]) -> Attempt | None:
    """A worksheet has the time of the last upload, whichever attempt staff prefer."""
    uploads = [one for one in work.attempts if one.system == "Moodle"]
    return next(reversed([one for one in uploads if one.id in present] or uploads), None)


def _attempt_at(
    ledger: Ledger, work: Counted, time: datetime, taken: Collection[int]
) -> Attempt | None:
    """Return the attempt that has this time, or else the latest that can have it."""
    originals = [one for one in work.attempts if not one.mends and not one.lost]
    for attempt in reversed(originals):
        if time_of(ledger, attempt) == time:
            return attempt
    counted = timed_by(ledger, work.attempts, work.attempt)
    if taken:  # a later row has been used, so this one can only fill a gap
        originals = [one for one in originals if one.id not in taken and not time_of(ledger, one)]
    elif counted.time:  # the download gave a time, and staff correct it
        return counted
    fitting = [one for one in originals if not _contradicts(ledger, one, time)]
    return next(reversed(fitting or originals), None)


def _contradicts(ledger: Ledger, attempt: Attempt, time: datetime) -> bool:
    """Return whether the time is on the other side of the deadline from the LMS's verdict."""
    due = ledger.due
    return attempt.late is not None and due is not None and attempt.late != (time > due)
