"""One student's attempts, and every change of their marks: what it takes to answer a dispute."""

from collections.abc import Iterator
from datetime import datetime

from autograder.course.folder import Course
from autograder.gradebook.attempts import kept_in, read_attempts, read_holdings
from autograder.gradebook.database import Database, from_stored, gradebook
from autograder.gradebook.deadlines import duration, shown
from autograder.gradebook.standings import Standing, questions, standings
from autograder.intake.identities import find_student


def history(course: Course, assignment: str, student: str) -> list[str]:
    with gradebook(course) as db:
        student = find_student(course, db, student)
        found = [one for one in standings(course, db, assignment) if one.student == student]
        attempts = [*_attempts(course, db, assignment, student)]
        changes = [*_changes(course, db, assignment, student)]
    return [
        *(line for one in found for line in _now(course, assignment, one)),
        *(["", "Attempts", *attempts] if attempts else []),
        *(["", "Changes", *changes] if changes else ["", "No mark has been recorded."]),
    ]


def _now(course: Course, assignment: str, one: Standing) -> Iterator[str]:
    score = "" if one.score is None else f", {one.score:g} of {one.max_score:g}"
    penalty = f" after a late penalty of {one.penalty:g}" if one.penalty else ""
    name = f" ({one.name})" if one.name else ""
    yield f"{one.student}{name}, {assignment}: {one.status}{score}{penalty}."
    if one.due:
        yield f"Due {shown(course, one.due)}."
    if one.submitted:
        late = f", {duration(one.late)} late" if one.late else ""
        yield f"Handed in {shown(course, one.submitted)}{late}."


def _attempts(course: Course, db: Database, assignment: str, student: str) -> Iterator[str]:
    holding = read_holdings(db, assignment).get(student)
    attempts = read_attempts(db)[assignment]
    for number, key in enumerate(holding.attempts if holding else (), 1):
        one = attempts[key]
        facts = [
            _time(course, one.when) if one.when else "no time",
            one.system + ", marked LATE" * bool(one.late),
            str(kept_in(course, assignment, one.files).relative_to(course.root)),
            "(counts)" * bool(holding and key == holding.counted),
        ]
        yield f"  {number}  {'  '.join(facts)}".rstrip()


def _changes(course: Course, db: Database, assignment: str, student: str) -> Iterator[str]:
    several = len({notebook for notebook, _, _ in questions(db, assignment)}) > 1
    for row in db.execute(
        "SELECT * FROM autograder_history WHERE (assignment, student) = (?, ?) ORDER BY rowid",
        [assignment, student],
    ):
        subject = " ".join(filter(None, [row["notebook"] * several, row["question"], row["kind"]]))
        old, new = ("none" if value is None else f"{value:g}" for value in (row["old"], row["new"]))
        marks = "" if row["old"] is None and row["new"] is None else f" {old} -> {new}"
        yield f"  {_time(course, from_stored(row['time']))}  {subject}{marks}: {row['cause']}"


def _time(course: Course, time: datetime | None) -> str:
    return f"{time.astimezone(course.settings.zone):%Y-%m-%d %H:%M:%S %Z}" if time else ""
