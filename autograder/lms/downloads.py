"""Whose files are whose, in each system's "download all submissions". See docs/lms.md."""

from dataclasses import replace

from autograder.lms.archive import Entry, Reader, Unreadable
from autograder.lms.folders import is_work, label_of, plain_folder
from autograder.lms.systems import blackboard, brightspace, canvas, gradescope, moodle
from autograder.lms.uploads import MAX_NESTING, Download, Upload, without_lookalikes

NOT_WORK = "belongs to no submission"
_SYSTEMS = (gradescope, moodle, blackboard, brightspace, canvas)  # the loosest pattern is last


def uploads(download: Download, entries: list[Entry]) -> list[Upload]:
    """Return every hand-in. An entry that is in none is left out, with the reason."""
    source = download.reader.source
    if download.is_student(source.stem) and source.suffix != ".ipynb":  # one student's, by hand
        entries = [replace(entry, parts=(source.stem, *entry.parts)) for entry in entries]
    found: list[Upload] = []
    for _ in range(MAX_NESTING):
        found = _from_a_system(download, entries)
        inner = None if found else _download_inside(download, entries)
        if inner is None:
            break
        _leave_others(download, [entry for entry in entries if not entry.is_zip], [])
        entries = inner
    found = without_lookalikes(download.reader, found or plain_folder(download, entries))
    _leave_others(download, entries, found)
    return found


def _from_a_system(download: Download, entries: list[Entry]) -> list[Upload]:
    for system in _SYSTEMS:
        found: list[Upload] = system.read(download, entries)
        if found:
            return found
    return []


def _leave_others(download: Download, entries: list[Entry], found: list[Upload]) -> None:
    """List the entries that are in no hand-in and have not been listed yet."""
    placed = {entry.path for upload in found for entry in upload.entries}
    placed |= {path for path, _ in download.reader.left_out}
    for entry in entries:
        if entry.path not in placed:
            download.reader.leave(entry.path, NOT_WORK)


def _download_inside(download: Download, entries: list[Entry]) -> list[Entry] | None:
    """Return the content of a download that was zipped again, or that lies in a folder."""
    zips = [entry for entry in entries if is_work(entry)]
    if not zips or not all(entry.is_zip for entry in zips):
        return None
    if any(map(download.is_student, (*zips[0].parts[:-1], label_of(download, zips[0])))):
        return None
    trial = Reader(download.reader.source)  # a student's own zip is read again later
    try:
        inner = trial.unzip(zips[0])
    except Unreadable:
        return None
    parts = {part for entry in inner for part in entry.parts}
    from_lms = any(system.PATTERN.fullmatch(part) for system in _SYSTEMS for part in parts)
    notebooks = sum(name.endswith(".ipynb") for name in download.released)
    works = sum(entry.parts[-1].endswith((".ipynb", ".zip")) for entry in inner)
    from_many = works > notebooks + 1
    if len(zips) > 1 and from_lms and from_many:
        raise download.fail(f"{zips[0].path} is a download itself. Collect one at a time.")
    if len(zips) > 1 or not (from_lms or from_many):
        return None
    download.reader.left_out += trial.left_out
    return download.reader.affordable(inner)
