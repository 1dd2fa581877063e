"""Marking sheets that are out while other things happen."""

import copy
import csv
import shutil

import pytest
from classroom import CANVAS, CELLS, LAB, write_source

from autograder.errors import UserError


class Sheet:
    def __init__(self, room, name, original=None):
        self.room, self.path = room, room.home / name
        if original:
            shutil.copy(original.path, self.path)
        else:
            room.run("mark", LAB, "--export", self.path)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            self.rows = {row["answer"]: row for row in csv.DictReader(file)}

    def enter(self, **cells):
        for answer, (mark, comment) in cells.items():
            self.rows[answer].update(mark=mark, comment=comment)
        with self.path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(next(iter(self.rows.values()))))
            writer.writeheader()
            writer.writerows(self.rows.values())
        return self.room.run("mark", LAB, "--import", self.path)


@pytest.fixture
def graded(room):
    room.collect({"quillada_40117_1_lab2.ipynb": "0 one", "liwei_40188_2_lab2.ipynb": "0 two"})
    room.grade(manual=None)
    return room


def entered(room):
    """Each student's mark and comment, in the order of their ids."""
    with room.nbgrader() as book:
        students = sorted(work.student_id for work in book.assignment_submissions(LAB))
        return [
            (
                book.find_grade("why", "lab2", LAB, student).manual_score,
                book.find_comment("why", "lab2", LAB, student).manual_comment,
            )
            for student in students
        ]


@pytest.fixture(params=["an export each", "copies of one export"])
def sheets(graded, request):
    first = Sheet(graded, "first.csv")
    return first, Sheet(graded, "second.csv", first if "copies" in request.param else None)


def test_an_untouched_row_changes_nothing(graded, sheets):
    first, second = sheets
    first.enter(one=(1, "From the first."))
    second.enter(two=(2, "From the second."))
    assert "Updated 0" in first.enter()
    assert entered(graded) == [(2, "From the second."), (1, "From the first.")]


def test_a_clash_is_listed_and_not_entered(graded, sheets):
    first, second = sheets
    first.enter(one=(1, "From the first."))
    with pytest.raises(UserError, match="quillada-40117, why.*marked elsewhere.*mark of 1 "):
        second.enter(one=(2, "From the second."), two=(2, ""))
    assert entered(graded) == [(2, None), (1, "From the first.")]


def test_a_mark_and_another_markers_comment_are_no_clash(graded, sheets):
    first, second = sheets
    first.enter(one=("", "From the first."))
    second.enter(one=(2, ""))
    second.enter(one=(1, ""))
    assert entered(graded)[1] == (1, "From the first.")


def test_a_sheet_can_take_its_own_comment_back(graded):
    sheet = Sheet(graded, "sheet.csv")
    sheet.enter(one=(1, "Too harsh."))
    sheet.enter(one=(1, ""))
    assert entered(graded)[1] == (1, None)


def test_importing_again_does_not_undo_a_later_correction(graded):
    sheet = Sheet(graded, "sheet.csv")
    sheet.enter(one=(1, ""))
    graded.run("adjust", LAB, "why", "--student=quillada-40117", "--points=2")
    sheet.enter(two=(0, ""))
    assert entered(graded) == [(0, None), (2, None)]


def test_a_sheet_outlasts_a_roster(graded):
    sheet = Sheet(graded, "sheet.csv")
    graded.roster(CANVAS)
    assert "Updated 2" in sheet.enter(one=(1, ""), two=(2, ""))
    assert [graded.marks()[who] for who in ("aquill", "wli1")] == ["graded 1", "graded 2"]


def test_a_sheet_can_be_entered_again_into_a_restored_gradebook(graded):
    earlier = (graded.home / "gradebook.db").read_bytes()
    Sheet(graded, "first.csv").enter(one=(1, "Kept."))
    second = Sheet(graded, "second.csv")
    second.enter(two=(2, ""))
    (graded.home / "gradebook.db").write_bytes(earlier)
    assert "Updated 2" in second.enter()
    assert entered(graded) == [(2, None), (1, "Kept.")]


def test_a_mark_is_out_of_the_points_that_its_sheet_showed(graded):
    sheet, cells = Sheet(graded, "sheet.csv"), copy.deepcopy(CELLS)
    cells[3]["metadata"]["nbgrader"].update(points=1, grade_id="renamed")
    write_source(graded.home, cells)
    graded.grade(manual=None)
    sheet.enter(one=(2, ""), two=(1, ""))
    assert list(graded.marks().values()) == ["graded 0.5", "graded 1"]


def test_rows_with_one_answer_and_different_marks_stay_apart(graded):
    graded.collect({"third_3_3_lab2.ipynb": "0 one"})
    graded.grade(manual=None)
    graded.mark("why", 1, "third-3")
    path = graded.home / "sheet.csv"
    graded.run("mark", LAB, "--export", path)
    path.write_text(path.read_text().replace(",one,,", ",one,2,"))
    assert "Updated 1" in graded.run("mark", LAB, "--import", path)
    assert entered(graded)[1:] == [(2, None), (1, None)]


def test_a_question_that_was_given_to_everyone_takes_no_mark_from_a_sheet(graded):
    sheet = Sheet(graded, "sheet.csv")
    graded.run("adjust", LAB, "why", "--full")
    with pytest.raises(UserError, match="given to everyone"):
        sheet.enter(one=(1, ""))
    assert set(graded.marks().values()) == {"graded 2"}


def test_two_copies_of_a_sheet_may_arrive_under_one_name(graded):
    first = Sheet(graded, "marks.csv")
    second = copy.copy(first)
    second.rows = copy.deepcopy(first.rows)
    first.enter(one=(1, "From the first."))
    second.enter(two=(2, "From the second."))
    assert entered(graded) == [(2, "From the second."), (1, "From the first.")]


def test_a_correction_is_announced(graded):
    sheet = Sheet(graded, "marks.csv")
    sheet.enter(one=(1, ""))
    assert "2 replaces the 1" in sheet.enter(one=(2, ""))
