"""NumPy's `.npz` files, with a format version and without pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.files import reading, write_atomically
from golf_env.checks import check_format


def save_arrays(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format=version, **arrays)
    write_atomically(path, buffer.getvalue())


def load_arrays(
    path: Path, newest: int, names: Sequence[str], optional: Sequence[str] = ()
) -> list[Any]:
    """The arrays of `names` and then of `optional`, with `None` for any of those that is absent."""
    faults = EOFError, zipfile.BadZipFile, zlib.error
    with reading(path, *faults), path.open("rb") as file, np.load(file) as archive:
        check_format(path, archive["format"], newest)
        return [*(archive[name] for name in names), *map(archive.get, optional)]
