"""Statuses, deadlines, and the files that carry marks and feedback out."""

import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from classroom import CANVAS, CELLS, LAB, rows_of, worksheet, write_source

from autograder.errors import UserError
from autograder.gradebook.book import catch_up
from autograder.lms.times import read_time


def hand_in(room, time, score="8"):
    room.collect({f"L_aquill_attempt_{time}_lab2.ipynb": score})
    room.grade()


def test_each_status_is_told_apart_and_only_graded_work_has_a_score(room):
    room.roster("Login\nmissing\n")
    names = ("graded", "waiting", "changed")
    room.collect({**{f"{name}/lab2.ipynb": "0" for name in names}, "pdf.pdf": "", "hand.pdf": ""})
    room.grade(manual=None)
    room.mark("why", 0, "graded")
    room.mark("why", 1, "hand")
    room.mark("check_f", 4, "hand")
    room.collect({"changed/lab2.ipynb": "8", "new/lab2.ipynb": "8"})
    assert room.export("status", "score", "max_score") == {
        "changed": "changed since grading  10",
        "graded": "graded 0 10",
        "hand": "graded 5 10",
        "missing": "missing  10",
        "new": "not graded  10",
        "pdf": "unreadable  10",
        "waiting": "awaiting manual marks 0 10",
    }


def test_marks_from_before_a_change_of_the_source_are_not_exported(room):
    hand_in(room, "2021-03-01-10-00-00")
    write_source(room.home, CELLS[:2])
    room.run("release", LAB)
    assert room.export("status", "score") == {"aquill": "changed since grading"}


@pytest.mark.parametrize(
    ("time", "score"),
    [
        ("04-17-15-00", "10"),
        ("04-17-15-01", "9"),
        ("05-17-00-00", "9"),
        ("05-17-00-01", "8"),
        ("09-17-00-00", "5"),
        ("09-17-00-01", "0"),
    ],
)
def test_the_late_policy(room, time, score):
    hand_in(room, f"2021-03-{time}")
    assert room.export("score") == {"aquill": score}


def test_penalties_follow_deadline_and_total_and_nbgrader_agrees(room):
    def agreed():
        score = float(room.export("score")["aquill"])
        catch_up(room.course)  # as any command that writes does, and `nbgrader export` too
        with room.nbgrader() as book:
            work = book.find_submission(LAB, "aquill")
            assert work.score - work.late_submission_penalty == pytest.approx(score)
            due = datetime.fromisoformat(room.export("due")["aquill"])
            assert work.duedate.replace(tzinfo=UTC) == due
        return score

    room.run("extend", LAB, "aquill", "--days=1")
    hand_in(room, "2021-03-07-12-00-00")
    assert agreed() == 8
    room.mark("why", 0)
    assert agreed() == 6.4
    room.run("extend", LAB, "aquill", "--until", "2021-03-07")
    assert agreed() == 8
    room.run("extend", LAB, "aquill", "--remove")
    assert agreed() == 5.6
    config = room.home / "course_config.py"
    config.write_text(config.read_text().replace("03-04", "03-07"))
    assert agreed() == 8
    assert "late penalty 2.4 -> 0: on time" in room.history("aquill").splitlines()[-1]


def test_extra_days_end_at_the_same_hour_when_the_clocks_change(room):
    said = room.run("extend", LAB, "aquill", "--days=11")
    assert said.endswith("Mon 2021-03-15 17:00 EDT.\n")


def test_an_extension_is_refused_where_it_would_do_nothing(room):
    room.roster(CANVAS)
    for student, to, message in [
        ("aquil", "2021-03-09", "Did you mean aquill"),
        ("Wei Li", "2021-03-09", "fits wli1 and wli2"),
        ("aquill", "2021-03-01", "before the class's deadline"),
        ("aquill", "03/09/2021", "cannot read"),
    ]:
        with pytest.raises(UserError, match=message):
            room.run("extend", LAB, student, "--until", to)


@pytest.mark.parametrize(
    ("setting", "score"),
    [
        ("", "10"),
        ("c.LateSubmissionPlugin.penalty_method = 'zero'", "0"),
        ("c.AssignLatePenalties.plugin_class = 'hourly.Hourly'", "7"),
    ],
)
def test_a_plain_nbgrader_course_keeps_its_own_dates_and_late_plugin(room, setting, score):
    (room.home / "course_config.py").unlink()
    (room.home / "nbgrader_config.py").write_text(f"c = get_config()\n{setting}")
    (room.home / "hourly.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Hourly(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds): return seconds / 3600"
    )
    hand_in(room, "2021-03-04-16-00-00")
    with room.nbgrader() as book:
        book.find_assignment(LAB).duedate = datetime(2021, 3, 4, 12)
        book.find_submission(LAB, "aquill").extension = timedelta(hours=1)
        book.db.commit()
    assert room.export("score") == {"aquill": score}


def test_late_work_without_a_time_is_listed_until_the_time_is_given(room):
    room.roster(CANVAS)
    room.collect({"quillada_LATE_40117_99_lab2.ipynb": "8"})
    room.grade()
    filled, said = room.fill(CANVAS)
    assert "Section A,20.00,4.50" in filled
    assert "not penalised: aquill" in said
    assert "fits line 3" in room.collect(
        times="login,time\naquill,5 Mar 2021 6pm\nx,2021-03-01 9:00"
    )
    assert room.export("status", "score")["aquill"] == "graded 8"
    with room.nbgrader() as book:
        assert book.find_submission(LAB, "aquill").timestamp == datetime(2021, 3, 5, 23)


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-14T21:07:00-04:00",
        "2021-03-15 01:07 UTC",
        "2021-03-15 03:07 UTC+2",
        "Sunday, 14 March 2021, 9:07 PM",
        "3/14/21 21:07",
        "14.03.2021 21:07",
        "Mar 14, 2021 6:07pm PDT",
    ],
)
def test_spellings_of_a_time(text):
    assert read_time(text, ZoneInfo("America/New_York")) == datetime(2021, 3, 15, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["03/04/2021 17:00", "2021-03-04", "Mar 4 17:00", "44259.7", "2021-03-04 17:00 XYZ"]
)
def test_a_doubtful_time_is_refused(room, text):
    with pytest.raises(UserError, match="line 2.*Write it like"):
        room.collect(times=f"student,time\naquill,{text}\n")


def test_rows_by_question_add_up_and_names_stay_text(room):
    room.roster('Login,Name\naquill,"=HYPERLINK(""x"") Quill"\n')
    hand_in(room, "2021-03-05-10-00-00", "6")
    rows = rows_of(room.run("export", LAB, "--by-question"))
    assert [(row["question"], row["score"]) for row in rows] == [
        ("check_f", "6"),
        ("why", "2"),
        ("late penalty", "-0.8"),
    ]
    assert rows[0]["name"] == room.export("name")["aquill"] == '\'=HYPERLINK("x") Quill'


@pytest.mark.parametrize(
    ("template", "mark", "encoding"),
    [
        (CANVAS.replace("A,,4.50", "A,{},4.50"), "15.00", "utf-8-sig"),
        (
            "Student;ID;SIS Login ID;Section;Lab 2 (8)\r\n Points Possible;;;;1.000,00\r\n"
            "Quill, Äda;1;aquill;A;{}\r\n",
            "750,00",
            "cp1252",
        ),
        (
            '"Last Name"\t"Username"\t"Note"\t"Lab 2 [Total Pts: 5 Score] |550912"\r\n'
            '"Quill"\t"AQuill"\t"two\n""lines""\t"\t"{}"\r\n"Okoro"\t"bo"\t""\t"Needs Grading"',
            "3.75",
            "utf-16",
        ),
        (
            "OrgDefinedId,Username,LAB-02 Points Grade <Numeric MaxPoints:100 Weight:5>,"
            "End-of-Line Indicator\n#007,#aquill,{},#\n",
            "75.00",
            "utf-8",
        ),
        ("Username,Lab 2 Points Grade,End-of-Line Indicator\naquill,{},#\n", "7.50", "utf-8"),
    ],
)
def test_a_gradebook_changes_in_one_cell_only(room, template, mark, encoding):
    hand_in(room, "2021-03-01-10-00-00", "5.5")
    filled, _ = room.fill(template.format("").encode(encoding))
    assert filled == template.format(mark).encode(encoding)


def test_cells_that_must_stay_are_left_alone_and_listed(room):
    room.roster(CANVAS)
    room.collect({f"{who}/lab2.ipynb": "8" for who in ("aquill", "j_nunez", "wli1", "stranger")})
    room.grade(manual=None)
    for student in ("j_nunez", "wli1", "stranger"):
        room.mark("why", 2, student)
    before = CANVAS.replace("j_nunez,Section A,", "j_nunez,Section A,EX")
    filled, said = room.fill(before.replace("wli1,Section A,", "wli1,Section A,3.00"))
    assert filled == before.replace("wli1,Section A,", "wli1,Section A,20.00")
    for line in (
        "awaiting manual marks: aquill",
        "says EX: j_nunez",
        "missing: wli2",
        "wli1 (3.00 to 20.00)",
        "stranger: no row fits",
    ):
        assert line in said


def test_the_column_is_never_guessed(room):
    hand_in(room, "2021-03-01-10-00-00")
    resit = CANVAS.replace("Lab 2 (", "Lab 2 resit (")
    for content, message in [
        (resit, "no column is"),
        (CANVAS.replace("Lab 3", "Lab 2"), "several"),
    ]:
        with pytest.raises(UserError, match=message):
            room.fill(content)
    assert "aquill,Section A,,5.00" in room.fill(resit, "--column=Lab 3")[0]


def test_moodle_takes_no_other_worksheet_and_no_mark_above_the_maximum(room):
    sheet = worksheet((5512, "Ada Quill", "ada@x.edu"))
    room.collect({"Ada Quill_5512_assignsubmission_file/lab2.ipynb": "8"}, worksheet=sheet)
    room.grade(manual=3)
    assert room.fill(sheet)[0] == sheet.replace(",,20.00", ",20.00,20.00")
    with pytest.raises(UserError, match="none of the participants"):
        room.fill(sheet.replace("5512", "7001"))


@pytest.mark.parametrize(
    ("upload", "name"),
    [
        ("team_3_LATE_40117_99200_lab2.ipynb", "team3_40117_99200_feedback-lab-2.html"),
        (
            "Ada Quill_5512_assignsubmission_file_lab2.ipynb",
            "Ada Quill_5512_assignsubmission_file/feedback-lab-2.html",
        ),
        (
            "70412-88301 - Ada Quill - Mar 4, 2021 907 AM/lab2.ipynb",
            "70412-88301 - Ada Quill - Mar 4, 2021 907 AM/feedback-lab-2.html",
        ),
        ("ada/lab2.ipynb", "ada/lab_2.html"),
    ],
)
def test_the_feedback_zip_has_the_names_that_the_lms_wants(room, upload, name):
    room.collect({upload: "8"})
    (room.home / "source" / LAB / "lab2.ipynb").rename(room.home / "source" / LAB / "lab_2.ipynb")
    room.grade()
    room.run("feedback", LAB, "--zip", room.scratch / "back.zip")
    with zipfile.ZipFile(room.scratch / "back.zip") as archive:
        assert archive.namelist() == [name]


@pytest.mark.parametrize("who", ["aquill", "00731188", "731188", '"Quill, Ada"'])
def test_a_file_of_times_may_name_a_student_in_any_way(room, who):
    room.roster(CANVAS)
    room.collect({"quillada_LATE_40117_99_lab2.ipynb": "8"})
    room.collect(times=f"student,time\n{who},2021-03-05 09:00\n")
    assert room.time("aquill") == "2021-03-05 14:00"
