"""Blackboard: `Lab_aquill_attempt_2027-03-04-21-07-55_lab.ipynb`, and each attempt's receipt."""

import os
import re
from datetime import datetime

from autograder.lms.archive import Entry
from autograder.lms.people import Person, named
from autograder.lms.times import read_clock
from autograder.lms.uploads import Download, Upload, matching
from autograder.lms.zones import AmbiguousZone, in_zone

PATTERN = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")


def read(download: Download, entries: list[Entry]) -> list[Upload]:
    matches = matching(PATTERN, entries)
    receipts = {}
    for entry, match, rest in matches:
        if not (match[3] or rest):
            receipts[match[1], match[2]] = download.text(entry)
            download.reader.leave(entry.path, "a receipt, which Blackboard wrote")
    titles = {_field("Assignment", receipt) for receipt in receipts.values()} - {""}
    if len(titles) > 1:
        raise download.fail(f"it holds {' and '.join(sorted(titles))}. Download one assignment.")
    heads = {match[1] for _, match, _ in matches}
    known = {head: who for (head, _), text in receipts.items() if (who := _sender(text))}
    # Titles and logins may both hold underscores, so the title is what all names start with.
    starts = [head.removesuffix(who.ids[0][1]) for head, who in known.items()] or list(heads)
    title = os.path.commonprefix(starts).rpartition("_")[0]
    found: dict[tuple[str, str], Upload] = {}
    for entry, match, rest in matches:
        head, stamp, file = match.groups()
        receipt = receipts.get((head, stamp), "")
        if (head, stamp) not in found:
            title_is_known = known or len(heads) > 1 or head.count("_") == 1
            login = head.removeprefix(f"{title}_") if title_is_known else head
            person = known.get(head) or named(_field("Name", receipt), [("label", login)])
            time = _time(download, f"{head}_attempt_{stamp}", stamp, receipt)
            found[head, stamp] = Upload("Blackboard", (person,), time, stamp)
        if file or rest:
            found[head, stamp].add(entry, _original(match[0], receipt) or file or "files", *rest)
    return list(found.values())


def _field(label: str, receipt: str) -> str:
    """Return the first field with this label. A student's comments come later in the receipt."""
    line = re.search(rf"^{label}:(.*)", receipt, re.M)
    return line[1].strip() if line else ""


def _sender(receipt: str) -> Person | None:
    match = re.fullmatch(r"(.*)\(([^()]+)\)", _field("Name", receipt))
    return named(match[1], [("login", match[2])]) if match else None


def _original(file_name: str, receipt: str) -> str:
    """Return the name that the student gave a file, if the receipt has it and it is safe."""
    for old, new in re.findall(r"Original filename: *(.+?)\s*\n\s*Filename: *(.+)", receipt):
        if new.strip() == file_name and re.fullmatch(r"[^./\\\x00][^/\\\x00]{,59}", old):
            return str(old)
    return ""


def _time(download: Download, attempt: str, stamp: str, receipt: str) -> datetime:
    """The receipt decides, as it is what the student was shown and only it can name a zone."""
    try:
        in_name = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        raise download.fail(f"{attempt}: {stamp} is not a time. Rename its files.") from None
    written = _field("Date Submitted", receipt)
    try:
        clock, abbreviation = read_clock(written)
    except ValueError:
        if written:
            download.remark(
                f"{attempt}: cannot read {written!r} in the receipt. "
                "The time in the file's name was used."
            )
        download.remark_on_zone()
        return in_zone(in_name, download.zone)
    if clock.second == 0:  # some receipts leave out the seconds
        clock = clock.replace(second=in_name.second)
    time = _in_receipts_zone(download, clock, abbreviation)
    if clock.replace(tzinfo=None) != in_name and time != in_zone(in_name, download.zone):
        download.remark(
            f"{attempt}: the file's name says {in_name}, but the receipt says {written}. "
            "The receipt's time was used."
        )
    return time


def _in_receipts_zone(download: Download, clock: datetime, abbreviation: str) -> datetime:
    if abbreviation or clock.tzinfo:
        try:
            time = in_zone(clock, download.zone, abbreviation)
        except AmbiguousZone as error:
            raise download.fail(
                f"in the receipts, {error}. Name Blackboard's zone with --timezone, "
                "such as --timezone America/Chicago."
            ) from None
        except ValueError:
            download.remark(f"The receipts' zone {abbreviation} is not known.")
        else:
            download.remark("Where a receipt names a zone, its time was read in that zone.")
            return time
    download.remark_on_zone()
    return in_zone(clock, download.zone)
