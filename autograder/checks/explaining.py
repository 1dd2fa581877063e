"""Puts the exception that ended a test into words."""

import os
import re
from typing import Any

import pytest

from autograder.checks.advising import on_variable
from autograder.checks.failure import Failure, Unanswered
from autograder.checks.lacking import lacking
from autograder.checks.remote import Link
from autograder.checks.remote.handles import known
from autograder.checks.remote.link import STUB

MAX_REASON = 2000
OTHER_FORM = "The result does not have the form that the exercise describes."
NO_FILE = "The test looked for a file that your code did not write."
NO_RESULT = "A result is None. Is a `return` missing?"
PYTEST_REMARKS = re.compile(
    r"\n *Use -v to get more diff|, use '-vv' to show|\n *\(pytest_assertion plugin: (?s:.*)"
)
THROUGH_FIXTURE = re.compile(r"(\n *\+ +(?:where|and) .* = )notebook\.")
SAYS_NOTHING = re.compile(r"\n *\+ +(?:where|and) +(\w+) = \1$", re.MULTILINE)


def as_stub(problem: BaseException, student: Link) -> BaseException:
    """Return the failure of a blank answer in place of its exception, and any other as it is."""
    if any(it.error is problem and it.kind == "NotImplementedError" for it in student.origins):
        return Unanswered.with_hint(STUB)
    return problem


def explain(problem: BaseException, student: Link) -> dict[str, Any]:
    """Return the fields of an `Outcome`."""
    origin = next((it for it in reversed(student.origins) if it.error is problem), None)
    if isinstance(problem, Failure):
        said = {"reason": problem.reason, "hint": problem.hint}
    elif isinstance(problem, (AssertionError, pytest.fail.Exception)) and not (
        origin and origin.raised_there
    ):
        said = {"reason": _for_students(str(problem)[: 2 * MAX_REASON]) or "An assertion failed."}
    elif origin and origin.own:
        reason = f"{origin.kind}: {origin.message}"
        return {"reason": reason, "error": origin.kind, "line": origin.line}
    elif origin:
        reason = f"The test could not use the result. {origin.kind}: {origin.message}"
        said = {"reason": reason, "hint": _lacking(problem, student) or OTHER_FORM}
    elif isinstance(problem, FileNotFoundError):
        name = os.path.basename(str(problem.filename or problem))
        said = {"reason": f"There is no file {name!r}.", "hint": NO_FILE}
    elif type(problem) is NameError and problem.name:
        said = {"reason": f"NameError: {problem}. {on_variable(problem.name)}"}
    elif hint := _lacking(problem, student):
        said = {"reason": f"TypeError: {problem}. {hint}", "hint": hint}
    elif isinstance(problem, Warning):  # the test turned warnings into errors
        said = {"reason": f"{type(problem).__name__}: {problem}", "hint": "There was a warning."}
    else:
        lacks_result = student.gave_none and isinstance(problem, (TypeError, AttributeError))
        hint = NO_RESULT if lacks_result else OTHER_FORM
        said = {"reason": f"{type(problem).__name__}: {problem}", "hint": hint}
    return {**said, "reason": said["reason"][:MAX_REASON]}


def _lacking(problem: BaseException, student: Link) -> str:
    mirrors = student.reader.classes.mirrors.values() if type(problem) is TypeError else ()
    own = {it.name: it for it in map(known, mirrors) if it.module == "__main__"}
    return lacking(str(problem), own) if own else ""


def _for_students(text: str) -> str:
    """Return pytest's account of an assertion, without its own remarks and the fixtures' name."""
    text = THROUGH_FIXTURE.sub(r"\1", PYTEST_REMARKS.sub("", text))
    return SAYS_NOTHING.sub("", text).strip()


def unknown_barred(notebook: Link) -> str:
    """Return what is wrong with a check's `barred`, as the end of a sentence; else nothing."""
    request = {"op": "unknown_names", "names": notebook.barred}
    if names := notebook.barred and notebook.tell(request):
        return (
            f"bars {names[0]!r}, which is no function, class or installed package. "
            'Write the name in full, as in "numpy.dot", "sorted" or "list.sort".'
        )
    return ""
