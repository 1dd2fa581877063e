"""Canvas: `quillada_LATE_40117_9920031_lab.ipynb` has a name, a user id and a file id."""

import re
from dataclasses import dataclass

from autograder.lms.archive import Entry
from autograder.lms.people import Person
from autograder.lms.uploads import Download, Upload, matching

_NAME = r"[\w\x80-\U0010ffff]*"
_AFTER_NAME = re.compile(
    r"(?P<late>(?i:LATE_))?(?P<user>\d+|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<serial>\d+)_(?P<file>.+)|(?P<typed>text|link)\.html)"
)
PATTERN = re.compile(rf"(?:{_NAME}_)?{_AFTER_NAME.pattern}")
_GROUP = re.compile(r"(group|team|grup|groep|[eé]quip|project)\w*", re.I)


@dataclass(frozen=True)
class _Reading:
    """One way to split a file's name. A group's name and a student's file may hold numbers too."""

    name: str
    late: bool
    user: str
    serial: int  # 0 for a text box or a link
    file: str


def read(download: Download, entries: list[Entry]) -> list[Upload]:
    files = [entry for entry, _, rest in matching(PATTERN, entries) if not rest]
    choices = [_readings(entry.parts[-1]) for entry in files]
    if not all(choices) or len({entry.parts[:-1] for entry in files}) > 1:
        return []
    certain = [readings[0] for readings in choices if len(readings) == 1]
    choices = [_narrow(download, readings, certain) for readings in choices]
    chosen = [_likeliest(readings) for readings in choices]
    # A student's own `ada_2027_3_lab.ipynb` has the same shape, but not Canvas's unique numbers.
    serials = [(one.user, one.serial) for one in chosen if one.serial]
    senders = {(one.user, one.name) for one in chosen}
    if len(set(serials)) < len(serials) or len(dict(senders)) < len(senders):
        return []
    found: dict[str, Upload] = {}
    for entry, one, readings in zip(files, chosen, choices, strict=True):
        if len(readings) > 1:
            download.remark(
                f"{entry.path} has several numbers that may be the user id. It was read as from "
                f"{one.name!r}, user {one.user}. If that is wrong, use `autograder match`."
            )
        upload = found.setdefault(one.user, Upload("Canvas", (_sender(one),), late=one.late))
        upload.add(entry, one.file)
        if one.serial > upload.serial:
            upload.serial = one.serial
            upload.address = f"{one.user}_{one.serial}"
    return list(found.values())


def _sender(reading: _Reading) -> Person:
    if reading.user.isdigit():
        return Person(last=reading.name, ids=(("canvas", reading.user),))
    return Person(ids=(("anonymous", reading.user),))


def _readings(file_name: str) -> list[_Reading]:
    """Return each way to read a file's name, with the shortest sender's name first."""
    named, nameless = [], []
    for start in (0, *(gap.end() for gap in re.finditer("_", file_name))):
        name = file_name[:start].removesuffix("_")
        match = _AFTER_NAME.fullmatch(file_name, start)
        if not match or not re.fullmatch(_NAME, name) or re.search(r"(^|_)late$", name, re.I):
            continue
        if match["user"].startswith("0") or (match["serial"] or "").startswith("0"):
            continue
        file = match["file"] or f"{match['typed']}.html"
        reading = _Reading(
            name, bool(match["late"]), match["user"], int(match["serial"] or 0), file
        )
        if start:
            named.append(reading)
        elif reading.user.isdigit():
            nameless.append(reading)
        else:
            return [reading]  # anonymous work has no name before its id
    return named or nameless


def _narrow(
    download: Download, readings: list[_Reading], certain: list[_Reading]
) -> list[_Reading]:
    """Keep the readings that the class list and the download's other files support."""
    if len(readings) == 1:
        return readings
    senders = {(one.name, one.user) for one in certain}
    readings = [one for one in readings if (one.name, one.user) in senders] or readings
    readings = [one for one in readings if download.is_student(one.name)] or readings
    # Canvas numbers files as they arrive, so those of one assignment have numbers of one size.
    if serials := [one.serial for one in certain if one.serial]:
        low, high = min(serials) / 2, max(serials) * 2
        readings = [one for one in readings if low <= one.serial <= high] or readings
    return readings


def _likeliest(readings: list[_Reading]) -> _Reading:
    """A short number, or a year after a word like `team`, is more likely part of the name."""
    best = readings[0]
    for reading in readings[1:]:
        digits_in_a_name = 4 if _GROUP.fullmatch(best.name) else 3
        if len(best.user) <= digits_in_a_name and reading.serial > best.serial:
            best = reading
    return best
