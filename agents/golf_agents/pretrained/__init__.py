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
    strict_search: searches.Search | None = None  # in place of `search`, under those rules

    def search_under(self, rules: str) -> searches.Search:
        return self.strict_search if self.strict_search and rules == "strict" else self.search


class Finisher(NamedTuple):
    """A shipped agent opens the hand, and the solver finishes it."""

    opener: str
    opener_to_win: str  # under the rules that its network was trained for
    cards: int  # the solver takes over with so few in the stock,
    values: int  # or once it has so few to find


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
    "strict": "afterstate-strict-v2",
    "queens": "afterstate-queens",
}
_AFTERSTATE_V3 = _AFTERSTATE_V2 | {"strict": "afterstate-strict"}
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
    "afterstate-v3": Shipped(_AFTERSTATE_V3, strict_search=searches.PRUNED_V3),
    "afterstate-search-v0": Shipped(_AFTERSTATE_V0, searches.ONE_DRAW_V0),
    "afterstate-search-v1": Shipped(_AFTERSTATE_V1, searches.ONE_DRAW_V0),
    "afterstate-search-v2": Shipped(_AFTERSTATE_V2, searches.ONE_DRAW_V0),
    "afterstate-search-v3": Shipped(
        _AFTERSTATE_V3, searches.ONE_DRAW_V0, strict_search=searches.TWO_DRAWS_V3
    ),
    "afterstate-deep-v1": Shipped(_AFTERSTATE_V1, searches.THREE_DRAWS_V1),
    "afterstate-deep-v2": Shipped(_AFTERSTATE_V2, searches.THREE_DRAWS_V1),
    "afterstate-deep-v3": Shipped(
        _AFTERSTATE_V3, searches.THREE_DRAWS_V1, strict_search=searches.THREE_DRAWS_V3
    ),
    "afterstate-win-v0": Shipped(_WIN_V0, searches.ONE_DRAW_TO_WIN_V0, HOLING_OUT),
    "afterstate-win-v1": Shipped(_WIN_V0, searches.THREE_DRAWS_TO_WIN_V1, HOLING_OUT, mark=" 3"),
}
_FINISHERS = {
    "near-optimal-v3": Finisher("afterstate-search-v3", "afterstate-win-v0", 10, 100_000_000),
}


def without_version(name: str) -> str:
    return re.sub(r"-v\d+$", "", name)


LATEST = {without_version(name): agent for name, agent in VERSIONS.items()}
SHIPPED = LATEST | VERSIONS
LATEST_FINISHERS = {without_version(name): agent for name, agent in _FINISHERS.items()}
FINISHERS = LATEST_FINISHERS | _FINISHERS


def shipped_folder(name: str, rules: str) -> Path:
    return HERE / SHIPPED[name].folders[rules]
