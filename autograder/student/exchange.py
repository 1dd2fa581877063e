"""What a student does through the exchange: fetch work and feedback, and hand in."""

import difflib
import glob
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from autograder.course.deadlines import share_lost
from autograder.course.exchange import TERMS, Terms, exchange_root
from autograder.course.files import write_file
from autograder.course.folder import NBGRADER_FILE, Course, is_course
from autograder.course.nbgrader.exchange import run, student_config
from autograder.course.settings import LatePolicy, Settings
from autograder.errors import UserError
from autograder.judge.notebook.companions import is_companion
from autograder.roles import ANSWERS, role_of
from autograder.student.check import label, read_notebook

ORIGINS = ".exchanges.json"  # for each assignment that is not from the usual exchange, its own


@dataclass(frozen=True)
class Remembered:
    """What later commands will know of an exchange that was named once."""

    used: Path
    usual: Path  # the one that the folder's settings name
    written: Path | None = None  # those settings, if they are new


@dataclass(frozen=True)
class Fetched:
    folder: Path  # the student's copy of the assignment
    is_new: bool
    due: datetime | None
    zone: ZoneInfo  # the course's
    feedback: tuple[Path, ...]


@dataclass(frozen=True)
class Unfinished:
    """A notebook or an exercise file that a student may want to look at again."""

    path: Path
    problem: Literal["missing", "unreadable", "unanswered", "unchanged"]
    blank: tuple[str, ...] = ()  # the grade ids of the answers that are still as released


@dataclass(frozen=True)
class Receipt:
    student: str
    assignment: str
    course: str
    time: datetime
    due: datetime | None
    zone: ZoneInfo  # the course's
    share_lost: float  # for lateness, if the student has no extension and no slip days
    policy: LatePolicy
    checksums: dict[str, str]  # the SHA-256 of each notebook and exercise file, by name
    copy: Path  # the folder where the student has a copy of what they handed in
    unfinished: tuple[Unfinished, ...]


@dataclass(frozen=True)
class StudentFolder:
    """A student's working folder, with nbgrader's settings as they apply there."""

    place: Course  # not a course, but its settings are read like one's
    usual: Path  # the exchange that its settings name, which need not be the one in use

    @property
    def root(self) -> Path:
        return exchange_root(self.place)

    def offered(self) -> list[Path]:
        """Return the folders of the published assignments."""
        if not self.root.is_dir():
            raise UserError(
                f"There is no exchange at {self.root}. Pass --exchange DIR with the folder that "
                "your instructor named. If the course uses an LMS, hand in there instead."
            )
        return sorted(self.root.glob(f"{self.place.id or '*'}/outbound/*"))

    def find(self, assignment: str) -> Path:
        offered = self.offered()
        found = [path for path in offered if path.name == assignment]
        if len(found) > 1:
            courses = " and ".join(_course_of(path) for path in found)
            raise UserError(f"Both {courses} have {assignment}. Choose with --course-id.")
        if not found:
            names = [path.name for path in offered]
            advice = ", ".join(difflib.get_close_matches(assignment, names, 1) or names)
            raise UserError(f"{assignment!r} is not published. Published: {advice or 'nothing'}.")
        return found[0]

    def copy_of(self, published: Path) -> Path:
        """Return where the student's own copy is."""
        folder = self.place.home / str(self.place.option("Exchange", "assignment_dir", "."))
        by_course = self.place.option("Exchange", "path_includes_course", False)
        return folder / (_course_of(published) if by_course else "") / published.name

    def do(self, step: str, published: Path, **options: Any) -> Any:
        return run(self.place.config, step, _course_of(published), published.name, **options)


def open_folder(
    home: Path, exchange: Path | None, course_id: str | None, me: str | None, assignment: str = ""
) -> StudentFolder:
    """Unless an exchange is named, use the one that the assignment was fetched from."""
    home = home.resolve()
    config = student_config(home)
    usual = exchange_root(Course(home, Settings(), config)).resolve()
    exchange = exchange or _origins(home).get(assignment)
    if exchange:
        config.Exchange.root = str(exchange.expanduser().resolve())
    if course_id:
        config.CourseDirectory.course_id = course_id
    if me:
        config.CourseDirectory.student_id = me
    return StudentFolder(Course(home, Settings(), config), usual)


def remember_exchange(own: StudentFolder) -> Remembered:
    """Write settings that name the exchange, unless there are some.

    Later commands, and JupyterLab's Assignment List, then find the exchange from this folder.
    """
    if is_course(own.place.home):
        return Remembered(own.root, own.usual)
    path = own.place.home / NBGRADER_FILE
    write_file(path, f"c = get_config()\nc.Exchange.root = {str(own.root)!r}\n".encode())
    return Remembered(own.root, own.root, path)


def _origins(home: Path) -> dict[str, Path]:
    path = home / ORIGINS
    try:
        origins = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged. Delete it, and fetch with --exchange again.") from None
    return {name: Path(root) for name, root in origins.items()}


def _note_origin(own: StudentFolder, published: Path) -> None:
    """Keep where the assignment is from, so that it is never handed in to another course."""
    name, folder, root = published.name, own.copy_of(published), own.root.resolve()
    origins = _origins(own.place.home)
    earlier = origins.get(name, own.usual)
    if earlier == root:
        return
    if folder.is_dir() and any(earlier.glob(f"*/outbound/{glob.escape(name)}")):
        raise UserError(
            f"{folder} is from the exchange at {earlier}. Fetch this {name} in another folder."
        )
    if is_course(own.place.home) or name in origins:
        texts = {key: str(path) for key, path in {**origins, name: root}.items()}
        write_file(own.place.home / ORIGINS, msgspec.json.encode(texts))


def fetch(own: StudentFolder, assignment: str | None) -> Iterator[Fetched]:
    """Get files that are missing, and any feedback. A student's own files are never replaced."""
    wanted = [own.find(Path(assignment).name)] if assignment else own.offered()
    for published in [own.find(path.name) for path in wanted]:
        _note_origin(own, published)
        folder = own.copy_of(published)
        is_new, terms = not folder.is_dir(), _terms(published)
        own.do("FetchAssignment", published, replace_missing_files=True)
        pages = []
        if not is_new and (published.parent.parent / "feedback").is_dir():
            for notebook, time, _ in sorted(own.do("FetchFeedback", published).feedback_files):
                pages.append(folder / "feedback" / time / f"{notebook}.html")
        due = terms.due.get(published.name)
        yield Fetched(folder, is_new, due, ZoneInfo(terms.timezone), tuple(pages))


def submit(own: StudentFolder, assignment: str) -> Receipt:
    """Hand in the work, even if it is unfinished or late."""
    published = own.find(assignment)
    folder = own.copy_of(published)
    if not any(folder.glob("*.ipynb")):
        raise UserError(
            f"{folder} has no notebook. Run this in the folder where you fetched {assignment}."
        )
    unfinished = tuple(_unfinished(published, folder))
    done = own.do("Submit", published)
    time, terms = datetime.now(UTC), _terms(published)
    due = terms.due.get(assignment)
    sent = Path(done.inbound_path, done.assignment_filename)
    names = [*sorted(it.name for it in sent.glob("*.ipynb")), *_exercise_files(published)]
    contents = {name: (sent / name).read_bytes() for name in names if (sent / name).is_file()}
    return Receipt(
        student=done.assignment_filename.partition("+")[0],
        assignment=assignment,
        course=_course_of(published),
        time=time,
        due=due,
        zone=ZoneInfo(terms.timezone),
        share_lost=share_lost(terms.late, time - due) if due and time > due else 0,
        policy=terms.late,
        checksums={name: hashlib.sha256(it).hexdigest() for name, it in contents.items()},
        copy=Path(done.cache_path),
        unfinished=unfinished,
    )


def _exercise_files(published: Path) -> list[str]:
    """Return the files that students complete, which the released notebooks name."""
    about = (read_notebook(path).metadata for path in published.glob("*.ipynb"))
    return sorted({name for it in about for name in it.get("autograder", {}).get("files", ())})


def _unfinished(published: Path, folder: Path) -> Iterator[Unfinished]:
    for name in _exercise_files(published):
        if not (folder / name).is_file():
            yield Unfinished(folder / name, "missing")
        elif (folder / name).read_bytes().split() == (published / name).read_bytes().split():
            yield Unfinished(folder / name, "unchanged")
    for released in sorted(published.glob("*.ipynb")):
        if is_companion(released.read_bytes()):
            continue
        path = folder / released.name
        if not path.is_file():
            yield Unfinished(path, "missing")
            continue
        try:
            mine = read_notebook(path)
        except UserError:
            yield Unfinished(path, "unreadable")
            continue
        words: dict[str, list[str]] = {}
        for cell in mine.cells:
            words.setdefault(label(cell), []).extend(cell.source.split())
        blank = tuple(
            label(stub)
            for stub in read_notebook(released).cells
            if role_of(stub.metadata, stub.source) in ANSWERS
            if words.get(label(stub), []) in ([], stub.source.split())
        )
        if blank:
            yield Unfinished(path, "unanswered", blank)


def _course_of(published: Path) -> str:
    return published.parent.parent.name


def _terms(published: Path) -> Terms:
    path = published.parent.parent / TERMS  # stock nbgrader publishes none
    return msgspec.json.decode(path.read_bytes(), type=Terms) if path.is_file() else Terms()
