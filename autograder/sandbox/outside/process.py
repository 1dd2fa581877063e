"""The judge's end of the fork server and its descendants (see `server`)."""

import contextlib
import importlib.util
import math
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from autograder.records import Assignment, Limits, digest
from autograder.sandbox.channel import Channel
from autograder.sandbox.outside.host import abi_cap
from autograder.sandbox.outside.kernels import Kernel
from autograder.sandbox.outside.scratch import Scratch, remove
from autograder.sandbox.outside.watchdog import Stopped, Watchdog
from autograder.wire import WireError, pack, standard, unpack

BOOT = Path(__file__).parents[1] / "inside" / "boot.py"


class SandboxError(Exception):
    """A process of ours failed. It is no student's fault."""


class Process:
    """One process that serves requests."""

    def __init__(self, end: socket.socket, pid: int = 0) -> None:
        self.channel, self.pid = Channel(end), pid
        self.token = b""

    def send(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        self.token = os.urandom(8)  # so that a reply cannot be written in advance
        try:
            self.channel.send(self.token, pack(request), descriptors)
        except OSError:
            raise Stopped("crash") from None

    def receive(self, descriptors: list[int] | None = None) -> bytes:
        try:
            token, message = self.channel.receive(descriptors)
        except (EOFError, OSError, WireError):
            raise Stopped("crash") from None
        if token != self.token:
            raise Stopped("crash")
        return message

    def ask(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> dict[str, Any]:
        self.send(request, descriptors)
        return fields(self.receive())

    def fork(self, request: dict[str, Any], *extra: int) -> "Process":
        """Start a child, whose first message says whether it is ready."""
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as undo:
            undo.callback(ours.close)
            pid = self.ask({"op": "fork", **request}, [theirs.fileno(), *extra]).get("pid")
            if type(pid) is not int:
                raise Stopped("crash")
            undo.pop_all()
        child = Process(ours, pid)
        child.token = self.token
        return child

    def close(self) -> None:
        self.channel.end.close()


def fields(message: bytes) -> dict[str, Any]:
    try:
        reply = unpack(message, builders=standard.BUILDERS)  # no library's code runs on it
    except WireError:
        raise Stopped("crash") from None
    if not isinstance(reply, dict):
        raise Stopped("crash")
    return reply


@contextlib.contextmanager
def trusted(what: str) -> Iterator[None]:
    """Treat a crash as our own fault, in requests to processes that have run no submitted code."""
    try:
        yield
    except Stopped:
        raise SandboxError(f"{what} died") from None


def _ready(reply: dict[str, Any]) -> dict[str, Any]:
    if "failed" in reply:
        raise SandboxError(reply["failed"])
    return reply


class ForkServer:
    """Starts at once, and imports its libraries while the judge does other things."""

    def __init__(self, kernel: Kernel, imports: Sequence[str], assignment: Assignment) -> None:
        self.limits, self.confined = limits, confined = assignment.limits, assignment.confined
        self.home = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        brought = ["autograder", *(["py_landlock", "pyseccomp"] if sys.platform == "linux" else [])]
        files = [spec.origin for spec in map(importlib.util.find_spec, brought) if spec]
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        ours, theirs = socket.socketpair()
        with theirs:
            self.popen = subprocess.Popen(
                [*kernel.command, str(BOOT), *map(str, files)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self.home,
                # matplotlib's list of fonts is slow to make, so it is kept between runs. Each
                # interpreter has its own, because one may not read the fonts that another has.
                env={
                    **kernel.environment,
                    "HOME": str(self.home),
                    "XDG_CACHE_HOME": str(cache / "autograder" / digest(kernel.command[0])[:12]),
                },
                start_new_session=True,
            )
        self.process = Process(ours)
        self.about: dict[str, Any] | None = None
        with trusted("the fork server"):
            self.process.send(
                {
                    "op": "start",
                    "home": str(self.home),
                    "imports": list(imports),
                    "given_files": sorted(assignment.files.keys() - set(assignment.replaceable)),
                    "exercise_files": [*assignment.source.exercise_files, *assignment.replaceable],
                    "confined": confined,
                    "private": [*assignment.private, str(self.home)],
                    "readable": assignment.readable,
                    "memory_mb": limits.memory_mb,
                    "disk_mb": limits.disk_mb,
                    "cpu_seconds": math.ceil(4 * limits.notebook_seconds + 4 * limits.call_seconds),
                    "abi": abi_cap(),
                    "namespaces": "AUTOGRADER_NO_NAMESPACES" not in os.environ,
                }
            )

    def ready(self) -> dict[str, Any]:
        if self.about is None:
            with trusted("the fork server"):
                self.about = fields(self.process.receive())
        return _ready(self.about)

    def scratch(self, name: str) -> Scratch:
        return Scratch(self.home / name, self.ready()["links"])

    def parent(self, scratch: Scratch) -> Process:
        """Return a confined process from which submissions that work in `scratch` are forked."""
        self.ready()
        with trusted("the fork server"):
            folders = list(map(str, scratch.folders))
            parent = self.process.fork({"become": "parent", "folders": folders})
            _ready(fields(parent.receive()))
        return parent

    def close(self) -> None:
        self.process.close()
        with contextlib.suppress(OSError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            remove(str(self.home))


class Session:
    """One run of a notebook: a submission's process, with the copies that tests call into."""

    def __init__(self, parent: Process, scratch: Scratch, limits: Limits) -> None:
        self.parent, self.copies = parent, list[Process]()
        self.progress, writer = os.pipe()
        for end in (self.progress, writer):
            os.set_blocking(end, False)
        listeners: list[int] = []
        with trusted("the fork server"):
            try:
                self.main = parent.fork({"become": "submission"}, writer)
            finally:
                os.close(writer)
            _ready(fields(self.main.receive(listeners)))
        self.watchdog = Watchdog(limits, scratch, self.main.pid, self.progress)
        self.watchdog.listener = listeners[0] if listeners else None
        self.main.channel.watch(self.watchdog.wait)
        self.output = 0  # bytes that its cells have sent

    def copy(self, process: Process) -> Process:
        self.watchdog.allow(max(10, self.watchdog.limits.call_seconds))
        child = process.fork({"become": "copy"})
        child.channel.watch(self.watchdog.wait)
        self.copies.append(child)
        self.watchdog.ours.add(child.pid)
        child.receive()
        return child

    def discard(self, process: Process, thoroughly: bool = False) -> None:
        """End one process: `thoroughly` if it may not stop by itself, or has left others."""
        process.close()
        self.copies = [copy for copy in self.copies if copy is not process]
        self.watchdog.ours.discard(process.pid)
        if thoroughly:
            self.watchdog.spare_only([copy.pid for copy in self.copies])

    def close(self) -> None:
        """End every process of the session, and wait until they are gone."""
        with contextlib.suppress(OSError):
            os.killpg(self.main.pid, signal.SIGKILL)
        for process in (self.main, *self.copies):
            process.close()
        for descriptor in (self.progress, self.watchdog.listener):
            if descriptor is not None:
                os.close(descriptor)
        # Also proves that the parent is alive: its death would have looked like a crash.
        with trusted("the fork server"):
            self.parent.ask({"op": "end", "pid": self.main.pid})
