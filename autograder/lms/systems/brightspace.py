"""Brightspace: `70412-88301 - Ada Quill - Mar 4, 2027 907 PM/lab.ipynb`, or all in one name."""

import re
from datetime import datetime

from autograder.lms.archive import Entry
from autograder.lms.people import named
from autograder.lms.times import day_first, read_time
from autograder.lms.uploads import Download, Upload, matching

_DASH = r"(?:\s+-\s*|-\s+)"  # some sites leave out one of the spaces
_NO_DASH = rf"(?:(?!{_DASH}).)*?"
PATTERN = re.compile(
    rf"(?P<first>\d+)-(?P<second>\d+){_DASH}(?P<name>.+?){_DASH}"
    rf"(?P<time>{_NO_DASH}\d{{4}}{_NO_DASH}\d\d(?:\s?[AaPp]\.?\s?[Mm]\.?)?)"
    rf"(?:{_DASH}(?P<file>.+))?"
)


def read(download: Download, entries: list[Entry]) -> list[Upload]:
    matches = matching(PATTERN, entries)
    # One number is the student's and one the assignment's, which everybody shares.
    firsts = {match["first"] for _, match, _ in matches}
    seconds = {match["second"] for _, match, _ in matches}
    if len(firsts) > 1 and len(seconds) > 1:
        raise download.fail("it holds several assignments. Download one at a time.")
    user = "second" if len(seconds) > 1 else "first"
    order = day_first(match["time"] for _, match, _ in matches)
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in matches:
        key = (match[user], match["time"])
        if key not in found:
            person = named(match["name"], [("brightspace", match[user])])
            time = _time(download, match, order)
            address = _address(match)
            found[key] = Upload("Brightspace", (person,), time, match["time"], address=address)
        parts = (match["file"], *rest) if match["file"] else rest
        found[key].add(entry, *(parts or ["file"]))
    return list(found.values())


def _address(match: re.Match[str]) -> str:
    """Return what stands before the student's own file name. Feedback must start with the same."""
    return match[0][: match.start("file")] if match["file"] else f"{match[0]}/"


def _time(download: Download, match: re.Match[str], dayfirst: bool | None) -> datetime:
    with_colon = re.sub(r"(?<=\s)(\d\d?)[:_]?(\d\d)(?=\D*$)", r"\1:\2", match["time"])
    download.remark_on_zone()
    try:
        return read_time(with_colon, download.zone, dayfirst)
    except ValueError:
        raise download.fail(
            f"cannot be sure of the time in {match[0]!r}. Rename it with a time like "
            "`Mar 4, 2027 907 PM`, or set Brightspace's language to English and download again."
        ) from None
