"""Makes `submitted/` hold the attempt that counts for each student, under that student's id."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from autograder.course.files import TIMESTAMP, read_timestamp, write_file, write_folder
from autograder.course.folder import Course
from autograder.gradebook import attempts as kept
from autograder.gradebook import transfer
from autograder.gradebook.attempts import SECRET, Attempt, Holding
from autograder.gradebook.database import Database, change
from autograder.gradebook.submitted import timestamp_text
from autograder.grading.export import some
from autograder.intake.identities import Owner, owners
from autograder.records import digest


def place(
    course: Course, db: Database, arrived: Collection[int] = ()
) -> tuple[dict[str, dict[str, Owner]], list[str]]:
    """The owners by assignment and sender, and lines on what moved. Call outside `change`.

    A folder that staff deleted comes back only if one of its attempts has `arrived` again.
    """
    with change(db, ""):  # made-up ids are saved before any folder bears one
        found = owners(course, db)
    lines = []
    for assignment, attempts in kept.read_attempts(db).items():
        own = defaultdict(list)
        for attempt in attempts.values():
            for student in found[assignment][attempt.sender].students:
                own[student].append(attempt)
        holdings = {student: kept.hold(theirs) for student, theirs in own.items()}
        with change(db, "the work was given to another student"):
            lines += _rearrange(course, db, assignment, holdings, arrived)
    with change(db, ""):
        _forget_made_up(course, db)
    return found, lines


def _rearrange(
    course: Course,
    db: Database,
    assignment: str,
    holdings: Mapping[str, Holding],
    arrived: Collection[int],
) -> list[str]:
    before = kept.read_holdings(db, assignment)
    counted_for = {holding.counted: student for student, holding in before.items()}
    heirs = defaultdict(list)
    for student, holding in holdings.items():
        for attempt in holding.attempts:
            if counted_for.get(attempt, student) != student:
                heirs[counted_for[attempt]].append(student)
    lines, moves = [], []
    for old in [student for student in before if student in heirs]:
        free = [
            new
            for new in heirs[old]
            if new not in before and not transfer.submission_id(db, assignment, new)
            if not course.path("submitted", assignment, new).exists()
        ]
        for new in free:
            transfer.copy_work(course, db, assignment, old, new)
            before[new] = before[old]
        if old not in holdings:
            if not free and (marks := transfer.marking(db, assignment, old)):
                text = f"marks given to {old}, which do not carry over: {'; '.join(marks)}"
                lines.append(f"{assignment}, {', '.join(heirs[old])}: {text}")
                for new in heirs[old]:
                    transfer.log(db, assignment, new, "identity", text)
            transfer.log(db, assignment, old, "identity", f"the work went to {some(heirs[old])}")
            transfer.drop_work(course, db, assignment, old)
            _pass_on_extensions(db, old, heirs[old])
            moves.append(f"{old} to {' and '.join(heirs[old])}")
    stored = kept.read_holdings(db, assignment)
    for student, holding in holdings.items():
        folder = course.path("submitted", assignment, student)
        deleted = any(key in arrived for key in holding.attempts) and not folder.is_dir()
        if stored.get(student) != holding or deleted:
            lines += _write(course, db, assignment, student, holding, before.get(student))
    return [f"{assignment}: moved {some(moves, 5)}."] * bool(moves) + lines


def _write(
    course: Course, db: Database, assignment: str, student: str, new: Holding, old: Holding | None
) -> list[str]:
    """What staff changed in the folder stays until another attempt counts, and is then kept."""
    folder, lines = course.path("submitted", assignment, student), []
    time = {TIMESTAMP: timestamp_text(new.time)} if new.time else {}
    if old and old.files == new.files and folder.is_dir():
        if old.time != new.time and time:
            write_file(folder / TIMESTAMP, time[TIMESTAMP])
        elif old.time != new.time:
            (folder / TIMESTAMP).unlink(missing_ok=True)
    else:
        present = kept.work_in(folder) if folder.is_dir() else {}
        since = read_timestamp(folder) if present and not old else None
        if since and digest(present) == new.files and (not new.time or since < new.time):
            time = {TIMESTAMP: timestamp_text(since)}
        elif since and new.time and since > new.time:
            return [f"{student}: {folder} is later than what was collected, and stays."]
        elif present and digest(present) not in (new.files, old and old.files):
            copy = kept.kept_in(course, assignment, kept.keep(course, assignment, present))
            lines.append(f"{student}: files put there by hand were replaced. They are in {copy}.")
        files = kept.work_in(kept.kept_in(course, assignment, new.files))
        write_folder(folder, files | time | ({SECRET: new.secret.encode()} if new.secret else {}))
    kept.save_holding(db, assignment, student, new)
    return lines


def _pass_on_extensions(db: Database, old: str, heirs: list[str]) -> None:
    """Those of a made-up student, who is the heir under another id."""
    for new in heirs:
        db.execute(
            """INSERT OR IGNORE INTO autograder_extension
            SELECT assignment, ?, until, seconds FROM autograder_extension
            WHERE student = ? AND student IN (SELECT student FROM autograder_unlisted)""",
            [new, old],
        )


def _forget_made_up(course: Course, db: Database) -> None:
    """Remove made-up students who no longer have any work."""
    idle = db.execute(
        """SELECT student FROM autograder_unlisted EXCEPT SELECT student FROM autograder_holding
        EXCEPT SELECT student_id FROM submitted_assignment"""
    ).fetchall()
    assignments = course.assignments() if idle else []
    for (student,) in idle:
        if not any(course.path("submitted", name, student).exists() for name in assignments):
            for table in ("autograder_unlisted", "autograder_extension"):
                db.execute(f"DELETE FROM {table} WHERE student = ?", [student])
            db.execute("DELETE FROM student WHERE id = ?", [student])


def unsettled(
    db: Database, assignment: str, found: Mapping[str, Owner], attempts: Mapping[int, Attempt]
) -> list[str]:
    """Lines on work whose owner no id confirms."""
    by_name = sorted({owner.students[0] for owner in found.values() if owner.by_name})
    unlisted = sorted({o.students[0]: o.doubt for o in found.values() if o.unlisted}.items())
    has_roster = db.execute("SELECT 1 FROM autograder_alias").fetchone()
    lines = [f"{assignment}: matched by name alone: {some(by_name)}."] if by_name else []
    if unlisted and (has_roster or any(doubt for _, doubt in unlisted)):
        lines.append(f"{assignment}: not matched to the roster, and kept under these ids:")
        lines += [f"  {student}: {doubt or 'nobody fits'}" for student, doubt in unlisted]
        lines.append(f"  Say whose each is: autograder match {assignment} ID STUDENT...")
    elif unlisted:
        lines.append("No roster is loaded. `autograder roster FILE` links one to this work.")
    unsure = (one for one in attempts.values() if one.system == "Moodle")
    if any(found[one.sender].by_name or found[one.sender].unlisted for one in unsure):
        lines.append(
            "Moodle's grading worksheet says who each participant is, and when they handed in: "
            f"autograder collect {assignment} --worksheet FILE"
        )
    return lines
