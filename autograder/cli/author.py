"""The commands for whoever writes the assignments."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    PORT,
    AnyAssignment,
    CourseOption,
    RenamedOption,
    app,
    chosen,
    course_in,
    folder_of,
    open_site,
    pairs,
    progress_bar,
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
    assignment: AnyAssignment = None,
    renamed: RenamedOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Prove the checks again, even if nothing has changed.")
    ] = False,
    course: CourseOption = None,
) -> None:
    """Prove the checks, then write release/ and solutions/."""
    from autograder.authoring.release import Released, release_all
    from autograder.cli.show import authoring as show

    if renamed and not assignment:
        raise UserError("--renamed is about one assignment. Name it.")
    opened, done = course_in(course), list[Released | UserError]()
    names, new_ids = chosen(opened, assignment), pairs("--renamed", renamed)
    try:
        with progress_bar("Assignments", "Proving") as progress:
            done.extend(release_all(opened, names, new_ids, force, progress))
    finally:  # what has been released is said, even if a later assignment could not be written
        for it in done:
            if isinstance(it, UserError):
                say(f"Error: {it}", err=True)
            else:
                say_all(show.released(it))
    for path in () if assignment else opened.misplaced():
        say(f"{path} was not released, because it is in a subfolder of its assignment's folder.")
    raise typer.Exit(any(isinstance(it, UserError) for it in done))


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
    everything: Annotated[
        bool, typer.Option("--all", help="Grade every assignment, and not just the first.")
    ] = False,
    course: CourseOption = None,
) -> None:
    """Grade a simulated class in a copy of the course, or of the starter."""
    from autograder.authoring.demo import demo
    from autograder.cli.show import demo as show

    for step in demo(folder_of(course), folder, everything, progress_bar):
        say_all(show.step(step))
    if sys.stdin.isatty() and sys.stdout.isatty() and typer.confirm("\nOpen the site now?", True):
        open_site(course_in(folder), None, PORT, browser=True)
