"""What a program could call in a released version, it can still call in the same way."""

import json

import pytest

import released
from support import DATA

NAMES, FLAGS = (
    json.loads((DATA / "format-1" / file).read_text()) for file in ("names.json", "flags.json")
)


def accepts_the_same_calls(before, now):
    """Old parameters keep their names, places and defaults, and each new one is optional."""
    placed = [each for each in before if each[1] == "POSITIONAL_OR_KEYWORD"]
    added = [each for each in now if each not in before]
    return (
        now[: len(placed)] == placed
        and all(each in now for each in before)
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


def test_released_names_take_the_same_parameters():
    now = released.python_names()
    assert NAMES.keys() - now.keys() == set()
    assert [
        name
        for name, old in NAMES.items()
        if not accepts_the_same_calls(old or [], now[name] or []) and old
    ] == []


@pytest.mark.parametrize("command", FLAGS)
def test_released_commands_take_the_same_flags(command):
    assert FLAGS[command].items() <= released.flags()[command].items()
