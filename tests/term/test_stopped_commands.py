"""A command that is killed at any of its steps, and run again, ends as an undisturbed one does."""

import copy
import itertools
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from classroom import CANVAS, CELLS, LAB, Room, sql, write_source, zipped

from autograder.gradebook.database import Database

KILLED = 9
MOST_STEPS = 2000
FIRST = {"quillada_40117_10_lab2.ipynb": "6 One.", "liwei_LATE_40188_11_lab2.ipynb": "4 Two."}
SECOND = {"quillada_40117_20_lab2.ipynb": "8 One.", "liwei_40189_21_lab2.ipynb": "2"}
TIMES = "student,time\nliwei-40188,2021-03-05 09:00\n"


def run_until(room, command, stop):
    """Run the command in a fork that dies just before its `stop`th write. Return if it did."""
    if (child := os.fork()) == 0:
        steps, commit, status = itertools.count(1), Database.commit, 1

        def step():
            if next(steps) == stop:
                os._exit(KILLED)

        def watch(event, arguments):
            opens = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            makes = event == "os.mkdir" and not os.path.exists(arguments[0])
            if opens or makes or event in ("os.rename", "os.remove", "os.rmdir"):
                step()

        def committing(db):
            if not db.read_only and db.connection.total_changes != vars(db).get("seen", 0):
                db.seen = db.connection.total_changes
                step()
            commit(db)

        try:
            Database.commit, sys.dont_write_bytecode = committing, True
            sys.addaudithook(watch)
            room.run(*command)
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


def outcome(room, assignment):
    """All that a user can see of the course, without the times at which things were done."""
    students = list(room.marks(assignment))
    histories = [
        re.sub(r"(?m)^  \d{4}-\S+ \S+", "", room.history(it, assignment)) for it in students
    ]
    files = {
        path.relative_to(room.home): path.read_bytes()
        for path in room.home.glob("*/**/*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(room.home).parts)
    }
    rows = """SELECT s.student_id, s.timestamp, s.extension, c.name, auto_score, manual_score,
        needs_manual_grade, late_submission_penalty FROM grade g JOIN base_cell c ON c.id = cell_id
        JOIN submitted_notebook n ON n.id = g.notebook_id
        JOIN submitted_assignment s ON s.id = n.assignment_id ORDER BY 1, 4"""
    tables = sql(room.home, rows), sql(room.home, "SELECT * FROM student ORDER BY id")
    backups = sorted(path.name for path in room.home.glob("gradebook.db.format*"))
    return room.run("export", assignment, "--by-question"), histories, files, tables, backups


def assert_any_stop_is_harmless(room, command, assignment=LAB):
    def fresh():
        shutil.rmtree(room.home)
        shutil.copytree(start, room.home)

    start = shutil.copytree(room.home, room.scratch / "start")
    fresh()
    room.run(*command)
    expected = outcome(room, assignment)
    for stop in range(1, MOST_STEPS):
        fresh()
        if not run_until(room, command, stop):
            assert stop > 3 and outcome(room, assignment) == expected
            return
        room.run("status")
        room.run(*command)
        assert outcome(room, assignment) == expected, f"stopped at step {stop}"
    pytest.fail("the command never finished")


def edited_source(room):
    cells = copy.deepcopy(CELLS)
    cells[3]["metadata"]["nbgrader"].update(points=4, grade_id="q2")
    write_source(room.home, cells)
    (room.home / "source" / LAB / "helper.py").unlink()
    (room.home / "release" / LAB / "lab2.ipynb").write_text("Edited by hand.")
    return LAB


def filled_sheet(room):
    path = room.scratch / "sheet.csv"
    room.run("mark", LAB, "--export", path)
    path.write_text(path.read_text().replace("One.,1,2,", "One.,2,2,Good."))
    return path


def second_download(room):
    room.collect(SECOND)
    return LAB


def listed(room):
    room.roster(CANVAS)
    return LAB


COMMANDS = {
    "roster": lambda room: ["roster", room.file(CANVAS)],
    "groups": lambda room: [
        "roster",
        room.file("login,group\naquill,A\nwli1,A"),
        "--groups",
        listed(room),
    ],
    "collect": lambda room: [
        "collect",
        LAB,
        room.file(zipped(SECOND), ".zip"),
        "--times",
        room.file(TIMES),
    ],
    "undo": lambda room: ["collect", second_download(room), "--undo"],
    "match": lambda room: ["match", listed(room), "aquill", "j_nunez", "wli1"],
    "prefer": lambda room: ["prefer", second_download(room), "quillada-40117", 1],
    "release": lambda room: ["release", edited_source(room)],
    "grade": lambda room: ["grade", second_download(room)],
    "regrade": lambda room: ["grade", edited_source(room)],
    "import": lambda room: ["mark", LAB, "--import", filled_sheet(room)],
    "adjust": lambda room: ["adjust", LAB, "--student=liwei-40188", "--points=3"],
    "drop": lambda room: ["adjust", LAB, "why", "--drop"],
    "extend": lambda room: ["extend", "all", "liwei-40188", "--days=1"],
    "excuse": lambda room: ["excuse", "all", "liwei-40188"],
    "feedback": lambda room: ["feedback", LAB],
}


@pytest.mark.parametrize(
    "name", [it if it == "roster" else pytest.param(it, marks=pytest.mark.slow) for it in COMMANDS]
)
def test_a_stopped_command_can_be_run_again(room, name):
    room.collect(FIRST)
    room.grade(manual=None)
    room.run("feedback", LAB)
    room.put("liwei-40188", "5 Two.")
    room.mark("why", 1)
    if name in ("import", "adjust"):
        room.grade(manual=None)
    assert_any_stop_is_harmless(room, COMMANDS[name](room))


@pytest.mark.slow
def test_a_stopped_upgrade_can_be_run_again(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/1.zip", tmp_path / "course")
    room = Room(tmp_path / "course", tmp_path)
    assert_any_stop_is_harmless(room, ["extend", "01-mean", "bob", "--days=1"], "01-mean")
