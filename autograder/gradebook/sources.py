"""An assignment's current source, as records that a judge can use."""

import tempfile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.files import read_folder
from autograder.course.folder import NBGRADER_FILE, Course, Step
from autograder.gradebook.database import Database
from autograder.records import Assignment, Notebook, Source, digest


def source_key(course: Course, name: str) -> str:
    """Changes whenever the source, or anything that nbgrader adds to it, does."""
    extras = [
        Path(__file__).parents[1] / "course" / "nbgrader" / "prepare.py",
        Path(__file__).parents[1] / "course" / "exercises.py",
        Path(__file__).parents[1] / "roles.py",
        course.home / NBGRADER_FILE,
        course.root / "autotests.yml",
        *(
            course.root / course.option("IncludeHeaderFooter", end, "")
            for end in ("header", "footer")
        ),
    ]
    return digest(
        read_folder(course, course.path("source", name)),
        [path.read_bytes() for path in extras if path.is_file()],
    )


def registered_source(db: Database, name: str) -> Source | None:
    """The source as it was when last released or graded."""
    row = db.execute("SELECT record FROM autograder_master WHERE assignment = ?", [name]).fetchone()
    return msgspec.json.decode(row[0], type=Source) if row else None


def current_source(course: Course, db: Database, name: str) -> tuple[Source, str]:
    """The source as it is now, and its key. nbgrader is loaded only if it has changed."""
    before, key = registered_source(db, name), source_key(course, name)
    row = db.execute("SELECT key FROM autograder_master WHERE assignment = ?", [name]).fetchone()
    if before and row[0] == key:
        return before, key
    source = read_source(course, name)
    known = {notebook.name: notebook for notebook in before.notebooks} if before else {}
    notebooks = tuple(_remember(new, known.get(new.name)) for new in source.notebooks)
    return replace(source, notebooks=notebooks), key


def read_source(course: Course, name: str) -> Source:
    from autograder.course.nbgrader.prepare import prepare

    paths = sorted(course.path("source", name).glob("[!.]*.ipynb"))
    return Source(name, tuple(prepare(course, name, path) for path in paths))


def _remember(new: Notebook, old: Notebook | None) -> Notebook:
    """Students keep the release that they fetched, and its text is not their edit."""
    before = {cell.grade_id or cell.id: cell for cell in old.cells} if old else {}
    cells = []
    for cell in new.cells:
        was = before.get(cell.grade_id or cell.id)
        texts = {was.released, *was.earlier} - {cell.released} if was else set()
        cells.append(replace(cell, earlier=tuple(sorted(texts))))
    return replace(new, cells=tuple(cells))


def for_judge(course: Course, source: Source, confined: bool) -> Assignment:
    files = read_folder(course, course.path("source", source.name))
    steps: list[Step] = ["source", "solution", "submitted", "autograded", "feedback"]
    private = [course.root, course.gradebook, Path(tempfile.gettempdir())]
    private += [course.path(step, ".") for step in steps]
    return Assignment(
        source,
        {name: content for name, content in files.items() if not name.endswith(".ipynb")},
        course.limits,
        tuple(course.option("Autograde", "exclude_overwriting", {}).get(source.name, [])),
        confined,
        tuple(str(path.resolve()) for path in private),
        tuple(course.readable),
    )
