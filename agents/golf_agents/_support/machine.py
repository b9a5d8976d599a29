"""What this machine has to offer: cores, and memory that several processes may be after."""

import contextlib
import getpass
import os
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import loky
import psutil
from filelock import FileLock

_CGROUP_FILES = (  # a container's limit, its use, and the part of that which is cache
    ("/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    (
        "/sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
)
_TOO_SMALL_TO_BOOK = 64 * 2**20


def cores() -> int:
    """Those that this process may use, within a container's CPU quota."""
    return int(loky.cpu_count())


def available_memory() -> int:
    """Free bytes, within a container's limit and the process's own."""
    limits = [int(psutil.virtual_memory().available)]
    for folder, limit, used, cache in _CGROUP_FILES:
        with contextlib.suppress(OSError, ValueError, KeyError):  # no such file, or "max"
            words = Path(folder, "memory.stat").read_text().split()
            reclaimable = int(dict(zip(words[::2], words[1::2], strict=True))[cache])
            free = int(Path(folder, limit).read_text()) - int(Path(folder, used).read_text())
            limits.append(free + reclaimable)
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
    return max(0, min(limits))


def require_memory(needed: int, what: str, promised: int = 0) -> None:
    free = max(0, available_memory() - promised)
    if needed > free:
        others = " once the other solves that are running have theirs" if promised else ""
        raise MemoryError(
            f"not enough memory: {what} would need {needed / 1e9:.2f} GB, "
            f"and {free / 1e9:.2f} GB is free{others}"
        )


@contextlib.contextmanager
def reserve_memory(needed: int, what: str) -> Iterator[None]:
    """Check for memory and book it, so that solves which start together count each other.

    The system charges for pages only as they are touched, so a solve that has just begun does not
    show in the free memory. Its booking is a file, named by process and size.
    """
    if needed < _TOO_SMALL_TO_BOOK:
        require_memory(needed, what)
        yield
        return
    folder = Path(tempfile.gettempdir(), f"golf-env-memory-{_user()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    booking = folder / f"{os.getpid()}-{needed}-{uuid.uuid4().hex}.booking"
    with FileLock(folder / "lock"):
        require_memory(needed, what, _booked_and_untouched(folder))
        booking.write_text(str(psutil.Process().memory_info().rss))
    try:
        yield
    finally:
        booking.unlink(missing_ok=True)


def _booked_and_untouched(folder: Path) -> int:
    expected: dict[int, int] = {}  # by process: its size once every booking is touched
    for booking in folder.glob("*.booking"):
        with contextlib.suppress(OSError, ValueError):  # it ended meanwhile
            pid, size = map(int, booking.name.split("-")[:2])
            if psutil.pid_exists(pid):
                expected[pid] = expected.get(pid, int(booking.read_text())) + size
            else:
                booking.unlink()
    untouched = 0
    for pid, size in expected.items():
        with contextlib.suppress(psutil.Error):
            untouched += max(0, size - psutil.Process(pid).memory_info().rss)
    return untouched


def _user() -> str:
    return str(os.getuid()) if hasattr(os, "getuid") else getpass.getuser()
