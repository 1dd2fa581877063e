"""A course whose submissions are just their scores, so that tests of a term need no grading."""

import csv
import io
import itertools
import zipfile

from autograder.course.files import read_submission, read_timestamp
from autograder.course.folder import open_course
from autograder.gradebook.database import change, gradebook
from autograder.gradebook.marks import Stored, record_result
from autograder.grading.export import export_csv
from autograder.grading.fill import fill
from autograder.intake.collect import collect
from autograder.intake.roster import roster
from autograder.records import AutoMark, Cell, Notebook, Result, Source, digest

LAB = "lab2"
CONFIG = """
timezone = "America/New_York"
assignments = {"lab2": {"due": "2021-03-04 17:00"}}
late = {"grace_minutes": 15, "per_day": 0.1, "cutoff_days": 5}
"""
CELLS = (
    Cell("code", "check", "", "", grade_id="check_f", points=8),
    Cell("markdown", "manual", "", "", grade_id="why", points=2),
)
SOURCE = Source(LAB, (Notebook("lab2", CELLS),))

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


def snapshot(folder):
    with gradebook(open_course(folder)) as db:
        rows = list(db.iterdump())
    files = (p for p in folder.rglob("*") if p.is_file() and p.suffix not in (".lock", ".db"))
    return rows, {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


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

    def collect(self, files=None, assignment=LAB, timezone=None, **sheets):
        source = None if files is None else self.file(zipped(files), ".zip")
        paths = {name: self.file(text) for name, text in sheets.items()}
        return "\n".join(collect(self.course, assignment, source, timezone=timezone, **paths))

    def roster(self, content):
        return "\n".join(roster(self.course, self.file(content)))

    def submitted(self, assignment=LAB):
        """Each student's files, as text."""
        course = self.course
        return {
            student: {
                name: content.decode(errors="replace")
                for name, content in read_submission(course, assignment, student).files.items()
            }
            for student in course.submitters(assignment)
        }

    def work(self, assignment=LAB):
        return {who: files.get("lab2.ipynb") for who, files in self.submitted(assignment).items()}

    def time(self, student):
        time = read_timestamp(self.course.path("submitted", LAB, student))
        return time and f"{time:%Y-%m-%d %H:%M}"

    def grade(self, manual=2):
        course = self.course
        with gradebook(course) as db, change(db, "graded"):
            for student in course.submitters(LAB):
                files = read_submission(course, LAB, student).files
                result = Result("unreadable")
                if "lab2.ipynb" in files:
                    mark = AutoMark("lab2", "check_f", float(files["lab2.ipynb"]), 8)
                    result = Result("graded", (mark, AutoMark("lab2", "why", None, 2)))
                time = read_timestamp(course.path("submitted", LAB, student))
                record_result(db, LAB, student, time, Stored("key", digest(files)), result)
        if manual is not None:
            self.mark("why", manual)

    def mark(self, question, score, student="%"):
        with gradebook(self.course) as db:
            db.execute(
                """UPDATE grade SET manual_score = ?, needs_manual_grade = 0
                WHERE cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND notebook_id IN (
                    SELECT sn.id FROM submitted_notebook sn JOIN submitted_assignment s
                    ON s.id = sn.assignment_id WHERE student_id LIKE ?)""",
                [score, question, student],
            )

    def export(self, *columns, assignment=LAB):
        rows = rows_of(export_csv(self.course, [assignment]))
        return {row["student"]: " ".join(row[name] for name in columns).strip() for row in rows}

    def fill(self, content, column=None, out_of=None):
        filled, lines = fill(self.course, LAB, self.file(content), column, out_of)
        return filled.decode() if isinstance(content, str) else filled, "\n".join(lines)
