"""NumPy's `.npz` files, with a format version and without pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.files import reading, write_atomically
from golf_env.checks import check_format


def save_arrays(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format=version, **arrays)
    write_atomically(path, buffer.getvalue())


def load_arrays(path: Path, newest: int, names: Sequence[str]) -> list[NDArray[Any]]:
    faults = EOFError, zipfile.BadZipFile, zlib.error
    with reading(path, *faults), path.open("rb") as file, np.load(file) as archive:
        check_format(path, archive["format"], newest)
        return [archive[name] for name in names]
