"""`autograder feedback`: a page for each student and notebook."""

from collections.abc import Collection
from pathlib import Path

from autograder.course.files import TIMESTAMP, write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import gradebook
from autograder.gradebook.standings import MISSING
from autograder.intake.identities import find_student
from autograder.pages.feedback import SIGNATURE, feedback_page
from autograder.pages.work import Work
from autograder.pages.works import read_works
from autograder.records import Notebook, Source

# nbgrader's exchange looks for these beside the pages, to tell which submission they answer.
RECEIPTS = (TIMESTAMP, "submission_secret.txt")


def write_feedback(course: Course, assignment: str, student: str | None = None) -> list[Path]:
    return [page for _, pages in write_pages(course, assignment, student) for page in pages]


def write_pages(
    course: Course, assignment: str, student: str | None = None
) -> list[tuple[Work, list[Path]]]:
    """Write every page afresh, which is quicker than finding out whether it is stale."""
    with gradebook(course) as db:
        student = student and find_student(course, db, student)
        source, works = read_works(course, db, assignment, [student] if student else None)
    if student is not None and all(work.status == MISSING for work in works):
        raise UserError(f"{student} has handed in nothing for {assignment}.")
    return _write_works(course, source, works)


def refresh_feedback(course: Course, assignment: str, students: Collection[str]) -> None:
    with gradebook(course) as db:
        source, works = read_works(course, db, assignment, only=students)
    _write_works(course, source, works)


def _write_works(
    course: Course, source: Source, works: list[Work]
) -> list[tuple[Work, list[Path]]]:
    assignment, written = source.name, []
    for work in works:
        folder = course.path("feedback", assignment, work.student)
        notebooks = source.notebooks if work.status != MISSING else ()
        pages = [_write_page(course, assignment, notebook, work) for notebook in notebooks]
        _remove_stale(folder, pages)
        if pages:
            _copy_receipts(course.path("submitted", assignment, work.student), folder)
            written.append((work, pages))
    return written


def _write_page(course: Course, assignment: str, notebook: Notebook, work: Work) -> Path:
    graded = course.path("autograded", assignment, work.student) / f"{notebook.name}.ipynb"
    release = course.path("release", assignment)
    page = feedback_page(course.settings.title, assignment, notebook, work, graded, release)
    path = course.path("feedback", assignment, work.student) / f"{notebook.name}.html"
    write_file(path, page.encode(errors="replace"))
    return path


def _remove_stale(folder: Path, current: list[Path]) -> None:
    """Remove our pages for notebooks that are gone, and nothing that a marker put there."""
    for path in set(folder.glob("*.html")).difference(current):
        if SIGNATURE in path.read_bytes()[:500]:
            path.unlink()


def _copy_receipts(submitted: Path, folder: Path) -> None:
    for name in RECEIPTS:
        path = submitted / name
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                write_file(folder / name, file.read(1000))
        else:
            (folder / name).unlink(missing_ok=True)
