"""Tells a student what, besides their answers, bears on their score."""

from datetime import timedelta

from autograder.course.deadlines import duration, share_lost
from autograder.course.folder import Course
from autograder.gradebook.book import Gradebook
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing


def lateness(course: Course, one: Standing) -> str:
    """Return how late the work was, and the rule that made a penalty of that."""
    if not (one.penalty and one.late):
        return ""
    policy, late = course.settings.late, f"The work came {duration(one.late)} late."
    if not course.native:
        return late  # the rule is nbgrader's, and may be any code
    if policy.cutoff_days is not None and one.late > timedelta(days=policy.cutoff_days):
        days = "1 day" if policy.cutoff_days == 1 else f"{policy.cutoff_days:g} days"
        after = f"more than {days} late" if policy.cutoff_days else "late"
        return f"{late} Work that is {after} earns nothing."
    rate, share = 100 * policy.per_day, 100 * share_lost(policy, one.late)
    return f"{late} Each day or part of a day costs {rate:g}%, which makes {share:g}%."


def terms(book: Gradebook, ledger: Ledger, one: Standing) -> tuple[str, ...]:
    """One member's page may go to a whole group, so it gives no member's private reason."""
    timing, settings = one.timing, book.course.settings
    if timing.excusal:
        return (f"Reason: {timing.excusal.why}",) if timing.excusal.why else ()
    sentences = []
    if timing.team[1:]:
        members = [book.students[key] for key in timing.team]
        names = ", ".join(sorted(member.person.name or member.label for member in members))
        sentences.append(f"This is the work of a group, with one deadline and one mark: {names}.")
    if timing.work and timing.work.attempts[1:]:
        number = timing.work.attempts.index(timing.work.attempt) + 1
        sentences.append(f"Attempt {number} of {len(timing.work.attempts)} counts.")
    if timing.extension:
        reason = timing.extension.why if not timing.team[1:] else ""
        sentences.append(f"You had an extension ({reason})." if reason else "You had an extension.")
    if settings.late.slip_days and timing.due:
        sentences.append(
            f"Slip days: this used {timing.slip_days}, which leaves {timing.slip_days_left} "
            f"of {settings.late.slip_days}."
        )
    if timing.due and (timing.extension or timing.slip_days) and not one.penalty:
        due = timing.due.astimezone(settings.zone)
        sentences.append(f"Your deadline was {due.day} {due:%b %Y, %H:%M %Z}.")
    weights = {name: settings.of(name).weight for name in book.assignments}
    if len(set(weights.values())) > 1:
        own, whole = weights[ledger.name], sum(weights.values())
        sentences.append(f"This assignment has a weight of {own:g} out of {whole:g} in the course.")
    if settings.drop_lowest:
        sentences.append(f"The course total leaves out your lowest {settings.drop_lowest}.")
    return tuple(sentences)
