"""The Python environment that a source notebook's kernelspec names."""

import json
import os
import shutil
import site
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_path

from autograder.errors import UserError

# Variables that decide which libraries load and how they compute. No other is passed on.
INHERITED = ("PYTHONPATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ONE_THREAD = dict.fromkeys(
    [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")]
    + ["VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"],
    "1",
)
LIST_LIBRARIES = """
import os, sys
print("python-%d.%d.%d" % sys.version_info[:3])
for entry in sys.path[1:]:
    for name in os.listdir(entry) if os.path.isdir(entry) else ():
        if name.endswith((".dist-info", ".egg-info")):
            print(name.rpartition(".")[0].lower())
"""


@dataclass(frozen=True)
class Kernel:
    command: tuple[str, ...]  # starts its interpreter
    environment: dict[str, str]

    def libraries(self) -> list[str]:
        """Return its Python and each installed distribution, with versions."""
        command = [*self.command, "-c", LIST_LIBRARIES]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"{self.command[0]} does not start: {done.stderr.strip()[-300:]}")
        return sorted(set(done.stdout.split()))


def find_kernel(name: str) -> Kernel:
    files = [Path(folder, name.lower(), "kernel.json") for folder in jupyter_path("kernels")]
    file = next(filter(Path.is_file, files), None)
    if file is None and name not in ("python3", "python"):
        raise UserError(
            f"The source notebook asks for the kernel {name!r}, which is not installed here. "
            "Choose another kernel and save the notebook, or install this one with "
            f"`python -m ipykernel install --user --name {name}`."
        )
    spec: Any = json.loads(file.read_bytes()) if file else {"argv": ["python", "-m"]}
    argv = spec["argv"]
    if spec.get("language", "python").lower() != "python" or "-m" not in argv:
        raise UserError(
            f"{file}: the kernel {name!r} is not a Python kernel that starts with "
            "`python -m ...`. autograder grades only those: use stock nbgrader for this assignment."
        )
    here = ("python", "python3", f"python3.{sys.version_info.minor}")  # as Jupyter reads them
    program = sys.executable if argv[0] in here else shutil.which(argv[0])
    if program is None:
        raise UserError(f"{file}: {argv[0]} does not exist. Install the kernel {name!r} again.")
    environment = {
        **{variable: os.environ[variable] for variable in INHERITED if variable in os.environ},
        "PATH": os.pathsep.join([os.path.dirname(program), "/usr/local/bin", "/usr/bin", "/bin"]),
        "PYTHONUSERBASE": site.getuserbase(),
        **{key: os.path.expandvars(value) for key, value in spec.get("env", {}).items()},
        **ONE_THREAD,
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "JOBLIB_MULTIPROCESSING": "0",  # same results; each core has its own submission already
        "MALLOC_ARENA_MAX": "1",  # or each thread takes 64 MB of the memory limit
        # Reuse freed memory: in a fresh fork, each new page costs a fault.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
        "PIP_NO_INDEX": "1",  # fail at once, instead of waiting for a network
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    return Kernel((program, *argv[1 : argv.index("-m")]), environment)
