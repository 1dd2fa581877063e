"""The code that drives nbgrader. Each module here is imported when it is first needed."""

import pkgutil
import sys
from pathlib import Path

from traitlets.config import Config

from autograder.course import settings
from autograder.course.folder import derive

# nbgrader calls us here from outside, so this hook is named like one of its plugins.
PROTECT = "autograder.marking.formgrader:protect"


def configure(config: Config, file: str) -> None:
    """For `nbgrader_config.py`: derive nbgrader's settings, and route its grading through ours."""
    home = Path(file).resolve().parent
    if (home / settings.FILE).is_file():
        derive(config, settings.read_settings(home / settings.FILE), home)
    if "nbgrader.converters" in sys.modules:  # nbgrader itself is reading the file
        from autograder.course.nbgrader.routing import route

        route(home)
        pkgutil.resolve_name(PROTECT)(home)
