import shutil

import pytest
from classroom import CONFIG, LAB, SOURCE, Room
from whole_term import SETTINGS, Term, run

from autograder.course.folder import open_course
from autograder.gradebook.database import change, gradebook
from autograder.gradebook.register import register


@pytest.fixture(autouse=True)
def own_jupyter_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter-config"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter-data"))


@pytest.fixture(scope="session")
def registered(tmp_path_factory):
    home = tmp_path_factory.mktemp("registered")
    (home / "course_config.py").write_text(CONFIG)
    for name in (LAB, "lab3"):
        (home / "source" / name).mkdir(parents=True)
        (home / "source" / name / "lab2.ipynb").write_text("{}")
        (home / "source" / name / "helper.py").write_text("")
    course = open_course(home)
    with gradebook(course) as db, change(db, "released"):
        register(db, course, SOURCE, "")
    return home


@pytest.fixture
def room(registered, tmp_path):
    return Room(shutil.copytree(registered, tmp_path / "course"), tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    run(home, "init", ".")
    with (home / "course_config.py").open("a") as config:
        config.write(SETTINGS)
    run(home, "release")
    return home


@pytest.fixture
def term(released, tmp_path):
    return Term(shutil.copytree(released, tmp_path / "course"))
