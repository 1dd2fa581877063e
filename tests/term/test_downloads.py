"""Each system's download, and what students put into it."""

import stat
import unicodedata
import zipfile

import pytest
from classroom import CANVAS, LAB, snapshot, worksheet, zipped

from autograder.errors import UserError
from autograder.lms import archive

GRADESCOPE = """
submission_1:
  :submitters:
  - {":name": Ada Quill, ":sid": '00731188', ":email": ada@example.edu}
  - {":name": Wei Li, ":sid": 00731202, ":email": wei@example.edu}
  :created_at: 2021-03-05 02:07:55.120000000 Z
  :history: []
"""
RECEIPT = """Name: José Núñez-Ruiz (j_nunez)
Assignment: Lab_2
Date Submitted: {}
Comments:
Name: Ada Quill (aquill)

Files:
\tOriginal filename: lab2.ipynb
\tFilename: Lab_2_j_nunez_attempt_2021-03-04-21-07-55_lab2(1).ipynb
"""


def test_canvas(room):
    room.roster(CANVAS)
    said = room.collect(
        {
            "quillada_40117_9920031_lab2-1.ipynb": "1",
            "quillada_40117_9920032_helper-2.py": "h",
            "quillada_40117_9920033_00731188_notes-1.txt": "n",
            "núñezruizjosé_LATE_40152_9920544_lab2.ipynb": "2",
            "team_3_40188_9920600_lab2.ipynb": "3",
            "liwei_40189_text.html": "typed",
            "LATE_anon_m3Zt8_9920655_lab2.ipynb": "5",
            "anon_k7Qp2_9920610_lab2.ipynb": "6",
            "readme.md": "",
        }
    )
    assert room.submitted() == {
        "aquill": {"lab2.ipynb": "1", "helper.py": "h", "00731188_notes-1.txt": "n"},
        "j_nunez": {"lab2.ipynb": "2"},
        "wli1": {"lab2.ipynb": "3"},
        "wli2": {"text.html": "typed"},
        "anon_m3Zt8": {"lab2.ipynb": "5"},
        "anon_k7Qp2": {"lab2.ipynb": "6"},
    }
    assert "so not penalised: anon_m3Zt8, j_nunez." in said
    assert "wli1: handed in as 'team_3'" in said
    assert "wli2: the attempt that counts has no notebook" in said
    assert "(belongs to no submission):\n  readme.md" in said


def test_marks_given_anonymously_follow_once_canvas_reveals_names(room):
    room.collect({"anon_k7Qp2_9920610_lab2.ipynb": "6"})
    room.grade()
    room.collect({"quillada_40117_9920610_lab2.ipynb": "6"})
    assert room.export("status", "score") == {"quillada-40117": "graded 8"}


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(room, joint):
    room.collect(
        {
            f"C1-Lab 2-7/Ada Quill_5512_assignsubmission_file{joint}lab2.ipynb": "1",
            f"C1-Lab 2-7/Ada Quill_5512_assignsubmission_onlinetext{joint}text.html": "t",
            f"C1-Lab 2-7/Ada Quill_5513_assignsubmission_file{joint}x_1_2_lab.ipynb": "2",
        }
    )
    assert room.submitted() == {
        "ada-quill-5512": {"lab2.ipynb": "1", "text.html": "t"},
        "ada-quill-5513": {"x_1_2_lab.ipynb": "2"},
    }


@pytest.mark.parametrize(
    ("date", "utc"),
    [
        ("Thursday, 04 March 2021 21:07:55 o'clock GMT", "2021-03-04 21:07"),
        ("Thursday, March 4, 2021 9:07:55 PM EST", "2021-03-05 02:07"),
        ("Thursday, March 4, 2021 9:07:55 PM", "2021-03-05 02:07"),
    ],
)
def test_blackboard(room, date, utc):
    room.collect(
        {
            "Lab_2_j_nunez_attempt_2021-03-04-21-07-55.txt": RECEIPT.format(date),
            "Lab_2_j_nunez_attempt_2021-03-04-21-07-55_lab2(1).ipynb": "2",
            "Lab_2_j_nunez_attempt_2021-03-03-09-00-00_lab2.ipynb": "1",
            "Lab_2_a_b@x.edu_attempt_2021-03-03-09-00-00_lab2.ipynb": "3",
            "Lab_2_a_b@x.edu_attempt_2021-03-03-09-00-00_notes.txt": "n",
        }
    )
    assert room.submitted() == {
        "j_nunez": {"lab2.ipynb": "2"},
        "a_b@x.edu": {"lab2.ipynb": "3", "notes.txt": "n"},
    }
    assert room.time("j_nunez") == utc


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(room, joint):
    room.roster(CANVAS)
    files = {
        f"70412-88301 - Ada Quill - Mar 4, 2021 1020 AM{joint}lab2.ipynb": "2",
        f"70412-88301 - Ada Quill - Mar 4, 2021 920 AM{joint}lab2.ipynb": "1",
        f"70413-88301 - j_nunez Jose Nunez - Ruiz - March 5, 2021 12_05 AM{joint}lab2.ipynb": "3",
        "index.html": "",
    }
    room.collect(files)
    assert room.work() == {"aquill": "2", "j_nunez": "3"}
    assert (room.time("aquill"), room.time("j_nunez")) == ("2021-03-04 15:20", "2021-03-05 05:05")
    room.collect(files, timezone="America/Chicago")
    assert room.time("aquill") == "2021-03-04 16:20"


def test_gradescope_gives_each_member_of_a_group_the_work(room):
    room.roster(CANVAS)
    room.collect(
        {"export/submission_metadata.yml": GRADESCOPE, "export/submission_1/lab2.ipynb": "7"}
    )
    assert room.work() == {"aquill": "7", "wli2": "7"}
    assert room.time("wli2") == "2021-03-05 02:07"


def test_a_plain_folder(room):
    room.roster(CANVAS)
    said = room.collect(
        {
            "class/aquill_lab2.ipynb": "1",
            "class/00731201/lab2/lab2.ipynb": "2",
            "class/00731201/lab2/timestamp.txt": "2021-03-01 10:00:00.000000 UTC",
            "class/00731201/lab1/lab1.ipynb": "old",
            "class/Jose Nunez-Ruiz.zip": zipped({"work/lab2.ipynb": "3"}),
            "class/=cmd()*.pdf": "4",
            "class/lab2.ipynb": "blank",
        }
    )
    assert room.submitted() == {
        "aquill": {"aquill_lab2.ipynb": "1"},
        "wli1": {"lab2.ipynb": "2"},
        "j_nunez": {"lab2.ipynb": "3"},
        "cmd": {"=cmd()*.pdf": "4"},
    }
    assert room.time("wli1") == "2021-03-01 10:00"
    assert "does not say whose it is):\n  class/lab2.ipynb" in said


def test_dated_file_names_are_not_taken_for_canvas_ids(room):
    room.collect({"ada_2021_3_hw.ipynb": "1", "bob_2021_4_hw.ipynb": "2"})
    assert list(room.submitted()) == ["ada_2021_3_hw", "bob_2021_4_hw"]


def test_a_download_may_be_unpacked_or_zipped_again(room):
    name = unicodedata.normalize("NFD", "núñez_40152_9920544_lab2.ipynb")
    (room.scratch / "down").mkdir()
    (room.scratch / "down" / name).write_text("1")
    room.run("collect", LAB, room.scratch / "down")
    said = room.collect({"submissions.zip": zipped({name: "1"})})
    assert room.work() == {"nunez-40152": "1"}
    assert "0 new, 0 resubmitted" in said


def test_nested_zips_and_litter(room):
    inner = {
        "my work/lab2.ipynb": "1",
        "my work/data/x.csv": "x",
        "my work/timestamp.txt": "2020-01-01 00:00:00 UTC",
        "my work/.ipynb_checkpoints/lab2-checkpoint.ipynb": "0",
        "__MACOSX/my work/._lab2.ipynb": "0",
    }
    said = room.collect({"a_1_10_outer.zip": zipped({"again.zip": zipped(inner)})})
    assert room.submitted() == {"a-1": {"lab2.ipynb": "1", "data/x.csv": "x"}}
    assert room.time("a-1") is None
    assert all(name in said for name in list(inner)[2:])


def test_escapes_links_and_damage_cost_only_themselves(room):
    link = zipfile.ZipInfo("ada/link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {
        "ada/lab2.ipynb": "1",
        "ada/../../out.txt": "",
        "/out.txt": "",
        link: "../gradebook.db",
    }
    said = room.collect({**files, "ada/lab2.ipynb/x": "", "bob/work.zip": "no zip"})
    assert room.submitted() == {"ada": {"lab2.ipynb": "1"}, "bob": {"work.zip": "no zip"}}
    assert not list(room.scratch.rglob("out.txt"))
    for reason in ("leads out of", "a link", "the same name", "not unpacked"):
        assert reason in said


def test_size_limits(room, monkeypatch):
    with (room.home / "course_config.py").open("a") as config:
        config.write("limits = {'submission_mb': 1}")
    heap = zipped({"big.bin": bytes(3 * 2**20), "lab2.ipynb": "1"})
    assert "limits.submission_mb" in room.collect({"ada.zip": heap, "bob/lab2.ipynb": "2"})
    assert room.submitted()["ada"] == {"lab2.ipynb": "1"}
    monkeypatch.setattr(archive, "MAX_GB", 2 / 1024)
    with pytest.raises(UserError, match="Collect it in parts"):
        room.collect({f"{who}.zip": zipped({"lab2.ipynb": bytes(2**20)}) for who in "abc"})
    with pytest.raises(UserError, match="Collect it in parts"):
        room.collect({"ada/big.bin": bytes(3 * 2**20)})


def test_one_students_heap_of_files_does_not_spoil_anothers_zip(room):
    with (room.home / "course_config.py").open("a") as config:
        config.write("limits = {'files': 2}")
    heap = zipped({str(number): "" for number in range(21)})
    said = room.collect({"ada.zip": heap, "bob.zip": zipped({"lab2.ipynb": "2"})})
    assert "not unpacked: it holds more than 20 files" in said
    assert room.work() == {"ada": None, "bob": "2"}


def test_what_is_no_download_is_refused(room):
    with pytest.raises(UserError, match="not a zip"):
        room.run("collect", LAB, room.file("text"))
    with pytest.raises(UserError, match="holds no submission"):
        room.collect({"readme.txt": ""})
    with pytest.raises(UserError, match="own submitted"):
        room.run("collect", LAB, room.home)


def test_collecting_twice_changes_nothing(room):
    files = {"quillada_40117_9920031_lab2.ipynb": "1", "li_LATE_40188_9920032_lab2.ipynb": "2"}
    room.collect(files)
    before = snapshot(room.home)
    room.collect(files)
    assert snapshot(room.home) == before


def test_the_latest_attempt_counts_in_any_order_of_collection(room):
    room.collect({"a_1_200_lab2.ipynb": "2"})
    said = room.collect({"a_1_100_lab2.ipynb": "1"})
    assert room.work() == {"a-1": "2"}
    assert "collected before still counts" in said
    assert room.history("a-1").count("attempts/lab2/") == 2
    room.run("prefer", LAB, "a-1", 1)
    room.collect({"a_1_200_lab2.ipynb": "2"})
    assert room.work() == {"a-1": "1"}
    room.collect({"a_1_300_lab2.ipynb": "3"})
    assert room.work() == {"a-1": "3"}


def test_an_identical_resubmission_keeps_its_earlier_time(room):
    room.collect({"L_ada_attempt_2021-03-04-10-00-00_lab2.ipynb": "1"})
    room.collect({"L_ada_attempt_2021-03-09-10-00-00_lab2 (1).ipynb": "1"})
    assert room.time("ada") == "2021-03-04 15:00"
    room.collect({"a_1_100_lab2.ipynb": "1"})
    assert "LATE" not in room.collect({"a_LATE_1_200_lab2-1.ipynb": "1"})
    room.collect(times="student,time\na-1,2021-03-09 10:00\n")
    assert room.time("a-1") is None


def test_a_repair_by_staff_stays_until_new_work_comes_and_is_then_kept(room):
    room.collect({"a_1_100_lab2.ipynb": "broken"})
    (room.home / "submitted/a-1/lab2/lab2.ipynb").write_text("mended")
    room.collect({"a_1_100_lab2.ipynb": "broken"})
    room.roster("Student,ID,SIS Login ID,Section\nA,1,ada,S\n")
    assert room.work() == {"ada": "mended"}
    assert "by hand were replaced" in room.collect({"a_1_200_lab2.ipynb": "new"})
    kept = {path.read_text() for path in (room.home / "attempts").rglob("*.ipynb")}
    assert kept == {"broken", "mended", "new"}


def test_canvas_group_members_graded_apart_share_a_file_number(room):
    room.collect({"a_1_99_lab2.ipynb": "1", "शर्माप्रिया_2_99_lab2.ipynb": "1"})
    assert [student[-1] for student in room.work()] == ["1", "2"]
    assert set(room.work().values()) == {"1"}


def test_moodle_names_that_a_site_has_altered(room):
    room.collect(
        {
            "j_nunez José Núñez_5513_assignsubmission_file/lab2.ipynb": "1",
            "Default group_assignsubmission_file/lab2.ipynb": "2",
        },
        worksheet=worksheet((5513, "José Núñez", "jose@x.edu")),
    )
    assert room.work() == {"jose@x.edu": "1", "Default-group": "2"}


def test_a_class_is_never_taken_for_one_student(room):
    download = zipped({f"{name}_{n}_9{n}_lab2.ipynb": str(n) for n, name in enumerate("abc", 1)})
    with pytest.raises(UserError, match="one at a time"):
        room.collect({"monday.zip": download, "friday.zip": download})
    assert "marks.csv" in room.collect({"submissions.zip": download, "marks.csv": ""})
    assert room.work() == {"a-1": "1", "b-2": "2", "c-3": "3"}


def test_one_students_work_by_itself(room):
    room.roster(CANVAS)
    (room.scratch / "aquill.zip").write_bytes(zipped({"lab2.ipynb": "1", "helper.py": "h"}))
    room.run("collect", LAB, room.scratch / "aquill.zip")
    room.collect({"newcomer.zip": zipped({"lab2.ipynb": "2"})})
    assert room.work() == {"aquill": "1", "newcomer": "2"}
