"""Reading folders that others filled, and writing files that must never be half there."""

import fnmatch
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.records import Note, Submission

TIMESTAMP = "timestamp.txt"
MAX_DEPTH = 20
MAX_PATH = 1000  # bytes; a longer one may not fit below our own folders


def walk(
    folder: Path, ignored: Sequence[str], follow_links: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below `folder` that is not a folder to enter, with its relative path."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in sorted(os.scandir(folder / prefix), key=lambda entry: entry.name):
            if any(fnmatch.fnmatch(entry.name, pattern) for pattern in ignored):
                continue
            if entry.is_dir(follow_symlinks=follow_links) and prefix.count("/") < MAX_DEPTH:
                pending.append(f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry


def read_folder(course: Course, folder: Path) -> dict[str, bytes]:
    """The files of a folder that staff filled."""
    entries = walk(folder, course.ignored, follow_links=True)
    return {name: Path(entry).read_bytes() for name, entry in entries if entry.is_file()}


def read_submission(course: Course, assignment: str, student: str) -> Submission:
    """A student's regular files, up to the limits. Links are never followed."""
    folder, limits = course.path("submitted", assignment, student), course.limits
    if folder.is_symlink():
        return Submission({}, (Note("The submission's folder is a link.", attention=True),))
    files: dict[str, bytes] = {}
    notes: list[Note] = []
    room = limits.submission_mb * 2**20
    try:
        # Notebooks first, so that a heap of other files cannot crowd them out.
        entries = sorted(
            walk(folder, [*course.ignored, "__MACOSX", TIMESTAMP]),
            key=lambda pair: not pair[0].lower().endswith(".ipynb"),
        )
        if len(entries) > limits.files:
            notes.append(Note(f"Only the first {limits.files} files were read.", attention=True))
        for raw_name, entry in entries[: limits.files]:
            name, info = (
                raw_name.encode(errors="replace").decode(),
                entry.stat(follow_symlinks=False),
            )
            if not stat.S_ISREG(info.st_mode):
                problem = f"it is a link, a special file or over {MAX_DEPTH} folders deep"
            elif len(name.encode()) > MAX_PATH:
                name, problem = f"{name[:40]}...", "its path is too long"
            elif info.st_size > room:
                problem = f"a submission may hold {limits.submission_mb} MB (limits.submission_mb)"
            else:
                files[name] = Path(entry).read_bytes()
                room -= info.st_size
                continue
            notes.append(Note(f"{name} was left out: {problem}.", attention=True, file=name))
    except OSError as error:
        return Submission({}, (Note(f"A file cannot be read: {error.strerror}.", attention=True),))
    return Submission(files, tuple(notes))


def read_timestamp(folder: Path) -> datetime | None:
    """When a submission was handed in, from nbgrader's `timestamp.txt`."""
    from dateutil import parser, tz

    path = folder / TIMESTAMP
    if path.is_symlink() or not path.is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(200).strip()
    if not text:
        return None
    day, *rest = text.split()
    try:
        if len(rest) == 2 and rest[1][0].isalpha():  # nbgrader writes the zone's name last
            time, zone = parser.isoparse(f"{day} {rest[0]}"), tz.gettz(rest[1])
            if zone is None:
                raise ValueError(rest[1])
            return time.replace(tzinfo=zone).astimezone(UTC)
        time = parser.isoparse(f"{day} {''.join(rest)}".strip())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f"{path}: cannot read the time. Write it like 2027-03-05 17:00:00 UTC."
        ) from None


def write_file(path: Path, content: bytes) -> None:
    """Put `content` at `path` in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold exactly `files`. If they cannot all be written, it stays as it was."""
    draft, old = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("new", "old"))
    for leftover in (draft, old):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        draft.mkdir(parents=True)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
