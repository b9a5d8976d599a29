"""The versions behind a result."""

import contextlib
import platform
from importlib import metadata

import golf_env

_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


def library_versions() -> dict[str, str]:
    versions = {"golf-env": golf_env.__version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
