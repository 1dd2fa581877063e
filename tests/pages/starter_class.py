"""A small class on the starter assignment, and ways to look at what became of it."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time

from authoring import cell, save
from hostile import MARKUP, PNG, SVG

from autograder.authoring.init import init
from autograder.authoring.release import release
from autograder.course.folder import open_course
from autograder.gradebook.book import catch_up, reading
from autograder.grading.batch import Options, grade
from autograder.grading.feedback import write_feedback
from autograder.sandbox.outside.host import obstacle

NAME, WRITTEN = "01-mean", "what_changes"
SCHEME = "1 point for the shift to the origin"
MEANS = "def column_means(X):\n    return X.mean(axis=0)"
CENTRE = "def centre(X):\n    return X - X.mean(axis=0)"
MOVES = "It moves the mean to $\\bar x = 0$, and keeps the shape."
RIGHT = {"column_means": MEANS, "centre": CENTRE, WRITTEN: MOVES}
DISPLAYS = [
    *({"text/html": text} for text in MARKUP),
    {"text/markdown": "\n\n".join(MARKUP)},
    {"text/latex": r"$\href{javascript:window.ran=1}{x}$"},
    {"image/svg+xml": SVG},
    {"application/javascript": "window.ran=1"},
]
CLASS = {
    "ada": RIGHT,
    "ben": {**RIGHT, WRITTEN: f" {MOVES}\n", "centre": CENTRE.replace("axis=0", "")},
    "cho": {**RIGHT, WRITTEN: "=1+1", "column_means": MEANS.replace("mean(a", "max(a")},
    "dev": {"centre": CENTRE, "column_means": "def column_means(X):\n    return -(-X).min(0)"},
    "eve": {**RIGHT, WRITTEN: "\n\n".join(["![](attachment:dot.png) ![](drawing.svg)", *MARKUP])},
    "fay": {},
}
HOSTILE_NAME = '<img src=x onerror="window.ran=1"></script>'


def make_class(folder):
    """Ada is right but late, Ben makes a known mistake, Cho and Dev share an unknown one, Eve
    tries every kind of markup, Fay answers nothing, Gus's file is broken and Hal's is missing."""
    init(folder)
    with (folder / "course_config.py").open("a") as settings:
        settings.write(f'assignments = {{"{NAME}": {{"due": "2027-03-05 17:00"}}}}\n')
    course = open_course(folder)
    release(course, NAME)
    for student, answers in CLASS.items():
        hand_in(folder, student, answers)
    work = folder / "submitted"
    (work / f"ada/{NAME}/timestamp.txt").write_text("2027-03-06 09:00:00 UTC")
    (work / f"eve/{NAME}/page.html").write_text(f"<p>Mine</p>{MARKUP[0]}")
    (work / f"eve/{NAME}/drawing.svg").write_text(SVG)
    (work / f"gus/{NAME}").mkdir(parents=True)
    (work / f"gus/{NAME}/{NAME}.ipynb").write_text('{"cells": [')
    regrade(folder)
    sql(folder, "INSERT INTO student (id) VALUES ('hal')")
    sql(
        folder,
        "UPDATE student SET first_name = 'Eve', last_name = ? WHERE id = 'eve'",
        HOSTILE_NAME,
    )
    catch_up(course)
    return folder


def hand_in(folder, student, answers):
    notebook = json.loads((folder / f"release/{NAME}/{NAME}.ipynb").read_text())
    for it in notebook["cells"]:
        grade_id = it["metadata"].get("nbgrader", {}).get("grade_id")
        it["source"] = answers.get(grade_id, it["source"])
        if student == "eve" and grade_id == WRITTEN:
            it["attachments"] = {"dot.png": {"image/png": PNG}}
    if student == "eve":
        shows = f"for data in {DISPLAYS!r}:\n    display(data, raw=True)\nprint({MARKUP!r})"
        notebook["cells"].append(cell(f"{shows}\nraise ValueError({MARKUP[1]!r})", id="own"))
    save(folder / f"submitted/{student}/{NAME}/{NAME}.ipynb", notebook)


def regrade(folder):
    grade(open_course(folder), NAME, Options(jobs=1, unconfined=bool(obstacle())))


def sql(folder, statement, *values):
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as db, db:
        return db.execute(statement, values).fetchall()


def totals(folder):
    with reading(open_course(folder)) as book:
        return {it.label: (it.status, it.score) for it in book.standings(NAME)}


def feedback(folder, student=None, assignment=NAME):
    """Write the pages, and return their paths."""
    written = write_feedback(open_course(folder), assignment, student)
    return [path for it in written for path in it.paths]


def as_stock_nbgrader_left_it(folder):
    """Take all that is ours out of the gradebook."""
    ours = "SELECT type, name FROM sqlite_master WHERE name LIKE 'autograder%' ORDER BY type DESC"
    for kind, name in sql(folder, ours):
        sql(folder, f"DROP {kind} IF EXISTS {name}")
    sql(folder, "PRAGMA user_version = 0")
    shutil.rmtree(folder / "attempts")


def words(html):
    """What a reader sees of a page, near enough."""
    return " ".join(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", html).split())


@contextlib.contextmanager
def serving(folder, module, environment, log):
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", *module],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        for _ in range(600):
            found = re.search(r"(http://127\.0\.0\.1:[1-9]\d*)\S*(\?token=\w+)\s", log.read_text())
            if found or server.poll() is not None:
                break
            time.sleep(0.1)
        assert found, log.read_text()
        yield found.groups()
    finally:
        server.terminate()
        try:
            server.wait(20)
        finally:
            server.kill()
