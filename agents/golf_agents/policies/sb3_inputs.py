"""What an SB3 model was shown in training. SB3 saves no wrapper, so this is told from traces.

The traces are its spaces, its last observations, and its optimiser's averages of gradients.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from torch import Tensor

from golf_agents.policies.views import SHOWN, ZEROS, shown
from golf_env._native.positions import from_observations, legal_actions
from golf_env.cards import RANKS, SUITS
from golf_env.observation import CELLS, GRID, WASTE_ROW, upper_bounds
from golf_env.rules import ACTIONS, adjacency

_WAY_OUT = (
    "Write a function policy(observations, masks) that prepares the observations and calls "
    "the model, and give that as file.py:name"
)
_WITH_MEMORY = (
    "A policy's rows come from any hands in any order, so it cannot remember. Play the hands in "
    "your own loop, write records with golf_env.RecordHands, and give that .jsonl file. Or wrap "
    "the model in golf_agents.Stateful"
)
_TOO_MANY_FOR_CHANCE = 3  # hands that all happen to have an empty stock


def check_spaces(name: object, seen: spaces.Space[Any], actions: spaces.Space[Any]) -> None:
    if actions != spaces.Discrete(ACTIONS):
        raise ValueError(f"{name} was not trained on Golf: its actions are {actions}")
    parts = seen.values() if isinstance(seen, spaces.Dict) else [seen]
    sizes = [math.prod(getattr(part, "shape", None) or ()) for part in parts]
    if any(size > CELLS and size % CELLS == 0 for size in sizes):
        raise ValueError(f"{name} was trained on stacked frames. {_WITH_MEMORY}")
    if not isinstance(seen, spaces.Box) or not np.array_equal(seen.high, upper_bounds("int8")):
        raise ValueError(f"{name} does not take Golf's raw observations. {_WAY_OUT}")


class Traces(NamedTuple):
    last: Any  # SB3's `_last_obs`. A model that was loaded with an environment has none
    may_be_normalised: bool  # for when nothing else tells
    averages: Mapping[int, Mapping[str, Tensor]]  # the optimiser's state, by parameter

    def check_raw(self, name: object) -> None:
        if not self._are_raw():
            raise ValueError(f"{name} was trained on VecNormalize's observations. {_WAY_OUT}")

    def _are_raw(self) -> bool:
        if self.last is not None:
            return bool(np.isin(self.last, range(SUITS + 1)).all())
        if first_layer := self._first_layer("exp_avg"):
            # The waste's cells add up to 1, so their gradients add up to the bias's.
            weights, biases = first_layer
            return bool((weights[:, WASTE_ROW].sum(dim=1) - biases).norm() <= biases.norm() / 100)
        return not self.may_be_normalised

    def counts(self, noted: str) -> str:
        """How it saw the stock's counts, given what its observation space says."""
        if self.last is not None and self.last[:, -RANKS:].any():
            # A loaded model keeps its first space, whatever environment it trains on in.
            return noted if np.array_equal(shown(self.last, noted), self.last) else SHOWN
        return ZEROS if noted == SHOWN and self._never_saw_counts() else noted

    def _never_saw_counts(self) -> bool:
        first_layer = self._first_layer("exp_avg_sq") or self._first_layer("square_avg")
        if first_layer and not first_layer[0][:, -1].any():  # an input of zero has no gradient
            return True
        if self.last is None:
            return False
        # With no stock and no play a hand is over, and SB3 would have been shown the next one.
        is_stuck = ~legal_actions(from_observations(self.last), adjacency("wrap")).any(axis=1)
        return len(self.last) >= _TOO_MANY_FOR_CHANCE or bool(is_stuck.any())

    def _first_layer(self, average: str) -> tuple[Tensor, Tensor] | None:
        """That average for an MLP's first weights, as (units, 37, 13), and for their biases."""
        found = [each[average] for each in self.averages.values() if average in each]
        for weights, biases in itertools.pairwise(found):
            if weights.shape == (*biases.shape, CELLS) and weights.any():
                return weights.reshape(-1, *GRID), biases
        return None
