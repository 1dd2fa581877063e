"""A judge's process: takes an assignment, then jobs, on its standard input, until that closes.

Its argument is the descriptor of the shelf that it shares with the other judges.
"""

import contextlib
import os
import re
import resource
import select
import sys
import threading
import time
import traceback
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from autograder.judge.execution.shelf import Shelf
from autograder.judge.workers.pool import Job
from autograder.records import Assignment, Graded, Result
from autograder.sandbox.outside.kernels import find_kernel
from autograder.sandbox.outside.process import ForkServer, SandboxError

if TYPE_CHECKING:
    from autograder.checks.runner import Suite

IMPORT = re.compile(r"^[ \t]*(?:import ([\w., ]+)|from ([\w.]+) import \(?([\w, ]*))", re.MULTILINE)


def imports(assignment: Assignment, kernel: str) -> list[str]:
    """Return the modules that the source imports, for the fork server to load once."""
    paths = [*assignment.files, *assignment.source.exercise_files]
    local = {re.split(r"[./]", name)[0] for name in paths}
    code = [
        cell.source
        for notebook in assignment.source.notebooks
        for cell in notebook.cells
        if notebook.kernel == kernel and cell.cell_type == "code" and cell.role != "check"
    ]
    code += [
        it.decode(errors="replace") for name, it in assignment.files.items() if name.endswith(".py")
    ]
    names = ["nbformat"] if any(".ipynb" in it for it in code) else []  # `%run` needs it
    for modules, package, parts in IMPORT.findall("\n".join(code)):
        found = [part.split()[0] for part in (modules or parts).split(",") if part.strip()]
        names += [package, *(f"{package}.{part}" for part in found)] if package else found
    return [name for name in dict.fromkeys(names) if name.split(".")[0] not in local]


def _for_students(assignment: Assignment) -> Assignment:
    """Leave out stray copies of solutions. `release` refuses them, but `grade` can run without."""
    files = {name: it for name, it in assignment.files.items() if b"BEGIN SOLUTION" not in it}
    return replace(assignment, files=files)


def _solved(assignment: Assignment) -> Assignment:
    """Give the reference the folder that `solutions/` has."""
    from autograder.judge.notebook.versions import version, worked

    return replace(assignment, files=assignment.files | version(assignment.source, worked))


def serve(connection: Connection, shelf: Shelf) -> None:
    assignment = msgspec.msgpack.decode(connection.recv_bytes(), type=Assignment)
    with contextlib.ExitStack() as stack:
        servers = {}
        for name in {notebook.kernel for notebook in assignment.source.notebooks}:
            servers[name] = ForkServer(find_kernel(name), imports(assignment, name), assignment)
            stack.callback(servers[name].close)
        # Imported only now, so that the servers load their libraries meanwhile.
        from autograder.judge.judge import Judge
        from autograder.judge.scoring.reference import Reference, check_key

        def work(suite: "Suite | None") -> None:
            reference = Reference(_solved(assignment), servers, suite, shelf)
            judge = Judge(_for_students(assignment), servers, reference)
            while True:
                job = msgspec.msgpack.decode(connection.recv_bytes(), type=Job)
                _limit_own_time(assignment.limits.notebook_seconds)
                connection.send_bytes(msgspec.msgpack.encode(judge.do(job)))

        cells = {
            check_key(notebook.name, cell.grade_id): (cell.source, cell.released)
            for notebook in assignment.source.notebooks
            for cell in notebook.cells
            if cell.role == "check"
        }
        if cells:
            from autograder.checks.runner import with_suite

            with_suite(cells, work)
        else:
            work(None)


def _limit_own_time(seconds: float) -> None:
    """Limit the judge's own time.

    A check that never ends kills the judge, which the coordinator reports as our error.
    """
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    if hard == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time() + seconds + 5), hard))


def _die_with(connection: Connection) -> None:
    """Exit when the coordinator is gone.

    The fork servers in turn clean up when their judge is gone.
    """
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLHUP)
    poll.poll()
    os._exit(0)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    connection = Connection(os.dup(sys.stdin.fileno()))
    sys.stdin = open(os.devnull)  # noqa: SIM115  (a check that asks for input must not get a job)
    threading.Thread(target=_die_with, args=[connection], daemon=True).start()
    try:
        serve(connection, Shelf(int(sys.argv[1])))
    except EOFError:
        pass
    except Exception as error:  # the coordinator starts another judge
        reason = str(error) if isinstance(error, SandboxError) else traceback.format_exc(-3)
        connection.send_bytes(
            msgspec.msgpack.encode(Graded(Result("grader error", reason=reason), retry=True))
        )


if __name__ == "__main__":
    main()
