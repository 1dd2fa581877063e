"""Keeps a test's folders and the notebook's alike, by sending the files that have changed."""

import contextlib
import os
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping

# By "root/relative/path": a file's content, True for a folder, and None for what was removed.
Changes = dict[str, bytes | bool | None]

MAX_BYTES = 64 * 2**20  # of one exchange; the largest files are left out
MAX_FILES = 5000
SETTLED = 10**8  # nanoseconds, after which another write would change a file's time


class Folders:
    """Some folders, each under a short name, and what the other side knows to be in them."""

    def __init__(self, roots: Mapping[str, str]) -> None:
        self.roots = dict(roots)
        self.known: dict[str, tuple[object, int | None]] = {}  # stamp and checksum

    def changes(self) -> Changes:
        found = dict(sorted(self._listing(), key=lambda item: item[1].st_size)[:MAX_FILES])
        changes: Changes = dict.fromkeys(self.known.keys() - found.keys())
        for name in changes:
            del self.known[name]
        room = MAX_BYTES
        for name, info in found.items():
            is_folder = stat.S_ISDIR(info.st_mode)
            stamp = "folder" if is_folder else (info.st_size, info.st_mtime_ns, info.st_ino)
            known_stamp, known_sum = self.known.get(name, (None, None))
            if stamp == known_stamp:
                continue
            if is_folder:
                changes[name], self.known[name] = True, (stamp, None)
            elif info.st_size > room:
                self.known[name] = (stamp, None)
            else:
                with contextlib.suppress(OSError), open(self.path(name), "rb") as file:
                    content = file.read(room)
                    settled = time.time_ns() - info.st_mtime_ns > SETTLED
                    self.known[name] = (stamp if settled else None, zlib.crc32(content))
                    if self.known[name][1] != known_sum:
                        changes[name] = content
                        room -= len(content)
        return changes

    def apply(self, changes: Changes) -> None:
        """Raise `ValueError` for a name that leads out of the folders."""
        for name, content in sorted(changes.items()):
            path = self.path(name)
            with contextlib.suppress(OSError):
                if os.path.isdir(path) and content is not True:
                    shutil.rmtree(path)
                elif os.path.isfile(path) and not isinstance(content, bytes):
                    os.unlink(path)
                if content is None:
                    self.known.pop(name, None)
                elif isinstance(content, bytes):
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    with open(path, "wb") as file:
                        file.write(content)
                    self.known[name] = (None, zlib.crc32(content))
                else:
                    os.makedirs(path, exist_ok=True)
                    self.known[name] = ("folder", None)

    def path(self, name: str) -> str:
        root, *parts = name.split("/")
        if root not in self.roots or not parts or {"", ".", ".."} & set(parts) or "\0" in name:
            raise ValueError("not a shared file")
        return os.path.join(self.roots[root], *parts)

    def _listing(self) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the folders and ordinary files. Links are left out."""
        waiting = list(self.roots.items())
        while waiting:
            prefix, folder = waiting.pop()
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    name, info = f"{prefix}/{entry.name}", entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(info.st_mode) and entry.name != "__pycache__":
                        waiting.append((name, entry.path))
                        yield name, info
                    elif stat.S_ISREG(info.st_mode):
                        yield name, info


class NotebookFolders(Folders):
    """A new temporary folder and, if wanted, the notebook's own, for the length of one test."""

    def __init__(self, with_own: bool) -> None:
        own = {"work": os.getcwd()} if with_own else {}
        super().__init__({"tmp": os.path.realpath(tempfile.mkdtemp()), **own})
        self.at_first = self.changes()
        self.known_at_first = dict(self.known)

    def close(self) -> None:
        """Put the notebook's folder back as it was, so that no test depends on another."""
        shutil.rmtree(self.roots["tmp"], ignore_errors=True)
        self.known = dict(self.known_at_first)
        restorable = self.changes().keys() - (self.known_at_first.keys() - self.at_first.keys())
        self.apply({name: self.at_first.get(name) for name in restorable})
