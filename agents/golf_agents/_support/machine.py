"""What this machine has to offer: cores, and memory that several processes may be after."""

import contextlib
import getpass
import itertools
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import loky
import psutil
from filelock import FileLock
from llvmlite.binding import get_host_cpu_features

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_MEMORY_FILES = (  # a group's limit, its use, and the part of that which is cache: v2, and v1
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_CPU_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
_ABSENT = (OSError, ValueError, KeyError)  # no such file, or a limit of "max"
_TOO_SMALL_TO_BOOK = 64 * 2**20


def cores() -> int:
    """Those that this process may use, within any CPU quota."""
    limits = [int(loky.cpu_count())]  # it sees affinity and a container's quota, but no nested one
    for folder, names in itertools.product(_cgroups("cpu"), _CPU_FILES):
        with contextlib.suppress(*_ABSENT):
            quota, period = map(
                int, " ".join((folder / name).read_text() for name in names).split()
            )
            limits += [-(-quota // period)] * (quota > 0)
    return min(limits)


def has_instructions(name: str) -> bool:
    """Whether the processor has a set of instructions, by LLVM's name for it."""
    try:
        return bool(get_host_cpu_features().get(name))
    except RuntimeError:  # LLVM does not know this processor
        return False


def available_memory() -> int:
    """Free bytes, within the limits of this process, its control groups and its Dask worker."""
    limits, process = [int(psutil.virtual_memory().available)], psutil.Process()
    for folder, (limit, used, cache) in itertools.product(_cgroups("memory"), _MEMORY_FILES):
        with contextlib.suppress(*_ABSENT):
            free = int((folder / limit).read_text()) - int((folder / used).read_text())
            words = (folder / "memory.stat").read_text().split()
            limits.append(free + int(dict(zip(words[::2], words[1::2], strict=True))[cache]))
    if (
        hasattr(psutil, "RLIMIT_AS")
        and (space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY
    ):
        limits.append(space - process.memory_info().vms)
    if worker_limit := _dask_worker_limit():
        limits.append(worker_limit - process.memory_info().rss)
    return max(0, min(limits))


def _cgroups(controller: str) -> list[Path]:
    """This process's control group and each one above it. SLURM and systemd limit nested ones."""
    folders = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, own = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(own.lstrip("/"))
            root = _CGROUPS / controller if controllers else _CGROUPS
            folders += [root / each for each in (group, *group.parents)]
    return folders


def _dask_worker_limit() -> int | None:
    """The size at which Dask would pause this process, if it is a worker with a memory limit."""
    if "distributed" not in sys.modules:
        return None
    try:
        limit = sys.modules["distributed"].get_worker().memory_manager.memory_limit
    except ValueError:
        return None
    shares = sys.modules["dask"].config.get("distributed.worker.memory")
    share = min(shares["pause"] or 1, shares["terminate"] or 1)
    return int(limit * share) if limit else None


def require_memory(needed: int, what: str, promised: int = 0) -> None:
    free = max(0, available_memory() - promised)
    if needed > free:
        others = " once the other solves that are running have theirs" if promised else ""
        others += " within the usable part of Dask's --memory-limit" * bool(_dask_worker_limit())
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
