"""The agents that ship with the package. Each is an ordinary training folder."""

from pathlib import Path
from typing import NamedTuple

RELEASED = "-v0"  # after a name: the first release's agent, so that its figures can be checked


class Shipped(NamedTuple):
    folder: str
    lookahead: int = 0  # in draws
    objective: str = "strokes"  # the network for wrap rules can play for either


_FIRST_RELEASE = {
    "ppo": Shipped("ppo-{rules}"),
    "afterstate": Shipped("afterstate-{rules}"),
    "afterstate-search": Shipped("afterstate-{rules}", lookahead=1),
    "afterstate-win": Shipped("afterstate-wrap", lookahead=1, objective="win"),
}
SHIPPED = {
    **_FIRST_RELEASE,
    "afterstate-win": _FIRST_RELEASE["afterstate-win"]._replace(lookahead=3),
    "afterstate-deep": Shipped("afterstate-{rules}", lookahead=3),
    **{name + RELEASED: agent for name, agent in _FIRST_RELEASE.items()},
}


def shipped_folder(name: str, rules: str) -> Path:
    """A first release's network has a folder of its own only once it has been replaced."""
    folder = Path(__file__).parent / SHIPPED[name].folder.format(rules=rules)
    replaced = folder.with_name(folder.name + RELEASED)
    return replaced if name.endswith(RELEASED) and replaced.exists() else folder
