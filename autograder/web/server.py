"""`serve` and `mark`: run the site until it is interrupted."""

import contextlib
import errno
import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import uvicorn
from msgspec.structs import replace

from autograder.course.files import write_file
from autograder.course.folder import Course, account_name
from autograder.errors import UserError
from autograder.gradebook.book import catch_up
from autograder.gradebook.live import SharedBook
from autograder.grading.background import Background
from autograder.grading.batch import Options
from autograder.pages.render import TEMPLATES
from autograder.records import Record
from autograder.sandbox.outside.host import obstacle
from autograder.web.app import LOOPBACK, application
from autograder.web.signin.hub import Hub
from autograder.web.signin.hub_api import HubApi, forget_secrets, take_from_environment
from autograder.web.signin.links import Links, link
from autograder.web.signin.token import Token
from autograder.web.site import SignIn, Site

HOST, PORT = "127.0.0.1", 8890
OPENER = TEMPLATES.from_string(
    '<!doctype html><meta http-equiv="refresh" content="0;url={{ link }}">'
)


class Serving(Record, frozen=True):
    address: str  # to open
    listening: str
    obstacle: str  # why nothing is graded
    published: tuple[str, ...]
    is_exposed: bool = False  # others can reach it, and not through TLS
    through_hub: bool = False
    shares_origin: bool = False  # with students' own servers, so no staff can sign in


Ready = Callable[[Serving], None]


def address_of(course: Course, port: int = PORT) -> str:
    return course.settings.url or f"http://{HOST}:{port}"


def serve(
    course: Course, host: str | None, port: int | None, options: Options, ready: Ready
) -> None:
    if hub := take_from_environment():
        if host is not None or port is not None:
            raise UserError("JupyterHub says where its services listen. Drop --host and --port.")
        return _serve_in_hub(course, hub, options, ready)
    host = host or HOST
    if host not in LOOPBACK and not course.settings.url:
        raise UserError(
            f"To listen on {host}, say where people reach the site: set `url` in course_config.py."
        )
    if port is None:  # without TLS, there is probably no proxy in between
        is_direct = urlsplit(course.settings.url).scheme == "http"
        port = _port_of(course.settings.url, PORT) if is_direct else PORT
    listener = _listen(host, port)
    address = address_of(course, listener.getsockname()[1])
    _run(course, (), listener, address, [Links()], options, ready)


def serve_locally(course: Course, name: str | None, port: int, browser: bool, ready: Ready) -> None:
    forget_secrets()
    try:
        listener = _listen(HOST, port)
    except UserError:
        listener = _listen(HOST, 0)
    token = Token(account_name(), ("staff", name) if name else ())
    # A cookie goes to every port, so only a secret path keeps it from another user's server.
    address = f"http://{HOST}:{listener.getsockname()[1]}/{secrets.token_hex(8)}"
    entry = link(address, token.secret)
    # Other users of this machine can read a browser's arguments, so they must not have the token.
    opener = course.root / ".autograder" / f"mark-{listener.getsockname()[1]}.html"

    def opened(serving: Serving) -> None:
        ready(replace(serving, address=entry))
        if browser:
            write_file(opener, OPENER.render(link=entry).encode(), private=True)
            threading.Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()

    try:
        names = [name] if name else course.assignments()
        _run(course, names, listener, address, [token], Options(), opened)
    finally:
        opener.unlink(missing_ok=True)


def _serve_in_hub(course: Course, hub: HubApi, options: Options, ready: Ready) -> None:
    own, links = urlsplit(hub.address), urlsplit(course.settings.url)
    is_same_host = own.hostname and links.hostname == own.hostname  # cookies go to every port
    if hub.shares_origin and (is_same_host or links.path.rstrip("/") == own.path):
        raise UserError(
            "`url` in course_config.py is on JupyterHub's host, where a student's server could "
            "take a personal link. Remove it, since the Hub gives the site its address, or set it "
            "to a second site under a host name of its own."
        )
    host, port = urlsplit(hub.service_url).hostname or HOST, _port_of(hub.service_url, 80)
    listener = _listen(host, port, "Change the service's `url` in jupyterhub_config.py.")
    _run(course, (), listener, hub.address, [Hub(hub)], options, ready, hub.shares_origin)


def _port_of(address: str, otherwise: int) -> int:
    try:
        return urlsplit(address).port or otherwise
    except ValueError:
        raise UserError(f"The port in {address} must be a number below 65536.") from None


def _listen(host: str, port: int, advice: str = "") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        is_taken = error.errno == errno.EADDRINUSE
        why = "another program has that port" if is_taken else error.strerror
        is_port = is_taken or error.errno == errno.EACCES
        advice = advice or f"Give another {'--port' if is_port else '--host'}."
        raise UserError(f"Cannot listen on {host}:{port}: {why}. {advice}") from None


def _run(
    course: Course,
    names: Sequence[str],
    listener: socket.socket,
    address: str,
    ways: Sequence[SignIn],
    options: Options,
    ready: Ready,
    shares_origin: bool = False,
) -> None:
    """`names` are the assignments whose `submitted/` is taken in first."""
    catch_up(course, *names)
    shared, why = SharedBook(course), "" if options.scheduler else obstacle()
    is_mark = isinstance(ways[0], Token)
    background = Background(shared, options, why, gives_way=is_mark)
    site = Site(shared, background, ways, address, shares_origin, hides_prefix=is_mark)
    config = uvicorn.Config(
        application(site),
        lifespan="off",
        ws="none",
        log_level=logging.ERROR,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
    )
    with shared.reading() as book:
        published = tuple(it for it in book.assignments if book.ledger(it).published("assignment"))
    host, port = listener.getsockname()[:2]
    is_local = host in LOOPBACK and urlsplit(address).hostname in LOOPBACK
    serving = Serving(
        address,
        f"{host}:{port}",
        why,
        published,
        is_exposed=urlsplit(address).scheme == "http" and not is_local,
        through_hub=isinstance(ways[0], Hub),
        shares_origin=shares_origin,
    )
    sys.setswitchinterval(0.001)  # a slow page in one thread must not hold up a receipt in another
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again at the end
    try:
        with listener, contextlib.suppress(KeyboardInterrupt):
            background.start()
            ready(serving)
            uvicorn.Server(config).run([listener])
    finally:
        background.stop()
        shared.write_copies()
        shared.close()
