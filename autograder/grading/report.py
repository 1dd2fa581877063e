"""`autograder report`: the staff's page on an assignment."""

import os
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook.book import reading
from autograder.gradebook.standings import EXCUSED, in_section
from autograder.pages.probing import ProbedAnswer
from autograder.pages.report import report_page
from autograder.pages.works import Works


def write_report(
    course: Course,
    assignment: str,
    path: Path | None = None,
    section: str = "",
    probed: list[ProbedAnswer] | None = None,
) -> Path:
    with reading(course) as book:
        reader = Works(book, assignment)
        standings = in_section(book.standings(assignment), section)
        works = list(reader.of([one for one in standings if one.status != EXCUSED]))
        first = f"{reader.source.notebooks[0].name}.html"
    if not works:
        raise UserError(
            f"There is no work on {assignment} to report on. "
            f"Run `autograder collect {assignment}`, then `autograder grade {assignment}`."
        )
    # It holds names, marks and hidden tests, and a course that is not ours has no rule for it.
    if path is None:
        path = course.root / "reports" / f"{assignment}.html"
        write_file(path.parent / ".gitignore", b"*\n")
    else:
        keep_out_of_git(course, path)
    links = {}
    for work in works:
        page = course.path("feedback", assignment, work.student) / first
        if page.is_file():
            links[work.student] = quote(Path(os.path.relpath(page, path.parent)).as_posix())
    now = datetime.now(course.settings.zone)
    text = report_page(course.settings.title, assignment, works, links, now, probed=probed)
    write_file(path, text.encode(errors="replace"))
    return path
