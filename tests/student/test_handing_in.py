"""Work goes to the course that it came from, with a receipt for all of it."""

import hashlib

import pytest
from authoring import notebook, save
from harness import autograder


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    for course, names in {"maths": ["lab"], "physics": ["lab", "waves"]}.items():
        (tmp_path / course / course / "inbound").mkdir(parents=True)
        for name in names:
            save(tmp_path / course / course / "outbound" / name / f"{name}.ipynb", notebook([]))
    (tmp_path / "desk").mkdir()
    return tmp_path / "desk"


def test_a_second_exchange_is_remembered_and_never_mixed_with_the_first(desk):
    assert "now names the exchange" in autograder(desk, "fetch", "--exchange", "../maths")
    said = autograder(desk, "fetch", "waves", "--exchange", "../physics")
    assert "Assignment List too, still uses" in said and said.rstrip().endswith("maths.")
    refusal = autograder(desk, "fetch", "lab", "--exchange", "../physics", status=1)
    assert "in another folder" in refusal
    assert "handed in waves to physics" in autograder(desk / "waves", "submit")
    assert "handed in lab to maths" in autograder(desk, "submit", "lab")


def test_the_receipt_covers_exercise_files(desk):
    published, document = desk.parent / "maths/maths/outbound/lab", notebook([])
    document["metadata"]["autograder"] = {"files": ["done.py", "gone.py", "stub.py"]}
    save(published / "lab.ipynb", document)
    for name in document["metadata"]["autograder"]["files"]:
        (published / name).write_text("raise NotImplementedError()")
    autograder(desk, "fetch", "--exchange", "../maths")
    (desk / "lab/done.py").write_text("x = 1")
    (desk / "lab/gone.py").unlink()
    said = autograder(desk, "submit", "lab")
    assert "gone.py is not there" in said and "stub.py is still as it was handed out" in said
    assert f"done.py  sha256 {hashlib.sha256(b'x = 1').hexdigest()}" in said
    assert said.count("Warning") == 2
