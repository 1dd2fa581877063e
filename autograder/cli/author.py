"""The commands for whoever writes the assignments."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    AnyAssignment,
    CourseOption,
    RenamedOption,
    app,
    chosen,
    course_in,
    folder_of,
    pairs,
    say,
    say_all,
)
from autograder.errors import UserError


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Start a course with two small assignments."""
    from autograder.authoring import init

    init.init(folder)
    say(f"Started a course in {folder}. Edit it, then run `autograder release` there.")


@app.command()
def release(
    assignment: AnyAssignment = None, renamed: RenamedOption = None, course: CourseOption = None
) -> None:
    """Prove the checks, then write release/ and solutions/."""
    from autograder.authoring.release import release
    from autograder.cli.show import authoring as show

    if renamed and not assignment:
        raise UserError("--renamed is about one assignment. Name it.")
    opened, refused = course_in(course), False
    for name in chosen(opened, assignment):
        try:
            say_all(show.released(release(opened, name, pairs("--renamed", renamed))))
        except UserError as error:
            say(f"Error: {error}", err=True)
            refused = True
    for path in () if assignment else opened.misplaced():
        say(f"{path} was not released, because it is in a subfolder of its assignment's folder.")
    raise typer.Exit(refused)


@app.command()
def audit(
    assignment: AnyAssignment = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Random inputs to try.")] = 20,
    course: CourseOption = None,
) -> None:
    """Try the checks on mistakes, other right answers and mutants."""
    from autograder.authoring import audit
    from autograder.cli.show import audit as show

    opened, flawed = course_in(course), False
    for name in chosen(opened, assignment):
        found = audit.audit(opened, name, seeds)
        say_all([*show.report(found), ""])
        flawed |= not found.sound
    raise typer.Exit(flawed)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"),
    course: CourseOption = None,
) -> None:
    """Grade a simulated class in a copy of the course, or of the starter."""
    from autograder.authoring.demo import demo
    from autograder.cli.show import authoring as show

    for step in demo(folder_of(course), folder):
        say_all(show.demo_step(step))
