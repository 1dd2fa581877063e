"""The `autograder` command. Each command imports its own code, so that `--help` is quick."""

import io
import logging
import sys

from autograder.cli import author, instructor, student, ta  # noqa: F401  (each adds its commands)
from autograder.cli.app import app, say
from autograder.errors import UserError


class _Remarks(logging.Handler):
    """Operations log what a user should know, though it is no part of what they asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self.said:
            self.said.add(text)
            say(text, err=True)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe may not take every student's name
        sys.stdout.reconfigure(errors="replace")
    # An optional IRI checker, which notebooks do not need, is half the cost of nbgrader's import.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    log = logging.getLogger("autograder")
    log.handlers, log.propagate = [_Remarks()], False
    try:
        app(prog_name="autograder")
    except UserError as error:
        say(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        say(
            f"Error: {where}{error.strerror or error}. Put that right, then run this again.",
            err=True,
        )
        sys.exit(1)
