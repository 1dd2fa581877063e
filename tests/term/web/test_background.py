"""The site's grading: its order, its faults, and other programs beside it."""

import contextlib
import shutil
import threading
from collections import Counter

import pytest
from class_site import ClassSite
from classroom import LAB, Judges
from harness import wait_for

from autograder.gradebook.live import SharedBook
from autograder.grading import background, warm
from autograder.grading.background import Background
from autograder.grading.batch import Options, alone
from autograder.grading.queue import Queue
from autograder.records import Graded, Result

DIED = Graded(Result("grader error", reason="It died."), retry=True)
WORK = f"/work/{LAB}"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for name in ("LOOK_SECONDS", "PAUSE_SECONDS"):
        monkeypatch.setattr(background, name, 0.02)


@pytest.fixture
def judging(monkeypatch):
    """Call it with a function of the work, which may give a reply. Counts the runs of each work."""
    judge, runs = Judges.judge, Counter()

    def intercept(first=lambda work: None):
        def replaced(self, submission):
            work = submission.files["lab2.ipynb"].decode()
            runs[work] += 1
            return first(work) or judge(self, submission)

        monkeypatch.setattr(Judges, "judge", replaced)
        return runs

    return intercept


@contextlib.contextmanager
def held(judging, text):
    """The judges do not finish work that has this text until the block ends."""
    go_on = threading.Event()
    try:
        yield judging(lambda work: go_on.wait(30) and None if text in work else None)
    finally:
        go_on.set()


def waiting(site):
    with site.shared.reading() as book:
        tasks = Queue().waiting(book)
        return [(book.students[it.student].label, it.urgency.name) for it in tasks if it.visible]


def test_a_judge_that_fails_twice_is_tried_again(site, judging):
    runs = judging(lambda work: DIED if work == "6" and runs[work] <= 2 else None)
    site.hand_in("ada", "6")
    assert site.marks() == {"ada": "awaiting manual marks 6"}
    assert "fault" not in site["ada"].get(WORK).text()


def test_work_that_always_kills_its_judge_has_no_score_and_holds_up_nobody(site, judging):
    runs = judging(lambda work: DIED if work == "6" else None)
    site.hand_in("ada", "6", wait=False)
    site.hand_in("ben", "7")
    assert site.marks() == {"ada": "grader error", "ben": "awaiting manual marks 7"}
    assert runs["6"] == 2 * background.TRIES
    assert "fault of its own" in site["ada"].get(WORK).text()
    judging()
    site.room.run("grade", LAB)
    assert site.marks()["ada"] == "awaiting manual marks 6"


def test_a_host_that_fails_gives_nobody_a_result_and_grading_goes_on_after(site, judging):
    runs = judging(lambda work: DIED)
    site.hand_in("ada", "6", wait=False)
    wait_for(lambda: runs["6"] > 3 * background.TRIES, 20)
    assert "Grading keeps failing: It died." in site.overview().text()
    assert site.marks() == {"ada": "not graded"}
    judging()
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 6"}
    assert "fault" not in site["ada"].get(WORK).text()
    wait_for(lambda: not site.background.problems, 10)


@pytest.mark.parametrize("error", [OSError("No space left"), KeyError("a bug")])
def test_an_error_on_one_students_work_is_told_once_and_others_are_graded(
    site, judging, caplog, error
):
    def fail(work):
        if work == "6":
            raise error

    runs = judging(fail)
    site.hand_in("ada", "6", wait=False)
    site.hand_in("ben", "7", wait=False)
    wait_for(lambda: site.marks()["ben"] != "not graded" and runs["6"] > 4, 20)
    assert site.marks()["ada"] == "not graded" and caplog.text.count("Grading lab2 waits") == 1
    judging()
    site.finish()
    assert site.marks()["ada"] == "awaiting manual marks 6"


def test_a_result_for_an_earlier_release_is_thrown_away(site, judging):
    with held(judging, "6") as runs:
        site.hand_in("ada", "6", wait=False)
        wait_for(lambda: runs["6"] == 2, 10)
        (site.room.home / "source" / LAB / "most.txt").write_text("2")
        site.room.run("release", LAB)
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 2"}


def test_a_result_does_not_go_to_the_attempt_that_has_its_id_after_a_restore(site, judging):
    _ = site["ada"], site["ben"]
    backup = shutil.copy(site.room.course.gradebook, site.room.scratch)
    with held(judging, "6") as runs:
        lost = site.hand_in("ada", "6", wait=False)
        wait_for(lambda: runs["6"] == 2, 10)
        shutil.move(backup, site.room.course.gradebook)
        assert site.hand_in("ben", "3", wait=False).url == lost.url
    site.finish()
    assert site.marks() == {"ben": "awaiting manual marks 3"}


def test_a_new_release_runs_the_visible_tests_again_until_feedback_is_out(site, judging):
    runs = judging()
    site.hand_in("ada", "6")
    for most, total in [("5", 4), ("4", 5)]:
        (site.room.home / "source" / LAB / "most.txt").write_text(most)
        site.room.run("release", LAB)
        site.finish()
        assert runs["6"] == total
        site.room.run("publish", LAB, "--feedback", "--now")


def test_a_new_upload_keeps_its_place_and_shared_files_take_the_earlier_one(site):
    site.hand_in("dev", "1")
    site.background.stop()
    for who, work in [("ada", "2"), ("ben", "3"), ("ada", "4"), ("cho", "5"), ("dev", "5")]:
        site.hand_in(who, work, wait=False)
    assert waiting(site) == [("ada", "FIRST"), ("ben", "FIRST"), ("cho", "FIRST")]


def test_slow_first_uploads_do_not_stop_the_class(site, judging, monkeypatch):
    with held(judging, "slow") as runs:
        for who in ["ada", "ben"]:
            site.hand_in(who, f"1 slow {who}", wait=False)
        wait_for(lambda: runs["1 slow ada"] and runs["1 slow ben"], 10)
        monkeypatch.setattr(background, "SLOW_SECONDS", 0.05)
        site.hand_in("cho", "8", wait=False)
        wait_for(lambda: waiting(site) == [("ada", "FIRST"), ("ben", "FIRST")], 10)


def test_beside_grade_the_site_runs_only_visible_tests(site):
    with alone(site.room.course):
        site.hand_in("ada", "6", wait=False)
        wait_for(lambda: not waiting(site), 10)
        assert site.marks() == {"ada": "not graded"}
    site.finish()
    assert site.marks() == {"ada": "awaiting manual marks 6"}


def test_looking_at_a_page_stops_no_judges_that_are_in_use(site, monkeypatch):
    site.room.run("release", "lab3")
    site.room.run("publish", "lab3")
    monkeypatch.setattr(warm, "MOST_KEPT", 3)
    for work in "56":
        site.hand_in("ada", work)
    site["ada"].get("/work/lab3")
    site.hand_in("ben", "7")
    assert site.background.judges.has(LAB, True) and not site.background.judges.has("lab3", True)


def test_repeats_leave_the_judges_of_first_results_alone(site, monkeypatch):
    judge, pools = Judges.judge, {}

    def noting(self, submission):
        pools.setdefault(submission.files["lab2.ipynb"], set()).add(self)
        return judge(self, submission)

    monkeypatch.setattr(Judges, "judge", noting)
    for who, work in [("ada", "1"), ("ada", "2"), ("ben", "3")]:
        site.hand_in(who, work)
    assert pools[b"1"] == pools[b"3"] != pools[b"2"]


def test_the_copies_are_written_in_a_lull_even_after_a_failure(site, monkeypatch, caplog):
    (in_the_way := site.room.home / "submitted").write_text("")
    monkeypatch.setattr(background, "LULL_SECONDS", 0.05)
    site.hand_in("ada", "6")
    wait_for(lambda: "are behind" in caplog.text, 10)
    in_the_way.unlink()
    wait_for(lambda: site.room.work() == {"ada": "6"}, 10)


@contextlib.contextmanager
def mark_site(room):
    with contextlib.closing(SharedBook(room.course)) as shared:
        other = Background(shared, Options(jobs=2), "", gives_way=True)
        other.start()
        try:
            yield other
        finally:
            other.stop()


def test_of_two_sites_one_grades_and_the_other_takes_over(site, judging):
    runs = judging()
    site.hand_in("ada", "6")
    with mark_site(site.room) as other:
        site.hand_in("ben", "7")
        assert runs["7"] == 2 and not other.judges.has(LAB, False)
        site.background.stop()
        site.hand_in("cho", "8")
        with ClassSite(site.room) as again:
            wait_for(lambda: not other.queue, 10)
            again.hand_in("dev", "5")
    assert runs["8"] == runs["5"] == 2
    assert [it[-1] for it in site.marks().values()] == [*"6785"]
