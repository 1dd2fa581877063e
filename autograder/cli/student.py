"""The commands for students. They need no course folder."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import AnyAssignment, CourseOption, app, course_in, folder_of, say, say_all
from autograder.errors import UserError

ExchangeOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder that your instructor named, if none is set up."),
]
CourseIdOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Needed if two courses use the same name.")
]


def _exchange_of(course: Path | None) -> Path | None:
    """For staff who try their own course as a student."""
    from autograder.course.exchange import exchange_root

    return None if folder_of(course) == Path() else exchange_root(course_in(course))


@app.command()
def fetch(
    assignment: AnyAssignment = None,
    exchange: ExchangeOption = None,
    course_id: CourseIdOption = None,
    course: CourseOption = None,
) -> None:
    """Students: get an assignment, and any feedback on it."""
    from autograder.cli.show import student as show
    from autograder.student import exchange as student

    exchange = exchange or _exchange_of(course)
    home = student.open_folder(Path(), exchange, course_id, None, Path(assignment or "").name)
    for line in show.fetched(student.fetch(home, assignment)):
        say(line)
    if exchange:
        say_all(show.remembered(student.remember_exchange(home)))


@app.command()
def check(
    notebook: Annotated[Path, typer.Argument(help="A notebook, or a folder of them.")] = Path(),
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="The limit for each cell.")
    ] = 30,
) -> None:
    """Students: run a notebook afresh, with its visible tests."""
    from autograder.cli.show import student as show
    from autograder.judge.notebook.companions import is_companion
    from autograder.student import check as command

    paths = [notebook]
    if notebook.is_dir():
        paths = sorted(it for it in notebook.glob("*.ipynb") if not is_companion(it.read_bytes()))
    if not paths:
        raise UserError(f"{notebook.resolve()} has no notebook. Give the notebook's path.")

    def progress(run: command.CellRun) -> None:
        for line in show.cell_run(run):
            say(line)

    results = []
    for path in paths:
        results.append(command.check(path, timeout, progress))
        say("\n".join(show.checked(results[-1])))
    raise typer.Exit(0 if all(it.all_well for it in results) else 1)


@app.command()
def submit(
    folder: Annotated[
        Path, typer.Argument(metavar="[ASSIGNMENT]", help="Its folder. [default: this one]")
    ] = Path(),
    exchange: ExchangeOption = None,
    course_id: CourseIdOption = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Your id, if it is not your account's name.")
    ] = None,
    course: CourseOption = None,
) -> None:
    """Students: hand in an assignment, and get a receipt."""
    from autograder.cli.show import student as show
    from autograder.student import exchange as command

    here = Path.cwd()
    path = here if folder == Path(here.name) and not folder.exists() else folder.resolve()
    path = path.parent if path.is_file() else path
    exchange = exchange or _exchange_of(course)
    home = command.open_folder(path.parent, exchange, course_id, student, path.name)
    for line in show.receipt(command.submit(home, path.name)):
        say(line)
