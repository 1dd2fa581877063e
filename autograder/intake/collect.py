"""Submissions into `submitted/`, from an LMS download, a folder or the exchange."""

import zoneinfo
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.exchange import exchange_folder
from autograder.course.files import TIMESTAMP, walk, write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import attempts as kept
from autograder.gradebook import deadlines, transfer
from autograder.gradebook.attempts import Attempt, Holding
from autograder.gradebook.database import Database, change, gradebook, lock
from autograder.gradebook.standings import standings
from autograder.gradebook.submitted import timestamp_text
from autograder.grading.export import some, untimed
from autograder.intake import identities
from autograder.intake.placement import place, unsettled
from autograder.intake.roster import enrol_with_groups
from autograder.lms.archive import Reader
from autograder.lms.downloads import uploads
from autograder.lms.people import Directory, Person, fold, spellings
from autograder.lms.sheets import Sheet, read_sheet, read_times
from autograder.lms.table import Row
from autograder.lms.uploads import Download, Upload, read_upload
from autograder.records import digest

Arrival = tuple[Attempt, datetime | None]  # with when its files last changed, if they can


def collect(
    course: Course,
    assignment: str,
    source: Path | None = None,
    *,
    times: Path | None = None,
    worksheet: Path | None = None,
    timezone: str | None = None,
) -> list[str]:
    """Collect `source`, or else the exchange unless a sheet is all that is given."""
    zone = _zone(timezone) if timezone else course.settings.zone
    sheets = [read_sheet(path) for path in (worksheet, times) if path]
    supplied = [
        (sheet, read_times(sheet, zone))
        for sheet in sheets
        if "time" in sheet.columns or sheet.table.path == times
    ]
    if worksheet and not sheets[0].is_worksheet:
        raise UserError(
            f"{worksheet} is not a Moodle grading worksheet: it has no Identifier column. "
            "Load a class list with `autograder roster FILE`."
        )
    with lock(course, "grade"), gradebook(course) as db:
        before = kept.read_holdings(db, assignment)
        arrivals, lines = (
            _read(course, db, assignment, source, zone) if source or not sheets else ([], [])
        )
        with change(db, ""):
            present = _record(db, assignment, arrivals, rezone=bool(timezone))
            for sheet in sheets:
                identities.refuse_other_worksheet(db, assignment, sheet)
            if worksheet:
                lines += enrol_with_groups(course, db, assignment, sheets[0])
        owners, moves = place(course, db, present)
        for sheet, given in supplied:
            lines += _supply_times(course, db, assignment, sheet, given, bool(timezone))
            moves += place(course, db)[1]
        attempts, after = kept.read_attempts(db)[assignment], kept.read_holdings(db, assignment)
        lines += [*dict.fromkeys(moves)] + unsettled(db, assignment, owners[assignment], attempts)
        lines += _doubts(course, db, assignment, attempts, after, present)
        lines += _lateness(course, db, assignment)
    counted = {holding.counted for holding in before.values()}
    earlier = {attempt for holding in before.values() for attempt in holding.attempts}
    fresh = [holding for holding in after.values() if holding.counted not in counted]
    again = sum(bool(earlier & {*holding.attempts}) for holding in fresh)
    news = f"{len(fresh) - again} new, {again} resubmitted"
    summary = f"Submissions to {assignment}: {len(after)} ({news})."
    return [*lines, summary + f" Next: autograder grade {assignment}" * bool(fresh)]


def prefer(course: Course, assignment: str, student: str, number: int) -> list[str]:
    """Let an earlier attempt count, until the student hands in again."""
    with lock(course, "grade"), gradebook(course) as db:
        student = identities.find_student(course, db, student)
        holding = kept.read_holdings(db, assignment).get(student)
        if holding is None or not 1 <= number <= len(holding.attempts):
            raise UserError(
                f"{student} has no attempt {number}. "
                f"`autograder history {assignment} {student}` lists the attempts."
            )
        attempts = kept.read_attempts(db)[assignment]
        with change(db, ""):
            for position, key in enumerate(holding.attempts, 1):
                preferred = max(holding.attempts) if position == number else 0
                kept.save_attempt(db, assignment, replace(attempts[key], preferred=preferred))
            transfer.log(db, assignment, student, "attempt", f"staff chose attempt {number}")
        lines = place(course, db)[1]
    return [*lines, f"Attempt {number} counts for {student}. Next: autograder grade {assignment}"]


def _zone(name: str) -> tzinfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(f"--timezone: write a zone like Europe/London, not {name!r}.") from None


def _read(
    course: Course, db: Database, assignment: str, source: Path | None, zone: tzinfo
) -> tuple[list[Arrival], list[str]]:
    """Keep each upload's files, and say what was found and what was left out."""
    given = walk(course.path("source", assignment), course.ignored, follow_links=True)
    released = {name for name, _ in given}
    if source is None:
        reader, found, remarks = _exchange(course, db, assignment, zone)
        arrivals = [*_keep(course, assignment, reader, found, released)]
    else:
        if course.path("submitted", ".").resolve().is_relative_to(source.resolve()):
            raise UserError(f"{source} holds the course's own submitted/. Give the download alone.")
        directory = Directory(identities.known_students(course, db, unlisted=True))

        def is_student(label: str) -> bool:
            person = Person(last=label, ids=(("label", label),))
            return bool(directory.with_id(person) or directory.with_name(person))

        reader = Reader(source)
        download = Download(reader, zone, assignment, released, is_student)
        with reader.open() as entries:
            found = uploads(download, entries)
            arrivals = [*_keep(course, assignment, reader, found, released)]
        remarks = list(download.remarks)
    by_reason = defaultdict(list)
    for path, reason in reader.left_out:
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        remarks += [f"Not collected ({reason}):", *(f"  {path}" for path in paths)]
    if source and not arrivals:
        advice = f"{source} holds no submission. docs/lms.md shows the layouts that are understood."
        raise UserError("\n".join([advice, *remarks]))
    system = found[0].system if found else "exchange"
    return arrivals, [f"Hand-ins in {reader.source} ({system}): {len(arrivals)}.", *remarks]


def _exchange(
    course: Course, db: Database, assignment: str, zone: tzinfo
) -> tuple[Reader, list[Upload], list[str]]:
    from autograder.lms.inbound import inbound  # needs Unix, as the exchange does

    reader = Reader(exchange_folder(course) / "inbound", limited=False)
    if not reader.source.is_dir():
        raise UserError(
            f"Nothing was handed out through {reader.source.parent}. Give the LMS's download: "
            f"autograder collect {assignment} FILE.zip"
        )
    known = {attempt.stamp for attempt in kept.read_attempts(db)[assignment].values()}
    check = course.option("ExchangeCollect", "check_owner", True)
    return reader, *inbound(reader, assignment, zone, check, known)


def _keep(
    course: Course, assignment: str, reader: Reader, found: list[Upload], released: set[str]
) -> Iterator[Arrival]:
    for upload in found:
        if not upload.entries:
            who = ", ".join(person.name or person.ids[0][1] for person in upload.people)
            reader.leave(f"{who} {upload.stamp}".strip(), "a hand-in with no files")
            continue
        files = read_upload(reader, upload, released, course.limits)
        key = kept.keep(course, assignment, files)
        for person in upload.people:
            attempt = Attempt(
                id=0,
                sender=identities.sender_of(person),
                person=msgspec.json.encode(person).decode(),
                system=upload.system,
                files=key,
                content=digest(sorted(files.values())),
                has_notebook=any(".ipynb" in name.lower() for name in files),
                stamp=upload.stamp,
                time=upload.time,
                late=upload.late,
                serial=upload.serial,
                address=upload.address,
                notebooks=upload.notebooks,
            )
            yield attempt, upload.changed


def _record(db: Database, assignment: str, arrivals: list[Arrival], rezone: bool) -> set[int]:
    """Save the attempts that are new, and return the ids of all that arrived."""

    def key(one: Attempt) -> tuple[object, ...]:
        return identities.sender_of(identities.person_of(one)), one.serial, one.stamp, one.files

    known = {key(one): one for one in kept.read_attempts(db)[assignment].values()}
    stamps = {one.stamp for one in known.values()}
    # Canvas's file number is the same before and after it reveals the sender.
    numbered = {(one.serial, one.files): one for one in known.values() if one.serial}
    present = set()
    for new, changed in arrivals:
        old, other = known.get(key(new)), numbered.get((new.serial, new.files))
        if old is None and other and _is_anonymous(other) != _is_anonymous(new):
            old = numbered.pop((new.serial, new.files))
        if old is None:
            edited = changed and new.stamp in stamps
            new = replace(new, id=kept.next_id(db), time=changed if edited else new.time)
        elif _is_anonymous(new):
            new = old
        else:
            new = replace(
                new,
                id=old.id,
                sender=new.sender if _is_anonymous(old) else old.sender,
                time=new.time if rezone and not changed else old.time,
                supplied=old.supplied,
                preferred=old.preferred,
            )
        if new != old:
            kept.save_attempt(db, assignment, new)
        known[key(new)] = new
        present.add(new.id)
    return present


def _is_anonymous(attempt: Attempt) -> bool:
    return attempt.sender.startswith("anonymous:")


def _supply_times(
    course: Course,
    db: Database,
    assignment: str,
    sheet: Sheet,
    times: Mapping[Row, datetime],
    rezone: bool,
) -> list[str]:
    students, _, _ = identities.rows_of_students(course, db, assignment, sheet)
    attempts, holdings = kept.read_attempts(db)[assignment], kept.read_holdings(db, assignment)
    handed_in, unused = set(course.submitters(assignment)), []
    latest: dict[str, datetime] = {}
    for row, time in times.items():
        if (student := students.get(row)) in handed_in and student:
            latest[student] = max(time, latest.get(student, time))
        else:
            unused.append(f"line {row.line}")
    with change(db, ""):
        for student, time in latest.items():
            if student not in holdings:  # put into submitted/ by hand
                folder = course.path("submitted", assignment, student)
                write_file(folder / TIMESTAMP, timestamp_text(time))
                continue
            attempt = attempts[holdings[student].counted]
            if sheet.is_worksheet:
                # It has the time of the last upload: not of an attempt that staff preferred,
                # nor of the first time that the same files came.
                if attempt.system != "Moodle" or attempt.id != holdings[student].attempts[-1]:
                    continue
                time = time if rezone else min(time, attempt.supplied or time)
            if time != attempt.supplied:
                kept.save_attempt(db, assignment, replace(attempt, supplied=time))
                text = f"{deadlines.shown(course, time)}, from {sheet.table.path.name}"
                transfer.log(db, assignment, student, "time", text)
    lines = [f"Times read from {sheet.table.path.name}: {len(latest)}."]
    return lines + [f"  No one submission fits {some(unused, 50)}."] * bool(unused)


def _doubts(
    course: Course,
    db: Database,
    assignment: str,
    attempts: Mapping[int, Attempt],
    holdings: Mapping[str, Holding],
    present: set[int],
) -> Iterator[str]:
    """Where staff may want another attempt to count, or other students to share it."""
    names = {who: p for who, p in identities.known_students(course, db).items() if p.name}
    holders = defaultdict(list)
    for student, holding in holdings.items():
        holders[holding.counted].append(student)
    for student, holding in sorted(holdings.items()):
        counted, own = attempts[holding.counted], [attempts[key] for key in holding.attempts]
        advice = f"To choose another: autograder prefer {assignment} {student} N"
        if not present & {*holding.attempts}:
            continue
        if not counted.has_notebook:
            other = f" An earlier attempt has one. {advice}" * any(a.has_notebook for a in own)
            yield f"{student}: the attempt that counts has no notebook.{other}"
        elif not any(one.id in present and one.content == counted.content for one in own):
            yield f"{student}: an attempt that was collected before still counts. {advice}"
        sender = identities.person_of(counted)
        alone = counted.system == "Canvas" and student in names and len(holders[counted.id]) == 1
        if alone and sender.name and fold(sender.name) not in spellings(names[student]):
            yield (
                f"{student}: handed in as {sender.name!r}. If that is a group: "
                f"autograder match {assignment} {student} {student} OTHER..."
            )


def _lateness(course: Course, db: Database, assignment: str) -> list[str]:
    found = standings(course, db, assignment)
    late = [f"{one.student} ({deadlines.duration(one.late)})" for one in found if one.late]
    return [f"Late: {some(late, 50)}."] * bool(late) + untimed(course, assignment, found)
