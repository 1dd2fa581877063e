import csv

import pytest
from starter_class import (
    CLASS,
    MOVES,
    NAME,
    RIGHT,
    SCHEME,
    WRITTEN,
    feedback,
    hand_in,
    regrade,
    sql,
    totals,
)
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.marking.sheet_export import export_sheet
from autograder.marking.sheet_import import import_sheet

BENS = """notebook_id = (SELECT sn.id FROM submitted_notebook sn
    JOIN submitted_assignment s ON s.id = sn.assignment_id WHERE student_id = 'ben')
    AND cell_id IN (SELECT id FROM base_cell WHERE name = 'what_changes')"""


class Sheet:
    """The first row is the answer that Ada and Ben share."""

    def __init__(self, folder, name="sheet.csv"):
        self.course, self.path = open_course(folder), folder / name
        export_sheet(self.course, NAME, self.path, WRITTEN)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            self.rows = list(csv.DictReader(file))

    def enter(self, encoding="utf-8", delimiter=",", above="", **first):
        self.rows[0].update(first)
        with self.path.open("w", encoding=encoding, newline="") as file:
            file.write(above)
            writer = csv.DictWriter(file, list(self.rows[0])[::-1], delimiter=delimiter)
            writer.writeheader()
            writer.writerows(self.rows)
        return import_sheet(self.course, NAME, self.path)


def comments(folder):
    return [text for (text,) in sql(folder, "SELECT manual_comment FROM comment") if text]


def test_has_each_distinct_answer_once_with_the_scheme_and_no_name(folder):
    rows = Sheet(folder).rows
    assert [row["students"] for row in rows] == ["2", "1", "1"]  # and no blank answer
    assert rows[0]["answer"] == MOVES and all(SCHEME in row["mark scheme"] for row in rows)
    assert "'=1+1" in [row["answer"] for row in rows]
    assert not {word for row in rows for cell in row.values() for word in cell.split()} & {*CLASS}


@pytest.mark.parametrize(
    "saved",
    [
        {"mark": "1.5"},
        {"mark": "1.50E+00"},
        {"mark": "1,5", "delimiter": ";", "encoding": "cp1252"},
        {"mark": " 1.50 ", "delimiter": "\t", "encoding": "utf-16", "above": "Week 1\n\n"},
    ],
)
def test_a_mark_and_comment_reach_everyone_who_gave_the_answer(folder, saved):
    done = Sheet(folder).enter(comment='Très bien, "nearly".\r\nWhy?', **saved)
    assert (done.changed, done.awaited, done.skipped) == (2, 2, ())
    now = totals(folder)
    assert (now["ada"], now["ben"]) == (("graded", 8.55), ("graded", 5.5))
    assert now["cho"][0] == "awaiting manual marks"
    assert comments(folder) == ['Très bien, "nearly".\nWhy?'] * 2
    (page,) = feedback(folder, "ben")
    assert "Très bien" in page.read_text()
    told = CliRunner().invoke(app, ["history", NAME, "ben", f"--course={folder}"]).output
    assert f"{WRITTEN} manual none -> 1.5 of 2: marking sheet sheet.csv" in told


def test_a_sheet_can_be_imported_again_and_corrected(folder):
    sheet = Sheet(folder)
    assert sheet.enter(mark="1", comment="- Say why.").changed == 2
    assert sheet.enter().changed == 0
    assert sheet.enter(mark="2").changed == 2 and totals(folder)["ben"] == ("graded", 6)
    again = Sheet(folder, "again.csv")
    assert (again.rows[-1]["mark"], again.rows[-1]["comment"]) == ("2", "'- Say why.")
    assert again.enter().changed == 0 and comments(folder) == ["- Say why."] * 2


def test_a_comment_alone_leaves_the_answer_unmarked(folder):
    assert Sheet(folder).enter(comment="Ask in class.").awaited == 4
    assert comments(folder) == ["Ask in class."] * 2


@pytest.mark.parametrize(
    "first, message",
    [
        ({"mark": "2.5"}, "more than the question's 2"),
        *(({"mark": it}, "not a number from 0 to 2") for it in ["-1", "nan", "1/2", "50%"]),
        ({"mark": "1", "key": "r123"}, "fits no graded answer"),
        ({"mark": "1", "key": ""}, "line 2"),
    ],
)
def test_one_bad_row_stops_the_whole_import(folder, first, message):
    sheet, before = Sheet(folder), totals(folder)
    sheet.rows[1]["mark"] = "2"
    with pytest.raises(UserError, match=message):
        sheet.enter(**first)
    assert totals(folder) == before


def test_a_row_that_is_there_twice_must_agree(folder):
    sheet = Sheet(folder)
    sheet.rows.append({**sheet.rows[0], "mark": "2"})
    with pytest.raises(UserError, match="another mark"):
        sheet.enter(mark="1")


@pytest.mark.parametrize(
    "edit",
    ["grade SET manual_score = 2, needs_manual_grade = 0", "comment SET manual_comment = 'Hm'"],
)
def test_what_was_entered_in_formgrader_meanwhile_is_kept(folder, edit):
    sheet = Sheet(folder)
    sql(folder, f"UPDATE {edit} WHERE {BENS}")
    before = totals(folder)["ben"], comments(folder)
    done = sheet.enter(mark="1", comment="Mine.")
    assert done.changed == 1
    assert [(it.student, it.obstacle) for it in done.skipped] == [("ben", "clash")]
    assert totals(folder)["ben"] == before[0]
    assert sorted(comments(folder)) == sorted([*before[1], "Mine."])


def test_a_changed_answer_gets_no_mark_meant_for_the_old_one(folder):
    sheet = Sheet(folder)
    sheet.enter(mark="1")
    hand_in(folder, "ben", {**RIGHT, WRITTEN: "Something else."})
    assert sheet.enter(mark="2").skipped[0].obstacle == "not graded"
    assert export_sheet(sheet.course, NAME, folder / "early.csv").ungraded == 1
    regrade(folder)
    assert sheet.enter(mark="2").skipped[0].obstacle == "answer changed"
    fresh = Sheet(folder, "fresh.csv")
    (row,) = (row for row in fresh.rows if row["answer"] == "Something else.")
    assert (row["mark"], row["note"]) == ("", "An earlier answer got 1.")
    row["mark"] = "1"  # the same mark, now confirmed
    assert fresh.enter().changed == 1 and totals(folder)["ben"] == ("graded", 9)


def test_the_command_explains_a_slip_and_overwrites_no_sheet(folder):
    def mark(*arguments):
        return CliRunner().invoke(app, ["mark", NAME, f"--course={folder}", *arguments])

    path = folder / "sheet.csv"
    assert f"It has: {WRITTEN}" in str(mark(f"--export={path}", "--question=why").exception)
    assert "4 answers in 3 rows" in mark(f"--export={path}").output
    assert "may hold marks" in str(mark(f"--export={path}").exception)
    assert "Updated 0 answers; 4 still to mark" in mark(f"--import={path}").output
    path.write_text("student,score\nada,1\n")
    assert "key, mark and comment" in str(mark(f"--import={path}").exception)
