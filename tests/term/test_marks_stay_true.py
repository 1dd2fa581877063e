"""A mark is never lost, and is final only while it is about the work and the question."""

import copy
import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from authoring import answer, check, notebook, save, text, written
from classroom import (
    BLANK,
    CANVAS,
    CELLS,
    LAB,
    Judges,
    rows_of,
    snapshot,
    sql,
    write_source,
    zipped,
)

from autograder.course.files import write_folder
from autograder.errors import UserError
from autograder.grading.export import export

ADA = "quillada_40117_{}_lab2.ipynb"


@pytest.fixture
def marked(room):
    """Ada has 6 of 8 from the grader, and 1.5 of 2 with a comment from a marker."""
    room.roster(CANVAS)
    room.collect({ADA.format(100): "6"})
    room.grade(manual=1.5)
    room.mark("why", None, comment="Say which deviations.")
    return room


def ada(room):
    return room.export("status", "score", "max_score")["aquill"]


def changed(**changes):
    """The source's cells, with other nbgrader metadata in those that are named."""
    cells = copy.deepcopy(CELLS)
    for cell in cells:
        cell["metadata"].get("nbgrader", {}).update(changes.get(cell["id"], {}))
    return cells


def test_a_changed_data_file_outdates_the_scores(marked):
    (marked.home / "source" / LAB / "most.txt").write_text("5")
    assert "the source has changed" in marked.run("export", LAB)
    marked.run("release", LAB)
    assert ada(marked) == "changed since grading  10"
    assert marked.fill(CANVAS)[0] == CANVAS
    marked.grade(manual=None)
    assert ada(marked) == "graded 6.5 10"


@pytest.mark.parametrize("setting", ["limits = {'memory_mb': 99}", "readable = ['/srv/data']"])
def test_a_changed_setting_outdates_the_scores(marked, setting):
    marked.configure(setting)
    assert ada(marked) == "changed since grading  10"
    marked.grade(manual=None)
    assert ada(marked) == "graded 7.5 10"


def test_a_release_that_changes_nothing_outdates_nothing(marked):
    marked.configure("title = 'Another title'")
    marked.run("release", LAB)
    assert ada(marked) == "graded 7.5 10"


def test_an_override_waits_when_the_attempt_changes(marked):
    marked.mark("check_f", 7)
    marked.collect({ADA.format(200): "6.0"})
    assert "was about another attempt" in marked.grade(manual=None)
    assert ada(marked) == "awaiting manual marks 8.5 10"
    assert "confirm: check_f of aquill" in marked.run("status")
    marked.run("adjust", LAB, "check_f", "--student=aquill", "--points=7")
    assert ada(marked) == "graded 8.5 10"


def test_an_override_waits_when_the_outcome_changes_and_not_for_other_edits(marked):
    marked.mark("check_f", 7)
    write_source(marked.home, [*CELLS, text("A new remark.")])
    marked.grade(manual=None)
    assert ada(marked) == "graded 8.5 10"
    (marked.home / "source" / LAB / "most.txt").write_text("5")
    marked.grade(manual=None)
    assert ada(marked) == "awaiting manual marks 8.5 10"
    marked.mark("check_f", 7)  # formgrader's Resolve
    assert ada(marked) == "graded 8.5 10"


def test_an_override_that_the_grader_now_agrees_with_needs_nobody(marked):
    marked.mark("check_f", 8)
    marked.collect({ADA.format(200): "8"})
    marked.grade(manual=None)
    assert ada(marked) == "graded 9.5 10"


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("points", "mark", "total"), [(1, "0.75", "6.75 9"), (0, "0", "6 8")])
def test_a_mark_keeps_its_share_of_changed_points(marked, released, points, mark, total):
    write_source(marked.home, changed(why={"points": points}))
    if released:
        marked.run("release", LAB)
    before = snapshot(marked.home)
    said = marked.run("grade", LAB, "--dry-run")
    assert f"why 1.5 -> {mark}" in said and f"from 10 to {8 + points}" in said
    assert snapshot(marked.home) == before
    marked.grade(manual=None)
    assert ada(marked) == f"graded {total}"
    with marked.nbgrader() as book:
        assert book.find_submission(LAB, "aquill").score == float(total.split()[0])
    write_source(marked.home)
    marked.grade(manual=None)
    assert ada(marked) == "graded 7.5 10"


@pytest.mark.parametrize("command", ["release", "grade"])
@pytest.mark.parametrize(("name", "question"), [("new", "why"), ("lab2", "q2"), ("new", "q2")])
def test_marks_follow_a_renamed_notebook_or_question(marked, command, name, question):
    (marked.home / "source" / LAB / "lab2.ipynb").unlink()
    write_source(marked.home, changed(why={"grade_id": question}), name=name)
    marked.run(command, LAB)
    marked.grade(manual=None)
    assert ada(marked) == "graded 7.5 10"
    assert "Say which deviations." in marked.page("aquill")
    with marked.nbgrader() as book:
        assert book.find_grade(question, name, LAB, "aquill").manual_score == 1.5


def test_marks_follow_the_wording_when_questions_are_renumbered(marked):
    inserted = [text("What is a median?", "new"), written("why", 3, "The middle value.")]
    inserted[1]["id"] = "inserted"
    write_source(marked.home, [*CELLS[:2], *inserted, *changed(why={"grade_id": "q3"})[2:]])
    assert "why is now q3" in marked.grade(manual=None)
    rows = marked.run("export", LAB, "--by-question")
    assert "why,awaiting manual marks,,3" in rows and "q3,graded,1.5,2" in rows


@pytest.mark.parametrize(("word", "total"), [("why=q2", "graded 7.5"), ("why=", "awaiting")])
def test_a_doubtful_renaming_stops_until_staff_say(marked, word, total):
    cells = changed(why={"grade_id": "q2"})
    cells[3]["source"] = "Every point has moved by the mean."
    write_source(marked.home, cells)
    for command in ("release", "grade"):
        with pytest.raises(UserError, match="why is gone, with 1 marked by hand.*why=q2"):
            marked.run(command, LAB)
    assert ada(marked) == "graded 7.5 10"
    for _ in range(2):
        marked.run("grade", LAB, "--renamed", word)
        assert ada(marked).startswith(total)


PROMPTS = {
    "A": "Explain in your own words why the mean of centred data is zero whatever the data are.",
    "B": "Describe what happens to the covariance when every feature is multiplied by ten.",
    "C": "Give one reason to prefer the singular value decomposition on a real computer.",
}


def numbered(room, order):
    """Write a source of written questions with no cell ids, as older Jupyters save it."""
    cells = copy.deepcopy(CELLS[:2])
    for number, prompt in enumerate(order, 1):
        cells += [text(f"Question {number}. {PROMPTS[prompt]}"), written(f"q{number}", 2, "Any.")]
    cells = [{key: value for key, value in cell.items() if key != "id"} for cell in cells]
    document = notebook([]) | {"cells": cells, "nbformat_minor": 4}
    save(room.home / "source" / LAB / "lab2.ipynb", document)


@pytest.mark.parametrize(
    ("order", "options", "expected"),
    [
        ("AC", [], ["0.5", "2"]),
        ("CBA", [], ["2", "1", "0.5"]),
        ("BAC", ["--renamed=q1=q2", "--renamed=q2=q1"], ["1", "0.5", "2"]),
    ],
)
def test_renumbered_questions_keep_their_marks_however_often_it_is_said(
    room, order, options, expected
):
    numbered(room, "ABC")
    room.collect({"ada/lab2.ipynb": "8"})
    room.grade(manual=None)
    for question, mark in [("q1", 0.5), ("q2", 1), ("q3", 2)]:
        room.mark(question, mark)
    numbered(room, order)
    for command in ("release", "grade", "grade"):
        room.run(command, LAB, *options)
    rows = rows_of(export(room.course, [LAB], "questions").text)
    assert [row["score"] for row in rows[1:]] == expected


@pytest.mark.parametrize(("word", "status"), [("why=why", "graded"), ("why=", "awaiting")])
def test_another_question_under_the_same_id_inherits_no_mark_unasked(marked, word, status):
    write_source(marked.home, [*CELLS[:2], text("Name a use."), written("why", 2, "Compression.")])
    with pytest.raises(UserError, match="why reads differently, with 1 marked by hand"):
        marked.run("grade", LAB)
    marked.run("grade", LAB, "--renamed", word)
    assert ada(marked).startswith(status)


def test_a_new_question_does_not_inherit_the_dropping_of_an_old_one(marked):
    marked.run("adjust", LAB, "check_f", "--drop")
    write_source(marked.home, [CELLS[0], *CELLS[2:]])
    marked.grade(manual=None)
    write_source(marked.home, [CELLS[0], check("check_f", 8, "assert f > 0"), *CELLS[2:]])
    with pytest.raises(UserError, match="an adjustment for everyone"):
        marked.run("grade", LAB)
    marked.run("grade", LAB, "--renamed=check_f=")
    assert ada(marked) == "graded 7.5 10"


def test_a_renamed_assignment_is_noticed(marked):
    (marked.home / "source" / LAB).rename(marked.home / "source/second")
    assert "has work on lab2, whose source is gone" in marked.run("status")
    for command in (["release", "second"], ["export", "--table"]):
        with pytest.raises(UserError, match="lab2 has work.*name it back"):
            marked.run(*command)
    marked.configure("assignments['lab2'] = {'weight': 0}")
    assert "Released second" in marked.run("release", "second")


def test_an_override_that_is_saved_during_a_regrade_waits(marked, monkeypatch):
    judge = Judges.judge

    def interrupted(self, submission):
        marked.mark("check_f", 7)  # formgrader still shows 6
        return judge(self, submission)

    (marked.home / "source" / LAB / "most.txt").write_text("2")
    monkeypatch.setattr(Judges, "judge", interrupted)
    marked.grade(manual=None)
    assert ada(marked) == "awaiting manual marks 8.5 10"


def test_a_mark_that_is_no_number_is_not_taken_in(marked, caplog):
    marked.mark("why", float("inf"))
    marked.grade(manual=None)
    assert ada(marked) == "graded 7.5 10" and "is no number" in caplog.text


def test_a_mend_outlasts_the_same_files_handed_in_again(marked):
    marked.put("aquill", "7")
    marked.collect({ADA.format(200): "6"})
    assert marked.work() == {"aquill": "7"}


def test_an_emptied_folder_is_written_again(marked):
    (marked.course.path("submitted", LAB, "aquill") / "lab2.ipynb").unlink()
    marked.grade(manual=None)
    assert (marked.work(), ada(marked)) == ({"aquill": "6"}, "graded 7.5 10")


def test_marks_of_a_removed_question_are_announced_and_can_come_back(marked):
    other = [text("Name a use of clustering."), written("use", 2, "Compression.")]
    write_source(marked.home, [*CELLS[:2], *other])
    assert "why is gone. What staff gave for it (1 answer)" in marked.grade(manual=None)
    marked.run("grade", LAB, "--renamed=why=use")
    assert ada(marked) == "graded 7.5 10"


def test_a_marked_answer_that_is_now_blank_scores_nothing(marked):
    marked.collect({ADA.format(200): f"6 {BLANK}"})
    marked.grade(manual=None)
    assert ada(marked) == "graded 6 10"
    assert "Say which" not in marked.page("aquill")
    marked.run("prefer", LAB, "aquill", 1)
    assert ada(marked) == "graded 7.5 10"


def test_an_answer_that_comes_back_has_its_mark_again(marked):
    marked.collect({ADA.format(200): "7 Something else."})
    marked.grade(manual=0)
    marked.collect({ADA.format(300): "8"})
    marked.grade(manual=None)
    assert ada(marked) == "graded 9.5 10"


def test_a_comment_confirms_nothing(marked):
    marked.collect({ADA.format(200): "6 Something else."})
    marked.grade(manual=None)
    marked.mark("why", None, comment="Hm.")
    assert ada(marked) == "awaiting manual marks 7.5 10"


def test_a_mark_is_about_the_attempt_that_formgrader_showed(marked):
    marked.collect({ADA.format(200): "6 Something else."})
    marked.mark("why", 2)  # formgrader still shows the first attempt
    marked.grade(manual=None)
    assert ada(marked) == "awaiting manual marks 8 10"


def test_match_keeps_a_mended_notebook_as_an_attempt(marked):
    marked.put("aquill", "7 Mended.")
    marked.collect({"final/lab2.ipynb": "3"})
    marked.run("match", LAB, "final", "aquill")
    assert "mended in submitted/" in marked.history("aquill")
    marked.run("prefer", LAB, "aquill", 2)
    assert marked.work() == {"aquill": "7 Mended."}


def test_a_mended_notebook_keeps_the_time_and_goes_with_the_work(room):
    room.roster(CANVAS)
    room.collect({"L_wli1_attempt_2021-03-05-10-00-00_lab2.ipynb": "broken"})
    room.put("wli1", "8")
    room.run("match", LAB, "wli1", "wli2")
    room.grade()
    assert (room.work(), room.marks()["wli2"]) == ({"wli2": "8"}, "graded 9")


def test_a_stale_copy_never_becomes_the_newest_attempt(marked, caplog):
    old = shutil.copytree(marked.home / "submitted", marked.scratch / "old")
    marked.collect({ADA.format(200): "8"})
    shutil.rmtree(marked.home / "submitted")
    shutil.copytree(old, marked.home / "submitted")
    marked.grade(manual=None)
    assert (marked.work(), ada(marked)) == ({"aquill": "8"}, "graded 9.5 10")
    assert "holds an earlier attempt again" in caplog.text


def test_an_edited_timestamp_is_the_attempts_time(marked, caplog):
    marked.put("aquill", "2021-03-05 12:00:00 UTC", "timestamp.txt")
    assert ada(marked) == "graded 6.75 10"
    marked.grade(manual=None)
    assert "timestamp.txt was edited" in marked.history("aquill")
    for day in (6, 5):
        marked.put("aquill", f"2021-03-0{day} 12:00:00 UTC", "timestamp.txt")
        marked.grade(manual=None)
    assert "may be a stale copy" in caplog.text and marked.time("aquill") == "2021-03-06 12:00"


@pytest.mark.parametrize("stop", [1, 2])
def test_a_folder_survives_a_stop_between_its_renames(tmp_path, monkeypatch, stop):
    write_folder(tmp_path / "work", {"file": b"old"})
    rename, calls = Path.rename, []

    def stopping(path, target):
        calls.append(path)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", stopping)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "work", {"file": b"new"})
    assert [path.name for path in tmp_path.iterdir()] == ["work"]
    assert (tmp_path / "work/file").read_bytes() == b"old"


def test_raising_the_size_limit_lets_dropped_work_be_graded(room):
    room.configure("limits = {'submission_mb': 1}")
    room.put("ada", "8")
    room.put("ada", "x" * 2**21, "data.bin")
    assert "data.bin was left out" in room.grade()
    room.configure("limits = {'submission_mb': 5}")
    assert "left out" not in room.grade(manual=None)
    assert room.marks() == {"ada": "graded 10"}


def test_a_file_that_was_too_large_to_keep_is_not_deleted(room):
    room.configure("limits = {'submission_mb': 1}")
    room.put("ada", "8")
    room.put("ada", "x" * 2**21, "data.bin")
    room.collect({"ada/lab2.ipynb": "7"})
    assert room.submitted() == {"ada": {"lab2.ipynb": "7"}}
    assert (room.home / "replaced/submitted" / LAB / "ada/data.bin").stat().st_size == 2**21


def test_lowering_the_size_limit_makes_no_attempt(room):
    room.collect({"ada/lab2.ipynb": "8", "ada/data.bin": "x" * 2**21})
    room.configure("limits = {'submission_mb': 1}")
    room.grade()
    assert room.history("ada").count("attempts/lab2/") == 1


@pytest.mark.parametrize("name", ["lab2-Copy1", "Untitled", "Copy of lab2", "lab2 (1)", "backup"])
def test_a_draft_in_the_source_counts_for_nothing(marked, name):
    write_source(marked.home, name=name)
    assert f"{name}.ipynb looks like a draft" in marked.grade(manual=None)
    said = marked.run("release", LAB)
    assert "Students get helper.py, lab2.ipynb." in said and f"{name}.ipynb looks like" in said
    assert not (marked.home / "release" / LAB / f"{name}.ipynb").exists()
    assert ada(marked) == "graded 7.5 10"
    assert "source has changed" not in marked.run("status", LAB)


def test_a_new_notebook_counts_once_it_is_released(marked):
    write_source(marked.home, [answer("g", "g = 2"), check("check_g", 4, "assert g")], name="two")
    assert "two.ipynb has not been released" in marked.grade(manual=None)
    assert ada(marked) == "graded 7.5 10"
    marked.run("release", LAB)
    marked.grade(manual=None)
    assert ada(marked) == "graded 10.5 14"


@pytest.mark.parametrize(
    "change",
    [
        lambda room: room.mark("why", None, comment="One more thing."),
        lambda room: room.mark("why", 1),
        lambda room: room.run("extend", LAB, "aquill", "--days=1"),
        lambda room: room.run("adjust", LAB, "check_f", "--drop"),
        lambda room: room.run("excuse", LAB, "aquill"),
        lambda room: room.configure("assignments['lab2']['bonus'] = ['why']"),
    ],
)
def test_status_asks_for_new_feedback_after_any_change(marked, change):
    marked.collect({"liwei_40188_101_lab2.ipynb": "1"})
    marked.grade()
    marked.run("feedback", LAB)
    assert "Next: autograder export" in marked.run("status", LAB)
    change(marked)
    assert "Next: autograder feedback" in marked.run("status", LAB)


def test_a_due_date_from_formgrader_holds_until_the_setting_changes(marked):
    with marked.nbgrader() as book:
        book.update_or_create_assignment(LAB, duedate="2021-03-09 12:00 UTC")
    marked.grade(manual=None)
    assert marked.export("due")["aquill"] == "2021-03-09 07:00:00-05:00"
    assert "set in nbgrader" in marked.run("status", LAB)
    for day in (6, 4):
        marked.configure(f"assignments['lab2']['due'] = '2021-03-0{day} 17:00'")
        marked.grade(manual=None)
        with marked.nbgrader() as book:
            assert book.find_assignment(LAB).duedate == datetime(2021, 3, day, 22)


def test_a_student_who_is_removed_in_nbgrader_is_excused_and_loses_nothing(marked):
    with marked.nbgrader() as book:
        book.remove_student("aquill")
    marked.grade(manual=None)
    assert ada(marked) == "excused  10"
    marked.roster(CANVAS)
    assert ada(marked) == "graded 7.5 10"
    with marked.nbgrader() as book:
        assert book.find_submission(LAB, "aquill").score == 7.5


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_stages_nothing_private(room, monkeypatch):
    def git(*arguments):
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(["git", *arguments], env=environment, text=True)

    monkeypatch.chdir(room.home)
    git("init", "--quiet")
    Path("class list [1].txt").write_text(CANVAS)
    Path("gradebook.csv").write_text(CANVAS)
    Path("submissions.zip").write_bytes(zipped({ADA.format(1): "8"}))
    shutil.unpack_archive("submissions.zip", "week 2")
    for command in (
        ["roster", "class list [1].txt"],
        ["collect", LAB, "week 2"],
        ["grade", LAB],
        ["mark", LAB, "--export=to mark"],
        ["export", LAB, "--into=gradebook.csv", "--output=out/upload.txt"],
        ["feedback", LAB, "--zip=feedback.zip"],
        ["report", LAB],
    ):
        room.run(*command)
    git("add", ".")
    staged = {path.split("/")[0] for path in git("ls-files").splitlines()}
    assert staged == {".gitignore", "course_config.py", "release", "solutions", "source"}


def test_settings_that_would_let_a_copy_replace_the_source_are_refused(marked):
    marked.configure("c.CourseDirectory.autograded_directory = 'submitted'", "nbgrader_config.py")
    with pytest.raises(UserError, match="overlap"):
        marked.run("grade", LAB)
    assert sql(marked.home, "SELECT count(*) FROM autograder_grading") == [(1,)]
