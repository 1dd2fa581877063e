"""A student's pages. Each takes its student from the session, and never from the address."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.responses import Response

from autograder.course.files import read_folder
from autograder.errors import UserError
from autograder.gradebook import attempts, visibility
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import Standing
from autograder.gradebook.versions import added_since
from autograder.grading.previews import first_look, preview_of
from autograder.intake.uploads import Refused, TooMany, hand_in
from autograder.marking import queries
from autograder.pages.early import early
from autograder.pages.feedback import feedback_page
from autograder.pages.render import moment
from autograder.pages.works import Works
from autograder.records import Result
from autograder.web.attempt_rows import attempt_rows, cost_of_lateness
from autograder.web.guard import too_large_text
from autograder.web.responses import TEMPLATES, download, html, not_found
from autograder.web.routes import finding
from autograder.web.site import STUDENTS, Route, Visit

LONG_QUEUE = 4  # from here on, the files are looked over at once, without running anything


@dataclass(frozen=True)
class Wait:
    """Why there is no result yet."""

    ahead: int = 0  # other submissions
    is_stopped: bool = False  # nothing is being run

    @property
    def seconds(self) -> float:
        """Until the page should look again."""
        return 30 if self.is_stopped else min(20, 0.4 + self.ahead / 4)


def home(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledgers = [it for it in map(book.ledger, book.assignments) if it.published("assignment")]
        standings = [(it, _standing(visit, book, it)) for it in ledgers]
        rows = [
            (it.name, one, visibility.has_feedback(it, one), _new_questions(it, one))
            for it, one in standings
        ]
    return visit.page("student_home.html", rows=rows)


def assignment(visit: Visit) -> Response:
    site = visit.site
    with site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        one = _standing(visit, book, ledger)
        rows = attempt_rows(ledger, one)
        asked = finding.own_attempt(one, number) if (number := visit.query("attempt")) else None
        row = next((it for it in reversed(rows) if asked in (None, it.attempt)), None)
        visible = row and preview_of(ledger, row.attempt)
        whole = _instant_result(ledger, one, row.attempt) if row else None
        is_instant = row and row.attempt in visibility.instant_attempts(ledger, one)
        uploads = [it for it in rows if it.attempt.system == attempts.SITE and not it.attempt.mends]
        is_awaited = (not visible and uploads[-1:] == [row]) or (is_instant and not whole)
        source, left = ledger.source, visibility.attempts_left(ledger, one)
        values = {
            "name": ledger.name,
            "team": [book.students[key] for key in one.timing.team if key != one.student.key],
            "has_feedback": visibility.has_feedback(ledger, one),
            "feedback_from": visibility.feedback_from(ledger, one),
            "new_questions": _new_questions(ledger, one),
            "hold": visibility.next_hold(ledger, one),
            "lateness": cost_of_lateness(ledger, one),
        }
    assert source
    wait = _wait(visit, ledger, row.attempt) if row and is_awaited else None
    if row and wait and not visible and (wait.ahead >= LONG_QUEUE or wait.is_stopped):
        visible = first_look(ledger, row.attempt)
    site.background.warm(ledger.name)
    return visit.page(
        "assignment.html",
        **values,
        exactly=lambda time: moment(time.astimezone(site.course.settings.zone), seconds=True),
        one=one,
        rows=rows,
        row=row,
        files=row and attempts.sizes_of(site.course, ledger.name, row.attempt),
        result=visible and early(source, visible, whole),
        wait=wait,
        attempts_left=left,
        expected=[*(f"{it.name}.ipynb" for it in source.notebooks), *source.exercise_files],
        slip_days=site.course.settings.late.slip_days,
        most_bytes=site.course.limits.submission_mb * 2**20,
        too_large=too_large_text(site.course.limits.submission_mb),
        is_receipt=bool(visit.query("receipt")),
    )


def upload(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        student = _standing(visit, book, ledger).student.key
    try:
        attempt = hand_in(visit.site.shared, ledger.name, student, visit.uploads(), visit.arrived)
    except Refused as refusal:
        status = 429 if isinstance(refusal, TooMany) else 400
        raise HTTPException(status, f"Nothing was handed in. {refusal}") from None
    visit.site.background.wake()
    return visit.redirect("work", ledger.name, attempt=attempt.id, receipt=1)


def release(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        name = finding.ledger_in(visit, book).name
    course = visit.site.course
    return finding.zipped(name, read_folder(course, course.path("release", name)))


def own_files(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        attempt = finding.own_attempt(_standing(visit, book, ledger), visit.path("attempt"))
    files = attempts.files_of(ledger.course, ledger.name, attempt)
    if len(files) == 1:
        [(path, content)] = files.items()
        return download(path.rpartition("/")[2], content)
    return finding.zipped(ledger.name, files)


def feedback(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        one = _standing(visit, book, ledger)
        if not visibility.has_feedback(ledger, one):
            raise not_found()
    return show_feedback(visit, ledger.name, one.student.key, ("work", ledger.name))


def show_feedback(visit: Visit, name: str, student: int, back: tuple[object, ...]) -> Response:
    """Return the page that `autograder feedback` writes, with the student's appeals in it."""
    parts: Any = TEMPLATES.get_template("appeals.html").make_module(visit.values())
    with visit.site.shared.reading() as book:
        ledger, one, works = book.ledger(name), book.standing(name, student), Works(book, name)
        [work], notebooks = works.of([one]), works.source.notebooks
        notebook = next(
            (it for it in notebooks if it.name == visit.query("notebook")), notebooks[0]
        )
        made, offered = queries.appeals_of(ledger, one), queries.appealable(ledger, one)
        extras: dict[str, Markup] = {"": parts.heading(back, notebooks, notebook)}
        for question in (it for it in ledger.questions if it.notebook == notebook.name):
            appeal, code = made.get(question.key), finding.question_code(question)
            reply = appeal and ledger.replies.get(appeal.id)
            may_appeal = question in offered and visit.visitor.role == "student"
            extras[question.name] = parts.appeal(name, code, appeal, reply, may_appeal)
    course = visit.site.course
    given, values = course.path("source", name), visit.values() | {"extras": extras}
    return html(feedback_page(course.settings.title, name, notebook, work, given, values))


def appeal(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger = finding.ledger_in(visit, book)
        one = _standing(visit, book, ledger)
        if not visibility.has_feedback(ledger, one):
            raise not_found()
        question = finding.question_in(ledger, visit.typed("question"))
        try:
            queries.appeal(ledger, one, question, visit.typed("text"))
        except UserError as error:
            raise HTTPException(400, str(error)) from None
    return visit.redirect("work", ledger.name, "feedback", notebook=question.notebook)


def _standing(visit: Visit, book: LiveBook, ledger: Ledger) -> Standing:
    [key] = book.students.current([visit.visitor.account.student])
    return book.standing(ledger.name, key)


def _new_questions(ledger: Ledger, one: Standing) -> list[str]:
    work = one.timing.work
    return [it.name for it in added_since(ledger, work.attempt)] if work else []


def _instant_result(ledger: Ledger, one: Standing, attempt: Attempt) -> Result | None:
    shown = visibility.instant_attempts(ledger, one)
    same = (it for it in shown if attempt in shown and it.files == attempt.files)
    return next(filter(None, map(ledger.result, same)), None)


def _wait(visit: Visit, ledger: Ledger, attempt: Attempt) -> Wait:
    background = visit.site.background
    if background.obstacle or (ledger.name, True) in background.problems:
        return Wait(is_stopped=True)
    places = (n for n, it in enumerate(background.queue) if it.attempt.files == attempt.files)
    return Wait(next(places, sum(it.visible for it in background.queue)))


ROUTES = [
    Route("GET", "/work/{assignment}", STUDENTS, assignment),
    Route("POST", "/work/{assignment}/attempts", STUDENTS, upload, takes_files=True),
    Route("GET", "/work/{assignment}/attempts/{attempt}", STUDENTS, own_files),
    Route("GET", "/work/{assignment}/download", STUDENTS, release),
    Route("GET", "/work/{assignment}/feedback", STUDENTS, feedback),
    Route("POST", "/work/{assignment}/appeals", STUDENTS, appeal),
]
