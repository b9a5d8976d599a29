"""Cached machine code must follow every source that went into it."""

from pathlib import Path

import pytest

from support import python

KERNEL = """
from golf_env._native.compiled import compiled
from mine.helpers import scaled

@compiled
def kernel():
    return scaled(2)
"""
HELPERS = """
from golf_env._native.compiled import inlined
from mine.sizes import SCALE

@inlined
def scaled(x):
    return SCALE * x
"""


def result_and_cache_hits():
    return python(
        "import sys; sys.dont_write_bytecode = True\n"
        "from mine.kernel import kernel\n"
        "print(kernel(), sum(kernel.stats.cache_hits.values()))"
    ).split()


@pytest.fixture(autouse=True)
def _cached_kernel():
    Path("mine").mkdir()
    sources = {"__init__": "", "kernel": KERNEL, "helpers": HELPERS, "sizes": "SCALE = 3"}
    for name, source in sources.items():
        Path("mine", f"{name}.py").write_text(source)
    assert result_and_cache_hits() == ["6", "0"]


@pytest.mark.parametrize(("kind", "kept_bytes"), [("nbi", 0), ("nbc", 100)])
def test_a_torn_file_in_the_cache_is_compiled_again(kind, kept_bytes):
    (file,) = Path("mine").rglob(f"kernel*.{kind}")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert result_and_cache_hits() == ["6", "0"]
    assert result_and_cache_hits() == ["6", "1"]


def test_a_change_two_imports_away_recompiles_a_kernel():
    assert result_and_cache_hits() == ["6", "1"]
    Path("mine/sizes.py").write_text("SCALE = 4")
    assert result_and_cache_hits() == ["8", "0"]
