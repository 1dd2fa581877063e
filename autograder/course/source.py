"""An assignment's source folder, as records that a judge can use."""

import importlib.util
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from msgspec.structs import replace

from autograder.course.exercises import with_files
from autograder.course.files import read_folder
from autograder.course.folder import NBGRADER_FILE, Course, Step
from autograder.course.handout import handout, is_handed_out
from autograder.errors import UserError
from autograder.judge.notebook.companions import is_companion, without_outputs
from autograder.records import RUNTIME, Assignment, Source, digest

COPIES = {"__pycache__", ".ipynb_checkpoints"}
# Our code that reads a source.
READERS = (
    "nbgrader/prepare.py",
    "nbgrader/markers.py",
    "nbgrader/exercise_files.py",
    "exercises.py",
    "imports.py",
    "../roles.py",
)


def read_source(course: Course, name: str, notebooks: Sequence[str] | None = None) -> Source:
    """Read the named notebooks, or else those that `release` would hand out."""
    from autograder.course.nbgrader.exercise_files import exercise_files
    from autograder.course.nbgrader.prepare import prepare

    if notebooks is None:
        notebooks = handout(course, name, (), releasing=True).notebooks
    folder = course.path("source", name)
    if not notebooks and any(path.endswith(".ipynb") for path in given_files(course, folder)):
        raise UserError(f"{folder} has only companion notebooks. Add the one that is graded.")
    paths = [folder / f"{notebook}.ipynb" for notebook in notebooks]
    source = Source(name, tuple(prepare(course, name, path) for path in paths))
    files = exercise_files(course, source, _handed_out(course, name), _replaceable(course, name))
    return Source(name, with_files(source.notebooks, files))


def _handed_out(course: Course, name: str) -> dict[str, bytes]:
    """Compiled files and checkpoints hold solutions, whatever a course has set to be ignored."""
    files = given_files(course, course.path("source", name))
    return {path: it for path, it in files.items() if COPIES.isdisjoint(path.split("/"))}


def given_files(course: Course, folder: Path) -> dict[str, bytes]:
    """Return the data, helper modules and companion notebooks in a source or release folder."""
    given = {}
    for name, content in read_folder(course, folder).items():
        if name.endswith(".ipynb"):
            if is_handed_out(name) and is_companion(content):
                given[name] = without_outputs(content)
        elif name != RUNTIME:
            given[name] = content
    return given


def inputs_digest(course: Course, name: str, notebooks: Sequence[str]) -> str:
    """Return a digest of the source's files, and of those that nbgrader adds to them."""
    folder = course.path("source", name)
    ends = [course.option("IncludeHeaderFooter", end, "") for end in ("header", "footer")]
    paths = [folder / f"{notebook}.ipynb" for notebook in notebooks]
    paths += [course.home / NBGRADER_FILE, *(course.root / it for it in ("autotests.yml", *ends))]
    contents = [path.read_bytes() for path in paths if path.is_file()]
    return digest(notebooks, contents, given_files(course, folder))


def reader_digest() -> str:
    """Return a digest of what reads a source: our code, nbgrader, and this machine's settings."""
    paths = [Path(__file__).parent / name for name in READERS]
    paths += [Path(folder, NBGRADER_FILE) for folder in jupyter_config_path()]
    if (nbgrader := importlib.util.find_spec("nbgrader")) and nbgrader.origin:
        paths.append(Path(nbgrader.origin).with_name("_version.py"))  # it is slow to import
    return digest([path.read_bytes() for path in paths if path.is_file()])


def source_fingerprint(source: Source, files: Mapping[str, bytes]) -> str:
    """Return a digest of what the author wrote: every cell, its role and points, and the files."""
    notebooks = [
        (
            notebook.name,
            notebook.kernel,
            [replace(cell, earlier=(), former_ids=()) for cell in notebook.own_cells],
        )
        for notebook in source.notebooks
    ]
    return digest(notebooks, files)[:16]


def settings_fingerprint(course: Course, name: str) -> str:
    """Return a digest of the settings that can change an automatic score."""
    readable = course.option("Autograder", "readable", course.settings.readable)
    folders = [str(folder) for folder in readable]  # as written, so that a course can be moved
    parts = [course.limits, folders, course.ignored, _replaceable(course, name)]
    if not _follows_through(course, name):
        parts.append("no follow-through")
    return digest(*parts)[:16]


def for_judge(course: Course, source: Source, confined: bool) -> Assignment:
    steps: list[Step] = ["source", "solution", "submitted", "autograded", "feedback"]
    private = [course.root, course.gradebook, Path(tempfile.gettempdir())]
    private += [course.path(step, ".") for step in steps]
    files, exercises = _handed_out(course, source.name), source.exercise_files
    return Assignment(
        source,
        {path: content for path, content in files.items() if path not in exercises},
        course.limits,
        _replaceable(course, source.name),
        confined,
        tuple(str(path.resolve()) for path in private),
        tuple(course.readable),
        _follows_through(course, source.name),
    )


def _follows_through(course: Course, name: str) -> bool:
    own = course.settings.of(name).follow_through
    whole = course.option("Autograder", "follow_through", course.settings.follow_through)
    return bool(whole if own is None else own)


def _replaceable(course: Course, name: str) -> tuple[str, ...]:
    return tuple(course.option("Autograde", "exclude_overwriting", {}).get(name, []))
