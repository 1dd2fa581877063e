"""A random answer is judged by its distribution, across the boundary."""

import pytest
from authoring import answer, check, locked
from harness import Lab, make_course, scores

from autograder.authoring import luck

CELLS = [
    locked(
        "setup",
        "%load_ext autograder\nimport random, secrets\nimport numpy as np\n"
        "RNG = np.random.default_rng(0)",
    ),
    answer(
        "boot",
        "def boot(x):\n    ### BEGIN SOLUTION\n    return RNG.choice(x, len(x)).mean()\n"
        "    ### END SOLUTION",
    ),
    check(
        "check_boot",
        1,
        """
%%check boot
### BEGIN HIDDEN TESTS
def test_means(student, reference):
    x = np.array([0.1, 0.2, 0.7, 1.3, 2.9, 3.1, 4.4, 8.0])
    own, expected = repeated(6000, student.boot, x), repeated(20_000, reference.boot, x)
    assert own[:20] != expected[:20] and expected[:250] != expected[250:500]
    assert_distribution(own, expected)
### END HIDDEN TESTS
""",
    ),
    answer(
        "roll",
        "def roll(rng):\n    ### BEGIN SOLUTION\n    return 1 + int(6 * rng.random())\n"
        "    ### END SOLUTION",
    ),
    check(
        "check_roll",
        1,
        """
%%check roll
barred("random", "numpy.random.RandomState", "numpy.random.default_rng", "sum")
def test_die(student, rng):
    assert_distribution(repeated(1000, student.roll, rng), dict.fromkeys(range(1, 7), 1 / 6))
""",
    ),
    answer(
        "noise",
        "def noise():\n    ### BEGIN SOLUTION\n    return np.random.rand()\n    ### END SOLUTION",
    ),
    check(
        "check_noise",
        1,
        """
%%check noise
### BEGIN HIDDEN TESTS
def test_in_turn(student, reference):
    first = reference.noise()
    assert 0 <= student.noise() < 1
    is_fixed = student.noise() == 0.25
    second = reference.noise()
    assert first != second and not is_fixed, second
### END HIDDEN TESTS
""",
    ),
]
RIGHT = [
    "return RNG.choice(x, len(x)).mean()",
    "return sum(random.choices(x, k=len(x))) / len(x)",
    "return x[np.random.randint(len(x), size=len(x))].mean()",
    "return np.random.default_rng().multinomial(8, [1 / 8] * 8) @ x / 8",
    "return float(np.mean([secrets.choice(x) for _ in x]))",
]
WRONG = {
    "return x.mean()": "the same in every draw",
    "np.random.seed(0); return np.random.choice(x, len(x)).mean()": "the same in every draw",
    "return np.random.default_rng(0).choice(x, len(x)).mean()": "the same in every draw",
    "return RNG.choice(x, len(x), replace=False).mean()": "the same in every draw",
    "return RNG.choice(x, len(x) // 2).mean()": "varies too much",
    "return RNG.choice(x, 2 * len(x)).mean()": "varies too little",
    "return RNG.choice(x[:-1], len(x)).mean()": "tends to be too small",
    "RNG.choice(x, len(x)).mean()": "`return` missing",
    "x[:] = RNG.choice(x, len(x)); return x.mean()": "The result",
    "raise NotImplementedError": "Not answered yet",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("random"), CELLS, {})).judging() as lab:
        yield lab


def outcome(lab, name, code):
    graded = lab.grade(lab.notebook(**{name: code}))
    [mark] = [it for it in graded.result.marks if it.grade_id == f"check_{name}"]
    return mark.outcomes[0]


@pytest.mark.parametrize("body", RIGHT)
def test_any_source_of_randomness_earns_the_points(lab, body):
    graded = lab.grade(lab.notebook(boot=f"def boot(x):\n    {body}"))
    assert set(scores(graded).values()) == {1}


@pytest.mark.parametrize("body", WRONG)
def test_the_usual_mistakes_fail_with_a_hint(lab, body):
    found = outcome(lab, "boot", f"def boot(x):\n    {body}")
    assert not found.passed and WRONG[body] in found.hint


def test_an_error_shows_the_students_line(lab):
    found = outcome(lab, "boot", "def boot(x):\n    return x[RNG.integers(9)]")
    assert (found.error, found.line) == ("IndexError", "return x[RNG.integers(9)]")


def test_what_is_barred_stays_barred(lab):
    found = outcome(lab, "roll", "def roll(rng):\n    return random.randint(1, 6)")
    assert "may not use random" in found.hint


def test_the_same_work_gets_the_same_verdict_after_any_other(lab):
    code = "def boot(x):\n    return secrets.choice(x)"
    first = outcome(lab, "boot", code)
    outcome(lab, "boot", "def boot(x):\n    return 1 / 0")
    assert outcome(lab, "boot", code) == first and "% of the draws" in first.reason


def test_the_reference_goes_on_from_a_remembered_call(tmp_path):
    """An answer that fails early leaves the reference's first call in the judge's memory."""
    with Lab(make_course(tmp_path, [CELLS[0], *CELLS[-2:]], {})).judging() as lab:
        before = outcome(lab, "noise", "def noise():\n    return 0.25")
        outcome(lab, "noise", "def noise():\n    return 2")
        assert outcome(lab, "noise", "def noise():\n    return 0.25") == before


def test_these_checks_have_no_luck(lab):
    watched = luck.watch(lab.source, lab.pool)
    assert watched.proof and luck.findings(lab.source, lab.pool, watched, tries=1) == ((), ())
