"""`gradebook.db` and `attempts/` are the whole backup, and asking changes nothing."""

import os
import shutil
from datetime import datetime

import pytest
from classroom import CANVAS, LAB, snapshot, sql
from nbgrader.api import Gradebook

from autograder.errors import UserError
from autograder.gradebook import marks
from autograder.gradebook.book import reading, writing

WORK = {"quillada_40117_99_lab2.ipynb": "6", "liwei_40188_98_lab2.ipynb": "4 Other."}


def ask_everything(room, student):
    return [
        room.run("status", LAB),
        room.run("export", LAB, "--by-question"),
        room.run("export", "--table"),
        room.history(student).split("Changes")[0],
        room.run("history", "all", student),
    ]


def test_the_backup_is_enough_for_everything(room):
    room.roster(CANVAS)
    room.collect(WORK)
    room.put("wli1", "5 Mended.")
    room.put("wli2", "3")
    room.grade()
    room.run("mark", LAB, "--export", room.scratch / "sheet.csv")
    said, pages = ask_everything(room, "wli1"), room.page("wli1")
    copies = {path: path.read_bytes() for path in room.home.glob("[as]u*/*/*/*")}
    for folder in ("submitted", "autograded", "feedback", ".autograder", "release", "solutions"):
        shutil.rmtree(room.home / folder)
    assert ask_everything(room, "wli1") == said
    assert room.page("wli1") == pages
    assert {path: path.read_bytes() for path in room.home.glob("[as]u*/*/*/*")} == copies
    assert "graded 0, 3 unchanged" in room.grade(manual=None)
    assert "0 still to mark" in room.run("mark", LAB, "--import", room.scratch / "sheet.csv")


def test_an_older_gradebook_takes_in_the_work_that_came_since(room):
    room.roster(CANVAS)
    room.collect(WORK)
    room.grade()
    earlier = (room.home / "gradebook.db").read_bytes()
    later = {"quillada_40117_200_lab2.ipynb": "8"}
    room.collect(later)
    room.grade(manual=None)
    (room.home / "gradebook.db").write_bytes(earlier)
    assert room.marks()["aquill"] == "changed since grading"
    room.collect(later)
    room.grade(manual=None)
    assert room.marks()["aquill"] == "graded 10"


def test_formgrader_shows_the_attempt_of_a_restored_gradebook(room):
    def shown():
        return (room.home / "autograded/ada" / LAB / "notes.txt").read_text()

    room.collect({"ada/lab2.ipynb": "6", "ada/notes.txt": "first"})
    room.grade()
    earlier = (room.home / "gradebook.db").read_bytes()
    room.collect({"ada/lab2.ipynb": "6", "ada/notes.txt": "second"})
    room.grade()
    assert shown() == "second"
    (room.home / "gradebook.db").write_bytes(earlier)
    shutil.rmtree(room.home / "submitted")
    room.run("grade", LAB)
    assert shown() == "first"


def test_late_work_is_not_left_as_a_mend_after_a_restore(room):
    room.configure("late['counts'] = 'latest on time'")
    room.collect({"a_1_100_lab2.ipynb": "4", "b_LATE_2_101_lab2.ipynb": "4"})
    earlier, later = (room.home / "gradebook.db").read_bytes(), {"a_LATE_1_200_lab2.ipynb": "8"}
    room.collect(later)
    room.run("prefer", LAB, "a-1", 2)
    (room.home / "gradebook.db").write_bytes(earlier)
    room.collect(later)
    assert room.work()["a-1"] == "4"


def test_a_mark_on_work_that_only_nbgrader_saw_is_not_put_on_other_work(room):
    def hand_in(day):
        room.put("ada", f"6 Answer {day}.")
        room.put("ada", f"2021-03-0{day} 12:00:00 UTC", "timestamp.txt")

    hand_in(1)
    room.grade(manual=None)
    hand_in(2)
    sql(room.home, "UPDATE submitted_assignment SET timestamp = '2021-03-02 12:00:00.000000'")
    room.mark("why", 2)
    hand_in(3)
    room.run("prefer", LAB, "ada", 1)
    assert room.marks()["ada"].startswith("awaiting")


def test_work_whose_files_are_all_gone_keeps_its_result(room, caplog):
    room.collect(WORK)
    room.grade()
    for folder in ("attempts", "submitted"):
        shutil.rmtree(room.home / folder)
    room.run("grade", LAB, "--force")
    assert room.marks()["quillada-40117"] == "graded 8" and "Restore attempts/" in caplog.text


def test_attempts_are_kept_again_from_submitted(room):
    room.collect(WORK)
    shutil.rmtree(room.home / "attempts")
    room.collect({"quillada_40117_200_lab2.ipynb": "8"})
    texts = {path.read_text() for path in room.home.glob("[ar]*/**/lab2.ipynb")}
    assert {"6", "8"} <= texts


def test_asking_sees_changes_in_the_copies_and_saves_none(room):
    room.collect(WORK)
    room.grade(manual=None)
    room.mark("why", 1)
    room.put("new", "8")
    room.put("liwei-40188", "5")
    before = snapshot(room.home)
    ask_everything(room, "new")
    room.run("report", LAB, "-o", room.scratch / "report.html")
    room.run("grade", LAB, "--dry-run")
    assert room.marks() == {
        "liwei-40188": "changed since grading",
        "new": "not graded",
        "quillada-40117": "graded 7",
    }
    assert snapshot(room.home) == before


def test_asking_makes_no_gradebook(room):
    (room.home / "gradebook.db").unlink()
    room.put("ada", "8")
    assert "1 not graded" in room.run("status", LAB)
    assert not (room.home / "gradebook.db").exists()


def test_a_read_only_course_can_be_asked(room):
    room.collect(WORK)
    room.grade()
    room.put("new", "8")
    expected = ask_everything(room, "new")
    room.run("report", LAB, "-o", room.scratch / "warm.html")
    for path in (room.home, *room.home.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    room.scratch.chmod(0o777)
    if (child := os.fork()) == 0:
        status = 1
        try:
            drop_roots_power_over_files()
            with pytest.raises(OSError):
                (room.home / "gradebook.db").open("ab")
            assert ask_everything(room, "new") == expected
            room.run("report", LAB, "-o", room.scratch / "report.html")
            status = 0
        finally:
            os._exit(status)
    failed = os.waitpid(child, 0)[1]
    for path in (room.home, *room.home.rglob("*")):
        path.chmod(0o755)
    assert not failed and (room.scratch / "report.html").exists()


def drop_roots_power_over_files():
    """Root ignores a file's mode. Without its capabilities, it does not."""
    if os.getuid() == 0:
        import ctypes

        version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(version_3, none) == 0


@pytest.fixture
def stock(room):
    """Only stock nbgrader has seen this course, and has taken 3 points off for lateness."""
    (room.home / "course_config.py").unlink()
    (room.home / "nbgrader_config.py").write_text("")
    (room.home / "gradebook.db").unlink()
    from autograder.gradebook.schema import create_gradebook

    create_gradebook(room.home / "gradebook.db")
    room.put("ada", "6")
    room.put("ada", "2021-03-05 12:00:00 UTC", "timestamp.txt")
    with Gradebook(f"sqlite:///{room.home}/gradebook.db") as book:
        book.add_assignment(LAB, duedate="2021-03-04 12:00")
        book.add_notebook("lab2", LAB)
        book.add_grade_cell("check_f", "lab2", LAB, max_score=8, cell_type="code")
        book.add_grade_cell("why", "lab2", LAB, max_score=2, cell_type="markdown")
        book.add_solution_cell("why", "lab2", LAB)
        for student in ("ada", "gone"):
            book.add_student(student, first_name=student.title())
            work = book.add_submission(LAB, student, timestamp=datetime(2021, 3, 5, 12))
            work.notebooks[0].late_submission_penalty = 3
            for grade in work.notebooks[0].grades:
                scores = {"check_f": (6, None), "why": (None, 1)}
                grade.auto_score, grade.manual_score = scores[grade.name]
                grade.needs_manual_grade = False
        book.db.commit()
    return room


def test_asking_leaves_a_stock_gradebook_and_its_penalties_alone(stock):
    before = snapshot(stock.home)
    ask_everything(stock, "ada")
    assert stock.marks() == {"ada": "graded 4", "gone": "graded 4"}
    assert snapshot(stock.home) == before


def test_the_first_change_keeps_a_copy_and_every_mark_of_a_stock_gradebook(stock):
    scores = "SELECT id, auto_score, manual_score FROM grade ORDER BY id"
    before = sql(stock.home, scores)
    stock.run("extend", LAB, "ada", "--days=1")
    assert stock.marks() == {"ada": "graded 7", "gone": "graded 4"}
    stock.grade(manual=None)
    assert stock.marks() == {"ada": "graded 7", "gone": "graded 4"}
    assert sql(stock.home, scores) == before
    assert (stock.home / "gradebook.db.format0").exists()


def test_a_mark_is_refused_if_another_came_first(room):
    room.collect(WORK)
    room.grade(manual=None)
    with reading(room.course) as book:
        one = book.standings(LAB)[0]
    room.mark("why", 2)
    with pytest.raises(marks.Clash, match="meanwhile"), writing(room.course, LAB) as book:
        marks.give(book.ledger(LAB), one.graded, one.scores[1], score=0)
    assert room.marks()[one.label] == "graded 6"


@pytest.mark.parametrize("command", [["status"], ["grade", LAB]])
def test_a_damaged_or_newer_gradebook_is_named(room, command):
    sql(room.home, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer autograder"):
        room.run(*command)
    (room.home / "gradebook.db").write_text("This is no database." * 100)
    with pytest.raises(UserError, match="gradebook.db"):
        room.run(*command)
