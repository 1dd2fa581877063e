"""`autograder report`: the staff's page on an assignment."""

import os
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.database import gradebook
from autograder.pages.report import report_page
from autograder.pages.works import read_works


def write_report(course: Course, assignment: str) -> Path:
    with gradebook(course) as db:
        source, works = read_works(course, db, assignment)
    if not works:
        raise UserError(
            f"There is no work on {assignment} to report on. "
            f"Run `autograder collect {assignment}`, then `autograder grade {assignment}`."
        )
    path = course.root / "reports" / f"{assignment}.html"
    links = {}
    for work in works:
        folder = course.path("feedback", assignment, work.student)
        page = folder / f"{source.notebooks[0].name}.html"
        if page.is_file():
            links[work.student] = quote(Path(os.path.relpath(page, path.parent)).as_posix())
    now = datetime.now(course.settings.zone)
    text = report_page(course.settings.title, assignment, works, links, now)
    # It holds names, marks and hidden tests, and a course that is not ours has no rule for it.
    write_file(path.parent / ".gitignore", b"*\n")
    write_file(path, text.encode(errors="replace"))
    return path
