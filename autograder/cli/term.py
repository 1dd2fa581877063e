"""The commands that run a term: class lists, submissions in, marks and feedback out."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import AnyAssignment, CourseOption, app, course_in, say


@app.command()
def export(
    assignment: AnyAssignment = None,
    by_question: Annotated[bool, typer.Option("--by-question")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE")] = None,
    course: CourseOption = None,
) -> None:
    """Write the marks as CSV."""
    from autograder.commands import export as command
    from autograder.course.files import write_file

    opened = course_in(course)
    names = [opened.assignment(assignment)] if assignment else command.under_way(opened)
    text, remarks = command.export(opened, names, by_question)
    if output:
        write_file(output, text.encode())
    else:
        typer.echo(text.encode(), nl=False)
    for line in remarks:
        say(line, err=True)
