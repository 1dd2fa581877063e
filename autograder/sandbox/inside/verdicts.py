"""How a plain test cell can fail without raising: by its last value, or by complaining."""

import contextlib
import logging
import numbers
import sys
import traceback
from typing import Any

from autograder.sandbox.inside.origins import Origins

BYSTANDERS = {"warnings", "_py_warnings", "tqdm"}


def verdict(value: Any) -> dict[str, Any]:
    """Return what the last value of a test cell says, where its text would mislead nbgrader."""
    kind = type(value)
    if kind.__name__ == "TestProgram":
        value, kind = value.result, type(value.result)
    if kind.__module__.startswith("unittest.") and hasattr(value, "wasSuccessful"):
        return {"truth": bool(value.wasSuccessful())}
    if kind.__module__ == "doctest" and kind.__name__ == "TestResults":
        return {"truth": not value.failed}
    if kind.__name__ == "ExitCode":
        return {"truth": not value}
    if kind.__name__ in ("bool", "bool_"):
        return {"truth": bool(value)}
    if isinstance(value, numbers.Real):
        with contextlib.suppress(OverflowError):
            return {"number": float(value)}
    return {}


def is_complaint(origins: Origins) -> bool:
    """Return whether what is being written to stderr fails a test, as it does under nbgrader.

    Warnings do not, and nor does anything that an answer writes.
    """
    record = None
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__")).partition(".")[0]
        if module in BYSTANDERS or origins.is_own(frame.f_code.co_filename):
            return False
        if module == "logging":
            record = frame.f_locals.get("record", record)
    if record is None:
        return True
    least = logging.WARNING if origins.is_given(record.pathname) else logging.ERROR
    return bool(record.levelno >= least)
