"""Reads the code blocks of docs/authors.md as one assignment."""

import re

from authoring import answer, check, locked, written
from harness import ROOT, make_course

from autograder.roles import checked_names

PAGE = ROOT / "docs/authors.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# source/lab/(\S+)\n")
POINTS = 4


def read_page():
    """Return the cells and the files. A block's text says which kind it is."""
    blocks = BLOCK.findall(PAGE.read_text())
    cells, files = [], {}
    for number, (language, code) in enumerate(blocks):
        if path := FILE.match(code):
            files[path[1]] = code
        elif language == "markdown":
            cells.append(written(f"written_{number}", POINTS, code))
        elif code.startswith("%%check"):
            cells.append(check(f"check_{checked_names(code)[0]}", POINTS, code))
        elif code.startswith("assert"):
            cells.append(check(f"plain_{number}", POINTS, code))
        elif "BEGIN SOLUTION" in code:
            following = blocks[number + 1][1]
            is_checked = following.startswith("%%check")
            name = checked_names(following)[0] if is_checked else f"answer_{number}"
            cells.append(answer(name, code))
        else:
            cells.append(locked(f"given_{number}", code))
    return cells, files


def make_recipes(folder):
    cells, files = read_page()
    make_course(folder, cells, limits={})
    for name, text in files.items():
        (folder / "source/lab" / name).write_text(text)
    return folder
