"""`serve` and `mark`: run the site until it is interrupted."""

import contextlib
import errno
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import uvicorn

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


Ready = Callable[[Serving], None]


def address_of(course: Course, port: int = PORT) -> str:
    return course.settings.url or f"http://{HOST}:{port}"


def serve(
    course: Course, host: str | None, port: int | None, options: Options, ready: Ready
) -> None:
    host, url = host or HOST, urlsplit(course.settings.url)
    if host not in LOOPBACK and not course.settings.url:
        raise UserError(
            f"To listen on {host}, say where people reach the site: set `url` in course_config.py."
        )
    is_direct = url.scheme == "http" and url.port  # with no proxy in between
    listener = _listen(
        host, port if port is not None else url.port if is_direct and url.port else PORT
    )
    address = address_of(course, listener.getsockname()[1])
    _run(course, (), listener, address, [Links()], options, ready)


def serve_locally(course: Course, name: str | None, port: int, browser: bool, ready: Ready) -> None:
    try:
        listener = _listen(HOST, port)
    except UserError:
        listener = _listen(HOST, 0)
    token = Token(account_name(), ("staff", name) if name else ())
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    entry = link(address, token.secret)
    # Other users of this machine can read a browser's arguments, so they must not have the token.
    opener = course.root / ".autograder" / f"mark-{listener.getsockname()[1]}.html"

    def opened(serving: Serving) -> None:
        ready(Serving(entry, serving.listening, serving.obstacle, serving.published))
        if browser:
            write_file(opener, OPENER.render(link=entry).encode(), private=True)
            threading.Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()

    try:
        names = [name] if name else course.assignments()
        _run(course, names, listener, address, [token], Options(), opened)
    finally:
        opener.unlink(missing_ok=True)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        is_taken = error.errno == errno.EADDRINUSE
        why = "another program has that port" if is_taken else error.strerror
        raise UserError(f"Cannot listen on {host}:{port}: {why}. Give another --port.") from None


def _run(
    course: Course,
    names: Sequence[str],
    listener: socket.socket,
    address: str,
    ways: Sequence[SignIn],
    options: Options,
    ready: Ready,
) -> None:
    """`names` are the assignments whose `submitted/` is taken in first."""
    catch_up(course, *names)
    shared, why = SharedBook(course), "" if options.scheduler else obstacle()
    background = Background(shared, options, why, gives_way=isinstance(ways[0], Token))
    site = Site(shared, background, ways, address)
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
    sys.setswitchinterval(0.001)  # a slow page in one thread must not hold up a receipt in another
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again at the end
    try:
        with listener, contextlib.suppress(KeyboardInterrupt):
            background.start()
            is_exposed = host not in LOOPBACK and not site.is_secure
            ready(Serving(address, f"{host}:{port}", why, published, is_exposed))
            uvicorn.Server(config).run([listener])
    finally:
        background.stop()
        shared.write_copies()
        shared.close()
