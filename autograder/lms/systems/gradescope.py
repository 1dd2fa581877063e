"""Gradescope: a folder for each submission, and an index that says whose it is and when it came."""

import re
from datetime import UTC
from typing import Any

import yaml

from autograder.lms.archive import Entry
from autograder.lms.people import Kind, named
from autograder.lms.times import read_time
from autograder.lms.uploads import Download, Upload

INDEX = "submission_metadata.yml"
PATTERN = re.compile(re.escape(INDEX))


def read(download: Download, entries: list[Entry]) -> list[Upload]:
    indexes = [entry for entry in entries if entry.parts[-1] == INDEX]
    if not indexes:
        return []
    index = min(indexes, key=lambda entry: len(entry.parts))
    top = index.parts[:-1]
    # An index with notebooks outside its folder is only a student's file of that name.
    outside = (entry for entry in entries if entry.parts[: len(top)] != top)
    if any(entry.parts[-1].endswith(".ipynb") for entry in outside):
        return []
    try:
        # The base loader keeps every value as text, and so a student number's leading zeros.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        listed = yaml.load(download.text(index), loader)
        found = {name: _upload(_fields(about)) for name, about in listed.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise download.fail(f"{index.path} is damaged. Export the submissions again.") from None
    download.reader.leave(index.path, "the index, read for names and times")
    for entry in entries:
        name, *rest = entry.parts[len(top) :] or ("",)
        if entry.parts[: len(top)] == top and name in found and found[name].people:
            found[name].add(entry, *(rest or [name]))
    return list(found.values())


def _fields(mapping: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that have a value, without the colon that starts each key."""
    return {key.lstrip(":"): value for key, value in mapping.items() if value not in ("~", "null")}


def _upload(about: dict[str, Any]) -> Upload:
    people = []
    for who in map(_fields, about.get("submitters") or []):
        name, email, number = (who.get(key, "") for key in ("name", "email", "sid"))
        ids: list[tuple[Kind, str]] = [("email", email), ("number", number)]
        people.append(named(name, ids if email or number else [("label", name)]))
    time = read_time(about["created_at"], UTC)
    return Upload("Gradescope", tuple(person for person in people if person.ids), time, str(time))
