"""Cuts code and prose into short, overlapping pieces that a disguise leaves as they were.

Code is read by a pattern and not by Python's parser, so that broken code is read like any other.
"""

import builtins
import functools
import keyword
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal

Kind = Literal["code", "prose", "comments", "names"]
Piece = tuple[int, int, int]  # a fingerprint, and where it starts and ends in the text

TOKENS, WORDS = 6, 4  # in one piece
TOKEN = re.compile(
    r"""[ \t]*+(?:
      (?P<string>[rbfuRBFU]{0,2}(?:
        \"\"\"(?s:.*?)(?:\"\"\"|\Z) | '''(?s:.*?)(?:'''|\Z)
        | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?))
    | (?P<name>[^\W\d]\w*+)(?=[ \t]*+(?P<next>\(|=(?!=))|)
    | (?P<number>(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)
    | (?P<comment>\#[^\n]*+)
    | (?P<joined>\\\r?\n)
    | (?P<sign>\*\*|//|[-+*/@<>=!]=|[\S\n])
    | \s | \Z)""",
    re.VERBOSE,
)
KEYWORDS = frozenset(keyword.kwlist)
BUILTINS = frozenset(name for name in dir(builtins) if not name.startswith("_"))
BLOCKS = frozenset(["if", "elif", "else", "for", "while", "with", "def", "class", "try", "except"])
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
UNSPACED_LETTERS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese, Khmer
INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
PUNCTUATION = r"\s!-/:-@\[-`{-~" + "\u2010-\u205e\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
WORD = re.compile(
    rf"(?P<unspaced>[{IDEOGRAPHS}{UNSPACED_LETTERS}]++)"
    r"|\$[^$\n]{1,80}+\$"  # there are few ways to write a formula, so it is one word
    rf"|[^{PUNCTUATION}{IDEOGRAPHS}{UNSPACED_LETTERS}]++"
)
IGNORED = re.compile(rf"[\s{INVISIBLE}]")


def code_pieces(text: str) -> dict[Kind, list[Piece]]:
    """Return the pieces of the code's shape, its names, and its comments and strings.

    No piece of the shape crosses the end of a statement, so their order does not matter.
    """
    shape: list[Piece] = []
    names: list[Piece] = []
    comments: list[Piece] = []
    statement: list[Piece] = []
    depth, first, last, before_last = 0, "", "", ""
    for found in TOKEN.finditer(text):
        kind = "name" if found.lastgroup == "next" else found.lastgroup
        if kind is None or kind == "joined":
            continue
        token, (start, end) = found[kind], found.span(kind)
        shown = token
        if kind == "name":
            if not _is_fixed(token, found["next"], last, before_last, depth):
                shown = "name"
                names.append((_fingerprint(token), start, end))
        elif kind == "sign":
            if token in OPENING:
                depth += 1
            elif token in CLOSING:
                depth = max(0, depth - 1)
            elif not depth and (token in "\n;" or (token == ":" and first in BLOCKS)):
                shape += _statement_pieces(statement)
                statement, first, last = [], "", ""
                continue
            if token == "\n":
                continue
            if _is_layout(token, last):
                shown = ""
        elif kind == "number":
            shown = _number(token)
        else:
            comments += [(it, start + a, start + b) for it, a, b in _remark_pieces(token)]
            if kind == "comment":
                continue
            shown = "string"
        if shown:
            statement.append((_fingerprint(shown), start, end))
        elif statement and token == ")":
            statement[-1] = (*statement[-1][:2], end)
        first, last, before_last = first or token, token, last
    return {"code": shape + _statement_pieces(statement), "names": names, "comments": comments}


def _is_fixed(name: str, following: str | None, last: str, before_last: str, depth: int) -> bool:
    """Return whether the code would break if this name were changed."""
    if name in KEYWORDS:
        return True
    if last == ".":
        return before_last != "self"
    return (following == "(" and name in BUILTINS) or (following == "=" and depth > 0)


def _is_layout(sign: str, last: str) -> bool:
    """Formatters add and remove commas, and round brackets other than those of a call."""
    if sign == "(":
        return last in KEYWORDS or not (last.isidentifier() or last in CLOSING)
    return sign in ",)"


def _number(token: str) -> str:
    try:
        return repr(float(token))
    except ValueError:
        return token


def _statement_pieces(tokens: list[Piece]) -> list[Piece]:
    if len(tokens) < 2:  # such as a docstring, `pass` or `else`
        return []
    start, end = tokens[0][1], tokens[-1][2]
    return _runs([(0, start, start), *tokens, (0, end, end)], TOKENS)


@functools.lru_cache(maxsize=512)
def _remark_pieces(text: str) -> list[Piece]:
    """A whole class has the comments and docstrings that were handed out."""
    return prose_pieces(text)


def prose_pieces(text: str) -> list[Piece]:
    """Return the runs of words, whatever their case, spacing and punctuation."""
    words = [(_word(text[start:end]), start, end) for start, end in _word_spans(text)]
    return _runs(words, WORDS) if len(words) > 1 else []


def _word_spans(text: str) -> Iterator[tuple[int, int]]:
    for found in WORD.finditer(text):
        start, end = found.span()
        if found["unspaced"]:
            # Cut after certain characters, into parts as long as words are on average. The same
            # text is then cut in the same places, wherever it starts.
            length = 2 if text[start] >= IDEOGRAPHS[0] else 4
            for place in range(start + 1, end):
                if ord(text[place - 1]) % length == 0:
                    yield start, place
                    start = place
        yield start, end


def _runs(tokens: Sequence[Piece], length: int) -> list[Piece]:
    """Return every run of so many tokens, or the whole if it is shorter."""
    prints, starts, ends = zip(*tokens, strict=True)
    if len(tokens) <= length:
        return [(hash(prints), starts[0], ends[-1])]
    runs = zip(*(prints[skipped:] for skipped in range(length)), strict=False)
    return list(zip(map(hash, runs), starts, ends[length - 1 :], strict=False))


@functools.lru_cache(maxsize=2**16)
def _word(word: str) -> int:
    return _fingerprint(IGNORED.sub("", unicodedata.normalize("NFKC", word).casefold()))


@functools.lru_cache(maxsize=2**16)
def _fingerprint(token: str) -> int:
    """Python's hash of a text differs from run to run. That of a tuple of numbers does not."""
    return zlib.crc32(token.encode(errors="replace"))


def pieces_of(text: str, is_code: bool) -> dict[Kind, list[Piece]]:
    return code_pieces(text) if is_code else {"prose": prose_pieces(text)}


def name_pieces(text: str) -> set[int]:
    """Return the fingerprint that each word of any text would have as a name."""
    return set(map(_fingerprint, re.findall(r"\w+", text)))
