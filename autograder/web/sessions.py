"""Who a request comes from. Their role is looked up each time, so that removing it acts at once."""

from datetime import UTC, datetime, timedelta

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Account, Student
from autograder.records import digest
from autograder.web import rates
from autograder.web.site import Role, Site, Visit, Visitor

LIFETIME = timedelta(days=30)


def identify(site: Site, request: Request) -> Visitor | None:
    secret = request.cookies.get(site.cookie, "")
    if not secret:
        return None
    with site.shared.reading() as book:
        session = book.access.session(secret)
        way = next((it for it in site.ways if session and it.name == session.way), None)
        if session is None or way is None:
            return None
        account, form_token = session.account, digest("form", secret)[:32]
        if account.staff and site.shared.problem:  # they may be the one who was being removed
            raise HTTPException(503, f"The course's settings cannot be read. {site.shared.problem}")
        role = way.role(book, account)
        student = enrolled(book, account)
        if role is None:
            return None
        if student:
            return Visitor(
                role, student.label, student.person.name or student.label, session, form_token
            )
        return Visitor(role, account.staff, account.staff, session, form_token)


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
    visit: Visit, way: str, account: Account, until: datetime | None = None, then: str = ""
) -> Response:
    """Start a session that ends by `until`, and go on to the path `then`, if it is on this site."""
    site, now = visit.site, datetime.now(UTC)
    site.rates.count((account, "sign-in"), rates.SIGN_INS_AN_HOUR, 3600)
    expires = min(until or now + LIFETIME, now + LIFETIME)
    with site.shared.writing("sign-in") as book:
        if visit.signed_in:
            book.access.sign_out(visit.signed_in.session)
        secret = book.access.sign_in(account, way, expires)
    is_ours = then.startswith(f"{site.prefix}/") and then[1:2] not in "/\\" and then.isprintable()
    response = RedirectResponse(then if is_ours else site.url(), 303)
    seconds = int((expires - now).total_seconds())
    response.set_cookie(
        site.cookie, secret, seconds, path=site.url(), secure=site.is_secure, httponly=True
    )
    return response


def sign_out(visit: Visit) -> Response:
    site = visit.site
    with site.shared.writing(visit.visitor.id) as book:
        book.access.sign_out(visit.visitor.session)
    visit.signed_in = None
    response = visit.page("refusal.html", text="You have signed out.", status_code=200)
    response.delete_cookie(site.cookie, path=site.url(), secure=site.is_secure, httponly=True)
    return response
