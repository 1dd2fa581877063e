"""A course stored by each released format opens whole. `<format>.zip` is never made again.

Each holds a simulated class of three, with attempts, an extension, manual marks and comments.
"""

import shutil
from pathlib import Path

import pytest
from harness import autograder, exported

from autograder.gradebook.database import FORMAT


@pytest.mark.parametrize("number", range(1, FORMAT))
def test_a_stored_course_opens_whole(tmp_path, number):
    shutil.unpack_archive(Path(__file__).with_name(f"{number}.zip"), tmp_path)

    def marks():
        return [(it["name"], it["status"], it["score"]) for it in exported(tmp_path).values()]

    stored = [
        ("Ada Quill", "graded", "8.55"),
        ("Bob Okoro", "graded", "1.5"),
        ("Cy Voss", "missing", ""),
    ]
    assert marks() == stored
    history = autograder(tmp_path, "history", "01-mean", "ada")
    assert all(part in history for part in ("Blackboard", "extension", "manual none -> 1.5"))
    autograder(tmp_path, "feedback", "01-mean")
    assert "Say why." in (tmp_path / "feedback/bob/01-mean/01-mean.html").read_text()
    autograder(tmp_path, "grade", "01-mean")
    assert marks() == stored
