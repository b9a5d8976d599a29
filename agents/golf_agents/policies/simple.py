"""The four baselines that take a sentence each."""

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.policies.answers import uniform_over
from golf_agents.policies.protocol import (
    Actions,
    Masks,
    Observations,
    Probabilities,
    RunChooser,
    best_legal,
    check_masks,
)
from golf_agents.policies.stochastic import Stochastic
from golf_env._native.positions import STROKES, Bytes, from_observations, heights
from golf_env._native.runs import Runs
from golf_env.rules import DRAW


class Random(Stochastic):
    """Any legal action, uniformly."""

    def __init__(self, rules: str = "strict", seed: int = 0) -> None:
        self._bits = np.random.PCG64(seed)  # raw bits are the same in every NumPy

    def candidates(self, masks: Masks) -> Masks:
        return masks

    def probabilities(self, observations: Observations, masks: Masks) -> Probabilities:
        return uniform_over(self.candidates(check_masks(observations, masks)))

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        return best_legal(self._bits.random_raw(legal.shape) >> 11, self.candidates(legal))


class Greedy(Random):
    """Any playable column, uniformly. It draws only when it must."""

    def candidates(self, masks: Masks) -> Masks:
        return np.column_stack([masks[:, :DRAW], masks[:, DRAW] & ~masks[:, :DRAW].any(axis=1)])


class Deepest:
    """The tallest playable column, the leftmost on a tie. It draws only when it must."""

    def __init__(self, rules: str = "strict", seed: int = 0) -> None:
        """It needs neither: the mask holds the rules, and it is deterministic."""

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        tallness = heights(from_observations(observations))
        return best_legal(np.column_stack([tallness, np.zeros(len(legal))]), legal)


class LongestChain(RunChooser):
    """The first card of the longest run; on a tie the tallest column, then the leftmost."""

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        return runs.afterstates[:, STROKES]  # runs are listed in the order that breaks the ties
