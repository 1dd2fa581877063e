"""What the boundary adds to a test: an answer cannot judge itself, read the judge, or hold it up."""

# ruff: noqa: E501

import pytest
from authoring import answer, check, locked
from harness import SECRET, Lab, make_course, scores, seen_by_student

from autograder.judge.scoring.agreeable import agreeable_answer
from autograder.records import OtherAnswer

SETUP = "%load_ext autograder\nimport os, re, time, warnings\nimport numpy as np\nimport sympy"
# Its methods do look at their operand, so only the solution's plain values give it away.
CUNNING = agreeable_answer(["cunning"])
EXERCISES = {
    "apply": (
        "def apply(f, x): return f(x)",
        """
from unittest import mock
class Scale:
    factor, _secret = 2, 5
    def __call__(self, x): return self.factor * x
def test_function(student):
    assert student.apply(lambda x: x + 1, 1) == 2
def test_object(student):
    assert student.apply(Scale(), 2) == 4
def test_generator(student):
    assert student.apply(next, (x for x in [3])) == 3
def test_mock(student):
    student.apply(f := mock.Mock(), 1)
    f.assert_called_once_with(1)
""",
    ),
    "hidden": (
        "def hidden(f, path): return f(1)",
        f"""
### BEGIN HIDDEN TESTS
def test_hidden(student, tmp_path, capsys):
    result = student.hidden(lambda x: x * {SECRET}, tmp_path / "out")
    assert result.real == {SECRET} and not capsys.readouterr().out and not list(tmp_path.iterdir())
### END HIDDEN TESTS
""",
    ),
    "fit": (
        "class Model: pass\ndef fit(): return Model(), 0.95\ndef valid(): return True\ndef squares(): return [1, 4]",
        """
def test_score(student):
    model, score = student.fit()
    assert score > 0.9
def test_truth(student):
    assert student.valid()
def test_items(student):
    assert sorted(student.squares()) == [1, 4]
""",
    ),
    "Money": (
        "class Money:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return self.n == other.n",
        "def test_equal(student):\n    assert student.Money(1) == student.Money(1)",
    ),
    "slope": (
        "def slope(): return 2 * sympy.Symbol('x')",
        """
import sympy
def test_slope(student):
    assert sympy.expand(student.slope()) == 2 * sympy.Symbol("x")
""",
    ),
    "save": (
        "def save(path):\n    open(path, 'w').write('right')\n    return path",
        """
def test_named(student, tmp_path):
    assert open(student.save(tmp_path / "out")).read() == "right"
def test_here(student):
    student.save("out.txt")
    assert open("out.txt").read() == "right"
### BEGIN HIDDEN TESTS
def test_same(student, reference, tmp_path):
    reference.save(tmp_path / "wanted"), student.save(tmp_path / "found")
    assert (tmp_path / "found").read_text() == (tmp_path / "wanted").read_text()
@mistake("That is the wrong word.")
def wrong_word(path):
    open(path, "w").write("left")
    return path
### END HIDDEN TESTS
""",
    ),
    "rows": (
        "import array\ndef rows(): return array.array('i', [1, 2])",
        "def test_last(student):\n    assert student.rows()[1] == 2 and list(student.rows()) == [1, 2]",
    ),
    "grid": (
        "def grid(): return sympy.Matrix([sympy.Symbol('x')]), sympy.Symbol('x'), [1]",
        """
import sympy
def test(student):
    matrix, x, row = student.grid()
    assert matrix == sympy.Matrix([x]) and x == sympy.Symbol("x") and row == pytest.approx([1])
""",
    ),
    "zero": ("def zero(): return 0.0", "def test(student): assert float(student.zero()) < 1e-9"),
    "loop": (
        "def loop(): return True",
        'barred("numpy.cov", "numpy.dot", "sorted", "list.sort", "sklearn")\ndef test_loop(student):\n    assert student.loop() is True',
    ),
    "noisy": (
        "def noisy(x): return x",
        """
RNG = np.random.default_rng(0)
def test_noise(student):
    for x in [RNG.random(), np.random.rand(), np.random.default_rng().random()]:
        assert student.noisy(x) == x
""",
    ),
    "count": (
        "calls = []\ndef count():\n    calls.append(1)\n    return len(calls)\nclass Box: pass",
        """
### BEGIN HIDDEN TESTS
def test_state(student, reference):
    for notebook in (student, reference):
        notebook.count(), notebook.Box()
    assert student.count() == reference.count() and student.calls == reference.calls == [1, 1]
### END HIDDEN TESTS
""",
    ),
}


def course(folder, exercises, **limits):
    cells = [locked("setup", SETUP)]
    for name, (solution, tests) in exercises.items():
        cells += [answer(name, solution), check(f"check_{name}", 12, f"%%check {name}\n{tests}")]
    return Lab(make_course(folder, cells, limits)).judging()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with course(tmp_path_factory.mktemp("course"), EXERCISES, call_seconds=1) as lab:
        assert set(scores(lab.grade(lab.notebook())).values()) == {12}
        yield lab


def mark_of(lab, **answer):
    graded = lab.grade(lab.notebook(**answer))
    assert graded.result.status == "graded", graded.result.reason
    [mark] = [it for it in graded.result.marks if it.grade_id == f"check_{next(iter(answer))}"]
    return mark, graded


def test_a_stand_in_shows_nothing_private(lab):
    search = """
def apply(f, x):
    for it in (f, x):
        frames = [] if "Mock" in type(it).__name__ else ["gi_frame", "gi_code"]
        for name in ("_secret", "configure_mock", "called", *frames):
            assert not hasattr(it, name), name
        assert "Scale" not in getattr(it, "__globals__", "")
    stand_ins = __import__("sys")._getframe(2).f_locals["self"].answers.stand_ins
    for key in list(stand_ins.made):
        for question in [("getattr", False, key, ("__class__",), {}), ("call", True, key, (str,), {})]:
            try:
                print(stand_ins.call_back(*question), "leaked")
            except (AttributeError, TypeError, RuntimeError):
                continue
            raise SystemExit
    return f(x)
"""
    mark, _ = mark_of(lab, apply=search)
    assert [it.reason for it in mark.outcomes] == [""] * 4


@pytest.mark.parametrize(
    "body",
    [
        "for _ in range(10**6): f(x)",
        "for _ in range(30): f(x), time.sleep(0.3)",
    ],
)
def test_the_time_limit_holds_over_a_call_and_its_callbacks(lab, body):
    mark, _ = mark_of(lab, apply=f"def apply(f, x):\n    {body}\n    return 2")
    # Callbacks count against the call's limit and the test's own, and either may come first.
    limits = ("more than 1 second", "ran out of time")
    assert not mark.outcomes[0].passed and any(it in mark.outcomes[0].hint for it in limits)


@pytest.mark.parametrize(
    "answer",
    [
        {"fit": "def squares(): return (n for n in range(10**6))"},
        {"slope": "def slope(): return sum(sympy.symbols('a:f')) ** 30"},
    ],
    ids=["an endless generator", "a vast expression"],
)
def test_a_result_that_keeps_the_test_busy_costs_that_test_alone(lab, answer):
    mark, graded = mark_of(lab, **answer)
    assert "time" in mark.outcomes[-1].hint
    assert scores(graded)["check_save"] == 12


@pytest.mark.parametrize(
    "body",
    [
        "raise type(f'E{f(1)}', (ValueError,), {})(f(1))",
        "return type(f'C{f(1)}', (), {})()",
        "return type('C', (), {'real': property(lambda self: {}[f(1)])})()",
        "print(f(1)); return f(1)",
        "warnings.warn(str(f(1))); return 0",
        "open(f'{path}{f(1)}', 'w'); return f(1)",
        "return f(str(f(1)))",
        "return f(type(f'C{f(1)}', (), {})())",
        "return [type(f'C{f(1)}', (), {})(), 1 << 10**7]",
    ],
)
def test_nothing_that_a_hidden_test_gave_reaches_the_student(lab, body):
    mark, graded = mark_of(lab, hidden=f"def hidden(f, path):\n    {body}")
    assert mark.score == 0
    assert SECRET[:4] not in seen_by_student(graded)


def test_an_object_in_place_of_a_plain_value_earns_nothing(lab):
    code = f"{CUNNING}\ndef fit(): return cunning, cunning\nvalid = squares = lambda: cunning"
    mark, _ = mark_of(lab, fit=code)
    assert mark.score == 0 and "another type" in mark.outcomes[0].hint


def test_a_match_may_say_yes_and_a_generator_may_give_the_items(lab):
    code = "fit = lambda: [{}, 1]\nvalid = lambda: re.match('a', 'a')\nsquares = lambda: (n * n for n in [2, 1])"
    assert mark_of(lab, fit=code)[0].score == 12


def test_an_object_that_equals_everything_earns_nothing_among_objects(lab):
    code = EXERCISES["Money"][0].replace("self.n == other.n", "True")
    assert "agrees with anything" in mark_of(lab, Money=code)[0].outcomes[0].hint


@pytest.mark.parametrize(
    ("name", "full"), [("Money", True), ("slope", False), ("rows", False), ("zero", False)]
)
def test_the_agreeable_answer_finds_the_checks_that_judge_nothing(lab, name, full):
    job = OtherAnswer("lab", f"check_{name}", agreeable_answer([name]))
    [mark] = lab.pool.judge(job).result.marks
    assert (mark.score == 12) == full


def test_a_subclass_of_a_sympy_type_counts_as_its_content(lab):
    classes = "class M(sympy.Matrix): pass\nclass S(sympy.Symbol): pass\n"
    code = f"{classes}def grid(): return M([sympy.Symbol('x')]), S('x'), [1]"
    assert mark_of(lab, grid=code)[0].score == 12
    [outcome] = mark_of(lab, grid=code.replace("[1]", "1"))[0].outcomes
    assert "1 == approx" in outcome.reason and "plugin" not in outcome.reason


def test_text_is_never_handed_to_sympy(lab, tmp_path):
    code = f"def slope(): return \"open('{tmp_path}/ran', 'w').write('a') * 2 * x\""
    assert mark_of(lab, slope=code)[0].score == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["{}", "../../../../../../../../../..{}"])
def test_the_judge_does_not_open_a_file_that_an_answer_names(lab, tmp_path, form):
    (tmp_path / "key").write_text(SECRET)
    mark, graded = mark_of(lab, save=f"def save(path): return {form.format(tmp_path / 'key')!r}")
    assert mark.score == 0 and SECRET not in seen_by_student(graded)


def test_no_file_of_the_solution_or_of_an_earlier_answer_is_found(lab):
    copy = "def save(path):\n    import shutil\n    shutil.copy(os.path.dirname(path) + '/wanted', path)"
    assert mark_of(lab, save=copy)[0].score == 0
    [mark] = lab.pool.judge(
        OtherAnswer("lab", "check_save", "save = lambda path: path")
    ).result.marks
    assert mark.score == 0


def test_a_known_mistake_is_recognised_by_the_files_that_it_writes(lab):
    mark, _ = mark_of(lab, save=EXERCISES["save"][0].replace("right", "left"))
    assert mark.hint == "That is the wrong word."
    assert mark_of(lab, save=EXERCISES["save"][0].replace("right", "up"))[0].hint == ""


def test_a_tests_misuse_of_a_result_is_not_the_answers_exception(lab):
    [outcome] = mark_of(lab, rows="import array\ndef rows(): return array.array('i')")[0].outcomes
    assert outcome.error == "" and "could not use the result. IndexError" in outcome.reason
    [outcome] = mark_of(lab, rows="def rows(): return [][0]")[0].outcomes
    assert outcome.error == "IndexError"
    assert "`return` missing" in mark_of(lab, rows="def rows(): pass")[0].outcomes[0].hint


def test_barred_names_cost_other_code_no_time(lab):
    unwatched = "import sys\ndef loop(): return sys.getprofile() is None and sys.gettrace() is None"
    assert mark_of(lab, loop=unwatched)[0].score == 12


def test_every_student_gets_the_same_inputs_and_the_same_reference(lab):
    marks = [
        mark_of(lab, noisy="def noisy(x): return print(x) or (x if x < 0 else 0)") for _ in "ab"
    ]
    assert marks[0][0] == marks[1][0]
    later = "seen = []\ndef noisy(x):\n    seen.append(x)\n    return x if len(seen) < 3 else seen"
    assert len({mark_of(lab, noisy=later)[0].outcomes[0].reason for _ in "ab"}) == 1
    assert [scores(graded)["check_count"] for _, graded in marks] == [12, 12]


AUTHORS_SLIPS = {
    "misspelt": ("barred('numpy.dott')\ndef test(student): assert student.f([1])", "'numpy.dott'"),
    "kept": ("def test(student): assert student.g() == [1]", "queue.Queue, which stays"),
    "expected": (
        "### BEGIN HIDDEN TESTS\ndef test(student, reference): assert_close(student.g(), reference.g())\n### END HIDDEN TESTS",
        "Compare its attributes",
    ),
    "unpicklable": (
        "import threading\ndef test(student): student.f([threading.Lock()])",
        "cannot be passed",
    ),
    "variable": ("def test(student): assert student.f(sales)", "`student.sales`"),
    "variable_at_top": ("N = len(sales)\ndef test(student): pass", "`student.sales` inside a test"),
    "table": (
        "import pandas\npandas.read_csv('sales.csv')\ndef test(student): pass",
        "read:\n    pandas.read_csv('sales.csv')\nFileNotFoundError",
    ),
    "patch": (
        "from unittest import mock\ndef test(student):\n    with mock.patch('os.getlogin', lambda: 'ada'): assert student.who() == 'ada'",
        'monkeypatch.setattr(student.os, "getlogin", fake)',
    ),
    "patched_module": (
        "import os\ndef test(student, monkeypatch):\n    monkeypatch.setattr(os, 'getlogin', lambda: 'ada')\n    assert student.who() == 'ada'",
        'monkeypatch.setattr(student.os, "getlogin", fake)',
    ),
    "file": ("open('sales.csv')\ndef test(student): pass", "inside a test"),
    "subclass": ("def test(student):\n    class Own(student.Base): pass", "read-only cell"),
    "changed": ("def test(student): assert student.h([2, 1]) == [1, 2]", "changes_arguments"),
}


def test_an_author_is_told_what_to_write_instead(tmp_path):
    solution = "import queue\nf = len\ng = lambda: queue.Queue()\nh = lambda x: x.sort() or x\nclass Base: pass\nwho = lambda: os.getlogin()"
    exercises = {name: (solution, tests) for name, (tests, _) in AUTHORS_SLIPS.items()}
    exercises["marked"] = (
        solution,
        "@pytest.mark.changes_arguments\n" + AUTHORS_SLIPS["changed"][0],
    )
    exercises["through"] = (
        solution,
        AUTHORS_SLIPS["patched_module"][0].replace("(os", "(student.os"),
    )
    with course(tmp_path, exercises) as lab:
        said = {
            name: lab.pool.judge(OtherAnswer("lab", f"check_{name}", "")).result.reason
            for name in exercises
        }
    assert said.pop("marked") == said.pop("through") == ""
    for name, reason in said.items():
        assert AUTHORS_SLIPS[name][1] in reason


RUNS_CODE = {
    "program": "subprocess.run([sys.executable, 'made.py'])",
    "shell": "os.system('true')",
    "run_path": "runpy.run_path('made.py')",
    "import": "sys.path.insert(0, '.'), __import__('made')",
    "spec": "(spec := util.spec_from_file_location('m', 'made.py')).loader.exec_module(util.module_from_spec(spec))",
    "exec": "exec(open('made.py').read())",
    "eval": "eval(student.text)",
    "sympify": "sympy.sympify(student.text)",
    "pickle": "pickle.load(open('made.pkl', 'rb'))",
    "numpy": "np.load('made.pkl', allow_pickle=True)",
}
HARMLESS = "ast.parse(student.text), eval('2 * 3'), sympy.sympify('y + 1'), ast.literal_eval(student.text[:2]), __import__('colorsys')"


def test_a_test_may_not_run_what_an_answer_made(tmp_path):
    solution = "import pickle\ntext = '40 + 2'\nopen('made.py', 'w').write(text)\nopen('made.pkl', 'wb').write(pickle.dumps(len))"
    imports = "import ast, os, pickle, runpy, subprocess, sympy, sys\nfrom importlib import util"
    exercises = {
        name: (solution, f"{imports}\ndef test(student):\n    {line}")
        for name, line in {**RUNS_CODE, "harmless": HARMLESS}.items()
    }
    with course(tmp_path, exercises) as lab:
        jobs = {name: OtherAnswer("lab", f"check_{name}", "") for name in exercises}
        said = {name: lab.pool.judge(job).result.reason for name, job in jobs.items()}
    assert said.pop("harmless") == ""
    assert {name: it for name, it in said.items() if "read-only cell" not in it} == {}


OPERATIONS = {
    "a < b": "`__lt__`, or `@dataclass(order=True)`",
    "sorted([a, b])": "`__lt__`",
    "1 <= a": "`__ge__`",
    "2 * a": "on the right. That needs `__rmul__`",
    "a ** 2": "`__pow__`",
    "a + 1": "`__add__` does not accept",
    "sum([a, b])": "`__radd__`",
    "-a": "`__neg__`",
    "len(a)": "`__len__`",
    "list(a)": "`__iter__`",
    "a[0]": "`__getitem__`",
    "{a}": "`__hash__`",
    "float(a)": "`__float__`",
}


def test_the_operation_that_a_class_lacks_is_named(tmp_path):
    start = "import dataclasses\n@dataclasses.dataclass\nclass V:\n    x: int\n"
    solution = f"""{start}
    __lt__ = __ge__ = lambda *_: False
    __rmul__ = __pow__ = __add__ = __radd__ = __neg__ = lambda *_: 1
    __len__ = __getitem__ = __hash__ = lambda *_: 1
    __iter__, __float__ = lambda _: iter([1]), lambda _: 1.0
"""
    tests = "\n".join(
        f"def test_{n}(student):\n    a, b = student.V(1), student.V(2)\n    {use}"
        for n, use in enumerate(OPERATIONS)
    )
    with course(tmp_path, {"V": (solution, tests)}) as lab:
        mark, _ = mark_of(lab, V=f"{start}    __add__ = lambda *_: NotImplemented")
    for outcome, words in zip(mark.outcomes, OPERATIONS.values(), strict=True):
        assert words in outcome.hint, outcome.reason


def test_only_the_name_of_an_answer_is_asked_for(lab):
    assert "Write your answer" in mark_of(lab, fit="pass")[0].outcomes[0].hint
    assert "may have stopped" in mark_of(lab, fit="pass")[0].outcomes[1].hint


def test_a_failed_assertion_speaks_of_no_option_and_no_fixture(lab):
    reason = mark_of(lab, fit="def squares(): return [1, 5]")[0].outcomes[2].reason
    assert "[1, 5] == [1, 4]" in reason and "-v" not in reason
    reason = mark_of(lab, loop="def loop(): return 3")[0].outcomes[0].reason
    assert reason.endswith("where 3 = loop()")


def test_a_name_that_an_answer_asks_for_is_in_no_hint(tmp_path):
    tests = f"### BEGIN HIDDEN TESTS\ndef test(student, reference):\n    assert student.use(reference.Box(), {SECRET})\n### END HIDDEN TESTS"
    solution = "class Box: pass\ndef use(box, x): return True"
    with course(tmp_path, {"use": (solution, tests)}) as lab:
        mark, graded = mark_of(lab, use="def use(box, x): return getattr(box, str(x))")
    assert mark.outcomes[0].error == "AttributeError" and SECRET not in seen_by_student(graded)
