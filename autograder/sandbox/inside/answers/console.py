"""What an answer prints, warns of and reads while a test calls it."""

import contextlib
import importlib
import io
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from autograder.sandbox.inside.errors import MAX_OUTPUT

MAX_CAPTURED = 2**20  # characters, for a test that reads them
MAX_WARNINGS = 1000


class Console:
    def __init__(self, capture: bool, warn: bool) -> None:
        """A test that captures output, or asks about warnings, gets them in the reply."""
        self.room, self.warn = MAX_CAPTURED if capture else MAX_OUTPUT, warn
        self.capture = capture
        self.written: list[tuple[str, str]] = []
        self.warnings: list[tuple[type, str]] = []
        self.records: list[tuple[str, int, str]] = []

    def write(self, stream: str, text: str) -> None:
        if self.room > 0 and text:
            self.written.append((stream, text[: self.room]))
            self.room -= len(text)

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = {}
        if self.written:
            report["output"] = "".join(text for _, text in self.written)[:MAX_OUTPUT]
        for name in ("stdout", "stderr") if self.capture else ():
            report[name] = "".join(text for stream, text in self.written if stream == name)
        return {**report, "records": self.records} if self.records else report

    @contextlib.contextmanager
    def attached(self, replaced: Mapping[str, Any]) -> Iterator[None]:
        """`replaced` holds what the test has put in the place of names such as `sys.stdin`."""
        replaced = {name: Stream(self, name) for name in ("sys.stdout", "sys.stderr")} | {
            **({"builtins.input": _input_from_stdin} if "sys.stdin" in replaced else {}),
            **replaced,
        }
        before = []
        with warnings.catch_warnings():
            warnings.simplefilter("always" if self.warn else "ignore")
            warnings.showwarning = self._note_warning
            for path, value in replaced.items():
                module, name = path.split(".")
                owner = sys.modules.get(module) or importlib.import_module(module)
                before.append((owner, name, getattr(owner, name)))
                setattr(owner, name, value)
            try:
                yield
            finally:
                for owner, name, value in before:
                    setattr(owner, name, value)

    @contextlib.contextmanager
    def logging_at(self, levels: Mapping[str, int]) -> Iterator[None]:
        """Keep what is logged, with the levels that the test has given to loggers."""
        root, handler = logging.getLogger(), logging.Handler()
        handler.emit = self._note_record  # type: ignore[method-assign]
        before = {logger: logger.level for logger in map(logging.getLogger, levels)}
        handlers, root.handlers = root.handlers, [handler]
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level if name else min(level, root.level))
        try:
            yield
        finally:
            root.handlers = handlers
            for logger, level in before.items():
                logger.setLevel(level)

    def _note_record(self, record: logging.LogRecord) -> None:
        if len(self.records) < MAX_WARNINGS:
            with contextlib.suppress(Exception):  # as `logging` does with a broken format
                self.records.append((record.name, record.levelno, record.getMessage()[:MAX_OUTPUT]))

    def _note_warning(self, message: Any, category: type, *place: Any, **options: Any) -> None:
        if self.warn and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append((category, str(message)[:MAX_OUTPUT]))


class Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, console: Console, path: str) -> None:
        self.console, self.name = console, path.removeprefix("sys.")
        self.replaced = getattr(sys, self.name)

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self.console.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self.replaced.fileno())

    def close(self) -> None:
        """Closing a stream must not change a score."""


def _input_from_stdin(prompt: object = "") -> str:
    """Do as Python's own `input` does. A kernel's asks the browser instead."""
    sys.stdout.write(str(prompt))
    line = sys.stdin.readline()
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")
