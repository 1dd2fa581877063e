"""What only an instructor does: publish, extend, choose an attempt, reply and take the grades."""

from dataclasses import replace

from starlette.responses import Response

from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.facts import Preference
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import Standing
from autograder.gradebook.visibility import next_hold
from autograder.grading import publications
from autograder.marking import queries
from autograder.marking.allowances import extend
from autograder.marking.saving import checked_text
from autograder.web.attempt_rows import attempt_rows, waiting_uploads
from autograder.web.responses import not_found, whole_number
from autograder.web.returns import RETURNS
from autograder.web.routes import finding
from autograder.web.routes.student import show_feedback
from autograder.web.site import INSTRUCTORS, Route, Visit

ASSIGNMENT = "/staff/{assignment}"
STUDENT = f"{ASSIGNMENT}/students/{{student}}"


def students(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        name = finding.ledger_in(visit, book).name
        standings = book.standings(name)
    words = visit.query("search").casefold().split()
    texts = ((one, f"{one.label} {one.student.person.name} {one.status}") for one in standings)
    found = [one for one, text in texts if all(word in text.casefold() for word in words)]
    return visit.page("students.html", name=name, standings=found, search=visit.query("search"))


def student(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger, one = _standing(visit, book)
        rows, own = attempt_rows(ledger, one), ledger.allowances.extensions.get(one.student.key)
        has_held = bool(waiting_uploads(ledger, one))
        has_read = next_hold(ledger, one) == "after feedback"
        team = [book.students[key] for key in one.timing.team if key != one.student.key]
    files = {it.number: attempts.sizes_of(ledger.course, ledger.name, it.attempt) for it in rows}
    return visit.page(
        "student.html",
        name=ledger.name,
        one=one,
        rows=rows,
        files=files,
        team=team,
        has_read=has_read,
        has_held=has_held,
        extension=own,
        due=ledger.due,
        zone=ledger.course.settings.timezone,
    )


def feedback(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger, one = _standing(visit, book)
    key = one.student.key
    return show_feedback(visit, ledger.name, key, ("staff", ledger.name, "students", key))


def grant_extension(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger, one = _standing(visit, book)
    until = None if visit.typed("remove") else visit.typed("until")
    why = " ".join(checked_text(visit.typed("why"), "A reason").split())
    try:
        extend(replace(ledger.course, user=visit.visitor.id), ledger.name, one.label, until, why)
    except UserError as error:
        raise UserError(str(error).replace("--until:", "The new deadline:")) from None
    visit.site.background.wake()
    return visit.redirect("staff", ledger.name, "students", one.student.key)


def prefer(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger, one = _standing(visit, book)
        attempt = finding.own_attempt(one, visit.typed("attempt"))
        if attempt.lost:
            raise UserError("The files of that attempt were not kept, so it cannot be graded.")
        ledger.add(Preference(attempt.id, why="chosen on the site"))
    visit.site.background.wake()
    return visit.redirect("staff", ledger.name, "students", one.student.key)


def publish(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger, is_feedback = finding.ledger_in(visit, book), visit.typed("what") == "feedback"
        if visit.typed("undo"):
            publications.take_off(ledger, "feedback" if is_feedback else "assignment")
        elif is_feedback:
            try:
                publications.show_feedback(book, ledger.name, now=bool(visit.typed("now")))
            except publications.TooEarly:
                raise UserError("A deadline is still open. Reload the page to see whose.") from None
        else:
            publications.show_assignment(ledger)
    visit.site.background.wake()
    return visit.redirect("staff", ledger.name)


def reply(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger = finding.ledger_in(visit, book)
        if (query := ledger.queries.get(whole_number(visit.path("query")))) is None:
            raise not_found()
        queries.reply(ledger, query, visit.typed("text"))
    return visit.redirect("staff", ledger.name)


def grades(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        name = finding.ledger_in(visit, book).name
    if (way := RETURNS.get(visit.path("way"))) is None:
        raise not_found()
    return way.send(visit, name)


def _standing(visit: Visit, book: LiveBook) -> tuple[Ledger, Standing]:
    ledger, key = finding.ledger_in(visit, book), whole_number(visit.path("student"))
    for one in book.standings(ledger.name):
        if one.student.key == key:
            return ledger, one
    raise not_found()


ROUTES = [
    Route("GET", f"{ASSIGNMENT}/students", INSTRUCTORS, students),
    Route("GET", STUDENT, INSTRUCTORS, student),
    Route("GET", f"{STUDENT}/feedback", INSTRUCTORS, feedback),
    Route("POST", f"{STUDENT}/extension", INSTRUCTORS, grant_extension),
    Route("POST", f"{STUDENT}/prefer", INSTRUCTORS, prefer),
    Route("POST", f"{ASSIGNMENT}/publish", INSTRUCTORS, publish),
    Route("POST", f"{ASSIGNMENT}/queries/{{query}}", INSTRUCTORS, reply),
    Route("GET", f"{ASSIGNMENT}/grades/{{way}}", INSTRUCTORS, grades),
]
