"""Tells a student what, besides their answers, bears on their score."""

from autograder.gradebook.book import Gradebook
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing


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
