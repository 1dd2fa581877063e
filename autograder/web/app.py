"""The site as one ASGI application."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from starlette import routing
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from autograder.web.guard import NOT_SAVED, guarded, refusal
from autograder.web.responses import NOT_FOUND
from autograder.web.routes import decisions, doubtful, marking, overview, student, work
from autograder.web.sessions import sign_out
from autograder.web.site import MEMBERS, Route, Site, Visit

LOOPBACK = ("localhost", "127.0.0.1", "::1")
HEADERS = {
    # A page of ours sets its own. This one is for all else, such as a student's file.
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def routes(site: Site) -> list[Route]:
    return [
        Route("GET", "/", MEMBERS, _home),
        Route("POST", "/sign-out", MEMBERS, sign_out),
        *(route for way in site.ways for route in way.routes()),
        *student.ROUTES,
        *overview.ROUTES,
        *marking.ROUTES,
        *work.ROUTES,
        *doubtful.ROUTES,
        *decisions.ROUTES,
    ]


def application(site: Site) -> ASGIApp:
    def failed(request: Request, error: Exception) -> Response:
        status = getattr(error, "status_code", 500)
        visit = Visit(site, request, None, datetime.now(UTC))
        return refusal(visit, status, NOT_SAVED if status == 500 else NOT_FOUND)

    table = [routing.Route(it.path, guarded(site, it), methods=[it.method]) for it in routes(site)]
    inner = Starlette(routes=table, exception_handlers=dict.fromkeys((404, 405, 500), failed))
    inner.router.redirect_slashes = False

    async def outer(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if site.hides_prefix and not f"{scope['path']}/".startswith(f"{site.prefix}/"):
            text = "Open the whole address that `autograder mark` printed. Each run has a new one."
            return await PlainTextResponse(text, 404)(scope, receive, with_headers)
        if not _is_our_host(site, Request(scope).headers.get("host", "")):
            text = (
                f"This site is at {site.address}. If that is wrong, correct `url` in "
                "course_config.py, or JupyterHub's `public_url` if the site is its service."
            )
            return await PlainTextResponse(text, 421)(scope, receive, with_headers)
        if scope["path"] == site.prefix:  # the cookie is sent only below it
            moved = Response(status_code=308, headers={"Location": site.url()})
            return await moved(scope, receive, with_headers)
        if scope["path"].startswith(f"{site.prefix}/"):  # unless the proxy has taken it off
            scope["path"] = scope["path"].removeprefix(site.prefix)
        await inner(scope, receive, with_headers)

    return outer


def _home(visit: Visit) -> Response:
    return student.home(visit) if visit.visitor.role == "student" else overview.home(visit)


def _is_our_host(site: Site, host: str) -> bool:
    """Another name that leads here could be anybody's, and would be its own origin."""
    own = urlsplit(site.address).hostname
    try:
        return own is None or urlsplit(f"//{host}").hostname in (own, *LOOPBACK)
    except ValueError:
        return False
