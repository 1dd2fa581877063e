"""The report's example of a wrong answer can be pasted into its check as it stands."""

import copy

import pytest
from authoring import answer, cell, check, locked
from harness import Lab, make_course

from autograder.authoring.release import release
from autograder.checks.declarations import read_check
from autograder.course.folder import open_course

HEADING = '''def scaled(values: Values, factor=FACTOR):
    """Return the centred values, each multiplied by the factor."""
'''
END = "### END HIDDEN TESTS"
TOOLS = "def top(values):\n    ### BEGIN SOLUTION\n    return max(values)\n    ### END SOLUTION\n"


def checked(name, test):
    tests = f"%%check {name}\n### BEGIN HIDDEN TESTS\ndef test(student):\n    assert {test}\n{END}"
    return check(f"check_{name}", 1, tests)


def solved(code, indent=""):
    return f"{indent}### BEGIN SOLUTION\n{indent}{code}\n{indent}### END SOLUTION"


CELLS = [
    locked(
        "setup",
        "%load_ext autograder\nimport tools\nFACTOR, Values, sizes = 2, list, [1, 2, 6]\n"
        "class Base:\n    start = 10",
    ),
    answer(
        "centre",
        "def centre(values):\n"
        + solved("return [it - sum(values) / len(values) for it in values]", "    "),
    ),
    checked("centre", "student.centre([1, 3]) == [-1, 1]"),
    answer("scaled", HEADING + solved("return [factor * it for it in centre(values)]", "    ")),
    checked("scaled", "student.scaled([1, 2, 6]) == [-4, -2, 6]"),
    answer(
        "Counter",
        "class Counter(Base):\n    def step(self):\n" + solved("return self.start + 1", " " * 8),
    ),
    checked("Counter", "student.Counter().step() == 11"),
    answer("sizes", solved("sizes = [it + 1 for it in sizes]")),
    checked("sizes", "student.sizes == [2, 3, 7]"),
    answer("largest", solved("largest = max(sizes)")),
    checked("largest", "student.largest == 7"),
    checked("tools", "student.tools.top([1, 5, 2]) == 5"),
]
# The exercise, the student's cells by id, and a cell that they added at the top.
WRONG = {
    "keeps the stub's lines": ("scaled", {"scaled": f"{HEADING}    return centre(values)"}, ""),
    "uses a helper far above": (
        "scaled",
        {"scaled": f"{HEADING}    return [root(it) for it in values]"},
        "import math\n"
        "def root(x):\n    '''Its \"\"\"root\"\"\"'''\n    return math.sqrt(x)\nprint(nothing)",
    ),
    "builds on a wrong answer": (
        "scaled",
        {
            "centre": "def centre(v):\n    return v",
            "scaled": f"{HEADING}    return centre(values)[1:]",
        },
        "",
    ),
    "has a misspelt name": ("scaled", {"scaled": f"{HEADING}    return center(values)"}, ""),
    "has magics and markers": (
        "scaled",
        {"scaled": f"%precision 3\n{HEADING}    ### BEGIN SOLUTION\n    return [0]\nscaled([1])"},
        "",
    ),
    "is timed": ("scaled", {"scaled": f"%%time\nn = 1\n{HEADING}    return [n, n]"}, ""),
    "is a class": (
        "Counter",
        {"Counter": "class Counter(Base):\n    def step(self):\n        return self.start"},
        "",
    ),
    "defines another name": ("centre", {"centre": "def center(values):\n    return values"}, ""),
    "is no Python": ("Counter", {"Counter": "class Counter(Base)\n    pass"}, ""),
    "changes a given value": ("sizes", {"sizes": "sizes = sizes[:]\nsizes.append(7)"}, ""),
    "is a value from the notebook": ("largest", {"largest": "largest = min(sizes)"}, ""),
    "fails before its value": ("largest", {"largest": "n = 1 / 0\nlargest = 7"}, ""),
    "is in a file": ("tools", {}, ""),
}
WRONG_FILE = (
    b"import heapq\n\ndef spare():\n    pass\n\ndef top(v):\n    return heapq.nsmallest(1, v)[0]\n"
)


def course_with(folder, cells):
    make_course(folder, cells, {})
    (folder / "source/lab/tools.py").write_text(TOOLS)
    return folder


def mark_for(lab, kind):
    name, texts, added = WRONG[kind]
    document = lab.notebook(**texts)
    document["cells"].insert(1, cell(added))
    files = {"tools.py": WRONG_FILE if name == "tools" else TOOLS.encode()}
    [mark] = [
        it for it in lab.grade(document, files).result.marks if it.grade_id == f"check_{name}"
    ]
    assert mark.score == 0
    return mark


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    with Lab(course_with(tmp_path_factory.mktemp("course"), CELLS)).judging() as lab:
        return {kind: mark_for(lab, kind).example for kind in WRONG}


@pytest.fixture(scope="module")
def pasted(tmp_path_factory, examples):
    cells = copy.deepcopy(CELLS)
    for kind, example in examples.items():
        [tests] = [it for it in cells if it["id"] == f"check_{WRONG[kind][0]}"]
        declaration = example.replace("Write the hint here.", f"It {kind}.")
        tests["source"] = tests["source"].replace(END, f"\n\n{declaration}\n{END}")
    folder = course_with(tmp_path_factory.mktemp("course"), cells)
    release(open_course(folder), "lab")
    with Lab(folder).judging() as lab:
        yield lab


STOPPED = {"is no Python": "SyntaxError", "fails before its value": "ZeroDivisionError"}


@pytest.mark.parametrize("kind", STOPPED)
def test_an_answer_that_was_never_defined_is_still_told_its_own_error(pasted, kind):
    assert STOPPED[kind] in mark_for(pasted, kind).outcomes[0].hint


@pytest.mark.parametrize("kind", [it for it in WRONG if it not in STOPPED])
def test_a_pasted_example_is_released_and_gives_its_hint(pasted, kind):
    mark = mark_for(pasted, kind)
    assert (mark.hint, mark.example) == (f"It {kind}.", "")


def test_an_example_holds_what_the_answer_needs_and_no_more(examples):
    call = 'mistake("Write the hint here."'
    assert examples["keeps the stub's lines"] == f"@{call})\n{HEADING}    return centre(values)"
    assert examples["is a value from the notebook"] == f"{call}, value=min(sizes))"
    assert "nothing" not in examples["uses a helper far above"]
    assert "spare" not in examples["is in a file"]


def test_each_mistake_has_a_name_of_its_own_that_says_what_it_is():
    source = """%%check f
mistake("Look at the other axis of the table again.",
        value={"first": "a", "second": "b", "third": "c"})
mistake("Short.", value="c")
@mistake("Off by one.")
def f(): ...
@mistake("Too early.")
def wrong(): ...
@mistake("Too late.")
def wrong(): ...
"""
    assert [it.name for it in read_check(source, source).mistakes] == [
        '"Look at the other axis of the table..."',
        "'c'",
        '"Off by one."',
        '"Too early."',
        '"Too late."',
    ]
