import re
import shutil
import subprocess
import sys

import pytest
from starter_class import (
    NAME,
    RIGHT,
    SCHEME,
    as_stock_nbgrader_left_it,
    feedback,
    hand_in,
    regrade,
    sql,
    words,
)

from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.marking.adjust import adjust
from autograder.outcome import Outcome
from autograder.pages.feedback import _fixes, feedback_page
from autograder.pages.work import ShownQuestion, Work
from autograder.records import AutoMark, Cell, Notebook


def pages(folder, student=None):
    paths = feedback(folder, student)
    return {path.parent.parent.name: path.read_text() for path in paths}


def test_a_page_starts_with_the_score_and_what_to_fix(folder):
    written = pages(folder)
    assert sorted(written) == ["ada", "ben", "cho", "dev", "eve", "fay", "gus"]
    top = {student: words(page).split(" Marks ")[0] for student, page in written.items()}
    assert "7.2 / 10 so far" in top["ada"] and "Late penalty: −0.8 from the 8 points" in top["ada"]
    assert "5 Mar 2027, 17:00 UTC" in top["ada"] and "What to fix" not in top["ada"]
    assert "centre · 4 points You subtracted one number from everything" in top["ben"]
    assert "0 / 10" in top["fay"] and top["fay"].count("Not answered") == 1
    assert "could not be read" in top["gus"] and "not a zero" in top["gus"]
    assert "/ 10" not in words(written["gus"])
    assert "<mover" in written["ada"] and 'src="data:image/png;base64,' in written["ada"]


@pytest.mark.parametrize(
    "policy, rule",
    [
        ({"per_day": 0.125}, "Each day or part of a day costs 12.5%, which makes 12.5%."),
        ({"cutoff_days": 0.5}, "Work that is more than 0.5 days late earns nothing."),
    ],
)
def test_a_penalty_comes_with_the_lateness_and_the_rule(folder, policy, rule):
    with (folder / "course_config.py").open("a") as settings:
        settings.write(f"late = {policy}\n")
    assert f"The work came 16 h late. {rule}" in words(pages(folder, "ada")["ada"])


def test_an_unreadable_file_that_staff_marked_gives_the_reason_and_no_blank_notebook(folder):
    adjust(open_course(folder), NAME, None, "gus", 5, "Read on paper.")
    page = words(pages(folder, "gus")["gus"])
    assert "5 / 10" in page and "staff marked it by hand" in page and f"{NAME}.ipynb" in page
    assert "Your answer" not in page and "YOUR CODE HERE" not in page and "Not answered" not in page


def test_a_stub_is_not_called_the_students_answer(folder):
    page = words(pages(folder, "fay")["fay"])
    assert "As handed out" in page and "Your answer" not in page


def test_nothing_hidden_appears(folder):
    for page in pages(folder).values():
        for secret in ["test_any_shape", "grand_mean", "reference.", SCHEME, "Every point moves"]:
            assert secret not in words(page) and secret not in page


def page_of(tmp_path, outcomes, **about):
    cells = [
        Cell("code", "check", "", "", grade_id=f"q{n}", points=1) for n in range(len(outcomes))
    ]
    questions = tuple(
        ShownQuestion("n", cell, mark=AutoMark("n", cell.grade_id, 0, 1, (outcome,)), score=0)
        for cell, outcome in zip(cells, outcomes, strict=True)
    )
    work = Work(
        **{"status": "graded", "score": 0, **about},
        student="s",
        name="",
        max_score=9,
        questions=questions,
    )
    return words(feedback_page("", "a", Notebook("n", tuple(cells)), work, tmp_path))


def test_a_hidden_test_shows_its_hint_but_not_its_values(tmp_path):
    outcome = Outcome("Label", False, 1, True, "expected 42", "printed 42", "Try more.")
    page = page_of(tmp_path, [outcome])
    assert "Label (hidden)" in page and "Try more." in page and "42" not in page


def test_a_visible_tests_numbers_are_not_given_to_a_hidden_one(folder):
    tests = words(pages(folder, "ben")["ben"].partition('id="q-check_centre"')[2])
    visible, hidden = tests.partition("The visible tests’ code")[0].split("(hidden)")
    assert "should be" in visible and not re.search(r"\d", hidden)


def test_what_to_fix_is_a_visible_failure_before_a_hidden_one():
    hidden = Outcome("Hidden", False, 1, True, hint="Try more.")
    visible = Outcome("Visible", False, 1, reason="It should be 4.")
    cell = Cell("code", "check", "", "", grade_id="q", points=2)
    mark = AutoMark("n", "q", 0, 2, (hidden, visible))
    [fix] = _fixes([ShownQuestion("n", cell, mark=mark, score=0)])
    assert fix.finding.outcome == visible


def test_one_error_that_breaks_several_exercises_is_one_thing_to_fix(tmp_path):
    crash = Outcome("Label", False, 1, error="KeyError", line="table[key]")
    page = page_of(tmp_path, [Outcome("Other", False, 1), crash, crash])
    assert "1 q1 , q2 · 2 points" in page and "2 q0 · 1 point" in page


def test_the_graders_own_error_is_for_staff(tmp_path):
    page = page_of(tmp_path, [], status="grader error", score=None, reason="expected 42")
    assert "fault of its own" in page and "42" not in page


def test_pages_follow_a_resubmission_and_never_show_the_old_score(folder):
    assert "4 / 10" in words(pages(folder, "ben")["ben"])
    hand_in(folder, "ben", RIGHT)
    waiting = words(pages(folder, "ben")["ben"])
    assert "will be graded again" in waiting and "/ 10" not in waiting
    regrade(folder)
    assert "8 / 10" in words(pages(folder, "ben")["ben"])


def test_a_page_for_a_dropped_notebook_goes_and_a_markers_file_stays(folder):
    pages(folder, "ada")
    own = folder / "feedback/ada" / NAME
    shutil.copy(own / f"{NAME}.html", own / "dropped.html")
    (own / "notes.html").write_text("See me.")
    pages(folder, "ada")
    assert sorted(p.name for p in own.iterdir()) == [f"{NAME}.html", "notes.html", "timestamp.txt"]


def test_marks_are_shown_even_without_the_graded_notebook(folder):
    shutil.rmtree(folder / "autograded")
    shutil.rmtree(folder / "attempts" / NAME / "graded")
    assert "Likely cause: You subtracted" in words(pages(folder, "ben")["ben"])


@pytest.mark.parametrize("released", [False, True])
def test_work_that_only_nbgrader_graded_is_refused(folder, released):
    as_stock_nbgrader_left_it(folder)
    if released:  # by us, and then graded by nbgrader again
        release(open_course(folder), NAME)
        sql(folder, "UPDATE grade SET auto_score = 1")
    with pytest.raises(UserError, match=f"autograder grade {NAME}"):
        pages(folder)
    assert not (folder / "feedback").exists()


@pytest.mark.parametrize("student, message", [("adda", "Did you mean ada"), ("hal", "nothing")])
def test_a_student_without_work_is_named(folder, student, message):
    with pytest.raises(UserError, match=message):
        pages(folder, student)


def test_the_command_loads_none_of_the_slow_libraries(folder):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "autograder", "feedback", NAME, "--zip=f.zip"],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Wrote 7 pages" in done.stdout and "1 student: unreadable" in done.stdout
    assert (folder / "f.zip").is_file()
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "nh3" in loaded and not loaded & {"nbgrader", "nbconvert", "nbformat", "numpy"}
