"""`autograder mark`: nbgrader's formgrader on this course."""

from collections.abc import Callable

from autograder.course.folder import NBGRADER_FILE, Course
from autograder.errors import UserError
from autograder.gradebook.book import catch_up


def open_formgrader(
    course: Course, assignment: str | None, port: int, browser: bool, ready: Callable[[str], None]
) -> None:
    """Serve until the user interrupts. `ready` is told the address."""
    if not (course.home / NBGRADER_FILE).is_file():
        raise UserError(
            f"formgrader needs {course.home / NBGRADER_FILE}. "
            "Copy the one that `autograder init` writes."
        )
    names = [assignment] if assignment else course.assignments()
    catch_up(course, *names)
    from autograder.marking.formgrader import serve

    try:
        serve(course, assignment, port, browser, ready)
    finally:
        catch_up(course)
