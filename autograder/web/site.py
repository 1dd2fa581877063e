"""What every request shares, and what a route is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from autograder.course.folder import Course
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account, Session
from autograder.gradebook.live import SharedBook
from autograder.grading.background import Background
from autograder.pages import render
from autograder.records import Record, digest
from autograder.web.rates import Rates
from autograder.web.responses import TEMPLATES, html

Role = Literal["student", "marker", "instructor"]
Audience = tuple[Role | Literal["stranger"], ...]
STUDENTS: Audience = ("student",)
INSTRUCTORS: Audience = ("instructor",)
STAFF: Audience = ("marker", "instructor")
MEMBERS: Audience = (*STUDENTS, *STAFF)
ANYONE: Audience = ("stranger", *MEMBERS)


class Visitor(Record, frozen=True):
    role: Role
    id: str  # as the history names them
    name: str
    session: Session
    form_token: str  # which only their own pages have

    @property
    def account(self) -> Account:
        return self.session.account

    @property
    def browser(self) -> str:
        return str(self.session.id)


@dataclass
class Site:
    shared: SharedBook
    background: Background
    ways: "Sequence[SignIn]"  # to sign in; a stranger is sent to the first
    address: str  # where people reach it
    shares_origin: bool = False  # with servers that students control
    hides_prefix: bool = False  # from whoever does not know it
    rates: Rates = field(default_factory=Rates)

    @property
    def course(self) -> Course:
        return self.shared.course

    @property
    def prefix(self) -> str:
        return urlsplit(self.address).path.rstrip("/")

    @property
    def is_secure(self) -> bool:
        return self.address.lower().startswith("https:")

    @property
    def cookie(self) -> str:
        """A browser sends a host's cookies to all its ports, so each site needs its own name."""
        name = f"autograder-{digest(str(self.course.root), self.ways[0].name, self.prefix)[:12]}"
        if not self.is_secure:
            return name
        # No other host can set a `__Host-` cookie, but it goes to every path of this one.
        return f"__Secure-{name}" if self.shares_origin else f"__Host-{name}"

    def url(self, *parts: object, **query: object) -> str:
        path = "/".join(quote(str(part), safe="") for part in parts)
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.prefix}/{path}?{given}" if given else f"{self.prefix}/{path}"


@dataclass
class Visit:
    """One request, after the guard has let it in."""

    site: Site
    request: Request
    signed_in: Visitor | None
    arrived: datetime  # when the whole of it had come
    form: FormData = field(default_factory=FormData)

    @property
    def visitor(self) -> Visitor:
        assert self.signed_in
        return self.signed_in

    @property
    def here(self) -> str:
        """The path and query that were asked for, to come back to."""
        path = self.site.prefix + quote(self.request.scope["path"])
        query = quote(self.request.scope["query_string"], safe="%&=+")
        return f"{path}?{query}" if query else path

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def typed(self, name: str) -> str:
        value = self.form.get(name, "")
        return value if isinstance(value, str) else ""

    def uploads(self) -> list[tuple[str, bytes]]:
        files = (it for it in self.form.getlist("files") if not isinstance(it, str))
        return [(it.filename, it.file.read()) for it in files if it.filename]

    def values(self) -> dict[str, Any]:
        """Return what every page of the site needs."""
        settings = self.site.course.settings
        return {
            "layout": TEMPLATES.get_template("site.html"),
            "place": self.request.path_params.get("assignment", ""),
            "course_code": digest(str(self.site.course.root))[:8],
            "url": self.site.url,
            "visitor": self.signed_in,
            "site_title": settings.title or "autograder",
            "when": lambda time: render.moment(time.astimezone(settings.zone)),
        }

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return html(TEMPLATES.get_template(template).render(self.values() | values), status)

    def redirect(self, *parts: object, **query: object) -> Response:
        return RedirectResponse(self.site.url(*parts, **query), 303)


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    audience: Audience
    respond: Callable[[Visit], Response]  # it runs in a thread
    takes_files: bool = False


class SignIn(Protocol):
    name: str  # stored with each session, which is valid only on a site that has this way
    logout_page: str  # where they are still logged in after signing out here, if anywhere

    def routes(self) -> Sequence[Route]: ...

    def begin(self, visit: Visit) -> Response:
        """Answer a stranger who asked for a page."""

    def role(self, book: Gradebook, account: Account) -> Role | None:
        """Return what somebody who signed in this way may do now, if anything."""

    def still_admits(self, site: Site, session: Session, note: str) -> bool:
        """Return False to end a session. `note` is what this way gave to `sessions.sign_in`."""
