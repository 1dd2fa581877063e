"""What a test has changed around itself, so that the answer finds the same around it."""

import contextlib
import functools
import inspect
import logging
import os
import random
import sys
import time  # noqa: F401  (it must be loaded, for a test to replace its functions)
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

from autograder.checks.remote.handles import about
from autograder.sandbox.inside.answers import entropy
from autograder.wire.standard import typed

# A test that replaces one of these, as `monkeypatch.setattr` does, replaces it for the answer too.
REPLACEABLE = [
    *(f"builtins.{name}" for name in ("input", "print", "open")),
    *("sys.stdin", "time.sleep", "time.time"),
    *(
        f"random.{name}"
        for name in ["random", "randint", "randrange", "uniform", "choice", "sample", "shuffle"]
    ),
]
OWNERS = [(path, sys.modules[path.split(".")[0]], path.split(".")[1]) for path in REPLACEABLE]


class Surroundings:
    """Made just before a test starts, to compare with at each of its requests."""

    seedings = 0  # of the global random generators, by tests

    def __init__(self, with_environment: bool = False) -> None:
        self.environment = dict(os.environ) if with_environment else None  # it is slow to read
        self.streams = sys.stdout, sys.stderr
        self.filters, self.first_filter = warnings.filters, warnings.filters[:1]
        self.handlers = list(logging.root.handlers)
        self.originals = [getattr(owner, name) for _, owner, name in OWNERS]

    def replaced(self) -> dict[str, Any]:
        pairs = zip(OWNERS, self.originals, strict=True)
        return {
            path: getattr(owner, name)
            for (path, owner, name), original in pairs
            if getattr(owner, name) is not original
        }

    def environment_changes(self) -> dict[str, str | None]:
        if self.environment is None:
            return {}
        names = {name for name, _ in self.environment.items() ^ os.environ.items()}
        return {name: os.environ.get(name) for name in sorted(names - {"PYTEST_CURRENT_TEST"})}

    def captures(self) -> bool:
        return sys.stdout is not self.streams[0] or sys.stderr is not self.streams[1]

    def log_levels(self) -> dict[str, int]:
        """Return the levels of the loggers if the test listens to them, as `caplog` does."""
        if logging.root.handlers == self.handlers:
            return {}
        loggers = {**logging.root.manager.loggerDict, "": logging.root}
        levels = {name: getattr(logger, "level", 0) for name, logger in loggers.items()}
        return {name: level for name, level in levels.items() if level or not name}

    def replay(self, reply: dict[str, Any], raised: list[Warning]) -> None:
        """Print, log and warn here as the answer did there, for a test that listens."""
        for name in ("stdout", "stderr") if self.captures() else ():
            if type(reply.get(name)) is str and reply[name]:
                getattr(sys, name).write(reply[name])
        with contextlib.suppress(TypeError, ValueError):
            for name, level, text in reply.get("records", ()) if self.log_levels() else ():
                parts = typed(name, str), typed(level, int), "", 0, typed(text, str)
                logging.root.handle(logging.LogRecord(*parts, None, None))
        for warning in raised:
            warnings.warn_explicit(warning, type(warning), "the notebook", 0)

    def hears_warnings(self) -> bool:
        return warnings.filters is not self.filters or warnings.filters[:1] != self.first_filter


def random_state() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()


@contextlib.contextmanager
def prepared_for_checks() -> Iterator[None]:
    """Notice when a test seeds a global generator, and let `inspect.getsource` take a handle."""

    def counted(seed: Callable[..., None]) -> Callable[..., None]:
        def counting(*args: Any, **kwargs: Any) -> None:
            Surroundings.seedings += 1
            seed(*args, **kwargs)

        return functools.wraps(seed)(counting)

    def getsource(value: Any, stock: Any = inspect.getsource) -> Any:
        it = about(value)
        return it.link.do("source", value) if it else stock(value)

    state = random_state()
    with (
        mock.patch.object(random, "seed", counted(random.seed)),
        mock.patch.object(np.random, "seed", counted(np.random.seed)),
        mock.patch.object(np.random.bit_generator, "randbits", entropy.numpy_bits),
        mock.patch.object(inspect, "getsource", getsource),
    ):
        try:
            yield
        finally:  # in a kernel, these are the student's too
            random.setstate(state[0])
            np.random.set_state(state[1])
