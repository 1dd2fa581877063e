"""`release`, `audit`, and changing an assignment after it has been graded."""

import copy
import shutil

import pytest
from authoring import answer, cell, check, written
from harness import CELLS, SECRET, Lab, autograder, exported, make_course

from autograder.authoring.audit import audit
from autograder.authoring.release import release
from autograder.cli.show.audit import report
from autograder.course.folder import open_course
from autograder.errors import UserError


def edited(position, old, new):
    cells = copy.deepcopy(CELLS)
    assert old in cells[position]["source"]
    cells[position]["source"] = cells[position]["source"].replace(old, new)
    return cells


def contents(folder):
    return {
        path: path.read_bytes()
        for step in ("release", "solutions")
        for path in (folder / step).rglob("*.*")
    }


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("course"), limits={})
    autograder(folder, "release")
    return folder


@pytest.fixture
def course(template, tmp_path):
    return shutil.copytree(template, tmp_path / "course")


def test_students_and_solutions_get_nothing_hidden(course):
    students, solutions = (
        (course / step / "lab/lab.ipynb").read_text() for step in ("release", "solutions")
    )
    assert "x + x" not in students and "Hidden tests follow" in students
    assert "x + x" in solutions and "Sums are linear" in solutions
    assert not any(secret in students + solutions for secret in (SECRET, "distributive", "square"))


LONG = "doubled = np.add(x, x, dtype=float)"
REFUSED = {
    "fails on the reference": edited(3, "x + x", "x + 1"),
    "blank notebook earns": [*CELLS, check("free", 1, "%%check total\ndef test():\n    assert 1")],
    "mistyped marker": edited(4, "BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST"),
    "without `BEGIN HIDDEN": edited(4, "### BEGIN HIDDEN TESTS", ""),
    "in another cell": [*edited(3, "doubled = x + x", LONG), cell(f"x = numbers\n{LONG}")],
    "square earns full marks": edited(4, "x * x", "x + x"),
    "hidden tests only": edited(8, "(student):", "(student, reference):\n    reference.total"),
    "not marked as autograder tests": [*CELLS, cell("%%check total\npass")],
    "load_ext": edited(1, "%load_ext autograder", ""),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_leaves_the_previous_release(course, reason):
    before = contents(course)
    make_course(course, REFUSED[reason], {})
    with pytest.raises(UserError, match=reason):
        release(open_course(course), "lab")
    assert contents(course) == before


def test_a_backup_of_the_source_is_not_handed_out(course):
    shutil.copy(course / "source/lab/lab.ipynb", course / "source/lab/lab.ipynb.bak")
    assert "lab.ipynb.bak" in autograder(course, "release", status=1)


def test_audit_lists_surviving_mutants_until_they_are_recorded(tmp_path):
    sign = answer(
        "sign", "def sign(x):\n    ### BEGIN SOLUTION\n    return x > 0.0\n    ### END SOLUTION"
    )
    tests = (
        "%%check sign\ndef test(student):\n    assert student.sign(0.5) and not student.sign(-1)"
    )
    make_course(tmp_path, [CELLS[1], sign, check("check_sign", 1, tests)], {})
    said = autograder(tmp_path, "audit", status=1)
    assert (
        "  - return x > 0.0\n  + return x >= 0.0\n" in said and said.count("earns full marks:") == 1
    )
    recorded = f'{tests}\nequivalent("return x >= 0.0", "Zero is left free.")'
    make_course(tmp_path, [CELLS[1], sign, check("check_sign", 1, recorded)], {})
    assert audit(open_course(tmp_path), "lab").sound
    make_course(tmp_path, [sign, check("plain", 1, "assert sign(0.5) and not sign(-1)")], {})
    found = audit(open_course(tmp_path), "lab")
    assert not found.sound and [line for line in report(found) if line.startswith("  +")] == [
        "  + return x >= 0.0"
    ]


def test_audit_finds_a_verdict_that_depends_on_the_seed(tmp_path):
    make_course(
        tmp_path, edited(8, "(student):", "(student, rng):\n    assert rng.random() < 0.7"), {}
    )
    found = audit(open_course(tmp_path), "lab")
    assert not found.sound and "(seed " in "".join(report(found))


def mark(course, student, score):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{course}/gradebook.db", "course") as book:
        grade = book.find_grade("why", "lab", "lab", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        book.db.commit()


def total(course):
    row = exported(course)["ada"]
    return row["status"], float(row["score"]), float(row["max_score"])


def test_changing_your_mind_keeps_manual_marks(course):
    lab = Lab(course)
    lab.submit("ada", lab.notebook(total="def total(x):\n    return 7"))
    before = (course / "submitted/ada/lab/lab.ipynb").read_bytes()
    autograder(course, "grade", "lab")
    mark(course, "ada", 0.5)
    assert "graded 0, 1 unchanged" in autograder(course, "grade", "lab")
    assert total(course) == ("graded", 6.5, 7)

    stricter = edited(8, "4.0])), 7)", "5.0])), 8)")
    make_course(course, stricter, {})
    assert "ada: 6.5 -> 4.5 (-2): check_total 2 -> 0" in autograder(
        course, "grade", "lab", "--dry-run"
    )
    assert total(course) == ("graded", 6.5, 7)
    autograder(course, "feedback", "lab")
    page = course / "feedback/ada/lab/lab.html"
    assert "6.5" in page.read_text()
    autograder(course, "release")
    assert "Nobody needs attention" in autograder(course, "grade", "lab")
    assert "6.5" not in page.read_text()
    assert total(course) == ("graded", 4.5, 7)

    make_course(course, [*stricter[:9], written("how", 3, "Any answer.")], {})
    autograder(course, "grade", "lab")
    assert total(course)[1:] == (4, 9)
    make_course(course, stricter, {})
    autograder(course, "grade", "lab")
    assert total(course)[1:] == (4.5, 7)
    assert (course / "submitted/ada/lab/lab.ipynb").read_bytes() == before


def test_a_resubmission_replaces_points_and_doubts_a_changed_answer(course):
    lab = Lab(course)
    lab.submit("ada", lab.notebook())
    autograder(course, "grade", "lab")
    mark(course, "ada", 1)
    lab.submit("ada", lab.notebook(double=""))
    autograder(course, "grade", "lab")
    assert total(course) == ("graded", 3, 7)
    lab.submit("ada", lab.notebook(why="I changed my mind."))
    assert "why may have changed" in autograder(course, "grade", "lab")
    assert total(course) == ("awaiting manual marks", 7, 7)
    (course / "submitted/ada/lab/lab.ipynb").write_text("{")
    autograder(course, "grade", "lab")
    assert [exported(course)["ada"][key] for key in ("status", "score")] == ["unreadable", ""]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("limits = {'cell_seconds': -1}", "limits.cell_seconds"),
        ("limits = {'cell_second': 1}", "`cell_second` is not a setting"),
        ("timezone = 'Europe/Londn'", "Europe/London"),
        ("assignments = {'lab': {'due': '01/02/2027'}}", "assignments['lab'].due"),
        ("assignments = {'lab': {'due': 5}}", "assignments['lab'].due"),
        ("late = {'per_day': 10}", "late.per_day"),
        ("time_zone = 'UTC'", "`time_zone` is not a setting"),
        ("\nlimits = nothing", "line 2"),
        ("limits = {", "line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, named):
    (tmp_path / "course_config.py").write_text(line)
    with pytest.raises(UserError) as error:
        open_course(tmp_path)
    assert "course_config.py" in str(error.value) and named in str(error.value)


@pytest.mark.parametrize(("step", "failing"), [("release", 3), ("solutions", 0)])
def test_the_validate_button_agrees_with_the_checks(course, step, failing):
    from nbgrader.validator import Validator

    verdict = Validator().validate(str(course / step / "lab/lab.ipynb"))
    assert set(verdict) <= {"failed"}
    assert len(verdict.get("failed", [])) == failing
