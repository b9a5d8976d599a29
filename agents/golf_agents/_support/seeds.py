"""A fresh seed for each file of training data, so that two files share no layout by default."""

import contextlib
import logging
import secrets
from collections.abc import Iterator
from pathlib import Path

from golf_agents._support.files import reading, real_path, write_atomically
from golf_env.checks import integer

_BITS = 48  # exact in a spreadsheet and in JavaScript


@contextlib.contextmanager
def seed_for(path: Path, seed: int | None) -> Iterator[int]:
    """The seed that was given, or else a fresh one, which lies beside `path` until that is written.

    So the same command goes on where it stopped, and once it has finished makes other data.
    """
    if seed is not None:
        yield integer("seed", seed, 0)
        return
    target = real_path(path)
    note = target.with_name(f".{target.name[:200]}.seed")
    if not note.exists():
        write_atomically(note, f"{secrets.randbits(_BITS)}\n")
    with reading(note):
        seed = integer("seed", int(note.read_text()), 0)
    logging.getLogger("golf_agents").warning(f"the seed of {path.name} is {seed}")
    yield seed
    note.unlink(missing_ok=True)
