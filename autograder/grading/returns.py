"""Feedback pages in the zip that Moodle, Canvas or Brightspace takes back."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.gitignore import keep_out_of_git
from autograder.gradebook.book import reading
from autograder.gradebook.facts import Attempt
from autograder.gradebook.lateness import StillOpen, still_open
from autograder.gradebook.standings import CHANGED, EXCUSED, UNGRADED, Standing
from autograder.grading.feedback import Pages
from autograder.lms.people import safe_id
from autograder.records import Record

SYSTEMS = ("Moodle", "Canvas", "Brightspace")


class Zipped(Record, frozen=True):
    path: Path
    pages: int
    systems: tuple[str, ...]  # if there is none, the zip has a folder for each student
    held_back: dict[str, list[str]]  # students by status
    unaddressed: tuple[str, ...]  # no file came from them through the LMS
    served: tuple[str, ...]  # their group gets another member's page
    still_open: StillOpen | None


def write_feedback_zip(
    course: Course, assignment: str, written: Sequence[Pages], path: Path
) -> Zipped:
    """Zip the pages that `write_feedback` has just written."""
    with reading(course) as book:
        waiting = still_open(course, book.ledger(assignment).due, book.standings(assignment))
    addressed = {it.standing.label: sent for it in written if (sent := _last_upload(it.standing))}
    files: dict[str, Path] = {}
    addresses, held_back, unaddressed, served = set(), defaultdict(list), [], []
    for pages in written:
        one, attempt = pages.standing, addressed.get(pages.standing.label)
        # An excusal is private, and the LMS would give the page to the whole group.
        if one.status in (UNGRADED, CHANGED) or (one.status == EXCUSED and one.timing.team[1:]):
            held_back[one.status].append(one.label)
        elif addressed and attempt is None:
            unaddressed.append(one.label)
        elif attempt and attempt.address in addresses:
            served.append(one.label)
        else:
            addresses.add(attempt.address if attempt else one.label)
            for page in _our_pages_and_markers(pages):
                files[_name(one.label, attempt, page)] = page
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in files.items():
            archive.writestr(name, page.read_bytes())
    keep_out_of_git(course, path)
    write_file(path, content.getvalue())
    systems = tuple(sorted({attempt.system for attempt in addressed.values()}))
    return Zipped(path, len(files), systems, held_back, (*unaddressed,), (*served,), waiting)


def _our_pages_and_markers(pages: Pages) -> list[Path]:
    """A marker may have put a page of their own beside ours."""
    return sorted(pages.paths[0].parent.glob("*.html"))


def _last_upload(one: Standing) -> Attempt | None:
    """An LMS forgets the files of earlier attempts, so the latest has the address."""
    attempts = one.timing.work.attempts if one.timing.work else ()
    return next((it for it in reversed(attempts) if it.system in SYSTEMS and it.address), None)


def _name(student: str, attempt: Attempt | None, page: Path) -> str:
    if attempt is None:
        return f"{student}/{page.name}"
    file = f"feedback-{page.name}".replace("_", "-")  # Moodle and Canvas split names there
    if attempt.system == "Moodle":
        return f"{attempt.address}/{file}"
    if attempt.system == "Brightspace":
        return f"{attempt.address}{file}"
    # Canvas takes the first two numbers, so the part before them must not be one.
    name = safe_id(attempt.people[0].name).replace("_", "").lstrip("0123456789") or "group"
    anonymous = attempt.address.startswith("anon_")
    return f"{attempt.address}_{file}" if anonymous else f"{name}_{attempt.address}_{file}"
