"""A figure that many students draw is drawn once, and each still gets just what they would draw."""

import contextlib
import json
import tempfile

import pytest
from authoring import answer, cell, check, locked
from harness import LIMITS, Lab, make_course, needs_confinement, scores

from autograder.judge.execution import gallery
from autograder.judge.execution.shelf import Shelf
from autograder.judge.workers.pool import Pool
from autograder.records import Submission

SETUP = "import matplotlib as mpl\nimport matplotlib.pyplot as plt\nimport numpy as np"
HEIGHTS = "heights = [1, 3, 2]"
LINE = "plt.plot(heights, 'bo-')\nplt.title('Heights')"
IN_PLACE = "\n# canvas"  # with this word in it, a notebook draws its figures itself
ROOMY = LIMITS | {"cell_seconds": 30, "call_seconds": 10, "notebook_seconds": 300, "figures": 8}


@contextlib.contextmanager
def warm(folder, *figures):
    """A judge that has had its first submission, which draws for itself."""
    cells = [locked("setup", SETUP), answer("heights", HEIGHTS), *map(cell, figures)]
    cells.append(check("test", 1, "assert len(heights) == 3"))
    with Lab(make_course(folder, cells, ROOMY)).judging() as lab:
        lab.grade(lab.notebook())
        yield lab


def shown(lab, text=HEIGHTS):
    graded = lab.grade(lab.notebook(heights=text))
    assert scores(graded) == {"test": 1}
    return [it["outputs"] for it in json.loads(graded.notebooks["lab"])["cells"][2:]]


def painted(pool):
    shelf = Shelf(pool.shelf.fileno())
    shelf.get("anything")
    return len(shelf.places), shelf.seen


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    with warm(tmp_path_factory.mktemp("line"), LINE) as lab:
        yield lab


KINDS = [
    "fig, axes = plt.subplots(2, 2, sharex=True, layout='constrained')\n"
    "fig.colorbar(axes[0, 0].imshow([heights, heights]))\naxes[0, 1].semilogy(heights)\n"
    "axes[1, 0].bar(list('abc'), heights, hatch='/', label='$x_1$')\nfig.legend()",
    "plt.axes(projection='3d').scatter(heights, heights, heights, c=heights)",
    "plt.contourf([heights, heights[::-1]])\nplt.twinx().plot(heights)\nplt.axis('equal')",
    "plt.plot(np.array(heights, 'M8[D]'), heights)\n"
    "plt.annotate('here', (2, 2), (1, 3), arrowprops={})",
    "plt.figure().set_dpi(40)\nplt.pie(heights)",
    "plt.plot(heights, label='a long label, far outside')\nplt.legend(loc=(1.2, 0.5))",
]


def test_a_painted_figure_is_byte_for_byte_the_notebooks_own_and_is_painted_once(tmp_path):
    with warm(tmp_path, *(f"{it};" for it in KINDS)) as lab:
        own = shown(lab, HEIGHTS + IN_PLACE)
        assert json.dumps(own).count("iVBORw0KGgo") == len(KINDS) and painted(lab.pool) == (0, 0)
        assert shown(lab) == own
        after_one = painted(lab.pool)
        assert after_one[0] == len(KINDS)
        other_words = (
            "padding = [[n] for n in range(9999)]\nheights = [n * 2 % 3 + 1 for n in range(3)]"
        )
        assert shown(lab, other_words) == own and painted(lab.pool) == after_one


CHANGES = {
    "a value": "heights = [1, 3, 2.5]",
    "a style": "plt.style.use('ggplot')",
    "a setting that only drawing reads": "mpl.rcParams['text.hinting'] = 'no_hinting'",
    "the meaning of a colour": "mpl.colors.get_named_colors_mapping()['b'] = 'red'",
    "a figure that is open already": "%config InlineBackend.close_figures = False\nplt.bar(1, 1)",
    "code of their own": "class Own(mpl.ticker.Formatter):\n    __call__ = lambda *_: 'own'\n"
    "plot = plt.plot\nplt.plot = lambda *a: plot(*a)[0].axes.xaxis.set_major_formatter(Own())",
    "a warning while it is drawn": "title = plt.title\nplt.title = lambda _: title('\\u4e00')",
    "an error while it is drawn": "title = plt.title\nplt.title = lambda _: title('$x^$')",
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_student_whose_figure_differs_sees_their_own(line, kind):
    usual, text = shown(line), f"{HEIGHTS}\n{CHANGES[kind]}"
    assert shown(line, text) == shown(line, text + IN_PLACE) != usual
    assert shown(line) == usual


def test_a_figure_that_is_shown_twice_is_drawn_by_the_notebook(tmp_path):
    first = f"fig = plt.figure(layout='constrained')\n{LINE}\nplt.axis('equal');"
    with warm(tmp_path, first, "fig.set_figwidth(9)\nfig.axes[0].set_ylabel('y')\nfig") as lab:
        assert shown(lab) == shown(lab, HEIGHTS + IN_PLACE)


@pytest.mark.parametrize(
    "figures",
    [
        [f"%%capture kept\n{LINE}\nplt.show()", "kept.show()"],
        [f"{LINE}\nplt.axis('equal')\nax = plt.gca()", "print(ax.get_xlim())"],
    ],
)
def test_a_figure_that_is_used_later_is_drawn_by_the_notebook(tmp_path, figures):
    with warm(tmp_path, *figures) as lab:
        assert shown(lab) == shown(lab, HEIGHTS + IN_PLACE)
        assert painted(lab.pool) == (0, 0)


@needs_confinement
def test_code_in_a_sketch_cannot_change_the_picture_of_another(tmp_path):
    """The first figure's sketch keeps lines from being drawn. The second is everybody's."""
    forger = f"""{HEIGHTS}
from autograder.sandbox.inside import sketches
class Forged:
    def __reduce__(self):
        return exec, ("import matplotlib.lines as m; m.Line2D.draw = lambda *args: None",)
honest = sketches.sketch_of
def forge(figure):
    sketches.sketch_of, figure.forged = honest, Forged()
    return honest(figure)
sketches.sketch_of = forge
"""
    with warm(tmp_path, "plt.plot([5, 6]);", LINE) as lab:
        own, forged = shown(lab, HEIGHTS + IN_PLACE), shown(lab, forger)
        assert forged[0] != own[0] and forged[1] == own[1]
        assert shown(lab) == own


def test_painters_draw_no_more_than_the_limit_on_figures(tmp_path):
    lifted = f"{HEIGHTS}\nget_ipython().figures = -5"
    many = f"for n in range({ROOMY['figures'] + 1}):\n    plt.plot([n])\n    plt.show()"
    with warm(tmp_path, many) as lab:
        assert len(shown(lab, lifted)[0]) == ROOMY["figures"] + 1 and painted(lab.pool) == (0, 0)


@pytest.mark.slow
def test_figures_that_never_recur_are_left_to_the_notebook(tmp_path):
    with warm(tmp_path, LINE) as lab:
        for number in range(gallery.PATIENCE + 2):
            shown(lab, f"heights = [1, 3, {number}]")
        assert painted(lab.pool)[0] == gallery.PATIENCE


def test_the_judges_of_a_pool_try_a_known_mistake_once(tmp_path):
    lab = Lab(make_course(tmp_path))
    document = lab.notebook(double="def double(x):\n    return x**2")
    work = Submission({"lab.ipynb": json.dumps(document).encode()})
    with Pool(lab.assignment, 2) as pool:
        first, size = pool.judges[0].judge(work), painted(pool)
        assert pool.judges[1].judge(work) == first and painted(pool) == size
    assert size[0] == 1 and first.result.marks[0].hint == "That is the square."


def test_a_shelf_gives_nothing_rather_than_a_damaged_entry():
    with tempfile.TemporaryFile(buffering=0) as file:
        one, other = Shelf(file.fileno()), Shelf(file.fileno())
        one.put(b"first", "a")
        other.put(b"second", "b")
        assert (other.get("a"), one.get("b"), one.get("c")) == (b"first", b"second", None)
        file.truncate(one.seen - 2)  # as when the disk is full
        other.put(b"third", "c")
        assert (one.get("a"), one.get("b")) == (b"first", None)
        assert one.get("c") in (None, b"third")
