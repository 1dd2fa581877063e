"""A course whose submissions are just their scores, so that tests of a term run no notebook.

The file "6 Because." earns 6 of 8 on each test cell, and answers "Because." to each written one.
"""

import contextlib
import csv
import io
import itertools
import re
import sqlite3
import zipfile

from authoring import answer, check, notebook, save, text, written
from nbgrader.api import Gradebook
from typer.testing import CliRunner

from autograder.authoring.proof import Findings
from autograder.cli import app
from autograder.course.files import read_note, read_submission
from autograder.course.folder import open_course
from autograder.errors import UserError
from autograder.grading.export import export
from autograder.records import AutoMark, Graded, Result

LAB = "lab2"
CONFIG = """
timezone = "America/New_York"
assignments = {"lab2": {"due": "2021-03-04 17:00"}}
late = {"grace_minutes": 15, "per_day": 0.1, "cutoff_days": 5}
"""
CELLS = [
    answer("f", "### BEGIN SOLUTION\nf = 1\n### END SOLUTION"),
    check("check_f", 8, "assert f == 1"),
    text("Why is the mean of centred data zero?", "prompt"),
    written("why", 2, "The deviations above and below it cancel."),
]
BLANK = "-"

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (88120),Lab 3 (88121),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,5.00,(read only)
"Quill, Ada",40117,00731188,aquill,Section A,,4.50,87.50
"Núñez-Ruiz, José",40152,00731190,j_nunez,Section A,,,
"Li, Wei",40188,00731201,wli1,Section A,,,
"Li, Wei",40189,00731202,wli2,Section B,,,
"Student, Test",40999,,,Section A,,,
"""


def worksheet(*rows):
    """Rows are (participant number, name, email, time, group)."""
    lines = [
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments"
    ]
    for row in rows:
        number, name, email, time, group = (*row, "-", "")[:5] if len(row) == 3 else (*row, "")[:5]
        lines.append(f'Participant {number},"{name}",{email},,{group},,20.00,Yes,"{time}",-,')
    return "\ufeff" + "\n".join(lines) + "\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def sql(folder, statement, *values):
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as db, db:
        return db.execute(statement, values).fetchall()


def snapshot(folder):
    """Every byte of a course, with the times of its files."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def write_source(home, cells=CELLS, assignment=LAB, name="lab2"):
    save(home / "source" / assignment / f"{name}.ipynb", notebook(cells))


class Judges:
    """Stands in for the pool of judges."""

    def __init__(self, assignment, size=None):
        self.assignment = assignment

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def run(self, jobs):
        return ((tag, self.judge(submission)) for tag, submission in jobs)

    def judge(self, submission):
        notebooks = self.assignment.source.notebooks
        files = {it.name: b'{"cells": []}' for it in notebooks}
        score, _, said = submission.files.get("lab2.ipynb", b"").decode().partition(" ")
        if not score.replace(".", "").isdigit():
            return Graded(Result("unreadable", reason="It is no notebook."), files)
        score = min(float(score), float(self.assignment.files.get("most.txt", 8)))
        marks = []
        for it in notebooks:
            for cell in it.cells:
                given = score / 8 * cell.points if cell.automatic else 0 if said == BLANK else None
                if cell.graded:
                    about = it.name, cell.grade_id, given, cell.points
                    marks.append(AutoMark(*about, answer=said or "Because."))
        return Graded(Result("graded", tuple(marks), submission.notes), files)


def without_judges(monkeypatch):
    monkeypatch.setattr("autograder.grading.batch.Pool", Judges)
    monkeypatch.setattr("autograder.grading.batch.require_confinement", lambda: None)
    monkeypatch.setattr("autograder.grading.batch.environment", lambda source: [])
    monkeypatch.setattr("autograder.authoring.release.obstacle", lambda: "")
    monkeypatch.setattr("autograder.authoring.release.prove", lambda assignment: Findings())


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class Room:
    def __init__(self, home, scratch):
        self.home, self.scratch, self.numbers = home, scratch, itertools.count()

    @property
    def course(self):
        return open_course(self.home)

    def file(self, content, suffix=".csv"):
        path = self.scratch / f"file{next(self.numbers)}{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *arguments):
        """Run a command in this process, and return what it printed. An error is raised."""
        arguments = [f"--course={self.home}", *map(str, arguments)]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        if done.exit_code:
            raise UserError(done.output)
        return done.output

    def configure(self, text, file="course_config.py"):
        with (self.home / file).open("a") as config:
            config.write(f"\n{text}\n")

    def collect(self, files=None, assignment=LAB, timezone=None, **sheets):
        source = [] if files is None else [self.file(zipped(files), ".zip")]
        options = [f"--{name}={self.file(text)}" for name, text in sheets.items()]
        zone = [f"--timezone={timezone}"] if timezone else []
        return self.run("collect", assignment, *source, *options, *zone)

    def roster(self, content, *options):
        return self.run("roster", self.file(content), *options)

    def submitted(self, assignment=LAB):
        """Each student's files, as text."""
        course, found = self.course, {}
        for student in course.submitters(assignment):
            files = read_submission(course, course.path("submitted", assignment, student)).files
            found[student] = {name: data.decode(errors="replace") for name, data in files.items()}
        return found

    def work(self, assignment=LAB):
        return {who: files.get("lab2.ipynb") for who, files in self.submitted(assignment).items()}

    def put(self, student, content, name="lab2.ipynb", assignment=LAB):
        """Write a file straight into `submitted/`."""
        folder = self.course.path("submitted", assignment, student)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)

    def time(self, student):
        """The time in `submitted/`, in UTC."""
        return read_note(self.course.path("submitted", LAB, student) / "timestamp.txt")[:16] or None

    def grade(self, manual=2, assignment=LAB):
        if not self.course.submitters(assignment):
            return ""
        said = self.run("grade", assignment)
        if manual is not None:
            self.mark("why", manual, assignment=assignment)
        return said

    def mark(self, question, score, student="%", comment=None, assignment=LAB):
        """Save a mark, or only a comment, as formgrader does."""
        where = """WHERE cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND notebook_id IN (
            SELECT sn.id FROM submitted_notebook sn JOIN submitted_assignment s
            ON s.id = sn.assignment_id JOIN assignment a ON a.id = s.assignment_id
            WHERE student_id LIKE ? AND a.name = ?)"""
        names = question, student, assignment
        if comment is not None:
            sql(self.home, f"UPDATE comment SET manual_comment = ? {where}", comment, *names)
        if comment is None or score is not None:
            change = "manual_score = ?1, needs_manual_grade = ?1 IS NULL AND auto_score IS NULL"
            sql(self.home, f"UPDATE grade SET {change} {where}", score, *names)

    def nbgrader(self):
        return Gradebook(f"sqlite:///{self.course.gradebook}", self.course.id or "default_course")

    def export(self, *columns, assignment=LAB):
        rows = rows_of(export(self.course, [assignment]).text)
        return {row["student"]: " ".join(row[name] for name in columns).strip() for row in rows}

    def marks(self, assignment=LAB):
        return self.export("status", "score", assignment=assignment)

    def history(self, student, assignment=LAB):
        return self.run("history", assignment, student)

    def page(self, student, assignment=LAB):
        """What the student reads in fresh feedback."""
        self.run("feedback", assignment, "--student", student)
        [path] = self.course.path("feedback", assignment, student).glob("*.html")
        return " ".join(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", path.read_text()).split())

    def fill(self, content, *options, assignments=(LAB,)):
        output, into = self.file(""), self.file(content)
        said = self.run("export", *assignments, "--into", into, "-o", output, *options)
        filled = output.read_bytes()
        return filled.decode() if isinstance(content, str) else filled, said
