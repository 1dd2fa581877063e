"""`demo`: every step of the job, on a copy of the course and a simulated class."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from autograder.authoring.init import init
from autograder.authoring.release import Released, release_all
from autograder.authoring.simulate import class_list, simulate
from autograder.course import settings
from autograder.course.files import write_file, write_folder
from autograder.course.folder import NBGRADER_FILE, STUDENT_IN, Course, is_course, open_course
from autograder.errors import UserError
from autograder.gradebook.book import reading, writing
from autograder.grading.batch import Batch, Options, Progress, grade
from autograder.grading.export import export
from autograder.grading.feedback import Pages, write_feedback
from autograder.grading.publications import show_assignment
from autograder.grading.report import write_report
from autograder.intake.roster import roster
from autograder.records import Record
from autograder.sandbox.outside.host import obstacle

MARKER = ".autograder/demo"  # only a folder that has this is ever replaced


class Proving(Record, frozen=True):
    assignments: tuple[str, ...]


class Simulated(Record, frozen=True):
    assignment: str
    students: int


class DemoDone(Record, frozen=True):
    folder: Path
    report: Path
    feedback: Path
    left_out: tuple[str, ...]  # assignments that were copied, but not released or graded


Step = Proving | Released | Simulated | Batch | DemoDone
Showing = Callable[[str, str], AbstractContextManager[Progress]]  # takes what is worked on, and how


def demo(origin: Path, folder: Path, everything: bool, showing: Showing) -> Iterator[Step]:
    """Grade the first assignment or all of them, and yield each step on the way."""
    course = _copy(origin, folder)
    names = course.assignments()
    names, left_out = (names, []) if everything else (names[:1], names[1:])
    write_file(course.root / "roster.csv", class_list())
    roster(course, course.root / "roster.csv")
    yield Proving(tuple(names))
    with showing("Assignments", "Proving") as progress:
        done = list(release_all(course, names, progress=progress))
    releases = []
    for it in done:
        if isinstance(it, UserError):
            raise it
        releases.append(it)
        yield it
    options = Options(unconfined=bool(obstacle()))  # the simulated work is the author's own code
    pages = []
    for name, released in zip(names, releases, strict=True):
        for student, files in simulate(released.version.source, course.settings.due(name)):
            write_folder(course.path("submitted", name, student), files)
        yield Simulated(name, len(course.submitters(name)))
        with showing(name, "Grading") as progress:
            batch = grade(course, name, options, progress)
        yield batch
        with writing(course) as book:
            show_assignment(book.ledger(name))
        feedback = _most_telling(course, name, write_feedback(course, name))
        pages.append((write_report(course, name), feedback))
    write_file(course.root / "grades.csv", export(course, names).text.encode())
    yield DemoDone(course.root, *pages[0], tuple(left_out))


def _most_telling(course: Course, name: str, feedback: list[Pages]) -> Path:
    """Return a page that shows follow-through if any does, or else a hint on a mistake."""
    with reading(course) as book:
        ledger = book.ledger(name)

        def shows(pages: Pages) -> tuple[bool, bool, bool]:
            attempt = pages.standing.graded
            result = ledger.result(attempt) if attempt else None
            marks = result.marks if result else ()
            return (
                any(mark.follow_through for mark in marks),
                any(mark.hint for mark in marks),
                "mistaken" in pages.standing.label,
            )

        return max(feedback, key=shows).paths[0]


def _copy(origin: Path, folder: Path) -> Course:
    folder = folder.resolve()
    if folder == origin.resolve() or folder in origin.resolve().parents:
        raise UserError(f"{folder} holds the course itself. Name a new folder for the demo.")
    source = (
        open_course(origin) if is_course(origin) or any(origin.glob("source/*/*.ipynb")) else None
    )
    if source and not source.assignments():
        raise UserError(f"{source.path('source', '.')} has no assignment to show.")
    if (folder / MARKER).is_file():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder for the demo.")
    write_file(folder / MARKER, b"")
    if source is None:
        init(folder)
        return open_course(folder)
    extras = [source.option("IncludeHeaderFooter", end, "") for end in ("header", "footer")]
    for name in (settings.FILE, NBGRADER_FILE, "autotests.yml", *extras):
        if (source.home / name).is_file() and not Path(name).is_absolute():
            write_file(folder / name, (source.home / name).read_bytes())
    with (folder / NBGRADER_FILE).open("a") as config:  # never the real gradebook or folders
        config.write(
            "\n# The demo keeps to its own folder.\nimport os\n\nc = get_config()\n"
            "c.CourseDirectory.root = os.path.dirname(__file__)\n"
            "c.CourseDirectory.db_url = 'sqlite:///gradebook.db'\n"
        )
    if source.settings.url:
        with (folder / settings.FILE).open("a") as own:
            own.write('\n# The demo has a site of its own.\nurl = ""\n')
    course = open_course(folder)
    if any(not course.path(step, ".").resolve().is_relative_to(folder) for step in STUDENT_IN):
        raise UserError(f"{source.home / NBGRADER_FILE} names folders that a copy would share.")
    for name in source.assignments():
        shutil.copytree(source.path("source", name), course.path("source", name))
    return course
