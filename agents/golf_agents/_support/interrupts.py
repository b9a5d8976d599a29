"""Ctrl-C during compiled code."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def plain_interrupts() -> Iterator[None]:
    """Raise Ctrl-C as itself. A Numba kernel that returns arrays wraps it in `SystemError`s."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
