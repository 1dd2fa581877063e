"""Writes `release/` and `solutions/` without losing a file that a person put or edited there."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from autograder.course.files import ASIDE, LITTER, UNFINISHED, move_aside, walk, write_file
from autograder.course.folder import Course, Step
from autograder.records import Record, digest

Written = dict[str, list[str]]  # for each file, the digests of what we have written to it


class Leftovers(Record, frozen=True):
    """Files that we did not write."""

    stayed: tuple[Path, ...] = ()
    moved: tuple[tuple[Path, Path], ...] = ()  # from where, and to where


def write_generated(
    course: Course, step: Step, assignment: str, files: Mapping[str, bytes]
) -> Leftovers:
    """Put `files` in the step's folder, and remove our own earlier files from it.

    Anything else stays, or is moved to `replaced/` if it is in the way.
    """
    folder = course.path(step, assignment)
    record = course.root / ".autograder" / "written" / step / f"{assignment}.json"
    new = {name: [digest(content)] for name, content in files.items()}
    found = dict(walk(folder, LITTER)) if folder.is_dir() else {}
    earlier = msgspec.json.decode(record.read_bytes(), type=Written) if record.exists() else {}
    # Without a record, a file of an older release looks the same as a person's. It may be one
    # that was taken out of the source so that students would not get it, so it cannot stay.
    unrecorded = not earlier and any(name.endswith(".ipynb") for name in found)
    parents = {str(parent) for name in files for parent in Path(name).parents}

    current, stayed, moved = set(), [], []
    for name, entry in found.items():
        path = Path(entry)
        content = digest(path.read_bytes()) if entry.is_file(follow_symlinks=False) else None
        in_the_way = name in parents or any(str(it) in files for it in Path(name).parents)
        if content in new.get(name, []):
            current.add(name)
        elif content in earlier.get(name, []):
            path.unlink()
        elif unrecorded or in_the_way or name in files or name in earlier:
            moved.append((path, move_aside(path, course.root / ASIDE / step / assignment / name)))
        else:
            stayed.append(path)
    for path in folder.rglob(UNFINISHED):
        path.unlink()
    for name in found:
        _remove_empty_folders(folder, name)
    # The record comes first, so that a run that is stopped leaves no file that looks foreign.
    write_file(record, msgspec.json.encode(new))
    for name in sorted(files.keys() - current):
        write_file(folder / name, files[name])
    return Leftovers(tuple(stayed), tuple(moved))


def _remove_empty_folders(top: Path, name: str) -> None:
    for parent in Path(name).parents[:-1]:
        if (top / parent).is_dir() and not any((top / parent).iterdir()):
            (top / parent).rmdir()
