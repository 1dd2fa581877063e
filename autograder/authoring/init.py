"""`init`: a new course with two small assignments."""

from pathlib import Path

from autograder.course.files import walk, write_file
from autograder.course.gitignore import PATTERNS, add_patterns
from autograder.errors import UserError

STARTER = Path(__file__).parent.parent / "starter"


def init(folder: Path) -> None:
    files = {name: Path(entry).read_bytes() for name, entry in walk(STARTER, ["__pycache__"])}
    if taken := [name for name in files if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} exists already. Start the course in another folder.")
    for name, content in files.items():
        write_file(folder / name, content)
    add_patterns(folder, [*PATTERNS, ".ipynb_checkpoints"])
