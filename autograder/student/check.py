"""A student's notebook, run from a clean start in a real kernel, on any operating system."""

import itertools
import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from autograder.checks.notebook import NotReady
from autograder.checks.panel import SIGNS
from autograder.course.files import walk
from autograder.errors import UserError
from autograder.records import Limits
from autograder.roles import AUTOMATIC, is_check_text, role_of

MAX_COPY_MB = 1024
_SKIPPED = (".*", "__pycache__", "feedback", "venv")

Ending = Literal["finished", "raised", "waited", "not ready", "timed out", "crashed"]


@dataclass(frozen=True)
class CellRun:
    """How one code cell went."""

    name: str
    is_check: bool
    ending: Ending
    panel: str = ""  # what a `%%check` cell showed
    error: str = ""  # the type of the exception that it raised
    message: str = ""
    seconds: int = 0  # the limit that it reached


@dataclass(frozen=True)
class Checked:
    """How a whole notebook went."""

    path: Path
    checks: int
    passed: int
    errors: int  # other cells that failed
    recorded: int = 0  # checks that can say nothing of whether the answer is right
    ready: bool = True  # the computer has what the notebook needs to start

    @property
    def all_well(self) -> bool:
        return self.passed + self.recorded == self.checks and not self.errors


class _NotReady(Exception):
    """Ends a run in which every further cell would fail for the same cause."""


def read_notebook(path: Path) -> Any:
    import nbformat

    content = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):
            return nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    except Exception:  # nbformat raises many kinds
        raise UserError(f"{path} is not a notebook. Open it in Jupyter and save it.") from None


def label(cell: Any) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def check(path: Path, seconds: int, progress: Callable[[CellRun], None]) -> Checked:
    """Run the notebook, and pass each code cell's result to `progress` as soon as it is known."""
    from jupyter_client.kernelspec import KernelSpecManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    notebook = read_notebook(path)
    runs: list[CellRun] = []
    running = 0

    def started(cell: Any, cell_index: int) -> None:
        nonlocal running
        running = cell_index

    def finished(cell: Any, cell_index: int, execute_reply: dict[str, Any]) -> None:
        runs.append(_finished(cell, cell_index, execute_reply["content"]))
        progress(runs[-1])
        if runs[-1].ending == "not ready":
            raise _NotReady

    kernel = notebook.metadata.get("kernelspec", {}).get("name")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _copy_folder(path.resolve().parent, Path(scratch))
        client = NotebookClient(
            notebook,
            kernel_name=kernel if kernel in KernelSpecManager().find_kernel_specs() else "python3",
            timeout=seconds,
            allow_errors=True,
            shutdown_kernel="immediate",
            extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False"],
            resources={"metadata": {"path": scratch}},
            on_cell_start=started,
            on_cell_executed=finished,
            log=logging.Logger("nbclient", logging.CRITICAL),
        )
        try:
            # As under Validate, a failed check and an unfinished cell then end in an error.
            client.execute(env={**os.environ, "NBGRADER_EXECUTION": "validate"})
        except _NotReady:
            pass
        except (CellTimeoutError, DeadKernelError) as error:
            ending: Ending = "timed out" if isinstance(error, CellTimeoutError) else "crashed"
            cell = notebook.cells[running]
            runs.append(CellRun(_name(cell, running), _is_check(cell), ending, seconds=seconds))
            progress(runs[-1])
    ended_well = [it for it in runs if it.is_check and it.ending == "finished"]
    recorded = sum(it.panel.startswith(SIGNS["recorded"]) for it in ended_well)
    return Checked(
        path,
        checks=sum(map(_is_check, notebook.cells)),
        passed=len(ended_well) - recorded,
        recorded=recorded,
        errors=sum(not it.is_check and it.ending != "finished" for it in runs),
        ready=all(it.ending != "not ready" for it in runs),
    )


def _is_check(cell: Any) -> bool:
    is_test = role_of(cell.metadata, cell.source) in AUTOMATIC
    return cell.cell_type == "code" and (is_test or is_check_text(cell.source))


def _finished(cell: Any, index: int, reply: dict[str, Any]) -> CellRun:
    error, message = str(reply.get("ename", "")), str(reply.get("evalue", ""))
    ending: Ending = "finished" if reply["status"] == "ok" else "raised"
    shown = [out.traceback for out in cell.outputs if out.output_type == "error"]
    if error == NotReady.__name__:
        ending = "not ready"
    elif error and shown and len(shown[-1]) == 1 and "\x1b" not in shown[-1][0]:
        ending, message = "waited", shown[-1][0]  # a sentence, and no coloured traceback
    return CellRun(_name(cell, index), _is_check(cell), ending, _panel(cell), error, message[:1000])


def _panel(cell: Any) -> str:
    """Return the text of a `%%check` cell's panel, which is the last HTML that the cell shows."""
    shown = [out.data for out in cell.outputs if "text/html" in out.get("data", {})]
    return str(shown[-1].get("text/plain", "")) if shown and is_check_text(cell.source) else ""


def _name(cell: Any, index: int) -> str:
    first_line = cell.source.strip().partition("\n")[0][:50]
    return label(cell) or f"cell {index + 1} ({first_line})"


def _copy_folder(folder: Path, scratch: Path) -> None:
    """Copy the data beside the notebook, so that the run can neither change nor delete it."""
    most = Limits().files
    listed = list(itertools.islice(walk(folder, _SKIPPED, follow_links=True), most + 1))
    files = [(name, entry) for name, entry in listed if entry.is_file()]
    if len(listed) > most or sum(entry.stat().st_size for _, entry in files) > MAX_COPY_MB * 2**20:
        raise UserError(
            f"{folder} holds over {most} files or {MAX_COPY_MB} MB, too much to copy for a clean "
            "run. Give the notebook and its data a folder of their own."
        )
    for name, entry in files:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(entry, scratch / name)
