"""`demo`: every step of the job, on a copy of the course and a simulated class."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.init import init
from autograder.authoring.release import Released, release
from autograder.authoring.simulate import simulate
from autograder.course import settings
from autograder.course.files import write_file, write_folder
from autograder.course.folder import NBGRADER_FILE, STUDENT_IN, Course, is_course, open_course
from autograder.errors import UserError
from autograder.grading.batch import Batch, Options, grade
from autograder.grading.export import export
from autograder.grading.feedback import write_feedback
from autograder.grading.report import write_report
from autograder.records import Record
from autograder.sandbox.outside.host import obstacle

MARKER = ".autograder/demo"  # only a folder that has this is ever replaced


class Simulated(Record, frozen=True):
    students: int


class DemoDone(Record, frozen=True):
    folder: Path
    report: Path
    feedback: Path


def demo(origin: Path, folder: Path) -> Iterator[Released | Simulated | Batch | DemoDone]:
    """Yield what each step has done, as it finishes."""
    course = _copy(origin, folder)
    options = Options(unconfined=bool(obstacle()))  # the simulated work is the author's own code
    names, pages = course.assignments(), []
    for name in names:
        released = release(course, name)
        yield released
        for student, files in simulate(released.version.source, course.settings.due(name)):
            write_folder(course.path("submitted", name, student), files)
        yield Simulated(len(course.submitters(name)))
        yield grade(course, name, options)
        mistaken = [it for it in write_feedback(course, name) if "mistaken" in it.standing.label]
        pages.append((write_report(course, name), mistaken[0].paths[0]))
    write_file(course.root / "grades.csv", export(course, names).text.encode())
    yield DemoDone(course.root, *pages[0])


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
    course = open_course(folder)
    if any(not course.path(step, ".").resolve().is_relative_to(folder) for step in STUDENT_IN):
        raise UserError(f"{source.home / NBGRADER_FILE} names folders that a copy would share.")
    for name in source.assignments():
        shutil.copytree(source.path("source", name), course.path("source", name))
    return course
