"""What all commands share: the application, common arguments, and the terminal."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from autograder.errors import UserError

if TYPE_CHECKING:
    from autograder.course.folder import Course

PORT = 8890  # of `mark`
# Each role's commands are in the module of that name.
ROLES = {"author": "Authors", "instructor": "Instructors", "ta": "TAs", "student": "Students"}


class CommandsByRole(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for module, role in ROLES.items():
            commands = [
                (name.ljust(8), command.get_short_help_str(80))
                for name, command in self.commands.items()
                if str(getattr(command.callback, "__module__", "")).endswith(f".{module}")
            ]
            with formatter.section(role):
                formatter.write_dl(commands)


app = typer.Typer(
    cls=CommandsByRole,
    name="autograder",
    help="Release, grade and return Jupyter notebooks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

CourseOption = Annotated[
    Path | None,
    typer.Option("--course", metavar="DIR", help="The course's folder. [default: this one]"),
]
AssignmentArgument = Annotated[str, typer.Argument(metavar="ASSIGNMENT", show_default=False)]
AnyAssignment = Annotated[
    str | None, typer.Argument(metavar="[ASSIGNMENT]", help="[default: all]", show_default=False)
]
StudentOption = Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")]
AssignmentOrAll = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", help="Or `all`, for the whole term.")
]
StudentArgument = Annotated[
    str,
    typer.Argument(metavar="STUDENT", help="An id, login, email address, number or full name."),
]
SectionOption = Annotated[str, typer.Option(metavar="NAME", help="Only this section's students.")]
HeadingOption = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=HEADING", help="Name a column of the file, as in login=Usuário."),
]
EarlierOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="Also compare with an earlier year's course. Repeatable."),
]
MinScoreOption = Annotated[
    float | None,
    typer.Option(metavar="N", min=5, help="Of similar pairs. [default: by the size of the class]"),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")
]
RenamedOption = Annotated[
    list[str] | None,
    typer.Option(metavar="OLD=NEW", help="A question's new id. `OLD=` says that it is gone."),
]

_before_command: list[Path] = []


@app.callback()
def _options(course: CourseOption = None) -> None:
    _before_command[:] = [course] if course else []


def folder_of(option: Path | None) -> Path:
    """`--course` may stand before or after the command."""
    return option or next(iter(_before_command), Path())


def course_in(option: Path | None) -> "Course":
    from autograder.course.folder import open_course

    return open_course(folder_of(option))


def chosen(course: "Course", assignment: str | None) -> list[str]:
    return course.assignments() if assignment is None else [course.assignment(assignment)]


def one_or_all(course: "Course", assignment: str) -> str | None:
    """Return None for `all`, unless an assignment has that name."""
    is_all = assignment == "all" and assignment not in course.assignments()
    return None if is_all else course.assignment(assignment)


def pairs(option: str, values: list[str] | None) -> dict[str, str]:
    found = {}
    for value in values or ():
        key, sign, text = value.partition("=")
        if not sign:
            raise UserError(f"{option} {value!r} has no `=`. See --help for its form.")
        found[key.strip()] = text.strip()
    return found


def say(text: str = "", err: bool = False) -> None:
    """Print. Names and messages can come from students, so control characters are dropped."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text), err=err)


def say_all(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        say(line, err)


def put_out(
    course: "Course",
    content: bytes,
    output: Path | None,
    remarks: Iterable[str],
    private: bool = False,
) -> None:
    """Write a table to a file that git ignores, or print it. Remarks go to standard error."""
    from autograder.course.files import write_file
    from autograder.course.gitignore import keep_out_of_git

    if output:
        keep_out_of_git(course, output)
        write_file(output, content, private)
    else:
        typer.echo(content, nl=False)
    say_all(remarks, err=True)
    if output:
        say(f"Wrote {output}.", err=True)


def open_site(course: "Course", assignment: str | None, port: int, browser: bool) -> None:
    """Serve the site to whoever runs this, until they interrupt."""
    from autograder.cli.show import site as show
    from autograder.web.server import Serving, serve_locally

    def ready(serving: Serving) -> None:
        say_all(show.marking(serving))

    serve_locally(course, assignment, port, browser, ready)


@contextlib.contextmanager
def progress_bar(name: str, doing: str = "Grading") -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal, and elsewhere a line at each tenth of the class."""
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    def line(done: int, total: int) -> None:
        if done % max(10, total // 10) == 0:
            say(f"{name}: {done} of {total}", err=True)

    yield line
