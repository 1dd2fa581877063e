"""A `.py` file with solution markers is an exercise, from its release to its feedback."""

import json
import shutil
import zipfile

import pytest
from authoring import answer, cell, check, locked, text
from harness import Lab, autograder, exported, flagged, make_course, notes, scores, seen_by_student

from autograder.authoring.audit import audit
from autograder.authoring.release import release
from autograder.authoring.simulate import simulate
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.judge.notebook.versions import version, worked
from autograder.judge.workers.worker import imports
from autograder.records import Submission

STATS = '''\
"""Summaries of a list of numbers."""

import math


def mean(values):
    ### BEGIN SOLUTION
    ### BEGIN MARK SCHEME
    # Accept a loop.
    ### END MARK SCHEME
    return math.fsum(values) / len(values)
    ### END SOLUTION


class Spread:
    def __init__(self, values):
        self.values = values

    def widest(self):
        ### BEGIN SOLUTION
        return max(self.values) - mean(self.values)
        ### END SOLUTION


### BEGIN HIDDEN TESTS
assert mean([7391, 7393]) == 7392
### END HIDDEN TESTS
'''
CHECK_MEAN = """
%%check mean
def test_mean(student):
    assert_close(student.mean([1, 2, 4]), 7 / 3)


### BEGIN HIDDEN TESTS
def test_more(student, reference):
    assert_close(student.mean([5, 8]), reference.mean([5, 8]))


@mistake("That rounds down.")
def floored(values):
    return math.fsum(values) // len(values)


@alternative("The built-in sum")
def plain(values):
    return sum(values) / len(values)
### END HIDDEN TESTS
"""
CHECK_SPREAD = """
%%check stats
def test_widest(student):
    assert_close(student.stats.Spread([0, 1, 8]).widest(), 5)


### BEGIN HIDDEN TESTS
@mistake("Measure from the mean.")
class Spread(Spread):
    def widest(self):
        return max(self.values)
### END HIDDEN TESTS
"""
CELLS = [
    text("# Summaries\n\nComplete stats.py."),
    locked("setup", "%load_ext autograder\nimport stats\nfrom stats import mean"),
    check("check_mean", 2, CHECK_MEAN),
    check("check_spread", 3, CHECK_SPREAD),
    check("plain", 1, "assert stats.mean([2, 4]) == 3"),
]
FULL = {"check_mean": 2, "check_spread": 3, "plain": 1}
OWN = """\
def mean(values):
    return sum(values) / len(values)


class Spread:
    def __init__(self, values):
        self.values = values

    def widest(self):
        return max(self.values) - mean(self.values)
"""


def course_with(folder, cells=CELLS, files=None, **options):
    make_course(folder, cells, {}, **options)
    for name, content in (files or {"stats.py": STATS}).items():
        (folder / "source/lab" / name).parent.mkdir(exist_ok=True)
        (folder / "source/lab" / name).write_text(content)
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = course_with(tmp_path_factory.mktemp("course"))
    assert "stats.py" in autograder(folder, "release")
    return folder


@pytest.fixture(scope="module")
def lab(released):
    with Lab(released).judging() as lab:
        yield lab


def grade(lab, files, with_notebook=True, added=()):
    document = lab.notebook(solved=False)
    document["cells"] += added
    files = {name: it if isinstance(it, bytes) else it.encode() for name, it in files.items()}
    return lab.grade(document if with_notebook else None, files)


def test_students_get_a_stub_and_solutions_the_worked_file(released):
    stub, solution = (
        (released / it / "lab/stats.py").read_text() for it in ("release", "solutions")
    )
    assert stub.count("raise NotImplementedError()") == 2 and "fsum" not in stub
    assert "fsum" in solution
    assert not any(word in stub + solution for word in ("7391", "Accept", "BEGIN", "END"))
    notebook = json.loads((released / "release/lab/lab.ipynb").read_text())
    assert len(notebook["cells"]) == len(CELLS)


def test_the_file_is_graded_and_shown_above_its_first_check(lab):
    graded = grade(lab, {"stats.py": OWN, "requirements.txt": "numpy\n"})
    assert (scores(graded), notes(graded)) == (FULL, "")
    assert json.loads(graded.notebooks["lab"])["cells"][2]["source"] == OWN
    assert [it.answer for it in graded.result.marks] == [OWN] * 3


@pytest.mark.parametrize(
    "name",
    ["stats-1.py", "stats (2).py", "Stats.PY", "stats.py.txt", "lab/stats.py", "Copy of stats.py"],
)
@pytest.mark.parametrize("beside_stub", [False, True])
def test_a_renamed_file_is_found(lab, name, beside_stub):
    stub = {"stats.py": lab.source.exercise_files["stats.py"].released} if beside_stub else {}
    graded = grade(lab, {**stub, name: OWN})
    assert (scores(graded), notes(graded)) == (FULL, f"Graded {name} as stats.py.")
    assert not flagged(graded)


def test_a_file_that_only_its_code_identifies_is_flagged(lab):
    graded = grade(lab, {"ada_homework.py": OWN, "plots.py": "def draw():\n    pass"})
    assert scores(graded) == FULL and flagged(graded) and "ada_homework.py" in notes(graded)


def test_of_two_worked_copies_the_one_that_python_imports_counts(lab):
    graded = grade(lab, {"stats.py": OWN, "stats-1.py": OWN.replace("/", "*")})
    assert scores(graded) == FULL and flagged(graded) and "stats-1.py" in notes(graded)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_a_file_is_read_as_python_reads_it(lab, encoding):
    content = f"# coding: {encoding.removesuffix('-sig')}\n# Zoë\n{OWN}".replace("\n", "\r\n")
    graded = grade(lab, {"stats.py": content.encode(encoding)})
    assert scores(graded) == FULL and "Zoë" in graded.result.marks[0].answer


def test_a_missing_file_earns_nothing_and_is_flagged(lab):
    graded = grade(lab, {})
    assert graded.result.score == 0 and flagged(graded)
    assert notes(graded) == "stats.py was not handed in."


@pytest.mark.parametrize("folder", ["", "my work/"])
def test_the_file_is_enough_where_the_notebook_only_tests_it(lab, folder):
    files = {"stats.py": "from tools import *\n", "tools.py": OWN, "notes.txt": "Done."}
    graded = grade(lab, {folder + name: it for name, it in files.items()}, with_notebook=False)
    assert scores(graded) == FULL and not flagged(graded)


def test_a_file_that_the_notebook_writes_need_not_be_handed_in(lab):
    graded = grade(lab, {}, added=[cell(f"%%writefile stats.py\n{OWN}")])
    assert scores(graded) == FULL and not flagged(graded)


@pytest.mark.parametrize("content", [b"", OWN.encode("utf-16")], ids=["empty", "utf-16"])
def test_a_file_that_holds_no_code_is_flagged(lab, content):
    graded = grade(lab, {"stats.py": content})
    assert graded.result.score == 0 and flagged(graded) and "is empty, or" in notes(graded)


def test_a_syntax_error_is_named_with_its_line(lab):
    graded = grade(lab, {"stats.py": OWN.replace("Spread:", "Spread")})
    assert graded.result.score == 0 and "stats.py has a syntax error on line 5" in notes(graded)


def test_mistakes_in_the_file_get_their_hints(lab):
    graded = grade(lab, {"stats.py": OWN.replace("/", "//")})
    assert graded.result.marks[0].hint == "That rounds down."
    graded = grade(lab, {"stats.py": OWN.replace(" - mean(self.values)", "")})
    assert [it.hint for it in graded.result.marks] == ["", "Measure from the mean.", ""]


def test_the_solution_is_nowhere_that_a_submission_can_see(lab):
    listing = "import glob\nfor name in glob.glob('**', recursive=True): print(open(name).read())"
    shown = seen_by_student(grade(lab, {}, added=[cell(listing)]))
    assert "Summaries of a list" in shown and "fsum" not in shown and "7391" not in shown
    assert "stats" not in imports(lab.assignment, "python3")


def test_a_copy_of_the_solution_is_not_released_or_given_to_a_submission(tmp_path):
    course_with(tmp_path, files={"stats.py": STATS, "stats.py.bak": STATS})
    with pytest.raises(UserError, match="stats.py.bak would give students hidden code"):
        release(open_course(tmp_path), "lab")
    with Lab(tmp_path).judging() as lab:
        shown = seen_by_student(grade(lab, {}, added=[cell("print(open('stats.py.bak').read())")]))
    assert "FileNotFoundError" in shown and "fsum" not in shown


def test_the_audit_mutates_the_file(released, tmp_path):
    [found] = audit(open_course(released), "lab", seeds=1).answers
    assert (found.grade_id, found.mistakes, found.alternatives) == ("stats.py", 2, 1)
    assert found.mutants > 5 and not found.survivors
    course_with(tmp_path, [CELLS[1], CELLS[2]])
    [found] = audit(open_course(tmp_path), "lab", seeds=1).answers
    assert {it.before for it in found.survivors} == {"return max(self.values) - mean(self.values)"}


def test_the_simulated_class_hands_in_the_file(lab):
    got = {}
    for student, files in simulate(lab.source, None):
        result = lab.pool.judge(Submission(files)).result
        got.setdefault(student.partition("-")[2], []).append(result)
    assert {it.score for kind in ("right", "different", "pasted") for it in got[kind]} == {6}
    assert all(any(mark.hint for mark in it.marks) for it in got["mistaken"])


REFUSED = {
    "stats.py: .*mistyped marker": (
        CELLS,
        STATS.replace("BEGIN HIDDEN TESTS", "BEGIN HIDEN TESTS"),
    ),
    "stats.py: no end solution": (CELLS, STATS.replace("        ### END SOLUTION\n", "")),
    "students would get all of it": (CELLS[:1], STATS.lower()),
    "not valid Python": (CELLS[:1], "x = (\n### BEGIN SOLUTION\n1\n### END SOLUTION\n)"),
    "which a check cannot see": (
        [CELLS[1], check("c", 1, CHECK_MEAN.replace("def test_mean", "import stats\ndef test"))],
        STATS,
    ),
    "must have the name": (
        [CELLS[1], check("c", 1, CHECK_SPREAD.replace("class Spread", "class Wrong"))],
        STATS,
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_slip_in_a_file_is_named(tmp_path, reason):
    cells, content = REFUSED[reason]
    with pytest.raises(UserError, match=reason):
        release(open_course(course_with(tmp_path, cells, {"stats.py": content})), "lab")


def test_files_of_a_package_beside_answers_in_the_notebook(tmp_path):
    def solved(name, body):
        return f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION\n"

    files = {
        "kit/__init__.py": "from .up import double\n",
        "kit/up.py": solved("double", "2 * x"),
        "kit/down.py": solved("half", "x / 2"),
    }
    mistake = "@mistake('Not that.')\ndef wrong(x):\n    return x"
    test = "def test(student):\n    assert student.kit.double(2) == 4\n"
    cells = [
        locked("setup", "%load_ext autograder\nimport kit\nfrom kit.down import half as h"),
        check(
            "up",
            1,
            f"%%check kit.double\n{test}### BEGIN HIDDEN TESTS\n{mistake}\n### END HIDDEN TESTS",
        ),
        check("down", 2, "assert h(3) == 1.5"),
        answer("third", solved("third", "x / 3")),
        check("own", 4, "assert third(6) == 2"),
    ]
    release(open_course(course_with(tmp_path, cells, files)), "lab")
    with Lab(tmp_path).judging() as lab:
        assert [it.answers for it in lab.source.notebooks[0].exercises][1:] == [
            ("kit_down_py",),
            ("third",),
        ]
        sent = version(lab.source, worked)
        flat = {name.removeprefix("kit/"): content for name, content in sent.items()}
        graded = lab.grade(files={**flat, "__init__.py": files["kit/__init__.py"].encode()})
        assert graded.result.score == 7 and not flagged(graded)
        del sent["lab.ipynb"]
        graded = lab.grade(files=sent)
        assert graded.result.score == 3 and flagged(graded)
        assert lab.grade(files={**sent, "lab.pdf": b"%PDF-1.7"}).result.status == "unreadable"


def test_from_a_download_to_feedback_and_through_a_renaming(released, tmp_path):
    course = shutil.copytree(released, tmp_path / "course")
    notebook = (course / "release/lab/lab.ipynb").read_text()
    with zipfile.ZipFile(tmp_path / "own.zip", "w") as own:
        own.writestr("homework/lab.ipynb", notebook)
        own.writestr("homework/stats.py", OWN)
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as download:
        download.writestr("quillada_101_9001_lab-1.ipynb", notebook)
        download.writestr("quillada_101_9002_stats-1.py", f"# Ada's own\n{OWN}")
        download.writestr("okorobo_102_9003_stats.py", OWN)
        download.write(tmp_path / "own.zip", "wucy_103_9004_homework.zip")
    autograder(course, "collect", "lab", str(tmp_path / "submissions.zip"))
    autograder(course, "grade", "lab")
    assert [float(it["score"]) for it in exported(course).values()] == [6, 6, 6]
    autograder(course, "feedback", "lab")
    assert (
        sum(
            "Ada" in it.read_text() and "own<" in it.read_text()
            for it in course.glob("feedback/*/lab/lab.html")
        )
        == 1
    )
    assert len(list(course.glob("autograded/*/lab/stats.py"))) == 3

    (course / "source/lab/stats.py").unlink()
    cells = [
        CELLS[0],
        locked(
            "setup",
            CELLS[1]["source"]
            .replace("import stats", "import summary as stats")
            .replace("from stats", "from summary"),
        ),
        *CELLS[2:],
    ]
    course_with(course, cells, {"summary.py": STATS})
    assert "Nobody needs attention" in autograder(course, "grade", "lab")
    assert [float(it["score"]) for it in exported(course).values()] == [6, 6, 6]


def test_numbered_files_are_told_apart_and_an_author_is_advised(tmp_path):
    solved = "def f():\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION\n"
    cells = [check(f"t{n}", n, f"%run task-{n}.py\nassert f() == {n}") for n in (1, 2)]
    cells.append(text("Also write spare.py."))
    files = {f"task-{n}.py": solved.format(n) for n in (1, 2)}
    files["spare.py"] = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n"
    [outside] = release(open_course(course_with(tmp_path, cells, files)), "lab").remarks
    assert "spare.py has a solution outside any function" in outside
    with Lab(tmp_path).judging() as lab:
        sent = {f"task-{n} (1).py": f"def f():\n    return {n}" for n in (1, 2)}
        assert scores(grade(lab, sent)) == {"t1": 1, "t2": 2}


@pytest.mark.parametrize("first_line", ["", "%%writefile lab.py\n"])
def test_a_notebooks_own_code_in_a_file_is_no_exercise(tmp_path, first_line):
    code = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n"
    course_with(tmp_path, [answer("x", first_line + code)], {"lab.py": code})
    with pytest.raises(UserError, match="lab.py would give students hidden code"):
        release(open_course(tmp_path), "lab")
    assert not Lab(tmp_path).source.exercise_files


def test_a_mark_for_a_task_is_tied_to_the_file(tmp_path):
    task = cell("Write it clearly.", "markdown", "style", task=True, locked=True, points=1)
    with Lab(course_with(tmp_path, [CELLS[1], task])).judging() as lab:
        [mark] = grade(lab, {"stats.py": OWN}).result.marks
    assert (mark.score, mark.answer) == (None, OWN)


def test_the_failing_line_is_the_students_own_in_the_file(lab):
    graded = grade(lab, {"stats.py": OWN.replace("len(values)", "values.size")})
    lines = {it.line for mark in graded.result.marks for it in mark.outcomes if not it.passed}
    assert lines == {"return sum(values) / values.size"}


def test_a_skeleton_that_nbgrader_is_set_to_keep(tmp_path):
    cells = [
        locked("load", "import work"),
        check("t1", 1, "assert work.half(8) == 4"),
        check("t2", 1, "assert work.half(1) == 0.5"),
    ]
    config = "c.Autograde.exclude_overwriting = {'lab': ['work.py']}"
    course_with(tmp_path, cells, {"work.py": "def half(x):\n    pass\n"}, config=config)
    stale, unproved = release(open_course(tmp_path), "lab").remarks
    assert "imports work.py only once" in stale and "could not be proved: t1, t2" in unproved
    with Lab(tmp_path).judging() as lab:
        graded = grade(lab, {"work.py": "def half(x):\n    return x // 2\n"})
    assert (scores(graded), notes(graded)) == ({"t1": 1, "t2": 0}, "")
