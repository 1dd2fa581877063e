"""Notices refusals in the notebook's process and its children, even if the code catches them."""

import contextlib
import errno
import os
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from subprocess import CalledProcessError
from typing import Any

from autograder.sandbox.inside.errors import ERROR_EVENT
from autograder.sandbox.inside.kernel import CONNECTION_FILE, SHELL_MODULE
from autograder.sandbox.refusals import Refusal

# Libraries look in these, and go on without what they cannot read.
SYSTEM = ("/proc/", "/sys/", "/etc/", "/dev/", "/usr/", "/run/", "/var/cache/")
BY_NUMBER = {
    errno.EACCES: Refusal.OTHER,
    errno.EPERM: Refusal.OTHER,
    errno.ENOSYS: Refusal.OTHER,
    errno.EXDEV: Refusal.OTHER,  # its /tmp is mounted apart from its working folder
    errno.ENOSPC: Refusal.DISK,
    errno.EDQUOT: Refusal.DISK,
}
# In Jupyter, the shell, its streams and the application have more members than these modules give.
STAND_INS = (SHELL_MODULE, "autograder.sandbox.inside.outputs", "traitlets.config.application")


class Noticer:
    def __init__(self, tell: Callable[[Refusal], None]) -> None:
        self.tell = tell
        self.granted: tuple[str, ...] = ()
        self.libraries: tuple[str, ...] = ()  # a path that starts so needs no closer look
        self.searched = set(sys.path)  # libraries list each of these, to see what is installed
        self.real_tmp = ""
        self.handlers: dict[str, Callable[..., None]] = {
            ERROR_EVENT: self._error,
            "import": self._import,
        }
        handlers = self.handlers

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                with contextlib.suppress(Exception):  # it must never change what the code does
                    handlers[event](*arguments)

        sys.addaudithook(hook)

    def expect_confinement(self, granted: Sequence[str], real_tmp: str) -> None:
        """`real_tmp` is where the host's /tmp now is, if the notebook has its own."""
        self.granted = (*SYSTEM, *(f"{os.path.realpath(path)}/" for path in granted))
        self.libraries = tuple(it for it in self.granted if it != "/tmp/")
        self.real_tmp = real_tmp
        self.handlers |= {
            "open": lambda path, mode, flags: self._path(path, creates=bool(flags & os.O_CREAT)),
            "os.listdir": self._path,
            "os.scandir": self._path,
            "os.mkdir": self._folder,
            "sqlite3.connect": lambda path: self._path(path, creates=True),
            "socket.__new__": self._socket,
        }

    def _path(self, given: Any, creates: bool = False) -> None:
        path = os.fsdecode(given)
        if path == CONNECTION_FILE:
            self.tell(Refusal.KERNEL)
        if not (path.startswith("/") or ".." in path) or path.startswith(self.libraries):
            return
        if path in self.searched:
            return
        path = os.path.realpath(path)
        needed = os.path.dirname(path) if creates else path
        if self.real_tmp and path.startswith("/tmp/") and not os.path.exists(needed):
            needed = self.real_tmp + needed.removeprefix("/tmp")
        elif f"{path}/".startswith(self.granted):
            return
        if os.path.exists(needed) and not _is_importing():
            self.tell(Refusal.FILE)

    def _folder(self, path: Any, *rest: object) -> None:
        if not os.path.exists(path):
            self._path(path, creates=True)

    def _socket(self, _: object, family: int, *rest: object) -> None:
        """The judge sees attempts on the network itself."""
        is_new = sys._getframe(2).f_locals.get("fileno") is None
        if family == socket.AF_UNIX and is_new and not _is_importing():
            self.tell(Refusal.SHARING)

    def _import(self, module: str, *rest: object) -> None:
        """This module is the way to the kernel's application and its connection."""
        if module == "ipykernel.kernelapp" and not _is_importing():
            self.tell(Refusal.KERNEL)

    def _error(self, error: BaseException | None) -> None:
        for _ in range(20):
            if error is None:
                return
            if isinstance(error, OSError) and error.errno in BY_NUMBER:
                self.tell(_refusal(error))
            elif isinstance(error, CalledProcessError) and was_denied(f"{error.stderr}"):
                self.tell(Refusal.FILE)
            elif isinstance(error, AttributeError) and type(error.obj).__module__ in STAND_INS:
                self.tell(Refusal.KERNEL)
            error = error.__cause__ or error.__context__


def was_denied(output: str) -> bool:
    """Another program can tell of a refusal only in what it prints."""
    return os.strerror(errno.EACCES) in output


def _refusal(error: OSError) -> Refusal:
    if error.errno == errno.EACCES:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).startswith("multiprocessing."):
            return Refusal.SHARING
        if error.filename:
            return Refusal.FILE
    return BY_NUMBER[error.errno or 0]


def _is_importing() -> bool:
    """Return whether a module is being imported. Python and libraries try things out then."""
    stack = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame, _ in stack)
