"""`release` refuses a check that the solution passes only with the reference's own draws."""

import pytest
from authoring import answer, cell, check, locked, text
from harness import Lab, autograder, make_course, scores

from autograder.authoring import luck
from autograder.authoring.audit import audit
from autograder.authoring.proof import prove
from autograder.cli.show.audit import report
from autograder.course.folder import open_course
from autograder.judge.workers.pool import Pool

SETUP = locked(
    "setup",
    """%load_ext autograder
import functools, os, random, secrets, uuid
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split

RNG, OLD, OWN = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
X = np.random.default_rng(1).normal(size=(40, 2))
""",
)
SAME = "assert_close(student.NAME(), reference.NAME())"
SAME_VALUE = "assert_close(student.NAME, reference.NAME)"


def region(code, indent=""):
    lines = ["### BEGIN SOLUTION", *code.splitlines(), "### END SOLUTION"]
    return "\n".join(indent + line for line in lines)


def function(body, parameters="", given=""):
    return f"def NAME({parameters}):\n{given}{region(body, '    ')}"


def exercise(name, solution, test=SAME, above="", between=""):
    body = "\n    ".join(test.splitlines())
    tests = (
        "%%check NAME\nimport random\n### BEGIN HIDDEN TESTS\n"
        f"def test_it(student, reference, rng):\n    '''The draw'''\n    {body}\n"
        "### END HIDDEN TESTS"
    )
    cells = [locked(f"above_{name}", above)] if above else []
    cells += [answer(name, solution), *([locked(f"below_{name}", between)] if between else [])]
    cells += [check(f"check_{name}", 1, tests)]
    return [{**it, "source": it["source"].replace("NAME", name)} for it in cells]


def returning(expression, *more, **options):
    return function(f"return {expression}", **options), *more


LUCKY = {
    "numpy_global": returning("np.random.rand()"),
    "fresh_generator": returning("np.random.default_rng().random()"),
    "fresh_random_state": returning("np.random.RandomState().rand()"),
    "python_global": returning("random.random()"),
    "fresh_python": returning("random.Random().random()"),
    "by_secrets": returning("secrets.randbelow(1000)"),
    "by_urandom": returning("list(os.urandom(4))"),
    "by_uuid": returning("str(uuid.uuid4())"),
    "by_sklearn": returning("train_test_split(X)[0]"),
    "by_pandas": returning("pd.DataFrame(X).sample(3).to_numpy()"),
    "by_scipy": returning("stats.norm.rvs()"),
    "given_generator": returning("RNG.random()"),
    "given_random_state": returning("OLD.rand()"),
    "given_python": returning("OWN.random()"),
    "own_generator": (region("MINE = np.random.default_rng(3)\nNAME = lambda: MINE.random()"),),
    "default_argument": returning("rng.random()", parameters="rng=np.random.default_rng(5)"),
    "given_unseeded": returning("rng.random()", given="    rng = np.random.default_rng()\n"),
    "yielded": (
        function("while True:\n    yield np.random.rand()"),
        "assert_close(next(student.NAME()), next(reference.NAME()))",
    ),
    "estimator": returning(
        "KMeans(9, n_init=1)",
        "X = rng.random((50, 2))\n"
        "assert_close(student.NAME().fit(X).inertia_, reference.NAME().fit(X).inertia_)",
    ),
    "value": (region("NAME = np.random.rand(3)"), SAME_VALUE),
    "value_after_a_given_seed": (
        region("NAME = np.random.rand()"),
        SAME_VALUE,
        "np.random.seed(1)",
    ),
    "through_a_given_cell": (
        *returning("np.random.rand()"),
        "assert_close(student.kept, reference.kept)",
        "",
        "kept = NAME()",
    ),
    "moves_given_data": (
        region("NAME = RNG.random()"),
        "assert 0 < student.NAME < 1\nassert_close(student.later, reference.later)",
        "",
        "later = RNG.random(3)",
    ),
}
# Other draws fail these only now and then.
SOMETIMES = {
    "coin": returning("np.random.randint(2)"),
    "too_tight": returning("np.random.rand(100).mean()", "assert abs(student.NAME() - 0.5) < 0.04"),
    "repeated_too_tight": returning(
        "rng.random()",
        "assert abs(np.mean(repeated(100, student.NAME, rng)) - 0.5) < 0.04",
        parameters="rng",
    ),
}
BY_SEED = {
    "takes_generator": returning(
        "rng.random()",
        "assert_close(*(it.NAME(np.random.default_rng(1)) for it in (student, reference)))",
        parameters="rng",
    ),
    "takes_seed": returning(
        "np.random.default_rng(seed).random()", SAME.replace("()", "(4)"), parameters="seed"
    ),
    "passes_seed_on": returning(
        "train_test_split(X, random_state=seed)[0]", SAME.replace("()", "(4)"), parameters="seed"
    ),
    "test_seeds": returning(
        "random.random()", "random.seed(1)\nassert student.NAME() == 0.13436424411240122"
    ),
    "stub_seeds": ("np.random.seed(7)\n" + region("NAME = np.random.rand()"), SAME_VALUE),
    "stub_makes": (
        "made = np.random.default_rng(7)\n" + region("NAME = made.random()"),
        SAME_VALUE,
    ),
    "told_seed": returning("np.random.RandomState(42).rand()"),
}
SECRET = {
    "secret_seed": (function("np.random.seed(1234)\nreturn np.random.rand()"),),
    "secret_state": returning("train_test_split(X, random_state=99)[0]"),
}
FAIR = {
    "given_data": (region("NAME = data.mean()"), SAME_VALUE, "data = np.random.rand(9)"),
    "given_entropy": (
        region("NAME = fresh.sum()"),
        SAME_VALUE,
        "fresh = np.random.default_rng().random(9)",
    ),
    "given_in_the_stub": ("some = np.random.rand(9)\n" + region("NAME = some.max()"), SAME_VALUE),
    "given_start": returning("2 * start", given="    start = np.random.rand()\n"),
    "given_with_a_call": (
        function("return x.sum()", "x"),
        "assert_close(student.total, reference.total)",
        "",
        "total = sum(NAME(np.random.rand(3)) for _ in range(50))",
    ),
    "given_function": (
        function("return x.sum()", "x"),
        "assert_close(student.NAME(student.make()), reference.NAME(reference.make()))",
        "def make():\n    return np.random.rand(3)",
    ),
    "given_loader": (
        *returning("load().sum()", SAME),
        "def load():\n    return np.random.default_rng(0).random(3)",
    ),
    "no_matter": returning("sorted(np.random.permutation(5))"),
    "seed_of_no_matter": returning("sorted(np.random.default_rng(77).permutation(5))"),
    "every_draw": returning("np.random.rand()", "assert 0 <= student.NAME() < 1"),
    "reproducible": returning(
        "np.random.default_rng(seed).random()",
        "assert student.NAME(1) == student.NAME(1) != student.NAME(2)",
        parameters="seed",
    ),
    "seeded_twice": returning(
        "random.random()",
        "random.seed(1)\nfirst = student.NAME()\nrandom.seed(1)\nassert student.NAME() == first",
    ),
    "by_distribution": returning(
        "RNG.random()",
        "assert_distribution(*(repeated(500, it.NAME) for it in (student, reference)))",
    ),
}


def judged(folder, cells, tries=luck.TRIES):
    with Lab(make_course(folder, cells, {})).judging() as lab:
        watched = luck.watch(lab.source, lab.pool)
        assert not watched.failed and watched.drew
        return luck.findings(lab.source, lab.pool, watched, tries)


def about(name, texts):
    return [it for it in texts if it.startswith(f"check_{name}:")]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    cells = [SETUP, text("Use the seed 42.")]
    for name, parts in {**FAIR, **BY_SEED, **SECRET, **LUCKY}.items():
        cells += exercise(name, *parts)
    return judged(tmp_path_factory.mktemp("luck"), cells, tries=1)


@pytest.mark.parametrize("name", LUCKY)
def test_luck_is_refused(found, name):
    [problem] = about(name, found[0])
    assert "'The draw' depends on luck" in problem and not about(name, found[1])


@pytest.mark.parametrize("name", SECRET)
def test_a_seed_that_students_cannot_know_is_refused(found, name):
    [problem] = about(name, found[0])
    assert "which only the solution has" in problem


@pytest.mark.parametrize("name", BY_SEED)
def test_a_seed_that_the_question_can_state_gets_a_remark(found, name):
    [remark] = about(name, found[1])
    assert "which random calls to make" in remark and not about(name, found[0])


@pytest.mark.parametrize("name", FAIR)
def test_a_fair_check_is_left_alone(found, name):
    assert about(name, (*found[0], *found[1])) == []


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("by_uuid", "assert_distribution(repeated(2000, student.by_uuid, ...)"),
        ("value", "The answer cell draws when it runs"),
        ("through_a_given_cell", "An earlier answer's draws reach it"),
    ],
)
def test_the_advice_fits_the_cause(found, name, advice):
    assert advice in about(name, found[0])[0]


NUMPY = locked("setup", "%load_ext autograder\nimport numpy as np")
BOOTSTRAP = returning("np.random.choice(np.arange(9.0), (50, 9)).mean(axis=1).std()")


def test_luck_that_often_holds_is_found_too(tmp_path):
    cells = [it for name, parts in SOMETIMES.items() for it in exercise(name, *parts)]
    problems, _ = judged(tmp_path, [NUMPY, *cells])
    assert all("depends on luck" in about(name, problems)[0] for name in SOMETIMES)


def test_release_and_audit_refuse_an_unseeded_bootstrap(tmp_path):
    make_course(tmp_path, [NUMPY, *exercise("boot", *BOOTSTRAP)], {})
    assert "check_boot: 'The draw' depends on luck" in autograder(tmp_path, "release", status=1)
    assert not (tmp_path / "release/lab").exists()
    found = audit(open_course(tmp_path), "lab", seeds=1)
    assert not found.sound and "depends on luck" in "".join(report(found))


def test_numbers_of_one_run_are_refused_whichever_run_it_was(tmp_path):
    def problems(number):
        test = f"%%check boot\ndef test_it(student):\n    assert student.boot() == {number}"
        cells = [NUMPY, exercise("boot", *BOOTSTRAP)[0], check("check_boot", 1, test)]
        return "\n".join(prove(Lab(make_course(tmp_path, cells, {})).assignment).problems)

    said = problems(0.5)
    assert "numbers from one run will not come again" in said
    graders = said.partition("np.float64(")[2].partition(")")[0]
    assert "'It' depends on luck" in problems(float(graders))


def test_a_stock_course_is_released_with_a_remark(tmp_path):
    cells = [
        locked("setup", "import random\nrandom.seed(1)"),
        answer("draw", function("return random.random()").replace("NAME", "draw")),
        check(
            "exact",
            1,
            "### BEGIN HIDDEN TESTS\nassert draw() == 0.13436424411240122\n### END HIDDEN TESTS",
        ),
        check("fair", 1, "assert 0 <= draw() < 1"),
        check("seeded", 1, "random.seed(1)\nassert draw() == 0.13436424411240122"),
    ]
    said = autograder(make_course(tmp_path, cells, config=""), "release")
    assert "Released lab" in said and "exact depends on luck" in said
    assert "seeded depends on how the answer uses its seed" in said and "fair depends" not in said


def test_luck_in_an_exercise_file_is_found(tmp_path):
    _, tests = exercise("draw", "")
    (tmp_path / "source/lab").mkdir(parents=True)
    solution = "import random\nOWN = random.Random(0)\n" + function("return OWN.random()")
    (tmp_path / "source/lab/dice.py").write_text(solution.replace("NAME", "draw"))
    problems, _ = judged(tmp_path, [NUMPY, locked("load", "from dice import draw"), tests], 1)
    assert "depends on luck" in about("draw", problems)[0]


def test_an_assignment_without_luck_pays_no_further_run(tmp_path, monkeypatch):
    cells = [NUMPY, cell("data = np.random.rand(9)"), *exercise("top", *returning("data.max()"))]
    cells += exercise("files", function("import tempfile\ntempfile.mkdtemp()\nreturn 1"))
    jobs, stock = [], Pool.judge
    monkeypatch.setattr(Pool, "judge", lambda pool, job: jobs.append(job) or stock(pool, job))
    found = prove(Lab(make_course(tmp_path, cells, {})).assignment)
    assert found.problems == found.remarks == []
    # The solution and the blank notebook.
    assert sum(hasattr(it, "files") for it in jobs) == 2


def test_the_systems_randomness_is_the_same_on_any_judge(tmp_path):
    code = """import multiprocessing, os, random, secrets, uuid
def draw(_):
    return secrets.token_hex(4), os.urandom(4), uuid.uuid4(), random.Random().random()
def in_a_worker():
    with multiprocessing.Pool(1) as pool:
        return pool.map(draw, [0])[0]
draws = [draw(0), draw(0), in_a_worker(), in_a_worker()]
print(draws)"""
    cells = [answer("draws", region(code)), check("differ", 1, "assert len(set(draws)) == 4")]
    notebooks = []
    for _ in range(2):
        with Lab(make_course(tmp_path, cells, {})).judging() as lab:
            graded = lab.grade(lab.notebook())
        assert scores(graded) == {"differ": 1}
        notebooks.append(graded.notebooks)
    assert notebooks[0] == notebooks[1]
