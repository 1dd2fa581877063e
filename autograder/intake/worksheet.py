"""What else a Moodle grading worksheet says: groups, later deadlines and drafts."""

from collections.abc import Mapping

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Claim, Extension
from autograder.gradebook.ledger import Ledger
from autograder.intake.identities import sender_of
from autograder.intake.rows import group_rows, owners_of_rows
from autograder.lms.allowances import Allowance
from autograder.lms.people import fold
from autograder.lms.sheets import Sheet
from autograder.lms.table import Row
from autograder.records import Record


class Allowed(Record, frozen=True):
    extended: tuple[str, ...]
    drafts: tuple[str, ...]  # students whose files Moodle has, though they never submitted them


def claim_groups(ledger: Ledger, sheet: Sheet, students: Mapping[Row, int]) -> None:
    """A group's upload bears the group's name, and belongs to all its members."""
    groups, claimed = group_rows(sheet), {it.sender: it.students for it in ledger.claims}
    for attempt in ledger.attempts:
        if attempt.system == "Moodle":
            rows = groups.get(fold(attempt.people[0].name), [])
            sender = sender_of(attempt.people[0])
            members = tuple(sorted({students[row] for row in rows if row in students}))
            if members and claimed.get(sender) != members:
                claimed[sender] = members
                ledger.add(Claim(sender, members, why=f"from {sheet.table.path.name}"))


def grant_deadlines(
    book: Gradebook, ledger: Ledger, sheet: Sheet, allowances: Mapping[Row, Allowance]
) -> Allowed:
    """A student was told the deadline that Moodle shows, so it counts if it is the later one."""
    owners, table = (
        owners_of_rows(ledger, book.students, sheet).students,
        book.timetable(ledger.name),
    )
    extended, drafts = set(), set()
    for row, allowance in allowances.items():
        if student := owners.get(row):
            due = table.deadline_of(student.key)
            if allowance.deadline and due and allowance.deadline > due:
                why = f"from {sheet.table.path.name}"
                ledger.add(Extension(student.key, allowance.deadline, why=why))
                extended.add(student.label)
            if allowance.draft and student.key in table.attempts:
                drafts.add(student.label)
    return Allowed(tuple(sorted(extended)), tuple(sorted(drafts)))
