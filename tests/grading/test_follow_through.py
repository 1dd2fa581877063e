"""A mistake costs once, and the solution that makes this possible gives nothing away."""

import json
import tempfile
from pathlib import Path

import pytest
from authoring import answer, cell, check, locked, notebook, save
from harness import (
    LIMITS,
    Lab,
    autograder,
    exported,
    flagged,
    make_course,
    needs_confinement,
    notes,
    scores,
    seen_by_student,
)

from autograder.authoring.audit import audit
from autograder.course.folder import open_course
from autograder.judge.notebook.versions import version, worked
from autograder.records import Submission


def solution(name, heading, body):
    if not heading:
        return answer(name, f"### BEGIN SOLUTION\n{body}\n### END SOLUTION")
    lines = ["### BEGIN SOLUTION", *body.split("\n"), "### END SOLUTION"]
    return answer(name, "\n    ".join([heading, *lines]))


def checked(name, visible, hidden="", more=""):
    text = f"%%check {name}\ndef test_visible(student, tmp_path):\n    {visible}\n"
    if hidden:
        text += "### BEGIN HIDDEN TESTS\ndef test_hidden(student, reference):\n"
        text += f"    {hidden}\n{more}\n### END HIDDEN TESTS"
    return check(f"check_{name}", 2, text)


def like_reference(call):
    return f"assert_close(student.{call}, reference.{call})"


CELLS = [
    locked(
        "setup",
        "%load_ext autograder\nimport numpy as np\n\ndata = np.array([1.0, 2.0, 6.0])\n\n\n"
        "class Full(Exception):\n    pass",
    ),
    solution("mean", "def mean(x):", "return x.sum() / len(x)  # the first secret"),
    checked(
        "mean",
        "assert_close(student.mean(np.array([1.0, 3.0])), 2)",
        like_reference("mean(np.arange(7.0) ** 2)"),
        '@mistake("Divide by N.")\ndef bessel(x):\n    return x.sum() / (len(x) - 1)',
    ),
    solution("centre", "def centre(x):", "return x - x.sum() / len(x)"),
    checked(
        "centre",
        "assert_close(student.centre(np.array([1.0, 3.0])), [-1, 1])",
        like_reference("centre(np.arange(5.0) ** 3)"),
        '@mistake("The sign is wrong.")\ndef flipped(x):\n    return x.mean() - x\n'
        '@mistake("Your mean divides by N - 1.")\n'
        "def echo(x):\n    return x - x.sum() / (len(x) - 1)\n"
        '@alternative("With mean")\ndef on_mean(x):\n    return x - mean(x)',
    ),
    solution("spread", "def spread(x):", "return x.var()  # the second secret"),
    checked(
        "spread",
        "assert_close(student.spread(np.array([1.0, 5.0])), 4)",
        like_reference("spread(np.arange(6.0))"),
        'barred("numpy.std")\n'
        '@alternative("With both")\ndef on_both(x):\n    return mean(centre(x) ** 2)',
    ),
    solution("average", "def average(x):", "return x.mean()"),
    checked("average", "assert_close(student.average(np.array([2.0, 4.0])), 3)"),
    solution("level", "", "level = 3.0"),
    checked("level", "assert_close(student.level, 3)"),
    cell("doubled = 2 * level", id="given"),
    solution("peak", "", "peak = 12.0"),
    checked("peak", "assert_close(student.peak, 12)"),
    solution("pick", "", 'pick = "b"'),
    checked("pick", 'assert_choice(student.pick, "b", options="abc")'),
    solution(
        "Rack",
        "class Rack:",
        "def __init__(self, size):\n    self.size, self.held = size, []\n"
        "def add(self, item):\n    if len(self.held) == self.size:\n        raise Full('no room')\n"
        "    self.held.append(item)\ndef __len__(self):\n    return len(self.held)",
    ),
    checked(
        "Rack",
        "rack = student.Rack(1)\n    rack.add('a')\n    with pytest.raises(student.Full):\n"
        "        rack.add('b')\n    assert len(rack) == 1",
    ),
    solution("fill", "def fill(size, items):", "rack = Rack(size)\nfor it in items:\n"
             "    rack.add(it)\nreturn rack"),
    checked(
        "fill",
        "rack = student.fill(2, 'ab')\n    assert len(rack) == 2 and rack.held == ['a', 'b']\n"
        "    assert isinstance(rack, student.Rack)\n"
        "    with pytest.raises(student.Full):\n        student.fill(1, 'ab')",
    ),
    solution("fits", "def fits(size, items):", "return len(items) <= size"),
    checked("fits", "assert student.fits(2, 'ab') and not student.fits(2, 'abc')"),
    solution("swap", "def swap(row, i, j):", "row[i], row[j] = row[j], row[i]"),
    checked("swap", "row = [1, 2]\n    student.swap(row, 0, 1)\n    assert row == [2, 1]"),
    solution("mirror", "def mirror(row):", "return row[::-1]"),
    checked("mirror", "assert student.mirror([1, 2, 3, 4]) == [4, 3, 2, 1]"),
    solution("load", "def load(path):", "return open(path).read().split()"),
    checked(
        "load",
        "(tmp_path / 'a').write_text('x y')\n    assert student.load(tmp_path / 'a') == ['x', 'y']",
    ),
    solution("count", "def count(path):", "return len(open(path).read().split())"),
    checked(
        "count", "(tmp_path / 'a').write_text('x y z')\n    assert student.count(tmp_path / 'a') == 3"
    ),
    solution("compute", "def compute(text):", "return eval(text)"),
    checked("compute", "assert student.compute('1 + 2') == 3"),
    solution("last", "def last():", "return 8675309  # the last secret"),
    checked("last", "assert student.last() > 0", "assert student.last() == reference.last()"),
]  # fmt: skip
BESSEL = "def mean(x):\n    return x.sum() / (len(x) - 1)"
ON_MEAN = "def centre(x):\n    return x - mean(x)"
STUB = "def {}(*args):\n    raise NotImplementedError()"
ROOMY = LIMITS | {"call_seconds": 2, "cell_seconds": 5, "notebook_seconds": 120}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("follow"), CELLS, ROOMY)).judging() as lab:
        yield lab


def grade(lab, **answers):
    return lab.grade(lab.notebook(**answers))


def lost(graded):
    return {name.removeprefix("check_") for name, score in scores(graded).items() if score < 2}


def mark(graded, name):
    return next(it for it in graded.result.marks if it.grade_id == f"check_{name}")


CASES = {
    "a function": ({"mean"}, {"mean": BESSEL, "centre": ON_MEAN}),
    "a blank answer": ({"mean"}, {"mean": STUB.format("mean"), "centre": ON_MEAN}),
    "a syntax error": ({"mean"}, {"mean": "def mean(x:\n", "centre": ON_MEAN}),
    "an endless loop": ({"mean"}, {"mean": "def mean(x):\n    while 1: pass", "centre": ON_MEAN}),
    "a mistake that only a hidden test finds": (
        {"mean"},
        {"mean": "def mean(x):\n    return np.median(x)", "centre": ON_MEAN},
    ),
    "a helper in between": (
        {"mean"},
        {"mean": BESSEL, "centre": "def m(x):\n    return mean(x)\ndef centre(x):\n    return x - m(x)"},
    ),
    "another name": (
        {"mean"},
        {"mean": BESSEL, "centre": "m = mean\ndef centre(x, f=m):\n    return x - f(x)"},
    ),
    "a chain through a right answer": (
        {"mean"},
        {
            "mean": BESSEL,
            "centre": "def centre(x, own=1):\n    return x - mean(x)",
            "spread": "def spread(x):\n    return (centre(x, own=2) ** 2).mean()",
        },
    ),
    "a chain of two mistakes": (
        {"mean", "centre"},
        {
            "mean": BESSEL,
            "centre": "def centre(x):\n    return x + mean(x)",
            "spread": "def spread(x):\n    return mean(centre(x) ** 2)",
        },
    ),
    "one mistake allowed for and one not": (
        {"mean", "centre"},
        {
            "mean": BESSEL,
            "centre": "def centre(x):\n    return x",
            "spread": "def spread(x):\n    return mean(centre(x) ** 2) * (len(x) - 1) / len(x)",
        },
    ),
    "a value": ({"level"}, {"level": "level = 5", "peak": "peak = 4 * level"}),
    "a value through a given cell": ({"level"}, {"level": "level = 5", "peak": "peak = 2 * doubled"}),
    "a blank value": ({"level"}, {"level": "raise NotImplementedError()", "peak": "peak = 4 * level"}),
    "a value that is changed later": (
        {"level"},
        {"level": "level = 5", "peak": "level = level + 1\npeak = 3 * level"},
    ),
    "a value used in its own cell": (
        {"level"},
        {"level": "level = 2\nlevel += 3\nfour = 4 * level", "peak": "peak = four"},
    ),
    "a value from a function": ({"mean"}, {"mean": BESSEL, "level": "level = mean(data)"}),
    "a value from a value from a function": (
        {"mean"},
        {"mean": BESSEL, "level": "level = mean(data)", "peak": "peak = 2 * doubled"},
    ),
    "a class, its objects and its exception": (
        {"Rack"},
        {
            "Rack": "class Rack:\n    pass",
            "fits": "def fits(size, items):\n    rack = Rack(size)\n    try:\n"
            "        for it in items:\n            rack.add(it)\n    except Full:\n"
            "        return False\n    return isinstance(rack, Rack) and len(rack) == len(items)",
        },
    ),
    "a function that changes its argument": (
        {"swap"},
        {
            "swap": STUB.format("swap"),
            "mirror": "def mirror(row):\n    row = list(row)\n    for i in range(len(row) // 2):\n"
            "        swap(row, i, j=-1 - i)\n    return row",
        },
    ),
    "a function that reads the test's file": (
        {"load"},
        {"load": STUB.format("load"), "count": "def count(path):\n    return len(load(path))"},
    ),
    "a mistake of its own too": (
        {"mean", "centre"},
        {"mean": BESSEL, "centre": "def centre(x):\n    return mean(x) - x"},
    ),
    "the earlier answer under another name": (
        {"mean", "average"},
        {"mean": STUB.format("mean"), "average": "def average(x):\n    return mean(x)"},
    ),
    "a second guess at a choice": (
        {"level", "pick"},
        {"level": "level = 5", "pick": "pick = 'b' if level == 3 else 'a'"},
    ),
    "a barred call beside the earlier answer": (
        {"mean", "spread"},
        {"mean": BESSEL, "spread": "def spread(x):\n    return np.std(x) ** 2 + 0 * mean(x)"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_only_mistakes_cost_points(lab, case):
    expected, answers = CASES[case]
    assert lost(grade(lab, **answers)) == expected


def test_a_right_answer_that_allows_for_the_mistake_keeps_its_points(lab):
    allowing = "def centre(x):\n    return x - mean(x) * (len(x) - 1) / len(x)"
    graded = grade(lab, mean=BESSEL, centre=allowing)
    assert lost(graded) == {"mean"}
    assert mark(graded, "centre").follow_through is None


def test_the_student_is_told_the_first_cause_only(lab):
    graded = grade(lab, **CASES["a chain through a right answer"][1])
    assert mark(graded, "mean").hint == "Divide by N."
    for name in ("centre", "spread"):
        followed = mark(graded, name).follow_through
        assert followed.text == f"`{name}` is right. Your `mean` is not, and cost you once."
        assert (followed.causes, followed.restored) == ((("lab", "check_mean"),), 2)
        assert followed.text in seen_by_student(graded)
        assert not mark(graded, name).hint and not mark(graded, name).behaviour


def test_an_answer_that_is_wrong_too_gets_the_hint_for_its_own_mistake(lab):
    found = mark(grade(lab, **CASES["a mistake of its own too"][1]), "centre")
    assert (found.score, found.hint) == (0, "The sign is wrong.")
    assert "what still fails is a mistake in `centre`" in found.follow_through.text


def test_a_mistake_that_is_not_used_changes_nothing(lab):
    unused = "def centre(x):\n    return x if len(x) else mean(x)"
    found = mark(grade(lab, mean=BESSEL, centre=unused), "centre")
    assert found.follow_through is None and found.outcomes[0].reason


def test_work_without_such_a_failure_never_starts_the_solutions_forks(tmp_path):
    with Lab(make_course(tmp_path, CELLS, ROOMY)).judging() as lab:
        runs = "import os\nprint('home', os.path.dirname(os.path.dirname(os.getcwd())))\n"
        graded = grade(lab, mean=runs + BESSEL, spread="def spread(x):\n    return 0")
        assert lost(graded) == {"mean", "spread"}
        assert lost(grade(lab, centre=ON_MEAN)) == set()
        assert not lent_folders(graded)
        grade(lab, mean=BESSEL, centre=ON_MEAN)
        assert lent_folders(graded)


def lent_folders(graded):
    cells = json.loads(graded.notebooks["lab"])["cells"]
    texts = ["".join(it.get("text", "")) for cell in cells for it in cell.get("outputs", [])]
    [home] = [Path(it.split()[1]).name for it in texts if it.startswith("home ")]
    return list(Path(tempfile.gettempdir(), home).glob("*-lent"))


@pytest.mark.parametrize("way", ["return", "print", "raise ValueError"])
def test_nothing_that_the_solution_returns_reaches_a_page(lab, way):
    fishing = f"def centre(x):\n    {way}(mean(np.array([4000.0, 4642.0])))"
    graded = grade(lab, mean=STUB.format("mean"), centre=fishing)
    assert mark(graded, "centre").follow_through
    assert "4321" not in repr(graded.result) + seen_by_student(graded)


def test_no_code_of_the_solution_enters_the_students_process(lab):
    """This answer is right only if it finds no trace of the solution."""
    spy = """
def centre(x):
    import gc, inspect, linecache
    found = [repr(it.__code__.co_consts) for it in gc.get_objects() if inspect.isfunction(it)]
    found += [repr(linecache.cache), repr(dir(mean))]
    for name in ("__globals__", "__code__", "__closure__", "__wrapped__", "__dict__"):
        found.append(repr(getattr(mean, name, None)))
    if "first " + "SECRET".lower() in "".join(found) or hasattr(mean, "__code__"):
        return None
    return x - mean(x)
"""
    assert lost(grade(lab, mean=BESSEL, centre=spy)) == {"mean"}


@pytest.mark.parametrize(
    "text",
    [
        "last()",
        "int(__import__('re').search(r'\\\\d{7}', open('lab.ipynb').read())[0])",
        "int(__import__('re').search(r'\\\\b86\\\\d{5}', str(In))[0])",
    ],
)
def test_a_solution_that_runs_its_argument_knows_no_later_solution(lab, text):
    fishing = f'def last():\n    return compute("{text}")'
    assert lost(grade(lab, compute=STUB.format("compute"), last=fishing)) == {"compute", "last"}


def test_the_solutions_folder_has_no_solution_file(lab):
    listing = "def last():\n    return 8675309 + len(compute(\"__import__('os').listdir()\"))"
    assert lost(grade(lab, compute=STUB.format("compute"), last=listing)) == {"compute"}


HOSTILE = {
    "time": "__import__('time').sleep(20)",
    "memory": "bytearray(600 * 2**20)",
    "disk": "open('big', 'wb').write(bytes(20 * 2**20))",
    "crash": "__import__('os').abort()",
    "memory of the call": "globals().update(mean=None, compute=None)",
    "files": "open('note', 'w').write('x')",
}


@pytest.mark.parametrize("harm", HOSTILE)
def test_a_hostile_argument_harms_no_other_try(lab, harm):
    hostile = f"def last():\n    compute({HOSTILE[harm]!r})\n    return 1"
    graded = grade(lab, compute=STUB.format("compute"), last=hostile)
    assert lost(graded) == {"compute", "last"}
    assert ("ran out of time" in notes(graded)) == flagged(graded) == (harm == "time")
    test_the_solutions_folder_has_no_solution_file(lab)


@needs_confinement
def test_a_call_that_kills_the_solutions_forks_harms_no_other_try(lab):
    hostile = "def last():\n    return compute(\"__import__('os').kill(0, 9)\")"
    assert lost(grade(lab, compute=STUB.format("compute"), last=hostile)) == {"compute", "last"}
    assert lost(grade(lab, mean=BESSEL, centre=ON_MEAN)) == {"mean"}


def test_many_slow_calls_share_the_students_time(lab):
    slow = (
        "def last():\n    for _ in range(8):\n"
        "        compute(\"__import__('time').sleep(0.9)\")\n    return 8675309"
    )
    graded = grade(lab, compute=STUB.format("compute"), last=slow)
    assert lost(graded) == {"compute", "last"} and flagged(graded)


STATS = """
def mean(values):
    ### BEGIN SOLUTION
    return sum(values) / len(values)
    ### END SOLUTION


def spread(values):
    ### BEGIN SOLUTION
    return max(values) - sum(values) / len(values)
    ### END SOLUTION
"""


def test_answers_in_a_file_follow_through_into_later_notebooks(tmp_path):
    setup = locked("setup", "%load_ext autograder\nimport stats\nfrom stats import mean as average")
    first = [
        setup,
        checked("stats.mean", "assert student.stats.mean([1, 3]) == 2"),
        checked("stats.spread", "assert student.stats.spread([1, 3, 11]) == 6"),
    ]
    for it in first[1:]:
        it["id"] = it["metadata"]["nbgrader"]["grade_id"] = it["id"].replace("stats.", "")
    second = [
        setup,
        solution("twice", "def twice(values):", "return 2 * sum(values) / len(values)"),
        checked("twice", "assert student.twice([1, 5]) == 6"),
        solution("middle", "", "middle = 4"),
        checked("middle", "assert student.middle == 4"),
    ]
    make_course(tmp_path, first, ROOMY)
    save(tmp_path / "source/lab/more.ipynb", notebook(second))
    (tmp_path / "source/lab/stats.py").write_text(STATS)
    own = {
        "twice": "def twice(values):\n    return 2 * average(values)",
        "middle": "middle = stats.mean([3, 5])",
    }
    with Lab(tmp_path).judging() as lab:
        files = version(lab.source, lambda cell: own.get(cell.id, worked(cell)))
        files["stats.py"] = (
            b"def mean(v):\n    return 0\ndef spread(v):\n    return max(v) - mean(v)"
        )
        assert lost(lab.pool.judge(Submission(files))) == {"mean"}


def test_a_solution_that_uses_the_judged_answer_is_not_lent(tmp_path):
    cells = [
        CELLS[0],
        solution("inner", "def inner(x):", "return 2 * x"),
        solution("outer", "def outer(x):", "return inner(x) + 1"),
        checked("outer", "assert student.outer(1) == 3"),
        checked("inner", "assert student.outer(2) - student.outer(1) == 2"),
    ]
    with Lab(make_course(tmp_path, cells, ROOMY)).judging() as lab:
        assert lost(grade(lab, inner="def inner(x):\n    return x")) == {"outer", "inner"}


def test_what_a_cell_prints_follows_through(tmp_path):
    cells = [
        *CELLS[:3],
        solution("told", "", "print(3.0)"),
        checked("told", "assert printed(student).strip() == '3.0'"),
    ]
    with Lab(make_course(tmp_path, cells, ROOMY)).judging() as lab:
        assert lost(grade(lab, mean=BESSEL, told="print(mean(data))")) == {"mean"}


def test_the_pages_tell_of_it_and_a_setting_turns_it_off(tmp_path):
    lab = Lab(make_course(tmp_path, CELLS[:5], ROOMY))
    lab.submit("ada", lab.notebook(mean=BESSEL, centre=ON_MEAN))
    for command in ("grade", "feedback", "report"):
        autograder(tmp_path, command, "lab")
    assert float(exported(tmp_path)["ada"]["score"]) == 2
    page = (tmp_path / "feedback/ada/lab/lab.html").read_text()
    assert "<code>centre</code> is right. Your <code>mean</code> is not, and cost you once." in page
    [report] = [it.read_text() for it in tmp_path.rglob("*.html") if "report" in str(it.parts[-2:])]
    assert "Mistakes that carried through" in report and "2 points given back" in report
    assert "Your mean divides" not in report + page

    with (tmp_path / "course_config.py").open("a") as settings:
        settings.write("assignments = {'lab': {'follow_through': False}}\n")
    assert exported(tmp_path)["ada"]["status"] == "changed since grading"
    autograder(tmp_path, "grade", "lab")
    assert float(exported(tmp_path)["ada"]["score"]) == 0


def test_the_audit_tries_each_answer_on_each_mistake_above_it(tmp_path):
    found = audit(open_course(make_course(tmp_path, CELLS[:7], ROOMY)), "lab", seeds=1)
    # centre and spread on two answers for mean, and spread on three for centre
    assert (found.chains, found.problems) == (7, ())


def test_the_audit_finds_an_answer_that_would_be_charged_twice(tmp_path):
    private = (
        '@alternative("By its code")\ndef nosy(x):\n    return x - mean(x) * bool(mean.__code__)'
    )
    cells = [
        *CELLS[:4],
        checked("centre", *["assert student.centre(np.ones(2)).sum() == 0"] * 2, private),
    ]
    found = audit(open_course(make_course(tmp_path, cells, ROOMY)), "lab", seeds=1)
    assert found.problems == (
        "check_centre: nosy builds on mean, and loses points when that has no answer.",
        "check_centre: nosy builds on mean, and loses points when that has the mistake bessel.",
    )
