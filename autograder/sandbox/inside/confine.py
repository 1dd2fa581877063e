"""Confinement on Linux, as named steps. A step that fails raises, and then nothing is run."""

import ctypes
import os
import signal
import sys
import zoneinfo
from collections.abc import Iterable, Sequence

from py_landlock import abi as versions
from py_landlock import landlock_sys as landlock
from py_landlock.flags import AccessFs

from autograder.sandbox import syscalls

SYSTEM = """
    /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include
    /usr/share/fonts /usr/share/zoneinfo /usr/share/locale /usr/share/dict /usr/share/terminfo
    /usr/local/bin /usr/local/lib /usr/local/share/fonts /etc/alternatives /etc/fonts
    /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/nsswitch.conf /etc/passwd /etc/group
    /etc/hosts /etc/timezone /etc/os-release /etc/debian_version /etc/ssl/certs /dev/zero
    /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
# Below the interpreter's prefix. Not all of share/, where nbgrader's exchange may be.
BESIDE_PYTHON = """
    bin lib lib64 libexec include fonts ssl etc/fonts var/cache/fontconfig pyvenv.cfg
    share/zoneinfo share/fonts share/fontconfig share/locale share/terminfo share/proj share/gdal
    share/udunits share/nltk_data nltk_data
"""
READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
ON_FILES = AccessFs.READ_FILE | AccessFs.EXECUTE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK | AccessFs.IOCTL_DEV)
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
CAP_DAC_READ_SEARCH = 1 << 2

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _prctl(option: int, value: int) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def libraries(further: Sequence[str], private: Sequence[str]) -> list[str]:
    """Return what a submission may read: the system's programs, the interpreter and its libraries.

    Never a whole entry of `sys.path` elsewhere, because an editable install puts the course there.
    """
    prefixes = {sys.prefix, sys.base_prefix}
    paths = [*SYSTEM.split(), *further]
    paths += [f"{prefix}/{part}" for prefix in prefixes for part in BESIDE_PYTHON.split()]
    paths += [*zoneinfo.TZPATH, sys.executable]
    paths += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    for name, module in list(sys.modules.items()):
        if "." not in name and str(getattr(module, "__file__", "")).endswith("__init__.py"):
            paths.append(os.path.dirname(str(module.__file__)))
    granted: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths if os.path.exists(path)}):
        if not any(path.startswith(f"{parent}/") for parent in granted):
            granted.append(path)
    for secret in private:
        for path in granted:
            if f"{secret}/".startswith(f"{path}/"):
                raise PermissionError(f"{secret} lies in {path}, which submissions may read")
    return granted


def restrict_files(readable: Iterable[str], writable: Iterable[str], abi_cap: int) -> None:
    version = versions.ABIVersion(min(landlock.get_abi_version(), abi_cap))
    known = versions.get_supported_fs(version)
    if not known:
        raise OSError("this kernel has no Landlock")
    attributes = landlock.RulesetAttr()
    attributes.handled_access_fs = known
    attributes.handled_access_net = versions.get_supported_net(version)
    attributes.scoped = versions.get_supported_scope(version)
    ruleset = landlock.create_ruleset(attributes)
    for paths, access in [(readable, READ & known), ([*writable, os.devnull], WRITE & known)]:
        on_files = access & ON_FILES
        for path in paths:
            rule = landlock.PathBeneathAttr()
            rule.allowed_access = access if os.path.isdir(path) else on_files
            rule.parent_fd = os.open(path, os.O_PATH)
            landlock.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)


def drop_privileges() -> None:
    """Root keeps only the right to read, which it may need for libraries in someone's home."""
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    checked(libc.capget(header, sets))
    kept = sets[1] & CAP_DAC_READ_SEARCH
    checked(libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)))


def confine_parent(readable: Sequence[str], writable: Sequence[str], abi_cap: int) -> None:
    """Confine the process that runs the shared set-up cells, and forks the submissions."""
    _prctl(PR_SET_CHILD_SUBREAPER, 1)  # so that it can wait for every process of a submission
    drop_privileges()
    restrict_files([*readable, "/proc"], writable, abi_cap)
    syscalls.load_fixed()


def confine_submission(readable: Sequence[str], writable: Sequence[str], abi_cap: int) -> int:
    """Confine a child of that process. Return the descriptor that the judge must listen to."""
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # A second Landlock layer also walls the submission off from its parent.
    restrict_files([*readable, f"/proc/{os.getpid()}"], writable, abi_cap)
    return syscalls.load_supervised()
