"""Keeps nbgrader's formgrader, inside JupyterLab, from showing students' work or saving marks.

Its marking page runs a student's scripts with the marker's rights, and lets one marker erase
another's mark unannounced. No setting stops either, so `protect` replaces that page.
"""

import html
from pathlib import Path
from typing import Any

from nbgrader.apps import ExportApp
from nbgrader.server_extensions.formgrader import handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler

from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.gradebook.book import catch_up

_FILE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_EXPORT = ExportApp.start


def protect(home: Path) -> None:
    BaseHandler.exporter = _Signpost(home)
    BaseHandler.render = _render
    handlers.SubmissionFilesHandler.content_security_policy = _FILE_POLICY
    ExportApp.start = lambda app: _export_afresh(home, app)


def _export_afresh(home: Path, app: Any) -> None:
    """The marks and late penalties in nbgrader's tables are a copy, which may be behind."""
    try:
        catch_up(open_course(home))
    except (UserError, OSError) as error:
        app.log.warning("The marks may be out of date: %s", error)
    _EXPORT(app)


def _render(handler: Any, name: str, **values: Any) -> str:
    template = handler.settings["nbgrader_jinja2_env"].get_template(name)
    return str(template.render(_inert(values)))


def _inert(value: Any) -> Any:
    """Return names and ids fit for formgrader's templates, which escape nothing.

    They also go into scripts' strings, where escaping an O'Neill or a Q&A would break the page.
    """
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    if isinstance(value, str):
        return value.translate({ord(sign): html.escape(sign) for sign in '<>"'})
    return value


class _Signpost:
    """Stands in for nbconvert, which would turn the graded notebook into that page."""

    def __init__(self, home: Path) -> None:
        self.home = home

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[str, None]:
        from autograder.pages.render import TEMPLATES

        page = TEMPLATES.get_template("signpost.html")
        address = open_course(self.home).settings.url
        return page.render(assignment=resources["assignment_id"], address=address), None
