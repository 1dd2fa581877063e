"""What students get is current, and runs in a real kernel with public packages alone."""

import json
import shutil
import sysconfig
import venv
from pathlib import Path

import nbclient
import nbformat
import pytest
from authoring import save
from harness import ROOT

from autograder.authoring.release import folders
from autograder.course.files import read_folder
from autograder.course.folder import open_course
from autograder.course.source import for_judge, read_source

COURSE = open_course(ROOT)
NAMES = COURSE.assignments()
OURS_ONLY = ["autograder", "nbgrader", "msgspec", "pandas", "typer", "nh3", "filelock", "xdist"]


@pytest.mark.parametrize("name", NAMES)
def test_release_and_solutions_are_current(name):
    expected = folders(for_judge(COURSE, read_source(COURSE, name), confined=False))
    for step, files in zip(("release", "solution"), expected, strict=True):
        found = read_folder(COURSE, COURSE.path(step, name))
        stale = [path for path in files.keys() | found.keys() if files.get(path) != found.get(path)]
        assert not stale, f"Run `autograder release {name}`."


@pytest.fixture(scope="module")
def jupyter_path(tmp_path_factory):
    """Holds a kernel that has a student's packages, and not autograder or what it depends on."""
    folder = tmp_path_factory.mktemp("student")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(name in entry.name for name in OURS_ONLY):
            (packages / entry.name).symlink_to(entry)
    argv = [str(folder / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "student", "env": {"OMP_NUM_THREADS": "1"}}
    save(folder / "kernels/student/kernel.json", spec)
    return str(folder)


@pytest.mark.parametrize("step", ["release", "solution"])
@pytest.mark.parametrize("name", NAMES)
def test_it_runs_without_the_package(name, step, jupyter_path, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", jupyter_path)
    folder = shutil.copytree(COURSE.path(step, name), tmp_path / name)
    notebook = nbformat.read(folder / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    notebook.cells.append(
        nbformat.v4.new_code_cell("import autograder; print(autograder.__file__)")
    )
    options = {"kernel_name": "student", "resources": {"metadata": {"path": str(folder)}}}
    nbclient.NotebookClient(notebook, **options).execute()

    assert notebook.cells[-1].outputs[0].text.strip() == str(folder.resolve() / "autograder.py")
    for cell in notebook.cells:
        assert all(it.output_type != "error" for it in cell.get("outputs", [])), cell.source
        if cell.source.startswith("%%check"):
            panel = cell.outputs[0].data
            assert "text/html" in panel
            assert panel["text/plain"][0] in ("✗" if step == "release" else "✓•"), cell.source
    assert step == "release" or "image/png" in json.dumps(notebook)
