"""Writes `submitted/` and `autograded/`. It is safe to stop and to repeat."""

import contextlib
import logging
import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from autograder.course import files
from autograder.course.folder import Step
from autograder.gradebook import attempts
from autograder.gradebook.attempts import Counted
from autograder.gradebook.database import Copy
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import Standing
from autograder.gradebook.submitted import folder_stats, note_held, reading_rules
from autograder.records import REQUIREMENTS, RUNTIME, SECRET, TIMESTAMP

FEEDBACK_SIGNATURE = b'<meta name="generator" content="autograder feedback">'
STAMP = ".autograder"  # says what a folder in `autograded/` was made from
log = logging.getLogger(__name__)


class FolderCopies:
    """No transaction is open while folders are written, so `notes` has what to record after."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.course = ledger, ledger.course
        self.rules = reading_rules(ledger.course)
        self.notes: list[Callable[[], None]] = []

    def write(self, standings: Sequence[Standing]) -> None:
        working = {one.label for one in standings if one.timing.work}
        # First, since two ids may differ only in case, and then be one folder.
        for label, copy in self.ledger.copies.items():
            has_folders = copy.attempt or copy.graded
            if has_folders and label not in working and label not in self.course.excluded:
                self._remove(label, copy)
        for one in standings:
            if one.timing.work:
                copy = self.ledger.copies.get(one.label, Copy())
                self._write_submitted(one.label, one.timing.work, copy)
                self._write_autograded(one, copy)

    def _path(self, step: Step, label: str) -> Path:
        return self.course.path(step, self.ledger.name, label)

    def _write_submitted(self, label: str, work: Counted, copy: Copy) -> None:
        folder, attempt = self._path("submitted", label), work.attempt
        before = self.ledger.all_attempts.get(copy.attempt)
        is_there = os.path.lexists(folder)
        has_files = is_there and before is not None and before.files == attempt.files
        if has_files and (copy.attempt, copy.time, copy.secret) == (
            attempt.id,
            work.time,
            work.secret,
        ):
            return
        if is_there and self._has_changed(folder, copy):
            return
        receipts = {SECRET: work.secret.encode()} if work.secret else {}
        if work.time:
            receipts[TIMESTAMP] = files.timestamp_text(work.time)
        kept = attempts.kept_in(self.course, self.ledger.name, attempt.files)
        if has_files and not folder.is_symlink():
            for name in (TIMESTAMP, SECRET):
                if name in receipts:
                    files.write_file(folder / name, receipts[name])
                elif name == TIMESTAMP and copy.time:
                    (folder / name).unlink(missing_ok=True)
        elif kept.is_dir():
            if is_there:
                self._save_the_rest(label, folder, before)
            files.write_folder(folder, _read_all(kept) | receipts)
        else:
            return
        stats = folder_stats(folder) + self.rules
        noted = (label, attempt.id, work.time, work.secret, stats)
        self.notes.append(partial(note_held, self.ledger, *noted))

    def _has_changed(self, folder: Path, copy: Copy) -> bool:
        """Somebody is editing the folder. The next command takes that in, and writes it then."""
        return folder_stats(folder) + self.rules != copy.stats

    def _save_the_rest(self, label: str, folder: Path, attempt: Attempt | None) -> None:
        """Move a folder aside if it has files that its attempt does not, such as oversized ones."""
        name = self.ledger.name
        kept = attempt and attempts.kept_in(self.course, name, attempt.files)
        if folder.is_symlink() or not _sizes(folder) <= (_sizes(kept) if kept else set()):
            aside = self.course.root / files.ASIDE / "submitted" / name / label
            log.warning(f"{folder} had to go, and is kept as {files.move_aside(folder, aside)}.")

    def _write_autograded(self, one: Standing, copy: Copy) -> None:
        folder, attempt = self._path("autograded", one.label), one.graded
        if attempt is None:
            if copy.graded:
                files.remove_folder(folder)
                self.notes.append(partial(self.ledger.update_copy, one.label, graded=""))
            return
        notebooks = self.ledger.summaries[attempt.id].notebooks
        time = shown_time(self.ledger, one)
        wanted = attempts.graded_digest(attempt, notebooks, time)
        # The gradebook may have been restored from before the folder was written.
        if (
            copy.graded == wanted
            and folder.is_dir()
            and files.read_note(folder / STAMP) in ("", wanted)
        ):
            return
        graded = attempts.graded_in(self.course, self.ledger.name, notebooks)
        if notebooks and graded.is_dir():
            content = self._other_files(attempt) | _read_all(graded) | {STAMP: wanted.encode()}
            if time:  # formgrader compares it with the one in `submitted/`
                content[TIMESTAMP] = files.timestamp_text(time)
            files.write_folder(folder, _without_clashes(content))
        elif copy.shown != attempt.id:
            files.remove_folder(folder)
        self.notes.append(partial(self.ledger.update_copy, one.label, graded=wanted))

    def _other_files(self, attempt: Attempt) -> dict[str, bytes]:
        """Return the files that the student made or changed, which a marker can open."""
        submission = attempts.submission_of(self.ledger, attempt)
        source = self.course.path("source", self.ledger.name)
        return {
            name: content
            for name, content in (submission.files if submission else {}).items()
            if not name.lower().endswith(".ipynb") and name not in (RUNTIME, REQUIREMENTS)
            if not os.path.isfile(source / name) or (source / name).read_bytes() != content
        }

    def _remove(self, label: str, copy: Copy) -> None:
        """The work turned out to be somebody else's, or its collection was undone."""
        folder = self._path("submitted", label)
        if os.path.lexists(folder):
            if self._has_changed(folder, copy):
                return
            self._save_the_rest(label, folder, self.ledger.all_attempts.get(copy.attempt))
        files.remove_folder(folder)
        files.remove_folder(self._path("autograded", label))
        remove_feedback(self._path("feedback", label))
        for step in ("submitted", "autograded", "feedback"):
            parent = self._path(step, label).parent
            with contextlib.suppress(OSError):  # it may hold other assignments
                if parent.name == label:
                    parent.rmdir()
        gone = {"attempt": 0, "time": None, "secret": "", "stats": "", "graded": ""}
        self.notes.append(partial(self.ledger.update_copy, label, **gone))


def shown_time(ledger: Ledger, one: Standing) -> datetime | None:
    """Return the time of the attempt that formgrader shows."""
    if one.graded and one.timing.work and one.graded is not one.timing.work.attempt:
        return attempts.time_of(ledger, one.graded)
    return one.submitted


def remove_feedback(folder: Path, keep: Sequence[Path] = ()) -> None:
    """Remove our pages from a student's folder, and nothing that a marker put there."""
    for path in set(folder.glob("*.html")).difference(keep):
        if FEEDBACK_SIGNATURE in path.read_bytes()[:500]:
            path.unlink()
    if not keep:
        for name in (TIMESTAMP, SECRET):
            (folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()


def _read_all(folder: Path) -> dict[str, bytes]:
    return {name: Path(entry).read_bytes() for name, entry in files.walk(folder, ())}


def _sizes(folder: Path) -> set[tuple[str, int]]:
    entries = files.walk(folder, (*files.LITTER, TIMESTAMP, SECRET)) if folder.is_dir() else ()
    return {(name, entry.stat(follow_symlinks=False).st_size) for name, entry in entries}


def _without_clashes(content: dict[str, bytes]) -> dict[str, bytes]:
    """A student's folder may have taken the name of one of our files."""
    return {
        name: data
        for name, data in content.items()
        if not any(str(folder) in content for folder in PurePosixPath(name).parents)
    }
