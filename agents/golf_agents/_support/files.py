"""Our files: a crash or a full disk never leaves half of one, and a damaged one is named."""

import contextlib
import csv
import io
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from golf_env.checks import NewerFormat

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


class Damaged(ValueError):
    """A file is not the one that was expected."""


@contextlib.contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Whatever goes wrong in parsing one of our stored files names it."""
    faults += ValueError, KeyError, TypeError, RecursionError
    try:
        yield
    except NewerFormat:
        raise
    except faults as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise Damaged(f"{path} is damaged, or not from golf-env: {cause}") from None


def csv_text(rows: Iterable[Iterable[Any]], line_end: str = "\r\n") -> str:
    csv.writer(text := io.StringIO(), lineterminator=line_end).writerows(rows)
    return text.getvalue()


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
