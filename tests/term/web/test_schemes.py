"""A mark scheme, as authors write one, becomes a rubric."""

import pytest
from authoring import written
from classroom import CELLS, LAB, write_source
from harness import ROOT

from autograder.course.folder import open_course
from autograder.course.source import read_source
from autograder.marking.schemes import items_from

FALLBACK = [("Correct.", 2), ("Partly correct.", 1)]


@pytest.mark.parametrize(
    ("scheme", "items"),
    [
        ("1 point for the order, 1 for an example.", [("The order.", 1), ("An example.", 1)]),
        ("1.5 marks for sign; 0.5 marks for size", [("Sign.", 1.5), ("Size.", 0.5)]),
        ("1 point for sign. Then the size.", [("Sign.", 1), ("The rest of the answer.", 1)]),
        (
            "1 point each, up to 2: x; y; z",
            [("One of these: x; y; z.", 1), ("Another of those.", 1)],
        ),
        ("- 1 point: it is\n  too low\n* 1 pt - why", [("It is too low.", 1), ("Why.", 1)]),
        ("1. Names it (1.5 points)\n2. Shows it [0,5]", [("Names it.", 1.5), ("Shows it.", 0.5)]),
        ("# [2] uses `np.mean`", [("Uses `np.mean`.", 2)]),
        ("**2 points:** $x$ is 0", [("$x$ is 0.", 2)]),
        ("Half a point for units\nAxes: 1.5 points", [("Units.", 0.5), ("Axes.", 1.5)]),
        ("-1 point: no units", [("Answered.", 2), ("No units.", -1)]),
        ("2 points: right\n1 point off for a slip", [("Right.", 2), ("A slip.", -1)]),
        ("Right [2]\n* Deduct 0.5 if they guess", [("Right.", 2), ("They guess.", -0.5)]),
        ("* Rank, i.e. the order [2 marks]. Be generous.", [("Rank, i.e. the order.", 2)]),
        ("Rank: 2 marks. Be\n  generous.", [("Rank.", 2)]),
        ("Uses equation (1) of the lecture", FALLBACK),
        (
            "1\xa0point\xa0each,\xa0up to 1: x",
            [("One of these: x.", 1), ("The rest of the answer.", 1)],
        ),
        ("1 point each for mean and spread", FALLBACK),
        ("2 points in total", FALLBACK),
        ("10 points: too many", FALLBACK),
        ("Axes must be labelled.", FALLBACK),
        ("", FALLBACK),
    ],
)
def test_items(scheme, items):
    assert [(it.text, it.points) for it in items_from(scheme, 2)] == items


def test_advice_after_the_first_sentence_is_for_markers():
    [item] = items_from("2 points: a remedy, e.g. Ridge. Accept dropping it.", 2)
    assert (item.text, item.note) == ("A remedy, e.g. Ridge.", "Accept dropping it.")


def test_advice_after_the_points_is_for_markers():
    [item] = items_from("* Mentions rank [2 marks]. Be\n  generous.", 2)
    assert (item.text, item.note) == ("Mentions rank.", "Be generous.")


def test_release_says_when_a_scheme_leaves_points_without_an_item(room):
    scheme = (
        "So.\n### BEGIN MARK SCHEME\n1 point for rank. Two more for style.\n### END MARK SCHEME"
    )
    write_source(room.home, [*CELLS[:3], written("why", 3, scheme)])
    assert "why names no rubric item for 2 of its 3 points" in room.run("release", LAB)


def test_each_scheme_of_our_course_gives_items_that_make_up_its_points():
    course = open_course(ROOT)
    sources = (read_source(course, name) for name in course.assignments())
    cells = [
        it for source in sources for book in source.notebooks for it in book.cells if it.scheme
    ]
    assert len(cells) > 10
    for cell in cells:
        items = items_from(cell.scheme, cell.points)
        assert not any("The rest" in it.text or it.text == "Correct." for it in items), items
        assert sum(it.points for it in items) == cell.points, cell.grade_id
