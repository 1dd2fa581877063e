"""Compares how plain tests went for a student and for the solution, to find what was tampered with.

`sandbox/inside/givens.py` and `tampering.py` gather the evidence.
"""

import re
from collections.abc import Iterable

from autograder.judge.execution.requests import is_authors_code, words_in
from autograder.judge.execution.running import Run
from autograder.judge.notebook.outputs import CellReport
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring.reference import Solved
from autograder.records import Cell
from autograder.sandbox.inside.origins import DATA, OWN

# Without one of these in its text, work has no cheap way to make an object that equals anything.
COMPARING = re.compile(
    r"__(eq|ne|[lg][te]|r?sub|contains|array_\w+)__|['\"]__|\bANY\b|[Mm]ock|approx|total_ordering"
)
# A test may replace a tool for its own ends, and fail before it has put it back.
REPLACED = re.compile(r"\.(\w+) *=(?!=)|\bdel [\w.]*\.(\w+)|(?:patch|[sd]e[tl]attr)\b.*?(\w+)['\"]")


def shadowed(rebuilt: Rebuilt, run: Run, solved: Solved) -> dict[str, bool]:
    """Return the names that the author's code uses, and only the student's gave another meaning.

    With each goes whether it became a function of the student's.
    """
    code = "\n".join(it.source for it in rebuilt.notebook.cells if is_authors_code(it))
    used, runs_scripts = words_in(code), "%run" in code
    found: dict[str, bool] = {}
    for position, report in run.reports.items():
        origin = rebuilt.cells[position].origin
        if origin and is_authors_code(origin):
            for name in report.shadowed.keys() - set(solved.rebound.get(origin.id, ())):
                if name in used or (runs_scripts and name.isidentifier()):
                    found[name] = found.get(name, False) or report.shadowed[name]
    return found


def patched(test: Cell, report: CellReport, solved: Solved) -> list[str]:
    """Return the tools that are not what they were when the solution took this test."""
    theirs = solved.report(test)
    tests = "\n".join(it.source for it in solved.notebook.cells if it.role == "test")
    replaced = {name for names in REPLACED.findall(tests) for name in names}
    return [
        name.removeprefix("before ")
        for name, kind in (theirs.tools if theirs else {}).items()
        if kind not in (OWN, DATA) and report.tools.get(name, kind) != kind
        if name.rpartition(".")[2] not in replaced
    ]


def may_agree_with_anything(texts: Iterable[str]) -> bool:
    return any(map(COMPARING.search, texts))
