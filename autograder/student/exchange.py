"""What a student does through the exchange: fetch work and feedback, and hand in."""

import contextlib
import difflib
import hashlib
import os
import zoneinfo
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from autograder.course.exchange import TERMS, Terms, exchange_root
from autograder.course.files import write_file
from autograder.course.folder import NBGRADER_FILE, Course, is_course
from autograder.course.nbgrader.exchange import run, student_config
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.gradebook.deadlines import duration, on_clock, share_lost
from autograder.roles import ANSWERS, role_of
from autograder.student.check import label, read_notebook


@dataclass(frozen=True)
class StudentFolder:
    """A student's working folder, with nbgrader's settings as they apply there."""

    place: Course  # not a course, but its settings are read like one's

    @property
    def root(self) -> Path:
        return exchange_root(self.place)

    def offered(self) -> list[Path]:
        """The folders of the published assignments."""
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
        """Where the student's own copy is."""
        folder = self.place.home / str(self.place.option("Exchange", "assignment_dir", "."))
        by_course = self.place.option("Exchange", "path_includes_course", False)
        return folder / (_course_of(published) if by_course else "") / published.name

    def do(self, step: str, published: Path, **options: Any) -> Any:
        with contextlib.chdir(self.place.home):
            return run(self.place.config, step, _course_of(published), published.name, **options)


def open_folder(
    home: Path, exchange: Path | None, course_id: str | None, me: str | None
) -> StudentFolder:
    home = home.resolve()
    config = student_config(home)
    if exchange:
        config.Exchange.root = str(exchange.expanduser().resolve())
    if course_id:
        config.CourseDirectory.course_id = course_id
    if me:
        config.CourseDirectory.student_id = me
    return StudentFolder(Course(home, Settings(), config))


def remember_exchange(own: StudentFolder) -> list[str]:
    """So that later commands, and JupyterLab's Assignment List, find it from this folder."""
    if is_course(own.place.home):
        return []
    text = f"c = get_config()\nc.Exchange.root = {str(own.root)!r}\n"
    write_file(own.place.home / NBGRADER_FILE, text.encode())
    return [f"{NBGRADER_FILE} now names the exchange, so you can leave out --exchange here."]


def fetch(own: StudentFolder, assignment: str | None) -> Iterator[str]:
    """Get files that are missing, and any feedback. A student's own files are never replaced."""
    wanted = [own.find(Path(assignment).name)] if assignment else own.offered()
    if not wanted:
        yield "Nothing has been published yet."
    for published in [own.find(path.name) for path in wanted]:
        folder = own.copy_of(published)
        had, terms = folder.is_dir(), _terms(published)
        own.do("FetchAssignment", published, replace_missing_files=True)
        due = terms.due.get(published.name)
        when = f", due {_shown(terms, due)}" if due else ""
        yield f"{'You have' if had else 'Fetched'} {os.path.relpath(folder)}{when}."
        if had and (published.parent.parent / "feedback").is_dir():
            for notebook, time, _ in sorted(own.do("FetchFeedback", published).feedback_files):
                yield f"Feedback: {os.path.relpath(folder / 'feedback' / time / notebook)}.html"


def submit(own: StudentFolder, assignment: str, warn: Callable[[str], None]) -> list[str]:
    """Hand in, whatever the warnings, and return the receipt."""
    published = own.find(assignment)
    folder = own.copy_of(published)
    if not any(folder.glob("*.ipynb")):
        raise UserError(
            f"{folder} has no notebook. Run this in the folder where you fetched {assignment}."
        )
    for warning in _unanswered(published, folder):
        warn(warning)
    done = own.do("Submit", published)
    time, terms = datetime.now(UTC), _terms(published)
    if (due := terms.due.get(assignment)) and (late := time - due) > timedelta():
        share = share_lost(terms.late, late)
        cost = f" Without an extension, that costs {share:.0%} of the score." if share else ""
        warn(f"This is {duration(late)} after the deadline, {_shown(terms, due)}.{cost}")
    student = done.assignment_filename.partition("+")[0]
    notebooks = sorted(Path(done.inbound_path, done.assignment_filename).glob("*.ipynb"))
    return [
        f"Receipt: {student} handed in {assignment} to {_course_of(published)} on "
        f"{_shown(terms, time)}.",
        *(f"  {p.name}  sha256 {hashlib.sha256(p.read_bytes()).hexdigest()}" for p in notebooks),
        f"A copy is in {done.cache_path}. You can hand in again: the latest counts.",
    ]


def _unanswered(published: Path, folder: Path) -> Iterator[str]:
    for blank in sorted(published.glob("*.ipynb")):
        path = folder / blank.name
        if not path.is_file():
            yield f"{blank.name} is not there. If you renamed it, give it that name again."
            continue
        try:
            mine = read_notebook(path)
        except UserError as error:
            yield str(error)
            continue
        texts: dict[str, list[str]] = {}
        for cell in mine.cells:
            texts.setdefault(label(cell), []).extend(cell.source.split())
        stubs = (c for c in read_notebook(blank).cells if role_of(c.metadata, c.source) in ANSWERS)
        names = [label(c) for c in stubs if texts.get(label(c), []) in ([], c.source.split())]
        if names:
            yield f"{blank.name} has no answer for {', '.join(names)}. Did you save it?"


def _course_of(published: Path) -> str:
    return published.parent.parent.name


def _terms(published: Path) -> Terms:
    path = published.parent.parent / TERMS  # stock nbgrader publishes none
    return msgspec.json.decode(path.read_bytes(), type=Terms) if path.is_file() else Terms()


def _shown(terms: Terms, time: datetime) -> str:
    return on_clock(time, zoneinfo.ZoneInfo(terms.timezone))
