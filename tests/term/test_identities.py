"""Rosters, and that no mark reaches the wrong student."""

import random

import pytest
from classroom import CANVAS, LAB, worksheet

from autograder.errors import UserError

ADA = (5512, "Ada Quill", "ada@x.edu")
TWIN = (5513, "Ada Quill", "ada2@x.edu")


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/lab2.ipynb"


def brightspace(name, number):
    return f"{number}-88301 - {name} - Mar 4, 2021 907 AM/lab2.ipynb"


@pytest.mark.parametrize(
    "content",
    [
        'Student,ID,SIS User ID,SIS Login ID,Section\n"Núñez, José",1,007,jn,A\n',
        "LastName;FirstName;ID;SIS User ID;SIS Login ID;Section\nNúñez;José;1;007;jn;A\n",
        '"Last Name"\t"First Name"\t"Username"\r\n"Núñez"\t"José"\t"jn"\r\n'.encode("utf-16"),
        "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#007,#jn,Núñez,José,#\n",
        "sep=;\r\nClass of 2021;\r\n;\r\nName;Login\r\nJosé Núñez;jn\r\n;\r\n".encode("cp1252"),
        "id,first_name,last_name\njn,José,Núñez\njn,José,Núñez\n",
        "Name,Username,Role\nJosé Núñez,jn,Student\nA Prof,prof,Instructor\n",
    ],
)
def test_class_lists(room, content):
    room.roster(content)
    assert room.export("name", "status") == {"jn": "José Núñez missing"}


def test_leading_zeros_are_kept_though_a_spreadsheet_drops_them(room):
    room.roster("Student ID,Name\n00731188,Ada Quill\n")
    assert "(0 new)" in room.roster("Student ID,Name\n731188,Ada Quill\n")
    room.roster("Student ID,Name\n0731188,Bram Okoro\n")
    assert room.export("name") == {"00731188": "Ada Quill", "0731188": "Bram Okoro"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Name,Email\nA,a@x.edu\nB,A@x.edu\n", "lines 2 and 3: two students have the email"),
        ("Name,Student ID\nA,7.31E+11\n", "line 2: a spreadsheet has rounded"),
        ("Name,Email\nQuill, Ada,a@x.edu\n", "line 2: there are more cells"),
        ('Name,Email\n"A,a@x.edu\nB,b@x.edu\n', "line 2: a double quote is never closed"),
        ("a,b\n1,2\n", "no row of headings"),
        ("", "no row of headings"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_bad_class_lists(room, content, message):
    with pytest.raises(UserError, match=message):
        room.roster(content)
    assert room.export() == {}


def test_a_name_never_joins_two_class_lists(room):
    room.roster("Name,Login\nAda Quill,aquill\n")
    assert "kept apart" in room.roster("Name,Email\nAda Quill,ada@x.edu\n")
    assert len(room.export()) == 2


def test_a_later_roster_takes_over_marks_history_and_extensions(room):
    room.collect({"quillada_40117_99_lab2.ipynb": "6"}, times="id,time\nquillada,2021-03-06 9:00")
    room.collect(times="student,time\nquillada-40117,2021-03-06 09:00")
    room.grade()
    room.run("extend", LAB, "quillada-40117", "--until", "2021-03-05")
    room.roster(CANVAS)
    assert room.export("status", "score")["aquill"] == "graded 7.2"
    assert [path.name for path in (room.home / "submitted").iterdir()] == ["aquill"]
    assert "quillada-40117" not in room.export()
    assert "why manual none -> 2" in room.history("00731188")


def test_worksheets_keep_one_student_across_moodle_assignments(room):
    room.collect({moodle("Ada Quill", 5512): "1", moodle("Ada Quill", 5513): "2"})
    room.collect({moodle("Ada Quill", 7001): "4", moodle("Ada Quill", 7002): "3"}, "lab3")
    assert list(room.export()) == ["ada-quill-5512", "ada-quill-5513"]
    room.roster(worksheet(ADA, TWIN))
    room.roster(worksheet((7002, *ADA[1:]), (7001, *TWIN[1:])))
    assert room.work() == {"ada@x.edu": "1", "ada2@x.edu": "2"}
    assert room.work("lab3") == {"ada@x.edu": "3", "ada2@x.edu": "4"}


def test_a_match_by_name_is_undone_when_a_namesake_turns_up(room):
    room.roster("Name,Email\nAda Quill,ada@x.edu\n")
    assert "by name alone: ada@x.edu" in room.collect({moodle("Ada Quill", 5513): "3"})
    room.grade()
    filled, said = room.fill(worksheet(ADA, TWIN))
    assert filled == worksheet(ADA, TWIN)
    assert "NOT in the file" in said
    room.roster(worksheet(ADA, TWIN))
    assert room.export("status", "score") == {"ada@x.edu": "missing", "ada2@x.edu": "graded 5"}


def test_namesakes_are_listed_until_staff_say_who_is_who(room):
    room.roster(CANVAS)
    said = room.collect({brightspace("Wei Li", 1): "1", brightspace("Wei Li", 2): "2"})
    assert "wei-li-1: the name fits wli1 and wli2" in said
    room.grade()
    assert room.fill(CANVAS)[0] == CANVAS
    room.run("match", LAB, "wei-li-1", "wli2")
    room.run("match", LAB, "wei-li-2", "wli1")
    assert [room.export("score")[who] for who in ("wli1", "wli2")] == ["4", "3"]
    room.collect({brightspace("Wei Li", 1): "5"}, "lab3")
    assert room.work("lab3") == {"wli2": "5"}
    room.run("match", LAB, "wli2")
    assert room.export("score")["wei-li-1"] == "3"
    assert room.export("status")["wli2"] == "missing"


def test_two_senders_with_one_name_do_not_share_a_student(room):
    room.roster(CANVAS)
    room.collect({brightspace("Ada Quill", 1): "1"})
    room.collect({brightspace("Ada Quill", 2): "2"}, "lab3")
    assert (room.work(), room.work("lab3")) == ({"ada-quill-1": "1"}, {"ada-quill-2": "2"})


def test_a_mistyped_student_number_gives_nobody_the_mark(room):
    room.roster(CANVAS)
    index = """s1:
      :submitters: [{":name": Bram Okoro, ":sid": "00731188", ":email": bram@x.edu}]
      :created_at: 2021-03-01 02:07:55 Z"""
    said = room.collect({"submission_metadata.yml": index, "s1/lab2.ipynb": "1"})
    assert "bram@x.edu: one id fits aquill" in said
    room.grade()
    assert room.fill(CANVAS)[0] == CANVAS


def test_a_canvas_group_shares_its_marks(room):
    room.roster(CANVAS)
    room.collect({"team1_40117_99_lab2.ipynb": "6"})
    room.grade()
    room.run("match", LAB, "aquill", "aquill", "wli1")
    assert room.export("score") == {"aquill": "8", "j_nunez": "", "wli1": "8", "wli2": ""}
    assert room.fill(CANVAS)[0].count("16.00") == 2


@pytest.mark.parametrize("loaded", [False, True])
def test_a_moodle_group_is_not_the_participant_with_its_number(room, loaded):
    sheet = worksheet(
        (*ADA, "-", "Team B"),
        (2, "Bo B", "b@x.edu", "-", "Team A"),
        (3, "Cy C", "c@x.edu", "-", "Team A"),
    )
    room.collect({moodle("Team A", 5512): "6"}, **({"worksheet": sheet} if loaded else {}))
    room.grade()
    assert list(room.work()) == (["b@x.edu", "c@x.edu"] if loaded else ["team-a-5512"])
    assert room.fill(sheet)[0] == sheet.replace("Team A,,", "Team A,16.00,")


def test_merged_work_keeps_the_marks_of_each_attempt(room):
    room.roster(CANVAS)
    room.collect({"quillada_40117_99_lab2.ipynb": "1 Mine."})
    room.collect({"final/lab2.ipynb": "7 Better."})
    room.grade(manual=1.5)
    room.mark("why", 0.5, "aquill")
    room.run("match", LAB, "final", "aquill")
    assert (room.work(), room.marks()["aquill"]) == ({"aquill": "7 Better."}, "graded 8.5")
    assert "the work of final given to aquill" in room.history("aquill")
    room.run("prefer", LAB, "aquill", 1)
    assert room.marks()["aquill"] == "graded 1.5"


def test_a_matched_file_name_says_nothing_about_the_next_file_of_that_name(room):
    room.roster(CANVAS)
    room.collect({"final/lab2.ipynb": "7"})
    room.run("match", LAB, "final", "aquill")
    room.collect({"final/lab2.ipynb": "7"})
    assert room.work() == {"aquill": "7"}
    room.collect({"final/lab2.ipynb": "2"})
    assert room.work() == {"aquill": "7", "final": "2"}


def test_an_extension_stays_with_the_student_when_the_work_moves(room):
    room.roster(CANVAS)
    room.collect({"L_wli1_attempt_2021-03-05-10-00-00_lab2.ipynb": "8"})
    room.grade()
    room.run("extend", LAB, "wli1", "--until", "2021-03-09")
    room.run("match", LAB, "wli1", "wli2")
    assert room.export("score")["wli2"] == "9"


def test_a_hand_made_id_column_is_not_taken_for_canvas_ids(room):
    room.roster("Last name,First name,ID,Section\nOkoro,Bram,40117,A\n")
    room.collect({"quillada_40117_99_lab2.ipynb": "1"})
    assert list(room.work()) == ["quillada-40117"]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_downloads_and_rosters_does_not_matter(room, seed):
    steps = [
        lambda: room.roster(CANVAS),
        lambda: room.collect({"liwei_40188_10_lab2.ipynb": "1", "liwei_40189_11_lab2.ipynb": "2"}),
        lambda: room.collect({"liwei_40188_20_lab2.ipynb": "3"}),
        lambda: room.collect({brightspace("Ada Quill", 7): "4"}),
        lambda: room.collect({"j_nunez/lab2.ipynb": "5"}),
        room.grade,
    ]
    random.Random(seed).shuffle(steps)
    for step in (*steps, room.grade):
        step()
    assert room.export("score") == {"wli1": "5", "wli2": "4", "aquill": "6", "j_nunez": "7"}


def test_a_worksheet_does_not_add_a_class_that_is_known_by_other_ids(room):
    room.roster(CANVAS)
    sheet = worksheet(ADA, (5514, "Wei Li", "wei@x.edu"), (5515, "New Comer", "new@x.edu"))
    said = room.collect({moodle("Ada Quill", 5512): "6"}, worksheet=sheet)
    assert "Matched by name alone: aquill" in said and "the name fits wli1 and wli2" in said
    room.grade()
    assert list(room.marks()) == ["aquill", "j_nunez", "new@x.edu", "wli1", "wli2"]
    assert "ada@x.edu,,,16.00" in room.fill(sheet)[0]
    for command in ("collect lab3 --worksheet", "export lab3 --into"):
        with pytest.raises(UserError, match="the worksheet of lab2, not of lab3"):
            room.run(*command.split(), room.file(sheet))


def test_a_class_list_with_both_ids_joins_a_student_who_was_listed_twice(room):
    room.roster("Name,Login\nAda Quill,aquill\nBo Okoro,bo\n")
    room.roster("Name,Email\nAda Quill,ada@x.edu\n")
    room.roster("id,group\nada@x.edu,A\nbo,A\n", "--groups=lab3")
    room.collect({"L_ada@x.edu_attempt_2021-03-05-10-00-00_lab2.ipynb": "8"})
    room.put("ada@x.edu", "6", assignment="lab3")
    room.grade()
    room.run("extend", LAB, "ada@x.edu", "--days=1")
    for said in ("ada@x.edu is aquill", "(0 new)"):
        assert said in room.roster("Name,Login,Email\nAda Quill,aquill,ada@x.edu\n")
    assert room.marks() == {"aquill": "graded 10", "bo": "missing"}
    assert room.work("lab3") == {"aquill": "6", "bo": "6"}


def test_a_mistaken_match_can_be_taken_back(room):
    room.roster(CANVAS)
    room.collect({"quillada_40117_1_lab2.ipynb": "6", "liwei_40188_2_lab2.ipynb": "3"})
    room.run("match", LAB, "aquill", "wli1")
    with pytest.raises(UserError, match="several senders.*--attempt N"):
        room.run("match", LAB, "wli1", "wli2")
    room.run("match", LAB, "wli1", "wli2", "--attempt=1")
    assert room.work() == {"wli1": "3", "wli2": "6"}
    room.run("match", LAB, "wli2", "wli1")
    room.run("match", LAB, "wli1", "wli2")
    assert room.work() == {"wli1": "3", "wli2": "6"}


def test_an_excusal_does_not_go_with_work_that_was_somebody_elses(room):
    for student, assignment in [("ada", LAB), ("ada", "lab3"), ("bram", "lab3")]:
        room.put(student, "6", assignment=assignment)
    room.run("excuse", "all", "ada", "--why=In hospital")
    room.run("match", LAB, "ada", "bram")
    assert room.marks("lab3") == {"ada": "excused", "bram": "not graded"}


def test_an_extension_that_came_before_the_roster_may_use_any_id(room):
    room.run("extend", LAB, "00731188", "--days=3")
    room.roster(CANVAS)
    assert room.export("due")["aquill"].startswith("2021-03-07")
