"""An answer's text, what its cell printed, and what it reads from the keyboard."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any
from unittest import mock

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import Names, about


def of_cell(notebook: Names, part: str, name: Any = None) -> Any:
    """Return a part of the last cell that defines `name`.

    The default is the name after `%%check`, and then the last cell that has such a part.
    """
    link: Any = notebook._link
    names = [name] if name else list(link.terms.names)
    return link.do("cell", part, names, bool(name), label=names[0])


def printed(notebook: Names, name: str | None = None) -> str:
    """Return what the answer's cell printed."""
    return _text(of_cell(notebook, "printed", name))


def source_of(subject: object, name: str | None = None) -> str:
    """Return the text of a notebook's function or class, or of the answer's cell."""
    if isinstance(subject, Names):
        return _text(of_cell(subject, "source", name))
    if (it := about(subject)) is None:
        raise Failure.with_hint("The answer should be a function or a class.")
    return _text(it.link.do("source", subject))


@contextlib.contextmanager
def inputs(*lines: object) -> Iterator[None]:
    """Answer each `input()` in the block with the next of these lines."""
    with mock.patch("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines))):
        yield


def _text(value: object) -> str:
    if type(value) is not str:
        raise Failure.with_hint("The answer's cell could not be read.")
    return value
