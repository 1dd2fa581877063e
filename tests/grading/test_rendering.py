"""The shortcuts for drawing fall back silently, so these tests show that each still works."""

import base64
import contextlib
import io
import json
from collections import Counter

import pytest
from authoring import answer, cell
from harness import Lab, make_course
from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from autograder.sandbox.inside import rendering

COUNT_DRAWINGS = """
import matplotlib.pyplot as plt
drawings = []
plt.plot([1, 3, 2])
plt.gcf().canvas.mpl_connect("draw_event", drawings.append);
"""


@pytest.mark.parametrize("ending", ["plt.show()", ""])
def test_a_figure_is_drawn_once(tmp_path, ending):
    cells = [answer("empty", "pass"), cell(COUNT_DRAWINGS + ending), cell("print(len(drawings))")]
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        _, plotted, counted = json.loads(lab.grade(lab.notebook()).notebooks["lab"])["cells"]
    assert counted["outputs"][0]["text"] == "1\n"
    content = base64.b64decode(plotted["outputs"][0]["data"]["image/png"])
    assert "Software" not in Image.open(io.BytesIO(content)).info  # matplotlib signs its own


@pytest.fixture
def default_style():
    """A notebook that another test ran in this process may have chosen a layout."""
    with style.context("default"):
        yield


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_remembering_ticks_saves_work_and_changes_no_pixel(monkeypatch, default_style, layout):
    calls = Counter()

    def count(kind, name):
        method = getattr(kind, name)

        def counted(*args):
            calls[name] += 1
            return method(*args)

        monkeypatch.setattr(kind, name, counted)

    def draw():
        figure = Figure(layout=layout)
        axes = figure.subplots()
        axes.semilogy([1, 30, 2])
        axes.set(xlabel="x", ylabel="y", title="Title")
        calls.clear()
        picture = rendering._draw_once(figure)
        assert "_update_ticks" not in vars(axes.xaxis)
        return picture, dict(calls)

    count(Axis, "_update_ticks")
    count(Text, "_get_layout")
    picture, ours = draw()
    monkeypatch.setattr(rendering, "_remembered_ticks", lambda figure: contextlib.nullcontext())
    plain_picture, plain = draw()
    assert picture and picture == plain_picture
    passes = {None: 1, "tight": 2, "constrained": 3}[layout]  # each asks both axes once
    assert ours["_update_ticks"] == 2 * passes < plain["_update_ticks"]
    assert ours["_get_layout"] < plain["_get_layout"]
