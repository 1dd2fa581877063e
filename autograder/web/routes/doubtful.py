"""The work that the grader has doubts about, by reason, so that staff can settle many at once."""

from collections import defaultdict

from starlette.responses import Response

from autograder.gradebook.ledger import Ledger
from autograder.gradebook.live import LiveBook
from autograder.gradebook.marks import Clash
from autograder.gradebook.standings import Standing
from autograder.marking.saving import accept_result, state_of
from autograder.pages.doubts import doubtful
from autograder.records import digest
from autograder.web.anonymity import anonymous, file_names
from autograder.web.routes import finding
from autograder.web.site import STAFF, Route, Visit

DOUBTFUL = "/staff/{assignment}/doubtful"


def listing(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        ledger = finding.ledger_in(visit, book)
        groups = [
            (reasons, _labels(ledger, work), _state(reasons, work))
            for reasons, work in _by_reasons(book, ledger).items()
        ]
    groups.sort(key=lambda it: (-len(it[1]), it[0]))
    return visit.page("doubtful.html", name=ledger.name, groups=groups)


def accept(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger = finding.ledger_in(visit, book)
        groups = {_state(*it): it[1] for it in _by_reasons(book, ledger).items()}
        if visit.typed("state") not in groups:
            raise Clash("This work has changed meanwhile. Reload the page, and look again.")
        for one in groups[visit.typed("state")]:
            accept_result(ledger, one, state_of(one))
    return visit.redirect("staff", ledger.name, "doubtful")


def _by_reasons(book: LiveBook, ledger: Ledger) -> dict[tuple[str, ...], list[Standing]]:
    groups = defaultdict(list)
    for one in doubtful(book, ledger):
        assert one.graded
        result, unnamed = ledger.result(one.graded), file_names(ledger, one.graded, False)
        notes = result.notes if result else ()
        groups[tuple(unnamed(it.text) for it in notes if it.attention)].append(one)
    return groups


def _labels(ledger: Ledger, work: list[Standing]) -> list[tuple[str, int]]:
    return sorted((anonymous(ledger, one.graded), one.graded.id) for one in work if one.graded)


def _state(reasons: tuple[str, ...], work: list[Standing]) -> str:
    return digest(reasons, [one.graded and one.graded.files for one in work])[:16]


ROUTES = [Route("GET", DOUBTFUL, STAFF, listing), Route("POST", DOUBTFUL, STAFF, accept)]
