"""`demo`: every step of the job, on a copy of the course and a simulated class."""

import shutil
from collections.abc import Callable
from pathlib import Path

from autograder.authoring.init import init
from autograder.authoring.release import release
from autograder.authoring.simulate import simulate
from autograder.cli.summary import summarise
from autograder.course import settings
from autograder.course.files import write_file, write_folder
from autograder.course.folder import NBGRADER_FILE, Course, is_course, open_course
from autograder.errors import UserError
from autograder.gradebook.database import gradebook
from autograder.gradebook.sources import current_source
from autograder.grading.batch import Options, grade
from autograder.grading.export import export_csv
from autograder.grading.feedback import write_feedback
from autograder.grading.report import write_report
from autograder.sandbox.outside.host import obstacle

MARKER = ".autograder/demo"  # only a folder that has this is ever replaced


def demo(origin: Path, folder: Path, say: Callable[[str], None]) -> None:
    course = _copy(origin, folder)
    options = Options(unconfined=bool(obstacle()))  # the simulated work is the author's own code
    names, pages = course.assignments(), []
    for name in names:
        say("\n".join(release(course, name)))
        with gradebook(course) as db:
            source, _ = current_source(course, db, name)
        for student, files in simulate(source, course.settings.due(name)):
            write_folder(course.path("submitted", name, student), files)
        say(f"Grading a simulated class of {len(course.submitters(name))}.")
        say("\n".join(summarise(name, grade(course, name, options, say=say))) + "\n")
        feedback = write_feedback(course, name)
        pages.append(
            (
                write_report(course, name),
                next(it for it in feedback if "mistaken" in str(it.relative_to(course.root))),
            )
        )
    write_file(course.root / "grades.csv", export_csv(course, names).encode())
    say(f"The simulated course is in {course.root}, and its grades in grades.csv there.")
    say(f"Open the class report:  {pages[0][0]}")
    say(f"A student's feedback:   {pages[0][1]}")


def _copy(origin: Path, folder: Path) -> Course:
    folder = folder.resolve()
    if folder == origin.resolve() or folder in origin.resolve().parents:
        raise UserError(f"{folder} holds the course itself. Name a new folder for the demo.")
    source = open_course(origin) if is_course(origin) else None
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
    steps = ("source", "release", "solution", "submitted", "autograded", "feedback")
    if any(not course.path(step, ".").resolve().is_relative_to(folder) for step in steps):  # type: ignore[arg-type]
        raise UserError(f"{source.home / NBGRADER_FILE} names folders that a copy would share.")
    for name in source.assignments():
        shutil.copytree(source.path("source", name), course.path("source", name))
    return course
