"""What a cell is for, read from its nbgrader metadata as nbgrader reads it."""

import re
from collections.abc import Mapping
from typing import Any

from autograder.records import Role

ANSWERS: tuple[Role, ...] = ("answer", "manual")  # students fill these in
AUTOMATIC: tuple[Role, ...] = ("test", "check")
GRADED: tuple[Role, ...] = ("manual", "task", *AUTOMATIC)
_CHECK = re.compile(r"\s*%%check\b(.*)")


def role_of(metadata: Mapping[str, Any], text: str) -> Role:
    """Return the role of a cell with this metadata and text. The metadata may be malformed."""
    about = metadata.get("nbgrader")
    if not isinstance(about, Mapping):
        return "free"
    if about.get("task"):
        return "task"
    if about.get("solution"):
        return "manual" if about.get("grade") else "answer"
    if about.get("grade"):
        return "check" if is_check_text(text) else "test"
    return "locked" if about.get("locked") else "free"


def is_check_text(text: str) -> bool:
    """Return whether the text starts with `%%check`, whatever its cell's metadata says."""
    return _CHECK.match(text) is not None


def checked_names(text: str) -> list[str]:
    """Return the names after `%%check`, or none for any other text."""
    found = _CHECK.match(text)
    return found[1].split() if found else []
