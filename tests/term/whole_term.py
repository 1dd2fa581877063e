"""The starter course, driven through the installed command."""

import json
import subprocess

from classroom import rows_of
from harness import COMMAND
from nbgrader.api import Gradebook

NAME = "01-mean"
NOTEBOOK = "01-mean.ipynb"
SETTINGS = """
timezone = "America/New_York"
assignments = {"01-mean": {"due": "2021-03-04 17:00"}}
"""
RIGHT = {
    "column_means": "def column_means(X):\n    return X.mean(axis=0)",
    "centre": "def centre(X):\n    return X - X.mean(axis=0)",
    "what_changes": "It moves, and keeps its shape.",
}
HALF = {name: text for name, text in RIGHT.items() if name != "centre"}


def run(folder, *arguments, code=0):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def edited(path, change):
    """The notebook as text, after `change` has had its cells by grade id, and their list."""
    notebook = json.loads(path.read_text())
    cells = notebook["cells"]
    change({cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in cells}, cells)
    return json.dumps(notebook)


def answered(path, answers):
    return edited(path, lambda by_id, _: [by_id[k].update(source=v) for k, v in answers.items()])


class Term:
    def __init__(self, home):
        self.home = home
        self.blank = home / "release" / NAME / NOTEBOOK

    def run(self, *arguments, code=0):
        done = run(self.home, *arguments, code=code)
        return done.stdout + done.stderr

    def gradebook(self):
        return Gradebook(f"sqlite:///{self.home / 'gradebook.db'}", "my-course")

    def mark(self, score):
        """Every written answer, as formgrader does it."""
        with self.gradebook() as book:
            for work in book.assignment_submissions(NAME):
                grade = book.find_grade("what_changes", NAME, NAME, work.student_id)
                grade.manual_score, grade.needs_manual_grade = score, False
                comment = book.find_comment("what_changes", NAME, NAME, work.student_id)
                comment.manual_comment = f"A comment for {work.student_id}."
            book.db.commit()

    def export(self):
        rows = rows_of(run(self.home, "export", NAME).stdout)
        return {row["student"]: (row["status"], row["score"]) for row in rows}
