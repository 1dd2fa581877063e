"""The files of a download, from a folder or a zip, read only when wanted and within limits.

Nothing is unpacked to disk under a name that the archive chose until that name has been checked.
"""

import contextlib
import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from autograder.errors import UserError

MAX_GB = 4  # unpacked, with the archives inside it
MAX_FILES = 200_000
MAX_FOLDERS = 20
MAX_NAME = 240  # bytes
LITTER = {"__MACOSX", ".ipynb_checkpoints", "__pycache__", ".DS_Store", "Thumbs.db", ".git"}
LITTER_REASON = "left by an editor or an operating system"
# Office, OpenDocument and Apple's documents are zips, and each has one of these files.
_IN_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


class Unreadable(Exception):
    """One file cannot be read. The message says why."""


@dataclass(frozen=True)
class Entry:
    path: str  # as it is shown
    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip")


@dataclass
class Reader:
    """Lists a download and the archives inside it, and remembers what it leaves out."""

    source: Path
    left_out: list[tuple[str, str]] = field(default_factory=list)  # path, reason
    limited: bool = True  # the exchange cannot be collected in parts
    _bytes: int = 0

    def leave(self, path: str, reason: str) -> None:
        self.left_out.append((path, reason))

    def spend(self, size: int) -> None:
        """Count bytes that are about to be unpacked."""
        self._bytes += size
        if self.limited and self._bytes > MAX_GB * 2**30:
            raise UserError(f"{self.source} unpacks to over {MAX_GB} GB. Collect it in parts.")

    def affordable(self, entries: list[Entry]) -> list[Entry]:
        """Refuse a download that says it is too large, before any of it is read."""
        size = sum(entry.size for entry in entries)
        if size > MAX_GB * 2**30:
            self.spend(size)
        return entries

    @contextlib.contextmanager
    def open(self) -> Iterator[list[Entry]]:
        if self.source.is_dir():
            try:
                entries = self.folder(self.source)
            except Unreadable as error:
                raise UserError(f"{self.source}: {error}. Collect it in parts.") from None
            yield self.affordable(entries)
        elif self.source.suffix.lower() == ".ipynb" and self.source.is_file():
            size = self.source.stat().st_size
            yield self._admit(self.source.name, "", size, self.source.read_bytes)
        else:
            with self.source.open("rb") as file:
                try:
                    entries = self._zip(file, "")
                except Unreadable as error:
                    raise UserError(
                        f"{self.source}: {error}. Download it again, or unpack it and give "
                        "the folder."
                    ) from None
                if any(entry.path in _IN_A_DOCUMENT for entry in entries):
                    raise UserError(
                        f"{self.source} is a spreadsheet or a document, not a download of "
                        "submissions. Give the zip that the LMS made. For a class list, use "
                        "`autograder roster FILE`; for one student's file, give a folder with it."
                    )
                yield self.affordable(entries)

    def folder(self, top: Path, prefix: str = "", owner: int | None = None) -> list[Entry]:
        """Return the files below `top`. With an `owner`, other people's files cannot be read."""
        entries, pending, count = [], [""], 0
        while pending:
            below = pending.pop()
            try:
                found = sorted(os.scandir(top / below), key=lambda item: item.name)
            except OSError as error:
                self.leave(prefix + below, f"cannot be read: {error.strerror}")
                continue
            if (count := count + len(found)) > MAX_FILES:
                raise Unreadable(f"it holds more than {MAX_FILES:,} files")
            for item in found:
                name, info = below + item.name, item.stat(follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode) and name.count("/") <= MAX_FOLDERS:
                    pending.append(f"{name}/")
                    continue
                read = partial(_read_file, Path(item), info.st_size, owner)
                text = os.fsencode(name).decode(errors="replace")
                entries += self._admit(text, prefix, info.st_size, read, info.st_mode)
        return entries

    def given(self, name: str, content: bytes) -> list[Entry]:
        """Return the entry of a file that is in memory, unless its name is refused."""
        return self._admit(name, "", len(content), lambda: content)

    def unzip(self, entry: Entry, most: int = MAX_FILES) -> list[Entry]:
        """Return the files of an inner archive, if it has `most` or fewer. Raises Unreadable."""
        return self._zip(io.BytesIO(entry.read()), f"{entry.path}/", most)

    def _zip(self, file: io.BufferedIOBase, prefix: str, most: int = MAX_FILES) -> list[Entry]:
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise Unreadable("it is not a zip, or it is damaged") from None
        members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
        if len(members) > most:
            raise Unreadable(f"it holds more than {most:,} files")
        entries = []
        for info in members:
            name = info.filename
            if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without this flag
                with contextlib.suppress(UnicodeError):
                    name = name.encode("cp437").decode()
            read = partial(_read_member, archive, info)
            entries += self._admit(name, prefix, info.file_size, read, info.external_attr >> 16)
        return entries

    def _admit(
        self, name: str, prefix: str, size: int, read: Callable[[], bytes], mode: int = 0
    ) -> list[Entry]:
        name = unicodedata.normalize("NFC", name.replace("\\", "/"))
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if not parts or ".." in parts or re.match(r"/|[A-Za-z]:/", name):
            reason = "refused: its path leads out of the download"
        elif "\0" in name:
            reason = "refused: no file can have that name"
        elif len(parts) > MAX_FOLDERS or max(len(part.encode()) for part in parts) > MAX_NAME:
            reason = "refused: its name is too long, or it lies too deep"
        elif LITTER & set(parts) or parts[-1].startswith("._"):
            reason = LITTER_REASON
        elif stat.S_IFMT(mode) not in (0, stat.S_IFREG):
            reason = "refused: it is a link or a special file"
        else:
            return [Entry(prefix + name, parts, size, read)]
        self.leave(prefix + name, reason)
        return []


def _read_file(path: Path, size: int, owner: int | None) -> bytes:
    # Its owner may have put a link or a pipe in its place since it was listed.
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as file:
            if owner is not None and os.fstat(file.fileno()).st_uid != owner:
                raise Unreadable("another account owns it")
            return file.read(size) or b""
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from None


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & 1:
        raise Unreadable("it needs a password")
    # zipfile can bound what these two methods unpack, whatever the header claims, and no other.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is compressed by an unusual method; unpack it by hand")
    try:
        with archive.open(info) as file:
            return file.read(info.file_size)
    except _DAMAGE:
        raise Unreadable("it is damaged") from None
