"""The seccomp filters. They close what Landlock leaves open, on every Landlock version."""

import errno
import fcntl
import functools
import os
import socket
import termios

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close
    close_range dup dup2 dup3 pipe pipe2 sendfile fsync fdatasync ftruncate flock fadvise64 creat
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    link linkat symlink symlinkat readlink readlinkat umask
    mmap munmap mremap mprotect madvise brk msync mincore membarrier get_mempolicy
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 futex set_robust_list set_tid_address rseq arch_prctl
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait
    sigaltstack restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit setrlimit getrandom
    uname sysinfo getcpu sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_max sched_get_priority_min getpriority
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getgroups
    getresuid getresgid execve wait4 waitid pidfd_open exit exit_group
"""
# The confined parent needs these to start a submission, and `load_supervised` then narrows them.
SUPERVISED = "clone fork vfork kill tgkill"
PARENT_ONLY = "setsid setpgid prctl seccomp"
LANDLOCK = "landlock_create_ruleset landlock_add_rule landlock_restrict_self"
# Landlock lets these reach any file. They report success, so that copying a file works.
IGNORED = "chown fchown lchown fchownat utime utimes futimesat sched_setaffinity setpriority"
# These too could reach any file, so the judge carries them out, within the scratch folder.
DELEGATED = "chmod fchmod fchmodat utimensat"
REFUSED = "connect bind truncate"
UNSUPPORTED = """getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr
    fsetxattr fallocate"""
IOCTLS = [termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX, termios.TCGETS]
# Not F_SETOWN, with which the kernel would signal another process on our behalf.
FCNTLS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"
SUCCEED = seccomp.ERRNO(0)
# With no tracer, this fails the call. Unlike an error number, it gives way to a later NOTIFY.
UNLESS_SUPERVISED = seccomp.TRACE(0)


class ListenerTaken(Exception):
    """Linux allows one seccomp listener for a process, and the host has one already."""


def _add(rules: seccomp.SyscallFilter, action: int, names: str, *arguments: Arg) -> None:
    for name in names.split():
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # each processor has its own
            rules.add_rule(action, name, *arguments)


def load_fixed() -> None:
    """Allow what computing needs. Any other call, known today or not, does not exist."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    _add(rules, seccomp.ALLOW, f"{ALLOWED} {SUPERVISED} {PARENT_ONLY} {LANDLOCK}")
    _add(rules, SUCCEED, IGNORED)
    _add(rules, seccomp.ERRNO(errno.EACCES), REFUSED)
    _add(rules, seccomp.ERRNO(errno.ENOTSUP), UNSUPPORTED)
    # Opening for reading with O_TRUNC empties a file, and Landlock sees that only from ABI 3.
    for name, flags in [("open", 1), ("openat", 2)]:
        _add(rules, seccomp.ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            truncating = Arg(flags, MASKED_EQ, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode)
            _add(rules, seccomp.ALLOW, name, truncating)
    _add(rules, UNLESS_SUPERVISED, DELEGATED)
    # The judge refuses this one itself, and so learns that the network was wanted.
    _add(rules, UNLESS_SUPERVISED, "socket", Arg(0, EQ, socket.AF_INET))
    _add(rules, seccomp.ERRNO(errno.EACCES), "socket", Arg(0, seccomp.NE, socket.AF_INET))
    # A datagram socket could send to any address, even if it was made as one of a pair.
    stream = Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    _add(rules, seccomp.ALLOW, "socketpair", *stream)
    _add(rules, seccomp.ALLOW, "prlimit64", Arg(0, EQ, 0))
    for request in IOCTLS:
        _add(rules, seccomp.ALLOW, "ioctl", Arg(1, EQ, request))
    for command in FCNTLS.split():
        _add(rules, seccomp.ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, command)))
    seccomp.get_api()  # libseccomp learns here that the kernel can notify
    rules.load()


def load_supervised() -> int:
    """Keep this process and its children in one group, and have the judge rule on some calls.

    Return the descriptor on which the judge is asked.
    """
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    _add(rules, seccomp.NOTIFY, f"{SUPERVISED} {DELEGATED}")
    _add(rules, seccomp.NOTIFY, "socket", Arg(0, EQ, socket.AF_INET))
    _add(rules, SUCCEED, "setsid setpgid")
    _add(rules, seccomp.ERRNO(errno.EINVAL), "prctl seccomp")
    listener = os.dup(0)  # the lowest free number, which the kernel will hand out next
    os.close(listener)
    try:
        rules.load()
    except OSError as error:
        if error.errno in (errno.EBUSY, errno.ECANCELED):  # libseccomp turns one into the other
            raise ListenerTaken from error
        raise
    return listener


@functools.cache
def numbers() -> dict[int, str]:
    names = f"{SUPERVISED} {DELEGATED} socket".split()
    return {seccomp.resolve_syscall(seccomp.Arch.NATIVE, name): name for name in names}
