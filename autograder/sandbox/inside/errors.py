"""An exception of the notebook's code, as plain data."""

import builtins
import linecache
import sys
import traceback
from collections.abc import Callable
from typing import Any

MAX_OUTPUT = 2000
ERROR_EVENT = "autograder.error"  # under the grader, `noticing` looks for a refusal in the error

exercise_files: list[str] = []  # under the grader, those that hold the student's answers


def describe_error(error: BaseException, is_own: Callable[[Any], bool]) -> dict[str, Any]:
    """Return the nearest built-in type, the message, and the last line of the student's own."""
    kind = next(k for k in type(error).__mro__ if getattr(builtins, k.__name__, None) is k)
    ends = tuple(f"/work/{name}" for name in exercise_files)
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if is_own(frame) or frame.f_code.co_filename.endswith(ends)
    ]
    try:
        message = str(error)[:MAX_OUTPUT]
    except Exception:
        message = ""
    sys.audit(ERROR_EVENT, error)
    return {"error": kind.__name__, "message": message, "line": lines[-1] if lines else ""}
