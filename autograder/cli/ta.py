"""The commands that take a class from a download to uploaded marks."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    PORT,
    AnyAssignment,
    AssignmentArgument,
    CourseOption,
    EarlierOption,
    HeadingOption,
    MinScoreOption,
    OutputOption,
    RenamedOption,
    SectionOption,
    StudentArgument,
    StudentOption,
    app,
    course_in,
    open_site,
    pairs,
    progress_bar,
    put_out,
    say,
    say_all,
)
from autograder.errors import UserError

WhyOption = Annotated[str, typer.Option(metavar="TEXT", help="For the history.")]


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
    heading: HeadingOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Even if it looks like another assignment.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last `collect` back.")] = False,
    course: CourseOption = None,
) -> None:
    """Take in work from an LMS download, a folder or the exchange."""
    from autograder.cli.show import intake as show
    from autograder.intake import collect as intake

    opened = course_in(course)
    name = opened.assignment(assignment)
    if undo and (source or worksheet or times):
        raise UserError("--undo takes back the last `collect`, and needs no file.")
    if undo:
        return say_all(show.undone(intake.undo(opened, name)))
    done = intake.collect(
        opened,
        name,
        source,
        times=times,
        worksheet=worksheet,
        timezone=timezone,
        force=force,
        headings=pairs("--heading", heading),
    )
    say_all(show.collected(done))


@app.command()
def match(
    assignment: AssignmentArgument,
    holder: Annotated[str, typer.Argument(metavar="ID", help="The id that the work is under now.")],
    students: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDENT]...", help="All of a group. [default: nobody]"),
    ] = None,
    attempt: Annotated[
        int | None,
        typer.Option(metavar="N", help="If ID has several people's work: one attempt of it."),
    ] = None,
    why: WhyOption = "",
    course: CourseOption = None,
) -> None:
    """Say whose a submission is. Its marks go with it."""
    from autograder.cli.show import intake as show
    from autograder.intake.corrections import match

    opened = course_in(course)
    done = match(opened, opened.assignment(assignment), holder, students or [], why, attempt)
    say_all(show.matched(done))


@app.command()
def prefer(
    assignment: AssignmentArgument,
    student: StudentArgument,
    attempt: Annotated[int, typer.Argument(metavar="N", help="As `history` numbers them.")],
    why: WhyOption = "",
    course: CourseOption = None,
) -> None:
    """Let another of a student's attempts count."""
    from autograder.cli.show import intake as show
    from autograder.intake.corrections import prefer

    opened = course_in(course)
    say_all(show.preferred(prefer(opened, opened.assignment(assignment), student, attempt, why)))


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
    renamed: RenamedOption = None,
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
    from autograder.cli.show import batch as show
    from autograder.grading.batch import Options, grade

    opened = course_in(course)
    name, new_ids = opened.assignment(assignment), pairs("--renamed", renamed)
    options = Options(student, jobs, force, dry_run, unconfined, scheduler, new_ids)
    try:
        with progress_bar(name) as progress:
            batch = grade(opened, name, options, progress)
    except KeyboardInterrupt:
        say("Stopped. Finished work is kept: run the same command to grade the rest.", err=True)
        raise typer.Exit(130) from None
    say_all(show.changes(batch) if dry_run else show.summary(batch))


@app.command()
def mark(
    assignment: AnyAssignment = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the answers to a CSV sheet instead.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="ID", help="With --export: only this question.")
    ] = None,
    section: SectionOption = "",
    sheet: Annotated[
        Path | None,
        typer.Option("--import", metavar="FILE", help="Enter a sheet's marks and comments."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The site's port, or else a free one.")
    ] = PORT,
    browser: Annotated[bool, typer.Option(help="Open the site in the browser.")] = True,
    course: CourseOption = None,
) -> None:
    """Mark written answers, in the browser or in a spreadsheet."""
    opened = course_in(course)
    name = assignment and opened.assignment(assignment)
    if (export and sheet) or ((question or section) and not export):
        raise UserError("Give --import FILE, or --export FILE with any --question and --section.")
    if not (export or sheet):
        return open_site(opened, name, port, browser)
    if not name:
        raise UserError("Name the assignment that the sheet is for.")

    from autograder.cli.show import marking as show
    from autograder.cli.show.words import count
    from autograder.marking.sheet_export import export_sheet
    from autograder.marking.sheet_import import import_sheet

    if export:
        say_all(
            show.sheet_written(name, export, export_sheet(opened, name, export, question, section))
        )
    elif sheet:
        entered = import_sheet(opened, name, sheet)
        say(f"Updated {count(entered.changed, 'answer')}; {entered.awaited} still to mark.")
        for line, before, now in entered.corrected:
            say(f"  Line {line}: {now:g} replaces the {before:g} that this file gave before.")
        if entered.skipped:
            listed = "".join(f"\n  {show.skipped(it)}" for it in entered.skipped)
            raise UserError(
                f"These were left as they are, and a new sheet would show them:{listed}"
            )


@app.command()
def feedback(
    assignment: AssignmentArgument,
    student: StudentOption = None,
    archive: Annotated[
        Path | None,
        typer.Option("--zip", metavar="FILE", help="Also write the zip that the LMS takes back."),
    ] = None,
    course: CourseOption = None,
) -> None:
    """Write each student's feedback page."""
    from autograder.cli.show import results as show
    from autograder.grading.feedback import write_feedback
    from autograder.grading.returns import write_feedback_zip

    if archive and student:
        raise UserError("--zip holds the whole class's feedback. Leave out --student.")
    opened = course_in(course)
    name = opened.assignment(assignment)
    written = write_feedback(opened, name, student)
    if not written:
        raise UserError(f"Nobody's work on {name} is graded. Run `autograder grade {name}` first.")
    say_all(show.pages(written))
    if archive:
        say_all(show.zipped(opened, name, write_feedback_zip(opened, name, written, archive)))


@app.command()
def report(
    assignment: AssignmentArgument,
    section: SectionOption = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: in reports/]")
    ] = None,
    similar: Annotated[bool, typer.Option(help="Look for similar work.")] = True,
    earlier: EarlierOption = None,
    similar_to: Annotated[
        str | None, typer.Option(metavar="ID", help="Show only this student's similar pairs.")
    ] = None,
    min_score: MinScoreOption = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Try the answers with full marks on other inputs.")
    ] = False,
    course: CourseOption = None,
) -> None:
    """Write the staff's page on how the class did."""
    from autograder.grading.report import write_report
    from autograder.marking.similarity.search import Search

    if not similar and (earlier or similar_to or min_score):
        raise UserError("--earlier, --similar-to and --min-score do not go with --no-similar.")
    opened = course_in(course)
    search = Search(tuple(earlier or ()), student=similar_to, least=min_score) if similar else None
    name, probed = opened.assignment(assignment), None
    if probe:
        from autograder.grading.probing import probe_class

        with progress_bar(name, "Probing") as progress:
            probed = probe_class(opened, name, section, progress)
    say(f"Wrote {write_report(opened, name, output, section, search, probed)}")


@app.command()
def export(
    assignments: Annotated[
        list[str] | None, typer.Argument(metavar="[ASSIGNMENT]...", help="[default: all]")
    ] = None,
    by_question: Annotated[
        bool, typer.Option("--by-question", help="A row for each student and question.")
    ] = False,
    table: Annotated[
        bool, typer.Option("--table", help="A column for each assignment, and the course total.")
    ] = False,
    into: Annotated[
        Path | None, typer.Option(metavar="LMS_FILE", help="Fill in a copy of this gradebook.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[ASSIGNMENT=]NAME",
            help="Repeat it for several. `total=NAME` adds the course total. "
            "[default: named like the assignment]",
        ),
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(metavar="N", min=0.01, max=1e6, help="[default: the column's maximum]"),
    ] = None,
    heading: HeadingOption = None,
    section: SectionOption = "",
    output: OutputOption = None,
    course: CourseOption = None,
) -> None:
    """Write the marks as CSV, or into the gradebook of an LMS."""
    from autograder.cli.show import results as show

    if [by_question, table, into is not None].count(True) > 1:
        raise UserError("Give at most one of --by-question, --table and --into.")
    if not into and (column or out_of or heading):
        raise UserError("--column, --out-of and --heading go with --into.")
    if table and assignments:
        raise UserError("--table is about the whole course. Leave out the assignment.")
    opened = course_in(course)
    names = [opened.assignment(name) for name in assignments or ()]
    if into:
        from autograder.grading.fill import fill

        headings = pairs("--heading", heading)
        filled = fill(opened, names, into, column or (), out_of, section, headings)
        content, remarks = filled.content, show.filled(filled)
    else:
        from autograder.grading.export import Layout, export

        layout: Layout = "table" if table else "questions" if by_question else "totals"
        exported = export(opened, names, layout, section)
        content, remarks = exported.text.encode(), show.caveats(exported.caveats)
    put_out(opened, content, output, remarks)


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
