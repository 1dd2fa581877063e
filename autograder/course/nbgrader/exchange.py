"""nbgrader's exchange, through its own classes, so that JupyterLab's Assignment List agrees."""

import copy
import logging
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory
from nbgrader.utils import notebook_hash
from traitlets.config import Config

from autograder.course.folder import NBGRADER_FILE, read_config
from autograder.errors import UserError

QUIET = logging.Logger("nbgrader", logging.CRITICAL + 1)  # its errors arrive as exceptions too


def student_config(home: Path) -> Config:
    """Return the settings that the Assignment List would find if Jupyter started in `home`."""
    config = Config()
    for folder in reversed([home, *map(Path, jupyter_config_path())]):
        config.merge(read_config(folder / NBGRADER_FILE, home))
    # nbgrader would start a relative path at the working folder, which need not be `home`.
    config.Exchange.setdefault("assignment_dir", ".")
    for section in (
        "Exchange",
        "ExchangeFetchAssignment",
        "ExchangeFetchFeedback",
        "ExchangeSubmit",
    ):
        for name in config[section].keys() & {"assignment_dir", "root", "cache"}:
            config[section][name] = str(home / config[section][name])
    config.CourseDirectory.root = str(home / config.CourseDirectory.get("root", ""))
    return config


def run(config: Config, step: str, course: str, assignment: str, **options: Any) -> Any:
    """Do one step, such as "Submit", and return the object that did it."""
    config = copy.deepcopy(config)
    config.CourseDirectory.course_id, config.CourseDirectory.assignment_id = course, assignment
    worker = getattr(ExchangeFactory(config=config), step)(
        coursedir=CourseDirectory(config=config),
        authenticator=Authenticator(config=config),
        config=config,
        log=QUIET,
        **options,
    )
    try:
        worker.start()
    except (ExchangeError, RuntimeError) as error:
        raise UserError(str(error)) from None
    return worker


def feedback_name(secret: str, notebook: str) -> Path:
    """Return a file name that only the student with the submission's secret can work out."""
    return Path(f"{notebook_hash(secret=secret, notebook_id=notebook)}.html")
