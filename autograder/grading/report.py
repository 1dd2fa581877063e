"""`autograder report`: the staff's page on an assignment."""

import os
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, reading
from autograder.gradebook.standings import EXCUSED, in_section
from autograder.marking.similarity.search import Search, find_similar
from autograder.pages.probing import ProbedAnswer
from autograder.pages.report import report_page
from autograder.pages.work import Work
from autograder.pages.works import Works

SHOWN_PAIRS = 100
THIS_YEAR = Search()


def write_report(
    course: Course,
    assignment: str,
    path: Path | None = None,
    section: str = "",
    search: Search | None = THIS_YEAR,
    probed: list[ProbedAnswer] | None = None,
) -> Path:
    """With None for `search`, the report says nothing of similar work."""
    with reading(course) as book:
        works = class_works(book, assignment, section)
        first = f"{book.ledger(assignment).notebooks[0]}.html"
        similarity = None
        if search:
            search = replace(search, section=section)
            similarity = find_similar(book, assignment, search, SHOWN_PAIRS)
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
    text = report_page(course.settings.title, assignment, works, links, now, similarity, probed)
    write_file(path, text.encode(errors="replace"))
    return path


def class_works(book: Gradebook, assignment: str, section: str = "") -> list[Work]:
    standings = in_section(book.standings(assignment), section)
    works = list(Works(book, assignment).of([one for one in standings if one.status != EXCUSED]))
    if not works:
        raise UserError(
            f"There is no work on {assignment} to report on. "
            f"Run `autograder collect {assignment}`, then `autograder grade {assignment}`."
        )
    return works
