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
from autograder.lms.times import read_time
from autograder.lms.uploads import SECRET, TIMESTAMP, Upload

SLACK = timedelta(minutes=5)  # for a slow copy, and for clocks that differ
SHARED_ACCOUNT = "jovyan"  # everybody's account in JupyterHub's containers


def inbound(
    reader: Reader, assignment: str, zone: tzinfo, check_owner: bool, known: Collection[str]
) -> tuple[list[Upload], list[str]]:
    """The uploads, and remarks on those whose stamps are not yet `known`."""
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
            upload.time = read_time(re.sub(r"(?<! )\+[^+]*$", "", rest), zone)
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
    return uploads, remarks


def _upload(reader: Reader, path: Path, name: str, owner: int) -> tuple[Upload, datetime]:
    """With the last time that any file of it was written."""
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
    """Who owns the folder, if that shows it not to be the student's."""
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
