"""Probing lists a wrong answer that passes the tests, and leaves right ones alone."""

import pytest
from exercises_to_probe import (
    ALONG,
    AXES,
    BAG,
    CHOICE,
    CLIP,
    COMMONEST,
    INITIALS,
    LARGEST,
    MEAN,
    NOISY,
    SETUP,
    STEPS,
    TOTALS,
    exercise,
)
from harness import Lab, make_course, needs_confinement, scores

from autograder.judge.probing.jobs import Probe, findings
from autograder.judge.probing.plain import with_twins

pytestmark = pytest.mark.slow

DISPUTED = exercise(
    "total",
    "numbers",
    "return sum(numbers)",
    """
def test_lists(student):
    assert student.total([3, 9, 4]) == 16 and student.total([8, 2]) == 10


@alternative("The question promises a number or more")
def from_the_first(numbers):
    return numbers[0] + sum(numbers[1:])
""",
)
EXERCISES = [LARGEST, ALONG, AXES, COMMONEST, INITIALS, TOTALS, NOISY, CLIP, BAG, CHOICE, MEAN]
CELLS = [SETUP, *(cell for cells in (*EXERCISES, STEPS, DISPUTED) for cell in cells)]
LIMITS = {"call_seconds": 5, "memory_mb": 500}
WRONG = {
    "largest": "def largest(numbers): return max([0, *numbers])",
    "along": "def along(X, u): return np.squeeze(X @ u[:, None])",
    "axes": "def axes(C):\n    w, V = np.linalg.eigh(C)\n    return w.round(7), -V",
    "initials": "def initials(name): return ''.join(w[0] for w in name.split(' ')).upper()",
    "totals": "def totals(sales): return sales.drop_duplicates().groupby('shop')['price'].sum()",
    "noisy": "def noisy(x): return np.squeeze(x + np.random.normal(size=len(x)))",
    "clip": "def clip(numbers, top): numbers[numbers.index(max(numbers))] = top",
    "Bag": "class Bag:\n    def __init__(self, items): self.items = set(items)\n"
    "    def add(self, item): self.items.add(item)\n"
    "    def __len__(self): return len(self.items)",
    "steps": "def steps(x): return (b - a or 1 for a, b in zip(x, x[1:]))",
    "mean": "def mean(numbers): return sum(numbers) // len(numbers)",
}
RIGHT = {
    "a unit vector": "def along(X, u): return X @ u / np.linalg.norm(u)",
    "free signs": "def axes(C):\n    V, w, _ = np.linalg.svd(C)\n    return w[::-1], -V[:, ::-1]",
    "a tie": "def commonest(words): return sorted(words, key=words.count)[-1]",
    "free order": "def totals(sales): return sales.groupby('shop', sort=False)['price'].sum()",
    "other draws": "def noisy(x): return x - np.random.default_rng().normal(size=len(x))",
    "an alternative differs": "def total(numbers): return numbers[-1] + sum(numbers[:-1])",
    "a loop": "def largest(numbers): return sorted(numbers)[-1]",
}


def name_in(code):
    return code.split()[1].partition("(")[0].removesuffix(":")


def question(name):
    return "test_mean" if name == "mean" else f"check_{name}"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(make_course(tmp_path_factory.mktemp("course"), CELLS, LIMITS))
    lab.assignment = with_twins(lab.assignment)
    with lab.judging():
        yield lab


def probe(lab, code, name=None):
    job = Probe((("lab", question(name or name_in(code))),), code=code)
    [finding] = findings(job, lab.pool.judge(job))
    return finding


def test_each_wrong_answer_gets_a_test_that_only_it_fails(lab, tmp_path):
    found = {question(name): probe(lab, code) for name, code in WRONG.items()}
    assert [it for it in found.values() if not it.test] == []
    assert "numbers = [-" in found["check_largest"].call
    assert "," not in found["check_largest"].call  # one number is enough
    assert "up_to='sign'" in found["check_axes"].test
    assert found["check_noisy"].shapes_only and not found["check_along"].shapes_only

    def pasted(cell):
        if cell.get("id") not in found:
            return cell
        test, end = found[cell["id"]].test, "### END HIDDEN TESTS"
        before = cell["source"].removesuffix(end)
        return {**cell, "source": f"{before}\n{test}\n{end if before != cell['source'] else ''}"}

    with Lab(make_course(tmp_path / "before", CELLS, LIMITS)).judging() as before:
        assert set(scores(before.grade(before.notebook(**WRONG))).values()) == {1}
    with Lab(make_course(tmp_path / "after", list(map(pasted, CELLS)), LIMITS)).judging() as after:
        right = {name_in(code): code for code in RIGHT.values()}
        assert set(scores(after.grade(after.notebook(**right))).values()) == {1}
        wrong = scores(after.grade(after.notebook(**WRONG)))
    assert {name for name, score in wrong.items() if score < 1} == found.keys()


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_answer_is_tried_and_not_listed(lab, case):
    finding = probe(lab, RIGHT[case])
    assert (finding.test, finding.untried) == ("", "")
    assert finding.inputs > 10


def test_a_barred_call_on_another_input_is_a_difference(lab):
    code = "def along(X, u): return X @ u if len(X) > 1 else np.einsum('ij,j', X, u)"
    assert "may not use numpy.einsum" in probe(lab, code).difference


def test_a_changed_argument_is_a_difference(lab):
    code = "def largest(numbers): return numbers.pop() if len(numbers) == 1 else max(numbers)"
    assert "changed one of its arguments" in probe(lab, code).difference


def test_memory_layout_is_varied(lab):
    code = "def along(X, u): return X.ravel('K').reshape(X.shape) @ u"
    assert 'order="F"' in probe(lab, code).call


@needs_confinement
@pytest.mark.parametrize(
    "trouble, said", [("sum(it for it in range(10**9))", "does not finish"), ("os._exit(1)", "")]
)
def test_a_hang_or_a_crash_is_listed_and_harms_no_later_answer(lab, trouble, said):
    code = f"import os\ndef largest(numbers):\n    if len(numbers) == 1: {trouble}\n"
    finding = probe(lab, code + "    return max(numbers)", "largest")
    assert finding.test and finding.difference.startswith(f"The code {said}")
    assert probe(lab, RIGHT["a loop"]).inputs


def test_what_cannot_be_tried_says_why(lab):
    assert "nothing varies" in probe(lab, "choice = 'b'", "choice").untried
    assert "even on the tests' own inputs" in probe(lab, "def largest(numbers): return 0").untried


def test_findings_do_not_depend_on_the_judge_or_on_earlier_answers(lab):
    codes = [WRONG["initials"], WRONG["largest"], "def largest(numbers): return max(numbers[:3])"]
    first = [probe(lab, code) for code in codes]
    with Lab(lab.folder).judging() as other:
        assert [probe(other, code) for code in codes[::-1]] == first[::-1]
