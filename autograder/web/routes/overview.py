"""The staff's pages on the course and on one assignment."""

from collections import Counter
from typing import Any

from starlette.responses import Response

from autograder.gradebook import standings as are
from autograder.gradebook.book import reading
from autograder.gradebook.lateness import still_open
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.versions import source_changed
from autograder.grading.report import SHOWN_PAIRS, class_works
from autograder.marking.answers import open_queries
from autograder.marking.progress import progress
from autograder.marking.similarity.search import Search, find_similar
from autograder.pages.doubts import doubtful
from autograder.pages.report import report_page
from autograder.web.anonymity import anonymous
from autograder.web.attempt_rows import waiting_uploads
from autograder.web.responses import html
from autograder.web.returns import RETURNS
from autograder.web.routes import finding
from autograder.web.site import INSTRUCTORS, STAFF, Route, Visit, Visitor

ASSIGNMENT = "/staff/{assignment}"
SETTLED = (are.GRADED, are.AWAITING)


def home(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        rows = [(it, _counts(book, it)) for it in map(book.ledger, book.assignments)]
    return visit.page("staff_home.html", rows=rows)


def assignment(visit: Visit) -> Response:
    background = visit.site.background
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        name, standings = ledger.name, book.standings(ledger.name)
        questions = [
            (it, finding.question_code(it.question), finding.question_title(ledger, it.question))
            for it in progress(book, name)
        ]
        values: dict[str, Any] = {
            "counts": _counts(book, ledger),
            "unscored": _unscored(book, ledger),
            "doubtful": len(doubtful(book, ledger)),
            "source_changed": source_changed(ledger),
            "queries": _queries(ledger, visit.visitor),
            "held": [],
        }
        if visit.visitor.role == "instructor":
            values |= {
                "held": [(one, it) for one in standings for it in waiting_uploads(ledger, one)],
                "still_open": still_open(ledger.course, ledger.due, standings),
                "returns": RETURNS,
            }
    problems = {text for (own, _), text in dict(background.problems).items() if own == name}
    return visit.page(
        "overview.html",
        **values,
        ledger=ledger,
        name=name,
        questions=questions,
        queued=len({it.attempt.id for it in background.queue if it.assignment == name}),
        obstacle=background.obstacle,
        problems=sorted(problems),
    )


def report(visit: Visit) -> Response:
    """This and `similar` take seconds on a large class, so each reads the gradebook by itself."""
    name, course = _name(visit), visit.site.course
    with reading(course) as book:
        works = class_works(book, name)
        students = (book.students.labelled(it.student) for it in works)
        links = {it.label: visit.site.url("staff", name, "students", it.key) for it in students}
    now = visit.arrived.astimezone(course.settings.zone)
    return html(
        report_page(course.settings.title, name, works, links, now, None, site=visit.values())
    )


def similar(visit: Visit) -> Response:
    name = _name(visit)
    with reading(visit.site.course) as book:
        similarity = find_similar(book, name, Search(), SHOWN_PAIRS)
    return visit.page("similar.html", assignment=name, similarity=similarity)


def _name(visit: Visit) -> str:
    with visit.site.shared.reading() as book:
        return finding.ledger_in(visit, book).name


def _counts(book: LiveBook, ledger: Ledger) -> dict[str, int]:
    standings = book.standings(ledger.name)
    statuses = Counter(one.status for one in standings)
    marked = {one.graded.id: one for one in standings if one.graded and one.status in SETTLED}
    return {
        "students": len(standings) - statuses[are.EXCUSED],
        "handed_in": len(standings) - statuses[are.EXCUSED] - statuses[are.MISSING],
        "ungraded": statuses[are.UNGRADED] + statuses[are.CHANGED],
        "final": statuses[are.GRADED],
        "to_mark": sum(it.outstanding for one in marked.values() for it in one.scores),
        "queries": len(open_queries(ledger)),
    }


def _unscored(book: LiveBook, ledger: Ledger) -> list[tuple[str, int, str]]:
    """Return the work that the grader could not score."""
    found = {
        (anonymous(ledger, one.graded), one.graded.id, one.status)
        for one in book.standings(ledger.name)
        if one.graded and one.is_current and one.status not in SETTLED
    }
    return sorted(found)


def _queries(ledger: Ledger, reader: Visitor) -> list[tuple[Any, ...]]:
    """Return them with their replies, those that wait first. A marker gets their own doubts."""
    questions, found = ledger.all_questions(), []
    for query in ledger.queries.values():
        if reader.role != "instructor" and (query.kind, query.by) != ("doubt", reader.id):
            continue
        question, reply = questions[query.question], ledger.replies.get(query.id)
        code = finding.question_code(question) if question in ledger.questions else ""
        found.append((query, reply, code, finding.question_title(ledger, question)))
    return sorted(found, key=lambda it: it[1] is not None)


ROUTES = [
    Route("GET", ASSIGNMENT, STAFF, assignment),
    Route("GET", f"{ASSIGNMENT}/report", INSTRUCTORS, report),
    Route("GET", f"{ASSIGNMENT}/similar", INSTRUCTORS, similar),
]
