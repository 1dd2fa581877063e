"""Times `release` beside commit 22c11a7, and `demo`. Prints a Markdown row for each.

That commit's checks cannot run today's course. So its `release` is compared with ours twice: on its
own course, which is the same work, and with ours on today's course, which has more to prove.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from run import ROOT, row, timed

EARLIER = "commit 22c11a7"


def fresh_copy(course, folder):
    """Return a course in which nothing has been released or stored."""
    shutil.copytree(course / "source", folder / "source")
    for name in ("course_config.py", "nbgrader_config.py"):
        shutil.copy(course / name, folder)
    return folder


def release(folder, options):
    theirs = fresh_copy(options.earlier_course, folder / "theirs")
    first = timed(theirs, f"{options.earlier} release", PYTHONPATH="")
    again = timed(theirs, f"{options.earlier} release", PYTHONPATH="")
    for title, course in {"that commit's": options.earlier_course, "today's": ROOT}.items():
        ours = fresh_copy(course, folder / title)
        row(f"`release` of {title} course", EARLIER, first, timed(ours, "autograder release"))
        row("The same again, nothing changed", EARLIER, again, timed(ours, "autograder release", 3))


def demo(folder, options):
    ours = fresh_copy(ROOT, folder / "ours")
    row("`demo`", "a minute", 60, timed(ours, "autograder demo"))
    row("`demo --all`", "four minutes", 240, timed(ours, "autograder demo --all"))


PARTS = {"release": release, "demo": demo}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--earlier", help=f"the `autograder` command of {EARLIER}")
    parser.add_argument("--earlier-course", type=Path, help=f"a checkout of {EARLIER}")
    options = parser.parse_args()
    if "release" in options.parts and not (options.earlier and options.earlier_course):
        parser.error("`release` needs --earlier and --earlier-course")
    print("| Work | Compared with | Its seconds | Ours | Ratio |\n|---|---|--:|--:|--:|")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch), options)
