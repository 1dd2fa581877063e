"""Holds one submission's processes to the limits, from outside, while the judge waits for them."""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import shutil
import signal
import struct
import sys
import time
from collections.abc import Collection, Iterator
from typing import Any

import psutil

from autograder.records import Limits
from autograder.sandbox.outside import attributes
from autograder.sandbox.outside.scratch import Scratch
from autograder.sandbox.refusals import Refusal

TICK = 0.2
LEAST_CHARGE = 0.1  # share of waiting time that counts even on the busiest machine
ZOMBIE = 0.05  # of a process: one that has ended, but was not waited for, still takes a process id
REWRITES = 16  # times the disk limit may be written in all, counting what was deleted
LEAST_FREE = 16 * 2**20  # below this, a submission may have failed for want of space
MAX_PROMPTS = 1000  # a loop that asks again after each error would never end
RECEIVE, RESPOND, CONTINUE = 0xC0502100, 0xC0182101, 1  # linux/seccomp.h
NOTICE, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
CLONE_NAMESPACES = 0x7E020000


class Stopped(Exception):
    """Submitted code reached a limit or died. `judge/execution/plan.py` has the causes."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Watchdog:
    def __init__(self, limits: Limits, scratch: Scratch, group: int, progress: int) -> None:
        self.limits, self.scratch, self.group = limits, scratch, group
        self.listener: int | None = None  # where the kernel asks about new tasks and signals
        self.ours = {group}  # processes that the judge asked for, which count for no limit
        self.spent = 0.0
        self.deadline = float("inf")
        self.started = 0  # threads and processes, ever
        self.starter = 0  # the statement of this cell that started the latest of them
        self._progress = progress  # a pipe that gets a dot as each statement starts, and refusals
        self._statements = self._prompts = 0
        self._refusals: set[Refusal] = set()
        self._headroom = limits.processes  # tasks that may start before we need to count again
        self._waited = 0.0
        self._ticks = 0
        self._killed: set[psutil.Process] = set()  # on a busy machine, they take a while to die
        self._cpu: dict[int, float] = {}

    def allow(self, seconds: float) -> None:
        self.deadline = self.spent + self._waited + seconds
        self._prompts = 0

    def next_cell(self, seconds: float) -> None:
        self.allow(seconds)
        self._statements = 0

    def statements(self) -> int:
        """Return how many statements of the running cell have started."""
        self._read_progress()
        return self._statements

    def take_refusals(self) -> set[Refusal]:
        """Return what has been refused since this was last called."""
        self._read_progress()
        self._check_disk()
        found, self._refusals = self._refusals, set()
        return found

    def _read_progress(self) -> None:
        with contextlib.suppress(BlockingIOError):
            news = os.read(self._progress, 2**16)
            self._statements += news.count(b".")
            self._prompts += news.count(Refusal.INPUT.value)
            self._refusals.update(it for it in Refusal if it.value in news)

    def _check_disk(self) -> None:
        """Note if the host's disk may have been full, though the submission kept to its limit."""
        free = shutil.disk_usage(self.scratch.root).free
        if free < self.limits.disk_mb * 2**20 and (
            free < LEAST_FREE or sum(map(_bytes_written, self.members())) > free
        ):
            self._refusals.add(Refusal.DISK)

    def wait(self, descriptor: int, event: int) -> None:
        """Return when `descriptor` is ready. Raises `Stopped` at a limit."""
        poll = select.poll()
        poll.register(descriptor, event)
        if self.listener is not None:
            poll.register(self.listener, select.POLLIN)
        while True:
            began = time.monotonic()
            ready = dict(poll.poll(1000 * max(0, TICK - self._waited)))
            if self.listener in ready:
                if ready[self.listener] & select.POLLIN:
                    self._rule(self.listener)
                else:
                    poll.unregister(self.listener)
            # Capped, because the grader itself may have been suspended.
            self._waited += min(time.monotonic() - began, 2 * TICK)
            if self._waited >= TICK:
                self._inspect()
            if descriptor in ready:
                return

    def members(self) -> list[psutil.Process]:
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.group:
                    found.append(psutil.Process(pid))
        return found

    def extra_tasks(self) -> int:
        """Count the threads and processes that the submission has started, and that still run."""
        count = 0.0
        for process in self.members():
            with contextlib.suppress(psutil.Error), process.oneshot():
                if process in self._killed or process.status() == psutil.STATUS_ZOMBIE:
                    count += ZOMBIE
                else:
                    count += process.num_threads() - (process.pid in self.ours)
        return int(count)

    def spare_only(self, spared: Collection[int]) -> None:
        """Kill the submission's other processes. None can start while the judge is not waiting."""
        for process in self.members():
            if process.pid not in spared:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL)
                    self._killed.add(process)
        self.ours &= set(spared)

    def _inspect(self) -> None:
        waited, self._waited = self._waited, 0.0
        self._ticks += 1
        cpu, resident, runnable = 0.0, [], False
        members = self.members()
        for process in members:
            with contextlib.suppress(psutil.Error), process.oneshot():
                total = sum(process.cpu_times()[:2])
                cpu += max(0, total - self._cpu.get(process.pid, 0))
                self._cpu[process.pid] = total
                resident.append(process.memory_info().rss)
                runnable = runnable or any(_runnable(process))
        # Time spent queueing for a core is the machine's, not the student's. Sleep is theirs.
        self.spent += min(waited, max(cpu, LEAST_CHARGE * waited)) if runnable else waited
        if self.listener is None and self.extra_tasks() > self.limits.processes:
            raise Stopped("processes")
        # Each process has its own rlimit. This holds their sum, with shared pages counted once.
        libraries = min(filter(None, resident), default=0)
        most = 2 * self.limits.memory_mb * 2**20 + libraries
        grown = sum(resident) - len(resident) * libraries  # cheap, but blind to copied pages
        suspect = grown > most / 2 or (sum(resident) > most and self._ticks % 5 == 0)
        if suspect and sum(map(_own_memory, members)) > most:
            raise Stopped("memory")
        busy = [it for it in members if it.pid == self.group or self._cpu.get(it.pid, 0) > 0.05]
        if excess := self.scratch.excess(self.limits, _deleted_bytes(busy)):
            raise Stopped(excess)
        # A deleted file can also be kept alive where we cannot see it, such as in a mapping.
        if sum(map(_bytes_written, busy)) > REWRITES * self.limits.disk_mb * 2**20:
            raise Stopped("disk")
        self._check_disk()
        self._read_progress()
        if self._prompts > MAX_PROMPTS:
            raise Stopped("input")
        if self.spent > self.deadline:
            raise Stopped("time")

    def _rule(self, listener: int) -> None:
        """Answer the kernel's question about one system call."""
        from autograder.sandbox.syscalls import DELEGATED, numbers

        notice = bytearray(NOTICE.size)
        try:
            fcntl.ioctl(listener, RECEIVE, notice)
        except OSError:  # the caller has died meanwhile
            return
        ticket, pid, _, number, _, _, *arguments = NOTICE.unpack(notice)
        call = numbers()[number]
        if call in DELEGATED.split():
            answer = -attributes.carry_out(call, arguments, pid, self.scratch), 0
        elif call == "socket":
            self._refusals.add(Refusal.NETWORK)
            answer = -errno.EACCES, 0
        else:
            answer = (0, CONTINUE) if self._allows(call, arguments[0]) else (-errno.EPERM, 0)
        with contextlib.suppress(OSError):
            fcntl.ioctl(listener, RESPOND, RESPONSE.pack(ticket, 0, *answer))

    def _allows(self, call: str, first: int) -> bool:
        """Rule on a signal or a new task."""
        if call in ("kill", "tgkill"):
            return self._within(ctypes.c_int(first).value)
        self.started, self.starter = self.started + 1, self.statements()
        if self._headroom <= 0:
            self._headroom = self.limits.processes - self.extra_tasks()
        self._headroom -= 1
        if self._headroom < 0:  # no answer: the caller waits until it is killed
            raise Stopped("processes")
        return not (call == "clone" and first & CLONE_NAMESPACES)

    def _within(self, target: int) -> bool:
        try:
            return target in (0, -self.group) or (target > 0 and os.getpgid(target) == self.group)
        except ProcessLookupError:
            return False


def _runnable(process: psutil.Process) -> Iterator[bool]:
    states = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    yield process.status() in states
    if sys.platform == "linux" and process.num_threads() > 1:
        for thread in process.threads():
            yield psutil.Process(thread.id).status() in states


def _own_memory(process: psutil.Process) -> int:
    try:
        sizes = process.memory_full_info()
    except psutil.Error:
        return 0
    return int(getattr(sizes, "pss", sizes.uss))


def _bytes_written(process: psutil.Process) -> int:
    """Return the bytes that a process and its ended children wrote to files, pipes and maps."""
    with contextlib.suppress(psutil.Error, AttributeError, NotImplementedError):
        counts: Any = process.io_counters()
        return int(max(counts.write_bytes, counts.write_chars))
    return 0


def _deleted_bytes(processes: list[psutil.Process]) -> int:
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for entry in os.scandir(f"/proc/{process.pid}/fd"):
                with contextlib.suppress(OSError):
                    info = entry.stat()
                    if not info.st_nlink:
                        sizes[info.st_ino] = info.st_size
    return sum(sizes.values())
