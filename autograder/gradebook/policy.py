"""Notes in the history when a setting that bears on an assignment's marks has changed."""

from autograder.course import settings
from autograder.gradebook.facts import Deadline, Policy
from autograder.gradebook.ledger import Ledger


def note_settings(ledger: Ledger) -> None:
    course = ledger.course
    due = course.settings.due(ledger.name)
    if due != (ledger.deadline.setting if ledger.deadline else None):
        ledger.add(Deadline(due, due, why=settings.FILE))
    late, own = course.settings.late, course.settings.of(ledger.name)
    values = {
        "grace in minutes": late.grace_minutes or None,
        "share lost per late day": late.per_day or None,
        "late days before all is lost": late.cutoff_days,
        "slip days": late.slip_days or None,
        "most slip days for this assignment": own.slip_days,
        "attempt that counts": "latest on time" if course.prefers_on_time else None,
        "bonus questions": ", ".join(own.bonus) or None,
        "weight": own.weight if own.weight != 1 else None,
        "lowest assignments dropped": course.settings.drop_lowest or None,
    }
    now = {
        name: value if isinstance(value, str) else f"{value:g}"
        for name, value in values.items()
        if value is not None
    }
    if now != (ledger.policy.settings if ledger.policy else {}):
        ledger.add(Policy(now, why=settings.FILE if course.native else "nbgrader_config.py"))
