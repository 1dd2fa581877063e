"""Reading folders that others filled, and writing files that must never be half there."""

import fnmatch
import itertools
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.folder import Course
from autograder.records import SECRET, TIMESTAMP, Note, Submission

UNFINISHED = ".*.autograder-part"  # what `write_file` leaves if it is killed
# Opening or unpacking a folder leaves these, and they are nobody's work.
LITTER = (".ipynb_checkpoints", "__pycache__", "__MACOSX", ".DS_Store", "Thumbs.db", UNFINISHED)
ASIDE = "replaced"  # the course's folder for files that were in our way
MAX_DEPTH = 20
MAX_PATH = 1000  # bytes; a longer one may not fit below our own folders


def walk(
    folder: Path, ignored: Sequence[str], follow_links: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything below `folder` that is not a folder to enter, with its relative path."""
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
    """Read the files of a folder that staff filled."""
    entries = walk(folder, course.ignored, follow_links=True)
    return {name: Path(entry).read_bytes() for name, entry in entries if entry.is_file()}


def read_submission(course: Course, folder: Path) -> Submission:
    """Read a student's regular files, up to the limits. Links are never followed."""
    limits = course.limits
    if folder.is_symlink():
        return Submission({}, (Note("The submission's folder is a link.", attention=True),))
    files: dict[str, bytes] = {}
    notes: list[Note] = []
    room = limits.submission_mb * 2**20
    try:
        # Notebooks first, so that a heap of other files cannot crowd them out.
        entries = sorted(
            walk(folder, [*course.ignored, *LITTER, TIMESTAMP, SECRET]),
            key=lambda pair: not pair[0].lower().endswith(".ipynb"),
        )
        if len(entries) > limits.files:
            notes.append(Note(f"Only the first {limits.files} files were read.", attention=True))
        for raw_name, entry in entries[: limits.files]:
            name = raw_name.encode(errors="replace").decode()
            info = entry.stat(follow_symlinks=False)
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


def read_note(path: Path) -> str:
    """Read a short file that nbgrader keeps beside a submission. It may be missing."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(1000)


def timestamp_text(time: datetime) -> bytes:
    """Return the content of nbgrader's `timestamp.txt`."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def write_file(path: Path, content: bytes, private: bool = False) -> None:
    """Put `content` at `path` in one step. Only its owner can read a `private` file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(UNFINISHED.replace("*", uuid.uuid4().hex))
    try:
        if private:
            draft.touch(0o600)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes], durable: bool = False) -> None:
    """Make `folder` hold exactly `files`. However this is stopped, the old or the new survive.

    With `durable`, the files are on the disk when this returns, and would outlast a power cut.
    """
    draft, old = _hidden(folder, "new"), _hidden(folder, "old")
    _recover(folder)
    try:
        draft.mkdir(parents=True)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with (draft / name).open("wb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        _recover(folder)
    if durable and os.name == "posix":  # a file's name is on the disk only once its folder is
        inside = {above for name in files for above in (folder / name).parents}
        for path in (it for it in inside if it.is_relative_to(folder.parent.parent)):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def remove_folder(folder: Path) -> None:
    """Remove a folder in one step, so that half of it is never taken for the whole."""
    _recover(folder)
    if folder.exists():
        folder.rename(_hidden(folder, "new"))
        _recover(folder)


def move_aside(path: Path, wanted: Path) -> Path:
    """Move a file or folder to `wanted`, or beside it if something else is there."""
    others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    target = next(it for it in itertools.chain([wanted], others) if not os.path.lexists(it))
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    return target


def _hidden(folder: Path, suffix: str) -> Path:
    return folder.with_name(f".{folder.name}.{suffix}")


def _recover(folder: Path) -> None:
    """Put back a folder that was stopped between its two renames, and clear up."""
    old = _hidden(folder, "old")
    if old.exists() and not folder.exists():
        old.rename(folder)
    for leftover in (_hidden(folder, "new"), old):
        if leftover.exists():
            shutil.rmtree(leftover)
