"""`release`: proves an assignment's checks, then writes the student and solution versions."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from autograder.authoring import audit
from autograder.authoring.runtime import added_files
from autograder.checks.declarations import read_check
from autograder.course.folder import Course
from autograder.course.generated import Leftovers, write_generated
from autograder.course.source import for_judge
from autograder.errors import UserError
from autograder.gradebook.book import reading, writing
from autograder.gradebook.standings import bonus_questions
from autograder.gradebook.versions import NextVersion, read_next, register
from autograder.grading.batch import alone
from autograder.judge.notebook import texts
from autograder.judge.notebook.versions import blank, version, worked
from autograder.judge.workers.pool import Pool
from autograder.records import Assignment, Cell, Record, Result, Source, Submission
from autograder.sandbox.outside.host import obstacle

TELLING = 25  # characters; a shorter line can be anywhere by chance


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
        repeats = list(_repeated_lines(latest.source))
        problems = [*_leaks(assignment), *(repeats if course.native else [])]
        remarks = [] if course.native else repeats
        if not problems:
            _prove(assignment, problems, remarks)
        if problems:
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
    files, source = assignment.files | added_files(assignment), assignment.source
    return files | version(source, blank), files | version(source, worked)


def _cells(source: Source) -> list[Cell]:
    return [cell for notebook in source.notebooks for cell in notebook.cells]


def _secrets(cell: Cell) -> set[str]:
    removed = texts.lines(cell.source) - texts.lines(cell.released)
    common = ("import ", "from ", "#", "@pytest", "def test", "raise ")
    return {line for line in removed if len(line) >= TELLING and not line.startswith(common)}


def _leaks(assignment: Assignment) -> Iterator[str]:
    cells = _cells(assignment.source)
    secrets = {line: cell for cell in cells for line in _secrets(cell)}
    for name, content in assignment.files.items():
        if b"\0" not in content[:1000]:
            text = content.decode(errors="replace")
            found = [line for line in secrets if line in text]
            # A helper module may share one line with a solution by chance.
            if len(found) > (1 if name.endswith(".py") else 0) or "BEGIN SOLUTION" in text:
                example = f" (`{found[0]}`)" if found else ""
                yield f"{name} would give students hidden code{example}. Move it."
    for notebook in assignment.source.notebooks:
        loaded = False
        for cell in notebook.cells:
            loaded |= cell.cell_type == "code" and "_ext autograder" in cell.released
            if cell.role != "check":
                continue
            if not loaded:
                yield f"{cell.grade_id} needs `%load_ext autograder` in a cell above it."
                loaded = True
            try:
                read_check(cell.source, cell.released)
                shown = read_check(cell.released, cell.released)
            except SyntaxError as error:
                yield f"{cell.grade_id}, line {error.lineno}: {error.msg}"
            else:
                if shown.mistakes or shown.alternatives or shown.equivalents:
                    yield f"{cell.grade_id} shows other answers. Move them to its hidden part."


def _repeated_lines(source: Source) -> Iterator[str]:
    cells = _cells(source)
    for cell in cells:
        # Tests have many lines in common, hidden or not.
        others = [it for it in cells if not (cell.automatic and it.automatic)]
        shown = set().union(*(texts.lines(it.released) for it in others))
        for line in sorted(_secrets(cell) & shown):
            yield f"Students can read this line of {cell.grade_id} in another cell: {line}"


def _prove(assignment: Assignment, problems: list[str], remarks: list[str]) -> None:
    source = assignment.source
    solved = Submission(version(source, worked))
    with Pool(assignment, 1) as pool, Pool(_as_students_have_it(assignment), 1) as visible_pool:
        has_checks = any(cell.role == "check" for cell in _cells(source))
        with ThreadPoolExecutor(1) as thread:
            visible = thread.submit(visible_pool.judge, solved) if has_checks else None
            problems += _failures("The solution", pool.judge(solved).result)
            if problems:
                return
            unanswered = pool.judge(Submission(version(source, blank))).result
            problems += audit.declared_answers(source, pool, seeds=1)
        if visible:
            problems += _failures("Without the hidden part, the solution", visible.result().result)
    if unanswered.status != "graded":
        problems.append(f"The blank notebook cannot be graded: {unanswered.reason}")
    roles = {(it.name, cell.grade_id): cell.role for it in source.notebooks for cell in it.cells}
    for mark in unanswered.marks:
        if mark.score:
            text = f"The blank notebook earns {mark.score:g} in {mark.grade_id}"
            passed = ", ".join(repr(it.label) for it in mark.outcomes if it.passed and it.points)
            if roles[mark.notebook, mark.grade_id] == "check":
                problems.append(f"{text}. Tighten {passed}, or give it points(0).")
            else:
                remarks.append(f"{text}, so everyone does.")


def _as_students_have_it(assignment: Assignment) -> Assignment:
    def shown(cell: Cell) -> Cell:
        return replace(cell, source=cell.released, points=0) if cell.role == "check" else cell

    source = assignment.source
    notebooks = tuple(replace(it, cells=tuple(map(shown, it.cells))) for it in source.notebooks)
    return replace(assignment, source=replace(source, notebooks=notebooks))


def _failures(who: str, result: Result) -> Iterator[str]:
    if result.status != "graded":
        yield f"{who} cannot be graded: {result.reason}"
    for mark in result.marks:
        for outcome in mark.outcomes:
            if not outcome.passed:
                why = outcome.reason or f"it earns {mark.score:g} of {mark.max_score:g}"
                yield f"{who} fails {mark.grade_id}: {why}"
    yield from (f"{who}: {note.text}" for note in result.notes if note.attention)
