"""The commands for whoever runs the term: the class, deadlines, and decisions on marks."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    AnyAssignment,
    AssignmentArgument,
    AssignmentOrAll,
    CourseOption,
    EarlierOption,
    HeadingOption,
    MinScoreOption,
    OutputOption,
    SectionOption,
    StudentArgument,
    StudentOption,
    app,
    chosen,
    course_in,
    one_or_all,
    pairs,
    put_out,
    say,
    say_all,
)
from autograder.errors import UserError

ReasonOption = Annotated[
    str, typer.Option("--why", metavar="TEXT", help="For the history. The student reads it too.")
]


@app.command()
def status(
    assignment: AnyAssignment = None, section: SectionOption = "", course: CourseOption = None
) -> None:
    """Show where each assignment stands, and what to do next."""
    from autograder.cli.show import status as show
    from autograder.grading.status import status

    opened = course_in(course)
    found = status(opened, chosen(opened, assignment), section)
    say_all(show.status(opened, found, with_names=assignment is not None))


@app.command()
def roster(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A class list or a gradebook.")],
    groups: Annotated[
        list[str] | None,
        typer.Option(metavar="ASSIGNMENT", help="Take the file's groups for it. Repeat, or `all`."),
    ] = None,
    heading: HeadingOption = None,
    course: CourseOption = None,
) -> None:
    """Load the class list or the groups, and link them to the work so far."""
    from autograder.cli.show import intake as show
    from autograder.intake.roster import roster

    opened = course_in(course)
    names = [name for it in groups or () for name in chosen(opened, one_or_all(opened, it))]
    say_all(show.loaded(roster(opened, file, names, pairs("--heading", heading))))


@app.command()
def invite(
    people: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Students or staff. [default: everyone]"),
    ] = None,
    days: Annotated[
        float, typer.Option(metavar="N", min=0.01, max=730, help="How long the links work.")
    ] = 180,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End their links and sessions instead.")
    ] = False,
    output: OutputOption = None,
    course: CourseOption = None,
) -> None:
    """Make personal links to the site, as CSV for a mail merge."""
    from autograder.cli.show import site as show
    from autograder.web import invitations

    opened = course_in(course)
    if revoke and not people:
        raise UserError("Name those whose links are to end, or write: invite all --revoke")
    if revoke:
        return say_all(show.revoked(invitations.revoke(opened, people or [])))
    made = invitations.invite(opened, people or [], timedelta(days=days))
    put_out(opened, show.table(made), output, show.invited(opened, made), private=True)


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="To listen on. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="[default: 8890]")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cores to grade on. [default: all]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    course: CourseOption = None,
) -> None:
    """Run the course's site: hand in, see results, mark and appeal."""
    from autograder.cli.show import site as show
    from autograder.grading.batch import Options
    from autograder.web.server import serve

    options = Options(jobs=jobs, scheduler=scheduler)
    serve(course_in(course), host, port, options, lambda it: say_all(show.serving(it)))


@app.command()
def publish(
    assignment: AssignmentArgument,
    feedback: Annotated[bool, typer.Option("--feedback", help="Hand out the feedback.")] = False,
    now: Annotated[bool, typer.Option("--now", help="Even if a deadline is still open.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take it off the site again.")] = False,
    course: CourseOption = None,
) -> None:
    """Hand out the release or the feedback on the site or the exchange."""
    from autograder.cli.show import results as show
    from autograder.cli.show.words import still_open
    from autograder.grading.publications import TooEarly
    from autograder.grading.publish import publish, publish_feedback, withdraw

    opened = course_in(course)
    name = opened.assignment(assignment)
    if undo:
        withdraw(opened, name, feedback)
        what = f"The feedback on {name}" if feedback else name
        return say(f"{what} is off the site. Whatever is in the exchange stays there.")
    if not feedback:
        return say_all(show.published(opened, publish(opened, name)))
    try:
        say_all(show.feedback_published(publish_feedback(opened, name, now)))
    except TooEarly as error:
        raise UserError(f"{still_open(opened, name, error.waiting)} {error}") from None


@app.command()
def extend(
    assignment: AssignmentOrAll,
    student: StudentArgument,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Like '2027-03-05 17:00', course time.")
    ] = None,
    days: Annotated[
        float, typer.Option(metavar="N", min=0, max=1000, help="After the class's deadline.")
    ] = 0,
    hours: Annotated[float, typer.Option(metavar="N", min=0, max=24000, help="Likewise.")] = 0,
    remove: Annotated[bool, typer.Option("--remove", help="Take the extension away.")] = False,
    why: ReasonOption = "",
    course: CourseOption = None,
) -> None:
    """Give a student a later deadline, on one assignment or on all."""
    from autograder.cli.show import marking as show
    from autograder.marking.allowances import extend

    if [until is not None, days + hours > 0, remove].count(True) != 1:
        raise UserError("Give one of --until TIME, --days N (or --hours N), and --remove.")
    opened = course_in(course)
    to = timedelta(days=days, hours=hours) if days + hours > 0 else until
    say_all(show.extended(opened, extend(opened, one_or_all(opened, assignment), student, to, why)))


@app.command()
def excuse(
    assignment: AssignmentOrAll,
    student: StudentArgument,
    why: ReasonOption = "",
    remove: Annotated[bool, typer.Option("--remove", help="Take the excusal back.")] = False,
    course: CourseOption = None,
) -> None:
    """Excuse a student from an assignment, or from all if they have left."""
    from autograder.cli.show import marking as show
    from autograder.marking.allowances import excuse

    opened = course_in(course)
    say_all(show.excused(excuse(opened, one_or_all(opened, assignment), student, why, not remove)))


@app.command()
def adjust(
    assignment: AssignmentArgument,
    question: Annotated[
        str | None,
        typer.Argument(metavar="[QUESTION]", help="Its id. Leave it out to set a student's total."),
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="With their group. [default: everyone]")
    ] = None,
    points: Annotated[str | None, typer.Option(metavar="N", help="Set a student's mark.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Give full marks.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Take it out of the assignment.")] = False,
    automatic: Annotated[
        bool, typer.Option("--automatic", help="Take an adjustment back.")
    ] = False,
    why: ReasonOption = "",
    course: CourseOption = None,
) -> None:
    """Set a student's mark, give a question to everyone, or drop it."""
    from autograder.cli.show import marking as show
    from autograder.marking.adjust import adjust, rule
    from autograder.marking.numbers import read_number

    if [points is not None, full, drop, automatic].count(True) != 1:
        raise UserError("Give one of --points N, --full, --drop and --automatic.")
    opened = course_in(course)
    name = opened.assignment(assignment)
    if student is not None:
        if drop:
            raise UserError(
                "--drop is for the whole class. For one student, use --full or `excuse`."
            )
        given = None if points is None else read_number(points, "--points")
        done = adjust(opened, name, question, student, "full" if full else given, why)
    elif points is not None or question is None:
        raise UserError(
            "Name a student with --student ID, or a question to give to all or to drop."
        )
    else:
        done = rule(opened, name, question, "full" if full else "drop" if drop else "none", why)
    say_all(show.adjusted(done))


@app.command()
def similar(
    assignment: AssignmentArgument,
    earlier: EarlierOption = None,
    section: SectionOption = "",
    student: StudentOption = None,
    min_score: MinScoreOption = None,
    output: OutputOption = None,
    course: CourseOption = None,
) -> None:
    """List the pairs whose work is unusually alike, as CSV."""
    from autograder.cli.show import similarity as show
    from autograder.gradebook.book import reading
    from autograder.marking.similarity.search import Search, find_similar

    opened = course_in(course)
    name = opened.assignment(assignment)
    with reading(opened) as book:
        found = find_similar(book, name, Search(tuple(earlier or ()), section, student, min_score))
    if not found.compared and not found.unread:
        raise UserError(f"There is no work on {name}. Run `autograder collect {name}` first.")
    put_out(opened, show.table(found).encode(errors="replace"), output, show.remarks(name, found))


@app.command()
def history(
    assignment: AssignmentOrAll, student: StudentArgument, course: CourseOption = None
) -> None:
    """Show a student's attempts, and who changed each mark, when and why."""
    from autograder.cli.show import history as show
    from autograder.grading.history import history, term_history

    opened = course_in(course)
    if name := one_or_all(opened, assignment):
        say_all(show.history(opened, history(opened, name, student)))
    else:
        say_all(show.term_history(opened, term_history(opened, student)))
