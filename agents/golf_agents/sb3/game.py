"""Which game an environment plays, under whatever wrappers."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from golf_env.cards import RANKS, SUITS
from golf_env.observation import CELLS
from golf_env.rules import DRAW


class GameSpace(gymnasium.spaces.Box):
    """Golf's observations under one rule set. Stored `.zip` files name it, so it may not move.

    SB3's `load` and `set_env` compare spaces, and so refuse rules that it would mask wrongly.
    """

    game: dict[str, Any]

    def __eq__(self, other: object) -> bool:
        rules = getattr(other, "game", {}).get("rules", self.game["rules"])
        return rules == self.game["rules"] and super().__eq__(other)

    def __repr__(self) -> str:
        return f"Golf's observations as {self.dtype}, under {self.game['rules']} rules"


def as_golf_vector(env: Any) -> VecEnv:
    """The environment as SB3 would wrap it, with an observation space that names its game.

    It resets the environment, because only an observation tells what a user's wrappers show.
    """
    if not isinstance(env, gymnasium.Env | VecEnv):
        raise TypeError(
            "env must be one Gymnasium environment or an SB3 VecEnv, such as "
            f"golf_agents.sb3_vec_env(64), not {env!r:.60}"
        )
    vector = BaseAlgorithm._wrap_env(env)
    game = _game_under_the_wrappers(vector)
    first = vector.reset() if vector.observation_space.shape == (CELLS,) else None
    if not isinstance(first, np.ndarray) or not np.isin(first, range(SUITS + 1)).all():
        raise ValueError(
            f"the policy reads its mask from Golf's raw observations of shape ({CELLS},), so no "
            "wrapper may reshape, stack or normalise them"
        )
    counts, can_draw = first[:, -RANKS:], np.array(vector.env_method("action_masks"))[:, DRAW]
    if can_draw.any() and not counts.any():
        game["counts"] = "zeros"
    elif can_draw.any() and (counts[can_draw] == 1).all():
        game["counts"] = "ones"
    space = GameSpace.__new__(GameSpace)
    vars(space).update(vars(vector.observation_space), game=game)
    vector.observation_space = space
    return vector


def _game_under_the_wrappers(vector: VecEnv) -> dict[str, Any]:
    if not vector.has_attr("settings"):
        raise ValueError("env is not an environment of Golf")
    game, *others = (each.observation_space().game for each in vector.get_attr("settings"))
    if other := next((each for each in others if each["rules"] != game["rules"]), None):
        raise ValueError(f"the environments mix {game['rules']} and {other['rules']} rules")
    return game if all(each == game for each in others) else game | {"size": None}
