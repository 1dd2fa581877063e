"""Brings nbgrader's tables in line with the facts, so that formgrader and its export agree."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from autograder.course.deadlines import duration, on_clock
from autograder.gradebook import nbgrader_rows
from autograder.gradebook.attempts import result_digest
from autograder.gradebook.database import Copy, Database, Synced
from autograder.gradebook.facts import NEVER, Change, Event
from autograder.gradebook.folder_copies import shown_time
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.nbgrader_rows import SubmissionRows, Submissions
from autograder.gradebook.standings import Standing, outside_maximum
from autograder.gradebook.students import Students
from autograder.records import digest


def write_students(db: Database, students: Students) -> None:
    wanted = {}
    for student in students:
        has_left = student.key in students.allowances.excusals
        if not (student.retired or has_left or student.origin == "expected"):
            person = student.person
            email = next(iter(person.values("email")), "")
            wanted[student.label] = person.first, person.last, email
    nbgrader_rows.write_students(db, wanted, students.labels_ever - wanted.keys())


def write_assignment(
    ledger: Ledger, students: Students, standings: Sequence[Standing], synced: Synced
) -> Synced:
    """Write only what differs from the last time, and return how far the tables now are."""
    db, name = ledger.db, ledger.name
    if ledger.version:
        uncounted = outside_maximum(ledger)
        free = [(it.notebook, it.name) for it in ledger.questions if it.key in uncounted]
        course_id = ledger.course.id or "default_course"
        questions = digest(ledger.version.id, free, course_id)[:16]
        if synced.questions != questions and ledger.source:
            nbgrader_rows.write_questions(db, course_id, ledger.source, free)
        synced = replace(synced, version=ledger.version.id, questions=questions)
    nbgrader_rows.write_due(db, name, ledger.due)

    table = Submissions(db, name)
    flags = {
        ledger.copies[label].shown: notebooks
        for label, notebooks in nbgrader_rows.read_flags(db, name).items()
        if label in ledger.copies
    }
    shown = [one for one in standings if one.graded]
    shown = [one for one in shown if one.student.key not in students.allowances.excusals]
    for label in ledger.copies.keys() - {one.label for one in shown} - ledger.course.excluded:
        if ledger.copies[label].shown:
            table.remove(label)
            ledger.update_copy(label, shown=0, rows="", penalty=0)
    for one in shown if table.assignment else ():
        _write_submission(ledger, table, one, synced.questions, flags)
    return synced


def _write_submission(
    ledger: Ledger, table: Submissions, one: Standing, questions: str, flags: Mapping[int, set[str]]
) -> None:
    assert one.graded
    copy, summary = ledger.copies.get(one.label, Copy()), ledger.summaries[one.graded.id]
    rows = _rows(ledger, one)
    content = [rows.time, rows.extension, [*rows.grades.items()], [*rows.comments.items()]]
    wanted = digest(questions, one.graded.id, content, rows.penalties, summary.doubts)[:16]
    if copy.rows == wanted:
        return
    # A flag follows the work, and a marker who has cleared one is not asked again.
    raised = set() if copy.shown == one.graded.id else flags.get(one.graded.id, set())
    result = result_digest(one.graded, summary)
    if copy.result != result:
        raised = raised | {*summary.doubts}
    table.write(one.label, rows, raised)
    penalty = copy.penalty if one.raw_score is None else one.penalty
    if penalty != copy.penalty:
        change = Change("late penalty", copy.penalty, penalty)
        ledger.add(Event((change,), one.graded.id, one.student.key, why=_cause(ledger, one)))
    ledger.update_copy(one.label, shown=one.graded.id, rows=wanted, result=result, penalty=penalty)


def _rows(ledger: Ledger, one: Standing) -> SubmissionRows:
    due, own_due = ledger.due, one.timing.due
    extension = NEVER + (own_due - due) if due and own_due and own_due != due else None
    grades, comments = {}, {}
    for it in one.scores:
        name = it.question.notebook, it.question.name
        grades[name] = it.automatic, it.manual, it.extra, it.outstanding
    for it in (*one.scores, *one.commented):
        if it.comment:
            comments[it.question.notebook, it.question.name] = it.comment
    penalties = one.penalties
    if one.raw_score is None and one.graded:  # leave what stock nbgrader took off
        penalties = ledger.summaries[one.graded.id].nbgrader_penalties or {}
    return SubmissionRows(shown_time(ledger, one), extension, grades, comments, penalties)


def _cause(ledger: Ledger, one: Standing) -> str:
    if one.timing.due is None or one.submitted is None:
        return "there is no deadline or no time of submission"
    late = f"{duration(one.late)} late" if one.late else "on time"
    deadline = on_clock(one.timing.due, ledger.course.settings.zone)
    return f"{late} for the deadline of {deadline}, with a total of {one.raw_score:g}"
