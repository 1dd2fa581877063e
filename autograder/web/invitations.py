"""`invite`: personal links for the students and the staff."""

from collections.abc import Sequence
from datetime import timedelta

from autograder.course.folder import Course
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, writing
from autograder.gradebook.facts import Account
from autograder.intake.identities import find_student
from autograder.records import Record
from autograder.web.server import address_of
from autograder.web.sessions import enrolled
from autograder.web.signin.links import link


class Invited(Record, frozen=True):
    id: str
    name: str
    email: str
    link: str
    is_staff: bool = False
    is_also_student: bool = False


def invite(course: Course, people: Sequence[str], span: timedelta) -> list[Invited]:
    """Make new links. Earlier ones keep working, since only a digest of each is known."""
    made = []
    with writing(course) as book:
        for account in _accounts(book, people) if people not in ([], ["all"]) else _everyone(book):
            student = enrolled(book, account)
            if account.student and not student:
                label = book.students[account.student].label
                raise UserError(f"{label} has left the course. See `autograder excuse --help`.")
            url = link(address_of(course), book.access.invite(account, span))
            if student:
                own, person = student.label, student.person
                made.append(Invited(own, person.name, _email(*person.values("email"), own), url))
            else:  # a student who has the same id may be somebody else, and must not be sent this
                own, is_both = account.staff, bool(book.students.called(account.staff))
                made.append(Invited(own, "", _email(own), url, True, is_both))
        if not made:
            raise UserError(
                "There is nobody to invite. Load the class with `autograder roster FILE`, and list "
                "the staff in course_config.py."
            )
    return made


def revoke(course: Course, people: Sequence[str]) -> list[str]:
    """End every link and session that these people have, and return their ids."""
    with writing(course) as book:
        accounts = book.access.accounts()
        if list(people) != ["all"]:
            former = {it.staff for it in accounts}
            named = [Account(staff=it) for it in people if it in former]
            rest = [it for it in people if it not in former or book.students.called(it)]
            named += _accounts(book, rest, with_students=True)
            students = {it.student for it in named if it.student}
            # One student may have been listed twice, and invited under both keys.
            twins = (it for it in accounts if it.student)
            accounts = {
                *named,
                *(it for it in twins if students & {*book.students.current([it.student])}),
            }
        for account in accounts:
            book.access.revoke(account)
        return sorted({it.staff or book.students[it.student].label for it in accounts})


def _everyone(book: Gradebook) -> list[Account]:
    """Somebody who is on the staff and in the class list gets only the staff's link."""
    staff = book.course.settings.staff
    known = (it for it in book.students if not it.same_as and it.label not in staff)
    # With a roster, the others are guesses at who sent some work.
    students = [it for it in known if it.is_listed or not book.students.has_roster]
    accounts = [Account(it.key) for it in sorted(students, key=lambda it: it.label)]
    return [*(it for it in accounts if enrolled(book, it)), *(Account(staff=it) for it in staff)]


def _accounts(book: Gradebook, people: Sequence[str], with_students: bool = False) -> list[Account]:
    found = []
    for text in people:
        is_staff = text in book.course.settings.staff
        if is_staff:
            found.append(Account(staff=text))
        if not is_staff or (with_students and book.students.called(text)):
            found.append(Account(find_student(book.students, text).key))
    return list(dict.fromkeys(found))


def _email(*ids: str) -> str:
    return next((it for it in ids if "@" in it), "")
