"""An author's slip gets a message that names the place, the cause and the next step."""

import pytest
from authoring import answer, cell, check, locked, notebook, save
from harness import CELLS, Lab, autograder, exported, make_course, notes

from autograder.authoring.audit import audit
from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.errors import UserError

SOLVED = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"
PLAIN = [answer("a", SOLVED), check("t", 1, "assert x == 1")]


def released(folder, cells):
    return release(open_course(make_course(folder, cells, {})), "lab")


def test_a_course_needs_no_settings_file(tmp_path):
    with pytest.raises(UserError, match="is not a course"):
        open_course(tmp_path)
    save(tmp_path / "source/lab/lab.ipynb", notebook(PLAIN))
    save(tmp_path / "submitted/ada/lab/lab.ipynb", notebook([answer("a", "x = 1"), PLAIN[1]]))
    autograder(tmp_path, "grade", "lab")
    assert float(exported(tmp_path)["ada"]["score"]) == 1


def test_an_empty_cell_is_never_reported_as_repaired(tmp_path):
    with Lab(make_course(tmp_path, [*PLAIN, cell("")], {})).judging() as lab:
        document = lab.notebook()
        del document["cells"][-1]["id"]
        assert notes(lab.grade(document)) == ""


def test_a_notebook_in_a_subfolder_is_named(tmp_path):
    for path in ("lab/extra/more", "lab/.ipynb_checkpoints/lab-checkpoint", "week2/part/one"):
        save(tmp_path / f"source/{path}.ipynb", notebook(PLAIN))
    said = autograder(make_course(tmp_path, PLAIN, {}), "release")
    assert "extra/more.ipynb is in a subfolder" in said and "checkpoint" not in said
    assert "week2/part/one.ipynb was not released" in said
    with pytest.raises(UserError, match="Move part/one.ipynb out of its subfolder"):
        open_course(tmp_path).assignment("week2")


REFUSED = {
    "no autotests.yml says how": check("u", 1, "### AUTOTEST x"),
    r'cell 3 \(`def f\(\):`\): .*"Autograded answer"': cell(f"def f():\n{SOLVED}"),
    r'cell 3 \(given\): .*"Autograder tests"': locked(
        "given", "### BEGIN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS"
    ),
    r"cell 3 \(b\): no end solution": answer("b", "### BEGIN SOLUTION\ny = 2"),
    r"cell 3 \(`%%check x`\): it is not marked": cell("%%check x\npass"),
    r"cell 3 \(u\): .*does not have points": cell("assert x", id="u", grade=True),
    "Duplicate grade id: t": {**PLAIN[1], "id": "other"},
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refused_cell_is_named(tmp_path, reason):
    with pytest.raises(UserError, match=reason):
        released(tmp_path, [*PLAIN, REFUSED[reason]])


def test_an_answer_that_loses_its_def_line_is_pointed_out(tmp_path):
    cells = [
        answer("f", "def f(x):\n    return x"),
        answer("y", "y = 2"),
        check("t", 1, "assert f(y)"),
    ]
    [remark] = released(tmp_path, cells).remarks
    assert remark.startswith("f has no solution markers") and "`def f(x):`" in remark


@pytest.mark.parametrize(
    "test", ["assert gone(x)", "%%check x\ndef test(student):\n    student.gone"]
)
def test_the_first_error_is_named_and_not_only_what_follows_from_it(tmp_path, test):
    load = locked("load", "%load_ext autograder\nfrom math import gone")
    with pytest.raises(UserError) as error:
        released(tmp_path, [load, *PLAIN, check("u", 1, test)])
    assert str(error.value).count("ImportError: cannot import name 'gone'") == 1


def test_a_check_that_any_agreeable_object_passes_is_refused(tmp_path):
    box = "class Box:\n    pass"
    tests = "%%check Box\ndef test(student):\n    assert student.Box() is not None"
    with pytest.raises(UserError, match="agrees with everything"):
        released(tmp_path, [CELLS[1], answer("Box", box), check("c", 1, tests)])


def test_a_mutant_that_only_the_solutions_leftovers_keep_alive_is_no_survivor(tmp_path):
    code = "### BEGIN SOLUTION\nlow, high = 'a', 'b'\npair = low + high\n### END SOLUTION"
    tests = "%%check pair\ndef test(student):\n    assert student.pair == 'ab'"
    make_course(tmp_path, [CELLS[1], answer("pair", code), check("c", 1, tests)], {})
    [found] = audit(open_course(tmp_path), "lab", seeds=1).answers
    assert found.mutants > 1 and not found.survivors
