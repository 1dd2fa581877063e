"""The fork server, and every process forked from it: one loop that serves the judge's requests.

    server ── parent ── submission ── snapshot ── trial

The server imports libraries. A parent is confined to one scratch folder, and may have run the
set-up cells. A submission runs the student's cells, and leaves a sleeping snapshot at each check
cell. Tests call into a trial. None of them is ever sent a check, and only the reference's own
branch is sent a solution.
"""

import contextlib
import gc
import importlib
import os
import random
import resource
import shutil
import signal
import socket
import sys
import tempfile
import threading
import warnings
from typing import Any

from autograder.sandbox.channel import Channel
from autograder.sandbox.inside import errors, surroundings
from autograder.sandbox.inside.answers.calls import Answers
from autograder.sandbox.inside.noticing import Noticer
from autograder.wire import WireError, pack, unpack

MB = 2**20
OPEN_FILES = 256


class Server:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.pid = os.getpid()
        self.groups: set[int] = set()  # of the children that must not outlive this process
        self.copies: set[int] = set()  # the other children
        self.home: str | None = None  # the judge's temporary folder; only the server removes it
        self.settings: dict[str, Any] = {}
        self.readable: list[str] = []
        self.writable: list[str] = []
        self.has_namespace = False
        self.real_tmp = ""  # where the host's /tmp goes, if notebooks get their own
        self.cwd = ""
        self.footprint: object = None

    def serve(self) -> None:
        try:
            while True:
                self.descriptors: list[int] = []
                self.token, message = self.channel.receive(self.descriptors)
                request = unpack(message)
                reply = getattr(self, request["op"], self.answer)(request)
                if os.getpid() != self.pid:  # the student's code forked, and this is the copy
                    os._exit(0)
                if reply is not None:
                    self.channel.send(self.token, reply)
        finally:  # the judge has finished, or died
            for group in list(self.groups):
                self.end({"pid": group})
            if self.home:
                shutil.rmtree(self.home, ignore_errors=True)
            os._exit(0)

    def start(self, request: dict[str, Any]) -> bytes:
        self.settings, self.home = request, request["home"]
        errors.exercise_files[:] = request["exercise_files"]
        links: dict[str, str] = {}
        try:
            if request["confined"]:
                from autograder.sandbox.inside import confine, folders

                self.has_namespace = request["namespaces"] and folders.enter_namespace()
            self._load(request["imports"])
            if request["confined"]:
                self.readable = confine.libraries(request["readable"], request["private"])
            if self.has_namespace:
                needed = [*self.readable, *request["readable"], *sys.path, request["home"]]
                needed = [path for path in [*needed, *os.environ.values()] if path.startswith("/")]
                self.real_tmp = folders.place_for_tmp(needed)
                links = folders.links_in_tmp(needed, self.real_tmp)
        except Exception as error:
            return pack({"failed": f"{type(error).__name__}: {error}"})
        gc.collect()
        gc.freeze()  # or each child's collector would copy every page of the libraries
        return pack({"links": links})

    def _load(self, imports: list[str]) -> None:
        gc.disable()
        from autograder.sandbox.inside import rendering
        from autograder.sandbox.inside.shell import Shell

        self.shell = Shell.create()
        self.answers = Answers(self.shell)
        rendering.install(self.shell)
        surroundings.allow_colab_imports(self.shell)
        surroundings.add_kernel_magics(self.shell)
        surroundings.avoid_proc()
        for name in ["numpy.random", "multiprocessing", "autograder.checks.notebook", *imports]:
            # A cell that needs it will say what is wrong. Libraries look for `get_ipython`.
            with contextlib.suppress(Exception), self.shell.builtin_trap:
                importlib.import_module(name)
        if "matplotlib.pyplot" in sys.modules:
            rendering.warm_up(self.shell)
            importlib.import_module("autograder.sandbox.inside.answers.figures")
        surroundings.warm_up()
        # The other ways to start a process need a socket with a name.
        sys.modules["multiprocessing"].set_start_method = _only_fork()  # type: ignore[attr-defined]
        sys.dont_write_bytecode = True
        sys.argv[:] = ["ipykernel_launcher"]
        sys.path.insert(next((i for i, p in enumerate(sys.path) if "-packages" in p), 0), "")
        os.environ.pop("XDG_CACHE_HOME", None)
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        gc.set_threshold(20_000)  # the default spends a twentieth of a notebook's time collecting
        gc.enable()

    def fork(self, request: dict[str, Any]) -> bytes | None:
        """Start a child. It answers on the new channel, once it has become what `request` names."""
        for copy in list(self.copies):  # those that have ended must not pile up
            with contextlib.suppress(ChildProcessError):
                if not os.waitpid(copy, os.WNOHANG)[0]:
                    continue
            self.copies.remove(copy)
        state = random.getstate()  # Python reseeds a child
        pid = _fork()
        if pid:
            for descriptor in self.descriptors:
                os.close(descriptor)
            (self.groups if request["become"] == "submission" else self.copies).add(pid)
            return pack({"pid": pid})
        random.setstate(state)
        self.pid, self.groups, self.copies, self.home = os.getpid(), set(), set(), None
        self.channel.end.close()
        os.set_inheritable(self.descriptors[0], False)
        self.channel = Channel(socket.socket(fileno=self.descriptors[0]))
        try:
            listeners = getattr(self, f"_become_{request['become']}")(request)
        except Exception as error:
            self.channel.send(self.token, pack({"failed": f"{type(error).__name__}: {error}"}))
            os._exit(1)
        self.channel.send(self.token, pack({}), listeners)
        for listener in listeners:
            os.close(listener)
        return None

    def _become_parent(self, request: dict[str, Any]) -> list[int]:
        scratch, tmp, shm = self.writable = request["folders"]
        if self.has_namespace:
            from autograder.sandbox.inside import folders

            folders.make_private(shm, tmp, self.real_tmp)
            # The links that lead to these are the notebook's to remove.
            scratch, tmp, shm = self.writable = list(map(os.path.realpath, self.writable))
            self.settings["home"] = os.path.realpath(self.settings["home"])
        noticer = Noticer(self.shell.note_refusal)
        self.cwd = f"{scratch}/work"
        self.shell.origins.work = self.cwd
        self.shell.origins.given_files = set(self.settings["given_files"])
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = f"{scratch}/home"
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_FSIZE, self.settings["disk_mb"] * MB)
        _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
        if self.settings["confined"]:
            from autograder.sandbox.inside import confine

            confine.confine_parent(self.readable, self.writable, self.settings["abi"])
            own = ["/tmp"] if self.real_tmp else []
            noticer.expect_confinement([*self.readable, *self.writable, *own], self.real_tmp)
        self._settle()
        sys.stdout, sys.stderr = self.shell.streams.values()
        surroundings.seed(0)
        self.footprint = _footprint(self.settings["home"])
        return []

    def _become_submission(self, request: dict[str, Any]) -> list[int]:
        os.setsid()
        self._settle()
        self.shell.progress = self.descriptors[1]
        os.set_inheritable(self.descriptors[1], False)
        if sys.platform == "linux":
            with open("/proc/self/statm") as sizes:
                mapped = int(sizes.read().split()[0]) * resource.getpagesize()
            _limit(resource.RLIMIT_AS, mapped + self.settings["memory_mb"] * MB)
        # Only matters if every process of the grader is killed at once.
        _limit(resource.RLIMIT_CPU, self.settings["cpu_seconds"])
        if not self.settings["confined"]:
            return []
        from autograder.sandbox.inside import confine

        return [confine.confine_submission(self.readable, self.writable, self.settings["abi"])]

    def _become_copy(self, request: dict[str, Any]) -> list[int]:
        self.shell.outputs.pid = self.pid
        return []

    def _settle(self) -> None:
        """Scratch folders are rebuilt for each submission, so take nothing open from before."""
        os.chdir(self.cwd)
        # Files that stay open are opened again, or all forks would share one position in them.
        for descriptor, path in _library_files(self.settings["home"]).items():
            own = os.open(path, os.O_RDONLY)
            os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
            os.dup2(own, descriptor, inheritable=False)
            os.close(own)
        self.shell.outputs.take_descriptors()

    def go_home(self, request: dict[str, Any]) -> bytes:
        """Enter the working folder, which the judge has made anew."""
        os.chdir(self.cwd)
        return pack({})

    def reusable(self, request: dict[str, Any]) -> bytes:
        """Return whether the cells run here left only memory, which is all that a fork copies."""
        self.cwd = os.getcwd()
        gc.collect()
        gc.freeze()
        return pack({"reusable": _footprint(self.settings["home"]) == self.footprint})

    def end(self, request: dict[str, Any]) -> bytes:
        """Kill a submission's processes, and wait until the last is gone."""
        group = request["pid"]
        self.groups.discard(group)
        for target in (group, -group):
            with contextlib.suppress(OSError):
                os.kill(target, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(group, 0)
            while True:
                os.waitpid(-group, 0)
        return pack({})

    def remove(self, request: dict[str, Any]) -> bytes:
        """Remove files here, because a swapped link could lead the judge out of the folder."""
        for path in request["paths"]:
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.unlink(path)
        return pack({})

    def run(self, request: dict[str, Any]) -> bytes:
        reply = self.shell.run(request)
        try:
            return pack(reply)
        except WireError:
            return pack({**reply, "outputs": [], "cut": True})

    def rehearse(self, request: dict[str, Any]) -> bytes:
        from autograder.sandbox.inside import rendering

        with contextlib.suppress(Exception):  # painters will do without, or say that they cannot
            rendering.rehearse(self.shell)
        gc.collect()
        gc.freeze()
        return pack({})

    def paint(self, request: dict[str, Any]) -> bytes:
        from autograder.sandbox.inside import rendering

        return pack({"picture": rendering.paint(self.shell, request["sketch"])})

    def answer(self, request: dict[str, Any]) -> bytes:
        """Serve any other request, which is a check's."""
        if "seed" in request:
            surroundings.seed(request["seed"])
        return self.answers.serve(request, self._converse)

    def _converse(self, reply: bytes) -> dict[str, Any]:
        self.channel.send(self.token, reply)
        self.token, message = self.channel.receive()
        return dict(unpack(message))


_fork = os.fork


def _only_fork() -> Any:
    import multiprocessing

    choose = multiprocessing.set_start_method
    choose("fork")
    return lambda method, force=False: choose(method, force=True)


def _limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))


def _library_files(home: str) -> dict[int, str]:
    """Return the fonts, and any other file outside the scratch folder that a library keeps open."""
    found = {}
    for name in os.listdir("/proc/self/fd") if sys.platform == "linux" else ():
        with contextlib.suppress(OSError):
            path = os.readlink(f"/proc/self/fd/{name}")
            if os.path.isfile(path) and not path.startswith(home):
                found[int(name)] = path
    return found


def _footprint(home: str) -> object:
    """Return the threads, children, open files, timer and shared memory of this process."""
    threads, shared = threading.active_count(), 0
    if sys.platform == "linux":
        threads = len(os.listdir("/proc/self/task"))
        with open("/proc/self/maps") as maps:
            shared = sum(line.split()[1] == "rw-s" or home in line for line in maps)
    try:
        os.waitpid(-1, os.WNOHANG)
        children = True
    except ChildProcessError:
        children = False
    opened = []
    for descriptor in set(range(OPEN_FILES)) - set(_library_files(home)):
        with contextlib.suppress(OSError):
            opened.append((descriptor, os.fstat(descriptor).st_ino))
    return threads, shared, children, sorted(opened), signal.getitimer(signal.ITIMER_REAL)


def main() -> None:
    channel = Channel(socket.socket(fileno=os.dup(0)))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    Server(channel).serve()
