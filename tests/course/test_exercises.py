"""Each question knows the answers that it judges, and its mark quotes those."""

import json
import subprocess
import sys

import pytest
from authoring import answer, cell, check, locked, written
from harness import ROOT, Lab, make_course

from autograder.course.exercises import with_exercises
from autograder.judge.notebook.answers import answer_text
from autograder.judge.notebook.reading import read_cells
from autograder.judge.notebook.rebuilding import rebuild
from autograder.records import Cell, Exercise, Notebook

F, G = "def f(x):\n    return x", "def g(x):\n    return x"


def judged(**sources):
    """Return the answers of each question. The ids of answers start with `a`."""
    cells = []
    for name, text in sources.items():
        role = "answer" if name[0] == "a" else "check" if text.startswith("%%") else "test"
        cells.append(Cell("code", role, text, text, name, name))
    exercises = with_exercises(Notebook("lab", tuple(cells))).exercises
    return {it.question: " ".join(it.answers) for it in exercises}


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ({"a1": F, "a2": G, "q1": "%%check g", "q2": "%%check f"}, {"q1": "a2", "q2": "a1"}),
        ({"a1": F, "q1": "%%check f", "q2": "%%check f"}, {"q1": "a1", "q2": "a1"}),
        ({"a1": F, "a2": G, "q1": "%%check g f"}, {"q1": "a1 a2"}),
        ({"a1": F, "q1": "%%check f", "a2": F, "q2": "%%check f"}, {"q1": "a1", "q2": "a2"}),
        ({"a1": "U, s = svd(X)", "a2": G, "q1": "%%check s", "q2": "g"}, {"q1": "a1", "q2": "a2"}),
        ({"a1": F, "a2": G, "q1": "%%check one\nstudent.f", "q2": "g"}, {"q1": "a1", "q2": "a2"}),
        ({"a1": F, "a2": G, "q1": "assert f(1)", "q2": "assert g(1)"}, {"q1": "a1", "q2": "a2"}),
        ({"a1": F, "q1": "f(1)", "a2": G, "q2": "g(1) == f(1)"}, {"q1": "a1", "q2": "a2"}),
        ({"a1": "x = 1", "a2": G, "q1": "x", "q2": "x = 2\ng(x)"}, {"q1": "a1", "q2": "a2"}),
        (
            {"a0": F, "a1": G, "q1": "%%check g", "a2": "h = f(1)", "q2": "%%check h"},
            {"q1": "a1", "q2": "a0 a2"},
        ),
        ({"a1": "save()", "q1": "open('a')", "q2": "open('b')"}, {"q1": "a1", "q2": "a1"}),
        ({"a1": F, "q1": "%%check f\ndef test(:", "q2": "assert f(("}, {"q1": "a1", "q2": "a1"}),
        ({"q0": "%%check", "a1": "%time 1\ndef f(:", "q1": "%%check"}, {"q0": "", "q1": "a1"}),
    ],
)
def test_a_question_judges_the_answers_that_it_names(sources, expected):
    assert judged(**sources) == expected


def test_a_mark_quotes_the_answer_that_its_check_names(tmp_path):
    cells = [
        locked("setup", "%load_ext autograder"),
        answer("first", F),
        answer("second", G),
        check("check_g", 1, "%%check g"),
        check("check_f", 2, "%%check f"),
        check("again", 3, "%%check f"),
        written("why", 4, "Because."),
    ]
    lab = Lab(make_course(tmp_path, cells))
    [notebook] = lab.source.notebooks
    assert notebook.exercises[1] == Exercise("check_f", 2, ("first",), ("f",))
    assert notebook.exercises[3] == Exercise("why", 4, ("why",))

    def quoted(document):
        rebuilt = rebuild(notebook, read_cells(json.dumps(document).encode()))
        graded = [(n, it.origin) for n, it in enumerate(rebuilt.cells) if it.origin]
        return [answer_text(rebuilt, n, it) for n, it in graded if it.automatic]

    assert quoted(lab.notebook()) == [G, F, F]
    blank = lab.notebook(solved=False)
    stub = notebook.cells[1].released
    assert quoted(blank) == [stub] * 3
    misplaced = lab.notebook(solved=False, second="f = abs")
    assert quoted(misplaced) == ["f = abs", f"{stub}\n\nf = abs", f"{stub}\n\nf = abs"]
    blank["cells"].insert(1, cell("helper = 1"))
    assert quoted(blank) == [f"helper = 1\n\n{stub}"] * 3


def test_each_check_of_this_course_judges_its_own_answer():
    for name in ["01-pca", "06-manifolds"]:
        [notebook] = Lab(ROOT, name).source.notebooks
        assert notebook.exercises
        for it in notebook.exercises:
            assert it.answers == (it.question.removeprefix("check_"),)


def test_working_out_exercises_loads_no_large_library():
    code = "import sys, autograder.course.exercises; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"nbgrader", "numpy", "pytest"} & set(loaded)
