"""A student hands in on the site, and sees only what they may."""

import io
import threading
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from authoring import written
from class_site import ClassSite
from classroom import CELLS, LAB, Judges, write_source, zipped
from harness import wait_for

from autograder.errors import UserError
from autograder.intake import uploads

WORK = f"/work/{LAB}"


def due(site, when):
    site.room.configure(f"assignments['lab2']['due'] = '{when:%Y-%m-%d %H:%M}+00:00'")


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def test_an_upload_gets_a_receipt_and_is_graded_with_no_command(site):
    before = datetime.now(UTC).replace(microsecond=0)
    page = site.hand_in("ada", "6 Because.")
    assert "Attempt 1 has arrived" in page.text("#receipt") and "counts" in page.text("#attempts")
    assert site.marks() == {"ada": "awaiting manual marks 6"}
    submitted = datetime.fromisoformat(site.room.export("submitted")["ada"])
    assert before <= submitted <= datetime.now(UTC)
    assert "1 unchanged" in site.room.run("grade", LAB)
    assert site.room.work() == {"ada": "6 Because."}
    assert "attempt 1 uploaded  [ada]" in site.room.history("ada")


def test_only_published_assignments_exist_and_the_download_is_the_release(site):
    ada = site["ada"]
    assert LAB in ada.get("/").text() and "lab3" not in ada.get("/").text()
    assert ada.get("/work/lab3").status == ada.get("/work/lab3/download").status == 404
    archive = zipfile.ZipFile(io.BytesIO(ada.get(f"{WORK}/download").response.content))
    assert f"{LAB}/lab2.ipynb" in archive.namelist()
    assert b"deviations" not in archive.read(f"{LAB}/lab2.ipynb")
    form = ada.get(WORK)
    site.room.run("publish", LAB, "--undo")
    assert form.press("Hand in", files={"lab2.ipynb": b"8"}).status == 404


def test_no_score_shows_before_feedback_is_published(site):
    site.hand_in("ada", "5.25 Because.")
    ada = site["ada"]
    assert "5.25" not in ada.get("/").text() + ada.get(WORK).text()
    assert ada.get(f"{WORK}/feedback").status == 404
    site.publish_feedback()
    assert "5.25" in ada.get("/").text() and "5.25" in ada.get(f"{WORK}/feedback").text()
    assert site["ben"].get(f"{WORK}/feedback").status == 404
    site.room.run("publish", LAB, "--feedback", "--undo")
    assert ada.get(f"{WORK}/feedback").status == 404


def test_each_student_sees_their_own_deadline(site):
    site.room.run("extend", LAB, "ada", "--days", 2)
    assert "6 Mar 2121, 17:00 EST, with your extension" in site["ada"].get("/").text()
    assert "4 Mar 2121, 17:00 EST" in site["ben"].get("/").text()


def test_a_wrong_file_is_named_and_the_right_one_takes_its_place(site):
    site.hand_in("ada", "%PDF")
    assert "Your file cannot be read. It is no notebook." in site["ada"].get(WORK).text()
    site.hand_in("ada", "8")
    assert site.marks() == {"ada": "awaiting manual marks 8"}


@pytest.mark.parametrize(
    ("files", "said"),
    [({"lab2.ipynb": b""}, "is empty"), ({"../lab2.ipynb": b"8"}, "leads out"), (None, "Choose")],
)
def test_an_upload_with_nothing_in_it_replaces_nothing(site, files, said):
    site.hand_in("ada", "6")
    page = site["ada"].hand_in(LAB, files)
    assert page.status == 400 and said in page.text()
    assert site.marks() == {"ada": "awaiting manual marks 6"}


def test_a_zip_of_the_folder_is_unpacked_and_what_is_left_out_is_said(site):
    files = {"lab2/lab2.ipynb": "7", "lab2/timestamp.txt": "2001-01-01", "__MACOSX/._x": "x"}
    page = site["ada"].hand_in(LAB, {"lab2.zip": zipped(files)})
    assert "timestamp.txt was left out" in page.text() and "MACOSX" not in page.text()
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 7"}
    assert page.follow("Download").status == 200
    own = site["ada"].get(
        page.soup.select_one("#attempts [download]")["href"].removeprefix("/course")
    )
    assert own.response.content == b"7"


def test_a_double_click_makes_one_attempt_and_going_back_to_old_work_keeps_its_time(site):
    for content in ["6", "6", "3"]:
        site.hand_in("ada", content)
    due(site, datetime.now(UTC) - timedelta(minutes=1))
    first = site.room.history("ada").split("\n  1  ")[1][:19]
    page = site.hand_in("ada", "6")
    assert "Attempt 3 has arrived" in page.text()
    assert page.text("#attempts tr:has(.passed) td:first-child a[href*=attempt]").startswith(
        "Attempt 3"
    )
    assert site.room.export("submitted")["ada"][:19] == first


def test_late_work_is_warned_of_before_and_after(site):
    site.hand_in("ada", "6")
    due(site, ago(days=1, hours=1))
    assert "costs 20% of the score. It takes the place" in site["ada"].get(WORK).text()
    assert "late , and it is the attempt that counts" in site.hand_in("ben", "8").text("#receipt")


def test_after_feedback_an_upload_counts_only_if_staff_say_so(site):
    site.hand_in("ada", "4")
    site.publish_feedback()
    site.overview().press("Take it off the site", what="feedback")  # she may have read it
    assert "counts only if the staff say so" in site.hand_in("ada", "8").text("#receipt")
    site.room.run("grade", LAB)
    assert site.marks() == {"ada": "awaiting manual marks 4"}
    assert "after feedback" in site.room.history("ada")
    site.overview().follow("Ada Quill").press("Let attempt 2 count")
    site.finish()
    site.hand_in("ada", "1")
    assert site.marks() == {"ada": "awaiting manual marks 8"}


def test_an_upload_that_staff_decline_leaves_their_list(site):
    site.hand_in("ada", "4")
    site.publish_feedback()
    site.hand_in("ada", "8")
    site.overview().follow("Ada Quill").press("Keep attempt 1")
    assert not site.overview().text("#waiting")
    site.hand_in("ada", "7")
    assert "Ada Quill" in site.overview().text("#waiting")
    assert site.marks() == {"ada": "awaiting manual marks 4"}


def test_everybody_hears_of_a_question_that_is_added_after_a_hand_in(site):
    site.hand_in("ada", "4")
    write_source(site.room.home, [*CELLS, written("drawback", 1, "Outliers.")])
    assert "drawback is new to 1 student" in site.room.run("release", LAB)
    assert "is new" not in site.room.run("release", LAB)
    assert "Changed since you handed in" in site["ada"].get("/").text()
    assert "also asks for drawback" in site["ada"].get(WORK).text("#changed")
    assert not site.hand_in("ada", "5").text("#changed")


def test_the_list_of_assignments_says_that_a_file_cannot_be_graded(site):
    site.hand_in("ada", "%PDF")
    assert "Hand in the right file" in site["ada"].get("/").text()


def test_a_first_upload_after_feedback_counts_and_the_next_does_not(site):
    site.room.run("publish", LAB, "--feedback", "--now")
    site.hand_in("ben", "3")
    site.hand_in("ben", "8")
    assert site.marks() == {"ben": "awaiting manual marks 3"}


def test_feedback_waits_for_a_student_whose_extension_is_open(site):
    site.hand_in("ada", "4")
    site.hand_in("ben", "4.0")
    due(site, ago(hours=2))
    site.room.run("extend", LAB, "ada", "--days", 1)
    with pytest.raises(UserError, match="ada has until"):
        site.room.run("publish", LAB, "--feedback")
    assert "extension has ended: ada" in site.room.run("publish", LAB, "--feedback", "--now")
    assert site["ada"].get(f"{WORK}/feedback").status == 404
    assert site["ben"].get(f"{WORK}/feedback").status == 200
    site.hand_in("ada", "8")
    assert site.marks()["ada"] == "awaiting manual marks 8"


def test_a_group_shares_its_attempts_and_its_feedback(site):
    site.room.roster("login,group\nada,One\nben,One\n", "--groups", LAB)
    site.hand_in("ada", "5")
    assert "together with Ada Quill" in site["ben"].get(WORK).text()
    site.hand_in("ben", "7")
    site.publish_feedback()
    site.hand_in("ada", "8")
    assert site.marks() == dict.fromkeys(["ada", "ben"], "awaiting manual marks 7")


def test_the_cap_on_instant_attempts_spares_wrong_files_and_old_work(site):
    site.room.configure("assignments['lab2']['instant_attempts'] = 2")
    for content in ["oops", "5", "3"]:
        site.hand_in("ada", content)
    assert "used all your attempts" in site.hand_in("ada", "8").text("#receipt")
    assert site.marks() == {"ada": "awaiting manual marks 3"}
    site.hand_in("ada", "5")
    assert site.marks() == {"ada": "awaiting manual marks 5"}


def test_uploads_are_limited_in_size_number_and_rate(site, monkeypatch):
    site.room.configure("limits = {'submission_mb': 1}")
    large = site["ada"].hand_in(LAB, {"lab2.ipynb": bytes(3 * 2**20)})
    assert large.status == 413 and "1 MB" in large.text()
    monkeypatch.setattr(uploads, "MOST_IN_A_WHILE", 2)
    assert [site.hand_in("ada", it).status for it in "123"] == [200, 200, 429]
    monkeypatch.setattr(uploads, "MOST_FULL_SIZE", 1)
    heavy = [site["ben"].hand_in(LAB, {"data": it * 600_000}).status for it in (b"a", b"b")]
    assert heavy == [200, 429]


def test_there_is_no_receipt_if_the_files_cannot_be_kept(site, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device", str(site.room.home))

    monkeypatch.setattr("autograder.gradebook.attempts.write_folder", full)
    page = site.hand_in("ada", "8")
    assert page.status == 503 and "nothing was saved" in page.text()
    assert str(site.room.home) not in page.response.text and site.marks() == {}


def test_repeats_hold_up_no_first_result(site, monkeypatch):
    judge, go_on, begun = Judges.judge, threading.Event(), []

    def slow(self, submission):
        if b"slow" in submission.files["lab2.ipynb"][:10]:
            begun.append(submission)
            go_on.wait(30)
        return judge(self, submission)

    monkeypatch.setattr(Judges, "judge", slow)
    try:
        for who in ["ada", "ben"]:
            site.hand_in(who, f"1 {who}")
        for who in ["ada", "ben"]:
            site.hand_in(who, f"2 slow {who}", wait=False)
        wait_for(lambda: len(begun) >= 2, 10)
        for number in range(5):
            site.hand_in("ada", f"3 slow {number}", wait=False)
        site.hand_in("cho", "8", wait=False)
        wait_for(lambda: not site["cho"].get(WORK).soup.select("[data-again]"), 10)
    finally:
        go_on.set()
    site.finish()
    run = {it.files["lab2.ipynb"] for it in begun}
    assert b"3 slow 4" in run and b"3 slow 0" not in run


def test_a_host_that_cannot_confine_keeps_work_and_runs_none(site, monkeypatch):
    site.__exit__()
    monkeypatch.setattr(Judges, "judge", lambda *arguments: pytest.fail("It ran."))
    with ClassSite(site.room, obstacle="this is not Linux") as other:
        page = other["ada"].hand_in(LAB, {"lab2.ipynb": b'{"cells": []}'})
        assert "has arrived" in page.text() and "grades nothing" in other.overview().text()
        assert other.marks() == {"ada": "not graded"} and not other.background.judges.has(LAB, True)


def test_a_restart_takes_up_the_queue(site):
    site.background.stop()
    site.hand_in("ada", "6", wait=False)
    with ClassSite(site.room) as again:
        again.finish()
        assert again.marks() == {"ada": "awaiting manual marks 6"}


def test_an_edited_source_grades_nobody_until_it_is_released(site):
    (site.room.home / "source" / LAB / "most.txt").write_text("2")
    site.hand_in("ada", "6", wait=False)
    wait_for(lambda: "have changed since the release" in site.overview().text(), 10)
    assert site.marks() == {"ada": "not graded"}
    site.room.run("release", LAB)
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 2"}


def test_work_from_an_lms_joins_the_same_attempts(site):
    site.hand_in("ada", "3")
    site.room.collect({"ben/lab2.ipynb": "7"})
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 3", "ben": "awaiting manual marks 7"}
    assert "did not come through this page" in site["ben"].get(WORK).text()


def test_an_upload_is_newer_than_work_whose_time_lies_in_the_future(site):
    site.room.put("ada", "3")
    site.room.put("ada", "2120-01-01 10:00:00 UTC", "timestamp.txt")
    site.room.run("grade", LAB)
    site.hand_in("ada", "7")
    assert site.marks() == {"ada": "awaiting manual marks 7"}


def test_broken_settings_stop_staff_but_no_upload(site):
    _ = site["ada"], site["ines"]
    site.room.configure("staff = {")
    assert "has arrived" in site["ada"].hand_in(LAB, {"lab2.ipynb": b"8"}).text()
    page = site["ines"].get("/")
    assert page.status == 503 and "settings cannot be read" in page.text()
