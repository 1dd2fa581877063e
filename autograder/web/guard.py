"""Stands before every route. A route says who may use it, and nobody else gets through."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message

from autograder.errors import UserError
from autograder.web import rates
from autograder.web.responses import not_found, whole_number
from autograder.web.sessions import identify
from autograder.web.site import Route, Site, Visit

FORM_BYTES, STRANGERS_FORM_BYTES = 2**20, 2**14
SILENT_SECONDS = 60  # after which a request that sends nothing more is given up
FORGED = "This form is out of date, or came from another site. Go back, reload it and try again."
NOT_SAVED = "The site has a fault of its own, and nothing was saved. Try again, or tell the staff."
log = logging.getLogger(__name__)


def guarded(site: Site, route: Route) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        visit = Visit(site, request, None, datetime.now(UTC))
        try:
            _refuse_other_origin(visit, route)  # first, so that it uses up nobody's rate
            visit.signed_in = await run_in_threadpool(identify, site, request)
            return await _admit(visit, route)
        except HTTPException as error:
            return refusal(visit, error.status_code, error.detail, dict(error.headers or {}))
        except ClientDisconnect:
            return Response(status_code=400)
        except (UserError, OSError) as error:
            if visit.signed_in and visit.signed_in.role != "student":
                return refusal(visit, 409 if isinstance(error, UserError) else 503, str(error))
            log.warning(f"Error: {error}")  # it may name paths, and other students
            return refusal(visit, 503, NOT_SAVED)
        finally:
            await visit.form.close()

    return endpoint


def refusal(
    visit: Visit, status: int, text: str, headers: dict[str, str] | None = None
) -> Response:
    response = visit.page("refusal.html", status, text=text, status_code=status)
    response.headers.update(headers or {})
    return response


async def _admit(visit: Visit, route: Route) -> Response:
    visitor, limits = visit.signed_in, visit.site.rates
    if visitor is None and "stranger" not in route.audience:
        if route.method == "GET":
            return await run_in_threadpool(visit.site.ways[0].begin, visit)
        raise HTTPException(401, "You are not signed in, so nothing was saved. Sign in again.")
    if visitor and visitor.role not in route.audience:
        raise not_found()
    with contextlib.ExitStack() as stack:
        if visitor:
            limits.count(visitor.account, rates.REQUESTS_A_MINUTE, 60)
            most = rates.UPLOADS_AT_ONCE if route.takes_files else rates.AT_ONCE
            stack.enter_context(limits.at_once((visitor.account, route.takes_files), most))
        if route.method == "POST":
            await _read_form(visit, route.takes_files)
            sent = visit.typed("form-token").encode(errors="replace")
            is_own = visitor and secrets.compare_digest(sent, visitor.form_token.encode())
            if not is_own and "stranger" not in route.audience:
                raise HTTPException(403, FORGED)
        return await run_in_threadpool(route.respond, visit)


def _refuse_other_origin(visit: Visit, route: Route) -> None:
    """Another site may only link here. This guards the sign-in form too, which has no token."""
    headers = visit.request.headers
    if route.method == "GET" and headers.get("sec-fetch-dest", "document") == "document":
        return
    if fetched_from := headers.get("sec-fetch-site"):
        is_own = fetched_from == "same-origin" or (fetched_from, route.method) == ("none", "GET")
    elif origin := headers.get("origin"):
        own = {headers.get("host"), urlsplit(visit.site.address).netloc.lower()}
        scheme, _, host = origin.partition("://")
        is_own = host in own and (scheme == "https" or not visit.site.is_secure)
    else:  # no browser
        is_own = True
    if not is_own:
        raise HTTPException(403, FORGED)


async def _read_form(visit: Visit, takes_files: bool) -> None:
    limits, request, began = visit.site.course.limits, visit.request, datetime.now(UTC)
    megabytes = limits.submission_mb if takes_files else 0
    too_large = HTTPException(413, too_large_text(megabytes) if megabytes else "That is too long.")
    room = megabytes * 2**20 + (FORM_BYTES if visit.signed_in else STRANGERS_FORM_BYTES)
    if whole_number(request.headers.get("content-length", "")) > room:
        raise too_large

    async def receive() -> Message:
        nonlocal room
        try:
            message = await asyncio.wait_for(request.receive(), SILENT_SECONDS)
        except TimeoutError:
            raise HTTPException(408, "The connection stalled, so nothing was saved.") from None
        room -= len(message.get("body", b""))
        if room < 0:
            raise too_large
        return message

    most_files = min(limits.files, 1000) if takes_files else 0
    visit.form = await Request(request.scope, receive).form(max_files=most_files)
    # The time that the request spent waiting for the gradebook is not the sender's.
    visit.arrived += datetime.now(UTC) - began


def too_large_text(megabytes: int) -> str:
    return (
        f"That is more than the {megabytes} MB that one hand-in may have, so nothing was kept. "
        "Leave out data files, or clear the notebook's outputs."
    )
