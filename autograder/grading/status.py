"""Where each assignment stands, and what to do next."""

from collections import defaultdict
from datetime import UTC, datetime

from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.gradebook import deadlines
from autograder.gradebook.database import Database, from_stored, gradebook
from autograder.gradebook.sources import source_key
from autograder.gradebook.standings import AWAITING, CHANGED, GRADED, MISSING, UNGRADED, standings
from autograder.grading.export import some, untimed


def status(course: Course, assignments: list[str], with_names: bool) -> list[str]:
    with gradebook(course) as db:
        lines = [line for name in assignments for line in _block(course, db, name, with_names)]
    if not assignments:
        lines = [
            f"{course.path('source', '.')} has no assignment yet. Add a folder with a notebook."
        ]
    if strays := sorted(course.settings.assignments.keys() - course.assignments()):
        lines.append(
            f"course_config.py has due dates for folders that are not there: {some(strays)}"
        )
    return lines


def source_changed(course: Course, db: Database, name: str) -> bool:
    """Since it was last released or graded."""
    row = db.execute("SELECT key FROM autograder_master WHERE assignment = ?", [name]).fetchone()
    return bool(row) and row[0] != source_key(course, name)


def _block(course: Course, db: Database, name: str, with_names: bool) -> list[str]:
    found = standings(course, db, name)
    groups = defaultdict(list)
    for one in found:
        groups[one.status].append(one.student)
    due = deadlines.due_date(course, db, name)
    lines = [f"{name}: {f'due {deadlines.shown(course, due)}' if due else 'no due date'}"]
    if groups.keys() - {MISSING}:
        late = [one.student for one in found if one.late]
        for state, who in [*sorted(groups.items()), *[("late", late)] * bool(late)]:
            names = f": {some(who, 50)}" if with_names and state != GRADED else ""
            lines.append(f"  {len(who):>5} {state}{names}")
    lines += [f"  {line}" for line in untimed(course, name, found)]
    if waiting := _uncollected(course, db, name):
        lines.append(f"  {waiting:>5} in the exchange and not collected: autograder collect {name}")
    if unlisted := _unlisted(db, name):
        lines.append(f"  Not on the roster: {some(unlisted)}. See `autograder match --help`.")
    return [*lines, f"  Next: {_next(course, db, name, groups, due)}"]


def _next(
    course: Course, db: Database, name: str, groups: dict[str, list[str]], due: datetime | None
) -> str:
    exchange = exchange_root(course) / course.id
    published = bool(course.id) and (exchange / "outbound" / name).is_dir()
    handed_in = groups.keys() - {MISSING}
    if source_changed(course, db, name):
        return f"autograder release {name}  (the source has changed)"
    if not handed_in and not course.path("release", name).is_dir():
        return f"autograder release {name}"
    if not handed_in:
        if published:
            return f"autograder collect {name}"
        if due and due < datetime.now(UTC):
            return f"autograder collect {name} DOWNLOAD.zip"
        return f"autograder publish {name}, or hand out release/{name} through your LMS"
    if handed_in & {UNGRADED, CHANGED}:
        return f"autograder grade {name}"
    if AWAITING in handed_in:
        return f"autograder mark {name}"
    if stuck := sorted(student for state in handed_in - {GRADED} for student in groups[state]):
        return f"autograder report {name}  (it says why {some(stuck, 3)} could not be graded)"
    if not _feedback_is_current(course, db, name, groups[GRADED]):
        return f"autograder feedback {name}"
    if not published:
        return f"autograder export {name} --into GRADEBOOK.csv -o UPLOAD.csv"
    if waiting_for := deadlines.still_open(course, db, name):
        return f"wait. {waiting_for}"
    return f"autograder publish {name} --feedback, and autograder export {name}"


def _uncollected(course: Course, db: Database, name: str) -> int:
    known = db.execute(
        "SELECT json_extract(record, '$.stamp') FROM autograder_attempt WHERE assignment = ?",
        [name],
    )
    inbound = (exchange_root(course) / course.id / "inbound").glob("*")
    entries = {path.name for path in inbound if f"+{name}+" in path.name}
    return len(entries - {stamp for (stamp,) in known})


def _unlisted(db: Database, name: str) -> list[str]:
    rows = db.execute(
        """SELECT student FROM autograder_holding WHERE assignment = ? AND student IN (
        SELECT student FROM autograder_unlisted) AND EXISTS (SELECT 1 FROM autograder_alias)""",
        [name],
    )
    return [student for (student,) in rows]


def _feedback_is_current(course: Course, db: Database, name: str, students: list[str]) -> bool:
    rows = db.execute(
        "SELECT student, max(time) FROM autograder_history WHERE assignment = ? GROUP BY student",
        [name],
    )
    changed = {student: time.timestamp() for student, text in rows if (time := from_stored(text))}
    for student in students:
        pages = course.path("feedback", name, student).glob("*.html")
        if max((page.stat().st_mtime for page in pages), default=-1) < changed.get(student, 0):
            return False
    return True
