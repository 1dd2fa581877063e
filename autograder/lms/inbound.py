"""Submissions in the inbound folder of nbgrader's exchange, where students write directly.

A student chooses an entry's name, and so the id and the time in it. Both are held against what
the file system recorded.
"""

import contextlib
import os
import pwd
import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from autograder.lms.archive import Reader, Unreadable
from autograder.lms.people import Person
from autograder.lms.times import moment_of, timestamp_clock
from autograder.lms.uploads import Upload, without_lookalikes
from autograder.lms.zones import meanings
from autograder.records import SECRET, TIMESTAMP

SLACK = timedelta(minutes=5)  # for a slow copy, and for clocks that differ
SHARED_ACCOUNT = "jovyan"  # everybody's account in JupyterHub's containers
_RANDOM_ENDING = re.compile(r"\+(?!\d\d(:?\d\d)?$)[^+]*$")  # but not a zone like +04


def inbound(
    reader: Reader,
    assignment: str,
    zone: tzinfo,
    check_owner: bool,
    known: Collection[str],
    exchange_zone: tzinfo | None = None,
    timestamp_format: str | None = None,
) -> tuple[list[Upload], list[str]]:
    """Return the uploads, and remarks on those whose stamps are not yet `known`.

    The last two parameters are `c.Exchange.timezone` and `c.Exchange.timestamp_format`.
    """
    course = reader.source.parent
    # Copying or restoring the exchange renews every change time, this folder's included.
    witness = course / "outbound" / assignment
    copied = _changed(witness if witness.exists() else course)
    staff = {0, os.getuid(), course.stat().st_uid}
    uploads, remarks = [], []
    for path in sorted(reader.source.iterdir()):
        name = os.fsencode(path.name).decode(errors="replace")
        student, found, rest = name.partition(f"+{assignment}+")
        if not found:
            continue
        try:
            if path.is_symlink() or not path.is_dir() or not student:
                raise Unreadable("refused: it is not a student's folder")
            owner = path.lstat().st_uid
            if check_owner and owner not in staff and (real := _impostor(owner, student)):
                raise Unreadable(
                    f"refused: it is in the name of {student}, but {real} owns it. If ids are not "
                    "account names here, set c.ExchangeCollect.check_owner = False"
                )
            upload, changed = _upload(reader, path, name, owner)
            written = _RANDOM_ENDING.sub("", rest)
            upload.time = _time(written, timestamp_format, zone, exchange_zone, changed)
        except (Unreadable, ValueError, OSError) as error:
            reader.leave(name, str(error))
            continue
        upload.people = (Person(ids=(("login", student),)),)
        upload.changed = max(changed, upload.time)
        if changed > max(upload.time, copied) + SLACK:
            upload.time = changed
            if name not in known:
                remarks.append(f"{name} was written after the time in its name: the later counts.")
        uploads.append(upload)
    return without_lookalikes(reader, uploads), remarks


def _time(
    text: str,
    timestamp_format: str | None,
    zone: tzinfo,
    exchange_zone: tzinfo | None,
    changed: datetime,
) -> datetime:
    """Return the time in an entry's name. Raises ValueError."""
    clock, abbreviation = timestamp_clock(text, timestamp_format)
    if not abbreviation:
        return moment_of(text, (clock, ""), exchange_zone or UTC)
    # The student's machine may be set to any zone. When the files were written shows which.
    with contextlib.suppress(OverflowError):
        for moment in meanings(clock, abbreviation):
            if abs(moment - changed) <= SLACK:
                return moment
    return moment_of(text, (clock, abbreviation), zone, exchange_zone)


def _upload(reader: Reader, path: Path, name: str, owner: int) -> tuple[Upload, datetime]:
    """Return an entry's upload, and the last time that any file of it was written."""
    upload = Upload("exchange", (), stamp=name)
    entries = reader.folder(path, f"{name}/", owner)
    if not any(entry.parts == (TIMESTAMP,) for entry in entries):
        raise Unreadable("it is unfinished: it has no timestamp.txt")
    changed = _changed(path)
    for entry in entries:
        with contextlib.suppress(OSError):  # the name that is shown may not be the one on disk
            changed = max(changed, _changed(path.joinpath(*entry.parts)))
        if entry.parts == (SECRET,):
            upload.address = entry.read().decode(errors="replace") if entry.size < 1000 else ""
        elif entry.parts != (TIMESTAMP,):
            upload.entries.append(entry)
    upload.notebooks = tuple(
        entry.parts[0].removesuffix(".ipynb")
        for entry in entries
        if len(entry.parts) == 1 and entry.parts[0].endswith(".ipynb")
    )
    return upload, changed


def _impostor(owner: int, student: str) -> str:
    """Return the folder's owner, if that shows that the folder is not the student's."""
    try:
        name = pwd.getpwuid(owner).pw_name
    except KeyError:
        try:
            pwd.getpwnam(student)
        except KeyError:
            return ""  # this machine knows neither
        return f"the account {owner}"
    return "" if name in (student, SHARED_ACCOUNT) else name


def _changed(path: Path) -> datetime:
    return datetime.fromtimestamp(path.lstat().st_ctime, UTC)
