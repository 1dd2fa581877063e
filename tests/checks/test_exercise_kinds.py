"""An ordinary test judges alike across the boundary and in the notebook's own kernel."""

import json

import nbformat
import pytest
from authoring import answer, cell, check, locked, notebook
from exercises import EXERCISES, SETUP
from harness import Lab, make_course
from nbclient import NotebookClient

from autograder.authoring.runtime import runtime

# Whether an answer earns all, part or nothing of the points.
VERDICTS = {"right": {"all"}, "wrong": {"part", "nothing"}, "worthless": {"nothing"}}
ANSWERS = [
    (exercise, exercise.text(text), verdict)
    for exercise in EXERCISES
    for verdict in VERDICTS
    for text in [*[exercise.solution] * (verdict == "right"), *getattr(exercise, verdict)]
]
JUDGE_HERE = """
import json
from autograder.checks.local import judge_here
judged = judge_here(get_ipython().autograder_answers, {!r})
print(json.dumps([[it.outcome.passed, it.outcome.label, it.outcome.reason] for it in judged]))
"""


def earned(passes):
    return "all" if all(passes) else "part" if any(passes) else "nothing"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    cells = [locked("setup", SETUP)]
    for it in EXERCISES:
        cells += [answer(it.name, it.solution), check(f"check_{it.name}", 1, it.check)]
    with Lab(make_course(tmp_path_factory.mktemp("course"), cells, {})).judging() as lab:
        yield lab


@pytest.fixture(scope="module")
def graded(lab):
    """The outcomes of each answer. One notebook holds an answer to every exercise."""
    outcomes, waiting = {}, list(enumerate(ANSWERS))
    while waiting:
        chosen = {it.name: (number, text) for number, (it, text, _) in reversed(waiting)}
        result = lab.grade(lab.notebook(**{name: it[1] for name, it in chosen.items()})).result
        assert result.status == "graded", result.reason
        for mark in result.marks:
            if (name := mark.grade_id.removeprefix("check_")) in chosen:
                outcomes[chosen[name][0]] = mark.outcomes
        waiting = [it for it in waiting if it[0] not in outcomes]
    return outcomes


@pytest.fixture(scope="module")
def in_a_kernel(tmp_path_factory):
    """The same, in a real kernel that has only the file that a release carries."""
    folder = tmp_path_factory.mktemp("student")
    (folder / "autograder.py").write_bytes(runtime())
    cells = [cell(SETUP)]
    for exercise, text, _ in ANSWERS:
        cells += [cell(text), cell(JUDGE_HERE.format(exercise.check))]
    document = nbformat.from_dict(notebook(cells))
    NotebookClient(document, resources={"metadata": {"path": str(folder)}}).execute()
    return [json.loads("".join(part.text for part in it.outputs)) for it in document.cells[2::2]]


def name_of(number):
    return f"{ANSWERS[number][0].name}-{ANSWERS[number][2]}-{number}"


@pytest.mark.parametrize("number", range(len(ANSWERS)), ids=name_of)
def test_across_the_boundary(graded, number):
    outcomes = graded[number]
    said = [(it.label, it.passed, it.reason) for it in outcomes]
    assert earned([it.passed for it in outcomes]) in VERDICTS[ANSWERS[number][2]], said


@pytest.mark.parametrize("number", range(len(ANSWERS)), ids=name_of)
def test_in_the_notebook(in_a_kernel, number):
    said = in_a_kernel[number]
    assert earned([passed for passed, *_ in said]) in VERDICTS[ANSWERS[number][2]], said
