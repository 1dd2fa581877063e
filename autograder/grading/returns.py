"""Feedback pages in the zip that Moodle or Canvas takes back."""

import io
import zipfile
from collections import defaultdict
from pathlib import Path

from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.gradebook.attempts import Attempt, read_attempts, read_holdings
from autograder.gradebook.database import gradebook
from autograder.gradebook.deadlines import still_open
from autograder.gradebook.standings import CHANGED, MISSING, UNGRADED, standings
from autograder.grading.export import some
from autograder.intake.identities import person_of
from autograder.lms.people import safe_id

HOW = {
    "Moodle": "In Moodle, choose the grading action that uploads feedback files in a zip.",
    "Canvas": "In Canvas, choose Re-Upload Submissions on the assignment's page.",
    "": "Only Moodle and Canvas take feedback back in a zip. This one has a folder per student.",
}


def write_feedback_zip(course: Course, assignment: str, path: Path) -> list[str]:
    """Zip the pages that `feedback` has written, and return lines to print."""
    with gradebook(course) as db:
        found = [one for one in standings(course, db, assignment) if one.status != MISSING]
        attempts, holdings = read_attempts(db)[assignment], read_holdings(db, assignment)
        waiting = still_open(course, db, assignment)
    addressed = {
        student: attempts[key]  # the latest, since an LMS forgets the files of earlier ones
        for student, holding in holdings.items()
        for key in holding.attempts
        if attempts[key].system in HOW and attempts[key].address
    }
    files: dict[str, Path] = {}
    served: set[str] = set()
    left_out = defaultdict(list)
    for one in found:
        pages = sorted(course.path("feedback", assignment, one.student).glob("*.html"))
        attempt = addressed.get(one.student)
        if one.status in (UNGRADED, CHANGED) or not pages:
            left_out[one.status if pages else "no page is written"].append(one.student)
        elif addressed and attempt is None:
            left_out["no file came from them through the LMS"].append(one.student)
        elif attempt and attempt.address in served:
            left_out["their group gets one member's page"].append(one.student)
        else:
            served.add(attempt.address if attempt else one.student)
            files |= {_name(one.student, attempt, page): page for page in pages}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in files.items():
            archive.writestr(name, page.read_bytes())
    write_file(path, content.getvalue())
    systems = sorted({attempt.system for attempt in addressed.values()}) or [""]
    return [
        f"Pages in {path}: {len(files)}.",
        *(HOW[system] for system in systems),
        *(f"Not in it ({why}): {some(who, 50)}." for why, who in left_out.items()),
        *[f"Do not upload it yet: {waiting}"] * bool(waiting),
    ]


def _name(student: str, attempt: Attempt | None, page: Path) -> str:
    if attempt is None:
        return f"{student}/{page.name}"
    file = f"feedback-{page.name}".replace("_", "-")  # both systems split names there
    if attempt.system == "Moodle":
        return f"{attempt.address}/{file}"
    # Canvas takes the first two numbers, so the part before them must not be one.
    name = safe_id(person_of(attempt).name).replace("_", "").lstrip("0123456789") or "group"
    anonymous = attempt.address.startswith("anon_")
    return f"{attempt.address}_{file}" if anonymous else f"{name}_{attempt.address}_{file}"
