"""Cached machine code must follow every source that went into it."""

from pathlib import Path

import pytest

from support import python

KERNEL = """
from golf_env._native.compiled import compiled
from mine.helpers import scaled

@compiled
def kernel(x):
    return scaled(x)
"""
HELPERS = """
from golf_env._native.compiled import inlined
from mine.sizes import SCALE

@inlined
def scaled(x):
    return SCALE * x
"""
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))  # room for an index, and not for code
"""


def result_and_cache_hits(first=""):
    return python(
        f"import sys; sys.dont_write_bytecode = True\n{first}\n"
        "from mine.kernel import kernel\n"
        "print(kernel(2), sum(kernel.stats.cache_hits.values()))"
    ).split()


@pytest.fixture(autouse=True)
def _cached_kernel(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    Path("mine").mkdir()
    sources = {"__init__": "", "kernel": KERNEL, "helpers": HELPERS, "sizes": "SCALE = 3"}
    for name, source in sources.items():
        Path("mine", f"{name}.py").write_text(source)
    assert result_and_cache_hits() == ["6", "0"]


@pytest.mark.parametrize("kept_bytes", [0, 100])
def test_a_torn_file_in_the_cache_is_compiled_again(kept_bytes):
    (file,) = Path("mine").rglob("kernel*.nbc")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert result_and_cache_hits() == ["6", "0"]
    assert result_and_cache_hits() == ["6", "1"]


def test_a_change_two_imports_away_recompiles_a_kernel():
    assert result_and_cache_hits() == ["6", "1"]
    Path("mine/sizes.py").write_text("SCALE = 4")
    assert result_and_cache_hits() == ["8", "0"]


def test_an_upgrade_on_a_full_disk_neither_crashes_nor_runs_the_old_code():
    Path("mine/sizes.py").write_text("SCALE = 4")
    assert result_and_cache_hits(FULL_DISK) == ["8", "0"]
    assert result_and_cache_hits() == ["8", "0"]


def test_jobs_that_compile_at_once_never_write_the_same_file():
    """Two jobs that both found the cache empty, each with a signature of its own."""
    (for_integers,) = Path("mine").rglob("kernel*.nbc")
    code = for_integers.read_bytes()
    for file in for_integers.parent.glob("kernel*"):
        file.unlink()
    floats = "from mine.kernel import kernel; print(kernel(0.5), len(kernel.stats.cache_hits))"
    assert python(floats).split() == ["1.5", "0"]
    for_integers.write_bytes(code)  # the slower job ends
    assert python(floats).split() == ["1.5", "1"]
    assert result_and_cache_hits() == ["6", "1"]
