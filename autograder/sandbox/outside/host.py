"""Whether this host can confine a submission. Run as a module, it tries every step."""

import os
import subprocess
import sys

from autograder.errors import UserError

LISTENER_TAKEN = "another program already listens to its system calls through seccomp"


def abi_cap() -> int:
    """Return the newest Landlock version to use. docs/security.md says how to lower it."""
    return int(os.environ.get("AUTOGRADER_LANDLOCK_ABI", 99))


def obstacle() -> str:
    """Return why submissions cannot be confined here; empty if they can."""
    if sys.platform != "linux":
        return "this is not Linux"
    done = subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, text=True)
    return (
        (done.stderr.strip() or "the attempt was killed").splitlines()[-1]
        if done.returncode
        else ""
    )


def require_confinement() -> None:
    why = obstacle()
    advice = (
        "Grade on Linux 5.13 or later with Landlock on and libseccomp installed, in WSL2, or in a "
        "container on such a kernel."
    )
    if why == LISTENER_TAKEN:
        advice = (
            "WSL2 does that for mirrored networking. There, set networkingMode=NAT under [wsl2] in "
            "your .wslconfig, and run `wsl --shutdown`. Elsewhere, grade outside the container or "
            "sandbox that does it."
        )
    if why:
        raise UserError(
            f"This host cannot confine submissions ({why}).\n"
            f"{advice} For submissions that you trust, pass --unconfined."
        )


if __name__ == "__main__":
    from autograder.sandbox.inside import confine
    from autograder.sandbox.syscalls import ListenerTaken

    confine.confine_parent([], [], abi_cap())
    try:
        confine.confine_submission([], [], abi_cap())
    except ListenerTaken:
        sys.exit(LISTENER_TAKEN)
    os._exit(0)
