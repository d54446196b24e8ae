"""Choose a launcher, and refuse to run student code unprotected unless told to."""

import sys

from grader.sandbox.launch import ForkLauncher, Isolation, Launcher, refusal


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
        raise refusal(reason)
    return ForkLauncher(user_is_enough=isolation == "sandbox or user")
