"""The agents that ship with the package. Each network is a training folder, with its own config.

A versioned name never changes its play, so that published figures can be checked. A better agent
is one more row of `VERSIONS`, and a bare name means its last row.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.pretrained import searches
from golf_env.rules import RULES

HERE = Path(__file__).parent


class Shipped(NamedTuple):
    folders: Mapping[str, str]  # beside this file, by rules
    search: searches.Search = searches.NO_SEARCH
    objective: Objective = FEWEST_STROKES  # the network for wrap rules can play for either
    mark: str = ""  # for its fingerprint, if it differs from an earlier row only in its search


_PPO_V0 = {
    "strict": "ppo-strict-v0",
    "queens": "ppo-queens-v0",
    "wrap": "ppo-wrap-v0",
}
_PPO_V1 = _PPO_V0 | {
    "queens": "ppo-queens-v1",
    "wrap": "ppo-wrap-v1",
}
_PPO_V2 = _PPO_V1 | {
    "strict": "ppo-strict",
    "queens": "ppo-queens",
    "wrap": "ppo-wrap",
}
_AFTERSTATE_V0 = {
    "strict": "afterstate-strict-v0",
    "queens": "afterstate-queens-v0",
    "wrap": "afterstate-wrap",
}
_AFTERSTATE_V1 = _AFTERSTATE_V0 | {"strict": "afterstate-strict-v1"}
_AFTERSTATE_V2 = _AFTERSTATE_V1 | {
    "strict": "afterstate-strict",
    "queens": "afterstate-queens",
}
_WIN_V0 = dict.fromkeys(RULES, _AFTERSTATE_V0["wrap"])

# They play the hands that a solver teaches from.
GUIDES = {"strict": "guide", "queens": "guide", "wrap": "afterstate-wrap"}

VERSIONS = {
    "ppo-v0": Shipped(_PPO_V0),
    "ppo-v1": Shipped(_PPO_V1),
    "ppo-v2": Shipped(_PPO_V2),
    "afterstate-v0": Shipped(_AFTERSTATE_V0),
    "afterstate-v1": Shipped(_AFTERSTATE_V1),
    "afterstate-v2": Shipped(_AFTERSTATE_V2),
    "afterstate-search-v0": Shipped(_AFTERSTATE_V0, searches.ONE_DRAW_V0),
    "afterstate-search-v1": Shipped(_AFTERSTATE_V1, searches.ONE_DRAW_V0),
    "afterstate-search-v2": Shipped(_AFTERSTATE_V2, searches.ONE_DRAW_V0),
    "afterstate-deep-v1": Shipped(_AFTERSTATE_V1, searches.THREE_DRAWS_V1),
    "afterstate-deep-v2": Shipped(_AFTERSTATE_V2, searches.THREE_DRAWS_V1),
    "afterstate-win-v0": Shipped(_WIN_V0, searches.ONE_DRAW_TO_WIN_V0, HOLING_OUT),
    "afterstate-win-v1": Shipped(_WIN_V0, searches.THREE_DRAWS_TO_WIN_V1, HOLING_OUT, mark=" 3"),
}


def without_version(name: str) -> str:
    return re.sub(r"-v\d+$", "", name)


LATEST = {without_version(name): agent for name, agent in VERSIONS.items()}
SHIPPED = LATEST | VERSIONS


def shipped_folder(name: str, rules: str) -> Path:
    return HERE / SHIPPED[name].folders[rules]
