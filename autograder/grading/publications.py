"""Puts an assignment, or its feedback, on the site, and takes it off again."""

from typing import Literal

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Publication
from autograder.gradebook.lateness import StillOpen, can_still_hand_in, still_open
from autograder.gradebook.ledger import Ledger


class TooEarly(UserError):
    """A deadline is still open."""

    def __init__(self, waiting: StillOpen) -> None:
        super().__init__(
            "Feedback could help whoever is still working. Wait, or publish it anyway with --now."
        )
        self.waiting = waiting


def require_release(course: Course, name: str) -> None:
    release = course.path("release", name)
    if not any(release.glob("*.ipynb")):
        raise UserError(f"{release} has no notebook. Run `autograder release {name}` first.")


def show_assignment(ledger: Ledger) -> None:
    require_release(ledger.course, ledger.name)
    if ledger.version is None:
        raise UserError(
            f"The gradebook lacks {ledger.name}. Run `autograder release {ledger.name}`."
        )
    if not ledger.published("assignment"):
        ledger.add(Publication("assignment"))


def show_feedback(book: Gradebook, name: str, now: bool) -> Publication:
    """With `now`, a student who has an extension still gets theirs only when that has ended.

    Otherwise their next upload would not count, and the extension would be worth nothing.
    """
    course, ledger, standings = book.course, book.ledger(name), book.standings(name)
    waiting = still_open(course, ledger.due, standings)
    if waiting and not now:
        raise TooEarly(waiting)
    extended = {
        one.student.key: one.timing.due + course.settings.late.grace
        for one in standings
        if one.timing.extension and one.timing.due and can_still_hand_in(course, one.timing.due)
    }
    return ledger.published("feedback") or ledger.add(Publication("feedback", waiting=extended))


def take_off(ledger: Ledger, what: Literal["assignment", "feedback"]) -> None:
    if ledger.published(what):
        ledger.add(Publication(what, shown=False))
