"""Writing files so that a crash or a full disk never leaves half of one."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"


def write_atomically(path: Path, data: bytes | str) -> None:
    """Afterwards the file holds all of `data`, or is as it was. It keeps its mode."""
    content = data.encode(errors="replace") if isinstance(data, str) else data
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    target = real_path(path)  # through a link, not over it
    try:
        with _partial_beside(target) as partial:
            if target.exists():
                shutil.copymode(target, partial)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def check_writable(path: Path) -> None:
    """Refuse an output path now, and not after the work that would fill it."""
    try:
        with contextlib.suppress(FileNotFoundError):
            mode = path.stat().st_mode  # fails for a loop of links, or a name that is too long
            if stat.S_ISDIR(mode):
                raise ValueError(f"cannot write {path}: it is a folder")
            if not os.access(path, os.W_OK):
                raise ValueError(f"cannot write {path}: permission denied")
            if not stat.S_ISREG(mode):
                return
        target = real_path(path) if path.is_symlink() else path
        if not target.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {target.parent}")
        with _partial_beside(target):
            pass  # only making a file shows that a folder takes one
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None


def real_path(path: str | os.PathLike[str]) -> Path:
    """Absolute, and with links followed. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


@contextlib.contextmanager
def _partial_beside(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{path.name[:40]}.{os.getpid()}{PARTIAL}")
    partial.touch()
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)
