"""Results on standard output, and everything else on standard error."""

import contextlib
import ctypes
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from typing import Any

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    with contextlib.suppress(OSError):  # a log that nobody reads must not end the work
        print(message, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000


@contextlib.contextmanager
def results_only() -> Iterator[None]:
    """While users' code runs, whatever it prints goes to standard error, even from C.

    If it changes the working folder, that is undone afterwards, so outputs land where asked.
    """
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr), contextlib.chdir(os.getcwd()):
            yield
    finally:
        sys.stdout.flush()
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


class Meter:
    """A progress bar in a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[note]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("starting", total=None, note="")
        self._name = ""
        self._last_line = -float(_SECONDS_BETWEEN_LINES)

    def __enter__(self) -> "Meter":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def __call__(self, name: str, done: int, total: int, note: str = "") -> None:
        if name != self._name:
            self._bar.reset(self._task, note="")
            self._name = name
        self._bar.update(self._task, description=name, completed=done, total=total, note=note)
        if self._bar.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            say(f"{name}: {done / max(total, 1):.0%} {note}".rstrip())
            self._last_line = time.monotonic()
