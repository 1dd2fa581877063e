"""Signing in to `autograder mark`. Loopback alone would admit everyone on a shared machine."""

import secrets

from starlette.responses import Response

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account
from autograder.records import digest
from autograder.web.sessions import sign_in
from autograder.web.signin.links import Links
from autograder.web.site import Role, Visit


class Token(Links):
    """One link, which works for as long as this process runs, and for whoever started it."""

    advice = "Open the address that `autograder mark` printed, or paste it here."

    def __init__(self, user: str, start: tuple[str, ...]) -> None:
        self.secret, self.user, self.start = secrets.token_urlsafe(24), user, start
        self.name = f"mark {digest(self.secret)[:16]}"

    def role(self, book: Gradebook, account: Account) -> Role | None:
        """They can change the course's files anyway, so they are an instructor unless listed."""
        return book.course.settings.staff.get(account.staff, "instructor")

    def admit(self, visit: Visit, secret: str) -> Response | None:
        if not secrets.compare_digest(digest(secret), digest(self.secret)):
            return None
        then = visit.typed("then") or visit.site.url(*self.start)
        return sign_in(visit, self.name, Account(staff=self.user), then=then)
