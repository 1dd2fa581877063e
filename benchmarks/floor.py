"""The least that grading our own course could cost: its cells and checks in a warm process.

No confinement, no boundary between tests and answers, no files and no gradebook. It uses the
grader's own shell and figure drawing, and prints the seconds after its warm-up.
Arguments: course, assignment, which share of the class, and of how many shares.
"""

import contextlib
import gc
import importlib
import json
import os
import sys
import time
from pathlib import Path

from autograder.checks.remote import Link
from autograder.checks.runner import with_suite
from autograder.course.folder import open_course
from autograder.course.source import for_judge
from autograder.gradebook.book import reading
from autograder.judge.execution.requests import run_request
from autograder.judge.workers.worker import imports
from autograder.sandbox.inside import rendering
from autograder.sandbox.inside.answers.calls import Answers
from autograder.sandbox.inside.shell import Shell

SHOWN = {"text_room": 10**5, "figures": 100, "pictures": True}


def main(folder, name, share, shares):
    course = open_course(Path(folder))
    with reading(course) as book:
        source = book.stored_source(name)
    [notebook] = source.notebooks
    shell = Shell.create()
    rendering.install(shell)
    for module in imports(for_judge(course, source, False), notebook.kernel):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    rendering.warm_up(shell)
    os.chdir(course.path("source", name))

    def run(suite, cells):
        answers = Answers(shell)
        for cell, own in zip(notebook.cells, cells, strict=True):
            if cell.role == "check":
                for test in suite.tests[cell.grade_id]:
                    suite.run(test, Link(answers.serve), Link(answers.serve), 1)
            elif cell.cell_type == "code":
                shell.run(run_request("".join(own["source"])) | SHOWN)

    def everyone(suite):
        gc.freeze()
        began = time.perf_counter()
        for student in course.submitters(name)[int(share) :: int(shares)]:
            path = course.path("submitted", name, student) / f"{name}.ipynb"
            if not os.fork():
                run(suite, json.loads(path.read_bytes())["cells"])
                os._exit(0)
            assert os.wait()[1] == 0
        return time.perf_counter() - began

    checks = {it.grade_id: (it.source, it.released) for it in notebook.cells if it.role == "check"}
    print(with_suite(checks, everyone))


if __name__ == "__main__":
    main(*sys.argv[1:])
