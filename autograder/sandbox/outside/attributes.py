"""Sets the modes and times of scratch files on a submission's behalf.

Landlock would let these calls reach any file, so the submission's own are never carried out.
"""

import contextlib
import ctypes
import errno
import os
import struct
import time
from collections.abc import Iterator, Sequence

from autograder.sandbox.outside.scratch import Scratch

AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
UTIME_NOW, UTIME_OMIT = 2**30 - 1, 2**30 - 2
TIMES = struct.Struct("4q")
LONGEST_PATH = 4096


def carry_out(call: str, arguments: Sequence[int], pid: int, scratch: Scratch) -> int:
    """Return the call's error number, or 0. Outside the scratch folder, it does nothing."""
    if call == "chmod":
        folder, path, value = AT_FDCWD, arguments[0], arguments[1]
    elif call == "fchmod":
        folder, path, value = arguments[0], 0, arguments[1]
    else:
        folder, path, value = arguments[:3]
    follows = call != "utimensat" or not arguments[3] & AT_SYMLINK_NOFOLLOW
    try:
        with _found(pid, ctypes.c_int(folder).value, path, follows) as theirs:
            seen = os.readlink(f"/proc/self/fd/{theirs}")
            with contextlib.suppress(FileNotFoundError), scratch.entry(seen) as ours:
                if ours is None or not os.path.samestat(os.fstat(ours), os.fstat(theirs)):
                    return 0
                if call == "utimensat":
                    os.utime(f"/proc/self/fd/{ours}", ns=_times(pid, value, os.fstat(ours)))
                else:
                    os.chmod(f"/proc/self/fd/{ours}", value & 0o777)
    except FileNotFoundError:
        return errno.ENOENT
    except (OSError, ValueError, OverflowError, struct.error):
        pass  # copying a file must still work on a host that hides a process from its judge
    return 0


@contextlib.contextmanager
def _found(pid: int, folder: int, address: int, follows: bool) -> Iterator[int]:
    """Yield a descriptor of the file that the call names. It is used only to tell which it is."""
    path = _read(pid, address, LONGEST_PATH).partition(b"\0")[0] if address else b""
    start = "root" if path.startswith(b"/") else "cwd" if folder == AT_FDCWD else f"fd/{folder}"
    whole = f"/proc/{pid}/{start}".encode() + (b"/" + path if path else b"")
    descriptor = os.open(whole, os.O_PATH | (0 if follows or not path else os.O_NOFOLLOW))
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _times(pid: int, address: int, present: os.stat_result) -> tuple[int, int]:
    """Return the times of access and of change that a call asks for, in nanoseconds."""
    now = time.time_ns()
    if not address:
        return now, now

    def one(seconds: int, part: int, unchanged: int) -> int:
        return {UTIME_NOW: now, UTIME_OMIT: unchanged}.get(part, seconds * 10**9 + part)

    asked = TIMES.unpack(_read(pid, address, TIMES.size))
    accessed = one(asked[0], asked[1], present.st_atime_ns)
    return accessed, one(asked[2], asked[3], present.st_mtime_ns)
