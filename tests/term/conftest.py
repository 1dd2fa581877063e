import shutil

import pytest
from classroom import CONFIG, LAB, Room, without_judges, write_source
from whole_term import NAME, SETTINGS, Term, run


@pytest.fixture(autouse=True)
def own_jupyter_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter-config"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter-data"))


@pytest.fixture(scope="session")
def registered(tmp_path_factory):
    home = tmp_path_factory.mktemp("registered")
    (home / "course_config.py").write_text(CONFIG)
    for name in (LAB, "lab3"):
        write_source(home, assignment=name)
        (home / "source" / name / "helper.py").write_text("")
    with pytest.MonkeyPatch.context() as monkeypatch:
        without_judges(monkeypatch)
        Room(home, home).run("release", LAB)
    return home


@pytest.fixture
def room(registered, tmp_path, monkeypatch):
    without_judges(monkeypatch)
    return Room(shutil.copytree(registered, tmp_path / "course"), tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    run(home, "init", ".")
    with (home / "course_config.py").open("a") as config:
        config.write(SETTINGS)
    run(home, "release", NAME)
    return home


@pytest.fixture
def term(released, tmp_path):
    return Term(shutil.copytree(released, tmp_path / "course"))
