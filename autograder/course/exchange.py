"""Where a course's files lie in nbgrader's exchange. `nbgrader/exchange.py` moves them."""

from datetime import datetime
from pathlib import Path

from autograder.course.folder import NBGRADER_FILE, Course
from autograder.course.settings import LatePolicy
from autograder.errors import UserError
from autograder.records import Record

DEFAULT_ROOT = "/usr/local/share/nbgrader/exchange"  # nbgrader's
TERMS = "deadlines.json"  # beside `outbound`, where every student can read it


class Terms(Record, frozen=True):
    """What `submit` needs to warn of lateness. Extensions are private, and are not here."""

    timezone: str = "UTC"
    due: dict[str, datetime] = {}
    late: LatePolicy = LatePolicy()


def exchange_root(course: Course) -> Path:
    return course.home / str(course.option("Exchange", "root", DEFAULT_ROOT))


def exchange_folder(course: Course) -> Path:
    if course.config.ExchangeFactory:
        raise UserError(
            f"{course.home / NBGRADER_FILE} sets ExchangeFactory, and autograder knows only the "
            "exchange that is a folder. Use nbgrader's release_assignment, collect and "
            "release_feedback."
        )
    if not course.id:
        raise UserError(
            f"The exchange needs a course id. Set c.CourseDirectory.course_id in "
            f"{course.home / NBGRADER_FILE}, or give `collect` a download."
        )
    return exchange_root(course) / course.id
