"""The `golf` command. It parses, calls and prints.

This module imports almost nothing, so that `main` is in charge before Ctrl-C can come.
"""

import os
import signal
import sys
import warnings
from typing import Any

from golf_agents.cli.errors import MISTAKES, cause_of

_INTERRUPTED = 130


def main() -> None:
    interrupts = []

    def interrupt(*details: object) -> None:
        interrupts.append(details)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        _run()
    except BaseException as error:
        # An import or a compiled kernel can turn Ctrl-C into an error of any type.
        if interrupts and not (isinstance(error, SystemExit) and not error.code):
            sys.exit(_INTERRUPTED)
        if not isinstance(error, MISTAKES) or os.environ.get("GOLF_TRACEBACK"):
            raise
        print(f"error: {cause_of(error)}", file=sys.stderr)
        sys.exit(2)


def _run() -> None:
    _prepare_streams()
    warnings.showwarning = _show_warning
    from golf_agents.cli.commands import app

    try:
        try:
            app(prog_name="golf")
        finally:
            sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)  # or Python's own last flush would fail again
        if not isinstance(error, BrokenPipeError):
            raise


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, and a file of ours must not get its number
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(nowhere, True)
            setattr(sys, name, os.fdopen(nowhere, "r" if name == "stdin" else "w"))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a terminal may lack the tables' lines


def _discard(stream: Any) -> None:
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
