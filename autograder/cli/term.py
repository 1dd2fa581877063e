"""The commands that run a term: class lists, submissions in, marks and feedback out."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    AnyAssignment,
    AssignmentArgument,
    CourseOption,
    app,
    chosen,
    course_in,
    say,
)
from autograder.errors import UserError

StudentArgument = Annotated[
    str,
    typer.Argument(metavar="STUDENT", help="An id, login, email address, number or full name."),
]


def _say_all(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        say(line, err)


@app.command()
def status(assignment: AnyAssignment = None, course: CourseOption = None) -> None:
    """Show where each assignment stands, and what to do next."""
    from autograder.grading import status as command

    opened = course_in(course)
    _say_all(command.status(opened, chosen(opened, assignment), assignment is not None))


@app.command()
def roster(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A class list or a gradebook.")],
    course: CourseOption = None,
) -> None:
    """Load the class list, and link it to the work collected so far."""
    from autograder.intake import roster as command

    _say_all(command.roster(course_in(course), file))


@app.command()
def publish(
    assignment: AssignmentArgument,
    feedback: Annotated[bool, typer.Option("--feedback", help="Hand out the feedback.")] = False,
    now: Annotated[bool, typer.Option("--now", help="Even if a deadline is still open.")] = False,
    course: CourseOption = None,
) -> None:
    """Hand out the release or the feedback through the exchange."""
    from autograder.grading import publish as command

    opened = course_in(course)
    name = opened.assignment(assignment)
    _say_all(
        command.publish_feedback(opened, name, now) if feedback else command.publish(opened, name)
    )


@app.command()
def collect(
    assignment: AssignmentArgument,
    source: Annotated[
        Path | None,
        typer.Argument(metavar="[ZIP or DIR]", help="The LMS's download. [default: the exchange]"),
    ] = None,
    worksheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moodle's grading worksheet: people, groups, times."),
    ] = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV with the columns student and time.")
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Of times that name none. [default: the course's]"),
    ] = None,
    course: CourseOption = None,
) -> None:
    """Fill submitted/ from an LMS download, a folder or the exchange."""
    from autograder.intake import collect as command

    opened = course_in(course)
    name = opened.assignment(assignment)
    _say_all(
        command.collect(opened, name, source, times=times, worksheet=worksheet, timezone=timezone)
    )


@app.command()
def match(
    assignment: AssignmentArgument,
    holder: Annotated[str, typer.Argument(metavar="ID", help="The id that the work is under now.")],
    students: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDENT]...", help="All of a group. [default: nobody]"),
    ] = None,
    course: CourseOption = None,
) -> None:
    """Say whose a submission is. Its marks go with it."""
    from autograder.intake import roster as command

    opened = course_in(course)
    _say_all(command.match(opened, opened.assignment(assignment), holder, students or []))


@app.command()
def prefer(
    assignment: AssignmentArgument,
    student: StudentArgument,
    attempt: Annotated[int, typer.Argument(metavar="N", help="As `history` numbers them.")],
    course: CourseOption = None,
) -> None:
    """Let another of a student's attempts count."""
    from autograder.intake import collect as command

    opened = course_in(course)
    _say_all(command.prefer(opened, opened.assignment(assignment), student, attempt))


@app.command()
def extend(
    assignment: AssignmentArgument,
    student: StudentArgument,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Like '2027-03-05 17:00', course time.")
    ] = None,
    days: Annotated[
        float, typer.Option(metavar="N", min=0, max=1000, help="After the class's deadline.")
    ] = 0,
    hours: Annotated[float, typer.Option(metavar="N", min=0, max=24000, help="Likewise.")] = 0,
    remove: Annotated[bool, typer.Option("--remove", help="Take the extension away.")] = False,
    course: CourseOption = None,
) -> None:
    """Give a student a later deadline, before or after they hand in."""
    from autograder.marking import extend as command

    if [until is not None, days + hours > 0, remove].count(True) != 1:
        raise UserError("Give one of --until TIME, --days N (or --hours N), and --remove.")
    opened = course_in(course)
    to = until if until is not None else None if remove else timedelta(days=days, hours=hours)
    _say_all(command.extend(opened, opened.assignment(assignment), student, to))


@app.command()
def history(
    assignment: AssignmentArgument, student: StudentArgument, course: CourseOption = None
) -> None:
    """Show a student's attempts, and why each mark changed."""
    from autograder.grading import history as command

    opened = course_in(course)
    _say_all(command.history(opened, opened.assignment(assignment), student))


@app.command()
def export(
    assignment: AnyAssignment = None,
    by_question: Annotated[
        bool, typer.Option("--by-question", help="A row for each student and question.")
    ] = False,
    into: Annotated[
        Path | None, typer.Option(metavar="LMS_FILE", help="Fill in a copy of this gradebook.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: named like the assignment]")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(metavar="N", min=0.01, max=1e6, help="[default: the column's maximum]"),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]"),
    ] = None,
    course: CourseOption = None,
) -> None:
    """Write the marks as CSV, or into the gradebook of an LMS."""
    from autograder.course.files import write_file
    from autograder.grading import export as command

    if (into and by_question) or (not into and (column or out_of)):
        raise UserError("--column and --out-of go with --into, and --by-question goes without it.")
    opened = course_in(course)
    names = [opened.assignment(assignment)] if assignment else command.under_way(opened)
    if into is None:
        text, remarks = command.export(opened, names, by_question)
        content = text.encode()
    elif len(names) == 1:
        from autograder.grading.fill import fill

        content, remarks = fill(opened, names[0], into, column, out_of)
    else:
        raise UserError(f"Name the assignment: autograder export ASSIGNMENT --into {into}")
    if output:
        write_file(output, content)
    else:
        typer.echo(content, nl=False)
    _say_all([*remarks, *[f"Wrote {output}."] * bool(output)], err=True)
