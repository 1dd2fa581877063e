"""The templates, and the few helpers that they share."""

import functools
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.checks.panel import SIGNS, findings, with_code
from autograder.pages.markup import code, plain, shorten
from autograder.pages.work import title


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def signed(value: float) -> str:
    return f"−{number(-value)}" if value < 0 else f"+{number(value)}"


def count(amount: float, noun: str) -> str:
    return f"1 {noun}" if number(amount) == "1" else f"{number(amount)} {noun}s"


def moment(time: datetime, seconds: bool = False) -> str:
    clock = f"{time:%H:%M:%S}" if seconds else f"{time:%H:%M}"
    return f"{time.day} {time:%b %Y}, {clock} {time:%Z}"


def ticks(text: str) -> Markup:
    return Markup(with_code(text))


@functools.cache
def asset(name: str, package: str = __package__) -> Markup:
    """Return a style sheet or script of ours, to build into a page."""
    return Markup((files(package) / "templates" / name).read_text(encoding="utf-8"))


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    number=number,
    signed=signed,
    counted=count,
    moment=moment,
    ticks=ticks,
    plain=plain,
    shorten=shorten,
    code=code,
)
TEMPLATES.globals.update(
    asset=asset,
    findings=findings,
    signs=SIGNS,
    title=title,
    layout="base.html",  # the site has its own
)
