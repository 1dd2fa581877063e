"""An answer stays with its question, whichever release the student holds."""

import hashlib
import itertools
import json

import pytest
from msgspec.structs import replace

from autograder.judge.notebook.choosing import choose, resemblance
from autograder.judge.notebook.versions import version
from autograder.records import Cell, Notebook, Source, Submission

STUB = "YOUR ANSWER HERE"
# Each release lists its questions in order, as "topic=grade id". The last is the current one.
HISTORIES = {
    "renamed": ["mean=q1 median=q2", "mean=centre median=middle"],
    "inserted": ["mean=q1 median=q2", "mean=q1 mode=q2 median=q3"],
    "inserted first": ["mean=q1 median=q2 range=q3", "mode=q1 mean=q2 median=q3 range=q4"],
    "ids swapped": ["mean=q1 median=q2", "mean=q2 median=q1"],
    "questions swapped": ["mean=q1 median=q2", "median=q1 mean=q2"],
    "withdrawn": ["mean=q1 mode=q2 median=q3", "mean=q1 median=q2"],
    "inserted twice": [
        "mean=q1 median=q2",
        "mean=q1 mode=q2 median=q3",
        "range=q1 mean=q2 mode=q3 median=q4",
    ],
    "swapped twice": [
        "mean=q1 median=q2 mode=q3 range=q4",
        "mean=q2 median=q1 mode=q3 range=q4",
        "mean=q2 median=q1 mode=q4 range=q3",
    ],
}
CELL_IDS = {
    "lasting": lambda topic, grade_id, position: topic,
    "as grade id": lambda topic, grade_id, position: grade_id,
    "by position": lambda topic, grade_id, position: f"n{position}",
}


def cell(kind, role, text, cell_id, grade_id=""):
    flags = {"solution": role in ("answer", "manual"), "grade": role in ("manual", "test")}
    metadata = {"nbgrader": {**flags, "grade_id": grade_id}} if grade_id else {}
    return Cell(kind, role, text, text, cell_id, grade_id, metadata=metadata)


def release(questions, cell_ids, code=False):
    """Return the cells of one release, each under a key that lasts from release to release."""
    cells = {}
    for number, question in enumerate(questions.split(), 1):
        topic, grade_id = question.split("=")
        name = CELL_IDS[cell_ids](topic, grade_id, number)
        prose = f"Question {number}. Explain the {topic}."
        cells[f"ask {topic}"] = cell("markdown", "free", prose, f"ask-{name}")
        if code:
            cells[topic] = cell("code", "answer", "# YOUR CODE HERE", name, grade_id)
            test = cell("code", "test", f"assert {topic}", f"test-{name}", f"test_{grade_id}")
            cells[f"test {topic}"] = test
        else:
            cells[topic] = cell("markdown", "manual", STUB, name, grade_id)
    return cells


def current(releases):
    cells = []
    for key, now in releases[-1].items():
        before = [it[key] for it in releases if key in it]
        ids = {(it.id, it.grade_id) for it in before} - {(now.id, now.grade_id)}
        texts = {it.released for it in before} - {now.released}
        cells.append(replace(now, former_ids=tuple(sorted(ids)), earlier=tuple(sorted(texts))))
    return as_source(cells)


def as_source(cells):
    return Source("lab", (Notebook("lab", tuple(cells)),))


def handed_in(cells, with_ids=True):
    answers = {id(it): f"'On the {key}.'" for key, it in cells.items() if " " not in key}
    files = version(as_source(cells.values()), lambda it: answers.get(id(it), it.released))
    document = json.loads(files["lab.ipynb"])
    if not with_ids:
        for it in document["cells"]:
            del it["id"]
    return document


def rebuilt(source, document):
    [found] = choose(source, Submission({"lab.ipynb": json.dumps(document).encode()}), [])
    return found


def answers(found):
    placed = [it for it in found.cells if it.origin and it.origin.role in ("answer", "manual")]
    return [None if it.is_blank else it.text for it in placed]


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize("cell_ids", CELL_IDS)
def test_each_answer_reaches_its_question_from_every_release(history, cell_ids):
    for code, with_ids in itertools.product([False, True], repeat=2):
        releases = [release(it, cell_ids, code) for it in HISTORIES[history]]
        topics = [key for key in releases[-1] if " " not in key]
        for held in releases:
            found = rebuilt(current(releases), handed_in(held, with_ids))
            assert answers(found) == [f"'On the {it}.'" if it in held else None for it in topics]
            # A new id is worth no note. A question that is new, or has a new place, is.
            expected = set()
            if topics - held.keys():
                expected.add("Missing, so restored as released")
            if history == "questions swapped" and held is releases[0]:
                expected.add("Moved back to its place")
            assert {note.text.partition(":")[0] for note in found.notes} == expected


@pytest.mark.parametrize(
    "history", ["renamed", "inserted", "inserted first", "ids swapped", "withdrawn"]
)
def test_order_decides_where_there_is_no_text_and_no_cell_id(history):
    releases = [
        {key: it for key, it in release(questions, "lasting").items() if " " not in key}
        for questions in HISTORIES[history]
    ]
    for held in releases:
        found = rebuilt(current(releases), handed_in(held, with_ids=False))
        assert answers(found) == [f"'On the {it}.'" if it in held else None for it in releases[-1]]


def test_deleting_the_last_question_does_not_make_a_new_notebook_look_old():
    releases = [release(it, "lasting") for it in HISTORIES["inserted"]]
    document = handed_in(releases[-1], with_ids=False)
    del document["cells"][-2:]
    assert answers(rebuilt(current(releases), document)) == [
        "'On the mean.'",
        "'On the mode.'",
        None,
    ]


def test_other_cells_say_which_release_it_is_when_a_cell_itself_cannot():
    history = ["mean=q1 median=q2 mode=q3", "mean=q2 median=q1 mode=last"]
    releases = [release(it, "lasting") for it in history]
    for held in releases:
        document = handed_in(held, with_ids=False)
        document["cells"] = [document["cells"][n] for n in (0, 2, 4, 5, 1, 3)]
        found = rebuilt(current(releases), document)
        assert answers(found)[:2] == ["'On the mean.'", "'On the median.'"]


def test_a_person_is_told_when_nothing_says_which_release_it_is():
    history = ["mean=q1 median=q2 mode=q3", "mean=q2 median=q1 mode=q3"]
    releases = [release(it, "lasting") for it in history]
    document = handed_in(releases[0], with_ids=False)
    document["cells"] = [document["cells"][n] for n in (0, 2, 4, 5, 1, 3)]
    found = rebuilt(current(releases), document)
    assert any(it.attention and "Was renamed" in it.text for it in found.notes)


def test_a_person_is_told_when_both_releases_of_a_cell_are_handed_in():
    old, new = (release(it, "as grade id") for it in HISTORIES["renamed"])
    document = handed_in(new)
    document["cells"].insert(1, handed_in(old)["cells"][1])
    found = rebuilt(current([old, new]), document)
    assert any(it.attention and "centre" in it.text for it in found.notes)


def test_a_renamed_locked_cell_is_known_by_its_old_checksum():
    old = cell("code", "locked", "import os", "setup", "setup")
    summed = hashlib.md5(b"import oscodeFalseFalseTruesetup").hexdigest()
    old.metadata["nbgrader"]["checksum"] = summed
    new = replace(
        cell("code", "locked", "import sys", "top", "top"), former_ids=(("setup", "setup"),)
    )
    rest = release("mean=q1", "lasting", code=True)
    found = rebuilt(as_source([new, *rest.values()]), handed_in({"set up": old, **rest}))
    assert (found.cells[0].text, found.notes) == ("import sys", [])


def test_resemblance_tells_another_assignment_from_an_unreadable_file():
    releases = [release(it, "lasting") for it in HISTORIES["renamed"]]
    source = current(releases)
    old, other = (
        json.dumps(handed_in(it)).encode() for it in (releases[0], release("loss=q1", "lasting"))
    )
    assert resemblance(source, {"a.ipynb": other, "b.ipynb": b"{", "c.json": old}) == 1
    assert resemblance(source, {"a.ipynb": other, "b.ipynb": b"{"}) == 0
    assert resemblance(source, {"b.ipynb": b"{", "c.pdf": b"%PDF"}) is None
    assert resemblance(source, {}) is None
