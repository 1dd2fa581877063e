"""A submission runs in the folder that its student had, apart from the files that were given."""

import json

import pytest
from authoring import answer, cell, check, locked, notebook, save, text, written
from harness import (
    CELLS,
    Lab,
    autograder,
    exported,
    flagged,
    make_course,
    notes,
    scores,
    seen_by_student,
)

from autograder.judge.notebook.answers import answer_fingerprint
from autograder.judge.notebook.sharing import opens_alike
from autograder.judge.notebook.versions import version, worked

HELPERS = b"def two():\n    return 2\n"
FULL = {"check_double": 4, "check_total": 2}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("course"), limits={})
    (folder / "source/lab/helpers.py").write_bytes(HELPERS)
    (folder / "source/lab/data.csv").write_bytes(b"a,b\n1,2\n")
    with Lab(folder).judging() as lab:
        yield lab


@pytest.mark.parametrize("name", ["helpers.py", "helpers-1.py", "code/Helpers.py"])
def test_points_lost_beside_a_changed_given_file_are_flagged_with_its_name(lab, name):
    files = {name: HELPERS + b"def twice(x):\n    return 2 * x\n"}
    graded = lab.grade(lab.notebook(double="from helpers import twice as double"), files)
    assert scores(graded) == {**FULL, "check_double": 0}
    assert flagged(graded) and name in notes(graded)


def test_a_changed_given_file_that_costs_nothing_is_only_noted(lab):
    document = lab.notebook(show="print(open('data.csv').read())")
    graded = lab.grade(document, {"data.csv": b"mine"})
    assert scores(graded) == FULL and not flagged(graded) and "data.csv" in notes(graded)
    assert "a,b" in seen_by_student(graded)


def test_given_files_that_were_only_saved_again_and_generated_ones_get_no_note(lab):
    files = {
        "helpers.py": HELPERS.replace(b"\n", b"\r\n"),
        "requirements.txt": b"numpy",
        "requirements-1.txt": b"numpy",
        "autograder.py": b"raise SystemExit",
    }
    assert notes(lab.grade(lab.notebook(solved=False), files)) == ""


def test_a_given_file_of_an_earlier_release_is_not_a_change(tmp_path):
    lab = Lab(make_course(tmp_path, [locked("s", "x = 1"), check("t", 1, "assert x")], {}))
    for student, content in {"ada": "old", "bo": "mine"}.items():
        lab.submit(student, lab.notebook())
        (tmp_path / f"submitted/{student}/lab/data.csv").write_text(content)
    for content in ("old", "new"):
        (tmp_path / "source/lab/data.csv").write_text(content)
        said = autograder(tmp_path, "grade", "lab")
    assert "bo: The data.csv that was handed in differs" in said and "ada" not in said
    assert (tmp_path / "autograded/bo/lab/data.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["lab.ipynb", "lab (1).ipynb"])
def test_a_notebook_can_read_itself_and_finds_nothing_hidden(lab, name):
    document = lab.notebook(solved=False, show="print('Mine.', open('lab.ipynb').read())")
    shown = seen_by_student(lab.grade(files={name: json.dumps(document).encode()}))
    assert shown.count("Mine.") == 3 and "x + x" not in shown and "7391" not in shown


def test_a_sibling_notebook_is_the_students_and_for_the_reference_the_solution(tmp_path):
    tools = answer(
        "base", "def base():\n    ### BEGIN SOLUTION\n    return 10\n    ### END SOLUTION"
    )
    same = "%%check base\n### BEGIN HIDDEN TESTS\ndef test(student, reference):\n"
    same += "    assert student.base() == reference.base()\n### END HIDDEN TESTS"
    cells = [
        locked("load", "%load_ext autograder\n%run a_tools.ipynb"),
        check("plain", 1, "assert base() == 10"),
        check("same", 2, same),
    ]
    save(tmp_path / "source/lab/a_tools.ipynb", notebook([tools]))
    with Lab(make_course(tmp_path, cells, {})).judging() as lab:
        files = version(lab.source, worked)
        wrong = files["a_tools.ipynb"].replace(b"return 10", b"return 11")
        assert lab.grade(files=files).result.score == 3
        assert scores(lab.grade(files={**files, "a_tools.ipynb": wrong})) == {"plain": 0, "same": 0}
        files["a_tools (1).ipynb"] = files.pop("a_tools.ipynb")
        assert lab.grade(files=files).result.score == 3
        del files["a_tools (1).ipynb"]
        assert scores(lab.grade(files=files)) == {"plain": 0, "same": 0}


@pytest.mark.parametrize(
    ("opening", "files", "alike"),
    [
        (CELLS[1]["source"], {"lab.ipynb": b""}, True),
        ("%run tools", {"tools.ipynb": b""}, False),
        ("found = glob.glob('*.ipynb')", {"lab.ipynb": b""}, False),
        ("import stats", {"stats.py": b""}, False),
    ],
)
def test_set_up_is_shared_only_where_the_students_files_cannot_matter(opening, files, alike):
    assert opens_alike([opening], {"data.csv": b"1", **files}, {"data.csv": b"1"}) == alike


def test_a_pasted_picture_is_shown_to_markers_and_stays_out_of_the_sheet(tmp_path):
    cells = [text("Draw it."), written("sketch", 1, "A line.")]
    lab = Lab(make_course(tmp_path, cells, {}))
    answers = {
        student: f"Here:\n\n![image.png](data:image/png;base64,{letter * size})"
        for student, letter, size in [("ada", "A", 5_000_000), ("bo", "B", 400), ("cy", "C", 400)]
    }
    for student, pasted in answers.items():
        lab.submit(student, lab.notebook(sketch=pasted))
    autograder(tmp_path, "grade", "lab")
    assert "3 answers in 3 rows" in autograder(tmp_path, "mark", "lab", "--export", "marks.csv")
    sheet = (tmp_path / "marks.csv").read_text()
    assert len(sheet) < 1000 and "base64" not in sheet and "pictures are on the site" in sheet
    autograder(tmp_path, "feedback", "lab")
    page = (tmp_path / "feedback/ada/lab/lab.html").read_text()
    assert f'src="data:image/png;base64,{"A" * 5_000_000}"' in page
    with lab.judging():
        [mark] = lab.grade(lab.notebook(sketch=answers["bo"])).result.marks
    assert mark.fingerprint == answer_fingerprint(answers["bo"], is_prose=True)


def solution(id, code):
    return answer(id, f"### BEGIN SOLUTION\n{code}\n### END SOLUTION")


def test_a_withdrawn_answer_does_not_spoil_a_new_test(tmp_path):
    first = [solution("a1", "result = 5"), check("t1", 1, "assert result == 5")]
    third = [solution("a3", "other = 1"), check("t3", 1, "assert other == 1")]
    near, far = (check(id, 1, "assert isinstance(result, int)") for id in ("near", "far"))
    handed_in = [
        answer("a1", "result = 5"),
        first[1],
        answer("a2", "def one():\n    return 1\nresult = 'five'"),
        check("t2", 1, "assert result == 'five'"),
        answer("a3", "other = one()"),
        third[1],
    ]
    with Lab(make_course(tmp_path, [*first, near, *third, far], {})).judging() as lab:
        graded = lab.grade(notebook(handed_in))
        assert graded.result.score == 4 and not flagged(graded)
        handed_in.insert(4, cell("result = str(result)"))
        assert scores(lab.grade(notebook(handed_in)))["near"] == 1
        handed_in[4:6] = [answer("a3", "other = len(result) - 3")]
        graded = lab.grade(notebook(handed_in))
        assert scores(graded)["t3"] == 1 and flagged(graded) and "`result`" in notes(graded)


def test_a_new_test_that_fails_below_a_withdrawn_answer_is_flagged(tmp_path):
    first = [solution("a1", "items = [1]"), check("t1", 1, "assert items")]
    third = [solution("a3", "other = 1"), check("t3", 1, "assert other == 1")]
    withdrawn = [answer("a2", "items.append(2)"), check("t2", 1, "assert len(items) == 2")]
    handed_in = [answer("a1", "items = [1]"), first[1], *withdrawn, answer("a3", "other = 1")]
    source = [*first, *third, check("far", 1, "assert items == [1]")]
    with Lab(make_course(tmp_path, source, {})).judging() as lab:
        graded = lab.grade(notebook([*handed_in, third[1]]))
    assert flagged(graded) and "far is newer than this work" in notes(graded)


def test_the_given_code_of_a_withdrawn_question_does_not_spoil_a_new_test(tmp_path):
    first = [solution("a1", "rows = [1]"), check("t1", 1, "assert rows == [1]")]
    second = [cell("rows.clear()", id="reset"), solution("a2", "n = 0"), check("t2", 1, "n")]
    lab = Lab(make_course(tmp_path, first + second, {}))
    lab.submit("ada", lab.notebook())
    autograder(tmp_path, "grade", "lab")
    make_course(tmp_path, [*first, check("length", 2, "assert len(rows) == 1")], {})
    autograder(tmp_path, "grade", "lab")
    assert float(exported(tmp_path)["ada"]["score"]) == 3


@pytest.mark.parametrize("stub", ["deleted", "above", "below"])
@pytest.mark.parametrize("tests_at_end", [False, True])
def test_an_answer_in_a_copy_of_another_answer_cell_counts_for_its_question(
    tmp_path, stub, tests_at_end
):
    t7, t8 = check("t7", 1, "assert seven == 7"), check("t8", 2, "assert eight == 8")
    ask7, ask8 = text("What is three and four?", "q7"), text("And what is twice four?", "q8")
    a7, a8 = solution("a7", "seven = 7"), solution("a8", "eight = 8")
    cells = [ask7, a7, ask8, a8, t7, t8] if tests_at_end else [ask7, a7, t7, ask8, a8, t8]
    with Lab(make_course(tmp_path, cells, {})).judging() as lab:
        document = lab.notebook(solved=False, a7="seven = 7")
        place, copy = cells.index(a8), {**answer("a7", "eight = 8"), "id": "copy"}
        blank = document["cells"][place]
        parts = {"deleted": [copy], "above": [blank, copy], "below": [copy, blank]}
        document["cells"][place : place + 1] = parts[stub]
        graded = lab.grade(document)
    seven, eight = graded.result.marks
    assert graded.result.score == 3 and not flagged(graded)
    assert "eight = 8" in eight.answer and (tests_at_end or seven.answer == "seven = 7")
