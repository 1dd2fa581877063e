"""Who a request comes from. Their role is looked up each time, so that removing it acts at once."""

from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from autograder.gradebook.access import note_in
from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account, Student
from autograder.records import digest
from autograder.web import cookies, rates
from autograder.web.site import Role, Site, Visit, Visitor

LIFETIME = timedelta(days=30)


def identify(site: Site, request: Request) -> Visitor | None:
    secret = cookies.read(site, request)
    if not secret:
        return None
    with site.shared.reading() as book:
        session = book.access.session(secret)
        way = next((it for it in site.ways if session and it.name == session.way), None)
        if session is None or way is None:
            return None
        role, student = way.role(book, session.account), enrolled(book, session.account)
    if role is None:
        return None
    if not way.still_admits(site, session, note_in(secret)):  # it may be slow, so hold no lock
        with site.shared.writing("sign-in") as book:
            book.access.sign_out(session)
        return None
    form_token, staff = digest("form", secret)[:32], session.account.staff
    if student:
        name = student.person.name or student.label
        return Visitor(role, student.label, name, session, form_token)
    if site.shared.problem:  # they may be the one who was being removed
        raise HTTPException(503, f"The course's settings cannot be read. {site.shared.problem}")
    return Visitor(role, staff, staff, session, form_token)


def enrolled(book: Gradebook, account: Account) -> Student | None:
    """Return the account's student, unless they have left the course."""
    if not account.student:
        return None
    student = book.students[book.students.current([account.student])[0]]
    has_left = student.retired or student.key in book.students.allowances.excusals
    return None if has_left or student.label in book.course.excluded else student


def role_in_course(book: Gradebook, account: Account) -> Role | None:
    if account.staff:
        return book.course.settings.staff.get(account.staff)
    return "student" if enrolled(book, account) else None


def sign_in(
    visit: Visit,
    way: str,
    account: Account,
    until: datetime | None = None,
    then: str = "",
    note: str = "",
) -> Response:
    """Start a session that ends by `until`, and go on to the path `then`, if it is on this site."""
    site, now = visit.site, datetime.now(UTC)
    site.rates.count((account, "sign-in"), rates.SIGN_INS_AN_HOUR, 3600)
    expires = min(until or now + LIFETIME, now + LIFETIME)
    with site.shared.writing("sign-in") as book:
        if visit.signed_in:
            book.access.sign_out(visit.signed_in.session)
        secret = book.access.sign_in(account, way, expires, note)
    response = RedirectResponse(then if _is_on_site(site, then) else site.url(), 303)
    cookies.write(visit, response, secret, int((expires - now).total_seconds()))
    return response


def sign_out(visit: Visit) -> Response:
    site, session = visit.site, visit.visitor.session
    with site.shared.writing(visit.visitor.id) as book:
        book.access.sign_out(session)
    visit.signed_in = None
    logout_page = next(it.logout_page for it in site.ways if it.name == session.way)
    response = visit.page(
        "refusal.html", text="You have signed out.", status_code=200, logout_page=logout_page
    )
    cookies.write(visit, response, "", 0)
    return response


def _is_on_site(site: Site, address: str) -> bool:
    """A browser reads `//` as another host, and `..` may lead out to a student's own server."""
    path = unquote(address.partition("?")[0])
    leads_out = "//" in path or "\\" in path or ".." in path
    return address.startswith(f"{site.prefix}/") and address.isprintable() and not leads_out
