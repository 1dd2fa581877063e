"""The output that a student's own file holds is kept as text, whatever shape it is in."""

import json

import pytest
from authoring import answer, cell, notebook

from autograder.judge.notebook.reading import MAX_SAVED, read_cells
from autograder.judge.notebook.rebuilding import rebuild
from autograder.records import Cell, Notebook

SOURCE = Notebook("lab", (Cell("code", "answer", "age = 3", "age = ...", "age", "age"),))


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def saved(*cells):
    rebuilt = rebuild(SOURCE, read_cells(json.dumps(notebook(cells)).encode()))
    return [it.saved for it in rebuilt.cells]


def test_streams_and_values_are_kept_for_answers_and_added_cells():
    outputs = [
        stream(["Age? ", "12\n"]),
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/plain": ["12"]}},
    ]
    assert saved(
        {**answer("age", "age = input('Age? ')"), "outputs": outputs},
        {**cell("print(age)"), "outputs": [stream("12\n")]},
    ) == ["Age? 12\n<Figure>\n12", "12"]


@pytest.mark.parametrize(
    "outputs", [None, 3, "text", {"text": "a"}, [None, [], {"data": 1}, {"text": {"a": 1}}]]
)
def test_malformed_outputs_are_no_output(outputs):
    assert saved({**answer("age", "age = 4"), "outputs": outputs}) == [""]


def test_long_output_is_cut():
    [text] = saved({**answer("age", "age = 4"), "outputs": [stream("x" * 1000)] * 1000})
    assert text == "x" * MAX_SAVED + "\n(The rest is not shown.)"
