"""The site's cookies, which a neighbouring host must be able neither to read nor to plant.

A student's server under a sibling subdomain can set cookies for the whole domain. With its own
session planted in a classmate's browser, it would receive whatever they handed in.
"""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from autograder.web.site import Site, Visit

PLANTED = (
    "Your browser has two sign-ins for this site, so another site may have planted one. "
    "Clear your cookies, and sign in again."
)


def read(site: Site, request: Request, ending: str = "") -> str:
    """Starlette would strip odd spaces from a name, and so let a planted cookie pass for ours."""
    sent = ";".join(request.headers.getlist("cookie")).split(";")
    pairs = (it.strip(" ").partition("=") for it in sent)
    values = {value for name, _, value in pairs if name == site.cookie + ending}
    if len(values) > 1:
        raise HTTPException(400, PLANTED)
    value = values.pop() if values else ""
    return value if value.isascii() and value.isprintable() else ""


def write(visit: Visit, response: Response, value: str, seconds: int, ending: str = "") -> None:
    """With no seconds, this deletes it."""
    site = visit.site
    # A Hub that does not know its own address may still be behind TLS.
    came_by_tls = visit.request.headers.get("x-forwarded-proto", "").startswith("https")
    path = "/" if site.cookie.startswith("__Host-") else site.url()
    secure = site.is_secure or came_by_tls
    response.set_cookie(
        site.cookie + ending, value, seconds, path=path, secure=secure, httponly=True
    )
