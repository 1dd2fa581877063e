"""Works out which answer cells each question judges. Everything else reads the result."""

from collections.abc import Sequence

from msgspec.structs import replace

from autograder.checks.uses import STUDENT_NAME
from autograder.course.imports import taken_from
from autograder.judge.notebook import texts
from autograder.records import Cell, Exercise, Notebook
from autograder.roles import ANSWERS, checked_names


def with_files(notebooks: Sequence[Notebook], files: Sequence[Cell]) -> tuple[Notebook, ...]:
    """Give each notebook the exercise files that it uses. The first gets any that none uses."""
    used = [_files_used(notebook, files) for notebook in notebooks]
    if used:
        used[0] += [file for file in files if not any(file in it for it in used)]
    return tuple(map(_with_files, notebooks, used))


def _files_used(notebook: Notebook, files: Sequence[Cell]) -> list[Cell]:
    users, found = list(notebook.cells), []
    for user in users:  # it grows, because one file may import another
        if user.cell_type == "code":
            new = [it for it in files if it not in found and taken_from(it, user.source)]
            found += new
            users += new
    return found


def _with_files(notebook: Notebook, files: list[Cell]) -> Notebook:
    """Put each file above the first question that judges it, or else above the first task."""
    if not files:
        return notebook
    exercises = with_exercises(replace(notebook, cells=(*files, *notebook.cells))).exercises
    cells = list(notebook.cells)
    for file in files:
        questions = {it.question for it in exercises if file.grade_id in it.answers}
        judges = [n for n, it in enumerate(cells) if it.grade_id in questions]
        tasks = [n for n, it in enumerate(cells) if it.role == "task"]
        cells.insert([*judges, *tasks, len(cells)][0], file)
    metadata = {**notebook.metadata, "autograder": {"files": sorted(it.file for it in files)}}
    return with_exercises(replace(notebook, cells=tuple(cells), metadata=metadata))


def with_exercises(notebook: Notebook) -> Notebook:
    """Return the notebook with an exercise for each graded cell."""
    cells = notebook.cells
    # Cells are known by their position here. This holds the names that each code answer defines.
    defined = {
        n: _imported(cell, cells) if cell.file else texts.global_names(cell.source)
        for n, cell in enumerate(cells)
        if cell.role in ANSWERS and cell.cell_type == "code"
    }
    judged = {n: _judged(cells, defined, n) for n, cell in enumerate(cells) if cell.automatic}
    _add_helpers(cells, defined, judged)
    exercises = []
    for n, cell in enumerate(cells):
        answers: tuple[str, ...] = ()
        names: set[str] = set()
        if cell.role == "manual":
            answers, names = (cell.grade_id,), texts.asks_for(cell)
        elif cell.automatic:
            answers = tuple(cells[answer].grade_id for answer in sorted(judged[n]))
            names = set().union(*judged[n].values())
        if cell.graded:
            exercises.append(Exercise(cell.grade_id, cell.points, answers, tuple(sorted(names))))
    return replace(notebook, exercises=tuple(exercises))


def _imported(file: Cell, cells: tuple[Cell, ...]) -> set[str]:
    """Return the names by which the notebook, and its other files, know what is in a file."""
    code = (it.source for it in cells if it.cell_type == "code" and it is not file)
    return set().union(*(taken_from(file, it) for it in code))


def questions_by_answer(notebook: Notebook) -> list[tuple[Cell, list[Cell]]]:
    """Return each cell of code for tests to try, with the check and test cells that judge it."""
    cells = {cell.grade_id: cell for cell in notebook.cells}
    return [
        (cell, [cells[it.question] for it in notebook.exercises if cell.grade_id in it.answers])
        for cell in notebook.cells
        if cell.role == "answer" and cell.cell_type == "code"
    ]


def _judged(
    cells: tuple[Cell, ...], defined: dict[int, set[str]], question: int
) -> dict[int, set[str]]:
    """Return the answers that a check or test is about, each with the names taken from it."""
    source = cells[question].source
    above = [n for n in defined if n < question]
    nearest = _nearest(cells, question)

    def find(names: set[str]) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {}
        for name in names:
            owners = [n for n in above if name in defined[n]]
            # The files of a package share its name, and a cell can replace what they define.
            for owner in [n for n in owners if not cells[n].file][-1:] or owners:
                found.setdefault(owner, set()).add(name)
        return found

    if cells[question].role == "check":
        names = {name.partition(".")[0] for name in checked_names(source)}
        by_id = {n: set[str]() for n in above if cells[n].grade_id in names}
        found = find(names) or by_id or find(set(STUDENT_NAME.findall(source)))
    else:
        found = find(texts.used_names(source) - texts.global_names(source))
        # A test of a new answer often calls older ones, which have had tests of their own.
        new = {n: names for n, names in found.items() if n > _previous_test(cells, question)}
        found = new or found
    return found or {n: texts.asks_for(cells[n]) for n in nearest}


def _previous_test(cells: tuple[Cell, ...], position: int) -> int:
    return max((n for n in range(position) if cells[n].automatic), default=-1)


def _nearest(cells: tuple[Cell, ...], question: int) -> list[int]:
    """Return the last answers above a question that have no check or test between them."""
    answers = [
        n for n in range(question) if cells[n].role == "answer" and cells[n].cell_type == "code"
    ]
    answers = [n for n in answers if not cells[n].file] or answers
    start = _previous_test(cells, answers[-1]) if answers else -1
    return [n for n in answers if n > start]


def _add_helpers(
    cells: tuple[Cell, ...], defined: dict[int, set[str]], judged: dict[int, dict[int, set[str]]]
) -> None:
    """Give an answer that no question names to the first question that uses it, or the next."""
    for helper in reversed(defined):  # from the end, because a helper may have its own helper
        if cells[helper].role != "answer" or any(helper in it for it in judged.values()):
            continue
        later = [question for question in judged if question > helper]
        users = (
            question
            for question in later
            if any(
                defined[helper] & texts.used_names(cells[n].source)
                for n in (question, *judged[question])
            )
        )
        if later:
            judged[next(users, later[0])][helper] = set()
