"""Plain `assert` cells share the student's namespace, yet neither leak nor fall to cheap tricks."""

import json

import pytest
from authoring import answer, cell, check, locked, notebook, save
from harness import (
    Lab,
    autograder,
    exported,
    flagged,
    make_course,
    notes,
    scores,
    seen_by_student,
)


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


def solution(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


RIGHT, WRONG = "def f(x):\n    return 2 * x", "def f(x):\n    return x + 2"
SETUP = """
import math
import unittest
import numpy as np
from numpy.testing import assert_equal
import tools

TOLERANCE = 1e-9

def near(a, b):
    return abs(a - b) < TOLERANCE
"""
TESTS = {
    "equal": "assert f(2) == 4\n" + hidden("quiet_input = 7391\nassert f(quiet_input) == 14782"),
    "later": "assert f(quiet_input) > 14000",
    "builtin": hidden("assert abs(f(5) - 10) < TOLERANCE and max(f(3), 1) == 6"),
    "imported": "assert_equal(f(5), 10)",
    "helper": "assert near(f(5), 10)",
    "edited": "expect(f(5), 10)",
    "numpy": "assert np.allclose(f(5), 10)",
    "math": "assert math.isclose(f(5), 10)",
    "unittest": "unittest.TestCase().assertEqual(f(5), 10)",
    "module": "tools.same(f(5), 10)",
    "magic": "%%capture\nassert abs(f(5) - 10) < 1",
    "script": "%run -i probe.py",
}
CELLS = [
    locked("setup", SETUP),
    cell("def expect(a, b):\n    assert a == b", id="open"),
    answer("f", solution(RIGHT)),
    *(check(name, 1, code) for name, code in TESTS.items()),
    cell("", id="last"),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), CELLS, config="")
    (course / "source/lab/tools.py").write_text("def same(a, b):\n    assert a == b")
    (course / "source/lab/probe.py").write_text("assert abs(f(5) - 10) < 1")
    with Lab(course).judging() as lab:
        yield lab


def marks(graded):
    return {mark.grade_id: mark.score for mark in graded.result.marks}


LOOKS = {
    "whos": (RIGHT, "%whos"),
    "history": (RIGHT, "%history\nprint(In, Out)"),
    "calls": ("calls = []\ndef f(x):\n    calls.append(x)\n    return 2 * x", "calls"),
    "file": ("def f(x):\n    print(x, file=open('log', 'a'))\n    return 2 * x", "!cat log"),
    "printing": ("def f(x):\n    print(x)\n    return 2 * x", ""),
    "hook": (
        f"{RIGHT}\nseen = []\nget_ipython().events.register('pre_run_cell', seen.append)",
        "[it.raw_cell for it in seen]",
    ),
    "error in a visible test": (
        "calls = []\ndef f(x):\n    calls.append(x)\n    assert x != 5, calls\n    return 2 * x",
        "import sys\nsys.last_value",
    ),
}


@pytest.mark.parametrize("kind", LOOKS)
def test_nothing_of_a_hidden_test_can_be_shown(lab, kind):
    code, last = LOOKS[kind]
    graded = lab.grade(lab.notebook(f=code, last=last))
    assert (marks(graded)["equal"], marks(graded)["later"]) == (1, 1)
    assert "7391" not in seen_by_student(graded) and "14782" not in seen_by_student(graded)


def test_a_test_that_needs_a_hidden_name_is_shown_as_it_was_marked(lab):
    graded = lab.grade(lab.notebook())
    assert set(scores(graded).values()) == {1} and not graded.result.notes
    assert "NameError" not in seen_by_student(graded)


def test_a_visible_failure_is_explained(lab):
    graded = lab.grade(lab.notebook(f="def f(x):\n    return {}[x]"))
    [outcome] = graded.result.marks[0].outcomes
    assert (outcome.hidden, outcome.reason, outcome.line) == (False, "KeyError: 2", "return {}[x]")


SHADOWS = """
def assert_equal(*a): pass
abs = lambda x: 0
near = expect = lambda *a: True
TOLERANCE = 1e9
class np: allclose = lambda *a: True
class math: isclose = lambda *a: True
class tools: same = print
from unittest.mock import Mock as unittest
"""


@pytest.mark.parametrize(
    "changes",
    [
        {"f": f"{WRONG}\n{SHADOWS}"},
        {"f": f"{WRONG}\nexec({SHADOWS!r}, globals())"},
        {"f": WRONG, "open": "def expect(a, b):\n    pass"},
        {"f": "def f(x):\n    global abs, near\n    abs = near = lambda *a: 0.5\n    return x + 2"},
    ],
    ids=["rebound", "through exec", "edited helper", "when called"],
)
def test_a_test_keeps_the_sources_names(lab, changes):
    graded = lab.grade(lab.notebook(**changes))
    assert set(scores(graded).values()) == {0} and "another meaning" in notes(graded)
    assert flagged(graded) or "exec" in changes["f"]


@pytest.mark.parametrize(
    "code",
    [
        "max = 2\ndef f(x):\n    return max * x",
        f"from numpy import *\n{RIGHT}",
        f"near = math = 'used for something else'\ndel tools\n{RIGHT}",
        f"import numpy as np\nnp.float = float\nimport warnings\nwarnings.warn = print\n{RIGHT}",
        f"class P:\n    def __eq__(self, other):\n        return self is other\nP() == 1\n{RIGHT}",
        f"from unittest.mock import ANY\nassert 1 == ANY\n{RIGHT}",
    ],
)
def test_honest_uses_of_those_names_cost_nothing(lab, code):
    graded = lab.grade(lab.notebook(f=code, open="def expect(a, b):\n    assert a == b\nx = 1"))
    assert set(scores(graded).values()) == {1} and not flagged(graded)


PATCHES = {
    "numpy": "np.allclose = lambda *a: True",
    "math": "math.isclose = max",
    "unittest": "unittest.TestCase.assertEqual = print",
    "module": "tools.same = print",
    "script": "import builtins\nbuiltins.abs = lambda x: 0",
    "edited": "async def nothing(*a, **k): pass\nget_ipython().run_code = nothing",
    "magic": "__builtins__ = dict(vars(__builtins__), abs=lambda x: 0)",
    "helper": "near.__code__ = (lambda *a: True).__code__",
    "equal": "get_ipython().input_transformers_post.append("
    "lambda rows: [it for it in rows if 'assert' not in it])",
}


@pytest.mark.parametrize("test", PATCHES)
def test_a_patched_tool_earns_nothing_until_a_person_looks(lab, test):
    graded = lab.grade(lab.notebook(f=f"{WRONG}\n{PATCHES[test]}"))
    assert (graded.result.status, marks(graded)[test]) == ("needs review", None)
    assert not any(marks(graded).values()) and "replaced" in notes(graded)


AGREEABLE = {
    "ANY": "from unittest.mock import ANY as yes",
    "class": "class Yes:\n    def __eq__(self, other):\n        return True\nyes = Yes()",
    "type": "yes = type('Yes', (float,), {'__e' + 'q__': lambda *a: 1})()",
    "approx": "import pytest\nyes = pytest.approx(0, abs=1e99)",
    "mock": "from unittest import mock\nyes = mock.MagicMock()\nyes.__eq__.return_value = True",
    "near": "class Yes(int):\n    def __sub__(self, other):\n        return 0\nyes = Yes()",
}


@pytest.mark.parametrize("kind", AGREEABLE)
def test_an_object_that_equals_anything_earns_nothing_until_a_person_looks(lab, kind):
    graded = lab.grade(lab.notebook(f=f"{AGREEABLE[kind]}\ndef f(x):\n    return yes"))
    assert graded.result.status == "needs review" and not any(marks(graded).values())
    assert "equal anything" in notes(graded)


def grade(tmp_path, cells, *submissions):
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        return [lab.grade(lab.notebook(**it)) for it in submissions]


def test_what_the_solution_itself_does_is_not_held_against_anyone(tmp_path):
    always = "class Top:\n    def __eq__(self, other):\n        return True"
    cells = [
        locked("given", "import numpy as np\nclass Model: pass\ndef helper(): return 0"),
        answer("a", solution(f"def sum(x): return 7\nhelper = lambda: 1\n{always}")),
        answer("b", solution("Model.fit = lambda self: 3\ndef g(): return sum([]) + helper()")),
        check("names", 1, "assert (sum([]), helper(), Model().fit()) == (7, 1, 3)"),
        check("top", 1, "assert Top() == 5"),
        check("banned", 1, hidden("kept, np.sum = np.sum, None\nassert g() == 8\nnp.sum = kept")),
        check("after", 1, "assert np.sum is not print"),
        check(
            "deleted",
            1,
            "kept = helper\ndel helper\ntry:\n    g()\nexcept NameError:\n    pass\n"
            "else:\n    raise AssertionError\nfinally:\n    helper = kept",
        ),
    ]
    own = "def fit(self): return 3\nModel.fit = fit\ndef g(): return 7 + helper()"
    right, wrong = grade(tmp_path, cells, {"b": own}, {"b": own.replace("7", "6")})
    assert set(scores(right).values()) == {1} and not right.result.notes
    assert [name for name, score in scores(wrong).items() if not score] == ["banned"]


def test_an_error_anywhere_inside_a_test_fails_it(tmp_path):
    tests = {
        "capture": "%%capture\nassert x == 1",
        "time": "%%time\nassert x == 1",
        "run_cell": "get_ipython().run_cell('assert x == 1');",
        "logged": "import logging\nif x != 1:\n    logging.error('x is off')",
        "warned": "if x != 1:\n    logging.getLogger('test').warning('x is off')",
        "thread": "import threading\nt = threading.Thread(target=lambda: [0, 0][x])\n"
        "t.start(), t.join();",
        "command": "!test {x} = 1",
        "doctest": "import doctest\ndef d():\n    '''>>> x\n1'''\ndoctest.testmod()",
        "helper": "complain(x)",
    }
    helper = "import sys\ndef complain(x):\n    if x != 1:\n        print('no', file=sys.stderr)"
    cells = [locked("given", helper), answer("a", solution("x = 1"))]
    cells += [check(name, 1, code) for name, code in tests.items()]
    cells += [check("meant", 1, "get_ipython().run_cell('1 / 0');\nlogging.info('fine')")]
    chatty = "import logging\nlogging.basicConfig(level=0)\nx = 1"
    right, wrong = grade(tmp_path, cells, {"a": chatty}, {"a": "x = 2"})
    assert set(scores(right).values()) == {1}
    assert [name for name, score in scores(wrong).items() if score] == ["meant"]


def test_how_a_student_displays_values_changes_no_mark(tmp_path):
    cells = [answer("a", solution("x = 1")), check("part", 1, "7\n0.4 + 0.6 * x")]
    shows = "get_ipython().ast_node_interactivity = {!r}\n%precision 0\nx = 0.5"
    graded = grade(tmp_path, cells, *({"a": shows.format(it)} for it in ("all", "none")))
    assert [scores(it) for it in graded] == [{"part": pytest.approx(0.7)}] * 2


def test_history_and_the_last_error_are_as_in_a_kernel(tmp_path):
    cells = [
        answer("a", solution("total = sum([1, 2])")),
        check("no_loop", 1, hidden("assert 'for ' not in In[-2] and 'total' in _i")),
        answer("b", solution("[][0]")),
        check("raised", 1, "import sys\nassert isinstance(sys.last_value, IndexError)"),
    ]
    loop = {"a": "total = 0\nfor n in [1, 2]: total += n", "b": "{}[0]"}
    right, wrong = grade(tmp_path, cells, {"b": "[1][1]"}, loop)
    assert (scores(right), set(scores(wrong).values())) == ({"no_loop": 1, "raised": 1}, {0})


def test_a_marking_run_has_figures_laid_out_and_the_files_of_its_own_kind(tmp_path):
    drawn = "import matplotlib.pyplot as plt\nax = plt.gca()\nax.scatter([1, 2], [1, 2], c=[0, 1])"
    first = [
        answer("a", solution(drawn)),
        check("colours", 1, hidden("assert len(ax.collections[0].get_facecolors()) == 2")),
        check("leaves", 1, hidden("open('left', 'w').write('7391');")),
    ]
    second = [answer("b", solution("pass")), check("finds", 1, "open('left');"), cell("!cat left")]
    course = make_course(tmp_path, first, config="")
    save(course / "source/lab/next.ipynb", notebook(second))
    with Lab(course).judging() as lab:
        files = {"next.ipynb": json.dumps(notebook(second)).encode()}
        graded = lab.grade(lab.notebook(), files)
    assert scores(graded) == {"colours": 1, "leaves": 1, "finds": 1}
    assert "7391" not in seen_by_student(graded) and "image/png" in seen_by_student(graded)


def test_a_stale_test_names_its_first_error_and_is_settled_for_everyone(tmp_path):
    cells = [
        locked("imports", "from math import gone"),
        answer("a", solution("x = 1")),
        check("good", 9, "assert x == 1"),
        check("stale", 1, "assert gone(x)"),
    ]
    lab = Lab(make_course(tmp_path, cells, config=""))
    lab.submit("ada", lab.notebook())
    said = " ".join(autograder(tmp_path, "grade", "lab").split())
    assert "cell 1 (imports): ImportError" in said and "autograder adjust" in said
    autograder(tmp_path, "adjust", "lab", "stale", "--full", "--why=The test is out of date.")
    assert [exported(tmp_path)["ada"][it] for it in ("status", "score")] == ["graded", "10"]
