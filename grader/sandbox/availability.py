"""Choose a launcher, and refuse to run student code unprotected unless told to."""

import sys

from grader.errors import UserError
from grader.sandbox.launch import ForkLauncher, Isolation, Launcher


def obstacle() -> str | None:
    """Why this system has no sandbox, or None if it has one."""
    if sys.platform != "linux":
        return "it needs Linux"
    import ctypes

    import landlock

    try:
        ctypes.set_errno(0)
        landlock.landlock_abi_version()
    except (landlock.LandlockError, ValueError):
        return "this kernel has no Landlock, which came with Linux 5.13"
    try:
        import pyseccomp  # noqa: F401
    except RuntimeError:
        return "libseccomp is not installed"
    return None


def launcher_for(isolation: Isolation) -> Launcher:
    if isolation == "none":
        return Launcher()
    if isolation == "sandbox" and (reason := obstacle()):
        raise UserError(
            f"Student code cannot be sandboxed here: {reason}. Grade on Linux (a virtual machine "
            "or WSL 2 will do) or with `logitlab gradescope`, or pass --no-sandbox to let it run "
            "with all of your own access to files and the network."
        )
    return ForkLauncher(user_is_enough=isolation == "sandbox or user")
