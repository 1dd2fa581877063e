"""`release`: proves an assignment's checks, then writes the student and solution versions."""

from collections.abc import Mapping

from autograder.authoring.advice import advice
from autograder.authoring.leaks import leaks, repeated_lines, slips
from autograder.authoring.proof import prove
from autograder.authoring.runtime import uninstalled, with_runtime
from autograder.course.folder import Course
from autograder.course.generated import Leftovers, write_generated
from autograder.course.source import for_judge
from autograder.errors import UserError
from autograder.gradebook.book import reading, writing
from autograder.gradebook.standings import bonus_questions
from autograder.gradebook.versions import NextVersion, read_next, register
from autograder.grading.batch import alone
from autograder.judge.notebook.versions import blank, version, worked
from autograder.records import Assignment, Record
from autograder.sandbox.outside.host import obstacle


class Released(Record, frozen=True):
    version: NextVersion
    files: tuple[str, ...]  # that students get
    bonus: float  # points
    remarks: tuple[str, ...]  # on the tests
    leftovers: tuple[Leftovers, ...]


def release(course: Course, name: str, renamed: Mapping[str, str] = {}) -> Released:
    """If the assignment is refused, nothing has changed."""
    course.refuse_overlaps()
    with alone(course):
        with reading(course, details=False) as book:
            ledger = book.ledger(name)
            if course.native and not ledger.version:  # it may be an assignment under a new name
                book.refuse_lost_source()
            latest = read_next(ledger, releasing=True, stated=renamed)
        assignment = for_judge(course, latest.source, confined=not obstacle())
        # A course written for stock nbgrader may repeat a solution's line on purpose.
        repeats = list(repeated_lines(latest.source))
        problems = [*leaks(assignment), *slips(latest.source), *(repeats if course.native else [])]
        remarks = [*advice(course, assignment), *([] if course.native else repeats)]
        if not problems:
            found = prove(assignment)
            problems, remarks = found.problems, remarks + found.remarks
        if problems:
            problems = [*uninstalled(assignment.source, folders(assignment)[1]), *problems]
            listed = "".join(f"\n  {problem}" for problem in problems)
            raise UserError(f"{course.path('source', name)} was not released:{listed}")
        # The gradebook comes first, so that no score stays final once students have new files.
        with writing(course, name) as book:
            register(book.ledger(name), latest)
            bonus = sum(question.points for question in bonus_questions(book.ledger(name)))
        students, solutions = folders(assignment)
        leftovers = (
            write_generated(course, "solution", name, solutions),
            write_generated(course, "release", name, students),
        )
    return Released(latest, tuple(sorted(students)), bonus, tuple(remarks), leftovers)


def folders(assignment: Assignment) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Return the files of the release, and of the worked solutions."""
    files, source = assignment.files, assignment.source
    students, solutions = files | version(source, blank), files | version(source, worked)
    return with_runtime(students), with_runtime(solutions)
