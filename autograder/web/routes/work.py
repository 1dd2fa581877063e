"""One hand-in as a whole, for staff: its notebooks, its files, and what the grader left open."""

from starlette.responses import Response

from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.standings import Standing
from autograder.intake.uploads import mend
from autograder.marking import saving
from autograder.marking.answers import standing_with
from autograder.pages.answer import sanitiser
from autograder.pages.files import shown_file
from autograder.pages.notebook import shown_cells
from autograder.pages.works import Works
from autograder.web.anonymity import anonymous, file_names
from autograder.web.responses import download, not_found, whole_number
from autograder.web.routes import finding
from autograder.web.site import STAFF, Route, Visit

WORK = "/staff/{assignment}/work/{attempt}"


def whole(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        asked = finding.attempt_in(visit, ledger)
        holders = book.holders(ledger.name, asked.id)
        if not holders:
            raise not_found()
        one, works = holders[0], Works(book, ledger.name)
        one = next((it for it in holders if it.is_current), one)
        attempt = one.graded if one.is_current and one.graded else asked
        [work], found = works.of([one]), ledger.summaries.get(attempt.id)
        notebooks = [(it, sanitiser(ledger, attempt, it)) for it in works.source.notebooks]
        rows = [
            (
                it,
                shown,
                finding.question_code(it.question),
                finding.question_title(ledger, it.question),
            )
            for it, shown in (
                zip(one.scores, work.questions, strict=True) if one.is_current else ()
            )
        ]
    return visit.page(
        "work.html",
        name=ledger.name,
        attempt=attempt,
        label=anonymous(ledger, attempt),
        holders=holders,
        names=1 if visit.query("names") else 0,
        unnamed=file_names(ledger, attempt, bool(visit.query("names"))),
        work=work,
        rows=rows,
        is_to_settle=one.is_current and found and found.status != "graded",
        state=saving.state_of(one),
        files=attempts.sizes_of(ledger.course, ledger.name, attempt),
        notebooks=[
            (it.name, shown_cells(work.folders[0] / f"{it.name}.ipynb", it, safe))
            for it, safe in (notebooks if work.folders else ())
        ],
        back=visit.query("back") if visit.query("back").isalnum() else "",
        done=visit.query("done"),
    )


def file(visit: Visit) -> Response:
    ledger, attempt, path, content = _file(visit)
    shown_path = file_names(ledger, attempt, bool(visit.query("names")))(path)
    if visit.query("download"):
        return download(shown_path.rpartition("/")[2], content)
    label, shown = anonymous(ledger, attempt), shown_file(path, content)
    return visit.page(
        "file.html",
        name=ledger.name,
        attempt=attempt,
        label=label,
        path=shown_path,
        names=1 if visit.query("names") else 0,
        shown=shown,
        number=visit.path("file"),
    )


def settle(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger, one = _standing(visit, book)
        points = {
            it.question.key: visit.typed(finding.question_code(it.question)) for it in one.scores
        }
        saving.settle(ledger, one, visit.typed("state"), points, visit.typed("reason"))
    return visit.redirect("staff", ledger.name, "work", visit.path("attempt"), done="saved")


def accept(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger, one = _standing(visit, book)
        saving.accept_result(ledger, one, visit.typed("state"))
    return visit.redirect("staff", ledger.name, "doubtful")


def upload_mended(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger, one = _standing(visit, book)
        saving.require_unchanged(one, visit.typed("state"))
    assert one.graded
    mended = mend(visit.site.shared, ledger.name, one.graded, visit.uploads(), visit.visitor.id)
    visit.site.background.wake()
    return visit.redirect("staff", ledger.name, "work", mended.id)


def _standing(visit: Visit, book: LiveBook) -> tuple[Ledger, Standing]:
    ledger = finding.ledger_in(visit, book)
    return ledger, standing_with(book, ledger.name, finding.attempt_in(visit, ledger).id)


def _file(visit: Visit) -> tuple[Ledger, Attempt, str, bytes]:
    """A file is named by its number, so no path comes from the address."""
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        attempt = finding.attempt_in(visit, ledger)
    paths = list(attempts.sizes_of(ledger.course, ledger.name, attempt))
    number = whole_number(visit.path("file"))
    if not 1 <= number <= len(paths):
        raise not_found()
    folder = attempts.kept_in(ledger.course, ledger.name, attempt.files)
    return ledger, attempt, paths[number - 1], (folder / paths[number - 1]).read_bytes()


ROUTES = [
    Route("GET", WORK, STAFF, whole),
    Route("GET", f"{WORK}/files/{{file}}", STAFF, file),
    Route("POST", f"{WORK}/settle", STAFF, settle),
    Route("POST", f"{WORK}/accept", STAFF, accept),
    Route("POST", f"{WORK}/mend", STAFF, upload_mended, takes_files=True),
]
