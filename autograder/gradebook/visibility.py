"""What the site may show a student, and which of their uploads can count."""

from datetime import UTC, datetime

from autograder.gradebook.attempts import SITE
from autograder.gradebook.facts import NEVER, Attempt, Hold
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing

TELLS_NOTHING = ("unreadable", "wrong assignment")


def feedback_from(ledger: Ledger, one: Standing) -> datetime | None:
    """Return when the site began, or will begin, to show this student their feedback."""
    published = ledger.published("feedback")
    return published.waiting.get(one.student.key, published.at) if published else None


def has_feedback(ledger: Ledger, one: Standing) -> bool:
    start = feedback_from(ledger, one)
    return bool(start and start <= datetime.now(UTC) and (one.timing.work or one.timing.excusal))


def hold_for(ledger: Ledger, one: Standing, files: str, time: datetime) -> Hold:
    """Return why an upload at this time would not count, unless staff said so."""
    if _could_read_feedback(ledger, one, time):
        return "after feedback"
    is_again = any(it.files == files for it in instant_attempts(ledger, one))
    return "over the cap" if attempts_left(ledger, one) == 0 and not is_again else ""


def next_hold(ledger: Ledger, one: Standing) -> Hold:
    return hold_for(ledger, one, "", datetime.now(UTC))


def instant_attempts(ledger: Ledger, one: Standing) -> list[Attempt]:
    """Return the uploads whose hidden results the student may see before feedback is out."""
    if not ledger.course.settings.of(ledger.name).instant_attempts or not one.timing.work:
        return []
    uploads = (it for it in one.timing.work.attempts if it.system == SITE)
    return [it for it in uploads if not it.held and not it.mends]


def attempts_left(ledger: Ledger, one: Standing) -> int | None:
    """The same files again use up no attempt, and nor does a file that could not be graded."""
    cap = ledger.course.settings.of(ledger.name).instant_attempts
    if cap is None:
        return None
    own = instant_attempts(ledger, one)
    summaries = ((it.files, ledger.summaries.get(it.id)) for it in own)
    free = {files for files, it in summaries if it and it.status in TELLS_NOTHING}
    return max(0, cap - len({it.files for it in own} - free))


def _could_read_feedback(ledger: Ledger, one: Standing, time: datetime) -> bool:
    """Feedback that has been taken off the site again may still have been read."""
    shown = [it for it in ledger.publications if it.what == "feedback"]
    ends = [*(it.at for it in shown[1:]), time]
    arrived = min(it.at for it in one.timing.work.attempts) if one.timing.work else None
    for publication, end in zip(shown, ends, strict=False):
        start = min(publication.waiting.get(key, NEVER) for key in one.timing.team)
        if publication.shown and arrived and max(publication.at, start, arrived) < min(end, time):
            return True
    return False
