"""Finds what an address names, or says that there is no such page."""

import io
import zipfile
from collections.abc import Mapping

from starlette.responses import Response

from autograder.gradebook.facts import Attempt, Question
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import Standing
from autograder.pages.answer import cell_of
from autograder.pages.work import title
from autograder.records import digest
from autograder.web.responses import download, not_found, whole_number
from autograder.web.site import Visit


def ledger_in(visit: Visit, book: LiveBook) -> Ledger:
    """To a student, an assignment that is not published does not exist."""
    name = visit.path("assignment")
    if name not in book.assignments:
        raise not_found()
    ledger = book.ledger(name)
    if visit.visitor.role == "student" and not ledger.published("assignment"):
        raise not_found()
    return ledger


def question_code(question: Question) -> str:
    """A position would name another question after a release."""
    return digest(question.key)[:10]


def question_in(ledger: Ledger, code: str) -> Question:
    for question in ledger.questions:
        if question.is_graded and question_code(question) == code:
            return question
    raise not_found()


def question_title(ledger: Ledger, question: Question) -> str:
    if ledger.source is None or question not in ledger.questions:
        return ledger.title(question)
    name = title(cell_of(ledger, question))
    return f"{question.notebook} / {name}" if ledger.notebooks[1:] else name


def attempt_in(visit: Visit, ledger: Ledger) -> Attempt:
    if attempt := ledger.all_attempts.get(whole_number(visit.path("attempt"))):
        return attempt
    raise not_found()


def own_attempt(one: Standing, number: str) -> Attempt:
    for attempt in one.timing.work.attempts if one.timing.work else ():
        if attempt.id == whole_number(number):
            return attempt
    raise not_found()


def zipped(name: str, files: Mapping[str, bytes]) -> Response:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, data in files.items():
            archive.writestr(f"{name}/{path}", data)
    return download(f"{name}.zip", content.getvalue())
