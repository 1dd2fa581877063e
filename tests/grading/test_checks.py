"""Check cells are real pytest, and the scoring rules hold."""

import json

import pytest
from authoring import answer, cell, check, locked
from harness import DOUBLE, SECRET, Lab, make_course, scores, seen_by_student

SETUP = (
    "%load_ext autograder\nimport random\nimport numpy as np\nfrom sklearn.cluster import KMeans"
)
CELLS = [
    locked("setup", SETUP),
    answer(
        "root",
        "def root(x):\n    if x < 0:\n        raise ValueError(x)\n    return x**0.5, -x**0.5",
    ),
    check(
        "check_root",
        8,
        """
%%check root
@pytest.fixture(scope="module")
def root(student):
    return student.root

def test_rewriting(root):
    upper, lower = root(9)
    assert [upper, lower] == [3, -3]

def test_raises(root):
    with pytest.raises(Exception):
        root(-1)

class TestRows:
    @pytest.mark.parametrize("n", [2, 4])
    def test_row(self, root, n):
        '''The root of {n} squared'''
        assert root(n * n)[0] == pytest.approx(n)

@pytest.mark.skip
def test_skipped(root):
    assert False

@pytest.mark.xfail
def test_known_gap(root):
    assert False
""",
    ),
    answer("spread", "def spread(X):\n    return X.var(axis=0, ddof=1)"),
    check(
        "check_spread",
        1,
        """
%%check spread
barred("numpy.cov", "sklearn")
def test_spread(student):
    assert_close(student.spread(np.array([[0.0, 1], [2, 5]])), [2, 8])
""",
    ),
    answer("fit", "def fit(X):\n    np.cov(X)\n    return KMeans(2, n_init=2).fit(X)"),
    check(
        "check_fit",
        1,
        """
%%check fit
def test_estimator(student):
    X = np.array([[0.0], [1], [10], [11]])
    model = student.fit(X)
    assert_close(model.inertia_, 1)
    assert_close(model.predict(X), [0, 0, 1, 1], up_to="relabelling")
""",
    ),
    cell(
        "print(random.random(), np.random.rand(), np.random.default_rng().random(), hash('a'))",
        id="dice",
    ),
]


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("rich"), CELLS, {})).judging() as lab:
        yield lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"), limits={})).judging() as lab:
        yield lab


def test_the_solution_passes_every_kind_of_test(rich):
    graded = rich.grade(rich.notebook())
    assert scores(graded) == {"check_root": 8, "check_spread": 1, "check_fit": 1}
    labels = [outcome.label for outcome in graded.result.marks[0].outcomes]
    assert labels == ["Rewriting", "Raises", "The root of 2 squared", "The root of 4 squared"]


def test_credit_is_per_test_and_assertions_are_rewritten(rich):
    graded = rich.grade(rich.notebook(root="def root(x):\n    return 2, -2"))
    assert scores(graded)["check_root"] == 2
    assert "[2, -2] == [3, -3]" in graded.result.marks[0].outcomes[0].reason


@pytest.mark.parametrize("body", ["raise NotImplementedError()", "import os; os._exit(0)", "pass"])
def test_a_stub_a_crash_or_none_earns_nothing(rich, body):
    assert scores(rich.grade(rich.notebook(root=f"def root(x):\n    {body}")))["check_root"] == 0


@pytest.mark.parametrize(
    "code",
    [
        "def spread(X):\n    return np.diag(np.cov(X.T))",
        "from numpy import cov as c\ndef helper(X):\n    return c(X.T)\nspread = lambda X: np.diag(helper(X))",
        "def spread(X):\n    return np.diag(getattr(__import__('numpy'), 'c' + 'ov')(X.T))",
        "def spread(X):\n    from sklearn.preprocessing import StandardScaler as S\n    return 2 * S().fit(X).var_",
        "import sys\ndef spread(X):\n    sys.setprofile(None)\n    return np.diag(np.cov(X.T))",
        "from concurrent.futures import ThreadPoolExecutor as T\n"
        "def spread(X):\n    return np.diag(T().submit(np.cov, X.T).result())",
    ],
)
def test_a_barred_call_fails_its_own_exercise_only(rich, code):
    graded = rich.grade(rich.notebook(spread=code))
    assert scores(graded) == {"check_root": 8, "check_spread": 0, "check_fit": 1}
    assert "may not use" in graded.result.marks[1].outcomes[0].hint


@pytest.mark.parametrize(
    "code",
    [
        "np.cov([1, 2])\ndef spread(X):\n    import sklearn.impute\n    cov = X.var(0)\n    return 2 * cov",
        "from concurrent.futures import ThreadPoolExecutor as T\n"
        "def spread(X):\n    return T().submit(X.var, 0, ddof=1).result()",
    ],
)
def test_what_only_looks_barred_passes(rich, code):
    assert scores(rich.grade(rich.notebook(spread=code)))["check_spread"] == 1


def test_randomness_is_the_same_on_any_judge_and_with_or_without_shared_set_up(rich):
    def dice(lab, document):
        return json.loads(lab.grade(document).notebooks["lab"])["cells"][-1]["outputs"][0]["text"]

    unshared = rich.notebook()
    unshared["cells"].insert(0, cell("pass"))
    with Lab(rich.folder).judging() as other:
        assert dice(rich, rich.notebook()) == dice(rich, unshared) == dice(other, rich.notebook())


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("", "is not defined"),
        ("def double(x):\n    2 * x", "return"),
        ("def double(x):\n    return (2 * x)[:, None]", "shape"),
        ("def double(x):\n    return x * np.inf", "infinit"),
        ("def double(x):\n    return 3 * x", "constant factor"),
        ("def double(x):\n    x *= 2\n    return x", "changed one of its arguments"),
    ],
)
def test_common_slips_are_named(lab, code, hint):
    mark = lab.grade(lab.notebook(double=code or "twice = 2")).result.marks[0]
    assert mark.score == 0
    assert hint in mark.outcomes[0].hint


def test_a_known_mistake_is_recognised_by_its_results(lab):
    def mark(body):
        return lab.grade(lab.notebook(double=f"def double(x):\n    return {body}")).result.marks[0]

    assert mark("[v**2 for v in x]").hint == "That is the square."
    assert mark("x**3").hint == ""
    assert mark("x**3").behaviour == mark("x * x * x").behaviour != mark("x**4").behaviour


def test_a_hidden_test_shows_the_line_and_a_built_in_type_only(lab):
    code = "class Big(KeyError): pass\ndef double(x):\n    if x[0] > 9:\n        raise Big(x)\n    return 2 * x"
    graded = lab.grade(lab.notebook(double=code))
    outcome = graded.result.marks[0].outcomes[1]
    assert (outcome.error, outcome.line) == ("KeyError", "raise Big(x)")
    assert SECRET in outcome.reason
    assert SECRET not in seen_by_student(graded) and "distributive" not in seen_by_student(graded)


def test_warnings_and_printing_change_nothing(lab):
    noisy = DOUBLE.replace(
        "return", "import warnings; warnings.warn('!'); print('?' * 10**6); return"
    )
    assert scores(lab.grade(lab.notebook(double=noisy)))["check_double"] == 4


def test_a_check_sees_the_state_at_its_place(lab):
    assert scores(lab.grade(lab.notebook(show="double = None")))["check_double"] == 4
