"""One hand-in, and the files that it comes to once its archives and wrappers are undone."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import PurePosixPath

from autograder.errors import UserError
from autograder.lms.archive import Entry, Reader, Unreadable
from autograder.lms.people import ACCOUNTS, Person
from autograder.lms.table import decode
from autograder.records import SECRET, TIMESTAMP, Limits

MAX_NESTING = 3
_RENAMED = re.compile(r"-(?:[1-7]|[0-9a-f-]{36})(?=(?:\.[A-Za-z]+)+$)")  # by Canvas, on a clash


@dataclass
class Download:
    """What the readers of a download need to know, and where they leave remarks."""

    reader: Reader
    zone: tzinfo  # of times that name none
    assignment: str
    released: Collection[str]  # paths of the files that students were given
    is_student: Callable[[str], bool]
    remarks: dict[str, None] = field(default_factory=dict)  # an ordered set
    exchange_zone: tzinfo | None = None  # says first what an abbreviation in a timestamp.txt means

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def remark_on_zone(self) -> None:
        self.remark(
            f"Times name no zone, and were read as {self.zone} (change that with --timezone)."
        )

    def fail(self, problem: str) -> UserError:
        return UserError(f"{self.reader.source}: {problem}")

    def text(self, entry: Entry) -> str:
        try:
            return decode(entry.read())[0]
        except Unreadable as error:
            raise self.fail(f"{entry.path}: {error}. Download it again.") from None


@dataclass
class Upload:
    system: str
    people: tuple[Person, ...]  # several for a group that names its members
    time: datetime | None = None
    stamp: str = ""  # tells it from the sender's other hand-ins, as the system spells it
    late: bool | None = None  # the LMS's verdict, where it gives one
    serial: int = 0  # rises with each upload, where there is such a number
    address: str = ""  # what the system needs to return feedback
    notebooks: tuple[str, ...] = ()  # the exchange returns feedback under the student's names
    changed: datetime | None = None  # when its files were last written, where they can be edited
    entries: list[Entry] = field(default_factory=list)

    def add(self, entry: Entry, *parts: str) -> None:
        self.entries.append(replace(entry, parts=parts))


def matching(
    pattern: re.Pattern[str], entries: list[Entry]
) -> list[tuple[Entry, re.Match[str], tuple[str, ...]]]:
    """Return the entries with a folder or file name that fits, each with the rest of its path.

    They count only if they outnumber the other notebooks, since students name files too.
    """
    found, other_notebooks = [], 0
    for entry in entries:
        for depth, part in enumerate(entry.parts):
            if match := pattern.fullmatch(part):
                found.append((entry, match, entry.parts[depth + 1 :]))
                break
        else:
            if entry.parts[-1].lower().endswith(".ipynb"):
                other_notebooks += 1
    return found if len(found) > other_notebooks else []


def without_lookalikes(reader: Reader, found: list[Upload]) -> list[Upload]:
    """Leave out senders like `JLee` and `jlee`, who may be two people but would become one."""

    def accounts(upload: Upload) -> list[str]:
        leading = [person.ids[0] for person in upload.people]
        return [value for kind, value in leading if kind in ACCOUNTS]

    def key(account: str) -> str:
        return account.casefold().lstrip("0")  # ids are compared without either

    spellings = defaultdict(set)
    for upload in found:
        for account in accounts(upload):
            spellings[key(account)].add(account)
    kept = []
    for upload in found:
        clashes = [spellings[key(one)] for one in accounts(upload) if len(spellings[key(one)]) > 1]
        if not clashes:
            kept.append(upload)
            continue
        reason = (
            f"{' and '.join(sorted(clashes[0]))} would be taken for one student. Spell them alike "
            "if they are one, or else rename one, and collect again"
        )
        for entry in upload.entries:
            reader.leave(entry.path, reason)
    return kept


def read_upload(
    reader: Reader, upload: Upload, released: Collection[str], limits: Limits
) -> dict[str, bytes]:
    """Return the files by relative path. `released` names the files that students were given."""
    room = limits.submission_mb * 2**20
    entries = list(_unpacked(reader, upload.entries, released, limits))
    # Notebooks first, so that a heap of other files cannot crowd them out.
    entries.sort(key=lambda entry: not entry.parts[-1].lower().endswith(".ipynb"))
    wrapper = _wrapper(entries, released)
    originals = Counter(_RENAMED.sub("", entry.parts[-1]) for entry in entries)
    files: dict[str, bytes] = {}
    folders: set[str] = set()
    for entry in entries:
        inside = entry.parts[: len(wrapper)] == wrapper and len(entry.parts) > len(wrapper)
        name = "/".join(entry.parts[len(wrapper) :] if inside else entry.parts)
        original = _RENAMED.sub("", name)
        if name not in released and original in released and originals[original] == 1:
            name = original
        parents = {str(parent) for parent in PurePosixPath(name).parents}
        try:
            if PurePosixPath(name).name in (TIMESTAMP, SECRET):
                raise Unreadable("the grader keeps its own file of that name")
            if name in files or name in folders or parents & files.keys():
                raise Unreadable("another file of the submission has the same name")
            if entry.size > room or len(files) >= limits.files:
                raise Unreadable(
                    f"a submission may hold {limits.submission_mb} MB in {limits.files} files "
                    "(limits.submission_mb, limits.files)"
                )
            reader.spend(entry.size)
            files[name] = entry.read()
            folders |= parents
            room -= entry.size
        except Unreadable as error:
            reader.leave(entry.path, str(error))
    return files


def _unpacked(
    reader: Reader, entries: list[Entry], released: Collection[str], limits: Limits
) -> Iterator[Entry]:
    """Open archives within this submission's own limits, so that none can spoil another."""
    data = {name.rpartition("/")[2] for name in released}
    room, count = 2 * limits.submission_mb * 2**20, 10 * limits.files
    pending = deque((entry, 0) for entry in entries)
    while pending:
        entry, depth = pending.popleft()
        if not entry.is_zip or entry.parts[-1] in data or entry.size > room:
            yield entry
            continue
        try:
            if depth == MAX_NESTING:
                raise Unreadable(f"it lies inside {MAX_NESTING} other archives")
            room -= entry.size
            inner = reader.unzip(entry, count)
        except Unreadable as error:
            reader.leave(entry.path, f"kept, but not unpacked: {error}")
            yield entry
            continue
        count -= len(inner)
        folder = (*entry.parts[:-1], entry.parts[-1][:-4].strip(".") or "zip")
        pending.extend((replace(one, parts=folder + one.parts), depth + 1) for one in inner)


def _wrapper(entries: list[Entry], released: Collection[str]) -> tuple[str, ...]:
    """Return the folders around the notebooks, which a student who zips a folder adds."""
    notebooks = [entry for entry in entries if entry.parts[-1].lower().endswith(".ipynb")]
    expected = [entry for entry in notebooks if entry.parts[-1] in released]
    common = []
    for level in zip(*(entry.parts[:-1] for entry in expected or notebooks), strict=False):
        if len(set(level)) > 1:
            break
        common.append(level[0])
    return tuple(common)
