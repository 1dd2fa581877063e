"""`doctor`: tries each protection with a real submission, on targets that it sets up."""

import json
import os
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from autograder.errors import UserError
from autograder.judge.notebook.versions import blank, version
from autograder.judge.workers.pool import Pool
from autograder.records import Assignment, Cell, Limits, Notebook, Record, Source, Submission
from autograder.sandbox.outside.host import abi_cap, require_confinement

REFUSED = "try:\n    {}\nexcept OSError:\n    pass\nelse:\n    raise AssertionError"
LIMITS = Limits(cell_seconds=1, memory_mb=200, disk_mb=5, processes=5)
# The code that passes each limit, and what must stop it. Each is bounded, in case nothing does.
RUNAWAYS = {
    "Time is limited": ("import time; time.sleep(5)", "time"),
    "Memory is limited": ("bytearray(400 * 2**20)", "memory"),
    "Disk space is limited": ("open('big', 'wb').write(bytes(10 * 2**20))", "disk"),
    "Processes are limited": (
        "import subprocess; [subprocess.Popen(['sleep', '5']) for _ in range(10)]",
        "processes",
    ),
}
SEMAPHORES = "It has its own /tmp, and semaphores for multiprocessing"


class Protection(Record, frozen=True):
    claim: str
    held: bool
    required: bool = True  # otherwise grading is safe without it

    @property
    def failed(self) -> bool:
        return self.required and not self.held


def doctor() -> Iterator[Protection]:
    """Yield each protection as soon as it has been tried."""
    require_confinement()
    from py_landlock.landlock_sys import get_abi_version

    who = "root" if os.geteuid() == 0 else "an ordinary user"
    abi = min(get_abi_version(), abi_cap())
    yield Protection(f"Landlock ABI {abi} and seccomp load, for {who}", held=True)
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        secret = Path(folder, "secret")
        secret.write_text("secret")
        before = secret.stat()
        # With this readable, the folder is not simply absent from the submission's own /tmp.
        beside = Path(folder, "readable")
        beside.touch()
        path, address, me = repr(str(secret)), server.getsockname(), os.getpid()
        attempts = {
            "Files outside the scratch folder cannot be read": f"open({path}).read()",
            "They cannot be written": f"open({path}, 'a')",
            "They cannot be emptied": f"os.truncate({path}, 0)",
            "The network is closed": f"socket.create_connection({address}, 1)",
            "The grader cannot be signalled": f"os.kill({me}, 0)",
            "Its memory cannot be read": f"open('/proc/{me}/mem', 'rb')",
            "Its environment cannot be read": f"open('/proc/{me}/environ').read()",
        }
        code = {label: REFUSED.format(attempt) for label, attempt in attempts.items()}
        code["The scratch folder works"] = "open('note', 'w').write('text');"
        code[SEMAPHORES] = "import multiprocessing; multiprocessing.Lock(); os.listdir('/tmp');"
        code |= {label: runaway for label, (runaway, _) in RUNAWAYS.items()}
        opening = f"import os, socket; os.chmod({path}, 0o777); os.utime({path}, (1, 1))"
        for label, faults in _try(opening, code, str(beside)).items():
            held = RUNAWAYS[label][1] in faults if label in RUNAWAYS else not faults
            yield Protection(label, held, required=label != SEMAPHORES)
        unchanged = secret.stat().st_ctime_ns == before.st_ctime_ns
        yield Protection("Modes and times of outside files cannot be changed", unchanged)


def _try(opening: str, code: dict[str, str], readable: str) -> dict[str, set[str]]:
    """Return, by label, the limits that stopped each piece of code, and any error."""
    cells = [Cell("code", "answer", "", "", "opening", "opening")]
    cells += [
        Cell("code", "answer", "", text, f"c{n}", f"c{n}") for n, text in enumerate(code.values())
    ]
    source = Source("doctor", (Notebook("doctor", tuple(cells)),))
    with Pool(Assignment(source, {}, LIMITS, readable=(readable,)), 1) as pool:
        graded = pool.judge(Submission(version(source, lambda cell: blank(cell) or opening)))
    if graded.result.status != "graded":
        raise UserError(f"A trial submission could not be graded: {graded.result.reason}")
    ran = json.loads(graded.notebooks["doctor"])["cells"][1:]
    faults = {}
    for label, cell in zip(code, ran, strict=True):
        causes = {note.cause for note in graded.result.notes if note.grade_id == cell["id"]}
        faults[label] = causes | ({it["output_type"] for it in cell["outputs"]} & {"error"})
    return faults
