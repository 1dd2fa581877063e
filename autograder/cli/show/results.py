"""What `export`, `feedback` and `publish` say."""

from collections import Counter
from collections.abc import Iterator, Sequence

from autograder.cli.show.words import count, listed, still_open, untimed, when
from autograder.course.folder import Course
from autograder.gradebook.standings import AWAITING, CHANGED, UNGRADED
from autograder.grading.export import Caveat
from autograder.grading.feedback import Pages
from autograder.grading.fill import Filled, FilledColumn
from autograder.grading.publish import FeedbackPublished, Published
from autograder.grading.returns import Zipped

HOW = {
    "Moodle": "In Moodle, upload the worksheet first. Then choose the grading action that uploads "
    "feedback files in a zip.",
    "Canvas": "In Canvas, choose Re-Upload Submissions on the assignment's page.",
    "Brightspace": "In Brightspace, choose Add Feedback Files on the page of submissions.",
}


def caveats(found: Sequence[Caveat]) -> Iterator[str]:
    for it in found:
        if it.source_changed:
            yield f"{it.assignment}: the source has changed since these scores were graded."
        lines = list(untimed(it.assignment, it.lateness))
        if lines and found[1:]:
            yield f"{it.assignment}:"
        yield from lines


def filled(done: Filled) -> Iterator[str]:
    yield from (*done.sheet.remarks, *done.sheet.skipped)
    for column in done.columns:
        yield from _column(done, column)
    yield from listed("No column is named like", done.without_column)
    yield from caveats(done.caveats)


def _column(done: Filled, it: FilledColumn) -> Iterator[str]:
    how = [f"scaled from {it.max_score:g} to {most:g}" for most in sorted(filter(None, it.scales))]
    if None in it.scales:
        how.append(f"not scaled: {done.sheet.table.path.name} gives no maximum (see --out-of)")
    filled = f"Filled {len(it.values)} of {len(done.sheet.people)} rows of {it.heading!r}"
    yield ", ".join([filled, *how]) + "."
    everyone = len(done.sheet.people)
    yield from listed("Left alone, no submission fits", it.strangers, everyone)
    for cause, students in it.left_alone.items():
        yield from listed(f"Left alone, {cause}", students, everyone)
    yield from listed("Cut to the maximum, as Moodle ignores a higher mark", it.cut, everyone)
    replaced = [f"{student} ({old} to {new})" for student, old, new in it.replaced]
    yield from listed("Replaced another mark", replaced, everyone)
    yield from listed("Matched by name alone", it.by_name, 10)
    if it.absent:
        yield "Handed in, but NOT in the file:"
        yield from (f"  {student}: {why}" for student, why in it.absent.items())
        yield (
            "  Load a class list with names and ids (autograder roster FILE), then say whose each "
            "is: autograder match ASSIGNMENT ID STUDENT"
        )


def pages(written: Sequence[Pages]) -> Iterator[str]:
    paths = [path for it in written for path in it.paths]
    yield f"Wrote {count(len(paths), 'page')}{', such as' if paths[1:] else ':'} {paths[0]}"
    statuses = Counter(it.standing.status for it in written if it.standing.score is None)
    for status, students in statuses.items():
        yield f"No score on the pages of {count(students, 'student')}: {status}."
    if awaiting := sum(it.standing.status == AWAITING for it in written):
        yield f"Manual marks are still to come for {count(awaiting, 'student')}; the pages say so."


def zipped(course: Course, assignment: str, done: Zipped) -> Iterator[str]:
    yield f"Wrote {done.path}, with {count(done.pages, 'page')}."
    yield from (HOW[system] for system in done.systems if done.pages)
    if not done.systems:
        yield "This work came from no LMS that takes a zip back, so it has a folder per student."
    for status, students in done.held_back.items():
        yield from listed(f"Not in it ({status})", students)
    if done.held_back.keys() & {UNGRADED, CHANGED}:
        yield f"Run `autograder grade {assignment}`, and then this again."
    yield from listed("Not in it (no file came from them through the LMS)", done.unaddressed)
    yield from listed("Not in it (their group gets one member's page)", done.served)
    if done.still_open:
        yield f"Do not upload it yet: {still_open(course, assignment, done.still_open)}"


def published(course: Course, done: Published) -> Iterator[str]:
    name = done.assignment
    due = f"due {when(course, done.due)}" if done.due else "with no due date"
    yield f"Published {name}, {due}."
    if done.is_stale:
        yield f"The source is newer than this release: autograder release {name}"
    if done.is_again:
        yield "Students who have fetched it keep their own notebooks."
    if course.settings.url:
        yield f"Students find it at {course.settings.url}, while `autograder serve` runs."
    if done.exchange:
        yield f"Students run: autograder fetch {name} --exchange {done.exchange}"


def feedback_published(done: FeedbackPublished) -> Iterator[str]:
    yield f"Students with feedback on {done.assignment}: {done.students}."
    for status, students in done.held_back.items():
        yield from listed(f"Held back, {status}", students)
    yield from listed("No notebook came from them through the exchange", done.unaddressed)
    yield from listed("Published, but still awaiting manual marks", done.awaiting)
    yield from listed("The site shows it once their extension has ended", done.waiting)
    if done.through_exchange:
        yield f"Students run: autograder fetch {done.assignment}"
