"""A release names what it needs, and says in one message what is lacking."""

import ast
import json
import shutil
import subprocess
import sys
import venv

import pytest
from authoring import cell, notebook, save
from handout import SETUP, cells, errors, hand_out, run_all, shown
from harness import ROOT, autograder

from autograder.authoring.init import STARTER
from autograder.authoring.runtime import with_runtime
from autograder.checks.needs import Needs, Package
from autograder.cli.show import student as show
from autograder.student.check import check

ALWAYS = ["ipykernel", "numpy>=1.26", "pytest>=8.3", "scipy>=1.11"]


def required(*code, files=None):
    document = notebook([*cells(), *map(cell, code)])
    folder = with_runtime({"lab.ipynb": json.dumps(document).encode(), **(files or {})})
    lines = folder["requirements.txt"].decode().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@pytest.mark.parametrize(
    ("code", "more"),
    [
        ("import os, json\nfrom IPython.display import display", []),
        ("from sklearn.cluster import KMeans\nimport PIL.Image", ["pillow", "scikit-learn>=1.4"]),
        ("%matplotlib inline\n!ls\nimport seaborn as sns", ["matplotlib>=3.8", "seaborn"]),
        ("%%time\nimport pandas as pd\npd.read_excel('a')", ["openpyxl", "pandas>=2.1"]),
        ("%%check f\ndef test_f(student):\n    import sympy", ["sympy>=1.12"]),
        ("import networkx\nx = ____ +", ["networkx"]),
        ("try:\n    import numba\nexcept ImportError:\n    pass", []),
        ("from google.colab import drive", []),
        ("'''\nimport nothing\n'''\n# import nothing", []),
        ("%%writefile mine.py\nx = 1\nimport mine", []),
        ("import sys\nsys.path.append('..')\nimport course_tools", []),
    ],
)
def test_requirements_follow_the_released_code(code, more):
    assert [line for line in required(code) if line not in ALWAYS] == more


def test_a_helper_is_read_and_is_not_a_requirement():
    files = {"helpers.py": b"import yaml", "tools/more.py": b"from . import x\nimport tqdm"}
    assert sorted(required("import helpers, tools.more", files=files)) == sorted(
        [*ALWAYS, "PyYAML", "tqdm"]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_authors_own_requirements_hold(encoding):
    own = "NumPy==2.1.*  # as on the hub\n--prefer-binary\nmy-tools\n"
    found = required("import tools_of_mine", files={"requirements.txt": own.encode(encoding)})
    assert found == [*own.splitlines(), "ipykernel", "pytest>=8.3", "scipy>=1.11"]


def test_what_only_a_solution_imports_is_not_named(tmp_path):
    autograder(tmp_path, "init", ".")
    path = tmp_path / "source/01-mean/01-mean.ipynb"
    solution = '"    return X.sum(axis=0) / len(X)\\n",'
    path.write_text(path.read_text().replace(solution, '"    import sympy\\n",' + solution))
    autograder(tmp_path, "release", "01-mean")
    assert "sympy" in (tmp_path / "solutions/01-mean/requirements.txt").read_text()
    assert "sympy" not in (tmp_path / "release/01-mean/requirements.txt").read_text()
    assert "Package(name='sympy'" not in (tmp_path / "release/01-mean/autograder.py").read_text()


def test_an_author_is_told_which_package_to_install(tmp_path):
    autograder(tmp_path, "init", ".")
    path = tmp_path / "source/01-mean/01-mean.ipynb"
    path.write_text(path.read_text().replace("import numpy as np", "import skbio, numpy as np"))
    assert "`pip install scikit-bio`" in autograder(tmp_path, "release", "01-mean", status=1)


@pytest.mark.parametrize(
    ("oldest", "fault"), [("1.0", ""), (pytest.__version__, ""), ("100", "must be 100 or later")]
)
def test_versions_are_compared_as_numbers(oldest, fault):
    found = Package("pytest", "pytest", oldest).fault()
    assert fault in found and bool(found) == bool(fault)


def test_an_old_python_is_named(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 18))
    lack = Needs().lack()
    assert lack.essential and "Python is 3.9, and must be 3.10 or later." in lack.message


@pytest.mark.parametrize("name", ["needs", "stops", "notebook", "panel", "../outcome"])
def test_what_gives_the_message_is_valid_in_python_3_9(name):
    text = (ROOT / f"autograder/checks/{name}.py").read_text()
    assert ast.parse(text, feature_version=(3, 9)).body


def test_all_that_is_lacking_is_one_message(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    work = cells(setup=f"{SETUP}\nimport absent_package", figure="np.load('data/table.npy')")
    own = b"numpy>=100\nabsent-package\n"
    path = hand_out(tmp_path, work, {"data/table.npy": b"", "a.pdf": b"", "requirements.txt": own})
    shutil.rmtree(tmp_path / "data")
    (tmp_path / "a.pdf").unlink()
    assert list(run_all(path)) == ["setup"]
    ran = run_all(path, allow_errors=True)
    assert errors(ran) == ["NotReady"]
    message = shown(ran["setup"])
    for part in ["absent_package is not", "must be 100", "data/table.npy", "-r requirements.txt"]:
        assert part in message
    assert "a.pdf" not in message and len(message.splitlines()) < 9
    assert "waits for the set-up" in shown(ran["check_double"])

    said = []
    result = check(path, 60, lambda run: said.extend(show.cell_run(run)))
    assert said == [f"✗ {message}"] and not result.all_well


def test_a_package_of_a_later_cell_holds_up_only_that_cell(tmp_path):
    ran = run_all(hand_out(tmp_path, cells(use="import absent_package")))
    assert errors(ran) == [] and "end" in ran
    assert "absent_package is not installed" in shown(ran["setup"])
    assert "%pip install absent_package" in shown(ran["use"])


def test_the_notebook_starts_once_its_file_is_there(tmp_path):
    later = [cell("open('a.txt', 'w').close()"), *cells()]
    path = hand_out(tmp_path, [cell(SETUP), *later], {"a.txt": b""})
    (tmp_path / "a.txt").unlink()
    ran = run_all(path, allow_errors=True)
    assert errors(ran) == ["NotReady"] and "0 of 1 test passed" in shown(ran["check_double"])


@pytest.mark.parametrize("folder", [*(ROOT / "source").iterdir(), *STARTER.glob("source/*")])
def test_every_assignment_explains_a_missing_runtime(folder):
    assert "upload them). Then run" in (folder / f"{folder.name}.ipynb").read_text()


@pytest.mark.slow
def test_a_release_runs_with_its_requirements_alone(tmp_path):
    autograder(tmp_path, "init", "course")
    autograder(tmp_path / "course", "release", "01-mean")
    release = tmp_path / "course/release/01-mean"
    venv.create(tmp_path / "env", symlinks=True, with_pip=True)
    python = str(tmp_path / "env/bin/python")
    install = [python, "-m", "pip", "install", "--no-compile", "-r", release / "requirements.txt"]
    subprocess.run(install, check=True, capture_output=True)
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    save(tmp_path / "kernels/clean/kernel.json", {"argv": argv, "display_name": "clean"})

    def run(path, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("JUPYTER_PATH", str(tmp_path))
            return run_all(path, kernel_name="clean", **options)

    for folder, sign in [(release, "✗"), (tmp_path / "course/solutions/01-mean", "✓")]:
        ran = run(folder / "01-mean.ipynb")
        checks = [shown(it)[0] for it in ran.values() if it.source.startswith("%%check")]
        assert errors(ran) == [] and checks == [sign, sign]

    (tmp_path / "colab").mkdir()
    alone = tmp_path / shutil.copy(release / "01-mean.ipynb", tmp_path / "colab")
    [first] = run(alone).values()
    assert shown(first).startswith("Put autograder.py and the assignment's other files beside")
    assert errors(run(alone, allow_errors=True)) == []
