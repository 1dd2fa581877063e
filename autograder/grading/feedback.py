"""`autograder feedback`: a page for each student and notebook."""

from collections.abc import Collection, Sequence
from pathlib import Path

from autograder.course.files import timestamp_text, write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, catch_up, reading
from autograder.gradebook.folder_copies import remove_feedback
from autograder.gradebook.standings import Standing
from autograder.intake.identities import find_student
from autograder.pages.works import Works
from autograder.records import SECRET, TIMESTAMP, Record


class Pages(Record, frozen=True):
    """One student's feedback."""

    standing: Standing
    paths: tuple[Path, ...]


def write_feedback(course: Course, assignment: str, student: str | None = None) -> list[Pages]:
    """Write every page afresh."""
    catch_up(course, assignment)
    with reading(course) as book:
        standings = [one for one in book.standings(assignment) if gets_feedback(book, one)]
        if student is not None:
            found = find_student(book.students, student)
            standings = [one for one in standings if one.student.key == found.key]
            if not standings:
                raise UserError(f"{found.label} has handed in nothing for {assignment}.")
        return _write(Works(book, assignment), standings)


def refresh_pages(course: Course, assignment: str, students: Collection[str]) -> None:
    """Write again those of the students' pages that are out of date."""
    with reading(course) as book:
        works, labels = Works(book, assignment), set(students)
        chosen = [one for one in book.standings(assignment) if one.label in labels]
        # With `grade --student`, the others may still have only stock nbgrader's results.
        ours = [one for one in chosen if one.timing.work and not works.is_nbgraders(one)]
        _write(works, [one for one in ours if not is_current(works, one)])


def gets_feedback(book: Gradebook, one: Standing) -> bool:
    has_left = one.student.key in book.students.allowances.excusals
    return bool(one.timing.work or one.timing.excusal) and not has_left


def is_current(works: Works, one: Standing) -> bool:
    """A page says at its top what it was made from."""
    ledger, wanted = works.ledger, f'content="{works.fingerprint(one)}"'.encode()
    folder = ledger.course.path("feedback", ledger.name, one.label)
    for notebook in ledger.notebooks:
        try:
            with (folder / f"{notebook}.html").open("rb") as page:
                if wanted not in page.read(500):
                    return False
        except FileNotFoundError:
            return False
    return True


def _write(works: Works, standings: Sequence[Standing]) -> list[Pages]:
    from autograder.pages.feedback import feedback_page  # its libraries are slow to load

    course, name, written = works.ledger.course, works.ledger.name, []
    title, given = course.settings.title, course.path("source", name)
    for one, work in zip(standings, works.of(standings), strict=True):
        folder = course.path("feedback", name, one.label)
        pages = {folder / f"{it.name}.html": it for it in works.source.notebooks}
        remove_feedback(folder, keep=list(pages))
        _write_receipts(folder, one)
        for path, notebook in pages.items():
            page = feedback_page(title, name, notebook, work, given)
            write_file(path, page.encode(errors="replace"))
        written.append(Pages(one, tuple(pages)))
    return written


def _write_receipts(folder: Path, one: Standing) -> None:
    """nbgrader's exchange looks for these beside the pages, to tell which hand-in they answer."""
    work = one.timing.work
    receipts = {
        TIMESTAMP: timestamp_text(work.time) if work and work.time else b"",
        SECRET: work.secret.encode() if work else b"",
    }
    for name, content in receipts.items():
        if content:
            write_file(folder / name, content)
        else:
            (folder / name).unlink(missing_ok=True)
