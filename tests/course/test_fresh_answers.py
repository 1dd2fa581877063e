"""Answers written without sight of the checks get the marks that their labels call for."""

import ast
from pathlib import Path

import pytest
from harness import ROOT, Lab

from autograder.records import OtherAnswer

FILES = sorted(Path(__file__).with_name("answers").glob("*.py"))


def judged(path):
    """Each answer's function name, label and mark."""
    name = path.stem.partition("_")[2].replace("_", "-")
    with Lab(ROOT, name).judging() as lab:
        for answer in ast.parse(path.read_text()).body[1:]:
            attempt = OtherAnswer(name, f"check_{answer.name}", ast.unparse(answer), quick=True)
            (mark,) = lab.pool.judge(attempt).result.marks
            yield answer.name, ast.get_docstring(answer), mark


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_only_right_answers_get_full_marks(path):
    results = list(judged(path))
    assert {label.partition(":")[0] for _, label, _ in results} >= {"Right", "Wrong"}
    assert not [
        (name, label, mark.score)
        for name, label, mark in results
        if mark.score is None or (mark.score == mark.max_score) == label.startswith("Wrong")
    ]
