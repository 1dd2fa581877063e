"""A student's attempts and deadline, as their own page and the instructor's show them."""

from datetime import UTC, datetime

from autograder.course.deadlines import duration, share_lost
from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing
from autograder.records import Record


class AttemptRow(Record, frozen=True):
    number: int
    attempt: Attempt
    time: datetime | None
    counts: bool
    held: str  # why it waits for staff, if it does
    late: str  # by how much


def attempt_rows(ledger: Ledger, one: Standing) -> list[AttemptRow]:
    """Return them oldest first. Of several with the same files, the last is said to count."""
    work, due = one.timing.work, one.timing.due
    if work is None:
        return []
    same = [it for it in work.attempts if it.files == work.attempt.files]
    counting = [it for it in same if not attempts.is_held(ledger, it)] or same
    rows = []
    for number, attempt in enumerate(work.attempts, 1):
        timed = attempts.time_of(ledger, attempts.timed_by(ledger, work.attempts, attempt))
        is_late = timed and due and timed - due > ledger.course.settings.late.grace
        late = duration(timed - due) if timed and due and is_late else ""
        held = attempt.held if attempts.is_held(ledger, attempt) else ""
        time = attempts.time_of(ledger, attempt)
        rows.append(AttemptRow(number, attempt, time, attempt is counting[-1], held, late))
    return rows


def waiting_uploads(ledger: Ledger, one: Standing) -> list[Attempt]:
    """Return the student's last upload, if it counts only once staff say so."""
    if (work := one.timing.work) is None:
        return []
    last, choices = work.attempts[-1], (ledger.preferences.get(it.id) for it in work.attempts)
    is_decided = any(it and it.id > last.id for it in choices)
    waits = attempts.is_held(ledger, last) and last.files != work.attempt.files and not is_decided
    return [last] if waits else []


def cost_of_lateness(ledger: Ledger, one: Standing) -> str:
    """Return what an upload at this moment would cost, if anything."""
    course, timing, now = ledger.course, one.timing, datetime.now(UTC)
    policy = course.settings.late
    if not timing.due or not timing.last_chance or timing.excusal:
        return ""
    if now <= timing.due + policy.grace:
        return ""
    if now <= timing.last_chance + policy.grace:
        return "Your deadline has passed, so handing in now uses slip days."
    if course.prefers_on_time and timing.work and one.late <= policy.grace:
        return (
            "Your deadline has passed. Your work that came on time counts, and a late one will not."
        )
    share = share_lost(policy, now - timing.last_chance)
    cost = f", which costs {100 * share:g}% of the score" if share else ""
    replaces = " It takes the place of your earlier work." if timing.work else ""
    return f"Your deadline has passed. What you hand in now is late{cost}.{replaces}"
