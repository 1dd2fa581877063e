"""The release, or the feedback, out to students through nbgrader's exchange."""

from collections import defaultdict
from pathlib import Path

import msgspec

from autograder.course.exchange import TERMS, Terms, exchange_folder
from autograder.course.files import write_file
from autograder.course.folder import Course
from autograder.course.nbgrader.exchange import feedback_name, run
from autograder.errors import UserError
from autograder.gradebook import deadlines
from autograder.gradebook.attempts import SECRET, read_attempts, read_holdings
from autograder.gradebook.database import Database, gradebook
from autograder.gradebook.standings import AWAITING, CHANGED, MISSING, UNGRADED, standings
from autograder.grading.export import some
from autograder.grading.feedback import write_feedback
from autograder.grading.status import source_changed

NOT_GRADED = b"<!doctype html><title>Feedback</title><p>This notebook is not one that is graded."


def publish(course: Course, assignment: str) -> list[str]:
    folder, release = exchange_folder(course), course.path("release", assignment)
    if not any(release.glob("*.ipynb")):
        raise UserError(f"{release} has no notebook. Run `autograder release {assignment}` first.")
    again = (folder / "outbound" / assignment).is_dir()
    root = str(folder.parent)
    run(course.config, "ReleaseAssignment", course.id, assignment, root=root, force=True)
    with gradebook(course) as db:
        dates = {
            name: due
            for name in course.assignments()
            if (folder / "outbound" / name).is_dir()
            if (due := deadlines.due_date(course, db, name))
        }
        stale = source_changed(course, db, assignment)
    terms = Terms(course.settings.timezone, dates, course.settings.late)
    _share(course, folder / TERMS, msgspec.json.encode(terms))
    due = dates.get(assignment)
    when = f"due {deadlines.shown(course, due)}" if due else "with no due date"
    return [
        f"Published {assignment}, {when}.",
        *[f"The source is newer than this release: autograder release {assignment}"] * stale,
        *["Students who have fetched it keep their own notebooks."] * again,
        f"Students run: autograder fetch {assignment} --exchange {root}",
    ]


def publish_feedback(course: Course, assignment: str, now: bool) -> list[str]:
    folder = exchange_folder(course)
    if not folder.is_dir():
        raise UserError(
            f"Nothing was handed out through {folder}. For an LMS, use "
            f"`autograder feedback {assignment} --zip FILE`."
        )
    with gradebook(course) as db:
        if not now and (waiting := deadlines.still_open(course, db, assignment)):
            raise UserError(
                f"{waiting} Feedback could help whoever is still working. "
                "Wait, or publish it anyway with --now."
            )
        found = [one for one in standings(course, db, assignment) if one.status != MISSING]
        tickets = _tickets(course, db, assignment)
    write_feedback(course, assignment)
    shelf = folder / "feedback"
    if not shelf.is_dir():
        shelf.mkdir()
        shelf.chmod(0o2771 if _shared(course) else 0o711)  # students can open, but not list
    count, notes = 0, defaultdict(list)
    for one in found:
        written = course.path("feedback", assignment, one.student).glob("*.html")
        pages = {page.stem: page.read_bytes() for page in sorted(written)}
        if one.status in (UNGRADED, CHANGED) or not pages:
            notes[f"Held back, {one.status}"].append(one.student)
            continue
        if not tickets.get(one.student):
            notes["No notebook came from them through the exchange"].append(one.student)
            continue
        for secret, notebooks in tickets[one.student]:
            # The Assignment List offers feedback only if each notebook has some, under the name
            # that the student gave it.
            renamed = b"".join(page for name, page in pages.items() if name not in notebooks)
            for notebook in notebooks:
                page = pages.get(notebook) or renamed or NOT_GRADED
                _share(course, shelf / feedback_name(secret, notebook), page)
        count += 1
        if one.status == AWAITING:
            notes["Published, but still awaiting manual marks"].append(one.student)
    return [
        f"Students with feedback on {assignment}: {count}.",
        *(f"{note}: {some(who, 50)}." for note, who in notes.items()),
        f"Students run: autograder fetch {assignment}",
    ]


def _tickets(
    course: Course, db: Database, assignment: str
) -> dict[str, list[tuple[str, tuple[str, ...]]]]:
    """By student, the secret and the notebooks' names of each hand-in of the work that counts."""
    attempts, holdings = read_attempts(db)[assignment], read_holdings(db, assignment)
    found = {}
    for student in course.submitters(assignment):
        folder, tickets = course.path("submitted", assignment, student), []
        if holding := holdings.get(student):
            content = attempts[holding.counted].content
            own = (attempts[key] for key in holding.attempts)
            tickets = [(one.address, one.notebooks) for one in own if one.content == content]
        elif (path := folder / SECRET).is_file() and not path.is_symlink():  # `nbgrader collect`
            names = tuple(notebook.stem for notebook in folder.glob("*.ipynb"))
            tickets = [(path.read_text(errors="replace"), names)]
        found[student] = [ticket for ticket in tickets if all(ticket)]
    return found


def _shared(course: Course) -> bool:
    return bool(course.option("CourseDirectory", "groupshared", False))


def _share(course: Course, path: Path, content: bytes) -> None:
    write_file(path, content)
    path.chmod(0o664 if _shared(course) else 0o644)
