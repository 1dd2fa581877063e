"""Whose files are whose in a plain folder, where only their names can tell."""

import re
from dataclasses import replace

from autograder.lms.archive import Entry
from autograder.lms.people import named
from autograder.lms.times import read_timestamp_text
from autograder.lms.uploads import Download, Upload
from autograder.records import TIMESTAMP


def plain_folder(download: Download, entries: list[Entry]) -> list[Upload]:
    """Read a download that has a folder, a notebook or a zip named after each student."""
    while _is_wrapped(download, entries):
        entries = [replace(entry, parts=entry.parts[1:]) for entry in entries if entry.parts[1:]]
    found: dict[str, Upload] = {}
    folders = {entry.parts[:2] for entry in entries if len(entry.parts) > 2}
    nested = {student for student, folder in folders if folder == download.assignment}
    for entry in entries:
        top, *rest = entry.parts
        label = top if rest else label_of(download, entry)
        if not rest and not (is_work(entry) or download.is_student(label)):
            continue
        if not label:
            download.reader.leave(entry.path, "its name does not say whose it is")
            continue
        upload = found.setdefault(label, Upload("folder", (named(label, [("label", label)]),)))
        if top in nested and rest[1:] and rest[0] != download.assignment:
            download.reader.leave(entry.path, f"it is outside the folder {download.assignment}")
        elif rest == [download.assignment, TIMESTAMP]:  # nbgrader's own layout
            try:
                text = download.text(entry)
                upload.time = read_timestamp_text(text, download.zone, download.exchange_zone)
                upload.stamp = str(upload.time)
            except ValueError as error:
                raise download.fail(f"{entry.path}: {error}.") from None
            download.reader.leave(entry.path, "read for the time")
        else:
            upload.add(entry, *(rest or [top]))
    return list(found.values())


def is_work(entry: Entry) -> bool:
    return bool(re.search(r"\.ipynb\b|\.(zip|pdf|py|docx?)$", entry.parts[-1], re.I))


def _is_wrapped(download: Download, entries: list[Entry]) -> bool:
    """Say whether one folder holds the whole class, and is not itself a student's."""
    tops = {entry.parts[0] for entry in entries if entry.parts[1:] or is_work(entry)}
    inside = {entry.parts[1] for entry in entries if entry.parts[1:]}
    if len(tops) != 1 or not inside:
        return False
    top = tops.pop()
    if download.is_student(top):
        return False
    expected = inside & {download.assignment, *download.released}
    others = {entry.parts[1] for entry in entries if entry.parts[1:] and is_work(entry)} - expected
    # The blank notebook may lie among the class's, and a student may keep a draft or two.
    return top == download.assignment or not expected or len(others) > 2


def label_of(download: Download, entry: Entry) -> str:
    """Return a file's name without its ending, and without the assignment's or a notebook's."""
    label = re.sub(r"(\.ipynb)?\.\w+$", "", entry.parts[-1], flags=re.I)
    if download.is_student(label):
        return label
    notebooks = [
        name.removesuffix(".ipynb") for name in download.released if name.endswith(".ipynb")
    ]
    for title in sorted({download.assignment, *notebooks}, key=len, reverse=True):
        label = re.sub(rf"(^|[ _.-]+){re.escape(title)}($|[ _.-]+)", " ", label, flags=re.I)
    return label.strip()
