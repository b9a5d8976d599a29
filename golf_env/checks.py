"""Checks on arguments, each of which names the argument that it refuses."""

import operator
from collections.abc import Sequence
from typing import Any


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """A Python or NumPy integer from `low` to `high`, as an `int`."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None:
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if number < low or (high is not None and number > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be {allowed}, not {number}")
    return number


class NewerFormat(ValueError):
    """A stored file comes from a later release."""


def check_format(what: object, found: Any, newest: int) -> int:
    """The version of a stored format, if this release can read it."""
    version = integer("its format", found, 1)
    if version > newest:
        raise NewerFormat(f"{what} has format {version}: it needs a newer golf-env")
    return version


def as_typed(value: Any) -> Any:
    """A value from a file or a command, in its one reading: `1e6` as 1000000, `Wrap` as wrap."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:  # still exact
        return int(value)
    return value.strip().lower() if isinstance(value, str) else value
