"""Keeps students' work, names and marks out of the course's git repository."""

import contextlib
import fnmatch
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.course.folder import Course

FOLDERS = (
    "submitted",
    "autograded",
    "feedback",
    "reports",
    "attempts",
    "replaced",
    "exchange",
    ".autograder",
)
# Downloads, class lists and sheets at the top of the course. Data in source/ is still tracked.
FILES = ("gradebook.db*", "*.zip", "*.csv", "*.tsv", "*.xls", "*.xlsx", "*.ods")
PATTERNS = [f"/{name}" for name in (*FOLDERS, *FILES)]


def add_patterns(folder: Path, patterns: Iterable[str]) -> None:
    """Add to the folder's `.gitignore` those patterns that it does not cover yet."""
    path = folder / ".gitignore"
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    present = [line.strip().strip("/") for line in text.splitlines()]
    added = []
    for pattern in patterns:
        name = pattern.strip("/")
        if not any(line == name or fnmatch.fnmatchcase(name, line) for line in present):
            present.append(name)
            added.append(f"{pattern}\n")
    if added:
        with path.open("a", encoding="utf-8") as file:
            file.writelines(added if text.endswith("\n") or not text else ["\n", *added])


def keep_out_of_git(course: Course, *paths: Path | None) -> None:
    """Make git ignore the usual private files, and `paths`, if the course uses git."""
    root = course.root.resolve()
    in_git = any((folder / ".git").exists() for folder in (root, *root.parents))
    if not in_git and not (root / ".gitignore").exists():
        return
    own = [course.path(step, ".") for step in ("submitted", "autograded", "feedback")]
    own.append(course.gradebook)
    inside = [path.resolve() for path in (*own, *paths) if path]
    names = [path.relative_to(root).as_posix() for path in inside if root in path.parents]
    escaped = ["/" + re.sub(r"([][*?\\])", r"\\\1", name) for name in names if name.isprintable()]
    with contextlib.suppress(OSError):  # a reader may have no right to write to the course
        add_patterns(root, [*PATTERNS, *escaped])
