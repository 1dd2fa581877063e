"""Remembers that an assignment passed its proof, until anything changes that the proof rests on."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec

from autograder.course.files import LITTER, walk, write_file
from autograder.course.folder import Course
from autograder.judge.notebook import texts
from autograder.records import Assignment, Record, digest
from autograder.sandbox.outside.host import abi_cap
from autograder.sandbox.outside.kernels import LIST_LIBRARIES, Kernel, find_kernel

PACKAGE = Path(__file__).parent.parent
# A module that is installed as editable, or is on PYTHONPATH, changes without a new version.
LIST_OWN_MODULES = """
import importlib.util
for name in sys.stdin.read().split():
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    for path in (spec.submodule_search_locations or [spec.origin]) if spec else ():
        if os.path.isabs(path) and not path.startswith(os.path.dirname(os.__file__) + os.sep):
            if os.path.basename(os.path.dirname(path)) not in ("site-packages", "dist-packages"):
                print(path)
"""


class Proved(Record, frozen=True):
    key: str
    remarks: tuple[str, ...]


def proof_key(course: Course, assignment: Assignment) -> str:
    """Return a digest of all that can change what a proof finds, or "" if some cannot be read."""
    pythons = [find_kernel(it) for it in sorted({it.kernel for it in assignment.source.notebooks})]
    judges = Kernel((sys.executable,), dict(os.environ))  # the tests themselves run there
    modules = _imported(assignment)
    try:
        libraries = [_libraries(it, modules) for it in (*pythons, judges)]
        shared_data = [_listing(Path(it)) for it in assignment.readable]
    except (OSError, subprocess.CalledProcessError):
        return ""
    code = [path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))]
    return digest(assignment, course.native, shared_data, pythons, libraries, code, abi_cap())


def recall(course: Course, name: str, key: str) -> Proved | None:
    try:
        proved = msgspec.json.decode(_path(course, name).read_bytes(), type=Proved)
    except (OSError, msgspec.DecodeError):
        return None
    return proved if key and proved.key == key else None


def remember(course: Course, name: str, proved: Proved) -> None:
    write_file(_path(course, name), msgspec.json.encode(proved))


def forget(course: Course, name: str) -> None:
    _path(course, name).unlink(missing_ok=True)


def _path(course: Course, name: str) -> Path:
    return course.root / ".autograder" / "proved" / f"{name}.json"


def _imported(assignment: Assignment) -> list[str]:
    """Return the top-level modules that the code imports, even where it can do without them."""
    cells = (cell for notebook in assignment.source.notebooks for cell in notebook.cells)
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    code += [it.decode(errors="replace") for n, it in assignment.files.items() if n.endswith(".py")]
    names = set(re.findall(r"%load_ext +(\w+)", "\n".join(code)))
    trees = filter(None, (texts.parse(text) for text in code if "import" in text))
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return sorted({name.partition(".")[0] for name in names})


def _libraries(python: Kernel, modules: list[str]) -> list[object]:
    """Return each library's version, and the files of the modules that have none to go by."""
    done = subprocess.run(
        [*python.command, "-c", LIST_LIBRARIES + LIST_OWN_MODULES],
        input=" ".join(modules),
        env=python.environment,
        cwd="/",  # `-c` would find modules in the working folder, and a notebook does not
        capture_output=True,
        errors="replace",
        check=True,
    )
    lines = sorted(set(done.stdout.splitlines()))
    return [(it, _listing(Path(it))) if os.path.isabs(it) else it for it in lines]


def _listing(path: Path) -> list[tuple[bytes, int, int]]:
    """Return each file's name, size and time of change. Shared data can be too large to read."""
    if path.is_dir():
        files = [Path(entry) for _, entry in walk(path, LITTER, follow_links=True)]
    else:
        files = [path]
    found = ((os.fsencode(it), it.stat()) for it in files if it.exists())
    return [(name, about.st_size, about.st_ctime_ns) for name, about in found]
