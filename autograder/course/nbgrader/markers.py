"""The comments that mark solutions, hidden tests and mark schemes, as a course spells them."""

import difflib
import re
from typing import NamedTuple

from nbgrader import preprocessors as steps

from autograder.course.folder import Course


class Markers(NamedTuple):
    scheme: tuple[str, str]
    solution: tuple[str, str]
    hidden: tuple[str, str]

    def worked(self, source: str) -> str:
        """Return an answer as `solutions/` shows it: no markers, and no mark scheme."""
        rows = region(self.scheme).sub("", source).split("\n")
        return "\n".join(row for row in rows if not any(mark in row for mark in self.solution))

    def refuse_broken(self, source: str, released: str) -> None:
        """nbgrader takes a mistyped marker for ordinary text, and hands out what it was to hide."""
        known = [mark.strip("# ").upper() for pair in self for mark in pair]
        for row in released.split("\n"):
            if difflib.get_close_matches(row.strip("#= \t").upper()[:80], known, 1, 0.88):
                raise ValueError(f"`{row.strip()}` looks like a mistyped marker. Correct it.")
        for begin, end in self:
            if source.count(end) > source.count(begin) and end not in begin:
                raise ValueError(f"it has `{end}` without `{begin}`. Add it.")


def markers_of(course: Course) -> Markers:
    scheme, solution, hidden = (
        step(config=course.config)
        for step in (steps.ClearMarkScheme, steps.ClearSolutions, steps.ClearHiddenTests)
    )
    return Markers(
        (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
        (solution.begin_solution_delimeter, solution.end_solution_delimeter),
        (hidden.begin_test_delimeter, hidden.end_test_delimeter),
    )


def region(pair: tuple[str, str]) -> re.Pattern[str]:
    """Return the pattern of a marked region. Its one group is the text between the markers."""
    begin, end = map(re.escape, pair)
    return re.compile(rf"^[^\n]*{begin}[^\n]*\n(.*?)^[^\n]*{end}[^\n]*\n?", re.S | re.M)
