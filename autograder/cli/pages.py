"""The commands for marking by hand, and for the pages that people read."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.app import (
    AnyAssignment,
    AssignmentArgument,
    CourseOption,
    StudentOption,
    app,
    course_in,
    say,
)
from autograder.errors import UserError


@app.command()
def mark(
    assignment: AnyAssignment = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the answers to a CSV sheet instead.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="ID", help="With --export: only this question.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option("--import", metavar="FILE", help="Enter a sheet's marks and comments."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="formgrader's port, or a free one near it.")
    ] = 8890,
    browser: Annotated[bool, typer.Option(help="Open formgrader in the browser.")] = True,
    course: CourseOption = None,
) -> None:
    """Mark written answers, in formgrader or in a spreadsheet."""
    opened = course_in(course)
    name = assignment and opened.assignment(assignment)
    if (export and sheet) or (question and not export):
        raise UserError("Give either --export FILE, with or without --question, or --import FILE.")
    if not (export or sheet):
        from autograder.marking.mark import open_formgrader

        return open_formgrader(opened, name, port, browser)
    if not name:
        raise UserError("Name the assignment that the sheet is for.")

    from autograder.marking.sheet import export_sheet, import_sheet
    from autograder.pages.render import count

    if export:
        done = export_sheet(opened, name, export, question)
        say(f"Wrote {export}: {count(done.answers, 'answer')} in {count(done.rows, 'row')}.")
        if done.ungraded:
            say(f"Left out until you run `grade`: {count(done.ungraded, 'student')}.")
        say(f"Fill in the marks ({done.unmarked} to go) and any comments, save as CSV, then run:")
        say(f"  autograder mark {name} --import {export}")
    elif sheet:
        entered = import_sheet(opened, name, sheet)
        say(f"Updated {count(entered.changed, 'answer')}; {entered.awaited} still to mark.")
        if entered.skipped:
            listed = "".join(f"\n  {problem}" for problem in entered.skipped)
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
    from autograder.grading.feedback import write_pages
    from autograder.pages.render import count

    if archive and student:
        raise UserError("--zip holds the whole class's feedback. Leave out --student.")
    opened = course_in(course)
    name = opened.assignment(assignment)
    written = write_pages(opened, name, student)
    pages = [page for _, own in written for page in own]
    if not pages:
        raise UserError(f"Nobody's work on {name} is graded. Run `autograder grade {name}` first.")
    say(f"Wrote {count(len(pages), 'page')}{', such as' if pages[1:] else ':'} {pages[0]}")
    ungraded = Counter(work.status for work, _ in written if work.score is None)
    for status, students in ungraded.items():
        say(f"No score on the pages of {count(students, 'student')}: {status}.")
    if awaiting := sum(bool(work.awaited) for work, _ in written if work.score is not None):
        say(f"Manual marks are still to come for {count(awaiting, 'student')}; the pages say so.")
    if archive:
        from autograder.grading.returns import write_feedback_zip

        for line in write_feedback_zip(opened, name, archive):
            say(line)
        say(f"Wrote {archive}")


@app.command()
def report(assignment: AssignmentArgument, course: CourseOption = None) -> None:
    """Write the staff's page on how the class did."""
    from autograder.grading.report import write_report

    opened = course_in(course)
    say(f"Wrote {write_report(opened, opened.assignment(assignment))}")
