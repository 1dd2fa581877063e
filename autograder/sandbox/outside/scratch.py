"""The one place where a submission may write."""

import contextlib
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.records import Limits

Listing = tuple[str, int, int]  # of one entry: its path, size and time of change (0 for a folder)


class Scratch:
    def __init__(self, root: Path, links: Mapping[str, str]) -> None:
        """`links` go in the notebook's /tmp, and lead to what it needs of the host's."""
        self.root, self.links = root, links
        # These two become its /tmp and /dev/shm. They lie beside it, where it cannot remove them.
        self.tmp, self.shm = root.with_suffix(".tmp"), root.with_suffix(".shm")
        self.folders = [root, self.tmp, self.shm]
        self.given = (0, 0)  # files and bytes that we put there, which do not count

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Throw away whatever is there, and start again with `files`."""
        for folder in self.folders:
            folder.mkdir(exist_ok=True)
            for entry in list(os.scandir(folder)):
                remove(entry.path)
        for name in ("work", "home"):
            (self.root / name).mkdir()
        for name, target in self.links.items():
            (self.tmp / name).symlink_to(target)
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

    @contextlib.contextmanager
    def entry(self, seen: str) -> Iterator[int | None]:
        """Yield a descriptor of what a submission sees at this path, if that lies in here.

        No link is followed, so whatever the submission does meanwhile, it is nothing outside.
        """
        own = f"/{self.root.parent.name}/{self.root.name}/"
        if own in seen:
            start, rest = self.root, seen.partition(own)[2]
        elif seen.startswith("/tmp/"):
            start, rest = self.tmp, seen.removeprefix("/tmp/")
        else:
            yield None
            return
        with contextlib.ExitStack() as stack:
            found: int | None = None
            for name in [str(start), *rest.split("/")]:
                if name in ("", ".", ".."):
                    raise FileNotFoundError(seen)
                found = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=found)
                stack.callback(os.close, found)
            yield None if found is None or stat.S_ISLNK(os.fstat(found).st_mode) else found

    def listing(self, most: float = float("inf")) -> list[Listing]:
        """Return the entries, and stop soon after `most` of them."""
        found: list[Listing] = []
        pending = list(map(str, self.folders))
        while pending and len(found) <= most:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                for entry in os.scandir(pending.pop()):
                    with contextlib.suppress(FileNotFoundError):
                        info = entry.stat(follow_symlinks=False)
                        is_folder = entry.is_dir(follow_symlinks=False)
                        found.append(
                            (entry.path, info.st_size, 0 if is_folder else info.st_ctime_ns)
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
