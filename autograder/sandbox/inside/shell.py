"""An IPython shell that runs cells as ipykernel does, and reports on each."""

import ast
import builtins
import contextlib
import errno
import getpass
import os
import re
import shutil
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets import Instance
from traitlets.config import Config

from autograder.sandbox.inside import surroundings, tampering
from autograder.sandbox.inside.errors import describe_error
from autograder.sandbox.inside.givens import DEFINITIONS, Givens
from autograder.sandbox.inside.kernel import CONNECTION_FILE, Kernel, pass_for_ipykernels
from autograder.sandbox.inside.origins import Origins
from autograder.sandbox.inside.outputs import CapturedStream, Hook, Outputs, Publisher
from autograder.sandbox.inside.verdicts import is_complaint, verdict
from autograder.sandbox.refusals import Refusal

NEEDS_LOOP = re.compile(r"^\S.*asyncio\.(create_task|ensure_future|get_running_loop)", re.MULTILINE)
INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt(-get)?)\b.*\binstall\b")
EXHAUSTED = {errno.EFBIG: "disk", errno.EMFILE: "files", errno.ENOMEM: "memory"}
NO_KEYBOARD = "nobody is there to answer input() when a notebook is graded"


class Shell(InteractiveShell):
    """`judge/execution/requests.py` says what a request holds."""

    kernel = Instance(Kernel)
    under_grader = True

    @classmethod
    def create(cls) -> "Shell":
        pass_for_ipykernels(cls)
        surroundings.copy_batches_from_workers()
        config = Config(
            HistoryManager={"enabled": False}, IPKernelApp={"connection_file": CONNECTION_FILE}
        )
        shell: Shell = cls.instance(
            config=config, display_pub_class=Publisher, displayhook_class=Hook, display_page=True
        )
        shell.kernel = Kernel(shell)
        shell.outputs = Outputs(shell.note_refusal)
        shell.streams = {name: CapturedStream(shell, name) for name in ("stdout", "stderr")}
        shell.origins = Origins()
        shell.givens = Givens(shell.user_ns, shell.origins)
        shell.request = {}
        return shell

    outputs: Outputs
    streams: dict[str, CapturedStream]
    origins: Origins
    givens: Givens
    request: dict[str, Any]
    progress: int | None = None  # a pipe that gets a dot as each statement starts, and refusals
    figures = 0
    depth = 0  # of statements within statements, as in the body of a `%%capture` cell
    # About the running cell:
    statement = 0
    sketches: list[bytes]  # of the figures that it left to a painter
    authors: dict[int, ast.stmt]  # the statements that are the author's, by number
    missing: dict[str, ast.stmt]  # the source's definitions that the student's version lacks
    is_authors = False  # whether the running statement is
    shown_error: BaseException | None = None
    complained = asked = False
    exit_code: int | None = None  # of the running statement, if it is a shell command

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Run one cell, without the statements that `request` leaves out."""
        self._begin(request)
        shadowed = self.givens.shadowed() if request["watched"] else {}
        tools = self._tools()
        with contextlib.ExitStack() as stack:
            compared = []
            if request["inspected"]:
                named = [self.user_ns.get(word) for word in request["words"]]
                compared = stack.enter_context(tampering.collecting(self.origins, named))
            if request["test"]:
                stack.enter_context(self._as_for_a_test())
            result = self.run_cell(request["source"], store_history=True)
        for statement in self.missing.values():
            self.givens.make_up_for(statement)
        reply: dict[str, Any] = {"outputs": self.outputs.finish(), "cut": self.outputs.cut}
        reply["sketches"] = self.sketches
        error = result.error_before_exec or result.error_in_exec
        if error is not None:
            reply |= self._describe(error)
        elif request["test"] and self.shown_error is not None:
            reply |= self._describe(self.shown_error) | {"swallowed": True}
        reply["undefined"] = [name for name in request["expected"] if name not in self.user_ns]
        if request["watched"]:
            reply["shadowed"] = shadowed | self.givens.shadowed()
        if request["test"]:
            ends_in_command = result.result is None and self.exit_code is not None
            reply |= verdict(not self.exit_code if ends_in_command else result.result)
            reply["complained"] = self.complained
            reply["tools"] = self._tools() | {f"before {name}": it for name, it in tools.items()}
            reply["agreeable"] = any(map(tampering.agrees_with_anything, compared))
        return reply

    def _begin(self, request: dict[str, Any]) -> None:
        for name, stream in self.streams.items():
            if getattr(getattr(sys, name, None), "closed", True):
                setattr(sys, name, stream)
        builtins.input = getpass.getpass = self._refuse_input  # ipykernel sets its own each time
        self.request, self.statement, self.authors = request, 0, {}
        self.missing = self._definitions(request["definitions"]) if request["definitions"] else {}
        self.shown_error = self.exit_code = None
        self.sketches = []
        self.complained = self.asked = False
        self.givens.guard(request["guarded"], request["rebound"])
        self.outputs.start(request["text_room"])

    @contextlib.contextmanager
    def _as_for_a_test(self) -> Iterator[None]:
        """A verdict must not depend on where the student sends errors, or what they display."""
        theirs, self.ast_node_interactivity = self.ast_node_interactivity, "last_expr"
        try:
            with contextlib.redirect_stderr(self.streams["stderr"]):
                yield
        finally:
            self.ast_node_interactivity = theirs

    def _tools(self) -> dict[str, str]:
        words = self.request["words"]
        return tampering.tools(self, self.givens.originals, words) if words else {}

    def _describe(self, error: BaseException) -> dict[str, Any]:
        about = describe_error(error, lambda it: it.f_code.co_filename in self.origins.own_cells)
        if isinstance(error, SyntaxError) and error.text:
            about["line"] = error.text.strip()
            about["message"] = f"{error.msg} (line {error.lineno})"
        return about | {"exhausted": exhausted(error)}

    def transform_ast(self, node: Any) -> Any:
        """Tell the author's statements from the student's, and guard the author's names."""
        node = InteractiveShell.transform_ast(self, node)
        if not self.request.get("watched") or not isinstance(node, ast.Module):
            return node
        if self.depth:
            if self.is_authors:
                node.body = [self.givens.rewritten(it) for it in node.body]
            return node
        for number, statement in enumerate(node.body):
            is_kept = bool(self.missing) and ast.dump(statement) in self.missing
            if is_kept:
                del self.missing[ast.dump(statement)]
            if self.request["authors"] or is_kept:
                self.authors[number] = node.body[number] = self.givens.rewritten(statement)
        return node

    def _definitions(self, text: str) -> dict[str, ast.stmt]:
        with contextlib.suppress(SyntaxError):
            statements = ast.parse(self.transform_cell(text)).body
            return {ast.dump(it): it for it in statements if isinstance(it, DEFINITIONS)}
        return {}

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        with contextlib.ExitStack() as stack:
            if not self.depth:
                number, until = self.statement, self.request["until"]
                self.statement += 1
                self._tell_judge(b".")
                if number in self.request["skip"] or (until is not None and number >= until):
                    return False
                self.is_authors, self.exit_code = number in self.authors, None
                if self.is_authors:
                    self.origins.note_given(code_obj)
                    stack.enter_context(self.givens.adopting(self.authors[number]))
            files = self.origins.given_cells if self.request["authors"] else self.origins.own_cells
            files.add(code_obj.co_filename)
            self.depth += 1
            try:
                failed = await InteractiveShell.run_code(self, code_obj, result, async_=async_)
            finally:
                self.depth -= 1
        error = result.error_in_exec if failed and result is not None else None
        self.shown_error = self.shown_error or error
        return bool(failed) and not self._goes_on_after(error)

    def _goes_on_after(self, error: BaseException | None) -> bool:
        if self.depth or self.request["test"]:
            return False
        # In Jupyter the student would have typed something, and the rest would have run.
        if self.asked:
            return True
        # A broken file of the student's must not cost what else the author's cell sets up.
        return bool(self.request["authors"] and error and self.origins.broke_own_file(error))

    def safe_execfile(self, fname: Any, *args: Any, **kwargs: Any) -> None:
        is_guarded = self.is_authors and self.givens.guarded
        script = Path(fname).read_text(errors="replace") if is_guarded else ""
        with self.givens.swapped(script):
            InteractiveShell.safe_execfile(self, fname, *args, **kwargs)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """ipykernel's loop is always running. Ours runs for the cells that look for it."""
        if "await" in raw_cell or "async " in raw_cell:
            return bool(InteractiveShell.should_run_async(self, raw_cell, **options))
        return bool(NEEDS_LOOP.search(raw_cell))

    def note_complaint(self) -> None:
        if self.request.get("test") and not self.complained:
            self.complained = is_complaint(self.origins)

    def note_refusal(self, refusal: Refusal) -> None:
        self._tell_judge(refusal.value)

    def _tell_judge(self, news: bytes) -> None:
        if self.progress is not None:
            with contextlib.suppress(OSError):
                os.write(self.progress, news)

    def _refuse_input(self, prompt: object = "", stream: object = None) -> NoReturn:
        self.asked = True
        self.note_refusal(Refusal.INPUT)
        raise EOFError(NO_KEYBOARD)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        # IPython's own tracebacks take longer to format than most notebooks take to run.
        try:
            _, error, trace = self._get_exc_info(exc_tuple)  # it sets `sys.last_value`
        except ValueError:
            return
        self.shown_error = self.shown_error or error
        if isinstance(error, UsageError):
            self.show_usage_error(error)
            return
        while trace and trace.tb_frame.f_globals is not self.user_global_ns:
            trace = trace.tb_next
        shown = traceback.TracebackException(type(error), error, trace, limit=-20)
        shown.stack[:] = [it for it in shown.stack if it.filename != __file__]
        lines = "".join(shown.format())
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

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> Any:
        """IPython would format a traceback for its history, as slowly as one that it shows."""
        return {"ename": "", "evalue": "", "traceback": []}

    def _tee(self, channel: str) -> Any:
        return contextlib.nullcontext()  # IPython would keep a copy of all that is printed

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)
        done = subprocess.run(command, shell=True, executable=shutil.which("bash"), check=False)
        self.exit_code = self.user_ns["_exit_code"] = done.returncode
        if done.returncode and INSTALLS.search(command):
            self.note_refusal(Refusal.INSTALLING)

    def get_parent(self) -> dict[str, Any]:
        return self.kernel.get_parent()

    parent_header = property(get_parent)

    def set_parent(self, parent: object) -> None:
        """Do nothing, because all output goes to the running cell."""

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
