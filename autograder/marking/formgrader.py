"""nbgrader's formgrader, made safe to read students' work in, and a server for it alone.

Stock formgrader puts a student's HTML and scripts on a page that can change any mark. No setting
stops that, so `protect` replaces the three places through which their text reaches the browser.
"""

import contextlib
import html
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from markupsafe import Markup
from nbgrader.api import Grade, MissingEntry
from nbgrader.apps import ExportApp
from nbgrader.server_extensions.formgrader import (
    apihandlers,
    handlers,
    load_jupyter_server_extension,
)
from nbgrader.server_extensions.formgrader.base import BaseApiHandler, BaseHandler
from tornado.web import Application
from traitlets.config import Config

from autograder.course.folder import Course, open_course
from autograder.course.nbgrader.routing import route
from autograder.errors import UserError
from autograder.gradebook.book import Gradebook, catch_up, reading
from autograder.gradebook.standings import bonus_questions

# For the page and the files that hold a student's work: nothing comes from another host.
_PAGE_POLICY = "default-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
_FILE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
BOXES = ("manual_score", "extra_credit")
_GRADE_TO_DICT, _EXPORT = Grade.to_dict, ExportApp.start


def protect(home: Path) -> None:
    BaseHandler.exporter = property(lambda handler: _Exporter(handler, home))
    BaseHandler.render = _render
    handlers.SubmissionHandler.content_security_policy = _PAGE_POLICY
    handlers.SubmissionFilesHandler.content_security_policy = _FILE_POLICY
    Grade.to_dict = lambda grade: _for_the_page(home, grade)
    apihandlers.GradeHandler.get_json_body = _touched_boxes
    ExportApp.start = lambda app: _export_afresh(home, app)


def _for_the_page(home: Path, grade: Grade) -> dict[str, Any]:
    """A bonus question is worth 0 in nbgrader's tables, and formgrader's boxes take no more."""
    about: dict[str, Any] = _GRADE_TO_DICT(grade)
    about["shown"] = {box: about[box] for box in BOXES}  # the page sends this back with each save
    if not about["max_score"]:
        with reading(open_course(home)) as book:
            for question in bonus_questions(book.stored(about["assignment"])):
                if (question.notebook, question.name) == (about["notebook"], about["name"]):
                    about["max_score"] = question.points
    return about


def _touched_boxes(handler: Any) -> dict[str, Any]:
    """A page saves both of a question's boxes. An untouched one must not undo a newer mark."""
    sent: dict[str, Any] = BaseApiHandler.get_json_body(handler)
    with contextlib.suppress(MissingEntry):  # the handler reports it
        grade = handler.gradebook.find_grade_by_id(handler.path_args[0])
        handler.gradebook.db.refresh(grade)
        for box, shown in sent.get("shown", {}).items():
            if box in BOXES and _as_number(sent.get(box)) == shown:
                sent[box] = getattr(grade, box)
    return sent


def _as_number(value: str | float | None) -> float | None:
    return None if value is None or value == "" else float(value)


def _export_afresh(home: Path, app: Any) -> None:
    """Late penalties and groups' marks in nbgrader's tables are a copy, which may be behind."""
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


class _Exporter:
    """Stands in for nbconvert. The page keeps formgrader's navigation, inputs and scripts."""

    _stock = Environment(loader=FileSystemLoader(handlers.template_path))

    def __init__(self, handler: Any, home: Path) -> None:
        self.handler, self.home = handler, home

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[bytes, None]:
        from autograder.pages.marking import marking_page

        assignment, student = resources["assignment_id"], resources["student"]
        course = open_course(self.home)
        catch_up(course)  # so that the page has a mark that was just given to a partner
        with reading(course) as book:
            result = book.shown_result(assignment, student)
            source = book.stored_source(assignment)
            remarks = _remarks(book, assignment, student, resources["notebook_id"])
        self.handler.gradebook.db.expire_all()  # we have changed its rows from outside
        notebooks = {notebook.name: notebook for notebook in source.notebooks} if source else {}
        macros: Any = self._stock.get_template("formgrade/formgrade_macros.html.j2").module
        names = _inert(resources)
        style = f"{names['base_url']}/formgrader/static/css/formgrade.css"
        # The "live notebook" would run a student's code, unconfined, as the marker.
        navigation = macros.nav(names).replace("data-link=", "data-path=")
        page = marking_page(
            Path(filename),
            course.path("source", assignment),
            notebooks.get(resources["notebook_id"]),
            result,
            remarks,
            Markup(f'{macros.header(names)}<link rel="stylesheet" href="{style}">'),
            Markup(navigation),
        )
        return page.encode(errors="replace"), None


def _remarks(book: Gradebook, assignment: str, label: str, notebook: str) -> dict[str, str]:
    """Return what a marker should know, by question. "" is about the whole notebook."""
    student = book.students.called(label)
    if student is None:
        return {}
    one, remarks = book.scorer(assignment).of(student), {}
    if others := len(one.timing.team) - 1:
        remarks[""] = f"This is a group's work. Its marks are shared with {others} more."
    bonus = bonus_questions(book.ledger(assignment))
    for it in (it for it in one.scores if it.question.notebook == notebook):
        if it.ruling:
            ruled = (
                "dropped, and counts for nothing" if it.ruling.kind == "drop" else "given to all"
            )
            remarks[it.question.name] = f"This question was {ruled}."
        elif it.outdated:
            remarks[it.question.name] = (
                "This mark was given before the work or its automatic score changed. "
                "Change it, or press Resolve to confirm it."
            )
        elif it.question in bonus:
            remarks[it.question.name] = "This is a bonus question."
    return remarks


class _NoEditor(JupyterHandler):
    def get(self) -> None:
        self.set_status(404)
        self.finish("This server is for marking only. Open the course's files in JupyterLab.")


class _Server(ServerApp):
    """No kernel, terminal or file browser, and none of the user's own server settings."""

    default_services = ("auth", "security")  # type: ignore[assignment]

    def load_config_file(self, *args: Any, **options: Any) -> None:
        pass


def serve(
    course: Course, assignment: str | None, port: int, browser: bool, ready: Callable[[str], None]
) -> None:
    route(course.home)
    protect(course.home)
    token, start = secrets.token_hex(24), f"/formgrader/gradebook/{quote(assignment or '')}"
    config = Config(
        ServerApp={
            "ip": "127.0.0.1",
            "port": port,
            "root_dir": str(course.root),
            "default_url": start,
            "open_browser": browser,
            "allow_root": True,
            "answer_yes": True,
            "log_level": "ERROR",
        },
        # formgrader would give the login cookie the path of whichever page is opened first.
        IdentityProvider={"token": token, "cookie_options": {"path": "/", "samesite": "Lax"}},
    )
    server = _Server.instance(config=config)
    with contextlib.chdir(course.home):  # formgrader reads its settings there, on every request
        server.initialize([], find_extensions=False)
        # Marking needs no exchange, and nbgrader complains of a missing one on every page.
        server.log.addFilter(lambda record: "Unwritable directory" not in record.getMessage())
        load_jupyter_server_extension(server)
        application: Application = server.web_app
        application.add_handlers(".*$", [(r"/(?:tree|notebooks|edit)/.*", _NoEditor)])
        ready(f"http://127.0.0.1:{server.port}{start}?token={token}")
        server.start()
