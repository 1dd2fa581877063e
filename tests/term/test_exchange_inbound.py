"""What the exchange's entries claim, held against what the file system says."""

import os
import pwd
from datetime import UTC, datetime, timedelta

import pytest
from classroom import LAB

from autograder.errors import UserError
from autograder.lms import inbound

as_root = pytest.mark.skipif(os.getuid() != 0, reason="giving a file away needs root")


def entry(room, student, work, time="2021-03-04 12:00:00.000000 UTC", owner=None):
    folder = room.home / "exchange/course/inbound" / f"{student}+{LAB}+{time}+abcdefgh-_12"
    folder.mkdir(parents=True)
    (folder / "lab2.ipynb").write_text(work)
    (folder / "timestamp.txt").write_text("2000-01-01 00:00:00 UTC")
    for path in (folder, *folder.iterdir()) if owner else ():
        os.chown(path, owner, -1)
    return folder


def test_every_attempt_is_kept_and_the_time_in_the_name_counts(room):
    entry(room, "ada", "2", "2021-03-04 13:00:00.000000 UTC")
    entry(room, "ada", "1")
    (entry(room, "bob", "3") / "timestamp.txt").unlink()
    entry(room, "cy", "4", "yesterday")
    said = room.collect()
    assert (room.work(), room.time("ada")) == ({"ada": "2"}, "2021-03-04 13:00")
    assert len(list((room.home / "attempts" / LAB).iterdir())) == 2
    assert "unfinished" in said and "cannot read 'yesterday'" in said


@as_root
def test_nobody_can_hand_in_under_another_name(room):
    nobody = pwd.getpwnam("nobody").pw_uid
    entry(room, "ada", "forged", owner=nobody)
    own = entry(room, "nobody", "1", owner=nobody)
    (own / "planted.py").write_text("")
    said = room.collect()
    assert room.submitted() == {"nobody": {"lab2.ipynb": "1"}}
    assert "in the name of ada, but nobody owns it" in said
    assert "another account owns it" in said


@pytest.mark.parametrize(
    ("owner", "student", "impostor"),
    [(1, "ada", ""), (1, "bob", "ada"), (2, "bob", ""), (3, "ada", "the account 3"), (3, "cy", "")],
)
def test_what_an_owner_shows(monkeypatch, owner, student, impostor):
    names = {1: "ada", 2: "jovyan"}
    accounts = {
        uid: pwd.struct_passwd((name, "", uid, 0, "", "", "")) for uid, name in names.items()
    }
    monkeypatch.setattr(pwd, "getpwuid", accounts.__getitem__)
    monkeypatch.setattr(pwd, "getpwnam", {a.pw_name: a for a in accounts.values()}.__getitem__)
    assert inbound._impostor(owner, student) == impostor


def test_links_are_not_followed(room):
    folder = entry(room, "ada", "1")
    (folder / "answers.ipynb").symlink_to(room.home / "source" / LAB / "lab2.ipynb")
    folder.with_name(folder.name.replace("ada", "bob")).symlink_to(folder)
    room.collect()
    assert room.submitted() == {"ada": {"lab2.ipynb": "1"}}


def test_work_that_is_edited_in_the_exchange_takes_the_time_of_the_edit(room):
    folder = entry(room, "ada", "1")
    room.collect()
    (folder / "lab2.ipynb").write_text("8")
    room.collect()
    assert room.work() == {"ada": "8"}
    assert room.time("ada") > "2022"


def test_a_backdated_name_does_not_count(room, monkeypatch):
    entry(room, "ada", "1")
    published = datetime(2021, 3, 1, tzinfo=UTC)
    written = published + timedelta(days=5)
    monkeypatch.setattr(inbound, "_changed", lambda p: written if "+" in str(p) else published)
    assert "written after the time in its name" in room.collect()
    assert room.time("ada") == "2021-03-06 00:00"


def test_a_course_without_an_exchange_is_told_to_give_a_download(room):
    with pytest.raises(UserError, match="Give the LMS's download"):
        room.collect()
