"""What a release needs on a student's computer, and the message that says what is lacking.

This module must load on a Python that is too old for the checks, so that it can say so.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path

PYTHON = (3, 10)
REQUIREMENTS = "requirements.txt"


@dataclass(frozen=True)
class Package:
    name: str  # as pip knows it
    module: str  # as `import` knows it
    oldest: str = ""
    essential: bool = False  # the notebook cannot start without it

    def fault(self) -> str:
        """Return what is wrong with the installed package, or nothing. It is not imported."""
        from importlib import metadata, util

        if self.module not in sys.modules and util.find_spec(self.module) is None:
            return f"{self.name} is not installed."
        try:
            found = metadata.version(self.name)
        except metadata.PackageNotFoundError:  # it was installed under another name
            return ""
        if self.oldest and found and _numbers(found) < _numbers(self.oldest):
            return f"{self.name} is {found}, and must be {self.oldest} or later."
        return ""


@dataclass(frozen=True)
class Lack:
    message: str
    essential: bool


@dataclass(frozen=True)
class Needs:
    folder: Path = Path()  # the student's copy of the release
    packages: tuple[Package, ...] = ()
    files: tuple[str, ...] = ()  # that the notebook's code names

    def lack(self) -> Lack | None:
        """Return all that is lacking, and how to get it."""
        lines = []
        if old_python := sys.version_info < PYTHON:
            found, wanted = (".".join(map(str, it[:2])) for it in (sys.version_info, PYTHON))
            lines.append(f"Python is {found}, and must be {wanted} or later.")
            lines.append("Install a later Python, and choose it as this notebook's kernel.")
        faults = {it: fault for it in self.packages if not old_python and (fault := it.fault())}
        if faults:
            lines += [*faults.values(), "Run this in a new cell, then restart the kernel:"]
            lines.append(f"    %pip install {self._to_install(list(faults))}")
        if absent := [name for name in self.files if not (self.folder / name).exists()]:
            lines.append(f"Missing from the notebook's folder: {', '.join(absent)}.")
            lines.append("Put the assignment's files there (in Colab, upload them).")
        if not lines:
            return None
        essential = old_python or bool(absent) or any(it.essential for it in faults)
        title = "This notebook cannot run yet." if essential else "Some cells may not work yet."
        return Lack("\n  ".join([title, *lines]), essential)

    def _to_install(self, packages: list[Package]) -> str:
        if (self.folder / REQUIREMENTS).exists() and Path(REQUIREMENTS).exists():
            return f"-r {REQUIREMENTS}"
        return " ".join(f'"{it.name}>={it.oldest}"' if it.oldest else it.name for it in packages)


def _numbers(version: str) -> list[int]:
    """Return the first three numbers, so that "2.1" and "2.1.0rc1" are both [2, 1, 0]."""
    release = re.split(r"[^\d.]", version)[0]
    return [*(int(part) for part in release.split(".") if part), 0, 0, 0][:3]
