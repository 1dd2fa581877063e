"""Markers work together on the site. No mark is lost, and none goes to an answer unread."""

import re

import pytest
from authoring import cell, text, written
from classroom import CELLS, LAB, Judges, rows_of, write_source
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.records import Note

SCHEME = """Model.
### BEGIN MARK SCHEME
- 2 points: the deviations cancel. Accept a picture.
- 1 point: an example.
### END MARK SCHEME"""
SOURCE = [*CELLS[:3], written("why", 3, SCHEME)]
ANSWERS = {
    "ada": "The deviations above and below cancel.",
    "ben": "The  deviations above and below cancel.",
    "cho": "Nobody knows why.",
    "dev": "Those deviations above and below must cancel.",
}


@pytest.fixture
def site(site):
    write_source(site.room.home, SOURCE)
    site.room.run("release", LAB)
    for who, said in ANSWERS.items():
        site.hand_in(who, f"6 {said}")
    return site


def scores(site):
    rows = rows_of(site.room.run("export", LAB, "--by-question"))
    marked = (it for it in rows if it["question"] == "why" and it["status"] == "graded")
    return {it["student"]: float(it["score"]) for it in marked}


def give(page, *keys, **typed):
    return page.press("Save", item=page.items(*keys), **typed)


def test_identical_answers_are_marked_once_and_alike_ones_follow(site):
    page = site.next_answer("mo")
    assert "2 identical" in page.text() and "Accept a picture" in page.text(".items")
    assert "Why is the mean" in page.text() and "Model." in page.text(".guide")
    page = give(page, 1, comment="Give an *example*.")
    assert "Saved 2 / 3 for 2 identical" in page.text() and "must cancel" in page.text("#answer")
    assert page.soup.select_one("[data-comment]")["data-comment"] == "Give an *example*."
    page = give(give(page, 1, 2), none="on")
    assert "Every answer to this question has a mark" in page.text()
    assert scores(site) == {"ada": 2, "ben": 2, "cho": 0, "dev": 3}
    assert "why has 'The deviations cancel.' (+2)" in site.room.history("ben")


def test_students_see_the_items_that_applied_and_no_more_of_the_scheme(site):
    give(site.next_answer("mo"), 1, points="-0,5")
    site.publish_feedback()
    for page in [site["ada"].get(f"/work/{LAB}/feedback").text(), site.room.page("ada")]:
        assert "+2 The deviations cancel. −0.5 The marker’s adjustment." in page
        assert "picture" not in page and "n example" not in page and "Model." not in page


def test_names_are_hidden_until_asked_for(site):
    answer = site.next_answer("mo")
    pages = [answer, answer.follow("Whole notebook"), answer.follow("why"), site.overview("mo")]
    for page in pages:
        assert not {"ada", "ben", "Ada", "Ben"} & {*page.text("body").split()}
    assert "Ada Quill" in answer.follow("Show names").text()


def test_the_names_of_a_students_own_files_are_hidden_too(site):
    site["cho"].hand_in(LAB, {"Cho Min (1).ipynb": b"6", "Cho.txt": b"x", "helper.py": b"x"})
    site.finish()
    work = site.overview("mo").follow("Work ")
    assert "file-1.ipynb" in work.text() and "helper.py" in work.text()
    assert not re.search(r"Cho\b", work.response.text + work.follow("file-1").response.text)
    assert "file-1.ipynb" in work.follow("Download").response.headers["content-disposition"]
    assert "Cho Min (1).ipynb" in work.follow("Show names").text()


def test_next_unmarked_keeps_markers_apart_and_skipping_goes_round(site):
    first, second = site.next_answer("mo"), site.next_answer("max")
    assert first.text("#answer h2") != second.text("#answer h2")
    third = first.press("Skip")
    assert len({it.text("#answer h2") for it in (first, second, third)}) == 3
    assert third.press("Skip").text("#answer h2") == first.text("#answer h2")
    assert "mo has this answer open" in site.answer_of("ada", "max").text()


def test_the_second_of_two_markers_is_shown_the_first_mark_and_keeps_what_they_typed(site):
    mine, theirs = site.answer_of("cho", "mo"), site.answer_of("cho", "max")
    give(theirs, 1, comment="First.")
    page = give(mine, 2, comment="Second.")
    assert page.status == 409 and "max has marked this answer meanwhile" in page.text()
    assert "First." in page.text(".standing") and scores(site) == {"cho": 2}
    page.press("Save mine instead")
    assert scores(site) == {"cho": 1} and "Second." in site.room.page("cho")


def test_an_untouched_form_erases_nothing_and_gives_no_zero(site):
    mine = site.answer_of("cho", "mo")
    assert "Choose the items" in mine.press("Save").text() and scores(site) == {}
    give(site.answer_of("cho", "max"), 1)
    mine.press("Save")
    mine.press("Skip")
    assert scores(site) == {"cho": 2}


def test_a_save_that_is_sent_twice_is_no_clash(site):
    page = site.answer_of("cho")
    assert [give(page, 1).status for _ in "12"] == [200, 200]
    assert site.room.history("cho").count("why manual") == 1


def test_a_mark_never_goes_to_an_answer_that_came_meanwhile(site):
    page = site.answer_of("cho")
    site.hand_in("cho", "6 Something new.")
    page = give(page, 1, comment="Typed.")
    assert page.status == 409 and "Something new." in page.text("#answer")
    assert "Typed." in page.text("textarea") and scores(site) == {}


def test_a_resubmission_with_the_same_answer_takes_the_mark(site):
    page = site.answer_of("cho")
    site.hand_in("cho", f"8 {ANSWERS['cho']}")
    assert give(page, 2).status == 200 and site.marks()["cho"] == "graded 9"


def test_a_changed_answer_comes_back_and_passing_through_it_confirms_nothing(site):
    give(site.answer_of("cho"), 1)
    site.hand_in("cho", "6 Something new.")
    page = site.answer_of("cho")
    assert "before the work or its score changed" in page.text()
    page.press("Skip")
    assert scores(site) == {}
    page.press("Save")
    assert scores(site) == {"cho": 2}


def test_what_is_no_mark_is_refused_and_never_becomes_full_marks(site):
    written, automatic = site.answer_of("cho"), site.answer_of("cho", question="check_f")
    for typed in ["2/3", "25", "-1", "nan", "inf", "1e9", "two", "1 2", "٢"]:
        assert give(written, points=typed).status == 409
        assert automatic.press("Save", points=typed, reason="So.").status == 409
    assert scores(site) == {} and site.marks()["cho"] == "awaiting manual marks 6"


def test_a_half_is_a_half_however_it_is_typed(site):
    for typed in ["0,5", " .5 ", "+0.5", "+ 0.5"]:
        give(site.answer_of("cho"), points=typed)
        assert scores(site) == {"cho": 0.5}
        site.answer_of("cho").press("Take the mark back")
        assert scores(site) == {}


def test_editing_an_item_rescores_everyone_who_has_it(site):
    give(site.answer_of("ada"), 1)
    page, stale = give(site.answer_of("dev"), 1, 2), site.answer_of("cho", "max")
    page = page.press("Save, and rescore 3", points="1,5")
    assert scores(site) == {"ada": 1.5, "ben": 1.5, "dev": 2.5}
    assert "rescored, as 'The deviations cancel.' (+2) ->" in site.room.history("ada")
    assert "mo has changed the rubric" in give(stale, 1).text()
    page = page.press("Remove")
    assert scores(site) == {"ada": 0, "ben": 0, "dev": 1}
    page.press("Put it back")
    site.room.run("grade", LAB)
    with site.room.nbgrader() as book:
        assert book.find_submission(LAB, "dev").score == 8.5


def test_an_added_item_is_there_for_the_other_marker_and_items_stay_within_the_points(site):
    site.answer_of("cho").press("Add the item", text="Rambles <b>on</b>.", points="-2")
    give(site.answer_of("cho", "max"), 2, 3)
    assert scores(site) == {"cho": 0}
    for wrong in [{"text": " ", "points": "1"}, {"text": "More.", "points": "4"}]:
        assert site.answer_of("cho").press("Add the item", **wrong).status == 409


def test_items_keep_their_shares_when_the_points_change(site):
    give(site.answer_of("cho"), 2, points="0.5")
    stale = site.answer_of("dev")
    write_source(site.room.home, [*CELLS[:3], written("why", 6, SCHEME)])
    site.room.run("release", LAB)
    site.finish()
    assert scores(site) == {"cho": 3} and give(stale, 1).status == 409


def test_undo_puts_back_what_stood_before_unless_somebody_has_built_on_it(site):
    page = give(site.next_answer("mo"), 1, comment="Hm.").press("Undo")
    assert scores(site) == {} and "Hm." not in site.room.page("ada")
    give(page, 2, comment="One.")
    second = give(site.answer_of("ada", "max"), 1, 2, comment="Two.")
    second.press("Undo")
    assert scores(site) == {"ada": 1, "ben": 1} and "One." in site.room.page("ben")
    third = give(site.answer_of("ada"), 1)
    give(site.answer_of("ben", "max"), 1, 2, alone="on")
    assert "max has changed this mark" in third.press("Undo").text()
    assert scores(site) == {"ada": 2, "ben": 3}


def test_an_identical_answer_that_comes_later_is_offered_the_same_mark(site):
    give(site.answer_of("ada"), 1, comment="Good.")
    site.hand_in("cho", f"2 {ANSWERS['ada']}")
    page = site.answer_of("cho")
    assert "mo gave an identical answer the mark below" in page.text()
    page.press("Save")
    assert scores(site)["cho"] == 2 and "Good." in site.room.page("cho")


def test_the_same_words_around_different_pictures_are_marked_apart(site):
    for who in ["ada", "ben"]:
        files = {"lab2.ipynb": b"6 See ![](plot.png)", "plot.png": who.encode()}
        site[who].hand_in(LAB, files)
    site.finish()
    give(site.answer_of("ada"), 1)
    assert scores(site) == {"ada": 2}


def test_a_doubt_goes_to_the_instructor_and_to_no_student(site):
    site.answer_of("cho").press("Pass it on", text="Is this a joke?")
    page = site.next_answer("max")
    assert "Nobody knows" not in page.text() + page.press("Skip").text()
    assert "Is this a joke?" in site.overview().text("#waiting")
    give(site.overview().follow("why"), 2).press("Send the reply", text="Half of one.")
    assert "Nothing waits" in site.overview().text() and scores(site) == {"cho": 1}
    assert "ines: Half of one." in site.overview("mo").text("#waiting")
    assert "joke" not in site.overview("max").text()
    site.publish_feedback()
    assert "joke" not in site["cho"].get(f"/work/{LAB}/feedback").response.text


def test_an_override_shows_the_automatic_score_needs_a_reason_and_can_be_taken_back(site):
    page = site.answer_of("cho", question="check_f")
    assert "The automatic score is 6" in page.text()
    assert "Give a reason" in page.press("Save", points="8").text()
    page = page.press("Save", points="8", reason="The test was unfair.")
    assert "The automatic score is 6" in page.text() and "mo gave 8" in page.text()
    assert "Reason: The test was unfair." in site.room.page("cho")
    assert site.marks()["cho"].endswith(" 8") and site.marks()["ada"].endswith(" 6")
    page.press("Go back to the automatic 6")
    assert site.marks()["cho"].endswith(" 6")


def test_an_override_is_about_the_score_that_was_shown(site):
    page = site.answer_of("cho", question="check_f")
    site.hand_in("cho", f"2 {ANSWERS['cho']}")
    assert page.press("Save", points="7", reason="So.").status == 409
    assert site.marks()["cho"].endswith(" 2")


def test_a_sheet_and_the_site_do_not_erase_each_other(site):
    give(site.answer_of("cho"), 1)
    sheet = site.room.scratch / "sheet.csv"
    site.room.run("mark", LAB, "--export", sheet)
    site.answer_of("cho").press("Save, and rescore 1", points="1")
    page = site.answer_of("dev")
    sheet.write_text(sheet.read_text().replace("must cancel.,,", "must cancel.,2.5,"))
    site.room.run("mark", LAB, "--import", sheet)
    assert give(page, 1).status == 409 and scores(site) == {"cho": 1, "dev": 2.5}
    site.answer_of("dev").press("Save", comment="Kept.")
    assert scores(site) == {"cho": 1, "dev": 2.5}


def test_a_bonus_and_extra_credit_take_marks_and_a_dropped_question_none(site):
    site.room.configure("assignments['lab2']['bonus'] = ['why']")
    give(site.answer_of("cho"), 1, extra="0.5")
    assert site.room.export("score", "max_score")["cho"] == "8.5 8"
    page = site.answer_of("dev")
    site.room.run("adjust", LAB, "why", "--drop")
    assert give(page, 1).status == 409 and give(site.answer_of("dev"), 1).status == 409


def test_a_task_is_marked_by_rubric_too(site):
    task = cell("Draw it.", "markdown", "sketch", task=True, locked=True, points=2)
    write_source(site.room.home, [*SOURCE, text("Now:", "now"), task])
    site.room.run("release", LAB)
    site.finish()
    page = site.next_answer("mo", "sketch")
    assert "Draw it." in page.text() and "identical" not in page.text("#answer")
    assert "Saved 1 / 2" in give(page, 2).text()


def test_unreadable_work_is_settled_by_hand_with_the_file_at_hand(site):
    site.hand_in("cho", "<script>alert(1)</script> My answer")
    work = site.overview("mo").follow("Work ")
    assert "It is no notebook." in work.text()
    assert "&lt;script&gt;alert(1)" in work.follow("lab2.ipynb").response.text
    saved = work.follow("Download").response
    assert saved.content.startswith(b"<script>")
    assert saved.headers["content-disposition"].startswith("attachment")
    assert saved.headers["content-security-policy"].startswith("sandbox")
    first, second = (it["name"] for it in work.soup.select("[data-points]"))
    assert work.press("Save the marks", **{first: "4", second: "9"}, reason="R").status == 409
    half = work.press("Save the marks", **{first: "4"}, reason="Read from the file.")
    assert site.marks()["cho"] == "unreadable"
    assert work.press("Save the marks", **{first: "1"}, reason="Stale.").status == 409
    half.press("Save the marks", **{second: "1,5"}, reason="Read from the file.")
    assert site.marks()["cho"] == "graded 5.5" and not site.overview("mo").text("#unsettled")


def test_a_mended_copy_is_graded_and_keeps_the_time(site):
    site.hand_in("cho", "broken")
    time = site.room.export("submitted")["cho"]
    site.overview("mo").follow("Work ").press("mended copy", files={"lab2.ipynb": b"7 Mended."})
    site.finish()
    assert site.room.export("score", "submitted")["cho"] == f"7 {time}"
    assert "mended by staff" in site["cho"].get(f"/work/{LAB}").text()


def test_a_student_appeals_once_and_reads_the_reply(site):
    give(site.answer_of("cho"), none="on")
    site.publish_feedback()
    feedback = site["cho"].get(f"/work/{LAB}/feedback")
    question = feedback.soup.select_one("#q-why [name=question]")["value"]
    assert feedback.press("Send the appeal", question=question, text=" ").status == 400
    appealed = feedback.press("Send the appeal", question=question, text="It is <i>right</i>.")
    assert "It is <i>right</i>." in appealed.text("#q-why")
    assert feedback.press("Send the appeal", question=question, text="Again.").status == 400
    assert "right</i>" not in site.answer_of("cho").text()
    page = give(site.overview().follow("why"), 2, none=[])
    page.press("Send the reply", text="One point.")
    now = site["cho"].get(f"/work/{LAB}/feedback").text("#q-why")
    assert "1 / 3" in now and "One point." in now
    assert "appeal on why" in site.room.history("cho")


def test_what_is_said_on_an_appeal_reaches_no_classmate_with_the_same_answer(site):
    give(site.answer_of("ada"), 2)
    site.publish_feedback()
    feedback = site["ada"].get(f"/work/{LAB}/feedback")
    question = feedback.soup.select_one("#q-why [name=question]")["value"]
    feedback.press("Send the appeal", question=question, text="Look again.")
    assert "Look again" not in site.overview("mo").text()
    page = site.overview().follow("why")
    assert "Identical ones keep theirs: 1 answer with 1" in page.text()
    give(page, 1, comment="Raised, Ada.").press("Send the reply", text="Yes.")
    assert scores(site) == {"ada": 2, "ben": 1} and "Raised" not in site.room.page("ben")


def test_a_replaced_answer_is_offered_the_mark_of_an_identical_one(site):
    give(site.answer_of("ada"), 1)
    give(site.answer_of("cho"), none="on")
    site.hand_in("cho", f"6 {ANSWERS['ada']}")
    site.answer_of("cho").press("Save")
    assert scores(site) == {"ada": 2, "ben": 2, "cho": 2}


def test_a_doubt_that_much_work_shares_is_settled_at_once(site, monkeypatch):
    judge = Judges.judge

    def doubting(self, submission):
        path = "cho.py" if b"Nobody" in submission.files["lab2.ipynb"] else "lab2.ipynb"
        return judge(self, replace(submission, notes=(Note(f"{path} is odd.", attention=True),)))

    monkeypatch.setattr(Judges, "judge", doubting)
    site["cho"].hand_in(LAB, {"lab2.ipynb": b"6 Nobody", "cho.py": b"x = 1"})
    site.finish()
    site.room.run("grade", LAB, "--force")
    page = site.overview("mo").follow("4 submissions")
    assert page.text("h2") == "3 submissions 1 submission" and "cho" not in page.text()
    assert page.press("I have looked").text(".note") == "file-1.py is odd."
    assert page.press("I have looked").status == 409
    assert "1 submission" in site.overview("mo").text("#unsettled")


def test_the_instructor_sees_how_markers_differ_and_extends_and_takes_the_grades(site):
    give(site.answer_of("cho", "mo"), 2)
    give(site.answer_of("dev", "max"), 1, 2)
    overview = site.overview()
    assert "max 1 3.00 +2" in overview.text("#markers") and "2 of 4" in overview.text("#questions")
    assert not site.overview("mo").text("#markers, #publishing")
    assert "Class report" in overview.follow("Class report").text()
    assert "unusually alike" in overview.follow("Similar work").text()
    ada = overview.follow("Students and extensions").follow("Ada Quill")
    assert "before the class's deadline" in ada.press("Grant", until="2121-01-01T10:00").text()
    assert "9 Mar 2121, 10:00" in ada.press("Grant", until="2121-03-09T10:00", why="Ill").text()
    assert "Ill  [ines]" in site.room.history("ada")
    grades = overview.follow("This assignment").response.content.decode("utf-8-sig")
    assert grades == site.room.run("export", LAB)


def test_the_site_asks_before_feedback_goes_out_early(site):
    assert site.overview().press("Publish the feedback").status == 409
    with pytest.raises(UserError, match="is due"):
        site.room.run("publish", LAB, "--feedback")
    assert site["ada"].get(f"/work/{LAB}/feedback").status == 404
