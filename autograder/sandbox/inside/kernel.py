"""Stands in for ipykernel's kernel, so that code finds itself in a notebook, as it does in Jupyter.

No browser is there to talk to. What would need one is a refusal.
"""

import contextlib
import importlib
import logging
import os
import platform
from typing import Any

from autograder.sandbox.refusals import Refusal

SHELL_MODULE = "ipykernel.zmqshell"
CONNECTION_FILE = "/run/jupyter/kernel-graded.json"  # there is none: `noticing` looks out for it
PROBES = ("__", "_repr_", "_ipython_")  # Python and IPython try such names on any object


def pass_for_ipykernels(shell_class: type) -> None:
    """Code spots a notebook by the shell's class, by the loaded modules, or by the environment."""
    shell_class.__name__ = shell_class.__qualname__ = "ZMQInteractiveShell"
    shell_class.__module__ = SHELL_MODULE
    with contextlib.suppress(ImportError):
        vars(importlib.import_module(SHELL_MODULE))["ZMQInteractiveShell"] = shell_class
    os.environ["JPY_PARENT_PID"] = str(os.getppid())


class Kernel:
    """What `get_ipython().kernel` gives."""

    implementation = "ipython"
    language_info = {
        "name": "python",
        "version": platform.python_version(),
        "mimetype": "text/x-python",
        "file_extension": ".py",
    }

    def __init__(self, shell: Any) -> None:
        self.shell, self.config = shell, shell.config
        self.log = logging.getLogger("IPKernelApp")

    @property
    def execution_count(self) -> int:
        return int(self.shell.execution_count)

    @property
    def comm_manager(self) -> Any:
        """Widgets use this one too. Their messages go nowhere."""
        return importlib.import_module("comm").get_comm_manager()

    def get_parent(self, channel: str | None = None) -> dict[str, Any]:
        """Return the message that would have asked for the running cell."""
        header = {"msg_id": f"cell-{self.execution_count}", "msg_type": "execute_request"}
        content = {"code": self.shell.request.get("source", "")}
        return {**header, "header": header, "parent_header": {}, "metadata": {}, "content": content}

    def do_shutdown(self, restart: bool) -> dict[str, Any]:
        """Like `exit()`, this must not cost the rest of the notebook."""
        return {"status": "ok", "restart": restart}

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(PROBES):
            self.shell.note_refusal(Refusal.KERNEL)
        raise AttributeError(f"the kernel has no {name!r} when a notebook is graded")
