"""What `status` says."""

from collections.abc import Iterator

from autograder.cli.show.words import some, still_open, untimed, when
from autograder.course.folder import Course
from autograder.gradebook import standings as are
from autograder.grading.status import AssignmentStatus, CourseStatus

STEPS = {
    "release again": "autograder release {0}  (the source has changed)",
    "release": "autograder release {0}",
    "hand out": "autograder publish {0}, or hand out release/{0} through your LMS",
    "serve": "autograder serve, so that students can hand in",
    "collect": "autograder collect {0}",
    "collect a download": "autograder collect {0} DOWNLOAD.zip",
    "grade": "autograder grade {0}",
    "mark": "autograder mark {0}",
    "confirm": "autograder adjust {0} QUESTION --student ID, with --points N or --automatic",
    "feedback": "autograder feedback {0}",
    "export": "autograder export {0} --into GRADEBOOK.csv -o UPLOAD.csv",
    "publish feedback": "autograder publish {0} --feedback, and autograder export {0}",
}


def status(course: Course, found: CourseStatus, with_names: bool) -> Iterator[str]:
    for it in found.assignments:
        yield from _assignment(course, it, with_names)
    for name in found.without_source:
        yield f"The gradebook has work on {name}, whose source is gone. Was the folder renamed?"
    if not found.assignments:
        yield f"{course.path('source', '.')} has no assignment yet. Add a folder with a notebook."
    counting = {name for name, it in course.settings.assignments.items() if it.weight}
    if strays := sorted(counting.difference(course.assignments())):
        yield f"course_config.py has settings for folders that are not there: {some(strays)}"


def _assignment(course: Course, it: AssignmentStatus, with_names: bool) -> Iterator[str]:
    due = f"due {when(course, it.due)}" if it.due else "no due date"
    origin = " (set in nbgrader, not in course_config.py)" if it.is_due_from_nbgrader else ""
    yield f"{it.name}: {due}{origin}"
    if it.students.keys() - {are.MISSING}:
        for state, who in [*sorted(it.students.items()), ("late", list(it.lateness.late))]:
            names = f": {some(who, 50)}" if with_names and state != are.GRADED else ""
            if who:
                yield f"  {len(who):>5} {state}{names}"
    yield from (f"  {line}" for line in untimed(it.name, it.lateness))
    if it.uncollected:
        advice = f"autograder collect {it.name}"
        yield f"  {it.uncollected:>5} in the exchange and not collected: {advice}"
    if it.unlisted:
        yield f"  Not on the roster: {some(it.unlisted)}. See `autograder match --help`."
    if it.unconfirmed:
        marks = [f"{question} of {student}" for student, question in it.unconfirmed]
        yield f"  Set by staff before the work or its score changed, so confirm: {some(marks)}."
    yield f"  Next: {_next_step(course, it)}"


def _next_step(course: Course, it: AssignmentStatus) -> str:
    if it.next_step == "wait" and it.still_open:
        return f"wait. {still_open(course, it.name, it.still_open)}"
    if it.next_step == "settle":
        settled = (are.GRADED, are.MISSING, are.EXCUSED)
        stuck = sorted(
            who for state, own in it.students.items() if state not in settled for who in own
        )
        return (
            f"autograder report {it.name}  (it says why {some(stuck, 3)} could not be graded; "
            "`adjust` sets a mark by hand)"
        )
    return STEPS[it.next_step].format(it.name)
