"""`autograder mark`: nbgrader's formgrader on this course."""

from autograder.course.folder import NBGRADER_FILE, Course
from autograder.errors import UserError
from autograder.gradebook.database import gradebook


def open_formgrader(course: Course, assignment: str | None, port: int, browser: bool) -> None:
    """Serve until the user interrupts."""
    if not (course.home / NBGRADER_FILE).is_file():
        raise UserError(
            f"formgrader needs {course.home / NBGRADER_FILE}. "
            "Copy the one that `autograder init` writes."
        )
    with gradebook(course):  # formgrader would create one with a command that may not be on PATH
        pass
    from autograder.marking.formgrader import serve

    serve(course, assignment, port, browser)
