"""An IPython shell that runs cells as ipykernel does, and keeps their outputs in a list."""

import base64
import contextlib
import errno
import io
import json
import linecache
import numbers
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox.inside.errors import describe_error

MAX_RICH = 8 * 2**20  # of pictures and HTML in one cell
MAX_OUTPUTS = 1000
BYSTANDERS = {"warnings", "_py_warnings", "logging", "tqdm"}
NEEDS_LOOP = re.compile(r"^\S.*asyncio\.(create_task|ensure_future|get_running_loop)", re.MULTILINE)
EXHAUSTED = {errno.EFBIG: "disk", errno.EMFILE: "files", errno.ENOMEM: "memory"}


class Outputs:
    """The outputs of the running cell, in the notebook format, up to the limits."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.low_level: Any = None  # what C code and other programs write to descriptors 1 and 2
        self.start(0)

    def start(self, text_room: int) -> None:
        self.items: list[dict[str, Any]] = []
        self.text_room, self.rich_room = text_room, MAX_RICH
        self.cut = self.clear_next = False

    def take_descriptors(self) -> None:
        self.pid = os.getpid()
        self.low_level = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(self.low_level.fileno(), descriptor)

    def drain(self) -> None:
        with contextlib.suppress(OSError):
            if self.low_level and os.fstat(self.low_level.fileno()).st_size:
                data = os.pread(self.low_level.fileno(), self.text_room + 1, 0)
                self.low_level.truncate(0)
                self._text("stdout", data.decode(errors="replace"))

    def write(self, name: str, text: str) -> None:
        if os.getpid() != self.pid:  # a child of the notebook's, as in multiprocessing
            os.write(1, text.encode(errors="replace"))
        elif self.text_room:
            self.drain()
            self._text(name, text)
        else:
            self.cut = True

    def add(self, output: dict[str, Any]) -> None:
        self.drain()
        self._clear_if_due()
        size = len(json.dumps(output))
        if size > self.rich_room or len(self.items) >= MAX_OUTPUTS:
            self.cut = True
        else:
            self.rich_room -= size
            self.items.append(output)

    def clear(self) -> None:
        self.text_room += sum(len(part) for item in self.items for part in item.get("text", ()))
        self.items, self.rich_room, self.clear_next = [], MAX_RICH, False

    def finish(self) -> list[dict[str, Any]]:
        self.drain()
        return [{**it, "text": "".join(it["text"])} if "text" in it else it for it in self.items]

    def _clear_if_due(self) -> None:
        if self.clear_next:
            self.clear()

    def _text(self, name: str, text: str) -> None:
        self._clear_if_due()
        kept = text[: self.text_room]
        self.text_room -= len(kept)
        self.cut |= len(kept) < len(text)
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"].append(kept)
        elif kept and len(self.items) < MAX_OUTPUTS:
            self.items.append({"output_type": "stream", "name": name, "text": [kept]})


class CapturedStream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if self.name == "stderr" and text:
            self.shell.note_complaint()
        self.shell.outputs.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2

    def close(self) -> None:
        """Stay open, because later cells still need the stream."""


def _bundle(data: dict[str, Any], metadata: dict[str, Any] | None) -> dict[str, Any]:
    def as_text(value: object) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)

    text = json.dumps({"data": data, "metadata": metadata or {}}, default=as_text, skipkeys=True)
    return dict(json.loads(text))


class Publisher(DisplayPublisher):
    shell: "Shell"

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        name, bundle = (options.get("transient") or {}).get("display_id"), _bundle(data, metadata)
        if options.get("update"):
            for item in self.shell.outputs.items:
                if name and item.get("display") == str(name):
                    item.update(bundle)
        else:
            self.shell.outputs.add({"output_type": "display_data", "display": str(name), **bundle})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear_next = wait
        if not wait:
            self.shell.outputs.drain()
            self.shell.outputs.clear()


class Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook has no prompts in its output."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.outputs.add({"output_type": "execute_result", **_bundle(format_dict, md_dict)})

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    kernel = None  # pandas and others look for this to tell a notebook from a terminal
    under_grader = True

    @classmethod
    def create(cls) -> "Shell":
        cls.__name__ = cls.__qualname__ = "ZMQInteractiveShell"  # how libraries spot a notebook
        config = Config(HistoryManager={"enabled": False})
        shell: Shell = cls.instance(
            config=config, display_pub_class=Publisher, displayhook_class=Hook, display_page=True
        )
        shell.outputs = Outputs()
        shell.streams = {name: CapturedStream(shell, name) for name in ("stdout", "stderr")}
        shell.cell_files = set()
        shell.request = {}
        return shell

    outputs: Outputs
    streams: dict[str, CapturedStream]
    cell_files: set[str]  # under which the cells' code is compiled, except for test cells
    request: dict[str, Any]
    progress: int | None = None  # a pipe that gets a byte as each statement starts
    figures = 0
    statement = depth = 0
    complained = False

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Run one cell, without the statements that `request` leaves out."""
        for name, stream in self.streams.items():
            if getattr(getattr(sys, name, None), "closed", True):
                setattr(sys, name, stream)
        self.request, self.statement, self.complained = request, 0, False
        self.outputs.start(request["text_room"])
        known = set(linecache.cache) if request["hidden"] else set()
        result = self.run_cell(request["source"], store_history=not request["hidden"])
        if request["hidden"]:  # keep its source out of later tracebacks
            self.execution_count += 1
            for name in set(linecache.cache) - known:
                del linecache.cache[name]
        reply: dict[str, Any] = {"outputs": self.outputs.finish(), "cut": self.outputs.cut}
        error = result.error_before_exec or result.error_in_exec
        if error is not None:
            reply |= describe_error(error, lambda it: it.f_code.co_filename in self.cell_files)
            reply["exhausted"] = exhausted(error)
        return {**reply, **_verdict(result.result), "complained": self.complained}

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        if not self.depth:  # and not, say, the body of a `%%capture` cell
            number, until = self.statement, self.request["until"]
            self.statement += 1
            if self.progress is not None:
                with contextlib.suppress(OSError):
                    os.write(self.progress, b".")
            if number in self.request["skip"] or (until is not None and number >= until):
                return False
        if not self.request["test"]:
            self.cell_files.add(code_obj.co_filename)
        self.depth += 1
        try:
            return bool(await InteractiveShell.run_code(self, code_obj, result, async_=async_))
        finally:
            self.depth -= 1

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """ipykernel's loop is always running. Ours runs for the cells that look for it."""
        if "await" in raw_cell or "async " in raw_cell:
            return bool(InteractiveShell.should_run_async(self, raw_cell, **options))
        return bool(NEEDS_LOOP.search(raw_cell))

    def note_complaint(self) -> None:
        """Under nbgrader a test may fail by writing to stderr. Warnings and answers may not."""
        if self.request.get("test") and not self.complained:
            self.complained = not any(
                frame.f_code.co_filename in self.cell_files
                or str(frame.f_globals.get("__name__")).partition(".")[0] in BYSTANDERS
                for frame, _ in traceback.walk_stack(sys._getframe())
            )

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        # IPython's own tracebacks take longer to format than most notebooks take to run.
        _, error, trace = exc_tuple or sys.exc_info()
        if error is None:
            return
        if isinstance(error, UsageError):
            self.show_usage_error(error)
            return
        while trace and trace.tb_frame.f_globals is not self.user_global_ns:
            trace = trace.tb_next
        lines = "".join(traceback.format_exception(type(error), error, trace, limit=-20))
        self.outputs.add(
            {
                "output_type": "error",
                "ename": type(error).__name__,
                "evalue": describe_error(error, lambda frame: False)["message"],
                "traceback": lines[-10_000:].splitlines(),
            }
        )

    def showsyntaxerror(self, filename: Any = None, running_compiled_code: bool = False) -> None:
        self.showtraceback()

    def _tee(self, channel: str) -> Any:
        return contextlib.nullcontext()  # IPython would keep a copy of all that is printed

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)
        done = subprocess.run(command, shell=True, executable=shutil.which("bash"), check=False)
        self.user_ns["_exit_code"] = done.returncode

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, because there is no screen."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return InteractiveShell.enable_matplotlib(self, "inline")

    def ask_exit(self) -> None:
        """`exit()` must not cost the rest of the notebook."""


def exhausted(error: BaseException) -> str:
    """Return which limit, if any, an exception says was reached."""
    if isinstance(error, MemoryError):
        return "memory"
    return EXHAUSTED.get(error.errno or 0, "") if isinstance(error, OSError) else ""


def _verdict(value: Any) -> dict[str, Any]:
    """Return what the last value of a test cell says, where its text would mislead nbgrader."""
    kind = type(value)
    if kind.__name__ == "TestProgram":
        value, kind = value.result, type(value.result)
    if kind.__module__.startswith("unittest.") and hasattr(value, "wasSuccessful"):
        return {"truth": bool(value.wasSuccessful())}
    if kind.__name__ == "ExitCode":
        return {"truth": not value}
    if kind.__name__ in ("bool", "bool_"):
        return {"truth": bool(value)}
    if isinstance(value, numbers.Real):
        with contextlib.suppress(OverflowError):
            return {"number": float(value)}
    return {}
