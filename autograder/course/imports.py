"""Whether and how an assignment uses one of its own `.py` files."""

import ast
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from autograder.judge.notebook import texts
from autograder.records import Cell


def is_asked_for(name: str, uses: Collection[str]) -> bool:
    """Return whether any of the texts imports or names the file, and none of them writes it.

    A script export of a notebook has solution markers too, and is no exercise.
    """
    path = PurePosixPath(name)
    module = "|".join(map(re.escape, [*path.parts[:-1], path.stem]))
    named = re.compile(
        rf"^[ \t]*(import|from|%run)\b.*\b({module})\b|[\"']({module})[\"']"
        rf"|\b{re.escape(path.name)}\b",
        re.MULTILINE,
    )
    written = re.compile(rf"\s*%%(writefile|file) +(\./)?{re.escape(name)}\s")
    return any(map(named.search, uses)) and not any(map(written.match, uses))


def taken_from(file: Cell, code: str) -> set[str]:
    """Return the names that the code binds to the file's module, or to something in it."""
    path = PurePosixPath(file.file)
    folders = path.parts[:-1]
    stem = folders[-1] if path.stem == "__init__" and folders else path.stem
    ours, inside = {*folders, stem}, texts.global_names(file.worked)
    names = set()
    if re.search(rf"^\s*%run\b.*\b{re.escape(path.stem)}\b", code, re.MULTILINE):
        names |= inside
    for node in ast.walk(texts.parse(code) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            found = (it for it in node.names if set(it.name.split(".")) <= ours)
            names |= {it.asname or it.name.partition(".")[0] for it in found}
        elif isinstance(node, ast.ImportFrom):
            parts = node.module.split(".") if node.module else []
            for it in node.names if set(parts) <= ours else ():
                if it.name == "*":
                    names |= inside
                elif it.name in ours or it.name in inside:
                    names.add(it.asname or it.name)
    return names
