"""Take away all that student code does not need. docs/sandbox.md says what this guarantees."""

import ctypes
import errno
import math
import os
import resource
import signal
import site
import stat
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import landlock
import psutil

from grader import limits

_NOBODY = 65534
_PR_SET_PDEATHSIG = 1
_SYSTEM = "/lib /lib64 /usr/lib /usr/lib64 /usr/share/fonts /usr/share/zoneinfo /etc/ld.so.cache"
_DEVICES = "/dev/urandom /etc/localtime"

# Anything else fails with EPERM: sockets, exec, signals, ptrace, chmod, setsid, io_uring...
_SYSCALLS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    ftruncate fsync fdatasync sendfile brk mmap munmap mremap mprotect madvise mbind membarrier
    futex set_robust_list set_tid_address rseq restart_syscall fork vfork wait4 waitid exit
    exit_group rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack pause alarm
    setitimer getitimer poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getrlimit getrandom getpid getppid gettid getuid geteuid getgid getegid getgroups uname
    sysinfo sched_yield sched_getaffinity getcpu
"""
_NEW_NAMESPACES = 0x7E020000
_FCNTL_COMMANDS = (0, 1, 2, 3, 1030)  # Duplicating a descriptor, and its own flags.
_IOCTL_COMMANDS = (0x5401, 0x5450, 0x5451)  # isatty, and close-on-exec.


class Confinement:
    """Worked out once, in the warm process, and applied in each fork of it.

    Where Landlock or seccomp is missing, `user_is_enough` accepts an unprivileged user instead.
    """

    def __init__(self, private: Iterable[str], user_is_enough: bool, lesson: Path) -> None:
        self.is_root = os.geteuid() == 0
        self.can_be_nobody = all(
            map(_open_to_all, [os.__file__, psutil.__file__, tempfile.gettempdir()])
        )
        self.readable = list(_readable([Path(path).resolve() for path in private]))
        self.readable.append(
            (str(lesson), landlock.FSAccess.READ_FILE | landlock.FSAccess.READ_DIR)
        )
        owner = _NOBODY if self.is_root else os.getuid()
        running = psutil.process_iter(["uids", "num_threads"])
        ours = [p.info["num_threads"] or 0 for p in running if (p.info["uids"] or [0])[0] == owner]
        # The kernel counts all of the user's threads, so this is only a ceiling for a fork bomb.
        self.most_tasks = sum(ours) + 512
        self.optional = user_is_enough and self.is_root and self.can_be_nobody
        try:
            self.filter = _syscall_filter()
        except (ImportError, RuntimeError):
            if not self.optional:
                raise
            self.filter = None

    def apply(self, scratch: str) -> None:
        libc, parent = ctypes.CDLL(None), os.getppid()
        self._limit_resources()
        try:
            self._limit_files(scratch)
        except landlock.LandlockError:
            if not self.optional:
                raise
        if self.is_root:
            self._leave_root(scratch, libc)
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != parent:
            os._exit(1)
        try:
            if self.filter:
                self.filter.load()
        except OSError:
            if not self.optional:
                raise

    def _limit_resources(self) -> None:
        for kind, most in (
            (resource.RLIMIT_AS, psutil.Process().memory_info().vms + limits.MEMORY_BYTES),
            (resource.RLIMIT_CPU, math.ceil(2 * limits.PLAIN_CELLS_SECONDS)),
            (resource.RLIMIT_FSIZE, limits.WRITTEN_FILE_BYTES),
            (resource.RLIMIT_NPROC, self.most_tasks),
            (resource.RLIMIT_NOFILE, 128),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(kind)[1]
            most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
            resource.setrlimit(kind, (most, most))

    def _limit_files(self, scratch: str) -> None:
        access = landlock.FSAccess
        ctypes.set_errno(0)  # The library takes any errno for its own, even after a success.
        rules = landlock.Ruleset(handled_access())
        for path, rights in self.readable:
            rules.allow(path, rules=rights)
        rules.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
        special = access.EXECUTE | access.MAKE_CHAR | access.MAKE_BLOCK | access.MAKE_SYM
        rules.allow(scratch, rules=rules.restrict_rules & ~special)
        rules.apply()
        os.close(rules._fd)

    def _leave_root(self, scratch: str, libc: ctypes.CDLL) -> None:
        os.chown(scratch, _NOBODY, _NOBODY)
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        os.setresuid(_NOBODY, _NOBODY, _NOBODY if self.can_be_nobody else 0)
        if not self.can_be_nobody:
            # Python itself lies in root's home. Landlock still decides which files may be opened.
            libc.setfsuid(0)


def handled_access() -> landlock.FSAccess:
    """Only what the first version of Landlock knows, so that every kernel acts alike."""
    return landlock.FSAccess(2 * landlock.FSAccess.MAKE_SYM - 1)


def _open_to_all(name: str) -> bool:
    path = Path(name).resolve()
    searchable = all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents)
    return searchable and bool(path.stat().st_mode & stat.S_IROTH)


def _readable(private: list[Path]) -> Iterator[tuple[str, landlock.FSAccess]]:
    """Landlock can only allow, so a folder with something private in it is allowed piecemeal."""
    prefixes = {sys.prefix, sys.base_prefix}
    packages = [*site.getsitepackages(), *site.getsitepackages(list(prefixes))]
    packages += [site.getusersitepackages(), str(Path(psutil.__file__).parents[1])]
    libraries = [sysconfig.get_path("stdlib"), *(f"{prefix}/lib" for prefix in prefixes)]
    names = [*packages, *libraries, *_SYSTEM.split(), *_DEVICES.split()]
    roots = {Path(name).resolve() for name in names if os.access(name, os.R_OK)}
    # Any installed copy of the course holds the solutions, and scikit-learn all the digits.
    homes = {*roots, *(home for root in roots for home in root.glob("python*/*-packages"))}
    hidden = [home / name for home in homes for name in ("grader", "sklearn/datasets/data")]
    hidden = [path.resolve() for path in hidden if path.exists()] + private

    waiting, access = sorted(roots), landlock.FSAccess
    for path in waiting:
        if path in hidden or path.is_symlink() or not os.access(path, os.R_OK):
            continue
        if any(path in other.parents for other in hidden):
            yield str(path), access.READ_DIR
            waiting += [child for child in path.iterdir() if child not in roots]
        else:
            yield str(path), access.READ_FILE | (access.READ_DIR if path.is_dir() else access(0))


def _syscall_filter() -> Any:
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _SYSCALLS.split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # The first Landlock lets O_TRUNC empty a file that is not being opened for writing.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for name, commands in (("fcntl", _FCNTL_COMMANDS), ("ioctl", _IOCTL_COMMANDS)):
        for command in commands:
            allow(name, seccomp.Arg(1, seccomp.EQ, command))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _NEW_NAMESPACES, 0))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    # Its flags cannot be inspected, and ENOSYS makes the C library fall back on clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return rules
