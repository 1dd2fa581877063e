"""The site's templates, and the few kinds of response that it gives."""

import base64
import hashlib
from urllib.parse import quote

from jinja2 import ChoiceLoader, PackageLoader
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from autograder.pages import render

TEMPLATES = render.TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader(render.__package__)]),
    cache_size=-1,
)
SCRIPTS = [(__package__, "site.js"), (__package__, "marking.js"), (render.__package__, "report.js")]
TEMPLATES.globals["own_asset"] = lambda name: render.asset(name, __package__)
NOT_FOUND = "There is no such page, or it is not for you."


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


# Only these very scripts run. 'self' would not do: under JupyterHub, students share the origin.
PAGE_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; script-src "
    + " ".join(_hash(render.asset(name, package)) for package, name in SCRIPTS)
)


def html(text: str, status: int = 200) -> Response:
    headers = {"Content-Security-Policy": PAGE_POLICY}
    return HTMLResponse(text.encode(errors="replace"), status, headers)


def download(name: str, content: bytes) -> Response:
    """A browser saves this and never shows it, whatever it holds."""
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
    headers = {"Content-Disposition": disposition}
    return Response(content, headers=headers, media_type="application/octet-stream")


def not_found() -> HTTPException:
    return HTTPException(404, NOT_FOUND)


def whole_number(text: str) -> int:
    """Return 0, which is no id, for anything else."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 16 else 0
