"""Limits what an answer can make a test compute in the judge, as by returning a vast expression."""

import contextlib
import resource
import signal
import sys
from collections.abc import Iterator
from types import FrameType

from autograder.checks.failure import Failure
from autograder.checks.remote import Link
from autograder.checks.remote.lending import CHECK_MODULES

AGAIN = 0.1  # seconds, in case the test catches the failure or cannot be stopped just then
LEAST_MB = 2048
TOO_SLOW = "The test ran out of time over what your code gave it. Is a result vast, or endless?"


@contextlib.contextmanager
def own_limits(student: Link, seconds: float, memory_mb: int) -> Iterator[None]:
    """Fail the running test once it has computed for `seconds`; never, if that is 0."""

    def stop(number: int, frame: FrameType | None) -> None:
        student.overran = True
        student.fatal = student.fatal or Failure.with_hint(TOO_SLOW)
        if _is_in_test(frame):
            raise student.fatal

    limits = soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if sys.platform == "linux" and soft == resource.RLIM_INFINITY:
        with open("/proc/self/statm") as sizes:
            mapped = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + max(LEAST_MB, memory_mb) * 2**21, hard))
    handler = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def _is_in_test(frame: FrameType | None) -> bool:
    """Return whether an exception here would end the test, and leave no message half sent."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(CHECK_MODULES):
            return frame.f_code.co_name != "<module>"
        if module.startswith(("autograder.judge", "autograder.sandbox.outside")):
            return False
        frame = frame.f_back
    return False
