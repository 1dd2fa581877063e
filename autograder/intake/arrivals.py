"""Reads a download or the exchange, and keeps the files of each hand-in."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

from msgspec.structs import replace

from autograder.course.exchange import exchange_folder
from autograder.course.files import walk
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt
from autograder.judge.notebook.choosing import resemblance
from autograder.lms.archive import Reader
from autograder.lms.downloads import uploads
from autograder.lms.people import Directory, Person
from autograder.lms.uploads import Download, Upload, read_upload
from autograder.records import Record, Source

SAMPLE = 25  # hand-ins that are enough to tell which assignment a download is
CLEARLY = 0.1  # by how much more a notebook must resemble another assignment to be taken for it


class Arrival(Record, frozen=True):
    attempt: Attempt
    changed: datetime | None  # when its files were last written, where they can be edited


class Delivery(Record, frozen=True):
    """What a download or the exchange held."""

    source: Path
    system: str
    arrivals: tuple[Arrival, ...]
    remarks: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...]  # each path, with the reason


def read_download(
    course: Course,
    assignment: str,
    path: Path,
    zone: tzinfo,
    directory: Directory,
    sources: Mapping[str, Source],
) -> Delivery:
    """`sources` are the assignments to compare it with. If empty, any download is taken."""
    if course.path("submitted", ".").resolve().is_relative_to(path.resolve()):
        raise UserError(f"{path} holds the course's own submitted/. Give the download alone.")

    def is_student(label: str) -> bool:
        person = Person(last=label, ids=(("label", label),))
        return bool(directory.with_id(person) or directory.with_name(person))

    reader, released = Reader(path), released_names(course, assignment)
    download = Download(
        reader, zone, assignment, released, is_student, exchange_zone=course.exchange_zone
    )
    with reader.open() as entries:
        found = uploads(download, entries)
        if assignment in sources:
            _refuse_other_assignment(course, download, found, sources)
        delivery = _keep(course, assignment, reader, found, list(download.remarks))
    if not delivery.arrivals:
        lines = [f"  {path} ({reason})" for path, reason in delivery.left_out[:20]]
        advice = f"{path} holds no submission. docs/lms.md shows the layouts that are understood."
        raise UserError("\n".join([advice, *delivery.remarks, *lines]))
    return delivery


def read_exchange(
    course: Course, assignment: str, zone: tzinfo, known: Collection[str]
) -> Delivery:
    """`known` has the stamps of the entries that were collected before."""
    from autograder.lms.inbound import inbound  # needs Unix, as the exchange does

    reader = Reader(exchange_folder(course) / "inbound", limited=False)
    if not reader.source.is_dir():
        raise UserError(
            f"Nothing was handed out through {reader.source.parent}. Give the LMS's download: "
            f"autograder collect {assignment} FILE.zip"
        )
    check = course.option("ExchangeCollect", "check_owner", True)
    written = course.exchange_zone, course.option("Exchange", "timestamp_format", None)
    found, remarks = inbound(reader, assignment, zone, check, known, *written)
    return _keep(course, assignment, reader, found, remarks)


def released_names(course: Course, assignment: str) -> set[str]:
    given = walk(course.path("source", assignment), course.ignored, follow_links=True)
    return {name for name, _ in given}


def _refuse_other_assignment(
    course: Course, download: Download, found: Sequence[Upload], sources: Mapping[str, Source]
) -> None:
    assignment, verdicts = download.assignment, Counter[str]()
    trial = Reader(download.reader.source)  # the files are read again, and listed, when kept
    for upload in found[:: -(-len(found) // SAMPLE) or 1]:
        files = read_upload(trial, upload, download.released, course.limits)
        if (own := resemblance(sources[assignment], files)) is None:
            continue
        likeness = {assignment: own + CLEARLY if own else 0}
        if own + CLEARLY < 1:
            others = {name: it for name, it in sources.items() if name != assignment}
            likeness |= {name: resemblance(it, files) or 0 for name, it in others.items()}
        best = max(likeness, key=likeness.__getitem__)
        verdicts[best if likeness[best] else ""] += 1
    foreign = verdicts.total() - verdicts[assignment]
    if 2 * foreign > verdicts.total():
        other = next(name for name, _ in verdicts.most_common() if name != assignment)
        what = f"look like {other}" if other else f"have none of the exercises of {assignment}"
        raise download.fail(
            f"{foreign} of the {verdicts.total()} hand-ins that were compared {what}. Nothing was "
            f"collected. If this really is the download for {assignment}, add --force."
        )


def _keep(
    course: Course, assignment: str, reader: Reader, found: Sequence[Upload], remarks: list[str]
) -> Delivery:
    arrivals, released = [], released_names(course, assignment)
    for upload in found:
        if not upload.entries or not upload.people:
            who = ", ".join(person.name or person.ids[0][1] for person in upload.people)
            reader.leave(f"{who} {upload.stamp}".strip(), "a hand-in with no files")
            continue
        files = read_upload(reader, upload, released, course.limits)
        attempt = replace(
            attempts.describe(upload.system, files),
            people=upload.people,
            stamp=upload.stamp,
            time=upload.time,
            late=upload.late,
            serial=upload.serial,
            address=upload.address,
            notebooks=upload.notebooks,
        )
        attempts.keep(course, assignment, attempt, files)
        arrivals.append(Arrival(attempt, upload.changed))
    system = found[0].system if found else "exchange"
    return Delivery(reader.source, system, (*arrivals,), (*remarks,), (*reader.left_out,))
