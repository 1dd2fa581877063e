"""`release` never replaces or deletes what it did not write."""

import shutil

import pytest
from authoring import answer, check
from harness import make_course

from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.course.generated import write_generated
from autograder.errors import UserError

CELLS = [
    answer("x", "### BEGIN SOLUTION\nx = 41 + 1\n### END SOLUTION"),
    check("t", 1, "assert x == 42"),
]


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def put(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


@pytest.fixture
def course(tmp_path):
    return open_course(make_course(tmp_path, CELLS, config=""))


def write(course, files):
    return write_generated(course, "release", "lab", {k: v.encode() for k, v in files.items()})


@pytest.mark.parametrize(
    "setting",
    [
        "",  # course_config.py puts the worked solutions in solutions/
        "c.CourseDirectory.solution_directory = 'solutions/lab/worked'",
        "c.CourseDirectory.solution_directory = 'link'",
        "c.CourseDirectory.solution_directory = 'release'",
    ],
)
def test_overlapping_folders_are_refused(tmp_path, setting):
    make_course(
        tmp_path, CELLS, config=f"c.CourseDirectory.source_directory = 'solutions'\n{setting}"
    )
    (tmp_path / "source").rename(tmp_path / "solutions")
    (tmp_path / "link").symlink_to("solutions")
    (tmp_path / "course_config.py").touch()
    before = texts(tmp_path / "solutions")
    with pytest.raises(UserError, match="overlap.*solution_directory"):
        release(open_course(tmp_path), "lab")
    assert texts(tmp_path / "solutions") == before


def test_files_kept_by_hand_stay(course):
    put(course.root / "release/lab", errata="mine")
    put(course.root / "solution/lab", notes="mine too")
    for _ in range(2):
        release(course, "lab")
        assert texts(course.root / "release/lab")["errata"] == "mine"
        assert texts(course.root / "solution/lab")["notes"] == "mine too"


def test_our_own_files_go_and_an_edited_one_is_kept_aside(course):
    write(course, {"lab.ipynb": "1", "data/old": "1", "edited": "1", "dropped": "1"})
    put(course.root / "release/lab", edited="mine", dropped="mine too", new="in the way")
    write(course, {"lab.ipynb": "2", "data": "2", "edited": "1", "new/file": "2"})
    assert texts(course.root / "release/lab") == {
        "lab.ipynb": "2",
        "data": "2",
        "edited": "1",
        "new/file": "2",
    }
    assert texts(course.root / "replaced/release/lab") == {
        "edited": "mine",
        "dropped": "mine too",
        "new": "in the way",
    }


def test_whatever_differs_in_an_older_release_is_kept_aside(course):
    for text in ("first", "second"):
        shutil.rmtree(course.root / ".autograder", ignore_errors=True)
        put(course.root / "release/lab", same="1", answers=text, **{"lab.ipynb": "2"})
        write(course, {"lab.ipynb": "2", "same": "1"})
    assert texts(course.root / "release/lab") == {"lab.ipynb": "2", "same": "1"}
    assert texts(course.root / "replaced/release/lab") == {
        "answers": "first",
        "answers-2": "second",
    }


def test_nothing_is_written_through_a_link(course):
    put(course.root / "elsewhere", table="mine")
    put(course.root / "release/lab")
    (course.root / "release/lab/data").symlink_to(course.root / "elsewhere")
    write(course, {"data/table": "ours"})
    assert texts(course.root / "elsewhere") == {"table": "mine"}
