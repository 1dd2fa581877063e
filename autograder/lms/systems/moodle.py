"""Moodle: `Ada Quill_5512_assignsubmission_file/lab.ipynb` has a name and a participant number."""

import re

from autograder.lms.archive import Entry
from autograder.lms.people import named
from autograder.lms.uploads import Download, Upload, matching

PATTERN = re.compile(r"(.*?)(?:_(\d*))?_assignsubmission_([a-z]+)(?:_(.*))?")


def read(download: Download, entries: list[Entry]) -> list[Upload]:
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in matching(PATTERN, entries):
        name, number, plugin, file = match.groups()
        person = named(name, [("moodle", number) if number else ("label", name)])
        upload = found.setdefault((name, number), Upload("Moodle", (person,)))
        if number:
            upload.address = f"{name.replace('_', ' ')}_{number}_assignsubmission_file"
        parts = (file, *rest) if file else rest
        upload.add(entry, *(parts or [plugin]))
    return list(found.values())
