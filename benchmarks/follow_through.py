"""What follow-through costs `autograder grade`, on two simulated classes of one assignment.

In the first, each student has a mistake that no later answer builds on. In the second, each has one
that a later answer does build on. Prints a Markdown row for each: seconds without it, and with it.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from run import ROOT, row, timed

from autograder.authoring.chains import chains_in, work_with
from autograder.course.files import write_folder
from autograder.course.folder import open_course
from autograder.course.source import for_judge, read_source
from autograder.judge.workers.pool import Pool

STUDENTS = 30


def main(name="01-pca"):
    course = open_course(ROOT)
    source = read_source(course, name)
    notebook = source.notebooks[0]
    with Pool(for_judge(course, source, confined=True), 1) as pool:
        chains = random.Random(0).choices(list(chains_in(notebook, pool)), k=STUDENTS)
    classes = {
        "a mistake that nothing builds on": [{it.earlier.question: it.wrong} for it in chains],
        "a mistake that carries through": [it.choices for it in chains],
    }
    for title, students in classes.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            shutil.copytree(ROOT / "source" / name, folder / "source" / name)
            shutil.copy(ROOT / "nbgrader_config.py", folder)
            for number, choices in enumerate(students):
                files = work_with(source, notebook, choices)
                write_folder(folder / f"submitted/s{number}" / name, files)
            seconds = {False: [], True: []}
            for setting in (False, True, True, False):
                (folder / "course_config.py").write_text(f"follow_through = {setting}")
                seconds[setting].append(timed(folder, f"autograder grade {name} --force"))
            row(f"{STUDENTS} with {title}", "off", min(seconds[False]), min(seconds[True]))


if __name__ == "__main__":
    main(*sys.argv[1:])
