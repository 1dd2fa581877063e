"""Signing in by a personal link.

The secret follows the `#`, which browsers do not send, so it reaches no proxy's log. Mail scanners
open links, so the page only asks, and its button signs in.
"""

from collections.abc import Sequence

from starlette.responses import Response

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account, Session
from autograder.web.sessions import role_in_course, sign_in
from autograder.web.site import ANYONE, Role, Route, Site, Visit

PATH = "/sign-in"
NOT_VALID = "That link does not work. It may be cut short, expired or revoked. Ask for a new one."


def link(address: str, secret: str) -> str:
    return f"{address.rstrip('/')}{PATH}#{secret}"


class Links:
    name, logout_page = "link", ""
    advice = "Open the personal link that the course's staff sent you, or paste it here."

    def routes(self) -> Sequence[Route]:
        return [Route("GET", PATH, ANYONE, self._ask), Route("POST", PATH, ANYONE, self._enter)]

    def begin(self, visit: Visit) -> Response:
        return self._page(visit, 401, then=visit.here)

    def role(self, book: Gradebook, account: Account) -> Role | None:
        return role_in_course(book, account)

    def still_admits(self, site: Site, session: Session, note: str) -> bool:
        return True

    def admit(self, visit: Visit, secret: str) -> Response | None:
        with visit.site.shared.reading() as book:
            invitation = book.access.invitation(secret)
            if invitation is None or self.role(book, invitation.account) is None:
                return None
        return sign_in(
            visit, self.name, invitation.account, invitation.expires, visit.typed("then")
        )

    def _ask(self, visit: Visit) -> Response:
        return self._page(visit, 200)

    def _enter(self, visit: Visit) -> Response:
        secret = visit.typed("link").strip().rpartition("#")[2].rstrip(".>")
        return self.admit(visit, secret) or self._page(visit, 403, NOT_VALID, visit.typed("then"))

    def _page(self, visit: Visit, status: int, problem: str = "", then: str = "") -> Response:
        return visit.page("sign_in.html", status, advice=self.advice, problem=problem, then=then)
