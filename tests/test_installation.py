"""The built package holds nothing of the course, and works away from the checkout."""

import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile

import pytest
from harness import ROOT, autograder, exported

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def test_the_archives_hold_no_part_of_the_course(dist):
    with zipfile.ZipFile(*dist.glob("*.whl")) as wheel, tarfile.open(*dist.glob("*.gz")) as sdist:
        names = wheel.namelist() + sdist.getnames()
    assert all("autograder/starter/" in name for name in names if name.endswith(".ipynb"))
    assert not [name for name in names if "/tests/" in name or "/docs/" in name]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_copy(dist, tmp_path, origin):
    if origin == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    what = f"git+{ROOT.as_uri()}" if origin == "git" else next(dist.glob("*.whl"))
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    pip = [tmp_path / "env/bin/python", "-m", "pip", "install", *options, what]
    subprocess.run(pip, cwd=tmp_path, check=True, capture_output=True)

    said = autograder(tmp_path, "demo", "out", command=[tmp_path / "env/bin/autograder"])
    assert (packages / "autograder/starter").is_dir()
    assert str(tmp_path.resolve() / "out/reports/01-mean.html") in said
    rows = exported(tmp_path / "out", "01-mean")
    assert len(rows) == 20
    for student, row in rows.items():
        kind = student.partition("-")[2]
        if kind == "truncated":
            assert (row["status"], row["score"]) == ("unreadable", "")
        else:
            assert (float(row["score"]) == 8) == (kind not in ("mistaken", "unfinished"))


def test_the_demo_never_replaces_a_folder_that_it_did_not_make(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/thesis.tex").write_text("years of work")
    assert "not empty" in autograder(tmp_path, "demo", "out", status=1)
    assert (tmp_path / "out/thesis.tex").exists()
