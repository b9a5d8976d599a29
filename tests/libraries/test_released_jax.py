import json

import golf_env.jax
import released
from support import DATA


def test_released_names_take_the_same_parameters():
    before = json.loads((DATA / "release-1a5d9e5" / "jax-names.json").read_text())
    assert released.broken_names(before, released.python_names([golf_env.jax])) == []
