"""Signing in through JupyterHub, by OAuth, when the site is one of the Hub's services.

The site keeps no token of a user's. A session's secret carries their name and the token's id, and
with those the site asks the Hub, once a minute, whether they still have access.
"""

import logging
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlencode

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account, Session, Student
from autograder.records import digest
from autograder.web import cookies
from autograder.web.sessions import enrolled, role_in_course, sign_in
from autograder.web.signin.hub_api import Grant, HubApi, HubError
from autograder.web.site import ANYONE, Role, Route, Site, Visit

LIFETIME = timedelta(days=14)
ASK_EVERY = timedelta(minutes=1)
UNCONFIRMED = timedelta(hours=1)  # how long a session lasts while the Hub cannot or will not say
STATE_SECONDS = 3600  # to log in at the Hub
NOT_BEGUN = (
    "This sign-in did not begin in this browser, or took too long. Allow cookies, and retry."
)
NO_STAFF = (
    "Staff cannot sign in here, because students' own servers have the same address and could act "
    "in your name. Use `autograder mark`, or a second `autograder serve` under a host name of its "
    "own. docs/signing-in.md shows how."
)
log = logging.getLogger(__name__)


class Hub:
    name = "hub"

    def __init__(self, api: HubApi) -> None:
        self.api, self.logout_page = api, api.page("logout")
        self._asked: dict[str, datetime] = {}  # by session
        self._confirmed: dict[str, datetime] = {}
        self._last_problem = ""

    def routes(self) -> Sequence[Route]:
        return [Route("GET", "/oauth_callback", ANYONE, self._enter)]

    def begin(self, visit: Visit) -> Response:
        if visit.request.headers.get("sec-fetch-mode", "navigate") != "navigate":
            raise HTTPException(401, "You are not signed in. Reload the page.")
        # Several tabs may sign in at once, so they share the cookie.
        key = cookies.read(visit.site, visit.request, "-state") or secrets.token_urlsafe(32)
        rest = f"{secrets.token_hex(8)}.{visit.here[:1000]}"
        state = f"{digest('state', key, rest)}.{rest}"
        response = RedirectResponse(self.api.authorize_url(state, _verifier(key, state)), 303)
        cookies.write(visit, response, key, STATE_SECONDS, "-state")
        return response

    def role(self, book: Gradebook, account: Account) -> Role | None:
        return None if account.staff and self.api.shares_origin else role_in_course(book, account)

    def still_admits(self, site: Site, session: Session, note: str) -> bool:
        now, key = datetime.now(UTC), session.token
        if now - self._asked.get(key, session.at) >= ASK_EVERY:
            try:
                if not self._has_access(site, session.account, dict(parse_qsl(note))):
                    return False
                self._confirmed[key] = now
            except HubError as error:
                self._complain(error)
            self._asked[key] = now  # only now, so that no request slips by while the Hub is asked
        return now - self._confirmed.get(key, session.at) < UNCONFIRMED

    def _has_access(self, site: Site, account: Account, note: dict[str, str]) -> bool:
        try:
            with site.shared.reading() as book:
                if account_of(book, note["user"]) != account:
                    return False
        except HTTPException:
            return False
        if "token" not in note:
            raise HubError("JupyterHub names its tokens only from version 5")
        try:
            grant = self.api.grant(note["user"], note["token"])
        except HubError as error:
            if error.status == 404:  # they have logged out, or been deleted
                return False
            raise
        # The Hub may give a deleted token's id to the next one.
        return self.api.allows(grant) and _login_of(grant) == note["login"]

    def _enter(self, visit: Visit) -> Response:
        key, state = cookies.read(visit.site, visit.request, "-state"), visit.query("state")
        proof, _, rest = state.partition(".")
        if not key or not secrets.compare_digest(digest(proof), digest(digest("state", key, rest))):
            raise HTTPException(403, NOT_BEGUN)
        if not visit.query("code"):
            raise HTTPException(403, "JupyterHub did not let you in. Try again.")
        try:
            user = self.api.user_for(visit.query("code"), _verifier(key, state))
        except HubError as error:
            if error.status == 400:
                raise HTTPException(
                    403, "That sign-in is used up, or too old. Try again."
                ) from None
            log.warning(f"Nobody can sign in: {error}.")
            text = "JupyterHub did not say who you are. Try again, or tell the staff."
            raise HTTPException(503, text) from None
        if user.kind != "user" or not self.api.allows(user):
            text = "JupyterHub gives you no access to this site. Ask its administrator for that."
            raise HTTPException(403, text)
        with visit.site.shared.reading() as book:
            account = account_of(book, user.name)
            if self.role(book, account) is None:
                raise HTTPException(403, NO_STAFF)
        note = urlencode(
            {"user": user.name, "token": user.token_id or "", "login": _login_of(user)}
        )
        until, then = datetime.now(UTC) + LIFETIME, rest.partition(".")[2]
        return sign_in(visit, self.name, account, until, then, note)

    def _complain(self, error: HubError) -> None:
        """Say each thing once, and not for each student every minute."""
        advice = " Give the service the scope read:tokens." if error.status == 403 else ""
        problem = f"Sessions cannot be confirmed, so they end within an hour: {error}.{advice}"
        if problem != self._last_problem:
            log.warning(problem)
        self._last_problem = problem


def account_of(book: Gradebook, name: str) -> Account:
    """Return who a user of the Hub is in the course, or refuse them with the reason."""
    staff = [it for it in book.course.settings.staff if it.lower() == name.lower()]
    known = _students_called(book, name.lower())
    students = [it for it in known if enrolled(book, Account(it.key))]
    if staff and students:
        problem = (
            "is the id of a student and of a member of staff. If that is one person, staff can run "
            f"`autograder excuse all {students[0].label}`. Otherwise they must correct `staff` in "
            "course_config.py."
        )
    elif staff[1:] or students[1:]:
        problem = "fits more than one person. Ask the staff to correct the course's lists."
    elif staff:
        return Account(staff=staff[0])
    elif students:
        return Account(students[0].key)
    elif known:
        problem = "has left this course. If that is wrong, tell the staff."
    else:
        problem = (
            "is not in this course. Ask the staff to put that in the `login` column of the class "
            "list, and to load it with `autograder roster FILE`. Staff go in course_config.py."
        )
    raise HTTPException(403, f"You are logged in to JupyterHub as {name}, which {problem}")


def _students_called(book: Gradebook, name: str) -> list[Student]:
    """Whoever has this login now goes before one who has it only as an id, or had it earlier."""
    has_roster, now, otherwise = book.students.has_roster, [], []
    for it in book.students:
        if it.same_as or it.retired or (has_roster and not it.is_listed):
            continue
        logins = [login.lower() for login in it.person.values("login")]
        if name in logins[:1]:
            now.append(it)
        # The id of a made-up student may come from a name, or from a file's.
        elif name in logins or (name == it.label.lower() and it.origin != "download"):
            otherwise.append(it)
    return now or otherwise


def _verifier(key: str, state: str) -> str:
    """With this (PKCE), a code from a proxy's log is of no use in another browser."""
    return digest("verifier", key, state)


def _login_of(grant: Grant) -> str:
    return digest(grant.session_id)[:12]
