"""The kinds of file that commands write. An output replaces only an earlier one of its kind."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from golf_agents._support.files import check_writable, write_atomically
from golf_env.encodings import decode

_OPENING_BYTES = 4096
_LARGEST_FILE = 2**32


class Kind(NamedTuple):
    """A kind of output. Any module may define its own."""

    name: str
    opening: bytes  # a pattern for how such a file starts, from any release, and no other does

    def matches(self, path: Path) -> bool:
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            return False
        with path.open("rb") as file:
            return bool(re.match(self.opening, file.read(_OPENING_BYTES), re.DOTALL))


# Records are never replaced. They are added to, and only after every line has been read.
RECORDS = Kind("a file of records", rb"\W*\{")
OPTIMA = Kind("a table of optima", rb"(?i)\W*format\W+deal\W")
DATASET = Kind("a data set", rb"PK.*format\.npy.*observations\.npy")
ANIMATION = Kind("an animation", rb"GIF89a\x80\x02\xb0\x01")  # of 640 by 432 pixels


def text_of(path: Path) -> str:
    """Of a file of records, puzzles or answers, or of a saved result."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{path} is too large: the limit is 4 GiB")
    try:
        return decode(path.read_bytes()).removeprefix("\ufeff")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a path that cannot be written, or where writing would destroy something else."""
    check_writable(path)
    if path.is_file() and path.stat().st_size and not kind.matches(path):
        raise ValueError(
            f"cannot write {path}: it exists, and is not {kind.name} from golf-env. "
            "Choose a new name, or delete it"
        )


def write_output(path: str | os.PathLike[str], kind: Kind, data: bytes | str) -> None:
    check_output(Path(path), kind)
    write_atomically(Path(path), data)
