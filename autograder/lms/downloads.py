"""Whose files are whose, in each system's "download all submissions". See docs/lms.md."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import yaml

from autograder.lms.archive import Entry, Reader, Unreadable
from autograder.lms.folders import is_work, label_of, plain_folder
from autograder.lms.people import Kind, Person, named
from autograder.lms.times import day_first, in_zone, read_time
from autograder.lms.uploads import MAX_NESTING, Download, Upload

NOT_WORK = "belongs to no submission"
GRADESCOPE_INDEX = "submission_metadata.yml"
_MOODLE = re.compile(r"(.*?)(?:_(\d*))?_assignsubmission_([a-z]+)(?:_(.*))?")
_BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
_BRIGHTSPACE = re.compile(
    r"(\d+)-(\d+) - (.+?) - ((?:(?! - ).)*?\d{4}(?:(?! - ).)*?\d\d(?:\s?[AaPp]\.?[Mm]\.?)?)"
    r"(?: - (.+))?"
)
_CANVAS = re.compile(
    r"(?:(?P<name>[\w\x80-\U0010ffff]*?(?:_\d\d?(?=_(?:LATE_)?\d{3,}_\d{3,}_))?)_)??(?P<late>(?i:LATE_))?"
    r"(?P<user>\d+|anon_[A-Za-z0-9]+)_(?:(?P<serial>\d+)_(?P<file>.+)|(?P<typed>text|link)\.html)"
)
_ZONE = re.compile(r"^Date Submitted:.*\d.* (?![AP]M\b)([A-Z]{3,5})\s*$", re.M)


def uploads(download: Download, entries: list[Entry]) -> list[Upload]:
    """Every hand-in. An entry that is in none is left out, with the reason."""
    source = download.reader.source
    if download.is_student(source.stem) and source.suffix != ".ipynb":  # one student's, by hand
        entries = [replace(entry, parts=(source.stem, *entry.parts)) for entry in entries]
    for _ in range(MAX_NESTING):
        for system in (_gradescope, _moodle, _blackboard, _brightspace, _canvas):
            if found := system(download, entries):
                return _account(download, entries, found)
        if (inner := _download_inside(download, entries)) is None:
            break
        _account(download, [entry for entry in entries if not entry.is_zip], [])
        entries = inner
    return _account(download, entries, plain_folder(download, entries))


def _account(download: Download, entries: list[Entry], found: list[Upload]) -> list[Upload]:
    placed = {entry.path for upload in found for entry in upload.entries}
    placed |= {path for path, _ in download.reader.left_out}
    for entry in entries:
        if entry.path not in placed:
            download.reader.leave(entry.path, NOT_WORK)
    return found


def _download_inside(download: Download, entries: list[Entry]) -> list[Entry] | None:
    """The content of a download that was zipped again, or lies in a folder."""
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
    patterns = (_MOODLE, _BLACKBOARD, _BRIGHTSPACE, _CANVAS, re.compile(GRADESCOPE_INDEX))
    from_lms = any(pattern.fullmatch(part) for pattern in patterns for part in parts)
    notebooks = sum(name.endswith(".ipynb") for name in download.released)
    crowded = sum(entry.parts[-1].endswith((".ipynb", ".zip")) for entry in inner) > notebooks + 1
    if len(zips) > 1 and from_lms and crowded:
        raise download.fail(f"{zips[0].path} is a download itself. Collect one at a time.")
    if len(zips) > 1 or not (from_lms or crowded):
        return None
    download.reader.left_out += trial.left_out
    return download.reader.affordable(inner)


def _matching(
    pattern: re.Pattern[str], entries: list[Entry]
) -> Iterator[tuple[Entry, re.Match[str], tuple[str, ...]]]:
    """Entries with a folder or file name that fits, and the rest of the path.

    It counts only if most of the download is at that level, since students name files too.
    """
    levels = defaultdict(list)
    for entry in entries:
        for depth, part in enumerate(entry.parts):
            if match := pattern.fullmatch(part):
                levels[entry.parts[:depth]].append((entry, match, entry.parts[depth + 1 :]))
                break
    found = [one for level in levels.values() for one in level]
    others = {entry.path for entry in entries if entry.parts[-1].lower().endswith(".ipynb")}
    others -= {entry.path for entry, _, _ in found}
    return iter(found if len(found) > len(others) else [])


def _canvas(download: Download, entries: list[Entry]) -> list[Upload]:
    matches = [one for one in _matching(_CANVAS, entries) if not one[2]]
    # A student's own `ada_2027_03_lab.ipynb` has the same shape, but not Canvas's unique numbers.
    serials = [(match["user"], match["serial"]) for _, match, _ in matches if match["serial"]]
    senders = {(match["user"], match["name"]) for _, match, _ in matches}
    if (
        len(set(serials)) < len(serials)
        or len(dict(senders)) < len(senders)
        or len({entry.parts[:-1] for entry, _, _ in matches}) > 1
        or any(serial.startswith("0") for _, serial in serials)
    ):
        return []
    found: dict[str, Upload] = {}
    for entry, match, _ in matches:
        kind: Kind = "canvas" if match["user"].isdigit() else "anonymous"
        name = (match["name"] or "") if kind == "canvas" else ""
        person = Person(last=name, ids=((kind, match["user"]),))
        late = bool(match["late"]) or (kind == "anonymous" and bool(match["name"]))
        upload = found.setdefault(match["user"], Upload("Canvas", (person,), late=late))
        upload.add(entry, match["file"] or f"{match['typed']}.html")
        if int(match["serial"] or 0) > upload.serial:
            upload.serial = int(match["serial"])
            upload.address = f"{match['user']}_{upload.serial}"
    return list(found.values())


def _moodle(download: Download, entries: list[Entry]) -> list[Upload]:
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in _matching(_MOODLE, entries):
        name, number, plugin, file = match.groups()
        person = named(name, [("moodle", number) if number else ("label", name)])
        upload = found.setdefault((name, number), Upload("Moodle", (person,)))
        upload.address = (
            f"{name.replace('_', ' ')}_{number}_assignsubmission_file" if number else ""
        )
        upload.add(entry, *(tuple(filter(None, (file, *rest))) or (plugin,)))
    return list(found.values())


def _blackboard(download: Download, entries: list[Entry]) -> list[Upload]:
    matches = list(_matching(_BLACKBOARD, entries))
    receipts = {}
    for entry, match, rest in matches:
        if not (match[3] or rest):
            receipts[match[1], match[2]] = download.text(entry)
            download.reader.leave(entry.path, "a receipt, read for the name and the time")
    titles = {_field("Assignment", receipt) for receipt in receipts.values()} - {""}
    if len(titles) > 1:
        raise download.fail(f"it holds {' and '.join(sorted(titles))}. Download one assignment.")
    heads = {match[1] for _, match, _ in matches}
    known = {head: who for (head, _), text in receipts.items() if (who := _signer(text))}
    # Titles and logins may both hold underscores, so the title is what all names start with.
    starts = [head.removesuffix(who.ids[0][1]) for head, who in known.items()] or list(heads)
    title = os.path.commonprefix(starts).rpartition("_")[0]
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in matches:
        head, stamp, file = match.groups()
        receipt = receipts.get((head, stamp), "")
        if (head, stamp) not in found:
            sure = known or len(heads) > 1 or head.count("_") == 1
            login = head.removeprefix(f"{title}_") if sure else head
            person = known.get(head) or named(_field("Name", receipt), [("label", login)])
            time = _stamp(download, entry, stamp, receipt)
            found[head, stamp] = Upload("Blackboard", (person,), time, stamp)
        if file or rest:
            originals = re.findall(r"Original filename: *(.+?)\s*\n\s*Filename: *(.+)", receipt)
            original = next((old for old, new in originals if new.strip() == match[0]), "")
            plain = re.fullmatch(r"[^./\\\x00][^/\\\x00]{,59}", original)
            found[head, stamp].add(entry, original if plain else file or "files", *rest)
    return list(found.values())


def _field(label: str, receipt: str) -> str:
    """The first one: a student's comments come later in the receipt."""
    line = re.search(rf"^{label}:(.*)", receipt, re.M)
    return line[1].strip() if line else ""


def _signer(receipt: str) -> Person | None:
    match = re.fullmatch(r"(.*)\(([^()]+)\)", _field("Name", receipt))
    return named(match[1], [("login", match[2])]) if match else None


def _stamp(download: Download, entry: Entry, stamp: str, receipt: str) -> datetime:
    try:
        clock = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        raise download.fail(f"{entry.path}: {stamp} is not a time. Rename the file.") from None
    zone = _ZONE.search(f"Date Submitted: {_field('Date Submitted', receipt)}")
    if zone and f"{clock:%M:%S}" in zone[0]:
        try:
            time = in_zone(clock, download.zone, zone[1])
            download.remarks["Times were read in the zone that each receipt names."] = None
            return time
        except ValueError:
            download.remarks[f"The receipts' zone {zone[1]} is not one that is known."] = None
    _assume_zone(download)
    return in_zone(clock, download.zone)


def _brightspace(download: Download, entries: list[Entry]) -> list[Upload]:
    matches = list(_matching(_BRIGHTSPACE, entries))
    # One number is the student's and one the assignment's, which everybody shares.
    firsts, seconds = ({match[group] for _, match, _ in matches} for group in (1, 2))
    if len(firsts) > 1 and len(seconds) > 1:
        raise download.fail("it holds several assignments. Download one at a time.")
    user = 2 if len(seconds) > 1 else 1
    order = day_first(match[4] for _, match, _ in matches)
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in matches:
        if (key := (match[user], match[4])) not in found:
            when = re.sub(r"(?<=\s)(\d\d?)[:_]?(\d\d)(?=\D*$)", r"\1:\2", match[4])
            try:
                time = read_time(when, download.zone, order)
            except ValueError:
                raise download.fail(
                    f"cannot be sure of the time in {match[0]!r}. Set Brightspace's language to "
                    "English, and download again."
                ) from None
            person = named(match[3], [("brightspace", match[user])])
            found[key] = Upload("Brightspace", (person,), time, match[4])
            _assume_zone(download)
        found[key].add(entry, *(tuple(filter(None, (match[5], *rest))) or ("file",)))
    return list(found.values())


def _assume_zone(download: Download) -> None:
    remark = f"Times name no zone, and were read as {download.zone} (change that with --timezone)."
    download.remarks[remark] = None


def _gradescope(download: Download, entries: list[Entry]) -> list[Upload]:
    indexes = [entry for entry in entries if entry.parts[-1] == GRADESCOPE_INDEX]
    index = min(indexes, key=lambda entry: len(entry.parts), default=None)
    top = index.parts[:-1] if index else ()
    # One that has submissions outside its folder is a student's file, and not the index.
    outside = (entry for entry in entries if entry.parts[: len(top)] != top)
    if index is None or any(entry.parts[-1].endswith(".ipynb") for entry in outside):
        return []
    try:
        # The base loader keeps every value as text, and so a student number's leading zeros.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        listed = yaml.load(download.text(index), loader)
        found = {name: _graded_upload(about) for name, about in listed.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise download.fail(f"{index.path} is damaged. Export the submissions again.") from None
    download.reader.leave(index.path, "the index, read for names and times")
    for entry in entries:
        name, *rest = entry.parts[len(top) :] or ("",)
        if entry.parts[: len(top)] == top and name in found and found[name].people:
            found[name].add(entry, *(rest or [name]))
    return list(found.values())


def _graded_upload(about: dict[str, Any]) -> Upload:
    def plain(mapping: dict[str, Any]) -> dict[str, Any]:
        return {k.lstrip(":"): v for k, v in mapping.items() if v not in ("~", "null")}

    people = []
    for who in map(plain, plain(about).get("submitters") or []):
        ids: list[tuple[Kind, str]] = [("email", who.get("email", ""))]
        ids.append(("number", who.get("sid", "")))
        name = who.get("name", "")
        people.append(named(name, ids if any(dict(ids).values()) else [("label", name)]))
    time = read_time(plain(about)["created_at"], UTC)
    return Upload("Gradescope", tuple(person for person in people if person.ids), time, str(time))
