"""Optional dependencies, and how to get them."""

from importlib.util import find_spec

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "safetensors"),
    "minari": ("minari", "h5py"),
    "cluster": ("dask", "distributed"),
}


class MissingExtra(ImportError):
    """A feature needs a part of the install that is absent."""


def require(extra: str, feature: str) -> None:
    missing = [module for module in _MODULES[extra] if not _installed(module)]
    if missing:
        raise MissingExtra(
            f"{feature} needs {missing[0]}, which comes with golf-env[{extra}]: "
            f'run pip install ".[{extra}]" in the golf-env checkout'
        )


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False
