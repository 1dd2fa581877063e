"""Times belong to one attempt, groups share one, and a wrong download can be taken back."""

import json

import pytest
from authoring import answer, check, notebook
from classroom import CANVAS, LAB, snapshot, worksheet, write_source, zipped
from test_exchange_inbound import entry

from autograder.errors import UserError

ADA = (5512, "Ada Quill", "ada@x.edu", "Saturday, 6 March 2021, 9:07 AM")
UPLOAD = {"Ada Quill_5512_assignsubmission_file/lab2.ipynb": "8"}
GROUPS = "login,group\naquill,Red\nwli1,red\nwli2,Blue\n"


def with_status(status):
    return worksheet(ADA).replace("ada@x.edu,,", f'ada@x.edu,"{status}",')


@pytest.mark.parametrize(
    "sheet",
    [
        with_status(
            "Submitted for grading - Extension granted until: Friday, 12 March 2021, 5:00 PM"
        ),
        worksheet(ADA)
        .replace("Feedback comments", "Due date")
        .replace(",-,\n", ',-,"Friday, 12 March 2021, 5:00 PM"\n'),
    ],
)
def test_a_later_deadline_in_moodle_counts(room, sheet):
    assert "A later deadline in Moodle" in room.collect(UPLOAD, worksheet=sheet)
    room.grade()
    assert room.export("score", "due") == {"ada@x.edu": "10 2021-03-12 17:00:00-05:00"}
    assert "extension until Fri 2021-03-12 17:00 EST: from" in room.history("ada@x.edu")


def test_a_worksheet_never_shortens_an_extension(room):
    room.collect(UPLOAD, worksheet=worksheet(ADA))
    room.run("extend", LAB, "ada@x.edu", "--until=2021-03-20")
    room.collect(worksheet=with_status("Extension granted until: Friday, 5 March 2021, 5:00 PM"))
    assert room.export("due")["ada@x.edu"].startswith("2021-03-20")


def test_a_draft_is_listed(room):
    said = room.collect(UPLOAD, worksheet=with_status("Draft (not submitted)"))
    assert "never submitted, and is graded like the rest: ada@x.edu" in said


@pytest.mark.parametrize("preferred_first", [False, True])
def test_the_latest_time_does_not_go_to_the_attempt_that_was_on_time(room, preferred_first):
    room.collect({"a_1_100_lab2.ipynb": "8"})
    room.collect({"a_LATE_1_200_report.pdf": ""})
    steps = [
        lambda: room.collect(times="student,time\na-1,2021-03-06 09:00\n"),
        lambda: room.run("prefer", LAB, "a-1", 1),
    ]
    for step in reversed(steps) if preferred_first else steps:
        step()
    room.grade()
    assert room.marks() == {"a-1": "graded 10"}
    assert "2  2021-03-06 09:00:00 EST  Canvas, marked LATE" in room.history("a-1")


@pytest.mark.parametrize(("first", "time"), [("a_1", "03-04 09:00"), ("a_LATE_1", "03-05 09:00")])
def test_an_old_file_of_times_says_nothing_about_a_later_attempt(room, first, time):
    times = f"student,time\na-1,2021-{time}\n"
    room.collect({f"{first}_100_lab2.ipynb": "1"}, times=times)
    assert "not penalised: a-1" in room.collect({"a_LATE_1_200_lab2.ipynb": "8"}, times=times)
    room.collect(times=f"{times}a-1,2021-03-07 09:00\n")
    room.grade()
    assert room.marks() == {"a-1": "graded 7"}


def test_a_late_time_is_not_used_for_work_that_canvas_calls_on_time(room):
    room.collect({"a_1_100_lab2.ipynb": "8", "b_LATE_2_101_lab2.ipynb": "8"})
    room.grade()
    assert "LMS says on time: a-1" in room.collect(times="student,time\na-1,2021-03-06 09:00\n")
    assert room.marks()["a-1"] == "graded 10"
    room.collect(times="student,time,attempt\na-1,2021-03-06 09:00,1\n")
    assert room.marks()["a-1"] == "graded 8"
    with pytest.raises(UserError, match="line 2: that student has no attempt '2'"):
        room.collect(times="student,time,attempt\na-1,2021-03-06 09:00,2\n")


def test_another_assignments_download_is_refused(room):
    other = [answer("g", "def g(x):\n    pass"), check("check_g", 1, "assert g(2) is None")]
    write_source(room.home, other, "lab3")
    room.run("release", "lab3")
    right = (room.home / "release" / LAB / "lab2.ipynb").read_text()
    wrong = json.dumps(notebook(other))
    room.collect({"a/lab2.ipynb": right, "b/lab2.ipynb": right, "c/lab2.ipynb": wrong})
    slip = room.file(
        zipped({"a/lab2.ipynb": wrong, "b/x.ipynb": wrong, "c/y.ipynb": right}), ".zip"
    )
    before = snapshot(room.home)
    with pytest.raises(UserError, match="2 of the 3 hand-ins.*look like lab3"):
        room.run("collect", LAB, slip)
    assert snapshot(room.home) == before
    assert "3 resubmitted" in room.run("collect", LAB, slip, "--force")


def test_the_last_collect_can_be_undone_and_done_again(room):
    room.collect({"a_1_100_lab2.ipynb": "6"})
    room.grade()
    slip = {"a_1_200_lab2.ipynb": "1 Other.", "b_2_201_lab2.ipynb": "2"}
    room.collect(slip, times="student,time\na-1,2021-03-06 09:00\n")
    room.grade(manual=1)
    room.collect(slip)  # this changes nothing, and so is not the last
    assert "2 attempts taken back" in room.run("collect", LAB, "--undo")
    assert "undone already" in room.run("collect", LAB, "--undo")
    assert (room.work(), room.marks()) == ({"a-1": "6"}, {"a-1": "graded 8"})
    assert "`collect` undone" in room.history("a-1")
    with room.nbgrader() as book:
        assert [student.id for student in book.students] == ["a-1"]
    room.collect(slip)
    assert room.marks() == {"a-1": "graded 2", "b-2": "graded 3"}


def test_undoing_a_worksheet_takes_its_times_and_deadlines_back(room):
    with pytest.raises(UserError, match="no `collect`"):
        room.run("collect", LAB, "--undo")
    room.collect(UPLOAD)
    room.collect(worksheet=with_status("Extension granted until: Friday, 5 March 2021, 5:00 PM"))
    room.run("collect", LAB, "--undo")
    assert room.export("submitted", "due") == {"ada@x.edu": "2021-03-04 17:00:00-05:00"}


def by_file(room):
    room.roster(GROUPS, "--groups", LAB)
    room.collect({"red_LATE_40117_99_lab2.ipynb": "8"}, times="login,time\nwli1,2021-03-05 9:00")


def by_match(room):
    room.collect({"red_LATE_40117_99_lab2.ipynb": "8"}, times="login,time\naquill,2021-03-05 9:00")
    room.run("match", LAB, "aquill", "aquill", "wli1")


def by_gradescope(room):
    index = """s1:
      :submitters: [{":name": Ada Quill, ":sid": "00731188"}, {":name": Wei Li, ":sid": "00731201"}]
      :created_at: 2021-03-05 14:00:00 Z"""
    room.collect({"submission_metadata.yml": index, "s1/lab2.ipynb": "8"})


def by_moodle(room):
    time = "Friday, 5 March 2021, 9:00 AM"
    sheet = worksheet((1, "Ada Quill", "aquill", time, "Red"), (2, "Wei Li", "wli1", time, "Red"))
    sheet = sheet.replace("Email address", "Username")
    room.collect({"Red_77_assignsubmission_file/lab2.ipynb": "8"}, worksheet=sheet)


@pytest.mark.parametrize("form", [by_file, by_match, by_gradescope, by_moodle])
def test_a_group_shares_attempt_deadline_and_marks(room, form):
    def both():
        marks = room.marks()
        assert marks["aquill"] == marks["wli1"] and marks["wli2"] == "missing"
        return marks["aquill"]

    room.roster(CANVAS)
    form(room)
    assert "graded 1." in room.grade(manual=None)
    room.mark("why", 2, "wli1")
    assert both() == "graded 9"
    room.run("extend", LAB, "aquill", "--days=1", "--why=In hospital")
    assert both() == "graded 10"
    room.run("adjust", LAB, "check_f", "--student=wli1", "--points=4")
    assert both() == "graded 6"
    room.put("wli1", "7")
    room.grade(manual=None)
    assert room.work() == {"aquill": "7", "wli1": "7"} and both() == "awaiting manual marks 6"
    with room.nbgrader() as book:
        assert [work.score for work in book.assignment_submissions(LAB)] == [6, 6]
    for page in map(room.page, ("aquill", "wli1")):
        assert "group" in page and "Ada Quill, Wei Li" in page and "hospital" not in page
    assert "(for aquill): In hospital" in room.history("wli1")


@pytest.mark.parametrize("form", [by_file, by_match])
def test_any_member_may_hand_in_for_the_group(room, form):
    room.roster(CANVAS)
    form(room)
    room.collect({"red_40188_200_lab2.ipynb": "5"})
    assert room.work() == {"aquill": "5", "wli1": "5"}


def test_a_partner_who_is_added_by_uploading_again_shares_the_first_upload(room):
    room.roster(CANVAS)
    index = 's1: {":submitters": [{":sid": "00731188"}], ":created_at": "2021-03-04 14:00:00 Z"}'
    room.collect({"submission_metadata.yml": index, "s1/lab2.ipynb": "8"})
    room.grade()
    by_gradescope(room)
    assert room.marks()["aquill"] == room.marks()["wli1"] == "graded 10"


def test_a_group_can_be_changed_and_nobody_loses_their_own_work(room):
    room.roster(CANVAS)
    room.collect({"aquill/lab2.ipynb": "1 Mine.", "wli1/lab2.ipynb": "2 Ours."})
    room.grade()
    assert "latest counts for all: Red" in room.roster(GROUPS, "--groups=all")
    assert room.marks()["aquill"] == "graded 4"
    room.roster("login,group\naquill,Red\nwli1,Blue\n", "--groups", LAB)
    assert (room.marks()["aquill"], room.marks()["wli1"]) == ("graded 3", "graded 4")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("login,group\naquil,Red\n", "line 2: nobody on the roster fits"),
        ("login,group\naquill,Red\naquill,Blue\n", "line 3: aquill is in two groups"),
        ("login\naquill\n", "no column of groups"),
    ],
)
def test_a_slip_in_a_file_of_groups_is_refused(room, content, message):
    room.roster(CANVAS)
    with pytest.raises(UserError, match=message):
        room.roster(content, "--groups", LAB)
    assert len(room.marks()) == 4


@pytest.mark.parametrize(("zone", "name"), [("Asia/Shanghai", "CST"), ("Asia/Tokyo", "JST")])
def test_the_exchanges_zone_is_read_as_nbgrader_means_it(room, zone, name):
    room.configure(f"c.Exchange.timezone = {zone!r}", "nbgrader_config.py")
    entry(room, "ada", "8", f"2021-03-05 05:00:00.000000 {name}")
    room.put("bob", "8")
    room.put("bob", f"2021-03-05 05:00:00.000000 {name}", "timestamp.txt")
    room.collect()
    room.grade()
    assert room.marks() == {"ada": "graded 10", "bob": "graded 10"}


def test_nbgraders_before_duedate_is_honoured(room):
    room.configure("c.ExchangeCollect.before_duedate = True", "nbgrader_config.py")
    for student, work, day in [("ada", "1", 3), ("ada", "2", 4), ("ada", "3", 6), ("bob", "4", 6)]:
        entry(room, student, work, f"2021-03-0{day} 12:00:00.000000 UTC")
    room.collect()
    assert room.work() == {"ada": "2", "bob": "4"}


def test_names_that_differ_only_in_case_are_listed_and_a_workbook_is_refused(room):
    said = room.collect({"JLee.ipynb": "1", "jlee.ipynb": "2", "ada.ipynb": "3"})
    assert "JLee.ipynb" in said and "jlee.ipynb" in said and list(room.work()) == ["ada"]
    workbook = zipped({"[Content_Types].xml": "", "_rels/.rels": "", "xl/workbook.xml": ""})
    with pytest.raises(UserError):
        room.run("collect", LAB, room.file(workbook, ".xlsx"))
    assert list(room.marks()) == ["ada"]


def test_a_column_can_be_named(room):
    content = "Kürzel;Gruppe\naquill;Rot\n"
    room.roster(content, "--heading=login=Kürzel", "--heading=group=Gruppe", "--groups", LAB)
    assert list(room.marks()) == ["aquill"]
