"""Every hand-in that was collected, and which of a student's attempts counts.

An attempt belongs to a sender, such as a Canvas user id, and not to a student. So a roster that
arrives later, or a correction, changes only who holds it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from autograder.course.files import TIMESTAMP, walk, write_file, write_folder
from autograder.course.folder import Course
from autograder.gradebook.database import Database
from autograder.records import Record, digest

FOLDER = "attempts"
SECRET = "submission_secret.txt"  # nbgrader's key to a submission's feedback


class Attempt(Record, frozen=True):
    id: int  # in the order of collection
    sender: str
    person: str  # how the system describes the sender, as JSON
    system: str
    files: str  # digest of the names and the contents; it names the folder that keeps them
    content: str  # digest of the contents alone
    has_notebook: bool
    stamp: str = ""
    time: datetime | None = None
    supplied: datetime | None = None  # by staff; it overrides `time`
    late: bool | None = None
    serial: int = 0
    address: str = ""
    notebooks: tuple[str, ...] = ()
    preferred: int = 0  # by staff, over the attempts up to this id

    @property
    def when(self) -> datetime | None:
        return self.supplied or self.time


class Holding(Record, frozen=True):
    """A student's attempts at one assignment."""

    attempts: tuple[int, ...]  # oldest first
    counted: int
    files: str
    time: datetime | None = None
    late: bool | None = None
    secret: str = ""


def hold(attempts: Sequence[Attempt]) -> Holding:
    """The latest attempt counts, with the time at which the same work first arrived."""
    ordered: list[Attempt] = []
    for attempt in sorted(attempts, key=lambda attempt: attempt.id):
        place = next((i for i, other in enumerate(ordered) if _before(attempt, other)), None)
        ordered.insert(len(ordered) if place is None else place, attempt)
    newest = max(attempt.id for attempt in ordered)
    counted = next((one for one in ordered if one.preferred >= newest), ordered[-1])
    same = [one for one in ordered if one.content == counted.content]
    # Canvas gives no time, but says that the first was not late.
    first = same[0] if same[0].late is False else next((a for a in same if a.when), same[0])
    secret = next((one.address for one in same if one.system == "exchange"), "")
    ids = tuple(one.id for one in ordered)
    return Holding(ids, counted.id, counted.files, first.when, first.late, secret)


def _before(one: Attempt, other: Attempt) -> bool:
    if one.serial and other.serial:
        return one.serial < other.serial
    return one.time is not None and other.time is not None and one.time < other.time


def read_attempts(db: Database) -> dict[str, dict[int, Attempt]]:
    """By assignment and id."""
    found: dict[str, dict[int, Attempt]] = defaultdict(dict)
    for key, assignment, record in db.execute("SELECT * FROM autograder_attempt ORDER BY id"):
        found[assignment][key] = msgspec.json.decode(record, type=Attempt)
    return found


def next_id(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM autograder_attempt").fetchone()[0])


def save_attempt(db: Database, assignment: str, attempt: Attempt) -> None:
    row = [attempt.id, assignment, msgspec.json.encode(attempt).decode()]
    db.execute("REPLACE INTO autograder_attempt VALUES (?, ?, ?)", row)


def read_holdings(db: Database, assignment: str) -> dict[str, Holding]:
    rows = db.execute(
        "SELECT student, record FROM autograder_holding WHERE assignment = ?", [assignment]
    )
    return {student: msgspec.json.decode(record, type=Holding) for student, record in rows}


def save_holding(db: Database, assignment: str, student: str, holding: Holding) -> None:
    row = [assignment, student, holding.late, msgspec.json.encode(holding).decode()]
    db.execute("REPLACE INTO autograder_holding VALUES (?, ?, ?, ?)", row)


def kept_in(course: Course, assignment: str, files: str) -> Path:
    return course.root / FOLDER / assignment / files[:16]


def keep(course: Course, assignment: str, files: Mapping[str, bytes]) -> str:
    """Keep a copy of the files, and return their digest."""
    key, ignore = digest(files), course.root / FOLDER / ".gitignore"
    if not ignore.exists():
        write_file(ignore, b"*\n")
    if not (folder := kept_in(course, assignment, key)).is_dir():
        write_folder(folder, files)
    return key


def work_in(folder: Path) -> dict[str, bytes]:
    """A folder's regular files, without nbgrader's bookkeeping."""
    return {
        name: Path(entry).read_bytes()
        for name, entry in walk(folder, (TIMESTAMP, SECRET))
        if entry.is_file(follow_symlinks=False)
    }
