"""The one place where a submission may write."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from autograder.records import Limits


class Scratch:
    def __init__(self, root: Path, shared: Path) -> None:
        self.root = root
        self.folders = [root, shared]  # `shared` stands in for /dev/shm
        self.given = (0, 0)  # files and bytes that we put there, which do not count

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Throw away whatever is there, and start again with `files`."""
        for folder in self.folders:
            folder.mkdir(exist_ok=True)
            for entry in list(os.scandir(folder)):
                remove(entry.path)
        for name in ("work", "home"):
            (self.root / name).mkdir()
        for name, content in files.items():
            path = self.root / "work" / name
            # A submitted file may stand where the assignment has a folder, or the reverse.
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        listing = self.listing()
        self.given = len(listing), sum(size for _, size, _ in listing)

    def read(self) -> dict[str, bytes]:
        """Return the regular files in the working folder. A submission may still be running."""
        files, work = {}, self.root / "work"
        with contextlib.suppress(OSError, RecursionError):
            for folder, _, names, descriptor in os.fwalk(work):
                for name in names:
                    with contextlib.suppress(OSError):
                        number = os.open(name, os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                        with open(number, "rb") as file:
                            files[str(Path(folder, name).relative_to(work))] = file.read()
        return files

    def listing(self, most: float = float("inf")) -> list[tuple[str, int, int]]:
        """Return the path, size and time of change of each entry.

        Stops soon after `most` of them.
        """
        found: list[tuple[str, int, int]] = []
        pending = list(map(str, self.folders))
        while pending and len(found) <= most:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                for entry in os.scandir(pending.pop()):
                    with contextlib.suppress(FileNotFoundError):
                        info = entry.stat(follow_symlinks=False)
                        is_folder = entry.is_dir(follow_symlinks=False)
                        found.append(
                            (entry.path, info.st_size, 0 if is_folder else info.st_mtime_ns)
                        )
                        if is_folder:
                            pending.append(entry.path)
                    if len(found) > most:
                        break
        return found

    def excess(self, limits: Limits, unnamed: int = 0) -> str:
        """Return the limit that is passed, if any.

        `unnamed` counts the bytes of open, deleted files.
        """
        most = self.given[0] + limits.files
        try:
            listing = self.listing(most)
        except OSError:  # a folder too deep or too private to measure
            return "files"
        if len(listing) > most:
            return "files"
        used = sum(size for _, size, _ in listing) + unnamed - self.given[1]
        return "disk" if used > limits.disk_mb * 2**20 else ""


def remove(path: str) -> None:
    if not os.path.isdir(path) or os.path.islink(path):
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # folders without permissions, or thousands deep
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", path], capture_output=True, check=True)
