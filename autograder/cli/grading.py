"""Commands that make, prove and grade assignments."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    AnyAssignment,
    AssignmentArgument,
    CourseOption,
    StudentOption,
    app,
    chosen,
    course_in,
    folder_of,
    say,
)
from autograder.errors import UserError


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"),
    course: CourseOption = None,
) -> None:
    """Grade a simulated class in a copy of the course, or of the starter."""
    from autograder.authoring import demo

    demo.demo(folder_of(course), folder, say)


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Start a course with one small assignment."""
    from autograder.authoring import init

    init.init(folder)
    say(f"Started a course in {folder}. Edit it, then run `autograder release` there.")


@app.command()
def release(assignment: AnyAssignment = None, course: CourseOption = None) -> None:
    """Prove the checks, then write release/ and solutions/."""
    from autograder.authoring import release

    opened, refused = course_in(course), False
    for name in chosen(opened, assignment):
        try:
            say("\n".join(release.release(opened, name)))
        except UserError as error:
            say(f"Error: {error}", err=True)
            refused = True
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
        say("\n".join(show.report(found)) + "\n")
        flawed |= not found.sound
    raise typer.Exit(flawed)


@app.command()
def grade(
    assignment: AssignmentArgument,
    student: StudentOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Submissions at once. [default: cores]")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also grade unchanged work.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show whose marks would change; write nothing.")
    ] = False,
    unconfined: Annotated[
        bool,
        typer.Option("--unconfined", help="Give submissions all your rights. Only if trusted."),
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    course: CourseOption = None,
) -> None:
    """Grade new and changed submissions."""
    from autograder.cli import summary
    from autograder.grading import batch as grade

    opened = course_in(course)
    name = opened.assignment(assignment)
    options = grade.Options(student, jobs, force, dry_run, unconfined, scheduler)
    try:
        with _progress(name) as progress:
            batch = grade.grade(opened, name, options, progress, lambda text: say(text, err=True))
    except KeyboardInterrupt:
        say("Stopped. Finished work is kept: run the same command to grade the rest.", err=True)
        raise typer.Exit(130) from None
    say("\n".join((summary.changes if dry_run else summary.summarise)(name, batch)))


@app.command()
def doctor() -> None:
    """Try each protection on this host."""
    from autograder.cli.show import doctor as show
    from autograder.grading import doctor

    failed = False
    for protection in doctor.doctor():
        say(show.line(protection))
        failed |= protection.failed
    raise typer.Exit(failed)


@contextlib.contextmanager
def _progress(name: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; elsewhere a line at each tenth of the class."""
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Grading", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    def line(done: int, total: int) -> None:
        if done % max(10, total // 10) == 0:
            say(f"{name}: {done} of {total}", err=True)

    yield line
