"""Text, code, Markdown and HTML from a notebook, as HTML that can neither run nor fetch anything.

Whatever is returned as `Markup` was escaped or went through the sanitiser last.
"""

import base64
import contextlib
import functools
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import nh3
import pygments
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograder.judge.notebook.pictures import PASTED
from autograder.pages.maths import FORMULA, formula_of, mathml

MAX_TEXT = 100_000  # characters of one cell or output that a page shows
MAX_FORMATTED = 30_000  # past this, Markdown and code are shown as plain text
MAX_MARKUP = 600_000  # and so is whatever follows this much Markdown and HTML on one page
MAX_PICTURES = 50 * 2**20  # bytes on one page
PICTURES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",  # inside <img>, a browser runs and fetches nothing for it
}

_MATHML = """math mrow mi mn mo ms mtext mspace msub msup msubsup munder mover munderover mfrac
    msqrt mroot mstyle mpadded mphantom menclose mtable mtr mtd mmultiscripts mprescripts"""
_MATHML_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy fence form accent
    accentunder largeop movablelimits lspace rspace minsize maxsize linethickness columnalign
    notation width"""
# No id, name or class: the page's own script and styles go by those.
_ATTRIBUTES = {
    **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
    **{tag: {"colspan", "rowspan", "style"} for tag in ("td", "th")},
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
}
_CLASSES = {"div": {"alert"}, "span": {"formula"}, "mrow": {"overline", "underline"}}
_TAGS = (nh3.ALLOWED_TAGS | {"tfoot", *_MATHML.split()}) - {"area", "map", "nav", "header"}
_DATA = re.compile(r"data:(image/[\w+]+);base64,[A-Za-z0-9+/=]++")
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_ABSENT = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='300' height='32'%3E"
    "%3Ctext x='8' y='21' font-family='sans-serif' font-size='13' fill='%23555'%3E"
    "Picture not shown: not handed in, or too large%3C/text%3E%3C/svg%3E"
)
_LINE = re.compile(r"""(?:("{3}|'{3}).*?\1|[^\n])+""", re.DOTALL)  # with any long string in it
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SLOT = f"slot{secrets.token_hex(8)}x"
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def shorten(text: str, limit: int = MAX_TEXT) -> str:
    rest = len(text) - limit
    return text if rest <= 0 else f"{text[:limit]}\n… {rest:,} more characters are not shown"


def plain(text: str) -> Markup:
    """Return text without colour codes, and with only the last state of a progress bar."""
    lines = _CONTROLS.sub("", text).split("\n")
    return escape(shorten("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)))


@functools.lru_cache(maxsize=1024)
def code(source: str) -> Markup:
    if len(source) > MAX_FORMATTED:
        return escape(shorten(source))
    return Markup(_LINE.sub(lambda line: _highlight(line[0]), source.strip("\n")))


@functools.lru_cache(maxsize=16384)  # answers differ, but most of their lines do not
def _highlight(line: str) -> str:
    return pygments.highlight(line, _LEXER, _FORMATTER).rstrip("\n")


class Sanitiser:
    """Makes the markup of one page safe, and builds its pictures in."""

    def __init__(self, folders: Sequence[Path] = (), definitions: tuple[str, ...] = ()) -> None:
        self._folders = folders  # where a picture's relative path may start
        self._definitions = definitions  # the author's LaTeX macros
        self._room = MAX_PICTURES
        self._markup = 0
        self._attached: dict[str, str] = {}
        self._cleaner = nh3.Cleaner(
            tags=_TAGS,
            attributes=_ATTRIBUTES,
            attribute_filter=self._attribute,
            allowed_classes=_CLASSES,
            filter_style_properties={"text-align"},
            url_schemes={"http", "https", "mailto", "data", "attachment"},
            link_rel="noopener noreferrer nofollow",
        )

    def markdown(self, text: str, attached: Mapping[str, str] | None = None) -> Markup:
        """Return safe HTML. `attached` has a data address for each of the cell's attachments."""
        text = self._detach(text, attached or {})
        if not self._fits(text, MAX_FORMATTED):
            return Markup("<pre>{}</pre>").format(plain(text))
        return Markup(self._cleaner.clean(_markdown(text, self._definitions)))

    def inline(self, text: str) -> Markup:
        """Return one line of Markdown, without the paragraph around it."""
        return self.markdown(text).strip().removeprefix(Markup("<p>")).removesuffix(Markup("</p>"))

    def html(self, text: str) -> Markup:
        """Return safe HTML, or nothing if it is too long: an output has a plain form as well."""
        text = self._detach(text, {})
        return Markup(self._cleaner.clean(text) if self._fits(text, MAX_TEXT) else "")

    def picture(self, address: str) -> str:
        """Return `address` if it holds a picture for which the page has room, or else a notice."""
        match = _DATA.fullmatch(address) if len(address) <= self._room else None
        if not match or match[1] not in PICTURES.values():
            return _ABSENT
        self._room -= len(address)
        return address

    def _fits(self, text: str, limit: int) -> bool:
        """Return whether the page has room for the text.

        Contrived markup is slow to parse, and one student must not hold up the class.
        """
        fits = len(text) <= min(limit, MAX_MARKUP - self._markup)
        if fits:
            self._markup += len(text)
        return fits

    def _detach(self, text: str, attached: Mapping[str, str]) -> str:
        """Set pasted pictures aside, so that they do not count as text."""
        self._attached = dict(attached)

        def attach(match: re.Match[str]) -> str:
            name = f"pasted-{len(self._attached)}"
            self._attached[name] = "".join(match[0].split()).replace("/jpg;", "/jpeg;", 1)
            return f"attachment:{name}"

        return PASTED.sub(attach, text)

    def _attribute(self, tag: str, name: str, value: str) -> str | None:
        if name == "href":  # a relative link would point into the marker's own server or disk
            return value if re.match("(https?://|mailto:)", value, re.IGNORECASE) else None
        if name == "src":
            path = unquote(value)
            if path.startswith("attachment:"):
                return self.picture(self._attached.get(path.removeprefix("attachment:"), ""))
            return self.picture(self._read(path))
        return value

    def _read(self, name: str) -> str:
        kind = PICTURES.get(Path(name).suffix.lower())
        for folder in self._folders:
            with contextlib.suppress(OSError, ValueError):  # not a possible name for a file
                path = (folder / name).resolve()
                inside = path.is_relative_to(folder.resolve()) and path.is_file()
                if kind and inside and 2 * path.stat().st_size < self._room:
                    return data_address(kind, path.read_bytes())
        return ""


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@functools.lru_cache(maxsize=1024)  # most cells are the same for the whole class
def _markdown(text: str, definitions: tuple[str, ...]) -> str:
    formulas: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        latex, block = formula_of(match)
        if not latex:
            return match[0]
        formulas.append(mathml(latex, block, definitions))
        return f"{_SLOT}{len(formulas) - 1}x"

    rendered = _MARKDOWN.render(FORMULA.sub(set_aside, text))
    return re.sub(rf"{_SLOT}(\d+)x", lambda slot: formulas[int(slot[1])], rendered)
