"""A student with two courses hands each assignment in to the course that it came from."""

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
