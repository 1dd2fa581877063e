"""What all commands share: the application, common arguments, and the terminal."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from autograder.course.folder import Course

app = typer.Typer(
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


def say(text: str = "", err: bool = False) -> None:
    """Print. Names and messages can come from students, so control characters are dropped."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text), err=err)
