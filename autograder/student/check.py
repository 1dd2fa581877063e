"""A student's notebook, run from a clean start in a real kernel, on any operating system."""

import itertools
import logging
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder.course.files import walk
from autograder.errors import UserError
from autograder.records import Limits
from autograder.roles import AUTOMATIC, is_check_text, role_of

MAX_COPY_MB = 1024
_SKIPPED = (".*", "__pycache__", "feedback", "venv")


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


def check(path: Path, seconds: int, say: Callable[[str], None]) -> bool:
    """Say how each check goes. True if all pass, and no other cell fails."""
    from jupyter_client.kernelspec import KernelSpecManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    notebook = read_notebook(path)
    checks = [i for i, cell in enumerate(notebook.cells) if _is_check(cell)]
    passed: set[int] = set()
    errors: list[int] = []
    running = [0]

    def started(cell: Any, cell_index: int) -> None:
        running[0] = cell_index

    def finished(cell: Any, cell_index: int, execute_reply: dict[str, Any]) -> None:
        reply = execute_reply["content"]
        if reply["status"] == "ok":
            passed.add(cell_index)
        elif cell_index not in checks:
            errors.append(cell_index)
        for line in _report(cell, cell_index, reply):
            say(line)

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
            client.execute()
        except (CellTimeoutError, DeadKernelError) as error:
            slow = f"ran for over {seconds} s (see --timeout)"
            problem = slow if isinstance(error, CellTimeoutError) else "crashed Python"
            errors.append(running[0])
            name = _name(notebook.cells[running[0]], running[0])
            say(f"✗ {name} {problem}. The rest did not run.")
    good = len(passed.intersection(checks))
    others = f" Other cells that failed: {len(errors)}." if errors else ""
    say(f"\n{path.name}: {good} of {len(checks)} checks passed.{others}")
    say("Only the visible tests ran. Grading adds hidden tests, and staff mark written answers.")
    return good == len(checks) and not errors


def _is_check(cell: Any) -> bool:
    is_test = role_of(cell.metadata, cell.source) in AUTOMATIC
    return cell.cell_type == "code" and (is_test or is_check_text(cell.source))


def _report(cell: Any, index: int, reply: dict[str, Any]) -> list[str]:
    shown = [out.data.get("text/plain", "") for out in cell.outputs if "data" in out]
    panels = [text for text in shown if re.match("[✓✗!] ", text)]
    if _is_check(cell) and panels:
        return panels
    if reply["status"] == "ok":
        return [f"✓ {_name(cell, index)}"] * _is_check(cell)
    message = str(reply.get("evalue", ""))[:500]
    return [f"✗ {_name(cell, index)} raised {reply.get('ename')}{': ' * bool(message)}{message}"]


def _name(cell: Any, index: int) -> str:
    first_line = cell.source.strip().partition("\n")[0][:50]
    return label(cell) or f"cell {index + 1} ({first_line})"


def _copy_folder(folder: Path, scratch: Path) -> None:
    """The data beside the notebook, so that the run can neither change nor delete it."""
    most = Limits().files
    entries = itertools.islice(walk(folder, _SKIPPED, follow_links=True), most + 1)
    listed = list(entries)
    files = [(name, entry) for name, entry in listed if entry.is_file()]
    if len(listed) > most or sum(entry.stat().st_size for _, entry in files) > MAX_COPY_MB * 2**20:
        raise UserError(
            f"{folder} holds over {most} files or {MAX_COPY_MB} MB, too much to copy for a clean "
            "run. Give the notebook and its data a folder of their own."
        )
    for name, entry in files:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(entry, scratch / name)
