"""Notebooks as editors and students leave them get the marks that the work in them earns."""

import copy
import json

import nbformat
import pytest
from authoring import answer, cell, check, notebook, text
from harness import DOUBLE, Lab, flagged, make_course, notes, scores, seen_by_student
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autograder.judge.notebook.reading import UnreadableNotebook, read_cells
from autograder.judge.notebook.rebuilding import rebuild

FULL = {"check_double": 4, "check_total": 2}
SETUP, ANSWER, CHECK, SHOW, QUESTION, WHY = 1, 3, 4, 5, 9, 10
SEEDED = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"), limits={})).judging() as lab:
        yield lab


def source(cell):
    return "".join(cell["source"])


def duplicate(cells, n):
    cells.insert(n, {**copy.deepcopy(cells[n]), "id": f"copy{len(cells)}"})


def split(cells, n, bare=False):
    """JupyterLab gives both halves the metadata; other editors give the second none."""
    rows = source(cells[n]).split("\n")
    duplicate(cells, n)
    half = max(1, len(rows) // 2)
    cells[n]["source"], cells[n + 1]["source"] = "\n".join(rows[:half]), "\n".join(rows[half:])
    if bare:
        cells[n]["id"], cells[n + 1]["id"] = cells[n + 1]["id"], cells[n]["id"]
        cells[n + 1]["metadata"] = {}


def merge(cells, n, keep=0):
    if n + 1 < len(cells):
        joined = f"{source(cells[n])}\n\n{source(cells[n + 1])}"
        cells[n : n + 2] = [{**cells[n + keep], "source": joined, "id": f"merged{len(cells)}"}]


def strip(cells, n):
    cells[n].update(metadata={}, id=f"new{n}")


def retype(cells, n):
    cells[n]["cell_type"] = "markdown" if cells[n]["cell_type"] == "code" else "code"


def move(cells, n, to):
    cells.insert(to, cells.pop(n))


def delete(cells, n):
    if (
        cells[n]["metadata"].get("nbgrader", {}).get("solution") is False
        or cells[n]["id"] == "show"
    ):
        del cells[n]


REPAIRED = {
    "duplicated answer": lambda cells: duplicate(cells, ANSWER),
    "duplicated check": lambda cells: duplicate(cells, CHECK),
    "split answer": lambda cells: split(cells, ANSWER),
    "split set-up": lambda cells: split(cells, SETUP),
    "answer merged with its check": lambda cells: merge(cells, ANSWER),
    "check swallowed its answer": lambda cells: merge(cells, ANSWER, keep=1),
    "question swallowed its answer": lambda cells: merge(cells, QUESTION),
    "deleted check": lambda cells: cells.pop(CHECK),
    "deleted set-up": lambda cells: cells.pop(SETUP),
    "answer below its check": lambda cells: move(cells, ANSWER, CHECK + 2),
    "reversed": lambda cells: cells.reverse(),
    "answer as markdown": lambda cells: retype(cells, ANSWER),
    "written answer as code": lambda cells: retype(cells, WHY),
    "pasted into a new notebook": lambda cells: [strip(cells, n) for n in range(len(cells))],
}


def written_answer(graded):
    return graded.result.marks[-1]


@pytest.mark.parametrize("kind", REPAIRED)
def test_each_repair_earns_full_marks_and_is_listed(lab, kind):
    document = lab.notebook()
    REPAIRED[kind](document["cells"])
    graded = lab.grade(document)
    assert scores(graded) == FULL
    assert notes(graded)
    assert written_answer(graded).answer.strip() == "Sums are linear."
    nbformat.validate(json.loads(graded.notebooks["lab"]))


def test_an_untouched_notebook_has_no_notes(lab):
    graded = lab.grade(lab.notebook())
    assert (scores(graded), notes(graded), written_answer(graded).score) == (FULL, "", None)
    blank = lab.grade(lab.notebook(solved=False))
    assert (blank.result.score, notes(blank), written_answer(blank).score) == (0, "", 0)


def test_added_cells_run_in_place_and_edits_are_kept(lab):
    document = lab.notebook(double="def double(x):\n    return factor * x", show="print('mine')")
    document["cells"].insert(ANSWER, cell("factor = 2"))
    document["cells"].insert(SHOW + 2, cell("factor = 3"))
    graded = lab.grade(document)
    assert scores(graded) == FULL
    assert '"mine\\n"' in seen_by_student(graded)


def test_lines_added_to_a_locked_cell_run_and_changed_ones_do_not(lab):
    setup = source(lab.notebook()["cells"][SETUP]).replace("arange(4.0)", "load('/content/x.npy')")
    double = "def double(x):\n    return operator.mul(2, x)"
    graded = lab.grade(lab.notebook(setup=f"import operator\n{setup}", double=double))
    assert scores(graded) == FULL
    assert flagged(graded) and "added to a locked cell" in notes(graded)
    assert "[0. 2. 4. 6.]" in seen_by_student(graded)


@pytest.mark.parametrize("position", [ANSWER, ANSWER + 1, 11])
def test_an_answer_in_a_new_cell_counts(lab, position):
    document = lab.notebook(double=source(lab.notebook(solved=False)["cells"][ANSWER]))
    document["cells"].insert(position, cell(DOUBLE))
    graded = lab.grade(document)
    assert scores(graded) == FULL
    assert "answered in another cell" in notes(graded)


def test_two_versions_of_an_answer_are_flagged(lab):
    document = lab.notebook(double="def double(x):\n    return x")
    document["cells"].insert(CHECK, answer("double", DOUBLE))
    graded = lab.grade(document)
    assert scores(graded) == FULL and flagged(graded)


def test_a_written_answer_beside_its_cell_is_not_scored_as_blank(lab):
    document = lab.notebook(why="YOUR ANSWER HERE")
    document["cells"].append(text("Because sums are linear."))
    graded = lab.grade(document)
    assert written_answer(graded).score is None and flagged(graded)


def test_a_written_answer_typed_into_the_question_is_not_scored_as_blank(lab):
    question = source(lab.notebook()["cells"][QUESTION])
    graded = lab.grade(lab.notebook(why="YOUR ANSWER HERE", question=f"{question}\n\nLinearity."))
    assert written_answer(graded).score is None and flagged(graded)


def test_old_formats_foreign_kernels_and_encodings(lab):
    document = lab.notebook()
    document["metadata"]["kernelspec"] = {"name": "conda-env-1f3a", "display_name": "base"}
    for it in document["cells"]:
        it["metadata"].get("nbgrader", {}).pop("schema_version", None)
        it["source"] = source(it).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        graded = lab.grade(files={"lab.ipynb": json.dumps(document).encode(encoding)})
        assert (scores(graded), notes(graded)) == (FULL, "")
    old = nbformat.writes(nbformat.reads(json.dumps(lab.notebook()), 4), version=3)
    assert scores(lab.grade(files={"lab.ipynb": old.encode()})) == FULL


@pytest.mark.parametrize("name", ["lab (1).ipynb", "work/Ada's.IPYNB", "lab.ipynb.json", "lab"])
@pytest.mark.parametrize("beside_original", [False, True])
def test_a_renamed_file_is_found(lab, name, beside_original):
    original = lab.notebook(solved=False) if beside_original else None
    graded = lab.grade(original, {name: json.dumps(lab.notebook()).encode()})
    assert scores(graded) == FULL
    assert name in notes(graded)


def test_two_worked_files_are_flagged(lab):
    graded = lab.grade(
        lab.notebook(), {"v2.ipynb": json.dumps(lab.notebook(double=DOUBLE)).encode()}
    )
    assert flagged(graded) and "v2.ipynb" in notes(graded)


OTHER = notebook(
    [
        text("# Another week"),
        answer("halve", "def halve(x):\n    return x / 2"),
        check(
            "check_halve", 1, "%%check halve\ndef test(student):\n    assert student.halve(2) == 1"
        ),
    ]
)


@pytest.mark.parametrize(
    ("name", "content", "status", "reason"),
    [
        ("lab.ipynb", b'{"cells": [{"cell_ty', "unreadable", "cut short"),
        ("lab.ipynb", b"", "unreadable", "empty"),
        ("lab.ipynb", b"[" * 100_000, "unreadable", "not a notebook"),
        ("lab.ipynb", b"<!DOCTYPE html>", "unreadable", "web page"),
        ("lab.pdf", b"%PDF-1.7", "unreadable", "PDF"),
        (
            "lab.ipynb",
            json.dumps(notebook([cell("1")] * 2001)).encode(),
            "unreadable",
            "2000 cells",
        ),
        ("lab.ipynb", json.dumps(OTHER).encode(), "wrong assignment", "none of the exercises"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_graded_has_a_status_and_no_marks(lab, name, content, status, reason):
    result = lab.grade(files={name: content}).result
    assert (result.status, result.marks) == (status, ())
    assert name in result.reason and reason in result.reason


def test_a_damaged_copy_beside_the_untouched_original_is_not_a_zero(lab):
    graded = lab.grade(lab.notebook(solved=False), {"final.ipynb": b'{"cells": ['})
    assert graded.result.status == "unreadable"


def split_bare(cells, n):
    split(cells, n, bare=True)


def merge_into_next(cells, n):
    merge(cells, n, keep=1)


def move_away(cells, n):
    move(cells, n, (7 * n + 3) % len(cells))


def add_scratch(cells, n):
    cells.insert(n, cell("scratch = 1", id=f"own{len(cells)}"))


def strip_all(cells, n):
    for position in range(len(cells)):
        strip(cells, position)


HARMLESS = [duplicate, retype, delete, add_scratch]  # in any number and order
MANGLES = [*HARMLESS, split, split_bare, merge, merge_into_next, strip, move_away, strip_all]
# The only single accidents that need a person: a locked cell that was cut, and code that moved.
DOUBTFUL = {split_bare: {1, 4, 8}, move_away: {1, 3, 4, 7, 8}}


def steps_of(mangles):
    return st.lists(st.tuples(st.sampled_from(mangles), st.integers(0, 30)), min_size=1, max_size=4)


def mangled(lab, steps):
    document = lab.notebook()
    for mangle, n in steps:
        mangle(document["cells"], n % len(document["cells"]))
    return lab.grade(document)


def lost_nothing(graded):
    is_kept = "linear" in written_answer(graded).answer and written_answer(graded).score is None
    return scores(graded) == FULL and is_kept


@pytest.mark.parametrize("mangle", MANGLES, ids=lambda it: it.__name__)
def test_one_accident_costs_nothing_and_is_flagged_only_if_in_doubt(lab, mangle):
    places = range(1 if mangle is strip_all else WHY + 1)
    results = {n: mangled(lab, [(mangle, n)]) for n in places}
    assert {n for n, it in results.items() if not lost_nothing(it)} == set()
    assert {n for n, it in results.items() if flagged(it)} == DOUBTFUL.get(mangle, set())


@settings(SEEDED, max_examples=50)
@given(steps_of(HARMLESS))
def test_harmless_mangling_gives_full_marks_and_no_flag(lab, steps):
    graded = mangled(lab, steps)
    assert lost_nothing(graded) and not flagged(graded), notes(graded)


@pytest.mark.parametrize(
    "steps",
    [
        [(split, 3), (move_away, 4)],
        [(merge_into_next, 2), (split, 2)],
        [(split_bare, 7), (retype, 8)],
        [(duplicate, 2), (merge, 3)],
        [(duplicate, 4), (merge, 3)],
    ],
)
def test_an_answer_that_two_accidents_have_broken_is_flagged(lab, steps):
    graded = mangled(lab, steps)
    assert flagged(graded) and "split or merged" in notes(graded)


def test_a_syntax_error_alone_is_not_flagged(lab):
    document = lab.notebook(double="def double(x)\n    return 2 * x")
    add_scratch(document["cells"], ANSWER + 1)
    graded = lab.grade(document)
    assert scores(graded) == {**FULL, "check_double": 0} and not flagged(graded)


def test_random_mangling_gives_full_marks_or_a_flag_and_seldom_needs_one(lab):
    flags, losses = [], []

    @settings(SEEDED, max_examples=100)
    @given(steps_of(MANGLES))
    def full_marks_or_a_flag(steps):
        graded = mangled(lab, steps)
        flags.append(flagged(graded))
        losses.append(not lost_nothing(graded))
        assert flags[-1] or not losses[-1]

    full_marks_or_a_flag()
    assert sum(flags) < len(flags) / 3 and sum(losses) < len(losses) / 10


KEYS = "cells worksheets source input metadata nbgrader grade_id cell_type id attachments grade"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["code", "double", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=20,
)


@settings(SEEDED, max_examples=300)
@given(
    st.binary()
    | (JSON | st.fixed_dictionaries({"cells": st.lists(JSON, max_size=4)})).map(
        lambda it: json.dumps(it).encode()
    )
)
def test_the_reader_gives_cells_or_a_reason(lab, content):
    try:
        cells = read_cells(content)
    except UnreadableNotebook as reason:
        assert str(reason)
    else:
        rebuilt = rebuild(lab.source.notebooks[0], cells)
        assert [it.origin for it in rebuilt.cells if it.origin] == list(rebuilt.notebook.cells)
