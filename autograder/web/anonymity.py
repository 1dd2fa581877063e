"""Keeps a student's name from a marker who has not asked for it."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.records import REQUIREMENTS, RUNTIME, digest


def anonymous(ledger: Ledger, attempt: Attempt) -> str:
    """Return what markers call some work in place of its student's name."""
    return digest(ledger.name, attempt.id, attempt.files)[:5].upper()


def file_names(ledger: Ledger, attempt: Attempt, shows_names: bool) -> Callable[[str], str]:
    """Return what numbers the student's own file names in a text, since many hold their name."""
    source, given = ledger.source, {RUNTIME, REQUIREMENTS}
    if source:
        given |= {*source.given, *(f"{it.name}.ipynb" for it in source.notebooks)}
    paths = enumerate(attempts.sizes_of(ledger.course, ledger.name, attempt), 1)
    numbered = {
        path: f"file-{number}{_ending(path)}"
        for number, path in paths
        if path not in given and not shows_names
    }
    if not numbered:
        return lambda text: text
    longest_first = "|".join(map(re.escape, sorted(numbered, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/.-])(?:{longest_first})(?![\w/-])")
    return lambda text: pattern.sub(lambda found: numbered[found[0]], text)


def _ending(path: str) -> str:
    suffix = PurePosixPath(path).suffix
    return suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,5}", suffix) else ""
