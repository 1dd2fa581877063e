"""`course_config.py`, read and validated. docs/settings.md describes each setting."""

import difflib
import re
import runpy
import traceback
import types
import zoneinfo
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from autograder.errors import UserError
from autograder.records import Limits, Record

FILE = "course_config.py"
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Days = Annotated[int, msgspec.Meta(ge=0, le=365)]
StaffRole = Literal["instructor", "marker"]
ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~-]+)*/?", re.A | re.I)


class LatePolicy(Record, frozen=True, forbid_unknown_fields=True):
    grace_minutes: NonNegative = 0
    per_day: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0  # share of the score, per day begun
    cutoff_days: NonNegative | None = None
    slip_days: Days = 0  # for the whole term
    counts: Literal["latest", "latest on time"] = "latest"  # which of a student's attempts

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.grace_minutes)


class AssignmentSettings(Record, frozen=True, forbid_unknown_fields=True):
    due: str | None = None
    weight: NonNegative = 1  # in the course total
    bonus: tuple[str, ...] = ()  # questions that add to the score, but not to the maximum
    slip_days: Days | None = None  # the most that a student can spend on this assignment
    follow_through: bool | None = None  # in place of the course's setting
    # On the site, so many attempts can count, and each shows its hidden results at once.
    instant_attempts: Annotated[int, msgspec.Meta(ge=1, le=100)] | None = None


class Settings(Record, frozen=True, forbid_unknown_fields=True):
    course_id: Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")] = "course"
    title: str = ""
    timezone: str = "UTC"
    assignments: dict[str, AssignmentSettings] = {}
    late: LatePolicy = LatePolicy()
    drop_lowest: Annotated[int, msgspec.Meta(ge=0)] = 0  # assignments, from the course total
    follow_through: bool = True
    limits: Limits = Limits()
    readable: list[str] = []
    exchange: str = "exchange"
    url: str = ""  # where people reach the site
    staff: dict[str, StaffRole] = {}

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone)

    def of(self, assignment: str) -> AssignmentSettings:
        return self.assignments.get(assignment, AssignmentSettings())

    def due(self, assignment: str) -> datetime | None:
        text = self.of(assignment).due
        return None if text is None else self.moment(text).astimezone(UTC)

    def moment(self, text: str) -> datetime:
        """Read an ISO time, in the course's zone unless it names one. A date means its end."""
        text = text.strip()
        time = datetime.fromisoformat(text if ":" in text else f"{text} 23:59:59")
        return time if time.tzinfo else time.replace(tzinfo=self.zone)


def read_settings(path: Path) -> Settings:
    values = {
        name: value
        for name, value in _run(path).items()
        if not (name.startswith("_") or callable(value) or isinstance(value, types.ModuleType))
    }
    try:
        values = msgspec.to_builtins(values, enc_hook=str)
        if isinstance(values.get("assignments"), dict):  # msgspec's errors omit dictionary keys
            for name, schedule in values["assignments"].items():
                convert(path, schedule, AssignmentSettings, f"assignments[{name!r}]")
    except TypeError as error:
        raise UserError(f"{path}: {error}") from None
    settings: Settings = convert(path, values, Settings, "")
    try:
        _ = settings.zone
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        close = difflib.get_close_matches(settings.timezone, zoneinfo.available_timezones(), 1)
        example = close[0] if close else "Europe/London"
        raise UserError(
            f"{path}: timezone: {settings.timezone!r} is not a time zone. "
            f"Write one like {example!r}."
        ) from None
    if settings.url and not ADDRESS.fullmatch(settings.url):
        raise UserError(
            f"{path}: url: cannot read {settings.url!r}. Write the site's whole address, like "
            "'https://grader.example.edu/unsupervised'."
        )
    for name, schedule in settings.assignments.items():
        try:
            settings.due(name)
        except ValueError:
            raise UserError(
                f"{path}: assignments[{name!r}].due: cannot read {schedule.due!r}. "
                "Write year, month, day and 24-hour time, like '2027-03-05 17:00'."
            ) from None
    return settings


def script_error(path: Path, error: BaseException) -> UserError:
    """Say what went wrong in a settings file, and on which line."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    where = f"{path}, line {lines[-1]}" if lines else path
    return UserError(f"{where}: {type(error).__name__}: {error}")


def _run(path: Path) -> dict[str, Any]:
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise script_error(path, error) from None


def convert(path: Path, value: object, kind: type[Record], prefix: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$")
    setting = (prefix + where.rstrip("`")).lstrip(".")
    _, unknown, name = problem.partition("Object contains unknown field ")
    if unknown:
        section = {"late": LatePolicy, "limits": Limits}.get(setting, kind)
        problem = f"{name} is not a setting. Use one of: {', '.join(section.__struct_fields__)}"
    if setting == "late.counts":
        problem = 'write "latest" or "latest on time"'
    if setting.startswith("staff"):
        setting, problem = (
            "staff",
            'give each id a role, like {"aquill": "instructor", "bo": "marker"}',
        )
    raise UserError(": ".join(filter(None, [str(path), setting, problem])) + ".")
