"""A course on disk: its settings, and where nbgrader's layout puts things."""

import contextlib
import difflib
import getpass
import glob
import itertools
import os
import re
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from jupyter_core.paths import jupyter_config_path
from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue, PyFileConfigLoader

from autograder.course import settings
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.records import Limits

Step = Literal["source", "release", "solution", "submitted", "autograded", "feedback"]
# What stands for the student in each step's path, when no real one is meant.
STUDENT_IN: dict[Step, str] = {
    "source": ".",
    "release": ".",
    "solution": ".",
    "submitted": "STUDENT",
    "autograded": "STUDENT",
    "feedback": "STUDENT",
}
NBGRADER_FILE = "nbgrader_config.py"
NO_TIMEOUT = 3600.0  # what stands in for a course's "no timeout": a batch has to end


@dataclass(frozen=True)
class Course:
    home: Path  # holds the settings files
    settings: Settings
    config: Config  # nbgrader's settings
    user: str = ""  # who acts, for the history, if that is not the account that runs the program

    def option(self, section: str, name: str, default: Any) -> Any:
        """Return one of nbgrader's settings, without the cost of importing nbgrader."""
        value = self.config[section].get(name, default)
        return value.get_value(default) if isinstance(value, LazyConfigValue) else value

    @cached_property
    def root(self) -> Path:
        return Path(os.path.abspath(self.home / self.option("CourseDirectory", "root", "")))

    @property
    def id(self) -> str:
        return str(self.option("CourseDirectory", "course_id", "")).strip()

    @cached_property
    def native(self) -> bool:
        """Whether it has a `course_config.py`, and not just nbgrader's settings."""
        return (self.home / settings.FILE).is_file()

    @property
    def gradebook(self) -> Path:
        url = str(self.option("CourseDirectory", "db_url", ""))
        if url and not url.startswith("sqlite:///"):
            raise UserError(
                f"{self.home / NBGRADER_FILE}: CourseDirectory.db_url names a "
                f"{url.partition(':')[0]} database. autograder needs an SQLite gradebook."
            )
        return self.root / (url.removeprefix("sqlite:///") or "gradebook.db")

    @cached_property
    def limits(self) -> Limits:
        if self.native:
            return self.settings.limits
        timeout = self.option(
            "Execute", "timeout", self.option("ExecutePreprocessor", "timeout", 30)
        )
        cell = float(timeout) if timeout and timeout > 0 else NO_TIMEOUT
        whole = max(Limits().notebook_seconds, 20 * cell)
        given = {"cell_seconds": cell, "notebook_seconds": whole}
        given |= self.option("Autograder", "limits", {})
        limits: Limits = settings.convert(
            self.home / NBGRADER_FILE, given, Limits, "Autograder.limits"
        )
        return limits

    @property
    def readable(self) -> list[str]:
        """Folders of shared data, outside the assignment, that submissions may read."""
        folders = self.option("Autograder", "readable", self.settings.readable)
        return [str((self.home / Path(folder).expanduser()).resolve()) for folder in folders]

    @property
    def ignored(self) -> list[str]:
        """Patterns of file names that are part of no assignment or submission."""
        default = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
        return list(self.option("CourseDirectory", "ignore", default))

    @cached_property
    def excluded(self) -> set[str]:
        """Ids that nbgrader's settings say are not students."""
        return set(str(self.option("CourseDirectory", "student_id_exclude", "")).split(","))

    @property
    def prefers_on_time(self) -> bool:
        """Whether the latest attempt on time counts, and not simply the latest."""
        ours = self.settings.late.counts == "latest on time"
        return ours or bool(self.option("ExchangeCollect", "before_duedate", False))

    @cached_property
    def exchange_zone(self) -> tzinfo | None:
        """The zone in which nbgrader's exchange writes its times, if the course sets one."""
        from dateutil import tz  # nbgrader reads the setting with this too

        name = self.option("Exchange", "timezone", "")
        return tz.gettz(name) if name else None

    def path(self, step: Step, assignment: str, student: str = ".") -> Path:
        structure = self.option(
            "CourseDirectory", "directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"
        )
        folder = self.option("CourseDirectory", f"{step}_directory", step)
        relative: str = structure.format(
            nbgrader_step=folder, student_id=student, assignment_id=assignment
        )
        return self.root / relative

    def refuse_overlaps(self) -> None:
        """Refuse settings under which writing one step's folder would change another's."""
        folders = [
            (step, self.path(step, name, student).resolve())
            for name in self.assignments()
            for step, student in STUDENT_IN.items()
        ]
        for (step, path), (other, other_path) in itertools.permutations(folders, 2):
            if step != other and path.is_relative_to(other_path):
                raise UserError(
                    f"The {step} and {other} folders overlap in {other_path}, so writing one "
                    f"would destroy the other. In {self.home / NBGRADER_FILE}, give "
                    f"c.CourseDirectory.{step}_directory and {other}_directory separate folders."
                )

    def assignments(self) -> list[str]:
        """Return the names of the source folders that hold a notebook."""
        names = _fill(self.path("source", "\0"))
        return [name for name in names if any(self.path("source", name).glob("*.ipynb"))]

    def nested_notebooks(self, assignment: str) -> list[str]:
        """Return the notebooks in subfolders of a source. As under nbgrader, none is handed out."""
        folder = self.path("source", assignment)
        paths = (path.relative_to(folder) for path in folder.glob("*/**/*.ipynb"))
        return sorted(str(it) for it in paths if not any(part[0] == "." for part in it.parts))

    def misplaced(self) -> list[Path]:
        """Return a notebook of each source folder that has notebooks only in its subfolders."""
        others = set(_fill(self.path("source", "\0"))).difference(self.assignments())
        nested = {name: self.nested_notebooks(name) for name in sorted(others)}
        return [self.path("source", name) / found[0] for name, found in nested.items() if found]

    def assignment(self, name: str) -> str:
        """Return the assignment that a user means by `name`, which the shell may have completed."""
        name, known = Path(name).name, self.assignments()
        if name in known:
            return name
        if nested := self.nested_notebooks(name):
            raise UserError(
                f"{self.path('source', name)} has no notebook of its own. Move {nested[0]} out of "
                "its subfolder."
            )
        close = difflib.get_close_matches(name, known, 1)
        advice = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(known) or 'none'}."
        raise UserError(f"{self.path('source', '.')} has no assignment {name!r}. {advice}")

    def submitters(self, assignment: str) -> list[str]:
        """Return the ids of the students who have a folder in `submitted/`."""
        found = _fill(self.path("submitted", assignment, "\0"))
        return [student for student in found if student not in self.excluded]


def _fill(template: Path) -> list[str]:
    """Return the names that turn `template`, with NUL for the name, into an existing folder."""
    before, _, after = str(template).partition("\0")
    name = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.DOTALL)
    paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")
    return sorted(m[1] for path in paths if os.path.isdir(path) and (m := name.fullmatch(path)))


def is_course(folder: Path) -> bool:
    """Return whether the folder has a settings file."""
    return any((folder / name).is_file() for name in (settings.FILE, NBGRADER_FILE))


def open_course(folder: Path) -> Course:
    home = folder.resolve()
    course = _read_course(home)
    if not is_course(home) and not course.assignments():  # nbgrader needs no settings file
        raise UserError(
            f"{home} is not a course: it has no {settings.FILE}, no {NBGRADER_FILE} and no "
            "assignment in source/. Change to the course's folder, pass --course DIR, or start "
            "one with `autograder init`."
        )
    return course


def _read_course(home: Path) -> Course:
    config = Config()
    for directory in reversed(jupyter_config_path()):
        config.merge(read_config(Path(directory) / NBGRADER_FILE, home))
    own = Settings()
    if (home / settings.FILE).is_file():
        own = settings.read_settings(home / settings.FILE)
        derive(config, own, home)
    config.merge(read_config(home / NBGRADER_FILE, home))
    return Course(home, own, config)


def derive(config: Config, own: Settings, home: Path) -> None:
    """Set nbgrader's settings from ours."""
    config.CourseDirectory.root = str(home)
    config.CourseDirectory.course_id = own.course_id
    config.CourseDirectory.solution_directory = "solutions"
    config.Exchange.root = str(home / Path(own.exchange).expanduser())
    config.ExecutePreprocessor.timeout = round(own.limits.cell_seconds) or 1


def read_config(path: Path, home: Path) -> Config:
    if not path.is_file():
        return Config()
    try:
        with contextlib.chdir(home):  # nbgrader is run from the course's folder
            return PyFileConfigLoader(path.name, str(path.parent)).load_config()
    except UserError:
        raise
    except Exception as error:
        raise settings.script_error(path, error) from None


def account_name() -> str:
    """Return the name of the account that runs this program."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's account may have no name
        return "unknown"
