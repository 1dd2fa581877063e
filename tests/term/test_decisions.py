"""Adjustments, excusals, bonus questions, slip days and the course total."""

import getpass

import pytest
from classroom import CANVAS, LAB, rows_of

from autograder.errors import UserError

BY = f"[{getpass.getuser()}]"


def hand_in(room, student, time, work="8", assignment=LAB):
    room.collect({f"L_{student}_attempt_2021-{time}-00-00_lab2.ipynb": work}, assignment)


@pytest.fixture
def graded(room):
    """Ada has 6 + 1, Wei 2 + 1, José's file is unreadable, and the other Wei is missing."""
    room.roster(CANVAS)
    room.collect({"aquill/lab2.ipynb": "6", "wli1/lab2.ipynb": "2", "j_nunez.pdf": ""})
    room.grade(manual=None)
    for student in ("aquill", "wli1"):
        room.mark("why", 1, student)
    return room


def agreed(room, student):
    """Return our score and maximum, after checking that nbgrader's are the same."""
    ours = room.export("score", "max_score")[student]
    with room.nbgrader() as book:
        work = book.find_submission(LAB, student)
        theirs = work.score - work.late_submission_penalty, book.find_assignment(LAB).max_score
    assert tuple(map(float, ours.split())) == pytest.approx(theirs)
    return ours


def test_one_students_mark_can_be_set_and_taken_back(graded):
    options = ["check_f", "--student=Ada Quill"]
    said = graded.run("adjust", LAB, *options, "--points=7,5", "--why=Upheld on <appeal>")
    assert "aquill: 7 -> 8.5 of 10" in said and agreed(graded, "aquill") == "8.5 10"
    assert f"check_f manual none -> 7.5 of 8: Upheld on <appeal>  {BY}" in graded.history("aquill")
    graded.mark("why", None, comment="Good.")
    assert "Reason: Upheld on &lt;appeal&gt;" in graded.page("aquill")
    graded.run("adjust", LAB, *options, "--automatic")
    assert agreed(graded, "aquill") == "7 10" and "Upheld" not in graded.page("aquill")


def test_a_question_can_be_given_to_everyone_who_hands_in(graded):
    graded.mark("check_f", 1, "wli1")
    graded.run("adjust", LAB, "check_f", "--full", "--why=The hint was wrong")
    hand_in(graded, "wli2", "03-01-10", "0")
    graded.run("grade", LAB)
    graded.mark("why", 0, "wli2")
    graded.run("adjust", LAB, "check_f", "--student=aquill", "--points=0", "--why=Copied")
    assert graded.marks() == {
        "aquill": "graded 1",
        "j_nunez": "unreadable",
        "wli1": "graded 9",
        "wli2": "graded 8",
    }
    assert agreed(graded, "wli1") == "9 10"
    assert "Given to everyone. Reason: The hint was wrong" in graded.page("wli1")
    assert f"check_f given to everyone: The hint was wrong  {BY}" in graded.history("wli1")
    assert "still holds for: aquill, wli1" in graded.run("adjust", LAB, "check_f", "--automatic")
    assert graded.marks()["wli1"] == "graded 2"


def test_a_dropped_question_leaves_the_maximum_and_keeps_its_marks(graded):
    assert "now out of 8" in graded.run("adjust", LAB, "why", "--drop", "--why=Not taught")
    assert agreed(graded, "aquill") == "6 8"
    assert "aquill,Section A,15.00" in graded.fill(CANVAS)[0]
    assert "Dropped for everyone, so it counts for nothing. Reason: Not taught" in graded.page(
        "wli1"
    )
    with pytest.raises(UserError, match="dropped for everyone"):
        graded.run("adjust", LAB, "why", "--student=aquill", "--points=1")
    graded.run("adjust", LAB, "why", "--automatic")
    assert agreed(graded, "aquill") == "7 10"


def test_unreadable_work_is_settled_until_a_readable_file_comes(graded):
    graded.run("adjust", LAB, "--student=j_nunez", "--points=5", "--why=Marked from the PDF")
    assert graded.marks()["j_nunez"] == "graded 5" and agreed(graded, "j_nunez") == "5 10"
    page = graded.page("j_nunez")
    assert "staff marked it by hand" in page and "Marked from the PDF" in page
    graded.run("grade", LAB, "--force")
    assert "unreadable" not in graded.run("status", LAB)
    graded.collect({"j_nunez/lab2.ipynb": "8"})
    graded.grade(manual=None)
    assert graded.marks()["j_nunez"].startswith("awaiting")


def test_a_total_that_is_taken_back_leaves_the_marks_from_before_it(graded):
    def adjust(*options):
        graded.run("adjust", LAB, *options, "--student=aquill")
        return graded.marks()["aquill"]

    graded.collect({"aquill/lab2.ipynb": "7"})  # with the answer that was marked
    graded.grade(manual=None)
    assert (adjust("--points=0"), adjust("--automatic")) == ("graded 0", "graded 8")
    assert "its share of a total of 0" in graded.history("aquill")
    assert adjust("why", "--points=2", "--why=Appeal") == adjust("--automatic") == "graded 9"
    assert (adjust("--points=5"), adjust("--automatic")) == ("graded 5", "graded 9")
    assert "Reason: Appeal" in graded.page("aquill")
    graded.run("adjust", LAB, "why", "--full")
    adjust("why", "--automatic")
    graded.run("adjust", LAB, "why", "--automatic")
    assert graded.marks()["aquill"] == "graded 8"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check_f --student=aquill --points=9", "from 0 to 8"),
        ("check_f --student=aquill --points=nan", "is not a number"),
        ("check_f --student=aquill --points=-1", "from 0 to 8"),
        ("check_f --student=aquill --points=2/3", "not a number"),
        ("chek_f --full", "Did you mean check_f"),
        ("check_f --points=3", "Name a student"),
        ("--full", "Name a student"),
        ("check_f --full --drop", "Give one of"),
        ("check_f --student=aquill --drop", "whole class"),
        ("check_f --student=wli2 --full", "handed in nothing"),
    ],
)
def test_a_slip_in_an_adjustment_changes_nothing(graded, arguments, message):
    before = graded.marks()
    with pytest.raises(UserError, match=message):
        graded.run("adjust", LAB, *arguments.split())
    assert graded.marks() == before


def test_work_is_graded_before_it_is_adjusted(graded):
    graded.collect({"aquill/lab2.ipynb": "7"})
    with pytest.raises(UserError, match="changed since grading. Run `autograder grade"):
        graded.run("adjust", LAB, "check_f", "--student=aquill", "--full")


def test_an_excused_student_has_no_score_and_holds_nothing_up(graded):
    for student in ("j_nunez", "wli2", "wli1"):
        graded.run("excuse", LAB, student, "--why=Illness")
    assert list(graded.marks().values()) == ["graded 7", "excused", "excused", "excused"]
    assert "Next: autograder feedback" in graded.run("status", LAB)
    assert graded.fill(CANVAS)[0].count(",EX,") == 3
    assert "Left alone, excused: wli2" in graded.fill("Username,Lab 2\nwli2,\n")[1]
    assert "Excused" in graded.page("wli2") and "Reason: Illness" in graded.page("wli2")
    assert f"excused from this assignment: Illness  {BY}" in graded.history("wli2")
    graded.run("excuse", LAB, "wli1", "--remove")
    assert graded.marks()["wli1"] == "graded 3"


def test_a_student_who_left_is_excused_from_everything(graded):
    graded.run("extend", LAB, "wli1", "--until=2999-01-01")
    graded.run("excuse", "all", "wli1", "--why=Withdrew")
    assert graded.marks()["wli1"] == graded.marks("lab3")["wli1"] == "excused"
    said = graded.run("feedback", LAB, "--zip", graded.scratch / "back.zip")
    assert "Do not upload" not in said and not (graded.home / "feedback/wli1").exists()
    assert "still holds for: lab2" in graded.run("excuse", LAB, "wli1", "--remove")


def test_a_bonus_question_adds_to_the_score_and_not_to_the_maximum(graded):
    graded.configure("assignments['lab2']['bonus'] = ['why']")
    graded.run("adjust", LAB, "check_f", "--student=aquill", "--full")
    assert agreed(graded, "aquill") == "9 8"
    assert "aquill,Section A,22.50" in graded.fill(CANVAS)[0]
    rows = list(rows_of(graded.run("export", LAB, "--by-question")))[:2]
    assert [(it["score"], it["max_score"]) for it in rows] == [("8", "8"), ("1", "0")]
    page = graded.page("aquill")
    assert "9 / 8" in page and "A bonus question" in page and "What to fix" not in page
    assert "bonus questions why" in graded.history("aquill")
    graded.mark("why", 2, "aquill")
    assert graded.marks()["aquill"] == "graded 10"


def test_a_mistyped_bonus_question_is_refused(graded):
    graded.configure("assignments['lab2']['bonus'] = ['wy']")
    for command in ("export", "grade", "release"):
        with pytest.raises(UserError, match="bonus names 'wy'"):
            graded.run(command, LAB)


@pytest.fixture
def term(room):
    room.roster(CANVAS)
    room.configure("assignments['lab3'] = {'due': '2021-04-01 17:00'}")
    return room


def test_slip_days_are_spent_in_the_order_of_the_deadlines(term):
    term.configure("late['slip_days'] = 3")
    hand_in(term, "aquill", "04-03-18", assignment="lab3")  # three days begun
    term.grade(assignment="lab3")
    assert term.export("score", "slip_days", assignment="lab3")["aquill"] == "10 3"
    hand_in(term, "aquill", "03-06-12")
    term.grade()
    assert term.export("score", "slip_days")["aquill"] == "10 2"
    assert term.export("score", "slip_days", assignment="lab3")["aquill"] == "8 1"
    with term.nbgrader() as book:
        assert book.find_submission("lab3", "aquill").late_submission_penalty == 2
    assert "Slip days: this used 2, which leaves 1 of 3" in term.page("aquill")
    assert "with 2 slip days" in term.history("aquill")
    for command in (["extend", LAB, "aquill", "--days=2"], ["excuse", LAB, "aquill"]):
        term.run(*command)
        assert term.marks("lab3")["aquill"] == "graded 10"
        term.run(*command[:3], "--remove")


@pytest.mark.parametrize(
    ("setting", "time", "expected"),
    [
        ("", "03-04-17", "10 0"),
        ("late['grace_minutes'] = 60", "03-05-18", "10 1"),
        ("", "03-20-12", "0 0"),  # nothing is spent on work that would earn nothing
        ("assignments['lab2']['slip_days'] = 1", "03-06-12", "9 1"),
    ],
)
def test_how_many_slip_days_work_takes(term, setting, time, expected):
    term.configure(f"late['slip_days'] = 3\n{setting}")
    hand_in(term, "aquill", time)
    term.grade()
    assert term.export("score", "slip_days")["aquill"] == expected


def test_every_member_of_a_group_pays_for_its_slip_days(term):
    term.configure("late['slip_days'] = 2")
    term.roster("login,group\naquill,A\nwli1,A\n", "--groups=lab3")
    hand_in(term, "aquill", "03-05-12")
    hand_in(term, "wli1", "04-03-12", assignment="lab3")
    term.grade(assignment="lab3")
    found = term.export("score", "slip_days", assignment="lab3")
    assert found["aquill"] == found["wli1"] == "9 1"


def test_a_standing_extension_holds_for_every_assignment(term):
    term.run("extend", "all", "aquill", "--days=2", "--why=Support plan")
    term.run("extend", LAB, "aquill", "--days=1")
    term.run("extend", "lab3", "aquill", "--days=3")
    dues = [term.export("due", assignment=name)["aquill"][:10] for name in (LAB, "lab3")]
    assert dues == ["2021-03-06", "2021-04-04"]
    hand_in(term, "aquill", "03-06-12")
    term.grade()
    assert agreed(term, "aquill") == "10 10"
    assert "You had an extension (Support plan)" in term.page("aquill")
    assert f"standing extension of 2 d: Support plan  {BY}" in term.history("aquill")
    assert "penalty goes from 0 to 1" in term.run("extend", "all", "aquill", "--remove")


def test_the_latest_attempt_on_time_can_be_the_one_that_counts(term):
    term.configure("late['counts'] = 'latest on time'")
    for time, work in [("03-03-12", "5"), ("03-04-12", "6"), ("03-05-12", "7")]:
        hand_in(term, "aquill", time, work)
    hand_in(term, "wli1", "03-05-12")
    term.grade()
    assert (term.marks()["aquill"], term.marks()["wli1"]) == ("graded 8", "graded 9")
    assert "Attempt 2 of 3 counts" in term.page("aquill")
    assert "Another attempt counts" in term.run("extend", LAB, "aquill", "--days=1")
    assert term.marks()["aquill"] == "changed since grading"
    term.grade(manual=None)
    assert term.marks()["aquill"] == "graded 9"


@pytest.fixture
def finished(term):
    term.collect({"aquill/lab2.ipynb": "8", "wli1/lab2.ipynb": "2", "wli2/lab2.ipynb": "6"})
    term.collect({"aquill/lab2.ipynb": "3", "j_nunez/lab2.ipynb": "6"}, "lab3")
    for name in (LAB, "lab3"):
        term.grade(assignment=name)
    term.run("excuse", "lab3", "wli1")
    term.configure("assignments['lab3']['weight'] = 3")
    return term


def table(room, *options):
    room.run("export", "--table", "-o", room.scratch / "t", *options)
    rows = rows_of((room.scratch / "t").read_text())
    return {row.pop("student"): " | ".join(list(row.values())[1:]) for row in rows}


def test_the_course_total_has_weights_and_counts_missing_work_as_zero(finished):
    assert table(finished) == {
        "aquill": "10 | 5 | 62.5 | final |  | Section A",
        "j_nunez": "missing | 8 | 60 | final |  | Section A",
        "wli1": "4 | excused | 40 | final |  | Section A",
        "wli2": "8 | missing | 20 | final |  | Section B",
    }
    assert list(table(finished, "--section=section b")) == ["wli2"]
    assert "weight of 1 out of 4" in finished.page("aquill")


def test_the_lowest_are_dropped_but_never_all(finished):
    finished.configure("drop_lowest = 1")
    found = table(finished)
    assert found["aquill"].startswith("10 | 5 | 100 | final | lab3")
    assert found["wli1"].startswith("4 | excused | 40 | final |  |")
    told = finished.run("history", "all", "aquill")
    assert "course total: 100%, final" in told and "lab3: 5 of 10, weight 3, dropped" in told


def test_a_total_is_final_only_when_every_part_is(finished):
    finished.run("extend", "lab3", "wli2", "--until=2999-01-01")
    finished.collect({"aquill/lab2.ipynb": "3 Other."}, "lab3")
    found = table(finished)
    assert found["aquill"].startswith("10 | changed since grading |  | waiting")
    assert found["wli2"].startswith("8 |  | 80 | so far")
    gradebook = "Username,Lab 2,Lab 3,Course\n" + "".join(f"{who},,,\n" for who in found)
    filled, said = finished.fill(gradebook, "--column=total=Course", assignments=())
    assert filled.splitlines()[1:] == [
        "aquill,10.00,,",
        "j_nunez,,8.00,60.00",
        "wli1,4.00,,40.00",
        "wli2,8.00,,",
    ]
    assert "Left alone, so far: wli2" in said


def test_several_columns_are_filled_at_once(finished):
    filled, _ = finished.fill(CANVAS, assignments=())
    assert "aquill,Section A,20.00,2.50,87.50" in filled and "wli1,Section A,8.00,EX," in filled
    renamed = CANVAS.replace("Lab 3", "Project")
    assert "No column is named like: lab3" in finished.fill(renamed, assignments=())[1]
    both = finished.fill(renamed, "--column=lab3=Project", assignments=(LAB, "lab3"))[0]
    assert both == filled.replace("Lab 3", "Project")
    for option, message in [("Project", "which assignment"), ("lab3=Lab 2", "both fit")]:
        with pytest.raises(UserError, match=message):
            finished.fill(renamed, f"--column={option}", assignments=())


def test_a_section_can_be_worked_on_alone(finished):
    assert "1 graded" in finished.run("status", LAB, "--section=Section B")
    assert finished.fill(CANVAS, "--section=Section B")[0].count(".00,,") == 1
    sheet = finished.scratch / "sheet.csv"
    assert "1 answer" in finished.run("mark", LAB, "--export", sheet, "--section=Section B")
    for layout in ([LAB], ["--table"]):
        with pytest.raises(UserError, match="The roster has: Section A; Section B"):
            finished.run("export", *layout, "--section=C")


def test_help_is_grouped_by_role(room):
    said = " ".join(room.run("--help").split())
    assert "Authors: init" in said and "Instructors: status" in said and "Students: fetch" in said
