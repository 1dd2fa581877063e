"""The only code that imports nbgrader. Each module here is imported when it is first needed."""

import sys
from pathlib import Path

from traitlets.config import Config

from autograder.course import settings
from autograder.course.folder import derive


def configure(config: Config, file: str) -> None:
    """For `nbgrader_config.py`: derive nbgrader's settings, and route its grading through ours."""
    home = Path(file).resolve().parent
    if (home / settings.FILE).is_file():
        derive(config, settings.read_settings(home / settings.FILE), home)
    if "nbgrader.converters" in sys.modules:  # nbgrader itself is reading the file
        from autograder.course.nbgrader.routing import route
        from autograder.marking.formgrader import protect

        route(home)
        protect(home)
