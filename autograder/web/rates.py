"""Limits on how often one person may ask for something."""

import contextlib
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from starlette.exceptions import HTTPException

REQUESTS_A_MINUTE = 600
SIGN_INS_AN_HOUR = 30
AT_ONCE = 8  # requests
UPLOADS_AT_ONCE = 2


class Rates:
    """The keys name people who have signed in, so a stranger cannot make these grow."""

    def __init__(self) -> None:
        self._times: dict[object, deque[float]] = defaultdict(deque)
        self._open, self._lock = Counter[object](), threading.Lock()

    def count(self, key: object, most: int, seconds: int) -> None:
        with self._lock:
            times, now = self._times[key], time.monotonic()
            while times and times[0] < now - seconds:
                times.popleft()
            if len(times) >= most:
                raise _too_many(int(times[0] + seconds - now) + 1)
            times.append(now)

    @contextlib.contextmanager
    def at_once(self, key: object, most: int) -> Iterator[None]:
        """For the server's own thread only."""
        if self._open[key] >= most:
            raise _too_many(5)
        self._open[key] += 1
        try:
            yield
        finally:
            self._open[key] -= 1


def _too_many(seconds: int) -> HTTPException:
    text = f"That is too many requests, so this one was not taken. Try again in {seconds} seconds."
    return HTTPException(429, text, {"Retry-After": str(seconds)})
