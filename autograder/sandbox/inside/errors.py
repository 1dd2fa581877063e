"""An exception of the notebook's code, as plain data."""

import builtins
import linecache
import traceback
from collections.abc import Callable
from typing import Any

MAX_OUTPUT = 2000


def describe_error(error: BaseException, is_own: Callable[[Any], bool]) -> dict[str, Any]:
    """Return the nearest built-in type, the message, and the last line of the student's own."""
    kind = next(k for k in type(error).__mro__ if getattr(builtins, k.__name__, None) is k)
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if is_own(frame)
    ]
    try:
        message = str(error)[:MAX_OUTPUT]
    except Exception:
        message = ""
    found = {"error": kind.__name__, "message": message, "line": lines[-1] if lines else ""}
    return {**found, "unsupported": True} if _needs_host(error) else found


def _needs_host(error: BaseException) -> bool:
    """Return whether multiprocessing was refused a semaphore or a socket."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [str(frame.f_globals.get("__name__")) for frame in frames[-3:]]
    refused = isinstance(error, (PermissionError, EOFError))
    return refused and any(module.startswith("multiprocessing.") for module in modules)
