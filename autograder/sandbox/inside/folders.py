"""A /tmp and a /dev/shm of the notebook's own, where the host allows a mount namespace.

The real ones would let submissions reach each other. Landlock's rules follow a folder wherever it
is mounted, so nothing here grants access to anything.
"""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

from autograder.sandbox.inside.confine import checked, libc

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND_BELOW, MS_PRIVATE_BELOW = 0x5000, 0x44000
SPARE = ("/var/tmp", "/mnt", "/media", "/srv")  # one of them gets the real /tmp


def enter_namespace() -> bool:
    """Return whether the host allows it. A process that has started a thread cannot."""
    user, group = os.geteuid(), os.getegid()
    try:
        if libc.unshare(CLONE_NEWNS) < 0:
            checked(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS))
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        checked(libc.mount(None, b"/", None, ctypes.c_ulong(MS_PRIVATE_BELOW), None))
    except OSError:
        return False
    return True


def place_for_tmp(needed: Sequence[str]) -> str:
    """Return a folder that can be covered by the real /tmp, or nothing if all are in use."""
    real = [f"{os.path.realpath(path)}/" for path in needed] + [f"{path}/" for path in needed]
    for folder in SPARE:
        is_plain = os.path.isdir(folder) and os.path.realpath(folder) == folder
        if is_plain and not any(path.startswith(f"{folder}/") for path in real):
            return folder
    return ""


def links_in_tmp(needed: Sequence[str], real_tmp: str) -> dict[str, str]:
    """Return the links, by name, that keep these paths working under another /tmp."""
    paths = {*needed, *map(os.path.realpath, needed)}
    names = {path.split("/")[2] for path in paths if path.startswith("/tmp/")} - {""}
    return {name: f"..{real_tmp}/{name}" for name in sorted(names)} if real_tmp else {}


def make_private(shm: str, tmp: str, real_tmp: str) -> None:
    checked(libc.unshare(CLONE_NEWNS))
    if os.path.isdir("/dev/shm"):
        _bind(shm, "/dev/shm")
    if real_tmp:
        _bind("/tmp", real_tmp)
        _bind(tmp, "/tmp")


def _bind(folder: str, place: str) -> None:
    flags = ctypes.c_ulong(MS_BIND_BELOW)
    checked(libc.mount(os.fsencode(folder), os.fsencode(place), None, flags, None))
