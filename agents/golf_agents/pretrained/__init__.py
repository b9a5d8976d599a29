"""The agents that ship with the package. Each is an ordinary training folder."""

from pathlib import Path
from typing import NamedTuple


class Shipped(NamedTuple):
    folder: str
    lookahead: bool = False
    objective: str = "strokes"  # the network for wrap rules can play for either


SHIPPED = {
    "ppo": Shipped("ppo-{rules}"),
    "afterstate": Shipped("afterstate-{rules}"),
    "afterstate-search": Shipped("afterstate-{rules}", lookahead=True),
    "afterstate-win": Shipped("afterstate-wrap", lookahead=True, objective="win"),
}


def shipped_folder(name: str, rules: str) -> Path:
    return Path(__file__).parent / SHIPPED[name].folder.format(rules=rules)
