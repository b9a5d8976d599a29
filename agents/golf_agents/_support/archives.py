"""NumPy's `.npz` files, with a format version and without pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.files import write_atomically
from golf_env.checks import NewerFormat, check_format


class DamagedArchive(ValueError):
    """A file is not the archive that was expected."""


def save_arrays(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format=version, **arrays)
    write_atomically(path, buffer.getvalue())


def load_arrays(path: Path, newest: int, names: Sequence[str]) -> list[NDArray[Any]]:
    try:
        with path.open("rb") as file, np.load(file) as archive:
            check_format(path, archive["format"], newest)
            return [archive[name] for name in names]
    except NewerFormat:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedArchive(f"{path} is damaged, or not from golf-env: {error}") from None
